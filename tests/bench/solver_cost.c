/* link: -llbfgs */
/* usage: solver_cost N THREADS
 *
 * The seconds that an iteration of L-BFGS with 10 pairs costs in float64, in gdn and in libLBFGS,
 * apart from evaluating the loss. Both are timed over the same iterations, once their memory is
 * full. The cost of as many bare evaluations is then taken off. */
#include <gdn/solver.h>

#include <lbfgs.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { FIRST = 10, LAST = 30 };

typedef struct {
    size_t n;
    double *w, *g;
    double evaluations, began, seconds, loss;
} run;

static double now() {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Rosenbrock's valleys, of 64 steepnesses, so that even two weights need over 30 iterations. */
[[gnu::noinline]] static double valleys(run *r, const double *w, double *g) {
    double loss = 0;
    for (size_t i = 0; i + 1 < r->n; i += 2) {
        const double steepness = 400 + (double)(i & 127), across = w[i + 1] - w[i] * w[i];
        loss += steepness * across * across + (1 - w[i]) * (1 - w[i]);
        g[i + 1] = 2 * steepness * across;
        g[i] = -2 * (w[i] * g[i + 1] + 1 - w[i]);
    }
    r->evaluations++;
    return loss;
}

/* Returns whether the run is over. */
static int after_iteration(run *r, int iteration, double loss) {
    if (iteration == FIRST) {
        r->evaluations = 0;
        r->began = now();
    } else if (iteration == LAST) {
        r->seconds = now() - r->began;
        r->loss = loss;
    }
    return iteration == LAST;
}

static gdn_status our_function(void *user, size_t, const void *w, double *loss, void *g) {
    *loss = valleys(user, w, g);
    return GDN_OK;
}

static double their_function(void *user, const double *w, double *g, int, double) {
    return valleys(user, w, g);
}

static int their_progress(void *user, const double *, const double *, double loss, double, double,
                          double, int, int iteration, int) {
    return after_iteration(user, iteration, loss);
}

static void check(gdn_status status) {
    if (status != GDN_OK) {
        fprintf(stderr, "%s\n", gdn_last_error());
        exit(EXIT_FAILURE);
    }
}

static void run_ours(run *r, gdn_solver *solver, gdn_objective *objective) {
    gdn_stop stop;
    check(gdn_solver_start(solver, GDN_F64, r->n, r->w));
    for (int until = FIRST; until <= LAST; until += LAST - FIRST) {
        double loss;
        check(gdn_solver_set(solver, "iterations", until));
        check(gdn_solver_minimize(solver, objective, nullptr, nullptr, &stop));
        check(gdn_solver_get(solver, "loss", &loss));
        if (stop == GDN_STOP_LIMIT)
            after_iteration(r, until, loss);
    }
}

static void run_theirs(run *r) {
    lbfgs_parameter_t parameters;
    lbfgs_parameter_init(&parameters);
    parameters.m = 10;
    parameters.epsilon = 0;
    lbfgs((int)r->n, r->w, nullptr, their_function, their_progress, r, &parameters);
}

/* Prints the best of several rounds. With no solver, it times libLBFGS. */
static void report(const char *name, run *r, gdn_solver *solver, gdn_objective *objective) {
    double total = INFINITY, evaluating = INFINITY;
    const double deadline = now() + 0.3;
    for (int round = 0; round < 2 || now() < deadline; round++) {
        for (size_t i = 0; i < r->n; i++)
            r->w[i] = i % 2 ? 1 : -1.2;
        r->seconds = r->loss = NAN;
        if (solver)
            run_ours(r, solver, objective);
        else
            run_theirs(r);
        total = r->seconds > total ? total : r->seconds;
        const int evaluations = (int)r->evaluations;
        const double began = now();
        for (int i = 0; i < evaluations; i++)
            valleys(r, r->w, r->g);
        evaluating = fmin(evaluating, now() - began);
    }
    printf("%s %g\n%s_loss %.17g\n", name, (total - evaluating) / (LAST - FIRST), name, r->loss);
}

int main(int count, char **arguments) {
    if (count != 3)
        return EXIT_FAILURE;
    run r = {.n = strtoul(arguments[1], nullptr, 10)};
    r.w = lbfgs_malloc((int)r.n);
    r.g = lbfgs_malloc((int)r.n);
    char spec[64];
    snprintf(spec, sizeof spec, "threads=%s", arguments[2]);
    gdn_context *context;
    gdn_objective *objective;
    check(gdn_context_create(spec, &context));
    check(gdn_objective_create_function(context, nullptr, GDN_F64, r.n, our_function, &r, nullptr,
                                        &objective));
    gdn_solver *solver;
    check(gdn_solver_create(context, "lbfgs memory=10", GDN_F64, r.n, &solver));
    report("gdn", &r, solver, objective);
    gdn_solver_destroy(solver);
    report("libLBFGS", &r, nullptr, nullptr);
    gdn_objective_destroy(objective);
    gdn_context_destroy(context);
    lbfgs_free(r.w);
    lbfgs_free(r.g);
    return EXIT_SUCCESS;
}
