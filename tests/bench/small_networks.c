/* link: -lfloatfann */
/* usage: small_networks WIDTH
 *
 * The seconds that a step of online training and a one-row prediction take in gdn and in FANN, on a
 * network of WIDTH inputs, two tanh layers of that width and four linear outputs. Both start from
 * the same weights and see the same rows in the same order. */
#include "../../examples/example.h"

#include <floatfann.h>
#include <time.h>

enum { ROWS = 4096, OUTPUTS = 4, ROUNDS = 8 };

typedef struct {
    size_t width;
    double epochs;
    float *x, *y;
    gdn_model *model;
    gdn_trainer *trainer;
    struct fann *fann;
    double sum; /* of the squares of the latest predictions */
} contest;

static void gdn_epoch(contest *c) {
    CHECK(gdn_trainer_set(c->trainer, "epochs", ++c->epochs));
    CHECK(gdn_trainer_run(c->trainer, nullptr, nullptr, nullptr));
}

static void fann_epoch(contest *c) {
    for (size_t row = 0; row < ROWS; row++)
        fann_train(c->fann, c->x + row * c->width, c->y + row * OUTPUTS);
}

static void gdn_rows(contest *c) {
    c->sum = 0;
    for (size_t row = 0; row < ROWS; row++) {
        float y[OUTPUTS];
        CHECK(
            gdn_model_predict_row(c->model, GDN_F32, c->width, c->x + row * c->width, OUTPUTS, y));
        c->sum += y[0] * y[0];
    }
}

static void fann_rows(contest *c) {
    c->sum = 0;
    for (size_t row = 0; row < ROWS; row++) {
        const float *y = fann_run(c->fann, c->x + row * c->width);
        c->sum += y[0] * y[0];
    }
}

static void report(const char *name, void (*work)(contest *), contest *c) {
    double best = HUGE_VAL;
    for (int round = 0; round < ROUNDS; round++) {
        const clock_t start = clock();
        work(c);
        best = fmin(best, (double)(clock() - start) / CLOCKS_PER_SEC / ROWS);
    }
    printf("%s %.6g\n", name, best);
}

/* FANN keeps each unit's weights together, with its bias last. */
static struct fann *fann_like(gdn_model *model, size_t width) {
    const unsigned sizes[] = {width, width, width, OUTPUTS};
    struct fann *fann = fann_create_standard_array(COUNT(sizes), sizes);
    EXPECT(fann);
    fann_set_activation_function_hidden(fann, FANN_SIGMOID_SYMMETRIC);
    fann_set_activation_function_output(fann, FANN_LINEAR);
    fann_set_activation_steepness_hidden(fann, 1);
    fann_set_activation_steepness_output(fann, 1);
    fann_set_train_error_function(fann, FANN_ERRORFUNC_LINEAR);
    fann_set_learning_rate(fann, 1e-3F);
    void *weights;
    CHECK(gdn_model_weights(model, GDN_F32, fann->total_connections, &weights));
    const float *from = weights;
    float *to = fann->weights;
    for (size_t layer = 1; layer < COUNT(sizes); from += (width + 1) * sizes[layer++])
        for (size_t unit = 0; unit < sizes[layer]; unit++)
            for (size_t input = 0; input <= width; input++)
                *to++ = from[input * sizes[layer] + unit];
    return fann;
}

int main(int count, char **arguments) {
    EXPECT(count == 2);
    contest c = {.width = strtoul(arguments[1], nullptr, 10)};
    EXPECT(c.width >= OUTPUTS);
    c.x = calloc(ROWS * c.width, sizeof *c.x);
    c.y = calloc((size_t)ROWS * OUTPUTS, sizeof *c.y);
    EXPECT(c.x && c.y);
    uint64_t state = 1;
    for (size_t i = 0; i < ROWS * c.width; i++)
        c.x[i] = (float)(2 * uniform(&state) - 1);
    for (size_t i = 0; i < (size_t)ROWS * OUTPUTS; i++)
        c.y[i] = sinf(2 * c.x[i / OUTPUTS * c.width + i % OUTPUTS]);

    char spec[96];
    snprintf(spec, sizeof spec, "mlp hidden=%zu,%zu activation=tanh", c.width, c.width);
    gdn_dataset *data;
    gdn_objective *objective;
    CHECK(gdn_dataset_create_dense(nullptr, GDN_F32, ROWS, c.width, c.x, &data));
    CHECK(gdn_dataset_set_targets(data, GDN_F32, ROWS, OUTPUTS, c.y));
    CHECK(gdn_model_create(nullptr, spec, data, &c.model));
    CHECK(gdn_model_objective(c.model, data, &objective));
    CHECK(gdn_trainer_create(nullptr, "batch=1 order=sequential", "sgd lr=1e-3", objective,
                             &c.trainer));
    c.fann = fann_like(c.model, c.width);

    report("gdn_step", gdn_epoch, &c);
    report("fann_step", fann_epoch, &c);
    CHECK(gdn_trainer_update_model(c.trainer, c.model));
    report("gdn_row", gdn_rows, &c);
    printf("gdn_sum %.9g\n", c.sum);
    report("fann_row", fann_rows, &c);
    printf("fann_sum %.9g\n", c.sum);

    fann_destroy(c.fann);
    gdn_trainer_destroy(c.trainer);
    gdn_objective_destroy(objective);
    gdn_model_destroy(c.model);
    gdn_dataset_destroy(data);
    free(c.x);
    free(c.y);
    return 0;
}
