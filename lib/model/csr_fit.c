#include "model/csr_fit.h"

#include "base/float_mode.h"

#include <string.h>

typedef struct {
    void *gradient, *hv;
} sums;

/* A worker, and its share of a dense request. */
typedef struct {
    gdn_csr_worker worker;
    sums total; /* the first share's are the request's own */
    sums run;
    double loss;
} share;

typedef struct {
    const gdn_csr_head *head;
    gdn_support support;
    size_t run_length, share_length; /* examples that repay a sum of their own, and a thread */
    share *shares;

    const gdn_request *request; /* under way, and cut into this many shares: */
    size_t share_count;
} scratch;

static size_t tail_rows(const gdn_model *model) {
    return model->kind->sequences ? model->classes : model->biased;
}

/* The entries of an example, which is one row or a sequence of them. */
static const int64_t *offsets_of(const gdn_dataset *data, size_t example) {
    return data->offsets + (data->starts ? (size_t)data->starts[example] : example);
}

static size_t entries_of(const gdn_dataset *data, size_t example) {
    return (size_t)(*offsets_of(data, example + 1) - *offsets_of(data, example));
}

static size_t most_columns(const gdn_dataset *data, size_t examples) {
    const double rows = (double)examples * (double)(data->starts ? data->longest_sequence : 1);
    return (size_t)fmin(rows * (double)data->longest_row, (double)data->columns);
}

gdn_status gdn_csr_prepare(gdn_fit *fit) {
    fit->objective.abilities |= GDN_SPARSE;
    fit->objective.width = fit->model->loss.units;
    const gdn_dataset *data = fit->data;
    fit->objective.density =
        (double)data->offsets[data->rows] / (double)data->examples / (double)data->columns;
    return GDN_OK;
}

gdn_status gdn_csr_worker_open(gdn_csr_worker *worker, void *owner, const gdn_csr_head *head,
                               const gdn_model *model, const gdn_dataset *data, unsigned wants) {
    const gdn_isa isa = gdn_context_isa(model->handle.context);
    const size_t width = model->loss.units, size = gdn_dtype_size(model->dtype);
    *worker = (gdn_csr_worker){.model = model,
                               .data = data,
                               .vector = gdn_vector_select(model->handle.context, model->dtype),
                               .csr = GDN_SELECT(gdn_csr, isa, model->dtype),
                               .shape = {.width = width},
                               .tail = model->inputs * width};
    size_t rows;
    GDN_TRY(head->open(worker, owner, wants, &rows));
    GDN_OWN(owner, worker->scores, rows, worker->shape.stride * size);
    if (wants & GDN_HV)
        GDN_OWN(owner, worker->tangents, rows, worker->shape.stride * size);
    if (data->starts ? wants & GDN_NORMS : wants & (GDN_NORMS | GDN_SPARSE) && !data->ascending) {
        const size_t most = most_columns(data, 1);
        GDN_TRY(gdn_support_open(&worker->example_support, owner, data->columns, most));
        GDN_OWN(owner, worker->example_gradient, most + 1, width * size);
    }
    return GDN_OK;
}

double gdn_csr_gradient_norm2(gdn_csr_worker *worker, const gdn_csr_rows *x, const void *d) {
    gdn_support *support = &worker->example_support;
    const int64_t first = x->offsets[x->first], end = x->offsets[x->first + x->count];
    gdn_support_clear(support);
    gdn_support_add(support, (size_t)(end - first), x->indices + first);

    const gdn_csr_shape shape = {worker->shape.width, worker->shape.stride, support};
    const size_t n = support->count * shape.width;
    void *gradient = worker->example_gradient;
    memset(gradient, 0, n * gdn_dtype_size(worker->model->dtype));
    worker->csr->accumulate(x, &shape, d, gradient, nullptr);
    return worker->vector->dot(n, gradient, gradient);
}

static void prefetch_bytes(const void *start, size_t bytes) {
    enum { LINE = 64, MOST = 32 * LINE };
    for (size_t at = 0; at < gdn_min_size(bytes, MOST); at += LINE)
        __builtin_prefetch((const char *)start + at);
    if (bytes > 0)
        __builtin_prefetch((const char *)start + bytes - 1);
}

/* An example's offsets are fetched first, since they say where its entries are. Examples that are
 * read in order need no help. */
void gdn_csr_prefetch(const gdn_dataset *data, const gdn_request *request, size_t first,
                      size_t end) {
    __asm__ volatile(""); /* or gcc takes this function to do nothing, and drops its calls */
    const size_t ahead = data->starts ? 1 : 6, size = gdn_dtype_size(data->dtype);
    const size_t known = request->rows ? request->count + request->upcoming : 0;
    for (size_t i = first + 2 * ahead; i < gdn_min_size(end + 2 * ahead, known); i++) {
        const int64_t *offsets = offsets_of(data, request->rows[i]);
        const size_t row = (size_t)(offsets - data->offsets);
        __builtin_prefetch(offsets);
        __builtin_prefetch(offsets_of(data, request->rows[i] + 1));
        __builtin_prefetch(data->labels ? (const void *)(data->labels + row)
                                        : gdn_at(data->dtype, data->targets, row * data->outputs));
        if (data->weights)
            __builtin_prefetch(gdn_at(data->dtype, data->weights, request->rows[i]));
    }
    for (size_t i = first + ahead; i < gdn_min_size(end + ahead, known); i++) {
        const size_t start = (size_t)*offsets_of(data, request->rows[i]);
        const size_t count = entries_of(data, request->rows[i]);
        prefetch_bytes(data->indices + start, count * sizeof *data->indices);
        if (data->values)
            prefetch_bytes(gdn_at(data->dtype, data->values, start), count * size);
    }
}

static size_t list_columns(gdn_support *support, const gdn_dataset *data,
                           const gdn_request *request) {
    gdn_support_clear(support);
    for (size_t i = 0; i < request->count; i++) {
        const size_t example = gdn_row_of(request, i);
        gdn_csr_prefetch(data, request, i, i + 1);
        gdn_support_add(support, entries_of(data, example),
                        data->indices + *offsets_of(data, example));
    }
    return support->count;
}

void gdn_csr_find_support(gdn_evaluator *evaluator, gdn_request *request) {
    const gdn_fit *fit = (const gdn_fit *)evaluator->objective;
    const gdn_dataset *data = fit->data;
    gdn_support *support = &((scratch *)evaluator->scratch)->support;
    size_t count;
    if (gdn_csr_is_online(fit, request)) {
        const int64_t *offsets = data->offsets + gdn_row_of(request, 0);
        count = (size_t)(offsets[1] - offsets[0]);
        if (count > 0)
            memcpy(support->list, data->indices + offsets[0], count * sizeof *data->indices);
    } else {
        count = list_columns(support, data, request);
    }
    const size_t tail = tail_rows(fit->model);
    for (size_t row = 0; row < tail; row++)
        support->list[count + row] = (uint32_t)(data->columns + row);
    request->support = support->list;
    request->support_count = count + tail;
}

/* How many examples have this many entries in all, and this many for each column. */
static size_t examples_worth(const gdn_dataset *data, size_t entries, size_t a_column) {
    const size_t mean = ((size_t)data->offsets[data->rows] + data->rows) / data->examples;
    return 1 + gdn_max_size(entries, a_column * data->columns) / mean;
}

static size_t shares_for(const gdn_evaluator *evaluator, size_t examples) {
    const size_t most = examples / ((const scratch *)evaluator->scratch)->share_length;
    return gdn_max_size(1, gdn_min_size(most, gdn_context_threads(evaluator->handle.context)));
}

/* A float32 sum of many thousands of terms would lose the last ones, so it is taken in runs. */
static bool needs_runs(const scratch *self, gdn_dtype dtype, size_t examples) {
    return dtype == GDN_F32 && examples > 4 * self->run_length;
}

static gdn_status own_sums(gdn_evaluator *evaluator, sums *out) {
    const gdn_objective *objective = evaluator->objective;
    if (evaluator->wants & GDN_GRADIENT)
        GDN_OWN(evaluator, out->gradient, objective->n, gdn_dtype_size(objective->dtype));
    if (evaluator->wants & GDN_HV)
        GDN_OWN(evaluator, out->hv, objective->n, gdn_dtype_size(objective->dtype));
    return GDN_OK;
}

gdn_status gdn_csr_open(gdn_evaluator *evaluator, const gdn_csr_head *head) {
    enum { SHORTEST_RUN = 2048, SHORTEST_SHARE = 16384 };
    const gdn_fit *fit = (const gdn_fit *)evaluator->objective;
    const gdn_dataset *data = fit->data;
    GDN_OWN(evaluator, evaluator->scratch, 1, sizeof(scratch));
    scratch *self = evaluator->scratch;
    self->head = head;
    if (evaluator->wants & GDN_SPARSE)
        GDN_TRY(gdn_support_open(&self->support, evaluator, data->columns,
                                 most_columns(data, evaluator->capacity) + tail_rows(fit->model)));

    /* Each run and each share costs passes over the weights. */
    self->run_length = examples_worth(data, SHORTEST_RUN, 8);
    self->share_length = examples_worth(data, SHORTEST_SHARE, 2);
    const size_t shares = shares_for(evaluator, evaluator->capacity);
    GDN_OWN(evaluator, self->shares, shares, sizeof *self->shares);
    for (size_t s = 0; s < shares; s++) {
        share *one = &self->shares[s];
        GDN_TRY(
            gdn_csr_worker_open(&one->worker, evaluator, head, fit->model, data, evaluator->wants));
        if (s > 0)
            GDN_TRY(own_sums(evaluator, &one->total));
        if (needs_runs(self, data->dtype, evaluator->capacity))
            GDN_TRY(own_sums(evaluator, &one->run));
    }
    return GDN_OK;
}

/* The request's examples from `first` to `end`, with their sums in `into`. */
static gdn_request part_of(const gdn_request *request, size_t first, size_t end, sums into) {
    gdn_request part = gdn_request_part(request, first, end - first);
    part.gradient = request->gradient ? into.gradient : nullptr;
    part.hv = request->hv ? into.hv : nullptr;
    return part;
}

static void clear_sums(const gdn_request *request, size_t bytes) {
    if (request->gradient)
        memset(request->gradient, 0, bytes);
    if (request->hv)
        memset(request->hv, 0, bytes);
}

static void add_sums(const gdn_csr_worker *worker, double scale, sums from, const gdn_request *to) {
    const size_t n = worker->model->n;
    if (to->gradient)
        worker->vector->combine(n, scale, from.gradient, 1, to->gradient, to->gradient);
    if (to->hv)
        worker->vector->combine(n, scale, from.hv, 1, to->hv, to->hv);
}

static double add_in_runs(const scratch *self, share *one, const gdn_request *part, double scale) {
    double loss = 0;
    for (size_t first = 0; first < part->count; first += self->run_length) {
        const size_t end = gdn_min_size(first + self->run_length, part->count);
        const gdn_request run = part_of(part, first, end, one->run);
        clear_sums(&run, one->worker.model->n * sizeof(float));
        loss += self->head->add(&one->worker, &run, 1);
        add_sums(&one->worker, scale, one->run, part);
    }
    return loss;
}

static gdn_status evaluate_share(void *argument, size_t index, size_t) {
    const scratch *self = argument;
    const gdn_request *request = self->request;
    share *one = &self->shares[index];
    const gdn_model *model = one->worker.model;
    const gdn_request part = part_of(request, request->count * index / self->share_count,
                                     request->count * (index + 1) / self->share_count, one->total);
    const double scale = 1 / (double)request->count;
    one->worker.shape.support = nullptr;
    one->worker.tail = model->inputs * one->worker.shape.width;

    const gdn_float_mode caller = gdn_float_enter();
    clear_sums(&part, model->n * gdn_dtype_size(model->dtype));
    one->loss = part.gradient && needs_runs(self, model->dtype, part.count)
                    ? add_in_runs(self, one, &part, scale)
                    : self->head->add(&one->worker, &part, scale);
    gdn_float_leave(caller);
    return GDN_OK;
}

static gdn_status evaluate_dense(gdn_evaluator *evaluator, gdn_request *request) {
    scratch *self = evaluator->scratch;
    self->request = request;
    self->share_count = shares_for(evaluator, request->count);
    self->shares[0].total = (sums){request->gradient, request->hv};
    GDN_TRY(gdn_parallel(evaluator->handle.context, self->share_count, evaluate_share, self));

    const gdn_float_mode caller = gdn_float_enter();
    double loss = self->shares[0].loss;
    for (size_t s = 1; s < self->share_count; s++) {
        loss += self->shares[s].loss;
        add_sums(&self->shares[s].worker, 1, self->shares[s].total, request);
    }
    request->loss = loss / (double)request->count;
    gdn_float_leave(caller);
    return GDN_OK;
}

gdn_csr_worker *gdn_csr_first_worker(const gdn_evaluator *evaluator) {
    return &((scratch *)evaluator->scratch)->shares[0].worker;
}

gdn_status gdn_csr_evaluate(gdn_evaluator *evaluator, gdn_request *request) {
    if (!request->support)
        return evaluate_dense(evaluator, request);
    scratch *self = evaluator->scratch;
    gdn_csr_worker *worker = gdn_csr_first_worker(evaluator);
    worker->shape.support = &self->support;
    worker->tail = self->support.count * worker->shape.width;

    const gdn_float_mode caller = gdn_float_enter();
    const double scale = 1 / (double)request->count;
    clear_sums(request,
               request->support_count * worker->shape.width * gdn_dtype_size(worker->model->dtype));
    request->loss = scale * self->head->add(worker, request, scale);
    gdn_float_leave(caller);
    return GDN_OK;
}
