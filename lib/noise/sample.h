/* Drawing examples at random, and what a sample of them says about all. */
#ifndef GDN_NOISE_SAMPLE_H
#define GDN_NOISE_SAMPLE_H

#include "base/random.h"
#include "objective/objective.h"

/* Deals batches that are independent of each other, unlike those of an epoch. */
typedef struct {
    size_t examples, size;
    bool replacement;
    gdn_random random;
    size_t *rows;
} gdn_urn;

/* `owner` is the handle that will own the urn's memory. */
gdn_status gdn_urn_open(gdn_urn *urn, void *owner, size_t examples, size_t size, bool replacement,
                        gdn_random random);

/* The next `size` rows, valid until the next draw. */
const size_t *gdn_urn_draw(gdn_urn *urn);

typedef struct {
    double loss, sigma2;
    double mean_noise; /* E‖m − ḡ‖² for the sample's mean m; 0 if it holds every example */
    double sigma2_error, norm2_error, noise_scale_error;
} gdn_census;

/* Measures `count` of the objective's examples: all, or at least 4 drawn without replacement. Their
 * mean goes to `gradient`. `request` gives w, training and key. */
gdn_status gdn_take_census(gdn_objective *objective, gdn_request request, size_t count,
                           gdn_random random, void *gradient, gdn_census *census);

#endif
