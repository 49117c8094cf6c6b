/* The dropout handle. The mask itself is in dropout_kernel.c. */
#include "regularize/dropout.h"

#include "base/float_mode.h"
#include "kernel/vector.h"

enum { P, SEED };

static const gdn_option options[] = {
    [P] = {"p", 0.5, 0, 1, GDN_BELOW | GDN_LIVE, "the probability that an element is dropped"},
    [SEED] = {"seed", 1, 0, GDN_WHOLE_MAX, GDN_WHOLE, "with the key, decides the mask"},
    {}};

const gdn_family gdn_dropout_family = {
    "dropout", "Zeroes elements at random, and scales the rest to keep their mean.", options,
    nullptr};

struct gdn_dropout {
    gdn_handle handle;
    gdn_settings settings;
};

gdn_mask gdn_mask_of(const gdn_context *context, gdn_dtype dtype, double p, uint64_t seed) {
    const gdn_isa isa = gdn_context_isa(context);
    return (gdn_mask){GDN_SELECT(gdn_mask, isa, dtype), seed, (uint32_t)(p * 0x1p32), 1 / (1 - p)};
}

gdn_status gdn_dropout_create(gdn_context *context, const char *spec, gdn_dropout **out) {
    GDN_NEED_OUT(out);
    gdn_dropout *self = gdn_handle_create(context, sizeof *self, nullptr);
    if (!self)
        return GDN_E_MEMORY;
    GDN_HAND_OVER(gdn_settings_parse(&self->settings, &gdn_dropout_family, spec), self, out);
}

void gdn_dropout_destroy(gdn_dropout *dropout) {
    gdn_release(dropout);
}

gdn_status gdn_dropout_set(gdn_dropout *dropout, const char *key, double value) {
    GDN_NEED(dropout);
    return gdn_settings_set(&dropout->settings, key, value);
}

gdn_status gdn_dropout_get(const gdn_dropout *dropout, const char *key, double *value) {
    GDN_NEED(dropout);
    return gdn_settings_get(&dropout->settings, nullptr, key, value);
}

typedef struct {
    const gdn_dropout *dropout;
    uint64_t key;
    gdn_dtype dtype;
    gdn_blocks blocks;
    const void *x;
    void *y;
} mask_job;

static gdn_status mask_block(void *argument, size_t index, size_t) {
    const mask_job *job = argument;
    const double *option = job->dropout->settings.shared;
    const size_t start = gdn_block_start(job->blocks, index);
    const size_t width = gdn_block_start(job->blocks, index + 1) - start;
    const gdn_float_mode caller = gdn_float_enter();
    const gdn_mask mask =
        gdn_mask_of(job->dropout->handle.context, job->dtype, option[P], gdn_integer(option[SEED]));
    gdn_mask_apply(&mask, job->key, 0, (gdn_mask_rows){.count = 1, .width = width, .column = start},
                   gdn_at(job->dtype, job->x, start), gdn_at(job->dtype, job->y, start));
    gdn_float_leave(caller);
    return GDN_OK;
}

gdn_status gdn_dropout_apply(const gdn_dropout *dropout, uint64_t key, gdn_dtype dtype, size_t n,
                             const void *x, void *y) {
    GDN_NEED(dropout);
    GDN_TRY(gdn_check_dtype(dtype));
    if (n == 0)
        return GDN_OK;
    GDN_TRY(gdn_check_shape(dtype, n));
    GDN_NEED(x);
    GDN_NEED(y);
    mask_job job = {dropout, key, dtype, gdn_blocks_of(n), x, y};
    return gdn_parallel(dropout->handle.context, job.blocks.count, mask_block, &job);
}
