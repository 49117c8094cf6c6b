/* C ← S + A B, for the shapes of training: one side is a batch, and half of A may be zeros.
 *
 * B is cut into panels that fit the first-level cache, and all of A's rows run against each panel
 * in turn. A is read where it lies, since packing it as well would not repay a small batch. A
 * sample of each factor decides between tiles and lines (product_blocks.h), and between C and Cᵀ =
 * Bᵀ Aᵀ. */
#include "kernel/large_product.h"
#include "kernel/product_blocks.h"
#include "kernel/row_products.h"

/* A panel is 512 to 640 registers: 32 to 40 KB at the widest. Lines that are too wide for that at
 * their full depth take half of it. */
enum { TILE_DEPTH = 128, DEEP_LINE_VECTORS = 10, PANEL_VECTORS = DEEP_LINE_VECTORS * LINE_DEPTH };

enum { FEWEST_ROWS_TO_PACK = 16, STREAMING_DEPTH = 32 };

static const gdn_isa own_isa = VECTOR_BYTES == 64   ? GDN_ISA_AVX512
                               : VECTOR_BYTES == 32 ? GDN_ISA_AVX2
                                                    : GDN_ISA_BASELINE;

GDN_INLINE const real *element(gdn_matrix m, size_t i, size_t j) {
    return (const real *)m.data + (m.transposed ? j * m.stride + i : i * m.stride + j);
}

/* The width, of at most `most` registers, that cuts `columns` into the fewest equal parts. */
GDN_INLINE size_t even_width(size_t columns, size_t most) {
    const size_t vectors = vectors_for(columns), parts = (vectors + most - 1) / most;
    return (parts == 1 ? vectors : (vectors + parts - 1) / parts) * LANES;
}

static void pack(const block *part, size_t width, real *panel) {
    const block from = *part;
    for (size_t k = 0; k < from.depth; k++)
        for (size_t j = 0; j < from.columns; j += LANES)
            vector_store(panel + k * width + j,
                         vector_load_up_to(from.b + k * from.b_stride + j, from.columns - j));
}

static void pack_transposed(const block *part, size_t width, real *panel) {
    const block from = *part;
    for (size_t j = 0; j < from.columns; j += LANES) {
        for (size_t k = 0; k < from.depth; k += LANES) {
            vreal square[LANES];
            GDN_UNROLL
            for (size_t i = 0; i < LANES; i++) {
                const real *column = from.b + gdn_min_size(j + i, from.columns - 1) * from.b_stride;
                square[i] = vector_load_up_to(column + k, from.depth - k);
            }
            vector_transpose(square);
            GDN_UNROLL
            for (size_t i = 0; i < LANES; i++)
                vector_store(panel + (k + i) * width + j, square[i]);
        }
    }
}

/* Copies a block's B into the panel, unless it serves as well where it is. */
GDN_INLINE void ready_panel(block *part, bool transposed, bool skipping, real *panel) {
    const size_t width = vectors_for(part->columns) * LANES;
    if (!transposed && part->columns == width) {
        if (part->b_stride == width && (uintptr_t)part->b % VECTOR_BYTES == 0)
            return;
        if (!skipping && part->rows < FEWEST_ROWS_TO_PACK)
            return;
    }
    (transposed ? pack_transposed : pack)(part, width, panel);
    part->b = panel;
    part->b_stride = width;
}

/* The block of up to `deep` × `wide` of B from (k, j). */
GDN_INLINE block block_at(const gdn_product *p, size_t k, size_t j, size_t deep, size_t wide) {
    const real *start = k ? p->c : p->start;
    return (block){.rows = p->rows,
                   .columns = gdn_min_size(wide, p->columns - j),
                   .depth = gdn_min_size(deep, p->depth - k),
                   .a = element(p->a, 0, k),
                   .b = element(p->b, k, j),
                   .start = start ? start + j : nullptr,
                   .c = (real *)p->c + j,
                   .a_down = p->a.transposed ? 1 : p->a.stride,
                   .a_across = p->a.transposed ? p->a.stride : 1,
                   .b_stride = p->b.stride,
                   .start_stride = k ? p->stride : p->start_stride,
                   .stride = p->stride};
}

/* Where in B the block after the one at (k, j) lies. */
static gdn_runs following_panel(const gdn_product *p, size_t k, size_t j, size_t deep,
                                size_t wide) {
    const bool across = j + wide < p->columns;
    if (!across && k + deep >= p->depth)
        return (gdn_runs){};
    const block part = block_at(p, across ? k : k + deep, across ? j + wide : 0, deep, wide);
    return p->b.transposed ? (gdn_runs){part.b, nullptr, part.b_stride, part.depth, part.columns}
                           : (gdn_runs){part.b, nullptr, part.b_stride, part.columns, part.depth};
}

static void by_panels(const gdn_product *p, bool skipping) {
    enum { UNCACHED_BYTES = 4 << 20 };
    alignas(64) real panel[PANEL_VECTORS * LANES];
    const size_t wide = skipping ? even_width(p->columns, LINE_VECTORS) : TILE_VECTORS * LANES;
    /* A wide B that is read in place goes a few rows at a time, which the processor can foresee. */
    const bool streaming =
        !skipping && !p->b.transposed && p->rows < FEWEST_ROWS_TO_PACK && p->columns > 2 * wide;
    const size_t line_depth = wide <= DEEP_LINE_VECTORS * LANES ? LINE_DEPTH : LINE_DEPTH / 2;
    const size_t deep = skipping ? line_depth : streaming ? STREAMING_DEPTH : TILE_DEPTH;
    const bool uncached = !streaming && p->depth * p->columns * sizeof(real) > UNCACHED_BYTES;
    lookahead next = {};
    if (p->wanted)
        next = lookahead_of(*p->wanted,
                            p->rows * ((p->depth - 1) / deep + 1) * ((p->columns - 1) / wide + 1));
    for (size_t k = 0; k < p->depth; k += deep) {
        for (size_t j = 0; j < p->columns; j += wide) {
            block part = block_at(p, k, j, deep, wide);
            ready_panel(&part, p->b.transposed, skipping, panel);
            if (uncached)
                next = lookahead_of(following_panel(p, k, j, deep, wide), p->rows);
            (skipping ? lines : tiles)(&part, &next);
        }
    }
}

/* Part of Cᵀ = Bᵀ Aᵀ, in the spare memory: what is `rows` × `columns` of C from (i, j). */
static gdn_product flipped(const gdn_product *p, size_t i, size_t j, size_t rows, size_t columns) {
    return (gdn_product){.rows = columns,
                         .columns = rows,
                         .depth = p->depth,
                         .a = {element(p->b, 0, j), p->b.stride, !p->b.transposed},
                         .b = {element(p->a, i, 0), p->a.stride, !p->a.transposed},
                         .c = p->spare,
                         .stride = GDN_SPARE_ROW_BYTES / sizeof(real)};
}

/* C from (i, j) ← S + the transpose of what `part` worked out. */
static void flip_back(gdn_product p, size_t i, size_t j, gdn_product part) {
    for (size_t down = 0; down < part.columns; down += LANES) {
        for (size_t across = 0; across < part.rows; across += LANES) {
            vreal square[LANES];
            GDN_UNROLL
            for (size_t r = 0; r < LANES; r++)
                square[r] = vector_load((const real *)part.c + (across + r) * part.stride + down);
            vector_transpose(square);
            const size_t count = part.rows - across, column = j + across;
            GDN_UNROLL
            for (size_t r = 0; r < LANES; r++) {
                const size_t row = i + down + r;
                if (down + r >= part.columns)
                    continue;
                if (p.start)
                    square[r] += vector_load_up_to(
                        (const real *)p.start + row * p.start_stride + column, count);
                vector_store_up_to((real *)p.c + row * p.stride + column, square[r], count);
            }
        }
    }
}

static void by_flipping(const gdn_product *p, bool skipping) {
    const size_t tall =
        skipping ? even_width(p->rows, DEEP_LINE_VECTORS) : 2 * TILE_VECTORS * LANES;
    for (size_t i = 0; i < p->rows; i += tall) {
        for (size_t j = 0; j < p->columns; j += GDN_SPARE_ROWS) {
            gdn_product part = flipped(p, i, j, gdn_min_size(tall, p->rows - i),
                                       gdn_min_size(GDN_SPARE_ROWS, p->columns - j));
            const gdn_runs target = {(real *)p->c + i * p->stride + j, nullptr, p->stride,
                                     part.rows, part.columns};
            part.wanted = &target;
            by_panels(&part, skipping);
            flip_back(*p, i, j, part);
        }
    }
}

/* The share of A that is not 0, from short pieces along its diagonal. */
static double density_of(const gdn_product *p) {
    enum { PIECES = 16 };
    const size_t runs = p->a.transposed ? p->depth : p->rows;
    const size_t length = p->a.transposed ? p->rows : p->depth;
    const size_t piece = gdn_min_size(length, LINE_DEPTH);
    int nonzeros = 0;
    for (size_t s = 0; s < PIECES; s++) {
        const real *run = (const real *)p->a.data + runs * s / PIECES * p->a.stride;
        nonzeros +=
            __builtin_popcountll(nonzeros_along(run + (length - piece) * s / (PIECES - 1), piece));
    }
    return nonzeros / (double)(PIECES * piece);
}

/* Costs are in multiply-adds of a register at a tile's pace. The factors are measured. */
typedef struct {
    bool skipping;
    double cost;
} plan;

static plan plan_for(const gdn_product *p) {
    enum { FEWEST_ROWS = 8, FEWEST_VECTORS = 4, SHALLOWEST = 16, CHAINS_TO_HIDE_LATENCY = 8 };
    const size_t vectors = vectors_for(p->columns);
    const double elements = (double)(p->rows * p->depth);
    const plan tiled = {false, elements * (vectors == 1 ? 1.4 : (double)vectors)};
    if (p->rows < FEWEST_ROWS || vectors <= FEWEST_VECTORS || p->depth < SHALLOWEST)
        return tiled;
    const double width = (double)gdn_max_size(vectors, CHAINS_TO_HIDE_LATENCY);
    const plan lined = {true, elements * width * (0.17 + 1.25 * density_of(p))};
    return lined.cost < tiled.cost ? lined : tiled;
}

static void by_plan(const gdn_product *p) {
    enum { FLIP_COST = 8 }; /* for each register of C */
    const plan direct = plan_for(p);
    if (p->spare && p->depth > FLIP_COST) {
        const gdn_product whole = flipped(p, 0, 0, p->rows, p->columns);
        const plan flip = plan_for(&whole);
        if (flip.cost + (double)(FLIP_COST * p->rows * vectors_for(p->columns)) < direct.cost) {
            by_flipping(p, flip.skipping);
            return;
        }
    }
    if (!direct.skipping && gdn_blis_suits(p->rows, p->columns, p->depth))
        gdn_blis_multiply(own_isa, REAL_DTYPE, p);
    else
        by_panels(p, direct.skipping);
}

/* C is one vector: the product of x and m, whose rows run along it or across it. */
static void by_rows(const gdn_product *p, const real *x, gdn_matrix m, bool along, bool repeating) {
    const size_t length = p->rows * p->columns;
    row_result result = {p->start, p->c};
    if (repeating) {
        for (size_t i = 0; i < length; i++)
            result.to[i] = *result.start;
        result.start = result.to;
    }
    if (along)
        combine_rows(x, (row_matrix){m.data, p->depth, length, m.stride}, result);
    else
        dot_rows((row_matrix){m.data, length, p->depth, m.stride}, x, true, result);
}

static void multiply(const gdn_product *p) {
    const bool row = p->rows == 1 && (!p->a.transposed || p->a.stride == 1);
    const bool column = p->columns == 1 && (p->b.transposed || p->b.stride == 1) && p->stride == 1;
    if (row)
        by_rows(p, p->a.data, p->b, !p->b.transposed, false);
    else if (column && p->start_stride <= 1)
        by_rows(p, p->b.data, p->a, p->a.transposed, p->start && p->start_stride == 0);
    else
        by_plan(p);
}

const gdn_product_kernels GDN_VARIANT(gdn_product) = {multiply};
