#include "base/state.h"

#include <string.h>

static_assert(sizeof(size_t) == sizeof(uint64_t), "sizes are saved as 64-bit numbers");

size_t gdn_element_size(int type) {
    return type == GDN_U8 || type == GDN_TEXT ? 1 : type == GDN_F32 || type == GDN_I32 ? 4 : 8;
}

gdn_status gdn_state_create(gdn_context *context, bool borrows, gdn_state **out) {
    *out = gdn_handle_create(context, sizeof **out, nullptr);
    if (!*out)
        return GDN_E_MEMORY;
    (*out)->borrows = borrows;
    return GDN_OK;
}

const gdn_entry *gdn_state_find(const gdn_state *state, const char *name) {
    const size_t scope_length = strlen(state->scope);
    for (size_t i = 0; i < state->count; i++) {
        const char *full = state->entries[i].name;
        if (strncmp(full, state->scope, scope_length) == 0 && !strcmp(full + scope_length, name))
            return &state->entries[i];
    }
    return nullptr;
}

static gdn_status check_name_fits(const gdn_state *state, const char *name) {
    if (strlen(state->scope) + strlen(name) + 2 > GDN_NAME_SIZE)
        return GDN_FAIL(GDN_E_ARGUMENT, "the name '%.40s...' is over %d bytes long",
                        *state->scope ? state->scope : name, GDN_NAME_SIZE - 2);
    return GDN_OK;
}

gdn_status gdn_state_add(gdn_state *state, const char *name, int type, size_t length,
                         size_t columns, const void *data, bool copy) {
    GDN_TRY(check_name_fits(state, name));
    if (gdn_state_find(state, name))
        return GDN_FAIL(GDN_E_ARGUMENT, "the name '%s%s' is already taken", state->scope, name);
    if (state->count == state->capacity) {
        const size_t capacity = 2 * state->capacity + 32;
        gdn_entry *grown =
            gdn_own_resize(state, state->entries, state->count, capacity, sizeof *grown);
        if (!grown)
            return GDN_E_MEMORY;
        state->entries = grown;
        state->capacity = capacity;
    }
    char buffer[GDN_NAME_SIZE];
    gdn_text full = gdn_text_on(buffer, sizeof buffer);
    gdn_text_add(&full, "%s%s", state->scope, name);
    const gdn_entry entry = {gdn_own_copy(state, buffer, full.length + 1, 1), type, length, columns,
                             copy ? gdn_own_copy(state, data, length, gdn_element_size(type))
                                  : data};
    if (!entry.name || (copy && !entry.data))
        return GDN_E_MEMORY;
    state->entries[state->count++] = entry;
    return GDN_OK;
}

gdn_status gdn_state_enter(gdn_state *state, const char *name, size_t *outer) {
    GDN_TRY(check_name_fits(state, name));
    *outer = strlen(state->scope);
    gdn_text scope = {state->scope, sizeof state->scope, *outer};
    gdn_text_add(&scope, "%s.", name);
    return GDN_OK;
}

void gdn_state_leave(gdn_state *state, size_t outer) {
    state->scope[outer] = '\0';
}

static gdn_status find_typed(const gdn_state *state, const char *name, int type,
                             const gdn_entry **entry) {
    *entry = gdn_state_find(state, name);
    if (!*entry)
        return GDN_FAIL(GDN_E_FORMAT, "nothing was saved as '%s%s'", state->scope, name);
    if ((*entry)->type != type)
        return GDN_FAIL(GDN_E_FORMAT, "the saved '%s%s' has the wrong type", state->scope, name);
    return GDN_OK;
}

gdn_status gdn_state_expect(const gdn_state *state, const char *name, int type, size_t length) {
    if (!state->reading)
        return GDN_OK;
    const gdn_entry *entry;
    GDN_TRY(find_typed(state, name, type, &entry));
    if (entry->length != length)
        return GDN_FAIL(GDN_E_FORMAT, "the saved '%s%s' has %zu values, where %zu belong",
                        state->scope, name, entry->length, length);
    return GDN_OK;
}

static gdn_status visit(gdn_state *state, const char *name, int type, size_t length, size_t columns,
                        void *data, bool copy) {
    if (!state->reading)
        return gdn_state_add(state, name, type, length, columns, data, copy);
    GDN_TRY(gdn_state_expect(state, name, type, length));
    if (length)
        memcpy(data, gdn_state_find(state, name)->data, length * gdn_element_size(type));
    return GDN_OK;
}

gdn_status gdn_visit_array(gdn_state *state, const char *name, int type, size_t length,
                           void *data) {
    return visit(state, name, type, length, 0, data, !state->borrows);
}

gdn_status gdn_visit_matrix(gdn_state *state, const char *name, int type, size_t rows,
                            size_t columns, void *data) {
    return visit(state, name, type, rows * columns, columns, data, !state->borrows);
}

gdn_status gdn_visit_double(gdn_state *state, const char *name, double *value) {
    return visit(state, name, GDN_F64, 1, 0, value, true);
}

gdn_status gdn_visit_size(gdn_state *state, const char *name, size_t limit, size_t *value) {
    size_t visited = state->reading ? 0 : *value;
    GDN_TRY(visit(state, name, GDN_U64, 1, 0, &visited, true));
    if (!state->reading)
        return GDN_OK;
    if (visited > limit)
        return GDN_FAIL(GDN_E_FORMAT, "the saved '%s%s' is %zu, above its limit of %zu",
                        state->scope, name, visited, limit);
    *value = visited;
    return GDN_OK;
}

gdn_status gdn_visit_flag(gdn_state *state, const char *name, bool *value) {
    size_t number = !state->reading && *value;
    GDN_TRY(gdn_visit_size(state, name, 1, &number));
    if (state->reading)
        *value = number;
    return GDN_OK;
}

gdn_status gdn_visit_text(gdn_state *state, const char *name, const char **text) {
    if (!state->reading)
        return gdn_state_add(state, name, GDN_TEXT, strlen(*text) + 1, 0, *text, true);
    const gdn_entry *entry;
    GDN_TRY(find_typed(state, name, GDN_TEXT, &entry));
    *text = entry->data;
    return GDN_OK;
}

gdn_status gdn_visit_settings(gdn_state *state, const gdn_family *family, gdn_settings *settings) {
    char buffer[GDN_SPEC_SIZE] = "";
    const char *spec = buffer;
    if (!state->reading)
        gdn_settings_format(settings, buffer);
    GDN_TRY(gdn_visit_text(state, "spec", &spec));
    if (state->reading && gdn_settings_parse(settings, family, spec) != GDN_OK)
        return GDN_FAIL(GDN_E_FORMAT, "the saved '%sspec' is no %s: %s", state->scope, family->noun,
                        gdn_last_error());
    return GDN_OK;
}

gdn_status gdn_visit_shape(gdn_state *state, gdn_dtype *dtype, size_t *n) {
    size_t type = state->reading ? 0 : (size_t)*dtype;
    GDN_TRY(gdn_visit_size(state, "dtype", GDN_F64, &type));
    GDN_TRY(gdn_visit_size(state, "n", SIZE_MAX, n));
    if (!state->reading)
        return GDN_OK;
    *dtype = (gdn_dtype)type;
    if (gdn_check_shape(*dtype, *n) != GDN_OK)
        return GDN_FAIL(GDN_E_FORMAT, "the saved shape is wrong: %s", gdn_last_error());
    return GDN_OK;
}
