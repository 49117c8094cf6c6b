/* Augmentation one row at a time, for datasets and denoising autoencoders. */
#ifndef GDN_REGULARIZE_AUGMENT_H
#define GDN_REGULARIZE_AUGMENT_H

#include "base/handle.h"
#include "kernel/dispatch.h"

#include <gdn/augment.h>

extern const gdn_family gdn_augment_family;

/* Fails unless the augment suits rows of this many values. */
gdn_status gdn_augment_check(const gdn_augment *augment, size_t columns);

/* The next two run on the calling thread and in its floating-point mode. */

/* y ← the augmented form of x, the row of example number `example`. They must not overlap, unless
 * the augment only adds noise. */
void gdn_augment_row(const gdn_augment *augment, uint64_t key, size_t example, gdn_dtype dtype,
                     size_t columns, const void *x, void *y);

/* y ← x plus Gaussian noise, apart from any that an augment adds under the same key. y may be x. */
void gdn_corrupt_row(const gdn_context *context, double deviation, uint64_t seed, uint64_t key,
                     size_t example, gdn_dtype dtype, size_t columns, const void *x, void *y);

/* `planes` images one after another, each pixel of which is `depth` adjacent values. */
typedef struct {
    size_t planes, height, width, depth;
    double fill;
} gdn_image;

/* The output's pixel (row, column) shows the input at origin + row·down + column·across. Each is a
 * (row, column) pair. */
typedef struct {
    double origin[2], down[2], across[2];
} gdn_view;

typedef struct {
    /* Takes its words from Philox block `block` onwards. */
    void (*add_noise)(double deviation, uint64_t seed, uint64_t key, uint64_t block, size_t n,
                      const void *x, void *y);
    /* For a view that only flips and shifts, and so moves whole pixels. */
    void (*move)(const gdn_image *image, const gdn_view *view, const void *x, void *y);
    void (*resample)(const gdn_image *image, const gdn_view *view, const void *x, void *y);
} gdn_augment_kernels;

GDN_DECLARE_VARIANTS(gdn_augment_kernels, gdn_augment);

#endif
