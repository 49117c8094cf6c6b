/* Running a network forward: predictions and activations, for a dataset or for one row. */
#include "base/float_mode.h"
#include "model/pass.h"
#include "model/schema.h"

typedef struct {
    gdn_workspace *spaces;
    size_t share_count;
    size_t layer, width; /* as the kernel takes it, and a row's values in y */
    size_t first, count;
    void *y;
} inference;

static gdn_status infer_share(void *argument, size_t index, size_t) {
    const inference *job = argument;
    const gdn_workspace *space = &job->spaces[index];
    const size_t end = job->count * (index + 1) / job->share_count;
    const gdn_float_mode caller = gdn_float_enter();
    for (size_t i = job->count * index / job->share_count; i < end; i += space->chunk)
        gdn_pass_select(space->model)
            ->infer(space, job->layer, job->first + i, gdn_min_size(space->chunk, end - i),
                    gdn_at(space->model->dtype, job->y, i * job->width));
    gdn_float_leave(caller);
    return GDN_OK;
}

static gdn_status infer_in(gdn_handle *scratch, const gdn_model *model, const gdn_dataset *data,
                           inference *job) {
    job->share_count = gdn_shares_of(model, job->count, false);
    GDN_OWN(scratch, job->spaces, job->share_count, sizeof *job->spaces);
    for (size_t s = 0; s < job->share_count; s++)
        GDN_TRY(gdn_workspace_open(&job->spaces[s], scratch, model, data, 0, job->count));
    return gdn_parallel(model->handle.context, job->share_count, infer_share, job);
}

static gdn_status infer(const gdn_model *model, const gdn_dataset *data, inference job) {
    gdn_handle *scratch = gdn_scratch_create(model->handle.context);
    const gdn_status status = scratch ? infer_in(scratch, model, data, &job) : GDN_E_MEMORY;
    gdn_release(scratch);
    return status;
}

gdn_status gdn_network_predict(const gdn_model *model, const gdn_dataset *data, size_t first,
                               size_t count, void *y) {
    return infer(model, data,
                 (inference){.width = model->outputs, .first = first, .count = count, .y = y});
}

static gdn_status check_layered(const gdn_model *model) {
    if (!model->network)
        return GDN_FAIL(GDN_E_ARGUMENT, "%s works on whole sequences; use gdn_model_predict",
                        model->kind->kind.name);
    return GDN_OK;
}

gdn_status gdn_model_activations(const gdn_model *model, const gdn_dataset *data, size_t layer,
                                 gdn_dtype dtype, size_t n, void *y) {
    GDN_NEED(model);
    GDN_NEED(data);
    GDN_NEED(y);
    GDN_TRY(check_layered(model));
    const gdn_engine *engine;
    GDN_TRY(gdn_model_admit(model, data, &engine));
    if (layer < 1 || layer > model->layers)
        return GDN_FAIL(GDN_E_ARGUMENT, "there is no layer %zu; the model has layers 1 to %zu",
                        layer, model->layers);
    const size_t units = model->network->layers[layer - 1].units;
    GDN_TRY(gdn_check_match("layer's output", model->dtype, data->rows * units, dtype, n));
    return infer(model, data,
                 (inference){.layer = layer, .width = units, .count = data->rows, .y = y});
}

gdn_status gdn_model_forward_row(gdn_model *model, const void *x, void *y) {
    GDN_TRY(check_layered(model));
    const gdn_float_mode caller = gdn_float_enter();
    gdn_pass_select(model)->infer_row(model, x, y);
    gdn_float_leave(caller);
    return GDN_OK;
}

gdn_status gdn_model_predict_row(gdn_model *model, gdn_dtype dtype, size_t inputs, const void *x,
                                 size_t outputs, void *y) {
    GDN_NEED(model);
    GDN_NEED(x);
    GDN_NEED(y);
    GDN_TRY(gdn_check_match("model's input", model->dtype, model->inputs, dtype, inputs));
    GDN_TRY(gdn_check_match("prediction", model->dtype, model->outputs, dtype, outputs));
    GDN_TRY(gdn_schema_admit(model->schema, false));
    GDN_TRY(gdn_check_finite(model->handle.context, "x", dtype, inputs, x));
    return gdn_model_forward_row(model, x, y);
}
