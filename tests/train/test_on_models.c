/* The trainer on built-in models: segments, sparse steps, and measures that only look. */
#include "support/models.h"
#include "support/sparse_data.h"

#include <sys/wait.h>
#include <unistd.h>

static const model_shape network = {"mlp hidden=6 dropout=0.2", 60, 5, 3};

static gdn_status regularize(gdn_trainer *trainer, const char *spec) {
    gdn_regularizer *regularizer;
    OK(gdn_regularizer_create(nullptr, spec, &regularizer));
    const gdn_status status = gdn_trainer_regularize(trainer, regularizer);
    gdn_regularizer_destroy(regularizer);
    return status;
}

/* `regularizers` are specs with ';' between. The caller destroys the trainer. */
static gdn_trainer *trained(gdn_context *context, const char *spec, const char *method,
                            const char *regularizers, gdn_objective *objective) {
    gdn_trainer *trainer;
    OK(gdn_trainer_create(context, spec, method, objective, &trainer));
    char *rest = new_text("%s", regularizers);
    for (const char *one; (one = strsep(&rest, ";")) && *one;)
        OK(regularize(trainer, one));
    OK(gdn_trainer_run(trainer, nullptr, nullptr, nullptr));
    return trainer;
}

/* Destroys the trainer. */
static double *take_result(gdn_trainer *trainer) {
    const size_t n = (size_t)GET(trainer, trainer, "n");
    double *w = new_zeros(GDN_F64, n);
    OK(gdn_trainer_result(trainer, GDN_F64, n, w));
    gdn_trainer_destroy(trainer);
    return w;
}

static size_t zeros_in(size_t n, const double *w) {
    size_t zeros = 0;
    for (size_t i = 0; i < n; i++)
        zeros += w[i] == 0;
    return zeros;
}

TEST(penalties_leave_biases_alone_unless_asked) {
    model_case c = open_model_case(nullptr, GDN_F64, network);
    const double *w =
        take_result(trained(nullptr, "epochs=1", "sgd lr=0.1", "l1 alpha=99", c.objective));
    HOLDS(zeros_in(c.n, w) == 5 * 6 + 6 * 3 && zeros_in(6, w + 30) == 0);
    gdn_trainer *trainer =
        trained(nullptr, "epochs=1", "sgd lr=0.1", "l1 alpha=99 biases=1", c.objective);
    FAILS(regularize(trainer, "l2"), GDN_E_STATE, "before the run's first step");
    OK(gdn_trainer_update_model(trainer, c.model));
    HOLDS(zeros_in(c.n, c.w) == c.n);
    gdn_trainer_destroy(trainer);
    close_model_case(&c);
}

LOOP_TEST(max_norm_holds_each_units_weights, 2) {
    model_case c = open_model_case(nullptr, GDN_F64, network);
    const double *w = take_result(trained(
        nullptr, "steps=1", "adam", new_text("max_norm radius=0.01 biases=%d", _i), c.objective));
    for (size_t unit = 0; unit < 6; unit++) {
        double squares = 0;
        for (size_t input = 0; input < 5 + (size_t)_i; input++)
            squares += w[input * 6 + unit] * w[input * 6 + unit];
        NEAR(sqrt(squares), 0.01, 1e-12);
    }
    close_model_case(&c);
}

TEST(group_l1_drops_whole_inputs) {
    model_case c = open_model_case(nullptr, GDN_F64, (model_shape){"logistic", 40, 12, 3});
    const double *w = take_result(
        trained(nullptr, "epochs=500 batch=full", "sgd lr=0.5", "group_l1 alpha=0.1", c.objective));
    size_t dropped = 0;
    for (size_t input = 0; input < 12; input++) {
        HOLDS(zeros_in(3, w + 3 * input) % 3 == 0);
        dropped += w[3 * input] == 0;
    }
    HOLDS(dropped > 0 && dropped < 12);
    close_model_case(&c);
}

TEST(optimizers_and_solvers_agree_on_a_penalised_model) {
    model_case c = open_model_case(nullptr, GDN_F64, (model_shape){"logistic", 40, 6, 2});
    const char *const methods[] = {"lbfgs", "sgd lr=0.5", "smd", "adam lr=0.05 schedule=cosine"};
    double values[COUNT(methods)];
    for (size_t i = 0; i < COUNT(methods); i++) {
        gdn_trainer *trainer = trained(nullptr, "epochs=1500 batch=full", methods[i],
                                       "l1 alpha=0.05;l2 alpha=0.1", c.objective);
        OK(gdn_trainer_objective_value(trainer, &values[i]));
        NEAR(values[i], values[0], 1e-7);
        double at_zero;
        OK(gdn_trainer_objective_at(trainer, GDN_F64, c.n, new_zeros(GDN_F64, c.n), &at_zero));
        NEAR(at_zero, log(2), 1e-14);
        FAILS(gdn_trainer_objective_at(trainer, GDN_F64, c.n, nullptr, &at_zero), GDN_E_ARGUMENT,
              "w is");
        gdn_trainer_destroy(trainer);
    }
    close_model_case(&c);
}

TEST(measuring_never_changes_the_run) {
    model_case c = open_model_case(nullptr, GDN_F64, network);
    const double *plain =
        take_result(trained(nullptr, "epochs=2 batch=7", "adam", "l2", c.objective));
    gdn_trainer *measured = trained(nullptr, "epochs=2 batch=7 noise=1 xi_every=2 xi_inside=1",
                                    "adam", "l2", c.objective);
    HOLDS(GET(trainer, measured, "xi") > 0 && GET(trainer, measured, "noise_scale") > 0);
    HOLDS(same_bits(GDN_F64, c.n, plain, take_result(measured)));
    HOLDS(!same_bits(
        GDN_F64, c.n, plain,
        take_result(trained(nullptr, "epochs=2 batch=7 seed=2", "adam", "l2", c.objective))));
    close_model_case(&c);
}

TEST(the_running_noise_scale_matches_the_exact_one) {
    model_case c = open_model_case(nullptr, GDN_F64, (model_shape){"logistic", 200, 5, 3});
    gdn_survey *survey;
    OK(gdn_survey_create(c.objective, nullptr, GDN_F64, c.n, c.w, &survey));
    const char *const methods[] = {"sgd lr=0", "sgd lr=0 clip=0.001"};
    for (size_t i = 0; i < COUNT(methods); i++) {
        gdn_trainer *trainer;
        OK(gdn_trainer_create(nullptr, "epochs=200 batch=20 noise=1 noise_decay=0.9999", methods[i],
                              c.objective, &trainer));
        OK(gdn_optimizer_group(gdn_trainer_optimizer(trainer), "frozen=1", 0, 9 * i));
        OK(gdn_trainer_run(trainer, nullptr, nullptr, nullptr));
        NEAR(GET(trainer, trainer, "noise_scale") / GET(survey, survey, "noise_scale"), 1, 0.05);
        gdn_trainer_destroy(trainer);
    }
    gdn_survey_destroy(survey);
    close_model_case(&c);
}

TEST(sparse_steps_are_taken_where_they_give_the_dense_result) {
    static const struct {
        const char *method, *regularizers;
        bool sparse;
    } cases[] = {{"sgd lr=0.1", "l1 alpha=0.01;l2 alpha=0.1", true},
                 {"sgd lr=0.1 average=polyak", "l2 alpha=0.1", true},
                 {"sgd lr=0.1", "group_l1 alpha=0.05", true},
                 {"smd lr=0.02 normalize=0 guard=0 lambda=1", "", true},
                 {"sgd lr=0.1", "l2;max_norm radius=1", false},
                 {"adagrad", "l2 alpha=0.1", false},
                 {"adam", "", false}};
    const sparse_problem problem =
        new_sparse_problem((variant){GDN_F64}, "logistic",
                           (sparse_plan){50, 30, 5, 3, .jumbled = true, .seed = 1}, 0.5);
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *spec = "epochs=3 batch=4 xi_every=5 noise=1", *method = cases[i].method;
        gdn_trainer *chosen =
            trained(nullptr, spec, method, cases[i].regularizers, problem.objective);
        gdn_trainer *dense = trained(nullptr, spec, new_text("%s sparse=dense", method),
                                     cases[i].regularizers, problem.objective);
        HOLDS(GET(trainer, chosen, "sparse_steps") == cases[i].sparse);
        HOLDS(GET(trainer, dense, "sparse_steps") == 0);
        NEAR(GET(trainer, chosen, "xi"), GET(trainer, dense, "xi"), 1e-10);
        NEAR(GET(trainer, chosen, "sigma2"), GET(trainer, dense, "sigma2"), 1e-10);
        NEAR(largest_gap(GDN_F64, problem.n, take_result(chosen), take_result(dense)), 0, 1e-12);
    }
    gdn_trainer *large = trained(nullptr, "epochs=1 batch=25", "sgd", "", problem.objective);
    HOLDS(GET(trainer, large, "sparse_steps") == 0);
    gdn_trainer_destroy(large);
    gdn_trainer *lazy;
    OK(gdn_trainer_create(nullptr, nullptr, "adam sparse=lazy", problem.objective, &lazy));
    FAILS(regularize(lazy, "l2_ball"), GDN_E_STATE, "sparse=dense");
    HOLDS(GET(trainer, lazy, "sparse_steps") == 1);
    gdn_trainer_destroy(lazy);
    free_sparse_problem(&problem);
}

TEST(a_forked_child_trains_on_its_parents_threads) {
    gdn_context *context = new_context("threads=2");
    model_case c = open_model_case(context, GDN_F64, (model_shape){"mlp hidden=300", 256, 300, 3});
    const double *w = take_result(trained(context, "epochs=1 batch=128", "adam", "", c.objective));
    const pid_t child = fork();
    if (child == 0)
        _exit(!same_bits(
            GDN_F64, c.n, w,
            take_result(trained(context, "epochs=1 batch=128", "adam", "", c.objective))));
    int status;
    HOLDS(waitpid(child, &status, 0) == child && status == 0);
    close_model_case(&c);
}

TEST(an_online_run_whose_penalty_overshoots_keeps_finite_weights) {
    model_case opened = open_model_case(nullptr, GDN_F32, (model_shape){"logistic", 60, 5, 2});
    gdn_trainer *trainer;
    OK(gdn_trainer_create(nullptr, "batch=1", "sgd lr=1e6", opened.objective, &trainer));
    OK(regularize(trainer, "l2 alpha=0.1"));
    FAILS(gdn_trainer_run(trainer, nullptr, nullptr, nullptr), GDN_E_NONFINITE, "lr times alpha");
    OK(gdn_trainer_result(trainer, GDN_F32, opened.n, opened.w));
    for (size_t i = 0; i < opened.n; i++)
        HOLDS(isfinite(at(GDN_F32, opened.w, i)));
    gdn_trainer_destroy(trainer);
    close_model_case(&opened);
}
