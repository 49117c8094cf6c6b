#include "optimize/online.h"

#include <string.h>

static gdn_online_part part_in(const gdn_optimizer *optimizer, gdn_zone *zone) {
    return (gdn_online_part){zone, gdn_sparse_pull(optimizer, zone),
                             gdn_sparse_table(optimizer, zone)};
}

bool gdn_online_is_plain(const gdn_optimizer *optimizer) {
    const double *shared = optimizer->settings.shared;
    return !optimizer->arrays->metric && shared[GDN_CLIP] == 0 && shared[GDN_MAXIMIZE] == 0 &&
           strcmp(optimizer->rule->kind.name, "sgd") == 0;
}

bool gdn_online_open(gdn_online *online, gdn_optimizer *optimizer, size_t tail) {
    gdn_zone *first = optimizer->zones.at, *last = first + optimizer->zones.count - 1;
    if (!gdn_optimizer_defers(optimizer) || !optimizer->constrained ||
        !gdn_online_is_plain(optimizer) || first->end < tail || last->first > tail ||
        first->frozen || last->frozen)
        return false;
    *online = (gdn_online){optimizer, part_in(optimizer, first), part_in(optimizer, last)};
    return true;
}
