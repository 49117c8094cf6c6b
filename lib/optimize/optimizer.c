/* Making an optimizer, and its settings, groups and regularizers. */
#include "optimize/optimizer.h"

#include "base/float_mode.h"
#include "optimize/sparse.h"
#include "optimize/weights.h"

#include <string.h>

static gdn_status provide(gdn_arrays *arrays, bool needed, size_t n, size_t size, void **array) {
    if (needed && !*array)
        GDN_OWN(arrays, *array, n, size);
    return GDN_OK;
}

static gdn_status provide_held(const gdn_optimizer *optimizer, size_t n, gdn_arrays *arrays) {
    const size_t size = gdn_dtype_size(optimizer->dtype), rows = n / optimizer->width;
    GDN_TRY(provide(arrays, true, n, size, &arrays->held));
    GDN_TRY(provide(arrays, true, n, size, &arrays->compact.g));
    GDN_TRY(provide(arrays, optimizer->rule->direction, n, size, &arrays->compact.hv));
    if (!gdn_optimizer_defers(optimizer) || arrays->compact.runs)
        return GDN_OK;
    GDN_TRY(provide(arrays, true, n, size, &arrays->compact.w));
    for (size_t i = 0; i < GDN_MAX_STATES; i++)
        GDN_TRY(provide(arrays, arrays->state[i], n, size, &arrays->compact.state[i]));
    GDN_OWN(arrays, arrays->marks, rows, sizeof *arrays->marks);
    GDN_OWN(arrays, arrays->compact.rows, rows, sizeof(uint32_t));
    GDN_OWN(arrays, arrays->compact.slots, rows, sizeof(uint32_t));
    GDN_OWN(arrays, arrays->compact.runs, rows, sizeof(gdn_run));
    return GDN_OK;
}

gdn_status gdn_optimizer_provide(const gdn_optimizer *optimizer, size_t n, gdn_arrays *arrays) {
    const size_t size = gdn_dtype_size(optimizer->dtype);
    for (size_t i = 0; i <= GDN_AVERAGE_STATE; i++) {
        if (!gdn_state_name(optimizer, i) || arrays->state[i])
            continue;
        GDN_OWN(arrays, arrays->state[i], n, size);
        if (gdn_state_initial(optimizer, i) != 0)
            optimizer->vector->fill(n, gdn_state_initial(optimizer, i), arrays->state[i]);
    }
    bool projects = false, records = false;
    for (size_t i = 0; i < optimizer->terms.count; i++) {
        const gdn_term_kind kind = gdn_term_kind_of(&optimizer->terms.items[i]);
        projects |= kind >= GDN_GROUP_L1;
        records |= kind >= GDN_GROUP_L1 || (kind == GDN_L1 && optimizer->rule->settle) ||
                   (optimizer->width && gdn_sparse_mode_of(optimizer) == GDN_SPARSE_LAZY);
    }
    GDN_TRY(provide(arrays, records, n, size, &arrays->metric));
    GDN_TRY(provide(arrays, records && optimizer->rule->settle, n, size, &arrays->before));
    GDN_TRY(provide(arrays, projects, n, size, &arrays->joined));
    return optimizer->width ? provide_held(optimizer, n, arrays) : GDN_OK;
}

gdn_status gdn_optimizer_provide_means(gdn_optimizer *optimizer) {
    gdn_arrays *arrays = optimizer->arrays;
    const size_t size = gdn_dtype_size(optimizer->dtype);
    GDN_TRY(provide(arrays, true, optimizer->n, size, &arrays->mean_g));
    return provide(arrays, optimizer->rule->direction, optimizer->n, size, &arrays->mean_hv);
}

static void finish(void *handle) {
    gdn_release(((gdn_optimizer *)handle)->arrays);
}

static gdn_status build(gdn_optimizer *optimizer) {
    GDN_TRY(gdn_zones_reserve(&optimizer->zones, optimizer, 3));
    optimizer->zones.at[optimizer->zones.count++] =
        (gdn_zone){.end = optimizer->n, .lr_scale = 1, .clock = GDN_CLOCK_START};
    optimizer->arrays = gdn_handle_create(optimizer->handle.context, sizeof(gdn_arrays), nullptr);
    if (!optimizer->arrays)
        return GDN_E_MEMORY;
    return gdn_optimizer_provide(optimizer, optimizer->n, optimizer->arrays);
}

gdn_status gdn_optimizer_make(gdn_context *context, const gdn_settings *settings, gdn_dtype dtype,
                              size_t n, gdn_optimizer **out) {
    GDN_TRY(gdn_check_shape(dtype, n));
    GDN_TRY(gdn_schedule_check(settings->shared));
    gdn_optimizer *optimizer = gdn_handle_create(context, sizeof *optimizer, finish);
    if (!optimizer)
        return GDN_E_MEMORY;
    const gdn_isa isa = gdn_context_isa(context);
    optimizer->settings = *settings;
    optimizer->rule = GDN_SELECT(gdn_rules, isa, dtype)->at[settings->kind];
    optimizer->vector = gdn_vector_select(context, dtype);
    optimizer->term_kernels = gdn_term_kernels_select(context, dtype);
    optimizer->kernels = GDN_SELECT(gdn_weights, isa, dtype);
    optimizer->dtype = dtype;
    optimizer->n = n;
    optimizer->grad_norm = NAN;
    optimizer->plateau = GDN_PLATEAU_START;
    optimizer->boost = 1;
    GDN_HAND_OVER(build(optimizer), optimizer, out);
}

gdn_status gdn_optimizer_create(gdn_context *context, const char *spec, gdn_dtype dtype, size_t n,
                                gdn_optimizer **out) {
    GDN_NEED_OUT(out);
    gdn_settings settings;
    GDN_TRY(gdn_settings_parse(&settings, &gdn_optimizer_family, spec));
    return gdn_optimizer_make(context, &settings, dtype, n, out);
}

void gdn_optimizer_destroy(gdn_optimizer *optimizer) {
    gdn_release(optimizer);
}

gdn_status gdn_optimizer_set(gdn_optimizer *optimizer, const char *key, double value) {
    GDN_NEED(optimizer);
    GDN_NEED(key);
    if (gdn_is_term_key(key)) {
        GDN_TRY(gdn_terms_set(&optimizer->terms, key, value));
        optimizer->constrained &= strstr(key, ".alpha") != nullptr;
        return GDN_OK;
    }
    if (strcmp(key, "accumulated") == 0 && value == 0) {
        optimizer->accumulated = 0;
        return GDN_OK;
    }
    gdn_settings changed = optimizer->settings;
    GDN_TRY(gdn_settings_set(&changed, key, value));
    GDN_TRY(gdn_schedule_check(changed.shared));
    optimizer->settings = changed;
    return GDN_OK;
}

gdn_status gdn_optimizer_get(const gdn_optimizer *optimizer, const char *key, double *value) {
    GDN_NEED(optimizer);
    if (gdn_is_term_key(key))
        return gdn_terms_get(&optimizer->terms, key, value);
    GDN_FLOAT_SCOPE;
    const gdn_reading readings[] = {{"n", (double)optimizer->n},
                                    {"dtype", optimizer->dtype},
                                    {"step", (double)optimizer->steps},
                                    {"grad_norm", optimizer->grad_norm, "there has been no step"},
                                    {"lr_effective", gdn_optimizer_lr(optimizer)},
                                    {"accumulated", optimizer->accumulated},
                                    {}};
    return gdn_settings_get(&optimizer->settings, readings, key, value);
}

gdn_status gdn_optimizer_observe(gdn_optimizer *optimizer, double loss) {
    GDN_NEED(optimizer);
    if (optimizer->settings.shared[GDN_SCHEDULE] != GDN_PLATEAU)
        return GDN_FAIL(GDN_E_STATE, "only schedule=plateau observes a loss");
    GDN_FLOAT_SCOPE;
    gdn_plateau_observe(optimizer->settings.shared, &optimizer->plateau, loss);
    return GDN_OK;
}

static gdn_status add_terms(gdn_optimizer *optimizer, size_t count, const gdn_term *terms) {
    for (size_t i = 0; i < count; i++) {
        GDN_TRY(gdn_sparse_check_range(optimizer->width, terms[i].first, terms[i].count));
        GDN_TRY(gdn_terms_add(&optimizer->terms, optimizer, &terms[i]));
    }
    if (gdn_optimizer_defers(optimizer))
        GDN_TRY(gdn_sparse_check(optimizer, optimizer->width));
    GDN_TRY(gdn_zones_reserve(&optimizer->zones, optimizer, 2 * count));
    return gdn_optimizer_provide(optimizer, optimizer->n, optimizer->arrays);
}

gdn_status gdn_optimizer_attach(gdn_optimizer *optimizer, size_t count, const gdn_term *terms) {
    const size_t before = optimizer->terms.count;
    const gdn_status status = add_terms(optimizer, count, terms);
    if (status != GDN_OK) {
        gdn_terms_truncate(&optimizer->terms, optimizer, before);
        return status;
    }
    for (size_t i = 0; i < count; i++) {
        gdn_sparse_restart(optimizer, terms[i].first, gdn_term_end(&terms[i]));
        gdn_zones_set_term(&optimizer->zones, &optimizer->terms, before + i);
        optimizer->projects |= gdn_term_kind_of(&terms[i]) >= GDN_GROUP_L1;
    }
    return GDN_OK;
}

gdn_status gdn_optimizer_regularize(gdn_optimizer *optimizer, const gdn_regularizer *regularizer,
                                    size_t first, size_t count) {
    GDN_NEED(optimizer);
    gdn_term term;
    GDN_TRY(gdn_term_lay(regularizer, first, count, optimizer->n, &term));
    return gdn_optimizer_attach(optimizer, 1, &term);
}

gdn_status gdn_optimizer_penalty(const gdn_optimizer *optimizer, gdn_dtype dtype, size_t n,
                                 const void *w, double *value) {
    GDN_TRY(gdn_optimizer_check(optimizer, dtype, n));
    GDN_NEED(w);
    GDN_NEED(value);
    GDN_FLOAT_SCOPE;
    *value = gdn_terms_value(&optimizer->terms, optimizer->handle.context, dtype, w);
    return GDN_OK;
}

gdn_status gdn_optimizer_set_group(gdn_optimizer *optimizer, size_t first, size_t count,
                                   double lr_scale, bool frozen) {
    GDN_TRY(gdn_check_range(first, count, optimizer->n));
    GDN_TRY(gdn_sparse_check_range(optimizer->width, first, count));
    GDN_TRY(gdn_zones_reserve(&optimizer->zones, optimizer, 2));
    gdn_sparse_restart(optimizer, first, first + count);
    gdn_zones_set_group(&optimizer->zones, first, first + count, lr_scale, frozen);
    gdn_zones_merge(&optimizer->zones);
    return GDN_OK;
}

gdn_status gdn_optimizer_group(gdn_optimizer *optimizer, const char *spec, size_t first,
                               size_t count) {
    GDN_NEED(optimizer);
    gdn_settings group;
    GDN_TRY(gdn_settings_parse(&group, &gdn_group_family, spec));
    return gdn_optimizer_set_group(optimizer, first, count, group.shared[GDN_LR_SCALE],
                                   group.shared[GDN_FROZEN]);
}
