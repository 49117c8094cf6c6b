/* A pass of some rows through a network, forward and back.
 *
 * Workers divide a large batch into shares of its rows (dense.c), and a small one into slices of
 * each layer's inputs (slices.c). A lone worker has the one slice that holds them all. */
#ifndef GDN_MODEL_PASS_H
#define GDN_MODEL_PASS_H

#include "kernel/product.h"
#include "model/network.h"
#include "regularize/dropout.h"

typedef struct {
    size_t first, count;
} gdn_range;

/* Part `index` of n things in `parts`, cut at multiples of `grain`. The last is never empty. */
static inline gdn_range gdn_part_of(size_t n, size_t grain, size_t index, size_t parts) {
    const size_t first = n * index / parts / grain * grain;
    const size_t end = index + 1 < parts ? n * (index + 1) / parts / grain * grain : n;
    return (gdn_range){first, end - first};
}

/* Values for all of a layer's units. A lone worker's are the arrays of its gdn_level. */
typedef struct {
    size_t stride;
    void *z, *rz;         /* this slice's terms of the sums */
    void *delta, *rdelta; /* shared by the slices */
} gdn_whole;

/* One layer's values for each row of a chunk, `stride` apart. A register may be read from any of
 * them, and what the padding holds means nothing. R{x} is x's derivative along v. */
typedef struct {
    gdn_layer layer; /* this slice's rows of W; the last slice has the bias, which follows them */
    gdn_range units; /* those whose values are here: this slice's inputs to the next layer */
    size_t stride;
    void *a, *ra;         /* the activations, and R{a} */
    void *delta, *rdelta; /* the loss's derivative by the sums z, and R{δ} */
    void *mask;           /* under dropout: 0 or 1/(1 − p) */
    gdn_whole whole;
} gdn_level;

/* Memory for passes of up to `chunk` rows at a time. */
typedef struct {
    const gdn_model *model;
    const gdn_dataset *data;
    size_t chunk;
    gdn_mask dropout, input_dropout;
    size_t input_stride, first_input;
    gdn_range gathered;      /* the columns of dense data that are needed */
    void *clean, *corrupted; /* the rows before and after the model's own input noise and dropout */
    void *spare;             /* for the products that give a gradient */
    gdn_level levels[GDN_MAX_LAYERS];
} gdn_workspace;

/* A chunk's rows as the dataset gives them, and this slice's part of what the first layer sees. */
typedef struct {
    gdn_matrix clean, input;
} gdn_intake;

typedef struct {
    gdn_workspace space;
    gdn_intake intake;
    double loss, *norms; /* its terms of the request's, with the loss unscaled */
} gdn_slice;

/* With fewer, a run's arrays can stay in the caches nearest to one core. */
enum { GDN_CACHED_WEIGHTS = 1 << 19 };

typedef struct {
    gdn_slice *slices;
    size_t count;
    size_t fewest, most; /* the rows in the batches that it takes; 0 if it has no slices */
    gdn_affinity affinity;
} gdn_team;

/* In one segment, w ← (1 − lr·shrinkage) w − lr·lr_scale·g. */
typedef struct {
    double lr_scale, shrinkage;
} gdn_descent_part;

/* A step of plain SGD on one example. */
typedef struct {
    double lr, largest_norm2;
    double loss, norm2; /* of the latest step that was taken */
    gdn_descent_part parts[GDN_MAX_SEGMENTS];
} gdn_descent;

typedef struct {
    /* Answers `request`, of at most a chunk of rows, with sums that are each times `scale`, and
     * gives the unscaled sum of its losses. With `adding`, its gradient and Hv add to what is
     * there. */
    double (*evaluate)(const gdn_workspace *space, const gdn_request *request, double scale,
                       bool adding);

    /* Takes the step on request->w, without forming g. Returns false, having changed nothing, if
     * the loss is not finite or ‖g‖² is too large. */
    bool (*descend)(const gdn_workspace *space, const gdn_request *request, gdn_descent *step);

    /* One slice's part in a stage: one for each layer going forward, one for the loss, and one for
     * each layer going back. A stage may begin once all the slices have ended the one before. */
    void (*run_stage)(const gdn_team *team, size_t index, const gdn_request *request, size_t stage);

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

/* The same for a team, which stays empty where slices would not pay. */
gdn_status gdn_team_open(gdn_team *team, void *owner, const gdn_model *model,
                         const gdn_dataset *data, unsigned wants, size_t rows);

gdn_status gdn_team_evaluate(const gdn_team *team, gdn_request *request);

/* An objective's `descend`, in a lone worker's space. */
size_t gdn_network_descend(const gdn_workspace *space, const gdn_request *request,
                           gdn_optimizer *optimizer, double *losses);

/* How many workers are worth giving a share of these rows. */
size_t gdn_shares_of(const gdn_model *model, size_t rows, bool training);

static inline const gdn_pass_kernels *gdn_pass_select(const gdn_model *model) {
    return GDN_SELECT(gdn_pass, model->network->isa, model->dtype);
}

#endif
