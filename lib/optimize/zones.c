#include "optimize/zones.h"

#include <string.h>

gdn_status gdn_zones_reserve(gdn_zones *zones, void *owner, size_t extra) {
    if (zones->count + extra <= zones->capacity)
        return GDN_OK;
    const size_t capacity = 2 * zones->count + extra;
    gdn_zone *grown = gdn_own_resize(owner, zones->at, zones->count, capacity, sizeof *grown);
    if (!grown)
        return GDN_E_MEMORY;
    zones->at = grown;
    zones->capacity = capacity;
    return GDN_OK;
}

size_t gdn_zones_find(const gdn_zones *zones, size_t weight) {
    size_t low = 0, high = zones->count - 1;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (weight < zones->at[middle].end)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Makes `edge` the start of a zone, and gives that zone's index. */
static size_t cut(gdn_zones *zones, size_t edge) {
    const size_t index = gdn_zones_find(zones, edge);
    gdn_zone *zone = &zones->at[index];
    if (edge == zone->first)
        return index;
    if (edge < zone->end) {
        memmove(zone + 1, zone, (zones->count++ - index) * sizeof *zone);
        zone[0].end = zone[1].first = edge;
    }
    return index + 1;
}

void gdn_zones_set_group(gdn_zones *zones, size_t first, size_t end, double lr_scale, bool frozen) {
    const size_t from = cut(zones, first), to = cut(zones, end);
    for (size_t i = from; i < to; i++) {
        zones->at[i].lr_scale = lr_scale;
        zones->at[i].frozen = frozen;
    }
}

void gdn_zones_set_term(gdn_zones *zones, const gdn_terms *terms, size_t index) {
    const gdn_term *term = &terms->items[index];
    const size_t from = cut(zones, term->first), to = cut(zones, gdn_term_end(term));
    for (size_t i = from; i < to; i++)
        zones->at[i].terms[gdn_term_kind_of(term)] = index + 1;
}

void gdn_zones_merge(gdn_zones *zones) {
    gdn_zone *last = zones->at;
    for (const gdn_zone *next = last + 1; next < zones->at + zones->count; next++) {
        if (next->lr_scale == last->lr_scale && next->frozen == last->frozen &&
            memcmp(next->terms, last->terms, sizeof last->terms) == 0)
            last->end = next->end;
        else
            *++last = *next;
    }
    zones->count = (size_t)(last - zones->at) + 1;
}
