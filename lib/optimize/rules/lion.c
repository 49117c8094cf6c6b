/* Lion (Chen and others 2023):
 *
 *     c = β₁m + (1 − β₁)g
 *     w ← w − lr·sign(c)
 *     m ← β₂m + (1 − β₂)g */
#include "optimize/rules/driver.h"

enum { BETA1 = GDN_LR + 1, BETA2 };
enum { M };
enum { K_BETA1, K_INTAKE1, K_BETA2, K_INTAKE2 };

static const gdn_option options[] = {
    [GDN_LR] = GDN_LR_OPTION(1e-4),
    [BETA1] = {"beta1", 0.9, 0, 1, GDN_BELOW | GDN_LIVE, "the mean gradient's share in the sign"},
    [BETA2] = {"beta2", 0.99, 0, 1, GDN_BELOW | GDN_LIVE, "the decay of the mean gradient"},
    {}};

static gdn_status prepare(gdn_step *step) {
    double *k = step->k;
    k[K_BETA1] = step->options[BETA1];
    k[K_INTAKE1] = 1 - k[K_BETA1];
    k[K_BETA2] = step->options[BETA2];
    k[K_INTAKE2] = 1 - k[K_BETA2];
    step->reach = 1;
    return GDN_OK;
}

GDN_INLINE update element(int, const frame *f, size_t i, real g) {
    const real *k = f->k;
    real *m = f->state[M];
    const real c = multiply_add(k[K_BETA1], m[i], k[K_INTAKE1] * g);
    m[i] = multiply_add(k[K_BETA2], m[i], k[K_INTAKE2] * g);
    return (update){c == 0 ? 0 : real_copysign(f->lr, c), f->lr / real_max(real_abs(c), REAL_MIN)};
}

static void apply(const gdn_step *step, const gdn_span *span) {
    drive(step, span, 0);
}

const gdn_rule GDN_VARIANT(gdn_rule_lion) = {
    .kind = {"lion", "Moves each weight by lr, in the direction of its mean gradient.", options},
    .states = {[M] = {"m"}},
    .prepare = prepare,
    .apply = apply};
