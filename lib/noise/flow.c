/* The gradient flow dw/dt = −∇L(w), by the embedded Runge-Kutta pair of orders 5 and 4 of Dormand
 * and Prince (1980), with Shampine's interpolant of order 4 (1986). A step of length h from w is
 *
 *     g_s = ∇L(w − h Σ_j a_sj g_j)        error = h Σ_s e_s g_s
 *
 * and its last stage is at its end, so that gradient is also the next step's first. */
#include "noise/noise.h"
#include "objective/objective.h"

#include <gdn/flow.h>

#include <string.h>

enum { TOLERANCE, EVALUATIONS };

static const gdn_option options[] = {
    [TOLERANCE] = {"tolerance", 1e-6, 0, 1, GDN_ABOVE | GDN_LIVE,
                   "the largest error of a step in a weight w, as a share of 1 + |w|"},
    [EVALUATIONS] = {"evaluations", 100000, 1, GDN_WHOLE_MAX, GDN_WHOLE | GDN_LIVE,
                     "the most full gradients to evaluate"},
    {}};

const gdn_family gdn_flow_family = {"flow", "The noise-free path.", options, nullptr};

enum { STAGES = 7, LAST = STAGES - 1 };

static const double stage_weights[STAGES][STAGES] = {
    {},
    {1.0 / 5},
    {3.0 / 40, 9.0 / 40},
    {44.0 / 45, -56.0 / 15, 32.0 / 9},
    {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
    {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
    {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84}};

static const double error_weights[STAGES] = {
    71.0 / 57600, 0, -71.0 / 16695, 71.0 / 1920, -17253.0 / 339200, 22.0 / 525, -1.0 / 40};

static const double bulge_weights[STAGES] = {
    -12715105075.0 / 11282082432,  0,
    87487479700.0 / 32700410799,   -10690763975.0 / 1880347072,
    701980252875.0 / 199316789632, -1453857185.0 / 822651844,
    69997945.0 / 29380423};

struct gdn_flow {
    gdn_handle handle;
    gdn_settings settings;
    gdn_evaluator *evaluator;
    const gdn_vector_kernels *vector;
    gdn_dtype dtype;
    size_t n;

    double time;
    void *point;

    /* The latest step, which holds `time`. With a span of 0 there is none, and only the end and
     * its gradient, the last, are set. */
    double start_time, span, next_span;
    void *start, *end, *g[STAGES];
    void *scratch;
    size_t steps, gradients;
};

static void finish(void *handle) {
    gdn_release(((gdn_flow *)handle)->evaluator);
}

static void copy(const gdn_flow *flow, const void *from, void *to) {
    memcpy(to, from, flow->n * gdn_dtype_size(flow->dtype));
}

static void swap(void **a, void **b) {
    void *kept = *a;
    *a = *b;
    *b = kept;
}

/* out ← −h Σ weights[s] g_s, over the first `stages`. */
static void mix(const gdn_flow *flow, double h, size_t stages, const double *weights, void *out) {
    flow->vector->scale(flow->n, -h * weights[0], flow->g[0], out);
    for (size_t s = 1; s < stages; s++)
        flow->vector->combine(flow->n, -h * weights[s], flow->g[s], 1, out, out);
}

/* The same move, made from the step's start. It is summed first, so that w is rounded once. */
static void move(const gdn_flow *flow, double h, size_t stages, const double *weights, void *out) {
    mix(flow, h, stages, weights, out);
    flow->vector->combine(flow->n, 1, flow->start, 1, out, out);
}

static gdn_status evaluate(gdn_flow *flow, const void *w, void *gradient, bool *finite) {
    if ((double)flow->gradients >= flow->settings.shared[EVALUATIONS])
        return GDN_FAIL(GDN_E_STATE, "the flow has used its %zu evaluations by time %g",
                        flow->gradients, flow->time);
    gdn_request request = gdn_full_request(flow->evaluator->objective, w, gradient);
    flow->gradients++;
    GDN_TRY(gdn_evaluate(flow->evaluator, &request));
    *finite = isfinite(request.loss) && isfinite(flow->vector->largest(flow->n, gradient));
    return GDN_OK;
}

/* Tries a step of length h from `start`. *error is its share of the tolerance, or ∞. */
static gdn_status try_step(gdn_flow *flow, double h, double *error) {
    *error = INFINITY;
    for (size_t s = 1; s < STAGES; s++) {
        move(flow, h, s, stage_weights[s], flow->end);
        bool finite = isfinite(flow->vector->largest(flow->n, flow->end));
        if (finite)
            GDN_TRY(evaluate(flow, flow->end, flow->g[s], &finite));
        if (!finite)
            return GDN_OK;
    }
    mix(flow, h, STAGES, error_weights, flow->scratch);
    double largest = 0;
    for (size_t i = 0; i < flow->n; i++) {
        const double share = fabs(gdn_element(flow->dtype, flow->scratch, i)) /
                             (1 + fabs(gdn_element(flow->dtype, flow->end, i)));
        if (!(share <= largest))
            largest = isnan(share) ? (double)INFINITY : share;
    }
    *error = largest / flow->settings.shared[TOLERANCE];
    return GDN_OK;
}

/* Shortens the step from `start` until one is accepted. The error grows as h⁵. */
static gdn_status find_step(gdn_flow *flow) {
    for (double error = 0; flow->start_time + flow->next_span > flow->start_time;) {
        const double h = flow->next_span;
        const bool blocked = isinf(error);
        GDN_TRY(try_step(flow, h, &error));
        if (blocked && flow->vector->distance2(flow->n, flow->start, flow->end) == 0)
            break;
        const double growth = fmin(5, fmax(0.2, 0.9 * pow(error + DBL_MIN, -0.2)));
        flow->next_span = fmin(h * growth, gdn_dtype_max(flow->dtype) / 16);
        if (error <= 1) {
            flow->span = h;
            flow->steps++;
            return GDN_OK;
        }
    }
    return GDN_FAIL(GDN_E_NONFINITE,
                    "the path runs to infinity, or out of the loss's domain, at time %g",
                    flow->start_time);
}

/* Moves the point to the end of the latest step, and takes the next. */
static gdn_status step(gdn_flow *flow) {
    flow->time = flow->start_time += flow->span;
    flow->span = 0;
    copy(flow, flow->end, flow->point);
    swap(&flow->start, &flow->end);
    swap(&flow->g[0], &flow->g[LAST]);
    const gdn_status status = find_step(flow);
    if (status != GDN_OK) {
        swap(&flow->start, &flow->end);
        swap(&flow->g[0], &flow->g[LAST]);
    }
    return status;
}

/* The path at a time within the latest step: the cubic that has the values and slopes of its ends,
 * plus a quartic bulge. */
static void interpolate(const gdn_flow *flow, double time, void *out) {
    const double t = (time - flow->start_time) / flow->span, u = 1 - t;
    double weights[STAGES];
    for (size_t s = 0; s < STAGES; s++)
        weights[s] = t * t * ((3 - 2 * t) * stage_weights[LAST][s] + u * u * bulge_weights[s]);
    weights[0] += t * u * u;
    weights[LAST] -= t * t * u;
    move(flow, flow->span, STAGES, weights, out);
}

static void move_to(gdn_flow *flow, double time) {
    if (time > flow->time)
        interpolate(flow, time, flow->point);
    flow->time = time;
}

static gdn_status check_tolerance(gdn_dtype dtype, double tolerance) {
    if (tolerance >= gdn_dtype_epsilon(dtype))
        return GDN_OK;
    return GDN_FAIL(GDN_E_ARGUMENT, "tolerance is %g, but %s holds no less than %g", tolerance,
                    gdn_dtype_name(dtype), gdn_dtype_epsilon(dtype));
}

static gdn_status begin(gdn_flow *flow, gdn_objective *objective, const void *w) {
    const size_t n = flow->n, size = gdn_dtype_size(flow->dtype);
    GDN_TRY(gdn_evaluator_create(objective, GDN_GRADIENT, objective->examples, &flow->evaluator));
    GDN_OWN(flow, flow->point, n, size);
    GDN_OWN(flow, flow->start, n, size);
    GDN_OWN(flow, flow->end, n, size);
    GDN_OWN(flow, flow->scratch, n, size);
    for (size_t s = 0; s < STAGES; s++)
        GDN_OWN(flow, flow->g[s], n, size);
    copy(flow, w, flow->point);
    copy(flow, w, flow->end);
    bool finite;
    GDN_TRY(evaluate(flow, w, flow->g[LAST], &finite));
    if (!finite)
        return GDN_FAIL(GDN_E_NONFINITE, "the loss or its gradient is not finite at the start");
    flow->next_span = 0.01 / fmax(flow->vector->largest(n, flow->g[LAST]), 1);
    return GDN_OK;
}

static gdn_status create(gdn_objective *objective, const char *spec, gdn_dtype dtype, size_t n,
                         const void *w, gdn_flow **out) {
    GDN_TRY(gdn_objective_check_weights(objective, dtype, n, w));
    gdn_context *context = objective->handle.context;
    GDN_TRY(gdn_check_finite(context, "w", dtype, n, w));
    gdn_settings settings;
    GDN_TRY(gdn_settings_parse(&settings, &gdn_flow_family, spec));
    GDN_TRY(check_tolerance(dtype, settings.shared[TOLERANCE]));
    gdn_flow *flow = gdn_handle_create(context, sizeof *flow, finish);
    if (!flow)
        return GDN_E_MEMORY;
    flow->settings = settings;
    flow->vector = gdn_vector_select(context, dtype);
    flow->dtype = dtype;
    flow->n = n;
    GDN_HAND_OVER(begin(flow, objective, w), flow, out);
}

gdn_status gdn_flow_create(gdn_objective *objective, const char *spec, gdn_dtype dtype, size_t n,
                           const void *w, gdn_flow **out) {
    GDN_CREATE_ON_RANKS(gdn_ranks_of(objective), create(objective, spec, dtype, n, w, out), out);
}

void gdn_flow_destroy(gdn_flow *flow) {
    gdn_release(flow);
}

gdn_status gdn_flow_advance(gdn_flow *flow, double time) {
    GDN_NEED(flow);
    if (!(time >= flow->time && isfinite(time)))
        return GDN_FAIL(GDN_E_ARGUMENT, "the flow is at time %g, and cannot move to %g", flow->time,
                        time);
    while (flow->start_time + flow->span < time)
        GDN_TRY(step(flow));
    move_to(flow, time);
    return GDN_OK;
}

static gdn_status check_weights(const gdn_flow *flow, gdn_dtype dtype, size_t n, const void *w) {
    GDN_TRY(gdn_check_match("flow", flow->dtype, flow->n, dtype, n));
    return gdn_check_finite(flow->handle.context, "w", dtype, n, w);
}

static double distance2_at(gdn_flow *flow, double time, const void *w) {
    interpolate(flow, time, flow->scratch);
    return flow->vector->distance2(flow->n, flow->scratch, w);
}

/* Moves to the point nearest to w in the rest of the latest step, by golden section. */
static void approach_within_step(gdn_flow *flow, const void *w) {
    const double golden = 0.6180339887498949;
    double behind = flow->time, ahead = flow->start_time + flow->span;
    double best = ahead - golden * (ahead - behind), nearest2 = distance2_at(flow, best, w);
    for (int i = 0; i < 30; i++) {
        const bool forward = ahead - best > best - behind;
        const double trial = best + (1 - golden) * ((forward ? ahead : behind) - best);
        const double distance2 = distance2_at(flow, trial, w);
        const bool nearer = distance2 < nearest2;
        *(forward == nearer ? &behind : &ahead) = nearer ? best : trial;
        best = nearer ? trial : best;
        nearest2 = fmin(nearest2, distance2);
    }
    if (nearest2 < flow->vector->distance2(flow->n, flow->point, w))
        move_to(flow, best);
}

/* Whether the latest step ends nearer to w than the point is, and still heading towards it. */
static bool still_nearing(gdn_flow *flow, const void *w) {
    const gdn_vector_kernels *vector = flow->vector;
    vector->combine(flow->n, 1, flow->end, -1, w, flow->scratch);
    const bool ends_at_point = flow->time == flow->start_time + flow->span;
    return vector->dot(flow->n, flow->scratch, flow->g[LAST]) > 0 &&
           (ends_at_point ||
            vector->distance2(flow->n, flow->end, w) < vector->distance2(flow->n, flow->point, w));
}

gdn_status gdn_flow_approach(gdn_flow *flow, gdn_dtype dtype, size_t n, const void *w) {
    GDN_NEED(flow);
    GDN_NEED(w);
    GDN_TRY(check_weights(flow, dtype, n, w));
    while (still_nearing(flow, w))
        GDN_TRY(step(flow));
    if (flow->span > 0)
        approach_within_step(flow, w);
    return GDN_OK;
}

gdn_status gdn_flow_weights(const gdn_flow *flow, gdn_dtype dtype, size_t n, void *w) {
    GDN_NEED(flow);
    GDN_NEED(w);
    GDN_TRY(gdn_check_match("flow", flow->dtype, flow->n, dtype, n));
    copy(flow, flow->point, w);
    return GDN_OK;
}

gdn_status gdn_flow_distance(const gdn_flow *flow, gdn_dtype dtype, size_t n, const void *w,
                             double *distance) {
    GDN_NEED(flow);
    GDN_NEED(w);
    GDN_NEED(distance);
    GDN_TRY(check_weights(flow, dtype, n, w));
    *distance = sqrt(flow->vector->distance2(n, flow->point, w));
    return GDN_OK;
}

gdn_status gdn_flow_get(const gdn_flow *flow, const char *key, double *value) {
    GDN_NEED(flow);
    const gdn_reading readings[] = {{"time", flow->time},
                                    {"steps", (double)flow->steps},
                                    {"gradients", (double)flow->gradients},
                                    {"n", (double)flow->n},
                                    {"dtype", flow->dtype},
                                    {}};
    return gdn_settings_get(&flow->settings, readings, key, value);
}

gdn_status gdn_flow_set(gdn_flow *flow, const char *key, double value) {
    GDN_NEED(flow);
    gdn_settings changed = flow->settings;
    GDN_TRY(gdn_settings_set(&changed, key, value));
    GDN_TRY(check_tolerance(flow->dtype, changed.shared[TOLERANCE]));
    flow->settings = changed;
    return GDN_OK;
}
