/* Products of a matrix and one vector, for kernel sources. Each element of the matrix is used once,
 * so it is read where it lies, along its rows. */
#ifndef GDN_KERNEL_ROW_PRODUCTS_H
#define GDN_KERNEL_ROW_PRODUCTS_H

#include "kernel/lanes.h"

typedef struct {
    const real *data;
    size_t rows, columns, stride;
} row_matrix;

/* Where a vector goes: to ← start + the product. With `padded`, it may be written in whole
 * registers, which a load that follows at once need not wait for. */
typedef struct {
    const real *start; /* NULL for zeros; may be `to` */
    real *to;
    bool padded;
} row_result;

enum { SHORT_ROW_VECTORS = 4 };

GDN_INLINE vreal result_start(row_result result, size_t at, size_t count) {
    return result.start ? vector_load_up_to(result.start + at, count) : (vreal){};
}

GDN_INLINE void result_store(row_result result, size_t at, size_t count, vreal v) {
    vector_store_up_to(result.to + at, v, result.padded ? LANES : count);
}

/* sums += factor × a row, whose last register has `last` values. */
GDN_INLINE void add_short_row(real factor, const real *row, size_t vectors, size_t last,
                              vreal *sums) {
    GDN_UNROLL
    for (size_t v = 0; v < vectors; v++) {
        const real *from = row + v * LANES;
        sums[v] = vector_multiply_add(
            vector_of(factor), v + 1 < vectors ? vector_load(from) : vector_load_end(from, last),
            sums[v]);
    }
}

/* The sums stay in registers, in several chains so that no multiply-add waits for the last. */
GDN_INLINE void combine_short_rows(const real *x, row_matrix m, size_t vectors, row_result result) {
    enum { MOST_CHAINS = 4 };
    const size_t chains = vectors <= 2 ? MOST_CHAINS : 2, last = m.columns - (vectors - 1) * LANES;
    vreal sums[MOST_CHAINS][SHORT_ROW_VECTORS] = {};
    size_t i = 0;
    for (; i + chains <= m.rows; i += chains) {
        GDN_UNROLL
        for (size_t chain = 0; chain < chains; chain++)
            add_short_row(x[i + chain], m.data + (i + chain) * m.stride, vectors, last,
                          sums[chain]);
    }
    for (; i < m.rows; i++)
        add_short_row(x[i], m.data + i * m.stride, vectors, last, sums[0]);
    GDN_UNROLL
    for (size_t v = 0; v < vectors; v++) {
        const size_t count = v + 1 < vectors ? LANES : last;
        const vreal rest = chains > 2 ? sums[1][v] + (sums[2][v] + sums[3][v]) : sums[1][v];
        result_store(result, v * LANES, count,
                     sums[0][v] + result_start(result, v * LANES, count) + rest);
    }
}

enum { STREAMS = 8 };

GDN_INLINE void add_streams_at(const real *factors, const real *const *rows, size_t at,
                               size_t count, row_result result) {
    vreal sums[2] = {};
    GDN_UNROLL
    for (size_t s = 0; s < STREAMS; s++)
        sums[s % 2] = vector_multiply_add(vector_of(factors[s]),
                                          vector_load_up_to(rows[s] + at, count), sums[s % 2]);
    result_store(result, at, count, sums[0] + sums[1] + result_start(result, at, count));
}

/* A few rows at a time from end to end, as prefetchers like, passing over the zeros of x. */
static inline void combine_long_rows(const real *x, row_matrix m, row_result result) {
    size_t next = 0, first = 0;
    uint64_t nonzeros = 0;
    do {
        real factors[STREAMS];
        const real *rows[STREAMS];
        GDN_UNROLL
        for (size_t s = 0; s < STREAMS; s++) {
            for (; !nonzeros && next < m.rows; next += MASK_BITS) {
                first = next;
                nonzeros = nonzeros_along(x + first, gdn_min_size(MASK_BITS, m.rows - first));
            }
            const size_t i = nonzeros ? first + (unsigned)__builtin_ctzll(nonzeros) : first;
            factors[s] = nonzeros ? x[i] : 0;
            rows[s] = m.data + i * m.stride;
            nonzeros &= nonzeros - 1;
        }
        size_t at = 0;
        for (; at + LANES <= m.columns; at += LANES)
            add_streams_at(factors, rows, at, LANES, result);
        if (at < m.columns)
            add_streams_at(factors, rows, at, m.columns - at, result);
        result.start = result.to;
    } while (nonzeros || next < m.rows);
}

/* xᵀ M */
GDN_INLINE void combine_rows(const real *x, row_matrix m, row_result result) {
    GDN_UNROLL
    for (size_t vectors = 1; vectors <= SHORT_ROW_VECTORS; vectors++) {
        if (m.columns <= vectors * LANES) {
            combine_short_rows(x, m, vectors, result);
            return;
        }
    }
    combine_long_rows(x, m, result);
}

/* Rows that follow each other in memory are one stream, but processors do not foresee it. */
GDN_INLINE void prefetch_stream(const real *at) {
    enum { DISTANCE = 2048 };
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the array */
    __builtin_prefetch((const void *)((uintptr_t)at + DISTANCE));
}

GDN_INLINE real dot(size_t n, const real *x, const real *y) {
    vreal even = {}, odd = {};
    size_t i = 0;
    for (; i + 2 * LANES <= n; i += 2 * LANES) {
        even = vector_multiply_add(vector_load(x + i), vector_load(y + i), even);
        odd = vector_multiply_add(vector_load(x + i + LANES), vector_load(y + i + LANES), odd);
    }
    for (; i < n; i += LANES)
        even = vector_multiply_add(vector_load_up_to(x + i, n - i), vector_load_up_to(y + i, n - i),
                                   even);
    return vector_sum(even + odd);
}

GDN_INLINE void add_dots_at(const real *x, row_matrix m, size_t most, size_t at, size_t count,
                            bool streaming, vreal *sums) {
    const vreal factor = vector_load_end(x + at, count);
    GDN_UNROLL
    for (size_t i = 0; i < most; i++) {
        if (i >= m.rows)
            continue;
        const real *from = m.data + i * m.stride + at;
        if (streaming)
            prefetch_stream(from);
        sums[i] = vector_multiply_add(factor, vector_load_end(from, count), sums[i]);
    }
}

/* Adds x · row i to the lanes of sums[i], for up to `most` rows. */
GDN_INLINE void add_dots(const real *x, row_matrix m, size_t most, bool streaming, vreal *sums) {
    size_t at = 0;
    for (; at + LANES <= m.columns; at += LANES)
        add_dots_at(x, m, most, at, LANES, streaming, sums);
    if (at < m.columns)
        add_dots_at(x, m, most, at, m.columns - at, streaming, sums);
}

/* x · each of up to a register of rows, in its lane. */
GDN_INLINE vreal short_dots(const real *x, row_matrix m, bool streaming) {
    vreal sums[LANES] = {};
    add_dots(x, m, LANES, streaming, sums);
    return vector_sums(sums);
}

/* The same as a few streams, each of which reads several rows in turn. */
static inline vreal long_dots(const real *x, row_matrix m) {
    enum { GROUP = 4 };
    vreal sums[LANES] = {};
    const size_t rows = gdn_min_size(m.rows, LANES), apart = (rows + GROUP - 1) / GROUP;
    for (size_t i = 0; i < apart; i++) {
        const row_matrix group = {m.data + i * m.stride, (rows - i + apart - 1) / apart, m.columns,
                                  apart * m.stride};
        vreal own[GROUP] = {};
        add_dots(x, group, GROUP, true, own);
        GDN_UNROLL
        for (size_t g = 0; g < GROUP; g++)
            if (g < group.rows)
                sums[i + g * apart] = own[g];
    }
    return vector_sums(sums);
}

/* M x. With `streaming`, M is not expected in the cache. */
GDN_INLINE void dot_rows(row_matrix m, const real *x, bool streaming, row_result result) {
    for (size_t i = 0; i < m.rows; i += LANES) {
        const size_t count = m.rows - i;
        const row_matrix rest = {m.data + i * m.stride, count, m.columns, m.stride};
        const row_matrix full = {rest.data, LANES, m.columns, m.stride};
        const vreal dots = m.columns > 2 * SHORT_ROW_VECTORS * LANES ? long_dots(x, rest)
                           : count >= LANES ? short_dots(x, full, streaming)
                                            : short_dots(x, rest, false);
        result_store(result, i, count, dots + result_start(result, i, count));
    }
}

/* 1ᵀ M, where a register may be read past the end of any row. */
GDN_INLINE void sum_rows(row_matrix m, row_result result) {
    if (m.stride == 1) {
        vreal sum = {};
        for (size_t i = 0; i < m.rows; i += LANES)
            sum += vector_load_up_to(m.data + i, m.rows - i);
        *result.to = vector_sum(sum) + (result.start ? *result.start : 0);
        return;
    }
    for (size_t j = 0; j < m.columns; j += LANES) {
        vreal sum = vector_load(m.data + j);
        for (size_t i = 1; i < m.rows; i++)
            sum += vector_load(m.data + i * m.stride + j);
        result_store(result, j, m.columns - j, sum + result_start(result, j, m.columns - j));
    }
}

GDN_INLINE void scale_row(real factor, size_t n, const real *x, real *to) {
    size_t j = 0;
    for (; j + LANES <= n; j += LANES)
        vector_store(to + j, factor * vector_load(x + j));
    if (j < n)
        vector_store_part(to + j, factor * vector_load_part(x + j, n - j), n - j);
}

/* to ← x yᵀ, with no gap between its rows. */
GDN_INLINE void outer_product(size_t rows, const real *x, size_t columns, const real *y, real *to) {
    if (columns == 1) {
        scale_row(*y, rows, x, to);
    } else if (columns > SHORT_ROW_VECTORS * LANES) {
        for (size_t i = 0; i < rows; i++)
            scale_row(x[i], columns, y, to + i * columns);
    } else {
        for (size_t j = 0; j < columns; j += LANES) {
            const vreal part = vector_load_up_to(y + j, columns - j);
            for (size_t i = 0; i < rows; i++)
                vector_store_up_to(to + i * columns + j, x[i] * part, columns - j);
        }
    }
}

/* Rows are loaded a few at a time before any is stored, since a load waits for a partial store that
 * its register overlaps. */
GDN_INLINE void update_short_rows(row_matrix m, real keep, const real *x, vreal y) {
    enum { GROUP = 8 };
    for (size_t first = 0; first < m.rows; first += GROUP) {
        real *rows = (real *)m.data + first * m.stride;
        vreal old[GROUP];
        GDN_UNROLL
        for (size_t i = 0; i < GROUP; i++)
            old[i] = first + i < m.rows ? vector_load_up_to(rows + i * m.stride, m.columns) : y;
        GDN_UNROLL
        for (size_t i = 0; i < GROUP; i++)
            if (first + i < m.rows)
                vector_store_up_to(rows + i * m.stride,
                                   vector_multiply_add(vector_of(x[first + i]), y, keep * old[i]),
                                   m.columns);
    }
}

/* to ← keep·to + factor·x */
GDN_INLINE void update_row(real keep, real factor, size_t n, const real *x, real *to) {
    size_t j = 0;
    for (; j + LANES <= n; j += LANES)
        vector_store(to + j, vector_multiply_add(vector_of(factor), vector_load(x + j),
                                                 keep * vector_load(to + j)));
    if (j < n)
        vector_store_part(to + j,
                          vector_multiply_add(vector_of(factor), vector_load_part(x + j, n - j),
                                              keep * vector_load_part(to + j, n - j)),
                          n - j);
}

/* M ← keep·M + factor·x yᵀ, with no gap between its rows. */
GDN_INLINE void update_matrix(row_matrix m, real keep, real factor, const real *x, const real *y) {
    if (m.columns == 1) {
        update_row(keep, factor * *y, m.rows, x, (real *)m.data);
    } else if (m.columns > SHORT_ROW_VECTORS * LANES) {
        /* Last row first, as the forward pass has left those in the cache. */
        for (size_t i = m.rows; i-- > 0;)
            if (x[i] != 0 || keep != 1)
                update_row(keep, factor * x[i], m.columns, y, (real *)m.data + i * m.stride);
    } else {
        size_t j = 0;
        for (; j + LANES <= m.columns; j += LANES)
            update_short_rows((row_matrix){m.data + j, m.rows, LANES, m.stride}, keep, x,
                              factor * vector_load(y + j));
        if (j < m.columns)
            update_short_rows((row_matrix){m.data + j, m.rows, m.columns - j, m.stride}, keep, x,
                              factor * vector_load_part(y + j, m.columns - j));
    }
}

#endif
