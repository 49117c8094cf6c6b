/* The batch size, and what follows it: the evaluator's room, a schedule's period, and under
 * batch=auto the factor on lr. */
#include "train/trainer.h"

static bool is_auto(const gdn_trainer *trainer) {
    return gdn_train_option(trainer, GDN_TRAIN_BATCH) == GDN_BATCH_AUTO;
}

static size_t within_data(const gdn_trainer *trainer, double size) {
    const size_t examples = trainer->objective->examples;
    return size < 0 ? examples : gdn_min_size((size_t)size, examples);
}

size_t gdn_batch_population(const gdn_trainer *trainer) {
    const bool replaces = gdn_train_option(trainer, GDN_TRAIN_ORDER) == GDN_WITH_REPLACEMENT &&
                          gdn_train_option(trainer, GDN_TRAIN_BATCH) != GDN_BATCH_FULL;
    return replaces ? 0 : trainer->objective->examples;
}

static size_t steps_for(size_t examples, size_t batch) {
    return (examples + batch - 1) / batch;
}

/* Sets the schedule's period to the run's length, if it is to follow that. */
static void fit_period(gdn_trainer *trainer) {
    if (!trainer->fits_period)
        return;
    const size_t examples = trainer->objective->examples;
    const double later_epochs =
        gdn_train_option(trainer, GDN_TRAIN_EPOCHS) - (double)trainer->epoch - 1;
    double steps =
        (double)(trainer->step + steps_for(examples - trainer->position, trainer->batch)) +
        later_epochs * (double)steps_for(examples, trainer->batch);
    const double limit = gdn_train_option(trainer, GDN_TRAIN_STEPS);
    steps = fmin(steps, limit > 0 ? limit : GDN_WHOLE_MAX);
    double *schedule = trainer->optimizer->settings.shared;
    schedule[GDN_PERIOD] = fmax(steps - schedule[GDN_WARMUP], 1);
}

static gdn_control_limits limits_of(const gdn_trainer *trainer) {
    const double *option = trainer->settings.shared;
    return (gdn_control_limits){(double)within_data(trainer, option[GDN_TRAIN_BATCH_MIN]),
                                (double)within_data(trainer, option[GDN_TRAIN_BATCH_MAX]),
                                option[GDN_TRAIN_STEP_COST], option[GDN_TRAIN_LR_BOOST],
                                trainer->optimizer->rule->direction != nullptr};
}

/* The short last batch of an epoch gets a short step. */
static void take_control(gdn_trainer *trainer, const gdn_control_limits *limits) {
    const gdn_control *control = &trainer->figures.control;
    trainer->batch = gdn_control_batch(control, limits);
    trainer->optimizer->boost = gdn_control_boost(
        control, limits,
        gdn_min_size(trainer->batch, trainer->objective->examples - trainer->position));
    trainer->optimizer->weighs = gdn_control_weighs(control);
}

static gdn_status resize(gdn_trainer *trainer) {
    trainer->batch = within_data(trainer, gdn_train_option(trainer, GDN_TRAIN_BATCH));
    if (!trainer->optimizer)
        return GDN_OK;
    trainer->optimizer->boost = 1;
    trainer->optimizer->weighs = false;
    if (is_auto(trainer)) {
        const gdn_control_limits limits = limits_of(trainer);
        if (!gdn_control_open(&trainer->figures.control, &limits))
            return GDN_FAIL(GDN_E_FORMAT, "the saved state of batch=auto is not that of a run");
        take_control(trainer, &limits);
    }
    fit_period(trainer);
    return GDN_OK;
}

static gdn_status open_noise_scale(gdn_trainer *trainer) {
    char spec[96];
    gdn_text text = gdn_text_on(spec, sizeof spec);
    gdn_text_add(&text, "decay=%.17g examples=%zu",
                 gdn_train_option(trainer, GDN_TRAIN_NOISE_DECAY), gdn_batch_population(trainer));
    return gdn_noise_scale_create(trainer->handle.context, spec, trainer->objective->dtype, 0,
                                  &trainer->noise_scale);
}

static gdn_status open_evaluator(gdn_trainer *trainer, size_t capacity) {
    const unsigned wants = GDN_GRADIENT | (trainer->hv ? GDN_HV : 0) |
                           (trainer->noise_scale ? GDN_NORMS : 0) |
                           (trainer->optimizer && trainer->optimizer->width ? GDN_SPARSE : 0);
    const gdn_evaluator *old = trainer->evaluator;
    if (old && old->capacity >= capacity && (wants & ~old->wants) == 0)
        return GDN_OK;
    gdn_evaluator *evaluator;
    GDN_TRY(gdn_evaluator_create(trainer->objective, wants, capacity, &evaluator));
    double *norms = trainer->noise_scale ? gdn_own(evaluator, capacity, sizeof *norms) : nullptr;
    if (trainer->noise_scale && !norms) {
        gdn_release(evaluator);
        return GDN_E_MEMORY;
    }
    gdn_release(trainer->evaluator);
    trainer->evaluator = evaluator;
    trainer->norms = norms;
    return GDN_OK;
}

gdn_status gdn_batch_open(gdn_trainer *trainer) {
    const double *option = trainer->settings.shared;
    if (is_auto(trainer) && option[GDN_TRAIN_BATCH_MIN] > option[GDN_TRAIN_BATCH_MAX])
        return GDN_FAIL(GDN_E_ARGUMENT, "trainer: batch_min=%.0f is above batch_max=%.0f",
                        option[GDN_TRAIN_BATCH_MIN], option[GDN_TRAIN_BATCH_MAX]);
    if (trainer->optimizer && !trainer->noise_scale &&
        (option[GDN_TRAIN_NOISE] || is_auto(trainer)))
        GDN_TRY(open_noise_scale(trainer));
    if (!trainer->sampler.examples && option[GDN_TRAIN_BATCH] != GDN_BATCH_FULL)
        GDN_TRY(gdn_sampler_open(&trainer->sampler, trainer, trainer->objective->examples,
                                 (gdn_order)option[GDN_TRAIN_ORDER],
                                 (uint64_t)option[GDN_TRAIN_SEED]));
    GDN_TRY(open_evaluator(
        trainer,
        within_data(trainer, option[is_auto(trainer) ? GDN_TRAIN_BATCH_MAX : GDN_TRAIN_BATCH])));
    return resize(trainer);
}

static void steer(gdn_trainer *trainer, const gdn_request *request, double norm2) {
    const gdn_optimizer *optimizer = trainer->optimizer;
    const gdn_train_figures *figures = &trainer->figures;
    const double epoch_loss =
        trainer->position == 0 ? figures->loss_sum / figures->weight_sum : (double)NAN;
    gdn_control_step step = {(double)request->count, request->loss, norm2, epoch_loss,
                             optimizer->boost};
    if (optimizer->weighs &&
        gdn_noise_scale_get(trainer->noise_scale, "noise_scale", &step.noise_scale) == GDN_OK) {
        const double share = gdn_batch_share(step.count, (double)gdn_batch_population(trainer));
        step.noise_ratio = share > 0 ? fmax(step.noise_scale, 0) * share : 0;

        /* As if there were no schedule, or the rule would work to undo it. */
        const double scheduled = gdn_schedule_share(optimizer->settings.shared, &optimizer->plateau,
                                                    optimizer->steps - 1);
        step.fall = scheduled > 0 ? optimizer->fall / scheduled : 0;
    }
    const gdn_control_limits limits = limits_of(trainer);
    gdn_control_observe(&trainer->figures.control, &limits, &step);
    take_control(trainer, &limits);
    fit_period(trainer);
}

void gdn_batch_observe(gdn_trainer *trainer, const gdn_request *request) {
    const gdn_optimizer *optimizer = trainer->optimizer;
    double norm = optimizer->grad_norm; /* which leaves out frozen weights, as the norms do not */
    for (size_t i = 0; i < optimizer->zones.count; i++) {
        if (optimizer->zones.at[i].frozen) {
            norm = optimizer->vector->norm(
                request->support ? request->support_count * optimizer->width : optimizer->n,
                request->gradient);
            break;
        }
    }
    /* A measure that fails must not end the run. */
    (void)gdn_noise_scale_add_examples(trainer->noise_scale, request->count, request->norms,
                                       norm * norm);
    if (is_auto(trainer))
        steer(trainer, request, norm * norm);
}
