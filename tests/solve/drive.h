/* Drives a solver by ask and tell on a function in double, checking on the way what must hold of
 * every run. */
#ifndef GDN_TESTS_SOLVE_DRIVE_H
#define GDN_TESTS_SOLVE_DRIVE_H

#include "support/support.h"

typedef double (*loss_fn)(const void *user, size_t n, const double *w, double *gradient);

typedef struct {
    gdn_solver *solver;
    gdn_dtype dtype;
    size_t n;
    loss_fn loss;
    const void *user;
    double *w, *gradient; /* the latest point asked for, or after `finish_run` the result */
    void *array;
    double lowest; /* of the losses told */
    gdn_stop stop;
} run;

/* With no `start`, the solver's own. */
static inline run begin_run(gdn_context *context, const char *spec, gdn_dtype dtype, size_t n,
                            const double *start, loss_fn loss, const void *user) {
    run r = {.dtype = dtype, .n = n, .loss = loss, .user = user, .lowest = INFINITY};
    r.w = new_zeros(GDN_F64, n);
    r.gradient = new_zeros(GDN_F64, n);
    r.array = new_zeros(dtype, n);
    OK(gdn_solver_create(context, spec, dtype, n, &r.solver));
    if (start)
        OK(gdn_solver_start(r.solver, dtype, n, new_array(dtype, n, start)));
    return r;
}

static inline gdn_status attach(gdn_solver *solver, const char *spec, size_t first, size_t count) {
    gdn_regularizer *regularizer;
    OK(gdn_regularizer_create(nullptr, spec, &regularizer));
    const gdn_status status = gdn_solver_regularize(solver, regularizer, first, count);
    gdn_regularizer_destroy(regularizer);
    return status;
}

/* The loss at r->array, as a caller in the run's precision would find it. */
static inline double loss_at_array(run *r) {
    for (size_t i = 0; i < r->n; i++) {
        r->w[i] = at(r->dtype, r->array, i);
        HOLDS(isfinite(r->w[i]));
    }
    const double loss = r->loss(r->user, r->n, r->w, r->gradient);
    return r->dtype == GDN_F32 ? (double)(float)loss : loss;
}

/* One ask and one tell. Returns whether the run goes on. */
static inline bool take_turn(run *r) {
    OK(gdn_solver_ask(r->solver, r->dtype, r->n, r->array));
    const double loss = loss_at_array(r);
    for (size_t i = 0; i < r->n; i++)
        put(r->dtype, r->array, i, r->gradient[i]);
    OK(gdn_solver_tell(r->solver, loss, r->dtype, r->n, r->array, &r->stop));
    r->lowest = fmin(r->lowest, loss);
    return r->stop == GDN_RUNNING;
}

/* Runs to the end, and leaves the result in r->w and its gradient in r->gradient. */
static inline int32_t finish_run(run *r) {
    for (int turns = 0; GET(solver, r->solver, "stop") == GDN_RUNNING && take_turn(r); turns++)
        HOLDS(turns < 20000);
    OK(gdn_solver_result(r->solver, r->dtype, r->n, r->array));
    HOLDS(loss_at_array(r) == GET(solver, r->solver, "loss"));
    return r->stop;
}

static inline double banana(const void *, size_t n, const double *w, double *gradient) {
    double loss = 0;
    for (size_t i = 0; i + 1 < n; i += 2) {
        const double across = w[i + 1] - w[i] * w[i];
        loss += 100 * across * across + (1 - w[i]) * (1 - w[i]);
        gradient[i] = -400 * w[i] * across - 2 * (1 - w[i]);
        gradient[i + 1] = 200 * across;
    }
    return loss;
}

static const double banana_start[] = {-1.2, 1};
static const char *const solver_kinds[] = {"lbfgs", "lbfgs diagonal=0", "cg", "gd"};

/* ½ Σ (w_i − c_i)² + ½ Σ (w_i − w_{i−1})², with the centres c in `user`. */
static inline double springs(const void *user, size_t n, const double *w, double *gradient) {
    const double *centre = user;
    double loss = 0;
    for (size_t i = 0; i < n; i++) {
        const double pull = w[i] - centre[i], stretch = i > 0 ? w[i] - w[i - 1] : 0;
        loss += (pull * pull + stretch * stretch) / 2;
        gradient[i] = pull + stretch;
        if (i > 0)
            gradient[i - 1] -= stretch;
    }
    return loss;
}

#endif
