/* Choosing between candidate settings by cross-validation. */
#ifndef GDN_COMMAND_CHOOSE_H
#define GDN_COMMAND_CHOOSE_H

#include "plan.h"
#include "record.h"

/* Returns the best, and adds its cross-validated scores to `result`. The user's own candidates are
 * each reported. */
arguments choose_settings(const candidates *list, const data_file *data, json_t *result);

#endif
