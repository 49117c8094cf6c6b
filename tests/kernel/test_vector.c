#include "support/support.h"

#include "kernel/vector.h"

static const size_t lengths[] = {1, 3, 16, 17, 63, 64, 65, 1000, 4099};

LOOP_TEST(reductions_agree_with_plain_loops, variant_count()) {
    const variant v = variant_at(_i);
    const gdn_vector_kernels *vector = gdn_vector_select(v.context, v.dtype);
    for (size_t k = 0; k < COUNT(lengths); k++) {
        const size_t n = lengths[k];
        const void *x = new_normal(v.dtype, n, 1), *y = new_normal(v.dtype, n, 2);
        double dot = 0, distance2 = 0, squares = 0, largest = 0;
        for (size_t i = 0; i < n; i++) {
            const double a = at(v.dtype, x, i), b = at(v.dtype, y, i);
            dot += a * b;
            distance2 += (a - b) * (a - b);
            squares += a * a;
            largest = fmax(largest, fabs(a));
        }
        NEAR(vector->dot(n, x, y), dot, 1e-11);
        NEAR(vector->distance2(n, x, y), distance2, 1e-10);
        NEAR(vector->norm(n, x) / sqrt(squares), 1, 16 * v.epsilon);
        NEAR(vector->largest(n, x), largest, 0);
    }
}

LOOP_TEST(a_norm_survives_squares_that_do_not, variant_count()) {
    const variant v = variant_at(_i);
    const gdn_vector_kernels *vector = gdn_vector_select(v.context, v.dtype);
    void *x = new_zeros(v.dtype, 100);
    for (int sign = -1; sign <= 1; sign += 2) {
        const double size = pow(v.dtype == GDN_F32 ? 1e30 : 1e300, sign);
        vector->fill(100, size, x);
        NEAR(vector->norm(100, x) / size, 10, 100 * v.epsilon);
    }
}

LOOP_TEST(a_bad_value_is_found_at_any_position, variant_count()) {
    const variant v = variant_at(_i);
    void *x = new_normal(v.dtype, 131, 3);
    for (size_t i = 0; i < 131; i++) {
        put(v.dtype, x, i, i % 2 ? NAN : -INFINITY);
        HOLDS(!isfinite(gdn_vector_select(v.context, v.dtype)->norm(131, x)));
        FAILS(gdn_check_finite(v.context, "x", v.dtype, 131, x), GDN_E_NONFINITE,
              new_text("x[%zu] is %s", i, i % 2 ? "NaN" : "infinite"));
        put(v.dtype, x, i, 1);
    }
}
