#include "support/models.h"

static double coarse(double value) {
    return round(value * 4096) / 4096;
}

static void *new_values(gdn_dtype dtype, size_t n, double zeros, uint64_t seed) {
    void *values = new_zeros(dtype, n);
    for (size_t i = 0; i < n; i++)
        put(dtype, values, i, next_uniform(&seed) < zeros ? 0 : coarse(next_normal(&seed)));
    return values;
}

static void make_data(model_case *c, gdn_context *context, model_shape shape) {
    uint64_t state = 3;
    c->x = new_values(c->dtype, shape.rows * shape.inputs, shape.zeros, 1);
    OK(gdn_dataset_create_dense(context, c->dtype, shape.rows, shape.inputs, c->x, &c->data));
    if (shape.classes) {
        c->labels = new_bytes(shape.rows * sizeof *c->labels);
        for (size_t i = 0; i < shape.rows; i++)
            c->labels[i] = (int32_t)(next_uniform(&state) * (double)shape.classes);
        OK(gdn_dataset_set_labels(c->data, shape.classes, shape.rows, c->labels));
    } else if (shape.outputs) {
        c->targets = new_values(c->dtype, shape.rows * shape.outputs, 0, 2);
        OK(gdn_dataset_set_targets(c->data, c->dtype, shape.rows, shape.outputs, c->targets));
    }
    if (shape.weighted) {
        c->example_weights = new_zeros(c->dtype, shape.rows);
        for (size_t i = 0; i < shape.rows; i++)
            put(c->dtype, c->example_weights, i, i == 1 ? 0 : coarse(5 * next_uniform(&state)));
        OK(gdn_dataset_set_example_weights(c->data, c->dtype, shape.rows, c->example_weights));
    }
}

model_case open_model_case(gdn_context *context, gdn_dtype dtype, model_shape shape) {
    model_case c = {.dtype = dtype};
    make_data(&c, context, shape);
    OK(gdn_model_create(context, shape.spec, c.data, &c.model));
    OK(gdn_model_objective(c.model, c.data, &c.objective));
    c.n = (size_t)GET(model, c.model, "n");
    OK(gdn_model_weights(c.model, dtype, c.n, &c.w));
    uint64_t state = 4;
    const double spread = 0.5 / sqrt((double)shape.inputs);
    for (size_t i = 0; i < c.n; i++) /* by way of float, which holds both precisions' draws alike */
        put(dtype, c.w, i, (float)((float)at(dtype, c.w, i) + spread * next_normal(&state)));
    return c;
}

void close_model_case(model_case *opened) {
    gdn_objective_destroy(opened->objective);
    gdn_model_destroy(opened->model);
    gdn_dataset_destroy(opened->data);
}
