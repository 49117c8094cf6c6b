/* The noise measures on built-in models, and along real runs. */
#include "support/cloud.h"
#include "support/models.h"

LOOP_TEST(one_pass_sigma2_of_a_model_agrees_with_brute_force, 6) {
    enum { ROWS = 37 };
    const model_shape shapes[] = {{"logistic", ROWS, 5, .classes = 3, .weighted = true},
                                  {"linear", ROWS, 5, .outputs = 2},
                                  {"mlp hidden=7,4", ROWS, 5, .classes = 3}};
    const gdn_dtype dtype = _i % 2 ? GDN_F32 : GDN_F64;
    model_case c = open_model_case(nullptr, dtype, shapes[_i / 2]);
    void *mean = new_zeros(dtype, c.n), *g = new_zeros(dtype, c.n);
    OK(gdn_objective_evaluate(c.objective, 0, nullptr, 0, dtype, c.n, c.w, nullptr, mean));
    double sigma2 = 0;
    for (size_t row = 0; row < ROWS; row++) {
        OK(gdn_objective_evaluate(c.objective, 1, &row, 0, dtype, c.n, c.w, nullptr, g));
        for (size_t i = 0; i < c.n; i++)
            sigma2 += pow(at(dtype, g, i) - at(dtype, mean, i), 2) / ROWS;
    }
    gdn_survey *survey;
    OK(gdn_survey_create(c.objective, nullptr, dtype, c.n, c.w, &survey));
    NEAR(GET(survey, survey, "sigma2") / sigma2, 1, _i % 2 ? 1e-5 : 1e-12);
    gdn_survey_destroy(survey);
    close_model_case(&c);
}

TEST(dropout_adds_noise_only_when_asked_and_batches_share_the_surveys_masks) {
    model_case c = open_model_case(nullptr, GDN_F64,
                                   (model_shape){"mlp hidden=16 dropout=0.5", 60, 5, .outputs = 2});
    gdn_survey *plain, *training;
    gdn_noise *noise;
    OK(gdn_survey_create(c.objective, nullptr, GDN_F64, c.n, c.w, &plain));
    OK(gdn_survey_create(c.objective, "training=1", GDN_F64, c.n, c.w, &training));
    const double without = GET(survey, plain, "sigma2");
    HOLDS(GET(survey, training, "sigma2") > 1.5 * without);
    OK(gdn_survey_measure(training, 60, 2, &noise));
    NEAR(GET(noise, noise, "zeta"), 0, 1e-25);
    gdn_noise_destroy(noise);
    gdn_survey_destroy(plain);
    gdn_survey_destroy(training);
    close_model_case(&c);
}

enum { EXAMPLES = 48, WEIGHTS = 3 };

/* ξ of gradient descent for 1 unit of time, on a cloud whose largest curvature is under 2. */
static double xi_of(gdn_objective *objective, size_t batch, int steps) {
    gdn_path *path;
    OK(gdn_path_create(nullptr, nullptr, GDN_F64, WEIGHTS, &path));
    double w[WEIGHTS] = {2, -1, 1}, g[WEIGHTS], zeta;
    uint64_t state = 1;
    for (int step = 0; step <= steps; step++) {
        gdn_survey *survey;
        OK(gdn_survey_create(objective, batch < EXAMPLES ? "replacement=1" : "", GDN_F64, WEIGHTS,
                             w, &survey));
        OK(gdn_survey_gradient(survey, GDN_F64, WEIGHTS, g));
        OK(gdn_survey_expect(survey, "zeta", batch, &zeta));
        gdn_survey_destroy(survey);
        OK(gdn_path_add(path, GDN_F64, WEIGHTS, w, g, zeta));
        size_t rows[EXAMPLES];
        for (size_t i = 0; i < batch; i++)
            rows[i] = batch < EXAMPLES ? (size_t)(next_uniform(&state) * EXAMPLES) : i;
        OK(gdn_objective_evaluate(objective, batch, rows, 0, GDN_F64, WEIGHTS, w, nullptr, g));
        for (size_t i = 0; i < WEIGHTS; i++)
            w[i] -= g[i] / steps;
    }
    const double xi = GET(path, path, "xi");
    gdn_path_destroy(path);
    return xi;
}

TEST(online_is_noisier_than_mini_batch_than_full_batch_whose_xi_falls_as_the_rate_squared) {
    cloud *points = new_cloud(GDN_F64, EXAMPLES, WEIGHTS, 2);
    gdn_objective *objective = cloud_objective(nullptr, points, "norms=1");
    const double online = xi_of(objective, 1, 50), mini = xi_of(objective, 8, 50);
    const double full = xi_of(objective, EXAMPLES, 50);
    HOLDS(online > mini && mini > full && full > 0);
    NEAR(online / cloud_sigma2(points, 0, WEIGHTS), 1, 0.01);
    NEAR(full / xi_of(objective, EXAMPLES, 100), 4, 0.1);
    gdn_objective_destroy(objective);
}
