/* The noise of an objective at one point: σ² and ḡ, from all its examples or from a sample, and
 * what follows from them for any batch size k:
 *
 *     ζ_k = σ² share(k) + ‖ḡ − g_ref‖²
 */
#include "noise/noise.h"
#include "noise/sample.h"

#include <gdn/survey.h>

#include <string.h>

enum { REPLACEMENT, TRAINING, SAMPLE, SEED };

static const gdn_option options[] = {
    [REPLACEMENT] = {"replacement", 0, 0, 1, GDN_WHOLE, "batches are drawn with replacement"},
    [TRAINING] = {"training", 0, 0, 1, GDN_WHOLE, "measure with dropout and augmentation on"},
    [SAMPLE] = {"sample", -1, 4, GDN_WHOLE_MAX, GDN_WHOLE, "the most examples to estimate from",
                "all"},
    [SEED] = {"seed", 0, 0, GDN_WHOLE_MAX, GDN_WHOLE, "chooses the sample, batches and dropout"},
    {}};

static const gdn_hint hints[] = {{"zeta", "it depends on the batch size, so ask gdn_survey_expect"},
                                 {"snr", "it depends on the batch size, so ask gdn_survey_expect"},
                                 {}};

const gdn_family gdn_survey_family = {"survey", "The noise of an objective at one point.", options,
                                      nullptr, hints};

/* The seed's draws, apart from those of batches, whose keys are their sizes. */
enum { SAMPLE_KEY = 0 };

struct gdn_survey {
    gdn_handle handle;
    gdn_settings settings;
    gdn_objective *objective;
    const gdn_vector_kernels *vector;

    void *w, *gradient, *reference, *penalty; /* the gradients are kept without the penalty's */
    void *sum;                                /* scratch, for one of them with it */
    gdn_census census;
    bool penalised;
    bool outside;           /* the reference is not ḡ */
    double reference_noise; /* E‖g_ref − the population's‖², for held-out data */
    double gradient_norm2, reference_norm2, distance2;
};

static void finish(void *handle) {
    gdn_release(((gdn_survey *)handle)->objective);
}

static gdn_random random_for(const gdn_survey *survey, uint64_t key) {
    return gdn_random_start((uint64_t)survey->settings.shared[SEED], GDN_DRAW_SAMPLE, key);
}

/* One key serves every request, so that each example keeps one dropout mask throughout. */
static gdn_request request_for(const gdn_survey *survey) {
    gdn_random random =
        gdn_random_start((uint64_t)survey->settings.shared[SEED], GDN_DRAW_STEP_KEY, 0);
    const bool training = survey->settings.shared[TRAINING];
    return (gdn_request){
        .w = survey->w, .training = training, .key = training ? gdn_random_bits(&random) : 0};
}

static gdn_status take_census(const gdn_survey *survey, gdn_objective *objective, void *gradient,
                              gdn_census *census) {
    const double sample = survey->settings.shared[SAMPLE];
    const size_t count = sample < 0 ? objective->examples : (size_t)sample;
    return gdn_take_census(objective, request_for(survey), gdn_min_size(count, objective->examples),
                           random_for(survey, SAMPLE_KEY), gradient, census);
}

static void *with_penalty(const gdn_survey *survey, const void *gradient, void *sum) {
    survey->vector->combine(survey->objective->n, 1, gradient, 1, survey->penalty, sum);
    return sum;
}

static void update_norms(gdn_survey *survey) {
    const size_t n = survey->objective->n;
    const double noise = survey->census.mean_noise;
    const void *sum = with_penalty(survey, survey->gradient, survey->sum);
    survey->gradient_norm2 = survey->vector->dot(n, sum, sum) - noise;
    survey->reference_norm2 = survey->gradient_norm2;
    if (!survey->outside)
        return;
    sum = with_penalty(survey, survey->reference, survey->sum);
    survey->reference_norm2 = survey->vector->dot(n, sum, sum);
    survey->distance2 = survey->vector->distance2(n, survey->gradient, survey->reference) - noise;
}

static gdn_status fill(gdn_survey *survey, const void *w) {
    const size_t n = survey->objective->n, size = gdn_dtype_size(survey->objective->dtype);
    GDN_OWN(survey, survey->w, n, size);
    GDN_OWN(survey, survey->gradient, n, size);
    GDN_OWN(survey, survey->reference, n, size);
    GDN_OWN(survey, survey->penalty, n, size);
    GDN_OWN(survey, survey->sum, n, size);
    memcpy(survey->w, w, n * size);
    GDN_TRY(take_census(survey, survey->objective, survey->gradient, &survey->census));
    update_norms(survey);
    return GDN_OK;
}

static gdn_status create(gdn_objective *objective, const char *spec, gdn_dtype dtype, size_t n,
                         const void *w, gdn_survey **out) {
    GDN_TRY(gdn_objective_check_weights(objective, dtype, n, w));
    gdn_context *context = objective->handle.context;
    GDN_TRY(gdn_check_finite(context, "w", dtype, n, w));
    gdn_settings settings;
    GDN_TRY(gdn_settings_parse(&settings, &gdn_survey_family, spec));
    gdn_survey *survey = gdn_handle_create(context, sizeof *survey, finish);
    if (!survey)
        return GDN_E_MEMORY;
    survey->settings = settings;
    survey->objective = gdn_retain(objective);
    survey->vector = gdn_vector_select(context, dtype);
    GDN_HAND_OVER(fill(survey, w), survey, out);
}

gdn_status gdn_survey_create(gdn_objective *objective, const char *spec, gdn_dtype dtype, size_t n,
                             const void *w, gdn_survey **out) {
    GDN_CREATE_ON_RANKS(gdn_ranks_of(objective), create(objective, spec, dtype, n, w, out), out);
}

void gdn_survey_destroy(gdn_survey *survey) {
    gdn_release(survey);
}

/* Copies the caller's gradient into `own`, if it is fit to measure. */
static gdn_status keep(gdn_survey *survey, const char *name, gdn_dtype dtype, size_t n,
                       const void *gradient, void *own) {
    GDN_TRY(gdn_check_match("survey", survey->objective->dtype, survey->objective->n, dtype, n));
    GDN_TRY(gdn_check_finite(survey->handle.context, name, dtype, n, gradient));
    GDN_TRY(gdn_check_norm2("the squared norm", survey->vector->dot(n, gradient, gradient)));
    memcpy(own, gradient, n * gdn_dtype_size(dtype));
    return GDN_OK;
}

gdn_status gdn_survey_set_reference(gdn_survey *survey, gdn_dtype dtype, size_t n,
                                    const void *g_ref) {
    GDN_NEED(survey);
    GDN_NEED(g_ref);
    GDN_TRY(keep(survey, "g_ref", dtype, n, g_ref, survey->reference));
    survey->outside = true;
    survey->reference_noise = 0;
    update_norms(survey);
    return GDN_OK;
}

static gdn_status set_population(gdn_survey *survey, gdn_objective *population) {
    GDN_NEED(population);
    const gdn_dtype dtype = population->dtype;
    GDN_TRY(gdn_check_match("survey", survey->objective->dtype, survey->objective->n, dtype,
                            population->n));
    gdn_census census;
    GDN_TRY(take_census(survey, population, survey->sum, &census));
    GDN_TRY(gdn_survey_set_reference(survey, dtype, population->n, survey->sum));

    /* Held-out examples are themselves a draw from a population without end. */
    const double examples = (double)population->examples;
    survey->reference_noise =
        examples > 1 ? census.mean_noise + census.sigma2 / (examples - 1) : (double)NAN;
    return GDN_OK;
}

gdn_status gdn_survey_set_population(gdn_survey *survey, gdn_objective *population) {
    GDN_NEED(survey);
    return gdn_ranks_conclude(gdn_ranks_of(population), set_population(survey, population));
}

gdn_status gdn_survey_set_penalty(gdn_survey *survey, gdn_dtype dtype, size_t n,
                                  const void *gradient) {
    GDN_NEED(survey);
    GDN_NEED(gradient);
    GDN_TRY(keep(survey, "gradient", dtype, n, gradient, survey->penalty));
    survey->penalised = true;
    update_norms(survey);
    return GDN_OK;
}

gdn_status gdn_survey_gradient(const gdn_survey *survey, gdn_dtype dtype, size_t n,
                               void *gradient) {
    GDN_NEED(survey);
    GDN_NEED(gradient);
    GDN_TRY(gdn_check_match("survey", survey->objective->dtype, survey->objective->n, dtype, n));
    with_penalty(survey, survey->gradient, gradient);
    return GDN_OK;
}

gdn_status gdn_survey_get(const gdn_survey *survey, const char *key, double *value) {
    GDN_NEED(survey);
    const gdn_census *census = &survey->census;
    const char *stale = "the sample's errors were taken without the penalty";
    const double known = survey->penalised && census->mean_noise > 0 ? (double)NAN : 1;
    const gdn_reading readings[] = {{"sigma2", census->sigma2},
                                    {"gradient_norm2", survey->gradient_norm2},
                                    {"noise_scale",
                                     gdn_ratio(census->sigma2, survey->gradient_norm2),
                                     "there is neither signal nor noise"},
                                    {"sigma2_error", census->sigma2_error},
                                    {"gradient_norm2_error", known * census->norm2_error, stale},
                                    {"noise_scale_error", known * census->noise_scale_error, stale},
                                    {"reference_norm2", survey->reference_norm2},
                                    {"gap", fmax(survey->distance2, 0)},
                                    {"gap_unbiased", survey->distance2 - survey->reference_noise,
                                     "the population has only one example"},
                                    {"loss", census->loss, "the objective gave NaN"},
                                    {"n", (double)survey->objective->n},
                                    {"dtype", survey->objective->dtype},
                                    {"examples", (double)survey->objective->examples},
                                    {}};
    return gdn_settings_get(&survey->settings, readings, key, value);
}

/* N, or 0 if batches are drawn with replacement. */
static double finite_population(const gdn_survey *survey) {
    return survey->settings.shared[REPLACEMENT] ? 0 : (double)survey->objective->examples;
}

gdn_status gdn_survey_expect(const gdn_survey *survey, const char *key, size_t batch_size,
                             double *value) {
    GDN_NEED(survey);
    GDN_TRY(gdn_check_batch(batch_size, 0, 0));
    const double share = gdn_batch_share((double)batch_size, finite_population(survey));
    const double variance = share * survey->census.sigma2;
    const double zeta = variance + fmax(survey->distance2, 0);
    const gdn_reading readings[] = {
        {"zeta", zeta},
        {"variance", variance},
        {"snr", gdn_ratio(survey->reference_norm2, zeta), "there is neither signal nor noise"},
        {"variance_error", share * survey->census.sigma2_error},
        {}};
    return gdn_settings_get(nullptr, readings, key, value);
}

/* A ζ handle with the survey's reference, split into the objective's segments. */
static gdn_status prepare_noise(gdn_survey *survey, gdn_evaluator *owner, gdn_noise **noise) {
    const gdn_objective *objective = survey->objective;
    char spec[64];
    gdn_text text = gdn_text_on(spec, sizeof spec);
    gdn_text_add(&text, "examples=%.0f", finite_population(survey));
    GDN_TRY(gdn_noise_create(survey->handle.context, spec, objective->dtype, objective->n, noise));
    size_t *lengths;
    GDN_OWN(owner, lengths, objective->segment_count, sizeof *lengths);
    for (size_t s = 0; s < objective->segment_count; s++)
        lengths[s] = objective->segments[s].rows * objective->segments[s].columns;
    GDN_TRY(gdn_noise_split(*noise, objective->segment_count, lengths));
    const void *reference = survey->outside ? survey->reference : survey->gradient;
    return gdn_noise_set_reference(*noise, objective->dtype, objective->n,
                                   with_penalty(survey, reference, survey->sum));
}

static gdn_status add_batches(gdn_survey *survey, gdn_evaluator *evaluator, size_t batches,
                              gdn_noise **noise) {
    const gdn_objective *objective = survey->objective;
    const size_t size = evaluator->capacity;
    GDN_TRY(prepare_noise(survey, evaluator, noise));
    gdn_urn urn;
    GDN_TRY(gdn_urn_open(&urn, evaluator, objective->examples, size,
                         survey->settings.shared[REPLACEMENT], random_for(survey, size)));
    for (size_t b = 0; b < batches; b++) {
        gdn_request request = request_for(survey);
        request.rows = gdn_urn_draw(&urn);
        request.count = size;
        request.gradient = survey->sum;
        GDN_TRY(gdn_evaluate(evaluator, &request));
        GDN_TRY(gdn_noise_add(*noise, objective->dtype, objective->n,
                              with_penalty(survey, survey->sum, survey->sum), size));
    }
    return GDN_OK;
}

static gdn_status measure(gdn_survey *survey, size_t batch_size, size_t batches, gdn_noise **out) {
    GDN_TRY(gdn_check_batch(batch_size, 0, finite_population(survey)));
    if (batches == 0)
        return GDN_FAIL(GDN_E_ARGUMENT, "there must be at least one batch to measure");
    gdn_evaluator *evaluator;
    GDN_TRY(gdn_evaluator_create(survey->objective, GDN_GRADIENT, batch_size, &evaluator));
    gdn_noise *noise = nullptr;
    const gdn_status status = add_batches(survey, evaluator, batches, &noise);
    gdn_release(evaluator);
    GDN_HAND_OVER(status, noise, out);
}

gdn_status gdn_survey_measure(gdn_survey *survey, size_t batch_size, size_t batches,
                              gdn_noise **out) {
    GDN_NEED_OUT(out);
    GDN_NEED(survey);
    GDN_CREATE_ON_RANKS(survey->objective->ranks, measure(survey, batch_size, batches, out), out);
}
