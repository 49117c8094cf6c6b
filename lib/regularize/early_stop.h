/* What the trainer and saved files see of early stopping. */
#ifndef GDN_REGULARIZE_EARLY_STOP_H
#define GDN_REGULARIZE_EARLY_STOP_H

#include "base/state.h"

#include <gdn/early_stop.h>

extern const gdn_family gdn_early_stop_family;

/* The best weights checked, or NULL before the first finite loss. */
const void *gdn_early_stop_best(const gdn_early_stop *early_stop);

gdn_status gdn_early_stop_visit(gdn_state *state, gdn_early_stop **early_stop);

#endif
