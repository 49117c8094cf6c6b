#include "support/support.h"

#include "kernel/vector.h"

static gdn_noise *new_noise(gdn_context *context, const char *spec, gdn_dtype dtype, size_t n,
                            const void *reference) {
    gdn_noise *noise;
    OK(gdn_noise_create(context, spec, dtype, n, &noise));
    if (reference)
        OK(gdn_noise_set_reference(noise, dtype, n, reference));
    return noise;
}

static double range_value(const gdn_noise *noise, const char *key, size_t first, size_t count) {
    double value;
    OK(gdn_noise_get_range(noise, key, first, count, &value));
    return value;
}

LOOP_TEST(four_gradients_have_their_known_variance_whatever_is_added_to_them, 2 * variant_count()) {
    const variant v = variant_at(_i / 2);
    const double shift = _i % 2 * 10000, g[] = {1 + shift, 2 + shift, 3 + shift, 6 + shift};
    gdn_noise *noise = new_noise(v.context, "", v.dtype, 1, new_array(v.dtype, 1, &g[2]));
    for (size_t i = 0; i < 4; i++)
        OK(gdn_noise_add(noise, v.dtype, 1, new_array(v.dtype, 1, &g[i]), 1));
    NEAR(GET(noise, noise, "zeta"), 3.5, 1e-14);
    NEAR(GET(noise, noise, "variance"), 3.5, 1e-14);
    NEAR(GET(noise, noise, "bias"), 0, 1e-28);
    NEAR(GET(noise, noise, "snr") / (g[2] * g[2]), 1 / 3.5, 1e-14);
    NEAR(GET(noise, noise, "zeta_error"), sqrt((0.25 + 6.25 + 12.25 + 30.25) / 3 / 4), 1e-14);

    OK(gdn_noise_set_reference(noise, v.dtype, 1, new_array(v.dtype, 1, &g[2])));
    for (size_t i = 0; i < 4; i++)
        for (size_t j = 0; j < i; j++)
            OK(gdn_noise_add(noise, v.dtype, 1, new_array(v.dtype, 1, &(double){(g[i] + g[j]) / 2}),
                             2));
    NEAR(GET(noise, noise, "zeta"), 7.0 / 6, 1e-14);
    NEAR(GET(noise, noise, "batches"), 6, 0);
    gdn_noise_destroy(noise);
}

enum { BATCHES = 4 };
static const size_t sizes[BATCHES] = {3, 1, 8, 2};

/* Compares a range with the definitions, term by term. */
static void check_range(const gdn_noise *noise, gdn_dtype dtype, void *const *g, const void *r,
                        size_t first, size_t count) {
    const double total = 14;
    double rr = 0, bias = 0, zeta = 0, along = 0, norm2 = 0, z[BATCHES] = {}, error = 0;
    for (size_t i = first; i < first + count; i++) {
        double mean = 0;
        for (size_t b = 0; b < BATCHES; b++)
            mean += (double)sizes[b] * at(dtype, g[b], i) / total;
        bias += pow(mean - at(dtype, r, i), 2);
        rr += pow(at(dtype, r, i), 2);
    }
    for (size_t b = 0; b < BATCHES; b++) {
        double gr = 0;
        for (size_t i = first; i < first + count; i++) {
            const double x = at(dtype, g[b], i), y = at(dtype, r, i);
            z[b] += (x - y) * (x - y);
            gr += x * y;
            norm2 += (double)sizes[b] * x * x;
        }
        zeta += (double)sizes[b] * z[b] / total;
        along += (double)sizes[b] * gr * gr / rr;
    }
    for (size_t b = 0; b < BATCHES; b++)
        error += pow((double)sizes[b] * (z[b] - zeta) / total, 2) * BATCHES / (BATCHES - 1);
    NEAR(range_value(noise, "zeta", first, count) / zeta, 1, 1e-11);
    NEAR(range_value(noise, "bias", first, count) / bias, 1, 1e-11);
    NEAR(range_value(noise, "variance", first, count) / (zeta - bias), 1, 1e-11);
    NEAR(range_value(noise, "snr", first, count), rr / zeta, 1e-11);
    NEAR(range_value(noise, "zeta_error", first, count) / sqrt(error), 1, 1e-9);
    NEAR(range_value(noise, "signal", first, count), along / norm2, 1e-11);
    NEAR(range_value(noise, "cone", first, count), atan(sqrt((norm2 - along) / total / rr)), 1e-11);
}

LOOP_TEST(the_whole_and_its_parts_in_many_arrays_agree_with_the_definitions, variant_count()) {
    const variant v = variant_at(_i);
    enum { N = 17003, ZEROS = 600 };
    const size_t parts[] = {3, 9000, 0, N - 9003}, lengths[] = {1001, ZEROS, N - 1001 - ZEROS};
    const void *r = new_normal(v.dtype, N, 9);
    gdn_noise *noise = new_noise(v.context, "", v.dtype, N, nullptr);
    OK(gdn_noise_split(noise, COUNT(parts), parts));
    OK(gdn_noise_set_reference_arrays(noise, v.dtype, 2, (size_t[]){7, N - 7},
                                      (const void *[]){r, gdn_at(v.dtype, r, 7)}));
    void *g[BATCHES];
    for (size_t b = 0; b < BATCHES; b++) {
        g[b] = new_normal(v.dtype, N, b);
        gdn_vector_select(nullptr, v.dtype)->combine(9003, 1, g[b], 2, r, g[b]);
        memset(gdn_at(v.dtype, g[b], 1001), 0, ZEROS * gdn_dtype_size(v.dtype));
        const void *arrays[] = {g[b], nullptr, gdn_at(v.dtype, g[b], 1001 + ZEROS)};
        OK(gdn_noise_add_arrays(noise, v.dtype, 3, lengths, arrays, sizes[b]));
    }
    check_range(noise, v.dtype, g, r, 0, N);
    check_range(noise, v.dtype, g, r, 0, 3);
    check_range(noise, v.dtype, g, r, 3, 9000);
    check_range(noise, v.dtype, g, r, 9003, N - 9003);

    double each[5], sum = 0, value;
    OK(gdn_noise_read(noise, "zeta", 1, GDN_F64, 5, each));
    for (size_t i = 0; i < 5; i++) {
        double expected = 0;
        for (size_t b = 0; b < BATCHES; b++)
            expected += (double)sizes[b] * pow(at(v.dtype, g[b], 1 + i) - at(v.dtype, r, 1 + i), 2);
        NEAR(each[i], expected / 14, 1e-12);
        sum += each[i];
    }
    NEAR(range_value(noise, "zeta", 1, 5), sum, 1e-12);
    FAILS(gdn_noise_get_range(noise, "cone", 1, 5, &value), GDN_E_ARGUMENT, "gdn_noise_split");
    gdn_noise_destroy(noise);
}

TEST(a_small_variance_survives_a_large_bias_and_a_thin_cone_a_long_one) {
    gdn_noise *noise = new_noise(nullptr, "", GDN_F64, 2, (double[]){1, 0});
    OK(gdn_noise_add(noise, GDN_F64, 2, (double[]){1e6, 1e-7}, 1));
    OK(gdn_noise_add(noise, GDN_F64, 2, (double[]){1e6, -1e-7}, 1));
    NEAR(GET(noise, noise, "variance"), 1e-14, 1e-28);
    NEAR(GET(noise, noise, "cone"), 1e-7, 1e-20);
    gdn_noise_destroy(noise);
}

TEST(the_unbiased_forms_and_the_standard_error_are_right_on_average) {
    enum { TRIALS = 20000 };
    gdn_noise *noise = new_noise(nullptr, "", GDN_F64, 1, nullptr);
    uint64_t state = 5;
    double raw = 0, bias = 0, sigma2 = 0, zeta = 0, zeta2 = 0, error2 = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        OK(gdn_noise_set_reference(noise, GDN_F64, 1, &(double){1}));
        for (size_t b = 0; b < BATCHES; b++) {
            const double g = 1.5 + 2 * next_normal(&state) / sqrt((double)sizes[b]);
            OK(gdn_noise_add(noise, GDN_F64, 1, &g, sizes[b]));
        }
        raw += GET(noise, noise, "bias") / TRIALS;
        bias += GET(noise, noise, "bias_unbiased") / TRIALS;
        sigma2 += GET(noise, noise, "sigma2") / TRIALS;
        const double z = GET(noise, noise, "zeta"), rest = GET(noise, noise, "variance_unbiased");
        NEAR(GET(noise, noise, "bias_unbiased") + rest, z, 1e-12);
        zeta += z / TRIALS;
        zeta2 += z * z / TRIALS;
        error2 += pow(GET(noise, noise, "zeta_error"), 2) / TRIALS;
    }
    NEAR(raw, 0.25 + 4.0 / 14, 0.02);
    NEAR(bias, 0.25, 0.02);
    NEAR(sigma2, 4, 0.1);
    NEAR(sqrt(error2 / (zeta2 - zeta * zeta)), 1, 0.2);
    gdn_noise_destroy(noise);
}

TEST(any_number_of_threads_gives_the_same_bits) {
    enum { N = 70001 };
    const void *r = new_normal(GDN_F32, N, 1), *g = new_normal(GDN_F32, N, 2);
    double found[2][2];
    for (int t = 0; t < 2; t++) {
        gdn_noise *noise = new_noise(new_context(t ? "threads=3" : ""), "", GDN_F32, N, r);
        OK(gdn_noise_add(noise, GDN_F32, N, g, 2));
        found[t][0] = GET(noise, noise, "cone");
        found[t][1] = GET(noise, noise, "signal");
        gdn_noise_destroy(noise);
    }
    HOLDS(same_bits(GDN_F64, 2, found[0], found[1]));
}

TEST(a_ratio_over_zero_is_infinite_or_undefined) {
    const double zero[] = {0, 0}, g[] = {1, 0};
    double value, each[2];
    gdn_noise *noise = new_noise(nullptr, "examples=4", GDN_F64, 2, g);
    OK(gdn_noise_add(noise, GDN_F64, 2, g, 4));
    HOLDS(isinf(GET(noise, noise, "snr")));
    OK(gdn_noise_read(noise, "snr", 0, GDN_F64, 2, each));
    HOLDS(isinf(each[0]) && each[1] == 0);
    FAILS(gdn_noise_get(noise, "zeta_error", &value), GDN_E_UNDEFINED, "two batches");
    OK(gdn_noise_add(noise, GDN_F64, 2, g, 4));
    FAILS(gdn_noise_get(noise, "sigma2", &value), GDN_E_UNDEFINED, "full");
    FAILS(gdn_noise_read(noise, "noise_scale", 0, GDN_F64, 2, each), GDN_E_UNDEFINED, "full");

    OK(gdn_noise_set_reference(noise, GDN_F64, 2, zero));
    OK(gdn_noise_add(noise, GDN_F64, 2, zero, 1));
    FAILS(gdn_noise_get(noise, "snr", &value), GDN_E_UNDEFINED, "zero");
    OK(gdn_noise_add(noise, GDN_F64, 2, g, 1));
    NEAR(GET(noise, noise, "snr"), 0, 0);
    HOLDS(isinf(GET(noise, noise, "noise_scale")));
    FAILS(gdn_noise_get(noise, "cone", &value), GDN_E_UNDEFINED, "zero");
    gdn_noise_destroy(noise);
}

TEST(a_refused_call_leaves_the_measurement_as_it_was) {
    const double r[] = {1, 1}, g[] = {2, 3}, bad[] = {0, NAN}, huge[] = {1e100, 0};
    double value;
    gdn_noise *noise = new_noise(nullptr, "examples=10", GDN_F64, 2, nullptr);
    FAILS(gdn_noise_add(noise, GDN_F64, 2, g, 1), GDN_E_STATE, "no reference");
    FAILS(gdn_noise_get(noise, "zeta", &value), GDN_E_UNDEFINED, "no reference");
    OK(gdn_noise_set_reference(noise, GDN_F64, 2, r));
    FAILS(gdn_noise_get(noise, "zeta", &value), GDN_E_UNDEFINED, "no batch");
    OK(gdn_noise_add(noise, GDN_F64, 2, g, 1));
    FAILS(gdn_noise_add(noise, GDN_F64, 2, r, 0), GDN_E_ARGUMENT, "empty");
    FAILS(gdn_noise_add(noise, GDN_F64, 2, r, 11), GDN_E_ARGUMENT, "from 10 examples");
    FAILS(gdn_noise_add(noise, GDN_F64, 2, bad, 1), GDN_E_NONFINITE, "g[1] is NaN");
    FAILS(gdn_noise_add(noise, GDN_F64, 2, huge, 1), GDN_E_NONFINITE, "too large");
    FAILS(gdn_noise_add(noise, GDN_F32, 2, r, 1), GDN_E_ARGUMENT, "float32");
    FAILS(gdn_noise_add(noise, GDN_F64, 1, r, 1), GDN_E_ARGUMENT, "2");
    FAILS(
        gdn_noise_add_arrays(noise, GDN_F64, 2, (size_t[]){1, 1}, (const void *[]){r, bad + 1}, 1),
        GDN_E_NONFINITE, "g[1][0] is NaN");
    FAILS(gdn_noise_set_reference(noise, GDN_F64, 2, bad), GDN_E_NONFINITE, "g_ref[1]");
    FAILS(gdn_noise_split(noise, 2, (size_t[]){SIZE_MAX, 3}), GDN_E_ARGUMENT, "lengths[1]");
    FAILS(gdn_noise_get(noise, "xi", &value), GDN_E_ARGUMENT, "zeta");
    FAILS(gdn_noise_get_range(noise, "zeta", 1, 2, &value), GDN_E_ARGUMENT, "2");
    FAILS(gdn_noise_read(noise, "cone", 0, GDN_F64, 1, &value), GDN_E_ARGUMENT, "it has: zeta");
    NEAR(GET(noise, noise, "zeta"), 5, 0);
    NEAR(GET(noise, noise, "signal"), 12.5 / 13, 1e-15);
    NEAR(GET(noise, noise, "batches"), 1, 0);
    gdn_noise_destroy(noise);
}
