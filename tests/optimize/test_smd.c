#include "support/optimizers.h"

#include "smd_reference.h"

enum { MOST = 24 };
static const double rates[] = {1e-4, 1e-3, 1e-2, 0.1, 1, 10, 100};

/* A run of SMD in the caller's own loop. Problems work in double, whatever the optimizer's type. */
typedef struct run run;
typedef void problem(run *r, double *g, double *hv);

struct run {
    gdn_dtype dtype;
    size_t n;
    gdn_optimizer *optimizer;
    void *weights, *direction, *g, *hv;
    double w[MOST], v[MOST];
    int t;
    uint64_t random;
    double scale; /* of the loss */
};

static run start(variant on, const char *spec, size_t n, const double *w) {
    const gdn_dtype dtype = on.dtype;
    run r = {.dtype = dtype,
             .n = n,
             .weights = w ? new_array(dtype, n, w) : new_zeros(dtype, n),
             .direction = new_zeros(dtype, n),
             .g = new_zeros(dtype, n),
             .hv = new_zeros(dtype, n),
             .random = 1,
             .scale = 1};
    OK(gdn_optimizer_create(on.context, spec, dtype, n, &r.optimizer));
    return r;
}

/* The cases of a test over every rate, which take the variants in turn. */
static run start_at_rate(int index, size_t n, const double *w) {
    return start(variant_at(index % variant_count()),
                 new_text("smd lr=%g", rates[index % COUNT(rates)]), n, w);
}

static void read_back(run *r) {
    OK(gdn_optimizer_direction(r->optimizer, r->dtype, r->n, r->direction));
    for (size_t i = 0; i < r->n; i++) {
        r->w[i] = at(r->dtype, r->weights, i);
        r->v[i] = at(r->dtype, r->direction, i);
    }
}

static void descend(run *r, problem *derivatives, int steps) {
    for (read_back(r); steps > 0; steps--, r->t++, read_back(r)) {
        double g[MOST] = {}, hv[MOST] = {};
        derivatives(r, g, hv);
        for (size_t i = 0; i < r->n; i++) {
            put(r->dtype, r->g, i, r->scale * g[i]);
            put(r->dtype, r->hv, i, r->scale * hv[i]);
        }
        OK(gdn_optimizer_step_hv(r->optimizer, r->dtype, r->n, r->weights, r->g, r->hv));
    }
}

static double gain(const run *r, size_t i) {
    return at(r->dtype, state_of(r->optimizer, "gain"), i);
}

/* Checks the weights, and ends the run. */
static void settles_at(run *r, const double *expected, double tolerance) {
    for (size_t i = 0; i < r->n; i++)
        NEAR(r->w[i], expected[i], tolerance);
    gdn_optimizer_destroy(r->optimizer);
}

static double dot(size_t n, const double *a, const double *b) {
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

/* The problem of smd_reference.py. */
static void logistic(run *r, double *g, double *hv) {
    double x[MOST] = {};
    for (int i = 0; i < (int)r->n; i++)
        x[i] = sin(0.7 * (r->t % 23) * (i + 1) + i) + 0.2 * cos(i);
    const double p = 1 / (1 + exp(dot(r->n, x, r->w))), along = dot(r->n, x, r->v);
    for (size_t i = 0; i < r->n; i++) {
        g[i] = -p * x[i];
        hv[i] = p * (1 - p) * along * x[i];
    }
}

/* ‖w − (3, 1)‖²/2 */
static const double centre[] = {3, 1};

static void bowl(run *r, double *g, double *hv) {
    for (size_t i = 0; i < r->n; i++) {
        g[i] = r->w[i] - centre[i % 2];
        hv[i] = r->v[i];
    }
}

static void noisy_bowl(run *r, double *g, double *hv) {
    bowl(r, g, hv);
    for (size_t i = 0; i < r->n; i++)
        g[i] += next_normal(&r->random);
}

/* The Hessian is (2 1.5; 1.5 2), and the minimum is at (3, −1). */
static void tilted_bowl(run *r, double *g, double *hv) {
    const double offset[] = {r->w[0] - 3, r->w[1] + 1};
    for (size_t i = 0; i < 2; i++) {
        g[i] = 2 * offset[i] + 1.5 * offset[1 - i];
        hv[i] = 2 * r->v[i] + 1.5 * r->v[1 - i];
    }
}

static void rosenbrock(run *r, double *g, double *hv) {
    const double x = r->w[0], y = r->w[1];
    g[0] = -400 * x * (y - x * x) - 2 * (1 - x);
    g[1] = 200 * (y - x * x);
    hv[0] = (1200 * x * x - 400 * y + 2) * r->v[0] - 400 * x * r->v[1];
    hv[1] = -400 * x * r->v[0] + 200 * r->v[1];
}

/* Curvatures from 1 to a million along the axes, and the minimum at 0. */
static void stiff_bowl(run *r, double *g, double *hv) {
    for (size_t i = 0; i < r->n; i++) {
        const double curvature = pow(1e6, (double)i / (double)(r->n - 1));
        g[i] = curvature * r->w[i];
        hv[i] = curvature * r->v[i];
    }
}

/* Springs in a row, pulled at one end. From 0, only the first weight has a gradient. The minimum is
 * wᵢ = (n − i)/(n + 1). */
static void chain(run *r, double *g, double *hv) {
    for (size_t i = 0; i < r->n; i++) {
        const bool last = i + 1 == r->n;
        g[i] = 2 * r->w[i] - (i ? r->w[i - 1] : 1) - (last ? 0 : r->w[i + 1]);
        hv[i] = 2 * r->v[i] - (i ? r->v[i - 1] : 0) - (last ? 0 : r->v[i + 1]);
    }
}

/* Least squares, one example a step, on inputs whose sizes run from 1e-3 to 1e3. Each input's
 * weight times its size should come to 1. */
static double input_size(size_t i) {
    return pow(10, (double)i - 3);
}

static void unscaled_regression(run *r, double *g, double *hv) {
    double x[MOST], error = 0.1 * next_normal(&r->random);
    for (size_t i = 0; i < r->n; i++) {
        x[i] = input_size(i) * next_normal(&r->random);
        error += x[i] * (r->w[i] - 1 / input_size(i));
    }
    const double along = dot(r->n, x, r->v);
    for (size_t i = 0; i < r->n; i++) {
        g[i] = error * x[i];
        hv[i] = along * x[i];
    }
}

/* Σ|wᵢ − centreᵢ|, which shows the guard no curvature. */
static void kink(run *r, double *g, double *hv) {
    for (size_t i = 0; i < r->n; i++) {
        g[i] = copysign(1, r->w[i] - centre[i % 2]);
        hv[i] = 0;
    }
}

/* A linear loss. */
static void slope(run *r, double *g, double *hv) {
    for (size_t i = 0; i < r->n; i++) {
        g[i] = centre[i % 2];
        hv[i] = 0;
    }
}

LOOP_TEST(the_published_rule_agrees_with_numpy, variant_count()) {
    const variant on = variant_at(_i);
    const double tolerance = on.dtype == GDN_F64 ? 1e-12 : 1e-4;
    double w[REFERENCE_N];
    for (int i = 0; i < REFERENCE_N; i++)
        w[i] = 0.2 * cos(2.0 * i);
    for (size_t k = 0; k < COUNT(references); k++) {
        run r = start(on, REFERENCE_SPEC, REFERENCE_N, w);
        if (references[k].regularizer[0])
            OK(attach(r.optimizer, references[k].regularizer, 0, r.n));
        descend(&r, logistic, REFERENCE_STEPS);
        for (size_t i = 0; i < r.n; i++) {
            NEAR(gain(&r, i), references[k].gain[i], tolerance);
            NEAR(r.v[i], references[k].v[i], tolerance);
        }
        settles_at(&r, references[k].w, tolerance);
    }
}

LOOP_TEST(rosenbrock_is_solved_from_every_rate, COUNT(rates)) {
    run r = start_at_rate(_i, 2, (double[]){-1.2, 1});
    descend(&r, rosenbrock, 10000);
    settles_at(&r, (double[]){1, 1}, 1e-3);
}

TEST(negative_curvature_at_the_start_does_no_harm) {
    run r = start(variant_at(0), "smd lr=100", 2, (double[]){0, 1});
    descend(&r, rosenbrock, 30000);
    settles_at(&r, (double[]){1, 1}, 1e-3);
}

LOOP_TEST(a_condition_number_of_a_million_is_solved_from_every_rate, COUNT(rates)) {
    double w[MOST];
    for (int i = 0; i < MOST; i++)
        w[i] = cos(i);
    run r = start_at_rate(_i, MOST, w);
    descend(&r, stiff_bowl, 1000);
    settles_at(&r, (double[MOST]){}, 1e-6);
}

LOOP_TEST(weights_with_no_gradient_yet_do_not_stop_the_others, COUNT(rates)) {
    double expected[10];
    for (int i = 0; i < 10; i++)
        expected[i] = (10 - i) / 11.0;
    run r = start_at_rate(_i, 10, nullptr);
    descend(&r, chain, 1500);
    settles_at(&r, expected, 1e-4);
}

LOOP_TEST(unscaled_inputs_are_fitted_online_from_every_rate, COUNT(rates)) {
    run r = start_at_rate(_i, 7, nullptr);
    descend(&r, unscaled_regression, 10000);
    for (size_t i = 0; i < r.n; i++)
        NEAR(r.w[i] * input_size(i), 1, 0.05);
    gdn_optimizer_destroy(r.optimizer);
}

/* The mean of 4,000 draws has a standard error of 0.016. */
LOOP_TEST(noise_is_averaged_away_from_every_rate, COUNT(rates)) {
    run r = start_at_rate(_i, MOST, nullptr);
    descend(&r, noisy_bowl, 4000);
    double squares = 0;
    for (size_t i = 0; i < MOST; i++)
        squares += pow(r.w[i] - centre[i % 2], 2) / MOST;
    NEAR(sqrt(squares), 0, 0.05);
    gdn_optimizer_destroy(r.optimizer);
}

LOOP_TEST(the_scale_of_the_loss_does_not_matter, variant_count()) {
    const variant on = variant_at(_i);
    run plain = start(on, "smd", REFERENCE_N, nullptr);
    descend(&plain, logistic, 200);
    for (int power = -20; power <= 20; power += 40) {
        run scaled = start(on, "smd", REFERENCE_N, nullptr);
        scaled.scale = ldexp(1, power);
        descend(&scaled, logistic, 200);
        settles_at(&scaled, plain.w, 1000 * on.epsilon);
    }
    gdn_optimizer_destroy(plain.optimizer);
}

static const struct {
    const char *spec;
    problem *derivatives;
    double minimiser[2];
} regularized[] = {
    {"l2 alpha=1", bowl, {1.5, 0.5}},
    {"l1 alpha=0.5", bowl, {2.5, 0.5}},
    {"l1 alpha=1.5", bowl, {1.5, 0}},
    {"l2_ball radius=1", bowl, {0.9486832980505138, 0.31622776601683794}},
    {"max_norm radius=1 width=2", bowl, {0.9486832980505138, 0.31622776601683794}},
    {"l1_ball radius=3", bowl, {2.5, 0.5}},
    {"box lower=-9 upper=1", tilted_bowl, {1, 0.5}},
    {"box lower=-1 upper=1", slope, {-1, -1}},
};

LOOP_TEST(each_regularizer_settles_at_its_minimiser, COUNT(rates)) {
    for (size_t k = 0; k < COUNT(regularized); k++) {
        run r = start_at_rate(_i, 2, (double[]){-5, 7});
        OK(attach(r.optimizer, regularized[k].spec, 0, 2));
        descend(&r, regularized[k].derivatives, 1000);
        settles_at(&r, regularized[k].minimiser, 1e-5);
    }
}

LOOP_TEST(the_published_rule_settles_there_too, COUNT(regularized)) {
    run r =
        start(variant_at(_i % variant_count()), "smd normalize=0 guard=0 lambda=0.9", 2, nullptr);
    OK(attach(r.optimizer, regularized[_i].spec, 0, 2));
    descend(&r, regularized[_i].derivatives, 1000);
    settles_at(&r, regularized[_i].minimiser, 1e-5);
}

/* At these minimisers g is far from 0, so gains that followed g alone would never come down. */
LOOP_TEST(gains_come_down_under_a_penalty_or_a_constraint, 4) {
    run r = start_at_rate(_i + 3, 2, nullptr);
    OK(attach(r.optimizer, regularized[_i].spec, 0, 2));
    descend(&r, noisy_bowl, 5000);
    HOLDS(gain(&r, 0) < 0.02);
    settles_at(&r, regularized[_i].minimiser, 0.1);
}

TEST(group_l1_drops_a_weak_group_and_shrinks_a_strong_one) {
    const double left = 1 - 1 / sqrt(10), expected[][2] = {{0, 0}, {3 * left, left}};
    for (int strong = 0; strong < 2; strong++) {
        run r = start(variant_at(0), "smd", 2, (double[]){1, 1});
        OK(attach(r.optimizer, strong ? "group_l1 alpha=1 width=2" : "group_l1 alpha=4 width=2", 0,
                  2));
        descend(&r, bowl, 1000);
        settles_at(&r, expected[strong], 1e-5 * strong);
    }
}

TEST(weight_decay_goes_by_lr_and_not_by_the_gain) {
    run r = start(variant_at(0), "smd lr=0.1", 2, centre);
    r.scale = 0;
    OK(attach(r.optimizer, "weight_decay alpha=1", 0, 2));
    descend(&r, bowl, 20);
    settles_at(&r, (double[]){3 * pow(0.9, 20), pow(0.9, 20)}, 1e-5);
}

LOOP_TEST(a_gain_is_the_step_per_unit_of_gradient, variant_count()) {
    run r = start(variant_at(_i), "smd lr=0.01", 2, nullptr);
    NEAR(gain(&r, 0), 0.01, 1e-9);
    descend(&r, tilted_bowl, 5);
    const run before = r;
    descend(&r, tilted_bowl, 1);
    for (size_t i = 0; i < 2; i++)
        NEAR((before.w[i] - r.w[i]) / at(r.dtype, r.g, i) / gain(&r, i), 1, 1e-5);
    gdn_optimizer_destroy(r.optimizer);
}

/* On the bowl, a stable gain is below 2. */
LOOP_TEST(the_first_call_only_sets_v_and_the_first_move_is_guarded, 2) {
    run r =
        start(variant_at(0), new_text("smd lr=1000 mu=0 normalize=%d", _i), 1, &(double){2.875});
    descend(&r, bowl, 1);
    HOLDS(r.w[0] == 2.875 && r.v[0] > 0);
    descend(&r, bowl, 1);
    HOLDS(r.w[0] > 3 && r.w[0] < 3.125 && gain(&r, 0) < 2);
    descend(&r, bowl, 100);
    settles_at(&r, centre, 1e-6);
}

TEST(without_the_guard_the_first_call_moves_by_lr) {
    run r = start(variant_at(0), "smd lr=0.25 guard=0", 2, nullptr);
    descend(&r, bowl, 1);
    settles_at(&r, (double[]){0.25, 0.25}, 1e-6);
}

/* With g = h = 0, v only decays. */
TEST(the_horizon_of_v_grows_in_a_long_run) {
    run r = start((variant){.dtype = GDN_F64}, "smd", 1, nullptr);
    descend(&r, bowl, 1);
    r.scale = 0;
    descend(&r, bowl, 3999);
    const double before = r.v[0];
    descend(&r, bowl, 1);
    NEAR(r.v[0] / before, 1 - 2.0 / 4001, 1e-12);
    gdn_optimizer_destroy(r.optimizer);
}

TEST(a_sudden_rise_of_lr_is_guarded) {
    run r = start(variant_at(0), "smd", 2, nullptr);
    descend(&r, tilted_bowl, 10);
    OK(gdn_optimizer_set(r.optimizer, "lr", 1000));
    for (int t = 0; t < 300; t++) {
        descend(&r, tilted_bowl, 1);
        HOLDS(fabs(r.w[0]) < 10 && fabs(r.w[1]) < 10);
    }
    settles_at(&r, (double[]){3, -1}, 1e-4);
}

TEST(gains_do_not_wind_up_while_lr_is_zero) {
    run r = start(variant_at(0), "smd lr=0.01", 2, nullptr);
    descend(&r, bowl, 10);
    const run before = r;
    const double old = gain(&r, 0);
    OK(gdn_optimizer_set(r.optimizer, "lr", 0));
    descend(&r, bowl, 100);
    OK(gdn_optimizer_set(r.optimizer, "lr", 0.01));
    HOLDS(gain(&r, 0) < old); /* r alone has grown */
    settles_at(&r, before.w, 0);
}

LOOP_TEST(with_no_curvature_the_first_move_is_at_most_about_one, COUNT(rates)) {
    run r = start_at_rate(_i, 2, nullptr);
    while (r.w[0] == 0 && r.t < 10)
        descend(&r, kink, 1);
    HOLDS(r.w[0] > 0 && r.w[0] < 2);
    descend(&r, kink, 3000);
    settles_at(&r, centre, 0.01);
}

LOOP_TEST(a_loss_with_no_minimum_stays_finite, 2) {
    run r = start(variant_at(_i), "smd mu=1", 2, nullptr);
    descend(&r, slope, 3000);
    HOLDS(r.w[0] < -1e10 && isfinite(r.w[0]) && isfinite(gain(&r, 0)));
    gdn_optimizer_destroy(r.optimizer);
}

TEST(sums_that_overflow_are_refused_and_change_nothing) {
    const variant on = {.dtype = GDN_F32};
    run r = start(on, "smd", 2, nullptr), twin = start(on, "smd", 2, nullptr);
    r.scale = twin.scale = 1e-6;
    descend(&r, bowl, 3);
    const float hv[] = {1e19F, 1e19F};
    FAILS(gdn_optimizer_step_hv(r.optimizer, GDN_F32, 2, r.weights, r.g, hv), GDN_E_NONFINITE,
          "too large for smd");
    descend(&r, bowl, 3);
    descend(&twin, bowl, 6);
    settles_at(&r, twin.w, 0);
    gdn_optimizer_destroy(twin.optimizer);
}

static gdn_status rosenbrock_function(void *user, size_t n, const void *w, double *loss,
                                      void *gradient) {
    const gdn_dtype dtype = *(const gdn_dtype *)user;
    run point = {.n = n, .w = {at(dtype, w, 0), at(dtype, w, 1)}};
    double g[2], unused[2];
    rosenbrock(&point, g, unused);
    *loss = g[1] * g[1] / 400 + pow(1 - point.w[0], 2);
    for (size_t i = 0; i < n; i++)
        put(dtype, gradient, i, g[i]);
    return GDN_OK;
}

LOOP_TEST(a_gradient_callback_is_enough, 2) {
    run r = start(variant_at(_i), "smd", 2, (double[]){-1.2, 1});
    gdn_objective *objective;
    OK(gdn_objective_create_function(nullptr, nullptr, r.dtype, 2, rosenbrock_function, &r.dtype,
                                     nullptr, &objective));
    for (int t = 0; t < 10000; t++) {
        double loss;
        OK(gdn_objective_hv(objective, 0, nullptr, 0, GDN_CURVATURE_DEFAULT, r.dtype, 2, r.weights,
                            r.direction, &loss, r.g, r.hv));
        OK(gdn_optimizer_step_hv(r.optimizer, r.dtype, 2, r.weights, r.g, r.hv));
        read_back(&r);
    }
    gdn_objective_destroy(objective);
    settles_at(&r, (double[]){1, 1}, 1e-3);
}

/* Example i has the loss (wᵢ − 3)²/2, and makes up a share qᵢ of the data. The minimiser is
 * 3qᵢ/(qᵢ + α) under L2, and 3 − α/qᵢ under L1. */
LOOP_TEST(lazy_sparse_steps_find_the_penalised_minimiser, 2 * COUNT(rates)) {
    static const size_t turns[] = {0, 1, 0, 2, 0, 1, 0, 3};
    static const double shares[] = {0.5, 0.25, 0.125, 0.125}, alpha = 0.01;
    const bool l1 = _i % 2;
    double w[4] = {};
    gdn_optimizer *optimizer;
    OK(gdn_optimizer_create(nullptr, new_text("smd sparse=lazy lr=%g", rates[_i / 2]), GDN_F64, 4,
                            &optimizer));
    OK(attach(optimizer, new_text("%s alpha=%g", l1 ? "l1" : "l2", alpha), 0, 4));
    OK(gdn_optimizer_hold(optimizer, 1, GDN_F64, 4, w));
    for (size_t t = 0; t < 2000; t++) {
        const size_t *row = &turns[t % COUNT(turns)];
        double weight, v;
        OK(gdn_optimizer_read_rows(optimizer, "weights", 1, row, GDN_F64, 1, &weight));
        OK(gdn_optimizer_read_rows(optimizer, "v", 1, row, GDN_F64, 1, &v));
        OK(gdn_optimizer_step_sparse(optimizer, 1, row, GDN_F64, 1, &(double){weight - 3}, &v));
    }
    OK(gdn_optimizer_read_state(optimizer, "weights", 0, GDN_F64, 4, w));
    for (size_t i = 0; i < 4; i++)
        NEAR(w[i], l1 ? 3 - alpha / shares[i] : 3 * shares[i] / (shares[i] + alpha), 0.005);
    gdn_optimizer_destroy(optimizer);
}

LOOP_TEST(the_published_rule_is_refused_before_it_overflows, variant_count()) {
    const variant v = variant_at(_i);
    const char *const specs[] = {"smd normalize=0 guard=0", "smd normalize=0 guard=0 mu=1e30"};
    for (size_t s = 0; s < COUNT(specs); s++) {
        gdn_optimizer *optimizer;
        OK(gdn_optimizer_create(v.context, specs[s], v.dtype, 3, &optimizer));
        void *w = new_array(v.dtype, 3, (double[]){1, 1, 1}), *hv = new_zeros(v.dtype, 3);
        const void *g = new_array(v.dtype, 3, (double[]){v.dtype == GDN_F32 ? 1e17 : 1e150, 1, 0});
        int steps = 0;
        for (; steps < 20 && gdn_optimizer_step_hv(optimizer, v.dtype, 3, w, g, hv) == GDN_OK;
             steps++) {
            OK(gdn_optimizer_direction(optimizer, v.dtype, 3, hv));
            for (size_t i = 0; i < 3; i++)
                HOLDS(isfinite(at(v.dtype, w, i)) && isfinite(at(v.dtype, hv, i)));
        }
        HOLDS(steps > 1 && steps < 20);
        gdn_optimizer_destroy(optimizer);
    }
}
