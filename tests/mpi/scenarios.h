/* What must hold on any number of ranks. tests/mpi/ranks.c runs these on MPI, and
 * tests/objective/test_join.c on threads. Each is given a function that binds a context. */
#ifndef GDN_TESTS_MPI_SCENARIOS_H
#define GDN_TESTS_MPI_SCENARIOS_H

#include "mpi/problem.h"

typedef void (*binder)(gdn_context *context);

static inline gdn_context *bound_context(binder bind, problem *data) {
    gdn_context *context;
    DO(gdn_context_create(nullptr, &context));
    bind(context);
    draw_problem(data, context);
    return context;
}

/* What is found, as weights and then figures. */
typedef struct {
    double w[MOST_WEIGHTS], figures[8];
} outcome;

static const struct {
    const char *model, *trainer, *method;
} runs[] = {{"mlp hidden=7 dropout=0.3", "epochs=3 batch=16 xi_every=5 noise=1", "adam lr=0.01"},
            {"mlp hidden=7", "epochs=2 batch=8 order=replacement", "smd lr=0.01"},
            {"logistic", "epochs=2 batch=1 order=sequential", "momentum lr=0.01"},
            {"logistic", "epochs=6 batch=auto batch_min=4", "sgd lr=0.05"},
            {"logistic", "epochs=12", "lbfgs"}};

static inline void measure_at(gdn_objective *objective, outcome *found) {
    const size_t n = weights_of(objective);
    gdn_survey *survey;
    gdn_noise *noise;
    gdn_spectrum *spectrum;
    gdn_flow *flow;
    DO(gdn_survey_create(objective, nullptr, GDN_F64, n, found->w, &survey));
    DO(gdn_survey_get(survey, "sigma2", &found->figures[0]));
    DO(gdn_survey_measure(survey, 10, 6, &noise));
    DO(gdn_noise_get(noise, "zeta", &found->figures[1]));
    DO(gdn_spectrum_create(objective, "bottom=0", GDN_F64, n, found->w, &spectrum));
    DO(gdn_spectrum_get(spectrum, "largest", &found->figures[2]));
    DO(gdn_flow_create(objective, nullptr, GDN_F64, n, found->w, &flow));
    DO(gdn_flow_advance(flow, 0.01));
    DO(gdn_flow_distance(flow, GDN_F64, n, found->w, &found->figures[3]));
    gdn_flow_destroy(flow);
    gdn_spectrum_destroy(spectrum);
    gdn_noise_destroy(noise);
    gdn_survey_destroy(survey);
}

static inline outcome train(gdn_context *context, size_t run, gdn_objective *objective) {
    outcome found = {};
    gdn_trainer *trainer;
    DO(gdn_trainer_create(context, runs[run].trainer, runs[run].method, objective, &trainer));
    DO(gdn_trainer_set_validation(trainer, objective));
    DO(gdn_trainer_run(trainer, nullptr, nullptr, nullptr));
    DO(gdn_trainer_result(trainer, GDN_F64, weights_of(objective), found.w));
    DO(gdn_trainer_objective_value(trainer, &found.figures[4]));
    DO(gdn_trainer_get(trainer, "best_loss", &found.figures[5]));
    if (run == 0) {
        DO(gdn_trainer_get(trainer, "xi", &found.figures[6]));
        DO(gdn_trainer_get(trainer, "sigma2", &found.figures[7]));
    }
    measure_at(objective, &found);
    gdn_trainer_destroy(trainer);
    gdn_objective_destroy(objective);
    return found;
}

static inline void shards_give_the_result_of_one_process(binder bind) {
    problem data;
    gdn_context *context = bound_context(bind, &data);
    for (size_t run = 0; run < sizeof runs / sizeof *runs; run++) {
        gdn_objective *joined;
        DO(join_rows(context, &data, runs[run].model, &joined));
        const outcome together = train(context, run, joined);
        const outcome alone =
            train(nullptr, run, fit_rows(nullptr, &data, runs[run].model, 0, ROWS));
        for (size_t i = 0; i < MOST_WEIGHTS; i++)
            MUST(fabs(together.w[i] - alone.w[i]) < 1e-9);
        for (size_t i = 0; i < 8; i++)
            MUST(fabs(together.figures[i] - alone.figures[i]) <= 1e-8 * alone.figures[i]);
    }
    gdn_context_destroy(context);
}

static inline void a_run_saved_by_any_rank_goes_on_in_one_process(binder bind) {
    problem data;
    gdn_context *context = bound_context(bind, &data);
    gdn_objective *joined, *whole = fit_rows(nullptr, &data, runs[0].model, 0, ROWS);
    DO(join_rows(context, &data, runs[0].model, &joined));
    gdn_trainer *trainers[2];
    MUST(gdn_trainer_load(context, "tests/mpi/none", joined, nullptr, trainers) == GDN_E_IO);
    DO(gdn_trainer_create(context, "steps=3", "adam", joined, &trainers[0]));
    DO(gdn_trainer_run(trainers[0], nullptr, nullptr, nullptr));
    gdn_archive *archive;
    DO(gdn_archive_create(nullptr, &archive));
    DO(gdn_archive_add_trainer(archive, "run", trainers[0]));
    DO(gdn_archive_read_trainer(archive, "run", whole, nullptr, &trainers[1]));
    double values[2];
    for (size_t i = 0; i < 2; i++) {
        DO(gdn_trainer_set(trainers[i], "steps", 9));
        DO(gdn_trainer_run(trainers[i], nullptr, nullptr, nullptr));
        DO(gdn_trainer_objective_value(trainers[i], &values[i]));
        gdn_trainer_destroy(trainers[i]);
    }
    MUST(fabs(values[0] - values[1]) < 1e-12);
    gdn_archive_destroy(archive);
    gdn_objective_destroy(whole);
    gdn_objective_destroy(joined);
    gdn_context_destroy(context);
}

static inline bool blames_last_rank(const problem *data, const char *words) {
    char who[32];
    snprintf(who, sizeof who, "on rank %zu: ", data->ranks - 1);
    return strstr(gdn_last_error(), words) && (data->ranks == 1 || strstr(gdn_last_error(), who));
}

/* w²/2 − w, until `user` has counted down to 0. */
static inline gdn_status tiring(void *user, size_t n, const void *w, double *loss, void *gradient) {
    const double x = ((const double *)w)[n - 1];
    *loss = x * x / 2 - x;
    *(double *)gradient = x - 1;
    return --*(int *)user == 0 ? 77 : GDN_OK;
}

/* Cancels if *user is 1, and fails if it is 2. */
static inline gdn_status interrupt(void *user, gdn_trainer *trainer, int32_t *cancel) {
    *cancel = trainer && *(const int *)user == 1;
    return *(const int *)user == 2 ? 55 : GDN_OK;
}

static inline void a_callback_stops_all_ranks_from_one(binder bind) {
    problem data;
    gdn_context *context = bound_context(bind, &data);
    const bool last = data.rank == data.ranks - 1;
    int calls = last ? 4 : -1, wish = 1;
    gdn_objective *shard, *joined;
    DO(gdn_objective_create_function(context, nullptr, GDN_F64, 1, tiring, &calls, nullptr,
                                     &shard));
    DO(gdn_objective_join(context, shard, &joined));
    gdn_trainer *trainer;
    DO(gdn_trainer_create(context, "epochs=9 batch=full", "sgd lr=0.5", joined, &trainer));
    MUST(gdn_trainer_run(trainer, nullptr, nullptr, nullptr) == GDN_E_CALLBACK);
    MUST(blames_last_rank(&data, "returned 77"));

    gdn_stop stop;
    DO(gdn_trainer_run(trainer, last ? interrupt : nullptr, &wish, &stop));
    double w;
    DO(gdn_trainer_weights(trainer, GDN_F64, 1, &w));
    MUST(stop == GDN_STOP_CANCELLED && fabs(w - (1 - 1.0 / 16)) < 1e-15);
    wish = 2;
    MUST(gdn_trainer_run(trainer, last ? interrupt : nullptr, &wish, &stop) == GDN_E_CALLBACK);
    MUST(blames_last_rank(&data, "returned 55"));

    gdn_solver *solver;
    DO(gdn_solver_create(context, "cg", GDN_F64, 1, &solver));
    calls = last ? 1 : -1;
    MUST(gdn_solver_minimize(solver, joined, nullptr, nullptr, &stop) == GDN_E_CALLBACK);
    DO(gdn_solver_minimize(solver, joined, nullptr, nullptr, &stop));
    DO(gdn_solver_result(solver, GDN_F64, 1, &w));
    MUST(fabs(w - 1) < 1e-9);

    /* The last rank fails in code of its own, while the others go on to train. */
    const gdn_status own = last ? GDN_E_IO : gdn_trainer_run(trainer, nullptr, nullptr, nullptr);
    MUST(gdn_context_agree(context, own, last ? "the disk is full" : nullptr) == GDN_E_IO);
    MUST(blames_last_rank(&data, "the disk is full"));
    DO(gdn_context_agree(context, GDN_OK, nullptr));
    gdn_solver_destroy(solver);
    gdn_trainer_destroy(trainer);
    gdn_objective_destroy(joined);
    gdn_objective_destroy(shard);
    gdn_context_destroy(context);
}

static inline void ranks_that_differ_fail_and_do_not_hang(binder bind) {
    problem data;
    gdn_context *context = bound_context(bind, &data);
    const bool last = data.rank == data.ranks - 1;
    const gdn_status refusal = data.ranks > 1 ? GDN_E_STATE : GDN_OK;
    gdn_objective *joined;
    MUST(join_rows(context, &data, last ? "mlp hidden=2" : "logistic", &joined) == refusal);
    gdn_objective_destroy(joined);
    MUST(join_rows(context, &data, last ? "logistics" : "logistic", &joined) == GDN_E_ARGUMENT);
    MUST(!joined && blames_last_rank(&data, "logistics"));

    DO(join_rows(context, &data, "logistic", &joined));
    gdn_trainer *trainer;
    MUST(gdn_trainer_create(context, nullptr, last ? "adma" : "adam", joined, &trainer) ==
         GDN_E_ARGUMENT);
    MUST(!trainer && blames_last_rank(&data, "adma"));
    static const char *const odd[][2] = {
        {"seed=2", "sgd"}, {"epochs=1", "sgd"}, {"", "sgd lr=0.5"}};
    for (size_t i = 0; i < 3; i++) {
        DO(gdn_trainer_create(context, last ? odd[i][0] : "", last ? odd[i][1] : "sgd", joined,
                              &trainer));
        gdn_race *race;
        MUST(gdn_race_create(trainer, nullptr, &race) == GDN_E_ARGUMENT);
        MUST(gdn_trainer_run(trainer, nullptr, nullptr, nullptr) == refusal);
        gdn_trainer_destroy(trainer);
    }
    gdn_objective *own = fit_rows(context, &data, "logistic", 0, ROWS);
    MUST(gdn_trainer_create(context, nullptr, "sgd", own, &trainer) ==
         (refusal ? GDN_E_ARGUMENT : GDN_OK));
    gdn_trainer_destroy(trainer);
    gdn_objective_destroy(own);
    gdn_objective_destroy(joined);
    gdn_context_destroy(context);
}

static inline void *allocate_until(void *user, size_t size) {
    return --*(int *)user == 0 ? nullptr : malloc(size);
}

static inline void deallocate(void *, void *block) {
    free(block);
}

static inline gdn_status work_through(gdn_context *context, const problem *data) {
    gdn_objective *joined;
    gdn_trainer *trainer = nullptr;
    gdn_survey *survey = nullptr;
    gdn_noise *noise = nullptr;
    double w[(COLUMNS + 1) * CLASSES] = {}, value;
    const size_t n = sizeof w / sizeof *w;
    gdn_status status = join_rows(context, data, "logistic", &joined);
    THEN(status, gdn_trainer_create(context, "epochs=1 xi_every=2", "smd", joined, &trainer));
    THEN(status, gdn_trainer_run(trainer, nullptr, nullptr, nullptr));
    THEN(status, gdn_trainer_objective_value(trainer, &value));
    THEN(status, gdn_objective_evaluate(joined, 0, nullptr, 0, GDN_F64, n, w, &value, nullptr));
    THEN(status, gdn_survey_create(joined, "sample=16", GDN_F64, n, w, &survey));
    THEN(status, gdn_survey_measure(survey, 4, 2, &noise));
    gdn_noise_destroy(noise);
    gdn_survey_destroy(survey);
    gdn_trainer_destroy(trainer);
    gdn_objective_destroy(joined);
    return status;
}

static inline void each_allocation_that_fails_on_one_rank_fails_on_all(binder bind) {
    gdn_context *context;
    problem data;
    int countdown = -1, failing = 0;
    DO(gdn_context_create(nullptr, &context));
    DO(gdn_context_set_allocator(context, allocate_until, deallocate, &countdown, nullptr));
    bind(context);
    draw_problem(&data, context);
    for (gdn_status status = GDN_E_MEMORY; status != GDN_OK;) {
        failing++;
        countdown = data.rank == data.ranks - 1 ? failing : -1;
        status = work_through(context, &data);
        MUST(status == GDN_OK ? countdown != 0 : blames_last_rank(&data, "memory"));
    }
    MUST(failing > 30);
    gdn_context_destroy(context);
}

static void (*const scenarios[])(binder) = {
    shards_give_the_result_of_one_process, a_run_saved_by_any_rank_goes_on_in_one_process,
    a_callback_stops_all_ranks_from_one, ranks_that_differ_fail_and_do_not_hang,
    each_allocation_that_fails_on_one_rank_fails_on_all};

#endif
