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
#include "kernel/real.h"
#include "regularize/regularizer.h"

/* Groups are walked as panels, so that rows and columns vectorise alike. A panel's lanes are
 * neighbouring columns, each a group, or else one contiguous group folded into `joint` lanes. */
enum { PANEL = 32, MAX_NEWTON_STEPS = 100 };

typedef struct {
    size_t first, end, stride, lanes;
    bool joint;
} panel;

#define EACH_WEIGHT(p)                                                                             \
    for (size_t row = (p).first; row < (p).end; row += (p).stride)                                 \
        for (size_t lane = 0, i = row, lanes = gdn_min_size((p).lanes, (p).end - row);             \
             lane < lanes; lane++, i++)

/* Moves *p, which starts zeroed, on to the term's next panel. */
static bool next_panel(const gdn_term *term, panel *p) {
    const size_t width = gdn_term_width(term);
    if (width && term->settings.own[GDN_TERM_BY] == GDN_BY_COLUMN) {
        const size_t first = p->first + p->lanes;
        *p = (panel){first, term->count, width, gdn_min_size(PANEL, width - first), false};
        return first < width;
    }
    const size_t length = width ? width : term->count, lanes = gdn_min_size(PANEL, length);
    *p = (panel){p->end, p->end + length, lanes, lanes, true};
    return p->first < term->count;
}

/* Turns each lane's sum into its group's. */
static void pool(panel p, double sums[PANEL]) {
    if (!p.joint)
        return;
    double total = 0;
    for (size_t lane = 0; lane < p.lanes; lane++)
        total += sums[lane];
    for (size_t lane = 0; lane < p.lanes; lane++)
        sums[lane] = total;
}

/* Sums |w|, or w² if `squares`, over each group. */
GDN_INLINE void group_sums(panel p, const real *w, bool squares, double sums[PANEL]) {
    memset(sums, 0, PANEL * sizeof *sums);
    EACH_WEIGHT(p) {
        sums[lane] += squares ? (double)w[i] * (double)w[i] : (double)real_abs(w[i]);
    }
    pool(p, sums);
}

static void group_norms(panel p, const real *w, double norms[PANEL]) {
    group_sums(p, w, true, norms);
    for (size_t lane = 0; lane < p.lanes; lane++)
        norms[lane] = sqrt(norms[lane]);
}

static double value(const gdn_term *term, const void *w) {
    const gdn_term_kind kind = gdn_term_kind_of(term);
    if (kind != GDN_L2 && kind != GDN_L1 && kind != GDN_GROUP_L1)
        return 0;
    double total = 0, sums[PANEL];
    for (panel p = {0}; next_panel(term, &p);) {
        if (kind == GDN_L1)
            group_sums(p, w, false, sums);
        else
            group_sums(p, w, true, sums);
        for (size_t lane = 0; lane < (p.joint ? 1 : p.lanes); lane++)
            total += kind == GDN_GROUP_L1 ? sqrt(sums[lane]) : sums[lane];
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
        double norms[PANEL];
        for (panel p = {0}; next_panel(term, &p);) {
            group_norms(p, w, norms);
            EACH_WEIGHT(p) {
                g[i] += w[i] == 0 ? 0 : alpha * (real)((double)w[i] / norms[lane]);
            }
        }
    }
}

/* The step of each weight, or one for all. */
typedef struct {
    const real *each;
    real all;
} steps;

GDN_INLINE double step_at(steps s, size_t i) {
    return (double)(s.each ? s.each[i] : s.all);
}

/* Finds each group's x ≥ 0 that brings ‖z/d‖ down to `radius`, where dᵢ is 1 + x·sᵢ for a ball, and
 * x + α·sᵢ for group_l1. 1/‖z/d‖ is concave and rises with x, so Newton's method from below never
 * passes the root (Moré and Sorensen 1983). With equal steps its first is exact. */
GDN_INLINE void find_roots(panel p, bool ball, double alpha, double radius, steps s, const real *z,
                           double x[PANEL]) {
    bool outside = true;
    for (int tries = 0; outside && tries < MAX_NEWTON_STEPS; tries++) {
        double squares[PANEL] = {0}, slopes[PANEL] = {0};
        EACH_WEIGHT(p) {
            const double step = step_at(s, i);
            const double inverse = 1 / (ball ? 1 + x[lane] * step : x[lane] + alpha * step);
            const double square = ((double)z[i] * inverse) * ((double)z[i] * inverse);
            squares[lane] += square;
            slopes[lane] += square * inverse * (ball ? step : 1);
        }
        pool(p, squares);
        pool(p, slopes);
        outside = false;
        for (size_t lane = 0; lane < p.lanes; lane++) {
            const double excess = sqrt(squares[lane]) / radius - 1;
            const double next = x[lane] + excess * (squares[lane] / slopes[lane]);
            if (excess > 0 && next <= DBL_MAX) {
                x[lane] = next;
                outside |= excess > 4 * (double)REAL_EPSILON;
            }
        }
    }
}

static void project_l2(panel p, double radius, steps s, real *z) {
    double nu[PANEL] = {0}, norms[PANEL];
    group_norms(p, z, norms);
    bool outside = false;
    for (size_t lane = 0; lane < p.lanes; lane++)
        outside |= norms[lane] > radius;
    if (!outside)
        return;
    find_roots(p, true, 0, radius, s, z, nu);
    EACH_WEIGHT(p) {
        z[i] = (real)((double)z[i] / (1 + nu[lane] * step_at(s, i)));
    }
}

static void shrink_groups_exactly(panel p, double alpha, steps s, real limit, real *z) {
    const double next_to_0 = 1e-80; /* keeps d above 0 for a weight whose step is 0 */
    double norms[PANEL];
    for (size_t lane = 0; lane < PANEL; lane++)
        norms[lane] = next_to_0;
    find_roots(p, false, alpha, 1, s, z, norms);
    EACH_WEIGHT(p) {
        const double kept = norms[lane] / (norms[lane] + alpha * step_at(s, i));
        const real w = norms[lane] > next_to_0 ? (real)((double)z[i] * kept) : 0;
        z[i] = real_abs(z[i] - w) > 2 * limit ? soft_threshold(z[i], 2 * limit) : w;
    }
}

static void shrink_groups(panel p, double alpha, steps s, real limit, real *z) {
    double norms[PANEL], pulls[PANEL] = {0}, rates[PANEL];
    group_norms(p, z, norms);
    EACH_WEIGHT(p) {
        const double pull = z[i] == 0 ? 0 : (double)z[i] / step_at(s, i);
        pulls[lane] += pull * pull;
    }
    pool(p, pulls);
    for (size_t lane = 0; lane < p.lanes; lane++)
        rates[lane] = pulls[lane] <= alpha * alpha ? DBL_MAX : alpha / norms[lane];
    EACH_WEIGHT(p) {
        const real share = real_min((real)(rates[lane] * step_at(s, i)), 1);
        z[i] = soft_threshold(z[i], real_min(share * real_abs(z[i]), 2 * limit));
    }
}

/* ‖w(ν)‖₁ is convex and piecewise linear, so Newton's method from 0 ends on the root exactly
 * (Michelot 1986). */
static void project_l1(panel p, double radius, steps s, real *z) {
    double nu = 0;
    for (int tries = 0; tries < MAX_NEWTON_STEPS; tries++) {
        double sizes[PANEL] = {0}, slopes[PANEL] = {0};
        EACH_WEIGHT(p) {
            const double size = (double)real_abs(z[i]) - nu * step_at(s, i);
            sizes[lane] += size > 0 ? size : 0;
            slopes[lane] += size > 0 ? step_at(s, i) : 0;
        }
        pool(p, sizes);
        pool(p, slopes);
        if (sizes[0] <= radius * (1 + 4 * DBL_EPSILON) || slopes[0] == 0)
            break;
        const double next = nu + (sizes[0] - radius) / slopes[0];
        if (!(next > nu))
            break;
        nu = next;
    }
    for (size_t i = p.first; nu > 0 && i < p.end; i++) {
        const double size = (double)real_abs(z[i]) - nu * step_at(s, i);
        z[i] = size > 0 ? real_copysign((real)size, z[i]) : 0;
    }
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
        if (s[i] > 0 && (z[i] < 0 ? gdn_term_lower(box, i) : gdn_term_upper(box, i)) == 0)
            z[i] = 0;
}

static void project_groups(const gdn_term *term, steps s, real limit, bool exact, real *z) {
    const double strength = gdn_term_strength(term);
    for (panel p = {0}; strength > 0 && next_panel(term, &p);) {
        if (gdn_term_kind_of(term) == GDN_GROUP_L1 && exact)
            shrink_groups_exactly(p, strength, s, limit, z);
        else if (gdn_term_kind_of(term) == GDN_GROUP_L1)
            shrink_groups(p, strength, s, limit, z);
        else if (gdn_term_kind_of(term) == GDN_L1_BALL)
            project_l1(p, strength, s, z);
        else
            project_l2(p, strength, s, z);
    }
}

static void project(const gdn_term *term, double limit, bool exact, void *metric, void *w) {
    if (gdn_term_kind_of(term) == GDN_BOX)
        clamp(term, metric, w);
    else
        project_groups(term, (steps){metric, 0}, (real)limit, exact, w);
}

static void prox(const gdn_term *term, double step, void *weights) {
    const gdn_term_kind kind = gdn_term_kind_of(term);
    real *w = weights;
    if (kind == GDN_BOX) {
        clamp(term, NULL, w);
    } else if (kind >= GDN_GROUP_L1) {
        project_groups(term, (steps){NULL, kind == GDN_GROUP_L1 ? (real)step : 1}, INFINITY, false,
                       w);
    } else {
        const double amount = step * gdn_term_strength(term);
        const real keep = (real)(kind == GDN_L2 ? 1 / (1 + amount) : 1 - amount);
        for (size_t i = 0; i < term->count; i++)
            w[i] = kind == GDN_L1 ? soft_threshold(w[i], (real)amount) : keep * w[i];
    }
}

const gdn_term_kernels GDN_VARIANT(gdn_term_kernels) = {value, add_gradient, prox, project,
                                                        keep_signs};
