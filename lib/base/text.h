/* Writing and reading text in the C locale, whatever the process's is. */
#ifndef GDN_BASE_TEXT_H
#define GDN_BASE_TEXT_H

#include <stdarg.h>
#include <stddef.h>

/* A string that grows within a fixed buffer, and is cut where that ends. */
typedef struct {
    char *data;
    size_t size, length;
} gdn_text;

gdn_text gdn_text_on(char *buffer, size_t size);
[[gnu::format(printf, 2, 3)]] void gdn_text_add(gdn_text *text, const char *format, ...);
[[gnu::format(printf, 2, 0)]] void gdn_text_add_list(gdn_text *text, const char *format,
                                                     va_list arguments);

/* Adds `item`, after a comma unless the text is empty. */
void gdn_text_add_item(gdn_text *text, const char *item);

/* Adds a short spelling that reads back as the same double. */
void gdn_text_add_number(gdn_text *text, double value);

/* Whether the text from `begin` up to `end` is one number. It must be followed by something that
 * cannot continue a number. */
bool gdn_read_number(const char *begin, const char *end, double *value);

#endif
