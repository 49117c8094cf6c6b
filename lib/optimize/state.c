/* An optimizer's state, by name. */
#include "optimize/sparse.h"

#include "base/float_mode.h"

#include <string.h>

const char *gdn_state_name(const gdn_optimizer *optimizer, size_t index) {
    if (index == GDN_HELD_STATE)
        return optimizer->width ? "weights" : nullptr;
    if (index == GDN_AVERAGE_STATE)
        return optimizer->settings.shared[GDN_AVERAGE] ? "average" : nullptr;
    const gdn_state_array *array = &optimizer->rule->states[index];
    return !array->only_if || optimizer->settings.own[array->only_if] ? array->name : nullptr;
}

gdn_status gdn_state_index(const gdn_optimizer *optimizer, const char *name, size_t *index) {
    GDN_NEED(name);
    for (*index = 0; *index <= GDN_HELD_STATE; ++*index)
        if (gdn_state_name(optimizer, *index) && !strcmp(name, gdn_state_name(optimizer, *index)))
            return GDN_OK;
    char names[GDN_MESSAGE_SIZE];
    gdn_text known = gdn_text_on(names, sizeof names);
    for (size_t i = 0; i <= GDN_HELD_STATE; i++)
        if (gdn_state_name(optimizer, i))
            gdn_text_add_item(&known, gdn_state_name(optimizer, i));
    return GDN_FAIL(GDN_E_ARGUMENT, "this %s has no state '%.64s'; it has: %s",
                    optimizer->rule->kind.name, name, known.length ? names : "none");
}

double gdn_state_initial(const gdn_optimizer *optimizer, size_t index) {
    if (index >= GDN_AVERAGE_STATE)
        return index == GDN_HELD_STATE ? 0 : (double)NAN;
    const gdn_state_array *array = &optimizer->rule->states[index];
    return array->initial_from ? optimizer->settings.own[array->initial_from] : array->initial;
}

const char *gdn_optimizer_state_name(const gdn_optimizer *optimizer, size_t index) {
    for (size_t i = 0; optimizer && i <= GDN_HELD_STATE; i++)
        if (gdn_state_name(optimizer, i) && index-- == 0)
            return gdn_state_name(optimizer, i);
    return nullptr;
}

/* What the caller sees for a 1 in a state array, within a zone. */
static double unit_of(const gdn_optimizer *optimizer, size_t index, const gdn_zone *zone) {
    if (index >= GDN_MAX_STATES || !optimizer->rule->unit)
        return 1;
    return optimizer->rule->unit(optimizer->settings.own, optimizer->memory, index,
                                 gdn_optimizer_lr(optimizer) * zone->lr_scale);
}

typedef enum { READ, REHEARSE_WRITE, WRITE } transfer;

static gdn_status exchange(const gdn_optimizer *optimizer, size_t index, size_t first, size_t count,
                           transfer way, void *values) {
    GDN_FLOAT_SCOPE;
    const size_t end = first + count;
    for (size_t at = first, i = gdn_zones_find(&optimizer->zones, first); at < end; i++) {
        const gdn_zone *zone = &optimizer->zones.at[i];
        const size_t length = gdn_min_size(end, zone->end) - at;
        const double unit = unit_of(optimizer, index, zone);
        void *own = gdn_at(optimizer->dtype, gdn_state_at(optimizer->arrays, index), at);
        void *theirs = gdn_at(optimizer->dtype, values, at - first);
        if (way == READ)
            optimizer->vector->scale(length, unit, own, theirs);
        else if (unit == 0)
            return GDN_FAIL(GDN_E_STATE, "%s is a multiple of lr, which is 0 for weight %zu",
                            gdn_state_name(optimizer, index), at);
        else if (way == WRITE)
            optimizer->vector->scale(length, 1 / unit, theirs, own);
        at = zone->end;
    }
    return GDN_OK;
}

static gdn_status find_range(const gdn_optimizer *optimizer, const char *name, size_t first,
                             gdn_dtype dtype, size_t count, const void *values, size_t *index) {
    GDN_NEED(optimizer);
    GDN_NEED(values);
    GDN_TRY(gdn_check_match("optimizer", optimizer->dtype, count, dtype, count));
    GDN_TRY(gdn_check_range(first, count, optimizer->n));
    GDN_TRY(gdn_sparse_check_range(optimizer->width, first, count));
    return gdn_state_index(optimizer, name, index);
}

gdn_status gdn_optimizer_read_state(const gdn_optimizer *optimizer, const char *name, size_t first,
                                    gdn_dtype dtype, size_t count, void *values) {
    size_t index;
    GDN_TRY(find_range(optimizer, name, first, dtype, count, values, &index));
    if (index >= GDN_AVERAGE_STATE && gdn_optimizer_defers(optimizer)) {
        gdn_sparse_read(optimizer, index == GDN_AVERAGE_STATE, first, count, values);
        return GDN_OK;
    }
    if (index == GDN_AVERAGE_STATE &&
        isnan(optimizer->vector->largest(count,
                                         gdn_at(dtype, optimizer->arrays->state[index], first))))
        return GDN_FAIL(GDN_E_UNDEFINED, "some of these weights have no average before a step");
    return exchange(optimizer, index, first, count, READ, values);
}

gdn_status gdn_optimizer_direction(const gdn_optimizer *optimizer, gdn_dtype dtype, size_t n,
                                   void *v) {
    GDN_TRY(gdn_optimizer_check(optimizer, dtype, n));
    if (!optimizer->rule->direction)
        return GDN_FAIL(GDN_E_STATE, "%s uses no Hv, so it has no direction",
                        optimizer->rule->kind.name);
    return gdn_optimizer_read_state(optimizer, optimizer->rule->direction, 0, dtype, n, v);
}

gdn_status gdn_optimizer_write_state(gdn_optimizer *optimizer, const char *name, size_t first,
                                     gdn_dtype dtype, size_t count, const void *values) {
    size_t index;
    GDN_TRY(find_range(optimizer, name, first, dtype, count, values, &index));
    GDN_TRY(gdn_check_finite(optimizer->handle.context, "values", dtype, count, values));
    for (size_t i = 0;
         index < GDN_MAX_STATES && optimizer->rule->states[index].positive && i < count; i++)
        if (gdn_element(dtype, values, i) < 0)
            return GDN_FAIL(GDN_E_ARGUMENT, "values[%zu] is negative, which %s cannot be", i, name);
    GDN_TRY(exchange(optimizer, index, first, count, REHEARSE_WRITE, (void *)values));
    if (index >= GDN_AVERAGE_STATE)
        gdn_sparse_restart(optimizer, first, index == GDN_HELD_STATE ? first + count : first);
    return exchange(optimizer, index, first, count, WRITE, (void *)values);
}

gdn_status gdn_optimizer_reset_state(gdn_optimizer *optimizer, const char *name, size_t first,
                                     size_t count) {
    GDN_NEED(optimizer);
    GDN_TRY(gdn_check_range(first, count, optimizer->n));
    size_t from = 0, to = GDN_AVERAGE_STATE;
    if (name) {
        GDN_TRY(gdn_state_index(optimizer, name, &from));
        to = from;
    }
    if (to >= GDN_AVERAGE_STATE)
        gdn_sparse_restart(optimizer, 0, 0);
    for (size_t i = from; i <= to; i++)
        if (gdn_state_name(optimizer, i))
            optimizer->vector->fill(
                count, gdn_state_initial(optimizer, i),
                gdn_at(optimizer->dtype, gdn_state_at(optimizer->arrays, i), first));
    if (to >= GDN_AVERAGE_STATE)
        gdn_sparse_start_average(optimizer);
    return GDN_OK;
}
