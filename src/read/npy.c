/* NumPy's .npy format, versions 1 to 3: a magic string, the header's length, and a header such as
 *
 *     {'descr': '<f4', 'fortran_order': False, 'shape': (60000, 784), }
 */
#include "read/array.h"
#include "read/number.h"

#include <stdlib.h>

enum { LONGEST_HEADER = 1 << 16 };

/* What follows a key and its colon, or "". */
static const char *value_of(const char *header, const char *key) {
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static bool parse_type(reader *self, const char *type, array_header *header) {
    const char *code = type + (*type && strchr("<>|=", *type));
    header->big_endian = *type == '>';
    header->kind = *code == 'b' ? 'u' : *code;
    header->element_size = *code && strchr("buif", *code) ? strtoul(code + 1, nullptr, 10) : 0;
    const size_t size = header->element_size;
    if (size == 2 || size == 4 || size == 8 || (size == 1 && *code != 'f'))
        return true;
    return FAIL(self,
                "its elements are '%.*s', and only booleans, integers and floats of up to 64 bits "
                "can be read; save array.astype(float), or text as CSV",
                *type == '[' ? 30 : (int)strcspn(type, "'\"") % 30, type);
}

static bool parse_shape(reader *self, const char *at, array_header *header) {
    if (*at != '(')
        return FAIL(self, "its .npy header has no shape");
    for (at += 1 + strspn(at + 1, " "); is_digit(*at) && header->axes < MOST_AXES;) {
        char *end;
        header->shape[header->axes++] = strtoull(at, &end, 10);
        at = end + strspn(end, "L, ");
    }
    return (*at == ')' && header->axes > 0) ||
           FAIL(self, "its shape is not a list of 1 to %d sizes", MOST_AXES);
}

static bool parse_header(reader *self, const char *text, array_header *header) {
    const char *order = value_of(text, "fortran_order");
    header->fortran_order = strncmp(order, "True", 4) == 0;
    if (!header->fortran_order && strncmp(order, "False", 5) != 0)
        return FAIL(self, "its .npy header has no fortran_order");
    return parse_type(self, value_of(text, "descr"), header) &&
           parse_shape(self, value_of(text, "shape"), header);
}

static const uint8_t *take(reader *self, size_t size) {
    const char *bytes = source_take(&self->source, size);
    if (!bytes && source_sound(self))
        reader_error(self, "it is cut off within its .npy header");
    return (const uint8_t *)bytes;
}

bool read_npy(reader *self) {
    const uint8_t *bytes = take(self, 8);
    if (!bytes)
        return false;
    if (memcmp(bytes, "\x93NUMPY", 6) != 0 || bytes[6] < 1 || bytes[6] > 3)
        return FAIL(self, "it does not begin as a .npy file of version 1 to 3 does");
    size_t place = bytes[6] == 1 ? 2 : 4, length = 0;
    if (!(bytes = take(self, place)))
        return false;
    while (place--)
        length = length << 8 | bytes[place];
    if (length > LONGEST_HEADER)
        return FAIL(self, "its .npy header is over the limit of %d bytes", LONGEST_HEADER);
    if (!(bytes = take(self, length)))
        return false;
    char *text = strndup((const char *)bytes, length);
    array_header header = {};
    const bool sound = allocated(self, text != nullptr) && parse_header(self, text, &header);
    free(text);
    return sound && read_array(self, &header);
}
