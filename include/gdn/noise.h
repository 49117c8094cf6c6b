/* ζ: the noise at a point. For batch gradients g_b of sizes k_b, all taken at the same weights, and
 * a reference gradient g_ref with direction u:
 *
 *   zeta     = Σ k_b ‖g_b − g_ref‖² / Σ k_b
 *   bias     = ‖m − g_ref‖², where m = Σ k_b g_b / Σ k_b
 *   variance = zeta − bias
 *   snr      = ‖g_ref‖² / zeta
 *   signal   = Σ k_b (g_b·u)² / Σ k_b ‖g_b‖², the share that lies along the reference
 *   cone     = atan(√(Σ k_b ‖g_b − (g_b·u)u‖² / Σ k_b) / ‖g_ref‖), the half-angle in radians
 *
 * A handle holds the reference and two doubles for each weight, however many batches it sees. A
 * call that is refused changes nothing, and results are the same bits at any thread count. To
 * measure an objective in one call, see survey.h. */
#ifndef GDN_NOISE_H
#define GDN_NOISE_H

#include "context.h"

typedef struct gdn_noise gdn_noise;

/* Spec: "examples=60000" if each batch is drawn from that many without replacement. Only sigma2 and
 * noise_scale depend on it. */
GDN_API gdn_status gdn_noise_create(gdn_context *context, const char *spec, gdn_dtype dtype,
                                    size_t n, gdn_noise **out);
GDN_API void gdn_noise_destroy(gdn_noise *noise);

/* Cuts the n weights into `parts` consecutive ranges, such as layers, each with figures of its own.
 * It forgets the reference, so call it first. */
GDN_API gdn_status gdn_noise_split(gdn_noise *noise, size_t parts, const size_t *lengths);

/* Starts a new measurement. The reference is usually the full batch's gradient. If it comes from a
 * larger population, `bias` is the generalisation gap. */
GDN_API gdn_status gdn_noise_set_reference(gdn_noise *noise, gdn_dtype dtype, size_t n,
                                           const void *g_ref);

/* Adds the mean gradient of a batch. It allocates nothing. */
GDN_API gdn_status gdn_noise_add(gdn_noise *noise, gdn_dtype dtype, size_t n, const void *g,
                                 size_t batch_size);

/* The same two for gradients in `arrays` separate arrays, which laid end to end are the n weights.
 * A NULL array counts as zeros. */
GDN_API gdn_status gdn_noise_set_reference_arrays(gdn_noise *noise, gdn_dtype dtype, size_t arrays,
                                                  const size_t *lengths, const void *const *g_ref);
GDN_API gdn_status gdn_noise_add_arrays(gdn_noise *noise, gdn_dtype dtype, size_t arrays,
                                        const size_t *lengths, const void *const *g,
                                        size_t batch_size);

/* Keys: the six above, the spec's, n, dtype, batches, reference_norm2, and, from two independent
 * batches or more:
 *   zeta_error          the standard error of zeta
 *   bias_unbiased       `bias` averages zeta/batches even when there is none; this averages the
 *                       true value, and so can fall below 0
 *   variance_unbiased   zeta − bias_unbiased
 *   sigma2              the variance σ² of one example's gradient
 *   noise_scale         σ²/‖g_ref‖², the batch size at which noise equals signal
 * A ratio over zero is +∞. A figure with no value, such as 0/0, gives GDN_E_UNDEFINED. */
GDN_API gdn_status gdn_noise_get(const gdn_noise *noise, const char *key, double *value);

/* The same for `count` weights from `first`. Any range will do, except that signal, cone and
 * zeta_error need one of the parts. */
GDN_API gdn_status gdn_noise_get_range(const gdn_noise *noise, const char *key, size_t first,
                                       size_t count, double *value);

/* A figure for each of `count` weights from `first`, written as `dtype`, which need not be the
 * handle's. It takes the keys that any range does. A ratio 0/0 is written as 0. */
GDN_API gdn_status gdn_noise_read(const gdn_noise *noise, const char *key, size_t first,
                                  gdn_dtype dtype, size_t count, void *values);

#endif
