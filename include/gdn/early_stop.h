/* Early stopping for the caller's own loop: report a validation loss now and then, stop when told
 * to, and take back the best weights. */
#ifndef GDN_EARLY_STOP_H
#define GDN_EARLY_STOP_H

#include "context.h"

typedef struct gdn_early_stop gdn_early_stop;

/* Spec: "patience=5 min_delta=1e-4", with "maximize=1" for a score such as accuracy. It keeps a
 * copy of n weights. */
GDN_API gdn_status gdn_early_stop_create(gdn_context *context, const char *spec, gdn_dtype dtype,
                                         size_t n, gdn_early_stop **out);
GDN_API void gdn_early_stop_destroy(gdn_early_stop *early_stop);

/* Keys: the spec's. Read-only: n, dtype, checks, waited (checks since the latest gain), best_loss,
 * best_check (counted from 1). */
GDN_API gdn_status gdn_early_stop_set(gdn_early_stop *early_stop, const char *key, double value);
GDN_API gdn_status gdn_early_stop_get(const gdn_early_stop *early_stop, const char *key,
                                      double *value);

/* Reports the loss at w, and copies w if that is the best loss yet. A check is a gain if it beats
 * the latest gain by more than min_delta. *stop is 1 (GDN_STOP_EARLY) once `patience` checks in a
 * row were no gain, else 0. A NaN or infinite loss is never the best, and is no gain. */
GDN_API gdn_status gdn_early_stop_update(gdn_early_stop *early_stop, double loss, gdn_dtype dtype,
                                         size_t n, const void *w, int32_t *stop);

/* Copies out the best weights, whether or not it has said to stop. It fails with GDN_E_STATE until
 * a finite loss has been reported. */
GDN_API gdn_status gdn_early_stop_restore(const gdn_early_stop *early_stop, gdn_dtype dtype,
                                          size_t n, void *w);

#endif
