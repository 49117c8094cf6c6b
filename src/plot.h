/* The plot of a training run: the losses, the noise scale and ξ as they develop. */
#ifndef GDN_COMMAND_PLOT_H
#define GDN_COMMAND_PLOT_H

#include "history.h"
#include "run.h"

/* Turns on the trainer's measures that the plot shows, at a moderate cost. */
void plot_ask_for_figures(arguments *settings, const training_run *run);

typedef struct {
    const training_run *run;
    gdn_objective *test;       /* NULL if there is none */
    size_t room;               /* for points in the history */
    double spacing;            /* examples between points within an epoch */
    double position, loss_sum; /* in the epoch, at the latest point */
    double length;             /* of the measured path, then */
} plot_recorder;

plot_recorder plot_recorder_open(const training_run *run, const data_file *test);
void plot_recorder_close(plot_recorder *recorder);

/* Adds a point to the history, if one is due. */
void plot_record(plot_recorder *recorder, run_history *history, bool epoch_ended,
                 double batch_size);

void plot_training(const training_run *run, const run_history *history);

#endif
