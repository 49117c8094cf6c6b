/* Errors and notes. They quote the file, so whatever a terminal would obey is taken out. */
#include "read/reader.h"

#include <stdarg.h>
#include <stdio.h>

[[gnu::format(printf, 4, 0)]] static void compose(char *message, const reader *self,
                                                  const char *place, const char *format,
                                                  va_list arguments) {
    const size_t length = strlen(self->name), kept = length < 200 ? length : 200;
    const int lead = snprintf(message, MESSAGE_SIZE, "%s%s%s: ", kept < length ? "..." : "",
                              self->name + length - kept, place);
    vsnprintf(message + lead, MESSAGE_SIZE - (size_t)lead, format, arguments);
    for (char *at = message; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\x7F')
            *at = ' ';
}

void reader_error(reader *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    compose(self->data->report.error, self, "", format, arguments);
    va_end(arguments);
}

void reader_error_at(reader *self, size_t position, const char *name, const char *format, ...) {
    char place[128];
    snprintf(place, sizeof place, ", %s %zu, column %zu%s%.40s%s",
             is_binary(self->format) ? "row" : "line", self->line, position, name ? " ('" : "",
             name ? name : "", name ? "')" : "");
    va_list arguments;
    va_start(arguments, format);
    compose(self->data->report.error, self, place, format, arguments);
    va_end(arguments);
}

void reader_note(reader *self, const char *format, ...) {
    read_report *report = &self->data->report;
    if (report->note_count == MOST_NOTES)
        return;
    va_list arguments;
    va_start(arguments, format);
    compose(report->notes[report->note_count++], self, "", format, arguments);
    va_end(arguments);
}
