/* Momentum (Polyak 1964), and Nesterov's form of it (Sutskever, Martens, Dahl and Hinton 2013):
 *
 *     velocity ← β·velocity + (1 − dampening)·g        the first step is not dampened
 *     w ← w − lr·velocity,   or   w ← w − lr·(g + β·velocity) */
#include "optimize/rules/driver.h"

enum { BETA = GDN_LR + 1, NESTEROV, DAMPENING };
enum { VELOCITY };
enum { K_BETA, K_INTAKE, K_GRADIENT, K_VELOCITY, K_STEADY };

static const gdn_option options[] = {
    [GDN_LR] = GDN_LR_OPTION(1e-3),
    [BETA] = {"beta", 0.9, 0, 1, GDN_BELOW | GDN_LIVE, "the share of the velocity that is kept"},
    [NESTEROV] = {"nesterov", 0, 0, 1, GDN_WHOLE, "step from where the velocity is about to lead"},
    [DAMPENING] = {"dampening", 0, 0, 1, GDN_BELOW | GDN_LIVE,
                   "the share of each gradient that the velocity leaves out"},
    {}};

static gdn_status prepare(gdn_step *step) {
    const double *option = step->options;
    double *k = step->k;
    k[K_BETA] = option[BETA];
    k[K_INTAKE] = step->t > 1 ? 1 - option[DAMPENING] : 1;
    k[K_GRADIENT] = option[NESTEROV];
    k[K_VELOCITY] = option[NESTEROV] ? option[BETA] : 1;
    k[K_STEADY] = k[K_GRADIENT] + k[K_VELOCITY] * (1 - option[DAMPENING]) / (1 - option[BETA]);
    return GDN_OK;
}

GDN_INLINE update element(int, const frame *f, size_t i, real g) {
    const real *k = f->k;
    real *velocity = f->state[VELOCITY];
    velocity[i] = multiply_add(k[K_BETA], velocity[i], k[K_INTAKE] * g);
    return (update){f->lr * multiply_add(k[K_VELOCITY], velocity[i], k[K_GRADIENT] * g),
                    f->lr * k[K_STEADY]};
}

static void apply(const gdn_step *step, const gdn_span *span) {
    drive(step, span, 0);
}

const gdn_rule GDN_VARIANT(gdn_rule_momentum) = {
    .kind = {"momentum", "Gradient descent with momentum, classical or Nesterov's.", options},
    .states = {[VELOCITY] = {"velocity"}},
    .prepare = prepare,
    .apply = apply};
