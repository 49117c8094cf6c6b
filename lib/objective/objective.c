/* What all objectives share, and the public calls on one. */
#include "objective/objective.h"

#include <string.h>

void *gdn_objective_allocate(gdn_context *context, size_t size,
                             const gdn_objective_methods *methods, void (*finish)(void *)) {
    gdn_objective *objective = gdn_handle_create(context, size, finish);
    if (objective)
        objective->methods = methods;
    return objective;
}

void *gdn_objective_allocate_like(const gdn_objective *inner, size_t size,
                                  const gdn_objective_methods *methods, void (*finish)(void *)) {
    gdn_objective *objective = gdn_objective_allocate(inner->handle.context, size, methods, finish);
    if (!objective)
        return nullptr;
    objective->dtype = inner->dtype;
    objective->n = inner->n;
    objective->examples = inner->examples;
    objective->abilities = inner->abilities;
    objective->curvature = inner->curvature;
    objective->width = inner->width;
    objective->density = inner->density;
    objective->segments = inner->segments;
    objective->segment_count = inner->segment_count;
    objective->mean_weight = inner->mean_weight;
    objective->ranks = inner->ranks;
    return objective;
}

void gdn_objective_finish(void *objective) {
    gdn_release(((gdn_objective *)objective)->spare);
}

void gdn_objective_destroy(gdn_objective *objective) {
    gdn_release(objective);
}

void gdn_objective_start(const gdn_objective *objective, uint64_t draw, void *w) {
    if (objective->methods->start)
        objective->methods->start(objective, draw, w);
    else
        memset(w, 0, objective->n * gdn_dtype_size(objective->dtype));
}

gdn_status gdn_objective_check_weights(const gdn_objective *objective, gdn_dtype dtype, size_t n,
                                       const void *w) {
    if (!objective || !w)
        return GDN_FAIL(GDN_E_ARGUMENT, "%s is NULL", objective ? "w" : "the objective");
    return gdn_check_match("objective", objective->dtype, objective->n, dtype, n);
}

gdn_status gdn_objective_check_ranks(const gdn_objective *objective, const gdn_context *context) {
    if (context && context->ranks > 1 && !objective->ranks)
        return GDN_FAIL(GDN_E_ARGUMENT,
                        "the context has %zu ranks, but the objective is one rank's: pass it "
                        "through gdn_objective_join",
                        context->ranks);
    return GDN_OK;
}

gdn_status gdn_objective_get(const gdn_objective *objective, const char *key, double *value) {
    GDN_NEED(objective);
    const gdn_reading readings[] = {{"n", (double)objective->n},
                                    {"dtype", objective->dtype},
                                    {"examples", (double)objective->examples},
                                    {"segments", (double)objective->segment_count},
                                    {}};
    return gdn_settings_get(nullptr, readings, key, value);
}

gdn_status gdn_segment_describe(const gdn_segment *segments, size_t count, size_t index,
                                const char **name, size_t *first, size_t *rows, size_t *columns,
                                int32_t *is_bias) {
    if (index >= count)
        return GDN_FAIL(GDN_E_ARGUMENT, "there is no segment %zu among %zu", index, count);
    const gdn_segment *segment = &segments[index];
    if (name)
        *name = segment->name;
    if (first)
        *first = segment->first;
    if (rows)
        *rows = segment->rows;
    if (columns)
        *columns = segment->columns;
    if (is_bias)
        *is_bias = segment->bias;
    return GDN_OK;
}

gdn_status gdn_objective_segment(const gdn_objective *objective, size_t index, const char **name,
                                 size_t *first, size_t *rows, size_t *columns, int32_t *is_bias) {
    GDN_NEED(objective);
    return gdn_segment_describe(objective->segments, objective->segment_count, index, name, first,
                                rows, columns, is_bias);
}

gdn_status gdn_objective_check_rows(const gdn_objective *objective, size_t count,
                                    const size_t *rows) {
    if (count == 0 || !rows)
        return GDN_FAIL(GDN_E_ARGUMENT, "the list of rows is %s", rows ? "empty" : "NULL");
    for (size_t i = 0; i < count; i++)
        if (rows[i] >= objective->examples)
            return GDN_FAIL(GDN_E_ARGUMENT, "rows[%zu] is %zu, but there are %zu examples", i,
                            rows[i], objective->examples);
    return GDN_OK;
}

/* Keeps the spare evaluator from call to call, so that a caller's loop allocates only at first. */
static gdn_status ready_spare(gdn_objective *objective, unsigned wants, size_t capacity) {
    const gdn_evaluator *spare = objective->spare;
    if (spare && (wants & ~spare->wants) == 0 && capacity <= spare->capacity)
        return GDN_OK;
    if (spare) {
        wants |= spare->wants;
        capacity = gdn_max_size(capacity, spare->capacity);
    }
    gdn_evaluator *larger;
    GDN_TRY(gdn_evaluator_create(objective, wants, capacity, &larger));
    larger->retains = false;
    gdn_release(objective);
    gdn_release(objective->spare);
    objective->spare = larger;
    return GDN_OK;
}

static gdn_status ready_for(gdn_objective *objective, gdn_request *request) {
    if (request->rows || request->count)
        GDN_TRY(gdn_objective_check_rows(objective, request->count, request->rows));
    else
        request->count = objective->examples;
    request->training = request->key != 0;
    const unsigned wants = (request->gradient ? GDN_GRADIENT : 0) | (request->hv ? GDN_HV : 0);
    return ready_spare(objective, wants, request->count);
}

static gdn_status answer(gdn_objective *objective, gdn_request *request, double *loss) {
    const gdn_status ready = ready_for(objective, request);
    if (ready != GDN_OK)
        return gdn_ranks_conclude(objective->ranks, ready);
    GDN_TRY(gdn_evaluate(objective->spare, request));
    if (loss)
        *loss = request->loss;
    return GDN_OK;
}

gdn_status gdn_objective_evaluate(gdn_objective *objective, size_t count, const size_t *rows,
                                  uint64_t key, gdn_dtype dtype, size_t n, const void *w,
                                  double *loss, void *gradient) {
    GDN_TRY(gdn_objective_check_weights(objective, dtype, n, w));
    gdn_request request = {.w = w, .rows = rows, .count = count, .key = key, .gradient = gradient};
    return answer(objective, &request, loss);
}

gdn_status gdn_objective_hv(gdn_objective *objective, size_t count, const size_t *rows,
                            uint64_t key, int32_t curvature, gdn_dtype dtype, size_t n,
                            const void *w, const void *v, double *loss, void *gradient, void *hv) {
    GDN_TRY(gdn_objective_check_weights(objective, dtype, n, w));
    GDN_NEED(v);
    GDN_NEED(gradient);
    GDN_NEED(hv);
    if (curvature < GDN_CURVATURE_DEFAULT || curvature > GDN_CURVATURE_GAUSS_NEWTON)
        return GDN_FAIL(GDN_E_ARGUMENT, "curvature %d is not a GDN_CURVATURE constant", curvature);
    gdn_request request = {.w = w,
                           .rows = rows,
                           .count = count,
                           .key = key,
                           .v = v,
                           .curvature = curvature,
                           .gradient = gradient,
                           .hv = hv};
    return answer(objective, &request, loss);
}
