/* Ten noisy points of a sine. A line underfits them. A polynomial of degree 9 passes through all
 * ten, and swings wide between them. The same polynomial under a little L2 follows the sine. */
#include "least_squares.h"

static problem training, test;

/* The powers of evenly spaced points in [−1, 1], and sin πx there. */
static void sample_sine(problem *p, size_t rows, size_t degree, double noise, uint64_t seed) {
    p->rows = rows;
    p->n = degree + 1;
    for (size_t i = 0; i < rows; i++) {
        const double x = 2 * (double)i / (double)(rows - 1) - 1;
        for (size_t power = 0; power <= degree; power++)
            p->x[i * p->n + power] = pow(x, (double)power);
        p->y[i] = sin(acos(-1) * x) + noise * normal(&seed);
    }
}

/* Powers are so nearly collinear that this calls for a solver. */
static void minimize(const problem *p, double alpha, double *w) {
    gdn_solver *solver;
    gdn_regularizer *l2;
    CHECK(gdn_solver_create(nullptr, "lbfgs memory=30 tolerance=1e-13 iterations=2000", GDN_F64,
                            p->n, &solver));
    CHECK(gdn_regularizer_create(nullptr, "l2", &l2));
    CHECK(gdn_regularizer_set(l2, "alpha", alpha));
    CHECK(gdn_solver_regularize(solver, l2, 0, p->n));
    for (gdn_stop stop = GDN_RUNNING; stop == GDN_RUNNING;) {
        double g[MOST_WEIGHTS] = {};
        CHECK(gdn_solver_ask(solver, GDN_F64, p->n, w));
        CHECK(gdn_solver_tell(solver, loss(p, w, g), GDN_F64, p->n, g, &stop));
    }
    CHECK(gdn_solver_result(solver, GDN_F64, p->n, w));
    gdn_regularizer_destroy(l2);
    gdn_solver_destroy(solver);
}

typedef struct {
    double training, test;
} errors;

/* Mean squared errors, over many draws of the noise. */
static errors fit(size_t degree, double alpha) {
    enum { DRAWS = 50 };
    errors mean = {0, 0};
    sample_sine(&test, MOST_ROWS, degree, 0, 0);
    for (uint64_t seed = 1; seed <= DRAWS; seed++) {
        sample_sine(&training, 10, degree, 0.25, seed);
        double w[MOST_WEIGHTS], expected[MOST_WEIGHTS];
        minimize(&training, alpha, w);
        ridge(&training, alpha, expected);
        EXPECT(distance(training.n, w, expected) < 1e-5 * sqrt(dot(training.n, w, w)));
        mean.training += 2 * loss(&training, w, nullptr) / DRAWS;
        mean.test += 2 * loss(&test, w, nullptr) / DRAWS;
    }
    printf("%6zu   %5g   %14.3f   %19.3f\n", degree, alpha, mean.training, mean.test);
    return mean;
}

int main() {
    puts("degree   alpha   training error   error from the sine");
    const errors line = fit(1, 0), wild = fit(9, 0), tamed = fit(9, 1e-3);
    EXPECT(wild.training < 1e-5 && wild.training < tamed.training);
    EXPECT(tamed.training < line.training);
    EXPECT(tamed.test < line.test / 2 && tamed.test < wild.test / 2);
}
