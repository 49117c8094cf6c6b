/* The losses of one output (see model/loss.h), a register of outputs at a time. */
#ifndef GDN_MODEL_UNIT_LOSS_H
#define GDN_MODEL_UNIT_LOSS_H

#include "kernel/exp.h"
#include "model/loss.h"

/* With their first and second derivatives. */
typedef struct {
    vreal value, slope, curve;
} unit_losses;

/* log(1 + x) for x from 0 to 1, as 2 atanh s = 2 (s + s³/3 + s⁵/5 + ...) with s = x / (2 + x). */
GDN_INLINE vreal vector_log1p_to_one(vreal x) {
    enum { TERMS = GDN_BITS == 32 ? 7 : 16 };
    const vreal s = x / (2 + x), square = s * s;
    vreal series = vector_of((real)2 / (2 * TERMS - 1));
#pragma GCC unroll 16
    for (int term = TERMS - 1; term > 0; term--)
        series = vector_multiply_add(series, square, vector_of((real)2 / (real)(2 * term - 1)));
    return series * s;
}

/* The same for any x ≥ 0, as k ln 2 + log m with 1 + x = 2ᵏ m. */
GDN_INLINE vreal vector_log1p(vreal x) {
    const vbits bits = (vbits)(1 + x), large = x >= 1;
    const vbits k = ((bits >> EXP_FRACTION_BITS) - EXP_BIAS) & large;
    const vreal m = (vreal)(bits - (k << EXP_FRACTION_BITS));
    return vector_multiply_add(__builtin_convertvector(k, vreal), vector_of((real)M_LN2),
                               vector_log1p_to_one(vector_select(large, m - 1, x)));
}

GDN_INLINE unit_losses logistic_losses(vreal z, vreal y) {
    const vbits positive = z > 0;
    const vreal e = vector_exp(vector_select(positive, -z, z));
    const vreal larger = 1 / (1 + e), smaller = e * larger;
    /* Each sign of z has a form in which nothing cancels when y agrees with it. */
    const vreal gap = vector_select(positive, 1 - y, -y);
    return (unit_losses){vector_log1p_to_one(e) + gap * z,
                         gap + vector_select(positive, -smaller, smaller), larger * smaller};
}

GDN_INLINE unit_losses hinge_losses(vreal z, vreal y, bool squared) {
    const vreal zero = {}, gap = 1 - y * z;
    const vbits met = gap <= 0;
    const vreal shortfall = vector_select(met, zero, gap);
    if (squared)
        return (unit_losses){shortfall * shortfall, -2 * y * shortfall,
                             vector_select(met, zero, vector_of(2))};
    return (unit_losses){shortfall, vector_select(met, zero, -y), zero};
}

GDN_INLINE unit_losses unit_losses_of(const gdn_loss *loss, vreal z, vreal y) {
    const vreal error = z - y;
    switch (loss->kind) {
    case GDN_LOSS_LOGISTIC:
        return logistic_losses(z, y);
    case GDN_LOSS_HINGE:
    case GDN_LOSS_SQUARED_HINGE:
        return hinge_losses(z, y, loss->kind == GDN_LOSS_SQUARED_HINGE);
    case GDN_LOSS_HUBER: {
        const vreal slope = vector_clamp(error, (real)loss->delta);
        return (unit_losses){slope * (error - slope / 2), slope,
                             vector_select(slope == error, vector_of(1), (vreal){})};
    }
    default:
        return (unit_losses){error * error / 2, error, vector_of(1)};
    }
}

/* Under any loss but softmax. */
GDN_INLINE vreal unit_predictions(const gdn_loss *loss, vreal z) {
    return loss->kind == GDN_LOSS_LOGISTIC ? vector_sigmoid(z) : z;
}

#endif
