#include "choose.h"

#include "console.h"
#include "figures.h"
#include "progress.h"
#include "run.h"
#include "score.h"
#include "spec.h"

#include <stdlib.h>

/* In gdn's own search, a network must have less than this share of a linear model's loss. */
static constexpr double NETWORK_MARGIN = 0.97;

/* The loss that a model's spec stands for, with its parameter. */
static const char *loss_of(const char *model, const data_file *data) {
    const char *loss = spec_value(model, "loss"), *delta = spec_value(model, "delta");
    if (!loss || spec_is(loss, "auto"))
        return data->classes && !spec_is(model, "linear") ? "logistic" : "squared";
    return delta ? formatted("%s %s", loss, delta) : loss;
}

static bool share_a_loss(const candidates *list, const data_file *data) {
    const char *first = loss_of(list->settings->model, data);
    for (size_t i = 1; i < list->count; i++)
        if (strcmp(loss_of(list->settings[i].model, data), first) != 0)
            return false;
    return true;
}

/* Returns the held-out loss or, failing `by_loss`, error. It is infinite if a fold diverges. */
static double cross_validate(arguments settings, size_t folds, const data_file *data, bool by_loss,
                             json_t *scores) {
    settings.holdout = settings.patience = settings.noise = settings.xi_every = nullptr;
    training_run run = run_open(&settings, data);
    run_start(&run);
    predictor members = {run.model};
    const char *spec = formatted("folds members=%zu seed=%s", folds, seed_of(&settings));
    const gdn_status status = gdn_ensemble_create(run.trainer, spec, &members.bag);
    double loss = INFINITY;
    if (status == GDN_E_NONFINITE) {
        const char *keys[] = {"cv_loss", "standard_error",
                              data->classes ? "cv_accuracy" : "cv_mse"};
        for (size_t i = 0; i < COUNT(keys); i++)
            record_set(scores, keys[i], json_null());
    } else {
        require(status);
        const double error = score_held_out(&members, data, "cv", scores);
        loss = by_loss ? ensemble_figure(members.bag, "held_out_loss") : error;
    }
    gdn_ensemble_destroy(members.bag);
    run_close(&run);
    return loss;
}

/* The options that all candidates have alike. */
static arguments shared_by(const candidates *list) {
    arguments shared = {};
    const option *next;
    for (size_t i = 0; (next = option_at(i)); i++) {
        const char *value = option_get(&list->settings[0], next);
        for (size_t c = 1; value && c < list->count; c++) {
            const char *other = option_get(&list->settings[c], next);
            value = other && strcmp(other, value) == 0 ? value : nullptr;
        }
        if (value)
            option_set(&shared, next, value);
    }
    return shared;
}

static void report(const candidates *list, size_t index, json_t *scores) {
    const arguments *settings = &list->settings[index], shared = shared_by(list);
    json_t *line = json_copy(scores);
    record_text(line, "options", arguments_spell(settings, list->count > 1 ? &shared : nullptr));
    if (settings->json) {
        record_print(line);
    } else {
        record_print_row(line, index == 0);
        if (index + 1 == list->count)
            putchar('\n');
    }
    flush_output();
    json_decref(line);
}

arguments choose_settings(const candidates *list, const data_file *data, json_t *result) {
    if (list->folds > input_examples(data))
        die_usage("--folds %zu needs as many examples, but there are %zu", list->folds,
                  input_examples(data));
    const arguments *best = list->settings;
    double lowest = INFINITY;
    const bool by_loss = share_a_loss(list, data);
    if (!by_loss)
        note("the models have different losses, so they are compared by %s",
             data->classes ? "accuracy" : "mse");
    progress_bar bar = progress_open(best->quiet);
    for (size_t i = 0; list->folds && i < list->count; i++) {
        const arguments *settings = &list->settings[i];
        progress_draw(&bar, (double)i / (double)list->count, "cross-validating");
        json_t *scores = record_create();
        const double loss = cross_validate(*settings, list->folds, data, by_loss, scores);
        const bool more_complex = list->automatic && strcmp(settings->model, best->model) != 0;
        if (loss < lowest * (more_complex ? NETWORK_MARGIN : 1)) {
            best = settings;
            lowest = loss;
            json_object_update(result, scores);
        }
        if (!list->automatic && !settings->quiet)
            report(list, i, scores);
        json_decref(scores);
    }
    if (list->folds && lowest == INFINITY) {
        note("every candidate diverged; lower lr, add clip=1 to --optimizer, or --standardize");
        exit(EXIT_DIVERGED);
    }
    return *best;
}
