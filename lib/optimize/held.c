/* The public calls on held weights, and what settings sparse steps can honour. */
#include "optimize/sparse.h"
#include "optimize/step.h"

#include <stdckdint.h>
#include <string.h>

gdn_status gdn_sparse_check_range(size_t width, size_t first, size_t count) {
    if (width && (first % width || count % width))
        return GDN_FAIL(GDN_E_ARGUMENT, "a range of %zu from %zu cuts through held rows of %zu",
                        count, first, width);
    return GDN_OK;
}

/* Whether a projection looks at one row at a time, and lets an idle row shrink. */
static bool acts_by_row(const gdn_term *term, size_t width) {
    if (gdn_term_kind_of(term) == GDN_BOX)
        return !term->bounds && gdn_term_lower(term, 0) <= 0 && gdn_term_upper(term, 0) >= 0;
    return gdn_term_width(term) == width && term->settings.own[GDN_TERM_BY] != GDN_BY_COLUMN;
}

static bool has_state(const gdn_optimizer *optimizer) {
    return optimizer->rule->states[0].name;
}

/* Why the optimizer's mode cannot put a term off, or NULL if it can. */
static const char *obstacle(const gdn_optimizer *optimizer, const gdn_term *term, size_t width) {
    const gdn_term_kind kind = gdn_term_kind_of(term);
    const bool exact = gdn_sparse_mode_of(optimizer) == GDN_SPARSE_EXACT;
    const bool averages = optimizer->settings.shared[GDN_AVERAGE];
    if (term->first % width || term->count % width ||
        (kind >= GDN_GROUP_L1 && !acts_by_row(term, width)))
        return "it reaches rows that a step does not name; choose sparse=dense";
    if (kind == GDN_GROUP_L1 && (!exact || has_state(optimizer) || averages))
        return "only exact, unaveraged sgd can put it off; choose sparse=dense";
    if ((kind == GDN_GROUP_L1 && gdn_terms_have(&optimizer->terms, GDN_L1)) ||
        (kind == GDN_L1 && gdn_terms_have(&optimizer->terms, GDN_GROUP_L1)))
        return "l1 and group_l1 cannot both be put off; choose sparse=dense";
    if (exact && (has_state(optimizer) || (kind == GDN_L1 && averages)))
        return "it has no exact sparse step here; choose sparse=lazy or sparse=dense";
    return nullptr;
}

bool gdn_sparse_takes(const gdn_optimizer *optimizer, size_t count, const gdn_term *terms) {
    for (size_t i = 0; i < count; i++)
        if (obstacle(optimizer, &terms[i], optimizer->width))
            return false;
    return true;
}

gdn_status gdn_sparse_check(const gdn_optimizer *optimizer, size_t width) {
    const char *rule = optimizer->rule->kind.name;
    if (gdn_sparse_mode_of(optimizer) == GDN_SPARSE_EXACT && !gdn_optimizer_rests(optimizer))
        return GDN_FAIL(GDN_E_STATE,
                        "%s goes on changing a weight whose gradient is 0, so it has no exact "
                        "sparse step; choose sparse=lazy or sparse=dense",
                        rule);
    for (size_t i = 0; i < optimizer->terms.count; i++) {
        const gdn_term *term = &optimizer->terms.items[i];
        const char *reason = obstacle(optimizer, term, width);
        if (reason)
            return GDN_FAIL(GDN_E_STATE, "%s under sparse %s: %s",
                            gdn_settings_name(&term->settings), rule, reason);
    }
    return GDN_OK;
}

gdn_status gdn_optimizer_start_holding(gdn_optimizer *optimizer, size_t width) {
    if (width == 0 || optimizer->n % width || optimizer->n / width > UINT32_MAX)
        return GDN_FAIL(GDN_E_ARGUMENT, "%zu weights are not under 2^32 whole rows of %zu",
                        optimizer->n, width);
    if (optimizer->width && optimizer->width != width)
        return GDN_FAIL(GDN_E_STATE, "the optimizer already holds rows of %zu", optimizer->width);
    if (optimizer->accumulated > 0)
        return GDN_FAIL(GDN_E_STATE, "micro-batches are waiting for a dense step");
    for (size_t i = 0; i < optimizer->zones.count; i++) {
        const gdn_zone *zone = &optimizer->zones.at[i];
        GDN_TRY(gdn_sparse_check_range(width, zone->first, zone->end - zone->first));
    }
    if (gdn_sparse_mode_of(optimizer) != GDN_SPARSE_DENSE)
        GDN_TRY(gdn_sparse_check(optimizer, width));
    const size_t old_width = optimizer->width;
    optimizer->width = width;
    const gdn_status status = gdn_optimizer_provide(optimizer, optimizer->n, optimizer->arrays);
    if (status != GDN_OK)
        optimizer->width = old_width;
    return status;
}

void gdn_sparse_start_average(gdn_optimizer *optimizer) {
    const gdn_arrays *arrays = optimizer->arrays;
    if (optimizer->width && arrays->state[GDN_AVERAGE_STATE])
        optimizer->kernels->average(optimizer->n, 0, arrays->held,
                                    arrays->state[GDN_AVERAGE_STATE]);
}

gdn_status gdn_optimizer_hold(gdn_optimizer *optimizer, size_t width, gdn_dtype dtype, size_t n,
                              const void *w) {
    GDN_TRY(gdn_optimizer_check(optimizer, dtype, n));
    GDN_NEED(w);
    GDN_TRY(gdn_check_finite(optimizer->handle.context, "w", dtype, n, w));
    GDN_TRY(gdn_optimizer_start_holding(optimizer, width));
    gdn_sparse_restart(optimizer, 0, n);
    memcpy(optimizer->arrays->held, w, n * gdn_dtype_size(dtype));
    gdn_sparse_start_average(optimizer);
    return GDN_OK;
}

void gdn_sparse_read(const gdn_optimizer *optimizer, bool average, size_t first, size_t count,
                     void *values) {
    const size_t width = optimizer->width, end = first + count;
    const gdn_float_mode caller = gdn_float_enter();
    for (size_t at = first, i = gdn_zones_find(&optimizer->zones, first); at < end; i++) {
        const gdn_zone *zone = &optimizer->zones.at[i];
        const gdn_rows rows = {(gdn_min_size(end, zone->end) - at) / width, width, nullptr,
                               at / width};
        const gdn_table table = gdn_sparse_table(optimizer, zone);
        (average ? optimizer->kernels->read_average : optimizer->kernels->read)(
            &rows, &table, gdn_at(optimizer->dtype, values, at - first));
        at = zone->end;
    }
    gdn_float_leave(caller);
}

static gdn_status check_rows(const gdn_optimizer *optimizer, size_t count, const size_t *rows,
                             gdn_dtype dtype, size_t n) {
    GDN_NEED(optimizer);
    if (!optimizer->width)
        return GDN_FAIL(GDN_E_STATE, "give the optimizer its weights first: gdn_optimizer_hold");
    size_t expected;
    if (ckd_mul(&expected, count, optimizer->width))
        return GDN_FAIL(GDN_E_ARGUMENT, "%zu rows are too many", count);
    GDN_TRY(gdn_check_match("list of rows", optimizer->dtype, expected, dtype, n));
    const size_t total = optimizer->n / optimizer->width;
    for (size_t i = 0; rows && i < count; i++)
        if (rows[i] >= total)
            return GDN_FAIL(GDN_E_ARGUMENT, "rows[%zu] is %zu, but there are %zu rows", i, rows[i],
                            total);
    return rows ? GDN_OK : gdn_check_range(0, n, optimizer->n);
}

gdn_status gdn_optimizer_read_rows(const gdn_optimizer *optimizer, const char *name, size_t count,
                                   const size_t *rows, gdn_dtype dtype, size_t n, void *values) {
    GDN_TRY(check_rows(optimizer, count, rows, dtype, n));
    if (!rows)
        return gdn_optimizer_read_state(optimizer, name, 0, dtype, n, values);
    const size_t width = optimizer->width;
    for (size_t i = 0; i < count; i++)
        GDN_TRY(gdn_optimizer_read_state(optimizer, name, rows[i] * width, dtype, width,
                                         gdn_at(dtype, values, i * width)));
    return GDN_OK;
}

/* Row `to` of `sums` takes row `from` of `values`, or adds it. */
static void merge_row(const gdn_optimizer *optimizer, const void *values, size_t from, bool add,
                      void *sums, size_t to) {
    if (!sums)
        return;
    const size_t width = optimizer->width;
    const void *source = gdn_at(optimizer->dtype, values, from * width);
    void *target = gdn_at(optimizer->dtype, sums, to * width);
    if (add)
        optimizer->vector->combine(width, 1, source, 1, target, target);
    else
        memcpy(target, source, width * gdn_dtype_size(optimizer->dtype));
}

static gdn_status step_densely(gdn_optimizer *optimizer, size_t count, const size_t *rows,
                               const void *g, const void *hv) {
    const gdn_arrays *arrays = optimizer->arrays;
    const gdn_float_mode caller = gdn_float_enter();
    optimizer->vector->fill(optimizer->n, 0, arrays->compact.g);
    if (arrays->compact.hv)
        optimizer->vector->fill(optimizer->n, 0, arrays->compact.hv);
    for (size_t i = 0; i < count; i++) {
        merge_row(optimizer, g, i, true, arrays->compact.g, rows[i]);
        merge_row(optimizer, hv, i, true, arrays->compact.hv, rows[i]);
    }
    gdn_float_leave(caller);
    const void *dense_g = arrays->compact.g, *dense_hv = arrays->compact.hv;
    return gdn_step_dense(optimizer, &optimizer->n, &arrays->held, &dense_g, &dense_hv);
}

/* Lists each row once in arrays->compact, with the sum of its gradients. */
static size_t merge_rows(gdn_optimizer *optimizer, size_t count, const size_t *rows, const void *g,
                         const void *hv) {
    const gdn_arrays *arrays = optimizer->arrays;
    uint32_t *slots = arrays->compact.slots, distinct = 0;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&slots[rows[i]]);
    const gdn_float_mode caller = gdn_float_enter();
    for (size_t i = 0; i < count; i++) {
        const bool seen = slots[rows[i]];
        if (!seen) {
            arrays->compact.rows[distinct] = (uint32_t)rows[i];
            slots[rows[i]] = ++distinct;
        }
        merge_row(optimizer, g, i, seen, arrays->compact.g, slots[rows[i]] - 1);
        merge_row(optimizer, hv, i, seen, arrays->compact.hv, slots[rows[i]] - 1);
    }
    gdn_float_leave(caller);
    for (size_t i = 0; i < count; i++)
        slots[rows[i]] = 0;
    return distinct;
}

gdn_status gdn_optimizer_step_sparse(gdn_optimizer *optimizer, size_t count, const size_t *rows,
                                     gdn_dtype dtype, size_t n, const void *g, const void *hv) {
    if (count > 0) {
        GDN_NEED(rows);
        GDN_NEED(g);
    }
    GDN_TRY(check_rows(optimizer, count, rows, dtype, n));
    if (count > 0)
        GDN_TRY(gdn_step_check_hv(optimizer, hv));
    if (!gdn_optimizer_defers(optimizer))
        return step_densely(optimizer, count, rows, g, hv);
    const gdn_arrays *arrays = optimizer->arrays;
    const size_t distinct = merge_rows(optimizer, count, rows, g, hv);
    GDN_TRY(gdn_sparse_gather(optimizer, distinct, arrays->compact.rows));
    return gdn_sparse_step(optimizer, arrays->compact.g, arrays->compact.hv);
}
