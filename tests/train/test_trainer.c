/* The training loop, on a callback that records what it is asked. */
#include "support/support.h"

enum { EXAMPLES = 7, MOST_SEEN = 256 };

/* Example i has the loss (w − i)²/2, unless `losses` scripts each call's. */
typedef struct {
    size_t calls, seen[MOST_SEEN], count;
    uint64_t keys[MOST_SEEN];
    const double *losses;
    size_t failing_call;
    double weights[MOST_SEEN];
} recorder;

static gdn_status record(void *user, gdn_request *request) {
    recorder *log = user;
    const double w = *(const double *)gdn_request_weights(request);
    const size_t call = log->calls++, count = gdn_request_count(request);
    if (log->calls == log->failing_call)
        return 42;
    double loss = 0, *gradient = gdn_request_gradient(request);
    for (size_t i = 0; i < count; i++) {
        const size_t row = log->seen[log->count++ % MOST_SEEN] = gdn_request_row(request, i);
        loss += (w - (double)row) * (w - (double)row) / 2 / (double)count;
        if (gradient)
            *gradient += (w - (double)row) / (double)count;
    }
    log->keys[call % MOST_SEEN] = gdn_request_key(request);
    log->weights[call % MOST_SEEN] = w;
    gdn_request_set_loss(request, log->losses ? log->losses[call] : loss);
    return GDN_OK;
}

static gdn_objective *recording(const char *spec, recorder *log) {
    gdn_objective *objective;
    OK(gdn_objective_create(nullptr, spec && *spec ? spec : "examples=1", GDN_F64, 1, record, log,
                            nullptr, &objective));
    return objective;
}

static gdn_status try_trainer(const char *spec, const char *method, const char *objective_spec,
                              recorder *log, gdn_trainer **trainer) {
    gdn_objective *objective = recording(objective_spec, log);
    const gdn_status status = gdn_trainer_create(nullptr, spec, method, objective, trainer);
    gdn_objective_destroy(objective);
    return status;
}

static gdn_trainer *trainer_on(const char *spec, const char *method, recorder *log) {
    gdn_trainer *trainer;
    OK(try_trainer(spec, method, "examples=7", log, &trainer));
    return trainer;
}

static void validate_on(gdn_trainer *trainer, recorder *log) {
    gdn_objective *validation = recording("examples=2", log);
    OK(gdn_trainer_set_validation(trainer, validation));
    gdn_objective_destroy(validation);
}

static int32_t run(gdn_trainer *trainer) {
    gdn_stop stop;
    OK(gdn_trainer_run(trainer, nullptr, nullptr, &stop));
    return stop;
}

static double result(const gdn_trainer *trainer) {
    double w;
    OK(gdn_trainer_result(trainer, GDN_F64, 1, &w));
    return w;
}

static unsigned set_of(const size_t *rows) {
    unsigned set = 0;
    for (size_t i = 0; i < EXAMPLES; i++)
        set |= 1U << rows[i];
    return set;
}

TEST(each_order_draws_as_its_name_says) {
    const char *const orders[] = {"sequential", "shuffle", "replacement"};
    for (size_t o = 0; o < COUNT(orders); o++) {
        recorder log = {};
        gdn_trainer *trainer =
            trainer_on(new_text("epochs=4 batch=3 order=%s", orders[o]), "sgd", &log);
        HOLDS(run(trainer) == GDN_STOP_LIMIT);
        HOLDS(log.calls == 12 && log.count == 28);
        NEAR(GET(trainer, trainer, "examples"), 28, 0);
        NEAR(GET(trainer, trainer, "batch_size"), 1, 0);
        size_t whole_epochs = 0;
        for (size_t epoch = 0; epoch < 4; epoch++)
            whole_epochs += set_of(log.seen + EXAMPLES * epoch) == 0x7f;
        HOLDS((whole_epochs == 4) == (o < 2));
        HOLDS((memcmp(log.seen, log.seen + EXAMPLES, EXAMPLES * sizeof(size_t)) == 0) == (o == 0));
        for (size_t step = 1; step < 12; step++)
            HOLDS(log.keys[step] != 0 && log.keys[step] != log.keys[step - 1]);
        gdn_trainer_destroy(trainer);
    }
}

TEST(full_batches_follow_the_closed_form) {
    recorder log = {};
    gdn_trainer *trainer = trainer_on("epochs=5 batch=full order=replacement", "sgd lr=0.5", &log);
    OK(gdn_trainer_set_start(trainer, GDN_F64, 1, &(double){35}));
    run(trainer);
    NEAR(result(trainer), 3 + 32 * pow(0.5, 5), 1e-14);
    double value;
    OK(gdn_trainer_objective_value(trainer, &value));
    NEAR(value, 2 + 0.5, 1e-14);
    FAILS(gdn_trainer_set_start(trainer, GDN_F64, 1, &value), GDN_E_STATE, "first step");
    gdn_trainer_destroy(trainer);
}

TEST(an_epochs_loss_weighs_its_batches_by_size) {
    recorder log = {.losses = (double[]){10, 9, 1}};
    gdn_trainer *trainer;
    gdn_stop stop;
    OK(try_trainer("batch=2", "sgd", "examples=3", &log, &trainer));
    OK(gdn_trainer_step(trainer, &stop));
    OK(gdn_trainer_step(trainer, &stop));
    NEAR(GET(trainer, trainer, "loss"), 29.0 / 3, 1e-15);
    OK(gdn_trainer_step(trainer, &stop));
    NEAR(GET(trainer, trainer, "loss"), 1, 0);
    gdn_trainer_destroy(trainer);
}

static gdn_status cancel_in_fifth_epoch(void *calls, gdn_trainer *trainer, int32_t *cancel) {
    ++*(int *)calls;
    *cancel = GET(trainer, trainer, "step") == 18;
    return GDN_OK;
}

LOOP_TEST(the_result_is_the_best_check_however_the_run_ends, 3) {
    const char *const specs[] = {"epochs=4 patience=5", "patience=2", "patience=5 report=3"};
    const int32_t endings[] = {GDN_STOP_LIMIT, GDN_STOP_EARLY, GDN_STOP_CANCELLED};
    recorder log = {}, checks = {.losses = (double[]){3, 1, 2, 2}};
    gdn_trainer *trainer = trainer_on(new_text("batch=2 %s", specs[_i]), "sgd lr=0.1", &log);
    gdn_stop stop;
    int calls = 0;
    FAILS(gdn_trainer_step(trainer, &stop), GDN_E_STATE, "validation");
    validate_on(trainer, &checks);
    OK(gdn_trainer_run(trainer, cancel_in_fifth_epoch, &calls, &stop));
    HOLDS(stop == endings[_i] && checks.calls == 4 && calls == (_i == 2 ? 9 : 4));
    HOLDS(result(trainer) == checks.weights[1] && checks.weights[1] != checks.weights[3]);
    NEAR(GET(trainer, trainer, "best_epoch"), 2, 0);
    NEAR(GET(trainer, trainer, "validation_loss"), 2, 0);
    gdn_trainer_destroy(trainer);
}

TEST(a_run_goes_on_after_a_callback_fails_as_if_it_had_not) {
    double results[2];
    for (size_t k = 0; k < 2; k++) {
        recorder log = {.failing_call = 6 * k}, checks = {.failing_call = 2 * k};
        gdn_trainer *trainer = trainer_on("epochs=3 batch=2 patience=9", "adam lr=0.1", &log);
        validate_on(trainer, &checks);
        for (size_t failures = 0; failures < 2 * k; failures++)
            FAILS(gdn_trainer_run(trainer, nullptr, nullptr, nullptr), GDN_E_CALLBACK,
                  "returned 42");
        HOLDS(run(trainer) == GDN_STOP_LIMIT);
        OK(gdn_trainer_weights(trainer, GDN_F64, 1, &results[k]));
        HOLDS(checks.calls == 3 + k);
        gdn_trainer_destroy(trainer);
    }
    HOLDS(results[0] == results[1]);
}

TEST(a_run_that_diverges_says_so_and_keeps_finite_weights) {
    recorder log = {};
    gdn_trainer *trainer = trainer_on("steps=999", "sgd lr=1e6", &log);
    FAILS(gdn_trainer_run(trainer, nullptr, nullptr, nullptr), GDN_E_NONFINITE, "diverged at step");
    HOLDS(isfinite(result(trainer)));
    gdn_trainer_destroy(trainer);
}

TEST(limits_and_the_method_can_be_changed_mid_run) {
    recorder log = {};
    gdn_trainer *trainer = trainer_on("steps=3 epochs=2 batch=2", "sgd lr=0.1", &log);
    run(trainer);
    NEAR(GET(trainer, trainer, "position"), 6, 0);
    OK(gdn_trainer_set(trainer, "steps", 0));
    OK(gdn_trainer_set(trainer, "batch", 100));
    OK(gdn_trainer_set(trainer, "lr", 1));
    NEAR(GET(optimizer, gdn_trainer_optimizer(trainer), "lr"), 1, 0);
    run(trainer);
    HOLDS(log.calls == 5 && log.count == 14);
    NEAR(result(trainer), 3, 1e-14);
    FAILS(gdn_trainer_set(trainer, "seed", 2), GDN_E_STATE, "only in the spec");
    FAILS(gdn_trainer_set(trainer, "epoks", 2), GDN_E_ARGUMENT, "epochs");
    FAILS(gdn_trainer_get(trainer, "xi", &(double){}), GDN_E_UNDEFINED, "xi_every");
    gdn_trainer_destroy(trainer);
}

TEST(a_schedule_with_no_period_spans_the_run) {
    recorder log = {};
    gdn_trainer *trainer = trainer_on("epochs=3 batch=2", "sgd schedule=linear warmup=2", &log);
    NEAR(GET(trainer, trainer, "period"), 10, 0);
    run(trainer);
    NEAR(GET(trainer, trainer, "lr_effective"), 0, 0);
    OK(gdn_trainer_set(trainer, "epochs", 4));
    NEAR(GET(trainer, trainer, "period"), 14, 0);
    gdn_trainer_destroy(trainer);
}

TEST(a_plateau_in_the_validation_loss_cuts_lr) {
    recorder log = {}, checks = {.losses = (double[]){3, 2, 2, 2}};
    gdn_trainer *trainer = trainer_on("epochs=4", "sgd lr=1 schedule=plateau patience=1", &log);
    validate_on(trainer, &checks);
    run(trainer);
    NEAR(GET(trainer, trainer, "lr_effective"), 0.1, 1e-15);
    gdn_trainer_destroy(trainer);
}

TEST(the_result_is_the_average_if_there_is_one) {
    recorder log = {};
    gdn_trainer *trainer =
        trainer_on("epochs=1 batch=1 order=sequential", "sgd lr=1 average=polyak", &log);
    NEAR(result(trainer), 0, 0);
    run(trainer);
    double latest;
    OK(gdn_trainer_weights(trainer, GDN_F64, 1, &latest));
    NEAR(latest, 6, 0);
    NEAR(result(trainer), 3, 1e-15);
    gdn_trainer_destroy(trainer);
}

TEST(smd_needs_nothing_but_a_gradient_callback) {
    recorder log = {};
    gdn_trainer *trainer = trainer_on("epochs=300 batch=full", "smd", &log);
    run(trainer);
    NEAR(result(trainer), 3, 1e-3);
    gdn_trainer_destroy(trainer);
    FAILS(try_trainer("curvature=gauss_newton", "smd", nullptr, &log, &trainer), GDN_E_ARGUMENT,
          "built-in");
}

TEST(a_solver_takes_full_batches_and_refuses_noise) {
    recorder log = {};
    gdn_trainer *trainer = trainer_on(nullptr, "lbfgs", &log);
    HOLDS(run(trainer) == GDN_STOP_CONVERGED && !gdn_trainer_optimizer(trainer));
    NEAR(result(trainer), 3, 1e-9);
    NEAR(GET(trainer, trainer, "loss"), 2, 1e-12);
    FAILS(gdn_trainer_set(trainer, "batch", 2), GDN_E_ARGUMENT, "noise breaks line searches");
    gdn_trainer_destroy(trainer);

    const char *const noisy[][2] = {{"batch=3", "examples=7"},
                                    {"batch=auto", "examples=7"},
                                    {"batch=7 order=replacement", "examples=7"},
                                    {"batch=full", "examples=7 random=1"}};
    for (size_t i = 0; i < COUNT(noisy); i++)
        FAILS(try_trainer(noisy[i][0], "cg", noisy[i][1], &log, &trainer), GDN_E_ARGUMENT,
              "noise breaks line searches");
    FAILS(try_trainer(nullptr, "lbfsg", nullptr, &log, &trainer), GDN_E_ARGUMENT, "smd, lbfgs, cg");
}

TEST(xi_of_one_full_step_is_its_drift) {
    for (int inside = 0; inside <= 3; inside += 3) {
        recorder log = {};
        gdn_trainer *trainer;
        OK(try_trainer(new_text("epochs=1 xi_every=1 xi_inside=%d", inside), "sgd lr=0.1", nullptr,
                       &log, &trainer));
        OK(gdn_trainer_set_start(trainer, GDN_F64, 1, &(double){1}));
        run(trainer);
        NEAR(GET(trainer, trainer, "length"), 0.1, 1e-15);
        NEAR(GET(trainer, trainer, "xi_sampling"), 0, 0);
        NEAR(GET(trainer, trainer, "xi_drift"), 0.01 / 3, 1e-15);
        gdn_trainer_destroy(trainer);
    }
}

/* The examples' gradients have σ² = 4 wherever w is. */
TEST(xi_on_one_step_in_three_counts_only_those) {
    recorder log = {};
    gdn_trainer *trainer = trainer_on("steps=7 batch=1 xi_every=3", "sgd lr=0.1", &log);
    double length = 0;
    gdn_stop stop;
    for (int step = 0; step < 7; step++) {
        const double before = result(trainer);
        OK(gdn_trainer_step(trainer, &stop));
        length += step % 3 ? 0 : fabs(result(trainer) - before);
    }
    NEAR(GET(trainer, trainer, "length"), length, 1e-14);
    NEAR(GET(trainer, trainer, "xi_sampling"), 4, 1e-12);
    gdn_trainer_destroy(trainer);
}
