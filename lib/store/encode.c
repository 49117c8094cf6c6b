/* From a state to the pieces of its file. Only the header is made; arrays stay where they are. */
#include "store/format.h"

#include <jansson.h>
#include <string.h>

enum { LONGEST_HEADER_TEXT = 64 << 10, DATA_ALIGNMENT = 64 };

static gdn_status no_memory() {
    return GDN_FAIL(GDN_E_MEMORY, "out of memory for the file's header");
}

gdn_status gdn_format_check_text(const char *text) {
    json_error_t error;
    json_t *string = json_pack_ex(&error, 0, "s", text);
    if (!string)
        return json_error_code(&error) == json_error_invalid_utf8 ? GDN_E_FORMAT : no_memory();
    json_decref(string);
    return GDN_OK;
}

/* A text goes in the header where JSON can hold it. Any other is left to be saved as an array. */
static gdn_status add_text(json_t *metadata, const gdn_entry *entry) {
    if (entry->length > LONGEST_HEADER_TEXT)
        return GDN_OK;
    const gdn_status status = gdn_format_check_text(entry->data);
    if (status != GDN_OK)
        return status == GDN_E_FORMAT ? GDN_OK : status;
    return json_object_set_new(metadata, entry->name, json_string(entry->data)) ? no_memory()
                                                                                : GDN_OK;
}

static gdn_status add_array(json_t *header, const gdn_entry *entry, gdn_encoding *encoding) {
    const size_t size = entry->length * gdn_element_size(entry->type);
    const json_int_t length = (json_int_t)entry->length, columns = (json_int_t)entry->columns;
    const json_int_t begin = (json_int_t)encoding->size;
    json_t *shape =
        columns ? json_pack("[I,I]", length / columns, columns) : json_pack("[I]", length);
    json_t *place = json_pack("{s:s,s:o,s:[I,I]}", "dtype", gdn_format_type_name(entry->type),
                              "shape", shape, "data_offsets", begin, begin + (json_int_t)size);
    if (json_object_set_new(header, entry->name, place))
        return no_memory();
    if (size > 0)
        encoding->pieces[encoding->count++] = (gdn_file_piece){entry->data, size};
    encoding->size += size;
    return GDN_OK;
}

/* With the widest elements first, every array is aligned and none needs padding. */
static gdn_status add_entries(const gdn_state *state, json_t *header, gdn_encoding *encoding) {
    json_t *metadata = json_object_get(header, "__metadata__");
    const gdn_entry *entries = state->entries;
    for (size_t i = 0; i < state->count; i++)
        if (entries[i].type == GDN_TEXT)
            GDN_TRY(add_text(metadata, &entries[i]));
    for (size_t width = sizeof(double); width > 0; width /= 2)
        for (size_t i = 0; i < state->count; i++)
            if (gdn_element_size(entries[i].type) == width &&
                !json_object_get(metadata, entries[i].name))
                GDN_TRY(add_array(header, &entries[i], encoding));
    return GDN_OK;
}

static gdn_status write_header(gdn_state *state, const json_t *header, gdn_encoding *encoding) {
    const size_t length = json_dumpb(header, nullptr, 0, JSON_COMPACT);
    const size_t data_at =
        (GDN_HEADER_AT + length + DATA_ALIGNMENT - 1) / DATA_ALIGNMENT * DATA_ALIGNMENT;
    const uint64_t padded = data_at - GDN_HEADER_AT;
    if (padded > GDN_LONGEST_HEADER)
        return GDN_FAIL(GDN_E_ARGUMENT, "its names and short texts take over %d MiB",
                        GDN_LONGEST_HEADER >> 20);
    char *bytes;
    GDN_OWN(state, bytes, data_at, 1);
    memcpy(bytes, &padded, sizeof padded);
    memset(bytes + GDN_HEADER_AT, ' ', padded);
    if (length == 0 || json_dumpb(header, bytes + GDN_HEADER_AT, length, JSON_COMPACT) != length)
        return no_memory();
    encoding->pieces[0] = (gdn_file_piece){bytes, data_at};
    encoding->size += data_at;
    return GDN_OK;
}

gdn_status gdn_encode(gdn_state *state, gdn_encoding *encoding) {
    if (state->count > GDN_MOST_ENTRIES)
        return GDN_FAIL(GDN_E_ARGUMENT, "it has %zu arrays and texts, and a file holds %d",
                        state->count, GDN_MOST_ENTRIES);
    *encoding = (gdn_encoding){.count = 1};
    GDN_OWN(state, encoding->pieces, state->count + 1, sizeof(gdn_file_piece));

    /* Jansson keeps keys in the order given, so this comes out as GDN_BEFORE_CHECKSUM. */
    json_t *header = json_pack("{s:{s:s,s:s}}", "__metadata__", "gdn_format", GDN_FORMAT_VERSION,
                               "gdn_checksum", "0000000000000000");
    gdn_status status = header ? add_entries(state, header, encoding) : no_memory();
    if (status == GDN_OK)
        status = write_header(state, header, encoding);
    json_decref(header);
    return status;
}

void gdn_encoding_seal(gdn_encoding *encoding) {
    gdn_format_checksum(encoding->count, encoding->pieces,
                        (char *)encoding->pieces[0].data + GDN_CHECKSUM_AT);
}
