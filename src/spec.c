#include "spec.h"

#include "console.h"

#include <gdn/options.h>

#include <string.h>

const char *spec_part(const char *text, const char *separator, size_t index) {
    for (; text && index > 0; index--)
        if ((text = strstr(text, separator)))
            text += strlen(separator);
    if (!text)
        return nullptr;
    const char *end = strstr(text, separator);
    return end ? formatted("%.*s", (int)(end - text), text) : text;
}

const char *spec_kind(const char *spec) {
    return spec ? spec_part(spec, " ", 0) : "";
}

bool spec_is(const char *spec, const char *kinds) {
    const char *kind = spec_kind(spec);
    return !strchr(kind, '|') && strstr(formatted("|%s|", kinds), formatted("|%s|", kind));
}

typedef struct {
    const char *kind;
    bool found;
} kind_search;

static gdn_status look_for_kind(void *user, const char *, const char *kind, const char *,
                                const char *, const char *, int32_t, const char *) {
    kind_search *search = user;
    search->found |= *kind && strcmp(kind, search->kind) == 0;
    return GDN_OK;
}

bool spec_is_of(const char *spec, const char *noun) {
    kind_search search = {spec_kind(spec)};
    require(gdn_options_list(noun, look_for_kind, &search));
    return search.found;
}

const char *spec_value(const char *spec, const char *key) {
    const char *word = spec ? strstr(formatted(" %s", spec), formatted(" %s=", key)) : nullptr;
    return word ? spec_part(strchr(word, '=') + 1, " ", 0) : nullptr;
}

const char *spec_with(const char *spec, const char *key, const char *value) {
    return spec_value(spec, key) ? spec : formatted("%s %s=%s", spec, key, value);
}

/* Picks one value for each word, by the digits of *index, and leaves the quotient there. */
static const char *pick_values(const char *spec, size_t *index, size_t *combinations) {
    const char *picked = "", *word;
    *combinations = 1;
    for (size_t w = 0; (word = spec_part(spec, " ", w)); w++) {
        const char *equals = strchr(word, '='), *values = equals ? equals + 1 : word;
        size_t count = 1;
        while (spec_part(values, "|", count))
            count++;
        picked = formatted("%s%s%.*s%s", picked, w ? " " : "", (int)(values - word), word,
                           spec_part(values, "|", *index % count));
        *index /= count;
        *combinations *= count;
    }
    return picked;
}

const char *spec_alternative(const char *spec, size_t index) {
    const char *whole;
    for (size_t i = 0; (whole = spec_part(spec, " | ", i)); i++) {
        size_t quotient = index, combinations;
        const char *picked = pick_values(whole, &quotient, &combinations);
        if (quotient == 0)
            return picked;
        index -= combinations;
    }
    return nullptr;
}
