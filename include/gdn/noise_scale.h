/* The noise scale during training, with no reference pass: σ²/‖ḡ‖², the batch size at which noise
 * equals signal (McCandlish, Kaplan, Amodei et al. 2018).
 *
 * Each batch gives an unbiased estimate of σ² and one of ‖ḡ‖². The two are smoothed apart, and then
 * divided. Tell it about a batch in any one of the three ways below. All gradients of one batch are
 * taken at the same weights. A call that is refused changes nothing, and none allocates. */
#ifndef GDN_NOISE_SCALE_H
#define GDN_NOISE_SCALE_H

#include "context.h"

typedef struct gdn_noise_scale gdn_noise_scale;

/* Spec: "decay=0.99 examples=60000". Give `examples` when batches are drawn from that many without
 * replacement. n may be 0 if only norms will be added. */
GDN_API gdn_status gdn_noise_scale_create(gdn_context *context, const char *spec, gdn_dtype dtype,
                                          size_t n, gdn_noise_scale **out);
GDN_API void gdn_noise_scale_destroy(gdn_noise_scale *scale);

/* From each example's ‖gᵢ‖², and the squared norm of their mean. A batch of one says nothing about
 * spread, and is passed over. */
GDN_API gdn_status gdn_noise_scale_add_examples(gdn_noise_scale *scale, size_t count,
                                                const double *norms2, double mean_norm2);

/* From the squared norms of the mean gradients of a small and of a large batch. Where the large
 * one is made of several small ones, as across devices, give the mean of their squared norms. */
GDN_API gdn_status gdn_noise_scale_add_norms(gdn_noise_scale *scale, size_t small_size,
                                             double small_norm2, size_t large_size,
                                             double large_norm2);

/* From micro-batches: add the mean gradient of each, then end the batch. Their sizes may differ. A
 * batch of one micro-batch is passed over. Many arrays are as in noise.h. */
GDN_API gdn_status gdn_noise_scale_add(gdn_noise_scale *scale, gdn_dtype dtype, size_t n,
                                       const void *g, size_t batch_size);
GDN_API gdn_status gdn_noise_scale_add_arrays(gdn_noise_scale *scale, gdn_dtype dtype,
                                              size_t arrays, const size_t *lengths,
                                              const void *const *g, size_t batch_size);
GDN_API gdn_status gdn_noise_scale_end_batch(gdn_noise_scale *scale);

/* Keys: the spec's, n, dtype, and
 *   sigma2, gradient_norm2   the smoothed estimates. Being unbiased, they can fall below 0
 *   noise_scale              their ratio; +∞ while no signal can be told from the noise
 *   batches                  how many have counted
 * The first three are GDN_E_UNDEFINED until one has. Only decay can be set. */
GDN_API gdn_status gdn_noise_scale_get(const gdn_noise_scale *scale, const char *key,
                                       double *value);
GDN_API gdn_status gdn_noise_scale_set(gdn_noise_scale *scale, const char *key, double value);

#endif
