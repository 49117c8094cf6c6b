/* The orders in which a network's layers are passed: for a gradient, for a step of online SGD, in
 * a team's stages, and for predictions. The work in each layer is in layer_pass.h. */
#include "model/layer_pass.h"

static double evaluate(const gdn_workspace *space, const gdn_request *request, double scale,
                       bool adding) {
    const pass p = pass_of(space, request, adding, take_in(space, request));
    forward(&p, p.model->layers);
    const double loss = take_loss(&p, (gdn_range){0, p.count}, scale);
    if (request->norms)
        memset(request->norms, 0, p.count * sizeof *request->norms);
    for (size_t l = p.model->layers; request->gradient && l-- > 0;)
        backward(&p, l, scale, request->norms);
    return loss;
}

static bool descend(const gdn_workspace *space, const gdn_request *request, gdn_descent *step) {
    const pass p = pass_of(space, request, false, take_in(space, request));
    forward(&p, p.model->layers);
    const double loss = take_loss(&p, (gdn_range){0, 1}, 1);
    double norm2 = 0;
    for (size_t l = p.model->layers; l-- > 0;) {
        const gdn_level *level = &space->levels[l];
        add_norms(&p, level, 1, &norm2);
        if (l > 0) {
            send_back(&p, level, level->delta, request->w, false, level[-1].delta);
            deactivate(&p, level - 1);
        }
    }
    if (!(norm2 < step->largest_norm2) || !isfinite(loss))
        return false;
    const gdn_descent_part *part = step->parts;
    for (const gdn_level *level = space->levels; level < space->levels + p.model->layers; level++) {
        const gdn_layer *layer = &level->layer;
        update_matrix(rows_in(request->w, layer), (real)(1 - step->lr * part->shrinkage),
                      (real)(-step->lr * part->lr_scale), input_of(&p, level).data, level->delta);
        part++;
        if (!layer->biased)
            continue;
        update_row((real)(1 - step->lr * part->shrinkage), (real)(-step->lr * part->lr_scale),
                   layer->units, level->delta, bias_in(request->w, layer));
        part++;
    }
    step->loss = loss;
    step->norm2 = norm2;
    return true;
}

/* to ← from, or to + from, over a block of rows and columns. */
static void add_block(row_matrix from, bool adding, real *to, size_t stride) {
    for (size_t i = 0; i < from.rows; i++) {
        const row_result result = {adding ? to + i * stride : nullptr, to + i * stride};
        for (size_t j = 0; j < from.columns; j += LANES) {
            const size_t count = from.columns - j;
            result_store(result, j, count,
                         vector_load_up_to(from.data + i * from.stride + j, count) +
                             result_start(result, j, count));
        }
    }
}

/* Adds up the slices' terms of layer l's z and R{z}, over these rows and units. */
static void collect(const gdn_team *team, const pass *p, size_t l, gdn_range rows, gdn_range units,
                    real *z, real *rz, size_t stride) {
    bool adding = false;
    for (size_t s = 0; s < team->count; s++) {
        const gdn_level *level = &team->slices[s].space.levels[l];
        if (level->layer.inputs == 0)
            continue;
        const gdn_whole *whole = &level->whole;
        const size_t at = rows.first * whole->stride + units.first, own = rows.first * stride;
        add_block((row_matrix){(real *)whole->z + at, rows.count, units.count, whole->stride},
                  adding, z + own, stride);
        if (p->request->hv)
            add_block((row_matrix){(real *)whole->rz + at, rows.count, units.count, whole->stride},
                      adding, rz + own, stride);
        adding = true;
    }
}

/* Puts this slice's units of δ or R{δ} where all the slices read them. */
static void publish(const pass *p, const gdn_level *level, const real *own, real *whole) {
    add_block((row_matrix){own, p->count, level->units.count, level->stride}, false,
              whole + level->units.first, level->whole.stride);
}

static void forward_stage(const gdn_team *team, const pass *p, size_t l) {
    const gdn_level *level = &p->space->levels[l];
    if (level->layer.inputs == 0)
        return;
    if (l > 0) {
        const gdn_level *below = level - 1;
        collect(team, p, l - 1, (gdn_range){0, p->count}, below->units, below->a, below->ra,
                below->stride);
        fire(p, l - 1);
    }
    weigh(p, l);
}

static double loss_stage(const gdn_team *team, const pass *p, size_t index, double scale) {
    const size_t l = p->model->layers - 1;
    const gdn_level *last = &p->space->levels[l];
    const gdn_range rows = gdn_part_of(p->count, 1, index, team->count);
    collect(team, p, l, rows, (gdn_range){0, last->layer.units}, last->whole.delta,
            last->whole.rdelta, last->whole.stride);
    return take_loss(p, rows, scale);
}

static void backward_stage(const pass *p, size_t l, double scale, double *norms) {
    const gdn_level *level = &p->space->levels[l];
    if (level->layer.inputs == 0)
        return;
    backward(p, l, scale, norms);
    if (l > 0)
        publish(p, level - 1, level[-1].delta, level[-1].whole.delta);
    if (l > 0 && p->request->hv)
        publish(p, level - 1, level[-1].rdelta, level[-1].whole.rdelta);
}

static void run_stage(const gdn_team *team, size_t index, const gdn_request *request,
                      size_t stage) {
    gdn_slice *slice = &team->slices[index];
    const size_t layers = slice->space.model->layers;
    const double scale = 1 / (double)request->count;
    if (stage == 0)
        slice->intake = take_in(&slice->space, request);
    if (stage == 0 && request->norms)
        memset(slice->norms, 0, request->count * sizeof *slice->norms);
    const pass p = pass_of(&slice->space, request, false, slice->intake);
    if (stage < layers)
        forward_stage(team, &p, stage);
    else if (stage == layers)
        slice->loss = loss_stage(team, &p, index, scale);
    else
        backward_stage(&p, 2 * layers - stage, scale, request->norms ? slice->norms : nullptr);
}

static void infer(const gdn_workspace *space, size_t layer, size_t first, size_t count, void *out) {
    const gdn_model *model = space->model;
    const size_t layers = layer ? layer : model->layers;
    const gdn_request request = {.w = model->w,
                                 .first = first,
                                 .count = count,
                                 .upcoming = space->data->rows - first - count};
    const pass p = pass_of(space, &request, false, take_in(space, &request));
    forward(&p, layers);
    const gdn_level *level = &space->levels[layers - 1];
    const size_t units = level->layer.units;
    if (layer)
        add_block((row_matrix){level->a, count, units, level->stride}, false, out, units);
    else
        rows_predict(&model->loss, model->outputs, count, level->stride, level->a, out);
}

static void infer_row(const gdn_model *model, const void *x, void *y) {
    for (size_t l = 0; l < model->layers; l++) {
        const gdn_layer *layer = &model->network->layers[l];
        real *a = model->row[l % 2];
        apply_to_row(layer, model->w, x, a);
        if (l + 1 < model->layers)
            activate(model->network->activation, layer->units, nullptr, a, nullptr);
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

const gdn_pass_kernels GDN_VARIANT(gdn_pass) = {evaluate,  descend, run_stage, infer,
                                                infer_row, widen,   narrow};
