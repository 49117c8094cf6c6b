/* The arithmetic of penalties and constraints.
 *
 * A rule that takes a step sᵢ for each weight must project in that metric, or it settles at the
 * wrong point. With z the weights after the gradient step, and ν ≥ 0 the root that meets the
 * radius:
 *
 *     l2_ball, max_norm    wᵢ = zᵢ / (1 + ν sᵢ)
 *     l1_ball              wᵢ = zᵢ moved towards 0 by ν sᵢ
 *     group_l1             wᵢ = zᵢ · max(0, 1 − α sᵢ/‖z‖), and all 0 where ‖z/s‖ ≤ α
 *
 * The last is right to within the size of a step, which serves where steps follow lr. SMD's do not,
 * so it asks for the exact wᵢ = zᵢ / (1 + α sᵢ/‖w‖). With equal steps the two are the same. */
#include "regularize/panel.h"

enum { MAX_NEWTON_STEPS = 100 };

enum {
    SUM_SIZES,
    SUM_SQUARES,
    SUM_PULLS,
    SUM_BALL_AT_0,
    SUM_BALL,
    SUM_GROUP,
    SUM_L1,
    ADD_DIRECTION,
    MOVE_BALL,
    MOVE_GROUP,
    MOVE_GROUP_EXACTLY,
    MOVE_L1
};

/* Keeps a divisor above 0 for a weight whose step is 0. */
static constexpr double next_to_0 = 1e-80;

/* Σ y², Σ y²t and Σ y²t², where y = z/d and t = d′/d for a divisor d(x). */
GDN_INLINE void add_moments(vwide y, vwide t, vwide sums[MOST_SUMS]) {
    sums[0] += y * y;
    sums[1] += y * (y * t);
    sums[2] += (y * t) * (y * t);
}

/* `form` is a constant, so what it does not use is never computed. */
GDN_INLINE void formula(int form, const pass *on, size_t i, size_t count, vwide x,
                        vwide sums[MOST_SUMS]) {
    const vwide z = wide_load(on->z + i, count), zero = {}, limit = wide_of(2 * on->limit);
    const vwide s = on->steps ? wide_load(on->steps + i, count) : wide_of(on->step);
    const vwide ball_inverse = 1 / (1 + x * s), group_inverse = 1 / (x + on->alpha * s);
    const vwide size = wide_abs(z) - x * s, pull = wide_if(z == 0, zero, z / s);
    const vwide taken = wide_if(x > next_to_0, z * (on->alpha * s * group_inverse), z);
    switch (form) {
    case SUM_SIZES:
        sums[0] += wide_abs(z);
        break;
    case SUM_SQUARES:
        sums[0] += z * z;
        break;
    case SUM_PULLS:
        sums[0] += z * z;
        sums[1] += pull * pull;
        break;
    case SUM_BALL_AT_0:
        add_moments(z, s, sums);
        break;
    case SUM_BALL:
        add_moments(z * ball_inverse, s * ball_inverse, sums);
        break;
    case SUM_GROUP:
        add_moments(z * group_inverse, group_inverse, sums);
        break;
    case SUM_L1:
        sums[0] += wide_if(size > 0, size, zero);
        sums[1] += wide_if(size > 0, s, zero);
        break;
    case ADD_DIRECTION:
        wide_store(on->out + i, wide_load(on->out + i, count) + x * z, count);
        break;
    case MOVE_BALL:
        wide_store(on->out + i, z / (1 + x * s), count);
        break;
    case MOVE_GROUP:
        wide_store(on->out + i,
                   wide_shrink(z, wide_min(wide_min(x * s, wide_of(1)) * wide_abs(z), limit)),
                   count);
        break;
    case MOVE_GROUP_EXACTLY:
        wide_store(on->out + i, wide_shrink(z, wide_min(wide_abs(taken), limit)), count);
        break;
    default:
        wide_store(on->out + i, wide_shrink(z, wide_min(x * s, wide_abs(z))), count);
    }
}

static double value(const gdn_term *term, const void *w) {
    const gdn_term_kind kind = gdn_term_kind_of(term);
    if (kind != GDN_L2 && kind != GDN_L1 && kind != GDN_GROUP_L1)
        return 0;
    double total = 0;
    pass on = {.z = w};
    for (panel p = {}; next_panel(term, &p);) {
        if (kind == GDN_L1)
            walk(SUM_SIZES, 1, p, &on);
        else
            walk(SUM_SQUARES, 1, p, &on);
        for (size_t group = 0; group < p.groups; group++)
            total += kind == GDN_GROUP_L1 ? sqrt(on.sums[0].of[group]) : on.sums[0].of[group];
    }
    return gdn_term_strength(term) * (kind == GDN_L2 ? total / 2 : total);
}

static void add_gradient(const gdn_term *term, const void *weights, void *gradient) {
    const real *w = weights, alpha = (real)gdn_term_strength(term);
    real *g = gradient;
    if (gdn_term_kind_of(term) == GDN_L2) {
        for (size_t i = 0; i < term->count; i++)
            g[i] = multiply_add(alpha, w[i], g[i]);
    } else if (gdn_term_kind_of(term) == GDN_L1) {
        for (size_t i = 0; i < term->count; i++)
            g[i] += w[i] == 0 ? 0 : real_copysign(alpha, w[i]);
    } else {
        pass on = {.z = w, .out = g};
        for (panel p = {}; next_panel(term, &p);) {
            walk(SUM_SQUARES, 1, p, &on);
            for (size_t group = 0; group < PANEL; group++) {
                const double squares = on.sums[0].of[group];
                on.x.of[group] = squares > 0 ? (double)alpha / sqrt(squares) : 0;
            }
            walk(ADD_DIRECTION, 0, p, &on);
        }
    }
}

/* Moves each group's x towards the root that brings ‖z/d‖ down to `radius`, where dᵢ is 1 + x·sᵢ
 * for a ball, and x + α·sᵢ for group_l1. 1/‖z/d‖ is concave and rises with x, so Newton's method
 * from below never passes the root (Moré and Sorensen 1983).
 *
 * With t weighted by y², a move Δ leaves ‖z/d‖² at most 3Δ²·var(t) of its old value above the aim.
 * So no pass is spent on seeing that it is done, and with equal steps the first move is exact.
 *
 * Where the sums overflow, ‖z/d‖ is over 10¹⁰⁰, and x can leap without passing the root. */
enum { INSIDE, ON_THE_ROOT, UNDER_WAY };

static int64_t newton_step(double radius, pass *on) {
    int64_t moved = 0, short_of_it = 0;
    for (size_t group = 0; group < PANEL; group++) {
        const double squares = on->sums[0].of[group], slope = on->sums[1].of[group];
        const double ratio = sqrt(squares) * (1 / radius), excess = ratio - 1,
                     inverse = squares / slope;
        const int64_t overflows = (squares > DBL_MAX) | (slope > DBL_MAX);
        const double x = on->x.of[group],
                     next = overflows ? x * 1e50 + 1e-100 : x + excess * inverse;
        const double spread = on->sums[2].of[group] / slope * inverse - 1; /* var(t)/mean(t)² */
        const double left = 1.5 * excess * excess * spread * ratio * ratio;
        const int64_t moves = (excess > 0) & (next <= DBL_MAX),
                      precise = !overflows & (left <= 4 * (double)REAL_EPSILON);
        on->x.of[group] = moves ? next : x;
        moved |= moves;
        short_of_it |= moves & !precise & (excess > 4 * (double)REAL_EPSILON);
    }
    return moved + short_of_it;
}

static void project_l2(panel p, double radius, pass *on) {
    on->x = (per_group){};
    walk(SUM_BALL_AT_0, 3, p, on);
    int64_t progress = newton_step(radius, on);
    if (progress == INSIDE)
        return;
    for (int tries = 1; progress == UNDER_WAY && tries < MAX_NEWTON_STEPS; tries++) {
        walk(SUM_BALL, 3, p, on);
        progress = newton_step(radius, on);
    }
    walk(MOVE_BALL, 0, p, on);
}

static void shrink_groups_exactly(panel p, pass *on) {
    for (size_t group = 0; group < PANEL; group++)
        on->x.of[group] = next_to_0;
    int tries = 0;
    do
        walk(SUM_GROUP, 3, p, on);
    while (newton_step(1, on) == UNDER_WAY && ++tries < MAX_NEWTON_STEPS);
    walk(MOVE_GROUP_EXACTLY, 0, p, on);
}

static void shrink_groups(panel p, pass *on) {
    const double alpha = on->alpha;
    walk(SUM_PULLS, 2, p, on);
    for (size_t group = 0; group < PANEL; group++) {
        const double rate = alpha / sqrt(on->sums[0].of[group]);
        on->x.of[group] = on->sums[1].of[group] <= alpha * alpha ? DBL_MAX : rate;
    }
    walk(MOVE_GROUP, 0, p, on);
}

/* ‖w(ν)‖₁ is convex and piecewise linear, so Newton's method from 0 ends on the root exactly
 * (Michelot 1986). The ball is one group. */
static void project_l1(panel p, double radius, pass *on) {
    double *nu = on->x.of;
    for (int tries = 0; tries < MAX_NEWTON_STEPS; tries++) {
        walk(SUM_L1, 2, p, on);
        const double size = on->sums[0].of[0], slope = on->sums[1].of[0];
        const double next = *nu + (size - radius) / slope;
        if (size <= radius * (1 + 4 * DBL_EPSILON) || slope == 0 || !(next > *nu))
            break;
        *nu = next;
    }
    if (*nu > 0)
        walk(MOVE_L1, 0, p, on);
}

static void clamp(const gdn_term *box, real *metric, real *z) {
    const size_t count = box->count;
    const double *bounds = box->bounds;
    const real lower = (real)gdn_term_lower(box, 0), upper = (real)gdn_term_upper(box, 0);
    GDN_INDEPENDENT
    for (size_t i = 0; i < count; i++) {
        const real w = real_min(bounds ? (real)bounds[count + i] : upper,
                                real_max(bounds ? (real)bounds[i] : lower, z[i]));
        if (metric) {
            const real step = metric[i], old = z[i];
            metric[i] = w == old ? step : 0;
            z[i] = step > 0 ? w : old;
        } else {
            z[i] = w;
        }
    }
}

static void keep_signs(const gdn_term *box, const void *metric, void *weights) {
    const real *s = metric;
    real *z = weights;
    for (size_t i = 0; i < box->count; i++)
        if ((!s || s[i] > 0) && (z[i] < 0 ? gdn_term_lower(box, i) : gdn_term_upper(box, i)) == 0)
            z[i] = 0;
}

/* `steps` has each weight's, or is NULL if all are `step`. */
static void project_groups(const gdn_term *term, const real *steps, double step, double limit,
                           bool exact, real *z) {
    const double strength = gdn_term_strength(term);
    pass on = {z, steps, step, strength, limit};
    on.out = z;
    for (panel p = {}; strength > 0 && next_panel(term, &p);) {
        if (gdn_term_kind_of(term) == GDN_GROUP_L1 && exact)
            shrink_groups_exactly(p, &on);
        else if (gdn_term_kind_of(term) == GDN_GROUP_L1)
            shrink_groups(p, &on);
        else if (gdn_term_kind_of(term) == GDN_L1_BALL)
            project_l1(p, strength, &on);
        else
            project_l2(p, strength, &on);
    }
}

static void project(const gdn_term *term, double limit, bool exact, void *metric, void *w) {
    if (gdn_term_kind_of(term) == GDN_BOX)
        clamp(term, metric, w);
    else
        project_groups(term, metric, 0, limit, exact, w);
}

static void prox(const gdn_term *term, double step, void *weights) {
    const gdn_term_kind kind = gdn_term_kind_of(term);
    real *w = weights;
    if (kind == GDN_BOX) {
        clamp(term, nullptr, w);
    } else if (kind >= GDN_GROUP_L1) {
        project_groups(term, nullptr, kind == GDN_GROUP_L1 ? step : 1, INFINITY, false, w);
    } else {
        const double amount = step * gdn_term_strength(term);
        const real keep = (real)(kind == GDN_L2 ? 1 / (1 + amount) : 1 - amount);
        for (size_t i = 0; i < term->count; i++)
            w[i] = kind == GDN_L1 ? soft_threshold(w[i], (real)amount) : keep * w[i];
    }
}

const gdn_term_kernels GDN_VARIANT(gdn_term_kernels) = {value, add_gradient, prox, project,
                                                        keep_signs};
