#include "store/saved.h"

#include "store/format.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A file made as docs/file-format.md says, apart from the library's writer. `rest` is the header
 * after the checksum's closing quote. */
static saved forged(const char *rest, size_t data_size, const void *data) {
    const char *header =
        new_text("{\"__metadata__\":{\"gdn_format\":\"1\",\"gdn_checksum\":\"%16s\"%s", "", rest);
    const uint64_t header_size = (strlen(header) + 8 + 63) / 64 * 64 - 8;
    const saved file = {new_bytes(8 + header_size + data_size), 8 + header_size + data_size};
    memcpy(file.data, &header_size, 8);
    memcpy(file.data + 8, new_text("%-*s", (int)header_size, header), header_size);
    memcpy(file.data + 8 + header_size, data, data_size);
    const unsigned long long sum =
        XXH3_64bits_withSeed(file.data + 74, file.size - 74, header_size);
    memcpy(file.data + 58, new_text("%016llx", sum), 16);
    return file;
}

static saved small_file() {
    gdn_archive *archive = new_archive();
    static const uint8_t bytes[] = {7, 8, 9};
    static const float w[] = {1, 2};
    OK(gdn_archive_add_array(archive, "bytes", GDN_U8, 3, bytes));
    OK(gdn_archive_add_matrix(archive, "w", GDN_F32, 1, 2, w));
    OK(gdn_archive_add_text(archive, "note", "hi"));
    const saved file = bytes_of(archive);
    gdn_archive_destroy(archive);
    return file;
}

static gdn_status load(saved file) {
    gdn_archive *archive;
    const gdn_status status = gdn_archive_load_memory(nullptr, file.size, file.data, &archive);
    HOLDS((status == GDN_OK) == (archive != nullptr));
    gdn_archive_destroy(archive);
    return status;
}

TEST(a_file_is_laid_out_as_documented) {
    const char *rest = ",\"note\":\"hi\"},"
                       "\"w\":{\"dtype\":\"F32\",\"shape\":[1,2],\"data_offsets\":[0,8]},"
                       "\"bytes\":{\"dtype\":\"U8\",\"shape\":[3],\"data_offsets\":[8,11]}}";
    HOLDS(same_bytes(small_file(), forged(rest, 11, "\0\0\x80\x3f\0\0\0\x40\7\10\11")));
}

TEST(every_cut_is_refused) {
    const saved file = small_file();
    OK(load(file));
    for (size_t size = 0; size < file.size; size++)
        FAILS(load((saved){memcpy(new_bytes(size), file.data, size), size}), GDN_E_FORMAT,
              "cut short");
    char *longer = memcpy(new_bytes(file.size + 1), file.data, file.size);
    longer[file.size] = 0;
    FAILS(load((saved){longer, file.size + 1}), GDN_E_FORMAT, "altered");
}

TEST(every_flipped_bit_is_refused) {
    const saved file = small_file();
    for (size_t bit = 0; bit < 8 * file.size; bit++) {
        unsigned char *byte = (unsigned char *)file.data + bit / 8;
        *byte ^= 1U << bit % 8;
        FAILS(load(file), GDN_E_FORMAT, "cannot load");
        *byte ^= 1U << bit % 8;
    }
    OK(load(file));
}

TEST(a_newer_format_and_a_strangers_file_are_named_as_such) {
    const saved file = small_file();
    char *version = strstr(file.data + GDN_HEADER_AT, "\"1\"") + 1;
    *version = '2';
    FAILS(load(file), GDN_E_FORMAT, "format 2, which takes a newer gdn");
    version[0] = '1', version[1] = '0', version[2] = '"';
    FAILS(load(file), GDN_E_FORMAT, "format 10,");
    char table[] = "age,height\n39,1.8\n";
    FAILS(load((saved){table, sizeof table}), GDN_E_FORMAT, "not saved by gdn");
}

#define ARRAY(name, dtype, shape, offsets)                                                         \
    ",\"" name "\":{\"dtype\":\"" dtype "\",\"shape\":" shape ",\"data_offsets\":" offsets "}"

/* Each comes with eight bytes of data, and a right checksum. */
static const char *const wrong_headers[][2] = {
    {"}" ARRAY("a", "F64", "[1]", "[0,8]"), "no JSON"},
    {"}" ARRAY("a", "F32", "[1]", "[0,4]") ARRAY("a", "F32", "[1]", "[4,8]") "}", "duplicate"},
    {",\"a\":\"\"}" ARRAY("a", "F64", "[1]", "[0,8]") "}", "twice"},
    {",\"a\":1}}", "no text"},
    {",\"a\":\"\\u0000\"}}", "no JSON"},
    {",\"\":\"\"}}", "for a name"},
    {"}}", "8 bytes after its last array"},
    {"},\"a\":[]}", "no vector or matrix"},
    {"}" ARRAY("a", "F64", "[1,1,1]", "[0,8]") "}", "no vector or matrix"},
    {"}" ARRAY("a", "F64", "[-1,-1]", "[0,8]") "}", "no vector or matrix"},
    {"}" ARRAY("a", "F64", "[1.0]", "[0,8]") "}", "no vector or matrix"},
    {"}" ARRAY("a", "U8", "[4294967296,4294967296]", "[0,0]") "}", "no vector or matrix"},
    {"}" ARRAY("a", "F64", "[2305843009213693953]", "[0,8]") "}", "past the end"},
    {"}" ARRAY("a", "BF16", "[4]", "[0,8]") "}", "unknown type"},
    {"}" ARRAY("a", "F32", "[1]", "[4,8]") "}", "out of its place"},
    {"}" ARRAY("a", "F32", "[1]", "[0,8]") "}", "out of its place"},
    {"}" ARRAY("a", "U8", "[1]", "[0,1]") ARRAY("b", "F32", "[1]", "[1,5]") "}", "'b' is out of"},
    {"}" ARRAY("a", "I8", "[8]", "[0,8]") "}", "no text"},
    {"}" ARRAY("gdn_format", "U8", "[8]", "[0,8]") "}", "reserved"},
    {",\"a.gdn_handle\":\"text\"}" ARRAY("a.b", "U8", "[8]", "[0,8]") "}", "names no handle"},
};

LOOP_TEST(a_right_checksum_does_not_excuse_a_wrong_header, COUNT(wrong_headers)) {
    FAILS(load(forged(wrong_headers[_i][0], 8, "12345678")), GDN_E_FORMAT, wrong_headers[_i][1]);
}

TEST(a_handle_is_not_allocated_on_the_files_word) {
    const uint64_t shape[] = {GDN_F64, UINT64_C(1) << 40};
    const saved file = forged(",\"s.gdn_handle\":\"early_stop\",\"s.spec\":\"\"}" //
                              ARRAY("s.dtype", "U64", "[1]", "[0,8]")             //
                              ARRAY("s.n", "U64", "[1]", "[8,16]")                //
                              ARRAY("s.best", "F64", "[0]", "[16,16]") "}",
                              sizeof shape, shape);
    gdn_archive *archive;
    gdn_early_stop *early_stop;
    OK(gdn_archive_load_memory(nullptr, file.size, file.data, &archive));
    FAILS(gdn_archive_read_early_stop(archive, "s", &early_stop), GDN_E_FORMAT, "has 0 values");
    gdn_archive_destroy(archive);
}
