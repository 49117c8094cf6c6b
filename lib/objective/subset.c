/* An objective over some of another's examples: a fold, a bag, or a validation split. */
#include "objective/objective.h"

typedef struct {
    gdn_objective objective;
    gdn_objective *whole;
    size_t *rows;
} subset;

/* How many upcoming examples the whole is shown, so that it can prefetch them. */
enum { AHEAD = 16 };

static gdn_status open_subset(gdn_evaluator *evaluator) {
    const subset *self = (const subset *)evaluator->objective;
    GDN_OWN(evaluator, evaluator->scratch, evaluator->capacity + AHEAD, sizeof(size_t));
    return gdn_evaluator_create(self->whole, evaluator->wants, evaluator->capacity,
                                &evaluator->inner);
}

/* The same request in the whole's numbering. */
static gdn_request renumber(gdn_evaluator *evaluator, const gdn_request *request, size_t *rows) {
    const subset *self = (const subset *)evaluator->objective;
    gdn_request inner = *request;
    inner.rows = rows;
    inner.upcoming = gdn_min_size(AHEAD, request->upcoming);
    for (size_t i = 0; i < inner.count + inner.upcoming; i++)
        rows[i] = self->rows[gdn_row_of(request, i)];
    return inner;
}

static gdn_status evaluate_subset(gdn_evaluator *evaluator, gdn_request *request) {
    gdn_request inner = renumber(evaluator, request, evaluator->scratch);
    GDN_TRY(gdn_evaluate(evaluator->inner, &inner));
    request->loss = inner.loss;
    request->affinity = inner.affinity;
    request->weight = inner.weight;
    return GDN_OK;
}

static void find_support(gdn_evaluator *evaluator, gdn_request *request) {
    gdn_request inner = renumber(evaluator, request, evaluator->scratch);
    gdn_find_support(evaluator->inner, &inner);
    request->support = inner.support;
    request->support_count = inner.support_count;
}

static size_t descend(gdn_evaluator *evaluator, const gdn_request *request,
                      gdn_optimizer *optimizer, double *losses) {
    const subset *self = (const subset *)evaluator->objective;
    const gdn_descend_fn whole = self->whole->methods->descend;
    if (!whole)
        return 0;
    size_t rows[GDN_LONGEST_STREAK + AHEAD];
    const gdn_request inner = renumber(evaluator, request, rows);
    return whole(evaluator->inner, &inner, optimizer, losses);
}

static void start(const gdn_objective *objective, uint64_t draw, void *w) {
    gdn_objective_start(((const subset *)objective)->whole, draw, w);
}

static int32_t label(const gdn_objective *objective, size_t example) {
    const subset *self = (const subset *)objective;
    const gdn_objective_methods *inner = self->whole->methods;
    return inner->label ? inner->label(self->whole, self->rows[example]) : 0;
}

static const gdn_objective_methods methods = {open_subset, evaluate_subset, find_support,
                                              start,       label,           descend};

static void finish(void *handle) {
    gdn_objective_finish(handle);
    gdn_release(((subset *)handle)->whole);
}

gdn_status gdn_objective_subset(gdn_objective *objective, size_t count, const size_t *rows,
                                gdn_objective **out) {
    GDN_NEED_OUT(out);
    GDN_NEED(objective);
    GDN_TRY(gdn_objective_check_rows(objective, count, rows));
    subset *self = gdn_objective_allocate_like(objective, sizeof *self, &methods, finish);
    if (!self)
        return GDN_E_MEMORY;
    self->whole = gdn_retain(objective);
    self->rows = gdn_own_copy(self, rows, count, sizeof *rows);
    self->objective.examples = count;
    GDN_HAND_OVER(self->rows ? GDN_OK : GDN_E_MEMORY, &self->objective, out);
}
