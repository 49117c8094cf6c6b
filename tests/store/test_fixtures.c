/* Files of format 1, which every later release must open. With GDN_REWRITE_FIXTURES set, each test
 * first writes its file afresh, and the fuzzer's seeds are written too. */
#include "store/saved.h"
#include "store/tiny.h"

static bool rewriting() {
    return getenv("GDN_REWRITE_FIXTURES") != nullptr;
}

/* Logistic regression on a column of numbers and a column of two categories. */
static gdn_model *model_with_schema() {
    gdn_schema *schema;
    OK(gdn_schema_create(nullptr, nullptr, &schema));
    OK(gdn_schema_add(schema, GDN_NAMES_COLUMNS, "größe", nullptr));
    OK(gdn_schema_add(schema, GDN_NAMES_COLUMNS, "colour", nullptr));
    OK(gdn_schema_add_category(schema, "red"));
    OK(gdn_schema_add_category(schema, "\"blue\""));
    OK(gdn_schema_add(schema, GDN_NAMES_LABELS, "no", nullptr));
    OK(gdn_schema_add(schema, GDN_NAMES_LABELS, "yes", nullptr));
    OK(gdn_schema_write(schema, "centre", 3, (double[]){10, 0, 0}));
    OK(gdn_schema_write(schema, "scale", 3, (double[]){4, 1, 1}));

    static const float x[3] = {};
    static const int32_t label = 0;
    gdn_dataset *like;
    gdn_model *model;
    void *w;
    OK(gdn_dataset_create_dense(nullptr, GDN_F32, 1, 3, x, &like));
    OK(gdn_dataset_set_labels(like, 2, 1, &label));
    OK(gdn_model_create(nullptr, "logistic", like, &model));
    OK(gdn_model_weights(model, GDN_F32, 4, &w));
    memcpy(w, (float[]){2, -1, 0.5F, 0.25F}, 4 * sizeof(float));
    OK(gdn_model_set_schema(model, schema));
    gdn_schema_destroy(schema);
    gdn_dataset_destroy(like);
    return model;
}

TEST(a_model_of_format_1_predicts_from_raw_values) {
    gdn_model *model = model_with_schema();
    if (rewriting())
        OK(gdn_model_save(model, FIXTURE("model")));
    gdn_model_destroy(model);

    OK(gdn_model_load(nullptr, FIXTURE("model"), &model));
    const gdn_schema *schema = gdn_model_schema(model);
    HOLDS(schema);
    ck_assert_str_eq(gdn_schema_name(schema, GDN_NAMES_COLUMNS, 0), "größe");
    ck_assert_str_eq(gdn_schema_name(schema, GDN_NAMES_LABELS, 1), "yes");
    double y[2];
    OK(gdn_model_predict_raw(model, 2, (double[]){11, 0}, (const char *[]){nullptr, "\"blue\""}, 2,
                             y));
    NEAR(y[1], 1 / (1 + exp(-(2 * (11 - 10) / 4.0 + 0.5 + 0.25))), 1e-6);
    gdn_model_destroy(model);
}

static void attach(gdn_optimizer *optimizer, const char *spec, size_t n) {
    gdn_regularizer *regularizer;
    OK(gdn_regularizer_create(nullptr, spec, &regularizer));
    OK(gdn_optimizer_regularize(optimizer, regularizer, 0, n));
    gdn_regularizer_destroy(regularizer);
}

TEST(an_optimizer_of_format_1_takes_adams_second_step) {
    gdn_optimizer *optimizer;
    double w[2] = {1, 1};
    if (rewriting()) {
        OK(gdn_optimizer_create(nullptr, "adam lr=0.5 eps=1e-30 schedule=step period=1 factor=0.5",
                                GDN_F64, 2, &optimizer));
        attach(optimizer, "weight_decay alpha=0.25", 1);
        OK(gdn_optimizer_group(optimizer, "lr_scale=2", 1, 1));
        OK(gdn_optimizer_step(optimizer, GDN_F64, 2, (double[]){0, 0}, (double[]){1, -2}));
        OK(gdn_optimizer_save(optimizer, FIXTURE("optimizer")));
        gdn_optimizer_destroy(optimizer);
    }
    OK(gdn_optimizer_load(nullptr, FIXTURE("optimizer"), &optimizer));
    NEAR(GET(optimizer, optimizer, "step"), 1, 0);
    OK(gdn_optimizer_step(optimizer, GDN_F64, 2, w, (double[]){3, -6}));
    const double direction = (0.9 + 3) / 1.9 / sqrt((0.999 + 9) / 1.999), lr = 0.25;
    NEAR(w[0], 1 - lr * 0.25 - lr * direction, 1e-12);
    NEAR(w[1], 1 + 2 * lr * direction, 1e-12);
    gdn_optimizer_destroy(optimizer);
}

static gdn_trainer *run_for(int steps, const char *spec, const char *method,
                            gdn_objective *objective) {
    gdn_trainer *trainer;
    gdn_stop stop;
    OK(gdn_trainer_create(nullptr, spec, method, objective, &trainer));
    OK(gdn_trainer_set_validation(trainer, objective));
    for (int step = 0; step < steps; step++)
        OK(gdn_trainer_step(trainer, &stop));
    return trainer;
}

/* This also pins the random numbers behind weights, order and masks, which saved runs rely on. */
TEST(a_run_of_format_1_ends_where_an_unbroken_one_does) {
    gdn_objective *objective = tiny_objective(TINY_NOISY);
    gdn_trainer *runs[2] = {run_for(5,
                                    "epochs=4 batch=4 order=shuffle patience=9 noise=1 xi_every=2",
                                    "momentum lr=0.1 schedule=cosine", objective)};
    if (rewriting())
        OK(gdn_trainer_save(runs[0], FIXTURE("run")));
    OK(gdn_trainer_load(nullptr, FIXTURE("run"), objective, objective, &runs[1]));
    NEAR(GET(trainer, runs[1], "epoch"), 1, 0);
    NEAR(GET(trainer, runs[1], "position"), 8, 0);
    double w[2][TINY_WEIGHTS], xi[2];
    for (size_t i = 0; i < 2; i++) {
        gdn_stop stop;
        OK(gdn_trainer_run(runs[i], nullptr, nullptr, &stop));
        OK(gdn_trainer_weights(runs[i], GDN_F64, TINY_WEIGHTS, w[i]));
        xi[i] = GET(trainer, runs[i], "xi");
        gdn_trainer_destroy(runs[i]);
    }
    NEAR(largest_gap(GDN_F64, TINY_WEIGHTS, w[0], w[1]), 0, 1e-10);
    NEAR(xi[1], xi[0], 1e-10);
    gdn_objective_destroy(objective);
}

/* Seeds for the fuzzer: every noun, with as much of its state in use as can be. */

static void keep_seed(gdn_archive *archive, const char *name) {
    if (rewriting())
        OK(gdn_archive_save(archive, new_text("tests/fuzz/inputs/archive/%s", name)));
    gdn_archive_destroy(reloaded(archive));
}

#define KEEP_SEED(noun, handle, name)                                                              \
    do {                                                                                           \
        gdn_archive *seed = new_archive();                                                         \
        OK(gdn_archive_add_##noun(seed, "a", handle));                                             \
        gdn_##noun##_destroy(handle);                                                              \
        OK(gdn_archive_read_##noun(seed, "a", &(handle)));                                         \
        gdn_##noun##_destroy(handle);                                                              \
        keep_seed(seed, name);                                                                     \
    } while (0)

enum { N = 6 };

static const double values[TINY_WEIGHTS] = {1, -2, 3, 0.5, 0, -1};

TEST(optimizers_and_solvers_make_seeds) {
    gdn_optimizer *optimizer;
    OK(gdn_optimizer_create(nullptr, "adam amsgrad=1 schedule=plateau average=ema", GDN_F64, N,
                            &optimizer));
    attach(optimizer, "max_norm width=2", 4);
    OK(gdn_optimizer_accumulate(optimizer, 1, GDN_F64, N, values, nullptr));
    KEEP_SEED(optimizer, optimizer, "adam");

    const char *const sparse[] = {"sgd lr=0.1", "smd sparse=lazy"};
    for (size_t i = 0; i < COUNT(sparse); i++) {
        OK(gdn_optimizer_create(nullptr, sparse[i], GDN_F64, N, &optimizer));
        attach(optimizer, "l1", 4);
        OK(gdn_optimizer_hold(optimizer, 2, GDN_F64, N, values));
        OK(gdn_optimizer_step_sparse(optimizer, 1, (size_t[]){1}, GDN_F64, 2, values, values));
        KEEP_SEED(optimizer, optimizer, new_text("sparse_%.3s", sparse[i]));
    }

    gdn_solver *solver;
    gdn_regularizer *box;
    OK(gdn_solver_create(nullptr, "lbfgs memory=2", GDN_F64, N, &solver));
    OK(gdn_regularizer_create(nullptr, "box", &box));
    OK(gdn_regularizer_set_bounds(box, GDN_F64, 2, values, nullptr));
    OK(gdn_solver_regularize(solver, box, 1, 2));
    gdn_regularizer_destroy(box);
    for (int round = 0; round < 3; round++) {
        double w[N], loss = 0;
        gdn_stop stop;
        OK(gdn_solver_ask(solver, GDN_F64, N, w));
        for (int i = 0; i < N; i++) {
            loss += cosh(w[i] - i);
            w[i] = sinh(w[i] - i);
        }
        OK(gdn_solver_tell(solver, loss, GDN_F64, N, w, &stop));
    }
    KEEP_SEED(solver, solver, "lbfgs");
}

TEST(models_make_seeds) {
    gdn_model *model = model_with_schema();
    KEEP_SEED(model, model, "schema");
    gdn_dataset *data = tiny_data();
    OK(gdn_model_create(nullptr, TINY_NOISY, data, &model));
    KEEP_SEED(model, model, "mlp");
    gdn_dataset_destroy(data);

    static const int64_t bounds[] = {0, 1};
    static const int32_t first = 0;
    OK(gdn_dataset_create_csr(nullptr, GDN_F32, 1, 3, bounds, &first, nullptr, &data));
    OK(gdn_dataset_set_labels(data, 2, 1, &first));
    OK(gdn_dataset_set_sequences(data, 1, bounds));
    OK(gdn_model_create(nullptr, "crf", data, &model));
    KEEP_SEED(model, model, "crf");
    gdn_dataset_destroy(data);
}

TEST(runs_and_ensembles_make_seeds) {
    const char *const runs[][3] = {
        {"run_auto", "batch=auto batch_min=2 batch_max=8 patience=2 xi_every=1", "sgd lr=0.1"},
        {"run_solver", "epochs=9", "cg"}};
    gdn_objective *objective = tiny_objective(TINY_SMOOTH);
    for (size_t i = 0; i < COUNT(runs); i++) {
        gdn_trainer *trainer = run_for(3, runs[i][1], runs[i][2], objective);
        gdn_archive *archive = new_archive();
        OK(gdn_archive_add_trainer(archive, "a", trainer));
        keep_seed(archive, runs[i][0]);
        gdn_trainer_destroy(trainer);
    }
    gdn_trainer *like = run_for(0, "epochs=1", "sgd", objective);
    gdn_ensemble *ensemble;
    OK(gdn_ensemble_create(like, "folds members=2", &ensemble));
    KEEP_SEED(ensemble, ensemble, "folds");
    gdn_trainer_destroy(like);
    gdn_objective_destroy(objective);
}

TEST(the_smaller_items_make_seeds) {
    gdn_early_stop *early_stop;
    gdn_path *path;
    gdn_noise_scale *scale;
    OK(gdn_early_stop_create(nullptr, nullptr, GDN_F32, N, &early_stop));
    KEEP_SEED(early_stop, early_stop, "early_stop");
    OK(gdn_path_create(nullptr, nullptr, GDN_F64, N, &path));
    OK(gdn_path_add(path, GDN_F64, N, values, values, 1));
    KEEP_SEED(path, path, "path");
    OK(gdn_noise_scale_create(nullptr, nullptr, GDN_F64, TINY_WEIGHTS, &scale));
    OK(gdn_noise_scale_add(scale, GDN_F64, TINY_WEIGHTS, values, 2));
    KEEP_SEED(noise_scale, scale, "noise_scale");

    gdn_archive *archive = new_archive();
    OK(gdn_archive_add_matrix(archive, "w.first", GDN_F32, 2, 3, values));
    OK(gdn_archive_add_text(archive, "note", "plain"));
    OK(gdn_archive_add_text(archive, "latin", "\xe9"));
    keep_seed(archive, "arrays");
}
