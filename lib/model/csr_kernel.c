/* Y = X W and G += Xᵀ D for sparse X. Each loop is compiled with and without values, and
 * with and without a support, so that no choice is left inside it. */
#include "model/csr_row.h"

GDN_INLINE void multiply_by(const gdn_csr_rows *x, gdn_csr_shape shape, const real *w,
                            const real *bias, real *y, bool marked, bool valued) {
    for (size_t i = 0; i < x->count; i++, y += shape.stride)
        multiply_row(entries_of(x, shape.support, i, marked, valued), shape, w, bias, y);
}

GDN_INLINE void accumulate_by(const gdn_csr_rows *x, gdn_csr_shape shape, const real *d, real *g,
                              real *bias, bool marked, bool valued) {
    for (size_t i = 0; i < x->count; i++, d += shape.stride)
        accumulate_row(entries_of(x, shape.support, i, marked, valued), shape, d, g, bias);
}

/* Calls function(..., marked, valued) with both as constants. */
#define SPECIALIZE_VALUES(function, x, ...)                                                        \
    ((x)->values ? function(x, __VA_ARGS__, true) : function(x, __VA_ARGS__, false))
#define SPECIALIZE(function, x, shape, ...)                                                        \
    ((shape)->support ? SPECIALIZE_VALUES(function, x, *(shape), __VA_ARGS__, true)                \
                      : SPECIALIZE_VALUES(function, x, *(shape), __VA_ARGS__, false))

static void multiply(const gdn_csr_rows *x, const gdn_csr_shape *shape, const void *w,
                     const void *bias, void *y) {
    SPECIALIZE(multiply_by, x, shape, w, bias, y);
}

static void accumulate(const gdn_csr_rows *x, const gdn_csr_shape *shape, const void *d, void *g,
                       void *bias) {
    SPECIALIZE(accumulate_by, x, shape, d, g, bias);
}

const gdn_csr_kernels GDN_VARIANT(gdn_csr) = {multiply, accumulate};
