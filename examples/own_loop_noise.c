/* ζ and ξ from a loop of your own. The model is a line through noisy points, and the library sees
 * only arrays: gradients of batches, the full gradient, and the weights. */
#include "example.h"

enum { EXAMPLES = 512, N = 2, PROBES = 32, STEPS = 60 };

static double x[EXAMPLES], y[EXAMPLES];
static uint64_t state = 1;

/* The mean gradient of ½(w₀ + w₁x − y)² over a random batch, or over all the examples. */
static void gradient(const double *w, size_t batch, double *g) {
    g[0] = g[1] = 0;
    for (size_t b = 0; b < batch; b++) {
        const size_t i = batch == EXAMPLES ? b : (size_t)(uniform(&state) * EXAMPLES);
        const double miss = w[0] + w[1] * x[i] - y[i];
        g[0] += miss / (double)batch;
        g[1] += miss * x[i] / (double)batch;
    }
}

/* ζ at w, from a few batches against the full gradient. */
static double measure(gdn_noise *noise, const double *w, const double *full, size_t batch) {
    double g[N], zeta;
    CHECK(gdn_noise_set_reference(noise, GDN_F64, N, full));
    for (int probe = 0; probe < PROBES; probe++) {
        gradient(w, batch, g);
        CHECK(gdn_noise_add(noise, GDN_F64, N, g, batch));
    }
    CHECK(gdn_noise_get(noise, "zeta", &zeta));
    return zeta;
}

/* Descends with batches of this size, prints a row, and returns the run's ξ. */
static double descend(size_t batch) {
    gdn_noise *noise;
    gdn_path *path;
    CHECK(gdn_noise_create(nullptr, nullptr, GDN_F64, N, &noise));
    CHECK(gdn_path_create(nullptr, nullptr, GDN_F64, N, &path));
    double w[N] = {0, 0}, full[N], g[N], zeta = 0, snr, xi, drift;
    for (int step = 0; step <= STEPS; step++) {
        gradient(w, EXAMPLES, full);
        zeta = measure(noise, w, full, batch);
        CHECK(gdn_path_add(path, GDN_F64, N, w, full, zeta));
        gradient(w, batch, g);
        for (size_t i = 0; i < N; i++)
            w[i] -= 0.03 * g[i];
    }
    CHECK(gdn_noise_get(noise, "snr", &snr));
    CHECK(gdn_path_get(path, "xi", &xi));
    CHECK(gdn_path_get(path, "xi_drift", &drift));
    printf("%5zu %11.4f %10.2f %9.4f %9.4f\n", batch, zeta, snr, xi, drift);
    gdn_noise_destroy(noise);
    gdn_path_destroy(path);
    return xi;
}

int main() {
    for (size_t i = 0; i < EXAMPLES; i++) {
        x[i] = normal(&state);
        y[i] = 1 + 2 * x[i] + normal(&state);
    }
    printf("batch   last zeta   last snr        xi  xi_drift\n");
    const double online = descend(1), mini = descend(16), full = descend(EXAMPLES);
    EXPECT(online > 8 * mini && mini > full && full > 0);
    return 0;
}
