#include "watch.h"

#include "console.h"
#include "figures.h"
#include "plot.h"
#include "progress.h"
#include "spec.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>

/* A run of more epochs than this prints only the 1st, 2nd, 5th, 10th, 20th and so on. */
enum { MOST_LINES = 30 };

/* Checkpoints come after each epoch and each minute, but take at most 5% of the time. */
static constexpr double LONGEST_UNSAVED = 60;
static constexpr double WORK_PER_SAVE = 20;

/* The trainer reports after about this many multiplications: well under a millisecond. */
static constexpr double WORK_BETWEEN_REPORTS = 1e5;

typedef struct {
    const training_run *run;
    const data_file *test;
    fingerprints data;
    run_history *history;
    plot_recorder recorder;
    progress_bar bar;
    bool solves, has_heading;
    double epoch, epochs;
    double batch_size, step, examples; /* the latest epoch's mean, and the counts at its end */
    double seconds, resumed_at;        /* the trainer's time so far, and when it last got control */
    double saved_at, save_seconds;
} watcher;

static volatile sig_atomic_t caught_signal, caught_at;

/* A later signal ends the process. One that follows at once is only an echo, as when both the
 * process and its group are sent it. */
static void catch_signal(int number) {
    const sig_atomic_t now = (sig_atomic_t)(time(nullptr) & 0xfffffff);
    if (!caught_signal) {
        caught_signal = number;
        caught_at = now;
    } else if (now - caught_at > 1) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

void watch_add_figures(const training_run *run, json_t *record) {
    const gdn_trainer *trainer = run->trainer;
    if (trainer_figure(trainer, "noise") == 1 || spec_is(run->settings->batch, "auto"))
        record_set(record, "noise_scale", record_real(trainer_figure(trainer, "noise_scale")));
    static const char *const path_keys[] = {"xi", "xi_sampling", "xi_drift"};
    for (size_t i = 0; i < COUNT(path_keys) && trainer_figure(trainer, "xi_every") > 0; i++)
        record_set(record, path_keys[i], record_real(trainer_figure(trainer, path_keys[i])));
}

static bool is_round(double number) {
    while (fmod(number, 10) == 0 && number > 0)
        number /= 10;
    return number == 1 || number == 2 || number == 5;
}

static void print_epoch(watcher *watch) {
    const training_run *run = watch->run;
    const bool shown = run->settings->json || watch->epochs <= MOST_LINES ||
                       is_round(watch->epoch) || watch->epoch == watch->epochs;
    if (run->settings->quiet || !shown)
        return;
    json_t *line = record_create();
    record_count(line, watch->solves && !run->settings->json ? "iteration" : "epoch", watch->epoch);
    record_set(line, "loss", record_real(trainer_figure(run->trainer, "loss")));
    if (run->validation)
        record_set(line, "validation_loss",
                   record_real(trainer_figure(run->trainer, "validation_loss")));
    if (watch->test) {
        require(gdn_trainer_update_model(run->trainer, run->model));
        score_test(&(predictor){run->model}, watch->test, line);
    }
    if (spec_is(run->settings->batch, "auto"))
        record_count(line, "batch_size", watch->batch_size);
    watch_add_figures(run, line);
    record_number(line, "seconds", watch->seconds);
    if (run->settings->json) {
        record_print(line);
    } else {
        json_object_del(line, "xi_sampling");
        json_object_del(line, "xi_drift");
        record_print_row(line, !watch->has_heading);
        watch->has_heading = true;
    }
    flush_output();
    json_decref(line);
}

static void draw_bar(watcher *watch) {
    const gdn_trainer *trainer = watch->run->trainer;
    const double within =
        trainer_figure(trainer, "position") / objective_figure(watch->run->objective, "examples");
    char label[80];
    snprintf(label, sizeof label, "%s %.0f  loss %.4g", watch->solves ? "iteration" : "epoch",
             fmin(watch->epoch + 1, watch->epochs), trainer_figure(trainer, "loss"));
    progress_draw(&watch->bar, watch->solves ? NAN : (watch->epoch + within) / watch->epochs,
                  label);
}

static void save_if_due(watcher *watch, bool epoch_ended) {
    const double start = seconds_now(), unsaved = start - watch->saved_at;
    if (unsaved < WORK_PER_SAVE * watch->save_seconds ||
        (!epoch_ended && unsaved < LONGEST_UNSAVED))
        return;
    save_checkpoint(watch->run->settings->checkpoint, watch->run, watch->history, watch->data);
    watch->saved_at = seconds_now();
    watch->save_seconds = watch->saved_at - start;
}

static void read_counts(watcher *watch) {
    watch->epoch = trainer_figure(watch->run->trainer, "epoch");
    watch->step = trainer_figure(watch->run->trainer, "step");
    watch->examples = trainer_figure(watch->run->trainer, "examples");
}

static void count_epoch(watcher *watch) {
    const double step = watch->step, examples = watch->examples;
    read_counts(watch);
    watch->batch_size = round((watch->examples - examples) / (watch->step - step));
    double *highest = &watch->history->losses[HIGHEST_LOSS];
    *highest = fmax(*highest, trainer_figure(watch->run->trainer, "loss"));
}

static gdn_status on_progress(void *user, gdn_trainer *trainer, int32_t *cancel) {
    watcher *watch = user;
    watch->seconds += seconds_now() - watch->resumed_at;
    const arguments *settings = watch->run->settings;
    const bool epoch_ended = trainer_figure(trainer, "epoch") > watch->epoch;
    if (epoch_ended)
        count_epoch(watch);
    if (settings->plot)
        plot_record(&watch->recorder, watch->history, epoch_ended, watch->batch_size);

    /* Whoever sees an epoch's line can count on the checkpoint's being there. */
    if (settings->checkpoint)
        save_if_due(watch, epoch_ended);
    if (epoch_ended)
        print_epoch(watch);
    if (progress_is_due(&watch->bar))
        draw_bar(watch);
    *cancel = caught_signal != 0;
    watch->resumed_at = seconds_now();
    return GDN_OK;
}

static double steps_between_reports(const training_run *run) {
    const double batch = fmax(1, (double)run_batch_size(run->settings, input_examples(run->data)));
    const bool sparse = trainer_figure(run->trainer, "sparse_steps") == 1;
    const double update = sparse ? 100 : 100 + model_figure(run->model, "n");
    return ceil(WORK_BETWEEN_REPORTS / (batch * run_example_cost(run) + update));
}

run_outcome watch_run(const training_run *run, const data_file *test, fingerprints data,
                      run_history *history) {
    watcher watch = {run, test, data, history};
    watch.bar = progress_open(run->settings->quiet);
    watch.solves = !gdn_trainer_optimizer(run->trainer);
    read_counts(&watch);
    watch.epochs = (double)whole_or(run->settings->epochs, 0);
    if (run->settings->plot)
        watch.recorder = plot_recorder_open(run, test);

    require(gdn_trainer_set(run->trainer, "report", steps_between_reports(run)));

    const struct sigaction action = {.sa_handler = catch_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);

    run_outcome outcome = {};
    watch.saved_at = watch.resumed_at = seconds_now();
    outcome.status = gdn_trainer_run(run->trainer, on_progress, &watch, &outcome.stop);
    outcome.seconds = watch.seconds + seconds_now() - watch.resumed_at;
    outcome.signal = outcome.stop == GDN_STOP_CANCELLED ? caught_signal : 0;
    if (outcome.status != GDN_E_NONFINITE)
        require(outcome.status);
    plot_recorder_close(&watch.recorder);
    if (watch.has_heading)
        putchar('\n');
    return outcome;
}
