/* What the race and ensembles share: many runs, each made like one trainer. */
#ifndef GDN_TRAIN_MANY_H
#define GDN_TRAIN_MANY_H

#include "base/random.h"
#include "train/trainer.h"

extern const gdn_family gdn_race_family, gdn_ensemble_family;

enum { GDN_MAX_RUNS = 65536 };

/* The context whose threads may evaluate the objective at once, or NULL for the caller's alone. */
static inline gdn_context *gdn_threads_for(const gdn_objective *objective) {
    return objective->abilities & GDN_THREAD_SAFE ? objective->handle.context : nullptr;
}

/* Run `index`'s own number: a seed for its trainer and, since it is never 0, a fresh draw of
 * weights. */
static inline uint64_t gdn_run_seed(uint64_t seed, size_t index) {
    gdn_random random = gdn_random_start(seed, GDN_DRAW_STEP_KEY, index);
    return gdn_random_bits(&random) >> 11 | 1;
}

/* Whether the objective's fresh starts differ. a and b are scratch for n weights. */
static inline bool gdn_draws_starts(const gdn_objective *objective, void *a, void *b) {
    gdn_objective_start(objective, 1, a);
    gdn_objective_start(objective, 2, b);
    return gdn_vector_select(objective->handle.context, objective->dtype)
               ->distance2(objective->n, a, b) > 0;
}

#endif
