/* batch=auto: the rule that sets each step's batch size and its factor on lr. */
#ifndef GDN_TRAIN_CONTROL_H
#define GDN_TRAIN_CONTROL_H

#include <stddef.h>

/* Two running means of the loss, and of ln t under the same weights. */
typedef struct {
    double recent_loss, recent_time, older_loss, older_time;
} gdn_trend;

/* All doubles, so that it is saved with a run's figures. Zeros stand for a fresh one. */
typedef struct {
    double steps, examples, epochs;
    double efficient;              /* the batch size that the noise scale calls for */
    double equivalent;             /* K: the batch size that would be as noisy at the given lr */
    double allowed;                /* the largest factor on lr that the noise scale allows */
    double ceiling;                /* and that spikes have left */
    double noise_floor;            /* E */
    double floor_sum, epoch_start; /* Σ E·count in the epoch under way, and t when it began */
    double scatter;                /* the variance of one example's loss */
    gdn_trend by_step, by_epoch;
    double last_norm2, usual_norm2; /* of the batch gradients */
} gdn_control;

typedef struct {
    double least, most; /* batch sizes, within the data */
    double step_cost, most_boost;
    bool holds_lr; /* the update rule finds its own rates, and would undo any factor */
} gdn_control_limits;

/* What a step found. */
typedef struct {
    double count, loss, norm2;
    double epoch_loss; /* the mean over the epoch that it ended, or NaN */
    double boost;      /* the factor on lr that it had */

    /* These are read only after a step that gdn_control_weighs asked for. */
    double fall;        /* Σ rateᵢ·gᵢ² */
    double noise_scale; /* B */
    double noise_ratio; /* ζ/‖ḡ‖² at this batch size */
} gdn_control_step;

/* Makes a fresh one ready. Returns false if it is not fresh and no run could have left it so. */
bool gdn_control_open(gdn_control *control, const gdn_control_limits *limits);

/* The next step's batch size. */
size_t gdn_control_batch(const gdn_control *control, const gdn_control_limits *limits);

/* The next step's factor on lr, if it has `count` examples. */
double gdn_control_boost(const gdn_control *control, const gdn_control_limits *limits,
                         size_t count);

/* Whether the next step is to find its `fall`. */
bool gdn_control_weighs(const gdn_control *control);

void gdn_control_observe(gdn_control *control, const gdn_control_limits *limits,
                         const gdn_control_step *step);

#endif
