/* One objective over the examples of all ranks, numbered in the order of the ranks.
 *
 * Every rank sees every request, and answers for the examples that it holds. With k_r of a batch's
 * k examples on rank r, the mean over the batch is Σ_r (k_r/k)·mean_r. So a run on many ranks is
 * the run of one process, but for the order of the sums. */
#include "objective/objective.h"

#include <string.h>

typedef struct {
    gdn_objective objective;
    gdn_objective *shard;
    size_t first;    /* the number of the shard's first example */
    double emphasis; /* the mean weight of its examples, over that of all */
} joined;

typedef struct {
    size_t *rows;
    double *norms;
} room;

static gdn_status open_joined(gdn_evaluator *evaluator) {
    room *own;
    GDN_OWN(evaluator, own, 1, sizeof *own);
    evaluator->scratch = own;
    GDN_OWN(evaluator, own->rows, evaluator->capacity, sizeof *own->rows);
    if (evaluator->wants & GDN_NORMS)
        GDN_OWN(evaluator, own->norms, evaluator->capacity, sizeof *own->norms);
    return gdn_evaluator_create(((const joined *)evaluator->objective)->shard, evaluator->wants,
                                evaluator->capacity, &evaluator->inner);
}

static bool holds(const joined *self, size_t example) {
    return example - self->first < self->shard->examples;
}

/* The part of the request that is this rank's, in the shard's numbering. It may be empty. */
static gdn_request own_part(const joined *self, const room *own, const gdn_request *request) {
    gdn_request part = *request;
    part.numbered_from += self->first;
    part.norms = request->norms ? own->norms : nullptr;
    part.upcoming = part.count = 0;
    if (request->rows) {
        part.rows = own->rows;
        for (size_t i = 0; i < request->count; i++)
            if (holds(self, request->rows[i]))
                own->rows[part.count++] = request->rows[i] - self->first;
        return part;
    }
    const size_t from = gdn_max_size(request->first, self->first);
    const size_t end =
        gdn_min_size(request->first + request->count, self->first + self->shard->examples);
    part.first = from - self->first;
    part.count = from < end ? end - from : 0;
    return part;
}

static gdn_errand with_sample_of(gdn_errand errand, const gdn_objective *objective, const void *x) {
    for (size_t i = 0; x && i < objective->n; i += objective->n / 64 + 1) {
        uint64_t bits = 0;
        memcpy(&bits, gdn_at(objective->dtype, x, i), gdn_dtype_size(objective->dtype));
        errand = gdn_errand_with(errand, bits);
    }
    return errand;
}

static gdn_errand errand_of(const gdn_objective *objective, const gdn_request *request) {
    const uint64_t words[] = {
        objective->n, request->count,  request->key,       request->training,
        !request->hv, !request->norms, !request->gradient, (uint64_t)request->curvature};
    gdn_errand errand = 0;
    for (size_t i = 0; i < GDN_COUNT(words); i++)
        errand = gdn_errand_with(errand, words[i]);
    for (size_t i = 0; i < (request->rows ? request->count : 1); i++)
        errand = gdn_errand_with(errand, gdn_row_of(request, i));
    errand = with_sample_of(errand, objective, request->w);
    return with_sample_of(errand, objective, request->hv ? request->v : nullptr);
}

/* mean ← Σ_r share_r·mean_r, where a rank with no share has written nothing. */
static gdn_status add_means(const gdn_evaluator *evaluator, double share, void *mean) {
    const gdn_objective *objective = evaluator->objective;
    if (!mean)
        return GDN_OK;
    if (share > 0)
        evaluator->vector->scale(objective->n, share, mean, mean);
    else
        evaluator->vector->fill(objective->n, 0, mean);
    return gdn_ranks_add(objective->ranks, objective->dtype, objective->n, mean);
}

static gdn_status gather_norms(const joined *self, const double *own, gdn_request *request) {
    for (size_t i = 0; i < request->count; i++)
        request->norms[i] =
            holds(self, gdn_row_of(request, i)) ? *own++ * self->emphasis * self->emphasis : 0;
    return gdn_ranks_add(self->objective.ranks, GDN_F64, request->count, request->norms);
}

static gdn_status evaluate_joined(gdn_evaluator *evaluator, gdn_request *request) {
    const joined *self = (const joined *)evaluator->objective;
    const room *own = evaluator->scratch;
    gdn_request part = own_part(self, own, request);
    const gdn_status status = part.count ? gdn_evaluate(evaluator->inner, &part) : GDN_OK;
    const double share = self->emphasis * (double)part.count / (double)request->count;
    request->loss = part.count && status == GDN_OK ? share * part.loss : 0;
    GDN_TRY(gdn_ranks_meet(self->objective.ranks, status, errand_of(&self->objective, request),
                           &request->loss));
    GDN_TRY(add_means(evaluator, share, request->gradient));
    GDN_TRY(add_means(evaluator, share, request->hv));
    return request->norms ? gather_norms(self, own->norms, request) : GDN_OK;
}

static void start(const gdn_objective *objective, uint64_t draw, void *w) {
    gdn_objective_start(((const joined *)objective)->shard, draw, w);
}

static const gdn_objective_methods methods = {
    .open = open_joined, .evaluate = evaluate_joined, .start = start};

static void finish(void *handle) {
    joined *self = handle;
    gdn_objective_finish(self);
    gdn_release(self->shard);
    gdn_context_destroy(self->objective.ranks);
}

static double total_weight(const gdn_objective *objective) {
    return (double)objective->examples * (objective->mean_weight > 0 ? objective->mean_weight : 1);
}

/* Finds the shard's place among all. `counts` has room for each rank's. */
static gdn_status take_place(joined *self, double *counts) {
    gdn_objective *whole = &self->objective;
    gdn_context *ranks = whole->ranks;
    const gdn_errand shape = gdn_errand_with(
        gdn_errand_with(gdn_errand_with(0, whole->n), (uint64_t)whole->dtype), whole->abilities);
    double weight = total_weight(self->shard);
    GDN_TRY(gdn_ranks_meet(ranks, counts ? GDN_OK : GDN_E_MEMORY, shape, &weight));
    counts[ranks->rank] = (double)self->shard->examples;
    GDN_TRY(gdn_ranks_add(ranks, GDN_F64, ranks->ranks, counts));
    whole->examples = 0;
    for (size_t rank = 0; rank < ranks->ranks; rank++) {
        if (rank == ranks->rank)
            self->first = whole->examples;
        whole->examples += (size_t)counts[rank];
    }
    whole->mean_weight = weight / (double)whole->examples;
    self->emphasis = total_weight(self->shard) / (double)self->shard->examples / whole->mean_weight;
    return GDN_OK;
}

static gdn_status join(gdn_context *context, gdn_objective *shard, gdn_objective **out) {
    if (!shard)
        return GDN_FAIL(GDN_E_ARGUMENT, "there is no shard to join; the last error was: %s",
                        gdn_last_error());
    if (shard->ranks)
        return GDN_FAIL(GDN_E_ARGUMENT, "the objective already spans the ranks");
    joined *self = gdn_objective_allocate_like(shard, sizeof *self, &methods, finish);
    if (!self)
        return GDN_E_MEMORY;
    self->shard = gdn_retain(shard);
    self->objective.ranks = gdn_context_retain(context);

    /* A shard's evaluator supplies Hv and norms, without a message for each example. */
    self->objective.abilities =
        (shard->abilities | GDN_HV | GDN_NORMS) & ~(unsigned)(GDN_SPARSE | GDN_THREAD_SAFE);
    GDN_HAND_OVER(take_place(self, gdn_own(self, context->ranks, sizeof(double))), &self->objective,
                  out);
}

gdn_status gdn_objective_join(gdn_context *context, gdn_objective *shard, gdn_objective **out) {
    GDN_NEED_OUT(out);
    GDN_NEED(context);
    GDN_CREATE_ON_RANKS(context, join(context, shard, out), out);
}
