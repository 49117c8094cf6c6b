/* Matrix products:  C ← S + A B,  with A rows × depth and B depth × columns. */
#ifndef GDN_KERNEL_PRODUCT_H
#define GDN_KERNEL_PRODUCT_H

#include "kernel/dispatch.h"

/* Element (i, j) is data[i·stride + j], or data[j·stride + i] if the matrix is transposed. */
typedef struct {
    const void *data;
    size_t stride;
    bool transposed;
} gdn_matrix;

typedef struct {
    size_t rows, columns, depth; /* each at least 1 */
    gdn_matrix a, b;
    void *c;
    size_t stride;
    const void *start;   /* S: NULL for zeros, or c itself, or other memory */
    size_t start_stride; /* 0 repeats one row, as a bias does */
} gdn_product;

typedef struct {
    /* Runs on the calling thread, and allocates nothing. It may pass over the zeros of A, so a zero
     * there can hide a NaN or an infinity in B. */
    void (*multiply)(const gdn_product *product);
} gdn_product_kernels;

GDN_DECLARE_VARIANTS(gdn_product_kernels, gdn_product);

#endif
