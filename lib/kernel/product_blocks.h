/* The inner loops of a matrix product, for product_kernel.c. Each holds part of C in registers
 * while it runs down the depth, adding (an element of A) × (a row of B).
 *
 *     a tile    several rows of C, a few registers wide: one load serves many multiply-adds
 *     a line    one row of C, many registers wide: it passes over that row's zeros in A */
#ifndef GDN_KERNEL_PRODUCT_BLOCKS_H
#define GDN_KERNEL_PRODUCT_BLOCKS_H

#include "kernel/lanes.h"
#include "kernel/product.h"
#include "kernel/vector.h"

/* Widths are in registers, of which AVX-512 has 32 and the rest at least 16. A line's depth is the
 * bits of a mask. */
enum {
    TILE_VECTORS = VECTOR_BYTES == 64 ? 4 : 2,
    LINE_VECTORS = VECTOR_BYTES == 64 ? 16 : 10,
    LINE_DEPTH = MASK_BITS
};

/* A product whose B is at most one tile or line wide. */
typedef struct {
    size_t rows, columns, depth;
    const real *a, *b, *start;
    real *c;
    size_t a_down, a_across, b_stride, start_stride, stride;
} block;

GDN_INLINE size_t vectors_for(size_t columns) {
    return (columns + LANES - 1) / LANES;
}

/* Prefetches some runs a few cache lines at a time, since a burst would stall the arithmetic. */
typedef struct {
    gdn_runs runs;
    size_t pace; /* in bytes, for each row of a block */
    size_t begun;
    uintptr_t at, end;
} lookahead;

/* Gets through the runs in about `rows` rows of blocks. */
GDN_INLINE lookahead lookahead_of(gdn_runs runs, size_t rows) {
    return (lookahead){runs,
                       .pace = runs.count * (runs.length * sizeof(real) + CACHE_LINE) / rows + 1};
}

GDN_INLINE void look_ahead(lookahead *next, size_t rows) {
    for (size_t bytes = 0; bytes < rows * next->pace; bytes += CACHE_LINE) {
        if (next->at >= next->end) {
            const gdn_runs *runs = &next->runs;
            if (next->begun == runs->count) {
                next->pace = 0;
                return;
            }
            const size_t i = next->begun++;
            const real *run =
                (const real *)runs->data + (runs->list ? runs->list[i] : i) * runs->stride;
            next->at = (uintptr_t)run / CACHE_LINE * CACHE_LINE;
            next->end = (uintptr_t)(run + runs->length);
        }
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie before the array */
        __builtin_prefetch((const void *)next->at, 0, 2);
        next->at += CACHE_LINE;
    }
}

GDN_INLINE void load_sums(const block *part, size_t row, size_t vectors, vreal *sums) {
    if (!part->start) {
        GDN_UNROLL
        for (size_t v = 0; v < vectors; v++)
            sums[v] = (vreal){};
        return;
    }
    const real *from = part->start + row * part->start_stride;
    GDN_UNROLL
    for (size_t v = 0; v < vectors; v++)
        sums[v] = vector_load_up_to(from + v * LANES,
                                    v + 1 < vectors ? LANES : part->columns - v * LANES);
}

GDN_INLINE void store_sums(const block *part, size_t row, size_t vectors, const vreal *sums) {
    real *to = part->c + row * part->stride;
    GDN_UNROLL
    for (size_t v = 0; v < vectors; v++)
        vector_store_up_to(to + v * LANES, sums[v],
                           v + 1 < vectors ? LANES : part->columns - v * LANES);
}

GDN_INLINE void tile(const block *part, size_t row, size_t rows, size_t vectors) {
    vreal sums[8][TILE_VECTORS];
    GDN_UNROLL
    for (size_t r = 0; r < rows; r++)
        load_sums(part, row + r, vectors, sums[r]);
    const real *a = part->a + row * part->a_down;
    for (size_t k = 0; k < part->depth; k++) {
        const real *factors = a + k * part->a_across, *b = part->b + k * part->b_stride;
        GDN_UNROLL
        for (size_t r = 0; r < rows; r++) {
            const vreal factor = vector_of(factors[r * part->a_down]);
            GDN_UNROLL
            for (size_t v = 0; v < vectors; v++)
                sums[r][v] = vector_multiply_add(factor, vector_load(b + v * LANES), sums[r][v]);
        }
    }
    GDN_UNROLL
    for (size_t r = 0; r < rows; r++)
        store_sums(part, row + r, vectors, sums[r]);
}

GDN_INLINE void tiles_of(block part, lookahead *next, size_t vectors) {
    const size_t tall = vectors == TILE_VECTORS ? 6 : 8;
    size_t row = 0;
    /* Eight rows go better as four and four than as six and two. */
    for (; row + tall <= part.rows && (tall == 8 || row + 8 != part.rows); row += tall) {
        look_ahead(next, tall);
        tile(&part, row, tall, vectors);
    }
    look_ahead(next, part.rows - row);
    for (; row + 4 <= part.rows; row += 4)
        tile(&part, row, 4, vectors);
    if (row + 3 == part.rows)
        tile(&part, row, 3, vectors);
    else if (row + 2 == part.rows)
        tile(&part, row, 2, vectors);
    else if (row < part.rows)
        tile(&part, row, 1, vectors);
}

/* B's rows are whole registers. */
static void tiles(const block *part, lookahead *next) {
    GDN_UNROLL
    for (size_t vectors = 1; vectors <= TILE_VECTORS; vectors++)
        if (vectors_for(part->columns) == vectors)
            tiles_of(*part, next, vectors);
}

/* As nonzeros_along, for `count` rows of a transposed A, which lie side by side. */
GDN_INLINE void nonzeros_down(const real *a, size_t stride, size_t depth, size_t count,
                              uint64_t found[LANES]) {
    typedef uint32_t vhalves [[gnu::vector_size(LANES * 4)]];
    vhalves halves[2];
    for (size_t half = 0; half < 2; half++) {
        vhalves bits = {};
        for (size_t k = gdn_min_size(depth, 32 * half + 32); k-- > 32 * half;)
            bits += bits -
                    __builtin_convertvector(vector_load_up_to(a + k * stride, count) != 0, vhalves);
        halves[half] = bits;
    }
    for (size_t r = 0; r < LANES; r++)
        found[r] = (uint64_t)halves[1][r] << 32 | halves[0][r];
}

/* Adds a[k] × (row k of B), over the k in `nonzeros`. */
GDN_INLINE void line(const block *part, size_t row, uint64_t nonzeros, size_t vectors) {
    if (vectors > LINE_VECTORS)
        return;
    vreal sums[LINE_VECTORS];
    load_sums(part, row, vectors, sums);
    const real *a = part->a + row * part->a_down;
    for (; nonzeros; nonzeros &= nonzeros - 1) {
        const size_t k = (unsigned)__builtin_ctzll(nonzeros);
        const vreal factor = vector_of(a[k * part->a_across]);
        const real *b = part->b + k * vectors * LANES;
        __asm__("" : "+r"(b)); /* one address for all the loads, not an index in each */
        GDN_UNROLL
        for (size_t v = 0; v < vectors; v++)
            sums[v] = vector_multiply_add(factor, vector_load(b + v * LANES), sums[v]);
    }
    store_sums(part, row, vectors, sums);
}

/* A function for each width. Inlined into its callers, a line runs out of integer registers. */
#define EACH_WIDTH(X)                                                                              \
    X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) X(16)
#define DEFINE_LINE(vectors)                                                                       \
    static void line_##vectors(const block *part, size_t row, uint64_t nonzeros) {                 \
        line(part, row, nonzeros, vectors);                                                        \
    }
#define LIST_LINE(vectors) line_##vectors,

EACH_WIDTH(DEFINE_LINE)

typedef void (*line_fn)(const block *part, size_t row, uint64_t nonzeros);
static const line_fn lines_by_width[] = {EACH_WIDTH(LIST_LINE)};

/* B's rows are whole registers, with no gap between them. */
static void lines(const block *part, lookahead *next) {
    const line_fn add_line = lines_by_width[vectors_for(part->columns) - 1];
    if (part->a_across == 1) {
        /* Each mask is found a row early, so that its loads overlap a line's arithmetic. */
        uint64_t coming = nonzeros_along(part->a, part->depth);
        for (size_t row = 0; row < part->rows; row++) {
            const uint64_t nonzeros = coming;
            if (row + 1 < part->rows)
                coming = nonzeros_along(part->a + (row + 1) * part->a_down, part->depth);
            look_ahead(next, 1);
            add_line(part, row, nonzeros);
        }
        return;
    }
    for (size_t row = 0; row < part->rows; row += LANES) {
        const size_t count = gdn_min_size(LANES, part->rows - row);
        uint64_t nonzeros[LANES];
        nonzeros_down(part->a + row, part->a_across, part->depth, count, nonzeros);
        for (size_t r = 0; r < count; r++) {
            look_ahead(next, 1);
            add_line(part, row + r, nonzeros[r]);
        }
    }
}

#endif
