/* gdn predict: a line of CSV or JSON for each row of the data, in its order. */
#include "commands.h"
#include "console.h"
#include "figures.h"
#include "names.h"
#include "saved.h"
#include "spec.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct {
    const data_file *data;
    size_t outputs;
    const char **names; /* of the outputs: as they are for JSON, and otherwise as CSV cells */
    int32_t *classes;   /* each row's, or NULL if the model predicts numbers */
    void *values;       /* rows × outputs, or NULL if only the classes are wanted */
} predictions;

/* A spreadsheet would run a cell that starts so, unless it is a plain number such as -1. */
static bool looks_like_formula(const char *text) {
    const char *start = text + strspn(text, " ");
    char *end;
    (void)strtod(start, &end);
    const bool number = end > start && !*end && !start[strspn(start, "+-.0123456789eE")];
    return *start && strchr("=+-@\t\r\n", *start) && !number;
}

static const char *csv_cell(const char *text) {
    if (looks_like_formula(text))
        text = formatted("'%s", text);
    if (isatty(STDOUT_FILENO))
        text = printable(text);
    if (*text && !strpbrk(text, ",;\"\t\r\n"))
        return text;
    const char *cell = "", *part;
    for (size_t i = 0; (part = spec_part(text, "\"", i)); i++)
        cell = formatted("%s\"%s\"", cell, part);
    return cell;
}

/* A row of −1 is one that --missing left out. Its cells are empty, in quotes if there is only one,
 * since readers of CSV pass over blank lines. */
static void print_csv(const predictions *all, ptrdiff_t row) {
    const size_t count = all->values ? all->outputs : 0;
    if (row < 0 && count + (all->classes != nullptr) == 1)
        fputs("\"\"", stdout);
    if (row >= 0 && all->classes)
        fputs(all->names[all->classes[row]], stdout);
    for (size_t j = 0; j < count; j++) {
        if (j > 0 || all->classes)
            putchar(',');
        if (row >= 0)
            printf("%.*g", all->data->dtype == GDN_F64 ? 17 : 9,
                   value_at(all->data->dtype, all->values, (size_t)row * count + j));
    }
    putchar('\n');
}

static void print_json(const predictions *all, ptrdiff_t row, size_t sequence) {
    json_t *line = record_create(), *values = record_create();
    for (size_t j = 0; all->values && row >= 0 && j < all->outputs; j++)
        record_set(
            values, all->names[j],
            record_real(value_at(all->data->dtype, all->values, (size_t)row * all->outputs + j)));
    if (all->data->starts)
        record_count(line, "sequence", (double)sequence);
    if (row < 0)
        record_set(line, "prediction", json_null());
    else if (all->classes)
        record_text(line, "prediction", all->names[all->classes[row]]);
    else
        json_object_set(line, "prediction",
                        all->outputs > 1 ? values
                                         : json_object_iter_value(json_object_iter(values)));
    if (row >= 0 && all->classes && all->values)
        json_object_set(line, "probabilities", values);
    record_print(line);
    json_decref(values);
    json_decref(line);
}

static void print_rows(const predictions *all, bool json) {
    const data_file *data = all->data;
    size_t dropped = 0, sequence = 0;
    for (size_t line = 0; line < data->rows + data->dropped_count && !ferror(stdout); line++) {
        const bool absent = dropped < data->dropped_count && data->dropped[dropped] == line;
        const ptrdiff_t row = absent ? -1 : (ptrdiff_t)(line - dropped);
        dropped += absent;
        if (json)
            print_json(all, row, sequence + 1);
        else
            print_csv(all, row);
        if (data->starts && row + 1 == data->starts[sequence + 1]) {
            sequence++;
            fputs(json ? "" : "\n", stdout);
        }
    }
}

static void print_header(const predictions *all) {
    fputs(all->classes ? "prediction" : "", stdout);
    for (size_t j = 0; j < all->outputs; j++)
        printf("%s%s", j > 0 || all->classes ? "," : "", all->names[j]);
    putchar('\n');
}

static int32_t *classify(const predictor *source, const data_file *data, size_t outputs) {
    int32_t *classes = allocate(data->rows, sizeof *classes);
    if (!source->bag) {
        require(gdn_model_classify(source->model, data->dataset, data->rows, classes));
        return classes;
    }
    void *votes = score_predict(source, data);
    for (size_t row = 0; row < data->rows; row++)
        for (size_t j = 1; j < outputs; j++)
            if (value_at(data->dtype, votes, row * outputs + j) >
                value_at(data->dtype, votes, row * outputs + (size_t)classes[row]))
                classes[row] = (int32_t)j;
    free(votes);
    return classes;
}

int predict_command(arguments *given) {
    gdn_context *context = input_context(given);
    predictor source = load_predictor(given->load, context, nullptr);
    const bool classifies = model_figure(source.model, "classes") > 0;
    const char *loss = spec_value(gdn_model_spec(source.model), "loss");
    if (given->probabilities && !classifies)
        die_usage("%s predicts numbers, so it has no --probabilities", given->load);
    if (given->probabilities && loss && !spec_is(loss, "auto|logistic"))
        die_usage("%s was trained with loss=%s, which gives no --probabilities", given->load, loss);
    data_file data;
    input_read_like(given, given->data, nullptr, false, source.model, context, &data);

    predictions all = {&data, (size_t)model_figure(source.model, "outputs")};
    all.names = allocate(all.outputs, sizeof *all.names);
    for (size_t j = 0; j < all.outputs; j++)
        all.names[j] =
            given->json ? output_name(source.model, j) : csv_cell(output_name(source.model, j));
    if (classifies)
        all.classes = classify(&source, &data, all.outputs);
    if (!classifies || given->probabilities)
        all.values = score_predict(&source, &data);
    if (!given->json && all.values && all.outputs > 1)
        print_header(&all);
    print_rows(&all, given->json);

    free(all.names), free(all.classes), free(all.values);
    data_free(&data);
    free_predictor(&source);
    gdn_context_destroy(context);
    return 0;
}
