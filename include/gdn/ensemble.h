/* Cross-validation and bagging. An ensemble is one trainer's run, repeated on resampled examples,
 * so that each member leaves some examples out and can be tested on them.
 *
 *   folds members=5   K-fold cross-validation: each example is left out by exactly one member, and
 *                     every class is spread evenly over the folds
 *   bag members=25    each member trains on N examples drawn with replacement, which leaves out 37%
 *
 * If the objective is thread-safe, members train at once on the threads of its context. */
#ifndef GDN_ENSEMBLE_H
#define GDN_ENSEMBLE_H

#include "trainer.h"

typedef struct gdn_ensemble gdn_ensemble;

/* Trains every member as `like` would be trained, with its settings, method and regularizers, but
 * with no validation. `like` is not changed or kept, and must not have stepped yet. Folds start
 * from its weights, and the members of a bag of networks from fresh draws. Which examples a member
 * gets depends only on the spec and the examples' number and classes. A member that diverges gives
 * GDN_E_NONFINITE. */
GDN_API gdn_status gdn_ensemble_create(const gdn_trainer *like, const char *spec,
                                       gdn_ensemble **out);
GDN_API void gdn_ensemble_destroy(gdn_ensemble *ensemble);

/* Keys: the spec's, n, dtype, and
 *   held_out_loss    the members' mean loss, without penalties, on the examples that they left out
 *   held_out_error   its standard error, from the spread between members
 *   held_out_share   the share of examples that at least one member left out */
GDN_API gdn_status gdn_ensemble_get(const gdn_ensemble *ensemble, const char *key, double *value);

/* Copies out a member's weights. */
GDN_API gdn_status gdn_ensemble_weights(const gdn_ensemble *ensemble, size_t member,
                                        gdn_dtype dtype, size_t n, void *w);

/* The next three are for an ensemble of built-in models. `model` gives the shape, and its own
 * weights are as before when they return. */

/* As gdn_model_predict, with the mean of the members' predictions. */
GDN_API gdn_status gdn_ensemble_predict(const gdn_ensemble *ensemble, gdn_model *model,
                                        const gdn_dataset *data, gdn_dtype dtype, size_t n,
                                        void *y);

/* As gdn_model_score, on that mean. */
GDN_API gdn_status gdn_ensemble_score(const gdn_ensemble *ensemble, gdn_model *model,
                                      const gdn_dataset *data, const char *metric, double *value);

/* The same on the training data, each example predicted only by the members that left it out: the
 * out-of-bag score of a bag, and the cross-validated score of folds. */
GDN_API gdn_status gdn_ensemble_score_held_out(const gdn_ensemble *ensemble, gdn_model *model,
                                               const gdn_dataset *data, const char *metric,
                                               double *value);

/* Compares `count` candidates on the same folds. They may differ in anything, models included, but
 * must have the same examples. `spec` is an ensemble's, or NULL for "folds". Writes each one's
 * held_out_loss and held_out_error, and the index of the lowest loss; any of the three may be NULL.
 * A candidate that diverges gets +∞, and if all do, the call gives GDN_E_NONFINITE. */
GDN_API gdn_status gdn_cross_validate(size_t count, const gdn_trainer *const *candidates,
                                      const char *spec, double *losses, double *errors,
                                      size_t *best);

#endif
