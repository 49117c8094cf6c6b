/* Objectives made from the caller's callback, and the requests that it reads. */
#include "objective/objective.h"

#include <string.h>

enum { EXAMPLES, HV, NORMS, THREAD_SAFE, RANDOM };

static const gdn_option options[] = {
    [EXAMPLES] = {"examples", -1, 1, GDN_WHOLE_MAX, GDN_WHOLE,
                  "how many examples there are; only a plain function may leave it out",
                  "unstated"},
    [HV] = {"hv", 0, 0, 1, GDN_WHOLE, "the callback writes Hv when asked"},
    [NORMS] = {"norms", 0, 0, 1, GDN_WHOLE,
               "the callback writes each example's squared gradient norm when asked"},
    [THREAD_SAFE] = {"thread_safe", 0, 0, 1, GDN_WHOLE,
                     "the callback may run on several threads at once"},
    [RANDOM] = {"random", 0, 0, 1, GDN_WHOLE,
                "while training, the loss depends on the request's key, as with dropout"},
    {}};

const gdn_family gdn_objective_family = {"objective", "A loss given by a callback.", options,
                                         nullptr};

typedef struct {
    gdn_objective objective;
    gdn_function_fn function; /* one of these two is set */
    gdn_evaluate_fn evaluate;
    gdn_closure closure;
    gdn_segment whole, *named;
} callback_objective;

/* A plain function always writes a gradient, so it needs somewhere to put one nobody wants. */
static gdn_status open_callback(gdn_evaluator *evaluator) {
    const callback_objective *self = (const callback_objective *)evaluator->objective;
    if (self->function)
        GDN_OWN(evaluator, evaluator->scratch, self->objective.n,
                gdn_dtype_size(self->objective.dtype));
    return GDN_OK;
}

static gdn_status evaluate_callback(gdn_evaluator *evaluator, gdn_request *request) {
    const callback_objective *self = (const callback_objective *)evaluator->objective;
    const size_t n = self->objective.n;
    void *gradient = request->gradient ? request->gradient : evaluator->scratch;
    if (gradient)
        memset(gradient, 0, n * gdn_dtype_size(self->objective.dtype));
    if (request->hv)
        memset(request->hv, 0, n * gdn_dtype_size(self->objective.dtype));
    request->loss = NAN;
    void *user = self->closure.user;
    if (self->function)
        return gdn_check_callback("objective",
                                  self->function(user, n, request->w, &request->loss, gradient));
    request->has_loss = false;
    GDN_TRY(gdn_check_callback("objective", self->evaluate(user, request)));
    if (!request->has_loss)
        return GDN_FAIL(GDN_E_CALLBACK, "the objective callback did not call gdn_request_set_loss");
    return GDN_OK;
}

static const gdn_objective_methods methods = {.open = open_callback, .evaluate = evaluate_callback};

static void finish(void *handle) {
    gdn_closure_release(((callback_objective *)handle)->closure);
    gdn_objective_finish(handle);
}

static gdn_status create(gdn_context *context, const char *spec, gdn_dtype dtype, size_t n,
                         gdn_function_fn function, gdn_evaluate_fn evaluate, gdn_closure closure,
                         gdn_objective **out) {
    GDN_TRY(gdn_check_shape(dtype, n));
    gdn_settings settings;
    GDN_TRY(gdn_settings_parse(&settings, &gdn_objective_family, spec));
    const double *option = settings.shared;
    if (function && (option[EXAMPLES] > 1 || option[HV] || option[NORMS]))
        return GDN_FAIL(GDN_E_ARGUMENT, "a plain function has no examples, hv or norms; make the "
                                        "objective with gdn_objective_create");
    if (evaluate && option[EXAMPLES] < 0)
        return GDN_FAIL(GDN_E_ARGUMENT, "say how many examples there are, as in 'examples=1000'");
    callback_objective *self = gdn_objective_allocate(context, sizeof *self, &methods, finish);
    if (!self)
        return GDN_E_MEMORY;
    self->function = function;
    self->evaluate = evaluate;
    self->closure = closure;
    self->whole = (gdn_segment){"weights", 0, 1, n, false};

    gdn_objective *objective = *out = &self->objective;
    objective->dtype = dtype;
    objective->n = n;
    objective->examples = function ? 1 : (size_t)option[EXAMPLES];
    objective->abilities = GDN_CALLER | GDN_GRADIENT | (option[HV] ? GDN_HV : 0) |
                           (option[NORMS] ? GDN_NORMS : 0) | (option[RANDOM] ? GDN_RANDOM : 0) |
                           (option[THREAD_SAFE] ? GDN_THREAD_SAFE : 0);
    objective->segments = &self->whole;
    objective->segment_count = 1;
    return GDN_OK;
}

gdn_status gdn_objective_create_function(gdn_context *context, const char *spec, gdn_dtype dtype,
                                         size_t n, gdn_function_fn function, void *user,
                                         gdn_release_fn release, gdn_objective **out) {
    GDN_NEED_OUT(out);
    GDN_NEED(function);
    return create(context, spec, dtype, n, function, nullptr, (gdn_closure){user, release}, out);
}

gdn_status gdn_objective_create(gdn_context *context, const char *spec, gdn_dtype dtype, size_t n,
                                gdn_evaluate_fn evaluate, void *user, gdn_release_fn release,
                                gdn_objective **out) {
    GDN_NEED_OUT(out);
    GDN_NEED(evaluate);
    return create(context, spec, dtype, n, nullptr, evaluate, (gdn_closure){user, release}, out);
}

gdn_status gdn_objective_add_segment(gdn_objective *objective, const char *name, size_t rows,
                                     size_t columns, int32_t is_bias) {
    GDN_NEED(objective);
    GDN_NEED(name);
    if (objective->methods != &methods || atomic_load(&objective->handle.references) > 1)
        return GDN_FAIL(GDN_E_STATE, "segments go on a callback objective, before it is used");
    callback_objective *self = (callback_objective *)objective;
    const size_t count = self->named ? objective->segment_count : 0;
    gdn_segment next = {.rows = rows, .columns = columns, .bias = is_bias != 0};
    if (count > 0) {
        const gdn_segment *last = &self->named[count - 1];
        next.first = last->first + last->rows * last->columns;
    }
    if (rows == 0 || columns == 0 || rows > (objective->n - next.first) / columns)
        return GDN_FAIL(GDN_E_ARGUMENT, "a segment of %zu x %zu does not fit the %zu weights left",
                        rows, columns, objective->n - next.first);
    if (strlen(name) >= sizeof next.name)
        return GDN_FAIL(GDN_E_ARGUMENT, "a segment's name has at most %zu bytes",
                        sizeof next.name - 1);
    memcpy(next.name, name, strlen(name) + 1);

    gdn_segment *grown = gdn_own_resize(self, self->named, count, count + 1, sizeof next);
    if (!grown)
        return GDN_E_MEMORY;
    grown[count] = next;
    objective->segments = self->named = grown;
    objective->segment_count = count + 1;
    return GDN_OK;
}

const void *gdn_request_weights(const gdn_request *request) {
    return request->w;
}

size_t gdn_request_count(const gdn_request *request) {
    return request->count;
}

size_t gdn_request_row(const gdn_request *request, size_t i) {
    return gdn_row_of(request, i);
}

void gdn_request_rows(const gdn_request *request, size_t *rows) {
    for (size_t i = 0; i < request->count; i++)
        rows[i] = gdn_row_of(request, i);
}

int32_t gdn_request_training(const gdn_request *request) {
    return request->training;
}

uint64_t gdn_request_key(const gdn_request *request) {
    return request->key;
}

size_t gdn_request_worker(const gdn_request *request) {
    return request->worker;
}

const void *gdn_request_direction(const gdn_request *request) {
    return request->v;
}

void gdn_request_set_loss(gdn_request *request, double mean_loss) {
    request->loss = mean_loss;
    request->has_loss = true;
}

void *gdn_request_gradient(gdn_request *request) {
    return request->gradient;
}

void *gdn_request_hv(gdn_request *request) {
    return request->hv;
}

double *gdn_request_norms(gdn_request *request) {
    return request->norms;
}
