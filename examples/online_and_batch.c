/* Online against batch descent on least squares, and then on ten copies of the same data. The
 * copies add nothing to the full gradient, so batch descent takes the same steps at ten times the
 * cost. Online descent does not notice them. */
#include "example.h"

enum { N = 10, EXAMPLES = 200, COPIES = 10 };

static double x[EXAMPLES][N], y[EXAMPLES];

static gdn_status least_squares(void *, gdn_request *request) {
    const double *w = gdn_request_weights(request);
    double *gradient = gdn_request_gradient(request), loss = 0;
    const size_t count = gdn_request_count(request);
    for (size_t i = 0; i < count; i++) {
        const size_t row = gdn_request_row(request, i) % EXAMPLES;
        double error = -y[row];
        for (int j = 0; j < N; j++)
            error += w[j] * x[row][j];
        loss += error * error / 2;
        for (int j = 0; gradient && j < N; j++)
            gradient[j] += error * x[row][j] / (double)count;
    }
    gdn_request_set_loss(request, loss / (double)count);
    return GDN_OK;
}

/* How many examples descent reads before the loss is under 0.01. */
static size_t cost(gdn_objective *objective, size_t examples, bool online, double lr) {
    gdn_optimizer *sgd;
    CHECK(gdn_optimizer_create(nullptr, "sgd", GDN_F64, N, &sgd));
    CHECK(gdn_optimizer_set(sgd, "lr", lr));
    double w[N] = {}, gradient[N], loss = INFINITY;
    size_t read = 0;
    for (; loss >= 0.01; read += online ? 1 : examples) {
        const size_t row = read % examples;
        CHECK(gdn_objective_evaluate(objective, online ? 1 : 0, online ? &row : nullptr, 0, GDN_F64,
                                     N, w, nullptr, gradient));
        CHECK(gdn_optimizer_step(sgd, GDN_F64, N, w, gradient));
        CHECK(gdn_objective_evaluate(objective, 0, nullptr, 0, GDN_F64, N, w, &loss, nullptr));
        EXPECT(read < 1000 * examples);
    }
    gdn_optimizer_destroy(sgd);
    return read;
}

/* Batch descent gets the best rate that there is: 2 over the sum of the extreme eigenvalues. */
static double best_batch_rate(gdn_objective *objective) {
    gdn_spectrum *spectrum;
    double largest, smallest;
    CHECK(gdn_spectrum_create(objective, nullptr, GDN_F64, N, (double[N]){}, &spectrum));
    CHECK(gdn_spectrum_get(spectrum, "largest", &largest));
    CHECK(gdn_spectrum_get(spectrum, "smallest", &smallest));
    gdn_spectrum_destroy(spectrum);
    return 2 / (largest + smallest);
}

int main() {
    uint64_t seed = 1;
    for (int i = 0; i < EXAMPLES; i++) {
        for (int j = 0; j < N; j++) {
            x[i][j] = normal(&seed) * (j + 3) / 10;
            y[i] += x[i][j];
        }
        y[i] += 0.05 * normal(&seed);
    }

    size_t online[2], batch[2];
    printf("examples read to reach a loss of 0.01\n%8s %8s %8s\n", "data", "online", "batch");
    for (int copied = 0; copied < 2; copied++) {
        const size_t examples = copied ? COPIES * EXAMPLES : EXAMPLES;
        char spec[32];
        snprintf(spec, sizeof spec, "examples=%zu", examples);
        gdn_objective *objective;
        CHECK(gdn_objective_create(nullptr, spec, GDN_F64, N, least_squares, nullptr, nullptr,
                                   &objective));
        online[copied] = cost(objective, examples, true, 0.05);
        batch[copied] = cost(objective, examples, false, best_batch_rate(objective));
        printf("%8zu %8zu %8zu\n", examples, online[copied], batch[copied]);
        gdn_objective_destroy(objective);
    }
    EXPECT(online[0] < batch[0] / 5);
    EXPECT(online[1] == online[0] && batch[1] == COPIES * batch[0]);
    return 0;
}
