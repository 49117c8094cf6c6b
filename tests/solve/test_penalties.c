/* Solvers under l2, l1 and bounds. */
#include "solve/drive.h"

LOOP_TEST(penalties_on_one_weight_have_their_closed_forms, variant_count()) {
    static const struct {
        const char *solver, *first, *second;
        double w, objective;
    } cases[] = {{"cg", "l2 alpha=2", nullptr, 1, 3},
                 {"lbfgs", "l1 alpha=1", nullptr, 2, 2.5},
                 {"gd", "l1 alpha=4", nullptr, 0, 4.5},
                 {"lbfgs", "l1 alpha=1", "l2 alpha=1", 1, 3.5},
                 {"lbfgs", "l1 alpha=1", "box upper=1", 1, 3},
                 {"lbfgs", "l1 alpha=4", "box lower=-2 upper=-1", -1, 12},
                 {"gd", "box lower=4", nullptr, 4, 0.5}};
    const variant v = variant_at(_i);
    for (size_t c = 0; c < COUNT(cases); c++) {
        run r = begin_run(v.context, cases[c].solver, v.dtype, 1, (double[]){-5}, springs,
                          (double[]){3});
        OK(attach(r.solver, cases[c].first, 0, 1));
        if (cases[c].second)
            OK(attach(r.solver, cases[c].second, 0, 1));
        HOLDS(finish_run(&r) == GDN_STOP_CONVERGED);
        NEAR(r.w[0], cases[c].w, 8 * v.epsilon * fabs(cases[c].w));
        NEAR(GET(solver, r.solver, "objective"), cases[c].objective, 16 * v.epsilon);
        gdn_solver_destroy(r.solver);
    }
}

static double shrink_and_clamp(double x, double alpha, double lower, double upper) {
    return fmin(fmax(copysign(fmax(fabs(x) - alpha, 0), x), lower), upper);
}

/* The minimum is where a proximal gradient step changes nothing. */
LOOP_TEST(overlapping_l2_l1_and_bounds_are_honoured_at_every_point, 4 * variant_count()) {
    const variant v = variant_at(_i / 4);
    const size_t n = (size_t[]){5, 37, 1100, 64}[_i % 4];
    uint64_t seed = (uint64_t)_i + 1;
    double *lower = new_zeros(GDN_F64, n), *upper = new_zeros(GDN_F64, n);
    for (size_t i = 0; i < n; i++) {
        lower[i] = i % 5 == 0 ? -INFINITY : round(8 * next_normal(&seed) - 6) / 16;
        upper[i] = i % 3 == 0 ? INFINITY : fmax(lower[i], -1) + (double)(i % 7) / 4;
    }
    run r = begin_run(v.context, _i % 4 == 3 ? "gd" : "lbfgs", v.dtype, n,
                      new_normal(GDN_F64, n, seed), springs, new_normal(GDN_F64, n, seed + 1));
    gdn_regularizer *box;
    OK(gdn_regularizer_create(nullptr, "box", &box));
    OK(gdn_regularizer_set_bounds(box, GDN_F64, n - 1, lower + 1, upper + 1));
    OK(gdn_solver_regularize(r.solver, box, 1, n - 1));
    OK(attach(r.solver, "l1 alpha=0.25", 0, n - 2));
    OK(attach(r.solver, "l2 alpha=0.5", 2, n - 2));
    for (bool running = true; running;) {
        running = take_turn(&r);
        for (size_t i = 0; i < n; i++)
            HOLDS(r.w[i] >= lower[i] && r.w[i] <= upper[i]);
    }
    HOLDS(finish_run(&r) == GDN_STOP_CONVERGED);

    const double tolerance = v.dtype == GDN_F32 ? 5e-3 : 1e-5;
    double penalty = 0;
    for (size_t i = 0; i < n; i++) {
        const double l1 = i < n - 2 ? 0.25 : 0, l2 = i >= 2 ? 0.5 : 0;
        const double stepped = r.w[i] - r.gradient[i] - l2 * r.w[i];
        NEAR(r.w[i], shrink_and_clamp(stepped, l1, lower[i], upper[i]), tolerance);
        if (fabs(stepped) < l1 - tolerance && lower[i] <= 0 && upper[i] >= 0)
            HOLDS(r.w[i] == 0);
        penalty += l1 * fabs(r.w[i]) + l2 * r.w[i] * r.w[i] / 2;
    }
    NEAR(GET(solver, r.solver, "objective") - GET(solver, r.solver, "loss"), penalty, 1e-9);
    gdn_regularizer_destroy(box);
    gdn_solver_destroy(r.solver);
}

TEST(rosenbrock_under_a_bound_ends_on_it) {
    run r = begin_run(nullptr, "lbfgs", GDN_F64, 2, banana_start, banana, nullptr);
    OK(attach(r.solver, "box upper=0.5", 0, 1));
    HOLDS(finish_run(&r) == GDN_STOP_CONVERGED);
    HOLDS(r.w[0] == 0.5);
    NEAR(r.w[1], 0.25, 1e-9);
    NEAR(GET(solver, r.solver, "grad_norm"), 0, 1e-6);
    gdn_solver_destroy(r.solver);
}

TEST(float32_stays_within_bounds_that_it_cannot_hold_exactly) {
    run r = begin_run(nullptr, "lbfgs", GDN_F32, 3, nullptr, springs, (double[]){9, -9, 0});
    OK(attach(r.solver, "box lower=-0.1 upper=0.1", 0, 2));
    OK(attach(r.solver, "box lower=0.3 upper=0.3", 2, 1));
    finish_run(&r);
    HOLDS(r.w[0] <= 0.1 && r.w[1] >= -0.1);
    NEAR(r.w[0], 0.1, 1e-8);
    NEAR(r.w[1], -0.1, 1e-8);
    HOLDS(r.w[2] == (double)0.3F);
    gdn_solver_destroy(r.solver);
}

TEST(setting_alpha_follows_a_path_from_the_best_point) {
    run r = begin_run(nullptr, "lbfgs", GDN_F64, 1, nullptr, springs, (double[]){3});
    OK(attach(r.solver, "l1 alpha=4", 0, 1));
    for (int alpha = 4; alpha >= 0; alpha--) {
        OK(gdn_solver_set(r.solver, "l1.alpha", alpha));
        HOLDS(GET(solver, r.solver, "l1.alpha") == alpha);
        take_turn(&r);
        NEAR(r.w[0], fmax(2 - alpha, 0), 1e-12);
        HOLDS(finish_run(&r) == GDN_STOP_CONVERGED);
        NEAR(r.w[0], fmax(3 - alpha, 0), 1e-12);
    }
    FAILS(gdn_solver_set(r.solver, "l2.alpha", 1), GDN_E_ARGUMENT, "l2.alpha");
    gdn_solver_destroy(r.solver);
}

TEST(what_a_solver_cannot_honour_is_refused_with_advice) {
    run r = begin_run(nullptr, "cg", GDN_F64, 2, banana_start, banana, nullptr);
    FAILS(attach(r.solver, "l1 alpha=1", 0, 2), GDN_E_ARGUMENT, "cg cannot honour l1; use lbfgs");
    FAILS(attach(r.solver, "box lower=0", 0, 2), GDN_E_ARGUMENT, "use lbfgs");
    FAILS(attach(r.solver, "weight_decay alpha=1", 0, 2), GDN_E_ARGUMENT, "use l2");
    FAILS(attach(r.solver, "group_l1 alpha=1", 0, 2), GDN_E_ARGUMENT, "adam");
    FAILS(attach(r.solver, "l1_ball radius=1", 0, 2), GDN_E_ARGUMENT, "use l1");
    FAILS(attach(r.solver, "max_norm radius=1", 0, 2), GDN_E_ARGUMENT, "use l2 or box");
    FAILS(attach(r.solver, "l2 alpha=1", 1, 2), GDN_E_ARGUMENT, "2");
    OK(attach(r.solver, "l2 alpha=0", 0, 2));
    FAILS(attach(r.solver, "l2 alpha=1", 1, 1), GDN_E_STATE, "already has l2");
    finish_run(&r);
    NEAR(r.w[0], 1, 1e-8);
    gdn_solver_destroy(r.solver);
}
