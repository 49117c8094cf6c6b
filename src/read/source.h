/* The bytes or lines of a file, gzipped or not, of which only a window is held. */
#ifndef GDN_READ_SOURCE_H
#define GDN_READ_SOURCE_H

#include "read/buffer.h"

#include <zlib.h>

enum { LONGEST_LINE = 256 << 20 };

typedef struct {
    gzFile file; /* NULL once it has all been read */
    buffer window;
    size_t used;       /* bytes of the window that have been handed out */
    size_t line;       /* the number of the latest line */
    char line_end;     /* 0 until it is known */
    const char *fault; /* why reading failed, or NULL */
} source;

/* Each call that fails sets `fault`. Close a source even if opening it failed. */
bool source_open(source *self, const char *path);
void source_close(source *self);

/* Opens a source of its own on a copy of the whole lines that come next: all of them, or at least
 * `lines` and about `size` bytes. */
bool source_open_sample(source *self, size_t size, size_t lines, source *sample);

/* The bytes that come next, which stay unread: at least `wanted`, unless the file ends first. */
const char *source_peek(source *self, size_t wanted, size_t *size);

/* The next `size` bytes, until the next call. NULL if the file ends first. */
const char *source_take(source *self, size_t size);

/* The next line, which the caller may change, until the next call. It has a NUL in place of its
 * LF, CRLF or CR, and no byte-order mark. NULL at the end of the file. */
char *source_line(source *self, size_t *length);

#endif
