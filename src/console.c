#include "console.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct kept_text {
    struct kept_text *next;
    char text[];
} kept_text;

static kept_text *kept_texts;
static bool status_shown;

void show_status_line(const char *text) {
    fprintf(stderr, "\r%s\033[K", text);
    status_shown = true;
}

void clear_status_line() {
    if (status_shown)
        fputs("\r\033[K", stderr);
    status_shown = false;
}

void *allocate(size_t count, size_t size) {
    void *block = calloc(count ? count : 1, size);
    if (!block) {
        fprintf(stderr, "gdn: out of memory for %zu items of %zu bytes\n", count, size);
        exit(EXIT_ERROR);
    }
    return block;
}

static char *keep_text(size_t length) {
    kept_text *kept = allocate(1, sizeof *kept + length + 1);
    kept->next = kept_texts;
    kept_texts = kept;
    return kept->text;
}

[[gnu::format(printf, 1, 0)]] static char *format_list(const char *format, va_list values) {
    va_list again;
    va_copy(again, values);
    const int length = vsnprintf(nullptr, 0, format, values);
    const size_t room = length < 0 ? 0 : (size_t)length;
    char *text = keep_text(room);
    vsnprintf(text, room + 1, format, again);
    va_end(again);
    return text;
}

char *formatted(const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *text = format_list(format, values);
    va_end(values);
    return text;
}

char *with_separators(double count) {
    const char *digits = formatted("%.0f", count);
    char *text = keep_text(2 * strlen(digits)), *next = text;
    for (size_t left = strlen(digits); left > 0; left--) {
        *next++ = *digits++;
        if (left > 1 && left % 3 == 1)
            *next++ = ',';
    }
    return text;
}

[[gnu::format(printf, 1, 0)]] static void say(const char *format, va_list values) {
    clear_status_line();
    fflush(stdout);
    fprintf(stderr, "gdn: %s\n", printable(format_list(format, values)));
}

void note(const char *format, ...) {
    va_list values;
    va_start(values, format);
    say(format, values);
    va_end(values);
}

void die(const char *format, ...) {
    va_list values;
    va_start(values, format);
    say(format, values);
    va_end(values);
    exit(EXIT_ERROR);
}

void die_usage(const char *format, ...) {
    va_list values;
    va_start(values, format);
    say(format, values);
    va_end(values);
    exit(EXIT_USAGE);
}

void require(gdn_status status) {
    if (status == GDN_E_ARGUMENT)
        die_usage("%s", gdn_last_error());
    if (status != GDN_OK)
        die("%s", gdn_last_error());
}

void flush_output() {
    if (fflush(stdout) != 0)
        die("cannot write to standard output: %s", strerror(errno));
    if (ferror(stdout))
        die("cannot write to standard output");
}

size_t decode_character(const char *text, uint32_t *code) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *code = bytes[0];
    if (*code < 0x80)
        return 1;
    if (*code < 0xc0 || *code >= 0xf8)
        return 0;
    const size_t length = *code < 0xe0 ? 2 : *code < 0xf0 ? 3 : 4;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3fU);
    }
    const bool surrogate = *code >= 0xd800 && *code < 0xe000;
    return *code < least[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

/* 0 for a control character, one that turns the direction of writing, or a stray byte. */
static size_t printable_length(const char *text) {
    uint32_t code;
    const size_t length = decode_character(text, &code);
    const bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    const bool turns = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return control || turns ? 0 : length;
}

const char *printable(const char *text) {
    const char *end = text;
    for (size_t length; (length = printable_length(end)) > 0;)
        end += length;
    if (!*end)
        return text;
    char *safe = keep_text(4 * strlen(text)), *next = safe;
    while (*text) {
        const size_t length = printable_length(text);
        if (length)
            next = mempcpy(next, text, length);
        else
            next += snprintf(next, 5, "\\x%02x", (unsigned char)*text);
        text += length ? length : 1;
    }
    return safe;
}

double seconds_now() {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
