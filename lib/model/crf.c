/* The linear-chain conditional random field. A sequence's tokens are the rows of X, and
 *
 *     p(y | X) ∝ exp Σₜ ((X W)[t][yₜ] + T[yₜ₋₁][yₜ])      l = −log p(y | X)
 *
 * The scores are linear in W and T, so the Hessian is also the Gauss-Newton matrix. */
#include "base/float_mode.h"
#include "model/chain.h"
#include "model/csr_fit.h"

#include <string.h>

/* Time and scratch memory grow as the square of this. */
enum { MOST_LABELS = 4096 };

static gdn_status open_head(gdn_csr_worker *worker, void *owner, unsigned wants, size_t *rows) {
    GDN_OWN(owner, worker->head_state, 1, sizeof(gdn_chain));
    gdn_chain *chain = worker->head_state;
    *rows = worker->data->longest_sequence;
    GDN_TRY(gdn_chain_open(chain, owner, worker->model->dtype, worker->shape.width, *rows,
                           wants & GDN_HV));
    worker->shape.stride = chain->stride;
    return GDN_OK;
}

static void *transitions_in(const gdn_csr_worker *worker, const void *weights) {
    return gdn_at(worker->model->dtype, weights, worker->tail);
}

static gdn_csr_rows tokens_of(const gdn_dataset *data, size_t sequence) {
    const int64_t *starts = data->starts + sequence;
    return gdn_csr_rows_of(data, nullptr, (size_t)starts[0], (size_t)(starts[1] - starts[0]));
}

/* Adds a sequence's gradient, or Hv, to `sum`: d is its part by token, `pairs` by transition. */
static void add_derivative(const gdn_csr_worker *worker, const gdn_csr_rows *x, const void *d,
                           const void *pairs, void *sum) {
    const size_t labels = worker->shape.width;
    void *transitions = transitions_in(worker, sum);
    worker->csr->accumulate(x, &worker->shape, d, sum, nullptr);
    worker->vector->combine(labels * labels, 1, pairs, 1, transitions, transitions);
}

static double add_sequence(gdn_csr_worker *worker, const gdn_request *request, size_t i,
                           double scale) {
    gdn_chain *chain = worker->head_state;
    const size_t example = gdn_row_of(request, i);
    const double weight = gdn_example_weight(worker->data, example);
    const gdn_csr_rows x = tokens_of(worker->data, example);
    const gdn_sequence sequence = {x.count, worker->data->labels + x.first, worker->scores,
                                   request->hv ? worker->tangents : nullptr};
    worker->csr->multiply(&x, &worker->shape, request->w, nullptr, sequence.scores);
    if (request->hv)
        worker->csr->multiply(&x, &worker->shape, request->v, nullptr, sequence.tangents);
    const double loss = weight * chain->kernels->forward(chain, &sequence);
    if (!request->gradient)
        return loss;

    chain->kernels->backward(chain, &sequence, scale * weight);
    add_derivative(worker, &x, sequence.scores, chain->pair_gradient, request->gradient);
    if (request->hv)
        add_derivative(worker, &x, sequence.tangents, chain->pair_hv, request->hv);
    if (request->norms)
        request->norms[i] = (gdn_csr_gradient_norm2(worker, &x, sequence.scores) +
                             worker->vector->dot(chain->labels * chain->labels,
                                                 chain->pair_gradient, chain->pair_gradient)) /
                            (scale * scale);
    return loss;
}

static double add(gdn_csr_worker *worker, const gdn_request *request, double scale) {
    gdn_chain *chain = worker->head_state;
    chain->kernels->load(chain, transitions_in(worker, request->w),
                         request->hv ? transitions_in(worker, request->v) : nullptr);
    double loss = 0;
    for (size_t i = 0; i < request->count; i++) {
        if (!request->support)
            gdn_csr_prefetch(worker->data, request, i, i + 1);
        loss += add_sequence(worker, request, i, scale);
    }
    return loss;
}

static const gdn_csr_head head = {open_head, add};

static gdn_status open_evaluator(gdn_evaluator *evaluator) {
    return gdn_csr_open(evaluator, &head);
}

static void write_marginals(gdn_chain *chain, const gdn_sequence *sequence, gdn_dtype dtype,
                            void *out) {
    chain->kernels->forward(chain, sequence);
    chain->kernels->backward(chain, sequence, 1);
    for (size_t t = 0; t < sequence->tokens; t++)
        memcpy(gdn_at(dtype, out, t * chain->labels),
               gdn_at(dtype, sequence->scores, t * chain->stride),
               chain->labels * gdn_dtype_size(dtype));
}

/* Writes every token's marginals, or if that is NULL, its label on the likeliest path. */
static void decode_sequences(gdn_csr_worker *worker, void *marginals, int32_t *labels) {
    const gdn_model *model = worker->model;
    gdn_chain *chain = worker->head_state;
    const gdn_float_mode caller = gdn_float_enter();
    chain->kernels->load(chain, transitions_in(worker, model->w), nullptr);
    for (size_t s = 0; s < worker->data->examples; s++) {
        const gdn_csr_rows x = tokens_of(worker->data, s);
        const gdn_sequence sequence = {.tokens = x.count, .scores = worker->scores};
        worker->csr->multiply(&x, &worker->shape, model->w, nullptr, sequence.scores);
        if (marginals)
            write_marginals(chain, &sequence, model->dtype,
                            gdn_at(model->dtype, marginals, x.first * chain->labels));
        else
            chain->kernels->viterbi(chain, &sequence, labels + x.first);
    }
    gdn_float_leave(caller);
}

static gdn_status decode(const gdn_model *model, const gdn_dataset *data, void *marginals,
                         int32_t *labels) {
    gdn_handle *scratch = gdn_scratch_create(model->handle.context);
    gdn_csr_worker worker;
    const gdn_status status =
        scratch ? gdn_csr_worker_open(&worker, scratch, &head, model, data, 0) : GDN_E_MEMORY;
    if (status == GDN_OK)
        decode_sequences(&worker, marginals, labels);
    gdn_release(scratch);
    return status;
}

static gdn_status predict(const gdn_model *model, const gdn_dataset *data, size_t, size_t,
                          void *y) {
    return decode(model, data, y, nullptr);
}

static gdn_status classify(const gdn_model *model, const gdn_dataset *data, int32_t *labels) {
    return decode(model, data, nullptr, labels);
}

static gdn_status shape(gdn_model *model) {
    const size_t labels = model->classes;
    if (labels == 0)
        return GDN_FAIL(GDN_E_ARGUMENT, "crf needs labels, but the dataset has targets");
    if (labels > MOST_LABELS)
        return GDN_FAIL(GDN_E_ARGUMENT, "crf takes up to %d labels, but the dataset has %zu",
                        MOST_LABELS, labels);
    model->loss = (gdn_loss){.kind = GDN_LOSS_SOFTMAX, .units = labels};
    GDN_TRY(gdn_model_add_segment(model, "weights", model->inputs, labels, false));
    return gdn_model_add_segment(model, "transitions", labels, labels, false);
}

static const gdn_engine engine = {.prepare = gdn_csr_prepare,
                                  .open = open_evaluator,
                                  .evaluate = gdn_csr_evaluate,
                                  .find_support = gdn_csr_find_support,
                                  .predict = predict,
                                  .classify = classify};

const gdn_model_kind gdn_crf_kind = {
    .kind = {"crf", "A linear-chain conditional random field, which labels sequences."},
    .sequences = true,
    .shape = shape,
    .csr = &engine,
};
