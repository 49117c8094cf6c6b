/* Bytes that grow at their end. All zero is an empty buffer; free(bytes) disposes of it. */
#ifndef GDN_READ_BUFFER_H
#define GDN_READ_BUFFER_H

#include "read/values.h"

#include <string.h>

typedef struct {
    void *bytes;
    size_t size, capacity;
} buffer;

bool buffer_grow(buffer *self, size_t more);

/* Room for `more` bytes after the end, or NULL. The size stays as it is. */
static inline void *buffer_room(buffer *self, size_t more) {
    if ((!self->bytes || self->capacity - self->size < more) && !buffer_grow(self, more))
        return nullptr;
    return (char *)self->bytes + self->size;
}

static inline bool buffer_add(buffer *self, const void *bytes, size_t size) {
    void *room = buffer_room(self, size);
    if (room) {
        memcpy(room, bytes, size);
        self->size += size;
    }
    return room != nullptr;
}

/* Hands the bytes over, without their slack, and leaves the buffer empty. */
void *buffer_take(buffer *self);

#endif
