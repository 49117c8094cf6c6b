/* Matrix products against the triple loop. Values are small whole numbers, so sums are exact. */
#include "kernel/large_product.h"
#include "support/support.h"

typedef struct {
    size_t rows, columns, depth;
    bool a_transposed, b_transposed;
    double a_zeros, b_zeros;
    enum { FROM_ZERO, FROM_BIAS, FROM_C } start;
    size_t gap; /* between the rows of each matrix */
    bool spare;
} product_shape;

static size_t below(uint64_t *state, size_t bound) {
    return (size_t)(next_uniform(state) * (double)bound);
}

/* The gaps hold NaN, which must reach no result. */
static gdn_matrix new_matrix(gdn_dtype dtype, size_t rows, size_t columns, bool transposed,
                             size_t gap, double zeros, uint64_t *state) {
    const size_t runs = transposed ? columns : rows, length = transposed ? rows : columns;
    const size_t stride = length + gap, n = runs * stride - gap;
    void *data = new_zeros(dtype, n);
    for (size_t i = 0; i < n; i++) {
        if (i % stride >= length)
            put(dtype, data, i, NAN);
        else if (next_uniform(state) >= zeros)
            put(dtype, data, i, (double)below(state, 16) - 7);
    }
    return (gdn_matrix){data, stride, transposed};
}

static double entry(gdn_dtype dtype, gdn_matrix m, size_t i, size_t j) {
    return at(dtype, m.data, m.transposed ? j * m.stride + i : i * m.stride + j);
}

static gdn_product new_product(gdn_dtype dtype, product_shape s, uint64_t *state) {
    const gdn_matrix c = new_matrix(dtype, s.rows, s.columns, false, s.gap, 0, state);
    gdn_product p = {s.rows, s.columns, s.depth, .c = (void *)c.data, .stride = c.stride};
    p.a = new_matrix(dtype, s.rows, s.depth, s.a_transposed, s.gap, s.a_zeros, state);
    p.b = new_matrix(dtype, s.depth, s.columns, s.b_transposed, s.gap, s.b_zeros, state);
    if (s.start == FROM_BIAS)
        p.start = new_matrix(dtype, 1, s.columns, false, 0, 0, state).data;
    if (s.start == FROM_C) {
        p.start = p.c;
        p.start_stride = p.stride;
    }
    if (s.spare)
        p.spare = new_zeros(GDN_F64, GDN_SPARE_ROWS * GDN_SPARE_ROW_BYTES / 8);
    return p;
}

static const gdn_product_kernels *kernels_of(variant under) {
    return GDN_SELECT(gdn_product, gdn_context_isa(under.context), under.dtype);
}

/* Checks the last element of C and about `samples` others, and that its gaps are as they were. */
static void check_product(variant under, product_shape s, bool with_blis, size_t samples,
                          uint64_t *state) {
    const gdn_dtype dtype = under.dtype;
    gdn_product p = new_product(dtype, s, state);
    const size_t n = s.rows * p.stride - s.gap, list[] = {0, 0, 0};
    const void *start = p.start == p.c ? new_copy(dtype, n, p.c) : p.start;
    const gdn_runs wanted = {p.a.data, list, 1, 1, COUNT(list)};
    p.wanted = s.gap % 2 ? &wanted : nullptr;
    if (with_blis)
        gdn_blis_multiply(gdn_context_isa(under.context), dtype, &p);
    else
        kernels_of(under)->multiply(&p);
    for (size_t back = 0; back < n; back += 1 + below(state, 2 * n / samples)) {
        const size_t index = n - 1 - back, i = index / p.stride, j = index % p.stride;
        const double got = at(dtype, p.c, index);
        if (j >= s.columns) {
            HOLDS(isnan(got));
            continue;
        }
        double expected = start ? at(dtype, start, i * p.start_stride + j) : 0;
        for (size_t k = 0; k < s.depth; k++)
            expected += entry(dtype, p.a, i, k) * entry(dtype, p.b, k, j);
        REQUIRE(got == expected, "%zu x %zu x %zu has %g, not %g, at (%zu, %zu)", s.rows, s.columns,
                s.depth, got, expected, i, j);
    }
}

static size_t random_side(uint64_t *state) {
    static const size_t longest[] = {1, 9, 9, 40, 40, 150};
    return 1 + below(state, longest[below(state, COUNT(longest))]);
}

static product_shape random_shape(uint64_t *state) {
    product_shape s;
    s.rows = random_side(state);
    s.columns = random_side(state);
    s.depth = random_side(state);
    s.a_transposed = below(state, 2);
    s.b_transposed = below(state, 2);
    s.a_zeros = 0.45 * (double)below(state, 3);
    s.b_zeros = 0.45 * (double)below(state, 3);
    s.start = below(state, 3);
    s.gap = below(state, 3);
    s.spare = below(state, 4) == 0;
    return s;
}

LOOP_TEST(products_of_random_shapes_match_the_triple_loop, variant_count()) {
    const variant under = variant_at(_i);
    uint64_t state = (uint64_t)_i;
    for (int trial = 0; trial < 250; trial++)
        check_product(under, random_shape(&state), false, 400, &state);
}

LOOP_TEST(zeros_of_a_are_skipped_at_every_width, variant_count()) {
    const variant under = variant_at(_i);
    uint64_t state = 1;
    for (size_t columns = 9, trial = 0; columns < 330; columns += 7, trial++) {
        const product_shape s = {9 + trial % 11, columns,  67, trial % 2, trial % 5 == 0, 0.9, 0,
                                 trial % 3,      trial % 4};
        check_product(under, s, false, 400, &state);
    }
}

LOOP_TEST(zeros_of_b_are_skipped_by_way_of_the_transpose, variant_count()) {
    uint64_t state = 1;
    for (int start = FROM_ZERO; start <= FROM_C; start++) {
        const product_shape s = {171, 263, 70, true, false, 0, 0.9, start, (size_t)start, true};
        check_product(variant_at(_i), s, false, 2000, &state);
    }
}

LOOP_TEST(a_factor_too_large_for_the_cache_is_fetched_ahead, 2) {
    uint64_t state = 1;
    const product_shape s = {17, 811, 701, false, _i, 0, 0.9};
    check_product((variant){.dtype = GDN_F64}, s, false, 200, &state);
}

LOOP_TEST(a_wide_factor_is_streamed_past_a_few_rows, variant_count()) {
    uint64_t state = 1;
    for (size_t rows = 1; rows < 8; rows++) {
        const product_shape s = {rows, 203, 150,      false,   rows == 1 && _i % 2,
                                 0.5,  0,   rows % 3, rows % 2};
        check_product(variant_at(_i), s, false, 400, &state);
    }
}

TEST(a_large_product_goes_to_blis) {
    uint64_t state = 1;
    const product_shape s = {1451, 1453, 257, true, false, 0, 0, FROM_C, 1};
    HOLDS(gdn_blis_suits(s.rows, s.columns, s.depth));
    check_product((variant){.dtype = GDN_F32}, s, false, 200, &state);
}

LOOP_TEST(blis_matches_the_triple_loop, variant_count()) {
    const variant under = variant_at(_i);
    gdn_blis_warm(gdn_context_isa(under.context), under.dtype);
    uint64_t state = (uint64_t)_i;
    for (int trial = 0; trial < 40; trial++)
        check_product(under, random_shape(&state), true, 400, &state);
}
