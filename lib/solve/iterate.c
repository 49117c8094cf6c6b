/* What a tell does. The line search judges the trial. An accepted one becomes the iterate, and
 * gives a new direction. A search that fails is tried again along the steepest direction, and when
 * that fails too the run is over. */
#include "solve/solver.h"

#include <string.h>

static size_t bytes_of(const gdn_solver *solver) {
    return solver->n * gdn_dtype_size(solver->dtype);
}

/* Makes w, moved inside the box, the point to evaluate next and the best so far. */
static void go_to(gdn_solver *solver, const void *w) {
    gdn_solver_arrays *a = &solver->arrays;
    if (w != a->w)
        memcpy(a->w, w, bytes_of(solver));
    memset(a->direction, 0, solver->padded * gdn_dtype_size(solver->dtype));
    double unused[GDN_PLACE_SUMS] = {};
    a->step = 0;
    solver->passes->place(a, 0, solver->padded, unused);
    memcpy(a->w, a->trial, bytes_of(solver));
    gdn_solver_forget(solver);
    solver->best_is_spare = solver->searching = false;
    solver->ending = GDN_RUNNING;
}

void gdn_solver_begin(gdn_solver *solver, const void *w) {
    const gdn_float_mode caller = gdn_float_enter();
    go_to(solver, w);
    gdn_float_leave(caller);
    solver->figures = (gdn_solver_figures){
        .best_objective = HUGE_VAL, .best_loss = HUGE_VAL, .revisited = HUGE_VAL};
}

static double tolerance_of(const gdn_solver *solver) {
    return solver->settings.shared[GDN_SOLVER_TOLERANCE];
}

/* A gain too small to go on for. It is measured against both the objective and the run's whole
 * gain, so that neither a scale nor a constant in the loss ends a run early. Its floor serves a
 * minimum of 0, towards which the objective may fall by a steady share for ever. */
static double negligible_gain(const gdn_solver *solver) {
    const gdn_solver_figures *figures = &solver->figures;
    const double tolerance = tolerance_of(solver);
    const double gain = figures->first_objective - figures->best_objective;
    const double size = fmax(fabs(figures->best_objective), tolerance * fmin(gain, 1));
    return tolerance * fmin(gain, size);
}

/* Where rounding hides what the objective does, a gradient that halves is progress too. */
static bool has_progressed(const gdn_solver *solver) {
    const gdn_solver_figures *figures = &solver->figures;
    const double gain = figures->mark - figures->best_objective;
    return gain > negligible_gain(solver) ||
           (gain <= solver->search.rounding && figures->grad_length < figures->mark_gradient / 2);
}

static void end_run(gdn_solver *solver, bool converged) {
    const gdn_solver_figures *figures = &solver->figures;

    /* A trial that was passed over may lie in a deeper valley than the one just descended. */
    const double margin = 1e-3 * fabs(figures->objective) + negligible_gain(solver);
    if (figures->best_objective < fmin(figures->objective - margin, figures->revisited)) {
        solver->figures.revisited = figures->best_objective;
        go_to(solver, gdn_solver_best(solver));
    } else {
        solver->ending = converged ? GDN_STOP_CONVERGED : GDN_STOP_STALLED;
    }
}

/* Whether a failed search along the steepest direction saw the slope turn so near the iterate that
 * there is nothing to gain. A wrong gradient fails searches too, but does not do that. */
static bool failed_at_minimum(const gdn_solver *solver) {
    const gdn_search *search = &solver->search;
    const double size = gdn_vector_select(solver->handle.context, solver->dtype)
                            ->largest(solver->n, solver->arrays.w);
    return tolerance_of(solver) > 0 &&
           (search->turn * -search->origin.slope <= negligible_gain(solver) ||
            search->turn * solver->figures.reach <= sqrt(tolerance_of(solver)) * size);
}

/* Lays out the point at the search's step. A point that is not finite, or not new, is judged
 * without an evaluation. False if the search gives up. */
static bool place_trial(gdn_solver *solver) {
    const double *sums = solver->sums;
    gdn_verdict verdict;
    do {
        solver->arrays.step = solver->search.step;
        gdn_solver_pass(solver, solver->passes->place, GDN_PLACE_SUMS);
        solver->figures.forecast = sums[GDN_FORECAST];
        solver->figures.bends = sums[GDN_BENDS];
        if (!isfinite(sums[GDN_FORECAST]))
            verdict = gdn_search_judge(&solver->search, HUGE_VAL, HUGE_VAL, 0, false);
        else if (sums[GDN_LARGEST] == 0)
            verdict = gdn_search_judge_unmoved(&solver->search);
        else
            return true;
    } while (verdict == GDN_TRY_AGAIN);
    return false;
}

static void recover_from_failed_search(gdn_solver *solver) {
    if (solver->arrays.pairs > 0) {
        gdn_solver_forget(solver);
        if (gdn_solver_aim(solver) && place_trial(solver))
            return;
    }
    end_run(solver, failed_at_minimum(solver));
}

/* Makes the trial the iterate, and either ends the run or begins the next search. */
static void move_to_trial(gdn_solver *solver, double objective, bool is_best) {
    gdn_solver_arrays *a = &solver->arrays;
    gdn_solver_figures *figures = &solver->figures;
    const double *option = solver->settings.shared;
    if (!is_best && !solver->best_is_spare)
        memcpy(solver->spare, a->w, bytes_of(solver));
    solver->best_is_spare = !is_best;
    gdn_swap_arrays(&a->w, &a->trial);
    gdn_swap_arrays(&a->g, &a->trial_g);
    gdn_solver_survey(solver, solver->searching);
    figures->objective = objective;
    figures->iteration += solver->searching;

    if (!solver->searching || has_progressed(solver)) {
        figures->mark_gradient = figures->grad_length;
        figures->mark = figures->best_objective;
        figures->mark_iteration = figures->iteration;
    }
    solver->searching = true;
    if (figures->grad_largest < option[GDN_SOLVER_GRAD_TOLERANCE])
        end_run(solver, true);
    else if (figures->grad_largest == 0 ||
             figures->iteration - figures->mark_iteration >= option[GDN_SOLVER_WINDOW])
        end_run(solver, tolerance_of(solver) > 0);
    else if (!gdn_solver_aim(solver) || !place_trial(solver))
        recover_from_failed_search(solver);
}

static gdn_status refuse_start(const gdn_solver *solver, double objective) {
    if (!isfinite(objective))
        return GDN_FAIL(GDN_E_NONFINITE, "the objective is %g at the starting point", objective);
    (void)gdn_check_finite(solver->handle.context, "gradient", solver->dtype, solver->n,
                           solver->arrays.trial_g);
    return GDN_FAIL(GDN_E_NONFINITE, "at the starting point, %s", gdn_last_error());
}

static gdn_status take(gdn_solver *solver, double loss) {
    gdn_solver_figures *figures = &solver->figures;
    gdn_solver_pass(solver, solver->passes->measure, GDN_SLOPE_SUMS);
    const double objective = loss + solver->sums[GDN_PENALTY], slope = solver->sums[GDN_SLOPE];
    const bool finite = isfinite(objective) && isfinite(slope);
    if (!solver->searching && !finite)
        return refuse_start(solver, objective);

    solver->started = true;
    if (figures->evaluation++ == 0)
        figures->first_objective = objective;
    const bool is_best = finite && objective <= figures->best_objective;
    if (is_best) {
        figures->best_objective = objective;
        figures->best_loss = loss;
    }
    const gdn_verdict verdict = solver->searching
                                    ? gdn_search_judge(&solver->search, objective, slope,
                                                       figures->forecast, figures->bends > 0)
                                    : GDN_ACCEPT;
    if (verdict == GDN_ACCEPT) {
        move_to_trial(solver, objective, is_best);
        return GDN_OK;
    }
    if (is_best) {
        gdn_swap_arrays(&solver->arrays.trial, &solver->spare);
        solver->best_is_spare = true;
    }
    if (verdict == GDN_GIVE_UP || !place_trial(solver))
        recover_from_failed_search(solver);
    return GDN_OK;
}

gdn_status gdn_solver_take(gdn_solver *solver, double loss) {
    solver->caller = gdn_float_enter();
    const gdn_status status = take(solver, loss);
    gdn_float_leave(solver->caller);
    return status;
}
