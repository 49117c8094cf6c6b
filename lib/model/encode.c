/* Applying a schema:  input = (value / unit − centre) / scale,  worked in double and rounded once,
 * so that a row gives the same bits alone as within a whole array. */
#include "model/schema.h"

#include "kernel/vector.h"

typedef struct {
    double unit;
    const double *centre, *scale; /* either may be NULL */
} scaling;

static scaling input_scaling(const gdn_schema *schema) {
    return (scaling){schema->unit, schema->arrays[GDN_CENTRE], schema->arrays[GDN_SCALE]};
}

static scaling target_scaling(const gdn_schema *schema) {
    return (scaling){1, schema->arrays[GDN_TARGET_CENTRE], schema->arrays[GDN_TARGET_SCALE]};
}

static inline double scaled(scaling by, size_t i, double value) {
    if (by.unit != 1)
        value /= by.unit;
    if (by.centre)
        value -= by.centre[i];
    return by.scale ? value / by.scale[i] : value;
}

static gdn_status check_width(const char *what, size_t own, gdn_dtype dtype, size_t given) {
    GDN_TRY(gdn_check_dtype(dtype));
    if (given != own)
        return GDN_FAIL(GDN_E_ARGUMENT, "the schema has %zu %s, not %zu", own, what, given);
    return GDN_OK;
}

static gdn_status refuse_cell(const gdn_schema *schema, size_t column, gdn_status status,
                              const char *fault) {
    const char *name = gdn_schema_name(schema, GDN_NAMES_COLUMNS, column);
    if (name)
        return GDN_FAIL(status, "column %zu ('%.60s') %s", column, name, fault);
    return GDN_FAIL(status, "column %zu %s", column, fault);
}

static gdn_status check_row(const gdn_schema *schema, const double *numbers,
                            const char *const *texts) {
    for (size_t column = 0, next = 0; column < schema->columns; column++) {
        const bool is_text =
            next < schema->categorical && schema->categories[next].column == column;
        next += is_text;
        if (is_text ? !texts : !numbers)
            return refuse_cell(schema, column, GDN_E_ARGUMENT,
                               is_text ? "has categories, but texts is NULL"
                                       : "has numbers, but numbers is NULL");
        if (!is_text && isinf(numbers[column]))
            return refuse_cell(schema, column, GDN_E_NONFINITE, "is infinite");
        if ((is_text ? !texts[column] : isnan(numbers[column])) && !schema->arrays[GDN_FILL])
            return refuse_cell(schema, column, GDN_E_NONFINITE,
                               "is missing, and the schema has no value to fill in");
    }
    return GDN_OK;
}

gdn_status gdn_schema_encode(const gdn_schema *schema, size_t columns, const double *numbers,
                             const char *const *texts, gdn_dtype dtype, size_t inputs, void *x) {
    GDN_NEED(schema);
    GDN_NEED(x);
    GDN_TRY(check_width("columns", schema->columns, dtype, columns));
    GDN_TRY(check_width("inputs", schema->inputs, dtype, inputs));
    GDN_TRY(check_row(schema, numbers, texts));
    const scaling by = input_scaling(schema);
    const double *fill = schema->arrays[GDN_FILL];
    for (size_t column = 0, input = 0, next = 0; column < columns; column++) {
        if (next < schema->categorical && schema->categories[next].column == column) {
            const int64_t hot = gdn_schema_find_input(schema, column, texts[column]);
            for (const size_t end = input + schema->categories[next++].count; input < end; input++)
                gdn_set_element(
                    dtype, x, input,
                    scaled(by, input, texts[column] ? (int64_t)input == hot : fill[input]));
        } else {
            const double value = isnan(numbers[column]) ? fill[input] : numbers[column];
            gdn_set_element(dtype, x, input, scaled(by, input, value));
            input++;
        }
    }
    return GDN_OK;
}

static void scale_rows(scaling by, gdn_dtype dtype, size_t rows, size_t width, void *x) {
    if (by.unit == 1 && !by.centre && !by.scale)
        return;
    for (size_t first = 0; first < rows * width; first += width)
        for (size_t i = 0; i < width; i++)
            gdn_set_element(dtype, x, first + i, scaled(by, i, gdn_element(dtype, x, first + i)));
}

gdn_status gdn_schema_scale(const gdn_schema *schema, gdn_dtype dtype, size_t rows, size_t inputs,
                            void *x) {
    GDN_NEED(schema);
    GDN_NEED(x);
    GDN_TRY(check_width("inputs", schema->inputs, dtype, inputs));
    scale_rows(input_scaling(schema), dtype, rows, inputs, x);
    return GDN_OK;
}

gdn_status gdn_schema_scale_sparse(const gdn_schema *schema, gdn_dtype dtype, size_t n,
                                   const int32_t *indices, void *values) {
    GDN_NEED(schema);
    GDN_NEED(indices);
    GDN_NEED(values);
    GDN_TRY(gdn_check_dtype(dtype));
    const scaling by = input_scaling(schema);
    if (by.centre)
        return GDN_FAIL(GDN_E_STATE, "the schema centres its inputs, which makes them dense");
    for (size_t k = 0; k < n; k++)
        if (indices[k] < 0 || (size_t)indices[k] >= schema->inputs)
            return GDN_FAIL(GDN_E_ARGUMENT, "index %d is not among the schema's %zu inputs",
                            indices[k], schema->inputs);
    for (size_t k = 0; k < n; k++)
        gdn_set_element(dtype, values, k,
                        scaled(by, (size_t)indices[k], gdn_element(dtype, values, k)));
    return GDN_OK;
}

/* A schema that does not scale its targets need not name them. */
static gdn_status check_targets(const gdn_schema *schema, gdn_dtype dtype, size_t targets) {
    const scaling by = target_scaling(schema);
    const size_t own = by.centre || by.scale ? schema->lists[GDN_NAMES_TARGETS].count : targets;
    return check_width("targets", own, dtype, targets);
}

gdn_status gdn_schema_scale_targets(const gdn_schema *schema, gdn_dtype dtype, size_t rows,
                                    size_t targets, void *y) {
    GDN_NEED(schema);
    GDN_NEED(y);
    GDN_TRY(check_targets(schema, dtype, targets));
    scale_rows(target_scaling(schema), dtype, rows, targets, y);
    return GDN_OK;
}

gdn_status gdn_schema_unscale_targets(const gdn_schema *schema, gdn_dtype dtype, size_t rows,
                                      size_t targets, void *y) {
    GDN_NEED(schema);
    GDN_NEED(y);
    GDN_TRY(check_targets(schema, dtype, targets));
    const scaling by = target_scaling(schema);
    for (size_t first = 0; first < rows * targets; first += targets)
        for (size_t i = 0; i < targets; i++)
            gdn_set_element(dtype, y, first + i,
                            gdn_element(dtype, y, first + i) * (by.scale ? by.scale[i] : 1) +
                                (by.centre ? by.centre[i] : 0));
    return GDN_OK;
}

gdn_status gdn_schema_admit(const gdn_schema *schema, bool encoded) {
    if (!encoded && schema && (schema->arrays[GDN_CENTRE] || schema->arrays[GDN_SCALE]))
        return GDN_FAIL(GDN_E_STATE,
                        "this model was trained on standardized values: give raw rows to "
                        "gdn_model_predict_raw, or pass data through gdn_schema_encode or "
                        "gdn_schema_scale and call gdn_dataset_mark_encoded");
    return GDN_OK;
}
