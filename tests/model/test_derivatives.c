/* Every dense model's derivatives, against finite differences in float64, and every kernel variant
 * against those. */
#include "objective/objective.h"
#include "support/models.h"

enum { ROWS = 11, KEY = 7 };

static const model_shape shapes[] = {
    {"linear", ROWS, 5, 0, 1},
    {"linear bias=0", ROWS, 1, 0, 3, true},
    {"linear loss=huber delta=0.7", ROWS, 4, 0, 19},
    {"linear loss=hinge", ROWS, 5, 2},
    {"linear loss=squared_hinge", ROWS, 5, 3, 0, true},
    {"linear", ROWS, 3, 3},
    {"logistic", ROWS, 19, 2, 0, true},
    {"logistic", ROWS, 3, 18},
    {"logistic", ROWS, 2, 35, 0, true},
    {"mlp hidden=7,5", ROWS, 4, 3},
    {"mlp hidden=6,1,3 activation=tanh", ROWS, 4, 2, 0, true},
    {"mlp hidden=17 activation=sigmoid", ROWS, 3, 0, 2},
    {"mlp hidden=3 activation=identity loss=logistic", ROWS, 3, 0, 2},
    {"mlp hidden=9,6 dropout=0.3", ROWS, 4, 4},
    {"mlp hidden=6,5 activation=tanh dropout=0.4 input_dropout=0.2", ROWS, 4, 0, 1},
    {"mlp hidden=6,5 activation=sigmoid dropout=0.5", ROWS, 4, 3, 0, true},
    {"autoencoder hidden=4,2 activation=tanh", ROWS, 6},
    {"autoencoder hidden=3 loss=logistic input_dropout=0.3", ROWS, 5},
};

static const size_t batch[] = {9, 1, 4, 4, 10, 0, 7};

typedef struct {
    double loss;
    void *gradient, *hv;
    double *norms;
} answer;

static answer ask(const model_case *c, size_t count, const size_t *rows, const void *w,
                  const void *v, int32_t curvature) {
    answer got = {0, new_normal(c->dtype, c->n, 1), v ? new_normal(c->dtype, c->n, 2) : nullptr,
                  new_normal(GDN_F64, count, 3)};
    gdn_request request = {.w = w,
                           .rows = rows,
                           .count = count,
                           .training = true,
                           .key = KEY,
                           .v = v,
                           .curvature = curvature,
                           .gradient = got.gradient,
                           .hv = got.hv,
                           .norms = got.norms};
    gdn_evaluator *evaluator;
    OK(gdn_evaluator_create(c->objective, GDN_NORMS | (v ? GDN_HV : 0), count, &evaluator));
    OK(gdn_evaluate(evaluator, &request));
    NEAR(request.weight, (double)count, 0);
    gdn_release(evaluator);
    got.loss = request.loss;
    return got;
}

static double *moved(size_t n, const double *w, double step, const double *v) {
    double *result = new_zeros(GDN_F64, n);
    for (size_t i = 0; i < n; i++)
        result[i] = w[i] + step * v[i];
    return result;
}

LOOP_TEST(gradient_matches_differences_of_the_loss, COUNT(shapes)) {
    model_case c = open_model_case(nullptr, GDN_F64, shapes[_i]);
    const double *gradient = ask(&c, COUNT(batch), batch, c.w, nullptr, 0).gradient;
    double *w = c.w;
    for (size_t i = 0; i < c.n; i++) {
        const double own = w[i], step = 1e-6;
        double losses[2];
        for (int side = 0; side < 2; side++) {
            w[i] = own + (side ? step : -step);
            OK(gdn_objective_evaluate(c.objective, COUNT(batch), batch, KEY, GDN_F64, c.n, w,
                                      &losses[side], nullptr));
        }
        w[i] = own;
        NEAR(gradient[i], (losses[1] - losses[0]) / (2 * step), 2e-8);
    }
    close_model_case(&c);
}

LOOP_TEST(hessian_product_matches_differences_of_the_gradient, COUNT(shapes)) {
    model_case c = open_model_case(nullptr, GDN_F64, shapes[_i]);
    const double *v = new_normal(GDN_F64, c.n, 5), step = 1e-6;
    const answer exact = ask(&c, COUNT(batch), batch, c.w, v, GDN_CURVATURE_HESSIAN);
    const double *ahead =
        ask(&c, COUNT(batch), batch, moved(c.n, c.w, step, v), nullptr, 0).gradient;
    const double *behind =
        ask(&c, COUNT(batch), batch, moved(c.n, c.w, -step, v), nullptr, 0).gradient;
    for (size_t i = 0; i < c.n; i++)
        NEAR(at(GDN_F64, exact.hv, i), (ahead[i] - behind[i]) / (2 * step), 1e-7);
    HOLDS(same_bits(GDN_F64, c.n, exact.gradient,
                    ask(&c, COUNT(batch), batch, c.w, nullptr, 0).gradient));
    close_model_case(&c);
}

/* The derivative of the last layer's sums along v, by differences. */
static double *output_slopes(model_case *c, size_t values, const double *v) {
    const double *w = new_copy(GDN_F64, c->n, c->w), step = 1e-6;
    const size_t last = (size_t)GET(model, c->model, "layers");
    double *sums[2];
    for (int side = 0; side < 2; side++) {
        memcpy(c->w, moved(c->n, w, side ? step : -step, v), c->n * sizeof *w);
        sums[side] = new_zeros(GDN_F64, values);
        OK(gdn_model_activations(c->model, c->data, last, GDN_F64, values, sums[side]));
    }
    memcpy(c->w, w, c->n * sizeof *w);
    for (size_t i = 0; i < values; i++)
        sums[1][i] = (sums[1][i] - sums[0][i]) / (2 * step);
    return sums[1];
}

/* u·Gv is the mean of (Ju)ᵀ (diag p − p pᵀ) (Jv). */
TEST(gauss_newton_product_is_the_softmax_curvature_between_jacobians) {
    enum { CLASSES = 3, VALUES = ROWS * CLASSES };
    model_case c = open_model_case(
        nullptr, GDN_F64, (model_shape){"mlp hidden=5,4 activation=tanh", ROWS, 4, CLASSES});
    const double *u = new_normal(GDN_F64, c.n, 5), *v = new_normal(GDN_F64, c.n, 6);
    const double *ju = output_slopes(&c, VALUES, u), *jv = output_slopes(&c, VALUES, v);
    double p[VALUES], expected = 0, got = 0;
    OK(gdn_model_predict(c.model, c.data, GDN_F64, VALUES, p));
    for (size_t i = 0; i < VALUES; i++)
        for (size_t j = i - i % CLASSES; j < i - i % CLASSES + CLASSES; j++)
            expected += ju[i] * p[i] * ((i == j) - p[j]) * jv[j] / ROWS;
    const double *gv = ask(&c, ROWS, nullptr, c.w, v, GDN_CURVATURE_DEFAULT).hv;
    for (size_t i = 0; i < c.n; i++)
        got += u[i] * gv[i];
    NEAR(got, expected, 1e-8);
    close_model_case(&c);
}

/* Where a network fits exactly, δ is 0, and so is all that the Hessian adds to Gauss-Newton. */
TEST(gauss_newton_product_under_dropout_is_the_hessians_at_an_exact_fit) {
    model_case c = open_model_case(
        nullptr, GDN_F64, (model_shape){"mlp hidden=8,8 activation=tanh dropout=0.3", 1, 4, 0, 1});
    double *w = c.w;
    const double *v = new_normal(GDN_F64, c.n, 5);
    const void *before = ask(&c, 1, nullptr, w, v, GDN_CURVATURE_GAUSS_NEWTON).hv;
    HOLDS(largest_gap(GDN_F64, c.n, before, ask(&c, 1, nullptr, w, v, GDN_CURVATURE_HESSIAN).hv) >
          0.01);
    w[c.n - 1] -= at(GDN_F64, ask(&c, 1, nullptr, w, nullptr, 0).gradient, c.n - 1);
    NEAR(largest_gap(GDN_F64, c.n, before, ask(&c, 1, nullptr, w, v, GDN_CURVATURE_HESSIAN).hv), 0,
         1e-12);
    close_model_case(&c);
}

LOOP_TEST(a_batch_is_the_mean_of_its_examples_and_has_their_norms, COUNT(shapes)) {
    model_case c = open_model_case(nullptr, GDN_F64, shapes[_i]);
    const answer whole = ask(&c, COUNT(batch), batch, c.w, nullptr, 0);
    const size_t count = COUNT(batch);
    double loss = 0, *mean = new_zeros(GDN_F64, c.n);
    for (size_t k = 0; k < count; k++) {
        const answer one = ask(&c, 1, &batch[k], c.w, nullptr, 0);
        double norm = 0;
        for (size_t i = 0; i < c.n; i++)
            norm += pow(at(GDN_F64, one.gradient, i), 2);
        NEAR(whole.norms[k], norm, 1e-12 * (1 + norm));
        mean = moved(c.n, mean, 1 / (double)count, one.gradient);
        loss += one.loss / (double)count;
    }
    NEAR(whole.loss, loss, 1e-13);
    NEAR(largest_gap(GDN_F64, c.n, whole.gradient, mean), 0, 1e-13);
    close_model_case(&c);
}

/* A shard that starts at example 4 of all must draw for its rows what the whole dataset does. */
LOOP_TEST(a_shards_draws_follow_its_examples_numbers_among_all, 2) {
    enum { SKIPPED = 4, INPUTS = 6, REST = ROWS - SKIPPED };
    const char *spec = "autoencoder hidden=5 dropout=0.3 input_dropout=0.2 input_noise=0.1";
    model_case c = open_model_case(nullptr, GDN_F64, (model_shape){spec, ROWS, INPUTS});
    gdn_augment *augment = nullptr;
    if (_i)
        OK(gdn_augment_create(nullptr, "noise=0.5", &augment));
    double losses[2];
    for (size_t skipped = 0; skipped <= SKIPPED; skipped += SKIPPED) {
        gdn_dataset *data;
        gdn_objective *objective;
        gdn_evaluator *evaluator;
        OK(gdn_dataset_create_dense(nullptr, GDN_F64, ROWS - skipped, INPUTS,
                                    (double *)c.x + skipped * INPUTS, &data));
        OK(gdn_dataset_set_augment(data, augment));
        OK(gdn_model_objective(c.model, data, &objective));
        OK(gdn_evaluator_create(objective, 0, REST, &evaluator));
        gdn_request request = {.w = c.w,
                               .first = SKIPPED - skipped,
                               .count = REST,
                               .training = true,
                               .key = KEY,
                               .numbered_from = skipped};
        OK(gdn_evaluate(evaluator, &request));
        losses[skipped > 0] = request.loss;
        gdn_release(evaluator);
        gdn_objective_destroy(objective);
        gdn_dataset_destroy(data);
    }
    NEAR(losses[1], losses[0], 0);
    gdn_augment_destroy(augment);
    close_model_case(&c);
}

static void agree(gdn_dtype dtype, size_t n, const void *got, const double *expected,
                  double tolerance) {
    double largest = 0;
    for (size_t i = 0; i < n; i++)
        largest = fmax(largest, fabs(expected[i]));
    for (size_t i = 0; i < n; i++)
        NEAR(at(dtype, got, i), expected[i], tolerance * largest);
}

static void compare_with_baseline(gdn_context *context, gdn_dtype dtype, model_shape shape,
                                  double tolerance) {
    model_case plain = open_model_case(new_context("isa=baseline"), GDN_F64, shape);
    model_case c = open_model_case(context, dtype, shape);
    const double *v = new_normal(GDN_F64, c.n, 5);
    const answer expected = ask(&plain, shape.rows, nullptr, plain.w, v, GDN_CURVATURE_HESSIAN);
    const answer got =
        ask(&c, shape.rows, nullptr, c.w, new_array(dtype, c.n, v), GDN_CURVATURE_HESSIAN);
    NEAR(got.loss, expected.loss, tolerance * expected.loss);
    agree(dtype, c.n, got.gradient, expected.gradient, tolerance);
    agree(dtype, c.n, got.hv, expected.hv, tolerance);
    agree(GDN_F64, shape.rows, got.norms, expected.norms, tolerance);
    close_model_case(&plain);
    close_model_case(&c);
}

LOOP_TEST(every_variant_agrees, variant_count()) {
    const variant under = variant_at(_i);
    for (size_t s = 0; s < COUNT(shapes); s++)
        compare_with_baseline(under.context, under.dtype, shapes[s], 50 * under.epsilon);
    compare_with_baseline(under.context, under.dtype,
                          (model_shape){"mlp hidden=150,70 dropout=0.5", 37, 133, 10, 0, true, 0.7},
                          50 * under.epsilon);
}

TEST(threads_share_a_large_batch_without_changing_its_answer) {
    const model_shape shape = {"mlp hidden=130 dropout=0.2", 1201, 140, 5, 0, true};
    compare_with_baseline(new_context("threads=3"), GDN_F64, shape, 1e-13);
}

/* Each has enough work for three slices. Some have layers too narrow to go round. */
static const model_shape sliced[] = {
    {"mlp hidden=250,7,50 activation=tanh dropout=0.2", 53, 400, 5, 0, true},
    {"mlp hidden=730,730 dropout=0.4", 2, 3, 0, 1},
    {"mlp hidden=170 input_dropout=0.3", 1, 3101, 2, 0, false, 0.5},
    {"autoencoder hidden=190 activation=sigmoid input_noise=0.1", 47, 299},
    {"linear bias=0", 3, 530001, 0, 1},
};

LOOP_TEST(threads_slice_a_small_batch_without_changing_its_answer, COUNT(sliced)) {
    compare_with_baseline(new_context("threads=3"), GDN_F64, sliced[_i], 1e-12);
    compare_with_baseline(new_context("threads=2"), GDN_F32, sliced[_i], 2e-5);
}

LOOP_TEST(threads_repeat_their_bits_and_give_the_same_loss_alone, 2) {
    const size_t count = _i ? 300 : 80;
    const model_shape shape = {"mlp hidden=230 dropout=0.2", count, 300, 5};
    model_case c = open_model_case(new_context("threads=2"), GDN_F32, shape);
    size_t *rows = new_bytes(count * sizeof *rows);
    for (size_t i = 0; i < count; i++)
        rows[i] = i * 7 % count;
    const answer first = ask(&c, count, rows, c.w, nullptr, 0);
    HOLDS(same_bits(GDN_F32, c.n, first.gradient, ask(&c, count, rows, c.w, nullptr, 0).gradient));
    double loss;
    OK(gdn_objective_evaluate(c.objective, count, rows, KEY, GDN_F32, c.n, c.w, &loss, nullptr));
    NEAR(loss, first.loss, 0);
    model_case lone = open_model_case(nullptr, GDN_F32, shape);
    NEAR(largest_gap(GDN_F32, c.n, first.gradient,
                     ask(&lone, count, rows, c.w, nullptr, 0).gradient),
         0, 1e-5);
    close_model_case(&lone);
    close_model_case(&c);
}

/* The step visits the blocks of the weights in the slices' order, or keeps to one thread. */
LOOP_TEST(a_run_on_threads_ends_where_a_lone_one_does, 2) {
    const model_shape shape = {"mlp hidden=200,200 activation=tanh", 140, 200, 3};
    void *results[2];
    size_t n = 0;
    for (size_t i = 0; i < COUNT(results); i++) {
        gdn_context *context = i ? new_context("threads=2") : nullptr;
        model_case c = open_model_case(context, GDN_F64, shape);
        gdn_trainer *trainer;
        OK(gdn_trainer_create(context, _i ? "batch=70 steps=3" : "batch=4 steps=3",
                              "momentum lr=0.1", c.objective, &trainer));
        OK(gdn_trainer_run(trainer, nullptr, nullptr, nullptr));
        n = c.n;
        results[i] = new_zeros(GDN_F64, n);
        OK(gdn_trainer_result(trainer, GDN_F64, n, results[i]));
        gdn_trainer_destroy(trainer);
        close_model_case(&c);
    }
    NEAR(largest_gap(GDN_F64, n, results[0], results[1]), 0, 1e-13);
}

LOOP_TEST(float32_loses_nothing_over_sixty_thousand_rows_with_or_without_threads, 2) {
    const model_shape shape = {"mlp hidden=4 activation=sigmoid", 60000, 3, 0, 2};
    compare_with_baseline(_i ? new_context("threads=2") : nullptr, GDN_F32, shape, 5e-7);
}
