#include "model/csr_linear.h"
#include "model/row_loss.h"

static double losses(const gdn_loss *loss, const gdn_dataset *data, const gdn_csr_rows *x,
                     double scale, void *z, void *rz) {
    const size_t units = loss->units;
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
