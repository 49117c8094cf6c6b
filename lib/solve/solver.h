/* The inside of a solver.
 *
 *     solver.c      the handle, its options and the public calls
 *     iterate.c     what a tell does: keep the best point, move on, or stop
 *     direction.c   L-BFGS, CG and steepest descent
 *     search.c      the line search
 *     penalties.c   regularizers, spread out into a value for each weight
 *     passes*       all the work on arrays
 *     visit.c       saving and loading */
#ifndef GDN_SOLVE_SOLVER_H
#define GDN_SOLVE_SOLVER_H

#include "base/float_mode.h"
#include "objective/objective.h"
#include "regularize/terms.h"
#include "solve/passes.h"
#include "solve/search.h"

#include <gdn/solver.h>

typedef enum { GDN_LBFGS, GDN_CG, GDN_GD } gdn_solver_kind;

/* Where options stand in the settings: the shared ones, then each kind's own. */
enum {
    GDN_SOLVER_TOLERANCE,
    GDN_SOLVER_WINDOW,
    GDN_SOLVER_GRAD_TOLERANCE,
    GDN_SOLVER_ITERATIONS,
    GDN_SOLVER_EVALUATIONS,
    GDN_SOLVER_FIRST_STEP
};
enum { GDN_SOLVER_WOLFE, GDN_SOLVER_MEMORY, GDN_SOLVER_DIAGONAL };

/* Objectives here include the penalties. All doubles, so that it is saved as one array. */
typedef struct {
    double iteration, evaluation;
    double first_objective, objective;          /* at the start, and at the iterate */
    double best_objective, best_loss;           /* infinite before the first tell */
    double mark, mark_gradient, mark_iteration; /* at the latest progress; mark is the objective */
    double revisited; /* the best objective when the run last went back to its point */
    double grad_largest, grad_length;
    double reach;           /* the direction's largest element */
    double forecast, bends; /* of the trial */
} gdn_solver_figures;

struct gdn_solver {
    gdn_handle handle;
    gdn_settings settings;
    gdn_dtype dtype;
    size_t n, padded;
    gdn_terms terms;
    const gdn_solver_passes *passes;
    gdn_solver_arrays arrays;

    size_t memory; /* the most pairs */
    double *gram;  /* memory × memory: yᵢ·sⱼ above the diagonal, and 1/(yᵢ·sᵢ) on it */
    void *spare;   /* the best point, while best_is_spare */
    bool best_is_spare;
    bool started;   /* it has had a start or a tell */
    bool searching; /* else `trial` is the point that the run starts from */
    int32_t ending; /* GDN_RUNNING, GDN_STOP_CONVERGED or GDN_STOP_STALLED */
    gdn_solver_figures figures;
    gdn_search search;

    gdn_blocks blocks;
    double *sums; /* each block's; after a pass, the first holds the totals */
    bool passed[GDN_MAX_BLOCKS];
    gdn_float_mode caller; /* during a tell */
};

extern const gdn_family gdn_solver_family;

/* Asks, evaluates and tells until the solver has done one more iteration or has stopped. The
 * evaluator needs GDN_GRADIENT and room for all the examples. After a failure it can go on. */
gdn_status gdn_solver_advance(gdn_solver *solver, gdn_evaluator *evaluator, size_t worker,
                              gdn_stop *stop);

/* GDN_RUNNING, or why the run is over. */
gdn_stop gdn_solver_stop(const gdn_solver *solver);

/* The best point told, or before any tell the start. The address holds until the next tell. Its
 * loss is figures.best_loss, and with the penalties figures.best_objective. */
static inline const void *gdn_solver_best(const gdn_solver *solver) {
    return solver->best_is_spare ? solver->spare : solver->arrays.w;
}

/* Fails for a kind of regularizer that this solver cannot honour. */
gdn_status gdn_solver_check_term(const gdn_solver *solver, const gdn_term *term);

/* gdn_solver_regularize, for a term that is already laid. */
gdn_status gdn_solver_attach(gdn_solver *solver, const gdn_term *term);

/* Takes back all but the first `count` terms. */
void gdn_solver_detach(gdn_solver *solver, size_t count);

gdn_status gdn_solver_visit(gdn_state *state, gdn_solver **solver);

/* What follows is for this folder alone. */

static inline gdn_solver_kind gdn_solver_kind_of(const gdn_solver *solver) {
    return (gdn_solver_kind)solver->settings.kind;
}

static inline void gdn_swap_arrays(void **a, void **b) {
    void *kept = *a;
    *a = *b;
    *b = kept;
}

gdn_status gdn_solver_make(gdn_context *context, const gdn_settings *settings, gdn_dtype dtype,
                           size_t n, gdn_solver **out);

/* Begins a new run from w, which may be one of the solver's own arrays. */
void gdn_solver_begin(gdn_solver *solver, const void *w);

/* A tell, with the gradient already in arrays.trial_g. */
gdn_status gdn_solver_take(gdn_solver *solver, double loss);

/* Runs a pass over all blocks, leaving `count` totals in solver->sums. */
void gdn_solver_pass(gdn_solver *solver, gdn_pass_fn pass, size_t count);

/* Runs the pass `accept`. With `learn`, trial and trial_g hold the iterate before and its gradient,
 * and become the newest pair. If the run goes on, the next call must be gdn_solver_aim. */
void gdn_solver_survey(gdn_solver *solver, bool learn);

/* Sets the direction and begins a search along it. False if it does not lead downhill. */
bool gdn_solver_aim(gdn_solver *solver);

/* Drops the pairs, so that the next direction is the steepest. */
void gdn_solver_forget(gdn_solver *solver);

/* Makes room for the arrays that the terms need, and fills them. */
gdn_status gdn_solver_spread_terms(gdn_solver *solver);

/* The same, and then a new run from the best point. */
gdn_status gdn_solver_renew_terms(gdn_solver *solver);

#endif
