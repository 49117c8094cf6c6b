/* A solver's state. All of it is listed, so a run resumes with the same bits even in mid-search. */
#include "solve/solver.h"

static gdn_status visit_weights(gdn_state *state, const gdn_solver *solver, const char *name,
                                void *array) {
    return array ? gdn_visit_array(state, name, solver->dtype, solver->n, array) : GDN_OK;
}

static gdn_status visit_pairs(gdn_state *state, gdn_solver *solver) {
    gdn_solver_arrays *a = &solver->arrays;
    GDN_TRY(gdn_visit_size(state, "pairs", solver->memory, &a->pairs));
    for (size_t i = 0; i < 2 * a->pairs; i++) {
        char name[32];
        gdn_text text = gdn_text_on(name, sizeof name);
        gdn_text_add(&text, "%s%zu", i % 2 ? "y" : "s", i / 2);
        GDN_TRY(visit_weights(state, solver, name, i % 2 ? a->y[i / 2] : a->s[i / 2]));
    }
    GDN_TRY(gdn_visit_matrix(state, "gram", GDN_F64, solver->memory, solver->memory, solver->gram));
    GDN_TRY(gdn_visit_double(state, "scale", &a->scale));
    return visit_weights(state, solver, "diagonal", a->diagonal);
}

static gdn_status visit_terms(gdn_state *state, gdn_solver *solver) {
    GDN_TRY(gdn_terms_visit(state, solver, solver->n, &solver->terms));
    if (!state->reading)
        return GDN_OK;
    for (size_t i = 0; i < solver->terms.count; i++)
        if (gdn_solver_check_term(solver, &solver->terms.items[i]) != GDN_OK)
            return GDN_FAIL(GDN_E_FORMAT, "the saved solver is wrong: %s", gdn_last_error());
    return gdn_solver_spread_terms(solver);
}

static gdn_status visit_progress(gdn_state *state, gdn_solver *solver) {
    bool converged = solver->ending == GDN_STOP_CONVERGED;
    bool stalled = solver->ending == GDN_STOP_STALLED;
    GDN_TRY(gdn_visit_flag(state, "started", &solver->started));
    GDN_TRY(gdn_visit_flag(state, "searching", &solver->searching));
    GDN_TRY(gdn_visit_flag(state, "best_is_spare", &solver->best_is_spare));
    GDN_TRY(gdn_visit_flag(state, "converged", &converged));
    GDN_TRY(gdn_visit_flag(state, "stalled", &stalled));
    GDN_TRY(gdn_visit_array(state, "figures", GDN_F64, sizeof solver->figures / sizeof(double),
                            &solver->figures));
    GDN_TRY(gdn_visit_array(state, "search", GDN_F64, sizeof solver->search / sizeof(double),
                            &solver->search));
    if (!state->reading)
        return GDN_OK;
    solver->ending = converged ? GDN_STOP_CONVERGED : stalled ? GDN_STOP_STALLED : GDN_RUNNING;

    /* The counts are what ends a search and a run, so each must be able to rise. */
    const double counts[] = {solver->figures.iteration, solver->figures.evaluation,
                             solver->figures.mark_iteration, solver->search.trials};
    for (size_t i = 0; i < GDN_COUNT(counts); i++)
        if (!(counts[i] >= 0 && counts[i] < GDN_WHOLE_MAX))
            return GDN_FAIL(GDN_E_FORMAT, "the saved solver has a count of %g", counts[i]);
    return GDN_OK;
}

static gdn_status visit_run(gdn_state *state, gdn_solver *solver) {
    const gdn_solver_arrays *a = &solver->arrays;
    GDN_TRY(visit_terms(state, solver));
    GDN_TRY(visit_progress(state, solver));
    GDN_TRY(visit_weights(state, solver, "w", a->w));
    GDN_TRY(visit_weights(state, solver, "g", a->g));
    GDN_TRY(visit_weights(state, solver, "steepest", a->steepest));
    GDN_TRY(visit_weights(state, solver, "direction", a->direction));
    GDN_TRY(visit_weights(state, solver, "trial", a->trial));
    GDN_TRY(visit_weights(state, solver, "best", solver->best_is_spare ? solver->spare : nullptr));
    return visit_pairs(state, solver);
}

gdn_status gdn_solver_visit(gdn_state *state, gdn_solver **solver) {
    if (state->reading)
        *solver = nullptr;
    gdn_settings settings = *solver ? (*solver)->settings : (gdn_settings){};
    gdn_dtype dtype = *solver ? (*solver)->dtype : 0;
    size_t n = *solver ? (*solver)->n : 0;
    GDN_TRY(gdn_visit_settings(state, &gdn_solver_family, &settings));
    GDN_TRY(gdn_visit_shape(state, &dtype, &n));
    if (*solver)
        return visit_run(state, *solver);
    gdn_solver *made;
    GDN_TRY(gdn_state_expect(state, "w", dtype, n));
    GDN_TRY(gdn_solver_make(state->handle.context, &settings, dtype, n, &made));
    GDN_HAND_OVER(visit_run(state, made), made, solver);
}
