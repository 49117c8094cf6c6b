/* A sparse step gathers its rows, takes an ordinary step on them, and stores them again.
 *
 * Under SGD an idle weight would go  w ← soft_threshold(keep·w, lr·α)  at every step. Stored as
 * u = w / Π keep, it only shrinks by lr·α / Π keep, and those amounts add up. So a zone's clock
 * keeps the product and the sum, and a row's mark says how much of the sum it has had (Carpenter
 * 2008). The average of idle weights follows from the same product (Xu 2011). */
#include "optimize/sparse.h"

#include "optimize/step.h"

#include <string.h>

static bool is_exact(const gdn_optimizer *optimizer) {
    return gdn_sparse_mode_of(optimizer) == GDN_SPARSE_EXACT;
}

gdn_table gdn_sparse_table(const gdn_optimizer *optimizer, const gdn_zone *zone) {
    const gdn_arrays *arrays = optimizer->arrays;
    const bool shrinks = is_exact(optimizer) && (zone->terms[GDN_L1] || zone->terms[GDN_GROUP_L1]);
    return (gdn_table){arrays->held, arrays->state[GDN_AVERAGE_STATE],
                       shrinks ? arrays->marks : nullptr, zone->terms[GDN_GROUP_L1], &zone->clock};
}

gdn_pull gdn_sparse_pull(const gdn_optimizer *optimizer, const gdn_zone *zone) {
    const gdn_terms *terms = &optimizer->terms;
    gdn_pull pull = {zone->frozen ? 0 : zone->lr_scale,
                     gdn_zone_alpha(zone, terms, GDN_WEIGHT_DECAY), 0};
    if (is_exact(optimizer)) {
        pull.decay += gdn_zone_alpha(zone, terms, GDN_L2);
        pull.threshold =
            gdn_zone_alpha(zone, terms, GDN_L1) + gdn_zone_alpha(zone, terms, GDN_GROUP_L1);
    }
    return pull;
}

static gdn_rows rows_of_run(const gdn_optimizer *optimizer, const gdn_run *run) {
    return (gdn_rows){run->end - run->begin, optimizer->width, optimizer->rows + run->begin, 0};
}

static gdn_rows rows_of_zone(const gdn_optimizer *optimizer, const gdn_zone *zone) {
    const size_t width = optimizer->width;
    return (gdn_rows){(zone->end - zone->first) / width, width, nullptr, zone->first / width};
}

/* A run's part of one of the compact arrays. */
static void *part_of(const gdn_optimizer *optimizer, const void *compact, const gdn_run *run) {
    return gdn_at(optimizer->dtype, compact, run->begin * optimizer->width);
}

/* Brings a zone's stored weights up to date, and restarts its clock. It costs the zone's length. */
static void catch_up(gdn_optimizer *optimizer, gdn_zone *zone) {
    const gdn_clock clock = zone->clock;
    if (clock.scale == 1 && clock.shrinkage == 0 && clock.fade == 1 && clock.carry == 0)
        return;
    const gdn_rows rows = rows_of_zone(optimizer, zone);
    const gdn_table table = gdn_sparse_table(optimizer, zone);
    if (table.average)
        optimizer->kernels->read_average(&rows, &table,
                                         gdn_at(optimizer->dtype, table.average, zone->first));
    optimizer->kernels->read(&rows, &table, gdn_at(optimizer->dtype, table.stored, zone->first));
    if (table.marks)
        memset(table.marks + rows.first, 0, rows.count * sizeof *table.marks);
    zone->clock = GDN_CLOCK_START;
}

void gdn_sparse_restart(gdn_optimizer *optimizer, size_t first, size_t end) {
    if (!gdn_optimizer_defers(optimizer))
        return;
    const gdn_float_mode caller = gdn_float_enter();
    for (size_t i = 0; i < optimizer->zones.count; i++)
        catch_up(optimizer, &optimizer->zones.at[i]);
    gdn_float_leave(caller);
    if (!is_exact(optimizer) && optimizer->steps > 0)
        for (size_t row = first / optimizer->width; row < end / optimizer->width; row++)
            optimizer->arrays->marks[row] = (double)optimizer->steps;
    optimizer->constrained = false;
}

static void find_runs(gdn_optimizer *optimizer) {
    const uint32_t *rows = optimizer->rows;
    const size_t width = optimizer->width, count = optimizer->row_count;
    gdn_run *run = optimizer->arrays->compact.runs;
    for (size_t begin = 0, end; begin < count; begin = end) {
        gdn_zone *zone =
            &optimizer->zones.at[gdn_zones_find(&optimizer->zones, rows[begin] * width)];
        end = begin + 1;
        if (end < count)
            end += optimizer->kernels->count_within(count - end, rows + end,
                                                    (uint32_t)(zone->first / width),
                                                    (uint32_t)((zone->end - zone->first) / width));
        *run++ = (gdn_run){(uint32_t)begin, (uint32_t)end, zone};
    }
    optimizer->run_count = (size_t)(run - optimizer->arrays->compact.runs);
}

gdn_status gdn_sparse_gather(gdn_optimizer *optimizer, size_t count, const uint32_t *rows) {
    if (optimizer->projects && !optimizer->constrained) /* a bound may have been set since */
        GDN_TRY(gdn_sparse_check(optimizer, optimizer->width));
    const gdn_arrays *arrays = optimizer->arrays;
    optimizer->rows = rows;
    optimizer->row_count = count;
    find_runs(optimizer);
    const gdn_float_mode caller = gdn_float_enter();
    for (size_t i = 0; i < optimizer->run_count; i++) {
        const gdn_run *run = &arrays->compact.runs[i];
        const gdn_rows some = rows_of_run(optimizer, run);
        const gdn_table table = gdn_sparse_table(optimizer, run->zone);
        optimizer->kernels->read(&some, &table, part_of(optimizer, arrays->compact.w, run));
    }
    const gdn_rows all = {count, optimizer->width, rows, 0};
    for (size_t i = 0; i < GDN_MAX_STATES; i++)
        if (arrays->state[i])
            optimizer->kernels->gather(&all, arrays->state[i], arrays->compact.state[i]);
    gdn_float_leave(caller);
    return GDN_OK;
}

typedef struct {
    gdn_stepping stepping;
    const void *g, *hv;
} sparse_step;

static gdn_status walk(gdn_stepping *stepping, gdn_piece_fn pass, double *sums) {
    const sparse_step *self = (const sparse_step *)stepping;
    const gdn_optimizer *optimizer = stepping->optimizer;
    for (size_t i = 0; i < optimizer->run_count; i++) {
        const gdn_run *run = &optimizer->arrays->compact.runs[i];
        if (run->zone->frozen)
            continue;
        const gdn_piece piece = {run->zone,
                                 run->begin * optimizer->width,
                                 (run->end - run->begin) * optimizer->width,
                                 part_of(optimizer, optimizer->arrays->compact.w, run),
                                 part_of(optimizer, self->g, run),
                                 part_of(optimizer, self->hv, run)};
        GDN_TRY(pass(stepping, &piece, sums));
    }
    return GDN_OK;
}

/* Applies a zone's terms from `kind` on, which all act row by row, to `count` weights. With no
 * metric they act in the plain one. */
static void project_rows(const gdn_optimizer *optimizer, const gdn_zone *zone, gdn_term_kind kind,
                         size_t count, void *metric, void *w) {
    if (zone->terms[GDN_BOX] && (zone->terms[GDN_GROUP_L1] || zone->terms[GDN_MAX_NORM])) {
        gdn_term box = *gdn_zone_term(zone, &optimizer->terms, GDN_BOX);
        box.count = count;
        optimizer->term_kernels->keep_signs(&box, metric, w);
    }
    for (; kind < GDN_TERM_KINDS; kind++) {
        if (!zone->terms[kind])
            continue;
        gdn_term some = *gdn_zone_term(zone, &optimizer->terms, kind);
        some.count = count;
        if (metric)
            optimizer->term_kernels->project(&some, HUGE_VAL, false, metric, w);
        else
            optimizer->term_kernels->prox(&some, 1, w);
    }
}

static void project(gdn_stepping *stepping) {
    const gdn_optimizer *optimizer = stepping->optimizer;
    const gdn_arrays *arrays = optimizer->arrays;
    for (size_t i = 0; i < optimizer->run_count; i++) {
        const gdn_run *run = &arrays->compact.runs[i];
        const gdn_zone *zone = run->zone;
        if (zone->frozen)
            continue;
        const gdn_rows rows = rows_of_run(optimizer, run);
        void *w = part_of(optimizer, arrays->compact.w, run);
        void *metric = part_of(optimizer, arrays->metric, run);
        if (!is_exact(optimizer) && (zone->terms[GDN_L1] || zone->terms[GDN_L2])) {
            const gdn_arrears arrears = {
                gdn_zone_alpha(zone, &optimizer->terms, GDN_L1),
                gdn_zone_alpha(zone, &optimizer->terms, GDN_L2),
                2 * gdn_step_limit(&stepping->step, stepping->step.lr * zone->lr_scale),
                (double)optimizer->steps};
            optimizer->kernels->charge(&rows, &arrears, metric, arrays->marks, w);
        }
        project_rows(optimizer, zone, GDN_GROUP_L1, rows.count * rows.width, metric, w);
    }
}

/* Takes the step for a zone's idle rows. */
static void advance_clock(gdn_optimizer *optimizer, gdn_zone *zone, double lr,
                          double average_share) {
    if (zone->clock.fade == 0 && average_share < 1)
        catch_up(optimizer, zone);
    const gdn_pull pull = gdn_sparse_pull(optimizer, zone);
    if (!gdn_clock_advance(&zone->clock, &pull, lr, average_share))
        catch_up(optimizer, zone);
}

/* Whether a decay so strong as to flip the sign of idle weights could break a constraint. */
static bool flips_constrained_rows(const gdn_optimizer *optimizer, double lr) {
    for (size_t i = 0; optimizer->projects && i < optimizer->zones.count; i++) {
        const gdn_pull pull = gdn_sparse_pull(optimizer, &optimizer->zones.at[i]);
        if (gdn_zone_is_projected(&optimizer->zones.at[i]) && lr * pull.lr_scale * pull.decay > 1)
            return true;
    }
    return false;
}

/* Otherwise idle rows only shrink, so once they meet the constraints they go on meeting them. */
static void constrain_idle_rows(gdn_optimizer *optimizer) {
    for (size_t i = 0; i < optimizer->zones.count; i++) {
        gdn_zone *zone = &optimizer->zones.at[i];
        if (zone->frozen || !gdn_zone_is_projected(zone))
            continue;
        catch_up(optimizer, zone);
        project_rows(optimizer, zone, GDN_MAX_NORM, zone->end - zone->first, nullptr,
                     gdn_at(optimizer->dtype, optimizer->arrays->held, zone->first));
    }
}

static void advance_clocks(gdn_optimizer *optimizer, double lr, double average_share) {
    for (size_t i = 0; i < optimizer->zones.count; i++)
        advance_clock(optimizer, &optimizer->zones.at[i], lr, average_share);
}

/* The average takes in the idle rows as the constraints leave them. */
static void step_idle_rows(gdn_optimizer *optimizer, double lr, double average_share) {
    if (!optimizer->projects ||
        (optimizer->constrained && !flips_constrained_rows(optimizer, lr))) {
        advance_clocks(optimizer, lr, average_share);
        return;
    }
    advance_clocks(optimizer, lr, 0);
    constrain_idle_rows(optimizer);
    advance_clocks(optimizer, 0, average_share);
}

/* Rows that a remapping added start their average at their first iterate. */
static void start_fresh_averages(gdn_optimizer *optimizer) {
    for (size_t i = 0; i < optimizer->zones.count; i++)
        catch_up(optimizer, &optimizer->zones.at[i]);
    gdn_sparse_start_average(optimizer);
}

static void store(gdn_optimizer *optimizer, double lr, double average_share) {
    const gdn_arrays *arrays = optimizer->arrays;
    step_idle_rows(optimizer, lr, average_share);
    for (size_t i = 0; i < optimizer->run_count; i++) {
        const gdn_run *run = &arrays->compact.runs[i];
        if (run->zone->frozen)
            continue;
        const gdn_rows some = rows_of_run(optimizer, run);
        const gdn_table table = gdn_sparse_table(optimizer, run->zone);
        optimizer->kernels->write(&some, part_of(optimizer, arrays->compact.w, run), average_share,
                                  &table);
    }
    const gdn_rows all = {optimizer->row_count, optimizer->width, optimizer->rows, 0};
    for (size_t i = 0; i < GDN_MAX_STATES; i++)
        if (arrays->state[i])
            optimizer->kernels->scatter(&all, arrays->compact.state[i], arrays->state[i]);
    if (!optimizer->constrained && arrays->state[GDN_AVERAGE_STATE])
        start_fresh_averages(optimizer);
    optimizer->constrained = true;
}

static gdn_status take_step(gdn_optimizer *optimizer, const void *g, const void *hv,
                            gdn_float_mode caller) {
    sparse_step self;
    self.stepping.optimizer = optimizer;
    self.stepping.state = optimizer->arrays->compact.state;
    self.stepping.sparse = true;
    self.stepping.walk = walk;
    self.stepping.project = project;
    self.stepping.caller = caller;
    self.g = g;
    self.hv = optimizer->rule->direction ? hv : nullptr;
    GDN_TRY(gdn_step_run(&self.stepping));
    store(optimizer, self.stepping.step.lr, self.stepping.average_share);
    return GDN_OK;
}

gdn_status gdn_sparse_step(gdn_optimizer *optimizer, const void *g, const void *hv) {
    const gdn_float_mode caller = gdn_float_enter();
    const gdn_status status = take_step(optimizer, g, hv, caller);
    gdn_float_leave(caller);
    return status;
}
