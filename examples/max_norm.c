/* The smallest deep network: two weights in a chain, with the loss (ab − 1)²/2. Its curvature grows
 * with the weights, so a step that overshoots makes the next one worse. From a = b, a step is
 *
 *     a ← a·(1 − lr·(a² − 1)),
 *
 * which runs away once a² > 1 + 2/lr. Max-norm stops that feedback, so a run can start with a
 * learning rate that is far too large, and still settle at ab = 1 as the rate decays. */
#include "example.h"

enum { STEPS = 200, SHOWN = 7 };

static constexpr double start = 1.5;
static constexpr double radius = 2;

static double rate_at(int step) {
    return 3 * pow(0.98, step);
}

/* Steps until one is refused, keeping each a. `constraint` may be NULL. */
static int run(const gdn_regularizer *constraint, double *history) {
    gdn_optimizer *optimizer;
    CHECK(gdn_optimizer_create(nullptr, "sgd", GDN_F64, 2, &optimizer));
    if (constraint)
        CHECK(gdn_optimizer_regularize(optimizer, constraint, 0, 2));
    double w[2] = {start, start};
    int step = 0;
    for (; step < STEPS; step++) {
        const double a = history[step] = w[0], error = w[0] * w[1] - 1;
        CHECK(gdn_optimizer_set(optimizer, "lr", rate_at(step)));
        const double g[2] = {error * w[1], error * w[0]};
        const gdn_status status = gdn_optimizer_step(optimizer, GDN_F64, 2, w, g);
        if (status == GDN_E_NONFINITE)
            break;
        CHECK(status);
        const double unconstrained = a * (1 - rate_at(step) * (a * a - 1));
        const double expected =
            constraint ? fmax(-radius, fmin(unconstrained, radius)) : unconstrained;
        EXPECT(fabs(w[0] - expected) <= 1e-9 * (1 + fabs(expected)));
    }
    gdn_optimizer_destroy(optimizer);
    return step;
}

int main() {
    gdn_regularizer *max_norm;
    CHECK(gdn_regularizer_create(nullptr, "max_norm radius=2 width=1", &max_norm));
    double loose[STEPS] = {}, held[STEPS] = {};
    const int loose_steps = run(nullptr, loose), held_steps = run(max_norm, held);
    gdn_regularizer_destroy(max_norm);

    puts("step           a   a under max-norm");
    for (int step = 0; step <= loose_steps && step < SHOWN; step++)
        printf("%4d  %10.3g   %16.3f\n", step, loose[step], held[step]);
    printf("%4d  %10s   %16.3f\n", STEPS - 1, "overflowed", held[STEPS - 1]);
    EXPECT(loose_steps < 10 && held_steps == STEPS);
    EXPECT(fabs(fabs(held[STEPS - 1]) - 1) < 1e-9);
}
