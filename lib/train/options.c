/* A trainer's options, and the figures that it reports. */
#include "train/trainer.h"

#include "base/float_mode.h"

#include <string.h>

static const gdn_option options[] = {
    [GDN_TRAIN_EPOCHS] = {"epochs", -1, 0, GDN_WHOLE_MAX, GDN_WHOLE | GDN_LIVE,
                          "passes over the examples, by default 10; for a solver, the most "
                          "iterations, by default 1000",
                          "default"},
    [GDN_TRAIN_STEPS] = {"steps", 0, 0, GDN_WHOLE_MAX, GDN_WHOLE | GDN_LIVE,
                         "also stop after this many steps; 0 for no such limit"},
    [GDN_TRAIN_BATCH] = {"batch", GDN_BATCH_DEFAULT, 1, GDN_WHOLE_MAX, GDN_WHOLE | GDN_LIVE,
                         "examples in a step, by default 32, or full for a solver; auto follows "
                         "the noise scale",
                         "full|auto|default"},
    [GDN_TRAIN_ORDER] = {"order", 0, 0, 0, GDN_CHOICE, "how an epoch draws its examples",
                         GDN_ORDER_WORDS},
    [GDN_TRAIN_SEED] = {"seed", 1, 0, GDN_WHOLE_MAX, GDN_WHOLE,
                        "decides the order, the dropout masks and the augmentation"},
    [GDN_TRAIN_PATIENCE] = {"patience", 0, 0, GDN_WHOLE_MAX, GDN_WHOLE,
                            "stop after this many validation checks without gain, and keep the "
                            "best weights; 0 for no early stopping"},
    [GDN_TRAIN_MIN_DELTA] = {"min_delta", 0, 0, FLT_MAX, 0,
                             "the least fall in validation loss that counts as a gain"},
    [GDN_TRAIN_REPORT] = {"report", 0, 0, GDN_WHOLE_MAX, GDN_WHOLE | GDN_LIVE,
                          "steps between progress calls within an epoch; 0 for none"},
    [GDN_TRAIN_CURVATURE] = {"curvature", 0, 0, 0, GDN_CHOICE,
                             "the H in smd's Hv; by default Gauss-Newton for networks",
                             "default|hessian|gauss_newton"},
    [GDN_TRAIN_NOISE] = {"noise", 0, 0, 1, GDN_WHOLE,
                         "follow the noise scale, from each batch's per-example norms"},
    [GDN_TRAIN_NOISE_DECAY] = {"noise_decay", 0.99, 0, 1, GDN_BELOW,
                               "the share of the noise estimates that each batch keeps"},
    [GDN_TRAIN_BATCH_MIN] = {"batch_min", 4, 2, GDN_WHOLE_MAX, GDN_WHOLE,
                             "batch=auto: the smallest size"},
    [GDN_TRAIN_BATCH_MAX] = {"batch_max", 1024, 2, GDN_WHOLE_MAX, GDN_WHOLE,
                             "batch=auto: the largest size"},
    [GDN_TRAIN_STEP_COST] =
        {"step_cost", 16, 0, FLT_MAX, GDN_ABOVE | GDN_LIVE,
         "batch=auto: what a step costs beside its examples, counted in examples"},
    [GDN_TRAIN_LR_BOOST] = {"lr_boost", 4, 1, FLT_MAX, 0, "batch=auto: the largest factor on lr"},
    [GDN_TRAIN_XI_EVERY] = {"xi_every", 0, 0, GDN_WHOLE_MAX, GDN_WHOLE,
                            "measure ξ on one step in this many, at a full pass for each point; 0 "
                            "for never"},
    [GDN_TRAIN_XI_INSIDE] = {"xi_inside", 0, 0, 1024, GDN_WHOLE,
                             "points to measure within such a step, beside its ends"},
    {}};

static const gdn_hint hints[] = {{"lr", "it goes in the method's spec"},
                                 {"adam", "the method's spec comes after the trainer's"},
                                 {"sgd", "the method's spec comes after the trainer's"},
                                 {}};

const gdn_family gdn_trainer_family = {"trainer", "The training loop.", options, nullptr, hints};

static bool is_one_of(const char *key, const char *const *keys) {
    while (*keys && strcmp(key, *keys) != 0)
        keys++;
    return *keys;
}

/* Whether the key is the optimizer's or the solver's to answer. */
static bool is_method_key(const gdn_trainer *trainer, const char *key) {
    static const char *const figures[] = {"lr_effective", "grad_norm", "evaluation", nullptr};
    const gdn_settings *method =
        trainer->solver ? &trainer->solver->settings : &trainer->optimizer->settings;
    return !gdn_settings_has(&trainer->settings, key) &&
           (gdn_is_term_key(key) || gdn_settings_has(method, key) || is_one_of(key, figures));
}

gdn_status gdn_trainer_get(const gdn_trainer *trainer, const char *key, double *value) {
    GDN_NEED(trainer);
    GDN_NEED(key);
    static const char *const scale_keys[] = {"noise_scale", "sigma2", "gradient_norm2", nullptr};
    static const char *const path_keys[] = {"xi", "xi_sampling", "xi_drift", "length", nullptr};
    if (is_one_of(key, scale_keys))
        return trainer->noise_scale
                   ? gdn_noise_scale_get(trainer->noise_scale, key, value)
                   : GDN_FAIL(GDN_E_UNDEFINED, "%s is measured only with noise=1", key);
    if (is_one_of(key, path_keys))
        return trainer->path ? gdn_path_get(trainer->path, key, value)
                             : GDN_FAIL(GDN_E_UNDEFINED, "%s is measured only with xi_every", key);
    if (is_method_key(trainer, key))
        return trainer->solver ? gdn_solver_get(trainer->solver, key, value)
                               : gdn_optimizer_get(trainer->optimizer, key, value);

    GDN_FLOAT_SCOPE;
    const gdn_train_figures *figures = &trainer->figures;
    const char *no_step = "there has been no step", *no_check = "no check has given a loss";
    const gdn_reading readings[] = {
        {"n", (double)trainer->objective->n},
        {"dtype", trainer->objective->dtype},
        {"step", (double)trainer->step},
        {"stop", gdn_trainer_stop(trainer)},
        {"sparse_steps", trainer->optimizer && trainer->optimizer->width},
        {"epoch", (double)trainer->epoch},
        {"position", (double)trainer->position},
        {"examples", figures->examples},
        {"batch_size", figures->batch_size, no_step},
        {"batch_loss", figures->batch_loss, no_step},
        {"loss", figures->weight_sum > 0 ? figures->loss_sum / figures->weight_sum : (double)NAN,
         no_step},
        {"validation_loss", figures->validation_loss, no_check},
        {"best_loss", figures->best_loss, no_check},
        {"best_epoch", figures->best_epoch, no_check},
        {}};
    return gdn_settings_get(&trainer->settings, readings, key, value);
}

gdn_status gdn_trainer_set(gdn_trainer *trainer, const char *key, double value) {
    GDN_NEED(trainer);
    GDN_NEED(key);
    if (is_method_key(trainer, key))
        return trainer->solver ? gdn_solver_set(trainer->solver, key, value)
                               : gdn_optimizer_set(trainer->optimizer, key, value);
    const gdn_settings before = trainer->settings;
    GDN_TRY(gdn_settings_set(&trainer->settings, key, value));
    const gdn_status status = gdn_trainer_open(trainer);
    if (status != GDN_OK)
        trainer->settings = before;
    return status;
}
