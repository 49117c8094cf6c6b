/* What the readers share. A reader of one format fills the tables or the sparse arrays here, and
 * read.c then turns them into a dataset and a schema. A call that returns false has set the error.
 *
 *     source.c, format.c              a file's bytes and lines, and which format they have
 *     csv.c                           delimited text: records.c cuts it into cells, and sample.c
 *                                     and header.c learn from its first rows how it was written
 *     idx.c, npy.c                    binary headers, whose bodies array.c reads
 *     libsvm.c, crf.c                 sparse text, which sparse.c gathers
 *     layout.c, table.c, number.c     where each column goes, and what each cell means
 *     inputs.c, labels.c              from tables to the data's arrays and schema
 *     standardize.c                   scaling, afterwards */
#ifndef GDN_READ_READER_H
#define GDN_READ_READER_H

#include "read/read.h"
#include "read/source.h"
#include "read/table.h"

/* The limits of size, which docs/data-files.md states. */
enum { MOST_ROWS = 2000000000, MOST_COLUMNS = 100000000, MOST_WORDS = 1000000 };
static constexpr size_t MOST_VALUES = (size_t)1 << 36;

typedef enum { MISSING_REFUSED, MISSING_DROP, MISSING_MEAN } missing_policy;

/* Where one of a file's columns goes. */
typedef struct {
    table_role role;
    size_t index;
    bool blank; /* unused only for being empty or numbering the rows; an option may claim it */
} destination;

struct reader {
    const read_options *options;
    data_file *data;
    const char *name;
    data_format format;
    bool labels_only; /* the file is the one given with --labels */
    source source;
    size_t line; /* for messages; in a binary file, the row, from 1 */

    missing_policy missing;
    size_t stray_words; /* in columns of numbers, and taken as missing */
    char decimal;
    bool decimal_guessed;
    bool header;
    bool has_no_label_column; /* unless --label names one */
    size_t first_row_line;    /* of a table that was guessed to have no header, or 0 */

    gdn_schema *fields; /* its GDN_NAMES_FIELDS are the names of the file's columns */
    destination *destinations;
    table tables[ROLES];

    buffer offsets, indices, values, starts; /* of a sparse file */
    int index_base;
    bool bytes_scaled; /* an image's bytes have been divided by 255 */
};

#define FORMATTED(place) [[gnu::format(printf, place, (place) + 1)]]

/* report.c. Messages begin with the file's name, then the line, then the column. */
FORMATTED(2) void reader_error(reader *self, const char *format, ...);
FORMATTED(4)
void reader_error_at(reader *self, size_t position, const char *name, const char *format, ...);
FORMATTED(2) void reader_note(reader *self, const char *format, ...);

#define FAIL(self, ...) (reader_error(self, __VA_ARGS__), false)
#define FAIL_AT(self, position, ...) (reader_error_at(self, position, nullptr, __VA_ARGS__), false)
#define FAIL_IN(self, column, ...)                                                                 \
    (reader_error_at(self, (column)->field + 1, (column)->name, __VA_ARGS__), false)

/* Passes on an allocation's or a library call's success, or sets the error. */
static inline bool allocated(reader *self, bool success) {
    return success || FAIL(self, "out of memory");
}

static inline bool called(reader *self, gdn_status status) {
    return status == GDN_OK || FAIL(self, "%s", gdn_last_error());
}

static inline bool source_sound(reader *self) {
    return !self->source.fault || FAIL(self, "%s", self->source.fault);
}

static inline const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

static inline size_t schema_size(const gdn_schema *schema, const char *key) {
    double value = 0;
    gdn_schema_get(schema, key, &value);
    return (size_t)value;
}

static inline bool is_sparse(data_format format) {
    return format == FORMAT_LIBSVM || format == FORMAT_CRF;
}

static inline bool is_binary(data_format format) {
    return format == FORMAT_IDX || format == FORMAT_NPY;
}

/* One file for each format. */
bool read_csv(reader *self);
bool read_libsvm(reader *self);
bool read_crf(reader *self);
bool read_idx(reader *self);
bool read_npy(reader *self);

/* layout.c. Gives each of the file's columns a destination, and opens the tables. A name is "" for
 * a column that has none, and NULL for one that holds no data. `names` may be NULL. */
bool lay_out(reader *self, size_t width, const char *const *names);

/* sparse.c. A row is begun, given its entries, and ended. */
bool sparse_begin_row(reader *self, size_t most_entries);
bool sparse_keep_values(reader *self);
bool sparse_end_row(reader *self);
bool finish_sparse(reader *self);
bool spread_rows(reader *self); /* turns the data's sparse arrays into a dense one */

static inline size_t sparse_entries(const reader *self) {
    return self->indices.size / sizeof(int32_t);
}

/* Values are stored only once one of them is not 1. */
static inline bool sparse_add(reader *self, int32_t index, double value) {
    if (!self->values.bytes && value != 1 && !sparse_keep_values(self))
        return false;
    const size_t entry = sparse_entries(self);
    if (self->values.bytes) {
        set_value(self->data->dtype, self->values.bytes, entry, value);
        self->values.size += value_size(self->data->dtype);
    }
    ((int32_t *)self->indices.bytes)[entry] = index;
    self->indices.size += sizeof index;
    return true;
}

/* Whether a number is finite in this precision. The bound is where float32 rounds to infinity. */
static inline bool fits(gdn_dtype dtype, double value) {
    return __builtin_fabs(value) < (dtype == GDN_F32 ? 0x1.ffffffp127 : __builtin_inf());
}

#define TOO_LARGE "is infinite, or too large for this --dtype"

/* inputs.c and labels.c. They make the data's arrays and, for training data, its schema. */
bool create_schema(reader *self, size_t unnamed_columns);
bool finish_inputs(reader *self);
void declare_labels(reader *self);
bool finish_labels(reader *self, reader *from);

/* The words that a column's rows hold, in order. The caller frees the list. */
const char **list_words(reader *self, const table *cells, size_t index, size_t *count);
void note_near_twins(reader *self, const char *where, size_t count, const char *const *words);

/* format.c. Settles the format, and checks that the options and the schema suit it. */
bool choose_format(reader *self, const char *path);

/* read.c. Finds a word in a list that ends with NULL. No word is choice 0, and the first is 1. */
bool reader_choose(reader *self, const char *option, const char *word, const char *const *words,
                   int *choice);

/* Makes data->dataset anew from the arrays. */
bool view_data(reader *self);

#endif
