/* A model with its schema: attaching one, saving it, and predicting from raw values. */
#include "model/model.h"
#include "model/schema.h"

gdn_status gdn_dataset_mark_encoded(gdn_dataset *dataset) {
    GDN_NEED(dataset);
    dataset->encoded = true;
    return GDN_OK;
}

static gdn_status check_fit(const gdn_model *model, const gdn_schema *schema) {
    const size_t labels = schema->lists[GDN_NAMES_LABELS].count;
    const size_t targets = schema->lists[GDN_NAMES_TARGETS].count;
    if (schema->inputs != model->inputs)
        return GDN_FAIL(GDN_E_ARGUMENT, "the schema has %zu inputs, but the model has %zu",
                        schema->inputs, model->inputs);
    if (labels && labels != model->classes)
        return GDN_FAIL(GDN_E_ARGUMENT, "the schema has %zu labels, but the model has %zu classes",
                        labels, model->classes);
    if (targets && !model->classes && targets != model->outputs)
        return GDN_FAIL(GDN_E_ARGUMENT, "the schema has %zu targets, but the model has %zu outputs",
                        targets, model->outputs);
    if (model->classes && (schema->arrays[GDN_TARGET_CENTRE] || schema->arrays[GDN_TARGET_SCALE]))
        return GDN_FAIL(GDN_E_ARGUMENT,
                        "the schema scales targets, but the model predicts classes");
    return GDN_OK;
}

gdn_status gdn_model_set_schema(gdn_model *model, const gdn_schema *schema) {
    GDN_NEED(model);
    if (schema)
        GDN_TRY(check_fit(model, schema));
    gdn_schema *previous = model->schema;
    model->schema = gdn_retain(schema);
    gdn_release(previous);
    return GDN_OK;
}

const gdn_schema *gdn_model_schema(const gdn_model *model) {
    return model ? model->schema : nullptr;
}

gdn_status gdn_model_visit_schema(gdn_state *state, gdn_model *model) {
    if (state->reading ? !gdn_state_find(state, "schema.spec") : !model->schema)
        return GDN_OK;
    GDN_VISIT_WITHIN(state, "schema", gdn_schema_visit(state, &model->schema));
    if (state->reading && check_fit(model, model->schema) != GDN_OK)
        return GDN_FAIL(GDN_E_FORMAT, "the saved model is wrong: %s", gdn_last_error());
    return GDN_OK;
}

gdn_status gdn_model_predict_raw(gdn_model *model, size_t columns, const double *numbers,
                                 const char *const *texts, size_t outputs, double *y) {
    GDN_NEED(model);
    GDN_NEED(y);
    const gdn_dtype dtype = model->dtype;
    GDN_TRY(gdn_check_match("prediction", dtype, model->outputs, dtype, outputs));
    if (!model->raw_scratch)
        GDN_OWN(model, model->raw_scratch, model->inputs + outputs, gdn_dtype_size(dtype));
    void *x = model->raw_scratch, *scaled_y = gdn_at(dtype, x, model->inputs);

    const gdn_schema *schema = model->schema;
    gdn_schema plain;
    if (!schema) {
        plain = (gdn_schema){.columns = model->inputs, .inputs = model->inputs, .unit = 1};
        schema = &plain;
    }
    GDN_TRY(gdn_schema_encode(schema, columns, numbers, texts, dtype, model->inputs, x));
    GDN_TRY(gdn_check_finite(model->handle.context, "the encoded row", dtype, model->inputs, x));
    GDN_TRY(gdn_model_forward_row(model, x, scaled_y));
    for (size_t i = 0; i < outputs; i++)
        y[i] = gdn_element(dtype, scaled_y, i);
    return gdn_schema_unscale_targets(schema, GDN_F64, 1, outputs, y);
}
