/* The IDX format of the MNIST files: two zero bytes, a code for the type, the number of axes, and
 * their sizes. All numbers are big-endian. */
#include "read/array.h"

static const struct {
    uint8_t code;
    char kind;
    size_t size;
} types[] = {{0x08, 'u', 1}, {0x09, 'i', 1}, {0x0B, 'i', 2},
             {0x0C, 'i', 4}, {0x0D, 'f', 4}, {0x0E, 'f', 8}};

static bool read_header(reader *self, array_header *header) {
    const uint8_t *magic = (const uint8_t *)source_take(&self->source, 4);
    if (!magic)
        return source_sound(self) && FAIL(self, "it is cut off within its IDX header");
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (magic[0] == 0 && magic[1] == 0 && magic[2] == types[i].code)
            *header = (array_header){types[i].kind, types[i].size, true, false, magic[3]};
    if (header->axes == 0 || header->axes > MOST_AXES)
        return FAIL(self, "it does not begin as an IDX file of 1 to %d axes does", MOST_AXES);
    for (size_t axis = 0; axis < header->axes; axis++) {
        const uint8_t *size = (const uint8_t *)source_take(&self->source, 4);
        if (!size)
            return source_sound(self) && FAIL(self, "it is cut off within its IDX header");
        for (size_t i = 0; i < 4; i++)
            header->shape[axis] = header->shape[axis] << 8 | size[i];
    }
    return true;
}

bool read_idx(reader *self) {
    array_header header = {};
    if (!read_header(self, &header))
        return false;
    const gdn_schema *schema = self->options->schema;
    if (!self->labels_only && header.kind == 'u' && header.axes > 1) {
        /* A schema with a unit does the scaling itself. One from another format has raw values. */
        const bool has_unit = schema && schema_size(schema, "unit") != 1;
        const bool from_a_file = schema && schema_size(schema, "format") != FORMAT_NONE;
        self->bytes_scaled = !has_unit && !from_a_file;
        if (from_a_file && !has_unit)
            reader_note(
                self, "its bytes stay 0 to 255, since the training file's values were not scaled");
    }
    return read_array(self, &header);
}
