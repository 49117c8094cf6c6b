/* A solver's arithmetic. Arrays hold `real`, but all that is computed from them is in double, so
 * float32 loses nothing to long sums and its squares cannot overflow. The passes over the pairs go
 * tile by tile, so that each pair is read once and the vectors that they share stay in cache. */
#include "kernel/real.h"
#include "kernel/vector.h"
#include "solve/passes.h"

enum { WIDTH = VECTOR_BYTES / sizeof(double), TILE = 1024, GROUP = 5, PREFETCH_BYTES = 512 };

typedef double wide __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t mask __attribute__((vector_size(VECTOR_BYTES)));
typedef real narrow __attribute__((vector_size(WIDTH * sizeof(real))));

static const wide ZERO = {0};

GDN_INLINE wide widen(narrow x) {
#if GDN_BITS == 32 && defined(__AVX512F__) /* gcc 12 would convert each half apart */
    return _mm512_cvtps_pd(x);
#elif GDN_BITS == 32 && defined(__AVX2__)
    return _mm256_cvtps_pd(x);
#else
    return __builtin_convertvector(x, wide);
#endif
}

GDN_INLINE wide load(const void *array, size_t i) {
    narrow x;
    memcpy(&x, (const real *)array + i, sizeof x);
    return widen(x);
}

/* A load from an array that is not in cache. The CPU's own prefetching falls behind when a dozen
 * are read side by side. */
GDN_INLINE wide stream(const void *array, size_t i) {
    __builtin_prefetch((const char *)array + i * sizeof(real) + PREFETCH_BYTES);
    return load(array, i);
}

/* Returns the value as it was rounded. */
GDN_INLINE wide store(void *array, size_t i, wide value) {
    const narrow x = __builtin_convertvector(value, narrow);
    __builtin_prefetch((char *)array + i * sizeof(real) + PREFETCH_BYTES, 1);
    memcpy((real *)array + i, &x, sizeof x);
    return widen(x);
}

GDN_INLINE wide choose(mask where, wide a, wide b) {
    return (wide)((where & (mask)a) | (~where & (mask)b));
}

GDN_INLINE wide larger(wide a, wide b) {
    return choose(a > b, a, b);
}

GDN_INLINE wide smaller(wide a, wide b) {
    return choose(a < b, a, b);
}

GDN_INLINE wide magnitude(wide x) {
    return (wide)((mask)x & INT64_MAX);
}

GDN_INLINE double total(wide x) {
#ifdef __AVX512F__
    return _mm512_reduce_add_pd(x);
#else
    double sum = x[0];
    for (size_t lane = 1; lane < WIDTH; lane++)
        sum += x[lane];
    return sum;
#endif
}

GDN_INLINE void keep_largest(double *largest, wide x) {
    double top = *largest;
    for (size_t lane = 0; lane < WIDTH; lane++)
        top = x[lane] > top ? x[lane] : top;
    *largest = top;
}

/* The weights that sit where the objective has a corner: on a bound, or at 0 under l1. */
GDN_INLINE mask cornered(const gdn_solver_arrays *a, size_t i, wide w) {
    return (w == load(a->lower, i)) | (w == load(a->upper, i)) | ((w == 0) & (load(a->l1, i) > 0));
}

/* The slope of the side that leads downhill, or 0 if neither does (Andrew and Gao 2007). */
GDN_INLINE wide pseudo_gradient(const gdn_solver_arrays *a, size_t i, wide w, wide g) {
    const wide l1 = load(a->l1, i);
    const wide right = g + choose(w < 0, -l1, l1), left = g + choose(w > 0, l1, -l1);
    return choose((right < 0) & (w < load(a->upper, i)), right,
                  choose((left > 0) & (w > load(a->lower, i)), left, ZERO));
}

static const void *steepest_of(const gdn_solver_arrays *a) {
    return a->steepest ? a->steepest : a->g;
}

static void place(const gdn_solver_arrays *a, size_t first, size_t end, double *sums) {
    const void *steepest = steepest_of(a);
    wide move = ZERO, forecast = ZERO, bends = ZERO;
    for (size_t i = first; i < end; i += WIDTH) {
        const wide w = stream(a->w, i), straight = w + a->step * stream(a->direction, i);
        wide trial = straight;
        if (a->l1) {
            const mask crosses = ((w > 0) & (trial < 0)) | ((w < 0) & (trial > 0));
            trial = choose(crosses & (load(a->l1, i) > 0), ZERO, trial);
            trial = smaller(larger(trial, load(a->lower, i)), load(a->upper, i));
            bends += choose(trial != straight, ZERO + 1, ZERO);
        }
        const wide change = store(a->trial, i, trial) - w;
        move = larger(move, magnitude(change));
        forecast += change * stream(steepest, i);
    }
    keep_largest(&sums[GDN_LARGEST], move);
    sums[GDN_FORECAST] += total(forecast);
    sums[GDN_BENDS] += total(bends);
}

/* A gradient that is not finite spoils the slope even where the direction is 0, as it should. */
static void measure(const gdn_solver_arrays *a, size_t first, size_t end, double *sums) {
    wide slope = ZERO, penalty = ZERO;
    for (size_t i = first; i < end; i += WIDTH) {
        wide g = load(a->trial_g, i), direction = load(a->direction, i);
        if (a->l2) {
            const wide w = load(a->trial, i), pull = load(a->l2, i) * w;
            g = store(a->trial_g, i, g + pull);
            penalty += 0.5 * pull * w;
        }
        if (a->l1) {
            const wide w = load(a->trial, i), l1 = load(a->l1, i);
            g += choose(w < 0, -l1, l1);
            penalty += l1 * magnitude(w);
            direction = choose(cornered(a, i, w) & (w != load(a->w, i)), ZERO, direction);
        }
        slope += g * direction;
    }
    sums[GDN_SLOPE] += total(slope);
    sums[GDN_PENALTY] += total(penalty);
}

/* The dot products of `count` rows with x, and with y unless that is NULL, one row's after
 * another's. */
GDN_INLINE void dot_group(size_t count, void *const *rows, const void *x, const void *y, bool both,
                          size_t first, size_t end, double *sums) {
    wide with_x[GROUP] = {{0}}, with_y[GROUP] = {{0}};
    for (size_t i = first; i < end; i += WIDTH) {
        for (size_t r = 0; r < count; r++) {
            const wide row = stream(rows[r], i);
            with_x[r] += row * load(x, i);
            if (both)
                with_y[r] += row * load(y, i);
        }
    }
    for (size_t r = 0; r < count; r++) {
        *sums++ += total(with_x[r]);
        if (both)
            *sums++ += total(with_y[r]);
    }
}

GDN_INLINE void dot_rows(size_t count, void *const *rows, const void *x, const void *y, bool both,
                         size_t first, size_t end, double *sums) {
    const size_t stride = both ? 2 : 1;
    size_t r = 0;
    for (; r + GROUP <= count; r += GROUP)
        dot_group(GROUP, rows + r, x, y, both, first, end, sums + stride * r);
    for (; r < count; r++)
        dot_group(1, rows + r, x, y, both, first, end, sums + stride * r);
}

GDN_INLINE wide combine_rows(size_t count, void *const *rows, const double *shares, size_t i) {
    wide even = ZERO, odd = ZERO;
    size_t r = 0;
    for (; r + 2 <= count; r += 2) {
        even += shares[r] * stream(rows[r], i);
        odd += shares[r + 1] * stream(rows[r + 1], i);
    }
    if (r < count)
        even += shares[r] * stream(rows[r], i);
    return even + odd;
}

static void accept_tile(const gdn_solver_arrays *a, size_t first, size_t end, double *sums) {
    wide steepest = ZERO, gg = ZERO, yy = ZERO, yg = ZERO, sBs = ZERO;
    for (size_t i = first; i < end; i += WIDTH) {
        const wide w = stream(a->w, i), smooth = stream(a->g, i);
        const wide g = a->l1 ? store(a->steepest, i, pseudo_gradient(a, i, w, smooth)) : smooth;
        steepest = larger(steepest, magnitude(g));
        gg += g * g;
        if (a->pairs == 0)
            continue;
        const wide s = store(a->s[0], i, w - stream(a->s[0], i));
        wide y = smooth - stream(a->y[0], i);
        if (a->l1) /* so that the pairs describe the curvature among the weights that move */
            y = choose(s != 0, y, ZERO);
        y = store(a->y[0], i, y);
        yg += y * g;
        if (a->diagonal) {
            const wide B = stream(a->diagonal, i);
            yy += y * y / B;
            sBs += s * B * s;
        } else {
            yy += y * y;
        }
    }
    keep_largest(&sums[GDN_LARGEST], steepest);
    sums[GDN_GG] += total(gg);
    sums[GDN_YY] += total(yy);
    sums[GDN_YG] += total(yg);
    sums[GDN_SBS] += total(sBs);
}

static void accept(const gdn_solver_arrays *a, size_t first, size_t end, double *sums) {
    for (size_t start = first; start < end; start += TILE) {
        const size_t stop = gdn_min_size(start + TILE, end);
        accept_tile(a, start, stop, sums);
        dot_rows(a->pairs, a->s, steepest_of(a), a->y[0], true, start, stop, sums + GDN_PAIR_SUMS);
    }
}

/* The diagonal of the BFGS update of B/scale (Gilbert and Lemaréchal 1989). */
GDN_INLINE wide update_diagonal(const gdn_solver_arrays *a, size_t i, double per_scale,
                                double per_sBs, double per_sy) {
    const wide B = stream(a->diagonal, i), s = stream(a->s[0], i), y = load(a->y[0], i);
    const wide kept = larger(1 - s * B * s * per_sBs, ZERO + 1e-12);
    const wide updated = B * per_scale * kept + y * y * per_sy;
    return store(a->diagonal, i,
                 smaller(larger(updated, ZERO + (double)REAL_MIN), ZERO + (double)REAL_MAX));
}

static void precondition(const gdn_solver_arrays *a, size_t first, size_t end, double *sums) {
    const void *steepest = steepest_of(a);
    const bool diagonal = a->diagonal && a->pairs > 0;
    const double per_scale = 1 / a->scale, per_sBs = 1 / a->sBs, per_sy = 1 / a->sy;
    for (size_t start = first; start < end; start += TILE) {
        const size_t stop = gdn_min_size(start + TILE, end);
        for (size_t i = start; i < stop; i += WIDTH) {
            const wide g = stream(steepest, i);
            wide r = combine_rows(a->pairs, a->y, a->y_share, i) - g;
            if (!diagonal)
                r *= a->scale;
            else if (a->sy > 0)
                r /= update_diagonal(a, i, per_scale, per_sBs, per_sy);
            else
                r /= load(a->diagonal, i);
            store(a->direction, i, a->l1 ? choose(g != 0, r, ZERO) : r);
        }
        dot_rows(a->pairs, a->y, a->direction, NULL, false, start, stop, sums + 1);
    }
}

static void aim(const gdn_solver_arrays *a, size_t first, size_t end, double *sums) {
    const void *steepest = steepest_of(a);
    wide largest = ZERO, slope = ZERO;
    for (size_t i = first; i < end; i += WIDTH) {
        const wide g = stream(steepest, i);
        wide d = stream(a->direction, i) + combine_rows(a->pairs, a->s, a->s_share, i);
        if (a->l1) {
            const mask downhill = ((d > 0) & (g < 0)) | ((d < 0) & (g > 0));
            d = choose(cornered(a, i, load(a->w, i)) & ~downhill, ZERO, d);
        }
        d = store(a->direction, i, d);
        largest = larger(largest, magnitude(d));
        slope += d * g;
    }
    keep_largest(&sums[GDN_LARGEST], largest);
    sums[GDN_SLOPE] += total(slope);
}

const gdn_solver_passes GDN_VARIANT(gdn_passes) = {place, measure, accept, precondition, aim};
