/* The array calls neither depend on the caller's floating-point environment nor change it. */
#include "support/optimizers.h"

#include <fenv.h>

enum { N = 3, FIGURES = 8 };

static const double first[N] = {0.1, -0.7, 1.3}, second[N] = {0.3, 0.9, -1.1};

typedef struct {
    double w[N], g[N], gains[N], figures[FIGURES];
} results;

#define QUIETLY(call)                                                                              \
    do {                                                                                           \
        feclearexcept(FE_ALL_EXCEPT);                                                              \
        const gdn_status status = (call);                                                          \
        REQUIRE(!fetestexcept(FE_ALL_EXCEPT), "%s raised a flag", #call);                          \
        OK(status);                                                                                \
    } while (0)

static void optimize(results *out) {
    gdn_optimizer *saved, *optimizer;
    gdn_regularizer *l2;
    const char *file = new_path("optimizer");
    QUIETLY(
        gdn_optimizer_create(nullptr, "smd lr=0.3 schedule=plateau warmup=7", GDN_F64, N, &saved));
    QUIETLY(gdn_regularizer_create(nullptr, "l2 alpha=0.1", &l2));
    QUIETLY(gdn_optimizer_regularize(saved, l2, 0, N));
    QUIETLY(gdn_optimizer_save(saved, file));
    QUIETLY(gdn_optimizer_load(nullptr, file, &optimizer));
    for (int step = 0; step < 4; step++) {
        QUIETLY(gdn_optimizer_step_hv(optimizer, GDN_F64, N, out->w, first, second));
        QUIETLY(gdn_optimizer_observe(optimizer, 0.3));
    }
    QUIETLY(gdn_optimizer_read_state(optimizer, "gain", 0, GDN_F64, N, out->gains));
    QUIETLY(gdn_optimizer_get(optimizer, "lr_effective", &out->figures[0]));
    QUIETLY(gdn_optimizer_penalty(optimizer, GDN_F64, N, first, &out->figures[1]));
    QUIETLY(gdn_regularizer_value(l2, GDN_F64, N, second, &out->figures[2]));
    QUIETLY(gdn_regularizer_add_gradient(l2, GDN_F64, N, first, out->g));
    gdn_regularizer_destroy(l2);
    gdn_optimizer_destroy(saved);
    gdn_optimizer_destroy(optimizer);
}

static void measure(results *out) {
    gdn_noise *noise;
    gdn_path *path;
    QUIETLY(gdn_noise_create(nullptr, nullptr, GDN_F64, N, &noise));
    QUIETLY(gdn_noise_set_reference(noise, GDN_F64, N, first));
    QUIETLY(gdn_noise_add(noise, GDN_F64, N, second, 3));
    QUIETLY(gdn_noise_add(noise, GDN_F64, N, out->g, 4));
    QUIETLY(gdn_noise_get(noise, "zeta", &out->figures[3]));
    QUIETLY(gdn_noise_get(noise, "cone", &out->figures[4]));
    QUIETLY(gdn_path_create(nullptr, nullptr, GDN_F64, N, &path));
    QUIETLY(gdn_path_get(path, "length", &out->figures[5]));
    QUIETLY(gdn_path_add(path, GDN_F64, N, first, second, 0.1));
    QUIETLY(gdn_path_add(path, GDN_F64, N, second, first, 0.3));
    QUIETLY(gdn_path_get(path, "xi", &out->figures[6]));
    gdn_noise_destroy(noise);
    gdn_path_destroy(path);
}

static void stop_early(results *out) {
    gdn_early_stop *early_stop;
    int32_t stop;
    QUIETLY(gdn_early_stop_create(nullptr, "min_delta=0.1", GDN_F64, N, &early_stop));
    static const double losses[] = {3, 0.1, NAN};
    for (size_t i = 0; i < COUNT(losses); i++)
        QUIETLY(gdn_early_stop_update(early_stop, losses[i], GDN_F64, N, first, &stop));
    QUIETLY(gdn_early_stop_get(early_stop, "min_delta", &out->figures[7]));
    gdn_early_stop_destroy(early_stop);
}

TEST(array_calls_raise_no_flag_and_round_to_nearest_in_any_mode) {
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    results got[COUNT(modes)] = {};
    for (size_t i = 0; i < COUNT(modes); i++) {
        fesetround(modes[i]);
        optimize(&got[i]);
        measure(&got[i]);
        stop_early(&got[i]);
        HOLDS(fegetround() == modes[i]);
        fesetround(FE_TONEAREST);
        HOLDS(same_bits(GDN_F64, sizeof(results) / sizeof(double), &got[i], &got[0]));
    }
}
