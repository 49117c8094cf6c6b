#include "support/support.h"

#include "base/random.h"
#include "regularize/dropout.h"

#include <fenv.h>

static void *new_ones(gdn_dtype dtype, size_t n) {
    void *ones = new_zeros(dtype, n);
    for (size_t i = 0; i < n; i++)
        put(dtype, ones, i, 1);
    return ones;
}

static void *dropped(gdn_context *context, const char *spec, uint64_t key, gdn_dtype dtype,
                     size_t n, const void *x) {
    gdn_dropout *dropout;
    OK(gdn_dropout_create(context, spec, &dropout));
    void *y = new_normal(dtype, n, 99);
    OK(gdn_dropout_apply(dropout, key, dtype, n, x, y));
    gdn_dropout_destroy(dropout);
    return y;
}

LOOP_TEST(a_fifth_of_ones_become_0_and_the_rest_1_25, variant_count()) {
    const variant v = variant_at(_i);
    enum { N = 100003 };
    const void *y = dropped(v.context, "p=0.2 seed=1", 0, v.dtype, N, new_ones(v.dtype, N));
    double zeros = 0;
    for (size_t i = 0; i < N; i++) {
        HOLDS(at(v.dtype, y, i) == 0 || at(v.dtype, y, i) == 1.25);
        zeros += at(v.dtype, y, i) == 0;
    }
    NEAR(zeros / N, 0.2, 4 * sqrt(0.2 * 0.8 / N));
}

LOOP_TEST(every_variant_draws_the_mask_that_random123_does, variant_count()) {
    const variant v = variant_at(_i);
    const size_t lengths[] = {1, 2, 5, 16, 17, 95, 96, 97, 1000, 16385};
    const uint64_t seed = (UINT64_C(1) << 52) + 5, key = UINT64_MAX - 2;
    for (size_t k = 0; k < COUNT(lengths); k++) {
        const size_t n = lengths[k];
        const void *x = new_normal(v.dtype, n, k);
        const void *y = dropped(v.context, "p=0.5 seed=4503599627370501", key, v.dtype, n, x);
        for (size_t i = 0; i < n; i++) {
            const bool kept = gdn_random_block(seed, GDN_DRAW_DROPOUT, key, i / 4).v[i % 4] >> 31;
            NEAR(at(v.dtype, y, i), kept ? 2 * at(v.dtype, x, i) : 0, 0);
        }
    }
}

TEST(the_mask_is_the_same_at_any_thread_count_and_in_place) {
    enum { N = 70001 };
    void *x = new_normal(GDN_F32, N, 1);
    const void *alone = dropped(nullptr, nullptr, 7, GDN_F32, N, x);
    gdn_dropout *dropout;
    OK(gdn_dropout_create(new_context("threads=3"), nullptr, &dropout));
    OK(gdn_dropout_apply(dropout, 7, GDN_F32, N, x, x));
    HOLDS(same_bits(GDN_F32, N, x, alone));
    gdn_dropout_destroy(dropout);
}

static double agreement(size_t n, const float *a, const float *b) {
    double same = 0;
    for (size_t i = 0; i < n; i++)
        same += a[i] == b[i];
    return same / (double)n;
}

TEST(another_key_seed_layer_or_position_gives_an_unrelated_mask) {
    enum { N = 10000 };
    const float *ones = new_ones(GDN_F32, N), *y = dropped(nullptr, "seed=1", 0, GDN_F32, N, ones);
    NEAR(agreement(N, y, dropped(nullptr, "seed=1", 1, GDN_F32, N, ones)), 0.5, 0.02);
    NEAR(agreement(N, y, dropped(nullptr, "seed=2", 0, GDN_F32, N, ones)), 0.5, 0.02);
    NEAR(agreement(N - 1, y, y + 1), 0.5, 0.02);
    const gdn_mask mask = gdn_mask_of(nullptr, GDN_F32, 0.5, 1);
    float *layer = new_zeros(GDN_F32, N);
    gdn_mask_apply(&mask, 0, 1, (gdn_mask_rows){.count = 1, .width = N}, ones, layer);
    NEAR(agreement(N, y, layer), 0.5, 0.02);
}

LOOP_TEST(a_dropped_nan_or_infinity_gives_0, variant_count()) {
    const variant v = variant_at(_i);
    enum { N = 67 };
    void *x = new_ones(v.dtype, N);
    const void *mask = dropped(v.context, nullptr, 3, v.dtype, N, x);
    for (size_t i = 0; i < N; i++)
        put(v.dtype, x, i, i % 2 ? NAN : -INFINITY);
    const void *y = dropped(v.context, nullptr, 3, v.dtype, N, x);
    for (size_t i = 0; i < N; i++)
        HOLDS(at(v.dtype, mask, i) == 0 ? at(v.dtype, y, i) == 0 : !isfinite(at(v.dtype, y, i)));
}

LOOP_TEST(an_example_keeps_its_mask_in_any_batch, variant_count()) {
    const variant v = variant_at(_i);
    const gdn_mask mask = gdn_mask_of(v.context, v.dtype, 0.5, 1);
    const size_t examples[] = {12, 3, 9, 3, 10, 4, 5};
    for (size_t width = 1; width <= 40; width += 3) {
        void *all = new_ones(v.dtype, 10 * width);
        gdn_mask_apply(&mask, 5, 2, (gdn_mask_rows){10, nullptr, 3, width, width}, all, all);
        const size_t stride = width + 2;
        void *some = new_ones(v.dtype, COUNT(examples) * stride);
        gdn_mask_apply(&mask, 5, 2, (gdn_mask_rows){COUNT(examples), examples, 0, width, stride},
                       some, some);
        for (size_t r = 0; r < COUNT(examples); r++)
            for (size_t j = 0; j < stride; j++)
                NEAR(at(v.dtype, some, r * stride + j),
                     j < width ? at(v.dtype, all, (examples[r] - 3) * width + j) : 1, 0);
    }
}

TEST(p_can_change_and_0_is_the_identity) {
    const float *x = new_normal(GDN_F32, 100, 1);
    float y[100];
    gdn_dropout *dropout;
    OK(gdn_dropout_create(nullptr, "p=0.3", &dropout));
    feclearexcept(FE_ALL_EXCEPT);
    OK(gdn_dropout_apply(dropout, 0, GDN_F32, 100, x, y));
    HOLDS(!fetestexcept(FE_ALL_EXCEPT));
    OK(gdn_dropout_set(dropout, "p", 0));
    NEAR(GET(dropout, dropout, "p"), 0, 0);
    OK(gdn_dropout_apply(dropout, 0, GDN_F32, 100, x, y));
    HOLDS(same_bits(GDN_F32, 100, x, y));
    gdn_dropout_destroy(dropout);
}

TEST(dropout_refuses_p_1_and_bad_arrays) {
    gdn_dropout *dropout;
    FAILS(gdn_dropout_create(nullptr, "p=1", &dropout), GDN_E_ARGUMENT, "< 1");
    HOLDS(!dropout);
    OK(gdn_dropout_create(nullptr, "", &dropout));
    FAILS(gdn_dropout_set(dropout, "p", -0.1), GDN_E_ARGUMENT, "p=-0.1");
    float x = 1;
    FAILS(gdn_dropout_apply(dropout, 0, GDN_F32, SIZE_MAX, &x, &x), GDN_E_ARGUMENT, "2^40");
    FAILS(gdn_dropout_apply(dropout, 0, 7, 1, &x, &x), GDN_E_ARGUMENT, "7");
    FAILS(gdn_dropout_apply(dropout, 0, GDN_F32, 1, &x, nullptr), GDN_E_ARGUMENT, "y is NULL");
    OK(gdn_dropout_apply(dropout, 0, GDN_F32, 0, nullptr, nullptr));
    gdn_dropout_destroy(dropout);
}
