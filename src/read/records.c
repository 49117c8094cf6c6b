/* Nearly every record of a large table is plain: any quotes in it only wrap a whole cell, or stand
 * within one, as in 5" pipe. Those records are cut where they lie, which is faster than libcsv.
 * That reads the rest. */
#include "read/records.h"

#include "read/number.h"

#include <stdlib.h>

static int is_line_feed(unsigned char c) {
    return c == '\n';
}

void records_open(records *self, source *from, char delimiter) {
    *self = (records){.source = from, .delimiter = delimiter};
    csv_init(&self->parser, CSV_STRICT | CSV_EMPTY_IS_NULL);
    csv_set_delim(&self->parser, (unsigned char)delimiter);
    csv_set_term_func(&self->parser, is_line_feed);
    csv_set_blk_size(&self->parser, 1 << 16);
}

void records_close(records *self) {
    csv_free(&self->parser);
    free(self->pointers.bytes);
    free(self->unquoted.bytes);
}

static bool fault(records *self, const char *cause) {
    self->fault = cause;
    return false;
}

/* Ends a cell at `end`, and adds it without the blanks round it. */
static inline bool add_cell(records *self, char *cell, char *end) {
    while (end > cell && is_blank(end[-1]))
        end--;
    *end = '\0';
    while (is_blank(*cell))
        cell++;
    self->count++;
    return buffer_add(&self->pointers, &cell, sizeof cell) || fault(self, "out of memory");
}

static bool cut(records *self, char *line) {
    const bool by_blanks = self->delimiter == ' ';
    for (;;) {
        if (by_blanks && !*(line += strspn(line, " \t")))
            return true;
        const bool quoted = *line == '"';
        char *end = quoted      ? strchr(line + 1, '"')
                    : by_blanks ? line + strcspn(line, " \t")
                                : strchrnul(line, self->delimiter);
        const bool last = !end[quoted];
        if (!add_cell(self, line + quoted, end) || last)
            return !self->fault;
        line = end + quoted + 1;
    }
}

static bool is_plain(const records *self, const char *line) {
    for (const char *quote = line; (quote = strchr(quote, '"')); quote++) {
        const char *before = quote;
        while (before > line && before[-1] != self->delimiter && is_blank(before[-1]))
            before--;
        const bool opens = before == line || before[-1] == self->delimiter ||
                           (self->delimiter == ' ' && before < quote);
        if (opens && (before < quote || !(quote = strchr(quote + 1, '"')) ||
                      (quote[1] && quote[1] != self->delimiter)))
            return false;
    }
    return true;
}

static void take_cell(void *text, size_t length, void *user) {
    records *self = user;
    if (!text && self->delimiter == ' ')
        return;
    self->count++;
    if (!buffer_add(&self->unquoted, text ? text : "", length) ||
        !buffer_add(&self->unquoted, "", 1))
        fault(self, "out of memory");
}

static void take_record(int, void *user) {
    ((records *)user)->complete = true;
}

static bool feed(records *self, const char *text, size_t length) {
    if (csv_parse(&self->parser, text, length, take_cell, take_record, self) != length)
        return fault(self, csv_error(&self->parser) == CSV_EPARSE
                               ? "a quote is out of place; within quotes, one is written \"\""
                               : "out of memory");
    return !self->fault;
}

static bool unquote(records *self, const char *line, size_t length) {
    self->unquoted.size = 0;
    self->complete = false;
    for (size_t total = length; feed(self, line, length) && feed(self, "\n", 1) && !self->complete;
         total += length + 1)
        if (total > LONGEST_LINE || !(line = source_line(self->source, &length)))
            return fault(self, "a quote is never closed");
    char *cell = self->unquoted.bytes;
    const size_t count = self->fault ? 0 : self->count;
    self->count -= count;
    for (size_t i = 0; i < count && !self->fault; i++) {
        char *end = cell + strlen(cell);
        add_cell(self, cell, end);
        cell = end + 1;
    }
    return !self->fault;
}

bool records_next(records *self) {
    size_t length;
    char *line = source_line(self->source, &length);
    if (!line)
        return false;
    self->line = self->source->line;
    self->count = self->pointers.size = 0;
    const bool sound = is_plain(self, line) ? cut(self, line) : unquote(self, line, length);
    self->cells = self->pointers.bytes;
    return sound;
}
