#include "kernel/lanes.h"
#include "kernel/product.h"
#include "kernel/vector.h"

#ifndef LV
#define LV 8
#endif
#ifndef LD
#define LD 64
#endif
#ifndef TD
#define TD 128
#endif
#ifndef PACK
#define PACK 16
#endif
#ifndef DENS
#define DENS 65
#endif
enum {
    TILE_VECTORS = VECTOR_BYTES == 64 ? 4 : 2,
    TILE_DEPTH = TD,
    LINE_VECTORS = LV,
    LINE_DEPTH = LD,
    CACHE_LINE = 64 / sizeof(real)
};

/* A product whose B is one panel, in whole registers. */
typedef struct {
    size_t rows, columns, depth;
    const real *a, *b, *start;
    real *c;
    size_t a_down, a_across, b_stride, start_stride, stride;
} block;

/* The part of B that comes next. */
typedef struct {
    const real *from;
    size_t stride, length, runs;
} lookahead;

GDN_INLINE void fetch_runs(lookahead *next, size_t runs) {
    for (; runs > 0 && next->runs > 0; runs--, next->runs--, next->from += next->stride)
        for (size_t j = 0; j < next->length; j += CACHE_LINE)
            __builtin_prefetch(next->from + j, 0, 2);
}

GDN_INLINE void load_sums(const block *part, size_t row, int vectors, vreal *sums) {
    const size_t last = part->columns - (size_t)(vectors - 1) * LANES;
    if (!part->start) {
        GDN_UNROLL
        for (int v = 0; v < vectors; v++)
            sums[v] = (vreal){0};
        return;
    }
    const real *from = part->start + row * part->start_stride;
    GDN_UNROLL
    for (int v = 0; v < vectors; v++)
        sums[v] = vector_load_up_to(from + v * LANES, v < vectors - 1 ? LANES : last);
}

GDN_INLINE void store_sums(const block *part, size_t row, int vectors, const vreal *sums) {
    const size_t last = part->columns - (size_t)(vectors - 1) * LANES;
    real *to = part->c + row * part->stride;
    GDN_UNROLL
    for (int v = 0; v < vectors; v++)
        vector_store_up_to(to + v * LANES, sums[v], v < vectors - 1 ? LANES : last);
}

GDN_INLINE void tile(const block *part, size_t row, int rows, int vectors) {
    vreal sums[8][TILE_VECTORS];
    GDN_UNROLL
    for (int r = 0; r < rows; r++)
        load_sums(part, row + r, vectors, sums[r]);
    const real *a = part->a + row * part->a_down, *b = part->b;
    for (size_t k = part->depth; k > 0; k--, a += part->a_across, b += part->b_stride) {
        GDN_UNROLL
        for (int r = 0; r < rows; r++) {
            const vreal factor = vector_of(a[r * part->a_down]);
            GDN_UNROLL
            for (int v = 0; v < vectors; v++)
                sums[r][v] = vector_multiply_add(factor, vector_load(b + v * LANES), sums[r][v]);
        }
    }
    GDN_UNROLL
    for (int r = 0; r < rows; r++)
        store_sums(part, row + r, vectors, sums[r]);
}

GDN_INLINE void tiles_of(const block *shared, lookahead next, int vectors) {
    const block own = *shared, *part = &own;
    const int tall = vectors == TILE_VECTORS ? 6 : 8;
    const size_t runs = next.runs ? next.runs * tall / part->rows + 1 : 0;
    size_t row = 0;
    for (; row + tall <= part->rows && part->rows - row != (size_t)tall + 2; row += tall) {
        fetch_runs(&next, runs);
        tile(part, row, tall, vectors);
    }
    for (; row + 4 <= part->rows; row += 4) {
        fetch_runs(&next, runs);
        tile(part, row, 4, vectors);
    }
    for (; row + 2 <= part->rows; row += 2)
        tile(part, row, 2, vectors);
    if (row < part->rows)
        tile(part, row, 1, vectors);
}

static void tiles(const block *part, lookahead next) {
    GDN_UNROLL
    for (int vectors = 1; vectors <= TILE_VECTORS; vectors++)
        if ((part->columns + LANES - 1) / LANES == (size_t)vectors)
            tiles_of(part, next, vectors);
}

GDN_INLINE uint64_t nonzeros_along(const real *a, size_t depth) {
    uint64_t bits = 0;
    for (size_t k = 0; k < depth; k += LANES)
        bits |= vector_nonzeros(vector_load_up_to(a + k, depth - k)) << k;
    return bits;
}

static void find_nonzeros(const block *part, size_t row, size_t count, uint64_t found[LANES]) {
    const real *a = part->a + row * part->a_down;
    if (part->a_across == 1) {
        for (size_t r = 0; r < count; r++)
            found[r] = nonzeros_along(a + r * part->a_down, part->depth);
        return;
    }
    typedef uint32_t vhalves __attribute__((vector_size(LANES * 4)));
    vhalves halves[2];
    for (size_t half = 0; half < 2; half++) {
        vhalves bits = {0};
        for (size_t k = gdn_min_size(part->depth, 32 * half + 32); k-- > 32 * half;)
            bits = bits + bits -
                   __builtin_convertvector(vector_load_up_to(a + k * part->a_across, count) != 0,
                                           vhalves);
        halves[half] = bits;
    }
    for (size_t r = 0; r < LANES; r++)
        found[r] = (uint64_t)halves[1][r] << 32 | halves[0][r];
}

GDN_INLINE void line(const block *part, size_t row, uint64_t nonzeros, int vectors, size_t last) {
    vreal sums[LINE_VECTORS];
    load_sums(part, row, vectors, sums);
    const real *a = part->a + row * part->a_down;
    for (; nonzeros; nonzeros &= nonzeros - 1) {
        const size_t k = (size_t)__builtin_ctzll(nonzeros);
        const vreal factor = vector_of(a[k * part->a_across]);
        const real *b = part->b + k * part->b_stride;
        GDN_UNROLL
        for (int v = 0; v < vectors; v++)
            sums[v] = vector_multiply_add(
                factor, vector_load_up_to(b + v * LANES, v < vectors - 1 ? LANES : last), sums[v]);
    }
    store_sums(part, row, vectors, sums);
}

GDN_INLINE void lines_of(const block *shared, lookahead next, int vectors) {
    const block own = *shared, *part = &own;
    const size_t last = part->columns - (size_t)(vectors - 1) * LANES;
    const size_t runs = next.runs ? next.runs / part->rows + 1 : 0;
    for (size_t row = 0; row < part->rows; row += LANES) {
        const size_t count = gdn_min_size(LANES, part->rows - row);
        uint64_t nonzeros[LANES];
        find_nonzeros(shared, row, count, nonzeros);
        for (size_t r = 0; r < count; r++) {
            fetch_runs(&next, runs);
            line(part, row + r, nonzeros[r], vectors, last);
        }
    }
}

static void lines(const block *part, lookahead next) {
    GDN_UNROLL
    for (int vectors = 1; vectors <= LINE_VECTORS; vectors++)
        if ((part->columns + LANES - 1) / LANES == (size_t)vectors)
            lines_of(part, next, vectors);
}

GDN_INLINE const real *element(gdn_matrix m, size_t i, size_t j) {
    return (const real *)m.data + (m.transposed ? j * m.stride + i : i * m.stride + j);
}

static void pack(const real *from, size_t stride, size_t depth, size_t columns, size_t width,
                 real *panel) {
    for (size_t k = 0; k < depth; k++)
        for (size_t j = 0; j < columns; j += LANES)
            vector_store(panel + k * width + j,
                         vector_load_up_to(from + k * stride + j, columns - j));
}

static void pack_transposed(const real *from, size_t stride, size_t depth, size_t columns,
                            size_t width, real *panel) {
    for (size_t j = 0; j < columns; j += LANES) {
        for (size_t k = 0; k < depth; k += LANES) {
            vreal square[LANES];
            GDN_UNROLL
            for (size_t i = 0; i < LANES; i++)
                square[i] = vector_load_up_to(from + gdn_min_size(j + i, columns - 1) * stride + k,
                                              depth - k);
            vector_transpose(square);
            GDN_UNROLL
            for (size_t i = 0; i < LANES; i++)
                vector_store(panel + (k + i) * width + j, square[i]);
        }
    }
}

static void by_panels(const gdn_product *p, bool skipping) {
    _Alignas(64) real panel[LINE_DEPTH * LINE_VECTORS * LANES > TD * TILE_VECTORS * LANES
                                ? LINE_DEPTH * LINE_VECTORS * LANES
                                : TD * TILE_VECTORS * LANES];
    const size_t deep = skipping ? LINE_DEPTH : TILE_DEPTH;
    const size_t wide = (skipping ? LINE_VECTORS : TILE_VECTORS) * LANES;
    for (size_t k = 0; k < p->depth; k += deep) {
        for (size_t j = 0; j < p->columns; j += wide) {
            const real *start = k ? p->c : p->start;
            block part = {.rows = p->rows,
                          .columns = gdn_min_size(wide, p->columns - j),
                          .depth = gdn_min_size(deep, p->depth - k),
                          .a = element(p->a, 0, k),
                          .b = element(p->b, k, j),
                          .start = start ? start + j : NULL,
                          .c = (real *)p->c + j,
                          .a_down = p->a.transposed ? 1 : p->a.stride,
                          .a_across = p->a.transposed ? p->a.stride : 1,
                          .b_stride = p->b.stride,
                          .start_stride = k ? p->stride : p->start_stride,
                          .stride = p->stride};
            if (p->b.transposed || p->rows >= PACK || (!skipping && part.columns % LANES)) {
                const size_t width = (part.columns + LANES - 1) / LANES * LANES;
                (p->b.transposed ? pack_transposed : pack)(part.b, part.b_stride, part.depth,
                                                           part.columns, width, panel);
                part.b = panel;
                part.b_stride = width;
            }
            lookahead next = {0};
            const size_t next_j = j + wide < p->columns ? j + wide : 0,
                         next_k = next_j ? k : k + deep;
#ifndef NOPF
            if (next_k < p->depth && p->rows > 1) {
                const size_t down = gdn_min_size(deep, p->depth - next_k),
                             across = gdn_min_size(wide, p->columns - next_j);
                next =
                    (lookahead){element(p->b, next_k, next_j), p->b.stride,
                                p->b.transposed ? down : across, p->b.transposed ? across : down};
            }
#endif
            (skipping ? lines : tiles)(&part, next);
        }
    }
}

/* c[i·step] ← start[i·start_step] + x · (row i of m), for a product that is one row or column. */
static void dots(size_t count, size_t depth, const real *x, gdn_matrix m, const real *start,
                 size_t start_step, real *c, size_t step) {
    enum { GROUP = 4 };
    for (size_t i = 0; i < count; i += GROUP) {
        vreal sums[GROUP] = {{0}};
        for (size_t k = 0; k < depth; k += LANES) {
            const vreal factor = vector_load_up_to(x + k, depth - k);
            GDN_UNROLL
            for (size_t g = 0; g < GROUP; g++) {
                const real *row = (const real *)m.data + gdn_min_size(i + g, count - 1) * m.stride;
                sums[g] =
                    vector_multiply_add(factor, vector_load_up_to(row + k, depth - k), sums[g]);
            }
        }
        GDN_UNROLL
        for (size_t g = 0; g < GROUP; g++)
            if (i + g < count)
                c[(i + g) * step] = vector_sum(sums[g]) + (start ? start[(i + g) * start_step] : 0);
    }
}

static bool mostly_zero(const gdn_product *p) {
    enum { SAMPLES = 16 };
    const size_t runs = p->a.transposed ? p->depth : p->rows,
                 length = p->a.transposed ? p->rows : p->depth;
    const size_t piece = gdn_min_size(length, 64);
    size_t nonzeros = 0;
    for (size_t s = 0; s < SAMPLES; s++) {
        const real *a = (const real *)p->a.data + runs * s / SAMPLES * p->a.stride +
                        (length - piece) * s / (SAMPLES - 1);
        nonzeros += (size_t)__builtin_popcountll(nonzeros_along(a, piece));
    }
    return 100 * nonzeros < DENS * SAMPLES * piece;
}

static void multiply(const gdn_product *p) {
    const bool column = p->columns == 1 && (p->b.transposed || p->b.stride == 1);
    if (p->rows == 1 && p->b.transposed && !p->a.transposed)
        dots(p->columns, p->depth, p->a.data, p->b, p->start, 1, p->c, 1);
    else if (column && !p->a.transposed)
        dots(p->rows, p->depth, p->b.data, p->a, p->start, p->start_stride, p->c, p->stride);
    else if (column && p->stride == 1 && (!p->start || p->start_stride == 1))
        by_panels(&(gdn_product){1,
                                 p->rows,
                                 p->depth,
                                 {p->b.data, p->depth, false},
                                 {p->a.data, p->a.stride, false},
                                 p->c,
                                 p->rows,
                                 p->start,
                                 p->rows},
                  true);
    else
        by_panels(p, p->rows == 1 || (p->columns > 4 * LANES && p->depth >= 16 && mostly_zero(p)));
}

const gdn_product_kernels GDN_VARIANT(gdn_product) = {multiply};
