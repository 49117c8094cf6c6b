/* Plain SGD on held weights, in place, for a model that steps on one example after another.
 *
 * Such a step is over so soon that gathering its rows and storing them again would be most of it.
 * But with w = scale·u (see sparse.c), the step  w ← keep·w − lr·g  is just  u ← u − (lr/scale)·g
 * at the new scale. So the model adds multiples of g to the stored rows itself, and this says what
 * the multiples are. The step's own L1 shrinkage is left owing, as an idle row's is. */
#ifndef GDN_OPTIMIZE_ONLINE_H
#define GDN_OPTIMIZE_ONLINE_H

#include "optimize/sparse.h"

/* A size far below what any step refuses in either precision. */
static constexpr double GDN_ONLINE_SAFE = 1e15;

/* A linear model's weights, or its biases. They may share a zone. */
typedef struct {
    gdn_zone *zone;
    gdn_pull pull;
    gdn_table table;              /* if it has marks, rows must be paid up before they are read */
    double to_stored, to_average; /* the latest step's multiples of g */
} gdn_online_part;

typedef struct {
    gdn_optimizer *optimizer;
    gdn_online_part weights, biases;
} gdn_online;

/* SGD, with no clipping and no projection. */
bool gdn_online_is_plain(const gdn_optimizer *optimizer);

/* Whether the optimizer's steps are no more than the above. The biases start at `tail`. */
bool gdn_online_open(gdn_online *online, gdn_optimizer *optimizer, size_t tail);

static inline void gdn_online_commit(gdn_online_part *part, const gdn_clock *clock, double lr,
                                     double average_share) {
    part->zone->clock = *clock;
    part->to_stored = -lr * part->pull.lr_scale / clock->scale;
    if (part->table.average)
        part->to_average = -part->to_stored * gdn_clock_earlier(clock, average_share);
}

/* Counts a step whose g has no entry above `largest`, and sets its multiples. Returns false, having
 * changed nothing, if it needs what only gdn_sparse_step does: a closer look, or a catch-up. */
static inline bool gdn_online_step(gdn_online *online, double largest) {
    gdn_optimizer *optimizer = online->optimizer;
    gdn_online_part *weights = &online->weights, *biases = &online->biases;
    const double lr = gdn_optimizer_lr(optimizer);
    const double share = weights->table.average
                             ? gdn_average_share(optimizer->settings.shared, optimizer->steps)
                             : 0;
    gdn_clock next[] = {weights->zone->clock, biases->zone->clock};
    if (!((1 + largest) * (1 + lr * (weights->pull.lr_scale + biases->pull.lr_scale)) <
          GDN_ONLINE_SAFE) ||
        !gdn_clock_advance(&next[0], &weights->pull, lr, share) ||
        !gdn_clock_advance(&next[1], &biases->pull, lr, share))
        return false;
    gdn_online_commit(weights, &next[0], lr, share);
    gdn_online_commit(biases, &next[1], lr, share);
    optimizer->steps++;
    return true;
}

#endif
