/* The inside of an optimizer.
 *
 *     optimizer.c, options.c     making one, and its settings, groups and regularizers
 *     zones.c                    the ranges within which those are the same
 *     rule.h, rules/             the update rules, and the one loop that applies them
 *     schedule.c                 the rate of each step
 *     step.c                     one step, whichever way its weights are stored
 *     arrays.c, dense.c          dense steps: the public calls, and the walk over the arrays
 *     held.c, sparse.c, clock.h  sparse steps: the public calls, and what idle rows owe
 *     online.h                   plain SGD on held weights, in place
 *     weights_kernel.c           averaging, and moving held rows
 *     state.c, remap.c           state by name, and following a table's rows
 *     visit.c                    saving and loading */
#ifndef GDN_OPTIMIZE_OPTIMIZER_H
#define GDN_OPTIMIZE_OPTIMIZER_H

#include "optimize/rule.h"
#include "optimize/schedule.h"
#include "optimize/zones.h"

#include <gdn/optimizer.h>

/* After the rule's own state come the average of the iterates, in which NaN means "none yet", and
 * the held weights. */
enum { GDN_AVERAGE_STATE = GDN_MAX_STATES, GDN_HELD_STATE };

/* Listed rows, from `begin` up to `end` of the list, that lie in one zone. */
typedef struct {
    uint32_t begin, end;
    gdn_zone *zone;
} gdn_run;

/* Every array whose length follows n. They have a handle of their own, so that a change of n can
 * build a whole new set before it lets go of the old. Each is NULL until something needs it. */
typedef struct {
    gdn_handle handle;
    void *state[GDN_AVERAGE_STATE + 1];
    void *metric, *before;  /* see gdn_span */
    void *joined;           /* a projection's weights, where they lie in several arrays */
    void *mean_g, *mean_hv; /* accumulated micro-batches */

    void *held;    /* the weights, for sparse steps */
    double *marks; /* for each row, its zone's shrinkage or the step count when it last moved */

    /* The rows of the sparse step under way, side by side. */
    struct {
        void *w, *g, *hv, *state[GDN_MAX_STATES];
        uint32_t *rows, *slots; /* slots: one more than each row's place while they are merged */
        gdn_run *runs;
    } compact;
} gdn_arrays;

struct gdn_optimizer {
    gdn_handle handle;
    gdn_settings settings;
    const gdn_rule *rule;
    const gdn_vector_kernels *vector;
    const gdn_term_kernels *term_kernels;
    const struct gdn_weight_kernels *kernels;
    gdn_dtype dtype;
    size_t n;

    size_t steps;
    double memory[GDN_MAX_SCALARS];
    double grad_norm;
    gdn_plateau plateau;
    double boost; /* a trainer's factor on lr, where lr follows the batch size */
    bool weighs;  /* steps are to find `fall`, at some cost */
    double fall;  /* Σ rateᵢ·gᵢ²: what a step on a steady g takes off the loss, to first order */
    double accumulated; /* the weight of the micro-batches that wait for a step */

    gdn_terms terms;
    gdn_zones zones;
    bool projects; /* some zone is projected */
    gdn_arrays *arrays;
    const gdn_affinity *affinity; /* during a trainer's dense step; may be NULL */

    size_t width;         /* of the held rows, or 0 if the caller keeps the weights */
    bool constrained;     /* no held row has yet to meet a constraint or start its average */
    const uint32_t *rows; /* those in `compact` */
    size_t row_count, run_count;
};

/* Takes settings that are already parsed. */
gdn_status gdn_optimizer_make(gdn_context *context, const gdn_settings *settings, gdn_dtype dtype,
                              size_t n, gdn_optimizer **out);
gdn_status gdn_optimizer_visit(gdn_state *state, gdn_optimizer **optimizer);

/* Attaches all of the terms, or none. */
gdn_status gdn_optimizer_attach(gdn_optimizer *optimizer, size_t count, const gdn_term *terms);

gdn_status gdn_optimizer_set_group(gdn_optimizer *optimizer, size_t first, size_t count,
                                   double lr_scale, bool frozen);

/* Gives `arrays` what it lacks of those that the optimizer's settings need, for n weights. */
gdn_status gdn_optimizer_provide(const gdn_optimizer *optimizer, size_t n, gdn_arrays *arrays);
gdn_status gdn_optimizer_provide_means(gdn_optimizer *optimizer);

/* The name of a state array, or NULL if these settings have none at that index. */
const char *gdn_state_name(const gdn_optimizer *optimizer, size_t index);
gdn_status gdn_state_index(const gdn_optimizer *optimizer, const char *name, size_t *index);

/* What state array `index` holds before any step. */
double gdn_state_initial(const gdn_optimizer *optimizer, size_t index);

static inline void *gdn_state_at(const gdn_arrays *arrays, size_t index) {
    return index == GDN_HELD_STATE ? arrays->held : arrays->state[index];
}

/* The rate of the next step. */
static inline double gdn_optimizer_lr(const gdn_optimizer *optimizer) {
    return optimizer->settings.own[GDN_LR] * optimizer->boost *
           gdn_schedule_share(optimizer->settings.shared, &optimizer->plateau, optimizer->steps);
}

static inline gdn_sparse_mode gdn_sparse_mode_of(const gdn_optimizer *optimizer) {
    return (gdn_sparse_mode)optimizer->settings.shared[GDN_SPARSE_MODE];
}

static inline bool gdn_optimizer_rests(const gdn_optimizer *optimizer) {
    return optimizer->rule->rests && optimizer->rule->rests(optimizer->settings.own);
}

/* Whether it holds weights and puts off work on the idle ones. */
static inline bool gdn_optimizer_defers(const gdn_optimizer *optimizer) {
    return optimizer->width && gdn_sparse_mode_of(optimizer) != GDN_SPARSE_DENSE;
}

static inline gdn_status gdn_optimizer_check(const gdn_optimizer *optimizer, gdn_dtype dtype,
                                             size_t n) {
    GDN_NEED(optimizer);
    return gdn_check_match("optimizer", optimizer->dtype, optimizer->n, dtype, n);
}

#endif
