/* From a table of inputs to the model's x, and for training data to its schema. */
#include "read/reader.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

bool create_schema(reader *self, size_t unnamed_columns) {
    const data_file *data = self->data;
    char spec[200];
    snprintf(spec, sizeof spec,
             "columns=%zu unit=%d format=%s header=%d index_base=%d height=%zu width=%zu "
             "channels=%zu",
             unnamed_columns, self->bytes_scaled ? 255 : 1, format_name(self->format), self->header,
             self->index_base, data->height, data->width, data->channels);
    return called(self, gdn_schema_create(data->context, spec, &self->data->schema));
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char **list_words(reader *self, const table *cells, size_t index, size_t *count) {
    const column *of = &cells->columns[index];
    const char **words = calloc(of->word_count + 1, sizeof *words);
    if (!allocated(self, words != nullptr))
        return nullptr;
    for (size_t row = 0; row < cells->rows; row++) {
        const double cell = table_at(cells, row, index);
        if (!isnan(cell) && !words[(size_t)cell])
            words[(size_t)cell] = column_word(of, cell);
    }
    *count = 0;
    for (size_t word = 0; word < of->word_count; word++)
        if (words[word])
            words[(*count)++] = words[word];
    qsort(words, *count, sizeof *words, compare_names);
    return words;
}

static const char *field_name(const reader *self, size_t field) {
    return gdn_schema_name(self->fields, GDN_NAMES_FIELDS, field);
}

static bool add_column(reader *self, size_t index, size_t *categories) {
    const table *cells = &self->tables[INPUTS];
    gdn_schema *schema = self->data->schema;
    const char *name = field_name(self, cells->columns[index].field);
    *categories = 0;
    if (!called(self, gdn_schema_add(schema, GDN_NAMES_COLUMNS, name, nullptr)))
        return false;
    if (cells->columns[index].kind != WORDS)
        return true;
    const char **words = list_words(self, cells, index, categories);
    bool sound = words != nullptr;
    for (size_t i = 0; sound && i < *categories; i++)
        sound = called(self, gdn_schema_add_category(schema, words[i]));
    if (sound)
        note_near_twins(self, name, *categories, words);
    free(words);
    return sound;
}

static bool has_words(const table *cells) {
    for (size_t i = 0; i < cells->width; i++)
        if (cells->columns[i].kind == WORDS)
            return true;
    return false;
}

static bool describe_columns(reader *self) {
    const table *cells = &self->tables[INPUTS];
    const size_t fields = schema_size(self->fields, "fields");
    if (!self->header && fields == cells->width && !has_words(cells))
        return create_schema(self, cells->width);
    if (!create_schema(self, 0))
        return false;
    for (size_t field = 0; field < fields; field++)
        if (!called(self, gdn_schema_add(self->data->schema, GDN_NAMES_FIELDS,
                                         field_name(self, field), nullptr)))
            return false;
    char list[MESSAGE_SIZE / 2] = "";
    size_t length = 0;
    for (size_t i = 0, categories; i < cells->width; i++) {
        if (!add_column(self, i, &categories))
            return false;
        if (categories && length < sizeof list)
            length += (size_t)snprintf(list + length, sizeof list - length, "%s%s%.40s (%zu)",
                                       length ? ", " : "", self->header ? "" : "column ",
                                       field_name(self, cells->columns[i].field), categories);
    }
    if (length)
        reader_note(self, "one-hot encoded, with their numbers of categories: %s%s", list,
                    length < sizeof list ? "" : "...");
    return true;
}

/* Each input's mean over the rows that have a value. For a category that is its share. */
static bool sum_fills(reader *self, double *fill, size_t *present) {
    const table *cells = &self->tables[INPUTS];
    const gdn_schema *schema = self->data->schema;
    for (size_t row = 0; row < cells->rows; row++) {
        for (size_t i = 0; i < cells->width; i++) {
            const double cell = table_at(cells, row, i);
            if (isnan(cell))
                continue;
            const column *of = &cells->columns[i];
            const char *word = of->kind == WORDS ? column_word(of, cell) : nullptr;
            fill[gdn_schema_find_input(schema, i, word)] += word ? 1 : cell;
            present[i]++;
        }
    }
    for (size_t input = 0, i; input < self->data->inputs; input++) {
        gdn_schema_input(schema, input, &i, nullptr);
        const size_t field = cells->columns[i].field;
        if (!present[i])
            return FAIL(self,
                        "column %zu ('%.40s') has no values to take a mean of; --ignore %zu "
                        "leaves it out",
                        field + 1, field_name(self, field), field + 1);
        fill[input] /= (double)present[i];
    }
    return true;
}

static bool describe_fills(reader *self) {
    double *fill = calloc(self->data->inputs, sizeof *fill);
    size_t *present = calloc(self->tables[INPUTS].width, sizeof *present);
    const bool sound =
        allocated(self, fill && present) && sum_fills(self, fill, present) &&
        called(self, gdn_schema_write(self->data->schema, "fill", self->data->inputs, fill));
    free(fill);
    free(present);
    return sound;
}

typedef struct {
    size_t missing, unknown;
    const char *unknown_word;
    size_t unknown_column;
} oddities;

static void gather_row(const table *cells, const gdn_schema *schema, size_t row, double *numbers,
                       const char **texts, oddities *found) {
    for (size_t i = 0; i < cells->width; i++) {
        const column *of = &cells->columns[i];
        numbers[i] = table_at(cells, row, i);
        found->missing += isnan(numbers[i]) != 0;
        texts[i] = of->kind == WORDS && !isnan(numbers[i]) ? column_word(of, numbers[i]) : nullptr;
        if (texts[i] && gdn_schema_find_input(schema, i, texts[i]) < 0)
            *found = (oddities){found->missing, found->unknown + 1, texts[i], i};
    }
}

/* A row only grows, so working from the last one back needs no second array. */
static bool encode_rows(reader *self, const gdn_schema *schema, double *numbers,
                        const char **texts) {
    table *cells = &self->tables[INPUTS];
    const size_t inputs = self->data->inputs, row_size = inputs * value_size(cells->dtype);
    if (cells->rows * inputs > MOST_VALUES)
        return FAIL(self, "%zu rows of %zu inputs are over the limit of %zu values", cells->rows,
                    inputs, MOST_VALUES);
    if (!allocated(self, buffer_room(&cells->cells, cells->rows * row_size - cells->cells.size) !=
                             nullptr))
        return false;
    cells->cells.size = cells->rows * row_size;
    const bool can_fill = schema_size(schema, "fill");
    oddities found = {};
    for (size_t row = cells->rows; row--;) {
        gather_row(cells, schema, row, numbers, texts, &found);
        if (found.missing && !can_fill)
            return FAIL(self, "there are no means to fill its empty cells with, since training "
                              "did not have --missing mean; --missing drop leaves such rows out");
        if (!called(self, gdn_schema_encode(schema, cells->width, numbers, texts, cells->dtype,
                                            inputs, (char *)cells->cells.bytes + row * row_size)))
            return false;
    }
    if (found.missing)
        reader_note(self, "filled %zu cell%s with the training mean", found.missing,
                    plural(found.missing));
    if (found.unknown)
        reader_note(
            self,
            "%zu cell%s with a category that training did not have will count for nothing, such "
            "as '%.40s' in column '%.40s'",
            found.unknown, plural(found.unknown), found.unknown_word,
            gdn_schema_name(schema, GDN_NAMES_COLUMNS, found.unknown_column));
    return true;
}

static bool encode(reader *self, const gdn_schema *schema) {
    const size_t width = self->tables[INPUTS].width;
    double *numbers = calloc(width, sizeof *numbers);
    const char **texts = calloc(width, sizeof *texts);
    const bool sound =
        allocated(self, numbers && texts) && encode_rows(self, schema, numbers, texts);
    free(numbers);
    free(texts);
    return sound;
}

/* A model of image bytes divides what it gets by 255, which would blacken images in 0..1. */
static bool check_unit(reader *self, const gdn_schema *schema) {
    const table *cells = &self->tables[INPUTS];
    if (schema_size(schema, "unit") != 255)
        return true;
    bool fractions = false;
    for (size_t i = 0; i < cells->rows * cells->width; i++) {
        const double value = table_at(cells, 0, i);
        if (value > 1)
            return true;
        fractions |= value > 0 && value < 1;
    }
    return !fractions || FAIL(self, "its values are at most 1, but training had bytes from 0 to "
                                    "255; multiply them by 255");
}

bool finish_inputs(reader *self) {
    data_file *data = self->data;
    table *cells = &self->tables[INPUTS];
    const gdn_schema *given = self->options->schema;
    if (given ? !check_unit(self, given) : !describe_columns(self))
        return false;
    const gdn_schema *schema = given ? given : data->schema;
    data->inputs = schema_size(schema, "inputs");
    if (!given && self->missing == MISSING_MEAN && !describe_fills(self))
        return false;
    if (has_words(cells) || (cells->missing && self->missing == MISSING_MEAN)) {
        if (!encode(self, schema))
            return false;
    } else if (given && !called(self, gdn_schema_scale(given, data->dtype, data->rows, data->inputs,
                                                       cells->cells.bytes))) {
        return false;
    }
    data->x = buffer_take(&cells->cells);
    return true;
}
