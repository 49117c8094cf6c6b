#include "base/handle.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifndef __has_feature
#define __has_feature(feature) 0 /* NOLINT(bugprone-reserved-identifier) */
#endif

#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#endif

/* Stands just before the memory that it describes. */
struct gdn_block {
    gdn_block *previous, *next;
    void *allocation;
    size_t size;
};

enum { LINE = 64, PAGE = 4096, HUGE_PAGE = 2 << 20, STAGGER_FROM = 64 << 10, STAGGER = 9 * LINE };

static char *align_up(char *address, size_t alignment) {
    return address + (alignment - (uintptr_t)address % alignment) % alignment;
}

/* A kernel streams through several large arrays in step. If they began at the same offset in a
 * page, its loads would wait on unrelated stores, so each handle's `serial`-th array is shifted. */
static gdn_block *allocate(gdn_context *context, size_t count, size_t size, size_t serial) {
    if (size && count > SIZE_MAX / 2 / size) {
        gdn_set_message("out of memory: %zu items of %zu bytes cannot exist", count, size);
        return nullptr;
    }
    const size_t bytes = count * size;
    const size_t shift = bytes >= STAGGER_FROM ? serial * STAGGER % PAGE : 0;
    const size_t total = sizeof(gdn_block) + LINE + shift + bytes;
    const bool custom = context && context->allocate;
    char *allocation =
        custom ? context->allocate(context->allocator.user, total) : calloc(1, total);
    if (!allocation) {
        gdn_set_message("out of memory for %zu bytes", bytes);
        return nullptr;
    }
    char *memory = align_up(allocation + sizeof(gdn_block), LINE) + shift;
    if (custom) {
        memset(memory, 0, bytes);
    } else if (bytes >= HUGE_PAGE) {
        char *first_page = align_up(memory, PAGE);
        madvise(first_page, (size_t)(memory + bytes - first_page) / PAGE * PAGE, MADV_HUGEPAGE);
    }
    ASAN_POISON_MEMORY_REGION(memory + bytes, (size_t)(allocation + total - memory) - bytes);
    gdn_block *block = (gdn_block *)(void *)memory - 1;
    *block = (gdn_block){.allocation = allocation, .size = total};
    return block;
}

static void deallocate(gdn_context *context, gdn_block *block) {
    ASAN_UNPOISON_MEMORY_REGION(block->allocation, block->size);
    if (context && context->allocate)
        context->deallocate(context->allocator.user, block->allocation);
    else
        free(block->allocation);
}

void *gdn_handle_create(gdn_context *context, size_t size, void (*finish)(void *handle)) {
    gdn_block *block = allocate(context, 1, size, 0);
    if (!block)
        return nullptr;
    gdn_handle *handle = (gdn_handle *)(block + 1);
    *handle = (gdn_handle){1, gdn_context_retain(context), finish, nullptr, 0};
    return handle;
}

void *gdn_retain(const void *handle) {
    gdn_handle *shared = (gdn_handle *)handle;
    if (shared)
        atomic_fetch_add(&shared->references, 1);
    return shared;
}

void gdn_release(void *handle) {
    gdn_handle *self = handle;
    if (!self || atomic_fetch_sub(&self->references, 1) > 1)
        return;
    if (self->finish)
        self->finish(self);
    gdn_context *context = self->context;
    for (gdn_block *block = self->blocks, *next; block; block = next) {
        next = block->next;
        deallocate(context, block);
    }
    deallocate(context, (gdn_block *)handle - 1);
    gdn_context_destroy(context);
}

void *gdn_own(void *handle, size_t count, size_t size) {
    gdn_handle *self = handle;
    gdn_block *block = allocate(self->context, count, size, ++self->allocations);
    if (!block)
        return nullptr;
    block->next = self->blocks;
    if (block->next)
        block->next->previous = block;
    self->blocks = block;
    return block + 1;
}

void *gdn_own_copy(void *handle, const void *source, size_t count, size_t size) {
    void *memory = gdn_own(handle, count, size);
    if (memory && count)
        memcpy(memory, source, count * size);
    return memory;
}

void *gdn_own_resize(void *handle, void *old, size_t kept, size_t count, size_t size) {
    void *memory = gdn_own(handle, count, size);
    if (memory && old) {
        memcpy(memory, old, kept * size);
        gdn_disown(handle, old);
    }
    return memory;
}

void gdn_disown(void *handle, void *memory) {
    if (!memory)
        return;
    gdn_handle *self = handle;
    gdn_block *block = (gdn_block *)memory - 1;
    *(block->previous ? &block->previous->next : &self->blocks) = block->next;
    if (block->next)
        block->next->previous = block->previous;
    deallocate(self->context, block);
}
