/* Does gradient noise make a hidden layer forget its input, and does that help it generalise?
 *
 * The input X is 10 bits, and the label Y a fixed function of them. A tanh network trains on some
 * of the 1,024 patterns, once with small batches and once with the full batch. Its last hidden
 * layer T is binned, and its mutual information with X and Y is counted over all the patterns.
 * Binned information depends on the bins, so read the trend and not the level. */
#include "example.h"

#include <string.h>

enum { BITS = 10, PATTERNS = 1 << BITS, TRAINING = 256, UNITS = 4, BINS = 8, CHECKS = 6 };
enum { CELLS = BINS * BINS * BINS * BINS };
static const int checked_steps[CHECKS] = {0, 30, 100, 300, 1000, 4000};

static float x[PATTERNS][BITS]; /* shuffled, so that the first TRAINING are a fair sample */
static int32_t y[PATTERNS];

static void make_patterns() {
    uint64_t state = 3;
    double a[BITS], b[BITS];
    for (size_t j = 0; j < BITS; j++) {
        a[j] = normal(&state);
        b[j] = normal(&state);
    }
    for (size_t p = 0; p < PATTERNS; p++) {
        const size_t slot = (size_t)(uniform(&state) * (double)(p + 1));
        memmove(x[p], x[slot], sizeof x[p]);
        y[p] = y[slot];
        double along_a = 0, along_b = 0;
        for (size_t j = 0; j < BITS; j++) {
            x[slot][j] = p >> j & 1 ? 1 : -1;
            along_a += a[j] * x[slot][j];
            along_b += b[j] * x[slot][j];
        }
        y[slot] = fabs(along_a) + along_b > 2;
    }
}

static gdn_dataset *patterns(size_t first, size_t count) {
    gdn_dataset *data;
    CHECK(gdn_dataset_create_dense(nullptr, GDN_F32, count, BITS, x[first], &data));
    CHECK(gdn_dataset_set_labels(data, 2, count, y + first));
    return data;
}

static double entropy_term(int count) {
    return count ? -log2((double)count / PATTERNS) * count / PATTERNS : 0;
}

typedef struct {
    double input, label, label_entropy, test_error;
} finding;

/* T is a function of X, so I(X;T) = H(T). And I(T;Y) = H(T) + H(Y) − H(T,Y). */
static finding count_information(const gdn_model *model, const gdn_dataset *all) {
    static float t[PATTERNS][UNITS];
    static int counts[CELLS][2];
    CHECK(gdn_model_activations(model, all, 2, GDN_F32, PATTERNS * UNITS, t));
    memset(counts, 0, sizeof counts);
    int positives = 0;
    for (size_t p = 0; p < PATTERNS; p++) {
        size_t cell = 0;
        for (size_t u = 0; u < UNITS; u++)
            cell = cell * BINS + (size_t)fmin(BINS - 1, (t[p][u] + 1.0) / 2 * BINS);
        counts[cell][y[p]]++;
        positives += y[p];
    }
    finding found = {.label_entropy = entropy_term(positives) + entropy_term(PATTERNS - positives)};
    double joint = 0;
    for (size_t cell = 0; cell < CELLS; cell++) {
        found.input += entropy_term(counts[cell][0] + counts[cell][1]);
        joint += entropy_term(counts[cell][0]) + entropy_term(counts[cell][1]);
    }
    found.label = found.input + found.label_entropy - joint;
    return found;
}

static void train(const char *spec, finding *trace) {
    gdn_dataset *all = patterns(0, PATTERNS), *training = patterns(0, TRAINING);
    gdn_dataset *test = patterns(TRAINING, PATTERNS - TRAINING);
    gdn_model *model;
    gdn_objective *objective;
    gdn_trainer *trainer;
    CHECK(gdn_model_create(nullptr, "mlp hidden=16,4 activation=tanh seed=1", training, &model));
    CHECK(gdn_model_objective(model, training, &objective));
    CHECK(gdn_trainer_create(nullptr, spec, "sgd lr=0.2", objective, &trainer));
    for (int check = 0, step = 0, stop; check < CHECKS; check++) {
        for (; step < checked_steps[check]; step++)
            CHECK(gdn_trainer_step(trainer, &stop));
        double accuracy;
        CHECK(gdn_trainer_update_model(trainer, model));
        CHECK(gdn_model_score(model, test, "accuracy", &accuracy));
        trace[check] = count_information(model, all);
        trace[check].test_error = 1 - accuracy;
    }
    gdn_trainer_destroy(trainer);
    gdn_objective_destroy(objective);
    gdn_model_destroy(model);
    gdn_dataset_destroy(all);
    gdn_dataset_destroy(training);
    gdn_dataset_destroy(test);
}

/* How many bits about the input the layer has shed since it held the most. */
static double compression(const finding *trace) {
    double most = 0;
    for (int check = 0; check < CHECKS; check++) {
        EXPECT(trace[check].label <= fmin(trace[check].input, trace[check].label_entropy) + 1e-9);
        most = fmax(most, trace[check].input);
    }
    EXPECT(trace[CHECKS - 1].test_error < trace[0].test_error / 2);
    return most - trace[CHECKS - 1].input;
}

int main() {
    make_patterns();
    finding small[CHECKS], full[CHECKS];
    train("batch=8 epochs=100000 seed=1", small);
    train("batch=full epochs=100000", full);

    printf("%6s %-29s %s\n", "", " batches of 8", " the full batch");
    printf("  step  I(X;T)  I(T;Y)  test error    I(X;T)  I(T;Y)  test error\n");
    for (int c = 0; c < CHECKS; c++)
        printf("%6d %7.2f %7.2f %10.1f%% %9.2f %7.2f %10.1f%%\n", checked_steps[c], small[c].input,
               small[c].label, 100 * small[c].test_error, full[c].input, full[c].label,
               100 * full[c].test_error);

    const double shed_small = compression(small), shed_full = compression(full);
    const double error_small = small[CHECKS - 1].test_error,
                 error_full = full[CHECKS - 1].test_error;
    const double margin = 2 * sqrt((error_small + error_full) / (PATTERNS - TRAINING));
    printf("The layer shed %.1f bits of its input with small batches, and %.1f with no sampling "
           "noise at all.\n",
           shed_small, shed_full);
    printf("On this one problem and seed, %s.\n",
           fabs(error_small - error_full) < margin ? "the test errors are too close to tell apart"
           : error_small < error_full              ? "small batches generalised better"
                                                   : "the full batch generalised better");
    return 0;
}
