/* The one training loop. */
#include "train/trainer.h"

#include "base/random.h"
#include "optimize/sparse.h"
#include "optimize/step.h"

gdn_stop gdn_trainer_stop(const gdn_trainer *trainer) {
    if (trainer->check_due)
        return GDN_RUNNING;
    if (trainer->solver && gdn_solver_stop(trainer->solver) != GDN_RUNNING)
        return gdn_solver_stop(trainer->solver);
    if (trainer->out_of_patience)
        return GDN_STOP_EARLY;
    const double steps = gdn_train_option(trainer, GDN_TRAIN_STEPS);
    return (double)trainer->epoch >= gdn_train_option(trainer, GDN_TRAIN_EPOCHS) ||
                   (steps > 0 && (double)trainer->step >= steps)
               ? GDN_STOP_LIMIT
               : GDN_RUNNING;
}

static gdn_request next_batch(gdn_trainer *trainer, size_t count) {
    gdn_request request = {.count = count,
                           .training = true,
                           .worker = trainer->worker,
                           .curvature = (int32_t)gdn_train_option(trainer, GDN_TRAIN_CURVATURE),
                           .gradient = trainer->gradient,
                           .hv = trainer->hv,
                           .norms = trainer->norms};
    if (count < gdn_batch_population(trainer) || !gdn_batch_population(trainer))
        gdn_sampler_take(&trainer->sampler, trainer->epoch, trainer->position, count, &request);
    gdn_random random = gdn_random_start((uint64_t)gdn_train_option(trainer, GDN_TRAIN_SEED),
                                         GDN_DRAW_STEP_KEY, trainer->step);
    const bool needs_key = trainer->objective->abilities & (GDN_RANDOM | GDN_CALLER);
    request.key = needs_key ? gdn_random_bits(&random) | UINT64_C(1) << 63 : 1;
    return request;
}

static gdn_status diverged(const gdn_trainer *trainer, const char *sign) {
    if (trainer->step == 0)
        return GDN_FAIL(GDN_E_NONFINITE, "at the starting weights, %s", sign);
    return GDN_FAIL(GDN_E_NONFINITE, "the run diverged at step %zu: %s", trainer->step + 1, sign);
}

static gdn_status descend(gdn_trainer *trainer, gdn_request *request) {
    gdn_optimizer *optimizer = trainer->optimizer;
    const gdn_arrays *arrays = optimizer->arrays;
    const bool sparse = optimizer->width;
    if (sparse) {
        gdn_find_support(trainer->evaluator, request);
        GDN_TRY(gdn_sparse_gather(optimizer, request->support_count, request->support));
    }
    request->w = sparse ? arrays->compact.w : trainer->w;
    if (request->hv)
        request->v = (sparse ? arrays->compact.state : arrays->state)[trainer->direction];
    GDN_TRY(gdn_evaluate(trainer->evaluator, request));
    if (!isfinite(request->loss))
        return diverged(trainer, isnan(request->loss) ? "the loss is NaN" : "the loss is infinite");
    const void *g = request->gradient, *hv = request->hv;
    optimizer->affinity = request->affinity;
    const gdn_status status = sparse
                                  ? gdn_sparse_step(optimizer, g, hv)
                                  : gdn_step_dense(optimizer, &optimizer->n, &trainer->w, &g, &hv);
    optimizer->affinity = nullptr;
    return status == GDN_E_NONFINITE ? diverged(trainer, gdn_last_error()) : status;
}

static gdn_status iterate(gdn_trainer *trainer, gdn_request *request) {
    gdn_stop stop;
    GDN_TRY(gdn_solver_advance(trainer->solver, trainer->evaluator, trainer->worker, &stop));
    request->loss = trainer->solver->figures.best_loss;
    request->weight = 1;
    return GDN_OK;
}

static void count_step(gdn_trainer *trainer, size_t count, double loss, double weight) {
    gdn_train_figures *figures = &trainer->figures;
    if (trainer->position == 0)
        figures->loss_sum = figures->weight_sum = 0;
    figures->loss_sum += loss * weight;
    figures->weight_sum += weight;
    figures->examples += (double)count;
    figures->batch_size = (double)count;
    figures->batch_loss = loss;
    trainer->step++;
    trainer->position += count;
    if (trainer->position == trainer->objective->examples) {
        trainer->position = 0;
        trainer->epoch++;
        trainer->check_due = true;
    }
}

static gdn_status validate(gdn_trainer *trainer) {
    const gdn_objective *validation = trainer->validator->objective;
    gdn_request request =
        gdn_full_request(validation, gdn_trainer_view(trainer, true, trainer->w), nullptr);
    request.worker = trainer->worker;
    GDN_TRY(gdn_evaluate(trainer->validator, &request));
    gdn_train_figures *figures = &trainer->figures;
    figures->validation_loss = isnan(request.loss) ? HUGE_VAL : request.loss;
    if (isfinite(request.loss) && !(request.loss >= figures->best_loss)) {
        figures->best_loss = request.loss;
        figures->best_epoch = (double)trainer->epoch;
    }
    gdn_stop stop = 0;
    if (trainer->early_stop)
        GDN_TRY(gdn_early_stop_update(trainer->early_stop, request.loss, validation->dtype,
                                      validation->n, request.w, &stop));
    trainer->out_of_patience = stop;
    return GDN_OK;
}

/* If it fails it stays due, and the next step tries again. */
static gdn_status check_epoch(gdn_trainer *trainer) {
    if (trainer->validator)
        GDN_TRY(validate(trainer));
    trainer->check_due = false;
    const gdn_train_figures *figures = &trainer->figures;
    gdn_optimizer *optimizer = trainer->optimizer;
    if (!optimizer || optimizer->settings.shared[GDN_SCHEDULE] != GDN_PLATEAU)
        return GDN_OK;
    return gdn_optimizer_observe(optimizer, trainer->validator
                                                ? figures->validation_loss
                                                : figures->loss_sum / figures->weight_sum);
}

/* Takes up to `most` online steps by the objective's short cut. Returns whether it took any. One
 * example says nothing of the noise scale. */
static bool take_streak(gdn_trainer *trainer, size_t most) {
    const gdn_descend_fn short_cut = trainer->objective->methods->descend;
    if (!short_cut || trainer->solver || trainer->batch != 1 || trainer->hv)
        return false;
    const size_t steps = (size_t)gdn_train_option(trainer, GDN_TRAIN_STEPS);
    most = gdn_min_size(most, trainer->objective->examples - trainer->position);
    most = gdn_min_size(most, steps > 0 ? steps - trainer->step : most);
    most = gdn_min_size(most, trainer->path ? 1 : GDN_LONGEST_STREAK);

    double losses[GDN_LONGEST_STREAK];
    gdn_request request = {.w = trainer->w};
    gdn_sampler_take(&trainer->sampler, trainer->epoch, trainer->position, most, &request);
    const size_t taken = short_cut(trainer->evaluator, &request, trainer->optimizer, losses);
    for (size_t i = 0; i < taken; i++)
        count_step(trainer, 1, losses[i], 1);
    return taken > 0;
}

static gdn_status take_step(gdn_trainer *trainer, size_t count) {
    gdn_request request =
        trainer->solver ? (gdn_request){.count = count} : next_batch(trainer, count);
    GDN_TRY(trainer->solver ? iterate(trainer, &request) : descend(trainer, &request));
    count_step(trainer, count, request.loss, request.weight);
    if (request.norms)
        gdn_batch_observe(trainer, &request);
    return GDN_OK;
}

/* At least one step, and up to `most`. */
static gdn_status take_steps(gdn_trainer *trainer, size_t most) {
    const size_t count =
        gdn_min_size(trainer->batch, trainer->objective->examples - trainer->position);
    const bool gauged = gdn_gauge_is_due(trainer);
    if (gauged)
        GDN_TRY(gdn_gauge_begin(trainer, count));
    if (!take_streak(trainer, most))
        GDN_TRY(take_step(trainer, count));
    trainer->path_is_current &= gauged;
    return gauged ? gdn_gauge_end(trainer, count) : GDN_OK;
}

static gdn_status advance(gdn_trainer *trainer, size_t most, gdn_stop *stop) {
    GDN_NEED(stop);
    if (!trainer->validator && gdn_train_option(trainer, GDN_TRAIN_PATIENCE) > 0)
        return GDN_FAIL(GDN_E_STATE, "patience needs validation data to check");
    if (trainer->optimizer && trainer->optimizer->n != trainer->objective->n)
        return GDN_FAIL(GDN_E_STATE, "the trainer's optimizer has been remapped to another size");
    if (!trainer->check_due && gdn_trainer_stop(trainer) == GDN_RUNNING)
        GDN_TRY(take_steps(trainer, most));
    if (trainer->check_due)
        GDN_TRY(check_epoch(trainer));
    *stop = gdn_trainer_stop(trainer);
    return GDN_OK;
}

gdn_status gdn_trainer_step(gdn_trainer *trainer, gdn_stop *stop) {
    GDN_NEED(trainer);
    return gdn_ranks_conclude(trainer->objective->ranks, advance(trainer, 1, stop));
}

static gdn_status run(gdn_trainer *trainer, gdn_progress_fn progress, void *user, gdn_stop *stop) {
    gdn_stop ending = gdn_trainer_stop(trainer);
    int32_t cancel = 0;
    while (ending == GDN_RUNNING && !cancel) {
        const size_t report = (size_t)gdn_train_option(trainer, GDN_TRAIN_REPORT);
        GDN_TRY(advance(trainer, report > 0 ? report - trainer->step % report : SIZE_MAX, &ending));
        if (trainer->position == 0 || ending != GDN_RUNNING ||
            (report > 0 && trainer->step % report == 0)) {
            const gdn_status returned = progress ? progress(user, trainer, &cancel) : GDN_OK;
            GDN_TRY(gdn_ranks_after_progress(trainer->objective->ranks, returned, &cancel));
            ending = gdn_trainer_stop(trainer); /* the callback may have moved a limit */
        }
    }
    if (stop)
        *stop = ending == GDN_RUNNING ? GDN_STOP_CANCELLED : ending;
    return GDN_OK;
}

gdn_status gdn_trainer_run(gdn_trainer *trainer, gdn_progress_fn progress, void *user,
                           gdn_stop *stop) {
    GDN_NEED(trainer);
    return gdn_ranks_conclude(trainer->objective->ranks, run(trainer, progress, user, stop));
}
