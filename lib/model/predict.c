/* Predictions for a dataset, and the classes and scores that follow from them. */
#include "model/model.h"

#include "model/schema.h"

#include <string.h>

gdn_status gdn_model_admit(const gdn_model *model, const gdn_dataset *data,
                           const gdn_engine **engine) {
    GDN_TRY(gdn_schema_admit(model->schema, data->encoded));
    return gdn_model_check_inputs(model, data, engine);
}

gdn_status gdn_model_predict(const gdn_model *model, const gdn_dataset *data, gdn_dtype dtype,
                             size_t n, void *y) {
    GDN_NEED(model);
    GDN_NEED(data);
    GDN_NEED(y);
    const gdn_engine *engine;
    GDN_TRY(gdn_model_admit(model, data, &engine));
    GDN_TRY(gdn_check_match("prediction", model->dtype, data->rows * model->outputs, dtype, n));
    return engine->predict(model, data, 0, data->rows, y);
}

/* One row's prediction, on its way to a class or a score. */
typedef struct {
    const gdn_model *model;
    const gdn_dataset *data;
    size_t row;
    void *y;
} prediction;

typedef void (*take_fn)(const prediction *one, void *result);

/* Hands over each row's prediction in turn, holding no more than a slab of them at a time. */
static gdn_status for_each_prediction(const gdn_model *model, const gdn_dataset *data,
                                      const gdn_engine *engine, take_fn take, void *result) {
    enum { SLAB_VALUES = 1 << 20 };
    const size_t slab = gdn_min_size(data->rows, SLAB_VALUES / model->outputs + 1);
    gdn_handle *scratch = gdn_scratch_create(model->handle.context);
    void *y =
        scratch ? gdn_own(scratch, slab * model->outputs, gdn_dtype_size(model->dtype)) : nullptr;
    gdn_status status = y ? GDN_OK : GDN_E_MEMORY;
    for (size_t first = 0; first < data->rows && status == GDN_OK; first += slab) {
        const size_t count = gdn_min_size(slab, data->rows - first);
        status = engine->predict(model, data, first, count, y);
        for (size_t i = 0; i < count && status == GDN_OK; i++)
            take(&(prediction){model, data, first + i, gdn_at(model->dtype, y, i * model->outputs)},
                 result);
    }
    gdn_release(scratch);
    return status;
}

static int32_t likeliest(const gdn_model *model, const void *y) {
    size_t best = 0;
    for (size_t j = 1; j < model->outputs; j++)
        if (gdn_element(model->dtype, y, j) > gdn_element(model->dtype, y, best))
            best = j;
    return (int32_t)best;
}

static void take_class(const prediction *one, void *labels) {
    ((int32_t *)labels)[one->row] = likeliest(one->model, one->y);
}

gdn_status gdn_model_classify(const gdn_model *model, const gdn_dataset *data, size_t rows,
                              int32_t *labels) {
    GDN_NEED(model);
    GDN_NEED(data);
    GDN_NEED(labels);
    const gdn_engine *engine;
    GDN_TRY(gdn_model_admit(model, data, &engine));
    if (!model->classes)
        return GDN_FAIL(GDN_E_ARGUMENT, "this %s model predicts numbers, not classes",
                        model->kind->kind.name);
    if (rows != data->rows)
        return GDN_FAIL(GDN_E_ARGUMENT,
                        "there is room for %zu labels, but the dataset has %zu rows", rows,
                        data->rows);
    return engine->classify ? engine->classify(model, data, labels)
                            : for_each_prediction(model, data, engine, take_class, labels);
}

static gdn_status score_accuracy(const gdn_model *model, const gdn_dataset *data, double *value) {
    gdn_handle *scratch = gdn_scratch_create(model->handle.context);
    int32_t *labels = scratch ? gdn_own(scratch, data->rows, sizeof *labels) : nullptr;
    const gdn_status status =
        labels ? gdn_model_classify(model, data, data->rows, labels) : GDN_E_MEMORY;
    if (status == GDN_OK) {
        size_t right = 0;
        for (size_t row = 0; row < data->rows; row++)
            right += labels[row] == data->labels[row];
        *value = (double)right / (double)data->rows;
    }
    gdn_release(scratch);
    return status;
}

/* y ← y − a row of CSR data. */
static void subtract_entries(const gdn_dataset *data, size_t row, void *y) {
    for (size_t i = (size_t)data->offsets[row]; i < (size_t)data->offsets[row + 1]; i++) {
        const size_t column = (size_t)data->indices[i];
        const double value = data->values ? gdn_element(data->dtype, data->values, i) : 1;
        gdn_set_element(data->dtype, y, column, gdn_element(data->dtype, y, column) - value);
    }
}

double gdn_model_score_row(const gdn_model *model, const gdn_dataset *data, size_t row, void *y) {
    if (model->classes)
        return likeliest(model, y) == data->labels[row];
    const gdn_vector_kernels *vector = gdn_vector_select(model->handle.context, model->dtype);
    const size_t n = model->outputs;
    const void *targets = model->kind->unsupervised ? data->x : data->targets;
    if (targets)
        return vector->distance2(n, y, gdn_at(model->dtype, targets, row * n)) / (double)n;
    subtract_entries(data, row, y);
    return vector->dot(n, y, y) / (double)n;
}

static void take_score(const prediction *one, void *sum) {
    *(double *)sum += gdn_model_score_row(one->model, one->data, one->row, one->y);
}

gdn_status gdn_model_check_metric(const gdn_model *model, const gdn_dataset *data,
                                  const char *metric) {
    const gdn_engine *engine;
    GDN_TRY(gdn_model_admit(model, data, &engine));
    GDN_TRY(gdn_model_check_outputs(model, data));
    const char *own = model->classes ? "accuracy" : "mse";
    if (strcmp(metric, own) != 0)
        return GDN_FAIL(GDN_E_ARGUMENT,
                        "a model that predicts %s has no metric '%.64s'; it has: %s",
                        model->classes ? "classes" : "numbers", metric, own);
    return GDN_OK;
}

gdn_status gdn_model_score(const gdn_model *model, const gdn_dataset *data, const char *metric,
                           double *value) {
    GDN_NEED(model);
    GDN_NEED(data);
    GDN_NEED(metric);
    GDN_NEED(value);
    GDN_TRY(gdn_model_check_metric(model, data, metric));
    if (model->classes)
        return score_accuracy(model, data, value);
    double sum = 0;
    GDN_TRY(for_each_prediction(model, data, gdn_model_engine(model, data), take_score, &sum));
    *value = sum / (double)data->rows;
    return GDN_OK;
}
