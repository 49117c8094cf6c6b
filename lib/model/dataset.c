/* Views of the caller's data, checked once so that kernels need not. */
#include "model/dataset.h"

#include "regularize/augment.h"

static constexpr size_t most_values = (size_t)1 << 48;

static gdn_status check_matrix(const char *across, size_t rows, size_t columns) {
    if (rows == 0 || columns == 0)
        return GDN_FAIL(GDN_E_ARGUMENT, "the data has %zu rows and %zu %s, so it is empty", rows,
                        columns, across);
    if (columns > INT32_MAX || rows > most_values)
        return GDN_FAIL(GDN_E_ARGUMENT,
                        "%zu rows and %zu %s are too many; the limits are 2^48 and 2^31 - 1", rows,
                        columns, across);
    return GDN_OK;
}

/* The position of the first value that is not finite, or n. */
static size_t first_nonfinite(const gdn_context *context, gdn_dtype dtype, size_t n,
                              const void *x) {
    if (isfinite(gdn_vector_select(context, dtype)->largest(n, x)))
        return n;
    size_t i = 0;
    while (isfinite(gdn_element(dtype, x, i)))
        i++;
    return i;
}

static gdn_status refuse_value(const char *name, double value, size_t row, size_t column) {
    return GDN_FAIL(GDN_E_NONFINITE, "%s is %s in row %zu, column %zu", name,
                    isnan(value) ? "NaN" : "infinite", row, column);
}

static gdn_status check_dense(const gdn_context *context, const char *name, gdn_dtype dtype,
                              size_t rows, size_t columns, const void *x) {
    if (rows > most_values / columns)
        return GDN_FAIL(GDN_E_ARGUMENT, "%s, at %zu x %zu, has over 2^48 values", name, rows,
                        columns);
    const size_t bad = first_nonfinite(context, dtype, rows * columns, x);
    if (bad < rows * columns)
        return refuse_value(name, gdn_element(dtype, x, bad), bad / columns, bad % columns);
    return GDN_OK;
}

static void finish(void *handle) {
    gdn_release(((gdn_dataset *)handle)->augment);
}

static gdn_dataset *allocate(gdn_context *context, gdn_dtype dtype, size_t rows, size_t columns) {
    gdn_dataset *data = gdn_handle_create(context, sizeof *data, finish);
    if (!data)
        return nullptr;
    data->dtype = dtype;
    data->rows = data->examples = data->first_unknown = rows;
    data->columns = columns;
    return data;
}

gdn_status gdn_dataset_create_dense(gdn_context *context, gdn_dtype dtype, size_t rows,
                                    size_t columns, const void *x, gdn_dataset **out) {
    GDN_NEED_OUT(out);
    GDN_TRY(gdn_check_dtype(dtype));
    GDN_TRY(check_matrix("columns", rows, columns));
    GDN_NEED(x);
    GDN_TRY(check_dense(context, "x", dtype, rows, columns, x));
    *out = allocate(context, dtype, rows, columns);
    if (!*out)
        return GDN_E_MEMORY;
    (*out)->x = x;
    return GDN_OK;
}

/* Checks that the count + 1 bounds start from 0 and rise by at least `shortest` each. */
static gdn_status check_bounds(const char *name, size_t count, const int64_t *bounds,
                               int64_t shortest, size_t *longest) {
    if (bounds[0] != 0)
        return GDN_FAIL(GDN_E_ARGUMENT, "%s[0] is %lld, not 0", name, (long long)bounds[0]);
    *longest = 0;
    for (size_t i = 0; i < count; i++) {
        if (bounds[i + 1] < bounds[i] + shortest || bounds[i + 1] > (int64_t)most_values)
            return GDN_FAIL(GDN_E_ARGUMENT,
                            "%s must rise, up to at most 2^48, but %s[%zu] is %lld after %lld",
                            name, name, i + 1, (long long)bounds[i + 1], (long long)bounds[i]);
        *longest = gdn_max_size(*longest, (size_t)(bounds[i + 1] - bounds[i]));
    }
    return GDN_OK;
}

static size_t row_of_entry(const gdn_dataset *data, size_t entry) {
    size_t row = 0;
    while ((size_t)data->offsets[row + 1] <= entry)
        row++;
    return row;
}

static gdn_status check_indices(const gdn_dataset *data, size_t entries) {
    const uint32_t limit = (uint32_t)data->columns;
    uint32_t outside = 0;
    for (size_t i = 0; i < entries; i++)
        outside |= (uint32_t)data->indices[i] >= limit;
    if (!outside)
        return GDN_OK;
    size_t bad = 0;
    while ((uint32_t)data->indices[bad] < limit)
        bad++;
    return GDN_FAIL(GDN_E_ARGUMENT, "row %zu has the index %d, but there are %zu columns",
                    row_of_entry(data, bad), data->indices[bad], data->columns);
}

static bool rows_ascend(const gdn_dataset *data) {
    int falls = 0;
    for (size_t row = 0; row < data->rows && !falls; row++)
        for (int64_t i = data->offsets[row] + 1; i < data->offsets[row + 1]; i++)
            falls |= data->indices[i] <= data->indices[i - 1];
    return !falls;
}

static gdn_status check_csr(gdn_dataset *data) {
    GDN_TRY(check_bounds("offsets", data->rows, data->offsets, 0, &data->longest_row));
    const size_t entries = (size_t)data->offsets[data->rows];
    if (entries > 0 && !data->indices)
        return GDN_FAIL(GDN_E_ARGUMENT, "indices is NULL, but there are %zu entries", entries);
    static const int32_t none[1]; /* C lets not even 0 be added to NULL */
    data->indices = entries > 0 ? data->indices : none;
    GDN_TRY(check_indices(data, entries));
    data->ascending = rows_ascend(data);
    if (!data->values)
        return GDN_OK;
    const size_t bad = first_nonfinite(data->handle.context, data->dtype, entries, data->values);
    if (bad < entries)
        return refuse_value("a value", gdn_element(data->dtype, data->values, bad),
                            row_of_entry(data, bad), (size_t)data->indices[bad]);
    return GDN_OK;
}

gdn_status gdn_dataset_create_csr(gdn_context *context, gdn_dtype dtype, size_t rows,
                                  size_t columns, const int64_t *offsets, const int32_t *indices,
                                  const void *values, gdn_dataset **out) {
    GDN_NEED_OUT(out);
    GDN_TRY(gdn_check_dtype(dtype));
    GDN_TRY(check_matrix("columns", rows, columns));
    GDN_NEED(offsets);
    gdn_dataset *data = allocate(context, dtype, rows, columns);
    if (!data)
        return GDN_E_MEMORY;
    data->offsets = offsets;
    data->indices = indices;
    data->values = values;
    GDN_HAND_OVER(check_csr(data), data, out);
}

void gdn_dataset_destroy(gdn_dataset *dataset) {
    gdn_release(dataset);
}

static gdn_status check_unused(const gdn_dataset *data) {
    if (atomic_load(&data->handle.references) > 1)
        return GDN_FAIL(GDN_E_STATE, "the dataset cannot change while an objective uses it");
    return GDN_OK;
}

/* An array of `length` items called `name` has one for each of the dataset's `count` `units`. */
static gdn_status check_array(const gdn_dataset *data, const char *name, gdn_dtype dtype,
                              size_t length, size_t count, const char *units) {
    GDN_TRY(check_unused(data));
    GDN_TRY(gdn_check_dtype(dtype));
    if (dtype != data->dtype)
        return GDN_FAIL(GDN_E_ARGUMENT, "the %s are %s, but the dataset is %s", name,
                        gdn_dtype_name(dtype), gdn_dtype_name(data->dtype));
    if (length != count)
        return GDN_FAIL(GDN_E_ARGUMENT, "there are %s for %zu %s, but the dataset has %zu", name,
                        length, units, count);
    return GDN_OK;
}

gdn_status gdn_dataset_set_labels(gdn_dataset *dataset, size_t classes, size_t rows,
                                  const int32_t *labels) {
    GDN_NEED(dataset);
    GDN_NEED(labels);
    GDN_TRY(check_array(dataset, "labels", dataset->dtype, rows, dataset->rows, "rows"));
    if (classes < 2 || classes > INT32_MAX)
        return GDN_FAIL(GDN_E_ARGUMENT, "there must be from 2 to 2^31 - 1 classes, not %zu",
                        classes);
    size_t first_unknown = rows;
    for (size_t row = 0; row < rows; row++) {
        if (labels[row] < -1 || labels[row] >= (int32_t)classes)
            return GDN_FAIL(GDN_E_ARGUMENT,
                            "row %zu has the label %d, but the classes are 0 to %zu", row,
                            labels[row], classes - 1);
        if (labels[row] < 0 && first_unknown == rows)
            first_unknown = row;
    }
    dataset->labels = labels;
    dataset->classes = classes;
    dataset->first_unknown = first_unknown;
    dataset->targets = nullptr;
    dataset->outputs = 0;
    return GDN_OK;
}

gdn_status gdn_dataset_set_targets(gdn_dataset *dataset, gdn_dtype dtype, size_t rows,
                                   size_t outputs, const void *y) {
    GDN_NEED(dataset);
    GDN_NEED(y);
    GDN_TRY(check_array(dataset, "targets", dtype, rows, dataset->rows, "rows"));
    GDN_TRY(check_matrix("outputs", rows, outputs));
    GDN_TRY(check_dense(dataset->handle.context, "y", dtype, rows, outputs, y));
    dataset->targets = y;
    dataset->outputs = outputs;
    dataset->labels = nullptr;
    dataset->classes = 0;
    dataset->first_unknown = rows;
    return GDN_OK;
}

gdn_status gdn_dataset_set_sequences(gdn_dataset *dataset, size_t sequences,
                                     const int64_t *starts) {
    GDN_NEED(dataset);
    GDN_NEED(starts);
    GDN_TRY(check_unused(dataset));
    if (dataset->weights)
        return GDN_FAIL(GDN_E_STATE, "give the sequences before the weights, which are theirs");
    if (sequences == 0 || sequences > dataset->rows)
        return GDN_FAIL(GDN_E_ARGUMENT, "%zu rows cannot make %zu sequences", dataset->rows,
                        sequences);
    size_t longest;
    GDN_TRY(check_bounds("starts", sequences, starts, 1, &longest));
    if ((size_t)starts[sequences] != dataset->rows)
        return GDN_FAIL(GDN_E_ARGUMENT, "starts ends at %lld, but there are %zu rows",
                        (long long)starts[sequences], dataset->rows);
    dataset->starts = starts;
    dataset->examples = sequences;
    dataset->longest_sequence = longest;
    return GDN_OK;
}

gdn_status gdn_dataset_set_example_weights(gdn_dataset *dataset, gdn_dtype dtype, size_t examples,
                                           const void *weights) {
    GDN_NEED(dataset);
    GDN_NEED(weights);
    GDN_TRY(check_array(dataset, "weights", dtype, examples, dataset->examples, "examples"));
    GDN_TRY(gdn_check_finite(dataset->handle.context, "weights", dtype, examples, weights));
    double sum = 0;
    for (size_t i = 0; i < examples; i++) {
        const double weight = gdn_element(dtype, weights, i);
        if (weight < 0)
            return GDN_FAIL(GDN_E_ARGUMENT, "weights[%zu] is %g, below 0", i, weight);
        sum += weight;
    }
    const double scale = (double)examples / sum;
    if (!isnormal(scale))
        return GDN_FAIL(GDN_E_ARGUMENT,
                        "the weights add up to %g, so they have no mean to divide by", sum);
    dataset->weights = weights;
    dataset->weight_scale = scale;
    return GDN_OK;
}

gdn_status gdn_dataset_set_augment(gdn_dataset *dataset, const gdn_augment *augment) {
    GDN_NEED(dataset);
    GDN_TRY(check_unused(dataset));
    if (augment && !dataset->x)
        return GDN_FAIL(GDN_E_ARGUMENT,
                        "only dense data can be augmented, and this dataset is CSR");
    if (augment)
        GDN_TRY(gdn_augment_check(augment, dataset->columns));
    gdn_augment *previous = dataset->augment;
    dataset->augment = gdn_retain(augment);
    gdn_release(previous);
    return GDN_OK;
}

gdn_status gdn_dataset_get(const gdn_dataset *dataset, const char *key, double *value) {
    GDN_NEED(dataset);
    const gdn_reading readings[] = {{"dtype", dataset->dtype},
                                    {"rows", (double)dataset->rows},
                                    {"columns", (double)dataset->columns},
                                    {"examples", (double)dataset->examples},
                                    {"classes", (double)dataset->classes},
                                    {"outputs", (double)dataset->outputs},
                                    {}};
    return gdn_settings_get(nullptr, readings, key, value);
}
