/* The losses and predictions of a block of a linear model's rows. */
#ifndef GDN_MODEL_CSR_LINEAR_H
#define GDN_MODEL_CSR_LINEAR_H

#include "model/csr_fit.h"
#include "optimize/online.h"

typedef struct {
    /* Applies row_loss to each row of z, and of rz unless it is NULL, with the example's weight
     * times `scale`. Returns the sum of the weighted losses. */
    double (*losses)(const gdn_loss *loss, const gdn_dataset *data, const gdn_csr_rows *x,
                     double scale, void *z, void *rz);

    /* Answers a sparse request for which gdn_csr_is_online holds, but for its norm. */
    void (*online)(const gdn_fit *fit, gdn_request *request);

    /* An objective's `descend`. The last step's δ is left in the worker's scores. */
    size_t (*descend)(gdn_csr_worker *worker, const gdn_request *request, gdn_online *sgd,
                      double *losses);

    void (*predictions)(const gdn_model *model, size_t count, const void *z, void *y);
} gdn_csr_linear_kernels;

GDN_DECLARE_VARIANTS(gdn_csr_linear_kernels, gdn_csr_linear);

#endif
