#include "support/models.h"

static const double x[] = {1, 2, 3, 4, 5, 6};
static const int32_t labels[] = {0, 2, 1};

static gdn_dataset *three_rows() {
    gdn_dataset *data;
    OK(gdn_dataset_create_dense(nullptr, GDN_F64, 3, 2, x, &data));
    return data;
}

TEST(a_dataset_reports_its_shape_and_holds_labels_or_targets) {
    gdn_dataset *data = three_rows();
    OK(gdn_dataset_set_labels(data, 4, 3, labels));
    HOLDS(GET(dataset, data, "dtype") == GDN_F64 && GET(dataset, data, "columns") == 2);
    HOLDS(GET(dataset, data, "classes") == 4 && GET(dataset, data, "outputs") == 0);
    OK(gdn_dataset_set_targets(data, GDN_F64, 3, 2, x));
    HOLDS(GET(dataset, data, "classes") == 0 && GET(dataset, data, "outputs") == 2);
    OK(gdn_dataset_set_sequences(data, 2, (const int64_t[]){0, 1, 3}));
    HOLDS(GET(dataset, data, "rows") == 3 && GET(dataset, data, "examples") == 2);
    gdn_dataset_destroy(data);
    gdn_dataset_destroy(nullptr);
}

TEST(bad_dense_data_is_refused_with_its_place) {
    gdn_dataset *data;
    FAILS(gdn_dataset_create_dense(nullptr, GDN_F32, 2, 2, (const float[]){0, 1, NAN, 3}, &data),
          GDN_E_NONFINITE, "x is NaN in row 1, column 0");
    HOLDS(!data);
    FAILS(gdn_dataset_create_dense(nullptr, GDN_F64, 0, 2, x, &data), GDN_E_ARGUMENT, "empty");
    FAILS(gdn_dataset_create_dense(nullptr, GDN_F64, 3, 2, nullptr, &data), GDN_E_ARGUMENT,
          "x is NULL");
    FAILS(gdn_dataset_create_dense(nullptr, GDN_F64, 1, (size_t)1 << 31, x, &data), GDN_E_ARGUMENT,
          "too many");
    FAILS(gdn_dataset_create_dense(nullptr, GDN_F64, (size_t)1 << 40, 1 << 30, x, &data),
          GDN_E_ARGUMENT, "over 2^48");
}

static gdn_status try_csr(const int64_t *offsets, const int32_t *indices, const double *values) {
    gdn_dataset *data;
    const gdn_status status =
        gdn_dataset_create_csr(nullptr, GDN_F64, 3, 4, offsets, indices, values, &data);
    gdn_dataset_destroy(data);
    return status;
}

TEST(bad_csr_data_is_refused_with_its_place) {
    const int64_t offsets[] = {0, 2, 2, 3};
    const int32_t indices[] = {3, 0, 1};
    OK(try_csr(offsets, indices, nullptr));
    OK(try_csr((const int64_t[]){0, 0, 0, 0}, nullptr, nullptr));
    FAILS(try_csr((const int64_t[]){1, 2, 2, 3}, indices, x), GDN_E_ARGUMENT, "offsets[0] is 1");
    FAILS(try_csr((const int64_t[]){0, 2, 1, 3}, indices, x), GDN_E_ARGUMENT, "[2] is 1 after 2");
    FAILS(try_csr((const int64_t[]){0, INT64_MAX, 1, 3}, indices, x), GDN_E_ARGUMENT, "2^48");
    FAILS(try_csr(offsets, nullptr, x), GDN_E_ARGUMENT, "indices is NULL");
    FAILS(try_csr(offsets, (const int32_t[]){3, 0, 4}, x), GDN_E_ARGUMENT, "row 2 has the index 4");
    FAILS(try_csr(offsets, (const int32_t[]){3, -1, 1}, x), GDN_E_ARGUMENT,
          "row 0 has the index -1");
    FAILS(try_csr(offsets, indices, (const double[]){1, 2, INFINITY}), GDN_E_NONFINITE,
          "infinite in row 2, column 1");
}

TEST(a_refused_setter_changes_nothing) {
    gdn_dataset *data = three_rows();
    OK(gdn_dataset_set_labels(data, 3, 3, labels));
    FAILS(gdn_dataset_set_labels(data, 2, 3, labels), GDN_E_ARGUMENT, "row 1 has the label 2");
    FAILS(gdn_dataset_set_labels(data, 2, 3, (const int32_t[]){0, 0, -2}), GDN_E_ARGUMENT, "row 2");
    FAILS(gdn_dataset_set_labels(data, 1, 3, labels), GDN_E_ARGUMENT, "classes, not 1");
    FAILS(gdn_dataset_set_labels(data, 4, 2, labels), GDN_E_ARGUMENT, "labels for 2 rows");
    FAILS(gdn_dataset_set_targets(data, GDN_F32, 3, 1, x), GDN_E_ARGUMENT, "targets are float32");
    FAILS(gdn_dataset_set_targets(data, GDN_F64, 3, 0, x), GDN_E_ARGUMENT, "0 outputs");
    FAILS(gdn_dataset_set_targets(data, GDN_F64, 3, 1, (const double[]){0, NAN, 0}),
          GDN_E_NONFINITE, "y is NaN in row 1");
    FAILS(gdn_dataset_set_sequences(data, 0, (const int64_t[]){0}), GDN_E_ARGUMENT, "0 sequences");
    FAILS(gdn_dataset_set_sequences(data, 2, (const int64_t[]){0, 0, 3}), GDN_E_ARGUMENT, "rise");
    FAILS(gdn_dataset_set_sequences(data, 2, (const int64_t[]){0, 1, 2}), GDN_E_ARGUMENT,
          "ends at 2");
    HOLDS(GET(dataset, data, "classes") == 3 && GET(dataset, data, "examples") == 3);
    gdn_dataset_destroy(data);
}

TEST(weights_must_have_a_positive_mean) {
    gdn_dataset *data = three_rows();
    FAILS(gdn_dataset_set_example_weights(data, GDN_F64, 3, (const double[]){1, -1, 1}),
          GDN_E_ARGUMENT, "weights[1] is -1");
    FAILS(gdn_dataset_set_example_weights(data, GDN_F64, 3, (const double[]){1, 1, NAN}),
          GDN_E_NONFINITE, "weights[2]");
    FAILS(gdn_dataset_set_example_weights(data, GDN_F64, 3, (const double[]){0, 0, 0}),
          GDN_E_ARGUMENT, "add up to 0");
    OK(gdn_dataset_set_example_weights(data, GDN_F64, 3, x));
    FAILS(gdn_dataset_set_sequences(data, 1, (const int64_t[]){0, 3}), GDN_E_STATE, "before");
    gdn_dataset_destroy(data);
}

TEST(a_dataset_is_fixed_while_an_objective_uses_it) {
    model_case c = open_model_case(nullptr, GDN_F64, (model_shape){"logistic", 3, 2, 3});
    FAILS(gdn_dataset_set_labels(c.data, 3, 3, labels), GDN_E_STATE, "while an objective uses it");
    FAILS(gdn_dataset_set_augment(c.data, nullptr), GDN_E_STATE, "while an objective uses it");
    gdn_objective_destroy(c.objective);
    c.objective = nullptr;
    OK(gdn_dataset_set_labels(c.data, 3, 3, labels));
    close_model_case(&c);
}

/* With w = (1, 0) and targets of 0, a row's loss is half the square of its first value. */
TEST(augmentation_acts_in_training_only_and_by_key_and_example) {
    gdn_dataset *data = three_rows();
    gdn_augment *augment;
    OK(gdn_augment_create(nullptr, "noise=0.5", &augment));
    OK(gdn_dataset_set_augment(data, augment));
    double noisy[6], loss;
    OK(gdn_augment_apply(augment, 9, GDN_F64, 3, 2, x, noisy));
    gdn_augment_destroy(augment);
    const double zeros[3] = {}, w[] = {1, 0};
    OK(gdn_dataset_set_targets(data, GDN_F64, 3, 1, zeros));
    gdn_model *model;
    gdn_objective *objective;
    OK(gdn_model_create(nullptr, "linear bias=0", data, &model));
    OK(gdn_model_objective(model, data, &objective));
    const size_t rows[] = {2, 0};
    OK(gdn_objective_evaluate(objective, 2, rows, 9, GDN_F64, 2, w, &loss, nullptr));
    NEAR(loss, (noisy[4] * noisy[4] + noisy[0] * noisy[0]) / 4, 1e-14);
    OK(gdn_objective_evaluate(objective, 2, rows, 0, GDN_F64, 2, w, &loss, nullptr));
    NEAR(loss, (25.0 + 1.0) / 4, 0);
    gdn_objective_destroy(objective);
    gdn_model_destroy(model);
    gdn_dataset_destroy(data);
}

TEST(an_augment_must_suit_the_data) {
    gdn_dataset *dense = three_rows(), *csr;
    OK(gdn_dataset_create_csr(nullptr, GDN_F64, 1, 4, (const int64_t[]){0, 0}, nullptr, nullptr,
                              &csr));
    gdn_augment *augment;
    OK(gdn_augment_create(nullptr, "height=2 width=2 flip=horizontal", &augment));
    HOLDS(gdn_dataset_set_augment(dense, augment) == GDN_E_ARGUMENT);
    FAILS(gdn_dataset_set_augment(csr, augment), GDN_E_ARGUMENT, "only dense data");
    gdn_augment_destroy(augment);
    gdn_dataset_destroy(dense);
    gdn_dataset_destroy(csr);
}
