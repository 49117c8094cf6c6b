/* A solver as a handle: its calls, limits, threads, memory and state. */
#include "solve/drive.h"
#include "solve/solver.h"
#include "support/models.h"
#include "support/rationed.h"

#include <fenv.h>

TEST(bad_arguments_are_refused_and_change_nothing) {
    gdn_solver *none;
    FAILS(gdn_solver_create(nullptr, "bfgs", GDN_F64, 2, &none), GDN_E_ARGUMENT, "lbfgs");
    FAILS(gdn_solver_create(nullptr, "cg memory=3", GDN_F64, 2, &none), GDN_E_ARGUMENT, "memory");
    FAILS(gdn_solver_create(nullptr, "lbfgs", GDN_F64, 0, &none), GDN_E_ARGUMENT, "0");
    HOLDS(none == nullptr);

    run r = begin_run(nullptr, "lbfgs", GDN_F64, 2, banana_start, banana, nullptr);
    double w[2] = {0, NAN}, value;
    gdn_stop stop;
    FAILS(gdn_solver_start(r.solver, GDN_F64, 2, w), GDN_E_NONFINITE, "w[1]");
    FAILS(gdn_solver_ask(r.solver, GDN_F32, 2, w), GDN_E_ARGUMENT, "float32");
    FAILS(gdn_solver_ask(nullptr, GDN_F64, 2, w), GDN_E_ARGUMENT, "solver is NULL");
    FAILS(gdn_solver_tell(r.solver, 1, GDN_F64, 2, nullptr, &stop), GDN_E_ARGUMENT, "NULL");
    FAILS(gdn_solver_tell(r.solver, 1, GDN_F64, 2, w, &stop), GDN_E_NONFINITE, "gradient[1]");
    FAILS(gdn_solver_tell(r.solver, INFINITY, GDN_F64, 2, banana_start, &stop), GDN_E_NONFINITE,
          "inf at the starting point");
    FAILS(gdn_solver_get(r.solver, "loss", &value), GDN_E_UNDEFINED, "no evaluation");
    FAILS(gdn_solver_set(r.solver, "memory", 3), GDN_E_STATE, "spec");
    OK(gdn_solver_result(r.solver, GDN_F64, 2, w));
    HOLDS(same_bits(GDN_F64, 2, w, banana_start));

    HOLDS(finish_run(&r) == GDN_STOP_CONVERGED);
    FAILS(gdn_solver_ask(r.solver, GDN_F64, 2, w), GDN_E_STATE, "converged");
    FAILS(gdn_solver_tell(r.solver, 0, GDN_F64, 2, w, &stop), GDN_E_STATE, "converged");
    gdn_solver_destroy(r.solver);
    gdn_solver_destroy(nullptr);
}

TEST(a_trial_whose_gradient_is_not_finite_is_never_the_result) {
    run r = begin_run(nullptr, "lbfgs", GDN_F64, 2, banana_start, banana, nullptr);
    take_turn(&r);
    OK(gdn_solver_tell(r.solver, -1, GDN_F64, 2, (double[]){0, INFINITY}, &r.stop));
    OK(gdn_solver_tell(r.solver, -INFINITY, GDN_F64, 2, (double[]){0, 0}, &r.stop));
    HOLDS(finish_run(&r) == GDN_STOP_CONVERGED);
    NEAR(r.w[0], 1, 1e-8);
    gdn_solver_destroy(r.solver);
}

static void check_same_end(run *a, run *b) {
    HOLDS(finish_run(a) == finish_run(b));
    HOLDS(same_bits(GDN_F64, a->n, a->w, b->w));
    HOLDS(GET(solver, a->solver, "evaluation") == GET(solver, b->solver, "evaluation"));
    gdn_solver_destroy(a->solver);
    gdn_solver_destroy(b->solver);
}

LOOP_TEST(a_run_at_its_limit_has_the_best_point_and_can_go_on, 2) {
    const char *key = _i ? "iterations" : "evaluations", *count = _i ? "iteration" : "evaluation";
    run whole = begin_run(nullptr, "cg", GDN_F64, 2, banana_start, banana, nullptr);
    run r = begin_run(nullptr, "cg", GDN_F64, 2, banana_start, banana, nullptr);
    for (int limit = 1; limit <= 15; limit++) {
        OK(gdn_solver_set(r.solver, key, limit));
        HOLDS(finish_run(&r) == GDN_STOP_LIMIT);
        HOLDS(GET(solver, r.solver, count) == limit);
        HOLDS(GET(solver, r.solver, "loss") == r.lowest);
    }
    OK(gdn_solver_set(r.solver, key, 1e6));
    check_same_end(&r, &whole);
}

TEST(the_automatic_memory_is_larger_only_for_problems_of_middling_size) {
    for (size_t n = 2; n <= 20000; n *= 100) {
        gdn_solver *solver;
        OK(gdn_solver_create(nullptr, "lbfgs", GDN_F32, n, &solver));
        HOLDS(GET(solver, solver, "memory") == (n == 200 ? 40 : 10));
        gdn_solver_destroy(solver);
    }
}

TEST(a_gradient_tolerance_ends_a_run_sooner) {
    run r =
        begin_run(nullptr, "lbfgs grad_tolerance=0.1", GDN_F64, 2, banana_start, banana, nullptr);
    HOLDS(finish_run(&r) == GDN_STOP_CONVERGED);
    HOLDS(GET(solver, r.solver, "grad_norm") == fmax(fabs(r.gradient[0]), fabs(r.gradient[1])));
    HOLDS(GET(solver, r.solver, "grad_norm") < 0.1 && r.lowest > 1e-12);
    gdn_solver_destroy(r.solver);
}

TEST(starting_again_forgets_the_run_before) {
    run r = begin_run(nullptr, "lbfgs", GDN_F64, 2, (double[]){5, -7}, banana, nullptr);
    run fresh = begin_run(nullptr, "lbfgs", GDN_F64, 2, banana_start, banana, nullptr);
    finish_run(&r);
    OK(gdn_solver_start(r.solver, GDN_F64, 2, banana_start));
    check_same_end(&r, &fresh);
}

TEST(a_direction_that_overflows_does_not_spoil_the_next_run) {
    run r =
        begin_run(nullptr, "lbfgs first_step=1e30", GDN_F64, 1, nullptr, springs, (double[]){3});
    OK(gdn_solver_tell(r.solver, 1, GDN_F64, 1, (double[]){1e-300}, &r.stop));
    HOLDS(r.stop == GDN_STOP_STALLED);
    OK(gdn_solver_start(r.solver, GDN_F64, 1, (double[]){0}));
    HOLDS(finish_run(&r) == GDN_STOP_CONVERGED);
    NEAR(r.w[0], 3, 1e-12);
    gdn_solver_destroy(r.solver);
}

TEST(a_run_that_starts_at_the_minimum_converges_there) {
    run r = begin_run(nullptr, "lbfgs", GDN_F64, 9, nullptr, springs, new_normal(GDN_F64, 9, 1));
    finish_run(&r);
    const double *minimum = new_copy(GDN_F64, 9, r.w);
    OK(gdn_solver_start(r.solver, GDN_F64, 9, minimum));
    HOLDS(finish_run(&r) == GDN_STOP_CONVERGED);
    NEAR(largest_gap(GDN_F64, 9, r.w, minimum), 0, 1e-7);
    gdn_solver_destroy(r.solver);
}

/* Fails on every fifth call, if it is given somewhere to count them. */
static gdn_status flaky_banana(void *calls, size_t n, const void *w, double *loss, void *gradient) {
    *loss = banana(nullptr, n, w, gradient);
    return calls && ++*(int *)calls % 5 == 0 ? GDN_E_IO : GDN_OK;
}

static gdn_status cancel_or_fail(void *reports, const gdn_solver *solver, int32_t *cancel) {
    const int report = ++*(int *)reports;
    HOLDS(GET(solver, solver, "iteration") == report);
    *cancel = report == 3;
    return report == 6 ? GDN_E_IO : GDN_OK;
}

TEST(minimize_goes_on_after_a_cancel_or_a_failure_as_ask_and_tell_would) {
    int calls = 0, reports = 0, cancels = 0;
    gdn_objective *objective;
    OK(gdn_objective_create_function(nullptr, nullptr, GDN_F64, 2, flaky_banana, &calls, nullptr,
                                     &objective));
    run r = begin_run(nullptr, "lbfgs", GDN_F64, 2, banana_start, banana, nullptr);
    run twin = begin_run(nullptr, "lbfgs", GDN_F64, 2, banana_start, banana, nullptr);
    while (GET(solver, r.solver, "stop") == GDN_RUNNING) {
        const gdn_status status =
            gdn_solver_minimize(r.solver, objective, cancel_or_fail, &reports, &r.stop);
        HOLDS(status == GDN_OK || status == GDN_E_CALLBACK);
        cancels += status == GDN_OK && r.stop == GDN_STOP_CANCELLED;
    }
    HOLDS(cancels == 1 && reports == GET(solver, r.solver, "iteration"));
    check_same_end(&r, &twin);

    gdn_solver *wider;
    OK(gdn_solver_create(nullptr, "gd", GDN_F64, 3, &wider));
    FAILS(gdn_solver_minimize(wider, objective, nullptr, nullptr, &r.stop), GDN_E_ARGUMENT, "3");
    gdn_solver_destroy(wider);
    gdn_objective_destroy(objective);
}

TEST(minimize_starts_from_a_models_weights_and_leaves_dropout_off) {
    model_case m = open_model_case(
        nullptr, GDN_F64, (model_shape){"mlp hidden=4 dropout=0.5", .rows = 20, 3, .classes = 2});
    gdn_solver *solver;
    gdn_stop stop;
    double loss;
    OK(gdn_solver_create(nullptr, "lbfgs evaluations=1", GDN_F64, m.n, &solver));
    OK(gdn_solver_minimize(solver, m.objective, nullptr, nullptr, &stop));
    OK(gdn_objective_evaluate(m.objective, 0, nullptr, 0, GDN_F64, m.n, m.w, &loss, nullptr));
    NEAR(GET(solver, solver, "loss"), loss, 1e-14);
    OK(gdn_solver_set(solver, "evaluations", 100));
    OK(gdn_solver_minimize(solver, m.objective, nullptr, nullptr, &stop));
    HOLDS(GET(solver, solver, "loss") < loss / 2);
    gdn_solver_destroy(solver);
    close_model_case(&m);
}

/* Does half of the tasks, and gives up. */
static gdn_status half_hearted(void *, size_t count, gdn_task_fn task, void *job) {
    for (size_t i = 0; i < count / 2; i++)
        task(job, i);
    return GDN_E_STATE;
}

LOOP_TEST(threads_and_even_a_failing_parallel_for_give_the_same_bits, 2) {
    enum { N = 33001 };
    gdn_context *context = new_context(_i ? nullptr : "threads=3");
    if (_i)
        OK(gdn_context_set_parallel_for(context, 2, half_hearted, nullptr, nullptr));
    const double *centre = new_normal(GDN_F64, N, 1);
    run alone = begin_run(nullptr, "lbfgs iterations=7", GDN_F64, N, nullptr, springs, centre);
    run shared = begin_run(context, "lbfgs iterations=7", GDN_F64, N, nullptr, springs, centre);
    OK(attach(alone.solver, "l1 alpha=0.1", 5, N - 5));
    OK(attach(shared.solver, "l1 alpha=0.1", 5, N - 5));
    finish_run(&shared);
    for (size_t i = 5; i < N; i++)
        HOLDS(fabs(shared.gradient[i]) < 0.15);
    check_same_end(&alone, &shared);
}

TEST(a_tell_leaves_the_floating_point_flags_alone) {
    run r = begin_run(nullptr, "lbfgs", GDN_F64, 2, banana_start, banana, nullptr);
    feclearexcept(FE_ALL_EXCEPT);
    OK(gdn_solver_tell(r.solver, 3, GDN_F64, 2, banana_start, &r.stop));
    OK(gdn_solver_tell(r.solver, INFINITY, GDN_F64, 2, banana_start, &r.stop));
    HOLDS(fetestexcept(FE_ALL_EXCEPT) == 0);
    gdn_solver_destroy(r.solver);
}

static gdn_status solve_and_measure(gdn_context *context) {
    gdn_objective *objective = nullptr;
    gdn_solver *solver = nullptr;
    gdn_spectrum *spectrum = nullptr;
    gdn_stop stop;
    gdn_status status = gdn_solver_create(context, "lbfgs iterations=1", GDN_F64, 2, &solver);
    THEN(status, attach(solver, "l2 alpha=1", 0, 2));
    THEN(status, gdn_objective_create_function(context, nullptr, GDN_F64, 2, flaky_banana, nullptr,
                                               nullptr, &objective));
    THEN(status, gdn_solver_minimize(solver, objective, nullptr, nullptr, &stop));
    THEN(status, gdn_spectrum_create(objective, "", GDN_F64, 2, banana_start, &spectrum));
    gdn_spectrum_destroy(spectrum);
    gdn_solver_destroy(solver);
    gdn_objective_destroy(objective);
    return status;
}

TEST(any_allocation_of_a_solver_or_a_spectrum_may_fail) {
    fail_each_allocation(solve_and_measure);
}

LOOP_TEST(attaching_is_all_or_nothing_and_a_run_allocates_nothing, 3) {
    ration book = {};
    gdn_context *context = rationed_context(&book);
    run r = begin_run(context, "lbfgs", GDN_F64, 1, nullptr, springs, (double[]){3});
    book.failing = book.requests + 1 + (size_t)_i;
    const gdn_status status = attach(r.solver, "l1 alpha=1", 0, 1);
    const size_t requests = book.requests;
    HOLDS(status == (requests >= book.failing ? GDN_E_MEMORY : GDN_OK));
    finish_run(&r);
    HOLDS(book.requests == requests);
    NEAR(r.w[0], status == GDN_OK ? 2 : 3, 1e-12);
    gdn_solver_destroy(r.solver);
    gdn_context_destroy(context);
}

static gdn_state *state_of(gdn_solver *solver) {
    gdn_state *state;
    OK(gdn_state_create(nullptr, false, &state));
    OK(gdn_solver_visit(state, &solver));
    state->reading = true;
    return state;
}

LOOP_TEST(a_run_restored_after_every_tell_gives_the_same_bits, 2 * COUNT(solver_kinds)) {
    const char *spec = new_text("%s evaluations=80", solver_kinds[_i / 2]);
    const double *start = new_normal(GDN_F64, 6, 2);
    run runs[2];
    for (int i = 0; i < 2; i++) {
        runs[i] = begin_run(nullptr, spec, _i % 2 ? GDN_F32 : GDN_F64, 6, start, banana, nullptr);
        OK(attach(runs[i].solver, "l2 alpha=0.01", 0, 5));
        if (_i % 2 && _i / 2 != 2) {
            OK(attach(runs[i].solver, "l1 alpha=0.5", 1, 4));
            OK(attach(runs[i].solver, "box upper=0.7", 0, 3));
        }
    }
    for (bool running = true; running;) {
        running = take_turn(&runs[0]);
        gdn_state *state = state_of(runs[0].solver);
        gdn_solver_destroy(runs[0].solver);
        OK(gdn_solver_visit(state, &runs[0].solver));
        gdn_release(state);
    }
    check_same_end(&runs[0], &runs[1]);
}

TEST(a_saved_solver_that_could_not_run_is_refused) {
    run r = begin_run(nullptr, "gd", GDN_F64, 2, banana_start, banana, nullptr);
    OK(attach(r.solver, "l1 alpha=1", 0, 2));
    gdn_solver *loaded;
    gdn_state *state = state_of(r.solver);
    *(double *)gdn_state_find(state, "figures")->data = NAN;
    FAILS(gdn_solver_visit(state, &loaded), GDN_E_FORMAT, "count");
    char *spec = (char *)gdn_state_find(state, "spec")->data;
    spec[0] = 'c';
    spec[1] = 'g';
    FAILS(gdn_solver_visit(state, &loaded), GDN_E_FORMAT, "cannot honour l1");
    HOLDS(loaded == nullptr);
    gdn_release(state);
    gdn_solver_destroy(r.solver);
}
