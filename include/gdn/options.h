/* A handle is made from a spec: a kind, then key=value words, as in "adam lr=3e-4 clip=1". A noun
 * with one kind takes only the words, and a NULL or empty spec gives its defaults. Numbers are read
 * with a decimal point whatever the locale. In a get or a set, an option that chooses among words
 * is the word's place in its list, from 0. This header lists what specs may say. */
#ifndef GDN_OPTIONS_H
#define GDN_OPTIONS_H

#include "status.h"

/* One line of the listing. `kind` is "" for what all kinds of a noun share. `key` is "" on the line
 * that describes the noun or kind itself. `live` is 1 if the option may be set mid-run. The strings
 * last until the callback returns. */
typedef gdn_status (*gdn_option_fn)(void *user, const char *noun, const char *kind, const char *key,
                                    const char *default_value, const char *allowed, int32_t live,
                                    const char *help);

/* Calls `visit` for each kind and option of `noun` ("optimizer", "model", ...), or of every noun if
 * that is NULL. */
GDN_API gdn_status gdn_options_list(const char *noun, gdn_option_fn visit, void *user);

#endif
