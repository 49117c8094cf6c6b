#include "support/cloud.h"

/* Surveys the cloud where every weight is `where`. */
static gdn_survey *new_survey(cloud *points, const char *abilities, const char *spec,
                              double where) {
    gdn_objective *objective = cloud_objective(nullptr, points, abilities);
    if (points->n > 2) {
        OK(gdn_objective_add_segment(objective, "first", 1, 2, 0));
        OK(gdn_objective_add_segment(objective, "rest", 1, points->n - 2, 0));
    }
    void *w = new_zeros(points->dtype, points->n);
    for (size_t j = 0; j < points->n; j++)
        put(points->dtype, w, j, where);
    gdn_survey *survey;
    OK(gdn_survey_create(objective, spec, points->dtype, points->n, w, &survey));
    gdn_objective_destroy(objective);
    return survey;
}

static double expected(const gdn_survey *survey, const char *key, size_t batch_size) {
    double value;
    OK(gdn_survey_expect(survey, key, batch_size, &value));
    return value;
}

/* At w = 0 its gradients are 1, 2, 3 and 6. */
static cloud *four_examples(gdn_dtype dtype) {
    cloud *points = new_cloud(dtype, 4, 1, 0);
    memcpy(points->x, (double[]){-1, -2, -3, -6}, 4 * sizeof(double));
    return points;
}

LOOP_TEST(four_gradients_give_their_known_figures_whatever_is_added_to_them, 8) {
    cloud *points = four_examples(_i & 1 ? GDN_F32 : GDN_F64);
    const char *abilities = _i & 2 ? "norms=1" : "";
    const double shift = _i & 4 ? 10000 : 0;
    gdn_survey *without = new_survey(points, abilities, "", shift);
    gdn_survey *with = new_survey(points, abilities, "replacement=1", shift);
    NEAR(GET(survey, without, "sigma2"), 3.5, 1e-7);
    NEAR(GET(survey, without, "noise_scale") * pow(3 + shift, 2), 3.5, 1e-7);
    NEAR(GET(survey, without, "sigma2_error"), 0, 0);
    NEAR(expected(without, "zeta", 1), 3.5, 1e-7);
    NEAR(expected(without, "zeta", 2), 7.0 / 6, 1e-7);
    NEAR(expected(without, "zeta", 4), 0, 0);
    HOLDS(isinf(expected(without, "snr", 5)));
    NEAR(expected(with, "zeta", 2), 1.75, 1e-7);
    gdn_survey_destroy(without);
    gdn_survey_destroy(with);
}

LOOP_TEST(sigma2_is_right_at_any_ratio_of_signal_to_noise_and_mostly_takes_one_pass, 2) {
    const gdn_dtype dtype = _i ? GDN_F32 : GDN_F64;
    cloud *points = new_cloud(dtype, 101, 5, 3);
    for (int power = -1; power <= 4; power++) {
        points->evaluated = 0;
        gdn_survey *survey = new_survey(points, "norms=1", "", pow(10, power) * 0.9);
        NEAR(GET(survey, survey, "sigma2") / cloud_sigma2(points, 0, 5), 1, _i ? 1e-4 : 1e-10);
        HOLDS(power > 0 || points->evaluated == 101);
        gdn_survey_destroy(survey);
    }
}

LOOP_TEST(measured_zeta_matches_the_formula_within_its_standard_error, 2) {
    enum { SEEDS = 40 };
    cloud *points = new_cloud(GDN_F64, 40, 6, 4);
    const size_t sizes[] = {1, 5, 30};
    for (size_t k = 0; k < COUNT(sizes); k++) {
        double mean = 0, mean_square = 0;
        for (int seed = 0; seed < SEEDS; seed++) {
            gdn_survey *survey =
                new_survey(points, "norms=1", new_text("replacement=%d seed=%d", _i, seed), 1);
            gdn_noise *noise;
            OK(gdn_survey_measure(survey, sizes[k], 100, &noise));
            const double miss = GET(noise, noise, "zeta") - expected(survey, "zeta", sizes[k]);
            const double z = miss / GET(noise, noise, "zeta_error");
            mean += z / SEEDS;
            mean_square += z * z / SEEDS;
            gdn_noise_destroy(noise);
            gdn_survey_destroy(survey);
        }
        NEAR(mean, 0, 3.5 / sqrt(SEEDS));
        NEAR(sqrt(mean_square), 1, 0.4);
    }
}

TEST(measured_batches_give_each_segment_its_variance_and_cone) {
    cloud *points = new_cloud(GDN_F64, 16, 6, 5);
    gdn_survey *survey = new_survey(points, "", "", 2);
    gdn_noise *small, *large;
    OK(gdn_survey_measure(survey, 2, 4000, &small));
    OK(gdn_survey_measure(survey, 8, 4000, &large));
    double value, cone;
    OK(gdn_noise_get_range(large, "sigma2", 0, 2, &value));
    NEAR(value / cloud_sigma2(points, 0, 2), 1, 0.06);
    OK(gdn_noise_get_range(large, "sigma2", 2, 4, &value));
    NEAR(value / cloud_sigma2(points, 2, 4), 1, 0.06);
    OK(gdn_noise_get_range(small, "cone", 2, 4, &cone));
    OK(gdn_noise_get_range(large, "cone", 2, 4, &value));
    NEAR(tan(cone) / tan(value), sqrt((14.0 / 2) / (8.0 / 8)), 0.1);
    gdn_noise_destroy(small);
    gdn_noise_destroy(large);
    gdn_survey_destroy(survey);
}

TEST(an_outside_reference_adds_a_gap_that_even_the_full_batch_keeps) {
    gdn_survey *survey = new_survey(four_examples(GDN_F64), "norms=1", "", 0);
    NEAR(GET(survey, survey, "gap"), 0, 0);
    OK(gdn_survey_set_reference(survey, GDN_F64, 1, &(double){5}));
    NEAR(GET(survey, survey, "gap_unbiased"), 4, 0);
    NEAR(expected(survey, "zeta", 2), 7.0 / 6 + 4, 1e-14);
    NEAR(expected(survey, "variance", 2), 7.0 / 6, 1e-14);
    NEAR(expected(survey, "snr", 4), 25.0 / 4, 1e-14);

    OK(gdn_survey_set_penalty(survey, GDN_F64, 1, &(double){1}));
    NEAR(GET(survey, survey, "noise_scale"), 3.5 / 16, 1e-14);
    double gradient;
    OK(gdn_survey_gradient(survey, GDN_F64, 1, &gradient));
    NEAR(gradient, 4, 0);
    gdn_noise *noise;
    OK(gdn_survey_measure(survey, 4, 1, &noise));
    NEAR(GET(noise, noise, "snr"), 36.0 / 4, 1e-14);
    NEAR(expected(survey, "snr", 4), 36.0 / 4, 1e-14);
    gdn_noise_destroy(noise);
    gdn_survey_destroy(survey);
}

TEST(the_unbiased_gap_discounts_the_noise_of_held_out_data) {
    enum { TRIALS = 1500, N = 8 };
    cloud *training = new_cloud(GDN_F64, 10, N, 0);
    gdn_survey *survey = new_survey(training, "norms=1", "", 0);
    double truth = 0, population_sigma2 = 0, raw = 0, unbiased = 0;
    for (size_t j = 0; j < N; j++) {
        truth += pow(training->h[j] * cloud_centre(training, j), 2);
        population_sigma2 += pow(training->h[j], 2);
    }
    cloud *points = new_cloud(GDN_F64, 6, N, 0);
    gdn_objective *held_out = cloud_objective(nullptr, points, "norms=1");
    uint64_t state = 99;
    for (int trial = 0; trial < TRIALS; trial++) {
        for (size_t i = 0; i < 6 * N; i++)
            points->x[i] = next_normal(&state);
        OK(gdn_survey_set_population(survey, held_out));
        raw += GET(survey, survey, "gap") / TRIALS;
        unbiased += GET(survey, survey, "gap_unbiased") / TRIALS;
    }
    NEAR(raw, truth + population_sigma2 / 6, 0.2);
    NEAR(unbiased, truth, 0.2);
    gdn_objective_destroy(held_out);
    gdn_survey_destroy(survey);
}

TEST(estimates_from_a_sample_are_unbiased_and_their_errors_are_their_spread) {
    enum { SEEDS = 300 };
    cloud *points = new_cloud(GDN_F64, 200, 4, 6);
    gdn_survey *exact = new_survey(points, "norms=1", "sample=200", 0.6);
    const char *keys[] = {"sigma2", "gradient_norm2", "noise_scale"};
    const char *errors[] = {"sigma2_error", "gradient_norm2_error", "noise_scale_error"};
    double miss[3] = {}, miss2[3] = {}, claimed2[3] = {};
    for (int seed = 0; seed < SEEDS; seed++) {
        gdn_survey *survey =
            new_survey(points, "norms=1", new_text("sample=99 seed=%d", seed), 0.6);
        for (int k = 0; k < 3; k++) {
            const double truth = GET(survey, exact, keys[k]);
            const double gap = GET(survey, survey, keys[k]) - truth;
            miss[k] += gap;
            miss2[k] += gap * gap;
            claimed2[k] += pow(GET(survey, survey, errors[k]), 2);
        }
        gdn_survey_destroy(survey);
    }
    for (int k = 0; k < 3; k++) {
        HOLDS(k == 2 || fabs(miss[k]) < 3.5 * sqrt(miss2[k]));
        NEAR(sqrt(claimed2[k] / miss2[k]), 1, 0.15);
    }
    gdn_survey_destroy(exact);
}

TEST(a_survey_refuses_what_it_cannot_measure) {
    cloud *points = four_examples(GDN_F64);
    gdn_survey *survey = new_survey(points, "", "", 0), *failed;
    gdn_objective *objective = cloud_objective(nullptr, points, "norms=1");
    gdn_objective *other = cloud_objective(nullptr, new_cloud(GDN_F64, 4, 2, 0), "");
    const double w = 0, bad = NAN;
    double value;
    gdn_noise *noise;
    FAILS(gdn_survey_expect(survey, "zeta", 0, &value), GDN_E_ARGUMENT, "empty");
    FAILS(gdn_survey_measure(survey, 5, 1, &noise), GDN_E_ARGUMENT, "from 4 examples");
    FAILS(gdn_survey_measure(survey, 1, 0, &noise), GDN_E_ARGUMENT, "at least one");
    FAILS(gdn_survey_set_population(survey, other), GDN_E_ARGUMENT, "2");
    FAILS(gdn_survey_set_reference(survey, GDN_F64, 1, &bad), GDN_E_NONFINITE, "g_ref[0]");
    FAILS(gdn_survey_create(objective, "sample=3", GDN_F64, 1, &w, &failed), GDN_E_ARGUMENT, "4");
    FAILS(gdn_survey_create(objective, "", GDN_F64, 1, &bad, &failed), GDN_E_NONFINITE, "w[0]");
    points->x[2] = NAN;
    FAILS(gdn_survey_create(objective, "", GDN_F64, 1, &w, &failed), GDN_E_NONFINITE, "gradient");
    FAILS(gdn_survey_measure(survey, 4, 1, &noise), GDN_E_NONFINITE, "NaN");
    HOLDS(!failed && !noise);
    NEAR(GET(survey, survey, "gap"), 0, 0);
    gdn_objective_destroy(objective);
    gdn_objective_destroy(other);
    gdn_survey_destroy(survey);
}
