#include "kernel/lanes.h"
#include "model/csr_linear.h"
#include "model/row_loss.h"
#include "model/unit_loss.h"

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
    vreal sums = {0};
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

/* With one output to a row, each lane takes a row. */
static double column_losses(const gdn_loss *loss, const gdn_dataset *data, const gdn_csr_rows *x,
                            double scale, real *z, real *rz) {
    real targets[GDN_BLOCK_ROWS] = {0}, weights[GDN_BLOCK_ROWS] = {0};
    for (size_t i = 0; i < x->count; i++) {
        targets[i] = target_of(loss, data, gdn_csr_row(x, i));
        weights[i] = (real)gdn_example_weight(data, gdn_csr_row(x, i));
    }
    double sum = 0;
    for (size_t i = 0; i < x->count; i += LANES) {
        const size_t count = x->count - i;
        const vreal weight = vector_load(weights + i), scaled = weight * (real)scale;
        const unit_losses unit =
            unit_losses_of(loss, vector_load_up_to(z + i, count), vector_load(targets + i));
        vector_store_up_to(z + i, scaled * unit.slope, count);
        if (rz)
            vector_store_up_to(rz + i, scaled * unit.curve * vector_load_up_to(rz + i, count),
                               count);
        sum += (double)vector_sum(weight * unit.value);
    }
    return sum;
}

static double losses(const gdn_loss *loss, const gdn_dataset *data, const gdn_csr_rows *x,
                     double scale, void *z, void *rz) {
    const size_t units = loss->units;
    if (units == 1)
        return column_losses(loss, data, x, scale, z, rz);
    double sum = 0;
    for (size_t i = 0; i < x->count; i++) {
        const size_t row = gdn_csr_row(x, i);
        const double weight = gdn_example_weight(data, row);
        sum += weight * row_loss(loss, data->labels ? data->labels[row] : 0,
                                 gdn_at(REAL_DTYPE, data->targets, row * units),
                                 (real)(scale * weight), (real *)z + i * units,
                                 gdn_at(REAL_DTYPE, rz, i * units));
    }
    return sum;
}

static void predictions(const gdn_model *model, size_t count, const void *z, void *y) {
    for (size_t i = 0; i < count; i++)
        row_predict(&model->loss, model->outputs, (const real *)z + i * model->loss.units,
                    (real *)y + i * model->outputs);
}

const gdn_csr_linear_kernels GDN_VARIANT(gdn_csr_linear) = {losses, online, predictions};
