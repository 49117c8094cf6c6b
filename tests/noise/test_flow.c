#include "support/support.h"

/* H = [3 2; 2 3], with eigenvalues 5 along (1, 1) and 1 along (1, −1). */
static gdn_status bowl(void *user, size_t, const void *w, double *loss, void *gradient) {
    const gdn_dtype dtype = *(const gdn_dtype *)user;
    const double x = at(dtype, w, 0), y = at(dtype, w, 1);
    *loss = 1.5 * x * x + 2 * x * y + 1.5 * y * y;
    put(dtype, gradient, 0, 3 * x + 2 * y);
    put(dtype, gradient, 1, 2 * x + 3 * y);
    return GDN_OK;
}

/* exp(−Ht) (2, 0). */
static void exact_point(double t, double *w) {
    w[0] = exp(-5 * t) + exp(-t);
    w[1] = exp(-5 * t) - exp(-t);
}

static gdn_flow *new_flow(gdn_function_fn function, const char *spec, gdn_dtype dtype, size_t n,
                          const double *start) {
    gdn_dtype *user = new_bytes(sizeof dtype);
    *user = dtype;
    gdn_objective *objective;
    OK(gdn_objective_create_function(nullptr, "", dtype, n, function, user, nullptr, &objective));
    gdn_flow *flow;
    OK(gdn_flow_create(objective, spec, dtype, n, new_array(dtype, n, start), &flow));
    gdn_objective_destroy(objective);
    return flow;
}

static double distance_to(const gdn_flow *flow, gdn_dtype dtype, size_t n, const double *w) {
    double distance;
    OK(gdn_flow_distance(flow, dtype, n, new_array(dtype, n, w), &distance));
    return distance;
}

LOOP_TEST(the_flow_on_a_quadratic_is_the_matrix_exponential_to_within_its_tolerance, 4) {
    const gdn_dtype dtype = _i == 3 ? GDN_F32 : GDN_F64;
    const double tolerance = (double[]){1e-4, 1e-7, 1e-11, 1e-6}[_i];
    gdn_flow *flow =
        new_flow(bowl, new_text("tolerance=%g", tolerance), dtype, 2, (double[]){2, 0});
    for (int i = 0; i <= 1000; i++) {
        double w[2];
        exact_point(i * 0.007, w);
        OK(gdn_flow_advance(flow, i * 0.007));
        NEAR(distance_to(flow, dtype, 2, w), 0, 3 * tolerance);
    }
    HOLDS(GET(flow, flow, "gradients") < 25 * pow(tolerance, -0.2));
    gdn_flow_destroy(flow);
}

static double xi_with_points(int points) {
    gdn_flow *flow = new_flow(bowl, "tolerance=1e-9", GDN_F64, 2, (double[]){2, 0});
    gdn_path *path;
    OK(gdn_path_create(nullptr, nullptr, GDN_F64, 2, &path));
    for (int i = 0; i <= points; i++) {
        double w[2], g[2], loss;
        OK(gdn_flow_advance(flow, 2.0 * i / points));
        OK(gdn_flow_weights(flow, GDN_F64, 2, w));
        OK(bowl(&(gdn_dtype){GDN_F64}, 2, w, &loss, g));
        OK(gdn_path_add(path, GDN_F64, 2, w, g, 0));
    }
    const double xi = GET(path, path, "xi");
    gdn_path_destroy(path);
    gdn_flow_destroy(flow);
    return xi;
}

TEST(xi_on_the_noise_free_path_tends_to_zero) {
    const double coarse = xi_with_points(200), fine = xi_with_points(20000);
    NEAR(coarse / fine, 1e4, 1e2);
    HOLDS(fine < 1e-5);
}

static double euler_distance(int steps) {
    gdn_flow *flow = new_flow(bowl, "", GDN_F64, 2, (double[]){2, 0});
    double w[2] = {2, 0}, g[2], loss;
    for (int t = 0; t < steps; t++) {
        OK(bowl(&(gdn_dtype){GDN_F64}, 2, w, &loss, g));
        w[0] -= g[0] / steps;
        w[1] -= g[1] / steps;
    }
    OK(gdn_flow_advance(flow, 1));
    const double distance = distance_to(flow, GDN_F64, 2, w);
    gdn_flow_destroy(flow);
    return distance;
}

TEST(gradient_descent_strays_from_the_flow_in_proportion_to_its_rate) {
    NEAR(euler_distance(200) / euler_distance(400), 2, 0.02);
}

TEST(approaching_finds_the_foot_of_the_perpendicular_and_never_goes_back) {
    gdn_flow *flow = new_flow(bowl, "tolerance=1e-9", GDN_F64, 2, (double[]){2, 0});
    for (int i = 1; i <= 12; i++) {
        double w[2], g[2], loss;
        exact_point(0.1 * i, w);
        OK(bowl(&(gdn_dtype){GDN_F64}, 2, w, &loss, g));
        const double side = (i % 2 ? 0.01 : -0.01) / hypot(g[0], g[1]);
        const double off[] = {w[0] + side * g[1], w[1] - side * g[0]};
        OK(gdn_flow_approach(flow, GDN_F64, 2, off));
        NEAR(GET(flow, flow, "time"), 0.1 * i, 1e-6);
        NEAR(distance_to(flow, GDN_F64, 2, off), 0.01, 1e-8);
    }
    OK(gdn_flow_approach(flow, GDN_F64, 2, (double[]){2, 0}));
    NEAR(GET(flow, flow, "time"), 1.2, 1e-6);
    OK(gdn_flow_approach(flow, GDN_F64, 2, (double[]){-3, 4}));
    NEAR(distance_to(flow, GDN_F64, 2, (double[]){-3, 4}), 5, 1e-6);
    gdn_flow_destroy(flow);
}

/* dw/dt = w², so w = 1/(1 − t) from 1. It is defined from −10 up. */
static gdn_status cliff(void *, size_t, const void *weights, double *loss, void *gradient) {
    const double w = *(const double *)weights;
    *loss = w < -10 ? (double)NAN : -w * w * w / 3;
    *(double *)gradient = -w * w;
    return GDN_OK;
}

/* dw/dt = −1, down to where the loss ends. */
static gdn_status ramp(void *, size_t, const void *weights, double *loss, void *gradient) {
    const double w = *(const double *)weights;
    *loss = w < 1000 ? (double)INFINITY : w;
    *(double *)gradient = 1;
    return GDN_OK;
}

TEST(a_flow_that_cannot_go_on_stays_at_its_last_point) {
    gdn_flow *flow = new_flow(cliff, "evaluations=10", GDN_F64, 1, &(double){1});
    FAILS(gdn_flow_advance(flow, 0.9), GDN_E_STATE, "10 evaluations");
    const double time = GET(flow, flow, "time");
    NEAR(distance_to(flow, GDN_F64, 1, &(double){1 / (1 - time)}), 0, 1e-6);
    OK(gdn_flow_set(flow, "evaluations", 1e5));
    OK(gdn_flow_advance(flow, 0.9));
    NEAR(distance_to(flow, GDN_F64, 1, &(double){10}), 0, 1e-3);
    FAILS(gdn_flow_advance(flow, 0.5), GDN_E_ARGUMENT, "time 0.9");
    FAILS(gdn_flow_set(flow, "tolerance", 1e-20), GDN_E_ARGUMENT, "float64");
    FAILS(gdn_flow_advance(flow, 2), GDN_E_NONFINITE, "infinity");
    NEAR(GET(flow, flow, "time"), 1, 1e-4);
    gdn_flow_destroy(flow);

    flow = new_flow(ramp, "", GDN_F64, 1, &(double){1001});
    FAILS(gdn_flow_advance(flow, 2), GDN_E_NONFINITE, "domain");
    NEAR(distance_to(flow, GDN_F64, 1, &(double){1000}), 0, 1e-9);
    gdn_flow_destroy(flow);
}

TEST(a_flow_needs_a_finite_start_and_a_tolerance_that_its_precision_holds) {
    gdn_objective *objective;
    gdn_flow *flow;
    OK(gdn_objective_create_function(nullptr, "", GDN_F64, 1, cliff, nullptr, nullptr, &objective));
    FAILS(gdn_flow_create(objective, "", GDN_F64, 1, &(double){-11}, &flow), GDN_E_NONFINITE,
          "at the start");
    FAILS(gdn_flow_create(objective, "tolerance=1e-17", GDN_F64, 1, &(double){1}, &flow),
          GDN_E_ARGUMENT, "no less than");
    gdn_objective_destroy(objective);
}
