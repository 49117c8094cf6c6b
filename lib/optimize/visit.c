/* An optimizer's state, for saving, loading and copying. Held weights are listed as they are
 * stored, with their clocks and marks, so that saving does not change the run. */
#include "optimize/sparse.h"

/* A zone is listed as one row of numbers. */
enum { END, LR_SCALE, FROZEN, SCALE, SHRINKAGE, FADE, CARRY, ZONE_COLUMNS };

static gdn_status write_zones(gdn_state *state, const gdn_zones *zones) {
    double (*rows)[ZONE_COLUMNS];
    GDN_OWN(state, rows, zones->count, sizeof *rows);
    for (size_t i = 0; i < zones->count; i++) {
        const gdn_zone *zone = &zones->at[i];
        rows[i][END] = (double)zone->end;
        rows[i][LR_SCALE] = zone->lr_scale;
        rows[i][FROZEN] = zone->frozen;
        rows[i][SCALE] = zone->clock.scale;
        rows[i][SHRINKAGE] = zone->clock.shrinkage;
        rows[i][FADE] = zone->clock.fade;
        rows[i][CARRY] = zone->clock.carry;
    }
    return gdn_state_add(state, "zones", GDN_F64, zones->count * ZONE_COLUMNS, ZONE_COLUMNS, rows,
                         false);
}

static gdn_status read_zones(gdn_state *state, gdn_optimizer *optimizer) {
    const gdn_entry *entry = gdn_state_find(state, "zones");
    const size_t count = entry ? entry->length / ZONE_COLUMNS : 0;
    GDN_TRY(gdn_state_expect(state, "zones", GDN_F64, gdn_max_size(count, 1) * ZONE_COLUMNS));
    gdn_zones *zones = &optimizer->zones;
    GDN_TRY(gdn_zones_reserve(zones, optimizer, count + 2 * optimizer->terms.count));
    size_t first = 0;
    for (zones->count = 0; zones->count < count; zones->count++) {
        const double *row = (const double *)entry->data + zones->count * ZONE_COLUMNS;
        if (!(row[END] >= (double)first + 1 && row[END] <= (double)optimizer->n &&
              row[LR_SCALE] >= 0 && row[LR_SCALE] <= (double)FLT_MAX))
            break;
        zones->at[zones->count] =
            (gdn_zone){first, gdn_integer(row[END]), row[LR_SCALE], row[FROZEN] != 0,
                       .clock = {row[SCALE], row[SHRINKAGE], row[FADE], row[CARRY]}};
        first = gdn_integer(row[END]);
    }
    if (zones->count < count || first != optimizer->n)
        return GDN_FAIL(GDN_E_FORMAT, "the saved groups do not cover the weights");
    for (size_t i = 0; i < optimizer->terms.count; i++) {
        gdn_zones_set_term(zones, &optimizer->terms, i);
        optimizer->projects |= gdn_term_kind_of(&optimizer->terms.items[i]) >= GDN_GROUP_L1;
    }
    return GDN_OK;
}

static gdn_status visit_scalars(gdn_state *state, gdn_optimizer *optimizer) {
    GDN_TRY(gdn_visit_size(state, "step", (size_t)GDN_WHOLE_MAX, &optimizer->steps));
    GDN_TRY(gdn_visit_array(state, "memory", GDN_F64, GDN_MAX_SCALARS, optimizer->memory));
    GDN_TRY(gdn_visit_double(state, "grad_norm", &optimizer->grad_norm));
    GDN_TRY(gdn_visit_double(state, "boost", &optimizer->boost));
    GDN_TRY(gdn_visit_double(state, "plateau_share", &optimizer->plateau.share));
    GDN_TRY(gdn_visit_double(state, "plateau_best", &optimizer->plateau.best));
    GDN_TRY(gdn_visit_size(state, "plateau_waited", SIZE_MAX / 2, &optimizer->plateau.waited));
    GDN_TRY(gdn_visit_double(state, "accumulated", &optimizer->accumulated));
    if (!(optimizer->accumulated >= 0 && optimizer->boost > 0 && optimizer->plateau.share >= 0))
        return GDN_FAIL(GDN_E_FORMAT, "a saved factor of the optimizer is negative");
    return gdn_visit_flag(state, "constrained", &optimizer->constrained);
}

static gdn_status visit_held(gdn_state *state, gdn_optimizer *optimizer) {
    size_t width = optimizer->width;
    GDN_TRY(gdn_visit_size(state, "width", optimizer->n, &width));
    if (!width)
        return GDN_OK;
    GDN_TRY(gdn_state_expect(state, "stored", optimizer->dtype, optimizer->n));
    const gdn_status status =
        state->reading ? gdn_optimizer_start_holding(optimizer, width) : GDN_OK;
    if (status != GDN_OK)
        return GDN_FAIL(status == GDN_E_MEMORY ? status : GDN_E_FORMAT,
                        "the saved weights cannot be held: %s", gdn_last_error());
    const gdn_arrays *arrays = optimizer->arrays;
    const size_t rows = optimizer->n / width;
    GDN_TRY(gdn_visit_matrix(state, "stored", optimizer->dtype, rows, width, arrays->held));
    if (arrays->marks && optimizer->terms.count > 0)
        GDN_TRY(gdn_visit_array(state, "marks", GDN_F64, rows, arrays->marks));
    return GDN_OK;
}

static gdn_status visit_parts(gdn_state *state, gdn_optimizer *optimizer) {
    const gdn_dtype dtype = optimizer->dtype;
    const size_t n = optimizer->n;
    gdn_arrays *arrays = optimizer->arrays;
    GDN_TRY(visit_scalars(state, optimizer));
    GDN_TRY(gdn_terms_visit(state, optimizer, n, &optimizer->terms));
    GDN_TRY(state->reading ? read_zones(state, optimizer) : write_zones(state, &optimizer->zones));
    if (state->reading)
        GDN_TRY(gdn_optimizer_provide(optimizer, n, arrays));
    for (size_t i = 0; i <= GDN_AVERAGE_STATE; i++)
        if (arrays->state[i])
            GDN_TRY(
                gdn_visit_array(state, gdn_state_name(optimizer, i), dtype, n, arrays->state[i]));
    if (optimizer->accumulated > 0) {
        GDN_TRY(gdn_state_expect(state, "mean_g", dtype, n));
        GDN_TRY(gdn_optimizer_provide_means(optimizer));
        GDN_TRY(gdn_visit_array(state, "mean_g", dtype, n, arrays->mean_g));
        if (arrays->mean_hv)
            GDN_TRY(gdn_visit_array(state, "mean_hv", dtype, n, arrays->mean_hv));
    }
    return visit_held(state, optimizer);
}

gdn_status gdn_optimizer_visit(gdn_state *state, gdn_optimizer **optimizer) {
    const bool reading = state->reading;
    gdn_optimizer outline = reading ? (gdn_optimizer){}
                                    : (gdn_optimizer){.settings = (*optimizer)->settings,
                                                      .dtype = (*optimizer)->dtype,
                                                      .n = (*optimizer)->n};
    if (reading)
        *optimizer = nullptr;
    GDN_TRY(gdn_visit_settings(state, &gdn_optimizer_family, &outline.settings));
    GDN_TRY(gdn_visit_shape(state, &outline.dtype, &outline.n));
    if (!reading)
        return visit_parts(state, *optimizer);

    outline.rule = gdn_rules_f32_baseline.at[outline.settings.kind];
    for (size_t i = 0; i <= GDN_AVERAGE_STATE; i++)
        if (gdn_state_name(&outline, i))
            GDN_TRY(gdn_state_expect(state, gdn_state_name(&outline, i), outline.dtype, outline.n));
    if (gdn_schedule_check(outline.settings.shared) != GDN_OK)
        return GDN_FAIL(GDN_E_FORMAT, "the saved schedule is wrong: %s", gdn_last_error());
    gdn_optimizer *made;
    GDN_TRY(gdn_optimizer_make(state->handle.context, &outline.settings, outline.dtype, outline.n,
                               &made));
    GDN_HAND_OVER(visit_parts(state, made), made, optimizer);
}
