/* What the tests of the readers share. */
#ifndef GDN_TESTS_READING_H
#define GDN_TESTS_READING_H

#include "support/support.h"

#include "read/buffer.h"
#include "read/read.h"

#include <stdio.h>

#define OPTIONS(...) ((read_options){.dtype = GDN_F64, __VA_ARGS__})
#define DEFAULTS OPTIONS(.skip = 0)

static inline char *write_bytes(const char *name, const void *bytes, size_t size) {
    char *path = new_path(name);
    FILE *file = fopen(path, "wb");
    HOLDS(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    return path;
}

static inline char *write_text(const char *name, const char *text) {
    return write_bytes(name, text, strlen(text));
}

static inline data_file must_read(const char *path, read_options options) {
    data_file data;
    REQUIRE(data_read(path, &options, &data), "%s", data.report.error);
    return data;
}

static inline void must_refuse(const char *path, read_options options, const char *words) {
    data_file data;
    REQUIRE(!data_read(path, &options, &data), "it was read, and not refused with '%s'", words);
    REQUIRE(strstr(data.report.error, words), "'%s' lacks '%s'", data.report.error, words);
    data_free(&data);
}

static inline void print_outputs(FILE *out, const data_file *data, const gdn_schema *schema,
                                 size_t row) {
    if (data->labels) {
        const char *name = gdn_schema_name(schema, GDN_NAMES_LABELS, (size_t)data->labels[row]);
        fprintf(out, "%s", name ? name : "?");
    }
    for (size_t i = 0; i < data->outputs; i++)
        fprintf(out, "=%.15g", at(data->dtype, data->targets, row * data->outputs + i));
}

/* The rows as text, with " | " between: a class's name or "=target", then the values, which for
 * sparse rows are index:value. `schema` is needed if the data has none of its own. */
static inline char *rows_of(const data_file *data, const gdn_schema *schema) {
    char *text = nullptr;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (size_t row = 0; row < data->rows; row++) {
        fputs(row ? " | " : "", out);
        print_outputs(out, data, schema ? schema : data->schema, row);
        for (size_t i = 0; !data->offsets && i < data->inputs; i++)
            fprintf(out, " %.15g", at(data->dtype, data->x, row * data->inputs + i));
        for (int64_t k = data->offsets ? data->offsets[row] : 0;
             data->offsets && k < data->offsets[row + 1]; k++)
            fprintf(out, " %d:%.15g", data->indices[k],
                    data->x ? at(data->dtype, data->x, (size_t)k) : 1);
    }
    fclose(out);
    char *kept = new_text("%s", text);
    free(text);
    return kept;
}

static inline void expect_rows(const data_file *data, const gdn_schema *schema, const char *rows) {
    const char *got = rows_of(data, schema);
    REQUIRE(strcmp(got, rows) == 0, "the rows are '%s', not '%s'", got, rows);
}

static inline size_t count_notes(const data_file *data, const char *words) {
    size_t count = 0;
    for (size_t i = 0; i < data->report.note_count; i++)
        count += strstr(data->report.notes[i], words) != nullptr;
    return count;
}

/* The file gives these rows, and one note with these words unless they are NULL. */
static inline void expect_file(const char *path, read_options options, const char *rows,
                               const char *note) {
    data_file data = must_read(path, options);
    expect_rows(&data, options.schema, rows);
    REQUIRE(!note || count_notes(&data, note) == 1, "no one note has '%s'", note);
    data_free(&data);
}

#endif
