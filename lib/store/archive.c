/* An archive's items: adding, listing and reading them. save.c takes them to a file and back. */
#include "store/archive.h"

#include "store/format.h"

#include <string.h>

enum { LONGEST_NAME = 128 };

static void finish(void *handle) {
    gdn_archive *self = handle;
    for (size_t i = 0; i < self->count; i++)
        gdn_release(self->items[i].handle);
    gdn_release(self->loaded);
}

gdn_status gdn_archive_create(gdn_context *context, gdn_archive **out) {
    GDN_NEED_OUT(out);
    *out = gdn_handle_create(context, sizeof **out, finish);
    return *out ? GDN_OK : GDN_E_MEMORY;
}

void gdn_archive_destroy(gdn_archive *archive) {
    gdn_release(archive);
}

gdn_status gdn_archive_append(gdn_archive *archive, gdn_item item) {
    if (archive->count == archive->capacity) {
        const size_t capacity = 2 * archive->capacity + 8;
        gdn_item *grown =
            gdn_own_resize(archive, archive->items, archive->count, capacity, sizeof *grown);
        if (!grown)
            return GDN_E_MEMORY;
        archive->items = grown;
        archive->capacity = capacity;
    }
    archive->items[archive->count++] = item;
    return GDN_OK;
}

static bool lies_within(const char *name, const char *handle_name) {
    const size_t length = strlen(handle_name);
    return strncmp(name, handle_name, length) == 0 && name[length] == '.';
}

static gdn_status check_new_name(const gdn_archive *self, const char *name, bool is_handle) {
    if (!*name || strlen(name) > LONGEST_NAME)
        return GDN_FAIL(GDN_E_ARGUMENT, "a name has 1 to %d bytes, and '%.40s' has %zu",
                        LONGEST_NAME, name, strlen(name));
    const gdn_status status = gdn_format_check_text(name);
    if (status != GDN_OK)
        return status == GDN_E_FORMAT ? GDN_FAIL(GDN_E_ARGUMENT, "a name must be UTF-8") : status;
    if (strncmp(name, "gdn_", 4) == 0 || strncmp(name, "__", 2) == 0 || strstr(name, ".gdn_"))
        return GDN_FAIL(GDN_E_ARGUMENT, "the name '%s' is reserved", name);
    if (is_handle && strchr(name, '.'))
        return GDN_FAIL(GDN_E_ARGUMENT, "a handle's name has no dot, unlike '%s'", name);
    for (size_t i = 0; i < self->count; i++) {
        const gdn_item *other = &self->items[i];
        if (strcmp(name, other->name) == 0 || (is_handle && lies_within(other->name, name)) ||
            (other->is_handle && lies_within(name, other->name)))
            return GDN_FAIL(GDN_E_ARGUMENT, "the name '%s' is taken by the %s '%s'", name,
                            other->kind, other->name);
    }
    return GDN_OK;
}

static gdn_status add_entry(gdn_archive *archive, const char *name, gdn_entry entry) {
    GDN_TRY(check_new_name(archive, name, false));
    const bool is_text = entry.type == GDN_TEXT;
    if (is_text)
        entry.data = gdn_own_copy(archive, entry.data, entry.length, 1);
    entry.name = gdn_own_copy(archive, name, strlen(name) + 1, 1);
    gdn_entry *kept = gdn_own_copy(archive, &entry, 1, sizeof entry);
    if (!kept || !entry.name || (is_text && !entry.data))
        return GDN_E_MEMORY;
    return gdn_archive_append(archive, (gdn_item){entry.name, is_text ? "text" : "array", kept, 1});
}

static gdn_status check_array(gdn_dtype dtype, size_t rows, size_t columns, const void *values) {
    if (dtype < GDN_F32 || dtype > GDN_U64)
        return GDN_FAIL(GDN_E_ARGUMENT, "there is no element type %d", (int)dtype);
    if (columns == 0 || columns > (size_t)1 << 40 || rows > ((size_t)1 << 40) / columns)
        return GDN_FAIL(GDN_E_ARGUMENT, "an array cannot have %zu x %zu values", rows, columns);
    return rows == 0 || values ? GDN_OK : GDN_FAIL(GDN_E_ARGUMENT, "the array's values are NULL");
}

gdn_status gdn_archive_add_array(gdn_archive *archive, const char *name, gdn_dtype dtype, size_t n,
                                 const void *values) {
    GDN_NEED(archive);
    GDN_NEED(name);
    GDN_TRY(check_array(dtype, n, 1, values));
    return add_entry(archive, name, (gdn_entry){nullptr, dtype, n, 0, values});
}

gdn_status gdn_archive_add_matrix(gdn_archive *archive, const char *name, gdn_dtype dtype,
                                  size_t rows, size_t columns, const void *values) {
    GDN_NEED(archive);
    GDN_NEED(name);
    GDN_TRY(check_array(dtype, rows, columns, values));
    return add_entry(archive, name, (gdn_entry){nullptr, dtype, rows * columns, columns, values});
}

gdn_status gdn_archive_add_text(gdn_archive *archive, const char *name, const char *text) {
    GDN_NEED(archive);
    GDN_NEED(name);
    GDN_NEED(text);
    return add_entry(archive, name, (gdn_entry){nullptr, GDN_TEXT, strlen(text) + 1, 0, text});
}

gdn_status gdn_archive_add(gdn_archive *archive, const char *name, const gdn_noun *noun,
                           const void *handle) {
    if (!archive || !name || !handle)
        return GDN_FAIL(GDN_E_ARGUMENT, "the %s is NULL",
                        !archive ? "archive" : (!name ? "name" : noun->name));
    GDN_TRY(check_new_name(archive, name, true));
    const char *kept = gdn_own_copy(archive, name, strlen(name) + 1, 1);
    if (!kept)
        return GDN_E_MEMORY;
    GDN_TRY(gdn_archive_append(
        archive, (gdn_item){kept, noun->name, .is_handle = true, noun, (void *)handle}));
    gdn_retain(handle);
    return GDN_OK;
}

static gdn_status write_handle(const gdn_item *item, gdn_state *state) {
    const char *noun = item->kind;
    GDN_TRY(gdn_visit_text(state, GDN_NOUN_ENTRY, &noun));
    return item->noun->visit(state, item->handle, nullptr);
}

gdn_status gdn_item_write(const gdn_item *item, gdn_state *state) {
    if (item->handle)
        GDN_VISIT_WITHIN(state, item->name, write_handle(item, state));
    for (size_t i = 0; i < item->count; i++) {
        const gdn_entry *entry = &item->entries[i];
        GDN_TRY(gdn_state_add(state, entry->name, entry->type, entry->length, entry->columns,
                              entry->data, false));
    }
    return GDN_OK;
}

const char *gdn_archive_name(const gdn_archive *archive, size_t index) {
    return archive && index < archive->count ? archive->items[index].name : nullptr;
}

/* Finds an item, which must be of that kind unless `kind` is NULL. */
static gdn_status find(const gdn_archive *archive, const char *name, const char *kind,
                       const gdn_item **item) {
    if (!archive || !name)
        return GDN_FAIL(GDN_E_ARGUMENT, "the %s is NULL", archive ? "name" : "archive");
    for (size_t i = 0; i < archive->count; i++) {
        *item = &archive->items[i];
        if (strcmp((*item)->name, name) != 0)
            continue;
        if (kind && strcmp((*item)->kind, kind) != 0)
            return GDN_FAIL(GDN_E_FORMAT, "'%s' is the name of the %.32s, and of no %s", name,
                            (*item)->kind, kind);
        return GDN_OK;
    }
    char names[GDN_MESSAGE_SIZE];
    gdn_text text = gdn_text_on(names, sizeof names);
    for (size_t i = 0; i < archive->count; i++)
        gdn_text_add_item(&text, archive->items[i].name);
    return GDN_FAIL(GDN_E_FORMAT, "the archive has no '%.128s'; it has: %s", name,
                    archive->count ? names : "nothing");
}

gdn_status gdn_archive_describe(const gdn_archive *archive, const char *name, const char **kind,
                                gdn_dtype *dtype, size_t *n, size_t *columns) {
    const gdn_item *item;
    GDN_TRY(find(archive, name, nullptr, &item));
    const gdn_entry array = strcmp(item->kind, "array") == 0 ? *item->entries : (gdn_entry){};
    if (kind)
        *kind = item->kind;
    if (dtype)
        *dtype = array.type;
    if (n)
        *n = array.length;
    if (columns)
        *columns = array.columns;
    return GDN_OK;
}

gdn_status gdn_archive_read_array(const gdn_archive *archive, const char *name, gdn_dtype dtype,
                                  size_t n, void *values) {
    GDN_TRY(check_array(dtype, n, 1, values));
    const gdn_item *item;
    GDN_TRY(find(archive, name, "array", &item));
    const gdn_entry *array = item->entries;
    if (array->type != dtype || array->length != n)
        return GDN_FAIL(GDN_E_ARGUMENT, "'%s' has %zu values of GDN_%s, not %zu of GDN_%s", name,
                        array->length, gdn_format_type_name(array->type), n,
                        gdn_format_type_name(dtype));
    if (n > 0)
        memmove(values, array->data, n * gdn_element_size(dtype));
    return GDN_OK;
}

gdn_status gdn_archive_read_text(const gdn_archive *archive, const char *name, const char **text) {
    GDN_NEED_OUT(text);
    const gdn_item *item;
    GDN_TRY(find(archive, name, "text", &item));
    *text = item->entries->data;
    return GDN_OK;
}

static gdn_status read_handle(const gdn_item *item, const gdn_noun *noun, gdn_state *state,
                              void *out) {
    if (item->handle) {
        GDN_TRY(gdn_item_write(item, state));
    } else {
        state->entries = item->entries;
        state->count = item->count;
    }
    state->reading = true;
    GDN_VISIT_WITHIN(state, item->name, noun->visit(state, nullptr, out));
    return GDN_OK;
}

/* A visit changes its state's scope, so each read has a state of its own, and several may run at
 * once. */
gdn_status gdn_archive_read(const gdn_archive *archive, const char *name, const gdn_noun *noun,
                            void *out) {
    const gdn_item *item;
    GDN_TRY(find(archive, name, noun->name, &item));
    gdn_state *state;
    GDN_TRY(gdn_state_create(archive->handle.context, true, &state));
    const gdn_status status = read_handle(item, noun, state, out);
    gdn_release(state);
    return status;
}
