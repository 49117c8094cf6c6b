/* A dense step's walk over weights in one array or many, on the context's threads. */
#include "optimize/step.h"

#include <string.h>

/* Below this many weights, waking a thread costs more than it saves. */
enum { THREADED_FROM = 65536 };

/* One of the caller's arrays, and the number of its first weight. */
typedef struct {
    size_t index, first;
} cursor;

typedef struct {
    gdn_stepping stepping;
    const size_t *lengths;
    void *const *w;
    const void *const *g, *const *hv; /* g is NULL for the accumulated gradient */

    gdn_blocks blocks;
    cursor starts[GDN_MAX_BLOCKS];
    gdn_piece_fn pass;
    double sums[GDN_MAX_BLOCKS][GDN_MAX_SCALARS];
} dense_step;

/* Moves on to the array that holds a weight. */
static cursor seek(const size_t *lengths, cursor array, size_t weight) {
    while (weight >= array.first + lengths[array.index])
        array.first += lengths[array.index++];
    return array;
}

static gdn_status walk_block(dense_step *self, size_t block, double *sums) {
    const gdn_optimizer *optimizer = self->stepping.optimizer;
    const gdn_dtype dtype = optimizer->dtype;
    const size_t end = gdn_block_start(self->blocks, block + 1);
    size_t at = gdn_block_start(self->blocks, block);
    const gdn_zone *zone = &optimizer->zones.at[at ? gdn_zones_find(&optimizer->zones, at) : 0];
    for (cursor array = self->starts[block]; at < end;) {
        array = seek(self->lengths, array, at);
        zone += at == zone->end;
        const size_t i = array.index, within = at - array.first;
        const size_t count =
            gdn_min_size(gdn_min_size(end, zone->end) - at, self->lengths[i] - within);
        gdn_piece piece = {zone, at, count, gdn_at(dtype, self->w[i], within)};
        if (!zone->frozen && !self->g) {
            piece.g = gdn_at(dtype, optimizer->arrays->mean_g, at);
            piece.hv = gdn_at(dtype, optimizer->arrays->mean_hv, at);
        } else if (!zone->frozen && self->g[i]) {
            piece.g = gdn_at(dtype, self->g[i], within);
            piece.hv = self->hv ? gdn_at(dtype, self->hv[i], within) : nullptr;
        }
        GDN_TRY(self->pass(&self->stepping, &piece, sums));
        at += count;
    }
    return GDN_OK;
}

static gdn_status walk_block_apart(void *argument, size_t turn, size_t) {
    dense_step *self = argument;
    const gdn_affinity *affinity = self->stepping.optimizer->affinity;
    const size_t block = affinity && !affinity->lone ? affinity->order[turn] : turn;
    double sums[GDN_MAX_SCALARS] = {};
    const gdn_float_mode mode = gdn_float_enter();
    const gdn_status status = walk_block(self, block, sums);
    gdn_float_leave(mode);
    memcpy(self->sums[block], sums, sizeof sums);
    return status;
}

static gdn_status walk(gdn_stepping *stepping, gdn_piece_fn pass, double *sums) {
    dense_step *self = (dense_step *)stepping;
    self->pass = pass;
    if (self->blocks.count == 1)
        return walk_block(self, 0, sums);
    gdn_float_leave(stepping->caller);
    const gdn_optimizer *optimizer = stepping->optimizer;
    const bool lone = optimizer->affinity && optimizer->affinity->lone;
    const gdn_status status = gdn_parallel(lone ? nullptr : optimizer->handle.context,
                                           self->blocks.count, walk_block_apart, self);
    stepping->caller = gdn_float_enter();
    for (size_t block = 0; status == GDN_OK && block < self->blocks.count; block++)
        for (size_t i = 0; i < GDN_MAX_SCALARS; i++)
            sums[i] += self->sums[block][i];
    return status;
}

/* Copies a term's weights from the caller's arrays to `joined`, or back. */
static void join(const dense_step *self, const gdn_term *term, cursor array, bool back) {
    const gdn_optimizer *optimizer = self->stepping.optimizer;
    for (size_t at = term->first, count; at < gdn_term_end(term); at += count) {
        array = seek(self->lengths, array, at);
        count = gdn_min_size(gdn_term_end(term), array.first + self->lengths[array.index]) - at;
        void *own = gdn_at(optimizer->dtype, self->w[array.index], at - array.first);
        void *joined = gdn_at(optimizer->dtype, optimizer->arrays->joined, at - term->first);
        memcpy(back ? own : joined, back ? joined : own, count * gdn_dtype_size(optimizer->dtype));
    }
}

static double largest_lr_scale(const gdn_zones *zones, const gdn_term *term) {
    double largest = 0;
    for (size_t i = gdn_zones_find(zones, term->first);
         i < zones->count && zones->at[i].first < gdn_term_end(term); i++)
        largest = fmax(largest, zones->at[i].lr_scale);
    return largest;
}

static void project_term(const dense_step *self, const gdn_term *term, bool signs_only) {
    const gdn_optimizer *optimizer = self->stepping.optimizer;
    const cursor array = seek(self->lengths, (cursor){0, 0}, term->first);
    const bool scattered = gdn_term_end(term) > array.first + self->lengths[array.index];
    void *w = scattered ? optimizer->arrays->joined
                        : gdn_at(optimizer->dtype, self->w[array.index], term->first - array.first);
    void *metric = gdn_at(optimizer->dtype, optimizer->arrays->metric, term->first);
    const gdn_step *step = &self->stepping.step;
    if (scattered)
        join(self, term, array, false);
    if (signs_only)
        optimizer->term_kernels->keep_signs(term, metric, w);
    else
        optimizer->term_kernels->project(
            term, gdn_step_limit(step, step->lr * largest_lr_scale(&optimizer->zones, term)),
            optimizer->rule->settle != nullptr, metric, w);
    if (scattered)
        join(self, term, array, true);
}

static void project_kind(const dense_step *self, gdn_term_kind kind, bool signs_only) {
    const gdn_terms *terms = &self->stepping.optimizer->terms;
    for (size_t i = 0; i < terms->count; i++)
        if (gdn_term_kind_of(&terms->items[i]) == kind)
            project_term(self, &terms->items[i], signs_only);
}

static void project(gdn_stepping *stepping) {
    const dense_step *self = (const dense_step *)stepping;
    bool signs_kept = false;
    for (gdn_term_kind kind = GDN_GROUP_L1; kind < GDN_TERM_KINDS; kind++) {
        if (kind != GDN_BOX && !signs_kept && gdn_terms_have(&stepping->optimizer->terms, kind)) {
            project_kind(self, GDN_BOX, true);
            signs_kept = true;
        }
        project_kind(self, kind, false);
    }
}

gdn_status gdn_step_dense(gdn_optimizer *optimizer, const size_t *lengths, void *const *w,
                          const void *const *g, const void *const *hv) {
    dense_step self; /* large, so only what is used is set */
    self.stepping.optimizer = optimizer;
    self.stepping.state = optimizer->arrays->state;
    self.stepping.sparse = false;
    self.stepping.walk = walk;
    self.stepping.project = project;
    self.lengths = lengths;
    self.w = w;
    self.g = g;
    self.hv = optimizer->rule->direction ? hv : nullptr;
    const size_t n = optimizer->n;
    self.blocks = n < THREADED_FROM ? (gdn_blocks){n, 1, n} : gdn_blocks_of(n);
    self.starts[0] = (cursor){0, 0};
    for (size_t block = 1; block < self.blocks.count; block++)
        self.starts[block] = seek(lengths, self.starts[block - 1],
                                  gdn_min_size(gdn_block_start(self.blocks, block), n - 1));
    self.stepping.caller = gdn_float_enter();
    const gdn_status status = gdn_step_run(&self.stepping);
    gdn_float_leave(self.stepping.caller);
    return status;
}
