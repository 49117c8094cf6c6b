/* Which format a file has: what --format says, else its first bytes, else its name, else the
 * training file's format, else LIBSVM. */
#include "read/reader.h"

#include <strings.h>

static const char *const names[] = {"none", "idx", "libsvm", "csv", "tsv", "npy", "crf", nullptr};

const char *format_name(data_format format) {
    return names[format];
}

static const struct {
    const char *ending;
    data_format format;
} endings[] = {{".csv", FORMAT_CSV},   {".tsv", FORMAT_TSV},    {".tab", FORMAT_TSV},
               {".npy", FORMAT_NPY},   {".crf", FORMAT_CRF},    {".idx", FORMAT_IDX},
               {"-ubyte", FORMAT_IDX}, {".svm", FORMAT_LIBSVM}, {".libsvm", FORMAT_LIBSVM}};

/* What people often bring instead, and what to do about it. */
static const struct {
    const char *magic, *advice;
} foreign[] = {
    {"PK\x03\x04", "a zip archive, such as .xlsx or .npz; save the table as CSV, or unzip it"},
    {"\xD0\xCF\x11\xE0", "an Excel workbook; save the table as CSV"},
    {"PAR1\x15", "a Parquet file; save the table as CSV or .npy"},
    {"BZh91AY", "compressed with bzip2; pipe it in: bzcat FILE | gdn ... -"},
    {"\xFD\x37zXZ", "compressed with xz; pipe it in: xzcat FILE | gdn ... -"},
    {"\x28\xB5\x2F\xFD", "compressed with zstd; pipe it in: zstdcat FILE | gdn ... -"},
    {"\x1F\x8B", "gzipped twice; gunzip it once"},
    {"\xFF\xFE", "UTF-16 text; save it as UTF-8, or pipe it through iconv -f utf-16"},
    {"\xFE\xFF", "UTF-16 text; save it as UTF-8, or pipe it through iconv -f utf-16"}};

static bool ends_with(const char *path, size_t length, const char *ending) {
    const size_t size = strlen(ending);
    return length >= size && strncasecmp(path + length - size, ending, size) == 0;
}

static data_format format_by_name(const char *path) {
    size_t length = strlen(path);
    length -= ends_with(path, length, ".gz") ? 3 : 0;
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        if (ends_with(path, length, endings[i].ending))
            return endings[i].format;
    return FORMAT_NONE;
}

static bool check_options(reader *self) {
    const read_options *options = self->options;
    const bool has_columns = !is_sparse(self->format) && self->format != FORMAT_IDX;
    const char *misplaced = is_sparse(self->format) && options->labels_path ? "--labels"
                            : has_columns || options->schema                ? nullptr
                            : options->label && !options->labels_path       ? "--label"
                            : options->weight                               ? "--weight"
                            : options->ignore                               ? "--ignore"
                            : options->categories                           ? "--categories"
                                                                            : nullptr;
    return !misplaced ||
           FAIL(self, "%s does not apply to the %s format; if the file has another, give --format",
                misplaced, names[self->format]);
}

/* Attributes and sparse indices mean nothing in another format. A table's columns carry over. */
static bool check_schema(reader *self, data_format trained) {
    const bool apart = is_sparse(self->format) || trained == FORMAT_CRF;
    return !apart || trained == FORMAT_NONE || trained == self->format ||
           FAIL(self,
                "its format is %s, but the model was trained on %s; if that is wrong, give "
                "--format",
                names[self->format], names[trained]);
}

bool choose_format(reader *self, const char *path) {
    int given;
    if (!reader_choose(self, "--format", self->labels_only ? nullptr : self->options->format,
                       names + 1, &given))
        return false;
    size_t size;
    const char *start = source_peek(&self->source, 8, &size);
    if (!start)
        return source_sound(self);
    if (size == 0)
        return FAIL(self, "it is empty");
    for (size_t i = 0; i < sizeof foreign / sizeof *foreign; i++)
        if (strncmp(start, foreign[i].magic, strlen(foreign[i].magic)) == 0)
            return FAIL(self, "it is %s", foreign[i].advice);
    const gdn_schema *schema = self->options->schema;
    const data_format trained = schema ? (data_format)schema_size(schema, "format") : FORMAT_NONE;
    const data_format named = format_by_name(path);
    self->format = given                                   ? (data_format)given
                   : strncmp(start, "\x93NUMPY", 6) == 0   ? FORMAT_NPY
                   : size > 1 && !start[0] && !start[1]    ? FORMAT_IDX
                   : self->labels_only && is_sparse(named) ? FORMAT_CSV
                   : named                                 ? named
                   : self->labels_only                     ? FORMAT_CSV
                   : trained && !is_binary(trained)        ? trained
                                                           : FORMAT_LIBSVM;
    return self->labels_only || (check_options(self) && check_schema(self, trained));
}
