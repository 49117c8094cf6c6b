/* The rules, averages and schedules against PyTorch's and Optax's. */
#include "optimize/reference.h"
#include "support/optimizers.h"

/* The reference's weights over and over, to fill several registers and leave a tail. */
enum { N = 11 * WEIGHTS };

LOOP_TEST(rules_agree_with_their_peers, variant_count()) {
    const variant v = variant_at(_i);
    void *w = new_zeros(v.dtype, N), *g = new_zeros(v.dtype, N);
    for (size_t r = 0; r < COUNT(rules); r++) {
        gdn_optimizer *optimizer =
            make_optimizer(v.context, rules[r].spec, rules[r].regularizer, v.dtype, N);
        for (int i = 0; i < N; i++)
            put(v.dtype, w, i, (i % WEIGHTS - 3) / 2.0 + 0.125);
        if (GET(optimizer, optimizer, "clip") > 0)
            OK(gdn_optimizer_set(optimizer, "clip", sqrt((double)N / WEIGHTS)));
        for (int step = 0; step < STEPS; step++) {
            for (int k = 0, i = 0; k < N; k++, i = k % WEIGHTS)
                put(v.dtype, g, k, ((step * 37 + i * 101) % 61 - 27) / 16.0 / pow(4, i % 4));
            OK(gdn_optimizer_step(optimizer, v.dtype, N, w, g));
        }
        const void *result = strstr(rules[r].spec, "average") ? state_of(optimizer, "average") : w;
        double largest = 0, gap = 0;
        for (size_t i = 0; i < N; i++) {
            largest = fmax(largest, fabs(rules[r].w[i % WEIGHTS]));
            gap = fmax(gap, fabs(at(v.dtype, result, i) - rules[r].w[i % WEIGHTS]));
        }
        REQUIRE(gap <= largest * (v.dtype == GDN_F32 ? 1e-5 : 1e-12), "%s is off by %g",
                rules[r].spec, gap);
        gdn_optimizer_destroy(optimizer);
    }
}

LOOP_TEST(schedules_agree_with_their_peers, COUNT(schedules)) {
    gdn_optimizer *optimizer =
        make_optimizer(nullptr, new_text("sgd lr=2 %s", schedules[_i].spec), nullptr, GDN_F64, 1);
    for (int step = 0; step < STEPS; step++) {
        double w = 0;
        const double lr = GET(optimizer, optimizer, "lr_effective"), g = -1;
        OK(gdn_optimizer_step(optimizer, GDN_F64, 1, &w, &g));
        NEAR(w, lr, 0);
        if (step % RATE_EVERY == 0)
            NEAR(lr, 2 * schedules[_i].lr[step / RATE_EVERY], 1e-12);
        if (strstr(schedules[_i].spec, "plateau"))
            OK(gdn_optimizer_observe(optimizer, step % 20 < 8 ? 100 - step : 200));
    }
    gdn_optimizer_destroy(optimizer);
}

TEST(a_schedule_needs_its_period) {
    gdn_optimizer *optimizer;
    FAILS(gdn_optimizer_create(nullptr, "adam schedule=cosine", GDN_F32, 1, &optimizer),
          GDN_E_ARGUMENT, "period=");
    optimizer = make_optimizer(nullptr, "adam schedule=cosine period=10", nullptr, GDN_F32, 1);
    FAILS(gdn_optimizer_set(optimizer, "period", 0), GDN_E_ARGUMENT, "period=");
    NEAR(GET(optimizer, optimizer, "period"), 10, 0);
    FAILS(gdn_optimizer_observe(optimizer, 1), GDN_E_STATE, "plateau");
    gdn_optimizer_destroy(optimizer);
}
