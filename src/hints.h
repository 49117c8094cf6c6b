/* Notes on what is allowed but is probably not what the user meant. */
#ifndef GDN_COMMAND_HINTS_H
#define GDN_COMMAND_HINTS_H

#include "run.h"

/* For a table before it is scaled: a label that is not the last column, or an input that only
 * numbers the rows. */
void hint_on_columns(const arguments *settings, const data_file *data);

void hint_on_scaling(const training_run *run);
void hint_on_speed(const training_run *run);

#endif
