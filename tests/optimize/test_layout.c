/* Weights in many arrays, groups, ranges, and accumulated micro-batches. */
#include "support/optimizers.h"

static const char *const specs[] = {"adam lr=0.1 clip=3 average=polyak", "smd clip=3"};

LOOP_TEST(many_arrays_step_as_one_does, COUNT(specs)) {
    const size_t lengths[] = {5, 0, 70000, 1, 33, 9000, 0};
    enum { ARRAYS = COUNT(lengths), N = 79039 };
    gdn_optimizer *optimizers[2];
    for (int k = 0; k < 2; k++) {
        optimizers[k] = make_optimizer(nullptr, specs[_i], "weight_decay alpha=0.1", GDN_F64, N);
        OK(attach(optimizers[k], "l2_ball radius=2", 69990, 100));
        OK(attach(optimizers[k], "box lower=0", 2, 70010));
        OK(gdn_optimizer_group(optimizers[k], "lr_scale=0.5", 3, 70004));
    }
    double *flat = new_normal(GDN_F64, N, 1), *g = new_normal(GDN_F64, N, 2);
    double *hv = new_normal(GDN_F64, N, 3);
    void *w[ARRAYS];
    const void *gs[ARRAYS], *hvs[ARRAYS];
    for (size_t a = 0, first = 0; a < ARRAYS; first += lengths[a++]) {
        w[a] = lengths[a] ? new_copy(GDN_F64, lengths[a], flat + first) : nullptr;
        gs[a] = g + first;
        hvs[a] = hv + first;
    }
    for (int step = 0; step < 3; step++) {
        OK(gdn_optimizer_step_hv(optimizers[0], GDN_F64, N, flat, g, hv));
        OK(gdn_optimizer_step_arrays(optimizers[1], GDN_F64, ARRAYS, lengths, w, gs, hvs));
    }
    for (size_t a = 0, first = 0; a < ARRAYS; first += lengths[a++])
        NEAR(largest_gap(GDN_F64, lengths[a], w[a], flat + first), 0, 1e-12);
    gdn_optimizer_destroy(optimizers[0]);
    gdn_optimizer_destroy(optimizers[1]);
}

TEST(an_array_with_no_gradient_stays_as_it_is) {
    double a[] = {1, 1}, b[] = {1};
    const double g[] = {3, 4};
    const size_t lengths[] = {2, 1};
    void *w[] = {a, b};
    gdn_optimizer *optimizer =
        make_optimizer(nullptr, "momentum lr=1 clip=1", "weight_decay alpha=0.1", GDN_F64, 3);
    OK(gdn_optimizer_step_arrays(optimizer, GDN_F64, 2, lengths, w, (const void *[]){g, nullptr},
                                 nullptr));
    NEAR(a[0], 0.9 - 0.6, 1e-15);
    HOLDS(b[0] == 1 && at(GDN_F64, state_of(optimizer, "velocity"), 2) == 0);
    FAILS(
        gdn_optimizer_step_arrays(optimizer, GDN_F64, 1, lengths, w, (const void *[]){g}, nullptr),
        GDN_E_ARGUMENT, "takes 3 values");
    gdn_optimizer_destroy(optimizer);
}

TEST(groups_scale_and_freeze_and_later_ones_replace_earlier) {
    double w[5] = {};
    const double g[5] = {1, 1, NAN, 1, 1};
    gdn_optimizer *optimizer = make_optimizer(nullptr, "sgd lr=1", nullptr, GDN_F64, 5);
    OK(gdn_optimizer_group(optimizer, "lr_scale=0.5", 1, 4));
    OK(gdn_optimizer_group(optimizer, "frozen=1", 2, 2));
    OK(gdn_optimizer_group(optimizer, "lr_scale=3", 3, 1));
    OK(gdn_optimizer_step(optimizer, GDN_F64, 5, w, g));
    HOLDS(same_bits(GDN_F64, 5, w, (double[]){-1, -0.5, 0, -3, -0.5}));
    NEAR(GET(optimizer, optimizer, "grad_norm"), 2, 1e-15);
    OK(gdn_optimizer_group(optimizer, nullptr, 0, 5));
    FAILS(gdn_optimizer_step(optimizer, GDN_F64, 5, w, g), GDN_E_NONFINITE, "g[2]");
    FAILS(gdn_optimizer_group(optimizer, "frozen=1", 4, 2), GDN_E_ARGUMENT, "runs past");
    gdn_optimizer_destroy(optimizer);
}

TEST(a_frozen_weights_gradient_is_not_read_in_a_micro_batch) {
    double w[] = {1, 1, 1, 1};
    gdn_optimizer *optimizer = make_optimizer(nullptr, "sgd lr=1", nullptr, GDN_F64, 4);
    OK(gdn_optimizer_group(optimizer, "frozen=1", 1, 2));
    OK(gdn_optimizer_accumulate(optimizer, 1, GDN_F64, 4, (double[]){4, NAN, INFINITY, 8},
                                nullptr));
    OK(gdn_optimizer_accumulate(optimizer, 3, GDN_F64, 4, (double[]){0, 5, NAN, 0}, nullptr));
    FAILS(gdn_optimizer_accumulate(optimizer, 1, GDN_F64, 4, (double[]){0, 0, 0, NAN}, nullptr),
          GDN_E_NONFINITE, "g[0] is NaN, counting from value 3");
    OK(gdn_optimizer_step_accumulated(optimizer, GDN_F64, 4, w));
    HOLDS(w[0] == 0 && w[1] == 1 && w[2] == 1 && w[3] == -1);
    gdn_optimizer_destroy(optimizer);
}

TEST(regularizers_act_on_their_ranges_and_can_be_changed) {
    double w[4] = {1, 1, 1, 1}, penalty;
    const double g[4] = {};
    gdn_optimizer *optimizer = make_optimizer(nullptr, "sgd lr=1", nullptr, GDN_F64, 4);
    OK(attach(optimizer, "l2 alpha=0.5", 0, 1));
    OK(attach(optimizer, "l2 alpha=0.125", 2, 2));
    FAILS(attach(optimizer, "l2 alpha=0.5", 1, 2), GDN_E_STATE, "weight 2 already has l2");
    OK(attach(optimizer, "l1 alpha=0.25", 3, 1));
    OK(gdn_optimizer_set(optimizer, "l2[1].alpha", 0.25));
    OK(gdn_optimizer_penalty(optimizer, GDN_F64, 4, w, &penalty));
    NEAR(penalty, 0.25 + 0.25 + 0.25, 0);
    OK(gdn_optimizer_step(optimizer, GDN_F64, 4, w, g));
    HOLDS(same_bits(GDN_F64, 4, w, (double[]){0.5, 1, 0.75, 0.5}));

    NEAR(GET(optimizer, optimizer, "l2.alpha"), 0.5, 0);
    OK(gdn_optimizer_set(optimizer, "l2.alpha", 2));
    NEAR(GET(optimizer, optimizer, "l2[1].alpha"), 2, 0);
    FAILS(gdn_optimizer_set(optimizer, "l2.alpha", -1), GDN_E_ARGUMENT, "alpha=-1");
    FAILS(gdn_optimizer_set(optimizer, "l2[2].alpha", 1), GDN_E_ARGUMENT, "no regularizer");
    FAILS(gdn_optimizer_get(optimizer, "box.lower", &penalty), GDN_E_ARGUMENT, "no regularizer");
    gdn_optimizer_destroy(optimizer);
}

LOOP_TEST(unequal_micro_batches_step_as_their_whole_does, COUNT(specs)) {
    enum { N = 37 };
    gdn_optimizer *whole = make_optimizer(nullptr, specs[_i], nullptr, GDN_F64, N);
    gdn_optimizer *parts = make_optimizer(nullptr, specs[_i], nullptr, GDN_F64, N);
    double *expected = new_normal(GDN_F64, N, 1), *w = new_normal(GDN_F64, N, 1), mean[N];
    for (int step = 0; step < 4; step++) {
        double *a = new_normal(GDN_F64, N, 10 + step), *b = new_normal(GDN_F64, N, 20 + step);
        for (size_t i = 0; i < N; i++)
            mean[i] = (5 * a[i] + (i < 30 ? 2 * b[i] : 0)) / 7;
        OK(gdn_optimizer_step_hv(whole, GDN_F64, N, expected, mean, mean));

        const void *second[] = {b, nullptr};
        OK(gdn_optimizer_accumulate(parts, 5, GDN_F64, N, a, a));
        a[3] = NAN;
        FAILS(gdn_optimizer_accumulate(parts, 5, GDN_F64, N, a, a), GDN_E_NONFINITE, "g[3] is NaN");
        OK(gdn_optimizer_accumulate_arrays(parts, 2, GDN_F64, 2, (size_t[]){30, 7}, second,
                                           second));
        NEAR(GET(optimizer, parts, "accumulated"), 7, 0);
        FAILS(gdn_optimizer_step_hv(parts, GDN_F64, N, w, b, b), GDN_E_STATE, "waiting");
        OK(gdn_optimizer_step_accumulated(parts, GDN_F64, N, w));
    }
    NEAR(largest_gap(GDN_F64, N, w, expected), 0, 1e-12);
    FAILS(gdn_optimizer_accumulate(parts, 0, GDN_F64, N, mean, mean), GDN_E_ARGUMENT, "above 0");
    OK(gdn_optimizer_accumulate(parts, 1, GDN_F64, N, mean, mean));
    OK(gdn_optimizer_set(parts, "accumulated", 0));
    FAILS(gdn_optimizer_step_accumulated(parts, GDN_F64, N, w), GDN_E_STATE, "no micro-batch");
    gdn_optimizer_destroy(whole);
    gdn_optimizer_destroy(parts);
}
