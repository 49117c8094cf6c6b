/* One row's loss, its derivatives and its prediction, for kernel sources. See model/loss.h. */
#ifndef GDN_MODEL_ROW_LOSS_H
#define GDN_MODEL_ROW_LOSS_H

#include "kernel/row_products.h"
#include "model/dataset.h"
#include "model/unit_loss.h"

/* The y that a label stands for at one output. */
GDN_INLINE real label_target(const gdn_loss *loss, int32_t label, size_t unit) {
    const real targets[] = {loss->kind == GDN_LOSS_LOGISTIC ? 0 : -1, 1};
    return targets[(size_t)label == (loss->units == 1 ? 1 : unit)];
}

/* Each lane's number, counting from `first`. */
GDN_INLINE vbits lane_numbers(size_t first) {
    vbits numbers;
    for (int lane = 0; lane < LANES; lane++)
        numbers[lane] = lane;
    return numbers + (real_bits)first;
}

/* The register of z from j, with −∞ in the lanes past its end. */
GDN_INLINE vreal logits_at(size_t units, const real *z, size_t j) {
    return vector_select(lane_numbers(j) < (real_bits)units, vector_load_up_to(z + j, units - j),
                         vector_of(-(real)INFINITY));
}

GDN_INLINE real row_largest(size_t units, const real *z) {
    vreal top = logits_at(units, z, 0);
    for (size_t j = LANES; j < units; j += LANES)
        top = vector_larger(logits_at(units, z, j), top);
    return vector_largest(top);
}

/* e ← e^(z − top). Gives their sum, less the one at `skipped`. */
GDN_INLINE real row_exponentials(size_t units, real top, size_t skipped, const real *z, real *e) {
    vreal sum = {};
    for (size_t j = 0; j < units; j += LANES) {
        const vreal part = vector_exp(logits_at(units, z, j) - top);
        vector_store_up_to(e + j, part, units - j);
        sum += vector_select(lane_numbers(j) != (real_bits)skipped, part, (vreal){});
    }
    return vector_sum(sum);
}

/* The label's probability may round to 1, so its loss and slope come from the others' sum. */
static inline double softmax_loss(size_t units, size_t label, real scale, real *z, real *rz) {
    const real top = row_largest(units, z), behind = top - z[label];
    const real rest = row_exponentials(units, top, label, z, z), total = rest + z[label];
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
    for (size_t j = 0; j < units; j += LANES) {
        const vreal e = vector_select(lane_numbers(j) == (real_bits)label, vector_of(-rest),
                                      vector_load_up_to(z + j, units - j));
        vector_store_up_to(z + j, share * e, units - j);
    }
    return (double)(behind == 0 ? REAL_FUNCTION(log1p)(rest) : behind + REAL_FUNCTION(log)(total));
}

/* The losses of up to a register of outputs z against y, with the lanes past `count` 0. It replaces
 * z with scale · ∂l/∂z, and rz, unless NULL, with scale · (∂²l/∂z²) rz. */
GDN_INLINE vreal take_unit_losses(const gdn_loss *loss, size_t count, vreal y, vreal scale, real *z,
                                  real *rz) {
    const unit_losses unit = unit_losses_of(loss, vector_load_up_to(z, count), y);
    vector_store_up_to(z, scale * unit.slope, count);
    if (rz)
        vector_store_up_to(rz, scale * unit.curve * vector_load_up_to(rz, count), count);
    return vector_select(lane_numbers(0) < (real_bits)count, unit.value, (vreal){});
}

/* Gives the loss l of the outputs z, unscaled, against `target`, or against `label` if that is
 * NULL. It replaces z with δ = scale · ∂l/∂z, and rz, unless NULL, with scale · (∂²l/∂z²) rz. */
GDN_INLINE double row_loss(const gdn_loss *loss, int32_t label, const real *target, real scale,
                           real *z, real *rz) {
    if (loss->kind == GDN_LOSS_SOFTMAX)
        return softmax_loss(loss->units, (size_t)label, scale, z, rz);
    const vreal other = vector_of(label_target(loss, -1, 0));
    const real_bits own = loss->units == 1 ? label - 1 : label;
    vreal sum = {};
    for (size_t j = 0; j < loss->units; j += LANES) {
        const size_t count = loss->units - j;
        const vreal y = target ? vector_load_up_to(target + j, count)
                               : vector_select(lane_numbers(j) == own, vector_of(1), other);
        sum += take_unit_losses(loss, count, y, vector_of(scale), z + j, rz ? rz + j : nullptr);
    }
    return (double)vector_sum(sum);
}

/* Writes the `outputs` values of a prediction from z. y may be z, if it has room for them. */
static inline void row_predict(const gdn_loss *loss, size_t outputs, const real *z, real *y) {
    if (loss->kind == GDN_LOSS_SOFTMAX) {
        const real total = row_exponentials(outputs, row_largest(outputs, z), outputs, z, y);
        scale_row(1 / total, outputs, y, y);
        return;
    }
    for (size_t j = 0; j < outputs; j += LANES) {
        const vreal sums =
            outputs > loss->units ? *z * (vreal){-1, 1} : vector_load_up_to(z + j, outputs - j);
        vector_store_up_to(y + j, unit_predictions(loss, sums), outputs - j);
    }
}

#endif
