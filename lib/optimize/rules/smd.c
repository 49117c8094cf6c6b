/* Stochastic meta-descent (Schraudolph 1999; Vishwanathan, Schraudolph, Schmidt and Murphy 2006).
 * With h = Hv from the same batch as g, and gains η that start at lr:
 *
 *     η ← η · max(½, 1 − μ g v)
 *     w ← w − η g
 *     v ← λ v − η (g + λ h)
 *
 * Where a penalty or a constraint moves a weight after the step, the step is taken with the old
 * gain, and the one really taken, (w − w_new)/η, stands for g in the other two lines. */
#include "optimize/rules/driver.h"

enum { MU = GDN_LR + 1, LAMBDA, NORMALIZE, GUARD };
enum { GAIN, V }; /* a gain is held as a multiple of lr, so that schedules and groups act on it */
enum { K_MU, K_LAMBDA };
enum { AT_ONCE, DEFERRED };

static const gdn_option options[] = {
    [GDN_LR] = GDN_LR_OPTION(0.1),
    [MU] = {"mu", 0.1, 0, FLT_MAX, GDN_LIVE, "how fast the gains adapt"},
    [LAMBDA] = {"lambda", 0.99, 0, 1, 0, "the decay of v"},
    [NORMALIZE] = {"normalize", 0, 0, 0, GDN_WHOLE, "adapt at the same pace at any scale"},
    [GUARD] = {"guard", 0, 0, 0, GDN_WHOLE, "keep the gains within what the curvature allows"},
    {0}};

static gdn_status prepare(gdn_step *step) {
    step->k[K_MU] = step->options[MU];
    step->k[K_LAMBDA] = step->options[LAMBDA];
    return GDN_OK;
}

/* Advances weight i's gain and v, and gives η. */
GDN_INLINE real adapt(const frame *f, size_t i, real g) {
    real *gain = f->state[GAIN], *v = f->state[V];
    const real lambda = f->k[K_LAMBDA], h = multiply_add(f->scale, f->hv[i], f->l2 * v[i]);
    gain[i] *= real_max(multiply_add(-f->k[K_MU] * g, v[i], 1), (real)0.5);
    const real eta = f->lr * gain[i];
    v[i] = multiply_add(-eta, multiply_add(lambda, h, g), lambda * v[i]);
    return eta;
}

GDN_INLINE update element(int form, const frame *f, size_t i, real g) {
    const real eta = form == AT_ONCE ? adapt(f, i, g) : f->lr * f->state[GAIN][i];
    return (update){eta * g, eta};
}

static void apply(const gdn_step *step, const gdn_span *span) {
    if (span->before)
        drive_loop(step, span, DEFERRED, true, true);
    else
        drive_loop(step, span, AT_ONCE, false, false);
}

static void settle(const gdn_step *step, const gdn_span *span) {
    const frame f = frame_of(step, span);
    const real *before = span->before, *metric = span->metric;
    const size_t count = span->count;
    GDN_INDEPENDENT
    for (size_t i = 0; i < count; i++) {
        const real eta = real_max(f.lr * f.state[GAIN][i], REAL_MIN);
        adapt(&f, i, (before[i] - f.w[i]) / eta);
        f.state[V][i] = f.w[i] == 0 || metric[i] == 0 ? 0 : f.state[V][i];
    }
}

static bool rests(const double *option) {
    return option[LAMBDA] == 1 && !option[NORMALIZE] && !option[GUARD];
}

static double unit(const double *option, const double *memory, size_t index, double lr) {
    (void)option, (void)memory;
    return index == GAIN ? lr : 1;
}

const gdn_rule GDN_VARIANT(gdn_rule_smd) = {
    .kind = {"smd", "Stochastic meta-descent: a gain for each weight, adapted through Hv.",
             options},
    .states = {[GAIN] = {"gain", .initial = 1, .positive = true}, [V] = {"v"}},
    .squares = true,
    .direction = "v",
    .prepare = prepare,
    .apply = apply,
    .settle = settle,
    .rests = rests,
    .unit = unit};
