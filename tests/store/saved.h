/* What the tests of saving share. Bytes last until the test ends. */
#ifndef GDN_TESTS_SAVED_H
#define GDN_TESTS_SAVED_H

#include "support/support.h"

#include <stdio.h>

#define FIXTURE(name) "tests/store/format1/" name ".safetensors"

typedef struct {
    char *data;
    size_t size;
} saved;

static inline gdn_archive *new_archive() {
    gdn_archive *archive;
    OK(gdn_archive_create(nullptr, &archive));
    return archive;
}

static inline saved bytes_of(const gdn_archive *archive) {
    saved bytes;
    OK(gdn_archive_save_memory(archive, 0, nullptr, &bytes.size));
    bytes.data = new_bytes(bytes.size);
    OK(gdn_archive_save_memory(archive, bytes.size, bytes.data, &bytes.size));
    return bytes;
}

/* Destroys the archive, and gives the one that its bytes load as. */
static inline gdn_archive *reloaded(gdn_archive *archive) {
    const saved bytes = bytes_of(archive);
    gdn_archive_destroy(archive);
    OK(gdn_archive_load_memory(nullptr, bytes.size, bytes.data, &archive));
    memset(bytes.data, 0, bytes.size);
    return archive;
}

static inline saved bytes_at(const char *path) {
    FILE *file = fopen(path, "rb");
    HOLDS(file && fseek(file, 0, SEEK_END) == 0);
    saved bytes = {.size = (size_t)ftell(file)};
    bytes.data = new_bytes(bytes.size);
    HOLDS(fseek(file, 0, SEEK_SET) == 0);
    HOLDS(fread(bytes.data, 1, bytes.size, file) == bytes.size && fclose(file) == 0);
    return bytes;
}

static inline bool same_bytes(saved a, saved b) {
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

#endif
