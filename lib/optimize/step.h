/* One step: scan, prepare, apply, commit. Only the first two can fail.
 *
 * The passes work on spans and do not know where those come from. A dense step cuts them from the
 * caller's arrays (dense.c), and a sparse one from the rows that it gathered (sparse.c). */
#ifndef GDN_OPTIMIZE_STEP_H
#define GDN_OPTIMIZE_STEP_H

#include "base/float_mode.h"
#include "optimize/optimizer.h"

typedef struct gdn_stepping gdn_stepping;

/* Weights of one zone that lie together. `offset` is their place in the arrays of state. */
typedef struct {
    const gdn_zone *zone;
    size_t offset, count;
    void *w;
    const void *g, *hv; /* g is NULL where they are frozen or have no gradient */
} gdn_piece;

typedef gdn_status (*gdn_piece_fn)(const gdn_stepping *stepping, const gdn_piece *piece,
                                   double sums[GDN_MAX_SCALARS]);

struct gdn_stepping {
    gdn_optimizer *optimizer;
    void *const *state;
    bool sparse;

    /* Runs a pass on every piece. `sums` arrives zeroed, and gets the totals. */
    gdn_status (*walk)(gdn_stepping *stepping, gdn_piece_fn pass, double sums[GDN_MAX_SCALARS]);

    /* Does whatever moves weights after the rule has. */
    void (*project)(gdn_stepping *stepping);

    gdn_float_mode caller;

    /* Set by gdn_step_run. */
    gdn_step step;
    double average_share;
    double reduction;  /* what passes find g and Hv multiplied by: 1 unless g is huge */
    gdn_piece_fn pass; /* the one under way */
    bool projects;     /* there is a second pass, which then keeps the boxes too */
};

/* The caller has entered the kernels' floating-point mode, and put its own in stepping->caller. */
gdn_status gdn_step_run(gdn_stepping *stepping);

/* The bound on a rule's moves at this lr, or infinity. */
static inline double gdn_step_limit(const gdn_step *step, double lr) {
    return step->reach ? step->reach * lr : HUGE_VAL;
}

/* A dense step on arrays whose lengths add up to n. With g NULL, on the accumulated gradient. */
gdn_status gdn_step_dense(gdn_optimizer *optimizer, const size_t *lengths, void *const *w,
                          const void *const *g, const void *const *hv);

/* Fails if the rule needs Hv and `hv` is NULL. */
gdn_status gdn_step_check_hv(const gdn_optimizer *optimizer, const void *hv);

#endif
