/* Making a trainer, and taking its results. */
#include "train/trainer.h"

#include "model/model.h"
#include "optimize/sparse.h"

#include <string.h>

enum { DEFAULT_EPOCHS = 10, DEFAULT_ITERATIONS = 1000, DEFAULT_BATCH = 32 };

static void finish(void *handle) {
    gdn_trainer *trainer = handle;
    void *parts[] = {trainer->optimizer,   trainer->solver,     trainer->evaluator,
                     trainer->validator,   trainer->early_stop, trainer->spread.evaluator,
                     trainer->noise_scale, trainer->path,       trainer->objective};
    for (size_t i = 0; i < GDN_COUNT(parts); i++)
        gdn_release(parts[i]);
}

gdn_trainer *gdn_trainer_allocate(gdn_context *context, const gdn_settings *settings,
                                  gdn_objective *objective) {
    gdn_trainer *trainer = gdn_handle_create(context, sizeof *trainer, finish);
    if (!trainer)
        return nullptr;
    trainer->settings = *settings;
    trainer->objective = gdn_retain(objective);
    gdn_train_figures *figures = &trainer->figures;
    figures->batch_size = figures->batch_loss = NAN;
    figures->validation_loss = figures->best_loss = figures->best_epoch = NAN;
    return trainer;
}

static size_t weight_bytes(const gdn_trainer *trainer) {
    return trainer->objective->n * gdn_dtype_size(trainer->objective->dtype);
}

static gdn_status check_solver(const gdn_trainer *trainer) {
    const double batch = gdn_train_option(trainer, GDN_TRAIN_BATCH);
    const bool whole = batch == GDN_BATCH_FULL ||
                       (batch >= (double)trainer->objective->examples &&
                        gdn_train_option(trainer, GDN_TRAIN_ORDER) != GDN_WITH_REPLACEMENT);
    if (whole && !(trainer->objective->abilities & GDN_RANDOM))
        return GDN_OK;
    return GDN_FAIL(GDN_E_ARGUMENT,
                    "%s searches along a line, and noise breaks line searches: %s, or choose an "
                    "optimizer such as smd or adam",
                    gdn_settings_name(&trainer->solver->settings),
                    whole ? "turn off dropout and augmentation" : "use batch=full");
}

static gdn_status open_arrays(gdn_trainer *trainer) {
    if (!trainer->w)
        GDN_OWN(trainer, trainer->w, 1, weight_bytes(trainer));
    if (!trainer->gradient)
        GDN_OWN(trainer, trainer->gradient, 1, weight_bytes(trainer));
    const char *direction = trainer->optimizer->rule->direction;
    if (!direction || trainer->hv)
        return GDN_OK;
    GDN_OWN(trainer, trainer->hv, 1, weight_bytes(trainer));
    return gdn_state_index(trainer->optimizer, direction, &trainer->direction);
}

gdn_status gdn_trainer_open(gdn_trainer *trainer) {
    GDN_TRY(gdn_objective_check_ranks(trainer->objective, trainer->handle.context));
    double *option = trainer->settings.shared;
    if (option[GDN_TRAIN_EPOCHS] < 0) /* a limit on steps is not to be cut short by a default */
        option[GDN_TRAIN_EPOCHS] = option[GDN_TRAIN_STEPS] ? option[GDN_TRAIN_STEPS]
                                   : trainer->solver       ? DEFAULT_ITERATIONS
                                                           : DEFAULT_EPOCHS;
    if (option[GDN_TRAIN_BATCH] == GDN_BATCH_DEFAULT)
        option[GDN_TRAIN_BATCH] = trainer->solver ? GDN_BATCH_FULL : DEFAULT_BATCH;
    GDN_TRY(trainer->solver ? check_solver(trainer) : open_arrays(trainer));
    if (option[GDN_TRAIN_CURVATURE] == GDN_CURVATURE_GAUSS_NEWTON &&
        !(trainer->objective->abilities & GDN_GAUSS_NEWTON))
        return GDN_FAIL(GDN_E_ARGUMENT, "only built-in models have curvature=gauss_newton");
    GDN_TRY(gdn_gauge_open(trainer));
    return gdn_batch_open(trainer);
}

/* Whether a batch names so many rows that dense steps are quicker. */
static bool batch_is_dense(const gdn_trainer *trainer) {
    const double option = gdn_train_option(trainer, GDN_TRAIN_BATCH);
    const double batch = option == GDN_BATCH_DEFAULT ? DEFAULT_BATCH : option;
    return batch > 1 && batch * trainer->objective->density >= 1;
}

/* Sparse steps are taken where the objective offers them, and either they are exact and quicker or
 * the caller asked for lazy ones. Dense steps give what is meant in every other case. */
static gdn_status choose_sparse_steps(gdn_trainer *trainer) {
    gdn_optimizer *optimizer = trainer->optimizer;
    const gdn_objective *objective = trainer->objective;
    const gdn_sparse_mode mode = gdn_sparse_mode_of(optimizer);
    if (!(objective->abilities & GDN_SPARSE) || mode == GDN_SPARSE_DENSE ||
        gdn_train_option(trainer, GDN_TRAIN_BATCH) == GDN_BATCH_FULL ||
        (mode == GDN_SPARSE_EXACT && (!gdn_optimizer_rests(optimizer) || batch_is_dense(trainer))))
        return GDN_OK;
    return gdn_optimizer_start_holding(optimizer, objective->width);
}

static gdn_status make_method(gdn_trainer *trainer, gdn_settings method) {
    gdn_context *context = trainer->handle.context;
    const gdn_objective *objective = trainer->objective;
    if (method.family == &gdn_solver_family)
        return gdn_solver_make(context, &method, objective->dtype, objective->n, &trainer->solver);
    if (gdn_schedule_needs_period(method.shared) && method.shared[GDN_PERIOD] == 0) {
        trainer->fits_period = true;
        method.shared[GDN_PERIOD] = 1;
    }
    GDN_TRY(
        gdn_optimizer_make(context, &method, objective->dtype, objective->n, &trainer->optimizer));
    return choose_sparse_steps(trainer);
}

static gdn_status start_from(gdn_trainer *trainer, const void *w) {
    const gdn_dtype dtype = trainer->objective->dtype;
    const size_t n = trainer->objective->n;
    if (trainer->solver)
        return gdn_solver_start(trainer->solver, dtype, n, w);
    if (trainer->optimizer->width)
        return gdn_optimizer_hold(trainer->optimizer, trainer->optimizer->width, dtype, n, w);
    GDN_TRY(gdn_check_finite(trainer->handle.context, "w", dtype, n, w));
    memcpy(trainer->w, w, weight_bytes(trainer));
    return GDN_OK;
}

/* Starts from the weights of `like`, or if that is NULL from the objective's own. */
static gdn_status build(gdn_trainer *trainer, const gdn_settings *method, const gdn_trainer *like) {
    GDN_TRY(make_method(trainer, *method));
    GDN_TRY(gdn_trainer_open(trainer));
    void *room;
    GDN_OWN(trainer, room, 1, weight_bytes(trainer));
    if (!like)
        gdn_objective_start(trainer->objective, 0, room);
    GDN_TRY(start_from(trainer, like ? gdn_trainer_view(like, false, room) : room));
    gdn_disown(trainer, room);
    return GDN_OK;
}

static gdn_status parse_method(const char *spec, gdn_settings *method) {
    if (gdn_family_has_kind(&gdn_solver_family, spec))
        return gdn_settings_parse(method, &gdn_solver_family, spec);
    if (gdn_settings_parse(method, &gdn_optimizer_family, spec) == GDN_OK)
        return GDN_OK;
    if (!gdn_family_has_kind(&gdn_optimizer_family, spec))
        for (size_t i = 0; gdn_solver_family.kind(i); i++)
            gdn_set_message("%s, %s", gdn_last_error(), gdn_solver_family.kind(i)->name);
    return GDN_E_ARGUMENT;
}

static gdn_status create(gdn_context *context, const char *spec, const char *method,
                         gdn_objective *objective, gdn_trainer **out) {
    GDN_NEED(objective);
    gdn_settings settings, method_settings;
    GDN_TRY(gdn_settings_parse(&settings, &gdn_trainer_family, spec));
    GDN_TRY(parse_method(method, &method_settings));
    gdn_trainer *trainer = gdn_trainer_allocate(context, &settings, objective);
    if (!trainer)
        return GDN_E_MEMORY;
    GDN_HAND_OVER(build(trainer, &method_settings, nullptr), trainer, out);
}

gdn_status gdn_trainer_create(gdn_context *context, const char *spec, const char *method,
                              gdn_objective *objective, gdn_trainer **out) {
    GDN_CREATE_ON_RANKS(gdn_ranks_of(objective), create(context, spec, method, objective, out),
                        out);
}

static gdn_status build_like(gdn_trainer *trainer, const gdn_trainer *like) {
    trainer->fits_period = like->fits_period;
    GDN_TRY(
        build(trainer, like->solver ? &like->solver->settings : &like->optimizer->settings, like));
    const gdn_terms *terms = gdn_trainer_terms(like);
    for (size_t i = 0; i < terms->count; i++)
        GDN_TRY(gdn_trainer_attach(trainer, 1, &terms->items[i]));
    for (size_t i = 0; like->optimizer && i < like->optimizer->zones.count; i++) {
        const gdn_zone *zone = &like->optimizer->zones.at[i];
        GDN_TRY(gdn_optimizer_set_group(trainer->optimizer, zone->first, zone->end - zone->first,
                                        zone->lr_scale, zone->frozen));
    }
    return GDN_OK;
}

gdn_status gdn_trainer_create_like(const gdn_trainer *like, gdn_objective *objective, uint64_t seed,
                                   gdn_trainer **out) {
    *out = nullptr;
    if (objective->ranks)
        return GDN_FAIL(GDN_E_ARGUMENT, "races and ensembles do not run on a joined objective");
    gdn_settings settings = like->settings;
    settings.shared[GDN_TRAIN_SEED] = (double)(seed & (uint64_t)GDN_WHOLE_MAX);
    settings.shared[GDN_TRAIN_PATIENCE] = settings.shared[GDN_TRAIN_XI_EVERY] = 0;
    if (like->solver) /* however many examples the other objective has */
        settings.shared[GDN_TRAIN_BATCH] = GDN_BATCH_FULL;
    gdn_trainer *trainer = gdn_trainer_allocate(like->handle.context, &settings, objective);
    if (!trainer)
        return GDN_E_MEMORY;
    GDN_HAND_OVER(build_like(trainer, like), trainer, out);
}

void gdn_trainer_destroy(gdn_trainer *trainer) {
    gdn_release(trainer);
}

gdn_optimizer *gdn_trainer_optimizer(gdn_trainer *trainer) {
    return trainer ? trainer->optimizer : nullptr;
}

static gdn_status check_weights(const gdn_trainer *trainer, gdn_dtype dtype, size_t n,
                                const void *w) {
    GDN_NEED(trainer);
    return gdn_objective_check_weights(trainer->objective, dtype, n, w);
}

gdn_status gdn_trainer_set_start(gdn_trainer *trainer, gdn_dtype dtype, size_t n, const void *w) {
    GDN_TRY(check_weights(trainer, dtype, n, w));
    if (trainer->step > 0)
        return GDN_FAIL(GDN_E_STATE, "set a run's weights before its first step");
    return start_from(trainer, w);
}

static gdn_status open_early_stop(gdn_trainer *trainer) {
    const double patience = gdn_train_option(trainer, GDN_TRAIN_PATIENCE);
    if (trainer->early_stop || patience == 0)
        return GDN_OK;
    char spec[96];
    gdn_text text = gdn_text_on(spec, sizeof spec);
    gdn_text_add(&text, "patience=%.0f min_delta=%.17g", patience,
                 gdn_train_option(trainer, GDN_TRAIN_MIN_DELTA));
    return gdn_early_stop_create(trainer->handle.context, spec, trainer->objective->dtype,
                                 trainer->objective->n, &trainer->early_stop);
}

gdn_status gdn_trainer_set_validation(gdn_trainer *trainer, gdn_objective *validation) {
    GDN_NEED(trainer);
    GDN_NEED(validation);
    if (trainer->validator)
        return GDN_FAIL(GDN_E_STATE, "the trainer already has its validation objective");
    GDN_TRY(gdn_check_match("trainer", trainer->objective->dtype, trainer->objective->n,
                            validation->dtype, validation->n));
    GDN_TRY(open_early_stop(trainer));
    return gdn_evaluator_create(validation, 0, validation->examples, &trainer->validator);
}

const void *gdn_trainer_view(const gdn_trainer *trainer, bool averaged, void *room) {
    const gdn_optimizer *optimizer = trainer->optimizer;
    if (!optimizer)
        return gdn_solver_best(trainer->solver);
    const void *average = optimizer->arrays->state[GDN_AVERAGE_STATE];
    averaged = averaged && average && trainer->step > 0;
    if (!optimizer->width)
        return averaged ? average : trainer->w;
    gdn_sparse_read(optimizer, averaged, 0, optimizer->n, room);
    return room;
}

static const void *view_result(const gdn_trainer *trainer, void *room) {
    const void *best = trainer->early_stop ? gdn_early_stop_best(trainer->early_stop) : nullptr;
    return best ? best : gdn_trainer_view(trainer, true, room);
}

gdn_status gdn_trainer_result(const gdn_trainer *trainer, gdn_dtype dtype, size_t n, void *w) {
    GDN_TRY(check_weights(trainer, dtype, n, w));
    memmove(w, view_result(trainer, w), weight_bytes(trainer));
    return GDN_OK;
}

gdn_status gdn_trainer_weights(const gdn_trainer *trainer, gdn_dtype dtype, size_t n, void *w) {
    GDN_TRY(check_weights(trainer, dtype, n, w));
    memmove(w, gdn_trainer_view(trainer, false, w), weight_bytes(trainer));
    return GDN_OK;
}

gdn_status gdn_trainer_update_model(const gdn_trainer *trainer, gdn_model *model) {
    GDN_NEED(model);
    return gdn_trainer_result(trainer, model->dtype, model->n, model->w);
}

static gdn_status objective_at(gdn_trainer *trainer, const void *w, double *value) {
    GDN_NEED(value);
    gdn_objective *objective = trainer->objective;
    gdn_evaluator *evaluator;
    GDN_TRY(gdn_evaluator_create(objective, 0, objective->examples, &evaluator));
    gdn_request request = gdn_full_request(objective, w, nullptr);
    request.worker = trainer->worker;
    const gdn_status status = gdn_evaluate(evaluator, &request);
    gdn_release(evaluator);
    if (status == GDN_OK)
        *value = request.loss + gdn_trainer_penalty(trainer, request.w);
    return status;
}

gdn_status gdn_trainer_objective_at(gdn_trainer *trainer, gdn_dtype dtype, size_t n, const void *w,
                                    double *value) {
    GDN_NEED(trainer);
    const gdn_status status = check_weights(trainer, dtype, n, w);
    return gdn_ranks_conclude(trainer->objective->ranks,
                              status == GDN_OK ? objective_at(trainer, w, value) : status);
}

gdn_status gdn_trainer_objective_value(gdn_trainer *trainer, double *value) {
    GDN_NEED(trainer);
    return gdn_trainer_objective_at(trainer, trainer->objective->dtype, trainer->objective->n,
                                    view_result(trainer, trainer->w), value);
}
