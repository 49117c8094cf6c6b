#include "model/support.h"

#include <string.h>

gdn_status gdn_support_open(gdn_support *support, void *owner, size_t columns, size_t capacity) {
    *support = (gdn_support){.base = 1, .columns = columns};
    GDN_OWN(owner, support->marks, columns, sizeof *support->marks);
    GDN_OWN(owner, support->list, capacity + 1, sizeof *support->list);
    return GDN_OK;
}

void gdn_support_clear(gdn_support *support) {
    support->base += (uint32_t)support->count;
    support->count = 0;
    if (support->base > UINT32_MAX - support->columns) {
        memset(support->marks, 0, support->columns * sizeof *support->marks);
        support->base = 1;
    }
}

/* Whether a column is new cannot be predicted, so each is written past the list's end, and only
 * the count depends on the answer. */
void gdn_support_add(gdn_support *support, size_t count, const int32_t *indices) {
    uint32_t *restrict marks = support->marks, *restrict list = support->list;
    const uint32_t base = support->base;
    uint32_t listed = (uint32_t)support->count;
    for (size_t k = 0; k < count; k++) {
        const uint32_t column = (uint32_t)indices[k], mark = marks[column], fresh = mark < base;
        marks[column] = mark ^ ((mark ^ (base + listed)) & -fresh);
        list[listed] = column;
        listed += fresh;
    }
    support->count = listed;
}
