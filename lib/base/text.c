#include "base/text.h"

#include <fenv.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

/* What libc's conversions depend on: the locale's decimal point, and the rounding mode. */
typedef struct {
    locale_t locale;
    fenv_t floats;
} conventions;

static void enter_plain(conventions *caller) {
    caller->locale = uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
    fegetenv(&caller->floats);
    fesetenv(FE_DFL_ENV);
}

static void leave_plain(const conventions *caller) {
    fesetenv(&caller->floats);
    freelocale(uselocale(caller->locale));
}

gdn_text gdn_text_on(char *buffer, size_t size) {
    buffer[0] = '\0';
    return (gdn_text){buffer, size, 0};
}

void gdn_text_add_list(gdn_text *text, const char *format, va_list arguments) {
    const size_t room = text->size - text->length;
    conventions caller;
    enter_plain(&caller);
    const int wanted = vsnprintf(text->data + text->length, room, format, arguments);
    leave_plain(&caller);
    if (wanted > 0)
        text->length += (size_t)wanted < room ? (size_t)wanted : room - 1;
}

void gdn_text_add(gdn_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    gdn_text_add_list(text, format, arguments);
    va_end(arguments);
}

void gdn_text_add_item(gdn_text *text, const char *item) {
    gdn_text_add(text, "%s%s", text->length ? ", " : "", item);
}

void gdn_text_add_number(gdn_text *text, double value) {
    char buffer[32];
    gdn_text brief = gdn_text_on(buffer, sizeof buffer);
    gdn_text_add(&brief, "%.15g", value);
    double read_back;
    if (gdn_read_number(buffer, buffer + brief.length, &read_back) && read_back == value)
        gdn_text_add(text, "%s", buffer);
    else
        gdn_text_add(text, "%.17g", value);
}

bool gdn_read_number(const char *begin, const char *end, double *value) {
    char *stop;
    conventions caller;
    enter_plain(&caller);
    *value = strtod(begin, &stop);
    leave_plain(&caller);
    return begin != end && stop == end;
}
