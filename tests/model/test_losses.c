/* The losses and activations against their closed forms. */
#include "support/models.h"

/* A model of one row, whose only input is 1 and which has no bias, so that its weights are z. */
static model_case open_outputs(variant under, const char *spec, size_t classes, size_t units,
                               const double *z, double y) {
    model_case c = {.dtype = under.dtype, .n = units, .x = new_array(under.dtype, 1, &(double){1})};
    OK(gdn_dataset_create_dense(under.context, c.dtype, 1, 1, c.x, &c.data));
    c.labels = new_bytes(sizeof *c.labels);
    *c.labels = (int32_t)y;
    if (classes)
        OK(gdn_dataset_set_labels(c.data, classes, 1, c.labels));
    else
        OK(gdn_dataset_set_targets(c.data, c.dtype, 1, 1, new_array(c.dtype, 1, &y)));
    OK(gdn_model_create(under.context, new_text("%s bias=0", spec), c.data, &c.model));
    OK(gdn_model_objective(c.model, c.data, &c.objective));
    OK(gdn_model_weights(c.model, c.dtype, units, &c.w));
    for (size_t j = 0; j < units; j++)
        put(c.dtype, c.w, j, z[j]);
    return c;
}

LOOP_TEST(each_loss_has_its_closed_form_even_at_large_margins, variant_count()) {
    const variant under = variant_at(_i);
    const double tiny = exp(-50), e = exp(1), total = 1 + e + e * e;
    const struct {
        const char *spec;
        size_t classes;
        double z[3], y, loss, first_slope;
    } cases[] = {
        {"linear", 0, {5}, 2, 4.5, 3},
        {"linear", 2, {0.5}, 0, 1.125, 1.5},
        {"linear loss=huber delta=2", 0, {1}, 2, 0.5, -1},
        {"linear loss=huber delta=2", 0, {-3}, 2, 8, -2},
        {"linear loss=hinge", 2, {0.25}, 1, 0.75, -1},
        {"linear loss=hinge", 2, {-2}, 0, 0, 0},
        {"linear loss=hinge", 3, {0.5, 3, -0.5}, 1, 2, 1},
        {"linear loss=squared_hinge", 2, {2}, 0, 9, 6},
        {"logistic", 2, {0}, 1, log(2), -0.5},
        {"logistic", 2, {50}, 1, tiny, -tiny},
        {"logistic", 2, {-50}, 0, tiny, tiny},
        {"logistic", 2, {1e30}, 0, 1e30, 1},
        {"logistic", 3, {0, 1, 2}, 1, log(total) - 1, 1 / total},
        {"logistic", 3, {1050, 1000, 1000}, 0, 2 * tiny, -2 * tiny},
        {"logistic", 3, {-1e30, 1e30, 0}, 0, 2e30, -1},
    };
    for (size_t k = 0; k < COUNT(cases); k++) {
        model_case c = open_outputs(under, cases[k].spec, cases[k].classes,
                                    cases[k].classes == 3 ? 3 : 1, cases[k].z, cases[k].y);
        void *gradient = new_zeros(c.dtype, c.n);
        double loss;
        OK(gdn_objective_evaluate(c.objective, 0, nullptr, 0, c.dtype, c.n, c.w, &loss, gradient));
        NEAR(loss, cases[k].loss, 4 * under.epsilon * cases[k].loss);
        NEAR(at(c.dtype, gradient, 0), cases[k].first_slope,
             4 * under.epsilon * fabs(cases[k].first_slope));
        close_model_case(&c);
    }
}

LOOP_TEST(two_classes_get_both_probabilities_or_both_margins, variant_count()) {
    const variant under = variant_at(_i);
    void *y = new_zeros(under.dtype, 2);
    model_case c = open_outputs(under, "logistic", 2, 1, &(double){40}, 0);
    OK(gdn_model_predict(c.model, c.data, c.dtype, 2, y));
    NEAR(at(c.dtype, y, 0) * exp(40), 1, 4 * under.epsilon);
    NEAR(at(c.dtype, y, 1), 1, under.epsilon);
    close_model_case(&c);
    c = open_outputs(under, "linear loss=hinge", 2, 1, &(double){-3}, 0);
    OK(gdn_model_predict_row(c.model, c.dtype, 1, c.x, 2, y));
    HOLDS(at(c.dtype, y, 0) == 3 && at(c.dtype, y, 1) == -3);
    close_model_case(&c);
}

static double relu(double z) {
    return fmax(z, 0);
}

static double sigmoid(double z) {
    return 1 / (1 + exp(-z));
}

LOOP_TEST(activations_match_the_c_library_at_every_scale, variant_count()) {
    enum { UNITS = 400 };
    const variant under = variant_at(_i);
    const char *names[] = {"relu", "tanh", "sigmoid"};
    double (*const functions[])(double) = {relu, tanh, sigmoid};
    for (size_t f = 0; f < COUNT(names); f++) {
        const char *spec = new_text("mlp hidden=%d activation=%s", UNITS, names[f]);
        model_case c =
            open_model_case(under.context, under.dtype, (model_shape){spec, 1, 1, 2, 0, false, 1});
        void *a = new_zeros(c.dtype, UNITS);
        for (size_t j = 0; j < UNITS; j++) /* the biases, from 1e-12 to 1e5 in size */
            put(c.dtype, c.w, UNITS + j, (j % 2 ? 1e-12 : -1e-12) * exp(0.1 * (double)j));
        OK(gdn_model_activations(c.model, c.data, 1, c.dtype, UNITS, a));
        for (size_t j = 0; j < UNITS; j++) {
            const double expected = functions[f](at(c.dtype, c.w, UNITS + j));
            NEAR(at(c.dtype, a, j), expected, 4 * under.epsilon * fabs(expected) + 1e-37);
        }
        close_model_case(&c);
    }
}

LOOP_TEST(a_weight_that_is_not_a_number_shows_in_the_loss, variant_count()) {
    const variant under = variant_at(_i);
    const char *specs[] = {"linear loss=hinge", "linear loss=huber", "logistic", "mlp",
                           "mlp activation=tanh"};
    for (size_t k = 0; k < 2 * COUNT(specs); k++) {
        model_case c = open_model_case(under.context, under.dtype,
                                       (model_shape){specs[k / 2], 4, 3, 2 + k % 2});
        put(c.dtype, c.w, 1, NAN);
        double loss;
        OK(gdn_objective_evaluate(c.objective, 0, nullptr, 0, c.dtype, c.n, c.w, &loss, nullptr));
        HOLDS(isnan(loss));
        close_model_case(&c);
    }
}

TEST(example_weights_give_the_weighted_mean) {
    model_case c = open_model_case(nullptr, GDN_F64, (model_shape){"linear", 70, 3, 0, 1, true});
    double y[70], sum = 0, total = 0, loss;
    OK(gdn_model_predict(c.model, c.data, GDN_F64, COUNT(y), y));
    for (size_t i = 0; i < COUNT(y); i++) {
        sum += at(GDN_F64, c.example_weights, i) * pow(y[i] - at(GDN_F64, c.targets, i), 2) / 2;
        total += at(GDN_F64, c.example_weights, i);
    }
    OK(gdn_objective_evaluate(c.objective, 0, nullptr, 0, GDN_F64, c.n, c.w, &loss, nullptr));
    NEAR(loss, sum / total, 1e-14);
    close_model_case(&c);
}

/* An identity network's loss on a row of ones is half the sum of the squares of what corruption did
 * to it, whose variance is p/(1 − p) under dropout. */
LOOP_TEST(corruption_has_its_variance_and_leaves_the_target_clean, 3) {
    enum { ROWS = 4000, WIDTH = 3, LAYER = WIDTH * WIDTH + WIDTH };
    const char *corruptions[] = {"input_dropout=0.2", "dropout=0.2", "input_noise=0.5"};
    const char *spec =
        new_text("autoencoder hidden=%d activation=identity %s", WIDTH, corruptions[_i]);
    double *x = new_zeros(GDN_F64, ROWS * WIDTH), w[2 * LAYER] = {}, losses[3];
    for (size_t i = 0; i < ROWS * WIDTH; i++)
        x[i] = w[i % WIDTH * (WIDTH + 1)] = w[LAYER + i % WIDTH * (WIDTH + 1)] = 1;
    model_case c = {};
    OK(gdn_dataset_create_dense(nullptr, GDN_F64, ROWS, WIDTH, x, &c.data));
    OK(gdn_model_create(nullptr, spec, c.data, &c.model));
    OK(gdn_model_objective(c.model, c.data, &c.objective));
    for (uint64_t key = 0; key < COUNT(losses); key++)
        OK(gdn_objective_evaluate(c.objective, 0, nullptr, key, GDN_F64, COUNT(w), w, &losses[key],
                                  nullptr));
    HOLDS(losses[0] == 0 && losses[1] != losses[2]);
    NEAR(2 * losses[1] / WIDTH, 0.25, 0.015);
    close_model_case(&c);
}
