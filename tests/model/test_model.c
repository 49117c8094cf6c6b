/* The model handle: shapes, initial weights, predictions, scores and refusals. */
#include "model/model.h"
#include "support/models.h"

TEST(an_autoencoder_mirrors_its_encoder) {
    model_case c =
        open_model_case(nullptr, GDN_F32, (model_shape){"autoencoder hidden=5,2", 4, 7, 3});
    const size_t widths[] = {7, 5, 2, 5, 7};
    HOLDS(GET(model, c.model, "layers") == 4 && GET(model, c.model, "segments") == 8);
    HOLDS(GET(model, c.model, "outputs") == 7 && GET(model, c.model, "classes") == 0);
    size_t next = 0;
    for (size_t s = 0; s < 8; s++) {
        const char *name;
        size_t first, rows, columns;
        int32_t bias;
        OK(gdn_model_segment(c.model, s, &name, &first, &rows, &columns, &bias));
        ck_assert_str_eq(name, new_text("layer%zu.%s", s / 2 + 1, s % 2 ? "bias" : "weights"));
        HOLDS(first == next && bias == (int32_t)(s % 2));
        HOLDS(rows == (bias ? 1 : widths[s / 2]) && columns == widths[s / 2 + 1]);
        next += rows * columns;
    }
    HOLDS(next == c.n && strstr(gdn_model_spec(c.model), "hidden=5,2 activation=relu"));
    close_model_case(&c);
}

TEST(linear_models_start_from_zero_and_count_weights_without_biases) {
    model_case c = open_model_case(nullptr, GDN_F64, (model_shape){"logistic", 4, 7, 2});
    HOLDS(c.n == 8 && GET(model, c.model, "nonzero_weights") == 7);
    gdn_model *fresh;
    OK(gdn_model_create(nullptr, "logistic", c.data, &fresh));
    HOLDS(GET(model, fresh, "nonzero_weights") == 0 && GET(model, fresh, "outputs") == 2);
    gdn_model_destroy(fresh);
    double w[8];
    gdn_objective_start(c.objective, 0, w);
    HOLDS(same_bits(GDN_F64, c.n, w, c.w));
    gdn_objective_start(c.objective, 1, w);
    HOLDS(same_bits(GDN_F64, c.n, w, new_zeros(GDN_F64, c.n)));
    close_model_case(&c);
}

static double *fresh_weights(const char *spec, uint64_t draw) {
    model_case c = open_model_case(nullptr, GDN_F64, (model_shape){spec, 2, 100, 2});
    double *w = new_zeros(GDN_F64, c.n);
    gdn_objective_start(c.objective, draw, w);
    close_model_case(&c);
    return w;
}

TEST(networks_start_with_the_variance_that_suits_their_activation) {
    enum { WEIGHTS = 100 * 64 };
    const double *he = fresh_weights("mlp", 1), *glorot = fresh_weights("mlp activation=tanh", 1);
    double he_variance = 0, glorot_variance = 0;
    for (size_t i = 0; i < WEIGHTS; i++) {
        he_variance += he[i] * he[i] / WEIGHTS;
        glorot_variance += glorot[i] * glorot[i] / WEIGHTS;
    }
    NEAR(he_variance * 100, 2, 0.08);
    NEAR(glorot_variance * (100 + 64), 2, 0.08);
    HOLDS(he[WEIGHTS] == 0 && same_bits(GDN_F64, WEIGHTS, he, fresh_weights("mlp", 1)));
    HOLDS(he[0] != fresh_weights("mlp", 2)[0] && he[0] != fresh_weights("mlp seed=2", 1)[0]);
}

/* out ← x W + b, for the layer whose weights begin at `first`. */
static void apply_layer(const model_case *c, size_t first, size_t inputs, size_t units,
                        const double *x, double *out) {
    for (size_t j = 0; j < units; j++) {
        out[j] = at(c->dtype, c->w, first + inputs * units + j);
        for (size_t i = 0; i < inputs; i++)
            out[j] += x[i] * at(c->dtype, c->w, first + i * units + j);
    }
}

LOOP_TEST(predictions_classes_and_accuracy_follow_from_the_weights, variant_count()) {
    enum { ROWS = 530, INPUTS = 5, HIDDEN = 21, CLASSES = 3 };
    const variant under = variant_at(_i);
    model_case c =
        open_model_case(under.context, under.dtype,
                        (model_shape){"mlp hidden=21 dropout=0.5", ROWS, INPUTS, CLASSES});
    void *all = new_zeros(c.dtype, ROWS * CLASSES), *one = new_zeros(c.dtype, CLASSES);
    int32_t labels[ROWS];
    OK(gdn_model_predict(c.model, c.data, c.dtype, ROWS * CLASSES, all));
    OK(gdn_model_classify(c.model, c.data, ROWS, labels));
    double right = 0, accuracy;
    for (size_t row = 0; row < ROWS; row++) {
        double x[INPUTS], h[HIDDEN], z[CLASSES];
        for (size_t i = 0; i < INPUTS; i++)
            x[i] = at(c.dtype, c.x, row * INPUTS + i);
        apply_layer(&c, 0, INPUTS, HIDDEN, x, h);
        for (size_t j = 0; j < HIDDEN; j++)
            h[j] = fmax(h[j], 0);
        apply_layer(&c, (INPUTS + 1) * HIDDEN, HIDDEN, CLASSES, h, z);
        OK(gdn_model_predict_row(c.model, c.dtype, INPUTS, gdn_at(c.dtype, c.x, row * INPUTS),
                                 CLASSES, one));
        for (size_t j = 0; j < CLASSES; j++) {
            const double p = exp(z[j]) / (exp(z[0]) + exp(z[1]) + exp(z[2]));
            NEAR(at(c.dtype, all, row * CLASSES + j), p, 16 * under.epsilon);
            NEAR(at(c.dtype, one, j), p, 16 * under.epsilon);
            HOLDS(z[j] <= z[labels[row]]);
        }
        right += labels[row] == c.labels[row];
    }
    OK(gdn_model_score(c.model, c.data, "accuracy", &accuracy));
    NEAR(accuracy, right / ROWS, 0);
    close_model_case(&c);
}

TEST(threads_share_a_prediction_of_more_than_one_slab) {
    enum { ROWS = 2100, OUTPUTS = 512 };
    model_case c = open_model_case(new_context("threads=2"), GDN_F32,
                                   (model_shape){"linear", ROWS, 2, 0, OUTPUTS});
    double mse, loss;
    OK(gdn_model_score(c.model, c.data, "mse", &mse));
    OK(gdn_objective_evaluate(c.objective, 0, nullptr, 0, c.dtype, c.n, c.w, &loss, nullptr));
    NEAR(mse, 2 * loss / OUTPUTS, 1e-6);
    close_model_case(&c);
}

TEST(a_network_reads_csr_rows_as_their_dense_form) {
    const double dense[] = {0, 3, 0, 0, 0, 0, 4, 0, -1}, values[] = {1, 2, -1, 4};
    const int64_t offsets[] = {0, 2, 2, 4};
    const int32_t indices[] = {1, 1, 2, 0};
    model_case c[2] = {};
    OK(gdn_dataset_create_dense(nullptr, GDN_F64, 3, 3, dense, &c[0].data));
    OK(gdn_dataset_create_csr(nullptr, GDN_F64, 3, 3, offsets, indices, values, &c[1].data));
    double gradients[2][17], mse[2];
    for (size_t k = 0; k < 2; k++) {
        OK(gdn_model_create(nullptr, "autoencoder hidden=2 activation=tanh", c[k].data,
                            &c[k].model));
        OK(gdn_model_objective(c[k].model, c[k].data, &c[k].objective));
        OK(gdn_model_weights(c[k].model, GDN_F64, 17, &c[k].w));
        OK(gdn_objective_evaluate(c[k].objective, 0, nullptr, 0, GDN_F64, 17, c[k].w, nullptr,
                                  gradients[k]));
        OK(gdn_model_score(c[k].model, c[k].data, "mse", &mse[k]));
        close_model_case(&c[k]);
    }
    HOLDS(same_bits(GDN_F64, 17, gradients[0], gradients[1]));
    NEAR(mse[0], mse[1], 1e-14);
}

TEST(only_a_network_that_draws_is_random) {
    const char *specs[] = {"mlp", "mlp dropout=0.1", "mlp input_dropout=0.1", "mlp input_noise=1"};
    for (size_t k = 0; k < COUNT(specs); k++) {
        model_case c = open_model_case(nullptr, GDN_F32, (model_shape){specs[k], 4, 3, 2});
        HOLDS(!(c.objective->abilities & GDN_RANDOM) == (k == 0));
        HOLDS(c.objective->methods->label(c.objective, 3) == c.labels[3]);
        close_model_case(&c);
    }
}

TEST(an_unknown_label_is_scored_as_wrong_and_cannot_be_trained_on) {
    model_case c = open_model_case(nullptr, GDN_F32, (model_shape){"logistic", 4, 3, 3});
    gdn_objective_destroy(c.objective);
    OK(gdn_model_classify(c.model, c.data, 4, c.labels));
    c.labels[2] = -1;
    OK(gdn_dataset_set_labels(c.data, 3, 4, c.labels));
    double accuracy;
    OK(gdn_model_score(c.model, c.data, "accuracy", &accuracy));
    NEAR(accuracy, 0.75, 0);
    FAILS(gdn_model_objective(c.model, c.data, &c.objective), GDN_E_ARGUMENT, "row 2");
    close_model_case(&c);
}

TEST(a_spec_must_suit_the_data) {
    model_case numbers = open_model_case(nullptr, GDN_F32, (model_shape){"linear", 4, 3, 0, 1});
    model_case bare = open_model_case(nullptr, GDN_F32, (model_shape){"autoencoder", 4, 3});
    gdn_model *model;
    FAILS(gdn_model_create(nullptr, "logistic", numbers.data, &model), GDN_E_ARGUMENT,
          "needs labels");
    FAILS(gdn_model_create(nullptr, "mlp loss=hinge", numbers.data, &model), GDN_E_ARGUMENT,
          "needs labels");
    FAILS(gdn_model_create(nullptr, "mlp", bare.data, &model), GDN_E_ARGUMENT, "neither");
    FAILS(gdn_model_create(nullptr, "mlp dropout=1", numbers.data, &model), GDN_E_ARGUMENT,
          "dropout");
    FAILS(gdn_model_create(nullptr, "mlp hidden=16000000,16000000", numbers.data, &model),
          GDN_E_ARGUMENT, "weights");
    HOLDS(!model);
    close_model_case(&numbers);
    close_model_case(&bare);
}

TEST(data_must_fit_the_model) {
    model_case c = open_model_case(nullptr, GDN_F32, (model_shape){"mlp", 4, 3, 3});
    const struct {
        gdn_dtype dtype;
        model_shape shape;
        const char *words;
    } others[] = {{GDN_F64, {"mlp", 4, 3, 3}, "float32, but the dataset is float64"},
                  {GDN_F32, {"mlp", 4, 2, 3}, "3 inputs, but the dataset has 2"},
                  {GDN_F32, {"mlp", 4, 3, 2}, "3 classes, but the dataset has labels for 2"}};
    gdn_objective *objective;
    for (size_t k = 0; k < COUNT(others); k++) {
        model_case other = open_model_case(nullptr, others[k].dtype, others[k].shape);
        FAILS(gdn_model_objective(c.model, other.data, &objective), GDN_E_ARGUMENT,
              others[k].words);
        close_model_case(&other);
    }
    model_case numbers = open_model_case(nullptr, GDN_F32, (model_shape){"linear", 4, 3, 0, 1});
    FAILS(gdn_model_objective(numbers.model, c.data, &objective), GDN_E_ARGUMENT, "targets for 0");
    FAILS(gdn_model_classify(numbers.model, c.data, 4, c.labels), GDN_E_ARGUMENT, "not classes");
    close_model_case(&numbers);
    gdn_objective_destroy(c.objective);
    const int64_t starts[] = {0, 4};
    OK(gdn_dataset_set_sequences(c.data, 1, starts));
    FAILS(gdn_model_objective(c.model, c.data, &c.objective), GDN_E_ARGUMENT, "has sequences");
    close_model_case(&c);
}

TEST(arrays_must_fit_the_model) {
    model_case c = open_model_case(nullptr, GDN_F32, (model_shape){"mlp hidden=2", 4, 3, 3});
    float y[12];
    double score;
    void *w;
    FAILS(gdn_model_weights(c.model, GDN_F64, c.n, &w), GDN_E_ARGUMENT, "float64");
    FAILS(gdn_model_predict(c.model, c.data, GDN_F32, 4, y), GDN_E_ARGUMENT, "12");
    FAILS(gdn_model_predict_row(c.model, GDN_F32, 2, c.x, 3, y), GDN_E_ARGUMENT, "input");
    FAILS(gdn_model_predict_row(c.model, GDN_F32, 3, c.x, 1, y), GDN_E_ARGUMENT, "prediction");
    FAILS(gdn_model_predict_row(c.model, GDN_F32, 3, (const float[]){0, NAN, 0}, 3, y),
          GDN_E_NONFINITE, "x[1]");
    FAILS(gdn_model_activations(c.model, c.data, 3, GDN_F32, 12, y), GDN_E_ARGUMENT, "1 to 2");
    FAILS(gdn_model_activations(c.model, c.data, 1, GDN_F32, 12, y), GDN_E_ARGUMENT, "8");
    FAILS(gdn_model_classify(c.model, c.data, 3, c.labels), GDN_E_ARGUMENT, "room for 3");
    FAILS(gdn_model_score(c.model, c.data, "mse", &score), GDN_E_ARGUMENT, "it has: accuracy");
    close_model_case(&c);
}

/* Reads a model back, with one of its saved sizes changed unless `name` is NULL. */
static gdn_status reread(gdn_model *model, const char *name, size_t value, gdn_model **copy) {
    gdn_state *state;
    OK(gdn_state_create(nullptr, false, &state));
    OK(gdn_model_visit(state, &model));
    if (name)
        memcpy((void *)gdn_state_find(state, name)->data, &value, sizeof value);
    state->reading = true;
    const gdn_status status = gdn_model_visit(state, copy);
    gdn_release(state);
    return status;
}

TEST(a_visit_copies_a_model_and_refuses_an_impossible_one) {
    model_case c =
        open_model_case(nullptr, GDN_F32, (model_shape){"mlp hidden=4 loss=hinge", 4, 3, 3});
    gdn_model *copy;
    OK(reread(c.model, nullptr, 0, &copy));
    ck_assert_str_eq(gdn_model_spec(copy), gdn_model_spec(c.model));
    HOLDS(same_bits(GDN_F32, c.n, copy->w, c.w));
    gdn_model_destroy(copy);
    FAILS(reread(c.model, "classes", 2, &copy), GDN_E_FORMAT, "3 outputs and 2 classes");
    FAILS(reread(c.model, "classes", 0, &copy), GDN_E_FORMAT, "needs labels");
    FAILS(reread(c.model, "inputs", 1 << 30, &copy), GDN_E_FORMAT, "but its shape has");
    HOLDS(!copy);
    close_model_case(&c);
}

typedef struct {
    size_t made, failing;
} allocations;

static void *allocate_counted(void *user, size_t size) {
    allocations *counts = user;
    return ++counts->made == counts->failing ? nullptr : malloc(size);
}

static void deallocate_counted(void *, void *block) {
    free(block);
}

/* Uses a network from end to end. Its second evaluation and its row must allocate nothing. */
static gdn_status use_network(gdn_context *context, const allocations *counts, model_case *c) {
    static const float x[6] = {1, 2, 3, 4, 5, 6};
    static const int32_t labels[] = {0, 1, 1};
    float gradient[9], hv[9], y[6];
    double score;
    GDN_TRY(gdn_dataset_create_dense(context, GDN_F32, 3, 2, x, &c->data));
    GDN_TRY(gdn_dataset_set_labels(c->data, 2, 3, labels));
    GDN_TRY(
        gdn_model_create(context, "mlp hidden=2 dropout=0.1 input_noise=1", c->data, &c->model));
    GDN_TRY(gdn_model_objective(c->model, c->data, &c->objective));
    const void *w = c->model->w;
    GDN_TRY(
        gdn_objective_hv(c->objective, 0, nullptr, 1, 0, GDN_F32, 9, w, w, nullptr, gradient, hv));
    const size_t before = counts->made;
    OK(gdn_objective_hv(c->objective, 0, nullptr, 2, 0, GDN_F32, 9, w, w, nullptr, gradient, hv));
    OK(gdn_model_predict_row(c->model, GDN_F32, 2, x, 2, y));
    HOLDS(counts->made == before);
    GDN_TRY(gdn_model_activations(c->model, c->data, 1, GDN_F32, 6, y));
    return gdn_model_score(c->model, c->data, "accuracy", &score);
}

TEST(each_allocation_of_a_network_may_fail) {
    allocations counts = {};
    gdn_context *context;
    OK(gdn_context_create(nullptr, &context));
    OK(gdn_context_set_allocator(context, allocate_counted, deallocate_counted, &counts, nullptr));
    do {
        counts = (allocations){0, counts.failing + 1};
        model_case c = {};
        const gdn_status status = use_network(context, &counts, &c);
        HOLDS(status == (counts.made >= counts.failing ? GDN_E_MEMORY : GDN_OK));
        close_model_case(&c);
    } while (counts.made >= counts.failing);
    gdn_context_destroy(context);
}
