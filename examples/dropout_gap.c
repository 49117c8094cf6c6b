/* Forty weights fitted to fifty noisy examples learn the noise: the loss on new examples is far
 * above the training loss. Dropout closes most of that gap. On least squares its effect is known
 * exactly: dropping inputs of ±1 with probability p is, on average, L2 with α = p/(1 − p). */
#include "least_squares.h"

enum { ROWS = 50, N = 40, STEPS = 10000 };

static problem training, dropped, test;

static void train(double p, double *w) {
    gdn_dropout *dropout;
    gdn_optimizer *optimizer;
    CHECK(gdn_dropout_create(nullptr, "seed=1", &dropout));
    CHECK(gdn_dropout_set(dropout, "p", p));
    CHECK(gdn_optimizer_create(nullptr, "momentum", GDN_F64, N, &optimizer));
    dropped = training;
    for (int step = 0; step < STEPS; step++) {
        double g[N] = {};
        CHECK(gdn_dropout_apply(dropout, step, GDN_F64, ROWS * N, training.x, dropped.x));
        loss(&dropped, w, g);
        CHECK(gdn_optimizer_set(optimizer, "lr", 0.02 * pow(0.9992, step)));
        CHECK(gdn_optimizer_step(optimizer, GDN_F64, N, w, g));
    }
    gdn_optimizer_destroy(optimizer);
    gdn_dropout_destroy(dropout);
}

int main() {
    double truth[N], test_loss[3], gap[3];
    for (size_t j = 0; j < N; j++)
        truth[j] = 0.2;
    draw_problem(&training, ROWS, N, truth, 1, 1);
    draw_problem(&test, MOST_ROWS, N, truth, 1, 2);

    puts("   p   training loss   test loss     gap   distance from ridge");
    for (int level = 0; level < 3; level++) {
        const double p = level / 4.0;
        double w[N] = {}, expected[N] = {};
        train(p, w);
        ridge(&training, p / (1 - p), expected);
        const double miss = distance(N, w, expected) / sqrt(dot(N, w, w));
        test_loss[level] = loss(&test, w, nullptr);
        gap[level] = test_loss[level] - loss(&training, w, nullptr);
        printf("%4.2f   %13.3f   %9.3f   %5.3f   %18.1f%%\n", p, loss(&training, w, nullptr),
               test_loss[level], gap[level], 100 * miss);
        EXPECT(miss < 0.05);
    }
    EXPECT(gap[2] < gap[0] / 2 && test_loss[2] < test_loss[0]);
}
