/* Saving and loading an archive, to a file or to memory. */
#include "store/archive.h"
#include "store/file.h"

#include <string.h>

/* Says what was being done in a failure's message. `path` is NULL for memory. */
static gdn_status while_doing(const char *verb, const char *path, gdn_status status) {
    if (status == GDN_OK)
        return GDN_OK;
    return path ? GDN_FAIL(status, "cannot %s '%.256s': %s", verb, path, gdn_last_error())
                : GDN_FAIL(status, "cannot %s the archive: %s", verb, gdn_last_error());
}

/* Where a save goes: to `path`, or else into `buffer`, or else nowhere. */
typedef struct {
    const char *path;
    char *buffer;
    size_t capacity, size;
} destination;

static gdn_status write_out(const gdn_archive *archive, gdn_state *state, destination *to) {
    for (size_t i = 0; i < archive->count; i++)
        GDN_TRY(gdn_item_write(&archive->items[i], state));
    gdn_encoding encoding;
    GDN_TRY(gdn_encode(state, &encoding));
    to->size = encoding.size;
    if (!to->path && !to->buffer)
        return GDN_OK;
    if (to->buffer && to->capacity < to->size)
        return GDN_FAIL(GDN_E_ARGUMENT, "it takes %zu bytes, and the buffer has %zu", to->size,
                        to->capacity);
    gdn_encoding_seal(&encoding);
    if (to->path)
        return gdn_file_replace(to->path, &encoding);
    for (size_t i = 0, done = 0; i < encoding.count; done += encoding.pieces[i++].size)
        memcpy(to->buffer + done, encoding.pieces[i].data, encoding.pieces[i].size);
    return GDN_OK;
}

static gdn_status save(const gdn_archive *archive, destination *to) {
    gdn_state *state;
    GDN_TRY(gdn_state_create(archive->handle.context, true, &state));
    const gdn_status status = write_out(archive, state, to);
    gdn_release(state);
    return while_doing("save", to->path, status);
}

gdn_status gdn_archive_save(const gdn_archive *archive, const char *path) {
    GDN_NEED(archive);
    GDN_NEED(path);
    return save(archive, &(destination){.path = path});
}

gdn_status gdn_archive_save_memory(const gdn_archive *archive, size_t capacity, void *buffer,
                                   size_t *size) {
    GDN_NEED(archive);
    GDN_NEED(size);
    destination to = {.buffer = buffer, .capacity = capacity};
    const gdn_status status = save(archive, &to);
    *size = to.size;
    return status;
}

/* `count` entries share a name up to its first dot, `stem` bytes in. They are one handle if its
 * noun is among them, and otherwise an item each. */
static gdn_status add_run(gdn_archive *self, gdn_entry *entries, size_t count, size_t stem) {
    for (size_t i = 0; entries->name[stem] == '.' && i < count; i++) {
        if (entries[i].type != GDN_TEXT || strcmp(entries[i].name + stem + 1, GDN_NOUN_ENTRY) != 0)
            continue;
        const char *noun = entries[i].data;
        if (strcmp(noun, "array") == 0 || strcmp(noun, "text") == 0)
            return GDN_FAIL(GDN_E_FORMAT, "'%s' names no handle", entries[i].name);
        char *name;
        GDN_OWN(self, name, stem + 1, 1);
        memcpy(name, entries->name, stem);
        return gdn_archive_append(self, (gdn_item){name, noun, entries, count, true});
    }
    for (gdn_entry *entry = entries; entry < entries + count; entry++)
        GDN_TRY(gdn_archive_append(
            self, (gdn_item){entry->name, entry->type == GDN_TEXT ? "text" : "array", entry, 1}));
    return GDN_OK;
}

static gdn_status open_bytes(gdn_archive *self, size_t size, const char *bytes) {
    GDN_TRY(gdn_state_create(self->handle.context, true, &self->loaded));
    GDN_TRY(gdn_decode(self->loaded, size, bytes));
    gdn_entry *entries = self->loaded->entries;
    for (size_t first = 0, end; first < self->loaded->count; first = end) {
        const char *name = entries[first].name;
        const size_t stem = strcspn(name, ".");
        end = first + 1;
        while (end < self->loaded->count && strncmp(name, entries[end].name, stem + 1) == 0)
            end++;
        GDN_TRY(add_run(self, &entries[first], end - first, stem));
    }
    return GDN_OK;
}

static gdn_status open_file(gdn_archive *self, const char *path) {
    char *bytes;
    size_t size;
    GDN_TRY(gdn_file_read(self, path, &bytes, &size));
    return open_bytes(self, size, bytes);
}

static gdn_status open_memory(gdn_archive *self, size_t size, const char *bytes) {
    GDN_TRY(gdn_check_opening(size, bytes));
    const char *copy = gdn_own_copy(self, bytes, size, 1);
    return copy ? open_bytes(self, size, copy) : GDN_E_MEMORY;
}

gdn_status gdn_archive_load(gdn_context *context, const char *path, gdn_archive **out) {
    GDN_NEED_OUT(out);
    GDN_NEED(path);
    gdn_archive *self;
    GDN_TRY(gdn_archive_create(context, &self));
    GDN_HAND_OVER(while_doing("load", path, open_file(self, path)), self, out);
}

gdn_status gdn_archive_load_memory(gdn_context *context, size_t size, const void *bytes,
                                   gdn_archive **out) {
    GDN_NEED_OUT(out);
    GDN_NEED(bytes);
    gdn_archive *self;
    GDN_TRY(gdn_archive_create(context, &self));
    GDN_HAND_OVER(while_doing("load", nullptr, open_memory(self, size, bytes)), self, out);
}

gdn_status gdn_save(const gdn_noun *noun, const void *handle, const char *path) {
    gdn_archive *archive;
    GDN_TRY(gdn_archive_create(((const gdn_handle *)handle)->context, &archive));
    gdn_status status = gdn_archive_add(archive, noun->name, noun, handle);
    if (status == GDN_OK)
        status = gdn_archive_save(archive, path);
    gdn_release(archive);
    return status;
}

gdn_status gdn_load(gdn_context *context, const gdn_noun *noun, const char *path, void *out) {
    gdn_archive *archive;
    GDN_TRY(gdn_archive_load(context, path, &archive));
    const gdn_status status = gdn_archive_read(archive, noun->name, noun, out);
    gdn_release(archive);
    return while_doing("load", path, status);
}
