/* The inside of a regularizer. Optimizers and solvers keep copies of its term. */
#ifndef GDN_REGULARIZE_REGULARIZER_H
#define GDN_REGULARIZE_REGULARIZER_H

#include "base/state.h"
#include "kernel/vector.h"

#include <gdn/regularizer.h>

/* In the order in which a step applies them. */
typedef enum {
    GDN_L2,
    GDN_WEIGHT_DECAY,
    GDN_L1,
    GDN_GROUP_L1,
    GDN_MAX_NORM,
    GDN_L1_BALL,
    GDN_L2_BALL,
    GDN_BOX,
    GDN_TERM_KINDS
} gdn_term_kind;

/* Where options stand in the settings: the shared one, then each kind's own. */
enum { GDN_TERM_BIASES };
enum { GDN_TERM_STRENGTH, GDN_TERM_WIDTH, GDN_TERM_BY }; /* the strength is alpha or radius */
enum { GDN_TERM_LOWER, GDN_TERM_UPPER };                 /* box */
enum { GDN_BY_AUTO, GDN_BY_ROW, GDN_BY_COLUMN };

/* A regularizer laid over `count` weights from `first`. */
typedef struct {
    gdn_settings settings; /* its kind is a gdn_term_kind */
    size_t first, count;
    double *bounds; /* a box's `count` lower bounds, then its upper ones; NULL for scalar bounds */
} gdn_term;

struct gdn_regularizer {
    gdn_handle handle;
    gdn_term term; /* its count is that of its bounds, or 0 */
};

extern const gdn_family gdn_regularizer_family;

static inline gdn_term_kind gdn_term_kind_of(const gdn_term *term) {
    return (gdn_term_kind)term->settings.kind;
}

static inline double gdn_term_strength(const gdn_term *term) {
    return term->settings.own[GDN_TERM_STRENGTH];
}

static inline size_t gdn_term_end(const gdn_term *term) {
    return term->first + term->count;
}

static inline bool gdn_term_has_groups(const gdn_term *term) {
    return gdn_term_kind_of(term) == GDN_GROUP_L1 || gdn_term_kind_of(term) == GDN_MAX_NORM;
}

/* The columns of the matrix whose rows or columns are its groups; 0 if it is all one group. */
static inline size_t gdn_term_width(const gdn_term *term) {
    return gdn_term_has_groups(term) ? gdn_integer(term->settings.own[GDN_TERM_WIDTH]) : 0;
}

/* A box's bounds on its i-th weight. */
static inline double gdn_term_lower(const gdn_term *term, size_t i) {
    return term->bounds ? term->bounds[i] : term->settings.own[GDN_TERM_LOWER];
}

static inline double gdn_term_upper(const gdn_term *term, size_t i) {
    return term->bounds ? term->bounds[term->count + i] : term->settings.own[GDN_TERM_UPPER];
}

/* Lays a regularizer over a range of n weights, checking that it fits. The term borrows the
 * regularizer's bounds. */
gdn_status gdn_term_lay(const gdn_regularizer *regularizer, size_t first, size_t count, size_t n,
                        gdn_term *term);

/* The term lies within n weights, its groups fill its range, and its bounds leave room. */
gdn_status gdn_term_check(const gdn_term *term, size_t n);

/* Changes a live option, unless that would empty a box. */
gdn_status gdn_term_set(gdn_term *term, const char *key, double value);

/* In each of these, `w` is the start of the term's own range. */
typedef struct {
    double (*value)(const gdn_term *term, const void *w);
    void (*add_gradient)(const gdn_term *term, const void *w, void *g);
    void (*prox)(const gdn_term *term, double step, void *w);

    /* The proximal step of group_l1, or a constraint's projection, in the metric of the steps sᵢ
     * that `metric` holds. A weight whose step is 0 stays. group_l1 moves none by over 2·limit. A
     * box sets to 0 the steps of the weights that it pins. */
    void (*project)(const gdn_term *term, double limit, bool exact, void *metric, void *w);

    /* Enforces only those bounds of a box that are 0. Done ahead of a projection on a ball, it
     * makes that the projection on both. `metric` may be NULL. */
    void (*keep_signs)(const gdn_term *box, const void *metric, void *w);
} gdn_term_kernels;

GDN_DECLARE_VARIANTS(gdn_term_kernels, gdn_term_kernels);

static inline const gdn_term_kernels *gdn_term_kernels_select(const gdn_context *context,
                                                              gdn_dtype dtype) {
    const gdn_isa isa = gdn_context_isa(context);
    return GDN_SELECT(gdn_term_kernels, isa, dtype);
}

#endif
