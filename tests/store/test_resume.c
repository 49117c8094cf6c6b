/* Each test runs twice, unbroken and then saved and loaded at every chance, and compares bits. */
#include "store/saved.h"

#include "optimize/options.h"
#include "solve/solver.h"

enum { N = 24, WIDTH = 3, STEPS = 12, READINGS = 8 * N };

/* Replaces a handle by the one that its saved bytes load as. */
#define RELOAD(noun, handle)                                                                       \
    do {                                                                                           \
        gdn_archive *passage = new_archive();                                                      \
        OK(gdn_archive_add_##noun(passage, "it", handle));                                         \
        gdn_##noun##_destroy(handle);                                                              \
        passage = reloaded(passage);                                                               \
        OK(gdn_archive_read_##noun(passage, "it", &(handle)));                                     \
        gdn_archive_destroy(passage);                                                              \
    } while (0)

static int kinds_of(const gdn_family *family) {
    int count = 0;
    while (family->kind((size_t)count))
        count++;
    return count;
}

static gdn_regularizer *new_regularizer(const char *spec) {
    gdn_regularizer *regularizer;
    OK(gdn_regularizer_create(nullptr, spec, &regularizer));
    return regularizer;
}

static void attach(gdn_optimizer *optimizer, const char *spec, size_t first, size_t count) {
    gdn_regularizer *regularizer = new_regularizer(spec);
    OK(gdn_optimizer_regularize(optimizer, regularizer, first, count));
    gdn_regularizer_destroy(regularizer);
}

static void attach_every_kind(gdn_optimizer *optimizer, gdn_dtype dtype) {
    attach(optimizer, "l2 alpha=0.1", 0, N);
    attach(optimizer, "weight_decay alpha=0.1", 0, 6);
    attach(optimizer, "l1 alpha=0.1", 0, 6);
    attach(optimizer, "group_l1 alpha=0.1 width=3", 6, 6);
    attach(optimizer, "max_norm radius=0.5 width=2 by=column", 12, 4);
    attach(optimizer, "l1_ball radius=0.5", 16, 2);
    attach(optimizer, "l2_ball radius=0.5", 18, 2);
    gdn_regularizer *box = new_regularizer("box");
    OK(gdn_regularizer_set_bounds(box, dtype, 2, new_array(dtype, 2, (double[]){3, -1}), nullptr));
    OK(gdn_optimizer_regularize(optimizer, box, 20, 2));
    gdn_regularizer_destroy(box);
    OK(gdn_optimizer_group(optimizer, "lr_scale=0.3", 3, 3));
    OK(gdn_optimizer_group(optimizer, "frozen=1", 22, 2));
}

/* All that can be read of an optimizer's state, after `w`. */
static void *weights_and_state(gdn_optimizer *optimizer, gdn_dtype dtype, const void *w) {
    double *all = new_zeros(GDN_F64, READINGS);
    memcpy(all, w, N * gdn_dtype_size(dtype));
    const char *name;
    for (size_t i = 0; (name = gdn_optimizer_state_name(optimizer, i)); i++)
        OK(gdn_optimizer_read_state(optimizer, name, 0, dtype, N, all + (i + 1) * N));
    gdn_optimizer_destroy(optimizer);
    return all;
}

static void *dense_run(const char *spec, gdn_dtype dtype, bool interrupted) {
    gdn_optimizer *optimizer;
    OK(gdn_optimizer_create(nullptr, spec, dtype, N, &optimizer));
    attach_every_kind(optimizer, dtype);
    void *w = new_normal(dtype, N, 1);
    for (size_t step = 0; step < STEPS; step++) {
        if (interrupted)
            RELOAD(optimizer, optimizer);
        const void *g = new_normal(dtype, N, 100 + step), *hv = new_normal(dtype, N, 200 + step);
        if (step % 3 == 0)
            OK(gdn_optimizer_step_hv(optimizer, dtype, N, w, g, hv));
        else
            OK(gdn_optimizer_accumulate(optimizer, (double)step, dtype, N, g, hv));
        if (step % 3 == 2)
            OK(gdn_optimizer_step_accumulated(optimizer, dtype, N, w));
        if (strstr(spec, "plateau"))
            OK(gdn_optimizer_observe(optimizer, (double)(step % 5)));
        if (step == 4)
            OK(gdn_optimizer_set(optimizer, "l2.alpha", 1.0 / 3));
    }
    return weights_and_state(optimizer, dtype, w);
}

LOOP_TEST(every_optimizer_resumes_with_the_same_bits, kinds_of(&gdn_optimizer_family)) {
    const char *rule = gdn_optimizer_family.kind((size_t)_i)->name;
    const char *extra = strcmp(rule, "adam") == 0       ? "amsgrad=1"
                        : strcmp(rule, "momentum") == 0 ? "nesterov=1"
                                                        : "";
    const char *const specs[] = {
        new_text("%s lr=0.05 schedule=cosine_restarts period=2 growth=2 warmup=2 average=polyak",
                 rule),
        new_text("%s %s clip=2 schedule=plateau patience=1 average=ema", rule, extra)};
    for (size_t i = 0; i < COUNT(specs); i++)
        for (gdn_dtype dtype = GDN_F32; dtype <= GDN_F64; dtype++)
            REQUIRE(same_bits(GDN_F64, READINGS, dense_run(specs[i], dtype, false),
                              dense_run(specs[i], dtype, true)),
                    "%s differs in %s", specs[i], gdn_dtype_name(dtype));
}

static void *sparse_run(const char *spec, bool penalised, gdn_dtype dtype, bool interrupted) {
    gdn_optimizer *optimizer;
    OK(gdn_optimizer_create(nullptr, spec, dtype, N, &optimizer));
    if (penalised) {
        attach(optimizer, "l2 alpha=0.3", 0, N);
        attach(optimizer, "l1 alpha=0.2", WIDTH, N - WIDTH);
    }
    void *w = new_normal(dtype, N, 1);
    OK(gdn_optimizer_hold(optimizer, WIDTH, dtype, N, w));
    for (size_t step = 0; step < STEPS; step++) {
        const size_t rows[] = {step % 3, step * 5 % 7}, n = COUNT(rows) * WIDTH;
        OK(gdn_optimizer_step_sparse(optimizer, COUNT(rows), rows, dtype, n,
                                     new_normal(dtype, n, 100 + step),
                                     new_normal(dtype, n, 200 + step)));
        if (interrupted)
            RELOAD(optimizer, optimizer);
    }
    OK(gdn_optimizer_read_rows(optimizer, "weights", N / WIDTH, nullptr, dtype, N, w));
    return weights_and_state(optimizer, dtype, w);
}

static void check_sparse(const char *spec, bool penalised) {
    for (gdn_dtype dtype = GDN_F32; dtype <= GDN_F64; dtype++)
        REQUIRE(same_bits(GDN_F64, READINGS, sparse_run(spec, penalised, dtype, false),
                          sparse_run(spec, penalised, dtype, true)),
                "%s differs in %s", spec, gdn_dtype_name(dtype));
}

LOOP_TEST(every_optimizer_resumes_sparse_steps, kinds_of(&gdn_optimizer_family)) {
    const char *rule = gdn_optimizer_family.kind((size_t)_i)->name;
    check_sparse(new_text("%s lr=0.05 sparse=lazy schedule=linear period=20", rule), true);
    check_sparse(new_text("%s lr=0.05 sparse=dense", rule), true);
}

TEST(exact_sparse_steps_resume_with_what_they_still_owe) {
    check_sparse("sgd lr=0.1 schedule=inverse_time period=5", true);
    check_sparse("sgd lr=0.1 average=polyak average_start=2", false);
    check_sparse("smd lr=0.1 normalize=0 guard=0 lambda=1", false);
}

/* Rosenbrock's function, chained. */
static double valley(gdn_dtype dtype, const void *w, void *g) {
    double loss = 0, carried = 0;
    for (size_t i = 0; i + 1 < N; i++) {
        const double x = at(dtype, w, i), gap = at(dtype, w, i + 1) - x * x;
        loss += 100 * gap * gap + (1 - x) * (1 - x);
        put(dtype, g, i, carried - 400 * gap * x - 2 * (1 - x));
        carried = 200 * gap;
    }
    put(dtype, g, N - 1, carried);
    return loss;
}

static void *solver_run(const char *spec, const char *term, gdn_dtype dtype, bool interrupted) {
    gdn_solver *solver;
    OK(gdn_solver_create(nullptr, spec, dtype, N, &solver));
    gdn_regularizer *regularizer = new_regularizer(term);
    OK(gdn_solver_regularize(solver, regularizer, 1, N - 2));
    gdn_regularizer_destroy(regularizer);
    void *w = new_normal(dtype, N, 1), *g = new_zeros(dtype, N);
    OK(gdn_solver_start(solver, dtype, N, w));
    for (gdn_stop stop = GDN_RUNNING; stop == GDN_RUNNING;) {
        OK(gdn_solver_ask(solver, dtype, N, w));
        OK(gdn_solver_tell(solver, valley(dtype, w, g), dtype, N, g, &stop));
        if (interrupted)
            RELOAD(solver, solver);
    }
    NEAR(GET(solver, solver, "iteration"), 10, 0);
    OK(gdn_solver_result(solver, dtype, N, w));
    gdn_solver_destroy(solver);
    return w;
}

LOOP_TEST(every_solver_resumes_even_within_a_line_search, kinds_of(&gdn_solver_family)) {
    const char *kind = gdn_solver_family.kind((size_t)_i)->name;
    const char *spec =
        new_text("%s iterations=10 %s", kind, strcmp(kind, "lbfgs") == 0 ? "memory=3" : "");
    const char *const terms[] = {"l2 alpha=0.5", "l1 alpha=0.5", "box lower=-0.5 upper=0.5"};
    for (size_t i = 0; i < (strcmp(kind, "cg") == 0 ? 1 : COUNT(terms)); i++)
        for (gdn_dtype dtype = GDN_F32; dtype <= GDN_F64; dtype++)
            REQUIRE(same_bits(dtype, N, solver_run(spec, terms[i], dtype, false),
                              solver_run(spec, terms[i], dtype, true)),
                    "%s with %s differs in %s", spec, terms[i], gdn_dtype_name(dtype));
}

static void measure(gdn_dtype dtype, bool interrupted, double figures[3]) {
    gdn_path *path;
    gdn_noise_scale *scale;
    OK(gdn_path_create(nullptr, nullptr, dtype, N, &path));
    OK(gdn_noise_scale_create(nullptr, "decay=0.9", dtype, N, &scale));
    for (size_t step = 0; step < STEPS; step++) {
        const void *w = new_normal(dtype, N, step), *g = new_normal(dtype, N, 100 + step);
        OK((step % 3 == 1 ? gdn_path_add_inside : gdn_path_add)(path, dtype, N, w, g, 0.5));
        OK(gdn_noise_scale_add(scale, dtype, N, g, step + 1));
        if (step % 6 == 5)
            OK(gdn_path_break(path));
        if (step % 3 == 2)
            OK(gdn_noise_scale_end_batch(scale));
        if (interrupted) {
            RELOAD(path, path);
            RELOAD(noise_scale, scale);
        }
    }
    figures[0] = GET(path, path, "xi");
    figures[1] = GET(noise_scale, scale, "sigma2");
    figures[2] = GET(noise_scale, scale, "gradient_norm2");
    gdn_path_destroy(path);
    gdn_noise_scale_destroy(scale);
}

TEST(measurements_resume_within_a_step_and_within_a_batch) {
    for (gdn_dtype dtype = GDN_F32; dtype <= GDN_F64; dtype++) {
        double unbroken[3], resumed[3];
        measure(dtype, false, unbroken);
        measure(dtype, true, resumed);
        HOLDS(same_bits(GDN_F64, 3, unbroken, resumed));
    }
}

TEST(a_loaded_optimizer_refuses_its_penalty_a_second_time) {
    const char *path = new_path("adam.gdn");
    gdn_optimizer *optimizer;
    gdn_model *model;
    OK(gdn_optimizer_create(nullptr, "adam", GDN_F32, N, &optimizer));
    attach(optimizer, "weight_decay", 0, N);
    OK(gdn_optimizer_save(optimizer, path));
    gdn_optimizer_destroy(optimizer);
    OK(gdn_optimizer_load(nullptr, path, &optimizer));
    gdn_regularizer *decay = new_regularizer("weight_decay");
    HOLDS(gdn_optimizer_regularize(optimizer, decay, 0, N) != GDN_OK);
    FAILS(gdn_model_load(nullptr, path, &model), GDN_E_FORMAT, "no 'model'; it has: optimizer");
    gdn_regularizer_destroy(decay);
    gdn_optimizer_destroy(optimizer);
}
