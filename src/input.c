#include "input.h"

#include "console.h"
#include "figures.h"
#include "spec.h"

#include <sys/stat.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

gdn_context *input_context(const arguments *given) {
    gdn_context *context;
    require(gdn_context_create(formatted("threads=%s", given->threads ? given->threads : "1"),
                               &context));
    return context;
}

static data_task task_of_model(const char *model) {
    const char *loss = spec_value(model, "loss");
    if (spec_is(model, "logistic|crf") || spec_is(loss, "hinge|squared_hinge|logistic"))
        return TASK_CLASSES;
    return spec_is(model, "linear") || spec_is(loss, "squared|huber") ? TASK_TARGETS : TASK_INFER;
}

/* Among alternatives, one that needs classes prevails, since a regression can fit those too. */
static data_task task_of(const arguments *given) {
    if (spec_is(given->model, "autoencoder"))
        return TASK_NONE;
    if (given->task)
        return spec_is(given->task, "classes") ? TASK_CLASSES : TASK_TARGETS;
    data_task task = TASK_INFER;
    const char *model;
    for (size_t i = 0; i < MOST_CANDIDATES && (model = spec_alternative(given->model, i)); i++)
        if (task != TASK_CLASSES && task_of_model(model) != TASK_INFER)
            task = task_of_model(model);
    return task;
}

static read_options options_of(const arguments *given, gdn_context *context) {
    return (read_options){.format = given->format,
                          .labels_path = given->labels,
                          .label = given->label,
                          .weight = given->weight,
                          .ignore = given->ignore,
                          .categories = given->categories,
                          .missing = given->missing,
                          .header = given->header,
                          .delimiter = given->delimiter,
                          .decimal = given->decimal,
                          .skip = whole_or(given->skip, 0),
                          .task = task_of(given),
                          .dtype = spec_is(given->dtype, "f64") ? GDN_F64 : GDN_F32,
                          .context = context};
}

/* Passes on the notes, and any error, of a reader's call. */
static void relay(bool succeeded, data_file *data) {
    for (size_t i = 0; i < data->report.note_count; i++)
        note("%s", data->report.notes[i]);
    data->report.note_count = 0;
    if (!succeeded)
        die("%s", data->report.error);
}

static bool can_read_again(const char *path) {
    struct stat status;
    return !path || (strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode));
}

void input_read(arguments *given, gdn_context *context, data_file *data) {
    const read_options options = options_of(given, context);
    const bool succeeded = data_read(given->data, &options, data);
    if (!succeeded || given->dtype || !data_needs_doubles(data)) {
        relay(succeeded, data);
    } else if (can_read_again(given->data) && can_read_again(given->labels)) {
        note("%s: a column varies only beyond the digits of float32, so it is read as float64",
             data->name);
        data_free(data);
        given->dtype = "f64";
        input_read(given, context, data);
    } else {
        die("%s: a column varies only beyond the digits of float32; give --dtype f64, or --dtype "
            "f32 to round it all the same",
            data->name);
    }
}

void input_scale(const arguments *given, data_file *data) {
    if (given->dense)
        relay(data_make_dense(data), data);
    if (given->standardize)
        relay(data_standardize(data), data);
    if (given->standardize_targets)
        relay(data_standardize_targets(data), data);
}

void input_read_like(const arguments *given, const char *path, const char *labels_path,
                     bool labelled, const gdn_model *model, gdn_context *context, data_file *data) {
    read_options options = options_of(given, context);
    options.labels_path = labels_path;
    options.schema = gdn_model_schema(model);
    if (!labelled || spec_is(gdn_model_spec(model), "autoencoder"))
        options.task = TASK_NONE;
    else
        options.task = model_figure(model, "classes") > 0 ? TASK_CLASSES : TASK_TARGETS;
    if (!given->dtype)
        options.dtype = (gdn_dtype)model_figure(model, "dtype");
    relay(data_read(path, &options, data), data);
}

size_t input_examples(const data_file *data) {
    return data->starts ? data->sequences : data->rows;
}

size_t input_values(const data_file *data) {
    return data->offsets ? (size_t)data->offsets[data->rows] : data->rows * data->inputs;
}

static const char *counted(size_t count, const char *noun) {
    return formatted("%s %s%s", with_separators((double)count), noun, count == 1 ? "" : "s");
}

const char *input_describe(const data_file *data) {
    const char *rows = counted(data->rows, "row");
    const char *inputs = counted(data->inputs, data->offsets ? "sparse input" : "input");
    if (data->starts)
        rows = formatted("%s of %s", counted(data->sequences, "sequence"),
                         counted(data->rows, "token"));
    if (data->height)
        inputs = formatted("%zu×%zu pixels", data->height, data->width);
    const char *outputs = data->classes   ? formatted("%zu classes", data->classes)
                          : data->outputs ? counted(data->outputs, "target")
                                          : "no labels";
    const char *label = gdn_schema_name(data->schema, GDN_NAMES_TARGETS, 0);
    if (label && data->outputs <= 1 && schema_figure(data->schema, "header") == 1)
        outputs = formatted("%s in '%.60s'", outputs, label);
    return formatted("%s, %s, %s", rows, inputs, outputs);
}

uint64_t input_fingerprint(const data_file *data) {
    const size_t size = value_size(data->dtype);
    const struct {
        const void *bytes;
        size_t length;
    } arrays[] = {{data->x, input_values(data) * size},
                  {data->offsets, (data->rows + 1) * sizeof *data->offsets},
                  {data->indices, input_values(data) * sizeof *data->indices},
                  {data->labels, data->rows * sizeof *data->labels},
                  {data->targets, data->rows * data->outputs * size},
                  {data->weights, input_examples(data) * size},
                  {data->starts, (data->sequences + 1) * sizeof *data->starts}};
    uint64_t hash = data->rows;
    for (size_t i = 0; i < COUNT(arrays); i++)
        if (arrays[i].bytes)
            hash = XXH64(arrays[i].bytes, arrays[i].length, hash);
    return hash;
}
