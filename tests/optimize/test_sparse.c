/* Sparse steps against dense ones on the same gradients. */
#include "support/optimizers.h"

enum { ROWS = 23, LISTED = 4, MAX_WIDTH = 19, STEPS = 150 };

typedef struct {
    const char *spec, *regularizers;
    size_t width;
} setting;

static const setting exact[] = {
    {"sgd lr=0.1 clip=2", "", 1},
    {"sgd lr=0.1 schedule=cosine period=200 warmup=5", "l2 alpha=0.3;weight_decay alpha=0.1", 1},
    {"sgd lr=0.1 schedule=inverse_time period=30", "l1 alpha=0.1;l2 alpha=0.1", 1},
    {"sgd lr=0.1", "l1 alpha=0.05", MAX_WIDTH},
    {"sgd lr=0.5", "l2 alpha=1;l1 alpha=0.01", 3}, /* the scale vanishes within the run */
    {"sgd lr=0.5", "l2 alpha=2;l1 alpha=0.01", 3}, /* and here at once */
    {"sgd lr=0.5", "l2 alpha=3;l1 alpha=0.01", 3}, /* and here it changes sign */
    {"sgd lr=0.1", "group_l1 alpha=0.2 width=3;l2 alpha=0.1", 3},
    {"sgd lr=0.5", "max_norm radius=1 width=3;weight_decay alpha=0.01", 3},
    {"sgd lr=0.5", "box lower=0 upper=0.7;l1 alpha=0.01", 1},
    {"sgd lr=0.1 average=polyak average_start=20", "l2 alpha=0.5", 3},
    {"sgd lr=0.1 average=polyak", "", 1},
    {"sgd lr=0.1 average=polyak", "box lower=-0.5 upper=1", 1},
    {"sgd lr=0.5", "box lower=0;max_norm radius=1 width=3", 3},
    {"sgd lr=0.5", "box lower=-0.1 upper=1;weight_decay alpha=3.8", 1},
    {"sgd lr=0.1 average=ema average_decay=0.5", "weight_decay alpha=0.1", MAX_WIDTH},
    {"adagrad lr=0.1 average=ema average_decay=0.9", "", 3},
    {"smd lr=0.02 normalize=0 guard=0 lambda=1", "", 3},
    {"adam lr=0.1 sparse=dense average=polyak", "l1 alpha=0.1;l2_ball radius=2", 3},
    {"smd sparse=dense", "l2 alpha=0.1", 1},
};

static void compare_with_dense(variant v, setting s) {
    const size_t width = s.width, n = ROWS * width, listed = LISTED * width;
    gdn_optimizer *both[2];
    for (int k = 0; k < 2; k++) {
        both[k] = make_optimizer(v.context, s.spec, s.regularizers, v.dtype, n);
        OK(gdn_optimizer_group(both[k], "frozen=1", 2 * width, width));
    }
    void *w = new_normal(v.dtype, n, 1), *g = new_zeros(v.dtype, n);
    void *values = new_zeros(v.dtype, listed);
    OK(gdn_optimizer_hold(both[1], width, v.dtype, n, w));
    uint64_t seed = 5;
    for (int step = 0; step < STEPS; step++) {
        for (int k = 0; step == STEPS / 2 && k < 2; k++)
            OK(gdn_optimizer_group(both[k], "lr_scale=0.5", 10 * width, 5 * width));
        size_t rows[LISTED];
        for (size_t i = 0; i < n; i++)
            put(v.dtype, g, i, 0);
        for (size_t i = 0; i < listed; i++) {
            if (i % width == 0)
                rows[i / width] = (size_t)(next_uniform(&seed) * (ROWS - 1));
            const size_t to = rows[i / width] * width + i % width;
            put(v.dtype, values, i, next_normal(&seed));
            put(v.dtype, g, to, at(v.dtype, g, to) + at(v.dtype, values, i));
        }
        OK(gdn_optimizer_step_hv(both[0], v.dtype, n, w, g, g));
        OK(gdn_optimizer_step_sparse(both[1], LISTED, rows, v.dtype, listed, values, values));
    }
    const char *name;
    for (size_t i = 0; (name = gdn_optimizer_state_name(both[1], i)); i++) {
        const void *dense = strcmp(name, "weights") ? state_of(both[0], name) : w;
        const double gap = largest_gap(v.dtype, n, dense, state_of(both[1], name));
        REQUIRE(gap < 1000 * v.epsilon, "%s with %s: %s is off by %g", s.spec, s.regularizers, name,
                gap);
    }
    gdn_optimizer_destroy(both[0]);
    gdn_optimizer_destroy(both[1]);
}

LOOP_TEST(exact_sparse_steps_give_the_dense_result, variant_count()) {
    for (size_t i = 0; i < COUNT(exact); i++)
        compare_with_dense(variant_at(_i), exact[i]);
}

static gdn_optimizer *holding(const char *spec, const char *regularizers, size_t n,
                              const double *w) {
    gdn_optimizer *optimizer = make_optimizer(nullptr, spec, regularizers, GDN_F64, n);
    OK(gdn_optimizer_hold(optimizer, 1, GDN_F64, n, w));
    return optimizer;
}

static void step_one(gdn_optimizer *optimizer, size_t row, double g) {
    OK(gdn_optimizer_step_sparse(optimizer, 1, &row, GDN_F64, 1, &g, nullptr));
}

static double weight(const gdn_optimizer *optimizer, size_t row) {
    double w;
    OK(gdn_optimizer_read_rows(optimizer, "weights", 1, &row, GDN_F64, 1, &w));
    return w;
}

TEST(an_idle_weight_is_read_caught_up) {
    gdn_optimizer *optimizer = holding("sgd lr=1", "weight_decay alpha=0.1", 2, (double[]){1, 1});
    step_one(optimizer, 0, 1);
    step_one(optimizer, 0, 1);
    OK(gdn_optimizer_step_sparse(optimizer, 0, nullptr, GDN_F64, 0, nullptr, nullptr));
    NEAR(weight(optimizer, 1), 0.729, 1e-15);
    gdn_optimizer_destroy(optimizer);
}

TEST(lazy_state_stands_still) {
    gdn_optimizer *optimizer = holding("adam lr=0.1 sparse=lazy", nullptr, 2, (double[]){1, 1});
    step_one(optimizer, 1, 2);
    const double moved = weight(optimizer, 1);
    for (int step = 0; step < 5; step++)
        step_one(optimizer, 0, 1);
    HOLDS(weight(optimizer, 1) == moved);
    NEAR(at(GDN_F64, state_of(optimizer, "m"), 1), 0.2, 1e-15);
    gdn_optimizer_destroy(optimizer);
}

/* Weight 1 has the loss (w − 3)²/2 on one step in five, so its mean loss is a fifth of that. */
LOOP_TEST(lazy_penalties_lead_to_the_true_minimiser, 4) {
    const char *rules[] = {"sgd lr=0.01", "momentum lr=0.001", "adam lr=0.005", "adagrad lr=0.1"};
    gdn_optimizer *optimizer = holding(new_text("%s sparse=lazy", rules[_i]),
                                       "l1 alpha=0.1;l2 alpha=0.2", 2, (double[]){0, 0});
    for (int step = 0; step < 20000; step++)
        step_one(optimizer, step % 5 == 0, step % 5 == 0 ? weight(optimizer, 1) - 3 : 0);
    NEAR(weight(optimizer, 1), (3.0 / 5 - 0.1) / (1.0 / 5 + 0.2), 0.02);
    gdn_optimizer_destroy(optimizer);
}

/* Row r of 70 sits out r % 5 steps before the last. The k that it missed then cost it
 * w ← soft_threshold(w, k·lr·α₁) / (1 + k·lr·α₂). */
LOOP_TEST(lazy_rows_of_any_width_are_charged_for_their_own_idle_steps, variant_count()) {
    enum { MANY = 70, FEW = 5 };
    const variant v = variant_at(_i);
    for (size_t width = 1; width < 40; width += 1 + width / 4) {
        const size_t n = MANY * width;
        const void *start = new_normal(v.dtype, n, width), *g = new_zeros(v.dtype, n);
        gdn_optimizer *optimizer = make_optimizer(v.context, "sgd lr=0.5 sparse=lazy",
                                                  "l1 alpha=0.1;l2 alpha=0.2", v.dtype, n);
        OK(gdn_optimizer_hold(optimizer, width, v.dtype, n, start));
        size_t rows[MANY];
        for (size_t step = 0; step < FEW; step++) {
            size_t count = 0;
            for (size_t r = 0; r < MANY; r++)
                if (step + r % FEW < FEW - 1 || step == FEW - 1)
                    rows[count++] = r;
            OK(gdn_optimizer_step_sparse(optimizer, count, rows, v.dtype, count * width, g,
                                         nullptr));
        }
        void *w = new_zeros(v.dtype, n);
        OK(gdn_optimizer_read_rows(optimizer, "weights", MANY, nullptr, v.dtype, n, w));
        for (size_t i = 0; i < n; i++) {
            const size_t idle = i / width % FEW;
            double size = fabs(at(v.dtype, start, i));
            for (size_t step = idle; step < FEW; step++)
                size = fmax(0.9 * size - 0.05, 0);
            size = fmax(size - 0.05 * (double)idle, 0) / (1 + 0.1 * (double)idle);
            NEAR(at(v.dtype, w, i), copysign(size, at(v.dtype, start, i)), 20 * v.epsilon);
        }
        gdn_optimizer_destroy(optimizer);
    }
}

TEST(held_weights_and_what_they_owe_follow_their_rows) {
    const char *const modes[] = {"exact", "lazy"};
    for (size_t m = 0; m < COUNT(modes); m++) {
        gdn_optimizer *optimizer = holding(new_text("sgd lr=1 sparse=%s", modes[m]),
                                           "l1 alpha=0.125", 2, (double[]){1, 2});
        step_one(optimizer, 0, 0);
        step_one(optimizer, 0, 0);
        OK(gdn_optimizer_remap(optimizer, 0, 1, 2, 3, (int64_t[]){1, -1, 0}));
        NEAR(weight(optimizer, 1), 0, 0);
        OK(gdn_optimizer_write_state(optimizer, "weights", 1, GDN_F64, 1, (double[]){4}));
        OK(gdn_optimizer_step_sparse(optimizer, 3, (size_t[]){0, 1, 2}, GDN_F64, 3, (double[3]){},
                                     nullptr));
        HOLDS(
            same_bits(GDN_F64, 3, state_of(optimizer, "weights"), (double[]){1.625, 3.875, 0.625}));
        gdn_optimizer_destroy(optimizer);
    }
}

TEST(a_fresh_held_row_starts_its_average_at_its_first_iterate) {
    gdn_optimizer *optimizer = holding("sgd lr=1 average=polyak", "", 1, (double[]){0});
    step_one(optimizer, 0, 1);
    OK(gdn_optimizer_remap(optimizer, 0, 1, 1, 3, (int64_t[]){0, -1, -1}));
    OK(gdn_optimizer_write_state(optimizer, "weights", 1, GDN_F64, 2, (double[]){5, 7}));
    step_one(optimizer, 1, 1);
    step_one(optimizer, 1, 3);
    const double *average = state_of(optimizer, "average");
    NEAR(average[0], -1, 1e-14);
    NEAR(average[1], 4 + (1.0 - 4) / 3, 1e-14);
    NEAR(average[2], 7, 1e-14);
    gdn_optimizer_destroy(optimizer);
}

TEST(what_a_mode_cannot_honour_is_refused) {
    static const struct {
        const char *spec, *regularizers, *words;
    } refused[] = {
        {"adam", "", "choose sparse=lazy or sparse=dense"},
        {"adagrad", "l2", "no exact sparse step"},
        {"sgd average=ema", "l1", "no exact sparse step"},
        {"sgd", "l2_ball", "rows that a step does not name"},
        {"sgd", "box lower=1", "rows that a step does not name"},
        {"sgd", "max_norm width=2 by=column", "rows that a step does not name"},
        {"sgd sparse=lazy", "group_l1 width=2", "choose sparse=dense"},
        {"sgd", "group_l1 width=2;l1", "cannot both"},
    };
    double w[4] = {};
    for (size_t i = 0; i < COUNT(refused); i++) {
        gdn_optimizer *optimizer =
            make_optimizer(nullptr, refused[i].spec, refused[i].regularizers, GDN_F64, 4);
        FAILS(gdn_optimizer_hold(optimizer, 2, GDN_F64, 4, w), GDN_E_STATE, refused[i].words);
        OK(gdn_optimizer_step(optimizer, GDN_F64, 4, w, (double[4]){}));
        gdn_optimizer_destroy(optimizer);
    }
}

TEST(a_bad_sparse_call_changes_nothing) {
    double w[4] = {1, 2, 3, 4};
    const double g[2] = {1, NAN};
    gdn_optimizer *optimizer = make_optimizer(nullptr, "sgd", "l2 alpha=1", GDN_F64, 4);
    FAILS(gdn_optimizer_step_sparse(optimizer, 1, (size_t[]){0}, GDN_F64, 2, g, nullptr),
          GDN_E_STATE, "gdn_optimizer_hold");
    FAILS(gdn_optimizer_hold(optimizer, 3, GDN_F64, 4, w), GDN_E_ARGUMENT, "whole rows of 3");
    OK(gdn_optimizer_hold(optimizer, 2, GDN_F64, 4, w));
    FAILS(gdn_optimizer_step(optimizer, GDN_F64, 4, w, w), GDN_E_STATE, "holds its weights");
    FAILS(gdn_optimizer_step_sparse(optimizer, 1, (size_t[]){2}, GDN_F64, 2, g, nullptr),
          GDN_E_ARGUMENT, "rows[0] is 2");
    FAILS(gdn_optimizer_step_sparse(optimizer, 1, (size_t[]){1}, GDN_F64, 1, g, nullptr),
          GDN_E_ARGUMENT, "takes 2 values");
    FAILS(gdn_optimizer_step_sparse(optimizer, 1, (size_t[]){1}, GDN_F64, 2, g, nullptr),
          GDN_E_NONFINITE, "g[3] is NaN");
    FAILS(attach(optimizer, "l1", 1, 2), GDN_E_ARGUMENT, "cuts through");
    FAILS(attach(optimizer, "l1_ball", 0, 4), GDN_E_STATE, "sparse=dense");
    OK(attach(optimizer, "box upper=9", 0, 4));
    OK(gdn_optimizer_set(optimizer, "box.lower", 1));
    FAILS(gdn_optimizer_step_sparse(optimizer, 1, (size_t[]){1}, GDN_F64, 2, w, nullptr),
          GDN_E_STATE, "sparse=dense");
    HOLDS(same_bits(GDN_F64, 4, state_of(optimizer, "weights"), w));
    gdn_optimizer_destroy(optimizer);
}
