/* The Hessian's spectrum, and the small dense eigenproblem within it. */
#ifndef GDN_SOLVE_SPECTRUM_H
#define GDN_SOLVE_SPECTRUM_H

#include "base/options.h"

#include <gdn/spectrum.h>

extern const gdn_family gdn_spectrum_family;

/* The eigenvalues of a symmetric size × size matrix, which is overwritten, in falling order. Row i
 * of `vectors` is the unit eigenvector of values[i]. */
void gdn_symmetric_eigen(size_t size, double *matrix, double *values, double *vectors);

#endif
