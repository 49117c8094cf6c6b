/* SGD at batch 1 on a CSR linear model, which steps in place. Dense steps are the reference. */
#include "support/sparse_data.h"

typedef struct {
    const char *model, *method, *penalty, *other_penalty;
    sparse_plan plan;
} online_case;

#define PLAN(...) {300, 40, 20, __VA_ARGS__, .seed = 3}

static const online_case cases[] = {
    {"logistic", "sgd lr=0.1", "l2 alpha=0.01", nullptr, PLAN(2)},
    {"logistic", "sgd lr=0.1", "l1 alpha=0.01", "l2 alpha=0.01", PLAN(2, .jumbled = true)},
    {"logistic", "sgd lr=0.1", "l1 alpha=0.01 biases=1", nullptr, PLAN(3, .weighted = true)},
    {"logistic bias=0", "sgd lr=0.1 schedule=cosine", nullptr, nullptr, PLAN(2, .ones = true)},
    {"logistic", "sgd lr=0.1 average=polyak average_start=70", "l2 alpha=0.1", nullptr, PLAN(37)},
    {"logistic", "sgd lr=0.1 average=ema average_decay=0.9", "weight_decay alpha=0.1", nullptr,
     PLAN(2, .weighted = true)},
    {"linear", "sgd lr=0.01 warmup=50", "l1 alpha=0.1", nullptr, PLAN(0, 1)},
    {"linear loss=huber", "sgd lr=0.01", "l2 alpha=0.1 biases=1", nullptr,
     PLAN(0, 5, .ones = true)},
    /* The scale leaves its range every few steps, and then at every step. */
    {"logistic", "sgd lr=0.1", "l2 alpha=9", "l1 alpha=0.01", PLAN(2)},
    {"logistic", "sgd lr=0.125", "l2 alpha=8", nullptr, PLAN(2)},
    /* These are more than plain steps. */
    {"logistic", "sgd lr=0.1 clip=0.5", nullptr, nullptr, PLAN(2)},
    {"logistic", "sgd lr=0.1", "box lower=-0.1 upper=0.1", nullptr, PLAN(2)}};

static gdn_trainer *new_trainer(const sparse_problem *problem, gdn_objective *objective,
                                const online_case *c, const char *spec, const char *mode) {
    gdn_trainer *trainer;
    OK(gdn_trainer_create(problem->variant.context, new_text("batch=1 %s", spec),
                          new_text("%s sparse=%s", c->method, mode), objective, &trainer));
    const char *const penalties[] = {c->penalty, c->other_penalty};
    for (size_t i = 0; i < COUNT(penalties) && penalties[i]; i++) {
        gdn_regularizer *regularizer;
        OK(gdn_regularizer_create(nullptr, penalties[i], &regularizer));
        OK(gdn_trainer_regularize(trainer, regularizer));
        gdn_regularizer_destroy(regularizer);
    }
    return trainer;
}

typedef struct {
    void *w;
    double steps, loss, grad_norm;
} outcome;

/* Destroys the trainer. */
static outcome outcome_of(const sparse_problem *problem, gdn_trainer *trainer) {
    const outcome result = {new_zeros(problem->variant.dtype, problem->n),
                            GET(trainer, trainer, "step"), GET(trainer, trainer, "loss"),
                            GET(optimizer, gdn_trainer_optimizer(trainer), "grad_norm")};
    OK(gdn_trainer_result(trainer, problem->variant.dtype, problem->n, result.w));
    gdn_trainer_destroy(trainer);
    return result;
}

static outcome run(const sparse_problem *problem, gdn_trainer *trainer) {
    OK(gdn_trainer_run(trainer, nullptr, nullptr, nullptr));
    return outcome_of(problem, trainer);
}

static void check_near(const sparse_problem *problem, outcome a, outcome b, double tolerance) {
    HOLDS(a.steps == b.steps);
    NEAR(largest_gap(problem->variant.dtype, problem->n, a.w, b.w), 0, tolerance);
    NEAR(a.loss, b.loss, tolerance * b.loss);
    NEAR(a.grad_norm, b.grad_norm, 10 * tolerance * b.grad_norm);
}

LOOP_TEST(online_steps_give_the_dense_result, variant_count()) {
    for (const online_case *c = cases; c < cases + COUNT(cases); c++) {
        const sparse_problem p = new_sparse_problem(variant_at(_i), c->model, c->plan, 0.1);
        check_near(&p, run(&p, new_trainer(&p, p.objective, c, "steps=700", "exact")),
                   run(&p, new_trainer(&p, p.objective, c, "steps=700", "dense")),
                   500 * p.variant.epsilon);
        free_sparse_problem(&p);
    }
}

LOOP_TEST(online_bits_do_not_depend_on_how_a_run_is_cut, COUNT(cases)) {
    const online_case *c = &cases[_i];
    const sparse_problem p = new_sparse_problem((variant){GDN_F32}, c->model, c->plan, 0.1);
    const outcome whole = run(&p, new_trainer(&p, p.objective, c, "epochs=2", "exact"));
    const char *const specs[] = {"epochs=2 report=7", "epochs=2 noise=1 xi_every=90"};
    for (size_t i = 0; i < COUNT(specs); i++)
        check_near(&p, run(&p, new_trainer(&p, p.objective, c, specs[i], "exact")), whole, 0);

    gdn_trainer *stepped = new_trainer(&p, p.objective, c, "epochs=2", "exact");
    for (int32_t stop = GDN_RUNNING, steps = 1; stop == GDN_RUNNING; steps++) {
        OK(gdn_trainer_step(stepped, &stop));
        HOLDS(GET(trainer, stepped, "step") == steps);
    }
    check_near(&p, outcome_of(&p, stepped), whole, 0);
    free_sparse_problem(&p);
}

TEST(online_steps_follow_a_subset_and_groups) {
    const online_case *c = &cases[0];
    const sparse_problem p = new_sparse_problem((variant){GDN_F64}, c->model, c->plan, 0.1);
    size_t rows[290];
    for (size_t i = 0; i < COUNT(rows); i++)
        rows[i] = i * 7 % 200;
    gdn_objective *subset;
    OK(gdn_objective_subset(p.objective, COUNT(rows), rows, &subset));
    const struct {
        const char *spec;
        size_t first, count;
    } groups[] = {{"lr_scale=3", 40, 1}, {"frozen=1", 40, 1}, {"lr_scale=3", 10, 31}};
    for (size_t g = 0; g < COUNT(groups); g++) {
        outcome outcomes[2];
        for (int dense = 0; dense < 2; dense++) {
            gdn_trainer *trainer =
                new_trainer(&p, subset, c, "epochs=2", dense ? "dense" : "exact");
            OK(gdn_optimizer_group(gdn_trainer_optimizer(trainer), groups[g].spec, groups[g].first,
                                   groups[g].count));
            outcomes[dense] = run(&p, trainer);
        }
        check_near(&p, outcomes[0], outcomes[1], 1e-13);
    }
    gdn_objective_destroy(subset);
    free_sparse_problem(&p);
}

TEST(an_online_run_that_diverges_keeps_its_last_good_step) {
    const online_case c = {"linear", "sgd lr=10", "l1 alpha=0.01", nullptr, PLAN(0, 1)};
    const sparse_problem p = new_sparse_problem((variant){GDN_F32}, c.model, c.plan, 0.1);
    gdn_trainer *trainer = new_trainer(&p, p.objective, &c, "", "exact");
    FAILS(gdn_trainer_run(trainer, nullptr, nullptr, nullptr), GDN_E_NONFINITE, "diverged at step");
    const outcome failed = outcome_of(&p, trainer);
    const char *spec = new_text("steps=%.0f", failed.steps);
    check_near(&p, failed, run(&p, new_trainer(&p, p.objective, &c, spec, "exact")), 0);
    free_sparse_problem(&p);
}
