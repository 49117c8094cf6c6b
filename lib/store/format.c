/* What writing and reading agree on: the names of types, and the checksum. */
#include "store/format.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

const char *gdn_format_type_name(int type) {
    static const char *const names[] = {[GDN_F32] = "F32", [GDN_F64] = "F64", [GDN_U8] = "U8",
                                        [GDN_I32] = "I32", [GDN_I64] = "I64", [GDN_U64] = "U64",
                                        [GDN_TEXT] = "I8"};
    return names[type];
}

void gdn_format_checksum(size_t count, const gdn_file_piece *pieces,
                         char digits[GDN_CHECKSUM_DIGITS]) {
    uint64_t header_size;
    memcpy(&header_size, pieces[0].data, sizeof header_size);
    XXH3_state_t hash = {};
    XXH3_64bits_reset_withSeed(&hash, header_size);
    for (size_t i = 0; i < count; i++) {
        const size_t skipped = i == 0 ? GDN_OPENING_SIZE : 0;
        XXH3_64bits_update(&hash, (const char *)pieces[i].data + skipped, pieces[i].size - skipped);
    }
    uint64_t sum = XXH3_64bits_digest(&hash);
    for (size_t i = GDN_CHECKSUM_DIGITS; i-- > 0; sum /= 16)
        digits[i] = "0123456789abcdef"[sum % 16];
}
