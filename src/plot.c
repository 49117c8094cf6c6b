#include "plot.h"

#include "console.h"
#include "figures.h"
#include "gnuplot.h"
#include "spec.h"

#include <stdlib.h>

enum {
    USUAL_POINTS = 50,
    AUTOMATIC_BATCH = 512,        /* a guess at its mean size */
    FEWEST_POINT_EXAMPLES = 4000, /* the mean loss of fewer would show only noise */
};

/* Each measured step costs two passes. There are as many as this work pays for, within limits. */
static constexpr double XI_WORK = 2e10;
static constexpr double FEWEST_XI_STEPS = 10;
static constexpr double MOST_XI_STEPS = 200;

void plot_ask_for_figures(arguments *settings, const training_run *run) {
    settings->noise = FLAG_SET;
    if (settings->xi_every)
        return;
    const double examples = objective_figure(run->objective, "examples");
    const size_t batch = run_batch_size(settings, (size_t)examples);
    const double steps = (double)whole_or(settings->epochs, 1) *
                         ceil(examples / (batch ? (double)batch : AUTOMATIC_BATCH));
    const double affordable = XI_WORK / (examples * run_example_cost(run));
    const double measured = fmax(FEWEST_XI_STEPS, fmin(MOST_XI_STEPS, affordable));
    settings->xi_every =
        run_uses_solver(settings) ? "1" : formatted("%.0f", ceil(steps / measured));
}

plot_recorder plot_recorder_open(const training_run *run, const data_file *test) {
    const double examples = objective_figure(run->objective, "examples");
    const double parts = fmin(USUAL_POINTS / (double)whole_or(run->settings->epochs, 1),
                              examples / FEWEST_POINT_EXAMPLES);
    plot_recorder recorder = {run, .spacing = examples / fmax(1, floor(parts))};
    /* This fails if the file has a label that training lacks, for which there is no loss. */
    if (test)
        (void)gdn_model_objective(run->model, test->dataset, &recorder.test);
    return recorder;
}

void plot_recorder_close(plot_recorder *recorder) {
    gdn_objective_destroy(recorder->test);
}

/* The figures that need the weights: the test loss, and the noise scale where batches give none. */
static void measure_at_weights(const plot_recorder *recorder, double *point) {
    const training_run *run = recorder->run;
    const gdn_dtype dtype = run->data->dtype;
    const size_t n = (size_t)model_figure(run->model, "n");
    void *w = allocate(n, value_size(dtype));
    require(gdn_trainer_weights(run->trainer, dtype, n, w));
    gdn_survey *survey;
    if (isnan(point[AT_NOISE_SCALE]) &&
        gdn_survey_create(run->objective, nullptr, dtype, n, w, &survey) == GDN_OK) {
        point[AT_NOISE_SCALE] = survey_figure(survey, "noise_scale");
        gdn_survey_destroy(survey);
    }
    /* Validation sees the average, if there is one, so the test does too. */
    if (spec_is(spec_value(run->settings->optimizer, "average"), "polyak|ema"))
        require(gdn_optimizer_read_state(gdn_trainer_optimizer(run->trainer), "average", 0, dtype,
                                         n, w));
    double loss;
    if (recorder->test && gdn_objective_evaluate(recorder->test, 0, nullptr, 0, dtype, n, w, &loss,
                                                 nullptr) == GDN_OK)
        point[AT_TEST_LOSS] = loss;
    free(w);
}

static double *add_point(plot_recorder *recorder, run_history *history) {
    if (history->count >= recorder->room) {
        recorder->room = 2 * history->count + USUAL_POINTS;
        void *points = allocate(recorder->room, sizeof *history->points);
        if (history->count)
            memcpy(points, history->points, history->count * sizeof *history->points);
        free(history->points);
        history->points = points;
    }
    return history->points[history->count++];
}

void plot_record(plot_recorder *recorder, run_history *history, bool epoch_ended,
                 double batch_size) {
    static const char *const keys[POINT_FIGURES] = {[AT_EPOCH] = "epoch",
                                                    [AT_NOISE_SCALE] = "noise_scale",
                                                    [AT_XI] = "xi",
                                                    [AT_XI_SAMPLING] = "xi_sampling",
                                                    [AT_XI_DRIFT] = "xi_drift"};
    const gdn_trainer *trainer = recorder->run->trainer;
    const double examples = objective_figure(recorder->run->objective, "examples");
    const double position = epoch_ended ? examples : trainer_figure(trainer, "position");
    if (!epoch_ended && (position < recorder->position + recorder->spacing ||
                         position > examples - recorder->spacing / 2))
        return;
    double *point = add_point(recorder, history);
    for (size_t i = 0; i < POINT_FIGURES; i++)
        point[i] = keys[i] ? trainer_figure(trainer, keys[i]) : NAN;
    const double loss_sum = trainer_figure(trainer, "loss") * position;
    point[AT_LOSS] = (loss_sum - recorder->loss_sum) / (position - recorder->position);
    point[AT_BATCH_SIZE] = epoch_ended ? batch_size : NAN;
    const double length = trainer_figure(trainer, "length");
    if (length == recorder->length) /* no step has been measured since the last point */
        point[AT_XI] = point[AT_XI_SAMPLING] = point[AT_XI_DRIFT] = NAN;
    recorder->length = length;
    recorder->position = epoch_ended ? 0 : position;
    recorder->loss_sum = epoch_ended ? 0 : loss_sum;
    if (epoch_ended) {
        point[AT_VALIDATION_LOSS] = trainer_figure(trainer, "validation_loss");
        measure_at_weights(recorder, point);
    } else {
        point[AT_EPOCH] += position / examples;
    }
}

void plot_training(const training_run *run, const run_history *history) {
    const panel panels[] = {
        {"Loss",
         {{"training", AT_LOSS, BLUE},
          {"validation", AT_VALIDATION_LOSS, ORANGE},
          {"test", AT_TEST_LOSS, GREEN}},
         .mark_title = run->settings->patience ? "best weights" : nullptr,
         .mark = trainer_figure(run->trainer, "best_epoch")},
        {"The batch size at which noise equals signal",
         {{"noise scale", AT_NOISE_SCALE, BLUE}, {"batch size", AT_BATCH_SIZE, GREY, true}},
         .positive = true},
        {"ξ, the noise along the path so far",
         {{"ξ", AT_XI, BLUE},
          {"sampling", AT_XI_SAMPLING, ORANGE, true},
          {"drift", AT_XI_DRIFT, GREEN, true}},
         .positive = true}};
    gnuplot_draw(run->settings->plot,
                 &(chart){(const double *)history->points, history->count, POINT_FIGURES,
                          gdn_trainer_optimizer(run->trainer) ? "epoch" : "iteration", false,
                          panels, COUNT(panels)});
}
