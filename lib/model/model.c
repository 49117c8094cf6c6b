/* The model handle: its shape, its weights and its state. */
#include "model/model.h"

#include "model/schema.h"

#include <string.h>

gdn_status gdn_model_add_segment(gdn_model *model, const char *name, size_t rows, size_t columns,
                                 bool bias) {
    /* Both sizes are below 2³¹, so neither the product nor the sum wraps. */
    if (gdn_check_shape(model->dtype, model->n + rows * columns) != GDN_OK)
        return GDN_FAIL(GDN_E_ARGUMENT, "%s: %s, at %zu x %zu, makes too many weights: %s",
                        model->kind->kind.name, name, rows, columns, gdn_last_error());
    gdn_segment *segment = &model->segments[model->segment_count++];
    *segment = (gdn_segment){.first = model->n, .rows = rows, .columns = columns, .bias = bias};
    gdn_text text = gdn_text_on(segment->name, sizeof segment->name);
    gdn_text_add(&text, "%s", name);
    model->n += rows * columns;
    return GDN_OK;
}

static void finish(void *handle) {
    gdn_release(((gdn_model *)handle)->schema);
}

/* Follows from the settings, dtype, inputs, outputs and classes. */
static gdn_status take_shape(gdn_model *model) {
    model->kind = gdn_model_kind_at(model->settings.kind);
    model->layers = 1;
    gdn_settings_format(&model->settings, model->spec);
    return model->kind->shape(model);
}

static gdn_status own_weights(gdn_model *model) {
    const size_t size = gdn_dtype_size(model->dtype);
    size_t widest = 0;
    for (size_t s = 0; s < model->segment_count; s++)
        widest = gdn_max_size(widest, model->segments[s].columns);
    for (size_t i = 0; i < GDN_COUNT(model->row); i++)
        GDN_OWN(model, model->row[i], widest * size + GDN_ROW_PADDING, 1);
    GDN_OWN(model, model->w, model->n, size);
    return GDN_OK;
}

static gdn_status build(gdn_model *model, const char *spec, const gdn_dataset *like) {
    GDN_TRY(gdn_settings_parse(&model->settings, &gdn_model_family, spec));
    const bool unsupervised = gdn_model_kind_at(model->settings.kind)->unsupervised;
    model->dtype = like->dtype;
    model->inputs = like->columns;
    model->classes = unsupervised ? 0 : like->classes;
    model->outputs = unsupervised ? like->columns : like->labels ? like->classes : like->outputs;
    if (model->outputs == 0)
        return GDN_FAIL(GDN_E_ARGUMENT, "%s: the dataset has neither labels nor targets",
                        gdn_settings_name(&model->settings));
    GDN_TRY(take_shape(model));
    GDN_TRY(own_weights(model));
    if (model->kind->draw)
        model->kind->draw(model, 0, model->w);
    return GDN_OK;
}

gdn_status gdn_model_create(gdn_context *context, const char *spec, const gdn_dataset *like,
                            gdn_model **out) {
    GDN_NEED_OUT(out);
    GDN_NEED(like);
    gdn_model *model = gdn_handle_create(context, sizeof *model, finish);
    if (!model)
        return GDN_E_MEMORY;
    GDN_HAND_OVER(build(model, spec, like), model, out);
}

void gdn_model_destroy(gdn_model *model) {
    gdn_release(model);
}

static size_t count_nonzero(const gdn_model *model) {
    size_t count = 0;
    for (size_t s = 0; s < model->segment_count; s++) {
        const gdn_segment *segment = &model->segments[s];
        for (size_t i = 0; !segment->bias && i < segment->rows * segment->columns; i++)
            count += gdn_element(model->dtype, model->w, segment->first + i) != 0;
    }
    return count;
}

gdn_status gdn_model_get(const gdn_model *model, const char *key, double *value) {
    GDN_NEED(model);
    GDN_NEED(key);
    const bool counting = strcmp(key, "nonzero_weights") == 0;
    const gdn_reading readings[] = {
        {"n", (double)model->n},
        {"dtype", model->dtype},
        {"inputs", (double)model->inputs},
        {"outputs", (double)model->outputs},
        {"classes", (double)model->classes},
        {"layers", (double)model->layers},
        {"segments", (double)model->segment_count},
        {"nonzero_weights", counting ? (double)count_nonzero(model) : 0},
        {}};
    return gdn_settings_get(&model->settings, readings, key, value);
}

const char *gdn_model_spec(const gdn_model *model) {
    return model ? model->spec : "";
}

gdn_status gdn_model_weights(gdn_model *model, gdn_dtype dtype, size_t n, void **w) {
    GDN_NEED_OUT(w);
    GDN_NEED(model);
    GDN_TRY(gdn_check_match("model", model->dtype, model->n, dtype, n));
    *w = model->w;
    return GDN_OK;
}

gdn_status gdn_model_segment(const gdn_model *model, size_t index, const char **name, size_t *first,
                             size_t *rows, size_t *columns, int32_t *is_bias) {
    GDN_NEED(model);
    return gdn_segment_describe(model->segments, model->segment_count, index, name, first, rows,
                                columns, is_bias);
}

/* Gives a model that is being read its shape, and room for the weights that the state holds. */
static gdn_status restore_shape(const gdn_state *state, gdn_model *model, size_t saved_n) {
    const bool unsupervised = gdn_model_kind_at(model->settings.kind)->unsupervised;
    if (model->inputs == 0 || model->outputs == 0 || model->classes == 1 ||
        (model->classes && model->classes != model->outputs) ||
        (unsupervised && (model->classes || model->outputs != model->inputs)))
        return GDN_FAIL(
            GDN_E_FORMAT, "a saved %s cannot have %zu inputs, %zu outputs and %zu classes",
            gdn_settings_name(&model->settings), model->inputs, model->outputs, model->classes);
    const gdn_status shaped = take_shape(model);
    if (shaped == GDN_E_ARGUMENT)
        return GDN_FAIL(GDN_E_FORMAT, "the saved model is impossible: %s", gdn_last_error());
    GDN_TRY(shaped);
    if (model->n != saved_n)
        return GDN_FAIL(GDN_E_FORMAT, "the saved model has %zu weights, but its shape has %zu",
                        saved_n, model->n);
    for (size_t s = 0; s < model->segment_count; s++) {
        const gdn_segment *segment = &model->segments[s];
        GDN_TRY(
            gdn_state_expect(state, segment->name, model->dtype, segment->rows * segment->columns));
    }
    return own_weights(model);
}

static gdn_status visit(gdn_state *state, gdn_model *model) {
    size_t n = model->n;
    GDN_TRY(gdn_visit_settings(state, &gdn_model_family, &model->settings));
    GDN_TRY(gdn_visit_shape(state, &model->dtype, &n));
    GDN_TRY(gdn_visit_size(state, "inputs", INT32_MAX, &model->inputs));
    GDN_TRY(gdn_visit_size(state, "outputs", INT32_MAX, &model->outputs));
    GDN_TRY(gdn_visit_size(state, "classes", INT32_MAX, &model->classes));
    if (state->reading)
        GDN_TRY(restore_shape(state, model, n));
    for (size_t s = 0; s < model->segment_count; s++) {
        const gdn_segment *segment = &model->segments[s];
        GDN_TRY(gdn_visit_matrix(state, segment->name, model->dtype, segment->rows,
                                 segment->columns, gdn_at(model->dtype, model->w, segment->first)));
    }
    return gdn_model_visit_schema(state, model);
}

gdn_status gdn_model_visit(gdn_state *state, gdn_model **model) {
    if (!state->reading)
        return visit(state, *model);
    *model = nullptr;
    gdn_model *made = gdn_handle_create(state->handle.context, sizeof *made, finish);
    if (!made)
        return GDN_E_MEMORY;
    GDN_HAND_OVER(visit(state, made), made, model);
}
