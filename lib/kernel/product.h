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

static inline gdn_matrix gdn_plain(const void *data, size_t stride) {
    return (gdn_matrix){data, stride, false};
}

static inline gdn_matrix gdn_transposed(const void *data, size_t stride) {
    return (gdn_matrix){data, stride, true};
}

/* Runs of `length` elements. Run i starts at data + r·stride, where r is list[i], or i if that is
 * NULL. */
typedef struct {
    const void *data;
    const size_t *list;
    size_t stride, length, count;
} gdn_runs;

/* Room for a part of Cᵀ. A row is an odd number of cache lines. */
enum { GDN_SPARE_ROWS = 256, GDN_SPARE_ROW_BYTES = 11 * 64 };

typedef struct {
    size_t rows, columns, depth; /* each at least 1 */
    gdn_matrix a, b;
    void *c;
    size_t stride;
    const void *start;   /* S: NULL for zeros, or c itself, or other memory */
    size_t start_stride; /* 0 repeats one row, as a bias does */

    /* These two only make it faster, and may be NULL. */
    const gdn_runs *wanted; /* what the caller reads next, to be fetched during the arithmetic */
    void *spare;            /* lets it work out Cᵀ instead, and so pass over the zeros of B */
} gdn_product;

typedef struct {
    /* Runs on the calling thread. It may pass over zeros, so a zero in one factor can hide a NaN or
     * an infinity in the other. */
    void (*multiply)(const gdn_product *product);
} gdn_product_kernels;

GDN_DECLARE_VARIANTS(gdn_product_kernels, gdn_product);

#endif
