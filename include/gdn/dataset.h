/* A view of the caller's data, for built-in models. Every array here is borrowed, not copied: it
 * must stay valid and unchanged until the dataset and all that was made from it are destroyed.
 * Arrays are checked once, when they are given, and a message names the first bad row. The setters
 * fail once an objective uses the dataset. */
#ifndef GDN_DATASET_H
#define GDN_DATASET_H

#include "augment.h"

typedef struct gdn_dataset gdn_dataset;

/* x is rows × columns, row-major. */
GDN_API gdn_status gdn_dataset_create_dense(gdn_context *context, gdn_dtype dtype, size_t rows,
                                            size_t columns, const void *x, gdn_dataset **out);

/* Compressed sparse rows: row r holds entries offsets[r] up to offsets[r + 1]. Within a row,
 * indices may come in any order, and repeated ones add up. With `values` NULL every entry is 1. */
GDN_API gdn_status gdn_dataset_create_csr(gdn_context *context, gdn_dtype dtype, size_t rows,
                                          size_t columns, const int64_t *offsets,
                                          const int32_t *indices, const void *values,
                                          gdn_dataset **out);
GDN_API void gdn_dataset_destroy(gdn_dataset *dataset);

/* For classification: a label from 0 to classes − 1 for each row. −1 stands for a class that the
 * model does not know: it is scored as wrong, and cannot be trained on. */
GDN_API gdn_status gdn_dataset_set_labels(gdn_dataset *dataset, size_t classes, size_t rows,
                                          const int32_t *labels);

/* For regression: y is rows × outputs, row-major. */
GDN_API gdn_status gdn_dataset_set_targets(gdn_dataset *dataset, gdn_dtype dtype, size_t rows,
                                           size_t outputs, const void *y);

/* For a CRF: rows are tokens, and example s is the sequence of rows starts[s] up to starts[s + 1].
 * `starts` has sequences + 1 entries, rising from 0 to the number of rows. */
GDN_API gdn_status gdn_dataset_set_sequences(gdn_dataset *dataset, size_t sequences,
                                             const int64_t *starts);

/* A weight cᵢ ≥ 0 for each example. The objective is then Σ cᵢ lᵢ / Σ cᵢ. Example i's loss is
 * lᵢ cᵢ / mean(c), so that batches of any size, 1 included, are unbiased. */
GDN_API gdn_status gdn_dataset_set_example_weights(gdn_dataset *dataset, gdn_dtype dtype,
                                                   size_t examples, const void *weights);

/* For dense data: training sees each row through `augment`, drawn afresh from each step's key and
 * the row's number. Evaluation and prediction see the rows as they are. NULL takes it off again. */
GDN_API gdn_status gdn_dataset_set_augment(gdn_dataset *dataset, const gdn_augment *augment);

/* Keys: dtype, rows, columns, examples, classes, outputs. */
GDN_API gdn_status gdn_dataset_get(const gdn_dataset *dataset, const char *key, double *value);

#endif
