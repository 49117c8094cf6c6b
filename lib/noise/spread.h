/* The mean ḡ of some examples' gradients, and their variance σ² = mean ‖gᵢ − ḡ‖². */
#ifndef GDN_NOISE_SPREAD_H
#define GDN_NOISE_SPREAD_H

#include "objective/objective.h"

typedef struct {
    gdn_evaluator *evaluator;
    double *norms;
    void *example, *residual;

    /* What the latest measurement found. */
    void *gradient;
    double loss, sigma2, norm2; /* norm2 is ‖ḡ‖² */
} gdn_spread;

/* Gives the spread its memory, which the evaluator owns. The evaluator must want GDN_NORMS, and its
 * capacity is the most examples that can be measured. */
gdn_status gdn_spread_open(gdn_spread *spread, gdn_evaluator *evaluator);

/* Measures the examples of `batch` at its w, and allocates nothing. The request's outputs are not
 * used. What is evaluated depends only on what earlier evaluations gave, so ranks stay in step.
 * Fails with GDN_E_NONFINITE if a gradient is not finite. */
gdn_status gdn_spread_measure(gdn_spread *spread, gdn_request batch);

#endif
