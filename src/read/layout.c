/* Which of a table's columns are inputs, labels and weights. For training data the options say. For
 * a later file the schema does, by name where both files have names and else by position. */
#include "read/number.h"
#include "read/reader.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

typedef struct {
    reader *reader;
    const gdn_schema *schema; /* may be NULL */
    size_t width;
    bool *placed, *declared_words;
    size_t counts[ROLES];
} layout;

static const char *field_name(const layout *self, size_t field) {
    return gdn_schema_name(self->reader->fields, GDN_NAMES_FIELDS, field);
}

static int32_t find_field(const layout *self, const char *name) {
    return gdn_schema_find(self->reader->fields, GDN_NAMES_FIELDS, name);
}

/* The column that has one of training's names, or else the only one that has it but for case. */
static int32_t find_trained(const layout *self, const char *name) {
    int32_t found = find_field(self, name);
    if (found >= 0)
        return found;
    for (size_t field = 0; field < self->width; field++) {
        const char *other = field_name(self, field);
        if (self->placed[field] || strcasecmp(other, name) != 0 ||
            gdn_schema_find(self->schema, GDN_NAMES_FIELDS, other) >= 0 ||
            gdn_schema_find(self->schema, GDN_NAMES_COLUMNS, other) >= 0)
            continue;
        if (found >= 0)
            return -1;
        found = (int32_t)field;
    }
    return found;
}

static void place(layout *self, size_t field, table_role role) {
    self->placed[field] = true;
    self->reader->destinations[field] =
        (destination){role, role < ROLES ? self->counts[role]++ : 0};
}

static size_t count_unplaced(const layout *self) {
    size_t count = 0;
    for (size_t field = 0; field < self->width; field++)
        count += !self->placed[field];
    return count;
}

static bool needs_labels(const reader *self) {
    return self->data->task != TASK_NONE && !self->options->labels_path;
}

/* A column with no name takes its position, and a repeated name gets .2, .3 and so on. */
static bool name_field(layout *self, size_t field, const char *name) {
    char position[NUMBER_NAME_SIZE], *unique = nullptr;
    if (!name || !*name) {
        snprintf(position, sizeof position, "%zu", field + 1);
        name = position;
    }
    for (size_t copy = 2; find_field(self, unique ? unique : name) >= 0; copy++) {
        free(unique);
        /* After a few tries the position serves, so that many alike cost no more than a few. */
        if (!allocated(self->reader,
                       asprintf(&unique, "%s.%zu", name, copy < 10 ? copy : field + copy) >= 0))
            return false;
    }
    const gdn_status status =
        gdn_schema_add(self->reader->fields, GDN_NAMES_FIELDS, unique ? unique : name, nullptr);
    free(unique);
    return called(self->reader, status);
}

/* Gives the columns that hold data the training file's names, less those that their count shows to
 * be absent: the labels, the ignored columns, or both. */
static bool name_by_position(layout *self) {
    const gdn_schema *schema = self->schema;
    const size_t fields = schema_size(schema, "fields"), inputs = schema_size(schema, "columns");
    const size_t present = count_unplaced(self);
    size_t labels = 0;
    for (size_t i = 0; i < fields; i++)
        labels += gdn_schema_find(schema, GDN_NAMES_TARGETS,
                                  gdn_schema_name(schema, GDN_NAMES_FIELDS, i)) >= 0;

    const size_t others = fields > inputs + labels ? fields - inputs - labels : 0;
    const bool either = labels && labels == others && present == inputs + labels;
    const bool with_others =
        !either && (present == inputs + others + labels || present == inputs + others);
    const bool with_labels = present == inputs + labels + (with_others ? others : 0);
    if (!with_others && !with_labels && present != inputs)
        return FAIL(self->reader,
                    "it has %zu columns, where training had %zu inputs among %zu; to match them "
                    "by name, both files need a header",
                    present, inputs, fields ? fields : inputs);
    if (either && !needs_labels(self->reader))
        return FAIL(self->reader, "its columns are either the inputs and the labels, or the inputs "
                                  "and the ignored ones; give all of training's, or a header");
    size_t next = 0;
    for (size_t field = 0; field < self->width; field++) {
        const char *name = "(unused)";
        for (bool found = self->placed[field]; !found;) {
            name = gdn_schema_name(schema, fields ? GDN_NAMES_FIELDS : GDN_NAMES_COLUMNS, next++);
            found =
                !name || gdn_schema_find(schema, GDN_NAMES_COLUMNS, name) >= 0 ||
                (gdn_schema_find(schema, GDN_NAMES_TARGETS, name) >= 0 ? with_labels : with_others);
        }
        if (!name_field(self, field, name))
            return false;
    }
    return true;
}

static bool refuse_name(layout *self, const char *asker, const char *name) {
    char list[200] = "";
    size_t length = 0, field = 0;
    for (; field < self->width && length < sizeof list - 50; field++)
        length += (size_t)snprintf(list + length, sizeof list - length, "%s%.40s",
                                   field ? ", " : "", field_name(self, field));
    return FAIL(self->reader, "%s a column '%.60s', but the %zu here are %s%s", asker, name,
                self->width, list, field < self->width ? ", ..." : "");
}

/* A name, or else a position from 1 or a range of them. */
static bool find_range(const layout *self, const char *item, size_t *first, size_t *end) {
    const int32_t named = find_field(self, item);
    if (named >= 0) {
        *first = (size_t)named;
        *end = *first + 1;
        return true;
    }
    char *rest;
    *end = strtoul(item, &rest, 10);
    *first = *end - 1;
    if (*rest == '-' && is_digit(rest[1]))
        *end = strtoul(rest + 1, &rest, 10);
    return is_digit(*item) && !*rest && *first < *end && *end <= self->width;
}

/* Gives a role to the columns in an option's list, or with INPUTS only marks them as words. */
static bool apply_list(layout *self, const char *asker, const char *list, table_role role) {
    if (!list)
        return true;
    char *copy = strdup(list);
    bool sound = allocated(self->reader, copy != nullptr);
    /* A name may have commas in it. */
    const char *commas = find_field(self, list) >= 0 ? "" : ",";
    for (char *rest = copy, *item; sound && (item = strsep(&rest, commas));) {
        size_t field, end;
        item += strspn(item, " ");
        sound = find_range(self, item, &field, &end) || refuse_name(self, asker, item);
        for (; sound && field < end; field++) {
            if (self->reader->destinations[field].blank) {
                self->reader->destinations[field].blank = false;
                self->placed[field] = false;
            }
            if (role == INPUTS)
                self->declared_words[field] = true;
            else if (!self->placed[field])
                place(self, field, role);
            else if (self->reader->destinations[field].role != role)
                sound = FAIL(self->reader, "%s the column '%.60s', which has another use", asker,
                             field_name(self, field));
        }
    }
    free(copy);
    return sound;
}

static void place_rest(layout *self, table_role role) {
    for (size_t field = 0; field < self->width; field++)
        if (!self->placed[field])
            place(self, field, role);
}

/* Places the schema's targets, in its order, if the file has them all. */
static bool place_targets(layout *self, table_role role) {
    const size_t targets = self->schema ? schema_size(self->schema, "targets") : 0;
    for (size_t pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < targets; i++) {
            const int32_t field =
                find_trained(self, gdn_schema_name(self->schema, GDN_NAMES_TARGETS, i));
            if (field < 0 || (self->placed[field] && !self->reader->destinations[field].blank))
                return false;
            if (pass)
                place(self, (size_t)field, role);
        }
    }
    return targets > 0;
}

static bool lay_out_labels_file(layout *self) {
    const read_options *options = self->reader->options;
    if (!place_targets(self, LABELS) && !apply_list(self, "--label names", options->label, LABELS))
        return false;
    place_rest(self, self->counts[LABELS] ? UNUSED : LABELS);
    return true;
}

static bool lay_out_by_options(layout *self) {
    reader *file = self->reader;
    const read_options *options = file->options;
    const char *label = options->labels_path ? nullptr : options->label;
    const table_role labels = needs_labels(file) ? LABELS : UNUSED;
    if (!apply_list(self, "--label names", label, labels) ||
        !apply_list(self, "--weight names", options->weight, WEIGHTS) ||
        !apply_list(self, "--ignore names", options->ignore, UNUSED) ||
        !apply_list(self, "--categories names", options->categories, INPUTS))
        return false;
    if (self->counts[WEIGHTS] > 1)
        return FAIL(file, "--weight takes one column");
    const size_t inputs = self->schema ? schema_size(self->schema, "columns") : 0;
    const size_t unplaced = count_unplaced(self);
    const bool is_table = !file->has_no_label_column;
    if (!label && labels == LABELS && !is_table)
        return FAIL(file, "it has no labels; give their file with --labels (or --test-labels)");
    if (!label && is_table && (self->schema ? unplaced == inputs + 1 : labels == LABELS)) {
        size_t end = self->width;
        while (end && self->placed[end - 1])
            end--;
        if (end)
            place(self, end - 1, labels);
    }
    place_rest(self, INPUTS);
    if (self->schema && self->counts[INPUTS] != inputs)
        return FAIL(file, "its rows have %zu values, where training had %zu inputs", unplaced,
                    inputs);
    if (self->counts[INPUTS] == 0)
        return FAIL(file, "it has no column to learn from; if its cells were not told apart, "
                          "give --delimiter");
    return labels == UNUSED || self->counts[LABELS] ||
           FAIL(file, "it has the inputs but no labels; give their file with --test-labels");
}

static bool lay_out_by_schema(layout *self) {
    reader *file = self->reader;
    const char *name;
    for (size_t i = 0; (name = gdn_schema_name(self->schema, GDN_NAMES_COLUMNS, i)); i++) {
        const int32_t field = find_trained(self, name);
        if (field < 0)
            return refuse_name(self, "training had", name);
        place(self, (size_t)field, INPUTS);
        self->declared_words[field] = gdn_schema_find_input(self->schema, i, nullptr) < 0;
    }
    if (needs_labels(file) && !place_targets(self, LABELS)) {
        if (!apply_list(self, "--label names", file->options->label, LABELS))
            return false;
        name = gdn_schema_name(self->schema, GDN_NAMES_TARGETS, 0);
        if (!self->counts[LABELS])
            return refuse_name(self, "training's labels were in", name ? name : "label");
    }
    const int32_t weight = find_field(self, file->options->weight);
    if (weight >= 0 && !self->placed[weight])
        place(self, (size_t)weight, WEIGHTS);
    place_rest(self, UNUSED);
    return true;
}

static bool open_tables(layout *self) {
    reader *file = self->reader;
    for (table_role role = INPUTS; role < ROLES; role++)
        if (!table_open(file, role, self->counts[role]))
            return false;
    for (size_t field = 0; field < self->width; field++) {
        const destination to = file->destinations[field];
        if (to.role == UNUSED)
            continue;
        const bool words = self->declared_words[field] && to.role != WEIGHTS;
        const bool numbers = to.role == WEIGHTS || (to.role == INPUTS && self->schema);
        file->tables[to.role].columns[to.index] =
            (column){.field = field,
                     .name = file->header ? field_name(self, field) : nullptr,
                     .kind = words     ? WORDS
                             : numbers ? NUMBERS
                                       : UNDECIDED,
                     .declared = words || numbers};
    }
    declare_labels(file);
    return true;
}

static bool assign(layout *self, const char *const *names) {
    reader *file = self->reader;
    for (size_t field = 0; names && field < self->width; field++) {
        if (!names[field]) {
            place(self, field, UNUSED);
            file->destinations[field].blank = true;
        }
    }
    const bool named_schema =
        !file->labels_only && gdn_schema_name(self->schema, GDN_NAMES_COLUMNS, 0);
    if (named_schema && !(file->header && schema_size(self->schema, "header")))
        return name_by_position(self) && lay_out_by_schema(self);
    for (size_t field = 0; field < self->width; field++)
        if (!name_field(self, field, names ? names[field] : nullptr))
            return false;
    return file->labels_only ? lay_out_labels_file(self)
           : named_schema    ? lay_out_by_schema(self)
                             : lay_out_by_options(self);
}

bool lay_out(reader *self, size_t width, const char *const *names) {
    bool *flags = calloc(2 * width, sizeof *flags);
    self->destinations = calloc(width, sizeof *self->destinations);
    bool sound = allocated(self, flags && self->destinations) &&
                 called(self, gdn_schema_create(nullptr, nullptr, &self->fields));
    if (sound) {
        layout plan = {self, self->options->schema, width, flags, flags + width};
        sound = assign(&plan, names) && open_tables(&plan);
    }
    free(flags);
    return sound;
}
