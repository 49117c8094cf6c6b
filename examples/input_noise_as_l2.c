/* Noise ε of variance s² on the inputs of least squares adds s²‖w‖² to the mean squared error,
 * since E(ε·w)² = s²‖w‖². So training on noisy inputs finds the ridge solution with α = s². */
#include "least_squares.h"

enum { ROWS = 100, N = 4, STEPS = 4000 };

static problem clean, noisy;

static void train_on_noisy_inputs(double deviation, double *w) {
    char spec[32];
    snprintf(spec, sizeof spec, "noise=%g", deviation);
    gdn_augment *augment;
    gdn_optimizer *optimizer;
    CHECK(gdn_augment_create(nullptr, spec, &augment));
    CHECK(gdn_optimizer_create(nullptr, "sgd", GDN_F64, N, &optimizer));
    noisy = clean;
    for (int step = 0; step < STEPS; step++) {
        double g[N] = {};
        CHECK(gdn_augment_apply(augment, step, GDN_F64, ROWS, N, clean.x, noisy.x));
        loss(&noisy, w, g);
        CHECK(gdn_optimizer_set(optimizer, "lr", 2.0 / (step + 10))); /* averages the noise out */
        CHECK(gdn_optimizer_step(optimizer, GDN_F64, N, w, g));
    }
    gdn_optimizer_destroy(optimizer);
    gdn_augment_destroy(augment);
}

int main() {
    draw_problem(&clean, ROWS, N, (double[]){2, -1, 0.5, 0}, 0.1, 1);
    puts("   s   trained on noisy inputs        ridge with α = s²");
    for (int level = 0; level <= 3; level++) {
        const double deviation = level / 2.0;
        double w[N] = {}, expected[N] = {};
        train_on_noisy_inputs(deviation, w);
        ridge(&clean, deviation * deviation, expected);
        printf("%4.1f  %6.3f %6.3f %6.3f %6.3f    %6.3f %6.3f %6.3f %6.3f\n", deviation, w[0], w[1],
               w[2], w[3], expected[0], expected[1], expected[2], expected[3]);
        EXPECT(distance(N, w, expected) < 0.01);
    }
}
