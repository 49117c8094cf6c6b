/* The order of the work: read the data and any file of labels, drop rows, and make the arrays. */
#include "read/reader.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

bool reader_choose(reader *self, const char *option, const char *word, const char *const *words,
                   int *choice) {
    *choice = 0;
    if (!word)
        return true;
    char allowed[80] = "";
    for (int i = 0, length = 0; words[i]; i++) {
        if (strcmp(word, words[i]) == 0)
            *choice = i + 1;
        length += snprintf(allowed + length, sizeof allowed - (size_t)length, "%s%s",
                           !i             ? ""
                           : words[i + 1] ? ", "
                                          : " or ",
                           words[i]);
    }
    return *choice || FAIL(self, "%s takes %s, not '%.40s'", option, allowed, word);
}

static bool read_file(reader *self, const char *path) {
    const read_options *options = self->options;
    int missing, decimal, header;
    if (!reader_choose(self, "--missing", options->missing,
                       (const char *[]){"drop", "mean", nullptr}, &missing) ||
        !reader_choose(self, "--decimal", options->decimal,
                       (const char *[]){"point", "comma", nullptr}, &decimal) ||
        !reader_choose(self, "--header", options->header, (const char *[]){"yes", "no", nullptr},
                       &header))
        return false;
    if (!source_open(&self->source, path))
        return source_sound(self);
    if (!choose_format(self, path))
        return false;
    /* A model that was trained with --missing mean goes on filling. */
    if (!missing && options->schema && schema_size(options->schema, "fill"))
        missing = MISSING_MEAN;
    self->missing = is_sparse(self->format) ? MISSING_REFUSED : (missing_policy)missing;
    self->decimal = decimal == 2 && !is_sparse(self->format) ? ',' : '.';
    static bool (*const readers[])(reader *) = {
        [FORMAT_IDX] = read_idx, [FORMAT_LIBSVM] = read_libsvm, [FORMAT_CSV] = read_csv,
        [FORMAT_TSV] = read_csv, [FORMAT_NPY] = read_npy,       [FORMAT_CRF] = read_crf};
    return readers[self->format](self) && table_check(self, &self->tables[INPUTS]) &&
           table_check(self, &self->tables[LABELS]);
}

static void close_reader(reader *self) {
    source_close(&self->source);
    gdn_schema_destroy(self->fields);
    free(self->destinations);
    for (table_role role = INPUTS; role < ROLES; role++)
        table_close(&self->tables[role]);
    free(self->offsets.bytes);
    free(self->indices.bytes);
    free(self->values.bytes);
    free(self->starts.bytes);
}

static bool row_lacks(const table *cells, size_t row) {
    for (size_t i = 0; cells->missing && i < cells->width; i++)
        if (isnan(table_at(cells, row, i)))
            return true;
    return false;
}

/* A label or a weight is never filled in, so a row without one goes under either policy. */
static bool drop_rows(reader *self, table *labels) {
    data_file *data = self->data;
    table *inputs = &self->tables[INPUTS], *weights = &self->tables[WEIGHTS];
    buffer dropped = {};
    bool sound = true;
    for (size_t row = 0; sound && self->missing != MISSING_REFUSED && row < data->rows; row++)
        if (row_lacks(labels, row) || row_lacks(weights, row) ||
            (self->missing == MISSING_DROP && row_lacks(inputs, row)))
            sound = allocated(self, buffer_add(&dropped, &row, sizeof row));
    const size_t count = data->dropped_count = dropped.size / sizeof(size_t);
    data->dropped = dropped.bytes;
    if (!sound || count == 0)
        return sound;
    if (count == data->rows)
        return FAIL(self, "every row has a missing value; --ignore leaves a column out");
    reader_note(self, "left out %zu of %zu rows for their missing values", count, data->rows);
    table_drop_rows(inputs, count, data->dropped);
    table_drop_rows(labels, count, data->dropped);
    table_drop_rows(weights, count, data->dropped);
    data->rows -= count;
    return true;
}

bool view_data(reader *self) {
    data_file *data = self->data;
    const gdn_dtype dtype = data->dtype;
    const size_t rows = data->rows;
    gdn_dataset_destroy(data->dataset);
    if (!called(self,
                data->offsets
                    ? gdn_dataset_create_csr(data->context, dtype, rows, data->inputs,
                                             data->offsets, data->indices, data->x, &data->dataset)
                    : gdn_dataset_create_dense(data->context, dtype, rows, data->inputs, data->x,
                                               &data->dataset)))
        return false;
    gdn_dataset *view = data->dataset;
    gdn_status status = gdn_dataset_mark_encoded(view);
    if (status == GDN_OK && data->labels)
        status = gdn_dataset_set_labels(view, data->classes, rows, data->labels);
    if (status == GDN_OK && data->targets)
        status = gdn_dataset_set_targets(view, dtype, rows, data->outputs, data->targets);
    if (status == GDN_OK && data->starts)
        status = gdn_dataset_set_sequences(view, data->sequences, data->starts);
    if (status == GDN_OK && data->weights)
        status = gdn_dataset_set_example_weights(view, dtype, data->starts ? data->sequences : rows,
                                                 data->weights);
    return called(self, status);
}

static const char *name_of(const char *path) {
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

/* A column of words has a header if that leaves a label for each row, and the word never recurs. */
static void drop_header_word(table *labels, size_t wanted) {
    if (labels->rows != wanted + 1 || labels->width != 1 || labels->columns[0].kind != WORDS)
        return;
    for (size_t row = 1; row < labels->rows; row++)
        if (table_at(labels, row, 0) == table_at(labels, 0, 0))
            return;
    table_drop_rows(labels, 1, &(size_t){});
}

static bool read_labels_file(reader *self, reader *file) {
    const char *path = self->options->labels_path;
    table *labels = &file->tables[LABELS];
    file->name = name_of(path);
    if (!read_file(file, path))
        return false;
    if (!file->header && !is_binary(file->format))
        drop_header_word(labels, self->data->rows);
    return labels->rows == self->data->rows ||
           FAIL(file, "it has %zu labels, but %.200s has %zu rows", labels->rows, self->name,
                self->data->rows);
}

static bool assemble(reader *self, reader *labels_file, const char *path) {
    data_file *data = self->data;
    if (!read_file(self, path))
        return false;
    data->format = self->format;
    if (!is_sparse(self->format))
        data->rows = self->tables[INPUTS].rows;
    if (data->rows == 0)
        return FAIL(self, "it has no rows");
    const bool labelled = data->task != TASK_NONE;
    reader *labels = labelled && self->options->labels_path ? labels_file : self;
    if ((labels != self && !read_labels_file(self, labels)) ||
        !drop_rows(self, &labels->tables[LABELS]) ||
        !(is_sparse(self->format) ? finish_sparse(self) : finish_inputs(self)) ||
        (labelled && !finish_labels(self, labels)))
        return false;
    if (self->tables[WEIGHTS].width)
        data->weights = buffer_take(&self->tables[WEIGHTS].cells);
    return view_data(self);
}

static data_task task_of(const read_options *options) {
    if (!options->schema || options->task == TASK_NONE)
        return options->task;
    if (schema_size(options->schema, "labels"))
        return TASK_CLASSES;
    const bool targets = schema_size(options->schema, "targets") || options->task == TASK_TARGETS;
    return targets ? TASK_TARGETS : TASK_NONE;
}

bool data_read(const char *path, const read_options *options, data_file *data) {
    *data = (data_file){.name = name_of(path),
                        .task = task_of(options),
                        .context = options->context,
                        .dtype = options->dtype ? options->dtype : GDN_F32};
    reader file = {.options = options, .data = data, .name = data->name};
    reader labels_file = {.options = options, .data = data, .labels_only = true};
    const bool sound = assemble(&file, &labels_file, path);
    close_reader(&file);
    close_reader(&labels_file);
    return sound;
}

void data_free(data_file *data) {
    gdn_dataset_destroy(data->dataset);
    gdn_schema_destroy(data->schema);
    void *arrays[] = {data->x,       data->offsets, data->indices, data->labels,
                      data->targets, data->weights, data->starts,  data->dropped};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    *data = (data_file){};
}
