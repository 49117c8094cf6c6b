/* Noise carries SGD out of a local minimum, and too large a step turns it into a random walk.
 *
 * The loss has a shallow well at 0 and a deep one at 3, on a plain. Each example tilts it a little,
 * and the tilts cancel over the whole set. Every run starts in the shallow well. */
#include "example.h"

enum { EXAMPLES = 100, RUNS = 100, STEPS = 2000 };

static double tilts[EXAMPLES];

static gdn_status two_wells(void *, gdn_request *request) {
    const double w = *(const double *)gdn_request_weights(request);
    const double shallow = 0.4 * exp(-2 * w * w), deep = 3 * exp(-(w - 3) * (w - 3) / 2);
    const size_t count = gdn_request_count(request);
    double tilt = 0, *gradient = gdn_request_gradient(request);
    for (size_t i = 0; i < count; i++)
        tilt += tilts[gdn_request_row(request, i)] / (double)count;
    gdn_request_set_loss(request, tilt * w - shallow - deep);
    if (gradient)
        *gradient = tilt + 4 * w * shallow + (w - 3) * deep;
    return GDN_OK;
}

typedef struct {
    int shallow, deep; /* runs that end in each well */
    double spread[2];  /* the mean of w², a quarter of the way through and at the end */
} outcome;

/* `batch` is 1, or 0 for all the examples. */
static outcome descend(const char *title, gdn_objective *objective, size_t batch,
                       const char *spec) {
    gdn_optimizer *sgd;
    CHECK(gdn_optimizer_create(nullptr, spec, GDN_F64, 1, &sgd));
    outcome result = {};
    uint64_t seed = 7;
    for (int run = 0; run < RUNS; run++) {
        double w = 0, gradient;
        for (int step = 1; step <= STEPS; step++) {
            const size_t row = (size_t)(uniform(&seed) * EXAMPLES);
            CHECK(gdn_objective_evaluate(objective, batch, batch ? &row : nullptr, 0, GDN_F64, 1,
                                         &w, nullptr, &gradient));
            CHECK(gdn_optimizer_step(sgd, GDN_F64, 1, &w, &gradient));
            if (step == STEPS / 4 || step == STEPS)
                result.spread[step == STEPS] += w * w / RUNS;
        }
        result.shallow += fabs(w) < 1;
        result.deep += fabs(w - 3) < 1;
    }
    printf("%-11s %-13s %7d %5d %10d %9.3g\n", title, spec, result.shallow, result.deep,
           RUNS - result.shallow - result.deep, sqrt(result.spread[1]));
    gdn_optimizer_destroy(sgd);
    return result;
}

int main() {
    uint64_t seed = 1;
    for (int i = 0; i < EXAMPLES; i += 2) {
        tilts[i] = normal(&seed);
        tilts[i + 1] = -tilts[i];
    }
    gdn_objective *objective;
    CHECK(gdn_objective_create(nullptr, "examples=100", GDN_F64, 1, two_wells, nullptr, nullptr,
                               &objective));

    printf("%-25s %7s %5s %10s %9s\n", "where 100 runs end", "shallow", "deep", "elsewhere",
           "rms w");
    const outcome batch = descend("full batch", objective, 0, "sgd lr=0.1");
    const outcome timid = descend("online", objective, 1, "sgd lr=0.002");
    const outcome noisy = descend("online", objective, 1, "sgd lr=0.1");
    const outcome wild = descend("online", objective, 1, "sgd lr=10");
    EXPECT(batch.shallow == RUNS && timid.shallow == RUNS);
    EXPECT(noisy.deep > RUNS / 2);

    /* A random walk's mean square distance grows in step with time. */
    const double growth = wild.spread[1] / wild.spread[0];
    printf("at lr=10, four times the steps give %.1f times the mean square distance\n", growth);
    EXPECT(wild.deep < RUNS / 10 && growth > 2.5 && growth < 6);
    gdn_objective_destroy(objective);
    return 0;
}
