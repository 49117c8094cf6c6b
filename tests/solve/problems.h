/* Test problems of Moré, Garbow and Hillstrom, "Testing unconstrained optimization software"
 * (1981), under their numbers there. Each is a sum of squared residuals. They are written on
 * complex numbers, so that a step along the imaginary axis gives the gradient to full precision. */
#ifndef GDN_TESTS_SOLVE_PROBLEMS_H
#define GDN_TESTS_SOLVE_PROBLEMS_H

#include <complex.h>
#include <math.h>
#include <stddef.h>

enum { MOST_UNKNOWNS = 20 };

typedef double complex number;

static inline number square(number x) {
    return x * x;
}

/* 1, and 21 for more than two unknowns. */
static inline number rosenbrock(int n, const number *x) {
    number f = 0;
    for (int i = 0; i < n; i += 2)
        f += 100 * square(x[i + 1] - x[i] * x[i]) + square(1 - x[i]);
    return f;
}

/* 2 */
static inline number freudenstein_roth(int, const number *x) {
    return square(x[0] - 13 + ((5 - x[1]) * x[1] - 2) * x[1]) +
           square(x[0] - 29 + ((x[1] + 1) * x[1] - 14) * x[1]);
}

/* 3 */
static inline number powell_badly_scaled(int, const number *x) {
    return square(1e4 * x[0] * x[1] - 1) + square(cexp(-x[0]) + cexp(-x[1]) - 1.0001);
}

/* 4 */
static inline number brown_badly_scaled(int, const number *x) {
    return square(x[0] - 1e6) + square(x[1] - 2e-6) + square(x[0] * x[1] - 2);
}

/* 5 */
static inline number beale(int, const number *x) {
    return square(1.5 - x[0] * (1 - x[1])) + square(2.25 - x[0] * (1 - x[1] * x[1])) +
           square(2.625 - x[0] * (1 - x[1] * x[1] * x[1]));
}

/* 6 */
static inline number jennrich_sampson(int, const number *x) {
    number f = 0;
    for (int i = 1; i <= 10; i++)
        f += square(2 + 2 * i - cexp(i * x[0]) - cexp(i * x[1]));
    return f;
}

/* 7 */
static inline number helical_valley(int, const number *x) {
    const number ratio = x[1] / x[0];
    const number angle = atan(creal(ratio)) + I * cimag(ratio) / (1 + pow(creal(ratio), 2));
    const number turns = angle / (2 * M_PI) + (creal(x[0]) < 0 ? 0.5 : 0);
    return 100 * square(x[2] - 10 * turns) + 100 * square(csqrt(x[0] * x[0] + x[1] * x[1]) - 1) +
           square(x[2]);
}

/* 8 */
static inline number bard(int, const number *x) {
    static const double y[] = {0.14, 0.18, 0.22, 0.25, 0.29, 0.32, 0.35, 0.39,
                               0.37, 0.58, 0.73, 0.96, 1.34, 2.10, 4.39};
    number f = 0;
    for (int u = 1; u <= 15; u++)
        f += square(y[u - 1] - x[0] - u / ((16 - u) * x[1] + fmin(u, 16 - u) * x[2]));
    return f;
}

/* 12 */
static inline number box_three(int, const number *x) {
    number f = 0;
    for (int i = 1; i <= 10; i++) {
        const double t = 0.1 * i;
        f += square(cexp(-t * x[0]) - cexp(-t * x[1]) - x[2] * (exp(-t) - exp(-10 * t)));
    }
    return f;
}

/* 13, and 22 for more than four unknowns. */
static inline number powell_singular(int n, const number *x) {
    number f = 0;
    for (int i = 0; i < n; i += 4)
        f += square(x[i] + 10 * x[i + 1]) + 5 * square(x[i + 2] - x[i + 3]) +
             square(square(x[i + 1] - 2 * x[i + 2])) + 10 * square(square(x[i] - x[i + 3]));
    return f;
}

/* 14 */
static inline number wood(int, const number *x) {
    return rosenbrock(2, x) + 90 * square(x[3] - x[2] * x[2]) + square(1 - x[2]) +
           10 * square(x[1] + x[3] - 2) + 0.1 * square(x[1] - x[3]);
}

/* 16 */
static inline number brown_dennis(int, const number *x) {
    number f = 0;
    for (int i = 1; i <= 20; i++) {
        const double t = i / 5.0;
        f += square(square(x[0] + t * x[1] - exp(t)) + square(x[2] + x[3] * sin(t) - cos(t)));
    }
    return f;
}

/* 20 */
static inline number watson(int n, const number *x) {
    number f = square(x[0]) + square(x[1] - x[0] * x[0] - 1);
    for (int i = 1; i <= 29; i++) {
        number value = 0, derivative = 0;
        for (int j = n - 1; j >= 0; j--) {
            derivative = derivative * (i / 29.0) + value;
            value = value * (i / 29.0) + x[j];
        }
        f += square(derivative - value * value - 1);
    }
    return f;
}

/* 23 */
static inline number penalty_one(int n, const number *x) {
    number f = 0, squares = 0;
    for (int i = 0; i < n; i++) {
        f += 1e-5 * square(x[i] - 1);
        squares += square(x[i]);
    }
    return f + square(squares - 0.25);
}

/* 25 */
static inline number variably_dimensioned(int n, const number *x) {
    number f = 0, sum = 0;
    for (int i = 0; i < n; i++) {
        f += square(x[i] - 1);
        sum += (i + 1) * (x[i] - 1);
    }
    return f + square(sum) + square(square(sum));
}

/* 28 */
static inline number boundary_value(int n, const number *x) {
    const double h = 1.0 / (n + 1);
    number f = 0;
    for (int i = 0; i < n; i++) {
        const number u = x[i] + (i + 1) * h + 1;
        f += square(2 * x[i] - (i > 0 ? x[i - 1] : 0) - (i + 1 < n ? x[i + 1] : 0) +
                    h * h * u * u * u / 2);
    }
    return f;
}

/* 30 */
static inline number broyden_tridiagonal(int n, const number *x) {
    number f = 0;
    for (int i = 0; i < n; i++)
        f += square((3 - 2 * x[i]) * x[i] - (i > 0 ? x[i - 1] : 0) -
                    2 * (i + 1 < n ? x[i + 1] : 0) + 1);
    return f;
}

/* 35 */
static inline number chebyquad(int n, const number *x) {
    number means[MOST_UNKNOWNS] = {}, f = 0;
    for (int j = 0; j < n; j++) {
        number before = 1, polynomial = 2 * x[j] - 1;
        for (int i = 0; i < n; i++) {
            means[i] += polynomial / n;
            const number next = 2 * (2 * x[j] - 1) * polynomial - before;
            before = polynomial;
            polynomial = next;
        }
    }
    for (int i = 1; i <= n; i++)
        f += square(means[i - 1] + (i % 2 ? 0 : 1.0 / (i * i - 1)));
    return f;
}

typedef struct {
    const char *name;
    number (*function)(int n, const number *x);
    int n;
    double minimum; /* as published, to six digits; Freudenstein and Roth's is the local one */
    int period;     /* the start repeats this many values; with 0 it is start[0] + i·start[1] */
    double start[4];
} problem;

static const problem problems[] = {
    {"rosenbrock", rosenbrock, 2, 0, 2, {-1.2, 1}},
    {"freudenstein_roth", freudenstein_roth, 2, 48.9842, 2, {0.5, -2}},
    {"powell_badly_scaled", powell_badly_scaled, 2, 0, 2, {0, 1}},
    {"brown_badly_scaled", brown_badly_scaled, 2, 0, 1, {1}},
    {"beale", beale, 2, 0, 1, {1}},
    {"jennrich_sampson", jennrich_sampson, 2, 124.362, 2, {0.3, 0.4}},
    {"helical_valley", helical_valley, 3, 0, 3, {-1, 0, 0}},
    {"bard", bard, 3, 8.21487e-3, 1, {1}},
    {"box_three", box_three, 3, 0, 3, {0, 10, 20}},
    {"powell_singular", powell_singular, 4, 0, 4, {3, -1, 0, 1}},
    {"wood", wood, 4, 0, 2, {-3, -1}},
    {"brown_dennis", brown_dennis, 4, 85822.2, 4, {25, 5, -5, -1}},
    {"watson", watson, 6, 2.28767e-3, 1, {0}},
    {"extended_rosenbrock", rosenbrock, 20, 0, 2, {-1.2, 1}},
    {"extended_powell", powell_singular, 20, 0, 4, {3, -1, 0, 1}},
    {"penalty_one", penalty_one, 10, 7.08765e-5, 0, {1, 1}},
    {"variably_dimensioned", variably_dimensioned, 10, 0, 0, {0.9, -0.1}},
    {"boundary_value", boundary_value, 4, 0, 4, {-0.16, -0.24, -0.24, -0.16}},
    {"broyden_tridiagonal", broyden_tridiagonal, 20, 0, 1, {-1}},
    {"chebyquad", chebyquad, 8, 3.51687e-3, 0, {1 / 9.0, 1 / 9.0}}};

static inline void problem_start(const problem *p, double *x) {
    for (int i = 0; i < p->n; i++)
        x[i] = p->period ? p->start[i % p->period] : p->start[0] + i * p->start[1];
}

static inline double problem_evaluate(const problem *p, const double *x, double *gradient) {
    number z[MOST_UNKNOWNS];
    for (int i = 0; i < p->n; i++)
        z[i] = x[i];
    for (int i = 0; i < p->n; i++) {
        z[i] += I * 0x1p-200;
        gradient[i] = cimag(p->function(p->n, z)) * 0x1p200;
        z[i] = x[i];
    }
    return creal(p->function(p->n, z));
}

/* The highest loss that counts as solving it. */
static inline double problem_goal(const problem *p) {
    return p->minimum * (1 + 1e-5) + 1e-12;
}

#endif
