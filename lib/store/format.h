/* The file format: a list of entries in the safetensors layout. docs/file-format.md describes it.
 *
 *     8 bytes   the header's length, little-endian
 *     header    JSON, padded with spaces: texts under "__metadata__", then each array's place
 *     data      the arrays, widest elements first, without gaps
 *
 * The header always opens with the format and the checksum, so both are checked before any JSON is
 * parsed. The checksum is XXH3-64 of all that follows its digits, seeded with the header's length.
 */
#ifndef GDN_STORE_FORMAT_H
#define GDN_STORE_FORMAT_H

#include "base/state.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "arrays are saved as they lie in memory");

#define GDN_FORMAT_VERSION "1"
#define GDN_BEFORE_FORMAT "{\"__metadata__\":{\"gdn_format\":\""
#define GDN_BEFORE_CHECKSUM GDN_BEFORE_FORMAT GDN_FORMAT_VERSION "\",\"gdn_checksum\":\""

enum {
    GDN_HEADER_AT = 8,
    GDN_CHECKSUM_AT = GDN_HEADER_AT + sizeof GDN_BEFORE_CHECKSUM - 1,
    GDN_CHECKSUM_DIGITS = 16,
    GDN_OPENING_SIZE = GDN_CHECKSUM_AT + GDN_CHECKSUM_DIGITS,
    GDN_LONGEST_HEADER = 16 << 20,
    GDN_MOST_ENTRIES = 1 << 16
};

typedef struct {
    const void *data;
    size_t size;
} gdn_file_piece;

/* A file's bytes, as the pieces that lie end to end in it. */
typedef struct {
    gdn_file_piece *pieces;
    size_t count, size;
} gdn_encoding;

/* safetensors' name for an element type, from GDN_F32 to GDN_TEXT. */
const char *gdn_format_type_name(int type);

/* The checksum's digits for a file whose first piece holds at least the opening. */
void gdn_format_checksum(size_t count, const gdn_file_piece *pieces,
                         char digits[GDN_CHECKSUM_DIGITS]);

/* Fails with GDN_E_FORMAT if `text` cannot stand in the header, since it is not UTF-8. */
gdn_status gdn_format_check_text(const char *text);

/* Lays a state out, all but the checksum, which gdn_encoding_seal fills in. The state owns the
 * header and the list of pieces; the other pieces are its entries' own memory. */
gdn_status gdn_encode(gdn_state *state, gdn_encoding *encoding);
void gdn_encoding_seal(gdn_encoding *encoding);

/* Checks what a file of `size` bytes starts with: `opening` holds GDN_OPENING_SIZE of them, or all
 * if there are fewer. */
gdn_status gdn_check_opening(size_t size, const char *opening);

/* Fills an empty state with a file's entries, sorted by name. Arrays point into `bytes`, which must
 * be aligned to 8 and outlast the state. */
gdn_status gdn_decode(gdn_state *state, size_t size, const char *bytes);

#endif
