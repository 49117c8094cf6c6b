/* What changes with the step count: the learning rate, and the newest iterate's share of the
 * average. `option` is an optimizer's shared options, and `done` the steps already taken. */
#ifndef GDN_OPTIMIZE_SCHEDULE_H
#define GDN_OPTIMIZE_SCHEDULE_H

#include "optimize/options.h"

/* The one schedule that has state. */
typedef struct {
    double share, best;
    size_t waited;
} gdn_plateau;

#define GDN_PLATEAU_START ((gdn_plateau){1, HUGE_VAL, 0})

bool gdn_schedule_needs_period(const double *option);
gdn_status gdn_schedule_check(const double *option);

/* The share of lr that the next step takes. */
double gdn_schedule_share(const double *option, const gdn_plateau *plateau, size_t done);

void gdn_plateau_observe(const double *option, gdn_plateau *plateau, double loss);

/* μ in  average ← average + μ·(w − average)  after the next step. */
double gdn_average_share(const double *option, size_t done);

#endif
