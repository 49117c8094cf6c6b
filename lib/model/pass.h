/* A pass of some rows through a network, forward and back, on one thread. */
#ifndef GDN_MODEL_PASS_H
#define GDN_MODEL_PASS_H

#include "model/network.h"
#include "regularize/dropout.h"

/* One layer's values for each row of a chunk, `stride` apart. A register may be read or written
 * from any of them, and what the padding holds means nothing. R{x} is x's derivative along v. */
typedef struct {
    size_t stride;
    void *a, *ra;         /* the activations, and R{a} */
    void *delta, *rdelta; /* the loss's derivative by the sums z, and R{δ} */
    void *mask;           /* under dropout: 0 or 1/(1 − p) */
} gdn_level;

/* Memory for passes of up to `chunk` rows at a time. */
typedef struct {
    const gdn_model *model;
    const gdn_dataset *data;
    size_t chunk;
    gdn_mask dropout, input_dropout;
    size_t input_stride;
    void *clean, *corrupted; /* the rows before and after the model's own input noise and dropout */
    void *spare;             /* for the products that give a gradient */
    gdn_level levels[GDN_MAX_LAYERS];
} gdn_workspace;

typedef struct {
    /* Answers `request`, of at most a chunk of rows, with sums that are each times `scale`, and
     * gives the unscaled sum of its losses. With `adding`, its gradient and Hv add to what is
     * there. */
    double (*evaluate)(const gdn_workspace *space, const gdn_request *request, double scale,
                       bool adding);

    /* Writes the activations of layer `layer`, counted from 1, or the predictions if that is 0, for
     * at most a chunk of rows. */
    void (*infer)(const gdn_workspace *space, size_t layer, size_t first, size_t count, void *y);

    /* The prediction for one row, by way of model->row. */
    void (*infer_row)(const gdn_model *model, const void *x, void *y);

    /* out ← out + x in double, or the other way about; `adding` is false for the first term. */
    void (*widen)(size_t n, const void *x, bool adding, double *out);
    void (*narrow)(size_t n, const double *x, void *out);
} gdn_pass_kernels;

GDN_DECLARE_VARIANTS(gdn_pass_kernels, gdn_pass);

/* Readies a zeroed workspace for up to `rows` rows and for `wants`, in memory that `owner` owns. */
gdn_status gdn_workspace_open(gdn_workspace *space, void *owner, const gdn_model *model,
                              const gdn_dataset *data, unsigned wants, size_t rows);

/* How many workers are worth giving a part of these rows. */
size_t gdn_shares_of(const gdn_model *model, size_t rows);

static inline const gdn_pass_kernels *gdn_pass_select(const gdn_model *model) {
    return GDN_SELECT(gdn_pass, model->network->isa, model->dtype);
}

#endif
