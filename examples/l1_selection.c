/* L1 moves each weight towards 0 by a fixed amount, and stops there. On a Hessian that is the
 * identity, the minimiser w* becomes sign(w*)·max(|w*| − α, 0) under any optimizer. Since weights
 * reach exactly 0, it also selects features, even from fewer examples than there are features. */
#include "least_squares.h"

static problem p;

static void soft_threshold() {
    const double unpenalised[] = {3, 0.4, -0.2, -1.5}, alpha = 0.5;
    p.rows = p.n = COUNT(unpenalised);
    for (size_t i = 0; i < p.n; i++) {
        p.x[i * p.n + i] = sqrt((double)p.n);
        p.y[i] = sqrt((double)p.n) * unpenalised[i];
    }
    double sgd[COUNT(unpenalised)] = {}, adam[COUNT(unpenalised)] = {};
    descend(&p, "sgd lr=0.5", "l1 alpha=0.5", 100, sgd);
    descend(&p, "adam lr=0.05", "l1 alpha=0.5", 2000, adam);

    puts("   w*   closed form       sgd      adam");
    for (size_t i = 0; i < p.n; i++) {
        const double expected = unpenalised[i] - fmax(-alpha, fmin(unpenalised[i], alpha));
        printf("%5.1f   %11.4f   %7.4f   %7.4f\n", unpenalised[i], expected, sgd[i], adam[i]);
        EXPECT(fabs(sgd[i] - expected) < 1e-9 && fabs(adam[i] - expected) < 1e-6);
        EXPECT(expected != 0 || (sgd[i] == 0 && adam[i] == 0));
    }
}

/* At the minimiser, ∂L/∂wⱼ = −α·sign(wⱼ) where wⱼ is not 0, and lies within ±α where it is. */
static void feature_selection() {
    enum { ROWS = 30, FEATURES = 40 };
    const double truth[FEATURES] = {[3] = 2, [17] = -1.5, [31] = 1}, alpha = 0.15;
    draw_problem(&p, ROWS, FEATURES, truth, 0.1, 1);
    double w[FEATURES] = {}, g[FEATURES];
    descend(&p, "sgd lr=0.2", "l1 alpha=0.15", 2000, w);
    loss(&p, w, g);

    printf("\nof %d features, %d examples select:\n", FEATURES, ROWS);
    for (size_t j = 0; j < FEATURES; j++) {
        if (w[j] != 0)
            printf("  feature %2zu: %6.3f (truly %4.1f)\n", j, w[j], truth[j]);
        EXPECT((w[j] != 0) == (truth[j] != 0));
        EXPECT(w[j] == 0 ? fabs(g[j]) <= alpha : fabs(g[j] + copysign(alpha, w[j])) < 1e-9);
    }
}

int main() {
    soft_threshold();
    feature_selection();
}
