/* The command's files. Each is an archive of these items:
 *
 *   model                  with its schema; gdn_model_load reads it
 *   bag, bag_shape         in its place for a bag, so that one member cannot pass for the whole
 *   option.NAME            the options that shaped the run
 *   trainer, run.*         in a checkpoint: all that is needed to go on */
#ifndef GDN_COMMAND_SAVED_H
#define GDN_COMMAND_SAVED_H

#include "history.h"
#include "run.h"
#include "score.h"

#include <gdn/archive.h>

/* The fingerprints of a run's data; 0 where there is no validation file. */
typedef struct {
    uint64_t training, validation;
} fingerprints;

void save_predictor(const char *path, const predictor *source, const arguments *settings);

/* `settings`, unless NULL, gets the options that trained it. */
predictor load_predictor(const char *path, gdn_context *context, arguments *settings);
void free_predictor(predictor *source);

/* Updates the run's model first, so that a checkpoint can predict too. */
void save_checkpoint(const char *path, const training_run *run, const run_history *history,
                     fingerprints data);

/* Opens settings->resume and takes its options, refusing any given that differ. */
gdn_archive *open_checkpoint(arguments *settings, gdn_context *context);

/* Gives the run its trainer and history, if the data is what it was. */
void resume_checkpoint(const gdn_archive *checkpoint, fingerprints data, training_run *run,
                       run_history *history);

#endif
