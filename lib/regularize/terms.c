#include "regularize/terms.h"

#include <string.h>

gdn_status gdn_terms_add(gdn_terms *terms, void *owner, const gdn_term *term) {
    for (size_t i = 0; i < terms->count; i++) {
        const gdn_term *other = &terms->items[i];
        if (gdn_term_kind_of(other) == gdn_term_kind_of(term) &&
            other->first < gdn_term_end(term) && term->first < gdn_term_end(other)) {
            const char *name = gdn_settings_name(&term->settings);
            return GDN_FAIL(GDN_E_STATE,
                            "weight %zu already has %s; to change it, set a key like \"%s.%s\"",
                            gdn_max_size(other->first, term->first), name, name,
                            gdn_regularizer_family.kind(term->settings.kind)->options->key);
        }
    }
    if (terms->count == terms->capacity) {
        const size_t capacity = 2 * terms->capacity + 2;
        gdn_term *grown = gdn_own_resize(owner, terms->items, terms->count, capacity, sizeof *term);
        if (!grown)
            return GDN_E_MEMORY;
        terms->items = grown;
        terms->capacity = capacity;
    }
    gdn_term *copy = &terms->items[terms->count];
    *copy = *term;
    if (term->bounds) {
        copy->bounds = gdn_own_copy(owner, term->bounds, 2 * term->count, sizeof(double));
        if (!copy->bounds)
            return GDN_E_MEMORY;
    }
    terms->count++;
    return GDN_OK;
}

void gdn_terms_truncate(gdn_terms *terms, void *owner, size_t count) {
    while (terms->count > count)
        gdn_disown(owner, terms->items[--terms->count].bounds);
}

bool gdn_terms_have(const gdn_terms *terms, gdn_term_kind kind) {
    for (size_t i = 0; i < terms->count; i++)
        if (gdn_term_kind_of(&terms->items[i]) == kind)
            return true;
    return false;
}

double gdn_terms_value(const gdn_terms *terms, const gdn_context *context, gdn_dtype dtype,
                       const void *w) {
    const gdn_term_kernels *kernels = gdn_term_kernels_select(context, dtype);
    double sum = 0;
    for (size_t i = 0; i < terms->count; i++)
        sum += kernels->value(&terms->items[i], gdn_at(dtype, w, terms->items[i].first));
    return sum;
}

bool gdn_is_term_key(const char *key) {
    return key && strchr(key, '.');
}

/* The option that `key` names on term `index`, or NULL if the key is for other terms. */
static const char *option_of(const gdn_terms *terms, size_t index, const char *key) {
    const gdn_settings *settings = &terms->items[index].settings;
    size_t serial = 0;
    for (size_t i = 0; i < index; i++)
        serial += terms->items[i].settings.kind == settings->kind;
    for (int numbered = 0; numbered <= 1; numbered++) {
        char buffer[64];
        gdn_text prefix = gdn_text_on(buffer, sizeof buffer);
        gdn_text_add(&prefix, "%s", gdn_settings_name(settings));
        if (numbered)
            gdn_text_add(&prefix, "[%zu]", serial);
        if (strncmp(key, buffer, prefix.length) == 0 && key[prefix.length] == '.')
            return key + prefix.length + 1;
    }
    return nullptr;
}

static gdn_status none_attached(const char *key) {
    return GDN_FAIL(GDN_E_ARGUMENT, "'%.64s' names no regularizer that is attached", key);
}

gdn_status gdn_terms_get(const gdn_terms *terms, const char *key, double *value) {
    for (size_t i = 0; i < terms->count; i++) {
        const char *option = option_of(terms, i, key);
        if (option)
            return gdn_settings_get(&terms->items[i].settings, nullptr, option, value);
    }
    return none_attached(key);
}

gdn_status gdn_terms_set(gdn_terms *terms, const char *key, double value) {
    bool found = false;
    for (int rehearsal = 1; rehearsal >= 0; rehearsal--) { /* so that all change, or none */
        for (size_t i = 0; i < terms->count; i++) {
            const char *option = option_of(terms, i, key);
            if (!option)
                continue;
            gdn_term copy = terms->items[i];
            GDN_TRY(gdn_term_set(rehearsal ? &copy : &terms->items[i], option, value));
            found = true;
        }
    }
    return found ? GDN_OK : none_attached(key);
}

static gdn_status visit_term(gdn_state *state, void *owner, size_t n, gdn_terms *terms,
                             size_t index) {
    gdn_term term = state->reading ? (gdn_term){} : terms->items[index];
    bool has_bounds = term.bounds;
    GDN_TRY(gdn_visit_settings(state, &gdn_regularizer_family, &term.settings));
    GDN_TRY(gdn_visit_size(state, "first", n, &term.first));
    GDN_TRY(gdn_visit_size(state, "count", n, &term.count));
    GDN_TRY(gdn_visit_flag(state, "has_bounds", &has_bounds));
    if (!state->reading)
        return has_bounds ? gdn_visit_matrix(state, "bounds", GDN_F64, 2, term.count, term.bounds)
                          : GDN_OK;
    if (has_bounds && gdn_term_kind_of(&term) == GDN_BOX) {
        GDN_TRY(gdn_state_expect(state, "bounds", GDN_F64, 2 * term.count));
        term.bounds = (double *)gdn_state_find(state, "bounds")->data;
    }
    gdn_status status = gdn_term_check(&term, n);
    if (status == GDN_OK)
        status = gdn_terms_add(terms, owner, &term);
    if (status == GDN_OK || status == GDN_E_MEMORY)
        return status;
    return GDN_FAIL(GDN_E_FORMAT, "a saved regularizer is wrong: %s", gdn_last_error());
}

gdn_status gdn_terms_visit(gdn_state *state, void *owner, size_t n, gdn_terms *terms) {
    size_t count = terms->count;
    GDN_TRY(gdn_visit_size(state, "regularizers", SIZE_MAX, &count));
    for (size_t i = 0; i < count; i++) {
        char name[48];
        gdn_text text = gdn_text_on(name, sizeof name);
        gdn_text_add(&text, "regularizer%zu", i);
        GDN_VISIT_WITHIN(state, name, visit_term(state, owner, n, terms, i));
    }
    return GDN_OK;
}
