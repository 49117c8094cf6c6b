/* From settings to the library's handles: a model, what it trains and validates on, a trainer. */
#ifndef GDN_COMMAND_RUN_H
#define GDN_COMMAND_RUN_H

#include "input.h"

#include <gdn/trainer.h>

typedef struct {
    const arguments *settings;
    const data_file *data;
    gdn_model *model;
    gdn_objective *objective;
    gdn_objective *validation; /* NULL if there is none */
    gdn_trainer *trainer;
} training_run;

/* Makes the model, with the data's schema, and the objective, less any --holdout. */
training_run run_open(const arguments *settings, const data_file *data);

/* Makes the trainer. */
void run_start(training_run *run);
void run_close(training_run *run);

/* The model's loss on a file that was read like its training data, less the examples that have a
 * label which training lacked. The data is no good for scoring afterwards. */
gdn_objective *run_objective_on(gdn_model *model, data_file *data);

/* The model's own weights. */
void *run_weights(gdn_model *model);

bool run_uses_solver(const arguments *settings);

/* Whether every regularizer is of one of these kinds, written as "l1|l2". */
bool run_regularizes_only(const arguments *settings, const char *kinds);

/* Whether gradients are sparse, and sparse=lazy could make use of that. */
bool run_can_be_lazy(const arguments *settings, const data_file *data);

/* Examples in a step, or 0 under --batch auto. */
size_t run_batch_size(const arguments *settings, size_t examples);

/* Roughly the multiplications in one example's forward pass. */
double run_example_cost(const training_run *run);

#endif
