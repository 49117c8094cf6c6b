/* Linear models on CSR data. With z = x W + b and δ = ∂l/∂z:
 *
 *     ∇W = xᵀ δ      ∇b = δ      ‖gᵢ‖² = ‖δ‖² (‖x‖² + 1)
 *
 * Hv is the same with (∂²l/∂z²)(x V + v_b) for δ, and is also the Gauss-Newton product. */
#include "model/csr_linear.h"

#include "base/float_mode.h"

static const gdn_csr_linear_kernels *kernels_of(const gdn_model *model) {
    const gdn_isa isa = gdn_context_isa(model->handle.context);
    return GDN_SELECT(gdn_csr_linear, isa, model->dtype);
}

/* Scattered rows are scored a few at a time, so that their entries are still in cache for the
 * gradient. Rows in order stream in again for less than it costs to keep both W and G in cache. */
enum { FEW_ROWS = 32, MOST_ROWS = 4096, MOST_SCORES = 32768 };

static size_t many_rows(const gdn_csr_worker *worker) {
    const size_t rows = gdn_min_size(MOST_SCORES / worker->shape.width, MOST_ROWS);
    return gdn_max_size(gdn_min_size(rows, worker->data->rows), FEW_ROWS);
}

static gdn_status open_head(gdn_csr_worker *worker, void *, unsigned, size_t *rows) {
    worker->head_state = (void *)kernels_of(worker->model);
    worker->shape.stride = worker->shape.width;
    *rows = many_rows(worker);
    return GDN_OK;
}

static void *bias_in(const gdn_csr_worker *worker, const void *weights) {
    return worker->model->biased ? gdn_at(worker->model->dtype, weights, worker->tail) : nullptr;
}

static double example_norm2(gdn_csr_worker *worker, size_t row, const void *delta) {
    const gdn_dataset *data = worker->data;
    const double delta2 = worker->vector->dot(worker->shape.width, delta, delta);
    const double of_bias = worker->model->biased ? delta2 : 0;
    if (!data->ascending) {
        const gdn_csr_rows x = gdn_csr_rows_of(data, nullptr, row, 1);
        return of_bias + gdn_csr_gradient_norm2(worker, &x, delta);
    }
    const size_t count = (size_t)(data->offsets[row + 1] - data->offsets[row]);
    const void *values = gdn_at(data->dtype, data->values, (size_t)data->offsets[row]);
    return of_bias + delta2 * (values ? worker->vector->dot(count, values, values) : (double)count);
}

static double add(gdn_csr_worker *worker, const gdn_request *request, double scale) {
    const gdn_csr_linear_kernels *kernels = worker->head_state;
    const gdn_csr_kernels *csr = worker->csr;
    const gdn_csr_shape *shape = &worker->shape;
    const gdn_dataset *data = worker->data;
    void *z = worker->scores, *rz = request->hv ? worker->tangents : nullptr;
    const size_t block = request->rows ? FEW_ROWS : many_rows(worker);
    double loss = 0;
    for (size_t first = 0; first < request->count; first += block) {
        const gdn_csr_rows x =
            gdn_csr_rows_of(data, request->rows ? request->rows + first : nullptr,
                            request->first + first, gdn_min_size(block, request->count - first));
        if (!request->support)
            gdn_csr_prefetch(data, request, first, first + x.count);
        csr->multiply(&x, shape, request->w, bias_in(worker, request->w), z);
        if (rz)
            csr->multiply(&x, shape, request->v, bias_in(worker, request->v), rz);
        loss += kernels->losses(&worker->model->loss, data, &x, scale, z, rz);
        if (request->gradient)
            csr->accumulate(&x, shape, z, request->gradient, bias_in(worker, request->gradient));
        if (rz)
            csr->accumulate(&x, shape, rz, request->hv, bias_in(worker, request->hv));
        for (size_t i = 0; request->norms && i < x.count; i++)
            request->norms[first + i] = example_norm2(worker, gdn_csr_row(&x, i),
                                                      gdn_at(data->dtype, z, i * shape->width)) /
                                        (scale * scale);
    }
    return loss;
}

static const gdn_csr_head head = {open_head, add};

static gdn_status open_evaluator(gdn_evaluator *evaluator) {
    return gdn_csr_open(evaluator, &head);
}

static gdn_status prepare(gdn_fit *fit) {
    fit->engine_state = kernels_of(fit->model);
    return gdn_csr_prepare(fit);
}

static gdn_status evaluate(gdn_evaluator *evaluator, gdn_request *request) {
    const gdn_fit *fit = (const gdn_fit *)evaluator->objective;
    if (!request->support || !gdn_csr_is_online(fit, request))
        return gdn_csr_evaluate(evaluator, request);
    const gdn_float_mode caller = gdn_float_enter();
    ((const gdn_csr_linear_kernels *)fit->engine_state)->online(fit, request);
    /* Here, the prefetch's page walks overlap the loss's latency. */
    gdn_csr_prefetch(fit->data, request, 0, 1);
    if (request->norms)
        *request->norms =
            evaluator->vector->dot(request->support_count, request->gradient, request->gradient);
    gdn_float_leave(caller);
    return GDN_OK;
}

static size_t descend(gdn_evaluator *evaluator, const gdn_request *request,
                      gdn_optimizer *optimizer, double *losses) {
    gdn_csr_worker *worker = gdn_csr_first_worker(evaluator);
    const gdn_csr_linear_kernels *kernels = worker->head_state;
    gdn_online sgd;
    if (!gdn_online_open(&sgd, optimizer, worker->model->inputs * worker->shape.width))
        return 0;
    const gdn_float_mode caller = gdn_float_enter();
    const size_t taken = kernels->descend(worker, request, &sgd, losses);
    if (taken > 0)
        optimizer->grad_norm =
            sqrt(example_norm2(worker, gdn_row_of(request, taken - 1), worker->scores));
    gdn_float_leave(caller);
    return taken;
}

static gdn_status predict(const gdn_model *model, const gdn_dataset *data, size_t first,
                          size_t count, void *y) {
    gdn_handle *scratch = gdn_scratch_create(model->handle.context);
    gdn_csr_worker worker;
    const gdn_status status =
        scratch ? gdn_csr_worker_open(&worker, scratch, &head, model, data, 0) : GDN_E_MEMORY;
    const gdn_float_mode caller = gdn_float_enter();
    for (size_t done = 0; status == GDN_OK && done < count; done += FEW_ROWS) {
        const gdn_csr_rows x =
            gdn_csr_rows_of(data, nullptr, first + done, gdn_min_size(FEW_ROWS, count - done));
        worker.csr->multiply(&x, &worker.shape, model->w, bias_in(&worker, model->w),
                             worker.scores);
        kernels_of(model)->predictions(model, x.count, worker.scores,
                                       gdn_at(model->dtype, y, done * model->outputs));
    }
    gdn_float_leave(caller);
    gdn_release(scratch);
    return status;
}

const gdn_engine gdn_csr_linear_engine = {.prepare = prepare,
                                          .open = open_evaluator,
                                          .evaluate = evaluate,
                                          .find_support = gdn_csr_find_support,
                                          .descend = descend,
                                          .predict = predict};
