/* Kernels that move weights for reasons other than the rule: averaging, and sparse steps. */
#ifndef GDN_OPTIMIZE_WEIGHTS_H
#define GDN_OPTIMIZE_WEIGHTS_H

#include "optimize/clock.h"

/* Some rows of a table. Their values are handed over side by side, in the order listed. */
typedef struct {
    size_t count, width;
    const uint32_t *listed; /* NULL for `count` rows from `first` */
    size_t first;
} gdn_rows;

/* The held weights of one zone, as gdn_clock describes them. */
typedef struct {
    void *stored, *average; /* the whole tables; `average` may be NULL */
    double *marks;          /* NULL if nothing shrinks the idle rows */
    bool grouped;           /* the shrinkage is of each row's norm, not of each weight */
    const gdn_clock *clock;
} gdn_table;

/* Penalties that lazy rows have missed, and the bound on a step's move. */
typedef struct {
    double l1, l2, limit, steps;
} gdn_arrears;

typedef struct gdn_weight_kernels {
    /* average ← average + share·(w − average), or w where it was NaN. */
    void (*average)(size_t n, double share, const void *w, void *average);

    /* Σ metricᵢ·gᵢ² */
    double (*weigh)(size_t n, const void *metric, const void *g);

    /* How many rows at the head of the list are among the `length` from `first`. */
    size_t (*count_within)(size_t count, const uint32_t *rows, uint32_t first, uint32_t length);

    void (*gather)(const gdn_rows *rows, const void *table, void *values);
    void (*scatter)(const gdn_rows *rows, const void *values, void *table);

    /* The true weights, and the true average. */
    void (*read)(const gdn_rows *rows, const gdn_table *table, void *w);
    void (*read_average)(const gdn_rows *rows, const gdn_table *table, void *average);

    /* Takes from the stored rows the L1 shrinkage that they owe. What is read does not change. */
    void (*pay)(const gdn_rows *rows, const gdn_table *table);

    /* Stores the weights that a step has given the rows, after the clock has moved on. */
    void (*write)(const gdn_rows *rows, const void *w, double average_share,
                  const gdn_table *table);

    /* Shrinks the rows' weights for the steps since their marks, at the rates in `metric`, and
     * marks them with arrears->steps + 1. */
    void (*charge)(const gdn_rows *rows, const gdn_arrears *arrears, const void *metric,
                   double *marks, void *w);
} gdn_weight_kernels;

GDN_DECLARE_VARIANTS(gdn_weight_kernels, gdn_weights);

#endif
