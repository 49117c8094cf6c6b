/* The inside of a model.
 *
 * A kind (lib/model/kinds.c lists them) turns a spec into a shape, and names the engines that do
 * its arithmetic on dense and on CSR data. The core checks every argument, and that data and model
 * fit each other, before it calls either.
 *
 * The core
 *     model.c, kinds.c       the handle, and the list of kinds
 *     dataset.c              views of the caller's data
 *     fit.c                  the objective of a model on a dataset
 *     predict.c, chunks.c    predictions and scores
 *
 * Networks, and linear models on dense data
 *     network.c              their options, shapes and initial weights
 *     dense.c, slices.c      their engine: a batch is shared out by rows, or by layers' inputs
 *     infer.c                predictions and activations
 *     network_online.c       SGD in place
 *     pass.h, workspace.c    what a pass through the layers is, and its memory
 *     pass_kernel.c          the passes, built on intake.h, layer_pass.h and activation.h
 *
 * CSR data
 *     csr_fit.c, support.c   what its two engines share
 *     csr_kernel.c           the products X W and Xᵀ D, built on csr_row.h
 *     csr_linear*            linear models
 *     crf.c, chain*          the CRF, and its inference on one sequence
 *
 * Losses, which loss.h defines
 *     unit_loss.h, row_loss.h, batch_loss.h   of one output, of one row, and of many rows
 *
 * Raw data
 *     schema.c, names.c      a schema, and its lists of names
 *     encode.c, raw.c        applying one, and a model that holds one */
#ifndef GDN_MODEL_MODEL_H
#define GDN_MODEL_MODEL_H

#include "base/state.h"
#include "model/dataset.h"
#include "model/loss.h"
#include "objective/objective.h"

#include <gdn/model.h>

/* The objective of a model on a dataset. An evaluator's `objective` is one of these. */
typedef struct {
    gdn_objective objective;
    gdn_objective_methods methods;
    gdn_model *model;
    gdn_dataset *data;
    const void *engine_state; /* for `prepare` to set */
} gdn_fit;

typedef struct {
    /* Finishes a new objective, which has its shape and segments and the abilities GDN_GRADIENT,
     * GDN_HV, GDN_GAUSS_NEWTON, GDN_NORMS and GDN_THREAD_SAFE. May be NULL. */
    gdn_status (*prepare)(gdn_fit *fit);

    /* As in gdn_objective_methods. */
    gdn_status (*open)(gdn_evaluator *evaluator);
    gdn_status (*evaluate)(gdn_evaluator *evaluator, gdn_request *request);
    void (*find_support)(gdn_evaluator *evaluator, gdn_request *request);
    gdn_descend_fn descend;

    /* Writes count × model->outputs values for the rows from `first`. An engine with a `classify`
     * of its own is asked only for all the rows at once. */
    gdn_status (*predict)(const gdn_model *model, const gdn_dataset *data, size_t first,
                          size_t count, void *y);

    /* Writes every row's class. NULL picks the largest value of each row's prediction. */
    gdn_status (*classify)(const gdn_model *model, const gdn_dataset *data, int32_t *labels);
} gdn_engine;

typedef struct {
    gdn_kind kind;
    bool sequences;    /* its examples are sequences of rows */
    bool unsupervised; /* its targets are its inputs */

    /* Given the model's settings, dtype, inputs, outputs and classes, adds its segments and sets
     * its loss, or says why it cannot have that shape. */
    gdn_status (*shape)(gdn_model *model);

    /* Writes initial weights; draw 0 is what a new model gets. NULL gives zeros. */
    void (*draw)(const gdn_model *model, uint64_t draw, void *w);

    const gdn_engine *dense, *csr; /* NULL where the kind takes no such data */
} gdn_model_kind;

enum { GDN_MAX_LAYERS = 2 * GDN_MAX_LIST, GDN_MAX_SEGMENTS = 2 * GDN_MAX_LAYERS };

/* In bytes: a cache line, and the widest register. */
enum { GDN_ROW_PADDING = 64 };

struct gdn_model {
    gdn_handle handle;
    gdn_settings settings;
    char spec[GDN_SPEC_SIZE];
    const gdn_model_kind *kind;
    gdn_dtype dtype;
    size_t inputs;
    size_t outputs; /* a row's values in a prediction: the classes, if there are any */
    size_t classes; /* 0 for regression */

    /* A linear model is inputs × loss.units weights, and then loss.units biases if `biased`. */
    gdn_loss loss;
    bool biased;
    size_t layers;
    struct gdn_network *network; /* for the kinds that are stacks of dense layers, else NULL */

    gdn_segment segments[GDN_MAX_SEGMENTS];
    size_t segment_count;
    size_t n;
    void *w;
    void *row[2]; /* each has room for any one layer's values, and GDN_ROW_PADDING more */

    struct gdn_schema *schema; /* a handle that is released with the model; may be NULL */
    void *raw_scratch;         /* for predictions from raw values, through the schema */
};

/* The request for `count` of another's examples, from its `from`-th. */
static inline gdn_request gdn_request_part(const gdn_request *request, size_t from, size_t count) {
    gdn_request part = *request;
    part.rows = request->rows ? request->rows + from : nullptr;
    part.first += from;
    part.count = count;
    part.upcoming += request->count - from - count;
    part.norms = request->norms ? request->norms + from : nullptr;
    return part;
}

/* Appends rows × columns weights. It fails if that makes too many. */
gdn_status gdn_model_add_segment(gdn_model *model, const char *name, size_t rows, size_t columns,
                                 bool bias);

/* The engine for the data's layout, or NULL. */
static inline const gdn_engine *gdn_model_engine(const gdn_model *model, const gdn_dataset *data) {
    return data->x ? model->kind->dense : model->kind->csr;
}

/* The data has the model's precision and inputs. Sets *engine to the one for its layout. */
gdn_status gdn_model_check_inputs(const gdn_model *model, const gdn_dataset *data,
                                  const gdn_engine **engine);

/* The same before a prediction, which also refuses raw values where the schema scales them. */
gdn_status gdn_model_admit(const gdn_model *model, const gdn_dataset *data,
                           const gdn_engine **engine);

/* The data has the labels or targets that the model predicts. */
gdn_status gdn_model_check_outputs(const gdn_model *model, const gdn_dataset *data);

/* All that gdn_model_score checks. */
gdn_status gdn_model_check_metric(const gdn_model *model, const gdn_dataset *data,
                                  const char *metric);

/* What the prediction y scores on one row: 1 or 0 for its class, or its mean squared error. It may
 * overwrite y. */
double gdn_model_score_row(const gdn_model *model, const gdn_dataset *data, size_t row, void *y);

/* gdn_model_predict_row, for an x and a y that are known to fit. */
gdn_status gdn_model_forward_row(gdn_model *model, const void *x, void *y);

/* The weights are one matrix for each segment, under its name. */
gdn_status gdn_model_visit(gdn_state *state, gdn_model **model);

const gdn_model_kind *gdn_model_kind_at(size_t index);
extern const gdn_family gdn_model_family;

#endif
