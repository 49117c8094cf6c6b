/* A race on a loss with many local minima: c‖w‖² + Σ(1 − cos 2πwᵢ) in two weights, with noisy
 * gradients. It is compared with finishing every start on the same schedule. At c = 1 a basin's
 * depth shows early. At c = 0.1 the basins differ little, so early pruning costs more.
 *
 * An argument gives the number of seeds. */
#include "example.h"

enum { EXAMPLES = 256, STARTS = 64 };
static constexpr double two_pi = 6.283185307179586;

/* Example i adds the tilt t_i·w. The tilts have mean 0, and each weight's has deviation 3. */
static double tilt[EXAMPLES][2];

static gdn_status ripples(void *user, gdn_request *request) {
    const double c = *(const double *)user, *w = gdn_request_weights(request);
    const size_t count = gdn_request_count(request);
    double *g = gdn_request_gradient(request), t[2] = {0, 0}, loss = 0;
    for (size_t i = 0; i < count; i++) {
        const double *row = tilt[gdn_request_row(request, i)];
        t[0] += row[0];
        t[1] += row[1];
    }
    for (size_t j = 0; j < 2; j++) {
        loss += c * w[j] * w[j] + 1 - cos(two_pi * w[j]) + t[j] / (double)count * w[j];
        if (g)
            g[j] = 2 * c * w[j] + two_pi * sin(two_pi * w[j]) + t[j] / (double)count;
    }
    gdn_request_set_loss(request, loss);
    return GDN_OK;
}

typedef struct {
    double found; /* the share of seeds that end in the global minimum's basin */
    double examples, judged;
} outcome;

static outcome compete(const gdn_trainer *like, double keep, int seeds) {
    outcome mean = {};
    for (int seed = 0; seed < seeds; seed++) {
        char spec[128];
        snprintf(spec, sizeof spec, "starts=%d spread=3 steps=20 rounds=7 keep=%g seed=%d", STARTS,
                 keep, seed);
        gdn_race *race;
        double w[2], examples, judged;
        CHECK(gdn_race_create(like, spec, &race));
        CHECK(gdn_race_run(race));
        CHECK(gdn_race_result(race, GDN_F64, 2, w));
        CHECK(gdn_race_get(race, "examples", &examples));
        CHECK(gdn_race_get(race, "judged", &judged));
        gdn_race_destroy(race);
        mean.found += (double)(fabs(w[0]) < 0.5 && fabs(w[1]) < 0.5) / seeds;
        mean.examples += examples / seeds;
        mean.judged += judged / seeds;
    }
    printf("%-12s %8.1f%% %18.0f %15.0f\n", keep < 1 ? "  race" : "  finish all", 100 * mean.found,
           mean.examples, mean.judged);
    return mean;
}

int main(int argc, char **argv) {
    const int seeds = argc > 1 ? (int)strtol(argv[1], nullptr, 10) : 100;
    EXPECT(seeds > 0);
    uint64_t state = 1;
    for (size_t i = 0; i < EXAMPLES; i++)
        for (size_t j = 0; j < 2; j++)
            tilt[i][j] = i % 2 ? -tilt[i - 1][j] : 3 * normal(&state);

    printf("%d seeds        found  example gradients  example losses\n", seeds);
    double steepness[] = {1, 0.1};
    for (double *c = steepness; c < steepness + COUNT(steepness); c++) {
        gdn_objective *objective;
        gdn_trainer *like;
        CHECK(gdn_objective_create(nullptr, "examples=256", GDN_F64, 2, ripples, c, nullptr,
                                   &objective));
        CHECK(gdn_trainer_create(nullptr, "batch=1", "sgd lr=0.08", objective, &like));
        printf("c = %g\n", *c);
        const outcome raced = compete(like, 0.5, seeds), finished = compete(like, 1, seeds);
        EXPECT(raced.examples + raced.judged < (finished.examples + finished.judged) / 4);
        EXPECT(*c < 1 || raced.found >= finished.found - 0.05);
        gdn_trainer_destroy(like);
        gdn_objective_destroy(objective);
    }
    return 0;
}
