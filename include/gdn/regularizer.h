/* Penalties and constraints on weights. Attach one to an optimizer, a solver or a trainer, which
 * copies its settings, or use it alone through the calls here.
 *
 *   l2 alpha=α             adds (α/2)‖w‖²
 *   l1 alpha=α             adds α‖w‖₁, by a proximal step, so weights reach exactly 0
 *   weight_decay alpha=α   multiplies w by 1 − lr·α, apart from the gradient (AdamW)
 *   group_l1 alpha=α       adds α Σ‖w_group‖, so whole groups reach 0
 *   max_norm radius=r      keeps ‖w_group‖ ≤ r
 *   l2_ball radius=r       keeps ‖w‖ ≤ r
 *   l1_ball radius=r       keeps ‖w‖₁ ≤ r
 *   box lower=a upper=b    keeps a ≤ wᵢ ≤ b
 *
 * Elastic net is l1 and l2 together. For groups, the weights are a row-major matrix with `width`
 * columns, and a group is a row, or with "by=column" a column. Without a width they are one group;
 * on a model, group_l1 then takes each input's weights and max_norm each unit's. */
#ifndef GDN_REGULARIZER_H
#define GDN_REGULARIZER_H

#include "context.h"

typedef struct gdn_regularizer gdn_regularizer;

GDN_API gdn_status gdn_regularizer_create(gdn_context *context, const char *spec,
                                          gdn_regularizer **out);
GDN_API void gdn_regularizer_destroy(gdn_regularizer *regularizer);
GDN_API gdn_status gdn_regularizer_set(gdn_regularizer *regularizer, const char *key, double value);
GDN_API gdn_status gdn_regularizer_get(const gdn_regularizer *regularizer, const char *key,
                                       double *value);

/* Gives a box a bound for each of n weights, copied. NULL leaves that side at the scalar bound. The
 * box then fits only ranges of n weights. */
GDN_API gdn_status gdn_regularizer_set_bounds(gdn_regularizer *regularizer, gdn_dtype dtype,
                                              size_t n, const void *lower, const void *upper);

/* What it adds to the objective at w. That is 0 for constraints and weight_decay. */
GDN_API gdn_status gdn_regularizer_value(const gdn_regularizer *regularizer, gdn_dtype dtype,
                                         size_t n, const void *w, double *value);

/* Adds the penalty's gradient to g, taking 0 at a kink. Fails for what is not a penalty. */
GDN_API gdn_status gdn_regularizer_add_gradient(const gdn_regularizer *regularizer, gdn_dtype dtype,
                                                size_t n, const void *w, void *g);

/* w ← argmin_x penalty(x) + ‖x − w‖²/(2·step). A constraint projects, whatever the step, and
 * weight_decay multiplies by 1 − step·α. */
GDN_API gdn_status gdn_regularizer_prox(const gdn_regularizer *regularizer, double step,
                                        gdn_dtype dtype, size_t n, void *w);

#endif
