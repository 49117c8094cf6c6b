/* L-BFGS in the caller's own loop, with no callback: ask for a point, tell its loss and gradient.
 * The function is Rosenbrock's, first free and then with x kept at or below ½. */
#include "example.h"

static double rosenbrock(const double w[2], double gradient[2]) {
    const double x = w[0], across = w[1] - x * x;
    gradient[0] = -400 * x * across - 2 * (1 - x);
    gradient[1] = 200 * across;
    return 100 * across * across + (1 - x) * (1 - x);
}

static void solve(const char *title, gdn_solver *solver, double w[2]) {
    int evaluations = 0;
    gdn_stop stop = GDN_RUNNING;
    CHECK(gdn_solver_start(solver, GDN_F64, 2, (const double[]){-1.2, 1}));
    for (; stop == GDN_RUNNING; evaluations++) {
        double gradient[2];
        CHECK(gdn_solver_ask(solver, GDN_F64, 2, w));
        const double loss = rosenbrock(w, gradient);
        CHECK(gdn_solver_tell(solver, loss, GDN_F64, 2, gradient, &stop));
    }
    CHECK(gdn_solver_result(solver, GDN_F64, 2, w));
    printf("%-9s %s at (%.6f, %.6f) after %d evaluations\n", title, gdn_stop_name(stop), w[0], w[1],
           evaluations);
    EXPECT(stop == GDN_STOP_CONVERGED);
}

int main() {
    double w[2];
    gdn_solver *solver;
    CHECK(gdn_solver_create(nullptr, "lbfgs", GDN_F64, 2, &solver));
    solve("free:", solver, w);
    EXPECT(hypot(w[0] - 1, w[1] - 1) < 1e-6);

    gdn_regularizer *box;
    CHECK(gdn_regularizer_create(nullptr, "box upper=0.5", &box));
    CHECK(gdn_solver_regularize(solver, box, 0, 1));
    solve("x <= 0.5:", solver, w);
    EXPECT(w[0] == 0.5 && fabs(w[1] - 0.25) < 1e-6);

    gdn_regularizer_destroy(box);
    gdn_solver_destroy(solver);
    return 0;
}
