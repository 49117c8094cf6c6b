/* The defaults: what to do about everything that the user left open. */
#ifndef GDN_COMMAND_PLAN_H
#define GDN_COMMAND_PLAN_H

#include "input.h"

/* Settings to choose between by cross-validation, simplest first. */
typedef struct {
    arguments *settings;
    size_t count;
    size_t folds;   /* 0 if there is nothing to cross-validate */
    bool automatic; /* the list is gdn's own */
} candidates;

/* With no --model, turns on the scaling that the data needs. */
void plan_scaling(arguments *settings, const data_file *data);

/* The user's alternatives, or gdn's own, each with a model, optimizer, batch and epochs. The data
 * has been scaled. The caller frees the settings. */
candidates plan_candidates(const arguments *given, const data_file *data);

#endif
