/* The hidden units' functions f and their derivatives, for kernel sources. */
#ifndef GDN_MODEL_ACTIVATION_H
#define GDN_MODEL_ACTIVATION_H

#include "kernel/exp.h"
#include "model/network.h"

GDN_INLINE vreal activation_of(gdn_activation f, vreal z) {
    switch (f) {
    case GDN_RELU:
        return vector_larger((vreal){}, z);
    case GDN_TANH:
        return vector_tanh(z);
    case GDN_SIGMOID:
        return vector_sigmoid(z);
    default:
        return z;
    }
}

/* f′(z), from h = f(z). */
GDN_INLINE vreal slope_at(gdn_activation f, vreal h) {
    switch (f) {
    case GDN_RELU:
        return vector_select(h > 0, vector_of(1), (vreal){});
    case GDN_TANH:
        return (1 - h) * (1 + h);
    case GDN_SIGMOID:
        return h * (1 - h);
    default:
        return vector_of(1);
    }
}

/* f″(z)/f′(z), from h = f(z). */
GDN_INLINE vreal bend_at(gdn_activation f, vreal h) {
    return f == GDN_TANH ? -2 * h : f == GDN_SIGMOID ? 1 - 2 * h : (vreal){};
}

#endif
