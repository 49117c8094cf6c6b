/* Dropout masks, for the public handle and for the layers of built-in models. */
#ifndef GDN_REGULARIZE_DROPOUT_H
#define GDN_REGULARIZE_DROPOUT_H

#include "base/handle.h"
#include "kernel/dispatch.h"

#include <gdn/dropout.h>

/* A batch's rows of `width` values, `stride` apart. Row i belongs to example examples[i], or to
 * first + i where that list is NULL. */
typedef struct {
    size_t count;
    const size_t *examples;
    size_t first;
    size_t width, stride;
    size_t column;        /* 0, or where these parts of longer rows begin: a multiple of 4 */
    size_t numbered_from; /* added to each example's number */
    size_t whole_width;   /* of the rows that these are parts of; 0 for `width` */
} gdn_mask_rows;

typedef struct gdn_mask gdn_mask;

typedef struct {
    void (*apply)(const gdn_mask *mask, uint64_t key, const gdn_mask_rows *rows, const void *x,
                  void *y);
} gdn_mask_kernels;

GDN_DECLARE_VARIANTS(gdn_mask_kernels, gdn_mask);

/* A plain value, with nothing to release. */
struct gdn_mask {
    const gdn_mask_kernels *kernels;
    uint64_t seed;
    uint32_t threshold; /* a random word below this drops its element */
    double scale;       /* 1/(1 − p) */
};

/* For 0 ≤ p < 1. */
gdn_mask gdn_mask_of(const gdn_context *context, gdn_dtype dtype, double p, uint64_t seed);

/* y ← x under the mask, on the calling thread and in its floating-point mode; y may be x. A row's
 * mask depends on the seed, key, layer, example and width, and not on the batch that it is in. Many
 * rows in one call are faster than one at a time. */
static inline void gdn_mask_apply(const gdn_mask *mask, uint64_t key, size_t layer,
                                  gdn_mask_rows rows, const void *x, void *y) {
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15); /* far from any run of keys */
    mask->kernels->apply(mask, key + layer * golden_ratio, &rows, x, y);
}

extern const gdn_family gdn_dropout_family;

#endif
