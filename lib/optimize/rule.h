/* What an update rule is, and what it sees of a step. A rule is one file in rules/, on the loop in
 * rules/driver.h, and one word in rules/list.c. */
#ifndef GDN_OPTIMIZE_RULE_H
#define GDN_OPTIMIZE_RULE_H

#include "kernel/dispatch.h"

enum { GDN_MAX_RULES = 16, GDN_MAX_STATES = 4, GDN_MAX_SCALARS = 8 };

/* Every rule's table of options starts with this one. */
enum { GDN_LR };
#define GDN_LR_OPTION(initial) {"lr", initial, 0, FLT_MAX, GDN_LIVE, "the base learning rate"}

/* The floor keeps 1/eps finite in float32. */
#define GDN_EPS_OPTION(initial)                                                                    \
    {"eps", initial, 1e-30, FLT_MAX, GDN_LIVE, "added to the root, against division by 0"}

/* βᵗ, for 1 − βᵗ. It is 0 once too small to count, which spares most steps the call of pow. */
static inline double gdn_decayed(double beta, double t) {
    return (1 - beta) * t > 40 ? 0 : pow(beta, t);
}

/* The whole step under way. */
typedef struct {
    const double *options;
    double t;     /* this step's number, from 1 */
    double lr;    /* with the schedule's factor */
    double scale; /* what clipping multiplies g and Hv by */

    double sums[GDN_MAX_SCALARS];   /* from `survey`, over all spans */
    double memory[GDN_MAX_SCALARS]; /* the rule's own, from step to step; 0 at first */

    /* From `prepare`: coefficients for the element function, and for a rule whose moves are bounded
     * whatever g is, that bound in units of lr. It limits what a proximal step may take. */
    double k[GDN_MAX_SCALARS];
    double reach;
} gdn_step;

/* A run of weights with the same settings, in one array. */
typedef struct {
    size_t count;
    void *w;
    const void *g, *hv;
    void *state[GDN_MAX_STATES];
    double lr; /* with the group's scale too */
    double l2, l1, decay;
    double lower, upper; /* infinite, unless a box is for `apply` to keep */
    bool opposed;        /* a proximal step or a constraint acts, so g need not end at 0 */

    /* NULL unless something more will move these weights after `apply`. Then `apply` writes each
     * weight's rate to `metric`, and a rule that has `settle` finds the old weights in `before`. */
    void *metric;
    const void *before;
} gdn_span;

/* An array of state. Where `only_if` or `initial_from` is not 0, it is an option's index. */
typedef struct {
    const char *name;
    int only_if, initial_from;
    double initial;
    bool positive; /* or 0: the caller may not write a negative value */
} gdn_state_array;

typedef struct {
    gdn_kind kind;
    gdn_state_array states[GDN_MAX_STATES];
    bool squares;          /* it squares g, so g must stay below the root of the largest number */
    const char *direction; /* if it needs Hv: the state that is v */

    void (*apply)(const gdn_step *step, const gdn_span *span);

    /* The rest may be NULL. */

    /* Sets step->k and step->reach, and updates step->memory. It may refuse the step. */
    gdn_status (*prepare)(gdn_step *step);

    /* Before `prepare`: adds the span's part to each sum. It changes nothing else. */
    void (*survey)(const gdn_step *step, const gdn_span *span, double sums[GDN_MAX_SCALARS]);

    /* For spans that have `before`, once the weights have their final values. One that a penalty or
     * a bound holds in place is then 0, or has a metric of 0. */
    void (*settle)(const gdn_step *step, const gdn_span *span);

    /* Whether a step leaves a weight and its state alone when its g and Hv are 0. */
    bool (*rests)(const double *options);

    /* What to multiply state array `index` by when the caller reads it, at this lr. */
    double (*unit)(const double *options, const double *memory, size_t index, double lr);
} gdn_rule;

typedef struct {
    const gdn_rule *at[GDN_MAX_RULES]; /* NULL past the last */
} gdn_rule_list;

GDN_DECLARE_VARIANTS(gdn_rule_list, gdn_rules);

#endif
