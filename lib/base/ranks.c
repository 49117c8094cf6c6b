#include "base/ranks.h"

#include <string.h>

/* What a meeting adds up. The errand comes in two halves of 16 bits, each with its square. */
enum { FAILED, SUM, LOW, LOW_SQUARED, HIGH, HIGH_SQUARED, MEETING_SIZE };

enum { CONCLUDING = 1, REPORTING_PROGRESS = 2 };

/* Notes that all ranks have this thread's message. */
static gdn_status share(gdn_context *ranks, gdn_status status) {
    ranks->shared_status = status;
    memcpy(ranks->shared_message, gdn_last_error(), GDN_MESSAGE_SIZE);
    return status;
}

/* A transport that has failed is not asked to carry the news. */
gdn_status gdn_ranks_add(gdn_context *ranks, gdn_dtype dtype, size_t n, void *values) {
    if (ranks->ranks == 1)
        return GDN_OK;
    const gdn_status returned = ranks->all_reduce(ranks->communicator.user, dtype, n, values);
    return returned == GDN_OK ? GDN_OK : share(ranks, gdn_check_callback("all-reduce", returned));
}

/* By bisection, which needs no memory however many ranks there are. */
static gdn_status find_first_failure(gdn_context *ranks, bool failed, size_t *first) {
    size_t end = ranks->ranks;
    for (*first = 0; end - *first > 1;) {
        const size_t middle = *first + (end - *first) / 2;
        double below = failed && ranks->rank < middle;
        GDN_TRY(gdn_ranks_add(ranks, GDN_F64, 1, &below));
        *(below > 0 ? &end : first) = middle;
    }
    return GDN_OK;
}

/* A sum is all that a context can do, so one rank gives the bytes and the rest give zeros. */
static gdn_status spread_failure(gdn_context *ranks, gdn_status status) {
    char message[GDN_MESSAGE_SIZE] = {};
    memcpy(message, gdn_last_error(), strnlen(gdn_last_error(), sizeof message - 1));
    size_t first;
    GDN_TRY(find_first_failure(ranks, status != GDN_OK, &first));
    double news[GDN_MESSAGE_SIZE + 1] = {};
    if (ranks->rank == first) {
        for (size_t i = 0; i < GDN_MESSAGE_SIZE; i++)
            news[i] = (signed char)message[i];
        news[GDN_MESSAGE_SIZE] = status;
    }
    GDN_TRY(gdn_ranks_add(ranks, GDN_F64, GDN_COUNT(news), news));
    for (size_t i = 0; i < GDN_MESSAGE_SIZE; i++)
        message[i] = (char)(signed char)news[i];
    return share(ranks, GDN_FAIL(news[GDN_MESSAGE_SIZE], "on rank %zu: %s", first, message));
}

/* Numbers are all equal just when they have no variance. Up to 2¹⁶ ranks this is exact, and beyond
 * that it wraps alike on both sides. */
static bool all_equal(size_t count, double sum, double sum_of_squares) {
    return (uint64_t)sum * (uint64_t)sum == count * (uint64_t)sum_of_squares;
}

gdn_status gdn_ranks_meet(gdn_context *ranks, gdn_status status, gdn_errand errand, double *sum) {
    if (ranks->ranks == 1)
        return status;
    const double low = (uint16_t)errand, high = (uint16_t)(errand >> 16);
    double brought[MEETING_SIZE] = {
        [FAILED] = status != GDN_OK, [SUM] = sum ? *sum : 0, [LOW] = low,
        [LOW_SQUARED] = low * low,   [HIGH] = high,          [HIGH_SQUARED] = high * high};
    GDN_TRY(gdn_ranks_add(ranks, GDN_F64, MEETING_SIZE, brought));
    if (brought[FAILED] > 0)
        return spread_failure(ranks, status);
    if (!all_equal(ranks->ranks, brought[LOW], brought[LOW_SQUARED]) ||
        !all_equal(ranks->ranks, brought[HIGH], brought[HIGH_SQUARED]))
        return share(ranks, GDN_FAIL(GDN_E_STATE,
                                     "the ranks are out of step: they must make the same calls, "
                                     "with the same specs, shapes and weights"));
    ranks->shared_status = GDN_OK;
    if (sum)
        *sum = brought[SUM];
    return GDN_OK;
}

/* Callers may have put words before the message, and so cut off its end. */
static bool came_from_meeting(const gdn_context *ranks, gdn_status status) {
    char start[48] = {};
    memcpy(start, ranks->shared_message, sizeof start - 1);
    return status != GDN_OK && ranks->shared_status != GDN_OK && strstr(gdn_last_error(), start);
}

gdn_status gdn_ranks_conclude(gdn_context *ranks, gdn_status status) {
    if (!ranks || came_from_meeting(ranks, status))
        return status;
    return gdn_ranks_meet(ranks, status, CONCLUDING, nullptr);
}

gdn_status gdn_ranks_after_progress(gdn_context *ranks, gdn_status returned, int32_t *cancel) {
    if (!ranks)
        return gdn_check_callback("progress", returned);
    if (ranks->shared_status != GDN_OK) /* in a call that the callback made; a rank may be gone */
        return GDN_FAIL(ranks->shared_status, "%s", ranks->shared_message);
    double votes = *cancel != 0;
    GDN_TRY(gdn_ranks_meet(ranks, gdn_check_callback("progress", returned), REPORTING_PROGRESS,
                           &votes));
    *cancel = votes > 0;
    return GDN_OK;
}

gdn_status gdn_context_agree(gdn_context *context, gdn_status status, const char *message) {
    if (status != GDN_OK && message)
        gdn_set_message("%s", message);
    return gdn_ranks_conclude(context, status);
}
