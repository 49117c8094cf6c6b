/* A context whose allocator counts, and fails on cue. */
#ifndef GDN_TESTS_RATIONED_H
#define GDN_TESTS_RATIONED_H

#include "support/support.h"

typedef struct {
    size_t requests, live;
    size_t failing; /* the request that fails, counted from 1; 0 for none */
} ration;

/* Blocks come filled with ones. The caller destroys the context. */
gdn_context *rationed_context(ration *book);

/* Runs `work` once for each allocation that it makes, failing that one. Each run must give
 * GDN_E_MEMORY and free all that it took, and the last, with no failure, GDN_OK. */
void fail_each_allocation(gdn_status (*work)(gdn_context *context));

/* Makes the call unless an earlier one has failed. */
#define THEN(status, call) ((status) = (status) == GDN_OK ? (call) : (status))

#endif
