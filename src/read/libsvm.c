/* LIBSVM's format, with the additions of SVMlight:   label [qid:n] index:value ... [# comment]
 *
 * Indices count from 1, unless the training file has a 0. In a message, a column is a place in the
 * line. */
#include "read/number.h"
#include "read/reader.h"

#include <stdlib.h>

#define IF_A_TABLE "; if the file is a table, give --format csv"

typedef struct {
    int32_t index;
    double value;
} entry;

typedef struct {
    reader *reader;
    const char *line;
    buffer sorted;
    int32_t lowest, highest;
} parser;

static size_t position(const parser *self, const char *at) {
    return (size_t)(at - self->line) + 1;
}

static int word_length(const char *word) {
    const size_t length = strcspn(word, " \t");
    return length < 40 ? (int)length : 40;
}

static int compare_entries(const void *a, const void *b) {
    return ((const entry *)a)->index - ((const entry *)b)->index;
}

static bool refuse_repeat(parser *self, const char *pairs, int32_t index) {
    const char *at = pairs;
    for (int seen = 0; *at; at += strcspn(at, " \t")) {
        at += strspn(at, " \t");
        if (is_digit(*at) && strtol(at, nullptr, 10) == index && ++seen == 2)
            break;
    }
    return FAIL_AT(self->reader, position(self, at), "the index %d is repeated", index);
}

static bool sort_row(parser *self, const char *pairs, size_t first) {
    reader *file = self->reader;
    const gdn_dtype dtype = file->data->dtype;
    const size_t count = sparse_entries(file) - first;
    int32_t *indices = (int32_t *)file->indices.bytes + first;
    void *values = file->values.bytes;
    entry *row = buffer_room(&self->sorted, count * sizeof *row);
    if (!allocated(file, row != nullptr))
        return false;
    for (size_t i = 0; i < count; i++)
        row[i] = (entry){indices[i], values ? value_at(dtype, values, first + i) : 1};
    qsort(row, count, sizeof *row, compare_entries);
    for (size_t i = 0; i < count; i++) {
        if (i && row[i].index == row[i - 1].index)
            return refuse_repeat(self, pairs, row[i].index);
        indices[i] = row[i].index;
        if (values)
            set_value(dtype, values, first + i, row[i].value);
    }
    return true;
}

static bool ends_word(char c) {
    return is_blank(c) || c == '\0' || c == '#';
}

static bool refuse_pair(parser *self, const char *pair) {
    const char *colon = pair + strspn(pair, "0123456789");
    const size_t place = position(self, pair);
    double value;
    if (colon == pair || *colon != ':')
        return FAIL_AT(self->reader, place, "'%.*s' is not index:value%s", word_length(pair), pair,
                       strchr(self->line, ':') ? "" : IF_A_TABLE);
    if (strtod(pair, nullptr) > MOST_COLUMNS)
        return FAIL_AT(self->reader, place, "the index in '%.*s' is above the limit of %d",
                       word_length(pair), pair, MOST_COLUMNS);
    const char *end = scan_number(colon + 1, '.', &value);
    return FAIL_AT(self->reader, place, "the value in '%.*s' %s", word_length(pair), pair,
                   end && ends_word(*end) ? TOO_LARGE : "is not a number");
}

static bool read_pairs(parser *self, const char *pairs) {
    reader *file = self->reader;
    const gdn_dtype dtype = file->data->dtype;
    const size_t first = sparse_entries(file);
    int32_t previous = -1;
    bool rising = true;
    for (const char *at = pairs;;) {
        while (is_blank(*at))
            at++;
        if (*at == '\0' || *at == '#')
            break;
        const char *pair = at;
        int32_t index = 0;
        for (; is_digit(*at) && index <= MOST_COLUMNS; at++)
            index = 10 * index + (*at - '0');
        if (at == pair || *at != ':' || index > MOST_COLUMNS)
            return refuse_pair(self, pair);
        double value = 1;
        /* Many files hold nothing but ones. */
        at = at[1] == '1' && at[2] == ' ' ? at + 2 : scan_number(at + 1, '.', &value);
        if (!at || !ends_word(*at) || !fits(dtype, value))
            return refuse_pair(self, pair);
        if (!sparse_add(file, index, value))
            return false;
        rising &= index > previous;
        previous = index;
    }
    if (!rising && !sort_row(self, pairs, first))
        return false;
    const int32_t *indices = file->indices.bytes;
    const size_t end = sparse_entries(file);
    if (first < end && indices[first] < self->lowest)
        self->lowest = indices[first];
    if (first < end && indices[end - 1] > self->highest)
        self->highest = indices[end - 1];
    return true;
}

/* Reads the label, if the line has one, and moves *at past it. */
static bool read_label(parser *self, char **at) {
    reader *file = self->reader;
    table *labels = &file->tables[LABELS];
    char *label = *at, *end = label;
    while (!ends_word(*end) && *end != ':' && *end != ',' && *end != ';')
        end++;
    if (*end == ',' || *end == ';')
        return FAIL_AT(file, position(self, label), "'%.*s' is not one label" IF_A_TABLE,
                       word_length(label), label);
    if (*end == ':')
        return !labels->width || FAIL_AT(file, position(self, label), "the row has no label");
    *at = end;
    if (!labels->width)
        return true;
    const char after = *end;
    *end = '\0';
    const bool sound = table_add_row(file, labels) && table_put_text(file, labels, 0, label);
    *end = after;
    return sound;
}

static bool read_rows(parser *self) {
    reader *file = self->reader;
    size_t length;
    for (char *at; (at = source_line(&file->source, &length));) {
        self->line = at;
        file->line = file->source.line;
        while (is_blank(*at))
            at++;
        if (*at == '\0' || *at == '#')
            continue;
        if (!read_label(self, &at))
            return false;
        while (is_blank(*at))
            at++;
        if (*at == 'q' && strncmp(at, "qid:", 4) == 0)
            at += strcspn(at, " \t#");
        if (!sparse_begin_row(file, length / 4 + 1) || !read_pairs(self, at) ||
            !sparse_end_row(file))
            return false;
    }
    return source_sound(file);
}

/* Makes indices count from 0, and leaves out those that the training file could not have had. */
static void keep_known_columns(reader *self, size_t columns) {
    const gdn_dtype dtype = self->data->dtype;
    int64_t *offsets = self->offsets.bytes;
    int32_t *indices = self->indices.bytes;
    void *values = self->values.bytes;
    size_t kept = 0, next = 0;
    for (size_t row = 1; row <= self->data->rows; row++) {
        for (; next < (size_t)offsets[row]; next++) {
            const int32_t index = indices[next] - self->index_base;
            if (index < 0 || (size_t)index >= columns)
                continue;
            if (values)
                set_value(dtype, values, kept, value_at(dtype, values, next));
            indices[kept++] = index;
        }
        offsets[row] = (int64_t)kept;
    }
    if (kept < next)
        reader_note(self, "left out %zu value%s in columns that the training file does not have",
                    next - kept, plural(next - kept));
    self->indices.size = kept * sizeof *indices;
    self->values.size = values ? kept * value_size(dtype) : 0;
}

bool read_libsvm(reader *self) {
    if (!table_open(self, LABELS, self->data->task != TASK_NONE))
        return false;
    declare_labels(self);
    parser state = {.reader = self, .lowest = INT32_MAX, .highest = -1};
    const bool sound = read_rows(&state);
    free(state.sorted.bytes);
    if (!sound || self->data->rows == 0)
        return sound;
    const gdn_schema *schema = self->options->schema;
    if (schema) {
        self->index_base = (int)schema_size(schema, "index_base");
        self->data->inputs = schema_size(schema, "inputs");
        keep_known_columns(self, self->data->inputs);
        return true;
    }
    if (state.highest < 0)
        return FAIL(self, "no row has an index:value pair" IF_A_TABLE);
    self->index_base = state.lowest > 0;
    self->data->inputs = (size_t)(state.highest + 1 - self->index_base);
    int32_t *indices = self->indices.bytes;
    for (size_t i = 0, end = self->index_base ? sparse_entries(self) : 0; i < end; i++)
        indices[i]--;
    return create_schema(self, self->data->inputs);
}
