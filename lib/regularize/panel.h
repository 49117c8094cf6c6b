/* A term's groups, walked a panel at a time so that rows and columns vectorise alike. A register
 * runs across neighbouring columns, or along one row. Arithmetic is in double, since weights and
 * steps may each span the whole range of float32. */
#ifndef GDN_REGULARIZE_PANEL_H
#define GDN_REGULARIZE_PANEL_H

#include "kernel/wide.h"
#include "regularize/regularizer.h"

enum { PANEL = 32, MOST_SUMS = 3 };

/* Moves x towards 0 by `amount`, which is from 0 to |x|. */
GDN_INLINE vwide wide_shrink(vwide x, vwide amount) {
    return x - (vwide)((vwide_bits)amount | ((vwide_bits)x & INT64_MIN));
}

/* `count` values, up to WIDE, and then zeros. */
GDN_INLINE vwide wide_load(const real *from, size_t count) {
    vnarrow narrow;
    const vreal part = count == WIDE ? (vreal){} : vector_load_part(from, count);
    memcpy(&narrow, count == WIDE ? (const void *)from : &part, sizeof narrow);
    return widen(narrow);
}

GDN_INLINE void wide_store(real *to, vwide v, size_t count) {
    const vnarrow narrow = __builtin_convertvector(v, vnarrow);
    vreal part = {};
    memcpy(count == WIDE ? (void *)to : &part, &narrow, sizeof narrow);
    if (count < WIDE)
        vector_store_part(to, part, count);
}

/* `groups` groups from number `first`, each of `length` weights, in a matrix of `width` columns. */
typedef struct {
    size_t first, groups, length, width;
    bool columns;
} panel;

/* Moves *p, which starts zeroed, on to the term's next panel. */
static inline bool next_panel(const gdn_term *term, panel *p) {
    const size_t width = gdn_term_width(term) ? gdn_term_width(term) : term->count;
    const bool columns = gdn_term_width(term) && term->settings.own[GDN_TERM_BY] == GDN_BY_COLUMN;
    const size_t rows = width ? term->count / width : 0, first = p->first + p->groups;
    const size_t left = (columns ? width : rows) - first;
    *p = (panel){first, gdn_min_size(PANEL, left), columns ? rows : width, width, columns};
    return left > 0;
}

/* A number for each group of a panel. */
typedef union {
    double of[PANEL];
    vwide vectors[PANEL / WIDE];
} per_group;

/* What a pass reads and writes. */
typedef struct {
    const real *z, *steps; /* with no steps, all are `step` */
    double step, alpha, limit;
    real *out;
    per_group x, sums[MOST_SUMS];
} pass;

/* The including file gives the formula of each pass. With x its group's, it adds to the group's
 * sums for `count` weights from i, or writes their outputs. */
GDN_INLINE void formula(int form, const pass *on, size_t i, size_t count, vwide x,
                        vwide sums[MOST_SUMS]);

GDN_INLINE void walk_columns(int form, size_t summed, panel p, const pass *on, per_group *totals) {
    for (size_t row = 0; row < p.length; row++) {
        for (size_t group = 0; group < p.groups; group += WIDE) {
            vwide sums[MOST_SUMS] = {};
            const size_t i = row * p.width + p.first + group;
            if (group + WIDE <= p.groups)
                formula(form, on, i, WIDE, on->x.vectors[group / WIDE], sums);
            else
                formula(form, on, i, (p.groups - group) % WIDE, on->x.vectors[group / WIDE], sums);
            for (size_t k = 0; k < summed; k++)
                totals[k].vectors[group / WIDE] += sums[k];
        }
    }
}

GDN_INLINE void walk_rows(int form, size_t summed, panel p, const pass *on, per_group *totals) {
    for (size_t group = 0; group < p.groups; group++) {
        const vwide x = wide_of(on->x.of[group]);
        const size_t end = (p.first + group + 1) * p.width;
        vwide sums[MOST_SUMS] = {};
        size_t i = end - p.width;
        for (; i + WIDE <= end; i += WIDE)
            formula(form, on, i, WIDE, x, sums);
        if (i < end)
            formula(form, on, i, (end - i) % WIDE, x, sums);
        for (size_t k = 0; k < summed; k++)
            totals[k].of[group] = wide_sum(sums[k]);
    }
}

/* Runs a formula over the panel, and sets the first `summed` of on->sums. */
GDN_INLINE void walk(int form, size_t summed, panel p, pass *on) {
    memset(on->sums, 0, summed * sizeof *on->sums);
    if (p.columns)
        walk_columns(form, summed, p, on, on->sums);
    else
        walk_rows(form, summed, p, on, on->sums);
}

#endif
