/* One row's loss, its derivatives and its prediction, for kernel sources. See model/loss.h. */
#ifndef GDN_MODEL_ROW_LOSS_H
#define GDN_MODEL_ROW_LOSS_H

#include "kernel/exp.h"
#include "kernel/vector.h"
#include "model/loss.h"

/* A loss of one output, with its first and second derivatives. */
typedef struct {
    real value, slope, curve;
} unit_loss;

GDN_INLINE unit_loss logistic_loss(real z, real y) {
    const real e = REAL_FUNCTION(exp)(-real_abs(z)), larger = 1 / (1 + e), smaller = e * larger;
    /* Each sign of z has a form in which nothing cancels when y agrees with it. */
    const real gap = z > 0 ? 1 - y : -y;
    return (unit_loss){REAL_FUNCTION(log1p)(e) + gap * z, gap + (z > 0 ? -smaller : smaller),
                       larger * smaller};
}

GDN_INLINE unit_loss unit_loss_of(const gdn_loss *loss, real z, real y) {
    const real error = z - y, delta = (real)loss->delta, shortfall = real_max(0, 1 - y * z);
    switch (loss->kind) {
    case GDN_LOSS_LOGISTIC:
        return logistic_loss(z, y);
    case GDN_LOSS_HINGE:
        return (unit_loss){shortfall, shortfall > 0 ? -y : 0, 0};
    case GDN_LOSS_SQUARED_HINGE:
        return (unit_loss){shortfall * shortfall, -2 * y * shortfall, shortfall > 0 ? 2 : 0};
    default:
        if (loss->kind == GDN_LOSS_HUBER && real_abs(error) > delta)
            return (unit_loss){delta * (real_abs(error) - delta / 2), real_copysign(delta, error),
                               0};
        return (unit_loss){error * error / 2, error, 1};
    }
}

/* The y that a label stands for at one output. */
GDN_INLINE real label_target(const gdn_loss *loss, int32_t label, size_t unit) {
    const bool own = (size_t)label == (loss->units == 1 ? 1 : unit);
    return own ? 1 : loss->kind == GDN_LOSS_LOGISTIC ? 0 : -1;
}

GDN_INLINE real row_largest(size_t units, const real *z) {
    real top = z[0];
    for (size_t j = 1; j < units; j++)
        top = real_max(z[j], top);
    return top;
}

/* z ← e^(z − top). Gives their sum, less the one at `skipped`. */
GDN_INLINE real row_exponentials(size_t units, real top, size_t skipped, real *z) {
    vbits position;
    for (int lane = 0; lane < LANES; lane++)
        position[lane] = lane;
    vreal sum = {0};
    for (size_t j = 0; j < units; j += LANES, position += LANES) {
        const size_t count = gdn_min_size(LANES, units - j);
        const vreal e = vector_exp(vector_load_part(z + j, count) - top);
        vector_store_part(z + j, e, count);
        sum += vector_select((position < (real_bits)units) & (position != (real_bits)skipped), e,
                             (vreal){0});
    }
    return vector_sum(sum);
}

/* The label's probability may round to 1, so its loss and slope come from the others' sum. */
static inline double softmax_loss(size_t units, size_t label, real scale, real *z, real *rz) {
    const real top = row_largest(units, z), behind = top - z[label];
    const real rest = row_exponentials(units, top, label, z), total = rest + z[label];
    const real share = scale / total;
    if (rz) {
        /* (diag p − p pᵀ) rz, about the label's rz so that a sure row loses nothing. */
        const real origin = rz[label];
        real mean = 0;
        for (size_t j = 0; j < units; j++)
            mean = multiply_add(z[j], rz[j] - origin, mean);
        mean /= total;
        for (size_t j = 0; j < units; j++)
            rz[j] = share * z[j] * (rz[j] - origin - mean);
    }
    for (size_t j = 0; j < units; j++)
        z[j] *= share;
    z[label] = -rest * share;
    return (double)(behind == 0 ? REAL_FUNCTION(log1p)(rest) : behind + REAL_FUNCTION(log)(total));
}

/* Gives the loss l of the outputs z, unscaled, against `target`, or against `label` if that is
 * NULL. It replaces z with δ = scale · ∂l/∂z, and rz, unless NULL, with scale · (∂²l/∂z²) rz. */
GDN_INLINE double row_loss(const gdn_loss *loss, int32_t label, const real *target, real scale,
                           real *z, real *rz) {
    if (loss->kind == GDN_LOSS_SOFTMAX)
        return softmax_loss(loss->units, (size_t)label, scale, z, rz);
    double sum = 0;
    for (size_t j = 0; j < loss->units; j++) {
        const unit_loss unit =
            unit_loss_of(loss, z[j], target ? target[j] : label_target(loss, label, j));
        sum += (double)unit.value;
        z[j] = scale * unit.slope;
        if (rz)
            rz[j] *= scale * unit.curve;
    }
    return sum;
}

/* Writes the `outputs` values of a prediction from z. y may be z, if it has room for them. */
static inline void row_predict(const gdn_loss *loss, size_t outputs, const real *z, real *y) {
    if (outputs > loss->units) {
        y[1] = z[0];
        y[0] = -y[1];
    } else if (y != z) {
        memcpy(y, z, outputs * sizeof *y);
    }
    if (loss->kind == GDN_LOSS_SOFTMAX) {
        const real share = 1 / row_exponentials(outputs, row_largest(outputs, y), outputs, y);
        for (size_t j = 0; j < outputs; j++)
            y[j] *= share;
    } else if (loss->kind == GDN_LOSS_LOGISTIC) {
        for (size_t j = 0; j < outputs; j += LANES) {
            const size_t count = gdn_min_size(LANES, outputs - j);
            vector_store_part(y + j, vector_sigmoid(vector_load_part(y + j, count)), count);
        }
    }
}

#endif
