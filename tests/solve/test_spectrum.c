#include "support/cloud.h"
#include "support/models.h"

/* ½ wᵀ Q diag(values) Q w, where Q is the reflection in the plane across (1, ..., 1). */
typedef struct {
    gdn_dtype dtype;
    size_t n;
    const double *values;
    double *work;
} quadratic;

static void reflect(size_t n, double *x) {
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += x[i];
    for (size_t i = 0; i < n; i++)
        x[i] -= 2 * sum / (double)n;
}

/* The gradient at w is also Hw. */
static gdn_status multiply(void *user, size_t n, const void *w, double *loss, void *gradient) {
    const quadratic *q = user;
    for (size_t i = 0; i < n; i++)
        q->work[i] = at(q->dtype, w, i);
    reflect(n, q->work);
    *loss = 0;
    for (size_t i = 0; i < n; i++) {
        *loss += q->values[i] * q->work[i] * q->work[i] / 2;
        q->work[i] *= q->values[i];
    }
    reflect(n, q->work);
    for (size_t i = 0; i < n; i++)
        put(q->dtype, gradient, i, q->work[i]);
    return GDN_OK;
}

static quadratic new_quadratic(gdn_dtype dtype, size_t n, const double *values) {
    return (quadratic){dtype, n, values, new_zeros(GDN_F64, n)};
}

static gdn_status measure(gdn_context *context, const char *spec, quadratic *q,
                          gdn_spectrum **spectrum) {
    gdn_objective *objective;
    OK(gdn_objective_create_function(context, nullptr, q->dtype, q->n, multiply, q, nullptr,
                                     &objective));
    const gdn_status status =
        gdn_spectrum_create(objective, spec, q->dtype, q->n, new_zeros(q->dtype, q->n), spectrum);
    gdn_objective_destroy(objective);
    return status;
}

/* The values are those expected, the vectors orthonormal, and the residuals as reported. */
static void check_pairs(const gdn_spectrum *spectrum, quadratic *q, size_t count,
                        const double *expected, double tolerance) {
    HOLDS(GET(spectrum, spectrum, "count") == count);
    void *vectors[8], *hv = new_zeros(q->dtype, q->n);
    for (size_t k = 0; k < count; k++) {
        double value, residual, loss, square = 0;
        vectors[k] = new_zeros(q->dtype, q->n);
        OK(gdn_spectrum_pair(spectrum, k, &value, &residual, q->dtype, q->n, vectors[k]));
        NEAR(value, expected[k], tolerance + residual);
        OK(multiply(q, q->n, vectors[k], &loss, hv));
        for (size_t i = 0; i < q->n; i++)
            square += pow(at(q->dtype, hv, i) - value * at(q->dtype, vectors[k], i), 2);
        NEAR(residual, sqrt(square), tolerance);
        for (size_t other = 0; other <= k; other++) {
            double dot = 0;
            for (size_t i = 0; i < q->n; i++)
                dot += at(q->dtype, vectors[k], i) * at(q->dtype, vectors[other], i);
            NEAR(dot, other == k, tolerance);
        }
    }
}

static const double *even_steps(size_t n, double first, double step) {
    double *values = new_zeros(GDN_F64, n);
    for (size_t i = 0; i < n; i++)
        values[i] = first + step * (double)i;
    return values;
}

LOOP_TEST(both_ends_of_an_even_spectrum_are_found_across_restarts, variant_count()) {
    const variant v = variant_at(_i);
    quadratic q = new_quadratic(v.dtype, 101, even_steps(101, -2, 0.1));
    gdn_spectrum *spectrum;
    OK(measure(v.context, "top=2 bottom=1 basis=6", &q, &spectrum));
    HOLDS(GET(spectrum, spectrum, "stop") == GDN_STOP_CONVERGED);
    HOLDS(GET(spectrum, spectrum, "products_used") > 18);
    check_pairs(spectrum, &q, 3, (double[]){8, 7.9, -2}, 400 * v.epsilon);
    const double tolerance = v.dtype == GDN_F32 ? 1e-4 : 1e-9;
    NEAR(GET(spectrum, spectrum, "largest"), 8, tolerance);
    NEAR(GET(spectrum, spectrum, "smallest"), -2, tolerance);
    NEAR(GET(spectrum, spectrum, "max_lr"), 0.25, tolerance);
    gdn_spectrum_destroy(spectrum);
}

LOOP_TEST(a_repeated_eigenvalue_is_found_as_often_as_it_occurs, 2) {
    enum { N = 1500 };
    double *values = new_zeros(GDN_F64, N);
    values[3] = values[700] = values[1499] = 5;
    values[9] = 1;
    quadratic q = new_quadratic(_i ? GDN_F32 : GDN_F64, N, values);
    gdn_spectrum *spectrum;
    OK(measure(nullptr, "top=5 bottom=0", &q, &spectrum));
    HOLDS(GET(spectrum, spectrum, "stop") == GDN_STOP_CONVERGED);
    check_pairs(spectrum, &q, 5, (double[]){5, 5, 5, 1, 0}, _i ? 1e-4 : 1e-12);
    FAILS(gdn_spectrum_get(spectrum, "smallest", values), GDN_E_UNDEFINED, "bottom=0");
    gdn_spectrum_destroy(spectrum);
}

TEST(one_eigenvalue_that_stands_out_of_many_is_not_missed) {
    double *values = new_copy(GDN_F64, 20000, even_steps(20000, 1, 0));
    values[77] = 2;
    quadratic q = new_quadratic(GDN_F64, 20000, values);
    gdn_spectrum *spectrum;
    OK(measure(nullptr, "bottom=0 tolerance=0.1", &q, &spectrum));
    NEAR(GET(spectrum, spectrum, "largest"), 2, 1e-9);
    gdn_spectrum_destroy(spectrum);
}

LOOP_TEST(a_small_matrix_gives_all_that_it_has, 4) {
    const size_t n = (size_t)_i + 1;
    const double *values = even_steps(n, 0, -1);
    quadratic q = new_quadratic(GDN_F64, n, values);
    gdn_spectrum *spectrum;
    OK(measure(nullptr, "top=2 bottom=2 tolerance=0", &q, &spectrum));
    HOLDS(GET(spectrum, spectrum, "stop") == GDN_STOP_CONVERGED);
    check_pairs(spectrum, &q, n, values, 1e-12);
    HOLDS(GET(spectrum, spectrum, "max_lr") > 1e12);
    gdn_spectrum_destroy(spectrum);
}

TEST(running_out_of_products_is_reported_with_honest_residuals) {
    quadratic q = new_quadratic(GDN_F64, 500, even_steps(500, 0, 0.002));
    gdn_spectrum *spectrum;
    OK(measure(nullptr, "products=9", &q, &spectrum));
    HOLDS(GET(spectrum, spectrum, "stop") == GDN_STOP_LIMIT);
    HOLDS(GET(spectrum, spectrum, "products_used") == 9);
    check_pairs(spectrum, &q, 2, (double[]){0.998, 0}, 1e-12);
    gdn_spectrum_destroy(spectrum);
}

TEST(a_sample_costs_only_its_rows) {
    cloud *points = new_cloud(GDN_F64, 200, 5, 1);
    gdn_objective *objective = cloud_objective(nullptr, points, "");
    gdn_spectrum *spectrum;
    OK(gdn_spectrum_create(objective, "rows=10", GDN_F64, 5, points->x, &spectrum));
    double largest = 0;
    for (size_t i = 0; i < 5; i++)
        largest = fmax(largest, points->h[i]);
    NEAR(GET(spectrum, spectrum, "largest"), largest, 1e-8);
    HOLDS(points->evaluated <= 5 * 3 * 10); /* a product by differences is three evaluations */
    gdn_spectrum_destroy(spectrum);
    gdn_objective_destroy(objective);
}

TEST(descent_on_least_squares_is_stable_up_to_max_lr_and_no_further) {
    model_case m = open_model_case(nullptr, GDN_F64, (model_shape){"linear", 30, 6, .outputs = 1});
    gdn_spectrum *spectrum;
    OK(gdn_spectrum_create(m.objective, nullptr, GDN_F64, m.n, m.w, &spectrum));
    for (int over = 0; over <= 1; over++) {
        const double lr = GET(spectrum, spectrum, "max_lr") * (over ? 1.02 : 0.98);
        double *w = new_copy(GDN_F64, m.n, m.w), *g = new_zeros(GDN_F64, m.n), loss = 0;
        for (int step = 0; step < 500; step++) {
            OK(gdn_objective_evaluate(m.objective, 0, nullptr, 0, GDN_F64, m.n, w, &loss, g));
            for (size_t i = 0; i < m.n; i++)
                w[i] -= lr * g[i];
        }
        HOLDS(over ? loss > 1e6 : loss < 10);
    }
    gdn_spectrum_destroy(spectrum);
    close_model_case(&m);
}

LOOP_TEST(a_networks_hessian_curves_down_but_its_gauss_newton_matrix_does_not, 2) {
    model_case m = open_model_case(
        nullptr, GDN_F64, (model_shape){"mlp hidden=4 activation=tanh", 30, 3, .classes = 3});
    gdn_spectrum *spectrum;
    OK(gdn_spectrum_create(m.objective, _i ? "curvature=gauss_newton" : "", GDN_F64, m.n, m.w,
                           &spectrum));
    const double smallest = GET(spectrum, spectrum, "smallest");
    HOLDS(_i ? smallest > -1e-12 : smallest < -1e-3);
    gdn_spectrum_destroy(spectrum);
    close_model_case(&m);
}

TEST(bad_requests_for_a_spectrum_are_refused) {
    double values[] = {1, 2}, value;
    quadratic q = new_quadratic(GDN_F64, 2, values);
    gdn_spectrum *spectrum;
    FAILS(measure(nullptr, "top=0 bottom=0", &q, &spectrum), GDN_E_ARGUMENT, "top + bottom");
    FAILS(measure(nullptr, "products=1", &q, &spectrum), GDN_E_ARGUMENT, "products");
    FAILS(measure(nullptr, "curvature=gauss_newton", &q, &spectrum), GDN_E_ARGUMENT,
          "Gauss-Newton");
    OK(measure(nullptr, "top=0", &q, &spectrum));
    NEAR(GET(spectrum, spectrum, "smallest"), 1, 1e-12);
    FAILS(gdn_spectrum_get(spectrum, "max_lr", &value), GDN_E_UNDEFINED, "top=0");
    FAILS(gdn_spectrum_pair(spectrum, 1, &value, nullptr, 0, 0, nullptr), GDN_E_ARGUMENT,
          "eigenvalue 1");
    FAILS(gdn_spectrum_pair(spectrum, 0, nullptr, nullptr, GDN_F64, 1, &value), GDN_E_ARGUMENT,
          "2");
    gdn_spectrum_destroy(spectrum);
    values[0] = NAN;
    FAILS(measure(nullptr, nullptr, &q, &spectrum), GDN_E_NONFINITE, "Hv[0]");
    HOLDS(spectrum == nullptr);
}
