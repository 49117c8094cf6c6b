/* Data augmentation: Gaussian noise on any inputs, and random shifts, flips, rotation and scaling
 * of images. Use it on your own arrays, or give it to a dataset to have it applied in training.
 *
 * As with dropout, nothing is stored: what happens to a row is a pure function of the seed, the key
 * and the row's number. An augment never changes once made. */
#ifndef GDN_AUGMENT_H
#define GDN_AUGMENT_H

#include "context.h"

typedef struct gdn_augment gdn_augment;

/* Spec: "noise=0.1", or "height=32 width=32 channels=3 shift=4 flip=horizontal rotate=15
 * scale=0.1". An image is flipped, rotated and scaled about its centre, and shifted by whole
 * pixels; noise is added last. Rotation and scaling interpolate linearly, and what comes in from
 * outside is `fill`. */
GDN_API gdn_status gdn_augment_create(gdn_context *context, const char *spec, gdn_augment **out);
GDN_API void gdn_augment_destroy(gdn_augment *augment);

/* Keys: the spec's. */
GDN_API gdn_status gdn_augment_get(const gdn_augment *augment, const char *key, double *value);

/* Writes each row of x, with draws of its own, to the same row of y. Both are rows × columns,
 * row-major; for images, columns is height × width × channels. Use a new key for each step. y must
 * not overlap x, except that under noise alone it may be x. */
GDN_API gdn_status gdn_augment_apply(const gdn_augment *augment, uint64_t key, gdn_dtype dtype,
                                     size_t rows, size_t columns, const void *x, void *y);

#endif
