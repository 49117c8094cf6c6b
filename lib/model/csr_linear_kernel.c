/* A linear model's arithmetic on CSR rows: losses, predictions, and online steps. */
#include "model/batch_loss.h"
#include "model/csr_linear.h"
#include "model/csr_row.h"

/* The y of a row's only output. */
GDN_INLINE real target_of(const gdn_loss *loss, const gdn_dataset *data, size_t row) {
    const real classes[] = {label_target(loss, 0, 0), label_target(loss, 1, 0)};
    return data->labels ? classes[data->labels[row]] : ((const real *)data->targets)[row];
}

/* A row's values and then 1 for the bias, as the online step's weights lie. */
typedef struct {
    const real *values;
    size_t entries, length;
} extended_row;

/* The register from `at`, which is not the last: it holds entries only. */
GDN_INLINE vreal row_body(extended_row x, size_t at) {
    return x.values ? vector_load(x.values + at) : vector_of(1);
}

GDN_INLINE vreal row_end(extended_row x, size_t at) {
    if (!x.values)
        return vector_of(1);
    vbits lane;
    for (int i = 0; i < LANES; i++)
        lane[i] = i;
    return vector_select(lane < (real_bits)(x.entries - at),
                         vector_load_part(x.values + at, x.entries - at), vector_of(1));
}

GDN_INLINE vreal row_dot(extended_row x, const real *w) {
    vreal sums = {};
    size_t at = 0;
    for (; at + LANES <= x.entries; at += LANES)
        sums = vector_multiply_add(row_body(x, at), vector_load(w + at), sums);
    sums = vector_multiply_add(row_end(x, at), vector_load_part(w + at, x.length - at), sums);
    return vector_of(vector_sum(sums));
}

GDN_INLINE void row_scale(extended_row x, vreal factor, real *out) {
    size_t at = 0;
    for (; at + LANES <= x.entries; at += LANES)
        vector_store(out + at, row_body(x, at) * factor);
    vector_store_part(out + at, row_end(x, at) * factor, x.length - at);
}

static void online(const gdn_fit *fit, gdn_request *request) {
    const gdn_dataset *data = fit->data;
    const gdn_loss *loss = &fit->model->loss;
    const size_t row = gdn_row_of(request, 0), first = (size_t)data->offsets[row];
    const extended_row x = {gdn_at(REAL_DTYPE, data->values, first),
                            (size_t)data->offsets[row + 1] - first, request->support_count};
    const double weight = gdn_example_weight(data, row);
    const unit_losses unit =
        unit_losses_of(loss, row_dot(x, request->w), vector_of(target_of(loss, data, row)));
    if (request->gradient)
        row_scale(x, (real)weight * unit.slope, request->gradient);
    if (request->hv)
        row_scale(x, (real)weight * unit.curve * row_dot(x, request->v), request->hv);
    request->loss = weight * (double)unit.value[0];
}

static double losses(const gdn_loss *loss, const gdn_dataset *data, const gdn_csr_rows *x,
                     double scale, void *z, void *rz) {
    const loss_rows rows = {data, x->rows, x->first, x->count};
    return rows_loss(loss, &rows, scale, loss->units, z, rz);
}

/* Online SGD in place. `shape` has a width of 1 as a constant, or any other. */

GDN_INLINE real squares_of(size_t count, const real *x) {
    if (__builtin_constant_p(count) && count == 1)
        return *x * *x;
    vreal sums = {};
    for (size_t i = 0; i < count; i += LANES) {
        const vreal some = vector_load_up_to(x + i, count - i);
        sums = vector_multiply_add(some, some, sums);
    }
    return vector_sum(sums);
}

/* z ← x W + b. The biases are the row numbered `bias`, unless that is NULL. */
GDN_INLINE void score_held(const gdn_online *sgd, entries x, gdn_csr_shape shape,
                           const uint32_t *bias, real *z) {
    const gdn_table *weights = &sgd->weights.table, *biases = &sgd->biases.table;
    const gdn_weight_kernels *kernels = sgd->optimizer->kernels;
    if (weights->marks)
        kernels->pay(&(gdn_rows){x.count, shape.width, (const uint32_t *)x.indices}, weights);
    if (bias && biases->marks)
        kernels->pay(&(gdn_rows){1, shape.width, bias}, biases);
    multiply_row(x, shape, weights->stored, nullptr, z);
    const real *b = bias ? (const real *)biases->stored + *bias * shape.width : nullptr;
    const real scale = (real)weights->clock->scale, bias_scale = (real)biases->clock->scale;
    for (size_t j = 0; j < shape.width; j++)
        z[j] = multiply_add(scale, z[j], b ? bias_scale * b[j] : 0);
}

/* Adds multiples of xᵀ δ and of δ to a table's weights and biases. `room` holds a row. */
GDN_INLINE void add_held(entries x, gdn_csr_shape shape, const uint32_t *bias, const real *delta,
                         double of_weights, double of_biases, real *room, real *table) {
    real *b = bias ? table + *bias * shape.width : nullptr;
    for (size_t j = 0; j < shape.width; j++) {
        if (bias)
            b[j] = multiply_add((real)of_biases, delta[j], b[j]);
        room[j] = (real)of_weights * delta[j];
    }
    accumulate_row(x, shape, room, table, nullptr);
}

/* Turns z into the weighted δ, and gives the weighted loss. */
GDN_INLINE double example_loss(const gdn_loss *loss, const gdn_dataset *data, size_t row,
                               size_t units, real *z) {
    const double weight = gdn_example_weight(data, row);
    if (units > 1)
        return weight * row_loss(loss, data->labels ? data->labels[row] : 0,
                                 gdn_at(REAL_DTYPE, data->targets, row * units), (real)weight, z,
                                 nullptr);
    const unit_losses unit =
        unit_losses_of(loss, vector_of(*z), vector_of(target_of(loss, data, row)));
    *z = (real)weight * unit.slope[0];
    return weight * (double)unit.value[0];
}

GDN_INLINE size_t descend_by(gdn_csr_worker *worker, const gdn_request *request, gdn_online *sgd,
                             double *losses, size_t width, bool valued) {
    const gdn_dataset *data = worker->data;
    const gdn_csr_rows rows = gdn_csr_rows_of(data, request->rows, request->first, request->count);
    const gdn_csr_shape shape = {width, width, nullptr};
    const uint32_t bias_row = (uint32_t)data->columns;
    const uint32_t *bias = worker->model->biased ? &bias_row : nullptr;
    const gdn_online_part *weights = &sgd->weights, *biases = &sgd->biases;
    real *scores = worker->scores, one, other;
    real *z = width == 1 ? &one : scores + width, *room = width == 1 ? &other : z + width;
    for (size_t i = 0; i < rows.count; i++) {
        const entries x = entries_of(&rows, nullptr, i, false, valued);
        const real x2 = valued ? squares_of(x.count, x.values) : (real)x.count;
        score_held(sgd, x, shape, bias, z);
        losses[i] = example_loss(&worker->model->loss, data, gdn_csr_row(&rows, i), width, z);
        if (rows.rows) /* here, its page walks overlap the loss's latency */
            gdn_csr_prefetch(data, request, i, i + 1);
        if (!isfinite(losses[i]) ||
            !gdn_online_step(sgd, (double)real_sqrt(squares_of(width, z) * (x2 + 1))))
            return i;
        add_held(x, shape, bias, z, weights->to_stored, biases->to_stored, room,
                 weights->table.stored);
        if (weights->table.average)
            add_held(x, shape, bias, z, weights->to_average, biases->to_average, room,
                     weights->table.average);
        memcpy(scores, z, width * sizeof *z);
    }
    return rows.count;
}

static size_t descend(gdn_csr_worker *worker, const gdn_request *request, gdn_online *sgd,
                      double *losses) {
    const size_t width = worker->shape.width;
    if (worker->data->values)
        return width == 1 ? descend_by(worker, request, sgd, losses, 1, true)
                          : descend_by(worker, request, sgd, losses, width, true);
    return width == 1 ? descend_by(worker, request, sgd, losses, 1, false)
                      : descend_by(worker, request, sgd, losses, width, false);
}

static void predictions(const gdn_model *model, size_t count, const void *z, void *y) {
    rows_predict(&model->loss, model->outputs, count, model->loss.units, z, y);
}

const gdn_csr_linear_kernels GDN_VARIANT(gdn_csr_linear) = {losses, online, descend, predictions};
