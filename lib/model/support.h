/* The distinct columns of some sparse rows, found at a cost that follows their entries. */
#ifndef GDN_MODEL_SUPPORT_H
#define GDN_MODEL_SUPPORT_H

#include "base/handle.h"

/* Column c is list[marks[c] − base] if marks[c] ≥ base. Raising `base` empties the list. */
typedef struct {
    uint32_t *list, *marks;
    uint32_t base;
    size_t count, columns;
} gdn_support;

/* For lists of up to `capacity` of `columns` columns, in memory that `owner` owns. */
gdn_status gdn_support_open(gdn_support *support, void *owner, size_t columns, size_t capacity);

void gdn_support_clear(gdn_support *support);

/* Appends the indices that are not yet listed. */
void gdn_support_add(gdn_support *support, size_t count, const int32_t *indices);

#endif
