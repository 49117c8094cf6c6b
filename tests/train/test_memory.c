/* Memory for models and the trainer: any allocation may fail, and a step needs none. */
#include "support/rationed.h"

enum { ROWS = 6, COLUMNS = 4, CLASSES = 3 };

static const float x[ROWS * COLUMNS] = {1, 0, 2, 0, 0, 1, 0, 3, 1, 1, 0, 0,
                                        0, 2, 1, 0, 3, 0, 0, 1, 1, 2, 0, 1};
static const int32_t labels[ROWS] = {0, 1, 2, 1, 0, 2}, indices[] = {0, 2, 1, 3, 0, 1, 2, 3, 1};
static const int64_t offsets[ROWS + 1] = {0, 2, 4, 5, 7, 8, 9}, starts[] = {0, 2, 3, ROWS};

static const struct {
    bool sparse;
    const char *model, *trainer, *method, *regularizer;
} runs[] = {{false, "mlp hidden=5,3 dropout=0.1",
             "batch=auto batch_min=2 xi_every=2 xi_inside=1 patience=2", "adam average=ema",
             "max_norm radius=1"},
            {false, "mlp hidden=5", "batch=1", "smd", "group_l1 alpha=0.01"},
            {false, "autoencoder hidden=2", "batch=4 noise=1", "rmsprop", "l2 alpha=0.1"},
            {false, "logistic", "patience=2", "lbfgs", "l1 alpha=0.01"},
            {true, "logistic", "batch=1", "sgd", "l1 alpha=0.01"},
            {true, "logistic", "batch=2", "sgd", "l2_ball radius=1"},
            {true, "linear loss=hinge", "batch=2 noise=1", "adagrad sparse=lazy", "l2 alpha=0.1"},
            {true, "crf", "batch=2 xi_every=1", "smd sparse=lazy", "l2 alpha=0.1"},
            {true, "crf", "", "cg", "l2 alpha=0.1"}};

static int chosen;
static const ration *watched; /* if not NULL, steps must not add to its requests */

static gdn_status train(gdn_context *context, gdn_objective *objective, gdn_model *model) {
    gdn_trainer *trainer, *copy = nullptr;
    gdn_regularizer *regularizer = nullptr;
    gdn_archive *archive = nullptr;
    gdn_status status =
        gdn_trainer_create(context, runs[chosen].trainer, runs[chosen].method, objective, &trainer);
    THEN(status, gdn_regularizer_create(context, runs[chosen].regularizer, &regularizer));
    THEN(status, gdn_trainer_regularize(trainer, regularizer));
    THEN(status, gdn_trainer_set_validation(trainer, objective));
    THEN(status, gdn_trainer_set(trainer, "epochs", 3));
    const size_t before = watched ? watched->requests : 0;
    THEN(status, gdn_trainer_run(trainer, nullptr, nullptr, nullptr));
    HOLDS(!watched || watched->requests == before);
    THEN(status, gdn_archive_create(context, &archive));
    THEN(status, gdn_archive_add_trainer(archive, "run", trainer));
    THEN(status, gdn_archive_read_trainer(archive, "run", objective, objective, &copy));
    THEN(status, gdn_trainer_set(copy, "batch", ROWS));
    THEN(status, gdn_trainer_objective_value(copy, &(double){}));
    THEN(status, gdn_trainer_update_model(copy, model));
    gdn_archive_destroy(archive);
    gdn_regularizer_destroy(regularizer);
    gdn_trainer_destroy(copy);
    gdn_trainer_destroy(trainer);
    return status;
}

static gdn_status predict(const gdn_model *model, const gdn_dataset *data) {
    float y[ROWS * COLUMNS];
    const size_t outputs = (size_t)GET(model, model, "outputs");
    gdn_status status = gdn_model_predict(model, data, GDN_F32, ROWS * outputs, y);
    THEN(status,
         gdn_model_score(model, data, outputs == CLASSES ? "accuracy" : "mse", &(double){}));
    if (strcmp(runs[chosen].model, "crf") == 0)
        THEN(status,
             gdn_model_score_chunks(model, data, CLASSES, (const char *[]){"O", "B-x", "I-x"},
                                    nullptr, nullptr, nullptr));
    return status;
}

static gdn_status fit(gdn_context *context) {
    gdn_dataset *data;
    gdn_model *model = nullptr;
    gdn_objective *objective = nullptr;
    gdn_status status = runs[chosen].sparse
                            ? gdn_dataset_create_csr(context, GDN_F32, ROWS, COLUMNS, offsets,
                                                     indices, nullptr, &data)
                            : gdn_dataset_create_dense(context, GDN_F32, ROWS, COLUMNS, x, &data);
    THEN(status, gdn_dataset_set_labels(data, CLASSES, ROWS, labels));
    if (strcmp(runs[chosen].model, "crf") == 0)
        THEN(status, gdn_dataset_set_sequences(data, COUNT(starts) - 1, starts));
    THEN(status, gdn_model_create(context, runs[chosen].model, data, &model));
    THEN(status, gdn_model_objective(model, data, &objective));
    THEN(status, train(context, objective, model));
    THEN(status, predict(model, data));
    gdn_objective_destroy(objective);
    gdn_model_destroy(model);
    gdn_dataset_destroy(data);
    return status;
}

LOOP_TEST(any_allocation_between_data_and_prediction_may_fail, COUNT(runs)) {
    chosen = _i;
    fail_each_allocation(fit);
}

LOOP_TEST(a_run_allocates_nothing, COUNT(runs)) {
    chosen = _i;
    static ration book;
    watched = &book;
    gdn_context *context = rationed_context(&book);
    OK(fit(context));
    gdn_context_destroy(context);
}
