#include "base/options.h"

#include "base/float_mode.h"

#include <string.h>

/* A stretch of a string. */
typedef struct {
    const char *begin;
    size_t length;
} word;

static const gdn_option no_options[] = {{}};

static word whole_word(const char *string) {
    return (word){string, strlen(string)};
}

static bool same_word(word a, word b) {
    return a.length == b.length && memcmp(a.begin, b.begin, a.length) == 0;
}

/* How much of a caller's word a message shows. */
static int shown(word w) {
    return w.length < 64 ? (int)w.length : 64;
}

/* Takes the next word from *rest. It is empty at the end. */
static word next_word(const char **rest, const char *separators) {
    const char *begin = *rest + strspn(*rest, separators);
    const size_t length = strcspn(begin, separators);
    *rest = begin + length;
    return (word){begin, length};
}

static word next_spec_word(const char **rest) {
    return next_word(rest, " \t\r\n");
}

static const gdn_option *shared_options(const gdn_settings *settings) {
    return settings->family->shared ? settings->family->shared : no_options;
}

static const gdn_option *own_options(const gdn_settings *settings) {
    const gdn_kind *kind =
        settings->family->kind ? settings->family->kind(settings->kind) : nullptr;
    return kind && kind->options ? kind->options : no_options;
}

const char *gdn_settings_name(const gdn_settings *settings) {
    const gdn_family *family = settings->family;
    return family->kind ? family->kind(settings->kind)->name : family->noun;
}

/* An option of some settings, and where they keep its value. */
typedef struct {
    const gdn_option *option;
    bool own;
    size_t index;
} place;

static place find_option(const gdn_settings *settings, word key) {
    for (int own = 0; own <= 1; own++) {
        const gdn_option *table = own ? own_options(settings) : shared_options(settings);
        for (size_t i = 0; table[i].key; i++)
            if (same_word(key, whole_word(table[i].key)))
                return (place){&table[i], own, i};
    }
    return (place){};
}

static const char *hint_for(const gdn_family *family, word unknown) {
    for (const gdn_hint *hint = family->hints; hint && hint->word; hint++)
        if (same_word(unknown, whole_word(hint->word)))
            return hint->advice;
    return "";
}

static gdn_status unknown_key(const gdn_settings *settings, const gdn_reading *readings, word key) {
    char keys[GDN_MESSAGE_SIZE];
    gdn_text text = gdn_text_on(keys, sizeof keys);
    for (; readings && readings->key; readings++)
        gdn_text_add_item(&text, readings->key);
    for (int own = 1; settings && own >= 0; own--)
        for (const gdn_option *o = own ? own_options(settings) : shared_options(settings); o->key;
             o++)
            gdn_text_add_item(&text, o->key);
    const char *hint = settings ? hint_for(settings->family, key) : "";
    return GDN_FAIL(GDN_E_ARGUMENT, "%s has no key '%.*s'%s%s; it has: %s",
                    settings ? gdn_settings_name(settings) : "this handle", shown(key), key.begin,
                    *hint ? ": " : "", hint, text.length ? keys : "none");
}

/* The value that stands for an option's word number `position`. */
static double word_value(const gdn_option *option, size_t position) {
    return option->flags & GDN_CHOICE ? (double)position : -1.0 - (double)position;
}

/* The option's word for `value`, or an empty one. */
static word word_for(const gdn_option *option, double value) {
    const char *rest = option->words ? option->words : "";
    word found;
    for (size_t i = 0; (found = next_word(&rest, "|")).length; i++)
        if (word_value(option, i) == value)
            break;
    return found;
}

static bool in_range(const gdn_option *option, double value) {
    const unsigned flags = option->flags;
    return !(flags & GDN_CHOICE) &&
           (flags & GDN_ABOVE ? value > option->low : value >= option->low) &&
           (flags & GDN_BELOW ? value < option->high : value <= option->high) &&
           (!(flags & GDN_WHOLE) || value == floor(value));
}

static bool is_flag(const gdn_option *option) {
    return option->flags & GDN_WHOLE && option->low == 0 && option->high == 1;
}

void gdn_option_add_value(gdn_text *text, const gdn_option *option, double value) {
    const word name = word_for(option, value);
    if (name.length)
        gdn_text_add(text, "%.*s", (int)name.length, name.begin);
    else
        gdn_text_add_number(text, value);
}

static void add_range(gdn_text *text, const gdn_option *option) {
    const unsigned flags = option->flags;
    if (is_flag(option)) {
        gdn_text_add(text, "0 or 1");
        return;
    }
    gdn_text_add(text, "%s%snumber%s", flags & GDN_LIST ? "a list of " : "a ",
                 flags & GDN_WHOLE ? "whole " : "", flags & GDN_LIST ? "s" : "");
    const bool has_low = option->low > -GDN_WHOLE_MAX;
    if (has_low)
        gdn_text_add(text, " %s %.15g", flags & GDN_ABOVE ? ">" : ">=", option->low);
    if (option->high < GDN_WHOLE_MAX)
        gdn_text_add(text, "%s %s %.15g", has_low ? " and" : "",
                     flags & GDN_BELOW ? "<" : "<=", option->high);
    else if (flags & GDN_WHOLE)
        gdn_text_add(text, " and < 2^53");
}

void gdn_option_add_allowed(gdn_text *text, const gdn_option *option) {
    const char *separator = "";
    if (!(option->flags & GDN_CHOICE)) {
        add_range(text, option);
        separator = ", ";
    }
    const char *rest = option->words ? option->words : "";
    for (word name; (name = next_word(&rest, "|")).length; separator = ", ")
        gdn_text_add(text, "%s%.*s", *rest ? separator : " or ", (int)name.length, name.begin);
}

static gdn_status bad_value(const gdn_settings *settings, const gdn_option *option, word value) {
    char allowed[GDN_MESSAGE_SIZE];
    gdn_text text = gdn_text_on(allowed, sizeof allowed);
    gdn_option_add_allowed(&text, option);
    return GDN_FAIL(GDN_E_ARGUMENT, "%s: %s=%.*s is not allowed; %s must be %s",
                    gdn_settings_name(settings), option->key, shown(value), value.begin,
                    option->key, allowed);
}

static bool read_value(const gdn_option *option, word text, double *value) {
    const char *rest = option->words ? option->words : "";
    word name;
    for (size_t i = 0; (name = next_word(&rest, "|")).length; i++) {
        if (same_word(name, text)) {
            *value = word_value(option, i);
            return true;
        }
    }
    *value = same_word(text, whole_word("true"));
    if (is_flag(option) && (*value || same_word(text, whole_word("false"))))
        return true;
    return gdn_read_number(text.begin, text.begin + text.length, value) && in_range(option, *value);
}

static gdn_status parse_list(gdn_settings *settings, const gdn_option *option, word text) {
    settings->list_length = 0;
    for (const char *at = text.begin, *end = at + text.length; at <= end;) {
        const char *comma = memchr(at, ',', (size_t)(end - at));
        const word item = {at, (size_t)((comma ? comma : end) - at)};
        if (settings->list_length == GDN_MAX_LIST)
            return GDN_FAIL(GDN_E_ARGUMENT, "%s: %s takes at most %d numbers",
                            gdn_settings_name(settings), option->key, GDN_MAX_LIST);
        if (!read_value(option, item, &settings->list[settings->list_length++]))
            return bad_value(settings, option, text);
        at += item.length + 1;
    }
    return GDN_OK;
}

/* Reads one key=value word. `seen` has a bit for each option, shared and own. */
static gdn_status parse_pair(gdn_settings *settings, word pair, uint32_t seen[2]) {
    const char *equals = memchr(pair.begin, '=', pair.length);
    const word key = {pair.begin, equals ? (size_t)(equals - pair.begin) : pair.length};
    const place at = find_option(settings, key);
    if (!at.option)
        return unknown_key(settings, nullptr, key);
    if (!equals)
        return GDN_FAIL(GDN_E_ARGUMENT, "%s: write %s=VALUE, without spaces",
                        gdn_settings_name(settings), at.option->key);
    if (seen[at.own] >> at.index & 1)
        return GDN_FAIL(GDN_E_ARGUMENT, "%s: %s is given twice", gdn_settings_name(settings),
                        at.option->key);
    seen[at.own] |= UINT32_C(1) << at.index;

    const word text = {equals + 1, pair.length - key.length - 1};
    if (at.option->flags & GDN_LIST)
        return parse_list(settings, at.option, text);
    if (!read_value(at.option, text, &(at.own ? settings->own : settings->shared)[at.index]))
        return bad_value(settings, at.option, text);
    return GDN_OK;
}

static bool find_kind(const gdn_family *family, word name, size_t *index) {
    for (*index = 0; family->kind(*index); ++*index)
        if (same_word(name, whole_word(family->kind(*index)->name)))
            return true;
    return false;
}

bool gdn_family_has_kind(const gdn_family *family, const char *spec) {
    size_t index;
    return spec && find_kind(family, next_spec_word(&spec), &index);
}

static gdn_status unknown_kind(const gdn_family *family, word name) {
    char kinds[GDN_MESSAGE_SIZE];
    gdn_text text = gdn_text_on(kinds, sizeof kinds);
    for (size_t i = 0; family->kind(i); i++)
        gdn_text_add_item(&text, family->kind(i)->name);
    if (!name.length)
        return GDN_FAIL(GDN_E_ARGUMENT, "the %s's spec is empty; start it with one of: %s",
                        family->noun, kinds);
    const char *hint = hint_for(family, name);
    return GDN_FAIL(GDN_E_ARGUMENT, "there is no %s '%.*s'%s%s; start the spec with one of: %s",
                    family->noun, shown(name), name.begin, *hint ? ": " : "", hint, kinds);
}

static void set_initial(gdn_settings *settings, const gdn_option *table, double *values) {
    for (size_t i = 0; table[i].key; i++) {
        values[i] = table[i].initial;
        if (table[i].flags & GDN_LIST)
            settings->list[settings->list_length++] = table[i].initial;
    }
}

gdn_status gdn_settings_parse(gdn_settings *settings, const gdn_family *family, const char *spec) {
    *settings = (gdn_settings){.family = family};
    const char *rest = spec ? spec : "";
    if (family->kind) {
        const word name = next_spec_word(&rest);
        if (!find_kind(family, name, &settings->kind))
            return unknown_kind(family, name);
    }
    set_initial(settings, shared_options(settings), settings->shared);
    set_initial(settings, own_options(settings), settings->own);
    uint32_t seen[2] = {0, 0};
    for (word pair; (pair = next_spec_word(&rest)).length;)
        GDN_TRY(parse_pair(settings, pair, seen));
    return GDN_OK;
}

bool gdn_settings_has(const gdn_settings *settings, const char *key) {
    return find_option(settings, whole_word(key)).option;
}

gdn_status gdn_settings_get(const gdn_settings *settings, const gdn_reading *readings,
                            const char *key, double *value) {
    GDN_NEED(key);
    GDN_NEED(value);
    GDN_FLOAT_SCOPE;
    for (const gdn_reading *reading = readings; reading && reading->key; reading++) {
        if (strcmp(key, reading->key) != 0)
            continue;
        if (isnan(reading->value))
            return GDN_FAIL(GDN_E_UNDEFINED, "%s is undefined: %s", key,
                            reading->unless ? reading->unless : "nothing has been measured yet");
        *value = reading->value;
        return GDN_OK;
    }
    const place at = settings ? find_option(settings, whole_word(key)) : (place){};
    if (!at.option)
        return unknown_key(settings, readings, whole_word(key));
    if (at.option->flags & GDN_LIST)
        return GDN_FAIL(GDN_E_ARGUMENT, "%s is a list, not a number", key);
    *value = (at.own ? settings->own : settings->shared)[at.index];
    return GDN_OK;
}

gdn_status gdn_settings_set(gdn_settings *settings, const char *key, double value) {
    GDN_NEED(key);
    const place at = find_option(settings, whole_word(key));
    if (!at.option)
        return unknown_key(settings, nullptr, whole_word(key));
    if (!(at.option->flags & GDN_LIVE))
        return GDN_FAIL(GDN_E_STATE, "%s: %s can be given only in the spec",
                        gdn_settings_name(settings), key);
    if (!in_range(at.option, value) && !word_for(at.option, value).length) {
        char buffer[32];
        gdn_text text = gdn_text_on(buffer, sizeof buffer);
        gdn_text_add_number(&text, value);
        return bad_value(settings, at.option, whole_word(buffer));
    }
    (at.own ? settings->own : settings->shared)[at.index] = value;
    return GDN_OK;
}

static void format_table(gdn_text *text, const gdn_settings *settings, const gdn_option *table,
                         const double *values) {
    for (size_t i = 0; table[i].key; i++) {
        gdn_text_add(text, "%s%s=", text->length ? " " : "", table[i].key);
        const bool list = table[i].flags & GDN_LIST;
        for (size_t item = 0; item < (list ? settings->list_length : 1); item++) {
            gdn_text_add(text, "%s", item ? "," : "");
            gdn_option_add_value(text, &table[i], list ? settings->list[item] : values[i]);
        }
    }
}

void gdn_settings_format(const gdn_settings *settings, char *spec) {
    gdn_text text = gdn_text_on(spec, GDN_SPEC_SIZE);
    if (settings->family->kind)
        gdn_text_add(&text, "%s", gdn_settings_name(settings));
    format_table(&text, settings, own_options(settings), settings->own);
    format_table(&text, settings, shared_options(settings), settings->shared);
}
