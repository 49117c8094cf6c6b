/* Checking a gradient, or a Hessian-vector product, against centred differences. */
#include "objective/objective.h"

#include "base/random.h"

#include <string.h>

enum { SAMPLES, ROWS, TRAINING, SEED };

static const gdn_option options[] = {
    [SAMPLES] = {"samples", 64, 1, GDN_WHOLE_MAX, GDN_WHOLE,
                 "the most weights of each segment at which to test the gradient"},
    [ROWS] = {"rows", 32, 1, GDN_WHOLE_MAX, GDN_WHOLE, "the most examples to use"},
    [TRAINING] = {"training", 1, 0, 1, GDN_WHOLE, "test with dropout on, under one key"},
    [SEED] = {"seed", 0, 0, GDN_WHOLE_MAX, GDN_WHOLE, "chooses the weights, examples and v"},
    {}};

const gdn_family gdn_check_family = {"check", "Checking a gradient or Hv against differences.",
                                     options, nullptr};

typedef struct {
    gdn_evaluator *evaluator; /* owns the check's memory too */
    gdn_request request;
    gdn_random random;
    size_t samples;
    double largest_gap, largest_value;
    size_t worst;
} checker;

static void compare(checker *check, size_t index, double claimed, double measured) {
    const double gap = isfinite(claimed - measured) ? fabs(claimed - measured) : (double)INFINITY;
    if (gap > check->largest_gap) {
        check->largest_gap = gap;
        check->worst = index;
    }
    if (isfinite(gap))
        check->largest_value = fmax(check->largest_value, fmax(fabs(claimed), fabs(measured)));
}

/* The slope of the loss along weight i, between the points `step` to either side. */
static gdn_status measure_slope(checker *check, size_t i, double step, double *slope) {
    const gdn_dtype dtype = check->evaluator->objective->dtype;
    void *shifted = check->evaluator->shifted;
    const double centre = gdn_element(dtype, check->request.w, i);
    double at[2], loss[2];
    for (int side = 0; side < 2; side++) {
        gdn_set_element(dtype, shifted, i, centre + (side ? step : -step));
        gdn_request request = check->request;
        request.w = shifted;
        request.gradient = nullptr;
        GDN_TRY(gdn_evaluate(check->evaluator, &request));
        at[side] = gdn_element(dtype, shifted, i);
        loss[side] = request.loss;
    }
    gdn_set_element(dtype, shifted, i, centre);
    *slope = (loss[1] - loss[0]) / (at[1] - at[0]);
    return GDN_OK;
}

/* The best step depends on the loss's scale and on nearby kinks, so two are tried. */
static gdn_status check_weight(checker *check, size_t i) {
    const gdn_dtype dtype = check->evaluator->objective->dtype;
    const double claimed = gdn_element(dtype, check->request.gradient, i);
    const double step =
        cbrt(gdn_dtype_epsilon(dtype)) * (1 + fabs(gdn_element(dtype, check->request.w, i)));
    double coarse, fine;
    GDN_TRY(measure_slope(check, i, step, &coarse));
    GDN_TRY(measure_slope(check, i, step / 16, &fine));
    compare(check, i, claimed, fabs(coarse - claimed) < fabs(fine - claimed) ? coarse : fine);
    return GDN_OK;
}

/* Draws the i-th of `wanted` evenly spread picks among `total`. */
static size_t spread_pick(gdn_random *random, size_t i, size_t wanted, size_t total) {
    const size_t first = (size_t)((__uint128_t)i * total / wanted);
    const size_t end = (size_t)((__uint128_t)(i + 1) * total / wanted);
    return first + gdn_random_below(random, end - first);
}

/* A callback that gives sums agrees with its own differences, but trains at a rate that grows with
 * the batch. It shows when an example is taken twice. */
static gdn_status check_means(checker *check) {
    const size_t twice[] = {check->request.rows[0], check->request.rows[0]};
    double loss[2];
    for (size_t i = 0; i < 2; i++) {
        gdn_request request = {.w = check->request.w, .rows = twice, .count = i + 1};
        GDN_TRY(gdn_evaluate(check->evaluator, &request));
        loss[i] = request.loss;
    }
    if (fabs(loss[1] - 2 * loss[0]) < 1e-3 * fabs(loss[0]))
        return GDN_FAIL(GDN_E_CALLBACK, "an example taken twice has twice its loss: the callback "
                                        "must give means over its rows, not sums");
    return GDN_OK;
}

static gdn_status check_gradient(checker *check) {
    const gdn_objective *objective = check->evaluator->objective;
    if (check->request.count > 1)
        GDN_TRY(check_means(check));
    GDN_TRY(gdn_evaluate(check->evaluator, &check->request));
    memcpy(check->evaluator->shifted, check->request.w,
           objective->n * gdn_dtype_size(objective->dtype));
    for (size_t s = 0; s < objective->segment_count; s++) {
        const gdn_segment *segment = &objective->segments[s];
        const size_t length = segment->rows * segment->columns;
        const size_t picks = gdn_min_size(check->samples, length);
        for (size_t i = 0; i < picks; i++)
            GDN_TRY(check_weight(check,
                                 segment->first + spread_pick(&check->random, i, picks, length)));
    }
    return GDN_OK;
}

static gdn_status check_hv(checker *check) {
    gdn_evaluator *evaluator = check->evaluator;
    const gdn_objective *objective = evaluator->objective;
    const gdn_dtype dtype = objective->dtype;
    if (!(objective->abilities & GDN_HV))
        return GDN_FAIL(GDN_E_STATE, "the objective gives no Hv to check; its spec needs hv=1");
    void *v, *claimed, *measured;
    GDN_OWN(evaluator, v, objective->n, gdn_dtype_size(dtype));
    GDN_OWN(evaluator, claimed, objective->n, gdn_dtype_size(dtype));
    GDN_OWN(evaluator, measured, objective->n, gdn_dtype_size(dtype));
    for (size_t i = 0; i < objective->n; i++)
        gdn_set_element(dtype, v, i, gdn_random_normal(&check->random));

    gdn_request *request = &check->request;
    request->v = v;
    request->curvature = GDN_CURVATURE_HESSIAN;
    request->hv = claimed;
    GDN_TRY(gdn_evaluate(evaluator, request));
    request->hv = measured;
    GDN_TRY(gdn_difference_hv(evaluator, request));
    for (size_t i = 0; i < objective->n; i++)
        compare(check, i, gdn_element(dtype, claimed, i), gdn_element(dtype, measured, i));
    return GDN_OK;
}

static gdn_status draw_batch(checker *check) {
    gdn_evaluator *evaluator = check->evaluator;
    const gdn_objective *objective = evaluator->objective;
    size_t *rows;
    GDN_OWN(evaluator, rows, evaluator->capacity, sizeof *rows);
    for (size_t i = 0; i < evaluator->capacity; i++)
        rows[i] = spread_pick(&check->random, i, evaluator->capacity, objective->examples);
    check->request.rows = rows;
    check->request.count = evaluator->capacity;
    check->request.key = gdn_random_bits(&check->random) | 1;
    GDN_OWN(evaluator, check->request.gradient, objective->n, gdn_dtype_size(objective->dtype));
    return gdn_evaluator_own_probes(evaluator);
}

static gdn_status run_check(gdn_objective *objective, const char *spec, const void *w,
                            unsigned what, double *error, size_t *worst) {
    GDN_NEED(error);
    gdn_settings settings;
    GDN_TRY(gdn_settings_parse(&settings, &gdn_check_family, spec));
    const double *option = settings.shared;
    checker check = {.request = {.w = w, .training = option[TRAINING] != 0},
                     .random = gdn_random_start((uint64_t)option[SEED], GDN_DRAW_PROBE, 0),
                     .samples = (size_t)option[SAMPLES]};
    const size_t rows = gdn_min_size((size_t)option[ROWS], objective->examples);
    GDN_TRY(gdn_evaluator_create(objective, what, rows, &check.evaluator));
    gdn_status status = draw_batch(&check);
    if (status == GDN_OK)
        status = what == GDN_HV ? check_hv(&check) : check_gradient(&check);
    gdn_release(check.evaluator);
    GDN_TRY(status);
    *error = check.largest_gap > 0 ? check.largest_gap / check.largest_value : 0;
    if (worst)
        *worst = check.worst;
    return GDN_OK;
}

gdn_status gdn_objective_check_gradient(gdn_objective *objective, const char *spec, gdn_dtype dtype,
                                        size_t n, const void *w, double *error, size_t *worst) {
    GDN_TRY(gdn_objective_check_weights(objective, dtype, n, w));
    return gdn_ranks_conclude(objective->ranks,
                              run_check(objective, spec, w, GDN_GRADIENT, error, worst));
}

gdn_status gdn_objective_check_hv(gdn_objective *objective, const char *spec, gdn_dtype dtype,
                                  size_t n, const void *w, double *error, size_t *worst) {
    GDN_TRY(gdn_objective_check_weights(objective, dtype, n, w));
    return gdn_ranks_conclude(objective->ranks,
                              run_check(objective, spec, w, GDN_HV, error, worst));
}
