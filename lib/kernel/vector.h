/* Arithmetic on whole arrays, for code that does not know its precision when it is compiled. */
#ifndef GDN_KERNEL_VECTOR_H
#define GDN_KERNEL_VECTOR_H

#include "kernel/dispatch.h"

typedef struct {
    /* These multiply and accumulate in double. */
    double (*dot)(size_t n, const void *x, const void *y);
    double (*distance2)(size_t n, const void *x, const void *y); /* ‖x − y‖² */

    /* ‖x‖, as fast as x can be read, and right however large or small its values are. It is not
     * finite if any value is not. */
    double (*norm)(size_t n, const void *x);

    /* The largest |xᵢ|; not finite if any is not. */
    double (*largest)(size_t n, const void *x);

    /* out ← a·x + b·y, where out may be x or y. */
    void (*combine)(size_t n, double a, const void *x, double b, const void *y, void *out);
    void (*scale)(size_t n, double a, const void *x, void *out);
    void (*fill)(size_t n, double value, void *out);
} gdn_vector_kernels;

GDN_DECLARE_VARIANTS(gdn_vector_kernels, gdn_vector);

static inline const gdn_vector_kernels *gdn_vector_select(const gdn_context *context,
                                                          gdn_dtype dtype) {
    const gdn_isa isa = gdn_context_isa(context);
    return GDN_SELECT(gdn_vector, isa, dtype);
}

/* Fails with GDN_E_NONFINITE if x holds a NaN or an infinity, naming it as name[index]. */
gdn_status gdn_check_finite(const gdn_context *context, const char *name, gdn_dtype dtype, size_t n,
                            const void *x);

/* Single elements, for code off the hot path. */
static inline double gdn_element(gdn_dtype dtype, const void *x, size_t i) {
    return dtype == GDN_F32 ? (double)((const float *)x)[i] : ((const double *)x)[i];
}

static inline void gdn_set_element(gdn_dtype dtype, void *x, size_t i, double value) {
    if (dtype == GDN_F32)
        ((float *)x)[i] = (float)value;
    else
        ((double *)x)[i] = value;
}

/* The address of x[i], or NULL if x is NULL. Like strchr, it drops const. */
static inline void *gdn_at(gdn_dtype dtype, const void *x, size_t i) {
    return x ? (char *)x + i * gdn_dtype_size(dtype) : nullptr;
}

static inline double gdn_dtype_epsilon(gdn_dtype dtype) {
    return dtype == GDN_F32 ? (double)FLT_EPSILON : DBL_EPSILON;
}

static inline double gdn_dtype_max(gdn_dtype dtype) {
    return dtype == GDN_F32 ? (double)FLT_MAX : DBL_MAX;
}

static inline size_t gdn_min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t gdn_max_size(size_t a, size_t b) {
    return a > b ? a : b;
}

/* Work on n elements is cut into blocks that depend on n alone, and their partial sums are added in
 * order, so that the result is the same at any thread count. */
enum { GDN_MAX_BLOCKS = 64, GDN_SMALLEST_BLOCK = 8192 };

typedef struct {
    size_t n, count, size;
} gdn_blocks;

/* Which caches hold the blocks of an array, so that the next pass over it can leave them there. */
typedef struct {
    bool lone;                     /* the calling thread's holds them all */
    uint8_t order[GDN_MAX_BLOCKS]; /* otherwise workers take equal runs of this list */
} gdn_affinity;

static inline gdn_blocks gdn_blocks_of(size_t n) {
    size_t count = 1;
    while (count < GDN_MAX_BLOCKS && n >= 2 * count * GDN_SMALLEST_BLOCK)
        count *= 2;
    return (gdn_blocks){n, count, (n / count / 64 + 1) * 64};
}

static inline size_t gdn_block_start(gdn_blocks blocks, size_t index) {
    return gdn_min_size(index * blocks.size, blocks.n);
}

#endif
