/* The inside of a dataset. Its arrays are the caller's, and have been checked: values are finite,
 * offsets rise, and indices and labels are in range. */
#ifndef GDN_MODEL_DATASET_H
#define GDN_MODEL_DATASET_H

#include "base/handle.h"
#include "kernel/vector.h"

#include <gdn/dataset.h>

struct gdn_dataset {
    gdn_handle handle;
    gdn_dtype dtype;
    size_t rows, columns;
    size_t examples; /* the sequences if there are any, else the rows */

    const void *x; /* NULL for CSR data, which has these: */
    const int64_t *offsets;
    const int32_t *indices;
    const void *values; /* NULL if every entry is 1 */
    size_t longest_row; /* in entries */
    bool ascending;     /* the indices rise strictly within each row, so none repeats */

    const int32_t *labels; /* at most one of labels and targets is set */
    size_t classes;
    size_t first_unknown; /* the first row labelled −1, or `rows` */
    const void *targets;
    size_t outputs;

    const int64_t *starts;   /* NULL without sequences */
    size_t longest_sequence; /* in rows */

    const void *weights; /* NULL if every example counts alike */
    double weight_scale; /* 1 / their mean */

    bool encoded; /* the caller says that the values have been through a schema */

    gdn_augment *augment; /* may be NULL */
};

/* What multiplies an example's loss. The mean over all examples is 1, so a batch's mean still
 * divides by its count, and a request's `weight` stays at that count. */
static inline double gdn_example_weight(const gdn_dataset *data, size_t example) {
    return data->weights ? gdn_element(data->dtype, data->weights, example) * data->weight_scale
                         : 1;
}

#endif
