#include "support/cloud.h"
#include "support/models.h"
#include "support/rationed.h"

#include <stdio.h>

static constexpr double TWO_PI = 6.283185307179586;

static gdn_race *new_race(gdn_objective *objective, const char *trainer_spec, const char *method,
                          const char *spec) {
    gdn_trainer *like;
    gdn_race *race;
    OK(gdn_trainer_create(nullptr, trainer_spec, method, objective, &like));
    OK(gdn_race_create(like, spec, &race));
    gdn_trainer_destroy(like);
    return race;
}

enum { TILTS = 32 };

/* ‖w‖² + Σ(1 − cos 2πwᵢ), which example i tilts by one of TILTS vectors round a circle. */
static gdn_status ripples(void *user, gdn_request *request) {
    const double (*tilts)[2] = user, *w = gdn_request_weights(request);
    const size_t count = gdn_request_count(request);
    double *g = gdn_request_gradient(request), loss = 0;
    for (size_t j = 0; j < 2; j++) {
        double tilt = 0;
        for (size_t i = 0; i < count; i++)
            tilt += tilts[gdn_request_row(request, i)][j] / (double)count;
        loss += w[j] * w[j] + 1 - cos(TWO_PI * w[j]) + tilt * w[j];
        if (g)
            g[j] = 2 * w[j] + TWO_PI * sin(TWO_PI * w[j]) + tilt;
    }
    gdn_request_set_loss(request, loss);
    return GDN_OK;
}

static gdn_objective *new_ripples(gdn_context *context) {
    double (*tilts)[2] = new_zeros(GDN_F64, 2 * TILTS);
    for (int i = 0; i < TILTS; i++) {
        tilts[i][0] = 4 * cos(TWO_PI * i / TILTS);
        tilts[i][1] = 4 * sin(TWO_PI * i / TILTS);
    }
    gdn_objective *objective;
    OK(gdn_objective_create(context, "examples=32 thread_safe=1", GDN_F64, 2, ripples, tilts,
                            nullptr, &objective));
    return objective;
}

TEST(
    the_race_finds_the_global_minimum_as_often_as_finishing_every_start_for_a_quarter_of_the_work) {
    enum { SEEDS = 400 };
    gdn_objective *objective = new_ripples(nullptr);
    double found[2] = {}, examples[2] = {};
    for (int all = 0; all < 2; all++) {
        for (int seed = 0; seed < SEEDS; seed++) {
            char spec[128];
            snprintf(spec, sizeof spec, "starts=64 spread=3 steps=8 rounds=6 keep=%s seed=%d",
                     all ? "1" : "0.5", seed);
            gdn_race *race = new_race(objective, "batch=1", "sgd lr=0.08", spec);
            double w[2];
            OK(gdn_race_run(race));
            OK(gdn_race_result(race, GDN_F64, 2, w));
            found[all] += (double)(hypot(w[0], w[1]) < 0.25) / SEEDS;
            examples[all] += GET(race, race, "examples");
            gdn_race_destroy(race);
        }
    }
    HOLDS(found[1] > 0.5);
    NEAR(found[0], found[1], 0.05);
    HOLDS(examples[0] <= examples[1] / 4);
    gdn_objective_destroy(objective);
}

/* With every example at 0, a step multiplies w by 1 − lr, whatever its batch. */
TEST(each_round_halves_the_field_doubles_the_batch_and_shortens_the_step) {
    cloud *points = new_cloud(GDN_F64, 64, 1, 1);
    memset(points->x, 0, 64 * sizeof *points->x);
    gdn_objective *objective = cloud_objective(nullptr, points, "");
    gdn_race *race = new_race(objective, "batch=2 epochs=1", "sgd lr=0.1",
                              "starts=5 steps=32 shrink=0.5 sample=9");
    const double starts[] = {5, -3, 2, 4, -7}, alive[] = {5, 3, 2, 1, 1};
    for (size_t r = 0; r < 5; r++)
        OK(gdn_race_set_start(race, r, GDN_F64, 1, &starts[r]));
    NEAR(GET(race, race, "rounds"), 4, 0);
    double expected = 2, examples = 0, w;
    for (int round = 0; round < 4; round++) {
        gdn_stop stop;
        OK(gdn_race_round(race, &stop));
        HOLDS(stop == (round < 3 ? GDN_RUNNING : GDN_STOP_LIMIT));
        expected *= pow(1 - 0.1 / (1 << round), 32);
        examples += alive[round] * 32 * (2 << round);
        OK(gdn_race_result(race, GDN_F64, 1, &w));
        NEAR(w, expected, 1e-14);
        NEAR(GET(race, race, "alive"), alive[round + 1], 0);
    }
    OK(gdn_race_run(race));
    NEAR(GET(race, race, "leader"), 2, 0);
    NEAR(GET(race, race, "loss"), w * w / 2, 1e-18);
    NEAR(GET(race, race, "examples"), examples, 0);
    NEAR(GET(race, race, "judged"), 11 * 9, 0);
    NEAR((double)points->evaluated, examples + 11 * 9, 0);
    gdn_race_destroy(race);
    gdn_objective_destroy(objective);
}

TEST(runs_are_judged_with_their_penalties) {
    cloud *points = new_cloud(GDN_F64, 1, 1, 1);
    points->x[0] = 2;
    gdn_objective *objective = cloud_objective(nullptr, points, "");
    gdn_trainer *like;
    gdn_regularizer *l2;
    gdn_race *race;
    OK(gdn_trainer_create(nullptr, "", "sgd lr=0", objective, &like));
    OK(gdn_regularizer_create(nullptr, "l2 alpha=1", &l2));
    OK(gdn_trainer_regularize(like, l2));
    OK(gdn_race_create(like, "starts=2 steps=1", &race));
    OK(gdn_race_set_start(race, 0, GDN_F64, 1, &(double){2}));
    OK(gdn_race_set_start(race, 1, GDN_F64, 1, &(double){1}));
    OK(gdn_race_run(race));
    NEAR(GET(race, race, "leader"), 1, 0);
    NEAR(GET(race, race, "loss"), 1, 1e-15);
    gdn_race_destroy(race);
    gdn_regularizer_destroy(l2);
    gdn_trainer_destroy(like);
    gdn_objective_destroy(objective);
}

LOOP_TEST(a_race_gives_the_same_bits_on_any_number_of_threads, 2) {
    double w[2][2];
    for (int t = 0; t < 2; t++) {
        gdn_objective *objective = new_ripples(new_context(t ? "threads=3" : ""));
        gdn_race *race = new_race(objective, _i ? "batch=full" : "batch=1",
                                  _i ? "lbfgs" : "adam lr=0.05", "starts=20 steps=30 sample=16");
        OK(gdn_race_run(race));
        OK(gdn_race_result(race, GDN_F64, 2, w[t]));
        gdn_race_destroy(race);
        gdn_objective_destroy(objective);
    }
    HOLDS(same_bits(GDN_F64, 2, w[0], w[1]));
    NEAR(hypot(w[0][0], w[0][1]), 0, _i ? 1e-4 : 0.25);
}

TEST(a_run_that_diverges_drops_out_and_a_race_of_them_fails) {
    gdn_objective *objective = cloud_objective(nullptr, new_cloud(GDN_F64, 8, 1, 1), "");
    gdn_race *race = new_race(objective, "batch=2", "sgd lr=0.1", "starts=3 keep=1 rounds=2");
    double w;
    FAILS(gdn_race_result(race, GDN_F64, 1, &w), GDN_E_STATE, "first round");
    FAILS(gdn_race_get(race, "leader", &w), GDN_E_UNDEFINED, "no round");
    FAILS(gdn_race_set_start(race, 3, GDN_F64, 1, &(double){}), GDN_E_ARGUMENT, "no run 3");
    OK(gdn_race_set_start(race, 0, GDN_F64, 1, &(double){1e300}));
    OK(gdn_race_run(race));
    NEAR(GET(race, race, "alive"), 2, 0);
    FAILS(gdn_race_set_start(race, 0, GDN_F64, 1, &(double){}), GDN_E_STATE, "begun");
    gdn_race_destroy(race);

    race = new_race(objective, "batch=2", "sgd lr=1e6", "");
    FAILS(gdn_race_run(race), GDN_E_NONFINITE, "every run");
    FAILS(gdn_race_run(race), GDN_E_STATE, "failed");
    gdn_race_destroy(race);

    gdn_trainer *like;
    OK(gdn_trainer_create(nullptr, "", "sgd", objective, &like));
    FAILS(gdn_race_create(like, "keep=1", &race), GDN_E_ARGUMENT, "rounds");
    gdn_trainer_destroy(like);
    gdn_objective_destroy(objective);
}

typedef struct {
    atomic_bool busy[3];
    atomic_uint seen;
} roster;

static gdn_status sign_in(void *user, gdn_request *request) {
    roster *workers = user;
    const size_t worker = gdn_request_worker(request);
    if (worker >= COUNT(workers->busy) || atomic_exchange(&workers->busy[worker], true))
        return GDN_E_STATE;
    const double w = *(const double *)gdn_request_weights(request);
    if (gdn_request_gradient(request)) {
        workers->seen |= 1U << worker;
        *(double *)gdn_request_gradient(request) = sinh(w);
    }
    gdn_request_set_loss(request, cosh(w));
    workers->busy[worker] = false;
    return GDN_OK;
}

LOOP_TEST(only_a_thread_safe_callback_runs_on_the_threads_each_as_its_own_worker, 4) {
    roster workers = {};
    gdn_objective *objective;
    OK(gdn_objective_create(new_context("threads=3"),
                            _i & 1 ? "examples=1 thread_safe=1" : "examples=1", GDN_F64, 1, sign_in,
                            &workers, nullptr, &objective));
    gdn_race *race = new_race(objective, "", _i & 2 ? "lbfgs" : "sgd", "starts=6");
    OK(gdn_race_run(race));
    HOLDS(workers.seen == (_i & 1 ? 7 : 1));
    gdn_race_destroy(race);
    gdn_objective_destroy(objective);
}

TEST(networks_start_from_draws_of_their_own_and_the_best_draw_wins) {
    model_case c =
        open_model_case(nullptr, GDN_F32, (model_shape){"mlp hidden=4", 20, 3, .classes = 2});
    double loss[2];
    for (int many = 0; many < 2; many++) {
        gdn_race *race =
            new_race(c.objective, "", "sgd lr=0",
                     many ? "starts=32 steps=1 spread=0" : "starts=1 steps=1 spread=0");
        OK(gdn_race_run(race));
        OK(gdn_race_result(race, GDN_F32, c.n, c.w));
        OK(gdn_objective_evaluate(c.objective, 0, nullptr, 0, GDN_F32, c.n, c.w, &loss[many],
                                  nullptr));
        NEAR(GET(race, race, "loss"), loss[many], 1e-6);
        gdn_race_destroy(race);
    }
    HOLDS(loss[1] < loss[0]);
    close_model_case(&c);
}

static gdn_status race_briefly(gdn_context *context) {
    gdn_objective *objective = nullptr;
    gdn_trainer *like = nullptr;
    gdn_race *race = nullptr;
    gdn_status status =
        create_cloud_objective(context, new_cloud(GDN_F64, 8, 2, 1), "", &objective);
    THEN(status, gdn_trainer_create(context, "batch=1", "adam", objective, &like));
    THEN(status, gdn_race_create(like, "starts=2 steps=2 sample=4", &race));
    THEN(status, gdn_race_run(race));
    gdn_race_destroy(race);
    gdn_trainer_destroy(like);
    gdn_objective_destroy(objective);
    return status;
}

TEST(a_race_survives_the_failure_of_each_allocation) {
    fail_each_allocation(race_briefly);
}
