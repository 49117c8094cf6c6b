/* Regularizers on a solver. They are spread out into an α and two bounds for each weight. Beside
 * the pairs that costs little, and the passes need know nothing of ranges. */
#include "solve/solver.h"

gdn_status gdn_solver_check_term(const gdn_solver *solver, const gdn_term *term) {
    const gdn_term_kind kind = gdn_term_kind_of(term);
    const char *instead = "use an optimizer such as adam";
    if (kind == GDN_L2)
        return GDN_OK;
    if (kind == GDN_L1 || kind == GDN_BOX) {
        if (gdn_solver_kind_of(solver) != GDN_CG)
            return GDN_OK;
        instead = "use lbfgs";
    } else if (kind == GDN_WEIGHT_DECAY) {
        instead = "it is no part of an objective, so use l2";
    } else if (kind != GDN_GROUP_L1) {
        instead = kind == GDN_L1_BALL ? "use l1, or an optimizer such as adam"
                                      : "use l2 or box, or an optimizer such as adam";
    }
    return GDN_FAIL(GDN_E_ARGUMENT, "%s cannot honour %s; %s", gdn_settings_name(&solver->settings),
                    gdn_settings_name(&term->settings), instead);
}

/* Rounds the bounds inwards, so that no float32 between them is outside the caller's. */
static void set_bounds(gdn_solver *solver, size_t i, double lower, double upper) {
    if (solver->dtype == GDN_F32) {
        float low = (float)lower, high = (float)upper;
        low = (double)low < lower ? nextafterf(low, INFINITY) : low;
        high = (double)high > upper ? nextafterf(high, -INFINITY) : high;
        if (low > high) /* no float32 lies between them */
            low = high = (float)fmin(fmax(lower, -(double)FLT_MAX), (double)FLT_MAX);
        lower = (double)low;
        upper = (double)high;
    }
    gdn_set_element(solver->dtype, solver->arrays.lower, i, lower);
    gdn_set_element(solver->dtype, solver->arrays.upper, i, upper);
}

static void fill_arrays(gdn_solver *solver) {
    const gdn_vector_kernels *vector = gdn_vector_select(solver->handle.context, solver->dtype);
    const gdn_solver_arrays *a = &solver->arrays;
    if (a->l2)
        vector->fill(solver->n, 0, a->l2);
    if (a->l1) {
        vector->fill(solver->n, 0, a->l1);
        vector->fill(solver->n, -HUGE_VAL, a->lower);
        vector->fill(solver->n, HUGE_VAL, a->upper);
    }
    for (size_t t = 0; t < solver->terms.count; t++) {
        const gdn_term *term = &solver->terms.items[t];
        const gdn_term_kind kind = gdn_term_kind_of(term);
        if (kind != GDN_BOX)
            vector->fill(term->count, gdn_term_strength(term),
                         gdn_at(solver->dtype, kind == GDN_L2 ? a->l2 : a->l1, term->first));
        for (size_t i = 0; kind == GDN_BOX && i < term->count; i++)
            set_bounds(solver, term->first + i, gdn_term_lower(term, i), gdn_term_upper(term, i));
    }
}

/* Makes *memory hold `arrays` arrays, which may be none. */
static gdn_status fit(gdn_solver *solver, void **memory, size_t arrays) {
    if (arrays == 0) {
        gdn_disown(solver, *memory);
        *memory = nullptr;
    } else if (!*memory) {
        GDN_OWN(solver, *memory, arrays * solver->padded, gdn_dtype_size(solver->dtype));
    }
    return GDN_OK;
}

gdn_status gdn_solver_spread_terms(gdn_solver *solver) {
    gdn_solver_arrays *a = &solver->arrays;
    const gdn_terms *terms = &solver->terms;
    const bool corners = gdn_terms_have(terms, GDN_L1) || gdn_terms_have(terms, GDN_BOX);
    GDN_TRY(fit(solver, &a->l2, gdn_terms_have(terms, GDN_L2) ? 1 : 0));
    GDN_TRY(fit(solver, &a->l1, corners ? 4 : 0));
    a->lower = gdn_at(solver->dtype, a->l1, solver->padded);
    a->upper = gdn_at(solver->dtype, a->lower, solver->padded);
    a->steepest = gdn_at(solver->dtype, a->upper, solver->padded);
    fill_arrays(solver);
    return GDN_OK;
}

gdn_status gdn_solver_renew_terms(gdn_solver *solver) {
    GDN_TRY(gdn_solver_spread_terms(solver));
    gdn_solver_begin(solver, gdn_solver_best(solver));
    return GDN_OK;
}

void gdn_solver_detach(gdn_solver *solver, size_t count) {
    gdn_terms_truncate(&solver->terms, solver, count);
    (void)gdn_solver_renew_terms(solver); /* fewer terms need no new memory */
}

gdn_status gdn_solver_attach(gdn_solver *solver, const gdn_term *term) {
    GDN_TRY(gdn_solver_check_term(solver, term));
    GDN_TRY(gdn_terms_add(&solver->terms, solver, term));
    const gdn_status status = gdn_solver_renew_terms(solver);
    if (status != GDN_OK)
        gdn_terms_truncate(&solver->terms, solver, solver->terms.count - 1);
    return status;
}

gdn_status gdn_solver_regularize(gdn_solver *solver, const gdn_regularizer *regularizer,
                                 size_t first, size_t count) {
    GDN_NEED(solver);
    gdn_term term;
    GDN_TRY(gdn_term_lay(regularizer, first, count, solver->n, &term));
    return gdn_solver_attach(solver, &term);
}
