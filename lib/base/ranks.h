/* Keeping the ranks of a context in step, so that an error on one is an error on all.
 *
 * Ranks exchange nothing without first meeting, and every meeting is the same small all-reduce. So
 * a rank that has failed, wherever it did, goes to one meeting with its status, and finds the
 * others at whichever meeting they come to next. All then return that failure, and meet no more on
 * the way out. */
#ifndef GDN_BASE_RANKS_H
#define GDN_BASE_RANKS_H

#include "base/context.h"

/* What a rank has come to do, boiled down. Ranks that bring different errands fail, where they
 * would otherwise hang or add up unrelated numbers. */
typedef uint64_t gdn_errand;

static inline gdn_errand gdn_errand_with(gdn_errand errand, uint64_t word) {
    errand = (errand ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return errand ^ errand >> 29;
}

/* Gives GDN_OK if every rank brings that, and otherwise the lowest failing rank's status and
 * message. *sum, unless NULL, is added up over the ranks on the way. */
gdn_status gdn_ranks_meet(gdn_context *ranks, gdn_status status, gdn_errand errand, double *sum);

/* Adds up an array over the ranks, right after a meeting that went well. */
gdn_status gdn_ranks_add(gdn_context *ranks, gdn_dtype dtype, size_t n, void *values);

/* These two take NULL for a process that works alone. */

/* Ends a call that all ranks make: a meeting, unless `status` came out of one. */
gdn_status gdn_ranks_conclude(gdn_context *ranks, gdn_status status);

/* Follows a progress callback that returned `returned`: if one rank cancels, all do. Ranks
 * with no callback come too. */
gdn_status gdn_ranks_after_progress(gdn_context *ranks, gdn_status returned, int32_t *cancel);

/* The body of a constructor that all ranks call. `create` sets *out if it succeeds. */
#define GDN_CREATE_ON_RANKS(ranks, create, out)                                                    \
    do {                                                                                           \
        GDN_NEED_OUT(out);                                                                         \
        const gdn_status everywhere = gdn_ranks_conclude(ranks, create);                           \
        if (everywhere != GDN_OK) {                                                                \
            gdn_release(*(out));                                                                   \
            *(out) = nullptr;                                                                      \
        }                                                                                          \
        return everywhere;                                                                         \
    } while (0)

#endif
