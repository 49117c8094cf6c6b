/* The noise of any objective at one point, in one call. With gᵢ the gradient of each of N examples
 * and ḡ their mean, one pass gives σ² = mean ‖gᵢ − ḡ‖², and so the expected ζ of every batch size:
 *
 *   ζ_k = (σ²/k) (N − k)/(N − 1) without replacement, and σ²/k with it
 *
 * Built-in models, and callbacks with "norms=1", take little longer than a full gradient does.
 * Others are evaluated one example at a time, as are gradients so alike that rounding shows. */
#ifndef GDN_SURVEY_H
#define GDN_SURVEY_H

#include "noise.h"
#include "objective.h"

typedef struct gdn_survey gdn_survey;

/* Measures the objective at w, which is copied. Spec: "replacement=1" for batches drawn so;
 * "training=1" for dropout and augmentation; "sample=4096 seed=1" to estimate from that many
 * examples, which are each evaluated twice. */
GDN_API gdn_status gdn_survey_create(gdn_objective *objective, const char *spec, gdn_dtype dtype,
                                     size_t n, const void *w, gdn_survey **out);
GDN_API void gdn_survey_destroy(gdn_survey *survey);

/* The reference is ḡ, until one of these takes it from a larger population: as a gradient, or as
 * another objective, such as held-out data, which is measured at the same w and not kept. Every ζ_k
 * then gains the generalisation gap ‖ḡ − g_ref‖², which no batch size removes. */
GDN_API gdn_status gdn_survey_set_reference(gdn_survey *survey, gdn_dtype dtype, size_t n,
                                            const void *g_ref);
GDN_API gdn_status gdn_survey_set_population(gdn_survey *survey, gdn_objective *population);

/* Gradients are those of the data loss. This adds a penalty's gradient at w to every one of them
 * and to the reference, in place of any that was given before. It changes the signal, not σ².
 * With a sample, it leaves the errors of ‖ḡ‖² and of the noise scale undefined. */
GDN_API gdn_status gdn_survey_set_penalty(gdn_survey *survey, gdn_dtype dtype, size_t n,
                                          const void *gradient);

/* Keys: the spec's, n, dtype, examples, loss, and
 *   sigma2, gradient_norm2   σ² and ‖ḡ‖². From a sample both are unbiased, so ‖ḡ‖² can fall below 0
 *   noise_scale              σ²/‖ḡ‖², the batch size at which noise equals signal;
 *                            +∞ with no signal
 *   sigma2_error, gradient_norm2_error, noise_scale_error
 *                            their standard errors; 0 without a sample
 *   reference_norm2, gap     ‖g_ref‖² and ‖ḡ − g_ref‖²
 *   gap_unbiased             for held-out data: the gap less what that data's own noise adds
 * ζ depends on the batch size, so it comes from gdn_survey_expect. */
GDN_API gdn_status gdn_survey_get(const gdn_survey *survey, const char *key, double *value);

/* What batches of this size give on average. Keys: zeta, variance (zeta less the gap), snr, and
 * variance_error. Without replacement, a size above N is the full batch. */
GDN_API gdn_status gdn_survey_expect(const gdn_survey *survey, const char *key, size_t batch_size,
                                     double *value);

/* Evaluates `batches` independent random batches of this size. *out holds their ζ against the
 * survey's reference, split into the objective's segments: it gives the signal share, the cone, and
 * figures for each layer and each weight. The caller destroys it. */
GDN_API gdn_status gdn_survey_measure(gdn_survey *survey, size_t batch_size, size_t batches,
                                      gdn_noise **out);

/* Copies out ḡ. */
GDN_API gdn_status gdn_survey_gradient(const gdn_survey *survey, gdn_dtype dtype, size_t n,
                                       void *gradient);

#endif
