/* Rows' losses, their derivatives and their predictions, for kernel sources. See model/loss.h. */
#ifndef GDN_MODEL_ROW_LOSS_H
#define GDN_MODEL_ROW_LOSS_H

#include "kernel/lanes.h"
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

GDN_INLINE real row_largest(size_t units, const real *z) {
    real top = z[0];
    for (size_t j = 1; j < units; j++)
        top = real_max(z[j], top);
    return top;
}

/* z ← e^(z − top). Gives their sum, less the one at `skipped`. */
GDN_INLINE real row_exponentials(size_t units, real top, size_t skipped, real *z) {

    vreal sum = {0};
    for (size_t j = 0; j < units; j += LANES) {
        const vbits position = lane_numbers(j);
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

/* The losses of up to a register of outputs z against y, with the lanes past `count` 0. It replaces
 * z with scale · ∂l/∂z, and rz, unless NULL, with scale · (∂²l/∂z²) rz. */
GDN_INLINE vreal take_unit_losses(const gdn_loss *loss, size_t count, vreal y, vreal scale, real *z,
                                  real *rz) {
    const unit_losses unit = unit_losses_of(loss, vector_load_up_to(z, count), y);
    vector_store_up_to(z, scale * unit.slope, count);
    if (rz)
        vector_store_up_to(rz, scale * unit.curve * vector_load_up_to(rz, count), count);
    return vector_select(lane_numbers(0) < (real_bits)count, unit.value, (vreal){0});
}

/* Gives the loss l of the outputs z, unscaled, against `target`, or against `label` if that is
 * NULL. It replaces z with δ = scale · ∂l/∂z, and rz, unless NULL, with scale · (∂²l/∂z²) rz. */
GDN_INLINE double row_loss(const gdn_loss *loss, int32_t label, const real *target, real scale,
                           real *z, real *rz) {
    if (loss->kind == GDN_LOSS_SOFTMAX)
        return softmax_loss(loss->units, (size_t)label, scale, z, rz);
    const vreal other = vector_of(label_target(loss, -1, 0));
    const real_bits own = loss->units == 1 ? label - 1 : label;
    vreal sum = {0};
    for (size_t j = 0; j < loss->units; j += LANES) {
        const size_t count = loss->units - j;
        const vreal y = target ? vector_load_up_to(target + j, count)
                               : vector_select(lane_numbers(j) == own, vector_of(1), other);
        sum += take_unit_losses(loss, count, y, vector_of(scale), z + j, rz ? rz + j : NULL);
    }
    return (double)vector_sum(sum);
}

/* Some of a dataset's rows: those in `list`, or `count` from `first` if that is NULL. */
typedef struct {
    const gdn_dataset *data;
    const size_t *list;
    size_t first, count;
    const real *targets; /* to use in place of the dataset's, one row for each of these; or NULL */
    size_t target_stride;
} loss_rows;

GDN_INLINE size_t loss_row(const loss_rows *rows, size_t i) {
    return rows->list ? rows->list[i] : rows->first + i;
}

/* NULL where the row has a label instead. */
GDN_INLINE const real *targets_of(const loss_rows *rows, size_t i) {
    if (rows->targets)
        return rows->targets + i * rows->target_stride;
    return gdn_at(REAL_DTYPE, rows->data->targets, loss_row(rows, i) * rows->data->outputs);
}

/* With one output to a row, each lane takes a row. */
static inline double column_loss(const gdn_loss *loss, const loss_rows *rows, real scale, real *z,
                                 real *rz) {
    enum { BLOCK = 64 }; /* so that a target is long stored by the time that it is loaded */
    double sum = 0;
    for (size_t first = 0; first < rows->count; first += BLOCK) {
        const size_t count = gdn_min_size(BLOCK, rows->count - first);
        real targets[BLOCK], weights[BLOCK];
        for (size_t i = 0; i < count; i++) {
            const size_t row = loss_row(rows, first + i);
            const real *target = targets_of(rows, first + i);
            targets[i] = target ? *target : label_target(loss, rows->data->labels[row], 0);
            weights[i] = (real)gdn_example_weight(rows->data, row);
        }
        for (size_t i = 0; i < count; i += LANES) {
            const vreal weight = vector_load_up_to(weights + i, count - i);
            const vreal values =
                take_unit_losses(loss, count - i, vector_load_up_to(targets + i, count - i),
                                 weight * scale, z + first + i, rz ? rz + first + i : NULL);
            sum += (double)vector_sum(weight * values);
        }
    }
    return sum;
}

/* Applies row_loss to rows of z and rz that are `stride` apart, each with its example's weight
 * times `scale`. Gives the sum of the weighted losses. */
static inline double rows_loss(const gdn_loss *loss, const loss_rows *rows, double scale,
                               size_t stride, real *z, real *rz) {
    if (stride == 1 && rows->count > 1)
        return column_loss(loss, rows, (real)scale, z, rz);
    double sum = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const size_t row = loss_row(rows, i);
        const real *target = targets_of(rows, i);
        const double weight = gdn_example_weight(rows->data, row);
        sum +=
            weight * row_loss(loss, target ? 0 : rows->data->labels[row], target,
                              (real)(weight * scale), z + i * stride, rz ? rz + i * stride : NULL);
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
