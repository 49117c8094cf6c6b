#include "base/text.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

static locale_t enter_c_locale(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t previous) {
    freelocale(uselocale(previous));
}

gdn_text gdn_text_on(char *buffer, size_t size) {
    buffer[0] = '\0';
    return (gdn_text){buffer, size, 0};
}

void gdn_text_add_list(gdn_text *text, const char *format, va_list arguments) {
    const size_t room = text->size - text->length;
    const locale_t previous = enter_c_locale();
    const int wanted = vsnprintf(text->data + text->length, room, format, arguments);
    leave_c_locale(previous);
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
    const locale_t previous = enter_c_locale();
    *value = strtod(begin, &stop);
    leave_c_locale(previous);
    return begin != end && stop == end;
}
