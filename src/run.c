#include "run.h"

#include "console.h"
#include "figures.h"
#include "spec.h"

#include <stdlib.h>

bool run_uses_solver(const arguments *settings) {
    return spec_is_of(settings->optimizer, "solver");
}

bool run_regularizes_only(const arguments *settings, const char *kinds) {
    const char *spec;
    for (size_t i = 0; (spec = spec_part(settings->regularizer, REGULARIZER_SEPARATOR, i)); i++)
        if (!spec_is(spec, kinds) && !spec_is(spec, "none"))
            return false;
    return true;
}

bool run_can_be_lazy(const arguments *settings, const data_file *data) {
    return data->offsets && spec_is(settings->model, "linear|logistic|crf") &&
           !spec_is(settings->batch, "full") &&
           run_regularizes_only(settings, "l1|l2|weight_decay");
}

size_t run_batch_size(const arguments *settings, size_t examples) {
    if (!settings->batch || spec_is(settings->batch, "full"))
        return examples;
    const size_t size = whole_or(settings->batch, 0);
    return size < examples ? size : examples;
}

void *run_weights(gdn_model *model) {
    void *w;
    require(gdn_model_weights(model, (gdn_dtype)model_figure(model, "dtype"),
                              (size_t)model_figure(model, "n"), &w));
    return w;
}

double run_example_cost(const training_run *run) {
    const data_file *data = run->data;
    const double values = (double)input_values(data) / (double)input_examples(data);
    return fmax(1, values) * model_figure(run->model, "n") / fmax(1, (double)data->inputs);
}

/* Each class gives its share, at random rows. */
static void hold_out(training_run *run) {
    const data_file *data = run->data;
    const size_t examples = input_examples(data), seed = whole_or(seed_of(run->settings), 0);
    const double share = strtod(run->settings->holdout, nullptr);
    const bool by_class = data->labels && !data->starts;
    size_t *left = allocate(data->classes + 1, sizeof *left);
    size_t *wanted = allocate(data->classes + 1, sizeof *wanted);
    for (size_t i = 0; i < examples; i++)
        left[by_class ? data->labels[i] : 0]++;
    for (size_t c = 0; c <= data->classes; c++)
        wanted[c] = (size_t)round(share * (double)left[c]);

    /* Knuth's selection sampling. POSIX fixes the sequence that erand48 gives. */
    unsigned short state[3] = {seed >> 32 ^ 0x330e, seed & 0xffff, seed >> 16 & 0xffff};
    size_t *kept = allocate(examples, sizeof *kept), *held = allocate(examples, sizeof *held);
    size_t kept_count = 0, held_count = 0;
    for (size_t i = 0; i < examples; i++) {
        const size_t c = by_class ? (size_t)data->labels[i] : 0;
        if (erand48(state) * (double)left[c]-- < (double)wanted[c]) {
            held[held_count++] = i;
            wanted[c]--;
        } else {
            kept[kept_count++] = i;
        }
    }
    if (kept_count == 0 || held_count == 0)
        die_usage("--holdout %s of %zu examples leaves none to %s on", run->settings->holdout,
                  examples, held_count ? "train" : "validate");
    gdn_objective *whole = run->objective;
    require(gdn_objective_subset(whole, kept_count, kept, &run->objective));
    require(gdn_objective_subset(whole, held_count, held, &run->validation));
    gdn_objective_destroy(whole);
    free(left), free(wanted), free(kept), free(held);
}

training_run run_open(const arguments *settings, const data_file *data) {
    training_run run = {settings, data};
    const char *spec = settings->model;
    if (spec_is(spec, "mlp|autoencoder"))
        spec = spec_with(spec, "seed", seed_of(settings));
    require(gdn_model_create(data->context, spec, data->dataset, &run.model));
    require(gdn_model_set_schema(run.model, data->schema));
    require(gdn_model_objective(run.model, data->dataset, &run.objective));
    if (settings->holdout)
        hold_out(&run);
    return run;
}

gdn_objective *run_objective_on(gdn_model *model, data_file *data) {
    const size_t examples = input_examples(data);
    size_t *known = allocate(examples, sizeof *known), count = 0;
    for (size_t i = 0, row = 0; i < examples; i++) {
        bool has_loss = true;
        for (; row < (data->starts ? (size_t)data->starts[i + 1] : i + 1); row++)
            if (data->labels && data->labels[row] < 0) {
                data->labels[row] = 0;
                has_loss = false;
            }
        if (has_loss)
            known[count++] = i;
    }
    if (count == 0)
        die("no example has a label that training had, so there is no loss to measure");
    gdn_objective *all, *part;
    if (count < examples)
        require(gdn_dataset_set_labels(data->dataset, data->classes, data->rows, data->labels));
    require(gdn_model_objective(model, data->dataset, &all));
    if (count < examples) {
        require(gdn_objective_subset(all, count, known, &part));
        gdn_objective_destroy(all);
        all = part;
    }
    free(known);
    return all;
}

static const char *trainer_spec(const arguments *settings) {
    const char *words[][2] = {
        {"epochs", settings->epochs},
        {"batch", settings->batch},
        {"order", settings->order},
        {"patience", settings->patience},
        {"seed", seed_of(settings)},
        {"noise", settings->noise && !run_uses_solver(settings) ? "1" : nullptr},
        {"xi_every", settings->xi_every}};
    const char *spec = settings->trainer ? settings->trainer : "";
    for (size_t i = 0; i < COUNT(words); i++) {
        if (spec_value(settings->trainer, words[i][0]))
            die_usage("%s has an option of its own; leave it out of --trainer", words[i][0]);
        if (words[i][1])
            spec = spec_with(spec, words[i][0], words[i][1]);
    }
    return spec;
}

void run_start(training_run *run) {
    const arguments *settings = run->settings;
    gdn_context *context = run->data->context;
    require(gdn_trainer_create(context, trainer_spec(settings), settings->optimizer, run->objective,
                               &run->trainer));
    const char *spec;
    for (size_t i = 0; (spec = spec_part(settings->regularizer, REGULARIZER_SEPARATOR, i)); i++) {
        if (spec_is(spec, "none"))
            continue;
        gdn_regularizer *regularizer;
        require(gdn_regularizer_create(context, spec, &regularizer));
        require(gdn_trainer_regularize(run->trainer, regularizer));
        gdn_regularizer_destroy(regularizer);
    }
    if (run->validation)
        require(gdn_trainer_set_validation(run->trainer, run->validation));
}

void run_close(training_run *run) {
    gdn_trainer_destroy(run->trainer);
    gdn_objective_destroy(run->validation);
    gdn_objective_destroy(run->objective);
    gdn_model_destroy(run->model);
    *run = (training_run){};
}
