/* t steps of gradient descent from 0 reach the share 1 − (1 − lr·λ)ᵗ of the minimiser along an
 * eigenvector. L2 keeps λ/(λ + α). With α = 1/(lr·t) the two curves have the same ends and never
 * differ by much more than 0.2, so stopping early is a penalty whose strength validation picks. */
#include "least_squares.h"

static problem training, validation;

static void the_two_curves() {
    const double eigenvalues[] = {10, 1, 0.1, 0.01, 0.001}, lr = 0.05;
    const int steps = 200;
    double stopped[COUNT(eigenvalues)] = {}, penalised[COUNT(eigenvalues)];
    const size_t n = COUNT(eigenvalues);
    problem_with_spectrum(&training, n, eigenvalues);
    descend(&training, "sgd lr=0.05", nullptr, steps, stopped);
    ridge(&training, 1 / (lr * steps), penalised);

    puts("eigenvalue   after 200 steps   1 − (1 − lr·λ)ᵗ   L2 with α = 1/(lr·t)");
    for (size_t i = 0; i < n; i++) {
        const double share = component(n, i, stopped);
        const double expected = 1 - pow(1 - lr * eigenvalues[i], steps);
        printf("%10g   %15.5f   %15.5f   %20.5f\n", eigenvalues[i], share, expected,
               component(n, i, penalised));
        EXPECT(fabs(share - expected) < 1e-12);
        EXPECT(fabs(share - component(n, i, penalised)) < 0.21);
    }
}

static void validation_picks_the_strength() {
    enum { N = 40 };
    const double lr = 0.05;
    double truth[N], w[N] = {}, g[N] = {}, best_step;
    for (size_t j = 0; j < N; j++)
        truth[j] = 0.2;
    draw_problem(&training, 50, N, truth, 1, 1);
    draw_problem(&validation, MOST_ROWS, N, truth, 1, 2);

    gdn_optimizer *optimizer;
    gdn_early_stop *early_stop;
    CHECK(gdn_optimizer_create(nullptr, "sgd lr=0.05", GDN_F64, N, &optimizer));
    CHECK(gdn_early_stop_create(nullptr, "patience=10", GDN_F64, N, &early_stop));
    for (int32_t stop = 0; !stop;) {
        loss(&training, w, g);
        CHECK(gdn_optimizer_step(optimizer, GDN_F64, N, w, g));
        CHECK(
            gdn_early_stop_update(early_stop, loss(&validation, w, nullptr), GDN_F64, N, w, &stop));
    }
    CHECK(gdn_early_stop_restore(early_stop, GDN_F64, N, w));
    CHECK(gdn_early_stop_get(early_stop, "best_check", &best_step));
    gdn_early_stop_destroy(early_stop);
    gdn_optimizer_destroy(optimizer);

    const double stopped = loss(&validation, w, nullptr), alpha = 1 / (lr * best_step);
    ridge(&training, alpha, w);
    const double penalised = loss(&validation, w, nullptr);
    ridge(&training, 0, w);
    const double finished = loss(&validation, w, nullptr);
    printf(
        "\nvalidation loss: %.3f stopped at step %g, %.3f under L2 with α = %.2f, %.3f run out\n",
        stopped, best_step, penalised, alpha, finished);
    EXPECT(fabs(stopped - penalised) < 0.05 * penalised && stopped < finished / 1.5);
}

int main() {
    the_two_curves();
    validation_picks_the_strength();
}
