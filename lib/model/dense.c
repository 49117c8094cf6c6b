/* A network's objective. A batch that is too large for slices.c is cut into shares, one for each
 * worker, and a share into chunks. Each share sums into arrays of its own, and those are then added
 * in order. */
#include "base/float_mode.h"
#include "model/pass.h"

/* A sum over more rows than this moves on into double, so that its error stops growing. */
enum { LONGEST_RUN = 2048 };

enum { GRADIENT, HV, OUTPUTS };

typedef struct {
    gdn_workspace space;
    void *sums[OUTPUTS]; /* NULL in the first share, which sums into the request's own arrays */
    double *totals[OUTPUTS];
    double loss;
} share;

typedef struct {
    gdn_team team;
    share *shares;
} scratch;

typedef struct {
    const gdn_evaluator *evaluator;
    const gdn_pass_kernels *kernels;
    const gdn_request *request;
    share *shares;
    size_t share_count;
} batch;

static gdn_status prepare(gdn_fit *fit) {
    const gdn_network *network = fit->model->network;
    if (network->dropout > 0 || network->input_dropout > 0 || network->input_noise > 0 ||
        fit->data->augment)
        fit->objective.abilities |= GDN_RANDOM;
    if (fit->model->layers > 1)
        fit->objective.curvature = GDN_CURVATURE_GAUSS_NEWTON;
    return GDN_OK;
}

static gdn_status open_dense(gdn_evaluator *evaluator) {
    const gdn_fit *fit = (const gdn_fit *)evaluator->objective;
    const gdn_model *model = fit->model;
    const size_t capacity = evaluator->capacity;
    const bool wanted[OUTPUTS] = {evaluator->wants & GDN_GRADIENT, evaluator->wants & GDN_HV};
    GDN_OWN(evaluator, evaluator->scratch, 1, sizeof(scratch));
    scratch *own = evaluator->scratch;
    GDN_TRY(gdn_team_open(&own->team, evaluator, model, fit->data, evaluator->wants, capacity));
    const size_t count = gdn_shares_of(model, capacity, true);
    GDN_OWN(evaluator, own->shares, count, sizeof *own->shares);
    for (size_t s = 0; s < count; s++) {
        share *part = &own->shares[s];
        GDN_TRY(gdn_workspace_open(&part->space, evaluator, model, fit->data, evaluator->wants,
                                   capacity));
        for (size_t o = 0; o < OUTPUTS; o++) {
            if (wanted[o] && s > 0)
                GDN_OWN(evaluator, part->sums[o], model->n, gdn_dtype_size(model->dtype));
            if (wanted[o] && capacity > LONGEST_RUN && model->dtype == GDN_F32)
                GDN_OWN(evaluator, part->totals[o], model->n, sizeof(double));
        }
    }
    return GDN_OK;
}

/* Where share `index` sums an output, or NULL if the request does not ask for it. */
static void *sums_of(const batch *job, size_t index, size_t output) {
    void *asked = output == GRADIENT ? job->request->gradient : job->request->hv;
    return asked && index > 0 ? job->shares[index].sums[output] : asked;
}

/* The request for `count` rows of the batch from its `from`-th, into a share's sums. */
static gdn_request chunk_of(const batch *job, size_t index, size_t from, size_t count) {
    gdn_request chunk = gdn_request_part(job->request, from, count);
    chunk.gradient = sums_of(job, index, GRADIENT);
    chunk.hv = sums_of(job, index, HV);
    return chunk;
}

static void sum_run(const batch *job, size_t index, size_t begin, size_t end) {
    share *part = &job->shares[index];
    for (size_t from = begin; from < end; from += part->space.chunk) {
        const gdn_request chunk =
            chunk_of(job, index, from, gdn_min_size(part->space.chunk, end - from));
        part->loss += job->kernels->evaluate(&part->space, &chunk, 1 / (double)job->request->count,
                                             from > begin);
    }
}

static void sum_runs(const batch *job, size_t index, size_t begin, size_t end) {
    const share *part = &job->shares[index];
    const size_t n = job->evaluator->objective->n;
    const size_t run = LONGEST_RUN / part->space.chunk * part->space.chunk;
    for (size_t from = begin; from < end; from += run) {
        sum_run(job, index, from, gdn_min_size(from + run, end));
        for (size_t o = 0; o < OUTPUTS && sums_of(job, index, o); o++)
            job->kernels->widen(n, sums_of(job, index, o), from > begin, part->totals[o]);
    }
    for (size_t o = 0; o < OUTPUTS && sums_of(job, index, o); o++)
        job->kernels->narrow(n, part->totals[o], sums_of(job, index, o));
}

static gdn_status sum_share(void *argument, size_t index, size_t) {
    const batch *job = argument;
    const size_t count = job->request->count;
    const size_t begin = count * index / job->share_count,
                 end = count * (index + 1) / job->share_count;
    const gdn_float_mode caller = gdn_float_enter();
    job->shares[index].loss = 0;
    if (end - begin > LONGEST_RUN && job->shares[index].totals[GRADIENT])
        sum_runs(job, index, begin, end);
    else
        sum_run(job, index, begin, end);
    gdn_float_leave(caller);
    return GDN_OK;
}

/* Adds the later shares to the first, over one block of the weights. */
static gdn_status join_shares(void *argument, size_t block, size_t) {
    const batch *job = argument;
    const gdn_dtype dtype = job->evaluator->objective->dtype;
    const gdn_blocks blocks = gdn_blocks_of(job->evaluator->objective->n);
    const size_t first = gdn_block_start(blocks, block);
    const size_t length = gdn_block_start(blocks, block + 1) - first;
    const gdn_float_mode caller = gdn_float_enter();
    for (size_t o = 0; o < OUTPUTS && sums_of(job, 0, o); o++) {
        void *out = gdn_at(dtype, sums_of(job, 0, o), first);
        for (size_t s = 1; s < job->share_count; s++)
            job->evaluator->vector->combine(length, 1, gdn_at(dtype, sums_of(job, s, o), first), 1,
                                            out, out);
    }
    gdn_float_leave(caller);
    return GDN_OK;
}

static gdn_status evaluate_batch(gdn_evaluator *evaluator, gdn_request *request) {
    const gdn_model *model = ((const gdn_fit *)evaluator->objective)->model;
    gdn_context *context = model->handle.context;
    const scratch *own = evaluator->scratch;
    batch job = {evaluator, gdn_pass_select(model), request, own->shares,
                 gdn_shares_of(model, gdn_min_size(request->count, evaluator->capacity), true)};
    GDN_TRY(gdn_parallel(context, job.share_count, sum_share, &job));
    if (job.share_count > 1)
        request->affinity = nullptr;
    if (job.share_count > 1 && request->gradient)
        GDN_TRY(gdn_parallel(context, gdn_blocks_of(model->n).count, join_shares, &job));
    double loss = 0;
    for (size_t s = 0; s < job.share_count; s++)
        loss += job.shares[s].loss;
    request->loss = loss / (double)request->count;
    return GDN_OK;
}

static gdn_status evaluate_dense(gdn_evaluator *evaluator, gdn_request *request) {
    const scratch *own = evaluator->scratch;
    if (request->count >= own->team.fewest && request->count <= own->team.most)
        return gdn_team_evaluate(&own->team, request);
    static const gdn_affinity lone = {.lone = true};
    request->affinity = evaluator->objective->n < GDN_CACHED_WEIGHTS ? &lone : nullptr;
    if (request->count > 1)
        return evaluate_batch(evaluator, request);
    const gdn_workspace *space = &own->shares->space;
    const gdn_float_mode caller = gdn_float_enter();
    request->loss = gdn_pass_select(space->model)->evaluate(space, request, 1, false);
    gdn_float_leave(caller);
    return GDN_OK;
}

static size_t descend(gdn_evaluator *evaluator, const gdn_request *request,
                      gdn_optimizer *optimizer, double *losses) {
    if (evaluator->objective->abilities & GDN_RANDOM) /* each step would need its key */
        return 0;
    return gdn_network_descend(&((const scratch *)evaluator->scratch)->shares->space, request,
                               optimizer, losses);
}

const gdn_engine gdn_dense_engine = {.prepare = prepare,
                                     .open = open_dense,
                                     .evaluate = evaluate_dense,
                                     .descend = descend,
                                     .predict = gdn_network_predict};
