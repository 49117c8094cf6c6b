#include "read/buffer.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_FROM = 4 << 20 };

/* Page faults would otherwise take much of the reading time. The advice covers the whole block,
 * since realloc can remap a block only while all its pages are alike. */
static void ask_for_huge_pages(char *block) {
    const size_t before = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
    madvise(block - before, before + malloc_usable_size(block), MADV_HUGEPAGE);
}

/* realloc moves a large block by remapping its pages, and slack that is never touched takes no
 * memory, so growing never holds the data twice. */
bool buffer_grow(buffer *self, size_t more) {
    const size_t needed = self->size + more, ample = self->capacity + self->capacity / 2 + 256;
    const size_t capacity = needed > ample ? needed : ample;
    void *bytes = realloc(self->bytes, capacity);
    if (!bytes)
        return false;
    if (capacity >= HUGE_FROM)
        ask_for_huge_pages(bytes);
    self->bytes = bytes;
    self->capacity = capacity;
    return true;
}

void *buffer_take(buffer *self) {
    void *fitted = realloc(self->bytes, self->size ? self->size : 1);
    void *bytes = fitted ? fitted : self->bytes;
    *self = (buffer){};
    return bytes;
}
