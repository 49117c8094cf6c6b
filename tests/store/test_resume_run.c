/* Each run is made twice, once unbroken and once saved and loaded at every step. */
#include "store/saved.h"
#include "store/tiny.h"
#include "support/models.h"
#include "support/sparse_data.h"

#include "optimize/options.h"

typedef struct {
    const char *spec, *method, *penalty;
    gdn_objective *objective, *validation;
} run;

static saved state_of(const gdn_trainer *trainer) {
    gdn_archive *archive = new_archive();
    OK(gdn_archive_add_trainer(archive, "run", trainer));
    const saved bytes = bytes_of(archive);
    gdn_archive_destroy(archive);
    return bytes;
}

static gdn_trainer *start(run r) {
    gdn_trainer *trainer;
    gdn_regularizer *penalty;
    OK(gdn_trainer_create(nullptr, r.spec, r.method, r.objective, &trainer));
    OK(gdn_regularizer_create(nullptr, r.penalty, &penalty));
    OK(gdn_trainer_regularize(trainer, penalty));
    gdn_regularizer_destroy(penalty);
    if (r.validation)
        OK(gdn_trainer_set_validation(trainer, r.validation));
    return trainer;
}

static gdn_trainer *resumed(run r, gdn_trainer *trainer) {
    gdn_archive *archive = new_archive();
    OK(gdn_archive_add_trainer(archive, "run", trainer));
    gdn_trainer_destroy(trainer);
    archive = reloaded(archive);
    OK(gdn_archive_read_trainer(archive, "run", r.objective, r.validation, &trainer));
    gdn_archive_destroy(archive);
    return trainer;
}

static void *result_of(gdn_trainer *trainer) {
    const size_t n = (size_t)GET(trainer, trainer, "n");
    void *w = new_zeros(GDN_F64, n);
    OK(gdn_trainer_result(trainer, (gdn_dtype)GET(trainer, trainer, "dtype"), n, w));
    return w;
}

static void check_resuming(run r) {
    gdn_trainer *unbroken = start(r), *broken = start(r);
    gdn_stop stop, broken_stop;
    OK(gdn_trainer_run(unbroken, nullptr, nullptr, &stop));
    do {
        broken = resumed(r, broken);
        OK(gdn_trainer_step(broken, &broken_stop));
    } while (broken_stop == GDN_RUNNING);
    HOLDS(stop == broken_stop && GET(trainer, unbroken, "step") > 3);
    REQUIRE(same_bits(GDN_F64, (size_t)GET(trainer, broken, "n"), result_of(unbroken),
                      result_of(broken)),
            "'%s' with '%s' ends elsewhere", r.spec, r.method);
    REQUIRE(same_bytes(state_of(unbroken), state_of(broken)),
            "'%s' with '%s' ends in another state", r.spec, r.method);
    gdn_trainer_destroy(unbroken);
    gdn_trainer_destroy(broken);
}

static const char *rule_at(size_t index) {
    const gdn_kind *kind = gdn_optimizer_family.kind(index);
    return kind ? kind->name : nullptr;
}

static model_case open_network(gdn_dtype dtype, size_t rows) {
    return open_model_case(nullptr, dtype,
                           (model_shape){"mlp hidden=5 dropout=0.3 input_noise=0.1", rows, 4, 3});
}

LOOP_TEST(runs_resume_in_mid_epoch_with_schedule_shuffle_and_dropout, 2) {
    model_case training = open_network(GDN_F32 + _i, 19), checking = open_network(GDN_F32 + _i, 7);
    for (size_t i = 0; rule_at(i); i++)
        check_resuming(
            (run){"epochs=3 batch=5 order=shuffle patience=2",
                  new_text("%s lr=0.02 schedule=cosine warmup=2 average=ema", rule_at(i)),
                  "l1 alpha=0.01", training.objective, checking.objective});
    close_model_case(&training);
    close_model_case(&checking);
}

TEST(runs_resume_with_their_measurements_and_their_batch_size) {
    model_case training = open_network(GDN_F32, 40);
    gdn_objective *objective = training.objective;
    check_resuming((run){"epochs=2 batch=7 noise=1 xi_every=2 xi_inside=1",
                         "adam schedule=plateau patience=0", "max_norm radius=1", objective});
    check_resuming((run){"epochs=1 batch=7 xi_every=1", "smd", "l2", objective});
    check_resuming((run){"epochs=4 batch=auto batch_min=2 batch_max=16", "momentum lr=0.05",
                         "weight_decay", objective});
    close_model_case(&training);
}

TEST(runs_of_solvers_resume) {
    gdn_objective *objective = tiny_objective(TINY_SMOOTH);
    check_resuming((run){"epochs=8 patience=9", "lbfgs memory=3", "l1", objective, objective});
    check_resuming((run){"epochs=8 xi_every=1", "cg", "l2", objective});
    check_resuming((run){"epochs=8", "gd", "box lower=-0.5 upper=0.5", objective});
    gdn_objective_destroy(objective);
}

LOOP_TEST(sparse_runs_resume, 2) {
    const sparse_plan plan = {12, 200, 4, 3, .sequence = _i ? 3 : 0, .seed = 1};
    const sparse_problem problem =
        new_sparse_problem((variant){GDN_F32}, _i ? "crf" : "logistic", plan, 0.1);
    check_resuming((run){"epochs=2 batch=1", "sgd lr=0.1", "l1 alpha=0.01", problem.objective});
    for (size_t i = 0; rule_at(i); i++)
        check_resuming((run){"epochs=2 batch=2", new_text("%s lr=0.02 sparse=lazy", rule_at(i)),
                             "l2 alpha=0.01", problem.objective});
    free_sparse_problem(&problem);
}

TEST(a_saved_run_is_refused_on_another_problem) {
    const char *path = new_path("run.gdn");
    model_case training = open_network(GDN_F32, 19), shorter = open_network(GDN_F32, 7);
    model_case wider = open_network(GDN_F64, 19);
    gdn_trainer *trainer = start((run){"", "adam", "l2", training.objective, shorter.objective});
    OK(gdn_trainer_save(trainer, path));
    gdn_trainer_destroy(trainer);
    FAILS(gdn_trainer_load(nullptr, path, shorter.objective, shorter.objective, &trainer),
          GDN_E_ARGUMENT, "19 examples, not 7");
    FAILS(gdn_trainer_load(nullptr, path, wider.objective, shorter.objective, &trainer),
          GDN_E_ARGUMENT, "float64");
    FAILS(gdn_trainer_load(nullptr, path, training.objective, nullptr, &trainer), GDN_E_ARGUMENT,
          "validation");
    HOLDS(!trainer);
    OK(gdn_trainer_load(nullptr, path, training.objective, shorter.objective, &trainer));
    gdn_trainer_destroy(trainer);
    close_model_case(&training);
    close_model_case(&shorter);
    close_model_case(&wider);
}

TEST(a_model_and_its_ensemble_come_out_of_one_file_and_predict_as_before) {
    enum { ROWS = 19, VALUES = ROWS * 3 };
    const char *path = new_path("bag.gdn");
    model_case training = open_network(GDN_F32, ROWS);
    gdn_trainer *like = start((run){"epochs=2 batch=5", "adam", "l2", training.objective});
    gdn_ensemble *bags[2];
    gdn_model *models[2] = {training.model};
    OK(gdn_ensemble_create(like, "bag members=3", &bags[0]));
    gdn_trainer_destroy(like);
    gdn_archive *archive = new_archive();
    OK(gdn_archive_add_model(archive, "model", models[0]));
    OK(gdn_archive_add_ensemble(archive, "bag", bags[0]));
    OK(gdn_archive_save(archive, path));
    archive = reloaded(archive);
    OK(gdn_archive_read_ensemble(archive, "bag", &bags[1]));
    gdn_archive_destroy(archive);
    OK(gdn_model_load(nullptr, path, &models[1]));

    float y[2][2 * VALUES];
    for (size_t i = 0; i < 2; i++) {
        OK(gdn_model_predict(models[i], training.data, GDN_F32, VALUES, y[i]));
        OK(gdn_ensemble_predict(bags[i], models[i], training.data, GDN_F32, VALUES, y[i] + VALUES));
        gdn_ensemble_destroy(bags[i]);
    }
    HOLDS(same_bits(GDN_F32, COUNT(y[0]), y[0], y[1]));
    gdn_model_destroy(models[1]);
    close_model_case(&training);
}
