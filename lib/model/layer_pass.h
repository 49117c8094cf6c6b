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
#ifndef GDN_MODEL_LAYER_PASS_H
#define GDN_MODEL_LAYER_PASS_H

#include "kernel/row_products.h"
#include "model/activation.h"
#include "model/batch_loss.h"
#include "model/intake.h"

static void multiply(const gdn_product *product) {
    GDN_VARIANT(gdn_product).multiply(product);
}

GDN_INLINE real *matrix_in(const void *weights, const gdn_layer *layer) {
    return (real *)weights + layer->first;
}

GDN_INLINE real *bias_in(const void *weights, const gdn_layer *layer) {
    return layer->biased ? matrix_in(weights, layer) + layer->inputs * layer->units : nullptr;
}

GDN_INLINE row_matrix rows_in(const void *weights, const gdn_layer *layer) {
    return (row_matrix){matrix_in(weights, layer), layer->inputs, layer->units, layer->units};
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
    gdn_intake intake;
} pass;

GDN_INLINE pass pass_of(const gdn_workspace *space, const gdn_request *request, bool adding,
                        gdn_intake intake) {
    return (pass){.space = space,
                  .model = space->model,
                  .request = request,
                  .count = request->count,
                  .dropping = request->training && space->model->network->dropout > 0,
                  .hessian = request->hv && request->curvature == GDN_CURVATURE_HESSIAN,
                  .adding = adding,
                  .intake = intake};
}

GDN_INLINE gdn_matrix input_of(const pass *p, const gdn_level *level) {
    return level == p->space->levels ? p->intake.input : gdn_plain(level[-1].a, level[-1].stride);
}

/* A single row goes straight to row_products.h, here and below: for a small layer, choosing how to
 * multiply would take longer than doing it. */
GDN_INLINE void apply_to_row(const gdn_layer *layer, const void *weights, const real *x,
                             real *out) {
    const real *bias = bias_in(weights, layer);
    if (layer->units == 1)
        vector_store(
            out, vector_of(dot(layer->inputs, x, matrix_in(weights, layer)) + (bias ? *bias : 0)));
    else
        combine_rows(x, rows_in(weights, layer), (row_result){bias, out, true});
}

/* out ← x W + b, with the layer's part of `weights`. */
static void apply_layer(const pass *p, const gdn_level *level, const void *weights, void *out,
                        bool fetching) {
    const gdn_layer *layer = &level->layer;
    if (p->count == 1) {
        apply_to_row(layer, weights, input_of(p, level).data, out);
        return;
    }
    const gdn_runs next = fetching ? upcoming_rows(p->space, p->request) : (gdn_runs){};
    multiply(&(gdn_product){p->count, layer->units, layer->inputs, input_of(p, level),
                            gdn_plain(matrix_in(weights, layer), layer->units), out,
                            level->whole.stride, bias_in(weights, layer), 0,
                            fetching ? &next : nullptr});
}

/* Works out z and R{z}. */
GDN_INLINE void weigh(const pass *p, size_t l) {
    const gdn_request *request = p->request;
    const gdn_level *level = &p->space->levels[l];
    const gdn_layer *layer = &level->layer;
    apply_layer(p, level, request->w, level->whole.z,
                l == 0 && p->space->data->x && request->upcoming > 0);
    if (request->hv)
        apply_layer(p, level, request->v, level->whole.rz, false);
    if (request->hv && l > 0)
        multiply(&(gdn_product){
            p->count, layer->units, layer->inputs, gdn_plain(level[-1].ra, level[-1].stride),
            gdn_plain(matrix_in(request->w, layer), layer->units), level->whole.rz,
            level->whole.stride, level->whole.rz, level->whole.stride});
}

/* Turns a hidden layer's z into a, and its R{z} into R{a}. */
GDN_INLINE void fire(const pass *p, size_t l) {
    const gdn_level *level = &p->space->levels[l];
    const size_t n = p->count * level->stride;
    real *mask = p->dropping ? level->mask : nullptr;
    if (mask) {
        for (size_t i = 0; i < n; i++)
            mask[i] = 1;
        gdn_mask_apply(&p->space->dropout, p->request->key, l + 1,
                       mask_rows(p->request, level->units, level->layer.units, level->stride), mask,
                       mask);
    }
    activate(p->model->network->activation, n, mask, level->a,
             p->request->hv ? level->ra : nullptr);
}

static void forward(const pass *p, size_t layers) {
    for (size_t l = 0; l < layers; l++) {
        weigh(p, l);
        if (l + 1 < p->model->layers)
            fire(p, l);
    }
}

/* For some of the chunk's rows, turns the last layer's z into δ, and its R{z} into R{δ}. */
GDN_INLINE double take_loss(const pass *p, gdn_range part, double scale) {
    const gdn_request *request = p->request;
    const gdn_whole *last = &p->space->levels[p->model->layers - 1].whole;
    const gdn_matrix clean = p->intake.clean;
    const loss_rows rows = {p->space->data,
                            request->rows ? request->rows + part.first : nullptr,
                            request->first + part.first,
                            part.count,
                            p->model->kind->unsupervised
                                ? (const real *)clean.data + part.first * clean.stride
                                : nullptr,
                            clean.stride};
    const size_t at = part.first * last->stride;
    return rows_loss(&p->model->loss, &rows, scale, last->stride, (real *)last->delta + at,
                     request->hv ? (real *)last->rdelta + at : nullptr);
}

/* The layer's matrix in `out` gets xᵀ δ. */
GDN_INLINE void outer_products(const pass *p, const gdn_level *level, gdn_matrix x,
                               const void *delta, bool adding, void *out) {
    const gdn_layer *layer = &level->layer;
    real *matrix = matrix_in(out, layer);
    if (p->count == 1 && !adding) {
        outer_product(layer->inputs, x.data, layer->units, delta, matrix);
        return;
    }
    multiply(&(gdn_product){layer->inputs, layer->units, p->count, gdn_transposed(x.data, x.stride),
                            gdn_plain(delta, level->whole.stride), matrix, layer->units,
                            adding ? matrix : nullptr, layer->units, nullptr, p->space->spare});
}

static void weight_derivatives(const pass *p, const gdn_level *level, const void *delta,
                               void *out) {
    outer_products(p, level, input_of(p, level), delta, p->adding, out);
    real *bias = bias_in(out, &level->layer);
    if (bias)
        sum_rows((row_matrix){delta, p->count, level->layer.units, level->whole.stride},
                 (row_result){p->adding ? bias : nullptr, bias});
}

static void add_norms(const pass *p, const gdn_level *level, double scale, double *norms) {
    const gdn_layer *layer = &level->layer;
    const gdn_matrix input = input_of(p, level);
    const double unscale = 1 / (scale * scale);
    for (size_t i = 0; i < p->count; i++) {
        const real *delta = (const real *)level->whole.delta + i * level->whole.stride;
        const real *x = (const real *)input.data + i * input.stride;
        norms[i] += unscale * (double)dot(layer->units, delta, delta) *
                    ((double)dot(layer->inputs, x, x) + layer->biased);
    }
}

/* out ← δ Wᵀ, or out + δ Wᵀ, with the layer's part of `weights`. */
static void send_back(const pass *p, const gdn_level *level, const void *delta, const void *weights,
                      bool adding, void *out) {
    const gdn_layer *layer = &level->layer;
    if (p->count == 1) {
        dot_rows(rows_in(weights, layer), delta, false,
                 (row_result){adding ? out : nullptr, out, true});
        return;
    }
    multiply(&(gdn_product){p->count, layer->inputs, layer->units,
                            gdn_plain(delta, level->whole.stride),
                            gdn_transposed(matrix_in(weights, layer), layer->units), out,
                            level[-1].stride, adding ? out : nullptr, level[-1].stride});
}

/* Turns a hidden layer's e into δ, and its R{e} into R{δ}. */
static void deactivate(const pass *p, const gdn_level *level) {
    const gdn_activation f = p->model->network->activation;
    const real kept = p->dropping ? (real)(1 - p->model->network->dropout) : 1;
    const real *a = level->a, *ra = level->ra, *mask = p->dropping ? level->mask : nullptr;
    real *delta = level->delta, *rdelta = p->request->hv ? level->rdelta : nullptr;
    const bool bends = p->hessian && (f == GDN_TANH || f == GDN_SIGMOID);
    for (size_t i = 0, n = p->count * level->stride; i < n; i += LANES) {
        const vreal h = kept * vector_load(a + i), e = vector_load(delta + i);
        const vreal slope = mask ? vector_load(mask + i) * slope_at(f, h) : slope_at(f, h);
        vector_store(delta + i, slope * e);
        if (!rdelta)
            continue;
        const vreal bend = bends ? e * vector_load(ra + i) * bend_at(f, h) : (vreal){};
        vector_store(rdelta + i, vector_multiply_add(slope, vector_load(rdelta + i), bend));
    }
}

/* From a layer's δ and R{δ}, works out its derivatives and the δ and R{δ} of the layer below. */
GDN_INLINE void backward(const pass *p, size_t l, double scale, double *norms) {
    const gdn_request *request = p->request;
    const gdn_level *level = &p->space->levels[l];
    const void *delta = level->whole.delta, *rdelta = level->whole.rdelta;
    if (norms)
        add_norms(p, level, scale, norms);
    weight_derivatives(p, level, delta, request->gradient);
    if (request->hv)
        weight_derivatives(p, level, rdelta, request->hv);
    if (l == 0)
        return;
    const gdn_level *below = level - 1;
    send_back(p, level, delta, request->w, false, below->delta);
    if (request->hv)
        send_back(p, level, rdelta, request->w, false, below->rdelta);
    if (p->hessian) {
        send_back(p, level, delta, request->v, true, below->rdelta);
        outer_products(p, level, gdn_plain(below->ra, below->stride), delta, true, request->hv);
    }
    deactivate(p, below);
}

#endif
