/* How a zone's clock (see zones.h) takes a step for the idle rows. */
#ifndef GDN_OPTIMIZE_CLOCK_H
#define GDN_OPTIMIZE_CLOCK_H

#include "optimize/zones.h"

/* At r = lr·lr_scale, an idle weight goes  w ← soft_threshold((1 − r·decay)·w, r·threshold). */
typedef struct {
    double lr_scale, decay, threshold;
} gdn_pull;

/* Returns false if the zone must now catch up: before stored values leave their range, or the
 * average's two terms cancel. */
static inline bool gdn_clock_advance(gdn_clock *clock, const gdn_pull *pull, double lr,
                                     double average_share) {
    lr *= pull->lr_scale;
    clock->scale *= 1 - lr * pull->decay;
    const double size = fabs(clock->scale);
    if (lr * pull->threshold > 0)
        clock->shrinkage += lr * pull->threshold / size;
    const bool in_range = size > 1e-15 && size <= 1;
    if (average_share == 0)
        return in_range;
    clock->fade *= 1 - average_share;
    clock->carry += average_share * (clock->scale - clock->carry);
    return in_range && (clock->fade >= 1e-15 || average_share == 1) &&
           fabs(clock->carry) <= 64 * size;
}

/* The earlier steps' part of the average must not change with u. So when a step has just raised u,
 * the stored average falls by this times as much. */
static inline double gdn_clock_earlier(const gdn_clock *clock, double average_share) {
    return clock->fade > 0 ? (clock->carry - average_share * clock->scale) / clock->fade : 0;
}

#endif
