/* Adagrad (Duchi, Hazan and Singer 2011):
 *
 *     sum ← sum + g²
 *     w ← w − lr / (1 + (t − 1)·lr_decay) · g / (√sum + ε) */
#include "optimize/rules/driver.h"

enum { LR_DECAY = GDN_LR + 1, INITIAL_SUM, EPS };
enum { SUM };
enum { K_DECAYED, K_EPS };

static const gdn_option options[] = {
    [GDN_LR] = GDN_LR_OPTION(1e-2),
    [LR_DECAY] = {"lr_decay", 0, 0, FLT_MAX, GDN_LIVE, "lr falls as 1/(1 + steps · lr_decay)"},
    [INITIAL_SUM] = {"initial_sum", 0, 0, FLT_MAX, 0, "where the sum of squares starts"},
    [EPS] = GDN_EPS_OPTION(1e-10),
    {}};

static gdn_status prepare(gdn_step *step) {
    step->k[K_DECAYED] = 1 / (1 + (step->t - 1) * step->options[LR_DECAY]);
    step->k[K_EPS] = step->options[EPS];
    step->reach = 1;
    return GDN_OK;
}

GDN_INLINE update element(int, const frame *f, size_t i, real g) {
    real *sum = f->state[SUM];
    sum[i] = real_min(multiply_add(g, g, sum[i]), REAL_MAX);
    const real lr = f->lr * f->k[K_DECAYED], inverse = 1 / (real_sqrt(sum[i]) + f->k[K_EPS]);
    return (update){lr * (g * inverse), lr * inverse};
}

static void apply(const gdn_step *step, const gdn_span *span) {
    drive(step, span, 0);
}

static bool rests(const double *) {
    return true;
}

const gdn_rule GDN_VARIANT(gdn_rule_adagrad) = {
    .kind = {"adagrad", "Divides by the root of each weight's sum of squared gradients.", options},
    .states = {[SUM] = {"sum", .initial_from = INITIAL_SUM, .positive = true}},
    .squares = true,
    .prepare = prepare,
    .apply = apply,
    .rests = rests};
