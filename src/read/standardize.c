/* Measuring the columns of data that has been read, and scaling them through its schema. */
#include "read/reader.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIRST_ROWS = 64 };

/* Each column's centre and scale. `centre` owns the memory, and is NULL if there was none. */
typedef struct {
    double *centre, *scale;
} moments;

/* Means and standard deviations. Sums are of differences from the first row, so that a constant
 * column gives exactly 0 and a large offset costs no precision. */
static moments measure_dense(gdn_dtype dtype, size_t rows, size_t width, const void *x) {
    double *mean = calloc(2 * width, sizeof *mean);
    if (!mean)
        return (moments){};
    double *deviation = mean + width;
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < width; i++) {
            const double step = value_at(dtype, x, row * width + i) - value_at(dtype, x, i);
            mean[i] += step;
            deviation[i] += step * step;
        }
    }
    for (size_t i = 0; i < width; i++) {
        const double shift = mean[i] / (double)rows;
        deviation[i] = sqrt(fmax(0, deviation[i] / (double)rows - shift * shift));
        mean[i] = value_at(dtype, x, i) + shift;
    }
    return (moments){mean, deviation};
}

/* The scale is the largest magnitude. A deviation would blow up the columns that are seldom set. */
static moments measure_sparse(const data_file *data) {
    double *centre = calloc(2 * data->inputs, sizeof *centre);
    if (!centre)
        return (moments){};
    double *largest = centre + data->inputs;
    for (size_t entry = 0; entry < (size_t)data->offsets[data->rows]; entry++) {
        const double magnitude = fabs(value_at(data->dtype, data->x, entry));
        if (magnitude > largest[data->indices[entry]])
            largest[data->indices[entry]] = magnitude;
    }
    return (moments){centre, largest};
}

static bool is_category(const data_file *data, size_t input) {
    const char *category = nullptr;
    gdn_schema_input(data->schema, input, nullptr, &category);
    return category != nullptr;
}

static bool sparse_looks_unscaled(const data_file *data) {
    double largest = 0;
    for (size_t entry = 0; entry < (size_t)data->offsets[data->rows]; entry++) {
        const double magnitude = fabs(value_at(data->dtype, data->x, entry));
        largest = magnitude > largest ? magnitude : largest;
    }
    return largest > 10 || (largest > 0 && largest < 0.01);
}

bool data_looks_unscaled(const data_file *data) {
    if (data->offsets)
        return data->x && sparse_looks_unscaled(data);
    if (schema_size(data->schema, "unit") > 1)
        return false;
    const moments of = measure_dense(data->dtype, data->rows, data->inputs, data->x);
    bool unscaled = false;
    for (size_t i = 0; of.centre && i < data->inputs; i++) {
        const double mean = fabs(of.centre[i]), deviation = of.scale[i];
        /* The corners of images hardly vary, and are best left that way. */
        const bool cramped = deviation > 0 && (deviation < 0.05 || mean > 3 * deviation) &&
                             !data->height && !is_category(data, i);
        unscaled |= hypot(mean, deviation) > 3 || cramped;
    }
    free(of.centre);
    return unscaled;
}

/* Whether in some column a float's last place is over a hundredth of the deviation. A column that
 * is constant counts only if it is too large for whole numbers to be told apart. */
static bool is_coarse(size_t rows, size_t width, const float *x) {
    const moments of = measure_dense(GDN_F32, rows, width, x);
    bool coarse = false;
    for (size_t i = 0; of.centre && i < width; i++)
        coarse |= fabs(of.centre[i]) * FLT_EPSILON > (of.scale[i] > 0 ? of.scale[i] / 100 : 2);
    free(of.centre);
    return coarse;
}

bool data_needs_doubles(const data_file *data) {
    if (data->dtype != GDN_F32)
        return false;
    /* Nearly always, the first rows are enough to show that all is well. */
    const size_t few = data->rows < FIRST_ROWS ? data->rows : FIRST_ROWS;
    return (!data->offsets && is_coarse(few, data->inputs, data->x) &&
            is_coarse(data->rows, data->inputs, data->x)) ||
           (data->targets && is_coarse(data->rows, data->outputs, data->targets));
}

/* Writes the centre, unless its name is NULL, and the scale, with 1 for a constant column. */
static bool record(reader *self, gdn_schema *schema, const char *centre, const char *scale,
                   size_t width, moments of) {
    for (size_t i = 0; i < width; i++)
        of.scale[i] = of.scale[i] > 0 ? of.scale[i] : 1;
    return (!centre || called(self, gdn_schema_write(schema, centre, width, of.centre))) &&
           called(self, gdn_schema_write(schema, scale, width, of.scale));
}

static bool check_unscaled(reader *self, const char *array) {
    return (self->data->schema && !schema_size(self->data->schema, array)) ||
           FAIL(self, "only training data can be standardized, and only once");
}

static bool standardize_dense(reader *self, moments of) {
    data_file *data = self->data;
    for (size_t i = 0; i < data->inputs; i++) {
        if (is_category(data, i)) {
            of.centre[i] = 0;
            of.scale[i] = 1;
        }
    }
    /* The data's own schema would divide an image's bytes by their unit a second time. */
    char spec[40];
    snprintf(spec, sizeof spec, "columns=%zu", data->inputs);
    gdn_schema *step;
    const bool sound =
        called(self, gdn_schema_create(nullptr, spec, &step)) &&
        record(self, data->schema, "centre", "scale", data->inputs, of) &&
        record(self, step, "centre", "scale", data->inputs, of) &&
        called(self, gdn_schema_scale(step, data->dtype, data->rows, data->inputs, data->x));
    gdn_schema_destroy(step);
    return sound;
}

static bool standardize_sparse(reader *self, moments of) {
    data_file *data = self->data;
    return record(self, data->schema, nullptr, "scale", data->inputs, of) &&
           called(self, gdn_schema_scale_sparse(data->schema, data->dtype,
                                                (size_t)data->offsets[data->rows], data->indices,
                                                data->x));
}

bool data_standardize(data_file *data) {
    reader self = {.data = data, .name = data->name};
    if (!check_unscaled(&self, "scale"))
        return false;
    if (!data->x)
        return true;
    const moments of = data->offsets
                           ? measure_sparse(data)
                           : measure_dense(data->dtype, data->rows, data->inputs, data->x);
    const bool sound =
        allocated(&self, of.centre != nullptr) &&
        (data->offsets ? standardize_sparse(&self, of) : standardize_dense(&self, of));
    free(of.centre);
    return sound && view_data(&self);
}

bool data_standardize_targets(data_file *data) {
    reader self = {.data = data, .name = data->name};
    if (!data->targets)
        return true;
    if (!check_unscaled(&self, "target_scale"))
        return false;
    const moments of = measure_dense(data->dtype, data->rows, data->outputs, data->targets);
    const bool sound =
        allocated(&self, of.centre != nullptr) &&
        record(&self, data->schema, "target_centre", "target_scale", data->outputs, of) &&
        called(&self, gdn_schema_scale_targets(data->schema, data->dtype, data->rows, data->outputs,
                                               data->targets));
    free(of.centre);
    return sound && view_data(&self);
}

bool data_make_dense(data_file *data) {
    reader self = {.data = data, .name = data->name};
    return !data->offsets || (spread_rows(&self) && view_data(&self));
}
