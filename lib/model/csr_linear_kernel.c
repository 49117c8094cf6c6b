#include "kernel/lanes.h"
#include "model/csr_linear.h"
#include "model/row_loss.h"
#include "model/unit_loss.h"

/* The y of a row's only output. */
GDN_INLINE real target_of(const gdn_loss *loss, const gdn_dataset *data, size_t row) {
    const real classes[] = {label_target(loss, 0, 0), label_target(loss, 1, 0)};
    return data->labels ? classes[data->labels[row]] : ((const real *)data->targets)[row];
}

/* An online step waits for this, so its values go straight into registers and back. */
static double lone_loss(const gdn_loss *loss, const gdn_dataset *data, size_t row, double scale,
                        real *z, real *rz) {
    const double weight = gdn_example_weight(data, row);
    const unit_losses unit =
        unit_losses_of(loss, vector_of(*z), vector_of(target_of(loss, data, row)));
    *z = (real)(scale * weight) * unit.slope[0];
    if (rz)
        *rz *= (real)(scale * weight) * unit.curve[0];
    return weight * (double)unit.value[0];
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
        return x->count == 1 ? lone_loss(loss, data, gdn_csr_row(x, 0), scale, z, rz)
                             : column_losses(loss, data, x, scale, z, rz);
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

const gdn_csr_linear_kernels GDN_VARIANT(gdn_csr_linear) = {losses, predictions};
