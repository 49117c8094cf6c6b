/* The passes over n weights that ζ and ξ need. All work in double, and take each difference before
 * they square it. Each adds its sums to those that it is given. */
#ifndef GDN_NOISE_MOMENTS_H
#define GDN_NOISE_MOMENTS_H

#include "kernel/dispatch.h"

/* With r the reference and d = g − r. */
typedef struct {
    double norm2;  /* ‖g‖² */
    double along;  /* g·r */
    double excess; /* d·r */
} gdn_projection;

typedef struct {
    double distance2; /* ‖d‖² */
    double across2;   /* ‖d − slope·r‖² */
} gdn_residual;

/* A batch of k joins K examples: share = k/(K + k), and weight = K·share. */
typedef struct {
    double slope, share, weight;
} gdn_batch_terms;

/* With a and b the values of g − g_start at the last point and at this one. */
typedef struct {
    double length2; /* ‖w − w_last‖² */
    double ab, bb;
} gdn_leg;

typedef struct {
    void (*project)(size_t n, const void *g, const void *reference, gdn_projection *sums);

    /* Also brings d into each weight's running mean and sum of squared deviations (West 1979). */
    void (*accumulate)(size_t n, const void *g, const void *reference, gdn_batch_terms terms,
                       double *mean, double *scatter, gdn_residual *sums);

    /* g_last is NULL where the last point is the start of the step, so that a = 0. */
    void (*leg)(size_t n, const void *w, const void *w_last, const void *g, const void *g_last,
                const void *g_start, gdn_leg *sums);
} gdn_moment_kernels;

GDN_DECLARE_VARIANTS(gdn_moment_kernels, gdn_moments);

static inline const gdn_moment_kernels *gdn_moments_select(const gdn_context *context,
                                                           gdn_dtype dtype) {
    const gdn_isa isa = gdn_context_isa(context);
    return GDN_SELECT(gdn_moments, isa, dtype);
}

#endif
