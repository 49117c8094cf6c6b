/* The passes of moments.h. */
#include "kernel/wide.h"
#include "noise/moments.h"

/* The first `count` lanes, with the rest 0. */
GDN_INLINE vwide load_doubles(const double *from, size_t count) {
    vwide v = {};
    memcpy(&v, from, count * sizeof *from);
    return v;
}

GDN_INLINE vwide load_reals(const real *from, size_t count) {
    vwide v = {};
    for (size_t lane = 0; lane < count; lane++)
        v[lane] = (double)from[lane];
    return v;
}

/* Unlike wide_sum, it adds the lanes in order. */
GDN_INLINE double total(vwide v) {
    double sum = 0;
    for (size_t lane = 0; lane < WIDE; lane++)
        sum += v[lane];
    return sum;
}

GDN_INLINE void project_lanes(size_t count, const real *g, const real *reference, vwide *sums) {
    const vwide x = load_reals(g, count), r = load_reals(reference, count);
    sums[0] += x * x;
    sums[1] += x * r;
    sums[2] += (x - r) * r;
}

static void project(size_t n, const void *gradient, const void *reference, gdn_projection *out) {
    const real *g = gradient, *r = reference;
    vwide sums[3] = {};
    size_t i = 0;
    for (; i + WIDE <= n; i += WIDE)
        project_lanes(WIDE, g + i, r + i, sums);
    if (i < n)
        project_lanes(n - i, g + i, r + i, sums);
    out->norm2 += total(sums[0]);
    out->along += total(sums[1]);
    out->excess += total(sums[2]);
}

GDN_INLINE void accumulate_lanes(size_t count, const real *g, const real *reference,
                                 gdn_batch_terms terms, double *mean, double *scatter,
                                 vwide *sums) {
    const vwide r = load_reals(reference, count), d = load_reals(g, count) - r;
    const vwide old_mean = load_doubles(mean, count), deviation = d - old_mean;
    const vwide new_mean = old_mean + terms.share * deviation;
    const vwide new_scatter = load_doubles(scatter, count) + terms.weight * deviation * deviation;
    memcpy(mean, &new_mean, count * sizeof *mean);
    memcpy(scatter, &new_scatter, count * sizeof *scatter);
    const vwide across = d - terms.slope * r;
    sums[0] += d * d;
    sums[1] += across * across;
}

static void accumulate(size_t n, const void *gradient, const void *reference, gdn_batch_terms terms,
                       double *mean, double *scatter, gdn_residual *out) {
    const real *g = gradient, *r = reference;
    vwide sums[2] = {};
    size_t i = 0;
    for (; i + WIDE <= n; i += WIDE)
        accumulate_lanes(WIDE, g + i, r + i, terms, mean + i, scatter + i, sums);
    if (i < n)
        accumulate_lanes(n - i, g + i, r + i, terms, mean + i, scatter + i, sums);
    out->distance2 += total(sums[0]);
    out->across2 += total(sums[1]);
}

typedef struct {
    const real *w, *w_last, *g, *g_last, *g_start;
} leg_arrays;

GDN_INLINE void leg_lanes(size_t count, leg_arrays at, size_t i, vwide *sums) {
    const vwide move = load_reals(at.w + i, count) - load_reals(at.w_last + i, count);
    const vwide start = load_reals(at.g_start + i, count), b = load_reals(at.g + i, count) - start;
    sums[0] += move * move;
    sums[1] += b * b;
    if (at.g_last)
        sums[2] += (load_reals(at.g_last + i, count) - start) * b;
}

static void leg(size_t n, const void *w, const void *w_last, const void *g, const void *g_last,
                const void *g_start, gdn_leg *out) {
    const leg_arrays at = {w, w_last, g, g_last, g_start};
    vwide sums[3] = {};
    size_t i = 0;
    for (; i + WIDE <= n; i += WIDE)
        leg_lanes(WIDE, at, i, sums);
    if (i < n)
        leg_lanes(n - i, at, i, sums);
    out->length2 += total(sums[0]);
    out->bb += total(sums[1]);
    out->ab += total(sums[2]);
}

const gdn_moment_kernels GDN_VARIANT(gdn_moments) = {project, accumulate, leg};
