/* The exponential and its relatives, a register at a time, to within a few units in the last place.
 *
 *     eˣ = 2ᵏ (1 + q)      k = round(x / ln 2),  q = e^(x − k ln 2) − 1 by Taylor's series
 *
 * All of them pass a NaN on. */
#ifndef GDN_KERNEL_EXP_H
#define GDN_KERNEL_EXP_H

#include "kernel/lanes.h"

#if GDN_BITS == 32
enum { EXP_TERMS = 7, EXP_FRACTION_BITS = 23, EXP_BIAS = 127, EXP_LIMIT = 87 };
#else
enum { EXP_TERMS = 13, EXP_FRACTION_BITS = 52, EXP_BIAS = 1023, EXP_LIMIT = 708 };
#endif

/* x within ±limit. */
GDN_INLINE vreal vector_clamp(vreal x, real limit) {
    return vector_smaller(vector_of(limit), vector_larger(vector_of(-limit), x));
}

/* Gives q, and 2ᵏ in *power, for |x| ≤ EXP_LIMIT. */
GDN_INLINE vreal exp_parts(vreal x, vreal *power) {
    /* Adding this rounds to a whole number, and leaves k plus the bias in the lowest bits. */
    const real shift = (real)(3LL << (EXP_FRACTION_BITS - 1)) + EXP_BIAS;
    const vreal shifted =
        vector_multiply_add(x, vector_of((real)1.4426950408889634), vector_of(shift));
    const vreal k = shifted - shift;
    *power = (vreal)(((vbits)shifted & (2 * EXP_BIAS + 1)) << EXP_FRACTION_BITS);

    /* ln 2 in two parts, the first so short that its product with k is exact. */
    vreal r = vector_multiply_add(k, vector_of((real)-0.693145751953125), x);
    r = vector_multiply_add(k, vector_of((real)-1.4286068203094173e-6), r);

    static const double inverse_factorials[] = {1,
                                                1,
                                                1.0 / 2,
                                                1.0 / 6,
                                                1.0 / 24,
                                                1.0 / 120,
                                                1.0 / 720,
                                                1.0 / 5040,
                                                1.0 / 40320,
                                                1.0 / 362880,
                                                1.0 / 3628800,
                                                1.0 / 39916800,
                                                1.0 / 479001600,
                                                1.0 / 6227020800};
    vreal series = vector_of((real)inverse_factorials[EXP_TERMS]);
#pragma GCC unroll 16
    for (int term = EXP_TERMS - 1; term >= 2; term--)
        series = vector_multiply_add(series, r, vector_of((real)inverse_factorials[term]));
    return vector_multiply_add(series, r * r, r);
}

/* It is 0 below −EXP_LIMIT, and stops growing at EXP_LIMIT. */
GDN_INLINE vreal vector_exp(vreal x) {
    vreal power;
    const vreal q = exp_parts(vector_clamp(x, EXP_LIMIT), &power);
    return vector_select(x < -EXP_LIMIT, (vreal){}, vector_multiply_add(power, q, power));
}

GDN_INLINE vreal vector_sigmoid(vreal x) {
    const vbits negative = x < 0;
    const vreal e = vector_exp(vector_select(negative, x, -x));
    return vector_select(negative, e, vector_of(1)) / (1 + e);
}

/* m / (m + 2) with m = e²ˣ − 1, which loses nothing near 0. */
GDN_INLINE vreal vector_tanh(vreal x) {
    vreal power;
    const vreal q = exp_parts(vector_clamp(x + x, 40), &power);
    const vreal m = vector_multiply_add(power, q, power - 1);
    return m / (m + 2);
}

#endif
