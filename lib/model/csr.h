/* Products of sparse rows X with weights W, which have a row of `width` values for each column. */
#ifndef GDN_MODEL_CSR_H
#define GDN_MODEL_CSR_H

#include "kernel/vector.h"
#include "model/support.h"

/* Some rows of a CSR matrix: those listed in `rows`, or if that is NULL, `count` from `first`. */
typedef struct {
    const int64_t *offsets;
    const int32_t *indices;
    const void *values; /* NULL for ones */
    const size_t *rows;
    size_t first, count;
} gdn_csr_rows;

static inline size_t gdn_csr_row(const gdn_csr_rows *x, size_t i) {
    return x->rows ? x->rows[i] : x->first + i;
}

typedef struct {
    size_t width;
    size_t stride;              /* between rows of Y or D: `width`, or that up to whole registers */
    const gdn_support *support; /* where W holds each column's row, or NULL if it holds them all */
} gdn_csr_shape;

typedef struct {
    /* Y ← X W, plus `bias` in each row unless it is NULL. Zeros fill the rest of a stride. */
    void (*multiply)(const gdn_csr_rows *x, const gdn_csr_shape *shape, const void *w,
                     const void *bias, void *y);

    /* G ← G + Xᵀ D, and D's rows are added to `bias` unless it is NULL. G is laid out as W is. */
    void (*accumulate)(const gdn_csr_rows *x, const gdn_csr_shape *shape, const void *d, void *g,
                       void *bias);
} gdn_csr_kernels;

GDN_DECLARE_VARIANTS(gdn_csr_kernels, gdn_csr);

#endif
