/* From a file's bytes to a state. The checksum catches accidents, but anyone can compute one, so
 * each size and offset is still checked against the bytes that are really there. */
#include "store/format.h"

#include <jansson.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

static size_t header_size_of(const char *bytes) {
    uint64_t size;
    memcpy(&size, bytes, sizeof size);
    return size;
}

/* Whether as much of the header as the file has agrees with `start`. */
static bool header_starts_with(size_t size, const char *opening, const char *start) {
    for (size_t i = GDN_HEADER_AT; i < size && *start; i++)
        if (opening[i] != *start++)
            return false;
    return true;
}

static gdn_status refuse_format(const char *opening) {
    const char *version = opening + GDN_HEADER_AT + strlen(GDN_BEFORE_FORMAT);
    int digits = 0;
    while (digits < 9 && version[digits] >= '0' && version[digits] <= '9')
        digits++;
    if (version[digits] != '"' || digits == 0 || (digits == 1 && *version <= *GDN_FORMAT_VERSION))
        return GDN_FAIL(GDN_E_FORMAT, "it is altered: its header's opening is wrong");
    return GDN_FAIL(GDN_E_FORMAT,
                    "it is of format %.*s, which takes a newer gdn; this one reads format %s",
                    digits, version, GDN_FORMAT_VERSION);
}

gdn_status gdn_check_opening(size_t size, const char *opening) {
    if (!header_starts_with(size, opening, GDN_BEFORE_FORMAT))
        return GDN_FAIL(GDN_E_FORMAT, "it was not saved by gdn, or was altered since");
    if (size < GDN_OPENING_SIZE)
        return GDN_FAIL(GDN_E_FORMAT, "it is cut short, at %zu bytes", size);
    if (!header_starts_with(size, opening, GDN_BEFORE_CHECKSUM))
        return refuse_format(opening);
    const size_t header_size = header_size_of(opening);
    if (header_size > GDN_LONGEST_HEADER || header_size % sizeof(double) != 0)
        return GDN_FAIL(GDN_E_FORMAT, "it is altered: no header has %zu bytes", header_size);
    if (header_size > size - GDN_HEADER_AT)
        return GDN_FAIL(GDN_E_FORMAT, "it is cut short, at %zu bytes, within its header", size);
    return GDN_OK;
}

/* The file's data, and how much of it the arrays so far have taken. */
typedef struct {
    const char *bytes;
    size_t size, taken;
} data_section;

static gdn_status malformed(const char *name, const char *fault) {
    return GDN_FAIL(GDN_E_FORMAT, "its header is wrong: '%.64s' %s", name, fault);
}

/* gdn_state_add would search the list for each name; sorting finds repeats at less cost. */
static gdn_status append(gdn_state *state, const char *name, gdn_entry entry) {
    if (!*name || strlen(name) >= GDN_NAME_SIZE - 1)
        return malformed(name, "is too long or too short for a name");
    entry.name = gdn_own_copy(state, name, strlen(name) + 1, 1);
    if (!entry.name || !entry.data)
        return GDN_E_MEMORY;
    state->entries[state->count++] = entry;
    return GDN_OK;
}

static gdn_status read_text(gdn_state *state, const char *name, const json_t *text) {
    if (!json_is_string(text))
        return malformed(name, "is no text");
    const size_t length = json_string_length(text) + 1;
    const void *copy = gdn_own_copy(state, json_string_value(text), length, 1);
    return append(state, name, (gdn_entry){.type = GDN_TEXT, .length = length, .data = copy});
}

static bool read_shape(json_t *shape, gdn_entry *entry) {
    json_int_t rows, columns = 1;
    const bool matrix = json_array_size(shape) == 2;
    if (matrix ? json_unpack(shape, "[I,I]", &rows, &columns) : json_unpack(shape, "[I!]", &rows))
        return false;
    entry->columns = matrix ? (size_t)columns : 0;
    return rows >= 0 && columns > 0 && !ckd_mul(&entry->length, rows, columns);
}

static gdn_status read_array(gdn_state *state, const char *name, json_t *place,
                             data_section *data) {
    const char *type_name;
    json_t *shape;
    json_int_t begin, end;
    gdn_entry entry = {.type = GDN_F32, .data = data->bytes + data->taken};
    if (json_unpack(place, "{s:s,s:o,s:[I,I!]}", "dtype", &type_name, "shape", &shape,
                    "data_offsets", &begin, &end) ||
        !read_shape(shape, &entry))
        return malformed(name, "is no vector or matrix");
    while (strcmp(type_name, gdn_format_type_name(entry.type)) != 0)
        if (++entry.type > GDN_TEXT)
            return malformed(name, "has an unknown type");

    const size_t width = gdn_element_size(entry.type);
    if (entry.length > (data->size - data->taken) / width)
        return malformed(name, "runs past the end of the file");
    if ((size_t)begin != data->taken || data->taken % width != 0 ||
        (size_t)end != data->taken + entry.length * width)
        return malformed(name, "is out of its place");
    data->taken = (size_t)end;
    if (entry.type == GDN_TEXT && strnlen(entry.data, entry.length) + 1 != entry.length)
        return malformed(name, "is no text");
    return append(state, name, entry);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const gdn_entry *)a)->name, ((const gdn_entry *)b)->name);
}

static gdn_status read_entries(gdn_state *state, json_t *header, data_section data) {
    json_t *metadata = json_object_get(header, "__metadata__"), *value;
    const char *name;
    state->capacity = json_object_size(header) + json_object_size(metadata);
    if (state->capacity > GDN_MOST_ENTRIES + 3) /* the metadata itself, the format, the checksum */
        return GDN_FAIL(GDN_E_FORMAT, "it has over %d arrays and texts", GDN_MOST_ENTRIES);
    GDN_OWN(state, state->entries, state->capacity, sizeof(gdn_entry));
    json_object_foreach(metadata, name, value) {
        if (strncmp(name, "gdn_", 4) != 0)
            GDN_TRY(read_text(state, name, value));
    }
    json_object_foreach(header, name, value) {
        if (value != metadata && strncmp(name, "gdn_", 4) == 0)
            return malformed(name, "is a reserved name");
        if (value != metadata)
            GDN_TRY(read_array(state, name, value, &data));
    }
    if (data.taken != data.size)
        return GDN_FAIL(GDN_E_FORMAT, "it has %zu bytes after its last array",
                        data.size - data.taken);
    qsort(state->entries, state->count, sizeof(gdn_entry), compare_names);
    for (size_t i = 1; i < state->count; i++)
        if (compare_names(&state->entries[i - 1], &state->entries[i]) == 0)
            return malformed(state->entries[i].name, "is there twice");
    return GDN_OK;
}

gdn_status gdn_decode(gdn_state *state, size_t size, const char *bytes) {
    GDN_TRY(gdn_check_opening(size, bytes));
    char digits[GDN_CHECKSUM_DIGITS];
    gdn_format_checksum(1, &(gdn_file_piece){bytes, size}, digits);
    if (memcmp(digits, bytes + GDN_CHECKSUM_AT, sizeof digits) != 0)
        return GDN_FAIL(GDN_E_FORMAT, "it is cut short or altered: its checksum does not match");

    const size_t header_size = header_size_of(bytes), data_at = GDN_HEADER_AT + header_size;
    json_error_t error;
    json_t *header = json_loadb(bytes + GDN_HEADER_AT, header_size, JSON_REJECT_DUPLICATES, &error);
    if (!header && (!*error.text || json_error_code(&error) == json_error_out_of_memory))
        return GDN_FAIL(GDN_E_MEMORY, "out of memory for the file's header");
    if (!header)
        return GDN_FAIL(GDN_E_FORMAT, "its header is no JSON: %s", error.text);
    const gdn_status status =
        read_entries(state, header, (data_section){bytes + data_at, size - data_at, 0});
    json_decref(header);
    return status;
}
