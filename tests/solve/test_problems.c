/* Solvers reach known minima, however awkward the function. */
#include "solve/drive.h"
#include "solve/problems.h"

static double published(const void *user, size_t, const double *w, double *gradient) {
    return problem_evaluate(user, w, gradient);
}

LOOP_TEST(lbfgs_and_cg_solve_the_published_problems, COUNT(problems)) {
    const problem *p = &problems[_i];
    double start[MOST_UNKNOWNS];
    problem_start(p, start);
    for (size_t kind = 0; kind < 3; kind++) {
        run r = begin_run(nullptr, solver_kinds[kind], GDN_F64, (size_t)p->n, start, published, p);
        HOLDS(finish_run(&r) == GDN_STOP_CONVERGED);

        /* The Hessian's condition number there is 10¹⁸, which is more than CG can follow. */
        const bool too_hard = kind == 2 && p->function == powell_badly_scaled;
        REQUIRE(r.lowest <= (too_hard ? 1e-5 : problem_goal(p)), "%s leaves %s at %g",
                solver_kinds[kind], p->name, r.lowest);
        HOLDS(r.lowest >= p->minimum * (1 - 1e-5));
        HOLDS(GET(solver, r.solver, "loss") == r.lowest);
        HOLDS(kind == 2 || GET(solver, r.solver, "evaluation") < 300);
        gdn_solver_destroy(r.solver);
    }
}

LOOP_TEST(rosenbrock_ends_at_one_one, variant_count()) {
    const variant v = variant_at(_i);
    for (size_t kind = 0; kind < COUNT(solver_kinds); kind++) {
        run r = begin_run(v.context, solver_kinds[kind], v.dtype, 2, banana_start, banana, nullptr);
        HOLDS(finish_run(&r) == GDN_STOP_CONVERGED);
        NEAR(r.w[0], 1, v.dtype == GDN_F32 ? 1e-3 : 1e-8);
        NEAR(r.w[1], 1, v.dtype == GDN_F32 ? 1e-3 : 1e-8);
        gdn_solver_destroy(r.solver);
    }
}

LOOP_TEST(with_no_tolerance_a_run_stalls_at_the_best_point_seen, COUNT(solver_kinds)) {
    const char *spec = new_text("%s tolerance=0", solver_kinds[_i]);
    run r = begin_run(nullptr, spec, GDN_F32, 2, banana_start, banana, nullptr);
    HOLDS(finish_run(&r) == GDN_STOP_STALLED);
    HOLDS(GET(solver, r.solver, "loss") == r.lowest);
    NEAR(r.w[0], 1, 1e-3);
    gdn_solver_destroy(r.solver);
}

static double less_its_log(const void *user, size_t, const double *w, double *gradient) {
    *(int *)user += w[0] <= 0;
    gradient[0] = 1 - 1 / w[0];
    return w[0] - log(w[0]);
}

LOOP_TEST(a_step_out_of_the_domain_is_taken_back, 2 * COUNT(solver_kinds)) {
    int outside = 0;
    run r = begin_run(nullptr, solver_kinds[_i / 2], _i % 2 ? GDN_F32 : GDN_F64, 1, (double[]){10},
                      less_its_log, &outside);
    HOLDS(finish_run(&r) == GDN_STOP_CONVERGED);
    HOLDS(outside > 0);
    NEAR(r.w[0], 1, _i % 2 ? 1e-3 : 1e-7);
    gdn_solver_destroy(r.solver);
}

static double ramp_to_a_wall(const void *, size_t, const double *w, double *gradient) {
    gradient[0] = exp(w[0] - 100) - 1;
    return 100 - w[0] + exp(w[0] - 100);
}

LOOP_TEST(a_long_ramp_with_a_wall_at_its_end_is_descended, 2 * COUNT(solver_kinds)) {
    run r = begin_run(nullptr, solver_kinds[_i / 2], _i % 2 ? GDN_F32 : GDN_F64, 1, nullptr,
                      ramp_to_a_wall, nullptr);
    HOLDS(finish_run(&r) == GDN_STOP_CONVERGED);
    NEAR(r.w[0], 100, _i % 2 ? 1e-3 : 1e-7);
    gdn_solver_destroy(r.solver);
}

/* offset + ½ Σ c_i (w_i − t_i)², where c and t are geometric series. */
typedef struct {
    double curvature, curvature_ratio, target, target_ratio, offset;
} bowl;

static double bowl_loss(const void *user, size_t n, const double *w, double *gradient) {
    const bowl *b = user;
    double loss = 0;
    for (size_t i = 0; i < n; i++) {
        const double gap = w[i] - b->target * pow(b->target_ratio, (double)i);
        gradient[i] = b->curvature * pow(b->curvature_ratio, (double)i) * gap;
        loss += gradient[i] * gap / 2;
    }
    return b->offset + loss;
}

static const bowl bowls[] = {{1e-30, 2, 1, 1, 0},     {1e28, 2, 1, 1, 0}, {1, 2, 1e15, 1, 0},
                             {1, 2, 1e-15, 1, 0},     {1, 2, 1, 1, 1e12}, {1, 10, 1, 1, 0},
                             {1e-9, 100, 1e4, 0.1, 0}};

LOOP_TEST(no_scale_or_constant_ends_a_run_early, 2 * COUNT(bowls)) {
    const bowl *b = &bowls[_i / 2];
    run r = begin_run(nullptr, "lbfgs", _i % 2 ? GDN_F32 : GDN_F64, 10, nullptr, bowl_loss, b);
    finish_run(&r);
    for (size_t i = 0; i < r.n; i++)
        NEAR(r.w[i] / (b->target * pow(b->target_ratio, (double)i)), 1, 1e-4);
    gdn_solver_destroy(r.solver);
}

LOOP_TEST(gradients_whose_squares_leave_the_range_of_double_are_followed, 2) {
    const bowl b = {_i ? 1e200 : 1e-200, 1.5, 1, 1, 0};
    run r = begin_run(nullptr, "lbfgs", GDN_F64, 4, nullptr, bowl_loss, &b);
    finish_run(&r);
    for (size_t i = 0; i < r.n; i++)
        NEAR(r.w[i], 1, 1e-6);
    gdn_solver_destroy(r.solver);
}

TEST(cg_with_exact_searches_solves_a_quadratic_in_n_iterations) {
    const bowl b = {1, 2, 1, 1, 0};
    run r = begin_run(nullptr, "cg wolfe=0.001 iterations=6", GDN_F64, 6, nullptr, bowl_loss, &b);
    finish_run(&r);
    HOLDS(r.lowest < 1e-20);
    gdn_solver_destroy(r.solver);
}

static double wrong_sign(const void *user, size_t n, const double *w, double *gradient) {
    const double loss = banana(user, n, w, gradient);
    gradient[0] = -gradient[0];
    gradient[1] = -gradient[1];
    return loss;
}

LOOP_TEST(a_wrong_gradient_stalls_at_the_start, COUNT(solver_kinds)) {
    run r = begin_run(nullptr, solver_kinds[_i], GDN_F64, 2, banana_start, wrong_sign, nullptr);
    HOLDS(finish_run(&r) == GDN_STOP_STALLED);
    NEAR(r.w[0], -1.2, 1e-12);
    gdn_solver_destroy(r.solver);
}

static double endless_slope(const void *, size_t, const double *w, double *gradient) {
    gradient[0] = -1e-3;
    return -1e-3 * w[0];
}

LOOP_TEST(a_loss_with_no_minimum_stalls_at_a_finite_point, 2) {
    run r = begin_run(nullptr, "lbfgs", _i ? GDN_F32 : GDN_F64, 1, nullptr, endless_slope, nullptr);
    HOLDS(finish_run(&r) == GDN_STOP_STALLED);
    HOLDS(r.w[0] > 1e30);
    gdn_solver_destroy(r.solver);
}

static double kink(const void *, size_t, const double *w, double *gradient) {
    gradient[0] = w[0] > 0.3 ? 2 : -1;
    return gradient[0] * (w[0] - 0.3);
}

LOOP_TEST(a_kink_in_the_loss_is_closed_in_on, COUNT(solver_kinds)) {
    run r = begin_run(nullptr, solver_kinds[_i], GDN_F64, 1, (double[]){7}, kink, nullptr);
    finish_run(&r);
    NEAR(r.w[0], 0.3, 1e-9);
    gdn_solver_destroy(r.solver);
}

/* A narrow dip by the start, 5e-7 deep, and a wide valley whose side at 1 is 1e-5 deep. The first
 * trial lands there, and is passed over since the dip's slope promised far more. */
static double dip_and_valley(const void *, size_t, const double *w, double *gradient) {
    const double x = w[0];
    gradient[0] = x < 0.5 ? 1e6 * x - 1 : 2 * (x - 2);
    return x < 0.5 ? 5e5 * x * x - x : (x - 2) * (x - 2) - 1 - 1e-5;
}

TEST(a_run_does_not_end_above_a_point_that_it_passed_over) {
    run r = begin_run(nullptr, "lbfgs", GDN_F64, 1, nullptr, dip_and_valley, nullptr);
    HOLDS(finish_run(&r) == GDN_STOP_CONVERGED);
    NEAR(r.w[0], 2, 1e-6);
    gdn_solver_destroy(r.solver);
}

/* With s the step taken, that is f(w + s) ≤ f(w) + c₁ g·s and |g(w + s)·s| ≤ c₂ |g·s|. */
LOOP_TEST(each_step_meets_the_strong_wolfe_conditions, 4 * COUNT(solver_kinds)) {
    const double c2 = _i % 2 ? 0.9 : 0.05;
    const double *start = new_normal(GDN_F64, 6, (uint64_t)_i);
    run r = begin_run(nullptr, new_text("%s wolfe=%g", solver_kinds[_i / 4], c2), GDN_F64, 6, start,
                      banana, nullptr);
    take_turn(&r);
    for (int iteration = 1; iteration <= 12; iteration++) {
        const double *w = new_copy(GDN_F64, 6, r.w), *g = new_copy(GDN_F64, 6, r.gradient);
        while (GET(solver, r.solver, "iteration") < iteration)
            HOLDS(take_turn(&r));
        double before = 0, after = 0, unused[6];
        for (size_t i = 0; i < 6; i++) {
            before += g[i] * (r.w[i] - w[i]);
            after += r.gradient[i] * (r.w[i] - w[i]);
        }
        HOLDS(banana(nullptr, 6, r.w, unused) <= banana(nullptr, 6, w, unused) + 1e-4 * before);
        HOLDS(fabs(after) <= -c2 * before * (1 + 1e-9));
    }
    gdn_solver_destroy(r.solver);
}

enum { SIDE = 6, PAIRS = 7 };

/* H ← (I − ρ s yᵀ) H (I − ρ y sᵀ) + ρ s sᵀ, with ρ = 1/y·s. */
static void update_inverse(double h[SIDE][SIDE], const double *s, const double *y) {
    double hy[SIDE] = {}, yhy = 0, sy = 0;
    for (int i = 0; i < SIDE; i++) {
        for (int j = 0; j < SIDE; j++)
            hy[i] += h[i][j] * y[j];
        yhy += y[i] * hy[i];
        sy += s[i] * y[i];
    }
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
            h[i][j] += ((1 + yhy / sy) * s[i] * s[j] - s[i] * hy[j] - hy[i] * s[j]) / sy;
}

TEST(each_first_trial_is_the_step_of_the_dense_bfgs_matrix) {
    double s[20][SIDE], y[20][SIDE];
    run r = begin_run(nullptr, new_text("lbfgs diagonal=0 memory=%d", PAIRS), GDN_F64, SIDE,
                      new_normal(GDN_F64, SIDE, 3), banana, nullptr);
    take_turn(&r);
    for (int k = 0; k < 20; k++) {
        const double *w = new_copy(GDN_F64, SIDE, r.w), *g = new_copy(GDN_F64, SIDE, r.gradient);
        while (GET(solver, r.solver, "iteration") == k)
            HOLDS(take_turn(&r));
        double h[SIDE][SIDE] = {{0}}, sy = 0, yy = 0, trial[SIDE];
        for (int i = 0; i < SIDE; i++) {
            s[k][i] = r.w[i] - w[i];
            y[k][i] = r.gradient[i] - g[i];
            sy += s[k][i] * y[k][i];
            yy += y[k][i] * y[k][i];
        }
        for (int i = 0; i < SIDE; i++)
            h[i][i] = sy / yy;
        for (int pair = k < PAIRS ? 0 : k + 1 - PAIRS; pair <= k; pair++)
            update_inverse(h, s[pair], y[pair]);
        OK(gdn_solver_ask(r.solver, GDN_F64, SIDE, trial));
        for (int i = 0; i < SIDE; i++) {
            for (int j = 0; j < SIDE; j++)
                trial[i] += h[i][j] * r.gradient[j];
            NEAR(trial[i], r.w[i], 1e-10);
        }
    }
    gdn_solver_destroy(r.solver);
}
