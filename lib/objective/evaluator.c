/* Evaluation, with the fallbacks for what an objective cannot do itself. */
#include "objective/objective.h"

static void finish(void *handle) {
    gdn_evaluator *evaluator = handle;
    gdn_release(evaluator->inner);
    if (evaluator->retains)
        gdn_release(evaluator->objective);
}

gdn_status gdn_evaluator_own_probes(gdn_evaluator *evaluator) {
    const gdn_objective *objective = evaluator->objective;
    if (!evaluator->shifted)
        GDN_OWN(evaluator, evaluator->shifted, objective->n, gdn_dtype_size(objective->dtype));
    if (!evaluator->probe)
        GDN_OWN(evaluator, evaluator->probe, objective->n, gdn_dtype_size(objective->dtype));
    return GDN_OK;
}

static gdn_status open_evaluator(gdn_evaluator *evaluator) {
    const gdn_objective *objective = evaluator->objective;
    const gdn_segment *last = &objective->segments[objective->segment_count - 1];
    const size_t covered = last->first + last->rows * last->columns;
    if (covered != objective->n)
        return GDN_FAIL(GDN_E_STATE, "the objective's segments cover %zu of its %zu weights",
                        covered, objective->n);
    if (evaluator->wants & (GDN_HV | GDN_NORMS) & ~objective->abilities)
        GDN_TRY(gdn_evaluator_own_probes(evaluator));
    return objective->methods->open ? objective->methods->open(evaluator) : GDN_OK;
}

gdn_status gdn_evaluator_create(gdn_objective *objective, unsigned wants, size_t capacity,
                                gdn_evaluator **out) {
    *out = nullptr;
    gdn_context *context = objective->handle.context;
    gdn_evaluator *evaluator = gdn_handle_create(context, sizeof *evaluator, finish);
    if (!evaluator)
        return GDN_E_MEMORY;
    evaluator->objective = gdn_retain(objective);
    evaluator->retains = true;
    evaluator->wants = wants & (GDN_HV | GDN_NORMS) ? wants | GDN_GRADIENT : wants;
    evaluator->capacity = capacity;
    evaluator->vector = gdn_vector_select(context, objective->dtype);
    GDN_HAND_OVER(open_evaluator(evaluator), evaluator, out);
}

static size_t length_of(const gdn_objective *objective, const gdn_request *request) {
    return request->support ? request->support_count * objective->width : objective->n;
}

/* The gradient alone, of the same batch under the same key, at another point. */
static gdn_status gradient_at(gdn_evaluator *evaluator, gdn_request batch, const void *w,
                              void *gradient) {
    batch.w = w;
    batch.gradient = gradient;
    batch.v = batch.hv = batch.norms = nullptr;
    return evaluator->objective->methods->evaluate(evaluator, &batch);
}

/* Truncation error grows as r², and rounding error as ε/r. They balance when the largest change of
 * a weight is ∛ε of the scale of the weights that v moves. */
static double difference_step(const gdn_objective *objective, size_t n, const void *w,
                              const void *v, double largest_v) {
    double along = 0, size = 0;
    for (size_t i = 0; i < n; i++) {
        const double share = fabs(gdn_element(objective->dtype, v, i)) / largest_v;
        along += share * fabs(gdn_element(objective->dtype, w, i));
        size += share;
    }
    return cbrt(gdn_dtype_epsilon(objective->dtype)) * (1 + along / size);
}

gdn_status gdn_difference_hv(gdn_evaluator *evaluator, const gdn_request *request) {
    const gdn_vector_kernels *vector = evaluator->vector;
    const gdn_objective *objective = evaluator->objective;
    const size_t n = length_of(objective, request);
    const double largest_v = vector->largest(n, request->v);
    if (largest_v < 1 / gdn_dtype_max(objective->dtype) * 1e8) {
        vector->fill(n, 0, request->hv); /* r would overflow, and Hv is as good as 0 */
        return GDN_OK;
    }
    const double r = difference_step(objective, n, request->w, request->v, largest_v) / largest_v;
    vector->combine(n, r, request->v, 1, request->w, evaluator->shifted);
    GDN_TRY(gradient_at(evaluator, *request, evaluator->shifted, request->hv));
    vector->combine(n, -r, request->v, 1, request->w, evaluator->shifted);
    GDN_TRY(gradient_at(evaluator, *request, evaluator->shifted, evaluator->probe));
    vector->combine(n, -1, evaluator->probe, 1, request->hv, request->hv);
    vector->scale(n, 0.5 / r, request->hv, request->hv);
    return GDN_OK;
}

static gdn_status norms_one_by_one(gdn_evaluator *evaluator, const gdn_request *request) {
    for (size_t i = 0; i < request->count; i++) {
        gdn_request one = *request;
        one.rows = nullptr;
        one.first = gdn_row_of(request, i);
        one.count = 1;
        one.upcoming = 0;
        GDN_TRY(gradient_at(evaluator, one, request->w, evaluator->probe));
        request->norms[i] =
            evaluator->vector->dot(evaluator->objective->n, evaluator->probe, evaluator->probe);
    }
    return GDN_OK;
}

gdn_status gdn_evaluate(gdn_evaluator *evaluator, gdn_request *request) {
    const gdn_objective *objective = evaluator->objective;
    const unsigned can = objective->abilities;
    request->weight = (double)request->count;
    if (request->curvature == GDN_CURVATURE_DEFAULT)
        request->curvature = objective->curvature ? objective->curvature : GDN_CURVATURE_HESSIAN;
    if (request->hv && request->curvature == GDN_CURVATURE_GAUSS_NEWTON &&
        !(can & GDN_GAUSS_NEWTON))
        return GDN_FAIL(GDN_E_ARGUMENT, "this objective has no Gauss-Newton product");

    const bool lacks_hv = request->hv && !(can & GDN_HV);
    const bool lacks_norms = request->norms && !(can & GDN_NORMS);
    if (!lacks_hv && !lacks_norms)
        return objective->methods->evaluate(evaluator, request);

    gdn_request direct = *request;
    if (lacks_hv) {
        GDN_TRY(gdn_difference_hv(evaluator, request));
        direct.v = direct.hv = nullptr;
    }
    if (lacks_norms) {
        GDN_TRY(norms_one_by_one(evaluator, request));
        direct.norms = nullptr;
    }
    GDN_TRY(objective->methods->evaluate(evaluator, &direct));
    request->loss = direct.loss;
    request->weight = direct.weight;
    return GDN_OK;
}
