#include "quartic.h"

LOOP_TEST(a_callback_gives_means_over_the_rows_asked_for, 2) {
    quartic user = {GDN_F32 + _i};
    const gdn_dtype dtype = user.dtype;
    gdn_objective *objective = create_quartic(&user, "examples=7");
    void *w = new_array(dtype, WEIGHTS, quartic_point), *g = new_normal(dtype, WEIGHTS, 1);
    double loss;
    OK(gdn_objective_evaluate(objective, 2, (size_t[]){0, 4}, 9, dtype, WEIGHTS, w, &loss, g));
    HOLDS(loss == 3 * 5.78125 && at(dtype, g, 1) == -24 && user.key == 9);
    OK(gdn_objective_evaluate(objective, 0, nullptr, 0, dtype, WEIGHTS, w, &loss, nullptr));
    NEAR(loss, 4 * 5.78125, 1e-13);
    HOLDS(GET(objective, objective, "examples") == 7 && user.releases == 0);
    gdn_objective_destroy(objective);
    HOLDS(user.releases == 1);
}

static gdn_status square(void *user, size_t n, const void *w, double *loss, void *gradient) {
    HOLDS(!user && n == 1);
    const double x = *(const double *)w;
    *loss = x < 0 ? INFINITY : x * x;
    *(double *)gradient = 2 * x;
    return GDN_OK;
}

TEST(a_plain_function_always_has_a_gradient_to_write_and_may_leave_its_domain) {
    gdn_objective *objective;
    FAILS(gdn_objective_create_function(nullptr, "hv=1", GDN_F64, 1, square, nullptr, nullptr,
                                        &objective),
          GDN_E_ARGUMENT, "plain function");
    OK(gdn_objective_create_function(nullptr, nullptr, GDN_F64, 1, square, nullptr, nullptr,
                                     &objective));
    double loss, g;
    OK(gdn_objective_evaluate(objective, 0, nullptr, 0, GDN_F64, 1, &(double){-1}, &loss, nullptr));
    HOLDS(isinf(loss));
    OK(gdn_objective_evaluate(objective, 0, nullptr, 0, GDN_F64, 1, &(double){3}, &loss, &g));
    HOLDS(loss == 9 && g == 6);
    gdn_objective_destroy(objective);
}

TEST(bad_requests_never_reach_the_callback) {
    quartic user = {GDN_F64, .answer = 42};
    gdn_objective *objective = create_quartic(&user, "examples=7"), *refused;
    FAILS(gdn_objective_create(nullptr, "examples=0", GDN_F64, 1, evaluate_quartic, &user,
                               release_quartic, &refused),
          GDN_E_ARGUMENT, "examples=0");
    const double *w = quartic_point;
    double loss = 1, g[WEIGHTS], hv[WEIGHTS];
    FAILS(gdn_objective_evaluate(objective, 0, nullptr, 0, GDN_F32, WEIGHTS, w, &loss, g),
          GDN_E_ARGUMENT, "float32");
    FAILS(gdn_objective_evaluate(objective, 0, nullptr, 0, GDN_F64, WEIGHTS, nullptr, &loss, g),
          GDN_E_ARGUMENT, "w is NULL");
    FAILS(gdn_objective_evaluate(objective, 1, nullptr, 0, GDN_F64, WEIGHTS, w, &loss, g),
          GDN_E_ARGUMENT, "rows is NULL");
    FAILS(gdn_objective_evaluate(objective, 1, &(size_t){7}, 0, GDN_F64, WEIGHTS, w, &loss, g),
          GDN_E_ARGUMENT, "rows[0] is 7");
    FAILS(gdn_objective_hv(objective, 0, nullptr, 0, 3, GDN_F64, WEIGHTS, w, w, &loss, g, hv),
          GDN_E_ARGUMENT, "curvature 3");
    FAILS(gdn_objective_hv(objective, 0, nullptr, 0, GDN_CURVATURE_GAUSS_NEWTON, GDN_F64, WEIGHTS,
                           w, w, &loss, g, hv),
          GDN_E_ARGUMENT, "Gauss-Newton");
    HOLDS(!refused && user.calls == 0 && user.releases == 0);
    FAILS(gdn_objective_evaluate(objective, 0, nullptr, 0, GDN_F64, WEIGHTS, w, &loss, g),
          GDN_E_CALLBACK, "42");
    HOLDS(loss == 1);
    gdn_objective_destroy(objective);
}

TEST(segments_must_cover_the_weights_before_use) {
    quartic user = {GDN_F64};
    gdn_objective *objective = create_quartic(&user, "examples=1");
    OK(gdn_objective_add_segment(objective, "layer", 2, 2, 0));
    FAILS(gdn_objective_add_segment(objective, "bias", 1, 2, 1), GDN_E_ARGUMENT, "1 weights left");
    FAILS(gdn_objective_add_segment(objective, new_text("%48d", 1), 1, 1, 1), GDN_E_ARGUMENT,
          "name");
    HOLDS(gdn_objective_evaluate(objective, 0, nullptr, 0, GDN_F64, WEIGHTS, quartic_point, nullptr,
                                 nullptr) != GDN_OK);
    OK(gdn_objective_add_segment(objective, "bias", 1, 1, 1));
    OK(gdn_objective_evaluate(objective, 0, nullptr, 0, GDN_F64, WEIGHTS, quartic_point, nullptr,
                              nullptr));
    const char *name;
    size_t first, rows, columns;
    int32_t bias;
    OK(gdn_objective_segment(objective, 1, &name, &first, &rows, &columns, &bias));
    HOLDS(!strcmp(name, "bias") && first == 4 && rows == 1 && columns == 1 && bias == 1);
    FAILS(gdn_objective_segment(objective, 2, nullptr, nullptr, nullptr, nullptr, nullptr),
          GDN_E_ARGUMENT, "no segment 2");
    gdn_objective_destroy(objective);
}

/* H = 3·mean(r + 1)·diag(w²), whatever the length of v. */
LOOP_TEST(hv_is_the_callbacks_or_comes_from_differences_under_one_key, 4) {
    static const double lengths[] = {1, 1e-20, 1e20, 0};
    const bool exact = _i / 2;
    quartic user = {GDN_F32 + _i % 2};
    const gdn_dtype dtype = user.dtype;
    gdn_objective *objective = create_quartic(&user, new_text("examples=3 hv=%d", exact));
    void *w = new_array(dtype, WEIGHTS, quartic_point), *v = new_zeros(dtype, WEIGHTS);
    void *g = new_zeros(dtype, WEIGHTS), *hv = new_normal(dtype, WEIGHTS, 1);
    for (size_t k = 0; k < COUNT(lengths); k++) {
        for (size_t i = 0; i < WEIGHTS; i++)
            put(dtype, v, i, lengths[k] * ((double)i - 2.5));
        double loss;
        OK(gdn_objective_hv(objective, 0, nullptr, 5, 0, dtype, WEIGHTS, w, v, &loss, g, hv));
        NEAR(loss, 2 * 5.78125, 1e-13);
        NEAR(at(dtype, g, 1), -16, 1e-13);
        for (size_t i = 0; i < WEIGHTS; i++)
            NEAR(at(dtype, hv, i), 6 * quartic_point[i] * quartic_point[i] * at(dtype, v, i),
                 lengths[k] * (dtype == GDN_F32 ? 1e-2 : 1e-7));
    }
    HOLDS(user.key == 5 * (uint64_t)user.calls && (user.calls == COUNT(lengths)) == exact);
    gdn_objective_destroy(objective);
}

TEST(norms_come_one_example_at_a_time) {
    quartic user = {GDN_F64};
    gdn_objective *objective = create_quartic(&user, "examples=7");
    gdn_evaluator *evaluator;
    OK(gdn_evaluator_create(objective, GDN_GRADIENT | GDN_NORMS, 2, &evaluator));
    gdn_objective_destroy(objective);
    double g[WEIGHTS], norms[2];
    gdn_request request = {quartic_point, (size_t[]){4, 0}, .count = 2, .gradient = g,
                           .norms = norms};
    OK(gdn_evaluate(evaluator, &request));
    const double sixth_powers = 77.40625;
    HOLDS(norms[0] == 25 * sixth_powers && norms[1] == sixth_powers);
    HOLDS(g[1] == -24 && request.weight == 2);
    gdn_release(evaluator);
    HOLDS(user.releases == 1);
}

TEST(a_subset_renumbers_its_examples_and_keeps_the_whole_alive) {
    quartic user = {GDN_F64};
    gdn_objective *whole = create_quartic(&user, "examples=7"), *part, *smaller;
    FAILS(gdn_objective_subset(whole, 0, &(size_t){}, &part), GDN_E_ARGUMENT, "empty");
    OK(gdn_objective_subset(whole, 3, (size_t[]){6, 1, 6}, &part));
    FAILS(gdn_objective_add_segment(whole, "late", 1, 5, 0), GDN_E_STATE, "before it is used");
    FAILS(gdn_objective_subset(part, 1, &(size_t){3}, &smaller), GDN_E_ARGUMENT, "3 examples");
    OK(gdn_objective_subset(part, 2, (size_t[]){2, 1}, &smaller));
    gdn_objective_destroy(whole);
    gdn_objective_destroy(part);
    double loss, g[WEIGHTS], hv[WEIGHTS];
    const double *w = quartic_point;
    OK(gdn_objective_hv(smaller, 0, nullptr, 0, 0, GDN_F64, WEIGHTS, w, w, &loss, g, hv));
    HOLDS(loss == 4.5 * 5.78125 && g[0] == 4.5 && GET(objective, smaller, "examples") == 2);
    NEAR(hv[0], 3 * 4.5, 1e-7);
    gdn_objective_start(smaller, 0, g);
    HOLDS(g[0] == 0 && user.releases == 0);
    gdn_objective_destroy(smaller);
    HOLDS(user.releases == 1);
}
