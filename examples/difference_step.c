/* Hv from differences of the gradient, against the step r. A large r loses to truncation and a
 * small one to rounding, so the error is a V. The centred difference's V is far deeper than the
 * one-sided one's, and the step that gdn picks by itself is near its bottom. */
#include "example.h"

enum { N = 8, TERMS = 40, DECADES = 15 };

static double a[TERMS][N], w[N], v[N], exact[N];

static double dot(const double *x, const double *y) {
    double sum = 0;
    for (int j = 0; j < N; j++)
        sum += x[j] * y[j];
    return sum;
}

/* L = Σ exp(aᵢ·w), so Hv = Σ exp(aᵢ·w) (aᵢ·v) aᵢ. */
static gdn_status exponentials(void *, size_t n, const void *at, double *loss, void *out) {
    double *gradient = out;
    *loss = 0;
    for (size_t j = 0; j < n; j++)
        gradient[j] = 0;
    for (int i = 0; i < TERMS; i++) {
        const double term = exp(dot(a[i], at));
        *loss += term;
        for (size_t j = 0; j < n; j++)
            gradient[j] += term * a[i][j];
    }
    return GDN_OK;
}

static double relative_error(const double *hv) {
    double gap[N];
    for (int j = 0; j < N; j++)
        gap[j] = hv[j] - exact[j];
    return sqrt(dot(gap, gap) / dot(exact, exact));
}

/* The error of (g(w + ahead·v) − g(w + behind·v)) / (ahead − behind). */
static double difference_error(gdn_objective *objective, double ahead, double behind) {
    double gradients[2][N], hv[N];
    for (int side = 0; side < 2; side++) {
        double shifted[N];
        for (int j = 0; j < N; j++)
            shifted[j] = w[j] + (side ? ahead : behind) * v[j];
        CHECK(gdn_objective_evaluate(objective, 0, nullptr, 0, GDN_F64, N, shifted, nullptr,
                                     gradients[side]));
    }
    for (int j = 0; j < N; j++)
        hv[j] = (gradients[1][j] - gradients[0][j]) / (ahead - behind);
    return relative_error(hv);
}

static void make_problem() {
    uint64_t seed = 1;
    for (int j = 0; j < N; j++) {
        w[j] = normal(&seed);
        v[j] = normal(&seed);
        for (int i = 0; i < TERMS; i++)
            a[i][j] = normal(&seed) / 3;
    }
    for (int i = 0; i < TERMS; i++)
        for (int j = 0; j < N; j++)
            exact[j] += exp(dot(a[i], w)) * dot(a[i], v) * a[i][j];
}

int main() {
    make_problem();
    gdn_objective *objective;
    CHECK(gdn_objective_create_function(nullptr, nullptr, GDN_F64, N, exponentials, nullptr,
                                        nullptr, &objective));

    double centred[DECADES], best_centred = INFINITY, best_one_sided = INFINITY;
    printf("      r  one-sided    centred\n");
    for (int decade = 0; decade < DECADES; decade++) {
        const double r = pow(10, -decade), one_sided = difference_error(objective, r, 0);
        centred[decade] = difference_error(objective, r, -r);
        best_centred = fmin(best_centred, centred[decade]);
        best_one_sided = fmin(best_one_sided, one_sided);
        printf("%7.0e  %9.1e  %9.1e  %*s\n", r, one_sided, centred[decade],
               (int)(2 * (13 + log10(centred[decade]))), "*");
    }

    double gradient[N], hv[N];
    CHECK(gdn_objective_hv(objective, 0, nullptr, 0, GDN_CURVATURE_HESSIAN, GDN_F64, N, w, v,
                           nullptr, gradient, hv));
    printf("  gdn's             %9.1e\n", relative_error(hv));
    EXPECT(centred[0] > 1e6 * best_centred && centred[DECADES - 1] > 1e6 * best_centred);
    EXPECT(best_centred < best_one_sided / 100);
    EXPECT(relative_error(hv) < 10 * best_centred);
    gdn_objective_destroy(objective);
    return 0;
}
