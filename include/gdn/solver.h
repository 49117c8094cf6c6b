/* Solvers minimise a loss that is the same each time it is evaluated, such as a full batch. They
 * need no learning rate, since they search along each direction.
 *
 *   lbfgs   limited-memory BFGS; orthant-wise (OWL-QN) under l1, and projected under a box
 *   cg      non-linear conjugate gradients, which keeps the least memory
 *   gd      steepest descent, the baseline
 *
 * Either hand over an objective with gdn_solver_minimize, or drive the solver from your own loop:
 *
 *     gdn_solver_start(solver, GDN_F64, n, w);
 *     for (gdn_stop stop = GDN_RUNNING; stop == GDN_RUNNING;) {
 *         gdn_solver_ask(solver, GDN_F64, n, w);
 *         const double loss = my_loss_and_gradient(w, g);
 *         gdn_solver_tell(solver, loss, GDN_F64, n, g, &stop);
 *     }
 *     gdn_solver_result(solver, GDN_F64, n, w);
 *
 * Asking and telling allocate nothing. What a solver does depends only on what it is told, and is
 * the same bits at any thread count. archive.h saves a run at any point. */
#ifndef GDN_SOLVER_H
#define GDN_SOLVER_H

#include "objective.h"
#include "regularizer.h"

typedef struct gdn_solver gdn_solver;

/* Spec: "lbfgs memory=10 tolerance=1e-9 iterations=500". The first run starts from zero. */
GDN_API gdn_status gdn_solver_create(gdn_context *context, const char *spec, gdn_dtype dtype,
                                     size_t n, gdn_solver **out);
GDN_API void gdn_solver_destroy(gdn_solver *solver);

/* Attaches a copy of the regularizer to `count` weights from `first`. The solver adds it to what it
 * is told, so leave it out of your loss and gradient. All solvers take l2. lbfgs and gd also take
 * l1 and box, and never ask for a point outside a box. Other kinds are refused, as is the same kind
 * twice on one weight. A run under way begins afresh from its best point. */
GDN_API gdn_status gdn_solver_regularize(gdn_solver *solver, const gdn_regularizer *regularizer,
                                         size_t first, size_t count);

/* Begins a new run from w, moved inside any box. */
GDN_API gdn_status gdn_solver_start(gdn_solver *solver, gdn_dtype dtype, size_t n, const void *w);

/* Copies out the point to evaluate. It stays the same until the next tell. Both calls fail with
 * GDN_E_STATE once the run has stopped. */
GDN_API gdn_status gdn_solver_ask(const gdn_solver *solver, gdn_dtype dtype, size_t n, void *w);

/* Takes the loss and gradient at that point, and sets *stop to GDN_RUNNING or to why the run is
 * over. If either is not finite the solver backs off to a nearer point. At the starting point it
 * cannot, and fails with GDN_E_NONFINITE. */
GDN_API gdn_status gdn_solver_tell(gdn_solver *solver, double loss, gdn_dtype dtype, size_t n,
                                   const void *gradient, gdn_stop *stop);

/* Asks, evaluates and tells until the run stops. The objective is evaluated on all its examples
 * with training off, so without dropout or augmentation, whose noise would break the line search.
 * A solver that has had no start and no tell begins from a model's own weights. `progress`, unless
 * NULL, is called after each iteration, and may read the solver and set *cancel. After a cancel, or
 * a callback that failed, another call goes on from where this one ended. */
typedef gdn_status (*gdn_solver_progress_fn)(void *user, const gdn_solver *solver, int32_t *cancel);
GDN_API gdn_status gdn_solver_minimize(gdn_solver *solver, gdn_objective *objective,
                                       gdn_solver_progress_fn progress, void *user, gdn_stop *stop);

/* Copies out the best point told so far, however the run stands or ended. */
GDN_API gdn_status gdn_solver_result(const gdn_solver *solver, gdn_dtype dtype, size_t n, void *w);

/* Keys: the spec's, those of attached regularizers as "l2.alpha", and
 *   n, dtype, stop
 *   iteration, evaluation   how many the run has done
 *   loss, objective         at the best point, without and with penalties
 *   grad_norm               the largest |∂objective/∂wᵢ| at the latest iterate, counting 0 for a
 *                           weight that l1 or a bound holds in place
 * Raising `iterations` or `evaluations` lets a run that stopped at its limit go on. Setting a
 * regularizer's key begins a new run from the best point, which is how to follow a path of α. */
GDN_API gdn_status gdn_solver_get(const gdn_solver *solver, const char *key, double *value);
GDN_API gdn_status gdn_solver_set(gdn_solver *solver, const char *key, double value);

#endif
