/* Stochastic meta-descent (Schraudolph 1999; Vishwanathan, Schraudolph, Schmidt and Murphy 2006).
 * Each weight has a gain η, and v follows how w depends on the gains, so g·v says whether larger
 * ones would have done better. With h = Hv from the same batch as g, the published rule is
 *
 *     η ← η · max(½, 1 − μ g v)
 *     w ← w − η g
 *     v ← λ v − η (g + λ h)
 *
 * Its μ has the units of 1/loss. The default takes the units out. A gain is η = s·p, where s is
 * shared and p = lr·c/r is Adagrad's rate times a bounded factor c. v is held in units of s:
 *
 *     s ← s · exp(−μₛ g·v / rms(g·v))         μₛ = μ (0.04 + 200/(t + 50))
 *     r ← √(r² + g²)
 *     c ← c · exp(−μₜ sign(v) g/r)            μₜ = μ √min(t + 50, 2000),  1 ≤ c ≤ 10⁴
 *     w ← w − s p g
 *     v ← λₜ v − p (g + λₜ s h)               1 − λₜ = (1 − λ) / max(1, t/2000)
 *
 * The guard: ρ = s Σ p h² / |v·h| estimates the top eigenvalue of diag(η) H, and a step with
 * ρ > 1.5 is cut to that. The first call only sets v, so that the first move is guarded too.
 *
 * Where a penalty or a constraint moves a weight after the step, the step really taken stands for g
 * in the updates of the gains and v. docs/smd.md gives the reason for each part. */
#include "base/error.h"
#include "optimize/rules/driver.h"

enum { MU = GDN_LR + 1, LAMBDA, NORMALIZE, GUARD };

/* GAIN is η/(s·lr), so that schedules and groups act on it. ROOT is r. FORCE is what penalties and
 * constraints added to g after the weight's last step, which the survey has no other way to see. */
enum { GAIN, V, ROOT, FORCE };

enum { SUM_GV, SUM_VH, SUM_PHH, SUM_ROOTS, SUM_COUNT };
enum { LOG_SHARED, RMS_GV, MEAN_ROOT, PROBES, CALIBRATED };
enum { K_MU, K_LAMBDA, K_SHARED };

/* Bounds cross as coefficients: gcc turns a clamp to constants into twice the instructions. */
enum { K_MAX_SQUARE = K_SHARED + 1, K_MAX_RISE, K_MIN_FACTOR, K_MAX_FACTOR, K_MAX_PUSH };

/* The forms of the loop. A DEFERRED one leaves v, and the published gains, to `settle`. */
enum { PUBLISHED = 0, NORMALIZED = 1, DEFERRED = 2 };

static const gdn_option options[] = {
    [GDN_LR] = GDN_LR_OPTION(0.1),
    [MU] = {"mu", 0.05, 0, FLT_MAX, GDN_LIVE, "how fast the gains adapt"},
    [LAMBDA] = {"lambda", 0.999, 0, 1, 0, "the decay of v"},
    [NORMALIZE] = {"normalize", 1, 0, 1, GDN_WHOLE, "adapt at the same pace at any scale"},
    [GUARD] = {"guard", 1, 0, 1, GDN_WHOLE, "keep the gains within what the curvature allows"},
    {}};

static constexpr double largest_rho = 1.5;

/* The guard takes r to be at least this share of the mean r. Otherwise one weight whose gradients
 * have all but cancelled would stop the rest. */
static constexpr double root_floor = 0.01;

/* How many steps may wait for a batch that shows curvature, which a linear loss never does. */
enum { MAX_PROBES = 8 };

GDN_INLINE real clamp(real x, real low, real high) {
    return real_min(real_max(x, low), high);
}

/* Weight i's Hv, clipped as g is and with L2. */
GDN_INLINE real product_at(const frame *f, size_t i) {
    return multiply_add(f->scale, f->hv[i], f->l2 * f->state[V][i]);
}

/* c, which is 1 before the weight's first step. */
GDN_INLINE real factor_at(const frame *f, size_t i) {
    return real_max(f->state[GAIN][i] * f->state[ROOT][i], 1);
}

/* The survey: the sums that the shared gain and the guard need. */

typedef struct {
    real gv[LANES], vh[LANES], phh[LANES], roots[LANES];
} lane_sums;

GDN_INLINE void survey_weight(int form, const frame *f, size_t i, real least_root, lane_sums *sums,
                              size_t lane) {
    const real g = gradient_at(f, i, f->w[i]), h = product_at(f, i), v = f->state[V][i];
    real p = f->state[GAIN][i], force = 0;
    if (form & NORMALIZED) {
        /* Within √2 of the new r, without the square root. */
        const real root = real_max(f->state[ROOT][i], real_abs(g));
        p = factor_at(f, i) / real_max(root, least_root);
        sums->roots[lane] += root;
    }
    if (form == (NORMALIZED | DEFERRED)) {
        force = f->state[FORCE][i];
        p = ((v == 0) & (force != 0)) ? 0 : p; /* a pinned weight cannot overshoot */
    }
    sums->gv[lane] = multiply_add(g + force, v, sums->gv[lane]);
    sums->vh[lane] = multiply_add(v, h, sums->vh[lane]);
    sums->phh[lane] = multiply_add(p * h, h, sums->phh[lane]);
}

GDN_INLINE void survey_loop(const gdn_step *step, const gdn_span *span, int form, double *sums) {
    const frame f = frame_of(step, span);
    const real least_root =
        real_max((real)(root_floor * step->memory[MEAN_ROOT]), real_sqrt(REAL_MIN));
    const size_t count = span->count, whole = count - count % LANES;
    lane_sums lanes = {};
    for (size_t first = 0; first < whole; first += LANES) {
        GDN_INDEPENDENT
        for (size_t lane = 0; lane < LANES; lane++)
            survey_weight(form, &f, first + lane, least_root, &lanes, lane);
    }
    for (size_t i = whole; i < count; i++)
        survey_weight(form, &f, i, least_root, &lanes, i - whole);
    sums[SUM_GV] += (double)vector_sum(vector_load(lanes.gv));
    sums[SUM_VH] += (double)vector_sum(vector_load(lanes.vh));
    sums[SUM_PHH] += (double)vector_sum(vector_load(lanes.phh)) * span->lr;
    sums[SUM_ROOTS] += (double)vector_sum(vector_load(lanes.roots));
    sums[SUM_COUNT] += (double)count;
}

static void survey(const gdn_step *step, const gdn_span *span, double sums[GDN_MAX_SCALARS]) {
    if (step->options[NORMALIZE] && span->before)
        survey_loop(step, span, NORMALIZED | DEFERRED, sums);
    else if (step->options[NORMALIZE])
        survey_loop(step, span, NORMALIZED, sums);
    else if (step->options[GUARD])
        survey_loop(step, span, PUBLISHED, sums);
}

/* The scalars: the shared gain and the guard. */

/* μₛ starts large, to cross the decades between a poor lr and a good one, and ends small, so that
 * noise does not shake s. */
static double shared_pace(const gdn_step *step) {
    return step->lr > 0 ? fmin(step->options[MU] * (0.04 + 200 / (step->t + 50)), 1) : 0;
}

/* g·v over its root mean square in the last 30 steps or so. */
static double normalized_slope(gdn_step *step) {
    const double slope = step->sums[SUM_GV], share = fmax(1.0 / 30, 1 / step->t);
    double *rms = &step->memory[RMS_GV];
    *rms = hypot(sqrt(1 - share) * *rms, sqrt(share) * slope);
    return *rms > 0 ? slope / *rms : 0;
}

/* Whether this call only sets v, because the guard has had nothing to measure yet. */
static bool probes(gdn_step *step) {
    double *memory = step->memory;
    if (!step->options[GUARD] || memory[CALIBRATED] || step->sums[SUM_VH] != 0 ||
        memory[PROBES] >= MAX_PROBES)
        return false;
    memory[PROBES] += step->lr > 0;

    /* Each weight's first move is s·lr. A loss with no curvature has only this to guard it. */
    if (step->options[NORMALIZE])
        memory[LOG_SHARED] = -log(fmax(step->lr, 1));
    return true;
}

/* The largest s that the guard allows. */
static double guarded_limit(const gdn_step *step) {
    const double *sums = step->sums;
    const bool measured = step->options[GUARD] && sums[SUM_VH] != 0 && sums[SUM_PHH] > 0;
    return measured ? largest_rho * fabs(sums[SUM_VH]) / sums[SUM_PHH] : HUGE_VAL;
}

/* Updates s, and gives the value for this step. */
static double advance_shared(gdn_step *step) {
    double *memory = step->memory;
    const double pace = step->options[NORMALIZE] ? shared_pace(step) : 0;
    const double old = memory[LOG_SHARED], wanted = old - pace * normalized_slope(step);
    const double limit = guarded_limit(step), shared = fmin(exp(wanted), limit);

    /* The first cut corrects lr, and lasts. Under the default a later one may be owed to one odd
     * batch, so it only counts as a vote for a smaller s. */
    double next = wanted;
    if (shared == limit)
        next = step->options[NORMALIZE] && memory[CALIBRATED] ? old - pace : log(limit);
    if (limit < HUGE_VAL)
        memory[CALIBRATED] = 1;

    /* A loss with no minimum would drive s out of float32's range. */
    memory[LOG_SHARED] = fmin(fmax(next, -70), 40 - log(fmax(step->lr, 1)));
    return shared;
}

static void prepare_normalized(gdn_step *step) {
    const double *option = step->options;
    double *k = step->k;

    /* √t·g/r is g over its root mean square. The cap on t keeps a rare input from counting as an
     * outlier each time it occurs. */
    const double pace = option[MU] * sqrt(fmin(step->t + 50, 2000));
    k[K_MU] = k[K_SHARED] * step->lr > 0 ? fmin(pace, FLT_MAX) : 0;

    /* Gains judged over a fixed horizon fall too early in a long run. */
    k[K_LAMBDA] = 1 - (1 - option[LAMBDA]) / fmax(1, step->t / 2000);

    k[K_MAX_SQUARE] = REAL_MAX / 2;
    k[K_MAX_RISE] = 0.25;
    k[K_MIN_FACTOR] = 1;
    k[K_MAX_FACTOR] = 1e4;
    k[K_MAX_PUSH] = 4;
    step->reach = k[K_SHARED];
    step->memory[MEAN_ROOT] = step->sums[SUM_ROOTS] / fmax(step->sums[SUM_COUNT], 1);
}

static gdn_status prepare(gdn_step *step) {
    const double *option = step->options, *sums = step->sums;
    double *k = step->k;
    if (!isfinite(sums[SUM_GV] + sums[SUM_VH] + sums[SUM_PHH]))
        return GDN_FAIL(GDN_E_NONFINITE, "g and hv are too large for smd in %s; lower lr",
                        gdn_dtype_name(REAL_DTYPE));
    k[K_SHARED] = 1;
    if (option[NORMALIZE] || option[GUARD])
        k[K_SHARED] = probes(step) ? 0 : advance_shared(step);
    k[K_MU] = option[MU] * k[K_SHARED];
    k[K_LAMBDA] = option[LAMBDA];
    if (option[NORMALIZE])
        prepare_normalized(step);
    return GDN_OK;
}

/* The weights. */

/* Advances weight i's gain and v by the published rule. A step's g and h are below √REAL_MAX, so
 * with η well below that too, a run that diverges is refused before w or v overflows. */
GDN_INLINE void adapt_published(const frame *f, size_t i, real g) {
    real *gain = f->state[GAIN], *v = f->state[V];
    const real lambda = f->k[K_LAMBDA], h = f->k[K_SHARED] * product_at(f, i);
    const real most = real_min(real_sqrt(REAL_MAX) / 65536 / f->lr, REAL_MAX);
    const real growth = real_max(multiply_add(-f->k[K_MU] * g, v[i], 1), (real)0.5);
    gain[i] = real_min(gain[i] * growth, most);
    v[i] = multiply_add(-f->lr * gain[i], multiply_add(lambda, h, g), lambda * v[i]);
}

typedef struct {
    real factor, inverse; /* c and 1/r */
} scaling;

/* Advances weight i's r and gain by the default rule. */
GDN_INLINE scaling adapt_gain(const frame *f, size_t i, real g, real force) {
    const real *k = f->k;
    const real old = factor_at(f, i), v = f->state[V][i], last = f->state[ROOT][i];
    const real square = multiply_add(g, g, multiply_add(last, last, REAL_MIN));
    const real root = f->state[ROOT][i] = real_sqrt(real_min(square, k[K_MAX_SQUARE]));
    const real inverse = 1 / root, pace = v == 0 ? 0 : real_copysign(k[K_MU], v);
    const real x = clamp(pace * ((g + force) * inverse), -k[K_MAX_RISE], k[K_MAX_RISE]);
    const real growth = multiply_add(x, multiply_add(x, (real)0.5, -1), 1); /* about exp(−x) */
    const real factor = clamp(old * growth, k[K_MIN_FACTOR], k[K_MAX_FACTOR]);
    f->state[GAIN][i] = factor * inverse;
    return (scaling){factor, inverse};
}

/* Advances its v. With the push bounded, v cannot grow exponentially, whatever the curvature. */
GDN_INLINE void adapt_v(const frame *f, size_t i, real g, scaling by, real lambda) {
    const real push = multiply_add(lambda * f->k[K_SHARED], product_at(f, i), g) * by.inverse;
    const real most = f->k[K_MAX_PUSH];
    real *v = f->state[V];
    v[i] = multiply_add(-f->lr * by.factor, clamp(push, -most, most), lambda * v[i]);
}

GDN_INLINE update step_of(const frame *f, real gain, real g) {
    const real shared = f->lr * f->k[K_SHARED];
    return (update){shared * (gain * g), shared * gain};
}

GDN_INLINE update element(int form, const frame *f, size_t i, real g) {
    if (form == PUBLISHED)
        adapt_published(f, i, g);
    else if (form == NORMALIZED)
        adapt_v(f, i, g, adapt_gain(f, i, g, 0), f->k[K_LAMBDA]);
    else if (form == (NORMALIZED | DEFERRED))
        adapt_gain(f, i, g, f->state[FORCE][i]);
    return step_of(f, f->state[GAIN][i], g);
}

static void apply(const gdn_step *step, const gdn_span *span) {
    if (step->options[NORMALIZE] && span->before)
        drive_loop(step, span, NORMALIZED | DEFERRED, true, true);
    else if (step->options[NORMALIZE])
        drive_loop(step, span, NORMALIZED, false, false);
    else if (span->before)
        drive_loop(step, span, PUBLISHED | DEFERRED, true, true);
    else
        drive_loop(step, span, PUBLISHED, false, false);
}

/* The step really taken is g + (z − w)/η, with z the weight that the gradient step gave. Unlike
 * (before − w)/η, that survives a step too short to change w. */
GDN_INLINE void settle_loop(const gdn_step *step, const gdn_span *span, int form) {
    const frame f = frame_of(step, span);
    const real *before = span->before, *metric = span->metric;
    const real keep = (real)(1 - span->lr * span->decay);
    const size_t count = span->count;
    GDN_INDEPENDENT
    for (size_t i = 0; i < count; i++) {
        const real g = gradient_at(&f, i, before[i]), w = f.w[i];
        const update u = step_of(&f, f.state[GAIN][i], g);
        const real z = multiply_add(keep, before[i], -u.move);
        const bool moves = u.rate > 0, pinned = moves & ((w == 0) | (metric[i] == 0));
        const real reaction = clamp((z - w) / u.rate, -real_sqrt(REAL_MAX), real_sqrt(REAL_MAX));
        const real force = moves ? reaction : 0;
        if (form == NORMALIZED) {
            /* What shrinks w shrinks v too. The share is 1 where z is 0. */
            const real share = real_min(real_abs(w / z), 1);
            const scaling by = {factor_at(&f, i), 1 / f.state[ROOT][i]};
            adapt_v(&f, i, g + force, by, share * f.k[K_LAMBDA]);
            f.state[FORCE][i] = force;
        } else {
            adapt_published(&f, i, g + force);
        }
        f.state[V][i] = pinned ? 0 : f.state[V][i];
    }
}

static void settle(const gdn_step *step, const gdn_span *span) {
    if (step->options[NORMALIZE])
        settle_loop(step, span, NORMALIZED);
    else
        settle_loop(step, span, PUBLISHED);
}

static bool rests(const double *option) {
    return option[LAMBDA] == 1 && !option[NORMALIZE] && !option[GUARD];
}

static double unit(const double *, const double *memory, size_t index, double lr) {
    return index == GAIN ? lr * exp(memory[LOG_SHARED]) : 1;
}

const gdn_rule GDN_VARIANT(gdn_rule_smd) = {
    .kind = {"smd", "Stochastic meta-descent: a gain for each weight, adapted through Hv.",
             options},
    .states = {[GAIN] = {"gain", .initial = 1, .positive = true},
               [V] = {"v"},
               [ROOT] = {"root", .only_if = NORMALIZE, .positive = true},
               [FORCE] = {"force", .only_if = NORMALIZE}},
    .squares = true,
    .direction = "v",
    .survey = survey,
    .prepare = prepare,
    .apply = apply,
    .settle = settle,
    .rests = rests,
    .unit = unit};
