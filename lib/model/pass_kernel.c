/* Backpropagation, and its derivative along a direction v (Pearlmutter 1994).
 *
 * With x a layer's input, m its dropout mask, and V and c the parts of v that go with W and b:
 *
 *     forward    z = x W + b           R{z} = x V + c + R{x} W
 *                a = m f(z)            R{a} = m f′(z) R{z}
 *     back       e = δ₊ W₊ᵀ            R{e} = R{δ₊} W₊ᵀ + [δ₊ V₊ᵀ]
 *                δ = m f′(z) e         R{δ} = m f′(z) R{e} + [e R{a} f″(z)/f′(z)]
 *     weights    g = xᵀ δ              Hv   = xᵀ R{δ} + [R{x}ᵀ δ]
 *
 * Without the terms in brackets it is the Gauss-Newton product (Schraudolph 2002). One example's
 * gradient in a layer is the outer product of (x, 1) and δ, so its squared norm is ‖δ‖² (‖x‖² + 1).
 */
#include "kernel/product.h"
#include "kernel/row_products.h"
#include "model/batch_loss.h"
#include "model/pass.h"
#include "regularize/augment.h"

static void multiply(const gdn_product *product) {
    GDN_VARIANT(gdn_product).multiply(product);
}

GDN_INLINE gdn_matrix plain(const void *data, size_t stride) {
    return (gdn_matrix){data, stride, false};
}

GDN_INLINE gdn_matrix transposed(const void *data, size_t stride) {
    return (gdn_matrix){data, stride, true};
}

GDN_INLINE real *matrix_in(const void *weights, const gdn_layer *layer) {
    return (real *)weights + layer->first;
}

GDN_INLINE real *bias_in(const gdn_model *model, const void *weights, const gdn_layer *layer) {
    return model->biased ? matrix_in(weights, layer) + layer->inputs * layer->units : NULL;
}

GDN_INLINE vreal activation_of(gdn_activation f, vreal z) {
    switch (f) {
    case GDN_RELU:
        return vector_select(z < 0, (vreal){0}, z);
    case GDN_TANH:
        return vector_tanh(z);
    case GDN_SIGMOID:
        return vector_sigmoid(z);
    default:
        return z;
    }
}

/* f′(z), from h = f(z). */
GDN_INLINE vreal slope_at(gdn_activation f, vreal h) {
    switch (f) {
    case GDN_RELU:
        return vector_select(h > 0, vector_of(1), (vreal){0});
    case GDN_TANH:
        return (1 - h) * (1 + h);
    case GDN_SIGMOID:
        return h * (1 - h);
    default:
        return vector_of(1);
    }
}

/* f″(z)/f′(z), from h = f(z). */
GDN_INLINE vreal bend_at(gdn_activation f, vreal h) {
    return f == GDN_TANH ? -2 * h : f == GDN_SIGMOID ? 1 - 2 * h : (vreal){0};
}

/* Turns n of z into a, and of R{z} into R{a}. `mask` and `ra` may be NULL. */
static void activate(gdn_activation f, size_t n, const real *mask, real *a, real *ra) {
    for (size_t i = 0; i < n; i += LANES) {
        const vreal h = activation_of(f, vector_load(a + i));
        const vreal m = mask ? vector_load(mask + i) : vector_of(1);
        vector_store(a + i, m * h);
        if (ra)
            vector_store(ra + i, m * slope_at(f, h) * vector_load(ra + i));
    }
}

/* A chunk on its way through the network. */
typedef struct {
    const gdn_workspace *space;
    const gdn_model *model;
    const gdn_request *request;
    size_t count;
    bool dropping, hessian, adding;
    gdn_matrix clean, input;
} pass;

static gdn_mask_rows mask_rows(const pass *p, size_t width, size_t stride) {
    return (gdn_mask_rows){p->count, p->request->rows,         p->request->first, width, stride,
                           0,        p->request->numbered_from};
}

static void fetch_row(const gdn_dataset *data, size_t row, real *to) {
    if (data->x) {
        memcpy(to, (const real *)data->x + row * data->columns, data->columns * sizeof *to);
        return;
    }
    memset(to, 0, data->columns * sizeof *to);
    for (int64_t i = data->offsets[row]; i < data->offsets[row + 1]; i++)
        to[data->indices[i]] += data->values ? ((const real *)data->values)[i] : 1;
}

/* A batch's first product fetches the next batch, but an online step is too short for that: it asks
 * for the row of a few steps on. */
GDN_INLINE void prefetch_example(const gdn_dataset *data, const gdn_request *request) {
    enum { AHEAD = 4, LONGEST = 1024 };
    if (!request->rows || request->upcoming < AHEAD)
        return;
    const size_t row = request->rows[AHEAD];
    prefetch_values((const real *)data->x + row * data->columns,
                    gdn_min_size(data->columns, LONGEST));
    if (data->labels)
        __builtin_prefetch(data->labels + row);
    else if (data->targets)
        __builtin_prefetch((const real *)data->targets + row * data->outputs);
}

/* The chunk's rows as a matrix: the caller's own memory, if they are already one there. */
static gdn_matrix gather(const pass *p) {
    const gdn_dataset *data = p->space->data;
    const gdn_request *request = p->request;
    const bool augmenting = request->training && data->augment;
    if (data->x && p->count == 1)
        prefetch_example(data, request);
    if (data->x && !augmenting && (!request->rows || p->count == 1))
        return plain((const real *)data->x + gdn_row_of(request, 0) * data->columns, data->columns);
    for (size_t i = 0; i < p->count; i++) {
        const size_t row = gdn_row_of(request, i);
        real *to = (real *)p->space->clean + i * p->space->input_stride;

        if (augmenting)
            gdn_augment_row(data->augment, request->key, request->numbered_from + row, REAL_DTYPE,
                            data->columns, (const real *)data->x + row * data->columns, to);
        else
            fetch_row(data, row, to);
    }
    return plain(p->space->clean, p->space->input_stride);
}

static gdn_matrix corrupt(const pass *p) {
    const gdn_workspace *space = p->space;
    if (!p->request->training || !space->corrupted)
        return p->clean;
    const gdn_network *network = p->model->network;
    const size_t width = p->model->inputs, stride = space->input_stride;
    for (size_t i = 0; i < p->count; i++) {
        const real *from = (const real *)p->clean.data + i * p->clean.stride;
        real *to = (real *)space->corrupted + i * stride;
        if (network->input_noise > 0)
            gdn_corrupt_row(p->model->handle.context, network->input_noise, network->seed,
                            p->request->key, p->request->numbered_from + gdn_row_of(p->request, i),
                            REAL_DTYPE, width, from, to);
        else
            memcpy(to, from, width * sizeof *to);
    }
    if (network->input_dropout > 0)
        gdn_mask_apply(&space->input_dropout, p->request->key, 0, mask_rows(p, width, stride),
                       space->corrupted, space->corrupted);
    return plain(space->corrupted, stride);
}

GDN_INLINE gdn_matrix input_of(const pass *p, size_t l) {
    return l ? plain(p->space->levels[l - 1].a, p->space->levels[l - 1].stride) : p->input;
}

/* The rows of the next chunk or batch. */
static gdn_runs upcoming_rows(const pass *p) {
    const gdn_dataset *data = p->space->data;
    const gdn_request *request = p->request;
    gdn_runs runs = {data->x, NULL, data->columns, data->columns,
                     gdn_min_size(request->upcoming, p->count)};
    if (request->rows)
        runs.list = request->rows + p->count;
    else
        runs.data = (const real *)data->x + (request->first + p->count) * data->columns;
    return runs;
}

/* A single row goes straight to row_products.h, here and below: for a small layer, choosing how to
 * multiply would take longer than doing it. */
GDN_INLINE void apply_to_row(const gdn_model *model, const gdn_layer *layer, const void *weights,
                             const real *x, real *out) {
    const row_matrix w = {matrix_in(weights, layer), layer->inputs, layer->units, layer->units};
    const real *bias = bias_in(model, weights, layer);
    if (layer->units == 1)
        vector_store(out, vector_of(dot(w.rows, x, w.data) + (bias ? *bias : 0)));
    else
        combine_rows(x, w, (row_result){bias, out, true});
}

/* out ← x W + b, with the layer's part of `weights`. */
GDN_INLINE void apply_layer(const pass *p, size_t l, const void *weights, void *out,
                            bool fetching) {
    const gdn_layer *layer = &p->model->network->layers[l];
    if (p->count == 1) {
        apply_to_row(p->model, layer, weights, input_of(p, l).data, out);
        return;
    }
    const gdn_runs next = fetching ? upcoming_rows(p) : (gdn_runs){0};
    multiply(&(gdn_product){p->count, layer->units, layer->inputs, input_of(p, l),
                            plain(matrix_in(weights, layer), layer->units), out,
                            p->space->levels[l].stride, bias_in(p->model, weights, layer), 0,
                            fetching ? &next : NULL});
}

static void forward(const pass *p, size_t l) {
    const gdn_request *request = p->request;
    const gdn_layer *layer = &p->model->network->layers[l];
    const gdn_level *level = &p->space->levels[l];
    const size_t stride = level->stride, n = p->count * stride;
    apply_layer(p, l, request->w, level->a, l == 0 && p->space->data->x && request->upcoming > 0);
    if (request->hv)
        apply_layer(p, l, request->v, level->ra, false);
    if (request->hv && l > 0)
        multiply(&(gdn_product){p->count, layer->units, layer->inputs,
                                plain(level[-1].ra, level[-1].stride),
                                plain(matrix_in(request->w, layer), layer->units), level->ra,
                                stride, level->ra, stride});
    if (l + 1 == p->model->layers)
        return;
    real *mask = p->dropping ? level->mask : NULL;
    if (mask) {
        for (size_t i = 0; i < n; i++)
            mask[i] = 1;
        gdn_mask_apply(&p->space->dropout, request->key, l + 1, mask_rows(p, layer->units, stride),
                       mask, mask);
    }
    activate(p->model->network->activation, n, mask, level->a, request->hv ? level->ra : NULL);
}

/* Turns the last layer's z into δ, and its R{z} into R{δ}. */
static double take_loss(const pass *p, double scale) {
    const gdn_model *model = p->model;
    const gdn_level *last = &p->space->levels[model->layers - 1];
    const loss_rows rows = {p->space->data,
                            p->request->rows,
                            p->request->first,
                            p->count,
                            model->kind->unsupervised ? p->clean.data : NULL,
                            p->clean.stride};
    return rows_loss(&model->loss, &rows, scale, last->stride, last->a,
                     p->request->hv ? last->ra : NULL);
}

/* The layer's matrix in `out` gets xᵀ δ. */
GDN_INLINE void outer_products(const pass *p, size_t l, gdn_matrix x, const void *delta,
                               bool adding, void *out) {
    const gdn_layer *layer = &p->model->network->layers[l];
    real *matrix = matrix_in(out, layer);
    if (p->count == 1 && !adding) {
        outer_product(layer->inputs, x.data, layer->units, delta, matrix);
        return;
    }
    multiply(&(gdn_product){layer->inputs, layer->units, p->count, transposed(x.data, x.stride),
                            plain(delta, p->space->levels[l].stride), matrix, layer->units,
                            adding ? matrix : NULL, layer->units, NULL, p->space->spare});
}

static void weight_derivatives(const pass *p, size_t l, const void *delta, void *out) {
    const gdn_layer *layer = &p->model->network->layers[l];
    outer_products(p, l, input_of(p, l), delta, p->adding, out);
    real *bias = bias_in(p->model, out, layer);
    if (bias)
        sum_rows((row_matrix){delta, p->count, layer->units, p->space->levels[l].stride},
                 (row_result){p->adding ? bias : NULL, bias});
}

GDN_INLINE double squared_length(size_t n, const real *x) {
    return (double)dot(n, x, x);
}

static void add_norms(const pass *p, size_t l, double scale) {
    const gdn_layer *layer = &p->model->network->layers[l];
    const gdn_level *level = &p->space->levels[l];
    const gdn_matrix x = input_of(p, l);
    const double unscale = 1 / (scale * scale);
    for (size_t i = 0; i < p->count; i++)
        p->request->norms[i] +=
            unscale * squared_length(layer->units, (const real *)level->delta + i * level->stride) *
            (squared_length(layer->inputs, (const real *)x.data + i * x.stride) + p->model->biased);
}

/* out ← δ Wᵀ, or out + δ Wᵀ, with the layer's part of `weights`. */
GDN_INLINE void send_back(const pass *p, size_t l, const void *delta, const void *weights,
                          bool adding, void *out) {
    const gdn_layer *layer = &p->model->network->layers[l];
    const gdn_level *level = &p->space->levels[l];
    if (p->count == 1) {
        const row_matrix w = {matrix_in(weights, layer), layer->inputs, layer->units, layer->units};
        dot_rows(w, delta, false, (row_result){adding ? out : NULL, out, true});
        return;
    }
    multiply(&(gdn_product){p->count, layer->inputs, layer->units, plain(delta, level->stride),
                            transposed(matrix_in(weights, layer), layer->units), out,
                            level[-1].stride, adding ? out : NULL, level[-1].stride});
}

/* Turns a hidden layer's e into δ, and its R{e} into R{δ}. */
static void deactivate(const pass *p, const gdn_level *level) {
    const gdn_activation f = p->model->network->activation;
    const real kept = p->dropping ? (real)(1 - p->model->network->dropout) : 1;
    const real *a = level->a, *ra = level->ra, *mask = p->dropping ? level->mask : NULL;
    real *delta = level->delta, *rdelta = p->request->hv ? level->rdelta : NULL;
    const bool bends = p->hessian && (f == GDN_TANH || f == GDN_SIGMOID);
    for (size_t i = 0, n = p->count * level->stride; i < n; i += LANES) {
        const vreal h = kept * vector_load(a + i), e = vector_load(delta + i);
        const vreal slope = mask ? vector_load(mask + i) * slope_at(f, h) : slope_at(f, h);
        vector_store(delta + i, slope * e);
        if (!rdelta)
            continue;
        const vreal bend = bends ? e * vector_load(ra + i) * bend_at(f, h) : (vreal){0};
        vector_store(rdelta + i, vector_multiply_add(slope, vector_load(rdelta + i), bend));
    }
}

static void backward(const pass *p, size_t l) {
    const gdn_request *request = p->request;
    const gdn_level *level = &p->space->levels[l];
    weight_derivatives(p, l, level->delta, request->gradient);
    if (request->hv)
        weight_derivatives(p, l, level->rdelta, request->hv);
    if (l == 0)
        return;
    const gdn_level *below = level - 1;
    send_back(p, l, level->delta, request->w, false, below->delta);
    if (request->hv)
        send_back(p, l, level->rdelta, request->w, false, below->rdelta);
    if (p->hessian) {
        send_back(p, l, level->delta, request->v, true, below->rdelta);
        outer_products(p, l, plain(below->ra, below->stride), level->delta, true, request->hv);
    }
    deactivate(p, below);
}

static pass run_forward(const gdn_workspace *space, const gdn_request *request, size_t layers) {
    pass p = {.space = space,
              .model = space->model,
              .request = request,
              .count = request->count,
              .dropping = request->training && space->model->network->dropout > 0,
              .hessian = request->hv && request->curvature == GDN_CURVATURE_HESSIAN};
    p.clean = gather(&p);
    p.input = corrupt(&p);
    for (size_t l = 0; l < layers; l++)
        forward(&p, l);
    return p;
}

static double evaluate(const gdn_workspace *space, const gdn_request *request, double scale,
                       bool adding) {
    pass p = run_forward(space, request, space->model->layers);
    p.adding = adding;
    const double loss = take_loss(&p, scale);
    if (request->norms)
        memset(request->norms, 0, p.count * sizeof *request->norms);
    for (size_t l = p.model->layers; request->gradient && l-- > 0;) {
        if (request->norms)
            add_norms(&p, l, scale);
        backward(&p, l);
    }
    return loss;
}

static void infer(const gdn_workspace *space, size_t layer, size_t first, size_t count, void *out) {
    const gdn_model *model = space->model;
    const size_t layers = layer ? layer : model->layers;
    const gdn_request request = {.w = model->w,
                                 .first = first,
                                 .count = count,
                                 .upcoming = space->data->rows - first - count};
    run_forward(space, &request, layers);
    const gdn_level *level = &space->levels[layers - 1];
    const size_t units = model->network->layers[layers - 1].units;
    if (!layer)
        rows_predict(&model->loss, model->outputs, count, level->stride, level->a, out);
    for (size_t i = 0; layer && i < count; i++)
        memcpy((real *)out + i * units, (const real *)level->a + i * level->stride,
               units * sizeof(real));
}

static void infer_row(const gdn_model *model, const void *x, void *y) {
    for (size_t l = 0; l < model->layers; l++) {
        const gdn_layer *layer = &model->network->layers[l];
        real *a = model->row[l % 2];
        apply_to_row(model, layer, model->w, x, a);
        if (l + 1 < model->layers)
            activate(model->network->activation, layer->units, NULL, a, NULL);
        x = a;
    }
    row_predict(&model->loss, model->outputs, x, y);
}

static void widen(size_t n, const void *values, bool adding, double *out) {
    const real *x = values;
    for (size_t i = 0; i < n; i++)
        out[i] = (adding ? out[i] : 0) + (double)x[i];
}

static void narrow(size_t n, const double *x, void *result) {
    real *out = result;
    for (size_t i = 0; i < n; i++)
        out[i] = (real)x[i];
}

const gdn_pass_kernels GDN_VARIANT(gdn_pass) = {evaluate, infer, infer_row, widen, narrow};
