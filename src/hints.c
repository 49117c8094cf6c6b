#include "hints.h"

#include "console.h"
#include "figures.h"
#include "spec.h"

#include <strings.h>

static bool is_named(const char *name, const char *names) {
    const char *next;
    for (size_t i = 0; (next = spec_part(names, "|", i)); i++)
        if (strcasecmp(name, next) == 0)
            return true;
    return false;
}

static bool counts_rows(const data_file *data, size_t input) {
    const double first = value_at(data->dtype, data->x, input);
    size_t row = 1;
    while (row < data->rows &&
           value_at(data->dtype, data->x, row * data->inputs + input) == first + (double)row)
        row++;
    return row == data->rows;
}

void hint_on_columns(const arguments *settings, const data_file *data) {
    static const char label_names[] = "label|class|target", number_names[] = "id|index|row|no";
    if (schema_figure(data->schema, "header") != 1)
        return;
    const char *label = gdn_schema_name(data->schema, GDN_NAMES_TARGETS, 0), *name;
    const bool by_default =
        label && !settings->label && !settings->labels && !is_named(label, label_names);
    for (size_t i = 0; (name = gdn_schema_name(data->schema, GDN_NAMES_COLUMNS, i)); i++) {
        if (by_default && is_named(name, label_names))
            note("the label is the last column, '%.60s', and '%s' is an input; --label %s predicts "
                 "that instead",
                 label, name, name);
        const int32_t input = gdn_schema_find_input(data->schema, i, nullptr);
        if (input >= 0 && counts_rows(data, (size_t)input) && is_named(name, number_names))
            note("the column '%s' only numbers the rows, which gives sorted labels away; --ignore "
                 "%s leaves it out",
                 name, name);
    }
}

void hint_on_scaling(const training_run *run) {
    const arguments *settings = run->settings;
    if (!settings->standardize && !settings->no_standardize && data_looks_unscaled(run->data))
        note("the columns differ in scale or lie far from 0, which slows descent; "
             "--standardize mends that");
}

void hint_on_speed(const training_run *run) {
    const arguments *settings = run->settings;
    const size_t examples = input_examples(run->data);
    const double step_cost = run_example_cost(run) * (double)run_batch_size(settings, examples);
    if (gdn_trainer_optimizer(run->trainer) && run_can_be_lazy(settings, run->data) &&
        trainer_figure(run->trainer, "sparse_steps") == 0 &&
        !spec_value(settings->optimizer, "sparse") && model_figure(run->model, "n") > step_cost)
        note("each step of %s updates all %s weights; sparse=lazy in --optimizer is the fast "
             "choice, and updates only those that a batch touches",
             spec_kind(settings->optimizer), with_separators(model_figure(run->model, "n")));
}
