/* Waves of 32 samples differ only in their phase. A denoising autoencoder with a code of two units
 * learns that: it cleans waves that it has never seen, and its code goes once round a loop as the
 * phase goes round the circle. */
#include "example.h"

enum { ROWS = 512, FRESH = 100, SAMPLES = 32, CODE = 2 };

static constexpr double TURN = 6.283185307179586;
static constexpr double NOISE = 0.3;

static gdn_dataset *waves(size_t rows, double noise, float *x) {
    uint64_t state = 1;
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < SAMPLES; i++)
            x[row * SAMPLES + i] =
                (float)(sin(TURN * ((double)i / SAMPLES + (double)row / (double)rows)) +
                        noise * normal(&state));
    gdn_dataset *data;
    CHECK(gdn_dataset_create_dense(nullptr, GDN_F32, rows, SAMPLES, x, &data));
    return data;
}

static void train(gdn_model *model, gdn_dataset *data) {
    gdn_objective *objective;
    gdn_trainer *trainer;
    CHECK(gdn_model_objective(model, data, &objective));
    CHECK(gdn_trainer_create(nullptr, "epochs=100 batch=32", "adam lr=3e-3", objective, &trainer));
    CHECK(gdn_trainer_run(trainer, nullptr, nullptr, nullptr));
    CHECK(gdn_trainer_update_model(trainer, model));
    gdn_trainer_destroy(trainer);
    gdn_objective_destroy(objective);
}

/* How many times the codes circle the origin, either way. */
static double turns_of(float code[FRESH][CODE]) {
    double angle = 0;
    for (size_t row = 0; row < FRESH; row++) {
        const float *from = code[row], *to = code[(row + 1) % FRESH];
        angle += atan2f(from[0] * to[1] - from[1] * to[0], from[0] * to[0] + from[1] * to[1]);
    }
    return fabs(angle) / TURN;
}

int main() {
    static float x[ROWS * SAMPLES], clean[FRESH * SAMPLES], noisy[FRESH * SAMPLES],
        cleaned[FRESH * SAMPLES], code[FRESH][CODE];
    gdn_dataset *training = waves(ROWS, 0, x);
    gdn_dataset *fresh = waves(FRESH, 0, clean), *damaged = waves(FRESH, NOISE, noisy);
    gdn_model *model;
    CHECK(gdn_model_create(nullptr, "autoencoder hidden=16,2 activation=tanh input_noise=0.3",
                           training, &model));
    train(model, training);

    CHECK(gdn_model_predict(model, damaged, GDN_F32, COUNT(cleaned), cleaned));
    double error = 0;
    for (size_t i = 0; i < FRESH * (size_t)SAMPLES; i++)
        error += pow(cleaned[i] - clean[i], 2) / (FRESH * SAMPLES);
    printf("noise in %.3f, noise out %.3f\n", NOISE, sqrt(error));
    EXPECT(sqrt(error) < NOISE / 3);

    /* The layers are 16, 2, 16 and 32 wide, so the code is the second. */
    CHECK(gdn_model_activations(model, fresh, 2, GDN_F32, FRESH * (size_t)CODE, code));
    printf("the code makes %.2f turns as the phase makes one\n", turns_of(code));
    EXPECT(fabs(turns_of(code) - 1) < 0.01);

    gdn_model_destroy(model);
    gdn_dataset_destroy(damaged);
    gdn_dataset_destroy(fresh);
    gdn_dataset_destroy(training);
}
