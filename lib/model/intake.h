/* How a request's rows become the first layer's input, for kernel sources. */
#ifndef GDN_MODEL_INTAKE_H
#define GDN_MODEL_INTAKE_H

#include "kernel/lanes.h"
#include "model/pass.h"
#include "regularize/augment.h"

GDN_INLINE gdn_mask_rows mask_rows(const gdn_request *request, gdn_range columns, size_t width,
                                   size_t stride) {
    return (gdn_mask_rows){request->count, request->rows, request->first,         columns.count,
                           stride,         columns.first, request->numbered_from, width};
}

GDN_INLINE const real *dense_row(const gdn_dataset *data, size_t row) {
    return (const real *)data->x + row * data->columns;
}

static void expand_row(const gdn_dataset *data, size_t row, real *to) {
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
    prefetch_values(dense_row(data, row), gdn_min_size(data->columns, LONGEST));
    if (data->labels)
        __builtin_prefetch(data->labels + row);
    else if (data->targets)
        __builtin_prefetch((const real *)data->targets + row * data->outputs);
}

/* The dense rows of the next chunk or batch. */
static gdn_runs upcoming_rows(const gdn_workspace *space, const gdn_request *request) {
    const gdn_dataset *data = space->data;
    const gdn_range columns = space->gathered;
    const size_t count = gdn_min_size(request->upcoming, request->count);
    if (request->rows)
        return (gdn_runs){dense_row(data, 0) + columns.first, request->rows + request->count,
                          data->columns, columns.count, count};
    const real *next = dense_row(data, request->first + request->count) + columns.first;
    return columns.count == data->columns
               ? (gdn_runs){next, nullptr, 0, count * data->columns, 1}
               : (gdn_runs){next, nullptr, data->columns, columns.count, count};
}

/* The rows as a matrix: the caller's own memory, if they are already one there. */
GDN_INLINE gdn_matrix gather(const gdn_workspace *space, const gdn_request *request) {
    const gdn_dataset *data = space->data;
    const gdn_range columns = space->gathered;
    const bool augmenting = request->training && data->augment;
    if (data->x && request->count == 1)
        prefetch_example(data, request);
    if (data->x && !augmenting && (!request->rows || request->count == 1))
        return gdn_plain(dense_row(data, gdn_row_of(request, 0)), data->columns);
    for (size_t i = 0; i < request->count; i++) {
        const size_t row = gdn_row_of(request, i);
        real *to = (real *)space->clean + i * space->input_stride;
        if (augmenting)
            gdn_augment_row(data->augment, request->key, request->numbered_from + row, REAL_DTYPE,
                            data->columns, dense_row(data, row), to);
        else if (data->x)
            memcpy(to + columns.first, dense_row(data, row) + columns.first,
                   columns.count * sizeof *to);
        else
            expand_row(data, row, to);
    }
    return gdn_plain(space->clean, space->input_stride);
}

static gdn_matrix corrupt(const gdn_workspace *space, const gdn_request *request,
                          gdn_matrix clean) {
    const gdn_network *network = space->model->network;
    const size_t width = space->model->inputs, stride = space->input_stride;
    for (size_t i = 0; i < request->count; i++) {
        const real *from = (const real *)clean.data + i * clean.stride;
        real *to = (real *)space->corrupted + i * stride;
        if (network->input_noise > 0)
            gdn_corrupt_row(space->model->handle.context, network->input_noise, network->seed,
                            request->key, request->numbered_from + gdn_row_of(request, i),
                            REAL_DTYPE, width, from, to);
        else
            memcpy(to, from, width * sizeof *to);
    }
    if (network->input_dropout > 0)
        gdn_mask_apply(&space->input_dropout, request->key, 0,
                       mask_rows(request, (gdn_range){0, width}, width, stride), space->corrupted,
                       space->corrupted);
    return gdn_plain(space->corrupted, stride);
}

GDN_INLINE gdn_intake take_in(const gdn_workspace *space, const gdn_request *request) {
    const gdn_matrix clean = gather(space, request);
    const gdn_matrix seen =
        request->training && space->corrupted ? corrupt(space, request, clean) : clean;
    return (gdn_intake){clean,
                        gdn_plain((const real *)seen.data + space->first_input, seen.stride)};
}

#endif
