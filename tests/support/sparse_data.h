/* Made-up CSR problems, and the checks that every objective on CSR data must pass. */
#ifndef GDN_TESTS_SPARSE_DATA_H
#define GDN_TESTS_SPARSE_DATA_H

#include "support/support.h"

typedef struct {
    size_t rows, columns;
    size_t longest;  /* a row has from 0 to this many entries */
    size_t classes;  /* or 0, for targets */
    size_t outputs;  /* of the targets */
    size_t sequence; /* a sequence has from 1 to this many rows, or all if that is `rows`; 0 for
                        none */
    bool jumbled;    /* indices repeat, and come in any order */
    bool ones;       /* there are no values */
    bool weighted;
    uint64_t seed;
} sparse_plan;

typedef struct {
    sparse_plan plan;
    variant variant;
    size_t examples, n;
    int64_t *offsets, *starts;
    int32_t *indices, *labels;
    void *values, *targets, *weights;
    gdn_dataset *data;
    gdn_model *model;
    gdn_objective *objective;
    void *w; /* the model's */
} sparse_problem;

/* The model's weights are drawn with this standard deviation. */
sparse_problem new_sparse_problem(variant v, const char *spec, sparse_plan plan, double spread);
void free_sparse_problem(const sparse_problem *problem);

/* (X W)[row][unit], where W has `width` columns. */
double sparse_score(const sparse_problem *problem, const void *w, size_t width, size_t row,
                    size_t unit);

/* What multiplies an example's loss. */
double sparse_example_weight(const sparse_problem *problem, size_t example);

/* Sparse requests list just the rows that a batch touches, and agree with dense ones. */
void check_sparse_requests(const sparse_problem *problem);

/* One-pass norms are those of each example's own gradient. */
void check_sparse_norms(const sparse_problem *problem);

/* Loss, gradient and Hv over all examples agree with those of `other`, a twin in any precision. */
void check_sparse_twins(const sparse_problem *problem, const sparse_problem *other,
                        double tolerance);

#endif
