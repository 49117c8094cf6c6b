/* Predicting with an ensemble of built-in models: the mean of its members' predictions. */
#include "model/model.h"
#include "train/ensemble.h"

#include <string.h>

/* The votes cast so far on each row of a dataset. */
typedef struct {
    gdn_handle handle;
    const gdn_ensemble *ensemble;
    gdn_model *model;
    const gdn_dataset *data;
    void *ballot;     /* one member's predictions */
    void *mean;       /* rows × outputs */
    uint32_t *votes;  /* for each example */
    uint32_t *counts; /* how often the member trained on each; all 0 if every member votes */
} vote;

static size_t first_row(const gdn_dataset *data, size_t example) {
    return data->starts ? (size_t)data->starts[example] : example;
}

static gdn_status cast(vote *self, size_t member) {
    gdn_model *model = self->model;
    const gdn_dataset *data = self->data;
    const gdn_dtype dtype = model->dtype;
    void *own = model->w;
    model->w = gdn_ensemble_member(self->ensemble, member);
    const gdn_status status =
        gdn_model_predict(model, data, dtype, data->rows * model->outputs, self->ballot);
    model->w = own;
    GDN_TRY(status);

    const gdn_vector_kernels *vector = gdn_vector_select(self->handle.context, dtype);
    for (size_t i = 0; i < data->examples; i++) {
        if (self->counts[i] > 0)
            continue;
        const double share = 1.0 / ++self->votes[i];
        const size_t first = first_row(data, i) * model->outputs;
        void *mean = gdn_at(dtype, self->mean, first);
        vector->combine(first_row(data, i + 1) * model->outputs - first, share,
                        gdn_at(dtype, self->ballot, first), 1 - share, mean, mean);
    }
    return GDN_OK;
}

static gdn_status cast_all(vote *self, bool held_out) {
    const gdn_dataset *data = self->data;
    const size_t row_size = self->model->outputs * gdn_dtype_size(self->model->dtype);
    GDN_OWN(self, self->ballot, data->rows, row_size);
    GDN_OWN(self, self->mean, data->rows, row_size);
    GDN_OWN(self, self->votes, data->examples, sizeof *self->votes);
    GDN_OWN(self, self->counts, data->examples, sizeof *self->counts);
    for (size_t member = 0; member < self->ensemble->members; member++) {
        if (held_out)
            gdn_ensemble_counts(self->ensemble, member, self->counts);
        GDN_TRY(cast(self, member));
    }
    return GDN_OK;
}

static gdn_status hold_vote(const gdn_ensemble *ensemble, gdn_model *model, const gdn_dataset *data,
                            bool held_out, vote **out) {
    GDN_TRY(gdn_check_match("ensemble", ensemble->dtype, ensemble->n, model->dtype, model->n));
    if (held_out && data->examples != ensemble->examples)
        return GDN_FAIL(GDN_E_ARGUMENT,
                        "the ensemble was trained on %zu examples, not on these %zu",
                        ensemble->examples, data->examples);
    vote *self = gdn_handle_create(ensemble->handle.context, sizeof *self, nullptr);
    if (!self)
        return GDN_E_MEMORY;
    self->ensemble = ensemble;
    self->model = model;
    self->data = data;
    GDN_HAND_OVER(cast_all(self, held_out), self, out);
}

gdn_status gdn_ensemble_predict(const gdn_ensemble *ensemble, gdn_model *model,
                                const gdn_dataset *data, gdn_dtype dtype, size_t n, void *y) {
    GDN_NEED(ensemble);
    GDN_NEED(model);
    GDN_NEED(data);
    GDN_NEED(y);
    GDN_TRY(gdn_check_match("prediction", model->dtype, data->rows * model->outputs, dtype, n));
    vote *result;
    GDN_TRY(hold_vote(ensemble, model, data, false, &result));
    memcpy(y, result->mean, n * gdn_dtype_size(dtype));
    gdn_release(result);
    return GDN_OK;
}

static gdn_status score(const gdn_ensemble *ensemble, gdn_model *model, const gdn_dataset *data,
                        bool held_out, const char *metric, double *value) {
    GDN_NEED(ensemble);
    GDN_NEED(model);
    GDN_NEED(data);
    GDN_NEED(metric);
    GDN_NEED(value);
    GDN_TRY(gdn_model_check_metric(model, data, metric));
    vote *result;
    GDN_TRY(hold_vote(ensemble, model, data, held_out, &result));
    double sum = 0;
    size_t rows = 0;
    for (size_t i = 0; i < data->examples; i++) {
        if (result->votes[i] == 0)
            continue;
        for (size_t row = first_row(data, i); row < first_row(data, i + 1); row++, rows++)
            sum += gdn_model_score_row(model, data, row,
                                       gdn_at(model->dtype, result->mean, row * model->outputs));
    }
    gdn_release(result);
    if (rows == 0)
        return GDN_FAIL(GDN_E_UNDEFINED, "%s is undefined: no member left an example out", metric);
    *value = sum / (double)rows;
    return GDN_OK;
}

gdn_status gdn_ensemble_score(const gdn_ensemble *ensemble, gdn_model *model,
                              const gdn_dataset *data, const char *metric, double *value) {
    return score(ensemble, model, data, false, metric, value);
}

gdn_status gdn_ensemble_score_held_out(const gdn_ensemble *ensemble, gdn_model *model,
                                       const gdn_dataset *data, const char *metric, double *value) {
    return score(ensemble, model, data, true, metric, value);
}
