/* RMSProp (Tieleman and Hinton 2012), centred and with momentum as in Graves 2013:
 *
 *     v ← αv + (1 − α)g²
 *     m ← αm + (1 − α)g                                 if centred, and else 0
 *     velocity ← momentum·velocity + g / (√(v − m²) + ε)
 *     w ← w − lr·velocity
 *
 * Against l1, group_l1 or a constraint, g is steady at the minimiser but not 0. v − m² would vanish
 * there and the steps grow without bound, so it is then kept above v/4. */
#include "optimize/rules/driver.h"

enum { ALPHA = GDN_LR + 1, EPS, MOMENTUM, CENTERED };
enum { V, M, VELOCITY };
enum { K_ALPHA, K_INTAKE, K_EPS, K_MOMENTUM, K_STEADY };
enum { WITH_MEAN = 1, WITH_VELOCITY = 2 };

static const gdn_option options[] = {
    [GDN_LR] = GDN_LR_OPTION(1e-2),
    [ALPHA] = {"alpha", 0.99, 0, 1, GDN_BELOW | GDN_LIVE, "the decay of the mean square"},
    [EPS] = GDN_EPS_OPTION(1e-8),
    [MOMENTUM] = {"momentum", 0, 0, 1, GDN_BELOW, "the share of the velocity that is kept"},
    [CENTERED] = {"centered", 0, 0, 1, GDN_WHOLE, "divide by the standard deviation instead"},
    {}};

static gdn_status prepare(gdn_step *step) {
    const double *option = step->options;
    double *k = step->k;
    k[K_ALPHA] = option[ALPHA];
    k[K_INTAKE] = 1 - option[ALPHA];
    k[K_EPS] = option[EPS];
    k[K_MOMENTUM] = option[MOMENTUM];
    k[K_STEADY] = 1 / (1 - option[MOMENTUM]);
    step->reach = k[K_STEADY] * (option[CENTERED] ? 2 : 1);
    return GDN_OK;
}

GDN_INLINE update element(int form, const frame *f, size_t i, real g) {
    const real *k = f->k;
    real v = f->state[V][i] = multiply_add(k[K_INTAKE] * g, g, k[K_ALPHA] * f->state[V][i]);
    if (form & WITH_MEAN) {
        const real m = f->state[M][i] = multiply_add(k[K_ALPHA], f->state[M][i], k[K_INTAKE] * g);
        v = real_max(multiply_add(-m, m, v), (f->opposed ? (real)0.25 : 0) * v);
    }
    const real inverse = 1 / (real_sqrt(v) + k[K_EPS]);
    real velocity = g * inverse;
    if (form & WITH_VELOCITY)
        velocity = f->state[VELOCITY][i] =
            multiply_add(k[K_MOMENTUM], f->state[VELOCITY][i], velocity);
    return (update){f->lr * velocity, f->lr * k[K_STEADY] * inverse};
}

static void apply(const gdn_step *step, const gdn_span *span) {
    if (span->state[M] && span->state[VELOCITY])
        drive(step, span, WITH_MEAN | WITH_VELOCITY);
    else if (span->state[M])
        drive(step, span, WITH_MEAN);
    else if (span->state[VELOCITY])
        drive(step, span, WITH_VELOCITY);
    else
        drive(step, span, 0);
}

const gdn_rule GDN_VARIANT(gdn_rule_rmsprop) = {
    .kind = {"rmsprop", "Divides by the root of each weight's recent mean square.", options},
    .states = {[V] = {"v", .positive = true},
               [M] = {"m", .only_if = CENTERED},
               [VELOCITY] = {"velocity", .only_if = MOMENTUM}},
    .squares = true,
    .prepare = prepare,
    .apply = apply};
