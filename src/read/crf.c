/* CRFsuite's format: a token on each line, and an empty line after each sequence.
 *
 *     label <tab> attribute <tab> attribute:weight ...
 *
 * "\:" is a colon and "\\" a backslash. A line "@weight:2" gives its sequence a weight. In a
 * message, a column is one of the fields between tabs. */
#include "read/number.h"
#include "read/reader.h"

typedef struct {
    const char *name, *weight; /* the weight is NULL if there is none */
} field;

/* Unescapes the next field in place, and moves *at past it, to NULL after the last. */
static field take_field(char **at) {
    char *from = *at + strspn(*at, " "), *const name = from;
    char *to = from += strcspn(from, "\t:\\");
    for (; *from && *from != '\t' && *from != ':'; from++) {
        from += *from == '\\' && (from[1] == ':' || from[1] == '\\');
        *to++ = *from;
    }
    char *weight = *from == ':' ? from + 1 : nullptr;
    char *end = weight ? weight + strcspn(weight, "\t") : from;
    *at = *end ? end + 1 : nullptr;
    *end = '\0';
    while (to > name && to[-1] == ' ')
        to--;
    *to = '\0';
    return (field){name, weight};
}

static bool read_weight(reader *self, size_t place, field from, double *value) {
    *value = 1;
    if (!from.weight)
        return true;
    const char *end = scan_number(from.weight + strspn(from.weight, " "), '.', value);
    if (!end || end[strspn(end, " ")])
        return FAIL_AT(self, place,
                       "in '%.40s:%.40s', what follows the colon is not a weight; a colon in a "
                       "name is written \\:",
                       from.name, from.weight);
    return fits(self->data->dtype, *value) || FAIL_AT(self, place, "the weight " TOO_LARGE);
}

static bool read_attributes(reader *self, char *at) {
    const gdn_schema *known = self->options->schema;
    for (size_t place = 2; at; place++) {
        const field attribute = take_field(&at);
        if (!*attribute.name && !attribute.weight)
            continue;
        double value;
        int32_t index;
        if (!read_weight(self, place, attribute, &value))
            return false;
        if (known)
            index = gdn_schema_find(known, GDN_NAMES_COLUMNS, attribute.name);
        else if (!called(self, gdn_schema_add(self->data->schema, GDN_NAMES_COLUMNS, attribute.name,
                                              &index)))
            return false;
        if (index >= MOST_COLUMNS)
            return FAIL_AT(self, place, "there are over the limit of %d attributes", MOST_COLUMNS);
        if (index >= 0 && !sparse_add(self, index, value))
            return false;
    }
    return true;
}

typedef struct {
    size_t first_row;
    double weight;
    bool any_weighted;
} sequence;

static bool end_sequence(reader *self, sequence *current) {
    const int64_t end = (int64_t)self->data->rows;
    table *weights = &self->tables[WEIGHTS];
    if (self->data->rows == current->first_row)
        return true;
    const double weight = current->weight;
    *current = (sequence){self->data->rows, 1, current->any_weighted};
    return allocated(self, buffer_add(&self->starts, &end, sizeof end)) &&
           table_add_row(self, weights) && table_put_number(self, weights, 0, weight);
}

static bool read_line(reader *self, char *line, size_t length, sequence *current) {
    if (!line[strspn(line, " \t")])
        return end_sequence(self, current);
    if (memchr(line, '\r', length))
        return FAIL_AT(self, 1, "the line has a carriage return in it; use one kind of line end");
    const field label = take_field(&line);
    if (label.weight && strcmp(label.name, "@weight") == 0 && !line) {
        current->any_weighted = true;
        return read_weight(self, 1, label, &current->weight) &&
               (current->weight >= 0 || FAIL_AT(self, 1, "the weight is negative"));
    }
    if (strchr(label.name, ' ') && !line)
        return FAIL_AT(self, 1, "'%.40s' has spaces but no tabs; a tab goes before each attribute",
                       label.name);
    if (label.weight)
        return FAIL_AT(self, 1,
                       "the label '%.40s:%.40s' has a colon, which is written \\:", label.name,
                       label.weight);
    table *labels = &self->tables[LABELS];
    if (labels->width &&
        !(table_add_row(self, labels) && table_put_text(self, labels, 0, label.name)))
        return false;
    return sparse_begin_row(self, length / 2 + 1) && read_attributes(self, line) &&
           sparse_end_row(self);
}

bool read_crf(reader *self) {
    if (self->data->task == TASK_TARGETS)
        return FAIL(self, "it holds sequences of classes, and no numbers to predict");
    const gdn_schema *known = self->options->schema;
    if (!table_open(self, LABELS, self->data->task != TASK_NONE) || !table_open(self, WEIGHTS, 1) ||
        !allocated(self, buffer_add(&self->starts, &(int64_t){}, sizeof(int64_t))) ||
        (!known && !create_schema(self, 0)))
        return false;
    self->tables[LABELS].columns[0] = (column){.kind = WORDS, .declared = true};
    sequence current = {.weight = 1};
    size_t length;
    for (char *line; (line = source_line(&self->source, &length));) {
        self->line = self->source.line;
        if (!read_line(self, line, length, &current))
            return false;
    }
    if (!source_sound(self) || !end_sequence(self, &current))
        return false;
    if (!current.any_weighted)
        table_close(&self->tables[WEIGHTS]);
    self->data->inputs = schema_size(known ? known : self->data->schema, "inputs");
    return self->data->inputs || !self->data->rows || FAIL(self, "no token has an attribute");
}
