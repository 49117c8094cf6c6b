/* The batch size, and what follows it.
 *
 * Below the noise scale B, a batch of k makes about k times the progress of one example, and above
 * it little more than a batch of B does (McCandlish, Kaplan, Amodei et al. 2018). So batch=auto
 * moves k towards batch_share·B, and multiplies lr by (k/batch_min)^lr_power. */
#include "train/trainer.h"

#include <string.h>

/* The batch goes this share of the way to its aim at each step, on a logarithmic scale. The noise
 * scale is a ratio of noisy estimates, and a few steps of it should not move lr far. */
static const double pace = 0.02;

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

void gdn_batch_fit_period(gdn_trainer *trainer) {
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

static void resize(gdn_trainer *trainer) {
    const double least = gdn_train_option(trainer, GDN_TRAIN_BATCH_MIN);
    const double most = gdn_train_option(trainer, GDN_TRAIN_BATCH_MAX);
    double size = gdn_train_option(trainer, GDN_TRAIN_BATCH);
    if (is_auto(trainer)) {
        const double wanted = trainer->figures.wanted_batch =
            fmin(fmax(trainer->figures.wanted_batch, least), most);
        size = fmin(fmax(wanted < 32 ? round(wanted) : 8 * round(wanted / 8), least), most);
    }
    trainer->batch = within_data(trainer, size);
    if (trainer->optimizer) {
        const double growth = is_auto(trainer) ? fmax((double)trainer->batch / least, 1) : 1;
        trainer->optimizer->boost = pow(growth, gdn_train_option(trainer, GDN_TRAIN_LR_POWER));
    }
    gdn_batch_fit_period(trainer);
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
    double *norms = trainer->noise_scale ? gdn_own(evaluator, capacity, sizeof *norms) : NULL;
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
    resize(trainer);
    return GDN_OK;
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
    double scale;
    if (gdn_noise_scale_add_examples(trainer->noise_scale, request->count, request->norms,
                                     norm * norm) != GDN_OK ||
        !is_auto(trainer) ||
        gdn_noise_scale_get(trainer->noise_scale, "noise_scale", &scale) != GDN_OK)
        return; /* a measure that fails must not change the run */
    double *wanted = &trainer->figures.wanted_batch;
    const double aim = fmin(
        fmax(gdn_train_option(trainer, GDN_TRAIN_BATCH_SHARE) * scale, *wanted / 2), 2 * *wanted);
    *wanted *= pow(aim / *wanted, pace);
    resize(trainer);
}
