/* Optimizers for tests. What these return lasts until the test ends, unless it says otherwise. */
#ifndef GDN_TESTS_OPTIMIZERS_H
#define GDN_TESTS_OPTIMIZERS_H

#include "support/support.h"

/* The caller destroys it. `regularizers` are specs with ';' between, for all n weights; or NULL. */
gdn_optimizer *make_optimizer(gdn_context *context, const char *spec, const char *regularizers,
                              gdn_dtype dtype, size_t n);

gdn_status attach(gdn_optimizer *optimizer, const char *regularizer, size_t first, size_t count);

/* A copy of all of one state array. */
void *state_of(const gdn_optimizer *optimizer, const char *name);

/* A step whose Hv, for a rule that wants one, is that of the identity. */
gdn_status step_on(gdn_optimizer *optimizer, void *w, const void *g);

#endif
