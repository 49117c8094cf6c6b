/* The products of csr.h for one row of X, for kernel sources. */
#ifndef GDN_MODEL_CSR_ROW_H
#define GDN_MODEL_CSR_ROW_H

#include "kernel/lanes.h"
#include "model/csr.h"

/* `marked` and `valued` are constants wherever this is used. */
typedef struct {
    size_t count, known; /* `known` counts on into the rows that follow in order */
    const int32_t *indices;
    const real *values;
    const uint32_t *marks;
    uint32_t base;
    bool marked, valued;
} entries;

GDN_INLINE entries entries_of(const gdn_csr_rows *x, const gdn_support *support, size_t i,
                              bool marked, bool valued) {
    const int64_t *offsets = x->offsets + gdn_csr_row(x, i);
    return (entries){
        .count = (size_t)(offsets[1] - offsets[0]),
        .known = (size_t)((x->rows ? offsets[1] : x->offsets[x->first + x->count]) - offsets[0]),
        .indices = x->indices + offsets[0],
        .values = valued ? (const real *)x->values + offsets[0] : nullptr,
        .marks = marked ? support->marks : nullptr,
        .base = marked ? support->base : 0,
        .marked = marked,
        .valued = valued};
}

GDN_INLINE size_t place_of(entries row, size_t k) {
    return row.marked ? row.marks[row.indices[k]] - row.base : (size_t)row.indices[k];
}

GDN_INLINE real value_of(entries row, size_t k) {
    return row.valued ? row.values[k] : 1;
}

/* Width 1. */

GDN_INLINE real add_term(entries row, size_t k, const real *w, real sum) {
    const real weight = w[place_of(row, k)];
    return row.valued ? multiply_add(row.values[k], weight, sum) : sum + weight;
}

GDN_INLINE real dot_row(entries row, const real *w) {
    real a = 0, b = 0, c = 0, d = 0;
    size_t k = 0;
    for (; k + 4 <= row.count; k += 4) {
        a = add_term(row, k, w, a);
        b = add_term(row, k + 1, w, b);
        c = add_term(row, k + 2, w, c);
        d = add_term(row, k + 3, w, d);
    }
    for (; k < row.count; k++)
        a = add_term(row, k, w, a);
    return (a + b) + (c + d);
}

GDN_INLINE void add_row(entries row, real d, real *g) {
    if (d == 0)
        return;
#pragma GCC unroll 4
    for (size_t k = 0; k < row.count; k++) {
        real *to = g + place_of(row, k);
        *to = row.valued ? multiply_add(row.values[k], d, *to) : *to + d;
    }
}

/* Up to this width, a part of a register would mostly wait for stores to the rows around it. */
enum { NARROW = 4 };

GDN_INLINE void add_narrow(entries row, size_t width, const real *d, real *g) {
    real delta[NARROW];
    for (size_t j = 0; j < NARROW; j++)
        delta[j] = j < width ? d[j] : 0;
    for (size_t k = 0; k < row.count; k++) {
        const real value = value_of(row, k);
        real *to = g + place_of(row, k) * width;
        GDN_UNROLL
        for (size_t j = 0; j < NARROW; j++)
            if (j < width)
                to[j] = multiply_add(value, delta[j], to[j]);
    }
}

/* Greater widths, a panel of columns of W at a time. A panel stays in registers for a whole row. */

enum { PANEL = 2 * LANES };

/* Where `count` is above LANES, `high` ends with the panel, and so may overlap `low`. */
typedef struct {
    vreal low, high;
} panel;

GDN_INLINE panel panel_load(const real *from, size_t count) {
    if (count <= LANES)
        return (panel){vector_load_up_to(from, count), {}};
    return (panel){vector_load(from), vector_load(from + count - LANES)};
}

GDN_INLINE void panel_store(real *to, panel p, size_t count) {
    if (count <= LANES) {
        vector_store_up_to(to, p.low, count);
    } else {
        vector_store(to, p.low);
        vector_store(to + count - LANES, p.high);
    }
}

GDN_INLINE panel panel_multiply_add(real a, panel p, panel sum) {
    return (panel){vector_multiply_add(vector_of(a), p.low, sum.low),
                   vector_multiply_add(vector_of(a), p.high, sum.high)};
}

/* A support's rows were gathered just now, but a whole table's are seldom in cache. */
GDN_INLINE void prefetch_panel(entries row, size_t k, size_t width, const real *w, size_t count) {
    enum { AHEAD = 32 };
    if (!row.marked && count > LANES && k + AHEAD < row.known) {
        const real *ahead = w + place_of(row, k + AHEAD) * width;
        __builtin_prefetch(ahead, 0, 2);
        __builtin_prefetch(ahead + count - 1, 0, 2);
    }
}

GDN_INLINE panel sum_panels(entries row, size_t width, const real *w, size_t count, panel sum) {
    for (size_t k = 0; k < row.count; k++) {
        prefetch_panel(row, k, width, w, count);
        sum = panel_multiply_add(value_of(row, k), panel_load(w + place_of(row, k) * width, count),
                                 sum);
    }
    return sum;
}

/* Neighbouring entries often have neighbouring rows, and a load waits for a partial store whose
 * register overlaps it. Taking entries out of order keeps those waits from forming a chain. */
GDN_INLINE void add_panels(entries row, size_t width, panel d, size_t count, real *g) {
    enum { APART = 2 };
    for (size_t first = 0; first < APART; first++)
        for (size_t k = first; k < row.count; k += APART) {
            prefetch_panel(row, k, width, g, count);
            real *to = g + place_of(row, k) * width;
            panel_store(to, panel_multiply_add(value_of(row, k), d, panel_load(to, count)), count);
        }
}

GDN_INLINE void multiply_row(entries row, gdn_csr_shape shape, const real *w, const real *bias,
                             real *y) {
    if (shape.stride == 1) {
        *y = dot_row(row, w) + (bias ? *bias : 0);
        return;
    }
    if (shape.stride > shape.width)
        vector_store(y + shape.stride - LANES, (vreal){});
    for (size_t j = 0; j < shape.width; j += PANEL) {
        const size_t count = gdn_min_size(PANEL, shape.width - j);
        const panel start = bias ? panel_load(bias + j, count) : (panel){};
        panel_store(y + j, sum_panels(row, shape.width, w + j, count, start), count);
    }
}

GDN_INLINE void accumulate_row(entries row, gdn_csr_shape shape, const real *d, real *g,
                               real *bias) {
    if (shape.stride == 1) {
        add_row(row, *d, g);
        if (bias)
            *bias += *d;
        return;
    }
    if (shape.width <= NARROW) {
        add_narrow(row, shape.width, d, g);
        for (size_t j = 0; bias && j < shape.width; j++)
            bias[j] += d[j];
        return;
    }
    for (size_t j = 0; j < shape.width; j += PANEL) {
        const size_t count = gdn_min_size(PANEL, shape.width - j);
        const panel delta = panel_load(d + j, count);
        add_panels(row, shape.width, delta, count, g + j);
        if (bias)
            panel_store(bias + j, panel_multiply_add(1, delta, panel_load(bias + j, count)), count);
    }
}

#endif
