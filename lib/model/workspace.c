/* How a network's rows are cut into shares and chunks, and the memory that a chunk needs. */
#include "kernel/large_product.h"
#include "model/pass.h"

size_t gdn_shares_of(const gdn_model *model, size_t rows) {
    /* Each share reads all the weights and writes a whole gradient, which fewer rows do not repay;
     * and waking a worker costs about as much as this many multiplications. */
    enum { FEWEST_ROWS = 16, LEAST_WORK = 1 << 18 };
    if (rows < 2 * (size_t)FEWEST_ROWS)
        return 1;
    const size_t fewest = gdn_max_size(FEWEST_ROWS, LEAST_WORK / model->n);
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

static gdn_status own_rows(const gdn_workspace *space, void *owner, size_t stride, void **rows) {
    GDN_OWN(owner, *rows, space->chunk * stride + GDN_ROW_PADDING,
            gdn_dtype_size(space->model->dtype));
    return GDN_OK;
}

static gdn_status open_level(gdn_workspace *space, void *owner, unsigned wants, size_t l) {
    const gdn_model *model = space->model;
    gdn_level *level = &space->levels[l];
    const gdn_layer *layer = &model->network->layers[l];
    if (gdn_blis_suits(space->chunk, layer->units, layer->inputs) ||
        gdn_blis_suits(space->chunk, layer->inputs, layer->units))
        gdn_blis_warm(model->network->isa, model->dtype);
    level->stride =
        stride_for(model->dtype, layer->units, l + 1 < model->layers ? PACKED_WIDTH : 1);
    GDN_TRY(own_rows(space, owner, level->stride, &level->a));
    if (wants & GDN_HV)
        GDN_TRY(own_rows(space, owner, level->stride, &level->ra));
    if (l + 1 == model->layers) {
        level->delta = level->a; /* the loss turns the one into the other */
        level->rdelta = level->ra;
        return GDN_OK;
    }
    if (wants & GDN_GRADIENT)
        GDN_TRY(own_rows(space, owner, level->stride, &level->delta));
    if (wants & GDN_HV)
        GDN_TRY(own_rows(space, owner, level->stride, &level->rdelta));
    if (model->network->dropout > 0)
        GDN_TRY(own_rows(space, owner, level->stride, &level->mask));
    return GDN_OK;
}

gdn_status gdn_workspace_open(gdn_workspace *space, void *owner, const gdn_model *model,
                              const gdn_dataset *data, unsigned wants, size_t rows) {
    const gdn_network *network = model->network;
    const gdn_context *context = model->handle.context;
    space->model = model;
    space->data = data;
    space->chunk = gdn_min_size(rows, chunk_for(model));
    space->dropout = gdn_mask_of(context, model->dtype, network->dropout, network->seed);
    space->input_dropout =
        gdn_mask_of(context, model->dtype, network->input_dropout, network->seed);
    space->input_stride = stride_for(model->dtype, model->inputs, 1);
    GDN_TRY(own_rows(space, owner, space->input_stride, &space->clean));
    if (network->input_dropout > 0 || network->input_noise > 0)
        GDN_TRY(own_rows(space, owner, space->input_stride, &space->corrupted));
    if (wants & GDN_GRADIENT)
        GDN_OWN(owner, space->spare, GDN_SPARE_ROWS, GDN_SPARE_ROW_BYTES);
    for (size_t l = 0; l < model->layers; l++)
        GDN_TRY(open_level(space, owner, wants, l));
    return GDN_OK;
}
