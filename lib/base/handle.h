/* What every handle starts with: a reference count, its context, and the memory that it owns.
 * Memory from gdn_own goes when the handle does, so most handles need no clean-up code. */
#ifndef GDN_BASE_HANDLE_H
#define GDN_BASE_HANDLE_H

#include "base/context.h"

typedef struct gdn_block gdn_block;

typedef struct {
    atomic_size_t references;
    gdn_context *context;
    void (*finish)(void *handle); /* releases what is not memory; may be NULL */
    gdn_block *blocks;
    size_t allocations;
} gdn_handle;

/* A zeroed struct of `size` bytes whose first member is a gdn_handle, with one reference. NULL,
 * with the message set, means GDN_E_MEMORY. */
void *gdn_handle_create(gdn_context *context, size_t size, void (*finish)(void *handle));

/* A handle that only owns memory, for the length of a call. */
static inline gdn_handle *gdn_scratch_create(gdn_context *context) {
    return gdn_handle_create(context, sizeof(gdn_handle), nullptr);
}

/* Both take NULL. The count is not part of a handle's value, so a const one may be retained. */
void *gdn_retain(const void *handle);
void gdn_release(void *handle);

/* Ends a constructor: hands the handle over if `status` is GDN_OK, and releases it if not. */
#define GDN_HAND_OVER(status, handle, out)                                                         \
    do {                                                                                           \
        const gdn_status built = (status);                                                         \
        if (built == GDN_OK)                                                                       \
            *(out) = (handle);                                                                     \
        else                                                                                       \
            gdn_release(handle);                                                                   \
        return built;                                                                              \
    } while (0)

/* count × size zeroed bytes on a cache-line boundary, which the handle owns. NULL, with the message
 * set, means GDN_E_MEMORY. Under the default allocator, pages never touched cost nothing. */
void *gdn_own(void *handle, size_t count, size_t size);

/* The same, filled from `source`. */
void *gdn_own_copy(void *handle, const void *source, size_t count, size_t size);

/* Room for `count` items, the first `kept` of them moved from `old`, which may be NULL. On failure
 * `old` is as it was. */
void *gdn_own_resize(void *handle, void *old, size_t kept, size_t count, size_t size);

/* Frees owned memory early. Takes NULL. */
void gdn_disown(void *handle, void *memory);

/* Sets `pointer` to owned memory, or returns from the calling function. */
#define GDN_OWN(handle, pointer, count, size)                                                      \
    do {                                                                                           \
        (pointer) = gdn_own(handle, count, size);                                                  \
        if (!(pointer))                                                                            \
            return GDN_E_MEMORY;                                                                   \
    } while (0)

#endif
