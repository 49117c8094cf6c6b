/* Memory for the array calls: any allocation may fail, and a step needs none. */
#include "support/rationed.h"

enum { N = 24, WIDTH = 4, GROWN = N + WIDTH };

static ration book;

/* A call that finds no memory has changed nothing, so it can be made again. */
#define PERSIST(call)                                                                              \
    do {                                                                                           \
        const gdn_status attempt = (call);                                                         \
        OK(attempt == GDN_E_MEMORY ? (call) : attempt);                                            \
    } while (0)

#define NEEDS_NO_MEMORY(call)                                                                      \
    do {                                                                                           \
        const size_t before = book.requests;                                                       \
        OK(call);                                                                                  \
        HOLDS(book.requests == before);                                                            \
    } while (0)

static void regularize(gdn_context *context, gdn_optimizer *optimizer, const char *spec,
                       size_t first, size_t count) {
    gdn_regularizer *regularizer;
    PERSIST(gdn_regularizer_create(context, spec, &regularizer));
    if (strcmp(spec, "box") == 0)
        PERSIST(gdn_regularizer_set_bounds(regularizer, GDN_F64, count, nullptr,
                                           (double[N]){0.1, 0.2}));
    PERSIST(gdn_optimizer_regularize(optimizer, regularizer, first, count));
    gdn_regularizer_destroy(regularizer);
}

static void step_densely(gdn_context *context, const char *spec, const double *g, double *w) {
    gdn_optimizer *optimizer;
    PERSIST(gdn_optimizer_create(context, spec, GDN_F64, N, &optimizer));
    regularize(context, optimizer, "l1 alpha=0.01", 0, N);
    regularize(context, optimizer, "l2_ball radius=0.5", 8, 8);
    regularize(context, optimizer, "box", 16, 2);
    PERSIST(gdn_optimizer_group(optimizer, "lr_scale=0.5", 4, 6));
    for (int i = 0; i < 3; i++)
        NEEDS_NO_MEMORY(gdn_optimizer_step_arrays(
            optimizer, GDN_F64, 2, (size_t[]){11, N - 11}, (void *[]){w, w + 11},
            (const void *[]){g, g + 11}, (const void *[]){g, g + 11}));
    PERSIST(gdn_optimizer_accumulate(optimizer, 2, GDN_F64, N, g, g));
    NEEDS_NO_MEMORY(gdn_optimizer_accumulate(optimizer, 1, GDN_F64, N, w, w));
    NEEDS_NO_MEMORY(gdn_optimizer_step_accumulated(optimizer, GDN_F64, N, w));
    PERSIST(gdn_optimizer_remap(optimizer, 20, WIDTH, 1, 2, (int64_t[]){-1, 0}));
    NEEDS_NO_MEMORY(gdn_optimizer_step_hv(optimizer, GDN_F64, GROWN, w, g, g));
    gdn_optimizer_destroy(optimizer);
}

static void step_sparsely(gdn_context *context, const char *spec, const double *g, double *w) {
    gdn_optimizer *optimizer;
    PERSIST(gdn_optimizer_create(context, spec, GDN_F64, N, &optimizer));
    regularize(context, optimizer, "l2 alpha=0.1", 0, N);
    PERSIST(gdn_optimizer_hold(optimizer, WIDTH, GDN_F64, N, w));
    regularize(context, optimizer, "l1 alpha=0.01", 0, N);
    for (size_t i = 0; i < 3; i++)
        NEEDS_NO_MEMORY(gdn_optimizer_step_sparse(optimizer, 2, (size_t[]){i, 5}, GDN_F64,
                                                  (size_t)2 * WIDTH, g, g));
    PERSIST(gdn_optimizer_remap(optimizer, 20, WIDTH, 1, 2, (int64_t[]){-1, 0}));
    NEEDS_NO_MEMORY(gdn_optimizer_step_sparse(optimizer, 1, (size_t[]){6}, GDN_F64, WIDTH, g, g));
    NEEDS_NO_MEMORY(gdn_optimizer_read_state(optimizer, "weights", 0, GDN_F64, GROWN, w));
    gdn_optimizer_destroy(optimizer);
}

static void use_the_other_regularizers(gdn_context *context, const char *spec, const double *g,
                                       double *w) {
    gdn_dropout *dropout;
    gdn_augment *augment;
    gdn_early_stop *early_stop;
    gdn_stop stop;
    PERSIST(gdn_dropout_create(context, "p=0.3", &dropout));
    PERSIST(gdn_augment_create(context, spec, &augment));
    PERSIST(gdn_early_stop_create(context, nullptr, GDN_F64, N, &early_stop));
    NEEDS_NO_MEMORY(gdn_augment_apply(augment, 1, GDN_F64, 2, N / 2, g, w));
    NEEDS_NO_MEMORY(gdn_early_stop_update(early_stop, 1, GDN_F64, N, w, &stop));
    NEEDS_NO_MEMORY(gdn_early_stop_restore(early_stop, GDN_F64, N, w));
    NEEDS_NO_MEMORY(gdn_dropout_apply(dropout, 1, GDN_F64, N, w, w));
    gdn_early_stop_destroy(early_stop);
    gdn_augment_destroy(augment);
    gdn_dropout_destroy(dropout);
}

static const struct {
    void (*work)(gdn_context *context, const char *spec, const double *g, double *w);
    const char *spec;
} jobs[] = {{step_densely, "adam amsgrad=1 average=ema"},
            {step_densely, "smd"},
            {step_sparsely, "sgd lr=0.1 average=polyak sparse=lazy"},
            {step_sparsely, "sgd lr=0.1"},
            {step_sparsely, "adam sparse=lazy"},
            {step_sparsely, "smd sparse=lazy"},
            {step_sparsely, "momentum sparse=dense"},
            {use_the_other_regularizers, "height=3 width=4 rotate=20 noise=0.1"}};

LOOP_TEST(an_array_call_that_finds_no_memory_can_be_made_again, COUNT(jobs)) {
    const double *g = new_normal(GDN_F64, GROWN, 1);
    const double *untroubled = nullptr;
    for (size_t failing = 0; failing <= book.requests; failing++) {
        book = (ration){.failing = failing};
        gdn_context *context = rationed_context(&book);
        double *w = new_normal(GDN_F64, GROWN, 2);
        jobs[_i].work(context, jobs[_i].spec, g, w);
        gdn_context_destroy(context);
        untroubled = untroubled ? untroubled : w;
        REQUIRE(book.live == 0 && same_bits(GDN_F64, GROWN, w, untroubled),
                "failing allocation %zu leaked, or changed the result", failing);
    }
    HOLDS(book.requests > 3);
}
