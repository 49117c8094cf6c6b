/* Batches of examples. An epoch's order is a pure function of the seed and the epoch's number, so a
 * run resumes from just its epoch and position. */
#ifndef GDN_OBJECTIVE_SAMPLER_H
#define GDN_OBJECTIVE_SAMPLER_H

#include "objective/objective.h"

typedef enum { GDN_SHUFFLED, GDN_IN_ORDER, GDN_WITH_REPLACEMENT } gdn_order;
#define GDN_ORDER_WORDS "shuffle|sequential|replacement"

typedef struct {
    size_t examples;
    gdn_order order;
    uint64_t seed;
    size_t *rows; /* the order of epoch drawn − 1 */
    size_t drawn;
} gdn_sampler;

/* `owner` is the handle that will own the sampler's memory. */
gdn_status gdn_sampler_open(gdn_sampler *sampler, void *owner, size_t examples, gdn_order order,
                            uint64_t seed);

/* Points the request at `count` examples from `position` of an epoch. */
void gdn_sampler_take(gdn_sampler *sampler, size_t epoch, size_t position, size_t count,
                      gdn_request *request);

#endif
