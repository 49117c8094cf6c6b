/* Held weights, and steps whose cost follows the rows that they name. */
#ifndef GDN_OPTIMIZE_SPARSE_H
#define GDN_OPTIMIZE_SPARSE_H

#include "optimize/optimizer.h"
#include "optimize/weights.h"

/* Whether the rule, the averaging and the regularizers allow the optimizer's mode, exact or lazy,
 * on rows of this width. The message says what to choose instead. */
gdn_status gdn_sparse_check(const gdn_optimizer *optimizer, size_t width);

/* Whether it could also take these terms, which are of one kind. */
bool gdn_sparse_takes(const gdn_optimizer *optimizer, size_t count, const gdn_term *terms);

/* A range begins and ends between rows. Any does if `width` is 0. */
gdn_status gdn_sparse_check_range(size_t width, size_t first, size_t count);

/* Makes the arrays for holding rows of this width, if the settings allow it. */
gdn_status gdn_optimizer_start_holding(gdn_optimizer *optimizer, size_t width);

/* Gives held weights that have no average yet their own value for one. */
void gdn_sparse_start_average(gdn_optimizer *optimizer);

gdn_table gdn_sparse_table(const gdn_optimizer *optimizer, const gdn_zone *zone);
gdn_pull gdn_sparse_pull(const gdn_optimizer *optimizer, const gdn_zone *zone);

/* Copies out `count` held weights from `first`, whole rows, or their average, caught up. */
void gdn_sparse_read(const gdn_optimizer *optimizer, bool average, size_t first, size_t count,
                     void *values);

/* Brings all stored weights up to date, if any work is put off, ahead of a change to the weights
 * from `first` up to `end` or to their settings. Those then owe nothing. */
void gdn_sparse_restart(gdn_optimizer *optimizer, size_t first, size_t end);

/* A step is these two calls, on an optimizer that defers. The first fills arrays->compact with the
 * caught-up weights and the state of rows that are listed once each; the list must last until the
 * second. Until that succeeds, nothing has changed. */
gdn_status gdn_sparse_gather(gdn_optimizer *optimizer, size_t count, const uint32_t *rows);
gdn_status gdn_sparse_step(gdn_optimizer *optimizer, const void *g, const void *hv);

#endif
