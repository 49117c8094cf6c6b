/* A solver's arithmetic. Arrays hold `real`, but all that is computed from them is in double, so
 * float32 loses nothing to long sums and its squares cannot overflow. The passes over the pairs go
 * tile by tile, so that each pair is read once and the vectors that they share stay in cache. */
#include "kernel/vector.h"
#include "kernel/wide.h"
#include "solve/passes.h"

enum { TILE = 1024, GROUP = 5, PREFETCH_BYTES = 512 };

static const vwide ZERO = {};

GDN_INLINE vwide load(const void *array, size_t i) {
    vnarrow x;
    memcpy(&x, (const real *)array + i, sizeof x);
    return widen(x);
}

/* A load from an array that is not in cache. The CPU's own prefetching falls behind when a dozen
 * are read side by side. */
GDN_INLINE vwide stream(const void *array, size_t i) {
    __builtin_prefetch((const char *)array + i * sizeof(real) + PREFETCH_BYTES);
    return load(array, i);
}

/* Returns the value as it was rounded. */
GDN_INLINE vwide store(void *array, size_t i, vwide value) {
    const vnarrow x = __builtin_convertvector(value, vnarrow);
    __builtin_prefetch((char *)array + i * sizeof(real) + PREFETCH_BYTES, 1);
    memcpy((real *)array + i, &x, sizeof x);
    return widen(x);
}

GDN_INLINE void keep_largest(double *largest, vwide x) {
    double top = *largest;
    for (size_t lane = 0; lane < WIDE; lane++)
        top = x[lane] > top ? x[lane] : top;
    *largest = top;
}

/* The weights that sit where the objective has a corner: on a bound, or at 0 under l1. */
GDN_INLINE vwide_bits cornered(const gdn_solver_arrays *a, size_t i, vwide w) {
    return (w == load(a->lower, i)) | (w == load(a->upper, i)) | ((w == 0) & (load(a->l1, i) > 0));
}

/* The slope of the side that leads downhill, or 0 if neither does (Andrew and Gao 2007). */
GDN_INLINE vwide pseudo_gradient(const gdn_solver_arrays *a, size_t i, vwide w, vwide g) {
    const vwide l1 = load(a->l1, i);
    const vwide right = g + wide_if(w < 0, -l1, l1), left = g + wide_if(w > 0, l1, -l1);
    return wide_if((right < 0) & (w < load(a->upper, i)), right,
                   wide_if((left > 0) & (w > load(a->lower, i)), left, ZERO));
}

static const void *steepest_of(const gdn_solver_arrays *a) {
    return a->steepest ? a->steepest : a->g;
}

static void place(const gdn_solver_arrays *a, size_t first, size_t end, double *sums) {
    const void *steepest = steepest_of(a);
    vwide move = ZERO, forecast = ZERO, bends = ZERO;
    for (size_t i = first; i < end; i += WIDE) {
        const vwide w = stream(a->w, i), straight = w + a->step * stream(a->direction, i);
        vwide trial = straight;
        if (a->l1) {
            const vwide_bits crosses = ((w > 0) & (trial < 0)) | ((w < 0) & (trial > 0));
            trial = wide_if(crosses & (load(a->l1, i) > 0), ZERO, trial);
            trial = wide_min(wide_max(trial, load(a->lower, i)), load(a->upper, i));
            bends += wide_if(trial != straight, ZERO + 1, ZERO);
        }
        const vwide change = store(a->trial, i, trial) - w;
        move = wide_max(move, wide_abs(change));
        forecast += change * stream(steepest, i);
    }
    keep_largest(&sums[GDN_LARGEST], move);
    sums[GDN_FORECAST] += wide_sum(forecast);
    sums[GDN_BENDS] += wide_sum(bends);
}

/* A gradient that is not finite spoils the slope even where the direction is 0, as it should. */
static void measure(const gdn_solver_arrays *a, size_t first, size_t end, double *sums) {
    vwide slope = ZERO, penalty = ZERO;
    for (size_t i = first; i < end; i += WIDE) {
        vwide g = load(a->trial_g, i), direction = load(a->direction, i);
        if (a->l2) {
            const vwide w = load(a->trial, i), pull = load(a->l2, i) * w;
            g = store(a->trial_g, i, g + pull);
            penalty += 0.5 * pull * w;
        }
        if (a->l1) {
            const vwide w = load(a->trial, i), l1 = load(a->l1, i);
            g += wide_if(w < 0, -l1, l1);
            penalty += l1 * wide_abs(w);
            direction = wide_if(cornered(a, i, w) & (w != load(a->w, i)), ZERO, direction);
        }
        slope += g * direction;
    }
    sums[GDN_SLOPE] += wide_sum(slope);
    sums[GDN_PENALTY] += wide_sum(penalty);
}

/* The dot products of `count` rows with x, and with y unless that is NULL, one row's after
 * another's. */
GDN_INLINE void dot_group(size_t count, void *const *rows, const void *x, const void *y, bool both,
                          size_t first, size_t end, double *sums) {
    vwide with_x[GROUP] = {{}}, with_y[GROUP] = {};
    for (size_t i = first; i < end; i += WIDE) {
        for (size_t r = 0; r < count; r++) {
            const vwide row = stream(rows[r], i);
            with_x[r] += row * load(x, i);
            if (both)
                with_y[r] += row * load(y, i);
        }
    }
    for (size_t r = 0; r < count; r++) {
        *sums++ += wide_sum(with_x[r]);
        if (both)
            *sums++ += wide_sum(with_y[r]);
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

GDN_INLINE vwide combine_rows(size_t count, void *const *rows, const double *shares, size_t i) {
    vwide even = ZERO, odd = ZERO;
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
    vwide steepest = ZERO, gg = ZERO, yy = ZERO, yg = ZERO, sBs = ZERO;
    for (size_t i = first; i < end; i += WIDE) {
        const vwide w = stream(a->w, i), smooth = stream(a->g, i);
        const vwide g = a->l1 ? store(a->steepest, i, pseudo_gradient(a, i, w, smooth)) : smooth;
        steepest = wide_max(steepest, wide_abs(g));
        gg += g * g;
        if (a->pairs == 0)
            continue;
        const vwide s = store(a->s[0], i, w - stream(a->s[0], i));
        vwide y = smooth - stream(a->y[0], i);
        if (a->l1) /* so that the pairs describe the curvature among the weights that move */
            y = wide_if(s != 0, y, ZERO);
        y = store(a->y[0], i, y);
        yg += y * g;
        if (a->diagonal) {
            const vwide B = stream(a->diagonal, i);
            yy += y * y / B;
            sBs += s * B * s;
        } else {
            yy += y * y;
        }
    }
    keep_largest(&sums[GDN_LARGEST], steepest);
    sums[GDN_GG] += wide_sum(gg);
    sums[GDN_YY] += wide_sum(yy);
    sums[GDN_YG] += wide_sum(yg);
    sums[GDN_SBS] += wide_sum(sBs);
}

static void accept(const gdn_solver_arrays *a, size_t first, size_t end, double *sums) {
    for (size_t start = first; start < end; start += TILE) {
        const size_t stop = gdn_min_size(start + TILE, end);
        accept_tile(a, start, stop, sums);
        dot_rows(a->pairs, a->s, steepest_of(a), a->y[0], true, start, stop, sums + GDN_PAIR_SUMS);
    }
}

/* The diagonal of the BFGS update of B/scale (Gilbert and Lemaréchal 1989). */
GDN_INLINE vwide update_diagonal(const gdn_solver_arrays *a, size_t i, double per_scale,
                                 double per_sBs, double per_sy) {
    const vwide B = stream(a->diagonal, i), s = stream(a->s[0], i), y = load(a->y[0], i);
    const vwide kept = wide_max(1 - s * B * s * per_sBs, ZERO + 1e-12);
    const vwide updated = B * per_scale * kept + y * y * per_sy;
    return store(a->diagonal, i,
                 wide_min(wide_max(updated, ZERO + (double)REAL_MIN), ZERO + (double)REAL_MAX));
}

static void precondition(const gdn_solver_arrays *a, size_t first, size_t end, double *sums) {
    const void *steepest = steepest_of(a);
    const bool diagonal = a->diagonal && a->pairs > 0;
    const double per_scale = 1 / a->scale, per_sBs = 1 / a->sBs, per_sy = 1 / a->sy;
    for (size_t start = first; start < end; start += TILE) {
        const size_t stop = gdn_min_size(start + TILE, end);
        for (size_t i = start; i < stop; i += WIDE) {
            const vwide g = stream(steepest, i);
            vwide r = combine_rows(a->pairs, a->y, a->y_share, i) - g;
            if (!diagonal)
                r *= a->scale;
            else if (a->sy > 0)
                r /= update_diagonal(a, i, per_scale, per_sBs, per_sy);
            else
                r /= load(a->diagonal, i);
            store(a->direction, i, a->l1 ? wide_if(g != 0, r, ZERO) : r);
        }
        dot_rows(a->pairs, a->y, a->direction, nullptr, false, start, stop, sums + 1);
    }
}

static void aim(const gdn_solver_arrays *a, size_t first, size_t end, double *sums) {
    const void *steepest = steepest_of(a);
    vwide largest = ZERO, slope = ZERO;
    for (size_t i = first; i < end; i += WIDE) {
        const vwide g = stream(steepest, i);
        vwide d = stream(a->direction, i) + combine_rows(a->pairs, a->s, a->s_share, i);
        if (a->l1) {
            const vwide_bits downhill = ((d > 0) & (g < 0)) | ((d < 0) & (g > 0));
            d = wide_if(cornered(a, i, load(a->w, i)) & ~downhill, ZERO, d);
        }
        d = store(a->direction, i, d);
        largest = wide_max(largest, wide_abs(d));
        slope += d * g;
    }
    keep_largest(&sums[GDN_LARGEST], largest);
    sums[GDN_SLOPE] += wide_sum(slope);
}

const gdn_solver_passes GDN_VARIANT(gdn_passes) = {place, measure, accept, precondition, aim};
