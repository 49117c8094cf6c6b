/* Optimizers for the caller's own loop: sgd, momentum, adam, adagrad, rmsprop, lion and smd. Those
 * that PyTorch has follow its equations and defaults.
 *
 * A step reads g once to check it, then updates the weights in one pass, and allocates nothing. A
 * step that is refused (a bad argument; g or Hv not finite, or too large) changes nothing. Results
 * are the same bits at any thread count, and the caller's floating-point flags are kept. */
#ifndef GDN_OPTIMIZER_H
#define GDN_OPTIMIZER_H

#include "regularizer.h"

typedef struct gdn_optimizer gdn_optimizer;

/* Spec: "adam lr=3e-4 clip=1 schedule=cosine period=1000 warmup=100 average=ema". */
GDN_API gdn_status gdn_optimizer_create(gdn_context *context, const char *spec, gdn_dtype dtype,
                                        size_t n, gdn_optimizer **out);
GDN_API void gdn_optimizer_destroy(gdn_optimizer *optimizer);

/* Keys: the spec's, and those of attached regularizers, as "l2.alpha" (set on every l2) or
 * "l2[1].alpha" (the second one attached). Read-only: n, dtype, step, grad_norm (of the latest g,
 * before clipping), lr_effective (the next step's rate: lr times the schedule), accumulated (the
 * weight of the micro-batches that wait). */
GDN_API gdn_status gdn_optimizer_set(gdn_optimizer *optimizer, const char *key, double value);
GDN_API gdn_status gdn_optimizer_get(const gdn_optimizer *optimizer, const char *key,
                                     double *value);

/* Updates w from its gradient g. */
GDN_API gdn_status gdn_optimizer_step(gdn_optimizer *optimizer, gdn_dtype dtype, size_t n, void *w,
                                      const void *g);

/* SMD steps in three calls: copy out v, compute Hv at the same w and on the same batch as g, and
 * step. The plain step fails on SMD, and other rules ignore hv. */
GDN_API gdn_status gdn_optimizer_direction(const gdn_optimizer *optimizer, gdn_dtype dtype,
                                           size_t n, void *v);
GDN_API gdn_status gdn_optimizer_step_hv(gdn_optimizer *optimizer, gdn_dtype dtype, size_t n,
                                         void *w, const void *g, const void *hv);

/* One step, with one clip, on weights that live in `arrays` separate arrays. Laid end to end they
 * are the n weights that ranges refer to. Where g[i] is NULL, that array and its state stay as they
 * are. `hv` is NULL except for SMD. */
GDN_API gdn_status gdn_optimizer_step_arrays(gdn_optimizer *optimizer, gdn_dtype dtype,
                                             size_t arrays, const size_t *lengths, void *const *w,
                                             const void *const *g, const void *const *hv);

/* Gradient accumulation. Each call adds a micro-batch's mean gradient, which counts for `weight`
 * (its number of examples), and the accumulated step is taken on their weighted mean. A micro-batch
 * that is not finite is refused, and the others stay. Setting "accumulated" to 0 drops them all.
 * `hv` is NULL except for SMD, and a NULL g[i] counts as zeros. The first call allocates. */
GDN_API gdn_status gdn_optimizer_accumulate(gdn_optimizer *optimizer, double weight,
                                            gdn_dtype dtype, size_t n, const void *g,
                                            const void *hv);
GDN_API gdn_status gdn_optimizer_accumulate_arrays(gdn_optimizer *optimizer, double weight,
                                                   gdn_dtype dtype, size_t arrays,
                                                   const size_t *lengths, const void *const *g,
                                                   const void *const *hv);
GDN_API gdn_status gdn_optimizer_step_accumulated(gdn_optimizer *optimizer, gdn_dtype dtype,
                                                  size_t n, void *w);
GDN_API gdn_status gdn_optimizer_step_accumulated_arrays(gdn_optimizer *optimizer, gdn_dtype dtype,
                                                         size_t arrays, const size_t *lengths,
                                                         void *const *w);

/* Attaches a copy of the regularizer to `count` weights from `first`. The same kind twice on one
 * weight fails, so that a resumed run cannot double its decay. */
GDN_API gdn_status gdn_optimizer_regularize(gdn_optimizer *optimizer,
                                            const gdn_regularizer *regularizer, size_t first,
                                            size_t count);

/* The sum of the attached penalties at w. */
GDN_API gdn_status gdn_optimizer_penalty(const gdn_optimizer *optimizer, gdn_dtype dtype, size_t n,
                                         const void *w, double *value);

/* Gives a range its own settings, "lr_scale=0.1" or "frozen=1", in place of any that it had. Frozen
 * weights and their state do not change, and their gradient is not read. */
GDN_API gdn_status gdn_optimizer_group(gdn_optimizer *optimizer, const char *spec, size_t first,
                                       size_t count);

/* Under "schedule=plateau": reports a loss, such as each epoch's validation loss. */
GDN_API gdn_status gdn_optimizer_observe(gdn_optimizer *optimizer, double loss);

/* State by name, n values each: "velocity" (momentum), "m", "v", "v_max" (adam), "sum" (adagrad),
 * "v", "m", "velocity" (rmsprop), "m" (lion), "gain", "v", "root", "force" (smd), "average" under
 * averaging, and "weights" if it holds them. The name of array `index` is NULL past the last. A
 * reset with a NULL name resets all in the range but the weights. The step count is one for all,
 * and goes on. */
GDN_API const char *gdn_optimizer_state_name(const gdn_optimizer *optimizer, size_t index);
GDN_API gdn_status gdn_optimizer_read_state(const gdn_optimizer *optimizer, const char *name,
                                            size_t first, gdn_dtype dtype, size_t count,
                                            void *values);
GDN_API gdn_status gdn_optimizer_write_state(gdn_optimizer *optimizer, const char *name,
                                             size_t first, gdn_dtype dtype, size_t count,
                                             const void *values);
GDN_API gdn_status gdn_optimizer_reset_state(gdn_optimizer *optimizer, const char *name,
                                             size_t first, size_t count);

/* Follows a table that grows or is pruned. The old_rows × width weights from `first` become
 * new_rows × width, and n changes with them. New row r takes the state of old row source[r], or
 * fresh state (and held weights of 0) where that is −1. A group or regularizer must cover all of
 * the table or none of it. */
GDN_API gdn_status gdn_optimizer_remap(gdn_optimizer *optimizer, size_t first, size_t width,
                                       size_t old_rows, size_t new_rows, const int64_t *source);

/* Saves the settings, groups, regularizers, state and any held weights, so that a loaded optimizer
 * goes on with the same bits. To keep your own weights in the same file, see archive.h. */
GDN_API gdn_status gdn_optimizer_save(const gdn_optimizer *optimizer, const char *path);
GDN_API gdn_status gdn_optimizer_load(gdn_context *context, const char *path, gdn_optimizer **out);

/* Sparse gradients.
 *
 * A step that costs only its non-zeros has to put off the penalties of the other weights. So that
 * a stale weight cannot be read, the optimizer holds the weights, as rows of `width` (1 for single
 * weights), and every read gives them caught up. Dense steps then fail. The spec says what a step
 * means for the rows that it does not name:
 *   sparse=exact   the default: the dense result, at sparse cost. It is for sgd, and with no
 *                  regularizer for adagrad and for smd with normalize=0 guard=0 lambda=1.
 *   sparse=lazy    their state stands still, and the l1 and l2 of the steps that they sat out are
 *                  charged when they next have a gradient.
 *   sparse=dense   the dense result, at dense cost, with any rule and regularizer.
 * The first two take l1, l2, weight_decay, max_norm with the rows as its groups, and a scalar box
 * around 0; exact also takes group_l1 on the rows. What a mode cannot honour is refused.
 * Holding again replaces the weights. Ranges must begin and end between rows. */
GDN_API gdn_status gdn_optimizer_hold(gdn_optimizer *optimizer, size_t width, gdn_dtype dtype,
                                      size_t n, const void *w);

/* Copies out `count` listed rows, n = count × width values, of "weights" or of a state array. With
 * rows NULL, the first `count`. */
GDN_API gdn_status gdn_optimizer_read_rows(const gdn_optimizer *optimizer, const char *name,
                                           size_t count, const size_t *rows, gdn_dtype dtype,
                                           size_t n, void *values);

/* Steps on the gradient of `count` listed rows, n = count × width values. Repeated rows add up.
 * `hv` is NULL except for SMD. */
GDN_API gdn_status gdn_optimizer_step_sparse(gdn_optimizer *optimizer, size_t count,
                                             const size_t *rows, gdn_dtype dtype, size_t n,
                                             const void *g, const void *hv);

#endif
