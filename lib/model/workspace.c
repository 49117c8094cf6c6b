/* How a network's work is cut into shares, slices and chunks, and the memory that each needs. */
#include "kernel/large_product.h"
#include "model/pass.h"

size_t gdn_shares_of(const gdn_model *model, size_t rows, bool training) {
    /* Each share reads all the weights, and in training hands over a whole gradient, which fewer
     * rows do not repay; and waking a worker costs about as much as this many multiplications. */
    enum { FEWEST_TO_PREDICT = 16, FEWEST_TO_TRAIN = 48, LEAST_WORK = 1 << 20 };
    const size_t fewest =
        gdn_max_size(training ? FEWEST_TO_TRAIN : FEWEST_TO_PREDICT, LEAST_WORK / model->n);
    return gdn_max_size(1, gdn_min_size(gdn_context_threads(model->handle.context), rows / fewest));
}

enum { PACKED_WIDTH = 12 };

/* An odd number of cache lines, so that a column's values spread over all of a cache's sets. Rows
 * of up to `packed` values have no gaps, so that a register holds several. */
static size_t stride_for(gdn_dtype dtype, size_t width, size_t packed) {
    const size_t line = GDN_ROW_PADDING / gdn_dtype_size(dtype), lines = (width + line - 1) / line;
    return width <= packed ? width : (lines < 8 ? lines : lines | 1) * line;
}

/* A chunk's values should stay in the second-level cache between the two directions, unless the
 * weights are so many that reading them once a chunk would cost more. */
static size_t chunk_for(const gdn_model *model) {
    enum { CACHED_VALUES = 1 << 17, GRAIN = 64, LONGEST = 512 };
    size_t width = model->inputs;
    for (size_t l = 0; l < model->layers; l++)
        width += model->network->layers[l].units;
    const size_t rows = gdn_max_size(CACHED_VALUES, model->n / 2) / width + 1;
    return rows < GRAIN / 8 ? GRAIN / 8 : gdn_min_size(LONGEST, (rows + GRAIN - 1) / GRAIN * GRAIN);
}

/* Which slice a workspace is for. */
typedef struct {
    gdn_workspace *space;
    void *owner;
    unsigned wants;
    size_t index, count;
    const gdn_workspace *leader; /* the first slice, which may be this one */
} opening;

/* Slices meet at whole cache lines. */
static gdn_range slice_of(const opening *o, size_t width) {
    return gdn_part_of(width, GDN_ROW_PADDING / sizeof(float), o->index, o->count);
}

static gdn_status own_rows(const opening *o, size_t stride, void **rows) {
    GDN_OWN(o->owner, *rows, o->space->chunk * stride + GDN_ROW_PADDING,
            gdn_dtype_size(o->space->model->dtype));
    return GDN_OK;
}

/* Values, and their derivatives along v if those are wanted. */
static gdn_status own_pair(const opening *o, size_t stride, void **values, void **tangents) {
    GDN_TRY(own_rows(o, stride, values));
    return o->wants & GDN_HV ? own_rows(o, stride, tangents) : GDN_OK;
}

static gdn_status open_hidden(const opening *o, gdn_level *level) {
    level->units = slice_of(o, level->layer.units);
    level->stride = stride_for(o->space->model->dtype, level->units.count, PACKED_WIDTH);
    GDN_TRY(own_pair(o, level->stride, &level->a, &level->ra));
    if (o->wants & GDN_GRADIENT)
        GDN_TRY(own_pair(o, level->stride, &level->delta, &level->rdelta));
    return o->space->model->network->dropout > 0 ? own_rows(o, level->stride, &level->mask)
                                                 : GDN_OK;
}

static gdn_status open_whole(const opening *o, size_t l) {
    gdn_level *level = &o->space->levels[l];
    gdn_whole *whole = &level->whole;
    if (o->index > 0)
        *whole = o->leader->levels[l].whole;
    whole->stride = stride_for(o->space->model->dtype, level->layer.units, 1);
    GDN_TRY(own_pair(o, whole->stride, &whole->z, &whole->rz));
    return o->index == 0 ? own_pair(o, whole->stride, &whole->delta, &whole->rdelta) : GDN_OK;
}

static gdn_status open_level(const opening *o, size_t l) {
    const gdn_model *model = o->space->model;
    gdn_level *level = &o->space->levels[l];
    const gdn_layer all = model->network->layers[l];
    const gdn_range inputs = slice_of(o, all.inputs);
    level->layer = (gdn_layer){inputs.count, all.units, all.first + inputs.first * all.units,
                               all.biased && o->index + 1 == o->count};
    if (gdn_blis_suits(o->space->chunk, all.units, inputs.count) ||
        gdn_blis_suits(o->space->chunk, inputs.count, all.units) ||
        gdn_blis_suits(inputs.count, all.units, o->space->chunk))
        gdn_blis_warm(model->network->isa, model->dtype);
    if (l + 1 < model->layers) {
        GDN_TRY(open_hidden(o, level));
    } else if (o->count == 1) {
        level->stride = stride_for(model->dtype, all.units, 1);
        GDN_TRY(own_pair(o, level->stride, &level->a, &level->ra));
        level->delta = level->a; /* the loss turns the one into the other */
        level->rdelta = level->ra;
    }
    level->whole = (gdn_whole){level->stride, level->a, level->ra, level->delta, level->rdelta};
    return o->count > 1 ? open_whole(o, l) : GDN_OK;
}

/* The workspace has its model, data and chunk. */
static gdn_status open_space(const opening *o) {
    gdn_workspace *space = o->space;
    const gdn_model *model = space->model;
    const gdn_network *network = model->network;
    const gdn_context *context = model->handle.context;
    space->dropout = gdn_mask_of(context, model->dtype, network->dropout, network->seed);
    space->input_dropout =
        gdn_mask_of(context, model->dtype, network->input_dropout, network->seed);
    const bool corrupting = network->input_dropout > 0 || network->input_noise > 0;
    const gdn_range inputs = slice_of(o, model->inputs);
    space->first_input = inputs.first;
    space->gathered =
        corrupting || model->kind->unsupervised ? (gdn_range){0, model->inputs} : inputs;
    space->input_stride = stride_for(model->dtype, model->inputs, 1);
    GDN_TRY(own_rows(o, space->input_stride, &space->clean));
    if (corrupting)
        GDN_TRY(own_rows(o, space->input_stride, &space->corrupted));
    if (o->wants & GDN_GRADIENT)
        GDN_OWN(o->owner, space->spare, GDN_SPARE_ROWS, GDN_SPARE_ROW_BYTES);
    for (size_t l = 0; l < model->layers; l++)
        GDN_TRY(open_level(o, l));
    return GDN_OK;
}

gdn_status gdn_workspace_open(gdn_workspace *space, void *owner, const gdn_model *model,
                              const gdn_dataset *data, unsigned wants, size_t rows) {
    *space = (gdn_workspace){model, data, gdn_min_size(rows, chunk_for(model))};
    return open_space(&(opening){space, owner, wants, 0, 1, space});
}

/* What costs is memory that one core writes and another reads. Between shares that is the weights
 * and their gradient; between slices, each unit's z and δ for each row. */
static size_t most_rows_for_slices(const gdn_model *model) {
    size_t units = model->loss.units;
    for (size_t l = 0; l + 1 < model->layers; l++)
        units += model->network->layers[l].units;
    return gdn_min_size(model->n / (2 * units), 2 * chunk_for(model));
}

/* How far through its layer a weight lies, from 0 to 1, which is what decides its slice. */
static double place_in_layer(const gdn_model *model, size_t weight) {
    const gdn_layer *layer = &model->network->layers[model->layers - 1];
    while (layer->first > weight)
        layer--;
    return (double)(weight - layer->first) / (double)((layer->inputs + 1) * layer->units);
}

/* The blocks of the weights, sorted by where their middles lie. */
static gdn_affinity affinity_of_slices(const gdn_model *model) {
    const gdn_blocks blocks = gdn_blocks_of(model->n);
    gdn_affinity affinity = {};
    double places[GDN_MAX_BLOCKS];
    for (size_t block = 0; block < blocks.count; block++) {
        places[block] = place_in_layer(model, block * blocks.size + blocks.size / 2);
        size_t at = block;
        for (; at > 0 && places[affinity.order[at - 1]] > places[block]; at--)
            affinity.order[at] = affinity.order[at - 1];
        affinity.order[at] = (uint8_t)block;
    }
    return affinity;
}

gdn_status gdn_team_open(gdn_team *team, void *owner, const gdn_model *model,
                         const gdn_dataset *data, unsigned wants, size_t rows) {
    /* What repays a meeting at every layer: a slice's weights, and all weights times the rows. */
    enum { FEWEST_WEIGHTS = 1 << 15, LEAST_WORK = 5 << 20 };
    const size_t count =
        gdn_min_size(gdn_context_threads(model->handle.context), model->n / FEWEST_WEIGHTS);
    const size_t fewest = model->n < GDN_CACHED_WEIGHTS ? LEAST_WORK / model->n : 1;
    const size_t most = gdn_min_size(rows, most_rows_for_slices(model));
    /* Each slice would have to augment every row. */
    if (count < 2 || most < fewest || data->augment)
        return GDN_OK;
    *team = (gdn_team){nullptr, count, fewest, most, affinity_of_slices(model)};
    GDN_OWN(owner, team->slices, count, sizeof *team->slices);
    for (size_t s = 0; s < count; s++) {
        gdn_slice *slice = &team->slices[s];
        slice->space = (gdn_workspace){model, data, most};
        GDN_TRY(
            open_space(&(opening){&slice->space, owner, wants, s, count, &team->slices->space}));
        if (wants & GDN_NORMS)
            GDN_OWN(owner, slice->norms, most, sizeof *slice->norms);
    }
    return GDN_OK;
}
