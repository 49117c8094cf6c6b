/* The inside of an ensemble: ensemble.c trains it, and vote.c predicts with it. */
#ifndef GDN_TRAIN_ENSEMBLE_H
#define GDN_TRAIN_ENSEMBLE_H

#include "base/state.h"
#include "train/many.h"

#include <gdn/ensemble.h>

struct gdn_ensemble {
    gdn_handle handle;
    gdn_settings settings;
    gdn_dtype dtype;
    size_t n, examples, members;
    void *w;         /* members × n */
    uint32_t *folds; /* the member that leaves each example out; NULL for a bag */
    double held_out_loss, held_out_error, held_out_share;
};

gdn_status gdn_ensemble_visit(gdn_state *state, gdn_ensemble **ensemble);

/* Writes how often the member trains on each example. */
void gdn_ensemble_counts(const gdn_ensemble *ensemble, size_t member, uint32_t *counts);

static inline void *gdn_ensemble_member(const gdn_ensemble *ensemble, size_t member) {
    return gdn_at(ensemble->dtype, ensemble->w, member * ensemble->n);
}

#endif
