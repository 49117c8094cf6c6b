/* Looking into specs, such as "adam lr=3e-4". Checking them is left to the library. */
#ifndef GDN_COMMAND_SPEC_H
#define GDN_COMMAND_SPEC_H

#include <stddef.h>

/* The first word. A NULL spec has the kind "". */
const char *spec_kind(const char *spec);

/* Whether the kind is among `kinds`, written as "l1|l2". */
bool spec_is(const char *spec, const char *kinds);

/* Whether the kind is one of the library's kinds of `noun`. */
bool spec_is_of(const char *spec, const char *noun);

/* What the spec says for `key`, or NULL. */
const char *spec_value(const char *spec, const char *key);

/* The spec with key=value added, unless it has that key. */
const char *spec_with(const char *spec, const char *key, const char *value);

/* Part `index` of a text that `separator` divides, or NULL past the last. */
const char *spec_part(const char *text, const char *separator, size_t index);

/* The most combinations of alternatives that a command takes. */
enum { MOST_CANDIDATES = 256 };

/* A spec may offer alternatives, for a value as in "l2 alpha=1e-3|1e-2", or for the whole as in
 * "sgd lr=1 | adam". This gives combination `index` of them, or NULL past the last. */
const char *spec_alternative(const char *spec, size_t index);

#endif
