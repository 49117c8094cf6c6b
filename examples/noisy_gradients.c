/* CG loses its way on noisy gradients, and SMD does not. CG's line search and its conjugate
 * directions both take each evaluation for the truth. Given a fresh mini-batch each time, it soon
 * meets a lucky one that no later batch can beat, and stops far from the minimum. SMD takes the
 * same batches in its stride.
 *
 * The trainer refuses to run a solver on mini-batches, so this drives it by ask and tell. */
#include "example.h"

enum { N = 20, EXAMPLES = 2000, BATCH = 8, BATCHES = 4000 };

static double x[EXAMPLES][N], y[EXAMPLES];

static gdn_status logistic(void *, gdn_request *request) {
    const double *w = gdn_request_weights(request);
    const size_t count = gdn_request_count(request);
    double loss = 0, *gradient = gdn_request_gradient(request);
    for (size_t i = 0; i < count; i++) {
        const size_t row = gdn_request_row(request, i);
        double margin = 0;
        for (int j = 0; j < N; j++)
            margin += y[row] * x[row][j] * w[j];
        loss += fmax(-margin, 0) + log1p(exp(-fabs(margin)));
        const double slope = -y[row] / (1 + exp(margin)) / (double)count;
        for (int j = 0; gradient && j < N; j++)
            gradient[j] += slope * x[row][j];
    }
    gdn_request_set_loss(request, loss / (double)count);
    return GDN_OK;
}

static void draw_batch(uint64_t *seed, size_t rows[BATCH]) {
    for (int i = 0; i < BATCH; i++)
        rows[i] = (size_t)(uniform(seed) * EXAMPLES);
}

static double report(const char *title, gdn_objective *objective, const double *w) {
    double loss;
    CHECK(gdn_objective_evaluate(objective, 0, nullptr, 0, GDN_F64, N, w, &loss, nullptr));
    printf("%-24s %.4f\n", title, loss);
    return loss;
}

static void exact_cg(gdn_objective *objective, double *w) {
    gdn_solver *cg;
    gdn_stop stop;
    CHECK(gdn_solver_create(nullptr, "cg", GDN_F64, N, &cg));
    CHECK(gdn_solver_minimize(cg, objective, nullptr, nullptr, &stop));
    CHECK(gdn_solver_result(cg, GDN_F64, N, w));
    gdn_solver_destroy(cg);
}

/* Whenever CG stops it starts again from its result, so it gets as many batches as SMD. */
static void noisy_cg(gdn_objective *objective, double *w) {
    gdn_solver *cg;
    CHECK(gdn_solver_create(nullptr, "cg", GDN_F64, N, &cg));
    uint64_t seed = 2;
    for (int batch = 0; batch < BATCHES; batch++) {
        size_t rows[BATCH];
        double loss, gradient[N];
        gdn_stop stop;
        draw_batch(&seed, rows);
        CHECK(gdn_solver_ask(cg, GDN_F64, N, w));
        CHECK(gdn_objective_evaluate(objective, BATCH, rows, 0, GDN_F64, N, w, &loss, gradient));
        CHECK(gdn_solver_tell(cg, loss, GDN_F64, N, gradient, &stop));
        CHECK(gdn_solver_result(cg, GDN_F64, N, w));
        if (stop != GDN_RUNNING)
            CHECK(gdn_solver_start(cg, GDN_F64, N, w));
    }
    gdn_solver_destroy(cg);
}

static void noisy_smd(gdn_objective *objective, double *w) {
    gdn_optimizer *smd;
    CHECK(gdn_optimizer_create(nullptr, "smd", GDN_F64, N, &smd));
    uint64_t seed = 2;
    for (int batch = 0; batch < BATCHES; batch++) {
        size_t rows[BATCH];
        double v[N], gradient[N], hv[N];
        draw_batch(&seed, rows);
        CHECK(gdn_optimizer_direction(smd, GDN_F64, N, v));
        CHECK(gdn_objective_hv(objective, BATCH, rows, 0, GDN_CURVATURE_DEFAULT, GDN_F64, N, w, v,
                               nullptr, gradient, hv));
        CHECK(gdn_optimizer_step_hv(smd, GDN_F64, N, w, gradient, hv));
    }
    gdn_optimizer_destroy(smd);
}

int main() {
    uint64_t seed = 1;
    for (int i = 0; i < EXAMPLES; i++) {
        double score = 0;
        for (int j = 0; j < N; j++) {
            x[i][j] = normal(&seed) * (j + 2) / N;
            score += x[i][j];
        }
        y[i] = uniform(&seed) < 1 / (1 + exp(-score)) ? 1 : -1;
    }
    gdn_objective *objective;
    CHECK(gdn_objective_create(nullptr, "examples=2000", GDN_F64, N, logistic, nullptr, nullptr,
                               &objective));

    double exact[N], cg[N], smd[N] = {};
    printf("loss on all the data\n");
    const double start = report("at the start", objective, smd);
    exact_cg(objective, exact);
    noisy_cg(objective, cg);
    noisy_smd(objective, smd);
    const double minimum = report("CG on the full batch", objective, exact);
    const double cg_gap = report("CG on batches of 8", objective, cg) - minimum;
    const double smd_gap = report("SMD on the same batches", objective, smd) - minimum;
    EXPECT(smd_gap < (start - minimum) / 5);
    EXPECT(cg_gap > 3 * smd_gap);
    gdn_objective_destroy(objective);
    return 0;
}
