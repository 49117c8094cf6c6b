/* The extreme eigenvalues and eigenvectors of an objective's Hessian at one point, by Lanczos's
 * method on products Hv. The matrix is never formed. The largest eigenvalue says how large a
 * learning rate can be, and a negative smallest one shows a saddle. */
#ifndef GDN_SPECTRUM_H
#define GDN_SPECTRUM_H

#include "objective.h"

typedef struct gdn_spectrum gdn_spectrum;

/* Does all the work, and keeps only the result. Spec: "top=3 bottom=0 rows=1000 tolerance=1e-4
 * curvature=gauss_newton". The objective is evaluated with training off. Penalties are no part of
 * it: l2 on all weights would add its α to each eigenvalue. Fails with GDN_E_NONFINITE if a product
 * is not finite. */
GDN_API gdn_status gdn_spectrum_create(gdn_objective *objective, const char *spec, gdn_dtype dtype,
                                       size_t n, const void *w, gdn_spectrum **out);
GDN_API void gdn_spectrum_destroy(gdn_spectrum *spectrum);

/* Keys: the spec's, and
 *   n, dtype
 *   count               eigenvalues found: top + bottom, or n if that is less
 *   largest, smallest   undefined with top=0 and with bottom=0
 *   max_lr              2/largest, the rate above which gradient descent is unstable here; infinite
 *                       if no eigenvalue is positive. Momentum β allows (1 + β) times as much.
 *   stop                GDN_STOP_CONVERGED, or GDN_STOP_LIMIT if the products ran out first
 *   products_used */
GDN_API gdn_status gdn_spectrum_get(const gdn_spectrum *spectrum, const char *key, double *value);

/* Eigenvalue `index` below count, in falling order, with its unit eigenvector v. *residual is
 * ‖Hv − λv‖, and some eigenvalue of H lies within that of λ. Any output may be NULL. */
GDN_API gdn_status gdn_spectrum_pair(const gdn_spectrum *spectrum, size_t index, double *value,
                                     double *residual, gdn_dtype dtype, size_t n, void *vector);

#endif
