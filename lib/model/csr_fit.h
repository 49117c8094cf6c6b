/* What the objectives on CSR data share. Their weights are a row for each column, and then a tail
 * of rows that every example uses: a linear model's biases, or a CRF's transitions. A head turns
 * the scores X W into a loss. The rest is here: supports, threads, long sums and prefetching. */
#ifndef GDN_MODEL_CSR_FIT_H
#define GDN_MODEL_CSR_FIT_H

#include "model/csr.h"
#include "model/model.h"

typedef struct gdn_csr_head gdn_csr_head;

/* One thread's scratch memory. */
typedef struct {
    const gdn_model *model;
    const gdn_dataset *data;
    const gdn_vector_kernels *vector;
    const gdn_csr_kernels *csr;
    gdn_csr_shape shape;
    size_t tail; /* where the tail starts in the request's arrays */

    /* X W and X v for some rows, which a head turns into D and its tangent. */
    void *scores, *tangents;
    void *head_state;

    gdn_support example_support; /* for norms */
    void *example_gradient;
} gdn_csr_worker;

struct gdn_csr_head {
    /* Sets head_state and shape.stride, and says how many rows are scored at once. */
    gdn_status (*open)(gdn_csr_worker *worker, void *owner, unsigned wants, size_t *rows);

    /* Adds scale × each example's gradient and Hv to the request's, writes their norms, and returns
     * the sum of their losses. */
    double (*add)(gdn_csr_worker *worker, const gdn_request *request, double scale);
};

/* For a gdn_engine. */
gdn_status gdn_csr_prepare(gdn_fit *fit);
gdn_status gdn_csr_open(gdn_evaluator *evaluator, const gdn_csr_head *head);
gdn_status gdn_csr_evaluate(gdn_evaluator *evaluator, gdn_request *request);
void gdn_csr_find_support(gdn_evaluator *evaluator, gdn_request *request);
gdn_csr_worker *gdn_csr_first_worker(const gdn_evaluator *evaluator);

/* Readies a worker to score the data, in memory that `owner` owns. */
gdn_status gdn_csr_worker_open(gdn_csr_worker *worker, void *owner, const gdn_csr_head *head,
                               const gdn_model *model, const gdn_dataset *data, unsigned wants);

/* ‖Xᵀ D‖², where x is the rows of one example. */
double gdn_csr_gradient_norm2(gdn_csr_worker *worker, const gdn_csr_rows *x, const void *d);

/* Starts to fetch what will be read a little after the request's examples from `first` to `end`. */
void gdn_csr_prefetch(const gdn_dataset *data, const gdn_request *request, size_t first,
                      size_t end);

/* An online step on one weight vector. Its support is the row's indices as they stand, and then the
 * bias, so it needs no marks, and csr_linear.c answers it without a worker. */
static inline bool gdn_csr_is_online(const gdn_fit *fit, const gdn_request *request) {
    return request->count == 1 && fit->objective.width == 1 && fit->data->ascending;
}

static inline gdn_csr_rows gdn_csr_rows_of(const gdn_dataset *data, const size_t *rows,
                                           size_t first, size_t count) {
    return (gdn_csr_rows){data->offsets, data->indices, data->values, rows, first, count};
}

extern const gdn_engine gdn_csr_linear_engine;
extern const gdn_model_kind gdn_crf_kind;

#endif
