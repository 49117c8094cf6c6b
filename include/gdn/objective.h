/* An objective is a loss over n weights: the mean L(w) of the losses of its examples. The trainer,
 * the solvers and the noise measures take any objective, whether it is made from a callback here or
 * from a built-in model. Several runs may share one, since each brings its own scratch memory. */
#ifndef GDN_OBJECTIVE_H
#define GDN_OBJECTIVE_H

#include "context.h"

typedef struct gdn_objective gdn_objective;
typedef struct gdn_request gdn_request;

/* The simplest objective: one function, with no examples to sample. It sets *loss and all n values
 * of `gradient`. Outside the function's domain, set *loss to infinity or NaN and return GDN_OK.
 * Spec: "thread_safe=1" if it may run on several threads at once. */
typedef gdn_status (*gdn_function_fn)(void *user, size_t n, const void *w, double *loss,
                                      void *gradient);
GDN_API gdn_status gdn_objective_create_function(gdn_context *context, const char *spec,
                                                 gdn_dtype dtype, size_t n,
                                                 gdn_function_fn function, void *user,
                                                 gdn_release_fn release, gdn_objective **out);

/* An objective over examples. The callback reads the request, and writes the loss and gradient as
 * means over its rows, not sums. gdn_objective_check_gradient tests a new one.
 * Spec: "examples=1000", and what else the callback offers: "hv=1", "norms=1", "thread_safe=1",
 * "random=1". The library works out Hv and per-example norms when the callback does not. */
typedef gdn_status (*gdn_evaluate_fn)(void *user, gdn_request *request);
GDN_API gdn_status gdn_objective_create(gdn_context *context, const char *spec, gdn_dtype dtype,
                                        size_t n, gdn_evaluate_fn evaluate, void *user,
                                        gdn_release_fn release, gdn_objective **out);
GDN_API void gdn_objective_destroy(gdn_objective *objective);

/* What a request gives, valid during the callback. */
GDN_API const void *gdn_request_weights(const gdn_request *request);
GDN_API size_t gdn_request_count(const gdn_request *request);         /* rows in the batch, >= 1 */
GDN_API size_t gdn_request_row(const gdn_request *request, size_t i); /* its i-th example */
GDN_API void gdn_request_rows(const gdn_request *request, size_t *rows); /* copies them all */
GDN_API int32_t gdn_request_training(const gdn_request *request); /* 0: no dropout or the like */
GDN_API uint64_t gdn_request_key(const gdn_request *request);  /* draw all randomness from this */
GDN_API size_t gdn_request_worker(const gdn_request *request); /* below the context's threads */
GDN_API const void *gdn_request_direction(const gdn_request *request); /* v, if Hv is wanted */

/* What it wants back. The loss always; an array only if it is not NULL. The gradient and Hv arrive
 * zeroed, so a callback may add to them. */
GDN_API void gdn_request_set_loss(gdn_request *request, double mean_loss);
GDN_API void *gdn_request_gradient(gdn_request *request);
GDN_API void *gdn_request_hv(gdn_request *request);
GDN_API double *gdn_request_norms(gdn_request *request); /* ‖gᵢ‖² for each row of the batch */

/* Names the next rows × columns weights (row-major) of a callback objective, starting from weight
 * 0. Segments tell penalties which weights are biases, and let ζ be reported by layer. They must
 * cover all n weights before the objective is used. With none, there is one called "weights". */
GDN_API gdn_status gdn_objective_add_segment(gdn_objective *objective, const char *name,
                                             size_t rows, size_t columns, int32_t is_bias);

/* Describes segment `index`. Any output may be NULL. The name lasts as long as the objective. */
GDN_API gdn_status gdn_objective_segment(const gdn_objective *objective, size_t index,
                                         const char **name, size_t *first, size_t *rows,
                                         size_t *columns, int32_t *is_bias);

/* Keys: n, dtype, examples, segments. */
GDN_API gdn_status gdn_objective_get(const gdn_objective *objective, const char *key,
                                     double *value);

/* The mean loss at w and its gradient, each unless NULL, over `count` examples listed in `rows`.
 * With rows NULL and count 0, over all examples. A `key` of 0 evaluates. Any other trains: dropout
 * and augmentation are on, and the same key gives the same draw.
 *
 * Unlike a run, this call and the next keep their scratch memory in the objective. So they serve
 * one thread at a time, and allocate only when asked for more than before. */
GDN_API gdn_status gdn_objective_evaluate(gdn_objective *objective, size_t count,
                                          const size_t *rows, uint64_t key, gdn_dtype dtype,
                                          size_t n, const void *w, double *loss, void *gradient);

/* The matrix H in a product Hv. */
enum {
    GDN_CURVATURE_DEFAULT = 0, /* Gauss-Newton for networks with hidden layers, else the Hessian */
    GDN_CURVATURE_HESSIAN = 1,
    GDN_CURVATURE_GAUSS_NEWTON = 2 /* built-in models only */
};

/* The same, with hv = Hv from the same rows and key; `gradient` is needed. Hv is exact for built-in
 * models and callbacks with "hv=1", and otherwise (g(w + rv) − g(w − rv)) / 2r, with r chosen from
 * the precision and the sizes of w and v. */
GDN_API gdn_status gdn_objective_hv(gdn_objective *objective, size_t count, const size_t *rows,
                                    uint64_t key, int32_t curvature, gdn_dtype dtype, size_t n,
                                    const void *w, const void *v, double *loss, void *gradient,
                                    void *hv);

/* Compare the gradient with differences of the loss, and Hv with differences of the gradient, at
 * w. *error is relative: a right one gives under 1e-6 in float64 and 1e-2 in float32, away from
 * kinks. *worst, unless NULL, is the weight that disagrees most. Spec: "samples=64 rows=32". */
GDN_API gdn_status gdn_objective_check_gradient(gdn_objective *objective, const char *spec,
                                                gdn_dtype dtype, size_t n, const void *w,
                                                double *error, size_t *worst);
GDN_API gdn_status gdn_objective_check_hv(gdn_objective *objective, const char *spec,
                                          gdn_dtype dtype, size_t n, const void *w, double *error,
                                          size_t *worst);

/* An objective over the `count` listed examples of another. Rows may repeat, and are copied. */
GDN_API gdn_status gdn_objective_subset(gdn_objective *objective, size_t count, const size_t *rows,
                                        gdn_objective **out);

/* One objective over the examples of every rank of the context, numbered in the order of the ranks.
 * Each rank gives its own shard, of any size; one that could not make its shard gives NULL, and the
 * call fails on all. This call, and each that evaluates the result, is collective: all ranks make
 * it alike and get the same answer, or the same failure. See mpi.h. */
GDN_API gdn_status gdn_objective_join(gdn_context *context, gdn_objective *shard,
                                      gdn_objective **out);

#endif
