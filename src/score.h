/* Predictions and scores of a model or a bag, in the units of the user's files. */
#ifndef GDN_COMMAND_SCORE_H
#define GDN_COMMAND_SCORE_H

#include "input.h"
#include "record.h"

#include <gdn/ensemble.h>

typedef struct {
    gdn_model *model;
    gdn_ensemble *bag; /* unless NULL, the model gives only its members' shape */
} predictor;

/* rows × outputs values of the data's type, for the caller to free. */
void *score_predict(const predictor *source, const data_file *data);

/* Adds test_accuracy and test_f1, or test_mse. */
void score_test(const predictor *source, const data_file *test, json_t *record);

/* Adds PREFIX_loss, and PREFIX_accuracy or PREFIX_mse, on the examples that members left out.
 * Returns the share of them classified wrongly, or the mse as training sees it. */
double score_held_out(const predictor *source, const data_file *data, const char *prefix,
                      json_t *record);

#endif
