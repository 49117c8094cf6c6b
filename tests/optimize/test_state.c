/* State by name, and state that follows its rows. */
#include "support/optimizers.h"

TEST(state_is_listed_read_written_and_reset_by_name) {
    double w[3] = {}, values[2] = {5, 6};
    const double g[3] = {1, 2, 3};
    gdn_optimizer *adam = make_optimizer(nullptr, "adam average=ema", nullptr, GDN_F64, 3);
    const char *names[] = {"m", "v", "average"};
    for (size_t i = 0; i < COUNT(names); i++)
        ck_assert_str_eq(gdn_optimizer_state_name(adam, i), names[i]);
    HOLDS(!gdn_optimizer_state_name(adam, 3));
    FAILS(gdn_optimizer_read_state(adam, "average", 0, GDN_F64, 2, values), GDN_E_UNDEFINED,
          "step");
    FAILS(gdn_optimizer_read_state(adam, "v_max", 0, GDN_F64, 2, values), GDN_E_ARGUMENT,
          "it has: m, v, average");
    FAILS(gdn_optimizer_read_state(adam, "m", 2, GDN_F64, 2, values), GDN_E_ARGUMENT, "runs past");

    OK(gdn_optimizer_step(adam, GDN_F64, 3, w, g));
    NEAR(at(GDN_F64, state_of(adam, "v"), 2), 0.009, 1e-15);
    OK(gdn_optimizer_write_state(adam, "m", 1, GDN_F64, 2, values));
    OK(gdn_optimizer_reset_state(adam, "m", 2, 1));
    NEAR(largest_gap(GDN_F64, 3, state_of(adam, "m"), (double[]){0.1, 5, 0}), 0, 1e-15);
    FAILS(gdn_optimizer_write_state(adam, "v", 0, GDN_F64, 1, (double[]){-1}), GDN_E_ARGUMENT,
          "negative");
    FAILS(gdn_optimizer_write_state(adam, "m", 0, GDN_F64, 1, (double[]){NAN}), GDN_E_NONFINITE,
          "NaN");

    OK(gdn_optimizer_reset_state(adam, nullptr, 0, 1));
    HOLDS(at(GDN_F64, state_of(adam, "v"), 0) == 0 && at(GDN_F64, state_of(adam, "v"), 1) > 0);
    OK(gdn_optimizer_step(adam, GDN_F64, 3, w, g));
    const double *average = state_of(adam, "average");
    HOLDS(average[0] == w[0] && average[1] != w[1]);
    gdn_optimizer_destroy(adam);
}

TEST(gains_are_read_and_written_as_rates) {
    gdn_optimizer *smd =
        make_optimizer(nullptr, "smd lr=0.25 normalize=0 guard=0", nullptr, GDN_F64, 2);
    OK(gdn_optimizer_group(smd, "lr_scale=2", 1, 1));
    HOLDS(same_bits(GDN_F64, 2, state_of(smd, "gain"), (double[]){0.25, 0.5}));
    OK(gdn_optimizer_write_state(smd, "gain", 0, GDN_F64, 2, (double[]){2, 4}));
    double w[2] = {};
    OK(step_on(smd, w, (double[]){1, 1}));
    HOLDS(w[0] == -2 && w[1] == -4);
    OK(gdn_optimizer_set(smd, "lr", 0));
    FAILS(gdn_optimizer_write_state(smd, "gain", 0, GDN_F64, 2, (double[]){2, 4}), GDN_E_STATE,
          "lr");
    gdn_optimizer_destroy(smd);
}

/* One weight, a table of three rows of two, and one more weight. */
static gdn_optimizer *table_optimizer() {
    gdn_optimizer *optimizer =
        make_optimizer(nullptr, "adagrad lr=1 initial_sum=9", "weight_decay alpha=0", GDN_F64, 8);
    OK(attach(optimizer, "max_norm radius=100 width=2", 1, 6));
    OK(attach(optimizer, "box lower=-0.5", 7, 1));
    OK(gdn_optimizer_group(optimizer, "lr_scale=2", 1, 6));
    OK(gdn_optimizer_write_state(optimizer, "sum", 0, GDN_F64, 8,
                                 (double[]){0, 1, 2, 3, 4, 5, 6, 7}));
    return optimizer;
}

TEST(state_groups_and_regularizers_follow_their_rows) {
    gdn_optimizer *optimizer = table_optimizer();
    OK(gdn_optimizer_remap(optimizer, 1, 2, 3, 4, (int64_t[]){2, -1, 0, 2}));
    NEAR(GET(optimizer, optimizer, "n"), 10, 0);
    HOLDS(same_bits(GDN_F64, 10, state_of(optimizer, "sum"),
                    (double[]){0, 5, 6, 9, 9, 1, 2, 5, 6, 7}));
    double w[10] = {[7] = 300, [8] = 400};
    OK(gdn_optimizer_step(optimizer, GDN_F64, 10, w, (double[10]){[0] = 4, [3] = 4, [9] = 4}));
    NEAR(w[0], -1, 1e-9);
    NEAR(w[3], -1.6, 1e-9);
    NEAR(hypot(w[7], w[8]), 100, 1e-9);
    NEAR(w[9], -0.5, 0);

    OK(gdn_optimizer_remap(optimizer, 1, 2, 4, 1, (int64_t[]){2}));
    HOLDS(same_bits(GDN_F64, 4, state_of(optimizer, "sum"), (double[]){16, 1, 2, 23}));
    gdn_optimizer_destroy(optimizer);
}

TEST(a_remapping_that_does_not_fit_changes_nothing) {
    gdn_optimizer *optimizer = table_optimizer();
    const int64_t first[] = {0, 0, 0};
    FAILS(gdn_optimizer_remap(optimizer, 0, 2, 4, 1, first), GDN_E_STATE, "inside the table");
    FAILS(gdn_optimizer_remap(optimizer, 1, 2, 3, 1, (int64_t[]){3}), GDN_E_ARGUMENT, "source[0]");
    FAILS(gdn_optimizer_remap(optimizer, 1, 1, 6, 3, first), GDN_E_ARGUMENT, "whole rows");
    FAILS(gdn_optimizer_remap(optimizer, 1, 2, 4, 1, first), GDN_E_ARGUMENT, "runs past");
    FAILS(gdn_optimizer_remap(optimizer, 1, 2, 3, 0, first), GDN_E_ARGUMENT, "from 1 to");
    NEAR(at(GDN_F64, state_of(optimizer, "sum"), 7), 7, 0);
    gdn_optimizer_destroy(optimizer);
}
