/* σ² = mean ‖gᵢ‖² − ‖ḡ‖², from one request with per-example norms.
 *
 * Where the examples nearly agree, that difference is mostly rounding. They are then evaluated one
 * at a time, for the corrected two-pass sum (Chan, Golub and LeVeque 1983), with m the first mean:
 *
 *     σ² = mean ‖gᵢ − m‖² − ‖mean (gᵢ − m)‖²
 */
#include "noise/spread.h"

#include "noise/noise.h"

gdn_status gdn_spread_open(gdn_spread *spread, gdn_evaluator *evaluator) {
    const gdn_objective *objective = evaluator->objective;
    const size_t size = gdn_dtype_size(objective->dtype);
    *spread = (gdn_spread){.evaluator = evaluator};
    GDN_OWN(evaluator, spread->norms, evaluator->capacity, sizeof *spread->norms);
    GDN_OWN(evaluator, spread->gradient, objective->n, size);
    GDN_OWN(evaluator, spread->example, objective->n, size);
    GDN_OWN(evaluator, spread->residual, objective->n, size);
    return GDN_OK;
}

static gdn_status measure_differences(gdn_spread *spread, const gdn_request *batch) {
    const gdn_vector_kernels *vector = spread->evaluator->vector;
    const size_t n = spread->evaluator->objective->n;
    const double share = 1 / (double)batch->count;
    double sum = 0;
    vector->fill(n, 0, spread->residual);
    for (size_t i = 0; i < batch->count; i++) {
        gdn_request one = {.w = batch->w,
                           .first = gdn_row_of(batch, i),
                           .count = 1,
                           .training = batch->training,
                           .key = batch->key,
                           .worker = batch->worker,
                           .gradient = spread->example};
        GDN_TRY(gdn_evaluate(spread->evaluator, &one));
        sum += vector->distance2(n, spread->example, spread->gradient);
        vector->combine(n, -1, spread->gradient, 1, spread->example, spread->example);
        vector->combine(n, share, spread->example, 1, spread->residual, spread->residual);
    }
    spread->sigma2 = sum * share - vector->dot(n, spread->residual, spread->residual);
    vector->combine(n, 1, spread->residual, 1, spread->gradient, spread->gradient);
    spread->norm2 = vector->dot(n, spread->gradient, spread->gradient);
    return GDN_OK;
}

/* Whether the difference keeps at least three digits in float32, or nine in float64. */
static bool survives_rounding(const gdn_spread *spread, gdn_dtype dtype) {
    return spread->sigma2 >= spread->norm2 * (dtype == GDN_F32 ? 1e-2 : 1e-5) &&
           isfinite(spread->sigma2);
}

gdn_status gdn_spread_measure(gdn_spread *spread, gdn_request batch) {
    gdn_evaluator *evaluator = spread->evaluator;
    const gdn_objective *objective = evaluator->objective;

    /* Without norms of its own, an objective is asked for each example anyway. */
    const bool from_norms = (objective->abilities & GDN_NORMS) && batch.count > 1;
    batch.gradient = spread->gradient;
    batch.norms = from_norms ? spread->norms : nullptr;
    batch.hv = nullptr;
    GDN_TRY(gdn_evaluate(evaluator, &batch));
    spread->loss = batch.loss;
    spread->norm2 = evaluator->vector->dot(objective->n, spread->gradient, spread->gradient);
    GDN_TRY(gdn_check_norm2("the gradient's squared norm", spread->norm2));

    double sum = 0;
    for (size_t i = 0; from_norms && i < batch.count; i++)
        sum += spread->norms[i];
    spread->sigma2 = from_norms ? sum / (double)batch.count - spread->norm2 : 0;
    if (batch.count > 1 && !(from_norms && survives_rounding(spread, objective->dtype)))
        GDN_TRY(measure_differences(spread, &batch));
    if (spread->sigma2 < 0)
        spread->sigma2 = 0;
    return gdn_check_norm2("the variance of the examples' gradients", spread->sigma2);
}
