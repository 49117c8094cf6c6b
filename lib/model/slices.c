/* A small batch through a large network, on several workers.
 *
 * Each worker keeps to a slice of every layer's inputs, and so to the same rows of W and of its
 * gradient from step to step: those stay in its cache, and no gradients have to be added up. Going
 * forward, the slices' terms of z are added in order. Going back, each reads the whole of δ. */
#include "base/float_mode.h"
#include "model/pass.h"

typedef struct {
    const gdn_pass_kernels *kernels;
    const gdn_team *team;
    const gdn_request *request;
    size_t stage;
} staged_batch;

static gdn_status run_slice(void *argument, size_t index, size_t) {
    const staged_batch *job = argument;
    const gdn_float_mode caller = gdn_float_enter();
    job->kernels->run_stage(job->team, index, job->request, job->stage);
    gdn_float_leave(caller);
    return GDN_OK;
}

gdn_status gdn_team_evaluate(const gdn_team *team, gdn_request *request) {
    const gdn_model *model = team->slices->space.model;
    const size_t last = request->gradient ? 2 * model->layers : model->layers;
    for (staged_batch job = {gdn_pass_select(model), team, request}; job.stage <= last; job.stage++)
        GDN_TRY(gdn_parallel(model->handle.context, team->count, run_slice, &job));
    double loss = 0;
    for (size_t s = 0; s < team->count; s++) {
        const gdn_slice *slice = &team->slices[s];
        loss += slice->loss;
        for (size_t i = 0; request->norms && i < request->count; i++)
            request->norms[i] = (s > 0 ? request->norms[i] : 0) + slice->norms[i];
    }
    request->affinity = &team->affinity;
    request->loss = loss / (double)request->count;
    return GDN_OK;
}
