/* The products that BLIS takes: those too large for the caches, where its several levels of
 * blocking repay its packing of both factors. */
#ifndef GDN_KERNEL_LARGE_PRODUCT_H
#define GDN_KERNEL_LARGE_PRODUCT_H

#include "kernel/product.h"

static inline bool gdn_blis_suits(size_t rows, size_t columns, size_t depth) {
    enum { SHORTEST_SIDE = 256, LARGE_C = 1 << 21, LARGE_B = 1 << 23 };
    return rows >= SHORTEST_SIDE && columns >= SHORTEST_SIDE && depth >= SHORTEST_SIDE &&
           (rows * columns >= LARGE_C || depth * columns >= LARGE_B);
}

/* Takes any shape, on the calling thread. */
void gdn_blis_multiply(gdn_isa isa, gdn_dtype dtype, const gdn_product *product);

/* BLIS allocates its buffers with malloc when it first needs them, and aborts if that fails. This
 * gets it over with for one thread. */
void gdn_blis_warm(gdn_isa isa, gdn_dtype dtype);

#endif
