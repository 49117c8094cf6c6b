/* A run's state, for saving and loading. Batches and masks follow from the seed and counters. */
#include "train/trainer.h"

/* Visits the flag "has_<name>", and then the part if there is one. */
#define VISIT_PART(state, name, part, visit)                                                       \
    do {                                                                                           \
        bool present = (part);                                                                     \
        GDN_TRY(gdn_visit_flag(state, "has_" name, &present));                                     \
        if (present)                                                                               \
            GDN_VISIT_WITHIN(state, name, visit(state, &(part)));                                  \
    } while (0)

static gdn_status visit_progress(gdn_state *state, gdn_trainer *trainer) {
    const size_t most = (size_t)GDN_WHOLE_MAX;
    GDN_TRY(gdn_visit_size(state, "step", most, &trainer->step));
    GDN_TRY(gdn_visit_size(state, "epoch", most, &trainer->epoch));
    GDN_TRY(
        gdn_visit_size(state, "position", trainer->objective->examples - 1, &trainer->position));
    GDN_TRY(gdn_visit_flag(state, "fits_period", &trainer->fits_period));
    GDN_TRY(gdn_visit_flag(state, "check_due", &trainer->check_due));
    GDN_TRY(gdn_visit_flag(state, "out_of_patience", &trainer->out_of_patience));
    GDN_TRY(gdn_visit_flag(state, "path_is_current", &trainer->path_is_current));
    return gdn_visit_array(state, "figures", GDN_F64, sizeof trainer->figures / sizeof(double),
                           &trainer->figures);
}

static bool has_shape(const gdn_objective *objective, gdn_dtype dtype, size_t n) {
    return dtype == objective->dtype && n == objective->n;
}

/* What was read is one method of the objective's shape, and the parts that the settings need. */
static gdn_status check_parts(const gdn_trainer *trainer) {
    const gdn_objective *objective = trainer->objective;
    const gdn_optimizer *optimizer = trainer->optimizer;
    const gdn_solver *solver = trainer->solver;
    const bool fits = optimizer ? !solver && has_shape(objective, optimizer->dtype, optimizer->n) &&
                                      (!optimizer->width || gdn_optimizer_defers(optimizer))
                                : solver && has_shape(objective, solver->dtype, solver->n) &&
                                      !trainer->fits_period && !trainer->noise_scale &&
                                      trainer->position == 0;
    double best_n = (double)objective->n, best_dtype = objective->dtype;
    if (trainer->early_stop) {
        GDN_TRY(gdn_early_stop_get(trainer->early_stop, "n", &best_n));
        GDN_TRY(gdn_early_stop_get(trainer->early_stop, "dtype", &best_dtype));
    }
    if (!fits || !has_shape(objective, (gdn_dtype)best_dtype, (size_t)best_n) ||
        (trainer->path && gdn_train_option(trainer, GDN_TRAIN_XI_EVERY) == 0))
        return GDN_FAIL(GDN_E_FORMAT, "the parts of the saved run do not fit each other");
    if (optimizer && optimizer->width &&
        (!(objective->abilities & GDN_SPARSE) || objective->width != optimizer->width))
        return GDN_FAIL(GDN_E_ARGUMENT, "the run was saved on sparse data, and this is not");
    return GDN_OK;
}

static gdn_status visit_parts(gdn_state *state, gdn_trainer *trainer, gdn_objective *validation) {
    GDN_TRY(visit_progress(state, trainer));
    VISIT_PART(state, "optimizer", trainer->optimizer, gdn_optimizer_visit);
    VISIT_PART(state, "solver", trainer->solver, gdn_solver_visit);
    VISIT_PART(state, "early_stop", trainer->early_stop, gdn_early_stop_visit);
    VISIT_PART(state, "noise_scale", trainer->noise_scale, gdn_noise_scale_visit);
    VISIT_PART(state, "path", trainer->path, gdn_path_visit);

    size_t checked = trainer->validator ? trainer->validator->objective->examples : 0;
    GDN_TRY(gdn_visit_size(state, "validation_examples", SIZE_MAX, &checked));
    if (state->reading) {
        GDN_TRY(check_parts(trainer));
        if (checked != (validation ? validation->examples : 0))
            return GDN_FAIL(GDN_E_ARGUMENT,
                            "the run was saved with %zu validation examples, not %zu", checked,
                            validation ? validation->examples : 0);
        const bool fits_period = trainer->fits_period;
        trainer->fits_period = false; /* the saved period stands */
        GDN_TRY(gdn_trainer_open(trainer));
        trainer->fits_period = fits_period;
        if (validation)
            GDN_TRY(gdn_trainer_set_validation(trainer, validation));
    }
    if (trainer->solver || trainer->optimizer->width)
        return GDN_OK;
    return gdn_visit_array(state, "weights", trainer->objective->dtype, trainer->objective->n,
                           trainer->w);
}

gdn_status gdn_trainer_visit(gdn_state *state, gdn_objective *objective, gdn_objective *validation,
                             gdn_trainer **trainer) {
    gdn_settings settings;
    if (state->reading) {
        *trainer = nullptr;
        GDN_NEED(objective);
    } else {
        settings = (*trainer)->settings;
        objective = (*trainer)->objective;
    }
    gdn_dtype dtype = objective->dtype;
    size_t n = objective->n, examples = objective->examples;
    GDN_TRY(gdn_visit_settings(state, &gdn_trainer_family, &settings));
    GDN_TRY(gdn_visit_shape(state, &dtype, &n));
    GDN_TRY(gdn_visit_size(state, "examples", SIZE_MAX, &examples));
    if (!state->reading)
        return visit_parts(state, *trainer, nullptr);

    GDN_TRY(gdn_check_match("saved run", dtype, n, objective->dtype, objective->n));
    if (examples != objective->examples)
        return GDN_FAIL(GDN_E_ARGUMENT, "the run was saved on %zu examples, not %zu", examples,
                        objective->examples);
    gdn_trainer *made = gdn_trainer_allocate(state->handle.context, &settings, objective);
    if (!made)
        return GDN_E_MEMORY;
    GDN_HAND_OVER(visit_parts(state, made, validation), made, trainer);
}
