/* The inside of a trainer.
 *
 *     trainer.c   making one, and taking its results
 *     options.c   its options and figures
 *     attach.c    laying regularizers over an objective's segments
 *     loop.c      the step, and the run
 *     batch.c     the batch size, and what follows it
 *     control.c   the rule of batch=auto
 *     gauge.c     ξ along the run
 *     visit.c     saving and loading */
#ifndef GDN_TRAIN_TRAINER_H
#define GDN_TRAIN_TRAINER_H

#include "noise/noise.h"
#include "noise/spread.h"
#include "objective/sampler.h"
#include "optimize/optimizer.h"
#include "regularize/early_stop.h"
#include "solve/solver.h"
#include "train/control.h"

#include <gdn/trainer.h>

enum {
    GDN_TRAIN_EPOCHS,
    GDN_TRAIN_STEPS,
    GDN_TRAIN_BATCH,
    GDN_TRAIN_ORDER,
    GDN_TRAIN_SEED,
    GDN_TRAIN_PATIENCE,
    GDN_TRAIN_MIN_DELTA,
    GDN_TRAIN_REPORT,
    GDN_TRAIN_CURVATURE,
    GDN_TRAIN_NOISE,
    GDN_TRAIN_NOISE_DECAY,
    GDN_TRAIN_BATCH_MIN,
    GDN_TRAIN_BATCH_MAX,
    GDN_TRAIN_STEP_COST,
    GDN_TRAIN_LR_BOOST,
    GDN_TRAIN_XI_EVERY,
    GDN_TRAIN_XI_INSIDE
};

enum { GDN_BATCH_FULL = -1, GDN_BATCH_AUTO = -2, GDN_BATCH_DEFAULT = -3 };

/* What a run has added up. All doubles, so that it is saved as one array. */
typedef struct {
    double examples;
    double loss_sum, weight_sum; /* of the epoch under way, or just ended */
    double batch_size, batch_loss;
    double validation_loss, best_loss, best_epoch;
    gdn_control control; /* under batch=auto */
} gdn_train_figures;

struct gdn_trainer {
    gdn_handle handle;
    gdn_settings settings;
    gdn_objective *objective;
    gdn_optimizer *optimizer; /* one of these two is set */
    gdn_solver *solver;
    size_t worker; /* what its requests say, where trainers run side by side */

    size_t step, epoch, position;
    size_t batch;     /* the next step's, unless the epoch ends sooner */
    bool fits_period; /* the schedule's period is the run's length */
    bool check_due;   /* an epoch has ended, and is yet to be checked */
    bool out_of_patience;
    gdn_train_figures figures;

    gdn_evaluator *evaluator, *validator;
    gdn_sampler sampler;
    void *w; /* the iterate; where the optimizer holds that, room for a copy */
    void *gradient, *hv;
    size_t direction; /* which of the optimizer's state arrays is v */
    double *norms;
    gdn_early_stop *early_stop;
    gdn_noise_scale *noise_scale;

    gdn_path *path;
    bool path_is_current; /* its latest point is the iterate */
    gdn_spread spread;
    void *origin, *inside; /* a measured step's start, and a point within it */
};

extern const gdn_family gdn_trainer_family;

/* A fresh run on an objective of the same shape, with the settings, method, groups and regularizers
 * of `like`, from its latest weights. It has no validation, and measures no ξ. */
gdn_status gdn_trainer_create_like(const gdn_trainer *like, gdn_objective *objective, uint64_t seed,
                                   gdn_trainer **out);

/* `objective` and `validation` are used only while reading. */
gdn_status gdn_trainer_visit(gdn_state *state, gdn_objective *objective, gdn_objective *validation,
                             gdn_trainer **trainer);

static inline const gdn_terms *gdn_trainer_terms(const gdn_trainer *trainer) {
    return trainer->solver ? &trainer->solver->terms : &trainer->optimizer->terms;
}

/* The sum of the penalties at w. */
static inline double gdn_trainer_penalty(const gdn_trainer *trainer, const void *w) {
    return gdn_terms_value(gdn_trainer_terms(trainer), trainer->handle.context,
                           trainer->objective->dtype, w);
}

/* The latest iterate, or with `averaged` the average if there is one. Where that has to be worked
 * out it goes in `room`, of n values. The address holds until the next step. */
const void *gdn_trainer_view(const gdn_trainer *trainer, bool averaged, void *room);

gdn_stop gdn_trainer_stop(const gdn_trainer *trainer);

/* What follows is for the files listed above. */

static inline double gdn_train_option(const gdn_trainer *trainer, int option) {
    return trainer->settings.shared[option];
}

/* An empty trainer, to which the caller gives a method before it calls gdn_trainer_open. */
gdn_trainer *gdn_trainer_allocate(gdn_context *context, const gdn_settings *settings,
                                  gdn_objective *objective);

/* Checks that the settings, the method and the objective suit each other, and makes the parts that
 * the trainer still lacks. */
gdn_status gdn_trainer_open(gdn_trainer *trainer);

/* Attaches all of the terms, which are of one kind, or none. */
gdn_status gdn_trainer_attach(gdn_trainer *trainer, size_t count, const gdn_term *terms);

/* Takes up the `batch` option, with an evaluator that has room for it. */
gdn_status gdn_batch_open(gdn_trainer *trainer);

/* After a step: adds its batch to the noise scale, which under batch=auto sets the next size. */
void gdn_batch_observe(gdn_trainer *trainer, const gdn_request *request);

/* How many examples batches are drawn from without replacement, or 0 with it. */
size_t gdn_batch_population(const gdn_trainer *trainer);

gdn_status gdn_gauge_open(gdn_trainer *trainer);

static inline bool gdn_gauge_is_due(const gdn_trainer *trainer) {
    return trainer->path &&
           trainer->step % (size_t)gdn_train_option(trainer, GDN_TRAIN_XI_EVERY) == 0;
}

/* Around a step that is due, of `count` examples. */
gdn_status gdn_gauge_begin(gdn_trainer *trainer, size_t count);
gdn_status gdn_gauge_end(gdn_trainer *trainer, size_t count);

#endif
