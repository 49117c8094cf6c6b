#include "support/cloud.h"

#include "noise/noise.h"

enum { N = 24, WEIGHTS = 3, BATCH = 12 };
enum { FROM_EXAMPLES, FROM_NORMS, FROM_MICRO_BATCHES, WAYS };

static gdn_noise_scale *new_scale(const char *spec, gdn_dtype dtype, size_t n) {
    gdn_noise_scale *scale;
    OK(gdn_noise_scale_create(nullptr, spec, dtype, n, &scale));
    return scale;
}

/* Leaves the rows' mean gradient in g, and gives its squared norm. */
static double gradient_of(gdn_objective *objective, size_t count, const size_t *rows, double *g) {
    const double w[WEIGHTS] = {0.5, -0.5, 0.5};
    OK(gdn_objective_evaluate(objective, count, rows, 0, GDN_F64, WEIGHTS, w, nullptr, g));
    return g[0] * g[0] + g[1] * g[1] + g[2] * g[2];
}

static void add_batch(gdn_noise_scale *scale, int way, gdn_objective *objective,
                      const size_t *rows) {
    double g[WEIGHTS], norms[BATCH];
    const double whole = gradient_of(objective, BATCH, rows, g);
    if (way == FROM_EXAMPLES) {
        for (size_t i = 0; i < BATCH; i++)
            norms[i] = gradient_of(objective, 1, rows + i, g);
        OK(gdn_noise_scale_add_examples(scale, BATCH, norms, whole));
    } else if (way == FROM_NORMS) {
        OK(gdn_noise_scale_add_norms(scale, 2, gradient_of(objective, 2, rows, g), BATCH, whole));
    } else {
        for (size_t first = 0, size = 2; first < BATCH; first += size, size += 2) {
            gradient_of(objective, size, rows + first, g);
            OK(gdn_noise_scale_add(scale, GDN_F64, WEIGHTS, g, size));
        }
        OK(gdn_noise_scale_end_batch(scale));
    }
}

static void draw_rows(uint64_t *state, bool replacement, size_t *rows) {
    bool taken[N] = {};
    for (size_t i = 0; i < BATCH;) {
        rows[i] = (size_t)(next_uniform(state) * N);
        if (replacement || !taken[rows[i]])
            taken[rows[i++]] = true;
    }
}

/* Batches are half the data, so a missing finite-population term would break the bounds. */
LOOP_TEST(the_smoothed_estimates_are_unbiased_over_many_seeds, 2 * WAYS) {
    enum { SEEDS = 3000 };
    const bool replacement = _i % 2;
    cloud *points = new_cloud(GDN_F64, N, WEIGHTS, 1);
    gdn_objective *objective = cloud_objective(nullptr, points, "");
    const char *keys[] = {"sigma2", "gradient_norm2"};
    const double truth[] = {cloud_sigma2(points, 0, WEIGHTS),
                            gradient_of(objective, 0, nullptr, (double[WEIGHTS]){})};
    double sum[2] = {}, sum2[2] = {};
    uint64_t state = 7;
    for (int seed = 0; seed < SEEDS; seed++) {
        gdn_noise_scale *scale =
            new_scale(replacement ? "decay=0.8" : "decay=0.8 examples=24", GDN_F64, WEIGHTS);
        for (int b = 0; b < 4; b++) {
            size_t rows[BATCH];
            draw_rows(&state, replacement, rows);
            add_batch(scale, _i / 2, objective, rows);
        }
        for (int k = 0; k < 2; k++) {
            const double miss = GET(noise_scale, scale, keys[k]) - truth[k];
            sum[k] += miss;
            sum2[k] += miss * miss;
        }
        gdn_noise_scale_destroy(scale);
    }
    for (int k = 0; k < 2; k++)
        NEAR(sum[k] / SEEDS, 0, fmin(3.5 * sqrt(sum2[k]) / SEEDS, 0.05 * truth[k]));
    gdn_objective_destroy(objective);
}

LOOP_TEST(a_batch_of_all_four_gradients_gives_the_exact_values, 2) {
    const double shift = _i * 10000;
    gdn_noise_scale *scale = new_scale("examples=4", GDN_F32, 1);
    for (int i = 0; i < 4; i++) {
        const float g = (float[]){1, 2, 3, 6}[i] + (float)shift;
        OK(gdn_noise_scale_add(scale, GDN_F32, 1, &g, 1));
    }
    OK(gdn_noise_scale_end_batch(scale));
    NEAR(GET(noise_scale, scale, "sigma2"), 3.5, 5e-3);
    NEAR(GET(noise_scale, scale, "noise_scale") * pow(3 + shift, 2), 3.5, 5e-3);
    gdn_noise_scale_destroy(scale);
}

TEST(the_two_estimates_are_smoothed_before_they_are_divided) {
    gdn_noise_scale *scale = new_scale("", GDN_F64, 0);
    OK(gdn_noise_scale_set(scale, "decay", 0.5));
    OK(gdn_noise_scale_add_norms(scale, 1, 7, 2, 3)); /* σ² = 8, ‖ḡ‖² = −1 */
    HOLDS(isinf(GET(noise_scale, scale, "noise_scale")));
    OK(gdn_noise_scale_add_norms(scale, 1, 7, 2, 6)); /* σ² = 2, ‖ḡ‖² = 5 */
    NEAR(GET(noise_scale, scale, "sigma2"), 4, 1e-15);
    NEAR(GET(noise_scale, scale, "gradient_norm2"), 3, 1e-15);
    NEAR(GET(noise_scale, scale, "noise_scale"), 4.0 / 3, 1e-15);
    gdn_noise_scale_destroy(scale);
}

TEST(what_says_nothing_or_is_refused_does_not_count) {
    gdn_noise_scale *scale = new_scale("examples=8", GDN_F64, 1), *bare = new_scale("", GDN_F64, 0);
    const double one = 1, bad = INFINITY;
    double value;
    OK(gdn_noise_scale_add_examples(scale, 1, &one, 1));
    FAILS(gdn_noise_scale_add_examples(scale, 0, &one, 1), GDN_E_ARGUMENT, "empty");
    FAILS(gdn_noise_scale_add_examples(scale, 2, (double[]){1, NAN}, 1), GDN_E_NONFINITE,
          "example");
    FAILS(gdn_noise_scale_add_norms(scale, 4, 1, 4, 1), GDN_E_ARGUMENT, "large batch has 4");
    FAILS(gdn_noise_scale_add_norms(scale, 4, 1, 9, 1), GDN_E_ARGUMENT, "from 8 examples");
    FAILS(gdn_noise_scale_add_norms(scale, 1, -1, 2, 1), GDN_E_ARGUMENT, "small batch");
    FAILS(gdn_noise_scale_end_batch(scale), GDN_E_STATE, "empty");
    FAILS(gdn_noise_scale_add(scale, GDN_F64, 1, &bad, 1), GDN_E_NONFINITE, "g[0] is infinite");
    OK(gdn_noise_scale_add(scale, GDN_F64, 1, &one, 5));
    FAILS(gdn_noise_scale_add(scale, GDN_F64, 1, &one, 5), GDN_E_ARGUMENT, "batch of 10");
    OK(gdn_noise_scale_end_batch(scale));
    FAILS(gdn_noise_scale_get(scale, "noise_scale", &value), GDN_E_UNDEFINED, "no batch");
    FAILS(gdn_noise_scale_add(bare, GDN_F64, 1, &one, 1), GDN_E_STATE, "norms alone");
    gdn_noise_scale_destroy(scale);
    gdn_noise_scale_destroy(bare);
}

LOOP_TEST(a_copy_goes_on_with_the_same_bits, 2) {
    gdn_noise_scale *scales[2] = {new_scale("decay=0.7 examples=50", GDN_F64, (size_t)_i)};
    OK(gdn_noise_scale_add_norms(scales[0], 1, 9, 4, 5));
    if (_i)
        OK(gdn_noise_scale_add(scales[0], GDN_F64, 1, &(double){3}, 2));
    gdn_state *state;
    OK(gdn_state_create(nullptr, false, &state));
    OK(gdn_noise_scale_visit(state, &scales[0]));
    state->reading = true;
    OK(gdn_noise_scale_visit(state, &scales[1]));
    double found[2];
    for (int s = 0; s < 2; s++) {
        if (_i) {
            OK(gdn_noise_scale_add(scales[s], GDN_F64, 1, &(double){1}, 3));
            OK(gdn_noise_scale_end_batch(scales[s]));
        }
        OK(gdn_noise_scale_add_norms(scales[s], 2, 8, 8, 7));
        found[s] = GET(noise_scale, scales[s], "noise_scale");
        gdn_noise_scale_destroy(scales[s]);
    }
    NEAR(found[1], found[0], 0);
    gdn_release(state);
}
