/* ξ along a run. At each point measured, one pass gives the full gradient and σ², and so the ζ that
 * the step's batch size has there. It has an evaluator of its own and only reads the weights, so
 * the run's bits do not depend on it. */
#include "train/trainer.h"

#include <string.h>

gdn_status gdn_gauge_open(gdn_trainer *trainer) {
    if (gdn_train_option(trainer, GDN_TRAIN_XI_EVERY) == 0 || trainer->inside)
        return GDN_OK;
    gdn_objective *objective = trainer->objective;
    if (!trainer->path)
        GDN_TRY(gdn_path_create(trainer->handle.context, nullptr, objective->dtype, objective->n,
                                &trainer->path));
    gdn_evaluator *evaluator;
    GDN_TRY(gdn_evaluator_create(objective, GDN_NORMS, objective->examples, &evaluator));
    const gdn_status status = gdn_spread_open(&trainer->spread, evaluator);
    trainer->spread.evaluator = evaluator;
    GDN_TRY(status);
    GDN_OWN(trainer, trainer->origin, objective->n, gdn_dtype_size(objective->dtype));
    GDN_OWN(trainer, trainer->inside, objective->n, gdn_dtype_size(objective->dtype));
    return GDN_OK;
}

static gdn_status add_point(gdn_trainer *trainer, const void *w, size_t count, bool inside) {
    const gdn_objective *objective = trainer->objective;
    gdn_spread *spread = &trainer->spread;
    const double share = gdn_batch_share((double)count, (double)gdn_batch_population(trainer));
    gdn_request all = gdn_full_request(objective, w, spread->gradient);
    all.worker = trainer->worker;
    GDN_TRY(share > 0 ? gdn_spread_measure(spread, all) : gdn_evaluate(spread->evaluator, &all));
    return (inside ? gdn_path_add_inside : gdn_path_add)(trainer->path, objective->dtype,
                                                         objective->n, w, spread->gradient,
                                                         share > 0 ? spread->sigma2 * share : 0);
}

/* A point that is not finite ends a piece of the path. Whether the run has diverged is for its own
 * steps to say. */
static gdn_status conclude(gdn_trainer *trainer, gdn_status status) {
    trainer->path_is_current = status == GDN_OK;
    return status == GDN_E_NONFINITE ? GDN_OK : status;
}

gdn_status gdn_gauge_begin(gdn_trainer *trainer, size_t count) {
    const gdn_objective *objective = trainer->objective;
    memmove(trainer->origin, gdn_trainer_view(trainer, false, trainer->origin),
            objective->n * gdn_dtype_size(objective->dtype));
    if (trainer->path_is_current)
        return GDN_OK;
    GDN_TRY(gdn_path_break(trainer->path));
    return conclude(trainer, add_point(trainer, trainer->origin, count, false));
}

static gdn_status add_step(gdn_trainer *trainer, size_t count) {
    const void *w = gdn_trainer_view(trainer, false, trainer->w);
    const int points = (int)gdn_train_option(trainer, GDN_TRAIN_XI_INSIDE);
    for (int i = 1; i <= points; i++) {
        const double along = (double)i / (points + 1);
        trainer->evaluator->vector->combine(trainer->objective->n, along, w, 1 - along,
                                            trainer->origin, trainer->inside);
        GDN_TRY(add_point(trainer, trainer->inside, count, true));
    }
    return add_point(trainer, w, count, false);
}

gdn_status gdn_gauge_end(gdn_trainer *trainer, size_t count) {
    return trainer->path_is_current ? conclude(trainer, add_step(trainer, count)) : GDN_OK;
}
