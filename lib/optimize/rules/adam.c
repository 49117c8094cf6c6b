/* Adam (Kingma and Ba 2015):
 *
 *     m ← β₁m + (1 − β₁)g        m̂ = m / (1 − β₁ᵗ)
 *     v ← β₂v + (1 − β₂)g²       v̂ = v / (1 − β₂ᵗ)
 *     w ← w − lr·m̂ / (√v̂ + ε)
 *
 * AMSGrad (Reddi, Kale and Kumar 2018) takes v̂ from the largest v so far. */
#include "optimize/rules/driver.h"

enum { BETA1 = GDN_LR + 1, BETA2, EPS, AMSGRAD };
enum { M, V, V_MAX };
enum { K_BETA1, K_INTAKE1, K_BETA2, K_INTAKE2, K_UNBIAS_M, K_UNBIAS_ROOT_V, K_EPS };

static const gdn_option options[] = {
    [GDN_LR] = GDN_LR_OPTION(1e-3),
    [BETA1] = {"beta1", 0.9, 0, 1, GDN_BELOW | GDN_LIVE, "the decay of the mean gradient"},
    [BETA2] = {"beta2", 0.999, 0, 1, GDN_BELOW | GDN_LIVE, "the decay of the mean square"},
    [EPS] = GDN_EPS_OPTION(1e-8),
    [AMSGRAD] = {"amsgrad", 0, 0, 1, GDN_WHOLE, "divide by the largest mean square so far"},
    {}};

static gdn_status prepare(gdn_step *step) {
    const double beta1 = step->options[BETA1], beta2 = step->options[BETA2];
    double *k = step->k;
    k[K_BETA1] = beta1;
    k[K_INTAKE1] = 1 - beta1;
    k[K_BETA2] = beta2;
    k[K_INTAKE2] = 1 - beta2;
    k[K_UNBIAS_M] = 1 / (1 - gdn_decayed(beta1, step->t));
    k[K_UNBIAS_ROOT_V] = 1 / sqrt(1 - gdn_decayed(beta2, step->t));
    k[K_EPS] = step->options[EPS];
    step->reach = 1;
    return GDN_OK;
}

GDN_INLINE update element(int amsgrad, const frame *f, size_t i, real g) {
    const real *k = f->k;
    const real m = f->state[M][i] = multiply_add(k[K_BETA1], f->state[M][i], k[K_INTAKE1] * g);
    real v = f->state[V][i] = multiply_add(k[K_INTAKE2] * g, g, k[K_BETA2] * f->state[V][i]);
    if (amsgrad)
        v = f->state[V_MAX][i] = real_max(v, f->state[V_MAX][i]);
    const real inverse = 1 / multiply_add(real_sqrt(v), k[K_UNBIAS_ROOT_V], k[K_EPS]);
    return (update){f->lr * k[K_UNBIAS_M] * (m * inverse), f->lr * inverse};
}

static void apply(const gdn_step *step, const gdn_span *span) {
    if (step->options[AMSGRAD])
        drive(step, span, true);
    else
        drive(step, span, false);
}

const gdn_rule GDN_VARIANT(gdn_rule_adam) = {
    .kind = {"adam", "Adam and AMSGrad. With weight_decay attached it is AdamW.", options},
    .states = {[M] = {"m"},
               [V] = {"v", .positive = true},
               [V_MAX] = {"v_max", .only_if = AMSGRAD, .positive = true}},
    .squares = true,
    .prepare = prepare,
    .apply = apply};
