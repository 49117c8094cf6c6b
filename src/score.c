#include "score.h"

#include "console.h"
#include "figures.h"

#include <gdn/chunks.h>

#include <stdlib.h>

static bool scales_targets(const gdn_model *model) {
    return schema_figure(gdn_model_schema(model), "target_scale") == 1;
}

void *score_predict(const predictor *source, const data_file *data) {
    const size_t outputs = (size_t)model_figure(source->model, "outputs");
    const size_t n = data->rows * outputs;
    void *y = allocate(n, value_size(data->dtype));
    if (source->bag)
        require(gdn_ensemble_predict(source->bag, source->model, data->dataset, data->dtype, n, y));
    else
        require(gdn_model_predict(source->model, data->dataset, data->dtype, n, y));
    if (scales_targets(source->model))
        require(gdn_schema_unscale_targets(gdn_model_schema(source->model), data->dtype, data->rows,
                                           outputs, y));
    return y;
}

static double score(const predictor *source, const data_file *data, const char *metric) {
    double value;
    if (source->bag)
        require(gdn_ensemble_score(source->bag, source->model, data->dataset, metric, &value));
    else
        require(gdn_model_score(source->model, data->dataset, metric, &value));
    return value;
}

static double unscaled_mse(const predictor *source, const data_file *data) {
    const size_t n = data->rows * data->outputs, size = value_size(data->dtype);
    void *y = score_predict(source, data),
         *truth = memcpy(allocate(n, size), data->targets, n * size);
    require(gdn_schema_unscale_targets(gdn_model_schema(source->model), data->dtype, data->rows,
                                       data->outputs, truth));
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += pow(value_at(data->dtype, y, i) - value_at(data->dtype, truth, i), 2);
    free(y), free(truth);
    return sum / (double)n;
}

void score_test(const predictor *source, const data_file *test, json_t *record) {
    if (model_figure(source->model, "classes") == 0) {
        record_number(record, "test_mse",
                      scales_targets(source->model) ? unscaled_mse(source, test)
                                                    : score(source, test, "mse"));
        return;
    }
    record_number(record, "test_accuracy", score(source, test, "accuracy"));
    if (!test->starts || source->bag)
        return;
    double f1;
    const gdn_status status =
        gdn_model_score_chunks(source->model, test->dataset, 0, nullptr, nullptr, nullptr, &f1);
    if (status == GDN_E_UNDEFINED) /* the labels do not mark chunks */
        return;
    require(status);
    record_number(record, "test_f1", f1);
}

double score_held_out(const predictor *source, const data_file *data, const char *prefix,
                      json_t *record) {
    record_number(record, formatted("%s_loss", prefix),
                  ensemble_figure(source->bag, "held_out_loss"));
    record_number(record, "standard_error", ensemble_figure(source->bag, "held_out_error"));
    const bool classifies = model_figure(source->model, "classes") > 0;
    const char *metric = classifies ? "accuracy" : "mse";
    double scale = 1, value;
    require(gdn_ensemble_score_held_out(source->bag, source->model, data->dataset, metric, &value));
    /* The mean over several scaled targets cannot be put back into their several units. */
    if (scales_targets(source->model) && data->outputs > 1)
        return value;
    if (scales_targets(source->model))
        require(gdn_schema_read(gdn_model_schema(source->model), "target_scale", 1, &scale));
    record_number(record, formatted("%s_%s", prefix, metric), value * scale * scale);
    return classifies ? 1 - value : value;
}
