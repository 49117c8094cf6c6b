#include "read/source.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { CHUNK = 128 << 10 };

static bool fault(source *self, const char *cause) {
    self->fault = cause;
    return false;
}

bool source_open(source *self, const char *path) {
    *self = (source){};
    self->file = strcmp(path, "-") == 0 ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path, "rbe");
    if (!self->file)
        return fault(self, strerror(errno));
    /* zlib reads straight into our window when asked for twice its own buffer. */
    gzbuffer(self->file, CHUNK / 2);
    return true;
}

void source_close(source *self) {
    if (self->file)
        gzclose(self->file);
    free(self->window.bytes);
    *self = (source){};
}

static char *next_byte(const source *self) {
    return (char *)self->window.bytes + self->used;
}

static size_t bytes_held(const source *self) {
    return self->window.size - self->used;
}

/* Adds a chunk to the window, with a NUL after it. False at the end of the file too. */
static bool read_more(source *self) {
    if (!self->file || self->fault)
        return false;
    if (bytes_held(self) > LONGEST_LINE)
        return fault(self, "a line is longer than the limit of 256 MiB");
    if (self->used)
        memmove(self->window.bytes, next_byte(self), bytes_held(self));
    self->window.size -= self->used;
    self->used = 0;
    char *room = buffer_room(&self->window, CHUNK + 1);
    if (!room)
        return fault(self, "out of memory");
    const int count = gzread(self->file, room, CHUNK);
    int status;
    gzerror(self->file, &status);
    if (status != Z_OK || count < 0)
        return fault(self, status == Z_ERRNO       ? strerror(errno)
                           : status == Z_BUF_ERROR ? "the gzip stream is cut off"
                                                   : "the gzip stream is damaged");
    room[count] = '\0';
    self->window.size += (size_t)count;
    if (count == 0) {
        gzclose(self->file);
        self->file = nullptr;
    }
    return count > 0;
}

const char *source_peek(source *self, size_t wanted, size_t *size) {
    while (bytes_held(self) < wanted && read_more(self)) {
    }
    *size = bytes_held(self);
    return self->fault ? nullptr : next_byte(self);
}

const char *source_take(source *self, size_t size) {
    size_t held;
    const char *bytes = source_peek(self, size, &held);
    if (!bytes || held < size)
        return nullptr;
    self->used += size;
    return bytes;
}

/* Lines end with CR if the first one does, as some spreadsheets still save them. */
static void learn_line_end(source *self) {
    for (size_t wanted = 1, held; !self->line_end; wanted = 2 * held + 1) {
        const char *at = source_peek(self, wanted, &held);
        if (!at)
            return;
        const char *end = at + held;
        at += strcspn(at, "\r\n");
        const char *after = at + strspn(at, "\r");
        if (after < end || !self->file)
            self->line_end = after > at && *after != '\n' ? '\r' : '\n';
    }
}

/* How far ahead the first line end at or after `from` is, or else the end of the file. */
static size_t find_line_end(source *self, size_t from) {
    if (!self->line_end)
        learn_line_end(self);
    do {
        if (from < bytes_held(self)) {
            const char *end =
                memchr(next_byte(self) + from, self->line_end, bytes_held(self) - from);
            if (end)
                return (size_t)(end - next_byte(self));
            from = bytes_held(self);
        }
    } while (read_more(self));
    return bytes_held(self);
}

bool source_open_sample(source *self, size_t size, size_t lines, source *sample) {
    *sample = (source){.line = self->line};
    size_t end = 0;
    for (size_t i = 0; i < lines; i++)
        end = find_line_end(self, end + 1);
    end = find_line_end(self, end > size ? end : size);
    if (self->fault)
        return false;
    sample->line_end = self->line_end;
    if (!buffer_add(&sample->window, next_byte(self), end + 1))
        return fault(self, "out of memory");
    sample->window.size = end;
    return true;
}

char *source_line(source *self, size_t *length) {
    const size_t size = find_line_end(self, 0);
    if (self->fault || bytes_held(self) == 0)
        return nullptr;
    char *line = next_byte(self), *end = line + size;
    self->used += size + (size < bytes_held(self));
    self->line++;
    if (memchr(line, '\0', size)) {
        fault(self, "it has NUL bytes, so it is binary or UTF-16; save it as UTF-8 text");
        return nullptr;
    }
    while (end > line && end[-1] == '\r')
        end--;
    *end = '\0';
    line += *line == '\n';
    if (*line == '\xEF' && strncmp(line, "\xEF\xBB\xBF", 3) == 0)
        line += 3;
    *length = (size_t)(end - line);
    return line;
}
