/* What a run has been through, for its plot and for telling whether it diverged. */
#ifndef GDN_COMMAND_HISTORY_H
#define GDN_COMMAND_HISTORY_H

#include <stddef.h>

/* A figure is NaN where it was not measured. */
enum {
    AT_EPOCH,
    AT_LOSS,
    AT_VALIDATION_LOSS,
    AT_TEST_LOSS,
    AT_BATCH_SIZE,
    AT_NOISE_SCALE,
    AT_XI,
    AT_XI_SAMPLING,
    AT_XI_DRIFT,
    POINT_FIGURES
};

enum { FIRST_LOSS, HIGHEST_LOSS };

typedef struct {
    double losses[2]; /* at the first weights, and of the worst epoch */
    double (*points)[POINT_FIGURES];
    size_t count;
} run_history;

#endif
