/* The calls that take the caller's own arrays: dense steps, and micro-batches that wait for one. */
#include "optimize/step.h"

static gdn_status check_lengths(const gdn_optimizer *optimizer, gdn_dtype dtype, size_t arrays,
                                const size_t *lengths) {
    GDN_NEED(lengths);
    size_t n = 0;
    for (size_t i = 0; i < arrays; i++)
        if (__builtin_add_overflow(n, lengths[i], &n))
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
            GDN_TRY(gdn_step_check_hv(optimizer, hv ? hv[i] : NULL));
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
    return gdn_optimizer_step_hv(optimizer, dtype, n, w, g, NULL);
}

/* mean ← mean + share·(values − mean), where an array that is NULL counts as zeros. */
static void blend(const gdn_optimizer *optimizer, double share, size_t arrays,
                  const size_t *lengths, const void *const *values, void *mean) {
    if (share == 1)
        optimizer->vector->fill(optimizer->n, 0, mean);
    for (size_t i = 0; i < arrays; mean = gdn_at(optimizer->dtype, mean, lengths[i++])) {
        if (values && values[i])
            optimizer->vector->combine(lengths[i], share, values[i], 1 - share, mean, mean);
        else
            optimizer->vector->scale(lengths[i], 1 - share, mean, mean);
    }
}

static gdn_status check_finite(const gdn_optimizer *optimizer, const char *name, size_t arrays,
                               const size_t *lengths, const void *const *values) {
    for (size_t i = 0; values && i < arrays; i++)
        if (values[i] && gdn_check_finite(optimizer->handle.context, name, optimizer->dtype,
                                          lengths[i], values[i]) != GDN_OK)
            return GDN_FAIL(GDN_E_NONFINITE, "%s, in array %zu", gdn_last_error(), i);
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
    GDN_TRY(check_finite(optimizer, "g", arrays, lengths, g));
    if (optimizer->rule->direction)
        GDN_TRY(check_finite(optimizer, "hv", arrays, lengths, hv));
    GDN_TRY(gdn_optimizer_provide_means(optimizer));

    const gdn_float_mode caller = gdn_float_enter();
    optimizer->accumulated += weight;
    const double share = weight / optimizer->accumulated;
    blend(optimizer, share, arrays, lengths, g, optimizer->arrays->mean_g);
    if (optimizer->rule->direction)
        blend(optimizer, share, arrays, lengths, hv, optimizer->arrays->mean_hv);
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
    GDN_TRY(gdn_step_dense(optimizer, lengths, w, NULL, NULL));
    optimizer->accumulated = 0;
    return GDN_OK;
}

gdn_status gdn_optimizer_step_accumulated(gdn_optimizer *optimizer, gdn_dtype dtype, size_t n,
                                          void *w) {
    return gdn_optimizer_step_accumulated_arrays(optimizer, dtype, 1, &n, &w);
}
