/* The calls that take the caller's own arrays: dense steps, and micro-batches that wait for one. */
#include "optimize/step.h"

#include <stdckdint.h>

static gdn_status check_lengths(const gdn_optimizer *optimizer, gdn_dtype dtype, size_t arrays,
                                const size_t *lengths) {
    GDN_NEED(lengths);
    size_t n = 0;
    for (size_t i = 0; i < arrays; i++)
        if (ckd_add(&n, n, lengths[i]))
            return GDN_FAIL(GDN_E_ARGUMENT, "lengths[%zu] is %zu, too long", i, lengths[i]);
    GDN_TRY(gdn_optimizer_check(optimizer, dtype, n));
    if (optimizer->width)
        return GDN_FAIL(GDN_E_STATE, "this optimizer holds its weights, so it takes sparse steps");
    return GDN_OK;
}

static gdn_status check_weights(size_t arrays, const size_t *lengths, void *const *w) {
    GDN_NEED(w);
    for (size_t i = 0; i < arrays; i++)
        if (lengths[i] && !w[i])
            return GDN_FAIL(GDN_E_ARGUMENT, "w is NULL for array %zu", i);
    return GDN_OK;
}

static gdn_status check_gradients(const gdn_optimizer *optimizer, size_t arrays,
                                  const void *const *g, const void *const *hv) {
    GDN_NEED(g);
    for (size_t i = 0; optimizer->rule->direction && i < arrays; i++)
        if (g[i])
            GDN_TRY(gdn_step_check_hv(optimizer, hv ? hv[i] : nullptr));
    return GDN_OK;
}

gdn_status gdn_optimizer_step_arrays(gdn_optimizer *optimizer, gdn_dtype dtype, size_t arrays,
                                     const size_t *lengths, void *const *w, const void *const *g,
                                     const void *const *hv) {
    GDN_TRY(check_lengths(optimizer, dtype, arrays, lengths));
    GDN_TRY(check_weights(arrays, lengths, w));
    GDN_TRY(check_gradients(optimizer, arrays, g, hv));
    if (optimizer->accumulated > 0)
        return GDN_FAIL(GDN_E_STATE, "micro-batches are waiting: take the accumulated step, or "
                                     "drop them by setting \"accumulated\" to 0");
    return gdn_step_dense(optimizer, lengths, w, g, hv);
}

gdn_status gdn_optimizer_step_hv(gdn_optimizer *optimizer, gdn_dtype dtype, size_t n, void *w,
                                 const void *g, const void *hv) {
    if (!g)
        return GDN_FAIL(GDN_E_ARGUMENT, "g is NULL");
    return gdn_optimizer_step_arrays(optimizer, dtype, 1, &n, &w, &g, &hv);
}

gdn_status gdn_optimizer_step(gdn_optimizer *optimizer, gdn_dtype dtype, size_t n, void *w,
                              const void *g) {
    return gdn_optimizer_step_hv(optimizer, dtype, n, w, g, nullptr);
}

/* A stretch of one array within one zone. `values` is NULL if it is frozen or has none. */
typedef struct {
    size_t array, within, first, count;
    const void *values;
} stretch;

/* Moves *s, which starts zeroed, on to the next stretch of the n weights. */
static bool next_stretch(const gdn_optimizer *optimizer, const size_t *lengths,
                         const void *const *arrays, stretch *s) {
    s->first += s->count;
    if (s->first == optimizer->n)
        return false;
    for (s->within += s->count; s->within == lengths[s->array]; s->within = 0)
        s->array++;
    const gdn_zone *zone = &optimizer->zones.at[gdn_zones_find(&optimizer->zones, s->first)];
    s->count = gdn_min_size(lengths[s->array] - s->within, zone->end - s->first);
    s->values =
        arrays && !zone->frozen ? gdn_at(optimizer->dtype, arrays[s->array], s->within) : nullptr;
    return true;
}

/* mean ← mean + share·(values − mean), where a stretch with no values counts as zeros. */
static void blend(const gdn_optimizer *optimizer, double share, const size_t *lengths,
                  const void *const *arrays, void *means) {
    if (share == 1)
        optimizer->vector->fill(optimizer->n, 0, means);
    for (stretch s = {}; next_stretch(optimizer, lengths, arrays, &s);) {
        void *mean = gdn_at(optimizer->dtype, means, s.first);
        if (s.values)
            optimizer->vector->combine(s.count, share, s.values, 1 - share, mean, mean);
        else
            optimizer->vector->scale(s.count, 1 - share, mean, mean);
    }
}

static gdn_status check_finite(const gdn_optimizer *optimizer, const char *name,
                               const size_t *lengths, const void *const *arrays) {
    for (stretch s = {}; next_stretch(optimizer, lengths, arrays, &s);)
        if (s.values && gdn_check_finite(optimizer->handle.context, name, optimizer->dtype, s.count,
                                         s.values) != GDN_OK)
            return GDN_FAIL(GDN_E_NONFINITE, "%s, counting from value %zu of array %zu",
                            gdn_last_error(), s.within, s.array);
    return GDN_OK;
}

gdn_status gdn_optimizer_accumulate_arrays(gdn_optimizer *optimizer, double weight, gdn_dtype dtype,
                                           size_t arrays, const size_t *lengths,
                                           const void *const *g, const void *const *hv) {
    GDN_TRY(check_lengths(optimizer, dtype, arrays, lengths));
    GDN_TRY(check_gradients(optimizer, arrays, g, hv));
    if (!(weight > 0 && weight <= (double)FLT_MAX))
        return GDN_FAIL(GDN_E_ARGUMENT, "a micro-batch's weight is %g, but must be above 0",
                        weight);
    GDN_TRY(check_finite(optimizer, "g", lengths, g));
    if (optimizer->rule->direction)
        GDN_TRY(check_finite(optimizer, "hv", lengths, hv));
    GDN_TRY(gdn_optimizer_provide_means(optimizer));

    const gdn_float_mode caller = gdn_float_enter();
    optimizer->accumulated += weight;
    const double share = weight / optimizer->accumulated;
    blend(optimizer, share, lengths, g, optimizer->arrays->mean_g);
    if (optimizer->rule->direction)
        blend(optimizer, share, lengths, hv, optimizer->arrays->mean_hv);
    gdn_float_leave(caller);
    return GDN_OK;
}

gdn_status gdn_optimizer_accumulate(gdn_optimizer *optimizer, double weight, gdn_dtype dtype,
                                    size_t n, const void *g, const void *hv) {
    GDN_NEED(g);
    return gdn_optimizer_accumulate_arrays(optimizer, weight, dtype, 1, &n, &g, &hv);
}

gdn_status gdn_optimizer_step_accumulated_arrays(gdn_optimizer *optimizer, gdn_dtype dtype,
                                                 size_t arrays, const size_t *lengths,
                                                 void *const *w) {
    GDN_TRY(check_lengths(optimizer, dtype, arrays, lengths));
    GDN_TRY(check_weights(arrays, lengths, w));
    if (optimizer->accumulated == 0)
        return GDN_FAIL(GDN_E_STATE, "no micro-batch has been accumulated");
    GDN_TRY(gdn_step_dense(optimizer, lengths, w, nullptr, nullptr));
    optimizer->accumulated = 0;
    return GDN_OK;
}

gdn_status gdn_optimizer_step_accumulated(gdn_optimizer *optimizer, gdn_dtype dtype, size_t n,
                                          void *w) {
    return gdn_optimizer_step_accumulated_arrays(optimizer, dtype, 1, &n, &w);
}
