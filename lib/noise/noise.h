/* What the trainer and the store need of the noise measures, and what the measures share. */
#ifndef GDN_NOISE_NOISE_H
#define GDN_NOISE_NOISE_H

#include "base/state.h"

#include <gdn/noise.h>
#include <gdn/noise_scale.h>
#include <gdn/path.h>

extern const gdn_family gdn_noise_family, gdn_path_family, gdn_noise_scale_family,
    gdn_survey_family, gdn_flow_family;

gdn_status gdn_path_visit(gdn_state *state, gdn_path **path);
gdn_status gdn_noise_scale_visit(gdn_state *state, gdn_noise_scale **scale);

/* The largest squared norm that is measured. Standard errors square it again. */
static constexpr double GDN_LARGEST_NORM2 = 1e130;

static inline gdn_status gdn_check_norm2(const char *name, double norm2) {
    if (norm2 >= 0 && norm2 <= GDN_LARGEST_NORM2)
        return GDN_OK;
    return GDN_FAIL(norm2 < 0 ? GDN_E_ARGUMENT : GDN_E_NONFINITE,
                    "%s is %g, but must be from 0 to %g", name, norm2, GDN_LARGEST_NORM2);
}

/* `size` more examples can be drawn after `drawn`, from `examples`, or with replacement if that is
 * 0. */
static inline gdn_status gdn_check_batch(size_t size, double drawn, double examples) {
    if (size == 0)
        return GDN_FAIL(GDN_E_ARGUMENT, "the batch is empty");
    if (examples > 0 && drawn + (double)size > examples)
        return GDN_FAIL(GDN_E_ARGUMENT,
                        "a batch of %.0f cannot be drawn from %.0f examples without replacement",
                        drawn + (double)size, examples);
    return GDN_OK;
}

/* The variance of the mean of k examples of N, in units of one example's variance σ². N = 0 stands
 * for drawing with replacement. */
static inline double gdn_batch_share(double k, double examples) {
    if (examples == 0)
        return 1 / k;
    return k >= examples ? 0 : (examples - k) / (examples - 1) / k;
}

/* A ratio of squares, where either may be an estimate that fell below 0. 0/0 is NaN, which a
 * reading reports as undefined. */
static inline double gdn_ratio(double above, double below) {
    if (isnan(above) || isnan(below) || (above <= 0 && below <= 0))
        return NAN;
    return below <= 0 ? (double)INFINITY : fmax(above, 0) / below;
}

/* What a batch tells of the population that it came from. Both are unbiased. */
typedef struct {
    double sigma2, norm2;
} gdn_estimate;

/* From a batch of k with mean m, made of parts with means g_b, and
 * s² = Σ k_b ‖g_b − m‖² / (parts − 1). That estimates σ² N/(N − 1), or σ² with replacement. */
static inline gdn_estimate gdn_estimate_from(double s2, double k, double mean_norm2,
                                             double examples) {
    const double sigma2 = examples == 0 ? s2 : s2 * (examples - 1) / examples;
    return (gdn_estimate){sigma2, mean_norm2 - sigma2 * gdn_batch_share(k, examples)};
}

#endif
