/* What a step does to ordinary and to hostile gradients, and what it leaves alone. */
#include "support/optimizers.h"

#include <fenv.h>
#include <float.h>

static const char *const every_rule[] = {"sgd",
                                         "momentum nesterov=1",
                                         "adam amsgrad=1",
                                         "adagrad",
                                         "rmsprop momentum=0.5 centered=1",
                                         "lion",
                                         "smd"};

/* One step on a single float64 weight. */
static double stepped(const char *spec, const char *regularizer, double w, double g) {
    gdn_optimizer *optimizer = make_optimizer(nullptr, spec, regularizer, GDN_F64, 1);
    OK(gdn_optimizer_step(optimizer, GDN_F64, 1, &w, &g));
    gdn_optimizer_destroy(optimizer);
    return w;
}

TEST(l2_passes_through_adam_and_weight_decay_does_not) {
    NEAR(stepped("adam lr=0.1", "l2 alpha=0.01", 1, 0), 0.9000001, 1e-12);
    NEAR(stepped("adam lr=0.1", "weight_decay alpha=0.01", 1, 0), 0.999, 1e-15);
}

TEST(eps_is_added_after_the_root) {
    NEAR(stepped("adam lr=1", nullptr, 0, 1e-8), -0.5, 1e-12);
}

TEST(lr_may_be_zero) {
    NEAR(stepped("adam lr=0", "l1 alpha=1;l2 alpha=1;weight_decay alpha=1", 3, 1), 3, 0);
}

TEST(l1_reaches_zero_and_stays) {
    double w[] = {0.05, -0.5};
    const double g[] = {0, 0};
    gdn_optimizer *optimizer = make_optimizer(nullptr, "sgd lr=0.1", "l1 alpha=1", GDN_F64, 2);
    OK(gdn_optimizer_step(optimizer, GDN_F64, 2, w, g));
    HOLDS(w[0] == 0 && w[1] == -0.4);
    OK(gdn_optimizer_step(optimizer, GDN_F64, 2, w, g));
    HOLDS(w[0] == 0);
    gdn_optimizer_destroy(optimizer);
}

TEST(one_step_does_not_wipe_out_a_weight_that_has_had_no_gradient) {
    const char *const adaptive[] = {"adam", "adagrad", "rmsprop", "lion"};
    for (size_t i = 0; i < COUNT(adaptive); i++) {
        const char *spec = new_text("%s lr=0.01", adaptive[i]);
        NEAR(stepped(spec, "l1 alpha=0.1", 5, 0), 4.99, 1e-12);
        NEAR(stepped(spec, "group_l1 alpha=0.1", 5, 0), 4.98, 1e-12);
    }
}

LOOP_TEST(a_bad_gradient_changes_nothing, variant_count()) {
    const variant v = variant_at(_i);
    enum { N = 70 };
    for (size_t r = 0; r < COUNT(every_rule); r++) {
        const char *spec = new_text("%s clip=1 average=polyak", every_rule[r]);
        gdn_optimizer *hurt = make_optimizer(v.context, spec, "l2 alpha=0.1", v.dtype, N);
        gdn_optimizer *spared = make_optimizer(v.context, spec, "l2 alpha=0.1", v.dtype, N);
        void *w = new_normal(v.dtype, N, 1), *expected = new_normal(v.dtype, N, 1);
        void *g = new_normal(v.dtype, N, 2);
        for (size_t i = 0; i < N; i++) {
            const double good = at(v.dtype, g, i);
            put(v.dtype, g, i, i % 2 ? NAN : -INFINITY);
            FAILS(step_on(hurt, w, g), GDN_E_NONFINITE,
                  new_text("g[%zu] is %s", i, i % 2 ? "NaN" : "infinite"));
            put(v.dtype, g, i, good);
            OK(step_on(hurt, w, g));
            OK(step_on(spared, expected, g));
        }
        HOLDS(same_bits(v.dtype, N, w, expected));
        HOLDS(same_bits(v.dtype, N, state_of(hurt, "average"), state_of(spared, "average")));
        NEAR(GET(optimizer, hurt, "step"), N, 0);
        gdn_optimizer_destroy(hurt);
        gdn_optimizer_destroy(spared);
    }
}

TEST(smd_needs_a_finite_hv) {
    float w[2] = {1, 1};
    const float g[2] = {1, 1}, hv[2] = {0, NAN};
    gdn_optimizer *smd = make_optimizer(nullptr, "smd", nullptr, GDN_F32, 2);
    FAILS(gdn_optimizer_step(smd, GDN_F32, 2, w, g), GDN_E_STATE, "gdn_optimizer_step_hv");
    FAILS(gdn_optimizer_step_hv(smd, GDN_F32, 2, w, g, hv), GDN_E_NONFINITE, "hv[1] is NaN");
    HOLDS(w[0] == 1 && GET(optimizer, smd, "step") == 0);
    gdn_optimizer_destroy(smd);
}

LOOP_TEST(clipping_survives_squares_that_overflow, variant_count()) {
    const variant v = variant_at(_i);
    const double huge = v.dtype == GDN_F32 ? 1e20 : 1e200;
    void *w = new_zeros(v.dtype, 100), *g = new_zeros(v.dtype, 100);
    for (size_t i = 0; i < 100; i++)
        put(v.dtype, g, i, huge);
    gdn_optimizer *optimizer = make_optimizer(v.context, "sgd lr=1 clip=1", nullptr, v.dtype, 100);
    OK(gdn_optimizer_step(optimizer, v.dtype, 100, w, g));
    for (size_t i = 0; i < 100; i++)
        NEAR(at(v.dtype, w, i), -0.1, v.epsilon);
    NEAR(GET(optimizer, optimizer, "grad_norm") / huge, 10, 40 * v.epsilon);
    gdn_optimizer_destroy(optimizer);
}

LOOP_TEST(the_largest_numbers_are_clipped_like_any_others, variant_count()) {
    const variant v = variant_at(_i);
    enum { N = 2500 };
    void *huge = new_zeros(v.dtype, N), *clipped = new_zeros(v.dtype, N);
    for (size_t i = 0; i < N; i++) {
        put(v.dtype, huge, i, (i % 3 ? 1 : -1) * (v.dtype == GDN_F32 ? (double)FLT_MAX : DBL_MAX));
        put(v.dtype, clipped, i, i % 3 ? 0.02 : -0.02);
    }
    for (size_t r = 0; r < COUNT(every_rule); r++) {
        const char *spec = new_text("%s clip=1 average=ema", every_rule[r]);
        gdn_optimizer *first = make_optimizer(v.context, spec, "l2 alpha=0.1", v.dtype, N);
        gdn_optimizer *second = make_optimizer(v.context, spec, "l2 alpha=0.1", v.dtype, N);
        void *w = new_zeros(v.dtype, N), *expected = new_zeros(v.dtype, N);
        for (int step = 0; step < 2; step++) {
            OK(gdn_optimizer_step_hv(first, v.dtype, N, w, huge, huge));
            OK(gdn_optimizer_step_hv(second, v.dtype, N, expected, clipped, clipped));
        }
        HOLDS(at(v.dtype, expected, N - 1) > 0);
        NEAR(largest_gap(v.dtype, N, w, expected) / at(v.dtype, expected, N - 1), 0, 1e-4);
        gdn_optimizer_destroy(first);
        gdn_optimizer_destroy(second);
    }
}

LOOP_TEST(a_penalty_that_overshoots_is_stopped_while_the_weights_are_finite, variant_count()) {
    const variant v = variant_at(_i);
    const char *const penalties[] = {"l2 alpha=1", "weight_decay alpha=1"};
    for (int k = 0; k < 4; k++) {
        const bool held = k / 2;
        void *w = new_array(v.dtype, 2, (double[]){0, 1}), *g = new_zeros(v.dtype, 2);
        gdn_optimizer *sgd = make_optimizer(v.context, "sgd lr=11", penalties[k % 2], v.dtype, 2);
        if (held)
            OK(gdn_optimizer_hold(sgd, 1, v.dtype, 2, w));
        gdn_status status = GDN_OK;
        for (int step = 0; step < 400 && status == GDN_OK; step++)
            status = held ? gdn_optimizer_step_sparse(sgd, 1, &(size_t){}, v.dtype, 1, g, nullptr)
                          : gdn_optimizer_step(sgd, v.dtype, 2, w, g);
        FAILS(status, GDN_E_NONFINITE, "lr times alpha at 11");
        const double last = at(v.dtype, held ? state_of(sgd, "weights") : w, 1);
        NEAR(last / pow(-10, GET(optimizer, sgd, "step")), 1, 1e-4);
        gdn_optimizer_destroy(sgd);
    }
}

TEST(a_gradient_too_large_to_use_is_refused) {
    float w[100] = {}, g[100] = {1, 3e19F};
    gdn_optimizer *adam = make_optimizer(nullptr, "adam", nullptr, GDN_F32, 100);
    gdn_optimizer *sgd = make_optimizer(nullptr, "sgd lr=1e20", nullptr, GDN_F32, 100);
    FAILS(gdn_optimizer_step(adam, GDN_F32, 100, w, g), GDN_E_NONFINITE,
          "g[1] is 3e+19, too large");
    FAILS(gdn_optimizer_step(sgd, GDN_F32, 100, w, g), GDN_E_NONFINITE, "too large for sgd");
    HOLDS(w[0] == 0);
    for (size_t i = 0; i < 100; i++)
        g[i] = 1e19F; /* the norm's square overflows, but no value's does */
    OK(gdn_optimizer_step(adam, GDN_F32, 100, w, g));
    NEAR(w[99], -1e-3, 1e-9);
    for (size_t i = 0; i < 100; i++)
        g[i] = FLT_MAX;
    OK(gdn_optimizer_set(adam, "clip", 1e-30));
    FAILS(gdn_optimizer_step(adam, GDN_F32, 100, w, g), GDN_E_NONFINITE, "norm");
    gdn_optimizer_destroy(adam);
    gdn_optimizer_destroy(sgd);
}

LOOP_TEST(state_never_turns_subnormal_and_flags_are_left_alone, COUNT(every_rule) - 1) {
    float w = 1, g = 1, value;
    gdn_optimizer *optimizer = make_optimizer(
        nullptr, new_text("%s schedule=cosine period=7777", every_rule[_i]), nullptr, GDN_F32, 1);
    for (int step = 0; step <= 3000; step++, g = 0) {
        const int flags = step % 2 ? FE_DIVBYZERO : 0;
        feclearexcept(FE_ALL_EXCEPT);
        feraiseexcept(flags);
        OK(gdn_optimizer_step(optimizer, GDN_F32, 1, &w, &g));
        HOLDS(fetestexcept(FE_ALL_EXCEPT) == flags);
        for (size_t i = 0; gdn_optimizer_state_name(optimizer, i); i++) {
            OK(gdn_optimizer_read_state(optimizer, gdn_optimizer_state_name(optimizer, i), 0,
                                        GDN_F32, 1, &value));
            HOLDS(fpclassify(value) != FP_SUBNORMAL);
        }
    }
    volatile float tiny = FLT_MIN;
    HOLDS(tiny / 2 > 0);
    gdn_optimizer_destroy(optimizer);
}

TEST(mismatched_arrays_are_refused_by_name) {
    double w[3] = {};
    gdn_optimizer *optimizer = make_optimizer(nullptr, "adam", nullptr, GDN_F32, 3);
    FAILS(gdn_optimizer_step(optimizer, GDN_F64, 3, w, w), GDN_E_ARGUMENT,
          "3 values of float32, but was given 3 of float64");
    FAILS(gdn_optimizer_step(optimizer, GDN_F32, 2, w, w), GDN_E_ARGUMENT,
          "3 values of float32, but was given 2");
    FAILS(gdn_optimizer_step(optimizer, GDN_F32, 3, nullptr, w), GDN_E_ARGUMENT, "w is NULL");
    FAILS(gdn_optimizer_step(optimizer, GDN_F32, 3, w, nullptr), GDN_E_ARGUMENT, "g is NULL");
    FAILS(gdn_optimizer_step(nullptr, GDN_F32, 3, w, w), GDN_E_ARGUMENT, "optimizer is NULL");
    FAILS(gdn_optimizer_direction(optimizer, GDN_F32, 3, w), GDN_E_STATE, "no Hv");
    FAILS(gdn_optimizer_get(optimizer, "grad_norm", w), GDN_E_UNDEFINED, "no step");
    gdn_optimizer_destroy(optimizer);
}

TEST(a_bad_spec_names_the_word_and_what_is_allowed) {
    gdn_optimizer *optimizer;
    FAILS(gdn_optimizer_create(nullptr, "adam lr=-1", GDN_F32, 1, &optimizer), GDN_E_ARGUMENT,
          "lr=-1 is not allowed; lr must be a number >= 0");
    FAILS(gdn_optimizer_create(nullptr, "adam learning_rate=1", GDN_F32, 1, &optimizer),
          GDN_E_ARGUMENT, "'learning_rate'; it has: lr, beta1");
    FAILS(gdn_optimizer_create(nullptr, "adma", GDN_F32, 1, &optimizer), GDN_E_ARGUMENT,
          "'adma'; start the spec with one of: sgd, momentum, adam");
    FAILS(gdn_optimizer_create(nullptr, "adam", GDN_F32, 0, &optimizer), GDN_E_ARGUMENT, "n is 0");
    HOLDS(!optimizer);
}

TEST(a_spec_in_another_librarys_words_is_understood_or_translated) {
    gdn_optimizer *optimizer;
    FAILS(gdn_optimizer_create(nullptr, "adamw", GDN_F32, 1, &optimizer), GDN_E_ARGUMENT,
          "regularizer weight_decay");
    FAILS(gdn_optimizer_create(nullptr, "sgd momentum=0.9", GDN_F32, 1, &optimizer), GDN_E_ARGUMENT,
          "momentum beta=0.9");
    FAILS(gdn_optimizer_create(nullptr, "sgd lr=true", GDN_F32, 1, &optimizer), GDN_E_ARGUMENT,
          "lr=true");
    OK(gdn_optimizer_create(nullptr, "adam amsgrad=true maximize=false", GDN_F32, 1, &optimizer));
    HOLDS(GET(optimizer, optimizer, "amsgrad") == 1 && GET(optimizer, optimizer, "maximize") == 0);
    gdn_optimizer_destroy(optimizer);
}

LOOP_TEST(any_number_of_threads_gives_the_same_bits, COUNT(every_rule)) {
    enum { N = 70001 };
    const char *spec = new_text("%s clip=1 average=ema", every_rule[_i]);
    void *results[2];
    for (int k = 0; k < 2; k++) {
        gdn_optimizer *optimizer = make_optimizer(k ? new_context("threads=3") : nullptr, spec,
                                                  "l2 alpha=0.1", GDN_F32, N);
        OK(attach(optimizer, "l1 alpha=0.1", 9, 40000));
        OK(gdn_optimizer_group(optimizer, "frozen=1", 30000, 5));
        void *w = new_normal(GDN_F32, N, 1), *g = new_normal(GDN_F32, N, 2);
        for (int step = 0; step < 3; step++)
            OK(step_on(optimizer, w, g));
        put(GDN_F32, g, N - 1, NAN);
        FAILS(step_on(optimizer, w, g), GDN_E_NONFINITE, "g[70000] is NaN");
        results[k] = state_of(optimizer, "average");
        gdn_optimizer_destroy(optimizer);
    }
    HOLDS(same_bits(GDN_F32, N, results[0], results[1]));
}
