#include "noise/pieces.h"

#include "base/float_mode.h"

#include <stdckdint.h>

gdn_status gdn_layout_check(const gdn_layout *layout, const char *noun, gdn_dtype dtype, size_t n) {
    size_t total = 0;
    for (size_t i = 0; i < layout->count; i++)
        if (ckd_add(&total, total, layout->lengths[i]))
            return GDN_FAIL(GDN_E_ARGUMENT, "lengths[%zu] is %zu, but the %s has %zu weights", i,
                            layout->lengths[i], noun, n);
    return gdn_check_match(noun, dtype, n, layout->dtype, total);
}

gdn_status gdn_layout_refuse(const gdn_layout *layout, const void *const *list, const char *name) {
    for (size_t i = 0; i < layout->count; i++) {
        char label[64];
        gdn_text text = gdn_text_on(label, sizeof label);
        gdn_text_add(&text, "%s", name);
        if (layout->count > 1)
            gdn_text_add(&text, "[%zu]", i);
        if (list[i])
            GDN_TRY(gdn_check_finite(nullptr, label, layout->dtype, layout->lengths[i], list[i]));
    }
    return GDN_FAIL(GDN_E_NONFINITE, "%s is too large to measure", name);
}

typedef struct {
    const gdn_layout *layout;
    gdn_parts parts;
    gdn_blocks blocks;
    gdn_layout_piece_fn visit;
    void *job;
} walk;

/* Where the piece starts in a list's array. If that is NULL, the piece is cut to the zeros. */
static const void *values_of(const gdn_layout *layout, const void *const *list, size_t array,
                             size_t offset, gdn_layout_piece *piece) {
    static const float zeros32[512];
    static const double zeros64[GDN_COUNT(zeros32)];
    if (!list)
        return nullptr;
    if (list[array])
        return gdn_at(layout->dtype, list[array], offset);
    piece->count = gdn_min_size(piece->count, GDN_COUNT(zeros32));
    return layout->dtype == GDN_F32 ? (const void *)zeros32 : zeros64;
}

static gdn_status walk_block(void *argument, size_t block, size_t) {
    const walk *self = argument;
    const gdn_layout *layout = self->layout;
    const size_t end = gdn_block_start(self->blocks, block + 1);
    gdn_layout_piece piece = {.first = gdn_block_start(self->blocks, block)};
    const gdn_float_mode caller = gdn_float_enter();
    for (size_t array = 0, array_start = 0; piece.first < end; piece.first += piece.count) {
        while (array_start + layout->lengths[array] <= piece.first)
            array_start += layout->lengths[array++];
        while (self->parts.ends[piece.part] <= piece.first)
            piece.part++;
        const size_t edge =
            gdn_min_size(array_start + layout->lengths[array], self->parts.ends[piece.part]);
        piece.count = gdn_min_size(edge, end) - piece.first;
        piece.slot = block + piece.part;
        piece.w = values_of(layout, layout->w, array, piece.first - array_start, &piece);
        piece.g = values_of(layout, layout->g, array, piece.first - array_start, &piece);
        self->visit(self->job, &piece);
    }
    gdn_float_leave(caller);
    return GDN_OK;
}

gdn_status gdn_layout_walk(gdn_context *context, const gdn_layout *layout, gdn_parts parts,
                           gdn_layout_piece_fn visit, void *job) {
    walk self = {layout, parts, gdn_blocks_of(parts.ends[parts.count - 1]), visit, job};
    return gdn_parallel(context, self.blocks.count, walk_block, &self);
}
