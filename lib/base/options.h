/* Option tables. One table per kind drives parsing, get and set, listing, and saved files. */
#ifndef GDN_BASE_OPTIONS_H
#define GDN_BASE_OPTIONS_H

#include "base/error.h"
#include "base/text.h"

#include <float.h>
#include <math.h>

enum {
    GDN_WHOLE = 1,   /* no fractions */
    GDN_ABOVE = 2,   /* `low` itself is out of range */
    GDN_BELOW = 4,   /* `high` itself is out of range */
    GDN_LIVE = 8,    /* may be set after the handle is made */
    GDN_CHOICE = 16, /* one of `words`, held as its position from 0 */
    GDN_LIST = 32    /* numbers with commas between, held in the settings' list; one per kind */
};

/* The largest whole number that an option holds exactly. */
static constexpr double GDN_WHOLE_MAX = 9007199254740991.0;

/* Such a number as an integer. Clang's direct cast to an unsigned type raises FE_INEXACT. */
static inline uint64_t gdn_integer(double value) {
    return (uint64_t)(int64_t)value;
}

/* Without GDN_CHOICE, `words` ("full|auto") are taken beside numbers, and held as −1, −2, ...
 * A table ends with an entry whose key is NULL. */
typedef struct {
    const char *key;
    double initial, low, high;
    unsigned flags;
    const char *help;
    const char *words;
} gdn_option;

typedef struct {
    const char *name, *help;
    const gdn_option *options; /* may be NULL */
} gdn_kind;

/* What to tell a caller who writes this word, which other libraries or nouns take, as a kind or a
 * key. A table ends with an entry whose word is NULL. */
typedef struct {
    const char *word, *advice;
} gdn_hint;

/* Everything that a noun's specs may say. Each family is listed in lib/catalog.c. */
typedef struct {
    const char *noun, *help;
    const gdn_option *shared;              /* what all its kinds take; may be NULL */
    const gdn_kind *(*kind)(size_t index); /* NULL past the last; itself NULL if there are none */
    const gdn_hint *hints;                 /* may be NULL */
} gdn_family;

enum { GDN_MAX_OPTIONS = 24, GDN_MAX_LIST = 32, GDN_SPEC_SIZE = 2048 };

/* A parsed spec. Values are indexed as their tables are. */
typedef struct {
    const gdn_family *family;
    size_t kind;
    double shared[GDN_MAX_OPTIONS], own[GDN_MAX_OPTIONS];
    double list[GDN_MAX_LIST];
    size_t list_length;
} gdn_settings;

/* A read-only figure. A NaN is reported as undefined, with `unless` as the reason. A table of them
 * ends with an entry whose key is NULL. */
typedef struct {
    const char *key;
    double value;
    const char *unless;
} gdn_reading;

gdn_status gdn_settings_parse(gdn_settings *settings, const gdn_family *family, const char *spec);

/* Whether the spec's first word is one of the family's kinds. */
bool gdn_family_has_kind(const gdn_family *family, const char *spec);

/* The kind's name, or the noun where there are no kinds. */
const char *gdn_settings_name(const gdn_settings *settings);

bool gdn_settings_has(const gdn_settings *settings, const char *key);

/* Looks `key` up among the readings, then the settings. Either may be NULL. */
gdn_status gdn_settings_get(const gdn_settings *settings, const gdn_reading *readings,
                            const char *key, double *value);
gdn_status gdn_settings_set(gdn_settings *settings, const char *key, double value);

/* Writes a spec that parses to the same settings, into a buffer of GDN_SPEC_SIZE. */
void gdn_settings_format(const gdn_settings *settings, char *spec);

void gdn_option_add_value(gdn_text *text, const gdn_option *option, double value);
void gdn_option_add_allowed(gdn_text *text, const gdn_option *option);

#endif
