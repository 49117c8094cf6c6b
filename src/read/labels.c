/* From a table of labels to classes or to a regression's targets.
 *
 * Classes are numbered in order, by value or else by their bytes, so −1 comes before +1 and the
 * numbering does not depend on the order of the rows. */
#include "read/array.h"
#include "read/number.h"
#include "read/reader.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { FEW_CLASSES = 20, MANY_CLASSES = 1000, MOST_CLASSES = 65536 };

static bool all_are_numbers(const gdn_schema *schema) {
    const char *label;
    for (size_t i = 0; (label = gdn_schema_name(schema, GDN_NAMES_LABELS, i)); i++) {
        char name[NUMBER_NAME_SIZE];
        name_number(strtod(label, nullptr), name);
        if (strcmp(name, label) != 0 || !is_digit(name[*name == '-']))
            return false;
    }
    return true;
}

void declare_labels(reader *self) {
    table *labels = &self->tables[LABELS];
    const gdn_schema *schema = self->options->schema;
    const bool targets = self->data->task == TASK_TARGETS || labels->width > 1;
    for (size_t i = 0; (schema || targets) && i < labels->width; i++) {
        labels->columns[i].kind = targets || all_are_numbers(schema) ? NUMBERS : WORDS;
        labels->columns[i].declared = true;
    }
}

/* A word's length without a full stop at its end. */
static size_t stem_length(const char *word) {
    const size_t length = strlen(word);
    return length - (length > 1 && word[length - 1] == '.');
}

void note_near_twins(reader *self, const char *where, size_t count, const char *const *words) {
    for (size_t i = 0; count <= MANY_CLASSES && i < count; i++) {
        for (size_t j = 0; j < i; j++) {
            const size_t length = stem_length(words[i]);
            if (strncasecmp(words[i], words[j], length) == 0 && stem_length(words[j]) == length) {
                reader_note(
                    self, "'%.40s' and '%.40s' in '%.40s' are nearly the same, and are kept apart",
                    words[j], words[i], where);
                return;
            }
        }
    }
}

/* The different values in a column, in order. */
typedef struct {
    buffer values;
    size_t count;
} value_set;

static size_t place_in(const value_set *set, double value) {
    const double *values = set->values.bytes;
    size_t first = 0;
    for (size_t left = set->count; left > 1; left -= left / 2)
        first += values[first + left / 2 - 1] < value ? left / 2 : 0;
    return first + (set->count && values[first] < value);
}

/* Stops once there are more than `most`. */
static bool collect(reader *self, const table *labels, size_t most, value_set *set) {
    for (size_t row = 0; row < labels->rows && set->count <= most; row++) {
        const double value = table_at(labels, row, 0);
        const size_t place = place_in(set, value);
        if (place < set->count && ((double *)set->values.bytes)[place] == value)
            continue;
        if (!allocated(self, buffer_add(&set->values, &value, sizeof value)))
            return false;
        double *values = set->values.bytes;
        memmove(values + place + 1, values + place, (set->count++ - place) * sizeof value);
        values[place] = value;
    }
    return true;
}

static bool all_whole(const value_set *set) {
    const double *values = set->values.bytes;
    for (size_t i = 0; i < set->count; i++)
        if (values[i] != floor(values[i]))
            return false;
    return true;
}

/* Whole numbers are classes if there are two, or a few that each come several times, or if they
 * run from 0 or 1 without a gap. */
static bool look_like_classes(const value_set *set, size_t rows) {
    const double *values = set->values.bytes;
    const size_t count = set->count;
    if (count == 0 || count > MANY_CLASSES || !all_whole(set))
        return false;
    const bool run =
        (values[0] == 0 || values[0] == 1) && values[count - 1] - values[0] == (double)(count - 1);
    return count <= 2 || (count <= FEW_CLASSES && 3 * count <= rows) ||
           (run && (count <= FEW_CLASSES / 2 || 3 * count <= rows));
}

static const char *label_name(const column *of, double value, char number[NUMBER_NAME_SIZE]) {
    if (of->kind == WORDS)
        return column_word(of, value);
    name_number(value, number);
    return number;
}

static bool name_classes(reader *self, const table *labels, const value_set *set) {
    const column *of = &labels->columns[0];
    if (of->kind != WORDS && set->count > FEW_CLASSES && !all_whole(set))
        return FAIL(self, "its labels are measurements with many values, not classes; give --task "
                          "numbers, or another column with --label");
    size_t count = set->count;
    const char **words = of->kind == WORDS ? list_words(self, labels, 0, &count) : nullptr;
    bool sound = words || of->kind != WORDS;
    for (size_t i = 0; sound && i < count; i++) {
        char number[NUMBER_NAME_SIZE];
        const char *name =
            words ? words[i] : label_name(of, ((double *)set->values.bytes)[i], number);
        sound = called(self, gdn_schema_add(self->data->schema, GDN_NAMES_LABELS, name, nullptr));
    }
    if (words && self->format != FORMAT_CRF)
        note_near_twins(self, gdn_schema_name(self->data->schema, GDN_NAMES_TARGETS, 0), count,
                        words);
    free(words);
    return sound &&
           (count > 1 ||
            FAIL(self, "every row has the label '%.40s', so there is nothing to tell apart%s",
                 gdn_schema_name(self->data->schema, GDN_NAMES_LABELS, 0),
                 is_sparse(self->format) ? "" : "; --label names another column"));
}

/* A class, or a float32 target, is half a cell's size, so each goes over cells already read. */
static void narrow(table *labels, size_t cell, const void *value) {
    memcpy((char *)labels->cells.bytes + cell * sizeof(int32_t), value, sizeof(int32_t));
    labels->cells.size = (cell + 1) * sizeof(int32_t);
}

static bool make_classes(reader *self, table *labels, const value_set *set) {
    data_file *data = self->data;
    if (set->count > MOST_CLASSES)
        return FAIL(self, "it is over the limit of %d classes", MOST_CLASSES);
    if (data->schema && !name_classes(self, labels, set))
        return false;
    const gdn_schema *schema = data->schema ? data->schema : self->options->schema;
    int32_t *classes = calloc(set->count + 1, sizeof *classes);
    if (!allocated(self, classes != nullptr))
        return false;
    const double *values = set->values.bytes;
    char number[NUMBER_NAME_SIZE];
    for (size_t i = 0; i < set->count; i++)
        classes[i] = gdn_schema_find(schema, GDN_NAMES_LABELS,
                                     label_name(labels->columns, values[i], number));
    size_t unknown = 0;
    double first_unknown = 0;
    for (size_t row = 0; row < labels->rows; row++) {
        const double value = table_at(labels, row, 0);
        const int32_t label = classes[place_in(set, value)];
        if (label < 0 && unknown++ == 0)
            first_unknown = value;
        narrow(labels, row, &label);
    }
    free(classes);
    data->classes = schema_size(schema, "labels");
    data->labels = buffer_take(&labels->cells);
    if (unknown)
        reader_note(self,
                    "%zu row%s with a label that training did not have, such as '%.40s', will be "
                    "scored as wrong",
                    unknown, plural(unknown), label_name(labels->columns, first_unknown, number));
    return true;
}

static bool make_targets(reader *self, table *labels) {
    data_file *data = self->data;
    const gdn_schema *given = self->options->schema;
    const size_t expected = given ? schema_size(given, "targets") : 0;
    if (expected && expected != labels->width)
        return FAIL(self, "it has %zu targets, where training had %zu", labels->width, expected);
    for (size_t i = 0; data->dtype == GDN_F32 && i < labels->rows * labels->width; i++)
        narrow(labels, i, &(float){(float)table_at(labels, 0, i)});
    data->outputs = labels->width;
    data->targets = buffer_take(&labels->cells);
    return !given || called(self, gdn_schema_scale_targets(given, data->dtype, labels->rows,
                                                           labels->width, data->targets));
}

static bool name_targets(reader *self, const reader *from) {
    const table *labels = &from->tables[LABELS];
    for (size_t i = 0; i < labels->width; i++) {
        const char *name =
            gdn_schema_name(from->fields, GDN_NAMES_FIELDS, labels->columns[i].field);
        /* Positions in a file of labels must not be taken for those of the data's columns. */
        char made[NUMBER_NAME_SIZE] = "label";
        if (labels->width > 1)
            snprintf(made, sizeof made, "target%zu", i + 1);
        if (!name || (from->labels_only && !from->header))
            name = made;
        if (!called(self, gdn_schema_add(self->data->schema, GDN_NAMES_TARGETS, name, nullptr)))
            return false;
    }
    return true;
}

bool finish_labels(reader *self, reader *from) {
    data_file *data = self->data;
    table *labels = &from->tables[LABELS];
    const bool words = labels->columns[0].kind == WORDS;
    if (labels->width > 1 && data->task == TASK_CLASSES)
        return FAIL(from, "classes must be in one column, not %zu; name it with --label",
                    labels->width);
    if (data->schema && !name_targets(self, from))
        return false;
    if (data->task == TASK_INFER && (words || labels->width > 1))
        data->task = words ? TASK_CLASSES : TASK_TARGETS;
    value_set set = {};
    bool sound =
        data->task == TASK_TARGETS ||
        collect(self, labels, data->task == TASK_INFER ? MANY_CLASSES : MOST_CLASSES, &set);
    if (sound && data->task == TASK_INFER)
        data->task = look_like_classes(&set, labels->rows) ? TASK_CLASSES : TASK_TARGETS;
    for (size_t i = 0; sound && data->task == TASK_CLASSES && i < set.count; i++)
        sound = check_code(from, ((double *)set.values.bytes)[i]);
    sound = sound && (data->task == TASK_CLASSES ? make_classes(self, labels, &set)
                                                 : make_targets(self, labels));
    free(set.values.bytes);
    return sound;
}
