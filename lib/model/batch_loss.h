/* The losses and predictions of many rows, for kernel sources. A row with few outputs would leave
 * most of a register idle, so there each lane takes a row, and each register one output. */
#ifndef GDN_MODEL_BATCH_LOSS_H
#define GDN_MODEL_BATCH_LOSS_H

#include "model/row_loss.h"

enum { FEW_OUTPUTS = 32, FEWEST_ROWS_FOR_LANES = 3 };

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

/* Up to a register of rows, `stride` apart. All of a stride may be read and written. */
typedef struct {
    size_t count, width, stride;
} lane_rows;

static inline void load_columns(lane_rows rows, const real *from, vreal columns[FEW_OUTPUTS]) {
    if (rows.stride == 1) {
        columns[0] = vector_load_up_to(from, rows.count);
        return;
    }
    for (size_t j = 0; j < rows.width; j += LANES) {
        vreal square[LANES];
        GDN_UNROLL
        for (size_t i = 0; i < LANES; i++)
            square[i] = vector_load_up_to(from + gdn_min_size(i, rows.count - 1) * rows.stride + j,
                                          rows.stride - j);
        vector_transpose(square);
        GDN_UNROLL
        for (size_t i = 0; i < LANES; i++)
            columns[j + i] = square[i];
    }
}

static inline void store_columns(lane_rows rows, const vreal columns[FEW_OUTPUTS], real *to) {
    if (rows.stride == 1) {
        vector_store_up_to(to, columns[0], rows.count);
        return;
    }
    if (rows.stride == 2 && rows.count >= LANES) {
        vector_store(to, __builtin_shufflevector(columns[0], columns[1], ZIP(0)));
        vector_store(to + LANES, __builtin_shufflevector(columns[0], columns[1], ZIP(LANES / 2)));
        return;
    }
    for (size_t j = 0; j < rows.width; j += LANES) {
        vreal square[LANES];
        GDN_UNROLL
        for (size_t i = 0; i < LANES; i++)
            square[i] = columns[gdn_min_size(j + i, rows.width - 1)];
        vector_transpose(square);
        GDN_UNROLL
        for (size_t i = 0; i < LANES; i++)
            if (i < rows.count)
                vector_store_up_to(to + i * rows.stride + j, square[i], rows.stride - j);
    }
}

/* z ← e^(z − top), where top, which it gives, is each lane's largest. */
GDN_INLINE vreal column_exponentials(size_t units, vreal *z) {
    vreal top = vector_of(-(real)INFINITY);
    for (size_t j = 0; j < units; j++)
        top = vector_larger(z[j], top);
    for (size_t j = 0; j < units; j++)
        z[j] = vector_exp(z[j] - top);
    return top;
}

GDN_INLINE vreal pick_column(size_t units, const vreal *columns, vreal label) {
    vreal picked = {};
    for (size_t j = 0; j < units; j++)
        picked = vector_select(label == (real)j, columns[j], picked);
    return picked;
}

/* softmax_loss, in each lane. */
GDN_INLINE vreal softmax_losses(size_t units, vreal label, vreal scale, vreal *z, vreal *rz) {
    const vreal own = pick_column(units, z, label), behind = column_exponentials(units, z) - own;
    vreal rest = {};
    for (size_t j = 0; j < units; j++)
        rest += vector_select(label == (real)j, (vreal){}, z[j]);
    const vreal total = rest + pick_column(units, z, label), share = scale / total;
    if (rz) {
        const vreal origin = pick_column(units, rz, label);
        vreal mean = {};
        for (size_t j = 0; j < units; j++)
            mean = vector_multiply_add(z[j], rz[j] - origin, mean);
        mean /= total;
        for (size_t j = 0; j < units; j++)
            rz[j] = share * z[j] * (rz[j] - origin - mean);
    }
    for (size_t j = 0; j < units; j++)
        z[j] = share * vector_select(label == (real)j, -rest, z[j]);
    return behind + vector_log1p(vector_select(behind == 0, rest, total - 1));
}

/* y is each row's label or its only target. */
GDN_INLINE vreal take_lane_losses(const gdn_loss *loss, lane_rows rows, bool labelled, vreal y,
                                  vreal scale, real *z, real *rz) {
    if (loss->kind != GDN_LOSS_SOFTMAX) {
        if (labelled)
            y = vector_select(y == 0, vector_of(label_target(loss, 0, 0)), y);
        return take_unit_losses(loss, rows.count, y, scale, z, rz);
    }
    vreal columns[FEW_OUTPUTS], tangents[FEW_OUTPUTS];
    load_columns(rows, z, columns);
    if (rz)
        load_columns(rows, rz, tangents);
    const vreal values = softmax_losses(rows.width, y, scale, columns, rz ? tangents : nullptr);
    store_columns(rows, columns, z);
    if (rz)
        store_columns(rows, tangents, rz);
    return vector_select(lane_numbers(0) < (real_bits)rows.count, values, (vreal){});
}

/* The labels or single targets of `count` rows from the `first`-th. */
GDN_INLINE void gather_answers(const loss_rows *rows, size_t first, size_t count, real *y) {
    const real *targets = targets_of(rows, first);
    const int32_t *labels = rows->data->labels;
    if (!targets && !rows->list) {
        for (size_t i = 0; i < count; i++)
            y[i] = (real)labels[rows->first + first + i];
    } else if (!rows->targets && !rows->list) {
        memcpy(y, targets, count * sizeof *y);
    } else {
        for (size_t i = 0; i < count; i++)
            y[i] = targets ? *targets_of(rows, first + i) : (real)labels[rows->list[first + i]];
    }
}

static inline double lanes_loss(const gdn_loss *loss, const loss_rows *rows, real scale,
                                size_t stride, real *z, real *rz) {
    enum { BLOCK = 128 }; /* so that an answer is long stored by the time that it is loaded */
    const bool weighted = rows->data->weights, labelled = !targets_of(rows, 0);
    double sum = 0;
    for (size_t first = 0; first < rows->count; first += BLOCK) {
        const size_t count = gdn_min_size(BLOCK, rows->count - first);
        real answers[BLOCK], weights[BLOCK];
        gather_answers(rows, first, count, answers);
        for (size_t i = 0; weighted && i < count; i++)
            weights[i] = (real)gdn_example_weight(rows->data, loss_row(rows, first + i));
        vreal sums = {};
        for (size_t i = 0, at = first * stride; i < count; i += LANES, at += LANES * stride) {
            const vreal weight =
                weighted ? vector_load_up_to(weights + i, count - i) : vector_of(1);
            sums += weight * take_lane_losses(loss, (lane_rows){count - i, loss->units, stride},
                                              labelled, vector_load_up_to(answers + i, count - i),
                                              weight * scale, z + at, rz ? rz + at : nullptr);
        }
        sum += (double)vector_sum(sums);
    }
    return sum;
}

/* Applies row_loss to rows of z and rz that are `stride` apart, each with its example's weight
 * times `scale`. Gives the sum of the weighted losses. */
GDN_INLINE double rows_loss(const gdn_loss *loss, const loss_rows *rows, double scale,
                            size_t stride, real *z, real *rz) {
    if (rows->count >= FEWEST_ROWS_FOR_LANES &&
        (loss->kind == GDN_LOSS_SOFTMAX ? loss->units <= FEW_OUTPUTS : stride == 1))
        return lanes_loss(loss, rows, (real)scale, stride, z, rz);
    double sum = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const size_t row = loss_row(rows, i);
        const real *target = targets_of(rows, i);
        const double weight = gdn_example_weight(rows->data, row);
        sum += weight * row_loss(loss, target ? 0 : rows->data->labels[row], target,
                                 (real)(weight * scale), z + i * stride,
                                 rz ? rz + i * stride : nullptr);
    }
    return sum;
}

/* row_predict, in each lane. */
GDN_INLINE void predict_columns(const gdn_loss *loss, size_t outputs, vreal *z) {
    if (loss->kind == GDN_LOSS_SOFTMAX) {
        column_exponentials(outputs, z);
        vreal total = {};
        for (size_t j = 0; j < outputs; j++)
            total += z[j];
        const vreal share = 1 / total;
        for (size_t j = 0; j < outputs; j++)
            z[j] *= share;
        return;
    }
    if (outputs > loss->units) {
        z[1] = z[0];
        z[0] = -z[1];
    }
    for (size_t j = 0; j < outputs; j++)
        z[j] = unit_predictions(loss, z[j]);
}

/* Applies row_predict to rows of z that are `stride` apart. Those of y have no gaps. */
static inline void rows_predict(const gdn_loss *loss, size_t outputs, size_t count, size_t stride,
                                const real *z, real *y) {
    if (outputs > FEW_OUTPUTS) {
        for (size_t i = 0; i < count; i++)
            row_predict(loss, outputs, z + i * stride, y + i * outputs);
        return;
    }
    for (size_t i = 0; i < count; i += LANES) {
        vreal columns[FEW_OUTPUTS];
        load_columns((lane_rows){count - i, loss->units, stride}, z + i * stride, columns);
        predict_columns(loss, outputs, columns);
        store_columns((lane_rows){count - i, outputs, outputs}, columns, y + i * outputs);
    }
}

#endif
