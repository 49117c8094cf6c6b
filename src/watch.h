/* Running a trainer while watching it: a line for each epoch, the progress bar, checkpoints, the
 * points of the plot, and Ctrl-C. */
#ifndef GDN_COMMAND_WATCH_H
#define GDN_COMMAND_WATCH_H

#include "saved.h"

typedef struct {
    gdn_status status; /* GDN_OK, or GDN_E_NONFINITE with its message in gdn_last_error() */
    gdn_stop stop;
    int signal;     /* the one that interrupted the run, or 0 */
    double seconds; /* in the trainer, and not in the watching */
} run_outcome;

/* `test` may be NULL. */
run_outcome watch_run(const training_run *run, const data_file *test, fingerprints data,
                      run_history *history);

/* Adds the trainer's figures that both an epoch's line and the result have. */
void watch_add_figures(const training_run *run, json_t *record);

#endif
