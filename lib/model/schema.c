/* Building a schema, looking things up in it, and saving it. encode.c applies it. */
#include "model/schema.h"

#include <string.h>

enum { COLUMNS, UNIT, FORMAT, HEADER, INDEX_BASE, HEIGHT, WIDTH, CHANNELS };
enum { MOST_COLUMNS = 1 << 30 };

static const gdn_option options[] = {
    [COLUMNS] = {"columns", 0, 0, MOST_COLUMNS, GDN_WHOLE,
                 "how many columns there are, if they have no names"},
    [UNIT] = {"unit", 1, 0, DBL_MAX, GDN_ABOVE,
              "what every raw value is divided by: 255 for the bytes of an image"},
    [FORMAT] = {"format", 0, 0, 0, GDN_CHOICE, "the training file's format",
                "none|idx|libsvm|csv|tsv|npy|crf"},
    [HEADER] = {"header", 1, 0, 1, GDN_WHOLE,
                "the training table named its columns; if not, their names are their positions"},
    [INDEX_BASE] = {"index_base", 0, 0, 1, GDN_WHOLE, "the index of column 0 in a sparse file"},
    [HEIGHT] = {"height", 0, 0, MOST_COLUMNS, GDN_WHOLE, "of an image, if rows are images"},
    [WIDTH] = {"width", 0, 0, MOST_COLUMNS, GDN_WHOLE, "of an image, if rows are images"},
    [CHANNELS] = {"channels", 0, 0, MOST_COLUMNS, GDN_WHOLE, "values in a pixel of an image"},
    {}};

const gdn_family gdn_schema_family = {"schema", "How raw data becomes a model's input.", options,
                                      nullptr};

static const char *const list_names[GDN_NAME_LISTS] = {"columns", "labels", "targets", "fields"};
static const char *const array_names[GDN_SCHEMA_ARRAYS] = {"centre", "scale", "fill",
                                                           "target_centre", "target_scale"};

static gdn_status create(gdn_context *context, const gdn_settings *settings, gdn_schema **out) {
    gdn_schema *schema = *out = gdn_handle_create(context, sizeof *schema, nullptr);
    if (!schema)
        return GDN_E_MEMORY;
    schema->settings = *settings;
    schema->columns = schema->inputs = (size_t)settings->shared[COLUMNS];
    schema->unit = settings->shared[UNIT];
    return GDN_OK;
}

gdn_status gdn_schema_create(gdn_context *context, const char *spec, gdn_schema **out) {
    GDN_NEED_OUT(out);
    gdn_settings settings;
    GDN_TRY(gdn_settings_parse(&settings, &gdn_schema_family, spec));
    return create(context, &settings, out);
}

void gdn_schema_destroy(gdn_schema *schema) {
    gdn_release(schema);
}

gdn_status gdn_schema_get(const gdn_schema *schema, const char *key, double *value) {
    GDN_NEED(schema);
    gdn_reading readings[1 + GDN_NAME_LISTS + GDN_SCHEMA_ARRAYS + 1] = {
        {"inputs", (double)schema->inputs}, {"columns", (double)schema->columns}};
    gdn_reading *next = readings + 2;
    for (size_t list = GDN_NAMES_LABELS; list < GDN_NAME_LISTS; list++)
        *next++ = (gdn_reading){list_names[list], (double)schema->lists[list].count};
    for (size_t array = 0; array < GDN_SCHEMA_ARRAYS; array++)
        *next++ = (gdn_reading){array_names[array], schema->arrays[array] != nullptr};
    return gdn_settings_get(&schema->settings, readings, key, value);
}

static bool is_list(int32_t list) {
    return list >= 0 && list < GDN_NAME_LISTS;
}

static gdn_status check_unshared(const gdn_schema *schema) {
    if (atomic_load(&schema->handle.references) > 1)
        return GDN_FAIL(GDN_E_STATE, "a schema cannot change while a model holds it");
    return GDN_OK;
}

/* An array's length follows its list, so the list must be complete by then. */
static gdn_status check_can_grow(const gdn_schema *schema, int32_t list) {
    GDN_TRY(check_unshared(schema));
    for (size_t array = 0; array < GDN_SCHEMA_ARRAYS; array++)
        if (schema->arrays[array] &&
            list == (array < GDN_TARGET_CENTRE ? GDN_NAMES_COLUMNS : GDN_NAMES_TARGETS))
            return GDN_FAIL(GDN_E_STATE, "add all the %s before writing '%s'", list_names[list],
                            array_names[array]);
    if (list == GDN_NAMES_COLUMNS && schema->settings.shared[COLUMNS] > 0)
        return GDN_FAIL(GDN_E_STATE, "this schema's columns have no names, as its spec said");
    return GDN_OK;
}

gdn_status gdn_schema_add(gdn_schema *schema, int32_t list, const char *name, int32_t *index) {
    GDN_NEED(schema);
    GDN_NEED(name);
    if (!is_list(list))
        return GDN_FAIL(GDN_E_ARGUMENT, "%d is none of the GDN_NAMES_ lists", list);
    gdn_names *names = &schema->lists[list];
    int32_t found = gdn_names_find(names, 0, name);
    if (found < 0) {
        found = (int32_t)names->count;
        GDN_TRY(check_can_grow(schema, list));
        GDN_TRY(gdn_names_add(schema, names, 0, name));
        schema->columns += list == GDN_NAMES_COLUMNS;
        schema->inputs += list == GDN_NAMES_COLUMNS;
    }
    if (index)
        *index = found;
    return GDN_OK;
}

gdn_status gdn_schema_add_category(gdn_schema *schema, const char *name) {
    GDN_NEED(schema);
    GDN_NEED(name);
    GDN_TRY(check_can_grow(schema, GDN_NAMES_COLUMNS));
    if (schema->columns == 0)
        return GDN_FAIL(GDN_E_STATE, "add a column before its categories");
    const size_t column = schema->columns - 1, count = schema->categorical;
    if (gdn_names_find(&schema->category_names, column, name) >= 0)
        return GDN_OK;
    const bool first = count == 0 || schema->categories[count - 1].column != column;
    if (first && (count & (count - 1)) == 0) {
        gdn_categories *grown =
            gdn_own_resize(schema, schema->categories, count, 2 * count + 1, sizeof *grown);
        if (!grown)
            return GDN_E_MEMORY;
        schema->categories = grown;
    }
    GDN_TRY(gdn_names_add(schema, &schema->category_names, column, name));
    if (first) {
        schema->categories[schema->categorical++] =
            (gdn_categories){column, schema->inputs - 1, schema->category_names.count - 1, 1};
    } else {
        schema->categories[count - 1].count++;
        schema->inputs++;
    }
    return GDN_OK;
}

int32_t gdn_schema_find(const gdn_schema *schema, int32_t list, const char *name) {
    return schema && name && is_list(list) ? gdn_names_find(&schema->lists[list], 0, name) : -1;
}

const char *gdn_schema_name(const gdn_schema *schema, int32_t list, size_t index) {
    if (!schema || !is_list(list) || index >= schema->lists[list].count)
        return nullptr;
    return gdn_names_at(&schema->lists[list], index);
}

/* The last column of categories that begins at or before an input or a column, or NULL. */
static const gdn_categories *categories_before(const gdn_schema *schema, bool by_input,
                                               size_t position) {
    size_t low = 0, high = schema->categorical;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        const gdn_categories *run = &schema->categories[middle];
        if ((by_input ? run->first_input : run->column) <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &schema->categories[low - 1] : nullptr;
}

int32_t gdn_schema_find_input(const gdn_schema *schema, size_t column, const char *category) {
    if (!schema || column >= schema->columns)
        return -1;
    const gdn_categories *run = categories_before(schema, false, column);
    if (run && run->column == column) {
        const int32_t name =
            category ? gdn_names_find(&schema->category_names, column, category) : -1;
        return name < 0 ? -1 : (int32_t)(run->first_input + (size_t)name - run->first_name);
    }
    if (category)
        return -1;
    return (int32_t)(run ? run->first_input + run->count + (column - run->column - 1) : column);
}

gdn_status gdn_schema_input(const gdn_schema *schema, size_t input, size_t *column,
                            const char **category) {
    GDN_NEED(schema);
    if (input >= schema->inputs)
        return GDN_FAIL(GDN_E_ARGUMENT, "there is no input %zu among the schema's %zu", input,
                        schema->inputs);
    const gdn_categories *run = categories_before(schema, true, input);
    const size_t offset = run ? input - run->first_input : 0;
    const bool inside = run && offset < run->count;
    if (column)
        *column = !run ? input : inside ? run->column : run->column + 1 + (offset - run->count);
    if (category)
        *category =
            inside ? gdn_names_at(&schema->category_names, run->first_name + offset) : nullptr;
    return GDN_OK;
}

static size_t array_length(const gdn_schema *schema, size_t array) {
    return array < GDN_TARGET_CENTRE ? schema->inputs : schema->lists[GDN_NAMES_TARGETS].count;
}

static gdn_status find_array(const gdn_schema *schema, const char *name, size_t n, size_t *array) {
    for (*array = 0; strcmp(array_names[*array], name) != 0;)
        if (++*array == GDN_SCHEMA_ARRAYS)
            return GDN_FAIL(GDN_E_ARGUMENT,
                            "a schema has no array '%.40s'; it has centre, scale, fill, "
                            "target_centre and target_scale",
                            name);
    if (n != array_length(schema, *array))
        return GDN_FAIL(GDN_E_ARGUMENT, "the schema's '%s' has %zu values, not %zu", name,
                        array_length(schema, *array), n);
    return GDN_OK;
}

gdn_status gdn_schema_write(gdn_schema *schema, const char *name, size_t n, const double *values) {
    GDN_NEED(schema);
    GDN_NEED(name);
    GDN_NEED(values);
    size_t array;
    GDN_TRY(find_array(schema, name, n, &array));
    GDN_TRY(check_unshared(schema));
    double *copy = gdn_own_copy(schema, values, n, sizeof *copy);
    if (!copy)
        return GDN_E_MEMORY;
    const bool divides = array == GDN_SCALE || array == GDN_TARGET_SCALE;
    for (size_t i = 0; i < n; i++) {
        const double value = copy[i];
        if (!isfinite(value) || (divides && value <= 0)) {
            gdn_disown(schema, copy);
            return GDN_FAIL(GDN_E_ARGUMENT, "%s[%zu] is %g, and must be finite%s", name, i, value,
                            divides ? " and positive" : "");
        }
    }
    gdn_disown(schema, schema->arrays[array]);
    schema->arrays[array] = copy;
    return GDN_OK;
}

gdn_status gdn_schema_read(const gdn_schema *schema, const char *name, size_t n, double *values) {
    GDN_NEED(schema);
    GDN_NEED(name);
    GDN_NEED(values);
    size_t array;
    GDN_TRY(find_array(schema, name, n, &array));
    if (!schema->arrays[array])
        return GDN_FAIL(GDN_E_UNDEFINED, "the schema has no '%s'", name);
    memcpy(values, schema->arrays[array], n * sizeof *values);
    return GDN_OK;
}

/* Saved, a list is its names with a NUL after each. "category_counts" holds a column and its number
 * of categories for each column that has any. What is empty is left out. */

static gdn_status save_names(gdn_state *state, const char *name, const gdn_names *list) {
    return list->count ? gdn_visit_array(state, name, GDN_U8, list->text_length, list->text)
                       : GDN_OK;
}

static gdn_status save_category_counts(gdn_state *state, const gdn_schema *schema) {
    uint64_t *pairs;
    GDN_OWN(state, pairs, 2 * schema->categorical, sizeof *pairs);
    for (size_t i = 0; i < schema->categorical; i++) {
        pairs[2 * i] = schema->categories[i].column;
        pairs[2 * i + 1] = schema->categories[i].count;
    }
    return gdn_state_add(state, "category_counts", GDN_U64, 2 * schema->categorical, 2, pairs,
                         false);
}

static gdn_status save(gdn_state *state, gdn_schema *schema) {
    GDN_TRY(gdn_visit_settings(state, &gdn_schema_family, &schema->settings));
    for (size_t list = 0; list < GDN_NAME_LISTS; list++)
        GDN_TRY(save_names(state, list_names[list], &schema->lists[list]));
    GDN_TRY(save_names(state, "categories", &schema->category_names));
    if (schema->categorical)
        GDN_TRY(save_category_counts(state, schema));
    for (size_t array = 0; array < GDN_SCHEMA_ARRAYS; array++)
        if (schema->arrays[array])
            GDN_TRY(gdn_visit_array(state, array_names[array], GDN_F64, array_length(schema, array),
                                    schema->arrays[array]));
    return GDN_OK;
}

/* What is left of a saved array, in bytes. */
typedef struct {
    const char *next;
    size_t left;
} cursor;

static gdn_status open_entry(const gdn_state *state, const char *name, int type, cursor *out) {
    *out = (cursor){};
    const gdn_entry *entry = gdn_state_find(state, name);
    if (!entry)
        return GDN_OK;
    GDN_TRY(gdn_state_expect(state, name, type, entry->length));
    *out = (cursor){entry->data, entry->length * gdn_element_size(type)};
    return GDN_OK;
}

static gdn_status take_name(cursor *names, const char **name) {
    const char *end = names->left ? memchr(names->next, '\0', names->left) : nullptr;
    if (!end)
        return GDN_FAIL(GDN_E_FORMAT, "a list of names ends too soon");
    *name = names->next;
    names->left -= (size_t)(end + 1 - names->next);
    names->next = end + 1;
    return GDN_OK;
}

/* Adds the latest column's categories, if the next of the counts is for it. */
static gdn_status load_categories(gdn_schema *schema, cursor *counts, cursor *names) {
    uint64_t pair[2];
    if (counts->left < sizeof pair)
        return GDN_OK;
    memcpy(pair, counts->next, sizeof pair);
    if (pair[0] != schema->columns - 1)
        return GDN_OK;
    *counts = (cursor){counts->next + sizeof pair, counts->left - sizeof pair};
    for (uint64_t i = 0; i < pair[1]; i++) {
        const char *name;
        GDN_TRY(take_name(names, &name));
        if (gdn_schema_find_input(schema, pair[0], name) >= 0)
            return GDN_FAIL(GDN_E_FORMAT, "a category is repeated");
        GDN_TRY(gdn_schema_add_category(schema, name));
    }
    return GDN_OK;
}

/* Loading goes through the public calls, so a file can hold nothing that a caller could not. */
static gdn_status load(const gdn_state *state, gdn_schema *schema) {
    cursor counts, categories, entry;
    GDN_TRY(open_entry(state, "category_counts", GDN_U64, &counts));
    GDN_TRY(open_entry(state, "categories", GDN_U8, &categories));
    for (int32_t list = 0; list < GDN_NAME_LISTS; list++) {
        GDN_TRY(open_entry(state, list_names[list], GDN_U8, &entry));
        for (int32_t expected = 0, index; entry.left; expected++) {
            const char *name;
            GDN_TRY(take_name(&entry, &name));
            GDN_TRY(gdn_schema_add(schema, list, name, &index));
            if (index != expected)
                return GDN_FAIL(GDN_E_FORMAT, "one of its %s is repeated", list_names[list]);
            if (list == GDN_NAMES_COLUMNS)
                GDN_TRY(load_categories(schema, &counts, &categories));
        }
    }
    if (counts.left || categories.left)
        return GDN_FAIL(GDN_E_FORMAT, "its categories do not match its columns");
    for (size_t array = 0; array < GDN_SCHEMA_ARRAYS; array++) {
        GDN_TRY(open_entry(state, array_names[array], GDN_F64, &entry));
        if (entry.next)
            GDN_TRY(gdn_schema_write(schema, array_names[array], entry.left / sizeof(double),
                                     (const void *)entry.next));
    }
    return GDN_OK;
}

gdn_status gdn_schema_visit(gdn_state *state, gdn_schema **schema) {
    if (!state->reading)
        return save(state, *schema);
    *schema = nullptr;
    gdn_settings settings;
    GDN_TRY(gdn_visit_settings(state, &gdn_schema_family, &settings));
    gdn_schema *loaded;
    GDN_TRY(create(state->handle.context, &settings, &loaded));
    gdn_status status = load(state, loaded);
    if (status != GDN_OK && status != GDN_E_MEMORY)
        status = GDN_FAIL(GDN_E_FORMAT, "the saved schema is wrong: %s", gdn_last_error());
    GDN_HAND_OVER(status, loaded, schema);
}
