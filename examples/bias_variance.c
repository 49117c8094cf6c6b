/* Test error = bias² + variance + noise, on a population that is known: y = sin 2x plus Gaussian
 * noise. A small network is fitted to many separate training sets, alone and as a bag. Bagging
 * averages away part of the variance, and can do nothing about the noise. */
#include "example.h"

enum { SETS = 24, TRAINING = 30, TEST = 200 };
static constexpr double noise_deviation = 0.5;
static uint64_t state = 1;

/* Sums over the training sets. */
typedef struct {
    double sum[TEST], sum2[TEST], error;
} tally;

/* Counts one fit's predictions, and tests them on fresh labels. */
static void count(tally *self, const double *x, const double *predicted) {
    for (size_t i = 0; i < TEST; i++) {
        const double miss = predicted[i] - sin(2 * x[i]) - noise_deviation * normal(&state);
        self->error += miss * miss / (SETS * TEST);
        self->sum[i] += predicted[i];
        self->sum2[i] += predicted[i] * predicted[i];
    }
}

/* Draws a training set, fits it both ways, and returns the bag's out-of-bag error. */
static double fit(int set, const gdn_dataset *test, double *alone, double *bagged) {
    double x[TRAINING], y[TRAINING], out_of_bag;
    for (size_t i = 0; i < TRAINING; i++) {
        x[i] = 6 * uniform(&state) - 3;
        y[i] = sin(2 * x[i]) + noise_deviation * normal(&state);
    }
    gdn_dataset *data;
    gdn_model *model;
    gdn_objective *objective;
    gdn_trainer *trainer;
    gdn_ensemble *bag;
    char spec[64];
    snprintf(spec, sizeof spec, "mlp hidden=32,32 seed=%d", set);
    CHECK(gdn_dataset_create_dense(nullptr, GDN_F64, TRAINING, 1, x, &data));
    CHECK(gdn_dataset_set_targets(data, GDN_F64, TRAINING, 1, y));
    CHECK(gdn_model_create(nullptr, spec, data, &model));
    CHECK(gdn_model_objective(model, data, &objective));
    CHECK(gdn_trainer_create(nullptr, "batch=full epochs=100", "lbfgs", objective, &trainer));

    snprintf(spec, sizeof spec, "bag members=20 seed=%d", set);
    CHECK(gdn_ensemble_create(trainer, spec, &bag));
    CHECK(gdn_ensemble_predict(bag, model, test, GDN_F64, TEST, bagged));
    CHECK(gdn_ensemble_score_held_out(bag, model, data, "mse", &out_of_bag));

    gdn_stop stop;
    CHECK(gdn_trainer_run(trainer, nullptr, nullptr, &stop));
    CHECK(gdn_trainer_update_model(trainer, model));
    CHECK(gdn_model_predict(model, test, GDN_F64, TEST, alone));

    gdn_ensemble_destroy(bag);
    gdn_trainer_destroy(trainer);
    gdn_objective_destroy(objective);
    gdn_model_destroy(model);
    gdn_dataset_destroy(data);
    return out_of_bag;
}

/* Prints a row, checks that its parts add up to the measured error, and returns the variance. */
static double report(const char *name, const tally *self, const double *x) {
    const double noise = noise_deviation * noise_deviation;
    double bias2 = 0, variance = 0;
    for (size_t i = 0; i < TEST; i++) {
        const double mean = self->sum[i] / SETS;
        const double spread = (self->sum2[i] - SETS * mean * mean) / (SETS - 1);
        variance += spread / TEST;
        bias2 +=
            (pow(mean - sin(2 * x[i]), 2) - spread / SETS) / TEST; /* less the mean's own noise */
    }
    printf("%-8s %7.3f %9.3f %6.3f %6.3f %11.3f\n", name, bias2, variance, noise,
           bias2 + variance + noise, self->error);
    EXPECT(fabs(bias2 + variance + noise - self->error) < 0.06 * self->error);
    return variance;
}

int main() {
    double x[TEST], predicted[2][TEST], out_of_bag = 0;
    for (size_t i = 0; i < TEST; i++)
        x[i] = 6 * ((double)i + 0.5) / TEST - 3;
    gdn_dataset *test;
    CHECK(gdn_dataset_create_dense(nullptr, GDN_F64, TEST, 1, x, &test));
    static tally alone, bagged;
    for (int set = 0; set < SETS; set++) {
        out_of_bag += fit(set, test, predicted[0], predicted[1]) / SETS;
        count(&alone, x, predicted[0]);
        count(&bagged, x, predicted[1]);
    }
    gdn_dataset_destroy(test);

    printf("           bias²  variance  noise    sum  test error\n");
    const double variance = report("one fit", &alone, x);
    EXPECT(report("bagged", &bagged, x) < variance);
    printf("The out-of-bag error, which needs no test data, was %.3f.\n", out_of_bag);
    return 0;
}
