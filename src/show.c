/* gdn show: a model's settings, and its largest weights by name. */
#include "commands.h"
#include "console.h"
#include "figures.h"
#include "names.h"
#include "saved.h"

#include <stdlib.h>

enum { USUAL_TOP = 20, MOST_NAMES = 30 };

typedef struct {
    double value;
    size_t segment, row, column;
} weight;

/* The `most` largest weights seen. It has room for twice that, and is cut back when full. */
typedef struct {
    weight *weights;
    size_t count, most;
    double floor;
} ranking;

static int compare_weights(const void *one, const void *other) {
    const weight *a = one, *b = other;
    if (fabs(a->value) != fabs(b->value))
        return fabs(a->value) < fabs(b->value) ? 1 : -1;
    return a->row != b->row ? (a->row > b->row) - (a->row < b->row)
                            : (a->column > b->column) - (a->column < b->column);
}

static void cut_back(ranking *top) {
    qsort(top->weights, top->count, sizeof *top->weights, compare_weights);
    if (top->count > top->most) {
        top->floor = fabs(top->weights[top->most].value);
        top->count = top->most;
    }
}

static void consider(ranking *top, weight next) {
    if (!(fabs(next.value) > top->floor))
        return;
    top->weights[top->count++] = next;
    if (top->count > 2 * top->most)
        cut_back(top);
}

/* A bag's linear members are shown as their mean, and its networks by the first of them. */
static double *weights_of(const predictor *source) {
    const size_t n = (size_t)model_figure(source->model, "n");
    const gdn_dtype dtype = (gdn_dtype)model_figure(source->model, "dtype");
    const bool averages = source->bag && model_figure(source->model, "layers") == 1;
    const size_t members = averages ? (size_t)ensemble_figure(source->bag, "members") : 1;
    double *mean = allocate(n, sizeof *mean);
    void *w = run_weights(source->model);
    for (size_t m = 0; m < members; m++) {
        if (source->bag)
            require(gdn_ensemble_weights(source->bag, m, dtype, n, w));
        for (size_t i = 0; i < n; i++)
            mean[i] += value_at(dtype, w, i) / (double)members;
    }
    return mean;
}

/* A network's single weights mean little, so its inputs are ranked by the norm of all theirs. */
static void rank(const gdn_model *model, const double *w, ranking *top) {
    const bool network = model_figure(model, "layers") > 1;
    size_t first, rows, columns;
    for (size_t s = 0;
         gdn_model_segment(model, s, nullptr, &first, &rows, &columns, nullptr) == GDN_OK &&
         (s == 0 || !network);
         s++)
        for (size_t row = 0; row < rows; row++) {
            const double *values = w + first + row * columns;
            double norm = 0;
            for (size_t column = 0; column < columns; column++)
                if (network)
                    norm = hypot(norm, values[column]);
                else
                    consider(top, (weight){values[column], s, row, column});
            consider(top, (weight){norm, s, row});
        }
    cut_back(top);
}

static json_t *describe_weight(const gdn_model *model, weight one) {
    size_t columns;
    int32_t is_bias;
    require(gdn_model_segment(model, one.segment, nullptr, nullptr, nullptr, &columns, &is_bias));
    const bool network = model_figure(model, "layers") > 1;
    json_t *line = record_create();
    record_number(line, network ? "norm" : "weight", one.value);
    /* Two classes share one column, which speaks for the second. */
    const size_t output = one.column + (size_t)model_figure(model, "outputs") - columns;
    if (!network)
        record_text(line, "output", output_name(model, output));
    record_text(line, "input",
                is_bias           ? "(bias)"
                : one.segment > 0 ? formatted("(after %s)", output_name(model, one.row))
                                  : input_name(model, one.row));
    return line;
}

static json_t *describe(const predictor *source, const arguments *settings) {
    const gdn_model *model = source->model;
    const gdn_schema *schema = gdn_model_schema(model);
    json_t *record = record_create();
    record_text(record, "model", gdn_model_spec(model));
    if (source->bag)
        record_count(record, "members", ensemble_figure(source->bag, "members"));
    if (settings->model)
        record_text(record, "options", arguments_spell(settings, nullptr));
    record_text(record, "dtype", model_figure(model, "dtype") == GDN_F64 ? "f64" : "f32");
    record_count(record, "inputs", model_figure(model, "inputs"));
    record_set(record, "standardized", json_boolean(schema_figure(schema, "scale") == 1));
    record_count(record, "weights", model_figure(model, "n"));
    if (!source->bag)
        record_count(record, "nonzero_weights", model_figure(model, "nonzero_weights"));
    const char *key = model_figure(model, "classes") > 0 ? "labels" : "targets";
    for (size_t j = 0; j < (size_t)model_figure(model, "outputs"); j++)
        record_append(record, key, record_string(output_name(model, j)));
    return record;
}

static void print_for_people(json_t *record) {
    const char *key = json_object_get(record, "labels") ? "labels" : "targets", *list = "";
    const json_t *names = json_object_get(record, key);
    for (size_t j = 0; j < json_array_size(names) && j <= MOST_NAMES; j++)
        list = formatted("%s%s%s", list, j ? ", " : "",
                         j < MOST_NAMES ? json_string_value(json_array_get(names, j)) : "...");
    record_text(record, key, list);
    record_print_list(record);
    const json_t *largest = json_object_get(record, "largest_weights");
    for (size_t i = 0; i < json_array_size(largest); i++) {
        fputs(i ? "" : "\n", stdout);
        record_print_row(json_array_get(largest, i), i == 0);
    }
}

int show_command(arguments *given) {
    arguments settings;
    predictor source = load_predictor(given->load, nullptr, &settings);
    json_t *record = describe(&source, &settings);
    const double most =
        fmin((double)whole_or(given->top, USUAL_TOP), model_figure(source.model, "n"));
    ranking top = {allocate(2 * (size_t)most + 1, sizeof *top.weights), .most = (size_t)most};
    double *w = weights_of(&source);
    rank(source.model, w, &top);
    record_set(record, "largest_weights", json_array());
    for (size_t i = 0; i < top.count; i++)
        record_append(record, "largest_weights", describe_weight(source.model, top.weights[i]));
    if (given->json)
        record_print(record);
    else
        print_for_people(record);
    json_decref(record);
    free(w), free(top.weights);
    free_predictor(&source);
    return 0;
}
