/* A model meets a dataset: the checks that they fit, and the objective that they make. */
#include "model/model.h"

#include <string.h>

gdn_status gdn_model_check_inputs(const gdn_model *model, const gdn_dataset *data,
                                  const gdn_engine **engine) {
    const char *name = model->kind->kind.name;
    if (data->dtype != model->dtype)
        return GDN_FAIL(GDN_E_ARGUMENT, "the model is %s, but the dataset is %s",
                        gdn_dtype_name(model->dtype), gdn_dtype_name(data->dtype));
    if (data->columns != model->inputs)
        return GDN_FAIL(GDN_E_ARGUMENT, "the model has %zu inputs, but the dataset has %zu columns",
                        model->inputs, data->columns);
    if (model->kind->sequences && !data->starts)
        return GDN_FAIL(GDN_E_ARGUMENT, "%s needs a dataset of sequences", name);
    *engine = gdn_model_engine(model, data);
    if (!*engine)
        return GDN_FAIL(GDN_E_ARGUMENT, "%s takes no %s data", name, data->x ? "dense" : "CSR");
    return GDN_OK;
}

gdn_status gdn_model_check_outputs(const gdn_model *model, const gdn_dataset *data) {
    if (model->classes && data->classes != model->classes)
        return GDN_FAIL(GDN_E_ARGUMENT,
                        "the model has %zu classes, but the dataset has labels for %zu",
                        model->classes, data->classes);
    if (!model->classes && !model->kind->unsupervised && data->outputs != model->outputs)
        return GDN_FAIL(GDN_E_ARGUMENT,
                        "the model has %zu outputs, but the dataset has targets for %zu",
                        model->outputs, data->outputs);
    return GDN_OK;
}

static void start(const gdn_objective *objective, uint64_t draw, void *w) {
    const gdn_model *model = ((const gdn_fit *)objective)->model;
    const size_t bytes = model->n * gdn_dtype_size(model->dtype);
    if (draw == 0)
        memmove(w, model->w, bytes);
    else if (model->kind->draw)
        model->kind->draw(model, draw, w);
    else
        memset(w, 0, bytes);
}

static int32_t label(const gdn_objective *objective, size_t example) {
    return ((const gdn_fit *)objective)->data->labels[example];
}

static void finish(void *handle) {
    gdn_fit *fit = handle;
    gdn_objective_finish(fit);
    gdn_release(fit->model);
    gdn_release(fit->data);
}

static gdn_status check_trainable(const gdn_model *model, const gdn_dataset *data) {
    GDN_TRY(gdn_model_check_outputs(model, data));
    if (data->starts && !model->kind->sequences)
        return GDN_FAIL(GDN_E_ARGUMENT,
                        "%s takes rows one at a time, but the dataset has sequences",
                        model->kind->kind.name);
    if (model->classes && data->first_unknown < data->rows)
        return GDN_FAIL(GDN_E_ARGUMENT, "row %zu has the unknown label -1, so it has no loss",
                        data->first_unknown);
    return GDN_OK;
}

gdn_status gdn_model_objective(gdn_model *model, gdn_dataset *data, gdn_objective **out) {
    GDN_NEED_OUT(out);
    GDN_NEED(model);
    GDN_NEED(data);
    const gdn_engine *engine;
    GDN_TRY(gdn_model_check_inputs(model, data, &engine));
    GDN_TRY(check_trainable(model, data));
    gdn_fit *fit = gdn_objective_allocate(model->handle.context, sizeof *fit, nullptr, finish);
    if (!fit)
        return GDN_E_MEMORY;
    fit->model = gdn_retain(model);
    fit->data = gdn_retain(data);
    fit->methods =
        (gdn_objective_methods){.open = engine->open,
                                .evaluate = engine->evaluate,
                                .find_support = engine->find_support,
                                .descend = engine->descend,
                                .start = start,
                                .label = model->classes && !data->starts ? label : nullptr};
    gdn_objective *objective = &fit->objective;
    objective->methods = &fit->methods;
    objective->dtype = model->dtype;
    objective->n = model->n;
    objective->examples = data->examples;
    objective->abilities = GDN_GRADIENT | GDN_HV | GDN_GAUSS_NEWTON | GDN_NORMS | GDN_THREAD_SAFE;
    objective->mean_weight = data->weights ? 1 / data->weight_scale : 0;
    objective->segments = model->segments;
    objective->segment_count = model->segment_count;
    GDN_HAND_OVER(engine->prepare ? engine->prepare(fit) : GDN_OK, objective, out);
}
