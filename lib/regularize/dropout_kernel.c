/* Dropout:  yᵢ = 0 if uᵢ < p·2³², else xᵢ/(1 − p),  with uᵢ a random word.
 *
 * Example e's row takes its words in order from Philox block e·⌈width/4⌉ onwards. A whole word an
 * element puts the probability within 2⁻³² of p, so the scale needs no correction. */
#include "kernel/vector.h"
#include "regularize/dropout.h"
#include "regularize/random_vector.h"

/* One word for each lane of a vreal. */
typedef int32_t vlane_words [[gnu::vector_size(LANES * 4)]];

/* Masks `count` values, up to WORDS. */
GDN_INLINE void mask_piece(vwords words, uint32_t threshold, real scale, size_t count,
                           const real *x, real *y) {
    const vwords passed = (vwords)(words >= threshold);
    for (size_t i = 0; i < WORDS && i < count; i += LANES) {
        vlane_words part;
        memcpy(&part, (const uint32_t *)&passed + i, sizeof part);
        const vbits kept = __builtin_convertvector(part, vbits);
        if (count - i >= LANES)
            vector_store(y + i, (vreal)(kept & (vbits)(scale * vector_load(x + i))));
        else
            vector_store_part(y + i,
                              (vreal)(kept & (vbits)(scale * vector_load_part(x + i, count - i))),
                              count - i);
    }
}

/* Rows are cut into pieces of one register's words. The pieces that are drawn together run on from
 * one row into the next, so narrow rows cost no more than their pieces. */
static void apply(const gdn_mask *mask, uint64_t key, const gdn_mask_rows *batch, const void *in,
                  void *out) {
    const gdn_mask_rows rows = *batch;
    const uint64_t seed = mask->seed,
                   row_blocks =
                       (gdn_max_size(rows.width, rows.whole_width) + BLOCK_WORDS - 1) / BLOCK_WORDS;
    const uint32_t threshold = mask->threshold;
    const real scale = (real)mask->scale, *x = in;
    real *y = out;
    for (size_t row = 0, column = 0; row < rows.count;) {
        uint64_t index[DRAWS] = {};
        size_t offset[DRAWS] = {}, count[DRAWS] = {};
        for (size_t d = 0; d < DRAWS && row < rows.count; d++) {
            const size_t example =
                rows.numbered_from + (rows.examples ? rows.examples[row] : rows.first + row);
            index[d] = example * row_blocks + (rows.column + column) / BLOCK_WORDS;
            offset[d] = row * rows.stride + column;
            count[d] = gdn_min_size(WORDS, rows.width - column);
            column += WORDS;
            if (column >= rows.width) {
                column = 0;
                row++;
            }
        }
        vwords words[DRAWS];
        draw_words(seed, GDN_DRAW_DROPOUT, key, index, words);
#pragma GCC unroll 6
        for (size_t d = 0; d < DRAWS; d++)
            mask_piece(words[d], threshold, scale, count[d], x + offset[d], y + offset[d]);
    }
}

const gdn_mask_kernels GDN_VARIANT(gdn_mask) = {apply};
