/* The options that every optimizer has beside those of its rule. */
#ifndef GDN_OPTIMIZE_OPTIONS_H
#define GDN_OPTIMIZE_OPTIONS_H

#include "base/options.h"

enum {
    GDN_CLIP,
    GDN_MAXIMIZE,
    GDN_SCHEDULE,
    GDN_PERIOD,
    GDN_FACTOR,
    GDN_POWER,
    GDN_FLOOR,
    GDN_GROWTH,
    GDN_PATIENCE,
    GDN_THRESHOLD,
    GDN_WARMUP,
    GDN_WARMUP_FROM,
    GDN_AVERAGE,
    GDN_AVERAGE_DECAY,
    GDN_AVERAGE_START,
    GDN_SPARSE_MODE
};

typedef enum {
    GDN_CONSTANT,
    GDN_STEPWISE,
    GDN_EXPONENTIAL,
    GDN_INVERSE_TIME,
    GDN_LINEAR,
    GDN_COSINE,
    GDN_RESTARTS,
    GDN_PLATEAU
} gdn_schedule;

enum { GDN_NO_AVERAGE, GDN_POLYAK, GDN_EMA };
typedef enum { GDN_SPARSE_EXACT, GDN_SPARSE_LAZY, GDN_SPARSE_DENSE } gdn_sparse_mode;

enum { GDN_LR_SCALE, GDN_FROZEN }; /* a group's */

extern const gdn_family gdn_optimizer_family, gdn_group_family;

#endif
