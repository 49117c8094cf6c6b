/* A penalty or a constraint means the same problem under every rule. */
#include "support/optimizers.h"

enum { N = 4, STEPS = 6000 };

static const char *const rules[] = {"sgd lr=0.05",
                                    "momentum lr=0.01",
                                    "momentum lr=0.01 nesterov=1",
                                    "momentum lr=0.02 dampening=0.5",
                                    "adam lr=0.02",
                                    "adam lr=0.05 amsgrad=1",
                                    "adagrad lr=0.5",
                                    "rmsprop lr=0.01",
                                    "rmsprop lr=0.002 momentum=0.8",
                                    "rmsprop lr=0.005 centered=1",
                                    "lion lr=0.005",
                                    "smd normalize=0 guard=0",
                                    "smd"};

/* Each minimises ‖w − target‖²/2, so its answer is the plain proximal point of the target. */
static const double target[N] = {3, 1, -0.3, 0.4};

static const struct {
    const char *regularizers;
    double w[N];
} problems[] = {
    {"l2 alpha=1", {1.5, 0.5, -0.15, 0.2}},
    {"l1 alpha=0.5", {2.5, 0.5, 0, 0}},
    {"l1 alpha=0.5;l2 alpha=1", {1.25, 0.25, 0, 0}},
    {"group_l1 alpha=1 width=2", {2.0513, 0.6838, 0, 0}},
    {"group_l1 alpha=0.5 width=2 by=column", {2.5025, 0.5358, -0.2502, 0.2143}},
    {"max_norm radius=1 width=2", {0.9487, 0.3162, -0.3, 0.4}},
    {"max_norm radius=2 width=2 by=column", {1.9901, 1, -0.1990, 0.4}},
    {"l2_ball radius=1", {0.9370, 0.3123, -0.0937, 0.1249}},
    {"l1_ball radius=3", {2.5, 0.5, 0, 0}},
    {"box lower=-0.1 upper=2", {2, 1, -0.1, 0.4}},
    {"box lower=0;l2_ball radius=1", {0.9412, 0.3137, 0, 0.1255}},
    {"box upper=2;l1 alpha=0.5", {2, 0.5, 0, 0}},
};

LOOP_TEST(every_rule_reaches_the_same_minimiser, COUNT(problems)) {
    for (size_t r = 0; r < COUNT(rules); r++) {
        /* The last stretch has a small rate, since the promise is to within O(lr). */
        const char *spec = new_text("%s schedule=linear period=%d floor=0.02", rules[r], STEPS / 2);
        gdn_optimizer *optimizer = make_optimizer(nullptr, strstr(spec, "smd") ? rules[r] : spec,
                                                  problems[_i].regularizers, GDN_F64, N);
        double w[N] = {0.5, -0.5, 0.5, 0.1}, g[N];
        for (int step = 0; step < STEPS; step++) {
            for (size_t i = 0; i < N; i++)
                g[i] = w[i] - target[i];
            OK(step_on(optimizer, w, g));
        }
        for (size_t i = 0; i < N; i++)
            REQUIRE(problems[_i].w[i] == 0 ? w[i] == 0 : fabs(w[i] - problems[_i].w[i]) < 5e-3,
                    "%s with %s: w[%zu] is %g, not %g", rules[r], problems[_i].regularizers, i,
                    w[i], problems[_i].w[i]);
        gdn_optimizer_destroy(optimizer);
    }
}

LOOP_TEST(max_norm_leaves_small_units_bit_for_bit, variant_count()) {
    const variant v = variant_at(_i);
    const double units[] = {3, 4, 0.3, 0.4, 0, -0.0};
    void *w = new_array(v.dtype, 6, units), *before = new_array(v.dtype, 6, units);
    gdn_optimizer *optimizer =
        make_optimizer(v.context, "adam lr=0", "max_norm radius=1 width=2", v.dtype, 6);
    OK(gdn_optimizer_step(optimizer, v.dtype, 6, w, new_zeros(v.dtype, 6)));
    NEAR(at(v.dtype, w, 0), 0.6, v.epsilon);
    NEAR(at(v.dtype, w, 1), 0.8, v.epsilon);
    for (size_t i = 2; i < 6; i++)
        HOLDS(at(v.dtype, w, i) == at(v.dtype, before, i));
    HOLDS(signbit(at(v.dtype, w, 5)));
    gdn_optimizer_destroy(optimizer);
}

/* With no gradient, Lion's steps are as large as a number can be. */
LOOP_TEST(a_ball_holds_however_far_outside_it_the_weights_are, variant_count()) {
    const variant v = variant_at(_i);
    const double sizes[] = {10, 1e30, 1e120, 1e155};
    for (size_t r = 0; r < COUNT(rules); r++) {
        for (size_t i = 0; i < (v.dtype == GDN_F32 ? 2 : COUNT(sizes)); i++) {
            void *w = new_array(v.dtype, 2, (double[]){3 * sizes[i], 4 * sizes[i]});
            gdn_optimizer *optimizer = make_optimizer(v.context, rules[r], "l2_ball", v.dtype, 2);
            OK(step_on(optimizer, w, new_zeros(v.dtype, 2)));
            REQUIRE(fabs(at(v.dtype, w, 0) - 0.6) + fabs(at(v.dtype, w, 1) - 0.8) < 1e-6,
                    "%s from %g: w[0] is %g", rules[r], sizes[i], at(v.dtype, w, 0));
            gdn_optimizer_destroy(optimizer);
        }
    }
}

LOOP_TEST(constraints_hold_after_every_step_of_very_unequal_rates, variant_count()) {
    const variant v = variant_at(_i);
    enum { LENGTH = 1001 };
    for (int power = 1; power <= 2; power++) {
        gdn_optimizer *optimizer = make_optimizer(
            v.context, "adam lr=0.5", new_text("l%d_ball radius=3", power), v.dtype, LENGTH);
        void *w = new_normal(v.dtype, LENGTH, 1), *g = new_zeros(v.dtype, LENGTH);
        uint64_t seed = 7;
        for (int step = 0; step < 20; step++) {
            for (size_t i = 0; i < LENGTH; i++)
                put(v.dtype, g, i, i % 10 ? next_normal(&seed) * pow(10, (int)(i % 10) - 6) : 0);
            OK(gdn_optimizer_step(optimizer, v.dtype, LENGTH, w, g));
            double sum = 0;
            for (size_t i = 0; i < LENGTH; i++)
                sum += pow(fabs(at(v.dtype, w, i)), power);
            NEAR(pow(sum, 1.0 / power), 3, 1e3 * v.epsilon);
        }
        gdn_optimizer_destroy(optimizer);
    }
}

TEST(a_ball_shrinks_only_what_is_not_frozen) {
    double w[] = {3, 8};
    const double g[] = {0, 0};
    gdn_optimizer *optimizer = make_optimizer(nullptr, "sgd", "l2_ball radius=5", GDN_F64, 2);
    OK(gdn_optimizer_group(optimizer, "frozen=1", 0, 1));
    OK(gdn_optimizer_step(optimizer, GDN_F64, 2, w, g));
    HOLDS(w[0] == 3);
    NEAR(w[1], 4, 1e-12);
    OK(gdn_optimizer_set(optimizer, "l2_ball.radius", 1)); /* out of reach */
    OK(gdn_optimizer_step(optimizer, GDN_F64, 2, w, g));
    HOLDS(w[0] == 3);
    NEAR(w[1], 0, 1e-12);
    gdn_optimizer_destroy(optimizer);
}

/* The conditions for the nearest point in the metric of the steps s: the group lies on its radius,
 * and each weight is z/(1 + νs) with one ν. After Adagrad's first step, s = lr/|g|. */
LOOP_TEST(projections_are_exact_for_any_shape_and_spread_of_steps, variant_count()) {
    const variant v = variant_at(_i);
    uint64_t seed = 5;
    for (size_t trial = 0; trial < 60; trial++) {
        const size_t rows = 1 + trial * 7 % 41, width = 1 + trial * 11 % 37, n = rows * width;
        const bool columns = trial % 2;
        const double radius = trial % 3 ? 0.5 : 1e-3;
        void *w = new_normal(v.dtype, n, trial), *g = new_zeros(v.dtype, n);
        for (size_t i = 0; i < n; i++) {
            put(v.dtype, w, i, copysign(1, at(v.dtype, w, i)) + at(v.dtype, w, i));
            put(v.dtype, g, i, exp((double)(trial % 4) * next_normal(&seed)));
        }
        void *z = new_copy(v.dtype, n, w);
        const char *term = new_text("max_norm radius=%g width=%zu by=%s", radius, width,
                                    columns ? "column" : "row");
        for (int held = 0; held < 2; held++) {
            gdn_optimizer *optimizer =
                make_optimizer(v.context, "adagrad eps=1e-30", held ? term : nullptr, v.dtype, n);
            OK(gdn_optimizer_step(optimizer, v.dtype, n, held ? w : z, g));
            gdn_optimizer_destroy(optimizer);
        }
        for (size_t group = 0; group < (columns ? width : rows); group++) {
            double squares = 0, least = 0, most = INFINITY;
            for (size_t k = 0; k < (columns ? rows : width); k++) {
                const size_t i = columns ? k * width + group : group * width + k;
                const double ratio = at(v.dtype, z, i) / at(v.dtype, w, i), slack = 16 * v.epsilon;
                squares += at(v.dtype, w, i) * at(v.dtype, w, i);
                least = fmax(least, (ratio * (1 - slack) - 1) * at(v.dtype, g, i));
                most = fmin(most, (ratio * (1 + slack) - 1) * at(v.dtype, g, i));
            }
            NEAR(sqrt(squares) / radius, 1, 16 * v.epsilon);
            HOLDS(least <= most);
        }
    }
}
