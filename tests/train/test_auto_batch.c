/* batch=auto, mostly on a cloud of points, where the excess loss has a closed form. */
#include "optimize/optimizer.h"
#include "support/cloud.h"
#include "support/models.h"

enum { EXAMPLES = 2003, WEIGHTS = 8 };

/* What a run's steps had. */
typedef struct {
    double excess; /* of the final loss over the least; infinite if the run diverged */
    double smallest, largest, last_batch;
    double highest_lr, last_lr;
} record;

/* It starts at a distance of 3 in each weight. */
static record run_on(cloud *points, const char *spec, const char *method) {
    gdn_objective *objective = cloud_objective(nullptr, points, "norms=1");
    gdn_trainer *trainer;
    OK(gdn_trainer_create(nullptr, spec, method, objective, &trainer));
    double w[WEIGHTS];
    for (size_t j = 0; j < WEIGHTS; j++)
        w[j] = 3;
    OK(gdn_trainer_set_start(trainer, GDN_F64, WEIGHTS, w));
    record seen = {.smallest = INFINITY};
    for (int32_t stop = GDN_RUNNING; stop == GDN_RUNNING && seen.excess == 0;) {
        const double lr = GET(trainer, trainer, "lr_effective");
        seen.highest_lr = fmax(seen.highest_lr, lr);
        if (gdn_trainer_step(trainer, &stop) != GDN_OK) {
            seen.excess = INFINITY;
        } else if (GET(trainer, trainer, "position") > 0) {
            seen.last_batch = GET(trainer, trainer, "batch_size");
            seen.last_lr = lr;
            seen.smallest = fmin(seen.smallest, seen.last_batch);
            seen.largest = fmax(seen.largest, seen.last_batch);
        }
    }
    OK(gdn_trainer_result(trainer, GDN_F64, WEIGHTS, w));
    for (size_t j = 0; j < WEIGHTS; j++)
        seen.excess += points->h[j] * pow(w[j] - cloud_centre(points, j), 2) / 2;
    gdn_trainer_destroy(trainer);
    gdn_objective_destroy(objective);
    return seen;
}

static cloud *usual_cloud() {
    return new_cloud(GDN_F64, EXAMPLES, WEIGHTS, 1);
}

static const char *const hot_methods[] = {"sgd lr=0.5", "momentum lr=0.05", "adam lr=0.3"};

LOOP_TEST(where_noise_is_the_limit_auto_grows_and_ends_far_below_small_batches,
          COUNT(hot_methods)) {
    cloud *points = usual_cloud();
    const record found = run_on(points, "batch=auto epochs=30", hot_methods[_i]);
    for (int batch = 8; batch <= 32; batch *= 2) {
        const char *spec = new_text("batch=%d epochs=30", batch);
        const double fixed = run_on(points, spec, hot_methods[_i]).excess;
        REQUIRE(found.excess < fixed / 3, "%g against %g at %s", found.excess, fixed, spec);
    }
    HOLDS(found.last_batch > 32);
}

TEST(where_lr_is_the_limit_auto_takes_small_batches) {
    cloud *points = usual_cloud();
    const record found = run_on(points, "batch=auto epochs=2", "sgd lr=1e-3");
    HOLDS(found.smallest == 4);
    HOLDS(found.excess < run_on(points, "batch=8 epochs=2", "sgd lr=1e-3").excess);
}

TEST(sizes_and_lr_keep_within_their_limits) {
    cloud *points = usual_cloud();
    const record narrow = run_on(points, "batch=auto batch_min=10 batch_max=21", "sgd lr=0.05");
    HOLDS(narrow.smallest >= 10 && narrow.largest == 21);
    for (int boost = 1; boost <= 2; boost++) {
        const char *spec = new_text("batch=auto epochs=3 lr_boost=%d", boost);
        NEAR(run_on(points, spec, "sgd lr=3e-3").highest_lr, boost * 3e-3, 1e-18);
    }
}

/* SMD keeps its lr, which leaves the batch to follow the noise scale alone. With lr=0 that stays
 * at Σh² / Σ(3h)² = 1/9, give or take the sample. */
TEST(the_batch_settles_at_the_root_of_step_cost_times_the_noise_scale) {
    for (int batch = 40; batch <= 160; batch *= 2) {
        const char *spec = new_text("batch=auto steps=600 step_cost=%d", 9 * batch * batch);
        NEAR(run_on(usual_cloud(), spec, "smd lr=0").last_batch, batch, batch / 10.0);
    }
    const record found = run_on(usual_cloud(), "batch=auto epochs=2", "smd lr=0.01");
    HOLDS(found.highest_lr == 0.01 && found.last_lr == 0.01);
}

/* One weight is stiff and has no noise, so the noise scale gives no warning of it. */
LOOP_TEST(a_rate_that_is_barely_stable_at_any_fixed_batch_is_stable_under_auto, 2) {
    cloud *points = usual_cloud();
    points->h[0] = 1000;
    for (size_t i = 0; i < EXAMPLES; i++)
        points->x[i * WEIGHTS] = 0.1;
    const double edge = (_i ? 3.8 : 2) / points->h[0]; /* 2(1 + β)/λ */
    for (int percent = 30; percent < 100; percent += 17) {
        const char *method = new_text("%s lr=%g", _i ? "momentum" : "sgd", edge * percent / 100);
        const double excess = run_on(points, "batch=auto epochs=20", method).excess;
        REQUIRE(excess < 0.01, "%s ends at %g", method, excess);
    }
}

TEST(a_rate_that_needs_a_large_batch_does_not_diverge) {
    model_case wide = open_model_case(nullptr, GDN_F64, (model_shape){"linear", 1000, 200, 0, 1});
    double losses[3];
    const char *const specs[] = {"batch=16", "batch=full", "batch=auto"};
    for (size_t i = 0; i < COUNT(specs); i++) {
        gdn_trainer *trainer;
        OK(gdn_trainer_create(nullptr, specs[i], "sgd lr=0.7", wide.objective, &trainer));
        if (gdn_trainer_run(trainer, nullptr, nullptr, nullptr) != GDN_OK ||
            gdn_trainer_objective_value(trainer, &losses[i]) != GDN_OK)
            losses[i] = INFINITY;
        gdn_trainer_destroy(trainer);
    }
    HOLDS(losses[0] > 1e6 && losses[2] < 1.5 * losses[1]);
    close_model_case(&wide);
}

TEST(a_schedule_still_spans_the_run) {
    const record found = run_on(usual_cloud(), "batch=auto epochs=3", "sgd lr=0.1 schedule=linear");
    HOLDS(found.last_lr > 0 && found.last_lr < found.highest_lr / 20);
}

TEST(the_short_last_batch_of_an_epoch_takes_a_short_step) {
    gdn_objective *objective = cloud_objective(nullptr, new_cloud(GDN_F64, 401, 2, 1), "norms=1");
    gdn_trainer *trainer;
    OK(gdn_trainer_create(nullptr, "batch=auto batch_min=100 batch_max=100", "sgd", objective,
                          &trainer));
    double rates[5];
    for (size_t step = 0; step < COUNT(rates); step++) {
        rates[step] = GET(trainer, trainer, "lr_effective");
        OK(gdn_trainer_step(trainer, &(int32_t){}));
    }
    NEAR(rates[4] / rates[3], exp2(0.25) / 100, 1e-12); /* the warm-up, and 1 example for 100 */
    gdn_trainer_destroy(trainer);
    gdn_objective_destroy(objective);
}

TEST(auto_depends_on_the_seed_and_nothing_else) {
    cloud *points = usual_cloud();
    const double first = run_on(points, "batch=auto epochs=2", "adam lr=0.1").excess;
    HOLDS(first == run_on(points, "batch=auto epochs=2", "adam lr=0.1").excess);
    HOLDS(first != run_on(points, "batch=auto epochs=2 seed=2", "adam lr=0.1").excess);
}

/* The rates of a first step are lr, lr/(1 − β) and lr/|g|. */
LOOP_TEST(a_weighed_step_moves_as_any_other_and_finds_its_fall, variant_count()) {
    const variant v = variant_at(_i);
    const size_t n = 20011;
    const void *g = new_normal(v.dtype, n, 1);
    double squares = 0, sizes = 0;
    for (size_t i = 0; i < n; i++) {
        squares += pow(at(v.dtype, g, i), 2);
        sizes += fabs(at(v.dtype, g, i));
    }
    const char *const methods[] = {"sgd lr=0.1", "momentum lr=0.1", "adam lr=0.1",
                                   "sgd lr=0.1 clip=1"};
    const double falls[] = {0.1 * squares, squares, 0.1 * sizes, 0.1 * sqrt(squares)};
    for (size_t m = 0; m < COUNT(methods); m++) {
        void *w[2];
        for (int weighs = 0; weighs < 2; weighs++) {
            gdn_optimizer *optimizer;
            OK(gdn_optimizer_create(v.context, methods[m], v.dtype, n, &optimizer));
            optimizer->weighs = weighs;
            OK(gdn_optimizer_step(optimizer, v.dtype, n, w[weighs] = new_normal(v.dtype, n, 2), g));
            NEAR(optimizer->fall / falls[m], weighs, 1e-5);
            gdn_optimizer_destroy(optimizer);
        }
        HOLDS(same_bits(v.dtype, n, w[0], w[1]));
    }
}
