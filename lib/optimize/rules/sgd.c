/* Stochastic gradient descent (Robbins and Monro 1951):  w ← w − lr·g */
#include "optimize/rules/driver.h"

static const gdn_option options[] = {[GDN_LR] = GDN_LR_OPTION(1e-3), {}};

GDN_INLINE update element(int, const frame *f, size_t, real g) {
    return (update){f->lr * g, f->lr};
}

static void apply(const gdn_step *step, const gdn_span *span) {
    drive(step, span, 0);
}

static bool rests(const double *) {
    return true;
}

const gdn_rule GDN_VARIANT(gdn_rule_sgd) = {
    .kind = {"sgd", "Plain gradient descent.", options}, .apply = apply, .rests = rests};
