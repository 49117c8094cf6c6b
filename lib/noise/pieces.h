/* Walking weights that live in many arrays, a piece at a time, in blocks on the context's threads.
 * One flat array is the case of a single one. */
#ifndef GDN_NOISE_PIECES_H
#define GDN_NOISE_PIECES_H

#include "kernel/vector.h"

/* The caller's arrays. Both lists share the lengths. A list, or an array in it, may be NULL. */
typedef struct {
    gdn_dtype dtype;
    size_t count;
    const size_t *lengths;
    const void *const *w, *const *g;
} gdn_layout;

/* A run of weights within one block, one array and one part. Zeros stand in for a NULL array. */
typedef struct {
    size_t first, count;
    size_t part;
    size_t slot; /* block + part: one for each pair that meets, so it can index partial sums */
    const void *w, *g;
} gdn_layout_piece;

/* Parts are consecutive ranges: part p ends before ends[p], and the last one at n. */
typedef struct {
    size_t count;
    const size_t *ends;
} gdn_parts;

/* Laid end to end, the arrays have the type and length that the handle, a `noun`, was made for. */
gdn_status gdn_layout_check(const gdn_layout *layout, const char *noun, gdn_dtype dtype, size_t n);

/* Says why a sum over one of the two lists came out too large or not finite. */
gdn_status gdn_layout_refuse(const gdn_layout *layout, const void *const *list, const char *name);

/* Calls `visit` on every piece, with subnormals flushed. The pieces of a slot come in order, on one
 * thread, and do not depend on the number of threads. */
typedef void (*gdn_layout_piece_fn)(void *job, const gdn_layout_piece *piece);
gdn_status gdn_layout_walk(gdn_context *context, const gdn_layout *layout, gdn_parts parts,
                           gdn_layout_piece_fn visit, void *job);

#endif
