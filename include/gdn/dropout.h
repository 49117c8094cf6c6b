/* Dropout on the caller's arrays (Srivastava et al. 2014): each element becomes 0 with probability
 * p, and the others are multiplied by 1/(1 − p). In evaluation, leave the call out.
 *
 * No mask is stored. It is a pure function of the seed, the key and the position, and is the same
 * at any thread count, in both precisions and on every CPU. */
#ifndef GDN_DROPOUT_H
#define GDN_DROPOUT_H

#include "context.h"

typedef struct gdn_dropout gdn_dropout;

/* Spec: "p=0.5 seed=1", where 0 ≤ p < 1. One handle serves arrays of any type and length. */
GDN_API gdn_status gdn_dropout_create(gdn_context *context, const char *spec, gdn_dropout **out);
GDN_API void gdn_dropout_destroy(gdn_dropout *dropout);

/* Keys: the spec's. */
GDN_API gdn_status gdn_dropout_set(gdn_dropout *dropout, const char *key, double value);
GDN_API gdn_status gdn_dropout_get(const gdn_dropout *dropout, const char *key, double *value);

/* y ← x under the mask of `key`. Use a new key for each step and layer, such as step × layers +
 * layer, and the same one again on the gradient in the backward pass. y may be x, and must not
 * overlap it otherwise. A dropped NaN or infinity gives 0. */
GDN_API gdn_status gdn_dropout_apply(const gdn_dropout *dropout, uint64_t key, gdn_dtype dtype,
                                     size_t n, const void *x, void *y);

#endif
