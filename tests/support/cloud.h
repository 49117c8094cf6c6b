/* An objective whose noise is known in closed form. Example i has the loss ½ Σ_j h_j (w_j − x_ij)²,
 * so its gradient is h (w − x_i), σ² is the same everywhere, and the Hessian is diag(h). */
#ifndef GDN_TESTS_CLOUD_H
#define GDN_TESTS_CLOUD_H

#include "support/support.h"

#include <stdatomic.h>

typedef struct {
    gdn_dtype dtype;
    size_t examples, n;
    double *x, *h;           /* examples × n, and n */
    atomic_size_t evaluated; /* examples so far */
} cloud;

/* Standard normal points, and curvatures from 1 to 2. It lasts until the test ends. */
cloud *new_cloud(gdn_dtype dtype, size_t examples, size_t n, uint64_t seed);

/* `spec` is added to the objective's. The caller destroys it. */
gdn_objective *cloud_objective(gdn_context *context, cloud *points, const char *spec);
gdn_status create_cloud_objective(gdn_context *context, cloud *points, const char *spec,
                                  gdn_objective **out);

/* The mean of column j, and the variance of the gradients in `count` weights from `first`. */
double cloud_centre(const cloud *points, size_t j);
double cloud_sigma2(const cloud *points, size_t first, size_t count);

#endif
