/* Puts a handle of unknown origin to work. Any call may fail; none may crash, hang or leak. Each
 * function destroys its handle. */
#ifndef GDN_FUZZ_WORKOUT_H
#define GDN_FUZZ_WORKOUT_H

#include "store/tiny.h"

#include <string.h>

enum { ROOM = 4096, ROUNDS = 4 };

/* Arrays of ROOM values of either type. Read as floats, the doubles are finite too. */
typedef struct {
    double w[ROOM], g[ROOM], out[ROOM];
} buffers;

static inline buffers *fresh_buffers() {
    static buffers values;
    for (size_t i = 0; i < ROOM; i++) {
        values.w[i] = 1 + (double)(i % 3);
        values.g[i] = i % 2 ? 0.5 : -0.25;
    }
    return &values;
}

static inline void *allocate_little(void *, size_t size) {
    return size <= 4 << 20 ? malloc(size) : nullptr;
}

static inline void deallocate(void *, void *block) {
    free(block);
}

/* A context that refuses large allocations. */
static inline gdn_context *frugal_context() {
    gdn_context *context;
    if (gdn_context_create(nullptr, &context) != GDN_OK ||
        gdn_context_set_allocator(context, allocate_little, deallocate, nullptr, nullptr) != GDN_OK)
        abort();
    return context;
}

static inline size_t as_size(gdn_status status, const double *value) {
    return status == GDN_OK && *value >= 0 && *value <= ROOM ? (size_t)*value : 0;
}

/* A handle's figure, or 0 if it has none or that is too large for the arrays. */
static double figure;
#define SIZE(noun, handle, key) as_size(gdn_##noun##_get(handle, key, &figure), &figure)
#define DTYPE(noun, handle) ((gdn_dtype)SIZE(noun, handle, "dtype"))

static inline void work_optimizer(gdn_optimizer *optimizer) {
    const gdn_dtype dtype = DTYPE(optimizer, optimizer);
    const size_t n = SIZE(optimizer, optimizer, "n");
    buffers *a = fresh_buffers();
    for (size_t round = 0; round < ROUNDS; round++) {
        gdn_optimizer_step_accumulated(optimizer, dtype, n, a->w);
        gdn_optimizer_direction(optimizer, dtype, n, a->out);
        gdn_optimizer_step_hv(optimizer, dtype, n, a->w, a->g, a->g);
        gdn_optimizer_accumulate(optimizer, 2, dtype, n, a->g, a->g);
        gdn_optimizer_observe(optimizer, 1);
        gdn_optimizer_penalty(optimizer, dtype, n, a->w, a->out);
        for (size_t width = 1; width <= 3; width++) {
            gdn_optimizer_step_sparse(optimizer, 2, (size_t[]){round, 1}, dtype, 2 * width, a->g,
                                      a->g);
            gdn_optimizer_read_rows(optimizer, "weights", n / width, nullptr, dtype, n, a->out);
        }
        const char *name = gdn_optimizer_state_name(optimizer, round);
        gdn_optimizer_read_state(optimizer, name, 0, dtype, n, a->out);
    }
    gdn_optimizer_group(optimizer, "lr_scale=2", n / 2, 1);
    gdn_optimizer_remap(optimizer, 0, 1, 2, 2, (int64_t[]){1, -1});
    gdn_optimizer_step_hv(optimizer, dtype, n, a->w, a->g, a->g);
    gdn_optimizer_destroy(optimizer);
}

static inline void work_solver(gdn_solver *solver) {
    const gdn_dtype dtype = DTYPE(solver, solver);
    const size_t n = SIZE(solver, solver, "n");
    buffers *a = fresh_buffers();
    for (int round = 0; round < 2 * ROUNDS; round++) {
        gdn_stop stop;
        gdn_solver_ask(solver, dtype, n, a->w);
        gdn_solver_tell(solver, -round, dtype, n, round % 2 ? a->w : a->g, &stop);
    }
    gdn_solver_result(solver, dtype, n, a->out);
    gdn_solver_destroy(solver);
}

static inline void work_schema(const gdn_schema *schema) {
    for (int32_t list = GDN_NAMES_COLUMNS; list <= GDN_NAMES_FIELDS; list++) {
        const char *name;
        for (size_t i = 0; i < ROOM && (name = gdn_schema_name(schema, list, i)); i++)
            gdn_schema_find(schema, list, name);
    }
    size_t column;
    const char *category;
    for (size_t i = 0; i < ROOM && gdn_schema_input(schema, i, &column, &category) == GDN_OK; i++)
        gdn_schema_find_input(schema, column, category);
}

/* One sparse row that is also a sequence, which suits every kind of model but the networks. */
static inline void predict_sparse(const gdn_model *model, gdn_dtype dtype, size_t inputs,
                                  size_t outputs, buffers *a) {
    const int64_t bounds[] = {0, 1};
    const int32_t last = (int32_t)inputs - 1;
    int32_t label;
    gdn_dataset *data;
    if (gdn_dataset_create_csr(nullptr, dtype, 1, inputs, bounds, &last, nullptr, &data) != GDN_OK)
        return;
    gdn_dataset_mark_encoded(data);
    if (strncmp(gdn_model_spec(model), "crf", 3) == 0)
        gdn_dataset_set_sequences(data, 1, bounds);
    gdn_model_predict(model, data, dtype, outputs, a->out);
    gdn_model_classify(model, data, 1, &label);
    gdn_dataset_destroy(data);
}

static inline void work_model(gdn_model *model) {
    const gdn_dtype dtype = DTYPE(model, model);
    const size_t inputs = SIZE(model, model, "inputs"), outputs = SIZE(model, model, "outputs");
    const gdn_schema *schema = gdn_model_schema(model);
    buffers *a = fresh_buffers();
    gdn_model_predict_row(model, dtype, inputs, a->w, outputs, a->out);
    predict_sparse(model, dtype, inputs, outputs, a);
    if (schema) {
        static const char *texts[ROOM] = {"red", "red"};
        work_schema(schema);
        gdn_model_predict_raw(model, SIZE(schema, schema, "columns"), a->w, texts, outputs, a->out);
    }
    gdn_dataset *data = tiny_data();
    gdn_objective *objective;
    if (gdn_model_objective(model, data, &objective) == GDN_OK)
        gdn_objective_hv(objective, 0, nullptr, 1, GDN_CURVATURE_DEFAULT, dtype,
                         SIZE(model, model, "n"), a->w, a->w, &figure, a->g, a->out);
    gdn_objective_destroy(objective);
    gdn_dataset_destroy(data);
    gdn_model_destroy(model);
}

static inline void work_trainer(gdn_trainer *trainer) {
    gdn_stop stop;
    for (int round = 0; round < ROUNDS; round++)
        gdn_trainer_step(trainer, &stop);
    gdn_trainer_set(trainer, "batch", 3);
    gdn_trainer_step(trainer, &stop);
    gdn_trainer_result(trainer, GDN_F64, TINY_WEIGHTS, fresh_buffers()->out);
    gdn_trainer_objective_value(trainer, &figure);
    gdn_trainer_destroy(trainer);
}

static inline void work_ensemble(gdn_ensemble *ensemble) {
    gdn_dataset *data = tiny_data();
    gdn_model *model;
    if (gdn_model_create(nullptr, TINY_SMOOTH, data, &model) != GDN_OK)
        abort();
    gdn_ensemble_get(ensemble, "held_out_error", &figure);
    gdn_ensemble_score(ensemble, model, data, "accuracy", &figure);
    gdn_ensemble_score_held_out(ensemble, model, data, "accuracy", &figure);
    gdn_model_destroy(model);
    gdn_dataset_destroy(data);
    gdn_ensemble_destroy(ensemble);
}

static inline void work_early_stop(gdn_early_stop *early_stop) {
    const gdn_dtype dtype = DTYPE(early_stop, early_stop);
    const size_t n = SIZE(early_stop, early_stop, "n");
    buffers *a = fresh_buffers();
    gdn_stop stop;
    gdn_early_stop_update(early_stop, 1, dtype, n, a->w, &stop);
    gdn_early_stop_restore(early_stop, dtype, n, a->out);
    gdn_early_stop_destroy(early_stop);
}

static inline void work_path(gdn_path *path) {
    const gdn_dtype dtype = DTYPE(path, path);
    const size_t n = SIZE(path, path, "n");
    buffers *a = fresh_buffers();
    gdn_path_add_inside(path, dtype, n, a->w, a->g, 1);
    gdn_path_add(path, dtype, n, a->g, a->w, 1);
    gdn_path_get(path, "xi", a->out);
    gdn_path_destroy(path);
}

static inline void work_noise_scale(gdn_noise_scale *scale) {
    buffers *a = fresh_buffers();
    gdn_noise_scale_add(scale, GDN_F64, TINY_WEIGHTS, a->g, 2);
    gdn_noise_scale_end_batch(scale);
    gdn_noise_scale_add_norms(scale, 1, 2, 4, 1);
    gdn_noise_scale_get(scale, "noise_scale", a->out);
    gdn_noise_scale_destroy(scale);
}

#endif
