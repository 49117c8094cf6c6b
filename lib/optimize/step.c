#include "optimize/step.h"

#include "optimize/weights.h"

#include <string.h>

gdn_status gdn_step_check_hv(const gdn_optimizer *optimizer, const void *hv) {
    if (optimizer->rule->direction && !hv)
        return GDN_FAIL(GDN_E_STATE,
                        "%s needs Hv as well as g: get v from gdn_optimizer_direction, and step "
                        "with gdn_optimizer_step_hv",
                        optimizer->rule->kind.name);
    return GDN_OK;
}

/* Whether the zone's weights will move again after the rule's own pass, in a way that needs the
 * rule's rates or that the rule needs to hear of. */
static bool records(const gdn_stepping *stepping, const gdn_zone *zone) {
    const gdn_optimizer *optimizer = stepping->optimizer;
    if (!stepping->projects)
        return false;
    const bool charged = stepping->sparse && gdn_sparse_mode_of(optimizer) == GDN_SPARSE_LAZY;
    return gdn_zone_is_projected(zone) || (charged && zone->terms[GDN_L2]) ||
           ((charged || optimizer->rule->settle) && zone->terms[GDN_L1]);
}

static inline gdn_span span_of(const gdn_stepping *stepping, const gdn_piece *piece) {
    const gdn_optimizer *optimizer = stepping->optimizer;
    const gdn_dtype dtype = optimizer->dtype;
    const gdn_zone *zone = piece->zone;
    const bool recorded = records(stepping, zone);
    const gdn_term *box = recorded ? nullptr : gdn_zone_term(zone, &optimizer->terms, GDN_BOX);
    static_assert(GDN_MAX_STATES == 4, "each state array is named below");
    return (gdn_span){
        .count = piece->count,
        .w = piece->w,
        .g = piece->g,
        .hv = piece->hv,
        .state = {gdn_at(dtype, stepping->state[0], piece->offset),
                  gdn_at(dtype, stepping->state[1], piece->offset),
                  gdn_at(dtype, stepping->state[2], piece->offset),
                  gdn_at(dtype, stepping->state[3], piece->offset)},
        .lr = stepping->step.lr * zone->lr_scale,
        .l2 = gdn_zone_alpha(zone, &optimizer->terms, GDN_L2),
        .l1 = gdn_zone_alpha(zone, &optimizer->terms, GDN_L1),
        .decay = gdn_zone_alpha(zone, &optimizer->terms, GDN_WEIGHT_DECAY),
        .lower = box ? gdn_term_lower(box, 0) : -HUGE_VAL,
        .upper = box ? gdn_term_upper(box, 0) : HUGE_VAL,
        .opposed =
            gdn_zone_alpha(zone, &optimizer->terms, GDN_L1) > 0 || gdn_zone_is_projected(zone),
        .metric = recorded ? gdn_at(dtype, optimizer->arrays->metric, piece->offset) : nullptr,
        .before = recorded ? gdn_at(dtype, optimizer->arrays->before, piece->offset) : nullptr};
}

/* Work that needs room on the stack goes through a piece in parts. */
enum { PART = 1024 };
typedef union {
    float narrow[PART];
    double wide[PART];
} part_room;

static gdn_piece part_of(gdn_dtype dtype, const gdn_piece *piece, size_t done) {
    return (gdn_piece){piece->zone,
                       piece->offset + done,
                       gdn_min_size(PART, piece->count - done),
                       gdn_at(dtype, piece->w, done),
                       gdn_at(dtype, piece->g, done),
                       gdn_at(dtype, piece->hv, done)};
}

/* The factor that clips a g near the largest number is below the smallest. Passes then get copies
 * of g and Hv that have had a power of two of it already. */
static gdn_status pass_on_reduced(const gdn_stepping *stepping, const gdn_piece *piece,
                                  double *sums) {
    const gdn_optimizer *optimizer = stepping->optimizer;
    part_room g, hv;
    for (size_t done = 0; done < piece->count; done += PART) {
        gdn_piece part = part_of(optimizer->dtype, piece, done);
        if (part.g) {
            optimizer->vector->scale(part.count, stepping->reduction, part.g, &g);
            part.g = &g;
        }
        if (part.hv) {
            optimizer->vector->scale(part.count, stepping->reduction, part.hv, &hv);
            part.hv = &hv;
        }
        GDN_TRY(stepping->pass(stepping, &part, sums));
    }
    return GDN_OK;
}

static gdn_status run_pass(gdn_stepping *stepping, gdn_piece_fn pass, double *sums) {
    stepping->pass = pass;
    return stepping->walk(stepping, stepping->reduction == 1 ? pass : pass_on_reduced, sums);
}

/* Sums of values up to this, such as momentum's, stay finite. */
static double largest_summand(const gdn_optimizer *optimizer) {
    return gdn_dtype_max(optimizer->dtype) / 1024;
}

/* Where lr·α is over 1, l2 and decay overshoot 0, and can carry weights out of range while g stays
 * small. Only then are the weights read ahead of the step: `count` values, times `scale`. */
static gdn_status check_overshoot(const gdn_stepping *stepping, const gdn_zone *zone, size_t count,
                                  const void *values, double scale) {
    const gdn_optimizer *optimizer = stepping->optimizer;
    const double pull = stepping->step.lr * zone->lr_scale *
                        (gdn_zone_alpha(zone, &optimizer->terms, GDN_L2) +
                         gdn_zone_alpha(zone, &optimizer->terms, GDN_WEIGHT_DECAY));
    if (pull <= 1 || zone->frozen ||
        optimizer->vector->largest(count, values) * scale * pull <= largest_summand(optimizer))
        return GDN_OK;
    return GDN_FAIL(GDN_E_NONFINITE,
                    "with lr times alpha at %g, the penalty takes weights out of the range of %s; "
                    "lower one of them",
                    pull, gdn_dtype_name(optimizer->dtype));
}

/* A sparse step decays the rows that it does not name too. */
static gdn_status check_held(const gdn_stepping *stepping) {
    const gdn_optimizer *optimizer = stepping->optimizer;
    for (size_t i = 0; i < optimizer->zones.count; i++) {
        const gdn_zone *zone = &optimizer->zones.at[i];
        GDN_TRY(check_overshoot(stepping, zone, zone->end - zone->first,
                                gdn_at(optimizer->dtype, optimizer->arrays->held, zone->first),
                                fabs(zone->clock.scale)));
    }
    return GDN_OK;
}

/* ‖g‖² is summed at three scales, so that one of them neither overflows nor vanishes. */
enum { SQUARES, SHRUNK_SQUARES, GROWN_SQUARES, HV_BOUND, MOVE_BOUND };
static constexpr double rescale = 0x1p600;

static gdn_status scan(const gdn_stepping *stepping, const gdn_piece *piece, double *sums) {
    if (!piece->g)
        return GDN_OK;
    const gdn_vector_kernels *vector = stepping->optimizer->vector;
    const double norm = vector->norm(piece->count, piece->g);
    sums[SQUARES] += norm * norm;
    sums[SHRUNK_SQUARES] += (norm / rescale) * (norm / rescale);
    sums[GROWN_SQUARES] += (norm * rescale) * (norm * rescale);
    sums[MOVE_BOUND] += norm * piece->zone->lr_scale;
    if (piece->hv)
        sums[HV_BOUND] += vector->norm(piece->count, piece->hv);
    return stepping->sparse ? GDN_OK
                            : check_overshoot(stepping, piece->zone, piece->count, piece->w, 1);
}

static double norm_from(const double *sums) {
    if (sums[SQUARES] > DBL_MAX)
        return sqrt(sums[SHRUNK_SQUARES]) * rescale;
    return sums[SQUARES] < 1e-280 ? sqrt(sums[GROWN_SQUARES]) / rescale : sqrt(sums[SQUARES]);
}

static double largest_gradient(const gdn_optimizer *optimizer) {
    const double largest_root = optimizer->dtype == GDN_F32 ? 0x1.fp63 : 0x1.fp511;
    return optimizer->rule->squares ? largest_root : largest_summand(optimizer);
}

static gdn_status inspect_array(const gdn_stepping *stepping, const gdn_piece *piece,
                                const char *name, const void *values, double limit) {
    const gdn_optimizer *optimizer = stepping->optimizer;
    for (size_t i = 0; values && i < piece->count; i++) {
        const double value = gdn_element(optimizer->dtype, values, i);
        if (fabs(value * stepping->step.scale) <= limit)
            continue;
        size_t weight = piece->offset + i;
        if (stepping->sparse)
            weight = optimizer->rows[weight / optimizer->width] * optimizer->width +
                     weight % optimizer->width;
        if (!isfinite(value))
            return GDN_FAIL(GDN_E_NONFINITE, "%s[%zu] is %s", name, weight,
                            isnan(value) ? "NaN" : "infinite");
        return GDN_FAIL(
            GDN_E_NONFINITE, "%s[%zu] is %g, too large for %s in %s; lower lr, or set clip", name,
            weight, value, optimizer->rule->kind.name, gdn_dtype_name(optimizer->dtype));
    }
    return GDN_OK;
}

/* Runs only when the scan's totals leave a doubt. */
static gdn_status inspect(const gdn_stepping *stepping, const gdn_piece *piece, double *) {
    const gdn_optimizer *optimizer = stepping->optimizer;
    const double lr = stepping->step.lr * piece->zone->lr_scale;
    const double limit = fmin(largest_gradient(optimizer), largest_summand(optimizer) / lr);
    GDN_TRY(inspect_array(stepping, piece, "g", piece->g, limit));
    return inspect_array(stepping, piece, "hv", piece->hv, largest_gradient(optimizer));
}

/* Scans g, and sets the clipping scale. */
static gdn_status measure(gdn_stepping *stepping, double sums[GDN_MAX_SCALARS], double *norm) {
    const double *option = stepping->optimizer->settings.shared;
    memset(sums, 0, GDN_MAX_SCALARS * sizeof *sums);
    GDN_TRY(run_pass(stepping, scan, sums));
    *norm = norm_from(sums);
    const double clip = option[GDN_CLIP], scale = clip > 0 && *norm > clip ? clip / *norm : 1;
    stepping->step.scale = option[GDN_MAXIMIZE] ? -scale : scale;
    return GDN_OK;
}

/* Sets the clipping scale, or refuses the gradient. */
static gdn_status admit(gdn_stepping *stepping, double *norm) {
    const gdn_optimizer *optimizer = stepping->optimizer;
    const bool narrow = optimizer->dtype == GDN_F32;
    const double least_scale = narrow ? (double)FLT_MIN : DBL_MIN, reduction = 0x1p-48;
    double sums[GDN_MAX_SCALARS];
    stepping->reduction = 1;
    GDN_TRY(measure(stepping, sums, norm));
    if (fabs(stepping->step.scale) < least_scale &&
        *norm * reduction > optimizer->settings.shared[GDN_CLIP]) {
        stepping->reduction = reduction;
        GDN_TRY(measure(stepping, sums, norm));
    }
    const double scale = fabs(stepping->step.scale);
    const bool can_clip = scale >= least_scale;
    const bool safe = can_clip && (*norm + sums[HV_BOUND]) * scale <= largest_gradient(optimizer) &&
                      sums[MOVE_BOUND] * scale * stepping->step.lr <= largest_summand(optimizer);
    if (!safe)
        GDN_TRY(run_pass(stepping, inspect, sums));
    if (!can_clip || !isfinite(*norm))
        return GDN_FAIL(GDN_E_NONFINITE, "g has a norm of %g, too large for %s",
                        *norm / stepping->reduction, gdn_dtype_name(optimizer->dtype));
    return stepping->sparse ? check_held(stepping) : GDN_OK;
}

static gdn_status survey(const gdn_stepping *stepping, const gdn_piece *piece, double *sums) {
    if (piece->g) {
        const gdn_span span = span_of(stepping, piece);
        stepping->optimizer->rule->survey(&stepping->step, &span, sums);
    }
    return GDN_OK;
}

/* What remains to do once a piece's weights are final. A sparse step averages as it stores them. */
static gdn_status conclude(const gdn_stepping *stepping, const gdn_piece *piece, double *) {
    const gdn_optimizer *optimizer = stepping->optimizer;
    if (piece->g && optimizer->arrays->before && records(stepping, piece->zone)) {
        const gdn_span span = span_of(stepping, piece);
        optimizer->rule->settle(&stepping->step, &span);
    }
    void *average = optimizer->arrays->state[GDN_AVERAGE_STATE];
    if (average && !stepping->sparse)
        optimizer->kernels->average(piece->count, stepping->average_share, piece->w,
                                    gdn_at(optimizer->dtype, average, piece->offset));
    return GDN_OK;
}

/* Applies the rule and returns Σ rateᵢ·gᵢ². */
static double apply_and_weigh(const gdn_stepping *stepping, const gdn_piece *piece) {
    const gdn_optimizer *optimizer = stepping->optimizer;
    part_room rates;
    double fall = 0;
    for (size_t done = 0; done < piece->count; done += PART) {
        const gdn_piece part = part_of(optimizer->dtype, piece, done);
        gdn_span span = span_of(stepping, &part);
        span.metric = span.metric ? span.metric : &rates;
        optimizer->rule->apply(&stepping->step, &span);
        fall += optimizer->kernels->weigh(span.count, span.metric, span.g);
    }
    return fall;
}

static gdn_status apply(const gdn_stepping *stepping, const gdn_piece *piece, double *sums) {
    const gdn_optimizer *optimizer = stepping->optimizer;
    const gdn_span span = span_of(stepping, piece);
    const size_t bytes = span.count * gdn_dtype_size(optimizer->dtype);
    if (span.g && span.before)
        memcpy((void *)span.before, span.w, bytes);
    if (span.g && optimizer->weighs)
        sums[0] += apply_and_weigh(stepping, piece);
    else if (span.g)
        optimizer->rule->apply(&stepping->step, &span);
    else if (span.metric)
        memset(span.metric, 0, bytes);
    return GDN_OK;
}

static gdn_status apply_and_conclude(const gdn_stepping *stepping, const gdn_piece *piece,
                                     double *sums) {
    apply(stepping, piece, sums);
    return conclude(stepping, piece, sums);
}

/* Boxes with scalar bounds, and nothing else to project on, can be kept in the rule's own pass. */
static bool needs_second_pass(const gdn_stepping *stepping) {
    const gdn_optimizer *optimizer = stepping->optimizer;
    if (!optimizer->arrays->metric || stepping->sparse || optimizer->rule->settle)
        return optimizer->arrays->metric;
    for (size_t i = 0; i < optimizer->terms.count; i++) {
        const gdn_term *term = &optimizer->terms.items[i];
        if (gdn_term_kind_of(term) == GDN_BOX ? term->bounds != nullptr
                                              : gdn_term_kind_of(term) >= GDN_GROUP_L1)
            return true;
    }
    return false;
}

gdn_status gdn_step_run(gdn_stepping *stepping) {
    gdn_optimizer *optimizer = stepping->optimizer;
    const gdn_rule *rule = optimizer->rule;
    gdn_step *step = &stepping->step;
    step->options = optimizer->settings.own;
    step->t = (double)optimizer->steps + 1;
    step->lr = gdn_optimizer_lr(optimizer);
    step->reach = 0;
    memset(step->sums, 0, sizeof step->sums);
    memset(step->k, 0, sizeof step->k);
    memcpy(step->memory, optimizer->memory, sizeof step->memory);
    const bool averages = optimizer->arrays->state[GDN_AVERAGE_STATE];
    stepping->projects = needs_second_pass(stepping);
    stepping->average_share =
        averages ? gdn_average_share(optimizer->settings.shared, optimizer->steps) : 0;

    double norm, applied[GDN_MAX_SCALARS] = {}, unused[GDN_MAX_SCALARS] = {};
    GDN_TRY(admit(stepping, &norm));
    if (rule->survey)
        GDN_TRY(run_pass(stepping, survey, step->sums));
    if (rule->prepare)
        GDN_TRY(rule->prepare(step));

    if (stepping->projects) {
        GDN_TRY(run_pass(stepping, apply, applied));
        stepping->project(stepping);
        if (averages || rule->settle)
            GDN_TRY(run_pass(stepping, conclude, unused));
    } else {
        GDN_TRY(run_pass(stepping, averages ? apply_and_conclude : apply, applied));
    }

    optimizer->steps++;
    optimizer->grad_norm = norm / stepping->reduction;
    optimizer->fall = applied[0] * fabs(step->scale) / stepping->reduction;
    memcpy(optimizer->memory, step->memory, sizeof step->memory);
    return GDN_OK;
}
