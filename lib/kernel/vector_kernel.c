/* The loops of vector.h. */
#include "kernel/real.h"
#include "kernel/vector.h"

/* Independent partial sums, enough to hide the latency of an addition. */
enum { CHAINS = 4, WIDE_LANES = CHAINS * VECTOR_BYTES / sizeof(double) };

GDN_INLINE double wide_term(real x, real y, bool difference) {
    const double gap = (double)x - (double)y;
    return difference ? gap * gap : (double)x * (double)y;
}

GDN_INLINE double wide_sum(size_t n, const real *x, const real *y, bool difference) {
    double lanes[WIDE_LANES] = {}, sum = 0;
    size_t i = 0;
    for (; i + WIDE_LANES <= n; i += WIDE_LANES)
        for (size_t lane = 0; lane < WIDE_LANES; lane++)
            lanes[lane] += wide_term(x[i + lane], y[i + lane], difference);
    for (size_t lane = 0; i > 0 && lane < WIDE_LANES; lane++)
        sum += lanes[lane];
    for (; i < n; i++)
        sum += wide_term(x[i], y[i], difference);
    return sum;
}

static double dot(size_t n, const void *x, const void *y) {
    return wide_sum(n, x, y, false);
}

static double distance2(size_t n, const void *x, const void *y) {
    return wide_sum(n, x, y, true);
}

/* Without their signs, floats order as their bits do, with infinity and NaN on top. */
static double largest(size_t n, const void *values) {
    const real *x = values;
    real_bits top = 0;
    for (size_t i = 0; i < n; i++) {
        const real size = real_abs(x[i]);
        real_bits bits;
        memcpy(&bits, &size, sizeof bits);
        top = bits > top ? bits : top;
    }
    real result;
    memcpy(&result, &top, sizeof result);
    return (double)result;
}

/* Σ xᵢ². Runs short enough to lose nothing are summed in `real`, and their sums in double. */
static double sum_of_squares(size_t n, const real *x) {
    enum { STRIDE = CHAINS * LANES, RUN = 32 * STRIDE };
    double total = 0;
    for (size_t start = 0; start < n; start += RUN) {
        const size_t end = gdn_min_size(start + RUN, n);
        vreal sums[CHAINS] = {};
        size_t i = start;
        for (; i + STRIDE <= end; i += STRIDE) {
            for (size_t chain = 0; chain < CHAINS; chain++) {
                const vreal v = vector_load(x + i + chain * LANES);
                sums[chain] = vector_multiply_add(v, v, sums[chain]);
            }
        }
        vreal sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
        for (; i < end; i += LANES) {
            const vreal v = vector_load_part(x + i, gdn_min_size(LANES, end - i));
            sum = vector_multiply_add(v, v, sum);
        }
        total += (double)vector_sum(sum);
    }
    return total;
}

static double norm(size_t n, const void *values) {
    const real *x = values;
    const double sum = sum_of_squares(n, x);
    if (sum >= (double)(REAL_MIN / REAL_EPSILON) * (double)n && sum <= DBL_MAX)
        return sqrt(sum);

    /* The squares overflowed, or may have underflowed. */
    const double top = largest(n, x);
    if (top == 0 || !isfinite(top))
        return top;
    double scaled = 0;
    for (size_t i = 0; i < n; i++)
        scaled += ((double)x[i] / top) * ((double)x[i] / top);
    return top * sqrt(scaled);
}

static void combine(size_t n, double a, const void *first, double b, const void *second,
                    void *result) {
    const real *x = first, *y = second;
    real *out = result;
    GDN_INDEPENDENT
    for (size_t i = 0; i < n; i++)
        out[i] = multiply_add((real)a, x[i], (real)b * y[i]);
}

static void scale(size_t n, double a, const void *values, void *result) {
    const real *x = values;
    real *out = result;
    GDN_INDEPENDENT
    for (size_t i = 0; i < n; i++)
        out[i] = (real)a * x[i];
}

static void fill(size_t n, double value, void *result) {
    real *out = result;
    for (size_t i = 0; i < n; i++)
        out[i] = (real)value;
}

const gdn_vector_kernels GDN_VARIANT(gdn_vector) = {dot,     distance2, norm, largest,
                                                    combine, scale,     fill};
