/* An optimizer's weights, cut into zones within which the same group and regularizers apply. */
#ifndef GDN_OPTIMIZE_ZONES_H
#define GDN_OPTIMIZE_ZONES_H

#include "regularize/terms.h"

/* What sparse steps have put off for a zone's idle rows. With u a held weight as it is stored:
 *
 *     w = scale · (u moved towards 0 by shrinkage − its row's mark)
 *     average = fade · (the stored average) + carry · u */
typedef struct {
    double scale, shrinkage, fade, carry;
} gdn_clock;

#define GDN_CLOCK_START ((gdn_clock){1, 0, 1, 0})

typedef struct {
    size_t first, end;
    double lr_scale;
    bool frozen;
    size_t terms[GDN_TERM_KINDS]; /* one more than each kind's place in the list of terms, or 0 */
    gdn_clock clock;
} gdn_zone;

typedef struct {
    gdn_zone *at; /* in order, and covering all the weights */
    size_t count, capacity;
} gdn_zones;

/* Makes room for `extra` more zones, in memory that `owner` owns. */
gdn_status gdn_zones_reserve(gdn_zones *zones, void *owner, size_t extra);

/* The index of the zone that holds a weight. */
size_t gdn_zones_find(const gdn_zones *zones, size_t weight);

/* Each of these needs room for two more zones. */
void gdn_zones_set_group(gdn_zones *zones, size_t first, size_t end, double lr_scale, bool frozen);
void gdn_zones_set_term(gdn_zones *zones, const gdn_terms *terms, size_t index);

/* Joins neighbours that are alike. Their clocks must be at the start. */
void gdn_zones_merge(gdn_zones *zones);

static inline const gdn_term *gdn_zone_term(const gdn_zone *zone, const gdn_terms *terms,
                                            gdn_term_kind kind) {
    return zone->terms[kind] ? &terms->items[zone->terms[kind] - 1] : nullptr;
}

static inline double gdn_zone_alpha(const gdn_zone *zone, const gdn_terms *terms,
                                    gdn_term_kind kind) {
    return zone->terms[kind] ? gdn_term_strength(&terms->items[zone->terms[kind] - 1]) : 0;
}

/* Whether a group penalty or a constraint acts on the zone, in a pass of its own. */
static inline bool gdn_zone_is_projected(const gdn_zone *zone) {
    size_t any = 0;
    for (int kind = GDN_GROUP_L1; kind < GDN_TERM_KINDS; kind++)
        any |= zone->terms[kind];
    return any;
}

#endif
