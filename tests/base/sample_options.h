/* A family with one option of each sort. */
#ifndef GDN_TESTS_SAMPLE_OPTIONS_H
#define GDN_TESTS_SAMPLE_OPTIONS_H

#include "base/options.h"

static inline const gdn_kind *sample_kind(size_t index) {
    static const gdn_option adam[] = {{"beta", 0.9, 0, 1, GDN_BELOW | GDN_LIVE, "below 1"},
                                      {"eps", 1e-8, 0, DBL_MAX, GDN_ABOVE, "above 0"},
                                      {"amsgrad", 0, 0, 1, GDN_WHOLE, "a flag"},
                                      {"shift", 0, -INFINITY, INFINITY, GDN_LIVE, "any number"},
                                      {"hidden", 16, 1, 1000, GDN_WHOLE | GDN_LIST, "a list"},
                                      {}};
    static const gdn_kind kinds[] = {{"sgd", "no options of its own", nullptr},
                                     {"adam", "several", adam}};
    return index < GDN_COUNT(kinds) ? &kinds[index] : nullptr;
}

static const gdn_option sample_shared[] = {
    {"lr", 0.01, 0, DBL_MAX, GDN_LIVE, "0 or more"},
    {"batch", 32, 1, GDN_WHOLE_MAX, GDN_WHOLE | GDN_LIVE, "a number or a word", "full|auto"},
    {"order", 0, 0, 0, GDN_CHOICE | GDN_LIVE, "a word", "shuffle|sequential|replacement"},
    {}};

static const gdn_family sample_family = {"rule", "For tests.", sample_shared, sample_kind};

static inline bool same_settings(const gdn_settings *a, const gdn_settings *b) {
    bool same = a->kind == b->kind && a->list_length == b->list_length;
    for (size_t i = 0; i < GDN_MAX_OPTIONS; i++)
        same = same && a->shared[i] == b->shared[i] && a->own[i] == b->own[i];
    for (size_t i = 0; i < a->list_length; i++)
        same = same && a->list[i] == b->list[i];
    return same;
}

#endif
