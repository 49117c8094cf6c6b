/* Built-in models: a shape and its weights. With a dataset, a model gives an objective.
 *
 *   linear                   least squares, or with loss=huber, hinge or squared_hinge
 *   logistic                 one weight vector for two classes, softmax for more
 *   mlp hidden=256,128       classification or regression, as the dataset has labels or targets
 *   autoencoder hidden=32    reproduces its input, which it may first corrupt
 *   crf                      a linear-chain conditional random field
 *
 * A layer's weights are an inputs × outputs matrix, row-major, followed by its biases. */
#ifndef GDN_MODEL_H
#define GDN_MODEL_H

#include "dataset.h"
#include "objective.h"

typedef struct gdn_model gdn_model;

/* Takes its precision and its numbers of inputs and outputs from `like`, which is not kept. Linear
 * models and the CRF start from zero, and networks from weights drawn with the spec's seed. */
GDN_API gdn_status gdn_model_create(gdn_context *context, const char *spec, const gdn_dataset *like,
                                    gdn_model **out);
GDN_API void gdn_model_destroy(gdn_model *model);

/* Keys: the spec's, and n, dtype, inputs, outputs (a row's values in a prediction), classes (0 for
 * regression), layers, segments, nonzero_weights (biases not counted). */
GDN_API gdn_status gdn_model_get(const gdn_model *model, const char *key, double *value);

/* The model's spec with every option spelled out. It lasts as long as the model. */
GDN_API const char *gdn_model_spec(const gdn_model *model);

/* The model's own n weights, to read or write. They last as long as the model. */
GDN_API gdn_status gdn_model_weights(gdn_model *model, gdn_dtype dtype, size_t n, void **w);

/* Describes segment `index` of the weights, as gdn_objective_segment does. */
GDN_API gdn_status gdn_model_segment(const gdn_model *model, size_t index, const char **name,
                                     size_t *first, size_t *rows, size_t *columns,
                                     int32_t *is_bias);

/* The mean loss of the model's shape on `data`. Runs on it start from the model's weights. */
GDN_API gdn_status gdn_model_objective(gdn_model *model, gdn_dataset *data, gdn_objective **out);

/* Writes rows × outputs values, n in all: each class's probability (its margin under any loss but
 * logistic, its marginal for a CRF), or the predicted targets. */
GDN_API gdn_status gdn_model_predict(const gdn_model *model, const gdn_dataset *data,
                                     gdn_dtype dtype, size_t n, void *y);

/* The same for one dense row, with no dataset and no allocation. It is not for a CRF. */
GDN_API gdn_status gdn_model_predict_row(gdn_model *model, gdn_dtype dtype, size_t inputs,
                                         const void *x, size_t outputs, void *y);

/* Writes rows × units values, n in all: the activations of `layer`, counted from 1, without
 * dropout. An autoencoder's code is layer layers / 2. The last layer gives the sums that the loss
 * reads. */
GDN_API gdn_status gdn_model_activations(const gdn_model *model, const gdn_dataset *data,
                                         size_t layer, gdn_dtype dtype, size_t n, void *y);

/* Writes each row's likeliest class; for a CRF, the likeliest sequence of them. */
GDN_API gdn_status gdn_model_classify(const gdn_model *model, const gdn_dataset *data, size_t rows,
                                      int32_t *labels);

/* Metrics: accuracy (the share of rows classified right), mse (the mean over rows and outputs). */
GDN_API gdn_status gdn_model_score(const gdn_model *model, const gdn_dataset *data,
                                   const char *metric, double *value);

/* Saves the spec, the weights and the schema. Loading also takes the model out of any archive that
 * holds one under the name "model". */
GDN_API gdn_status gdn_model_save(const gdn_model *model, const char *path);
GDN_API gdn_status gdn_model_load(gdn_context *context, const char *path, gdn_model **out);

#endif
