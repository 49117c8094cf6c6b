/* L2 shrinks the minimiser along each eigenvector of the Hessian by λ/(λ + α): it leaves alone what
 * the data decide firmly, and removes what they hardly decide. Where they decide nothing (λ = 0),
 * it makes the answer unique. */
#include "least_squares.h"

static problem p;

static void shrinkage() {
    const double eigenvalues[] = {10, 1, 0.1, 0.01, 0.001}, alpha = 0.1;
    double w[COUNT(eigenvalues)] = {};
    problem_with_spectrum(&p, COUNT(w), eigenvalues);
    descend(&p, "momentum lr=0.1", "l2 alpha=0.1", 1000, w);

    puts("eigenvalue   share kept   λ/(λ + α)");
    for (size_t i = 0; i < p.n; i++) {
        const double expected = eigenvalues[i] / (eigenvalues[i] + alpha);
        printf("%10g   %10.6f   %9.6f\n", eigenvalues[i], component(p.n, i, w), expected);
        EXPECT(fabs(component(p.n, i, w) - expected) < 1e-9);
    }
}

/* Two equal columns, and y = 2x: any weights that add up to 2 fit. Ridge gives 2/(2 + α) each. */
static void singular_problem() {
    p = (problem){.rows = 2, .n = 2, .x = {1, 1, -1, -1}, .y = {2, -2}};
    puts("\nsingular: start   no penalty       ridge");
    for (int start = -10; start <= 10; start += 10) {
        double plain[2] = {start, 0}, penalised[2] = {start, 0};
        descend(&p, "sgd lr=0.5", nullptr, 500, plain);
        descend(&p, "sgd lr=0.5", "l2 alpha=0.1", 500, penalised);
        printf("       (%3d, 0)   (%5.2f, %5.2f)   (%.4f, %.4f)\n", start, plain[0], plain[1],
               penalised[0], penalised[1]);
        EXPECT(fabs(plain[0] - plain[1] - start) < 1e-9);
        EXPECT(distance(2, penalised, (double[]){2 / 2.1, 2 / 2.1}) < 1e-9);
    }
}

int main() {
    shrinkage();
    singular_problem();
}
