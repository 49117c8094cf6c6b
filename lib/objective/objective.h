/* The inside of an objective, and of a request to one.
 *
 * An objective does not change once made. A run evaluates it through an evaluator of its own, which
 * owns the scratch memory and supplies what the objective cannot do itself. */
#ifndef GDN_OBJECTIVE_OBJECTIVE_H
#define GDN_OBJECTIVE_OBJECTIVE_H

#include "base/handle.h"
#include "base/ranks.h"
#include "kernel/vector.h"

#include <gdn/objective.h>
#include <gdn/optimizer.h>

/* A named row-major matrix of weights. An objective's segments cover its weights, in order. */
typedef struct {
    char name[48];
    size_t first, rows, columns;
    bool bias;
} gdn_segment;

/* What an objective can do itself, and what an evaluator is to be ready for. */
enum {
    GDN_GRADIENT = 1,
    GDN_HV = 2,
    GDN_GAUSS_NEWTON = 4,
    GDN_NORMS = 8,
    GDN_SPARSE = 16,
    GDN_THREAD_SAFE = 32, /* evaluators of it may run at once, on the context's threads */
    GDN_RANDOM = 64,      /* while training, its answer depends on the key */
    GDN_CALLER = 128      /* it is the caller's code, which may read the key whatever it says */
};

struct gdn_request {
    const void *w;
    const size_t *rows; /* the batch's examples, or NULL for `count` of them from `first` */
    size_t first, count;
    size_t upcoming; /* how many more follow in the same way: the next batches, to prefetch */
    bool training;   /* with dropout and augmentation, drawn from `key` and each example's number */
    uint64_t key;
    size_t numbered_from; /* in a shard, what makes that number the one among all ranks */
    size_t worker;
    const void *v;
    int32_t curvature; /* never GDN_CURVATURE_DEFAULT by the time that an objective sees it */

    /* A sparse request sees the weights as rows of the objective's `width`. gdn_find_support lists
     * the rows that the batch touches, each once. Then w, v, gradient and hv hold just those rows,
     * in that order. */
    const uint32_t *support; /* NULL in a dense request */
    size_t support_count;

    /* Outputs, each overwritten, and each only if it is not NULL. hv and norms need gradient. */
    void *gradient, *hv;
    double *norms; /* ‖gᵢ‖² for each of the batch's examples */
    double loss;   /* the mean; always set */
    double weight; /* what the means count for beside another batch's; preset to `count` */
    const gdn_affinity *affinity; /* of w and the gradient, if the objective sets it */
    bool has_loss;                /* a callback has set it */
};

static inline size_t gdn_row_of(const gdn_request *request, size_t i) {
    return request->rows ? request->rows[i] : request->first + i;
}

typedef struct gdn_evaluator gdn_evaluator;

enum { GDN_LONGEST_STREAK = 256 };

/* A short cut for online training. Takes one of the optimizer's steps on each of the
 * request's examples in turn, up to GDN_LONGEST_STREAK, and writes their losses. Returns how many
 * it took: it stops at the first that has to go the usual way. The bits do not depend on how a run
 * is cut into streaks. It moves request->w, or the weights that the optimizer holds. */
typedef size_t (*gdn_descend_fn)(gdn_evaluator *evaluator, const gdn_request *request,
                                 gdn_optimizer *optimizer, double *losses);

typedef struct {
    /* Sets evaluator->scratch to memory that the evaluator owns, enough for evaluator->wants and
     * for batches of up to evaluator->capacity, so evaluation allocates nothing. May be NULL. */
    gdn_status (*open)(gdn_evaluator *evaluator);

    /* Is asked only for what the objective declares. */
    gdn_status (*evaluate)(gdn_evaluator *evaluator, gdn_request *request);

    /* With GDN_SPARSE: sets request->support, in scratch memory. The next call of `evaluate` is for
     * the same request. */
    void (*find_support)(gdn_evaluator *evaluator, gdn_request *request);

    /* Where runs start: draw 0 is a model's own weights, and others are fresh. NULL gives zeros. */
    void (*start)(const gdn_objective *objective, uint64_t draw, void *w);

    /* An example's class, for stratified folds. NULL where there are none. */
    int32_t (*label)(const gdn_objective *objective, size_t example);

    gdn_descend_fn descend; /* may be NULL */
} gdn_objective_methods;

/* Each kind of objective has this as its first member. */
struct gdn_objective {
    gdn_handle handle;
    const gdn_objective_methods *methods;
    gdn_dtype dtype;
    size_t n, examples;
    unsigned abilities;
    int32_t curvature; /* what GDN_CURVATURE_DEFAULT means; 0 for the Hessian */
    size_t width;      /* with GDN_SPARSE: divides n and every segment's length */
    double density;    /* and how often an example names a row, on average */
    const gdn_segment *segments;
    size_t segment_count;
    double mean_weight;   /* what its examples' weights were divided by; 0 if they have none */
    gdn_context *ranks;   /* NULL unless evaluating it is a collective call */
    gdn_evaluator *spare; /* serves the public one-off calls; holds no reference to this */
};

/* A zeroed objective of `size` bytes, or NULL. `finish` must end with gdn_objective_finish. */
void *gdn_objective_allocate(gdn_context *context, size_t size,
                             const gdn_objective_methods *methods, void (*finish)(void *));
void gdn_objective_finish(void *objective);

/* The same for one that wraps `inner`, and takes on its shape, segments and abilities. */
void *gdn_objective_allocate_like(const gdn_objective *inner, size_t size,
                                  const gdn_objective_methods *methods, void (*finish)(void *));

static inline gdn_context *gdn_ranks_of(const gdn_objective *objective) {
    return objective ? objective->ranks : nullptr;
}

/* Fails if the context has ranks that the objective does not span, since each would then train on
 * its own examples without a word. */
gdn_status gdn_objective_check_ranks(const gdn_objective *objective, const gdn_context *context);

void gdn_objective_start(const gdn_objective *objective, uint64_t draw, void *w);

/* The caller's array of weights fits the objective. Checks both pointers for NULL. */
gdn_status gdn_objective_check_weights(const gdn_objective *objective, gdn_dtype dtype, size_t n,
                                       const void *w);

/* The caller's list holds at least one row, and only the objective's examples. */
gdn_status gdn_objective_check_rows(const gdn_objective *objective, size_t count,
                                    const size_t *rows);

/* Answers the public gdn_objective_segment and its like from a list. */
gdn_status gdn_segment_describe(const gdn_segment *segments, size_t count, size_t index,
                                const char **name, size_t *first, size_t *rows, size_t *columns,
                                int32_t *is_bias);

struct gdn_evaluator {
    gdn_handle handle;
    gdn_objective *objective;
    bool retains;
    unsigned wants;
    size_t capacity;
    const gdn_vector_kernels *vector;
    void *scratch;         /* the objective's */
    gdn_evaluator *inner;  /* a wrapper's evaluator of what it wraps; released with this one */
    void *shifted, *probe; /* the fallbacks' weights and gradient */
};

/* Ready for requests of up to `capacity` examples that ask for `wants`: GDN_GRADIENT, GDN_HV,
 * GDN_NORMS and, if the objective has it, GDN_SPARSE. Release it with gdn_release. */
gdn_status gdn_evaluator_create(gdn_objective *objective, unsigned wants, size_t capacity,
                                gdn_evaluator **out);

/* Answers a request, with centred differences for Hv and one example at a time for norms where the
 * objective has nothing better. A loss that is not finite is an answer, not a failure. */
gdn_status gdn_evaluate(gdn_evaluator *evaluator, gdn_request *request);

static inline void gdn_find_support(gdn_evaluator *evaluator, gdn_request *request) {
    evaluator->objective->methods->find_support(evaluator, request);
}

/* hv ← (g(w + rv) − g(w − rv)) / 2r, whatever the objective can do. The evaluator needs `shifted`
 * and `probe`, which gdn_evaluator_own_probes gives it. */
gdn_status gdn_evaluator_own_probes(gdn_evaluator *evaluator);
gdn_status gdn_difference_hv(gdn_evaluator *evaluator, const gdn_request *request);

/* A request for all the examples, in evaluation. */
static inline gdn_request gdn_full_request(const gdn_objective *objective, const void *w,
                                           void *gradient) {
    return (gdn_request){.w = w, .count = objective->examples, .gradient = gradient};
}

extern const gdn_family gdn_objective_family, gdn_check_family;

#endif
