/* What the examples on regularizers share: small least-squares problems,
 *
 *     L(w) = Σ (xᵢ·w − yᵢ)² / (2·rows),
 *
 * descent on them with gdn, and their closed forms without it. */
#ifndef GDN_EXAMPLE_LEAST_SQUARES_H
#define GDN_EXAMPLE_LEAST_SQUARES_H

#include "example.h"

enum { MOST_ROWS = 500, MOST_WEIGHTS = 40 };

typedef struct {
    size_t rows, n;
    double x[MOST_ROWS * MOST_WEIGHTS]; /* rows × n */
    double y[MOST_ROWS];
} problem;

static inline double dot(size_t n, const double *a, const double *b) {
    double sum = 0;
    for (size_t j = 0; j < n; j++)
        sum += a[j] * b[j];
    return sum;
}

static inline double distance(size_t n, const double *a, const double *b) {
    double sum = 0;
    for (size_t j = 0; j < n; j++)
        sum += (a[j] - b[j]) * (a[j] - b[j]);
    return sqrt(sum);
}

/* Inputs of ±1, and targets from the weights `truth` plus Gaussian noise. */
static inline void draw_problem(problem *p, size_t rows, size_t n, const double *truth,
                                double noise, uint64_t seed) {
    p->rows = rows;
    p->n = n;
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < n; j++)
            p->x[i * n + j] = uniform(&seed) < 0.5 ? -1 : 1;
        p->y[i] = dot(n, &p->x[i * n], truth) + noise * normal(&seed);
    }
}

/* Element j of the i-th of n orthonormal cosines. */
static inline double eigenvector(size_t n, size_t i, size_t j) {
    const double angle = acos(-1) * (double)i * ((double)j + 0.5) / (double)n;
    return sqrt((i == 0 ? 1 : 2) / (double)n) * cos(angle);
}

static inline double component(size_t n, size_t i, const double *w) {
    double sum = 0;
    for (size_t j = 0; j < n; j++)
        sum += eigenvector(n, i, j) * w[j];
    return sum;
}

/* The Hessian has these eigenvalues, and the minimiser's component along each eigenvector is 1. */
static inline void problem_with_spectrum(problem *p, size_t n, const double *eigenvalues) {
    p->rows = p->n = n;
    for (size_t i = 0; i < n; i++) {
        p->y[i] = sqrt((double)n * eigenvalues[i]);
        for (size_t j = 0; j < n; j++)
            p->x[i * n + j] = p->y[i] * eigenvector(n, i, j);
    }
}

/* L(w), and its gradient unless g is NULL. */
static inline double loss(const problem *p, const double *w, double *g) {
    double sum = 0;
    for (size_t j = 0; g && j < p->n; j++)
        g[j] = 0;
    for (size_t i = 0; i < p->rows; i++) {
        const double error = dot(p->n, &p->x[i * p->n], w) - p->y[i];
        sum += error * error;
        for (size_t j = 0; g && j < p->n; j++)
            g[j] += error * p->x[i * p->n + j] / (double)p->rows;
    }
    return sum / 2 / (double)p->rows;
}

/* Full-batch steps from w. `penalty` is a regularizer's spec, or NULL. */
static inline void descend(const problem *p, const char *method, const char *penalty, int steps,
                           double *w) {
    gdn_optimizer *optimizer;
    CHECK(gdn_optimizer_create(nullptr, method, GDN_F64, p->n, &optimizer));
    if (penalty) {
        gdn_regularizer *regularizer;
        CHECK(gdn_regularizer_create(nullptr, penalty, &regularizer));
        CHECK(gdn_optimizer_regularize(optimizer, regularizer, 0, p->n));
        gdn_regularizer_destroy(regularizer);
    }
    for (int step = 0; step < steps; step++) {
        double g[MOST_WEIGHTS] = {};
        loss(p, w, g);
        CHECK(gdn_optimizer_step(optimizer, GDN_F64, p->n, w, g));
    }
    gdn_optimizer_destroy(optimizer);
}

/* The minimiser of L + (α/2)‖w‖²: solves (XᵀX/rows + αI) w = Xᵀy/rows by elimination. */
static inline void ridge(const problem *p, double alpha, double *w) {
    const size_t n = p->n;
    double system[MOST_WEIGHTS][MOST_WEIGHTS + 1] = {};
    for (size_t j = 0; j < n; j++) {
        system[j][j] = alpha * (double)p->rows;
        for (size_t i = 0; i < p->rows; i++)
            for (size_t k = 0; k <= n; k++)
                system[j][k] += p->x[i * n + j] * (k < n ? p->x[i * n + k] : p->y[i]);
    }
    for (size_t pivot = 0; pivot < n; pivot++) {
        for (size_t j = 0; j < n; j++) {
            const double factor = j == pivot ? 0 : system[j][pivot] / system[pivot][pivot];
            for (size_t k = 0; k <= n; k++)
                system[j][k] -= factor * system[pivot][k];
        }
    }
    for (size_t j = 0; j < n; j++)
        w[j] = system[j][n] / system[j][j];
}

#endif
