/* A solver's handle, its options and the public calls. */
#include "solve/solver.h"

#include <string.h>

static const gdn_option shared_options[] = {
    [GDN_SOLVER_TOLERANCE] =
        {"tolerance", -1, 0, 1, GDN_BELOW,
         "converged when `window` iterations lower the objective by under this "
         "share; auto is 1e-9, or 1e-7 in float32; 0 runs until stalled",
         "auto"},
    [GDN_SOLVER_WINDOW] = {"window", 10, 1, GDN_WHOLE_MAX, GDN_WHOLE,
                           "iterations over which the tolerance is judged"},
    [GDN_SOLVER_GRAD_TOLERANCE] = {"grad_tolerance", 0, 0, DBL_MAX, 0,
                                   "converged too when grad_norm is under this"},
    [GDN_SOLVER_ITERATIONS] = {"iterations", -1, 1, GDN_WHOLE_MAX, GDN_WHOLE | GDN_LIVE,
                               "the most iterations of a run", "unlimited"},
    [GDN_SOLVER_EVALUATIONS] = {"evaluations", -1, 1, GDN_WHOLE_MAX, GDN_WHOLE | GDN_LIVE,
                                "the most evaluations of a run", "unlimited"},
    [GDN_SOLVER_FIRST_STEP] = {"first_step", 1, 1e-30, 1e30, 0,
                               "the length of the first step tried, when no curvature is known"},
    {}};

#define WOLFE_OPTION(initial)                                                                      \
    [GDN_SOLVER_WOLFE] = {                                                                         \
        "wolfe", initial,   1e-3,                                                                  \
        1,       GDN_BELOW, "a search ends once the slope is down to this share of its first"}

static const gdn_option lbfgs_options[] = {
    WOLFE_OPTION(0.9),
    [GDN_SOLVER_MEMORY] = {"memory", -1, 1, GDN_MAX_PAIRS, GDN_WHOLE,
                           "steps remembered, each as two arrays of n; auto is 10, or up to 40 "
                           "for 33 to 9,000 weights",
                           "auto"},
    [GDN_SOLVER_DIAGONAL] = {"diagonal", 1, 0, 1, GDN_WHOLE,
                             "learn a scale for each weight; 0 uses one for all, as textbooks do"},
    {}};
static const gdn_option cg_options[] = {WOLFE_OPTION(0.1), {}};
static const gdn_option gd_options[] = {WOLFE_OPTION(0.9), {}};

static const gdn_kind *kind_at(size_t index) {
    static const gdn_kind kinds[] = {
        [GDN_LBFGS] = {"lbfgs", "Limited-memory BFGS; OWL-QN under l1.", lbfgs_options},
        [GDN_CG] = {"cg", "Non-linear conjugate gradients.", cg_options},
        [GDN_GD] = {"gd", "Steepest descent with a line search.", gd_options}};
    return index < GDN_COUNT(kinds) ? &kinds[index] : nullptr;
}

const gdn_family gdn_solver_family = {"solver", "Line-search methods for a loss without noise.",
                                      shared_options, kind_at};

static gdn_status own_arrays(gdn_solver *solver) {
    gdn_solver_arrays *a = &solver->arrays;
    void **const arrays[] = {&a->w, &a->g, &a->trial, &a->trial_g, &a->direction, &solver->spare};
    const size_t count = GDN_COUNT(arrays), memory = solver->memory;

    /* Arrays that are read side by side must not all fall in the same sets of the cache. */
    const size_t stride = solver->padded < 512 ? solver->padded : (solver->padded | 511) + 1 + 48;
    void *all;
    GDN_OWN(solver, all, (count + 2 * memory) * stride, gdn_dtype_size(solver->dtype));
    for (size_t i = 0; i < count; i++)
        *arrays[i] = gdn_at(solver->dtype, all, i * stride);
    for (size_t i = 0; i < memory; i++) {
        a->s[i] = gdn_at(solver->dtype, all, (count + 2 * i) * stride);
        a->y[i] = gdn_at(solver->dtype, a->s[i], stride);
    }
    if (gdn_solver_kind_of(solver) == GDN_LBFGS && solver->settings.own[GDN_SOLVER_DIAGONAL] != 0)
        GDN_OWN(solver, a->diagonal, solver->padded, gdn_dtype_size(solver->dtype));
    GDN_OWN(solver, solver->gram, memory * memory, sizeof(double));
    GDN_OWN(solver, solver->sums, solver->blocks.count * GDN_MAX_SUMS, sizeof(double));
    gdn_solver_begin(solver, a->w);
    return GDN_OK;
}

/* More pairs save evaluations. They are worth having while they fit in cache, and while there are
 * dimensions left for them to describe. */
static double automatic_memory(size_t n) {
    return (double)gdn_max_size(10, gdn_min_size(40, gdn_min_size(n / 3, 100000 / n)));
}

gdn_status gdn_solver_make(gdn_context *context, const gdn_settings *settings, gdn_dtype dtype,
                           size_t n, gdn_solver **out) {
    gdn_solver *solver = gdn_handle_create(context, sizeof *solver, nullptr);
    if (!solver)
        return GDN_E_MEMORY;
    const gdn_isa isa = gdn_context_isa(context);
    solver->settings = *settings;
    solver->dtype = dtype;
    solver->n = n;
    solver->padded = (n + GDN_PASS_WIDTH - 1) / GDN_PASS_WIDTH * GDN_PASS_WIDTH;
    solver->blocks = gdn_blocks_of(solver->padded);
    solver->passes = GDN_SELECT(gdn_passes, isa, dtype);
    double *memory = &solver->settings.own[GDN_SOLVER_MEMORY];
    if (settings->kind == GDN_LBFGS && *memory < 0)
        *memory = automatic_memory(n);
    solver->memory = settings->kind == GDN_LBFGS ? (size_t)*memory : 1;
    double *tolerance = &solver->settings.shared[GDN_SOLVER_TOLERANCE];
    if (*tolerance < 0)
        *tolerance = dtype == GDN_F32 ? 1e-7 : 1e-9;
    GDN_HAND_OVER(own_arrays(solver), solver, out);
}

gdn_status gdn_solver_create(gdn_context *context, const char *spec, gdn_dtype dtype, size_t n,
                             gdn_solver **out) {
    GDN_NEED_OUT(out);
    gdn_settings settings;
    GDN_TRY(gdn_settings_parse(&settings, &gdn_solver_family, spec));
    GDN_TRY(gdn_check_shape(dtype, n));
    return gdn_solver_make(context, &settings, dtype, n, out);
}

void gdn_solver_destroy(gdn_solver *solver) {
    gdn_release(solver);
}

static gdn_status check_array(const gdn_solver *solver, gdn_dtype dtype, size_t n,
                              const void *array) {
    if (!solver || !array)
        return GDN_FAIL(GDN_E_ARGUMENT, "the %s is NULL", solver ? "array" : "solver");
    return gdn_check_match("solver", solver->dtype, solver->n, dtype, n);
}

gdn_status gdn_solver_start(gdn_solver *solver, gdn_dtype dtype, size_t n, const void *w) {
    GDN_TRY(check_array(solver, dtype, n, w));
    GDN_TRY(gdn_check_finite(solver->handle.context, "w", dtype, n, w));
    gdn_solver_begin(solver, w);
    solver->started = true;
    return GDN_OK;
}

static bool reached(double count, double limit) {
    return limit > 0 && count >= limit;
}

gdn_stop gdn_solver_stop(const gdn_solver *solver) {
    const double *option = solver->settings.shared;
    if (solver->ending == GDN_RUNNING &&
        (reached(solver->figures.iteration, option[GDN_SOLVER_ITERATIONS]) ||
         reached(solver->figures.evaluation, option[GDN_SOLVER_EVALUATIONS])))
        return GDN_STOP_LIMIT;
    return solver->ending;
}

static gdn_status check_running(const gdn_solver *solver) {
    const gdn_stop stop = gdn_solver_stop(solver);
    if (stop != GDN_RUNNING)
        return GDN_FAIL(GDN_E_STATE, "the solver has stopped (%s); read its result, or start again",
                        gdn_stop_name(stop));
    return GDN_OK;
}

gdn_status gdn_solver_ask(const gdn_solver *solver, gdn_dtype dtype, size_t n, void *w) {
    GDN_TRY(check_array(solver, dtype, n, w));
    GDN_TRY(check_running(solver));
    memcpy(w, solver->arrays.trial, n * gdn_dtype_size(dtype));
    return GDN_OK;
}

gdn_status gdn_solver_tell(gdn_solver *solver, double loss, gdn_dtype dtype, size_t n,
                           const void *gradient, gdn_stop *stop) {
    GDN_TRY(check_array(solver, dtype, n, gradient));
    GDN_NEED(stop);
    GDN_TRY(check_running(solver));
    memcpy(solver->arrays.trial_g, gradient, n * gdn_dtype_size(dtype));
    GDN_TRY(gdn_solver_take(solver, loss));
    *stop = gdn_solver_stop(solver);
    return GDN_OK;
}

gdn_status gdn_solver_advance(gdn_solver *solver, gdn_evaluator *evaluator, size_t worker,
                              gdn_stop *stop) {
    const double iteration = solver->figures.iteration;
    while ((*stop = gdn_solver_stop(solver)) == GDN_RUNNING &&
           solver->figures.iteration == iteration) {
        gdn_request request =
            gdn_full_request(evaluator->objective, solver->arrays.trial, solver->arrays.trial_g);
        request.worker = worker;
        GDN_TRY(gdn_evaluate(evaluator, &request));
        GDN_TRY(gdn_solver_take(solver, request.loss));
    }
    return GDN_OK;
}

static gdn_status run(gdn_solver *solver, gdn_evaluator *evaluator, gdn_solver_progress_fn progress,
                      void *user, gdn_stop *stop) {
    if (!solver->started) {
        gdn_objective_start(evaluator->objective, 0, solver->arrays.w);
        gdn_solver_begin(solver, solver->arrays.w);
    }
    do {
        const double iteration = solver->figures.iteration;
        int32_t cancel = 0;
        GDN_TRY(gdn_solver_advance(solver, evaluator, 0, stop));
        const bool reports = progress && solver->figures.iteration > iteration;
        const gdn_status returned = reports ? progress(user, solver, &cancel) : GDN_OK;
        GDN_TRY(gdn_ranks_after_progress(evaluator->objective->ranks, returned, &cancel));
        if (cancel && *stop == GDN_RUNNING)
            *stop = GDN_STOP_CANCELLED;
    } while (*stop == GDN_RUNNING);
    return GDN_OK;
}

static gdn_status minimize(gdn_solver *solver, gdn_objective *objective,
                           gdn_solver_progress_fn progress, void *user, gdn_stop *stop) {
    GDN_NEED(solver);
    GDN_NEED(objective);
    GDN_NEED(stop);
    GDN_TRY(gdn_check_match("solver", solver->dtype, solver->n, objective->dtype, objective->n));
    GDN_TRY(gdn_objective_check_ranks(objective, solver->handle.context));
    gdn_evaluator *evaluator;
    GDN_TRY(gdn_evaluator_create(objective, GDN_GRADIENT, objective->examples, &evaluator));
    const gdn_status status = run(solver, evaluator, progress, user, stop);
    gdn_release(evaluator);
    return status;
}

gdn_status gdn_solver_minimize(gdn_solver *solver, gdn_objective *objective,
                               gdn_solver_progress_fn progress, void *user, gdn_stop *stop) {
    return gdn_ranks_conclude(gdn_ranks_of(objective),
                              minimize(solver, objective, progress, user, stop));
}

gdn_status gdn_solver_result(const gdn_solver *solver, gdn_dtype dtype, size_t n, void *w) {
    GDN_TRY(check_array(solver, dtype, n, w));
    memcpy(w, gdn_solver_best(solver), n * gdn_dtype_size(dtype));
    return GDN_OK;
}

gdn_status gdn_solver_get(const gdn_solver *solver, const char *key, double *value) {
    GDN_NEED(solver);
    if (gdn_is_term_key(key))
        return gdn_terms_get(&solver->terms, key, value);
    const gdn_solver_figures *figures = &solver->figures;
    const double once_told = figures->evaluation > 0 ? 0 : (double)NAN;
    const char *const unless = "the run has had no evaluation yet";
    const gdn_reading readings[] = {{"n", (double)solver->n},
                                    {"dtype", solver->dtype},
                                    {"stop", gdn_solver_stop(solver)},
                                    {"iteration", figures->iteration},
                                    {"evaluation", figures->evaluation},
                                    {"loss", figures->best_loss + once_told, unless},
                                    {"objective", figures->best_objective + once_told, unless},
                                    {"grad_norm", figures->grad_largest + once_told, unless},
                                    {}};
    return gdn_settings_get(&solver->settings, readings, key, value);
}

gdn_status gdn_solver_set(gdn_solver *solver, const char *key, double value) {
    GDN_NEED(solver);
    if (!gdn_is_term_key(key))
        return gdn_settings_set(&solver->settings, key, value);
    GDN_TRY(gdn_terms_set(&solver->terms, key, value));
    return gdn_solver_renew_terms(solver);
}
