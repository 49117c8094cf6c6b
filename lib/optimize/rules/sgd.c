/* Stochastic gradient descent (Robbins and Monro 1951):  w ← w − lr·g */
#include "optimize/rules/driver.h"

static const gdn_option options[] = {[GDN_LR] = GDN_LR_OPTION(1e-3), {0}};

GDN_INLINE update element(int form, const frame *f, size_t i, real g) {
    (void)form, (void)i;
    return (update){f->lr * g, f->lr};
}

static void apply(const gdn_step *step, const gdn_span *span) {
    drive(step, span, 0);
}

static bool rests(const double *option) {
    (void)option;
    return true;
}

const gdn_rule GDN_VARIANT(gdn_rule_sgd) = {
    .kind = {"sgd", "Plain gradient descent.", options}, .apply = apply, .rests = rests};
