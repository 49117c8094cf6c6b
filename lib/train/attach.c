/* Lays a regularizer over an objective's segments: around the biases, and with each layer's own
 * shape for its groups. */
#include "train/trainer.h"

#include "optimize/sparse.h"

static gdn_status attach_to_solver(gdn_solver *solver, size_t count, const gdn_term *terms) {
    const size_t before = solver->terms.count;
    gdn_status status = GDN_OK;
    for (size_t i = 0; i < count && status == GDN_OK; i++)
        status = gdn_solver_attach(solver, &terms[i]);
    if (status != GDN_OK)
        gdn_solver_detach(solver, before);
    return status;
}

gdn_status gdn_trainer_attach(gdn_trainer *trainer, size_t count, const gdn_term *terms) {
    gdn_optimizer *optimizer = trainer->optimizer;
    if (!optimizer)
        return attach_to_solver(trainer->solver, count, terms);
    const size_t width = optimizer->width;
    if (!width || gdn_sparse_mode_of(optimizer) != GDN_SPARSE_EXACT ||
        gdn_sparse_takes(optimizer, count, terms))
        return gdn_optimizer_attach(optimizer, count, terms);

    /* No sparse step gives the dense result now, so the run takes dense ones. */
    gdn_sparse_read(optimizer, false, 0, optimizer->n, trainer->w);
    optimizer->width = 0;
    const gdn_status status = gdn_optimizer_attach(optimizer, count, terms);
    if (status != GDN_OK)
        optimizer->width = width;
    return status;
}

static size_t length_of(const gdn_segment *segment) {
    return segment->rows * segment->columns;
}

/* Gives a term with no width that of its segment. On a layer, a row holds an input's weights and a
 * column a unit's. */
static void shape_groups(gdn_term *term, const gdn_objective *objective,
                         const gdn_segment *segment) {
    double *option = term->settings.own;
    option[GDN_TERM_WIDTH] = (double)segment->columns;
    const bool shapeless = objective->segment_count == 1 && segment->rows == 1;
    if (option[GDN_TERM_BY] == GDN_BY_AUTO && gdn_term_kind_of(term) == GDN_MAX_NORM && !shapeless)
        option[GDN_TERM_BY] = GDN_BY_COLUMN;
}

/* Writes a term for each stretch of segments that one can cover, and gives their number. */
static size_t lay_out(const gdn_objective *objective, const gdn_term *pattern, gdn_term *terms) {
    const bool biases = pattern->settings.shared[GDN_TERM_BIASES];
    const bool by_layer = gdn_term_has_groups(pattern) && !gdn_term_width(pattern);
    size_t count = 0;
    for (size_t i = 0; i < objective->segment_count; i++) {
        const gdn_segment *segment = &objective->segments[i];
        if (segment->bias && !biases)
            continue;
        gdn_term *last = count ? &terms[count - 1] : nullptr;
        if (last && gdn_term_end(last) == segment->first &&
            (!by_layer || (segment->bias && length_of(segment) == gdn_term_width(last)))) {
            last->count += length_of(segment);
            continue;
        }
        gdn_term *term = &terms[count++];
        *term = (gdn_term){pattern->settings, segment->first, length_of(segment), nullptr};
        if (by_layer)
            shape_groups(term, objective, segment);
    }
    return count;
}

gdn_status gdn_trainer_regularize(gdn_trainer *trainer, const gdn_regularizer *regularizer) {
    GDN_NEED(trainer);
    GDN_NEED(regularizer);
    if (trainer->step > 0)
        return GDN_FAIL(GDN_E_STATE, "attach regularizers before the run's first step; a loaded "
                                     "run already has its own");
    const gdn_objective *objective = trainer->objective;
    if (regularizer->term.bounds) {
        gdn_term box;
        GDN_TRY(gdn_term_lay(regularizer, 0, objective->n, objective->n, &box));
        return gdn_trainer_attach(trainer, 1, &box);
    }
    gdn_term *terms;
    GDN_OWN(trainer, terms, objective->segment_count, sizeof *terms);
    const size_t count = lay_out(objective, &regularizer->term, terms);
    gdn_status status =
        count ? GDN_OK : GDN_FAIL(GDN_E_ARGUMENT, "every weight is a bias; say biases=1");
    for (size_t i = 0; i < count && status == GDN_OK; i++)
        status = gdn_term_check(&terms[i], objective->n);
    if (status == GDN_OK)
        status = gdn_trainer_attach(trainer, count, terms);
    gdn_disown(trainer, terms);
    return status;
}
