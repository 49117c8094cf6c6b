/* gdn train: read the data, settle the settings, train, and then report and save. */
#include "choose.h"
#include "commands.h"
#include "console.h"
#include "diverge.h"
#include "figures.h"
#include "files.h"
#include "gnuplot.h"
#include "hints.h"
#include "plot.h"
#include "spec.h"
#include "watch.h"

#include <stdlib.h>

typedef struct {
    arguments settings;
    gdn_context *context;
    gdn_archive *checkpoint; /* the one that is resumed */
    data_file data, validation, test;
    training_run run;
    json_t *result;
} training;

static void refuse_both(const char *one, const char *name, const char *other,
                        const char *other_name) {
    if (one && other)
        die_usage("--%s cannot go with --%s", name, other_name);
}

static void check_arguments(const arguments *given) {
    refuse_both(given->holdout, "holdout", given->validation, "validation");
    refuse_both(given->no_standardize, "no-standardize", given->standardize, "standardize");
    const char *one_run_only[][2] = {
        {given->validation, "validation"}, {given->holdout, "holdout"},
        {given->patience, "patience"},     {given->checkpoint, "checkpoint"},
        {given->resume, "resume"},         {given->plot, "plot"},
        {given->noise, "noise"},           {given->xi_every, "xi-every"}};
    for (size_t i = 0; i < COUNT(one_run_only); i++)
        refuse_both(given->bag, "bag", one_run_only[i][0], one_run_only[i][1]);
    check_files(given);
    if (given->plot)
        gnuplot_check(given->plot);
}

/* Images give the augment their shape. */
static void augment(const arguments *settings, data_file *data) {
    const char *spec = settings->augment;
    if (data->offsets)
        die_usage("--augment needs dense rows; add --dense");
    if (data->height) {
        spec = spec_with(spec, "height", formatted("%zu", data->height));
        spec = spec_with(spec, "width", formatted("%zu", data->width));
    }
    if (data->channels > 1) {
        spec = spec_with(spec, "channels", formatted("%zu", data->channels));
        spec = spec_with(spec, "layout", "hwc");
    }
    gdn_augment *made;
    spec = spec_with(spec, "seed", seed_of(settings));
    require(gdn_augment_create(data->context, spec, &made));
    require(gdn_dataset_set_augment(data->dataset, made));
    gdn_augment_destroy(made);
}

/* Everything that the user left open is settled here, and said. */
static void settle(training *job, const arguments *given) {
    candidates list = plan_candidates(&job->settings, &job->data);
    job->settings = choose_settings(&list, &job->data, job->result);
    const char *chosen = arguments_spell(&job->settings, given);
    if (*chosen && list.folds && list.count > 1)
        note("by %zu-fold cross-validation of %zu settings, chose %s", list.folds, list.count,
             chosen);
    else if (*chosen)
        note("chose %s", chosen);
    free(list.settings);
}

static void prepare(training *job, const arguments *given) {
    arguments *settings = &job->settings;
    input_read(settings, job->context, &job->data);
    if (!settings->quiet)
        note("%s: %s", job->data.name, input_describe(&job->data));
    hint_on_columns(settings, &job->data);
    plan_scaling(settings, &job->data);
    input_scale(settings, &job->data);
    if (settings->augment)
        augment(settings, &job->data);
    if (!job->checkpoint)
        settle(job, given);

    job->run = run_open(settings, &job->data);
    gdn_model *model = job->run.model;
    if (settings->validation) {
        input_read_like(settings, settings->validation, settings->validation_labels, true, model,
                        job->context, &job->validation);
        job->run.validation = run_objective_on(model, &job->validation);
    }
    if (settings->test)
        input_read_like(settings, settings->test, settings->test_labels, true, model, job->context,
                        &job->test);
}

static void start_or_resume(training *job, fingerprints data, run_history *history) {
    arguments *settings = &job->settings;
    training_run *run = &job->run;
    if (!job->checkpoint) {
        if (settings->plot)
            plot_ask_for_figures(settings, run);
        run_start(run);
        if (gdn_trainer_optimizer(run->trainer))
            history->losses[FIRST_LOSS] = sample_loss(run);
        return;
    }
    resume_checkpoint(job->checkpoint, data, run, history);
    gdn_archive_destroy(job->checkpoint);
    job->checkpoint = nullptr;
    if ((settings->noise && trainer_figure(run->trainer, "noise") == 0) ||
        (settings->xi_every &&
         trainer_figure(run->trainer, "xi_every") != (double)whole_or(settings->xi_every, 0)))
        note("--noise and --xi-every stay as they were when the run began");
    note("resuming at step %s, after %.0f of %s epochs",
         with_separators(trainer_figure(run->trainer, "step")),
         trainer_figure(run->trainer, "epoch"), settings->epochs);
}

static void add_results(training *job, const run_outcome *outcome, double objective) {
    const training_run *run = &job->run;
    json_t *result = job->result;
    record_text(result, "stop", gdn_stop_name(outcome->stop));
    const bool iterates = !gdn_trainer_optimizer(run->trainer) && !job->settings.json;
    record_count(result, iterates ? "iterations" : "epochs", trainer_figure(run->trainer, "epoch"));
    if (job->settings.patience)
        record_count(result, "best_epoch", trainer_figure(run->trainer, "best_epoch"));
    record_number(result, "objective", objective);
    record_count(result, "nonzero_weights", model_figure(run->model, "nonzero_weights"));
    watch_add_figures(run, result);
    record_number(result, "train_seconds", outcome->seconds);
}

/* Saves before it scores or prints, either of which could fail. */
static void finish(training *job, const predictor *trained) {
    const arguments *settings = &job->settings;
    if (settings->out)
        save_predictor(settings->out, trained, settings);
    if (settings->test)
        score_test(trained, &job->test, job->result);
    if (settings->json) {
        record_text(job->result, "model", settings->model);
        record_text(job->result, "optimizer", settings->optimizer);
        record_text(job->result, "options", arguments_spell(settings, nullptr));
        record_print(job->result);
    } else {
        record_print_list(job->result);
    }
}

static int report_divergence(const training_run *run, const char *why) {
    note("%s%s", strstr(why, "diverged") ? "" : "the run diverged: ", why);
    note("%s", advice_on_diverging(run));
    return EXIT_DIVERGED;
}

/* Returns why the run diverged, or NULL. */
static const char *judge(const training_run *run, const run_outcome *outcome,
                         const run_history *history, double *objective) {
    if (outcome->status != GDN_OK)
        return formatted("%s", gdn_last_error());
    require(gdn_trainer_update_model(run->trainer, run->model));
    const gdn_status status = gdn_trainer_objective_at(run->trainer, run->data->dtype,
                                                       (size_t)model_figure(run->model, "n"),
                                                       run_weights(run->model), objective);
    if (status == GDN_E_NONFINITE || (status == GDN_OK && !isfinite(*objective)))
        return "the objective is not finite";
    require(status);
    if (outcome->signal || !gdn_trainer_optimizer(run->trainer))
        return nullptr;
    return why_diverged(run, history);
}

static int train_one(training *job) {
    const arguments *settings = &job->settings;
    const training_run *run = &job->run;
    fingerprints data = {};
    if (settings->checkpoint || settings->resume)
        data = (fingerprints){input_fingerprint(&job->data),
                              settings->validation ? input_fingerprint(&job->validation) : 0};
    run_history history = {};
    start_or_resume(job, data, &history);
    hint_on_speed(run);
    const run_outcome outcome =
        watch_run(run, settings->test ? &job->test : nullptr, data, &history);

    const char *checkpoint = settings->checkpoint ? settings->checkpoint
                             : outcome.signal     ? settings->resume
                                                  : nullptr;
    if (checkpoint && outcome.status == GDN_OK)
        save_checkpoint(checkpoint, run, &history, data);
    double objective = NAN;
    const char *why = judge(run, &outcome, &history, &objective);
    if (!why) {
        if (outcome.stop == GDN_STOP_LIMIT)
            hint_on_scaling(run);
        add_results(job, &outcome, objective);
        finish(job, &(predictor){run->model});
    }
    if (outcome.signal && checkpoint)
        note("interrupted; go on with --resume %s", checkpoint);
    else if (outcome.signal)
        note("interrupted; only a run with --checkpoint can be resumed");
    const int status = why              ? report_divergence(run, why)
                       : outcome.signal ? 128 + outcome.signal
                                        : 0;
    if (settings->plot)
        plot_training(run, &history);
    free(history.points);
    return status;
}

static int train_bag(training *job) {
    const arguments *settings = &job->settings;
    training_run *run = &job->run;
    run_start(run);
    hint_on_speed(run);
    predictor trained = {run->model};
    const double first_loss = sample_loss(run), start = seconds_now();
    const char *spec = formatted("bag members=%s seed=%s", settings->bag, seed_of(settings));
    const gdn_status status = gdn_ensemble_create(run->trainer, spec, &trained.bag);
    const double seconds = seconds_now() - start;
    if (status == GDN_E_NONFINITE)
        return report_divergence(run, formatted("%s", gdn_last_error()));
    require(status);

    /* The first member stands for them all. */
    require(gdn_ensemble_weights(trained.bag, 0, job->data.dtype,
                                 (size_t)model_figure(run->model, "n"), run_weights(run->model)));
    const char *why = gdn_trainer_optimizer(run->trainer)
                          ? why_diverged(run, &(run_history){.losses = {first_loss}})
                          : nullptr;
    if (!why) {
        json_object_clear(job->result);
        record_count(job->result, "members", (double)whole_or(settings->bag, 0));
        score_held_out(&trained, &job->data, "out_of_bag", job->result);
        record_number(job->result, "train_seconds", seconds);
        finish(job, &trained);
    }
    gdn_ensemble_destroy(trained.bag);
    return why ? report_divergence(run, why) : 0;
}

int train_command(arguments *given) {
    check_arguments(given);
    training job = {*given, input_context(given), .result = record_create()};
    if (given->resume)
        job.checkpoint = open_checkpoint(&job.settings, job.context);
    prepare(&job, given);
    const int status = job.settings.bag ? train_bag(&job) : train_one(&job);
    json_decref(job.result);
    run_close(&job.run);
    data_free(&job.test);
    data_free(&job.validation);
    data_free(&job.data);
    gdn_context_destroy(job.context);
    return status;
}
