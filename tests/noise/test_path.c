#include "support/support.h"

#include "kernel/vector.h"
#include "noise/noise.h"

static gdn_path *new_path_hook(gdn_context *context, gdn_dtype dtype, size_t n) {
    gdn_path *path;
    OK(gdn_path_create(context, nullptr, dtype, n, &path));
    return path;
}

/* A point on L = w²/2, where the gradient is w. */
static void add(gdn_path *path, double w, double zeta) {
    OK(gdn_path_add(path, GDN_F64, 1, &w, &w, zeta));
}

LOOP_TEST(one_step_on_a_parabola_has_the_closed_form_with_or_without_its_midpoint, 2) {
    gdn_path *path = new_path_hook(nullptr, GDN_F64, 1);
    const double middle = 0.95;
    add(path, 1, 0);
    if (_i)
        OK(gdn_path_add_inside(path, GDN_F64, 1, &middle, &middle, 0));
    add(path, 0.9, 0);
    NEAR(GET(path, path, "length"), 0.1, 1e-15);
    NEAR(GET(path, path, "xi_sampling"), 0, 0);
    NEAR(GET(path, path, "xi_drift"), 0.01 / 3, 1e-15);
    NEAR(GET(path, path, "xi"), 0.01 / 3, 1e-15);
    NEAR(GET(path, path, "steps"), 1, 0);
    gdn_path_destroy(path);
}

TEST(zeta_is_averaged_by_length_and_the_gap_after_a_break_counts_for_nothing) {
    gdn_path *path = new_path_hook(nullptr, GDN_F64, 1);
    add(path, 0, 1);
    add(path, 1, 3);
    OK(gdn_path_break(path));
    add(path, 100, 10);
    add(path, 97, 6);
    NEAR(GET(path, path, "length"), 4, 0);
    NEAR(GET(path, path, "xi_sampling"), (1 * 2 + 3 * 8) / 4.0, 1e-15);
    NEAR(GET(path, path, "xi_drift"), (1 + 27) / 3.0 / 4, 1e-15);
    gdn_path_destroy(path);
}

TEST(inside_points_converge_on_the_integral_of_a_curved_gradient) {
    gdn_path *path = new_path_hook(nullptr, GDN_F64, 1);
    add(path, 0, 0);
    for (int i = 1; i < 1000; i++) {
        const double w = i / 1000.0, g = w * w;
        OK(gdn_path_add_inside(path, GDN_F64, 1, &w, &g, w * w * w));
    }
    add(path, 1, 1);
    NEAR(GET(path, path, "xi_drift"), 1 / 5.0, 1e-6);
    NEAR(GET(path, path, "xi_sampling"), 1 / 4.0, 1e-6);
    gdn_path_destroy(path);
}

LOOP_TEST(a_path_in_many_arrays_agrees_with_plain_loops, variant_count()) {
    const variant v = variant_at(_i);
    enum { N = 20011, ZEROS = 700 };
    const size_t lengths[] = {5, 0, N - 5 - ZEROS, ZEROS};
    gdn_path *path = new_path_hook(v.context, v.dtype, N);
    void *w[3], *g[3];
    for (int p = 0; p < 3; p++) {
        w[p] = new_normal(v.dtype, N - ZEROS, 1 + p);
        g[p] = new_normal(v.dtype, N - ZEROS, 11 + p);
        const void *ws[] = {w[p], nullptr, gdn_at(v.dtype, w[p], 5), nullptr};
        const void *gs[] = {g[p], nullptr, gdn_at(v.dtype, g[p], 5), nullptr};
        OK((p == 1 ? gdn_path_add_inside_arrays : gdn_path_add_arrays)(path, v.dtype, 4, lengths,
                                                                       ws, gs, 0));
    }
    double length = 0, drift = 0;
    for (int p = 1; p < 3; p++) {
        double length2 = 0, turn = 0;
        for (size_t i = 0; i < N - ZEROS; i++) {
            const double a = at(v.dtype, g[p - 1], i) - at(v.dtype, g[0], i);
            const double b = at(v.dtype, g[p], i) - at(v.dtype, g[0], i);
            length2 += pow(at(v.dtype, w[p], i) - at(v.dtype, w[p - 1], i), 2);
            turn += (a * a + a * b + b * b) / 3;
        }
        length += sqrt(length2);
        drift += sqrt(length2) * turn;
    }
    NEAR(GET(path, path, "length") / length, 1, 1e-12);
    NEAR(GET(path, path, "xi_drift") * length / drift, 1, 1e-12);
    gdn_path_destroy(path);
}

TEST(a_refused_point_changes_nothing) {
    gdn_path *path = new_path_hook(nullptr, GDN_F64, 1);
    const double one = 1, bad = NAN, huge = 1e200;
    double value;
    FAILS(gdn_path_add_inside(path, GDN_F64, 1, &one, &one, 0), GDN_E_STATE, "no step");
    add(path, 1, 0);
    add(path, 1, 0);
    FAILS(gdn_path_get(path, "xi", &value), GDN_E_UNDEFINED, "no length");
    FAILS(gdn_path_add(path, GDN_F64, 1, &bad, &one, 0), GDN_E_NONFINITE, "w[0] is NaN");
    FAILS(gdn_path_add(path, GDN_F64, 1, &one, &bad, 0), GDN_E_NONFINITE, "g_ref[0] is NaN");
    FAILS(gdn_path_add(path, GDN_F64, 1, &huge, &one, 0), GDN_E_NONFINITE, "too large");
    FAILS(gdn_path_add(path, GDN_F64, 1, &one, &one, -1), GDN_E_ARGUMENT, "zeta");
    FAILS(gdn_path_add(path, GDN_F64, 1, &one, &one, NAN), GDN_E_NONFINITE, "zeta");
    FAILS(gdn_path_add(path, GDN_F32, 1, &one, &one, 0), GDN_E_ARGUMENT, "float32");
    FAILS(gdn_path_add(path, GDN_F64, 1, nullptr, &one, 0), GDN_E_ARGUMENT, "w is NULL");
    add(path, 0.9, 0);
    NEAR(GET(path, path, "xi"), 0.01 / 3, 1e-15);
    gdn_path_destroy(path);
    FAILS(gdn_path_create(nullptr, "every=2", GDN_F64, 1, &path), GDN_E_ARGUMENT, "every");
}

TEST(a_copy_made_inside_a_step_goes_on_with_the_same_bits) {
    gdn_path *path = new_path_hook(nullptr, GDN_F64, 1), *copy;
    const double inside = 0.3, g = 7;
    add(path, 2, 1);
    add(path, 1, 2);
    OK(gdn_path_add_inside(path, GDN_F64, 1, &inside, &g, 5));
    gdn_state *state;
    OK(gdn_state_create(nullptr, false, &state));
    OK(gdn_path_visit(state, &path));
    state->reading = true;
    OK(gdn_path_visit(state, &copy));
    add(path, 0.1, 3);
    add(copy, 0.1, 3);
    const double xi = GET(path, path, "xi");
    NEAR(GET(path, copy, "xi"), xi, 0);
    gdn_release(state);
    gdn_path_destroy(path);
    gdn_path_destroy(copy);
}
