/* Telling a run that diverged from one that learned, and saying what to change. */
#ifndef GDN_COMMAND_DIVERGE_H
#define GDN_COMMAND_DIVERGE_H

#include "history.h"
#include "run.h"

/* The loss of the model's weights on a small sample of the data, the same sample each time. */
double sample_loss(const training_run *run);

/* Why the trained model counts as diverged, or NULL. */
const char *why_diverged(const training_run *run, const run_history *history);

/* Such as "lower lr, as in --optimizer ...". */
const char *advice_on_diverging(const training_run *run);

#endif
