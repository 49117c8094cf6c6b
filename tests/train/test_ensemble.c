#include "support/cloud.h"
#include "support/models.h"
#include "support/rationed.h"
#include "support/sparse_data.h"

#include "train/ensemble.h"

static gdn_trainer *new_trainer(gdn_objective *objective, const char *spec, const char *method) {
    gdn_trainer *trainer;
    OK(gdn_trainer_create(nullptr, spec, method, objective, &trainer));
    return trainer;
}

static gdn_ensemble *new_ensemble(gdn_objective *objective, const char *trainer_spec,
                                  const char *method, const char *spec) {
    gdn_trainer *like = new_trainer(objective, trainer_spec, method);
    gdn_ensemble *ensemble;
    OK(gdn_ensemble_create(like, spec, &ensemble));
    gdn_trainer_destroy(like);
    return ensemble;
}

/* In a cloud of one weight, one full step at rate 1 lands on the mean of the examples. */
#define TO_THE_MEAN "batch=full epochs=1", "sgd lr=1"

TEST(leaving_one_out_gives_the_closed_form_for_a_mean) {
    enum { N = 9 };
    cloud *points = new_cloud(GDN_F64, N, 1, 1);
    gdn_objective *objective = cloud_objective(nullptr, points, "");
    gdn_ensemble *folds = new_ensemble(objective, TO_THE_MEAN, "folds members=9");
    const double stretch = N / (N - 1.0), loss = stretch * stretch * cloud_sigma2(points, 0, 1) / 2;
    double scatter = 0;
    for (size_t i = 0; i < N; i++)
        scatter += pow(pow(stretch * (points->x[i] - cloud_centre(points, 0)), 2) / 2 - loss, 2);
    NEAR(GET(ensemble, folds, "held_out_loss"), loss, 1e-14);
    NEAR(GET(ensemble, folds, "held_out_error"), sqrt(scatter / (N - 1) / N), 1e-14);
    NEAR(GET(ensemble, folds, "held_out_share"), 1, 0);
    gdn_ensemble_destroy(folds);
    gdn_objective_destroy(objective);
}

TEST(a_bag_of_means_has_the_bootstrap_variance) {
    enum { N = 50, MEMBERS = 1000 };
    cloud *points = new_cloud(GDN_F64, N, 1, 2);
    gdn_objective *objective = cloud_objective(nullptr, points, "");
    gdn_ensemble *bag = new_ensemble(objective, TO_THE_MEAN, "bag members=1000");
    double variance = 0, w;
    for (size_t m = 0; m < MEMBERS; m++) {
        OK(gdn_ensemble_weights(bag, m, GDN_F64, 1, &w));
        variance += pow(w - cloud_centre(points, 0), 2) / MEMBERS;
    }
    NEAR(variance * N / cloud_sigma2(points, 0, 1), 1, 0.15);
    gdn_ensemble_destroy(bag);
    gdn_objective_destroy(objective);

    objective = cloud_objective(nullptr, new_cloud(GDN_F64, 20000, 1, 2), "");
    bag = new_ensemble(objective, TO_THE_MEAN, "bag members=2");
    NEAR(GET(ensemble, bag, "held_out_share"), 1 - pow(1 - exp(-1), 2), 0.01);
    gdn_ensemble_destroy(bag);
    gdn_objective_destroy(objective);
}

LOOP_TEST(every_class_is_spread_evenly_over_the_folds, 4) {
    const size_t rows = 41 + 13 * (size_t)_i, members = 3 + (size_t)_i;
    model_case c =
        open_model_case(nullptr, GDN_F32, (model_shape){"logistic", rows, 2, .classes = 4});
    gdn_ensemble *folds = new_ensemble(c.objective, "epochs=1", "sgd",
                                       new_text("folds members=%zu seed=%d", members, _i));
    double in_class[5] = {}, in_fold[6][5] = {};
    for (size_t i = 0; i < rows; i++) {
        in_class[c.labels[i]]++, in_class[4]++;
        in_fold[folds->folds[i]][c.labels[i]]++, in_fold[folds->folds[i]][4]++;
    }
    for (size_t f = 0; f < members; f++)
        for (size_t k = 0; k < 5; k++)
            NEAR(in_fold[f][k], in_class[k] / (double)members, 0.99);
    gdn_ensemble_destroy(folds);
    close_model_case(&c);
}

LOOP_TEST(predictions_and_scores_come_from_the_mean_of_the_members_that_may_vote, 2) {
    enum { ROWS = 30, OUTPUTS = 3, MEMBERS = 4, VALUES = ROWS * OUTPUTS };
    const model_shape shape = {"mlp hidden=5", ROWS, 4, _i ? OUTPUTS : 0, _i ? 0 : OUTPUTS};
    model_case c = open_model_case(nullptr, GDN_F64, shape);
    gdn_ensemble *bag =
        new_ensemble(c.objective, "epochs=5 batch=8", "adam lr=0.02", "bag members=4");
    const void *before = new_copy(GDN_F64, c.n, c.w);
    const char *metric = _i ? "accuracy" : "mse";
    double mean[VALUES], scores[2];
    OK(gdn_ensemble_predict(bag, c.model, c.data, GDN_F64, VALUES, mean));
    OK(gdn_ensemble_score(bag, c.model, c.data, metric, &scores[0]));
    OK(gdn_ensemble_score_held_out(bag, c.model, c.data, metric, &scores[1]));
    HOLDS(same_bits(GDN_F64, c.n, before, c.w));

    double y[VALUES], sums[2][VALUES] = {{0}}, votes[2][ROWS] = {};
    for (size_t m = 0; m < MEMBERS; m++) {
        uint32_t counts[ROWS];
        gdn_ensemble_counts(bag, m, counts);
        OK(gdn_ensemble_weights(bag, m, GDN_F64, c.n, c.w));
        OK(gdn_model_predict(c.model, c.data, GDN_F64, VALUES, y));
        for (size_t v = 0; v < VALUES; v++) {
            for (int way = 0; way < (counts[v / OUTPUTS] ? 1 : 2); way++) {
                sums[way][v] += y[v];
                votes[way][v / OUTPUTS] += v % OUTPUTS == 0;
            }
        }
    }
    for (size_t v = 0; v < VALUES; v++)
        NEAR(mean[v], sums[0][v] / MEMBERS, 1e-14);
    for (int way = 0; way < 2; way++) {
        double total = 0, rows = 0;
        for (size_t r = 0; r < ROWS; r++) {
            const double *sum = &sums[way][r * OUTPUTS];
            if (votes[way][r] == 0)
                continue;
            rows++;
            for (size_t j = 0; !_i && j < OUTPUTS; j++)
                total +=
                    pow(sum[j] / votes[way][r] - at(GDN_F64, c.targets, r * OUTPUTS + j), 2) / 3;
            total += _i && sum[c.labels[r]] == fmax(sum[0], fmax(sum[1], sum[2]));
        }
        NEAR(scores[way], total / rows, 1e-13);
        HOLDS((rows < ROWS) == way);
    }
    gdn_ensemble_destroy(bag);
    close_model_case(&c);
}

TEST(an_ensemble_gives_the_same_bits_on_any_number_of_threads) {
    double loss[2];
    for (int t = 0; t < 2; t++) {
        model_case c =
            open_model_case(new_context(t ? "threads=3" : ""), GDN_F32,
                            (model_shape){"mlp hidden=6 dropout=0.2", 40, 3, .classes = 2});
        gdn_ensemble *bag = new_ensemble(c.objective, "epochs=3 batch=8", "adam", "bag members=7");
        loss[t] = GET(ensemble, bag, "held_out_loss");
        gdn_ensemble_destroy(bag);
        close_model_case(&c);
    }
    NEAR(loss[1], loss[0], 0);
}

/* The points have mean 0.3 and variance 1 in each weight. From 16 of them, the best ridge has
 * alpha near 1/(16 · 0.3²) = 0.7 times the curvature. */
TEST(cross_validation_picks_the_penalty_nearest_the_best_and_survives_divergence) {
    cloud *points = new_cloud(GDN_F64, 20, 300, 3);
    for (size_t i = 0; i < 20 * 300; i++)
        points->x[i] += 0.3;
    gdn_objective *objective = cloud_objective(nullptr, points, "");
    const double alphas[] = {0, 0.1, 1, 10};
    gdn_trainer *candidates[5] = {[4] = new_trainer(objective, "epochs=200", "sgd lr=1e9")};
    for (size_t c = 0; c < 4; c++) {
        gdn_regularizer *l2;
        candidates[c] = new_trainer(objective, "batch=full epochs=20", "lbfgs");
        OK(gdn_regularizer_create(nullptr, new_text("l2 alpha=%g", alphas[c]), &l2));
        OK(gdn_trainer_regularize(candidates[c], l2));
        gdn_regularizer_destroy(l2);
    }
    const gdn_trainer *const *list = (const gdn_trainer *const *)candidates;
    double losses[5], errors[5];
    size_t best;
    OK(gdn_cross_validate(5, list, nullptr, losses, errors, &best));
    HOLDS(best == 2 && errors[2] > 0 && isinf(losses[4]));
    FAILS(gdn_cross_validate(1, list + 4, "", nullptr, nullptr, &best), GDN_E_NONFINITE,
          "no candidate");
    FAILS(gdn_cross_validate(0, list, "", nullptr, nullptr, &best), GDN_E_ARGUMENT,
          "no candidates");
    gdn_ensemble *failed;
    FAILS(gdn_ensemble_create(list[4], "bag", &failed), GDN_E_NONFINITE, "member 0");
    for (size_t c = 0; c < 5; c++)
        gdn_trainer_destroy(candidates[c]);
    gdn_objective_destroy(objective);
}

TEST(an_ensemble_refuses_data_and_models_that_do_not_fit_it) {
    model_case c = open_model_case(nullptr, GDN_F64, (model_shape){"linear", 6, 2, .outputs = 1});
    model_case other =
        open_model_case(nullptr, GDN_F64, (model_shape){"linear", 7, 3, .outputs = 1});
    model_case longer =
        open_model_case(nullptr, GDN_F64, (model_shape){"linear", 7, 2, .outputs = 1});
    gdn_trainer *likes[] = {new_trainer(c.objective, "epochs=1", "sgd"),
                            new_trainer(other.objective, "epochs=1", "sgd")};
    gdn_ensemble *folds;
    double value;
    FAILS(gdn_ensemble_create(likes[0], "folds members=7", &folds), GDN_E_ARGUMENT, "needs 7");
    FAILS(gdn_cross_validate(2, (const gdn_trainer *[]){likes[0], likes[1]}, nullptr, nullptr,
                             nullptr, nullptr),
          GDN_E_ARGUMENT, "candidate 1 has 7");
    OK(gdn_ensemble_create(likes[0], "folds members=2", &folds));
    FAILS(gdn_ensemble_weights(folds, 2, GDN_F64, c.n, c.w), GDN_E_ARGUMENT, "no member 2");
    FAILS(gdn_ensemble_score(folds, other.model, other.data, "mse", &value), GDN_E_ARGUMENT, "4");
    FAILS(gdn_ensemble_score(folds, c.model, c.data, "accuracy", &value), GDN_E_ARGUMENT, "mse");
    FAILS(gdn_ensemble_score_held_out(folds, c.model, longer.data, "mse", &value), GDN_E_ARGUMENT,
          "trained on 6");
    gdn_ensemble_destroy(folds);
    OK(gdn_trainer_run(likes[0], nullptr, nullptr, nullptr));
    FAILS(gdn_ensemble_create(likes[0], "bag", &folds), GDN_E_STATE, "already stepped");
    gdn_trainer_destroy(likes[0]);
    gdn_trainer_destroy(likes[1]);
    close_model_case(&c);
    close_model_case(&other);
    close_model_case(&longer);
}

TEST(folds_of_sequences_score_each_token_by_the_member_that_left_its_sequence_out) {
    const sparse_plan plan = {.rows = 60, .columns = 9, .longest = 4, .classes = 3, .sequence = 6};
    const sparse_problem p = new_sparse_problem((variant){GDN_F64}, "crf", plan, 0);
    gdn_ensemble *folds =
        new_ensemble(p.objective, "epochs=5 batch=1", "sgd lr=0.3", "folds members=3");
    double accuracy, right = 0, y[60][3];
    OK(gdn_ensemble_score_held_out(folds, p.model, p.data, "accuracy", &accuracy));
    for (size_t s = 0; s < p.examples; s++) {
        OK(gdn_ensemble_weights(folds, folds->folds[s], GDN_F64, p.n, p.w));
        OK(gdn_model_predict(p.model, p.data, GDN_F64, 180, y));
        for (int64_t row = p.starts[s]; row < p.starts[s + 1]; row++)
            right += y[row][p.labels[row]] == fmax(y[row][0], fmax(y[row][1], y[row][2]));
    }
    NEAR(accuracy, right / 60, 1e-15);
    gdn_ensemble_destroy(folds);
    free_sparse_problem(&p);
}

/* Trains an ensemble, copies it, and checks that the copy scores the same. */
static gdn_status train_and_copy(gdn_context *context, const char *spec) {
    static const double x[] = {1, 2, 3, 5, 8, 13};
    gdn_dataset *data = nullptr;
    gdn_model *model = nullptr;
    gdn_objective *objective = nullptr;
    gdn_trainer *like = nullptr;
    gdn_ensemble *ensembles[2] = {nullptr};
    gdn_state *state = nullptr;
    double scores[2];
    gdn_status status = gdn_dataset_create_dense(context, GDN_F64, 6, 1, x, &data);
    THEN(status, gdn_dataset_set_targets(data, GDN_F64, 6, 1, x));
    THEN(status, gdn_model_create(context, "linear", data, &model));
    THEN(status, gdn_model_objective(model, data, &objective));
    THEN(status, gdn_trainer_create(context, "epochs=1", "sgd", objective, &like));
    THEN(status, gdn_ensemble_create(like, spec, &ensembles[0]));
    THEN(status, gdn_state_create(context, true, &state));
    for (int e = 0; e < 2 && status == GDN_OK; e++) {
        state->reading = e;
        status = gdn_ensemble_visit(state, &ensembles[e]);
        THEN(status, gdn_ensemble_score_held_out(ensembles[e], model, data, "mse", &scores[e]));
    }
    HOLDS(status != GDN_OK || scores[0] == scores[1]);
    void *handles[] = {state, ensembles[0], ensembles[1], like, objective, model, data};
    for (size_t i = 0; i < COUNT(handles); i++)
        gdn_release(handles[i]);
    return status;
}

static gdn_status use_both_kinds(gdn_context *context) {
    GDN_TRY(train_and_copy(context, "folds members=2"));
    return train_and_copy(context, "bag members=2");
}

TEST(a_copy_scores_the_same_and_each_allocation_on_the_way_may_fail) {
    fail_each_allocation(use_both_kinds);
}
