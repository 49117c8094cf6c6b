/* Penalties and constraints on their own. */
#include "support/support.h"

static gdn_regularizer *make(gdn_context *context, const char *spec) {
    gdn_regularizer *regularizer;
    OK(gdn_regularizer_create(context, spec, &regularizer));
    return regularizer;
}

static double value_at(const gdn_regularizer *regularizer, gdn_dtype dtype, size_t n,
                       const void *w) {
    double value;
    OK(gdn_regularizer_value(regularizer, dtype, n, w, &value));
    return value;
}

LOOP_TEST(values_and_proximal_points_match_closed_forms, variant_count()) {
    static const double start[4] = {3, -4, 0, 1};
    static const struct {
        const char *spec;
        double value, prox[4]; /* with a step of 0.5 */
    } cases[] = {
        {"l2 alpha=2", 26, {1.5, -2, 0, 0.5}},
        {"l1 alpha=3", 24, {1.5, -2.5, 0, 0}},
        {"weight_decay alpha=0.5", 0, {2.25, -3, 0, 0.75}},
        {"group_l1 alpha=5 width=2", 30, {1.5, -2, 0, 0}},
        {"group_l1 alpha=0 width=2", 0, {3, -4, 0, 1}},
        {"max_norm radius=2.5 width=2", 0, {1.5, -2, 0, 1}},
        {"max_norm radius=2 width=4 by=column", 0, {2, -2, 0, 1}},
        {"l2_ball radius=6", 0, {3, -4, 0, 1}},
        {"l1_ball radius=3", 0, {1, -2, 0, 0}},
        {"box lower=0.5 upper=2", 0, {2, 0.5, 0.5, 1}},
    };
    const variant v = variant_at(_i);
    for (size_t c = 0; c < COUNT(cases); c++) {
        gdn_regularizer *regularizer = make(v.context, cases[c].spec);
        void *w = new_array(v.dtype, 4, start);
        NEAR(value_at(regularizer, v.dtype, 4, w), cases[c].value, 0);
        OK(gdn_regularizer_prox(regularizer, 0.5, v.dtype, 4, w));
        NEAR(largest_gap(v.dtype, 4, w, new_array(v.dtype, 4, cases[c].prox)), 0, 4 * v.epsilon);
        gdn_regularizer_destroy(regularizer);
    }
}

TEST(gradients_match_differences_of_the_value) {
    enum { N = 3 * 35 };
    const char *const specs[] = {"l2 alpha=0.3", "l1 alpha=0.3", "group_l1 alpha=0.3",
                                 "group_l1 alpha=0.3 width=35",
                                 "group_l1 alpha=0.3 width=35 by=column"};
    for (size_t s = 0; s < COUNT(specs); s++) {
        gdn_regularizer *regularizer = make(nullptr, specs[s]);
        double *w = new_normal(GDN_F64, N, 1), *g = new_normal(GDN_F64, N, 2);
        const double *before = new_normal(GDN_F64, N, 2);
        w[0] = w[35] = w[70] = 0;
        OK(gdn_regularizer_add_gradient(regularizer, GDN_F64, N, w, g));
        for (size_t i = 0; i < N; i++) {
            const double centre = w[i];
            w[i] = centre + 1e-6;
            const double above = value_at(regularizer, GDN_F64, N, w);
            w[i] = centre - 1e-6;
            NEAR(g[i] - before[i], (above - value_at(regularizer, GDN_F64, N, w)) / 2e-6, 1e-7);
            w[i] = centre;
        }
        gdn_regularizer_destroy(regularizer);
    }
}

LOOP_TEST(columns_are_treated_as_the_rows_of_the_transpose_are, variant_count()) {
    const variant v = variant_at(_i);
    enum { ROWS = 37, COLUMNS = 70, N = ROWS * COLUMNS };
    const char *const specs[] = {"max_norm radius=6", "group_l1 alpha=6"};
    for (size_t s = 0; s < COUNT(specs); s++) {
        void *w = new_normal(v.dtype, N, 3), *turned = new_zeros(v.dtype, N);
        for (size_t i = 0; i < N; i++)
            put(v.dtype, turned, i % COLUMNS * ROWS + i / COLUMNS, at(v.dtype, w, i));
        gdn_regularizer *by_column = make(v.context, new_text("%s width=70 by=column", specs[s]));
        gdn_regularizer *by_row = make(v.context, new_text("%s width=37", specs[s]));
        OK(gdn_regularizer_prox(by_column, 1, v.dtype, N, w));
        OK(gdn_regularizer_prox(by_row, 1, v.dtype, N, turned));
        for (size_t i = 0; i < N; i++)
            NEAR(at(v.dtype, turned, i % COLUMNS * ROWS + i / COLUMNS), at(v.dtype, w, i),
                 16 * v.epsilon);
        HOLDS(largest_gap(v.dtype, N, w, new_normal(v.dtype, N, 3)) > 0.1);
        gdn_regularizer_destroy(by_column);
        gdn_regularizer_destroy(by_row);
    }
}

TEST(a_box_takes_a_bound_for_each_weight) {
    gdn_regularizer *box = make(nullptr, "box upper=5");
    FAILS(gdn_regularizer_set_bounds(box, GDN_F32, 2, (float[]){1, 6}, nullptr), GDN_E_ARGUMENT,
          "w[1]");
    FAILS(gdn_regularizer_set_bounds(box, GDN_F32, 1, (float[]){NAN}, nullptr), GDN_E_ARGUMENT,
          "w[0]");
    OK(gdn_regularizer_set_bounds(box, GDN_F32, 3, (float[]){1, -INFINITY, 2}, nullptr));
    double w[] = {0, -9, 9};
    FAILS(gdn_regularizer_prox(box, 1, GDN_F64, 2, w), GDN_E_ARGUMENT, "bounds for 3 weights");
    FAILS(gdn_regularizer_set(box, "upper", 9), GDN_E_STATE, "a bound for each weight");

    gdn_optimizer *optimizer;
    OK(gdn_optimizer_create(nullptr, "adam", GDN_F64, 3, &optimizer));
    OK(gdn_optimizer_regularize(optimizer, box, 0, 3));
    gdn_regularizer_destroy(box);
    OK(gdn_optimizer_step(optimizer, GDN_F64, 3, w, (double[3]){}));
    HOLDS(w[0] == 1 && w[1] == -9 && w[2] == 5);
    gdn_optimizer_destroy(optimizer);
}

TEST(what_makes_no_sense_is_refused) {
    gdn_regularizer *regularizer;
    double w[3] = {1, 2, 3}, value;
    FAILS(gdn_regularizer_create(nullptr, "box lower=2 upper=1", &regularizer), GDN_E_ARGUMENT,
          "no room");
    FAILS(gdn_regularizer_create(nullptr, "l2_ball radius=0", &regularizer), GDN_E_ARGUMENT, "> 0");
    regularizer = make(nullptr, "max_norm width=2");
    FAILS(gdn_regularizer_prox(regularizer, 1, GDN_F64, 3, w), GDN_E_ARGUMENT,
          "whole rows of width=2");
    FAILS(gdn_regularizer_prox(regularizer, -1, GDN_F64, 2, w), GDN_E_ARGUMENT, "step is -1");
    FAILS(gdn_regularizer_add_gradient(regularizer, GDN_F64, 2, w, w), GDN_E_ARGUMENT,
          "not a penalty");
    FAILS(gdn_regularizer_value(regularizer, GDN_F64, 2, (double[]){1, NAN}, &value),
          GDN_E_NONFINITE, "w[1]");
    FAILS(gdn_regularizer_set_bounds(regularizer, GDN_F64, 3, w, w), GDN_E_ARGUMENT, "only a box");
    OK(gdn_regularizer_set(regularizer, "radius", 7));
    NEAR(GET(regularizer, regularizer, "radius"), 7, 0);
    gdn_regularizer_destroy(regularizer);
    regularizer = make(nullptr, "max_norm by=column");
    FAILS(gdn_regularizer_prox(regularizer, 1, GDN_F64, 3, w), GDN_E_ARGUMENT, "needs a width");
    gdn_regularizer_destroy(regularizer);
}
