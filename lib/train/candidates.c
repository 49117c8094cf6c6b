/* Choosing among candidates by their losses on the same held-out examples. */
#include "train/ensemble.h"

static gdn_status check_candidates(size_t count, const gdn_trainer *const *candidates) {
    if (count == 0)
        return GDN_FAIL(GDN_E_ARGUMENT, "there are no candidates");
    for (size_t c = 0; c < count; c++) {
        if (!candidates[c])
            return GDN_FAIL(GDN_E_ARGUMENT, "candidates[%zu] is NULL", c);
        const size_t examples = candidates[c]->objective->examples;
        if (examples != candidates[0]->objective->examples)
            return GDN_FAIL(GDN_E_ARGUMENT, "candidate %zu has %zu examples, but the first has %zu",
                            c, examples, candidates[0]->objective->examples);
    }
    return GDN_OK;
}

/* A figure that has no value, as after divergence, stays +∞. */
static gdn_status try_candidate(const gdn_trainer *candidate, const char *spec, double *loss,
                                double *error) {
    gdn_ensemble *ensemble;
    const gdn_status status = gdn_ensemble_create(candidate, spec, &ensemble);
    *loss = ensemble ? fmin(ensemble->held_out_loss, INFINITY) : (double)INFINITY;
    *error = ensemble ? fmin(ensemble->held_out_error, INFINITY) : (double)INFINITY;
    gdn_release(ensemble);
    return status == GDN_E_NONFINITE ? GDN_OK : status;
}

gdn_status gdn_cross_validate(size_t count, const gdn_trainer *const *candidates, const char *spec,
                              double *losses, double *errors, size_t *best) {
    GDN_NEED(candidates);
    GDN_TRY(check_candidates(count, candidates));
    double lowest = INFINITY;
    for (size_t c = 0; c < count; c++) {
        double loss, error;
        GDN_TRY(try_candidate(candidates[c], spec && *spec ? spec : "folds", &loss, &error));
        if (losses)
            losses[c] = loss;
        if (errors)
            errors[c] = error;
        if (best && loss < lowest)
            *best = c;
        lowest = fmin(lowest, loss);
    }
    return isfinite(lowest) ? GDN_OK
                            : GDN_FAIL(GDN_E_NONFINITE, "no candidate has a finite held-out loss");
}
