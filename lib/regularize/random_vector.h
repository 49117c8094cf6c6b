/* gdn_random_block for kernels: a register of consecutive Philox blocks at a time, word for word
 * the same. With M₀ and M₁ the multipliers and k the round's key, a round is
 *
 *     (c₀, c₁, c₂, c₃) ← (high(M₁c₂) ⊕ c₁ ⊕ k₀,  low(M₁c₂),  high(M₀c₀) ⊕ c₃ ⊕ k₁,  low(M₀c₀))
 *
 * which is one widening multiply, a reversal, a shift and two exclusive ors. */
#ifndef GDN_REGULARIZE_RANDOM_VECTOR_H
#define GDN_REGULARIZE_RANDOM_VECTOR_H

#include "base/random.h"
#include "kernel/real.h"

/* A round's latency is hidden by drawing DRAWS registers together. */
enum { BLOCK_WORDS = 4, WORDS = VECTOR_BYTES / 4, DRAWS = 6 };

typedef uint32_t vwords [[gnu::vector_size(VECTOR_BYTES)]];
typedef uint64_t vpairs [[gnu::vector_size(VECTOR_BYTES)]];

#if VECTOR_BYTES == 64
#define EACH_BLOCK(f) f(0), f(1), f(2), f(3)
#elif VECTOR_BYTES == 32
#define EACH_BLOCK(f) f(0), f(1)
#else
#define EACH_BLOCK(f) f(0)
#endif
#define REVERSED(block) 4 * (block) + 3, 4 * (block) + 2, 4 * (block) + 1, 4 * (block)
#define NUMBERED(block) block, 0
#define FIRST_PAIR(block) UINT64_MAX, 0

/* Every block holds these two pairs of words. */
GDN_INLINE vpairs blocks_of(uint64_t first, uint64_t second) {
    const vpairs is_first = {EACH_BLOCK(FIRST_PAIR)};
    return (is_first & first) | (~is_first & second);
}

/* The products of the low words. gcc would spend a full 64-bit multiply on each. */
GDN_INLINE vpairs multiply_low(vpairs a, vpairs b) {
#if VECTOR_BYTES == 64
    return (vpairs)_mm512_mul_epu32((__m512i)a, (__m512i)b);
#elif VECTOR_BYTES == 32
    return (vpairs)_mm256_mul_epu32((__m256i)a, (__m256i)b);
#elif defined(__x86_64__)
    return (vpairs)_mm_mul_epu32((__m128i)a, (__m128i)b);
#else
    return (a & UINT32_MAX) * (b & UINT32_MAX);
#endif
}

/* words[d] ← the blocks index[d], index[d] + 1, ... of (seed, purpose, key). */
GDN_INLINE void draw_words(uint64_t seed, gdn_purpose purpose, uint64_t key,
                           const uint64_t index[DRAWS], vwords words[DRAWS]) {
    const vpairs multipliers = blocks_of(PHILOX_M4x32_0, PHILOX_M4x32_1);
    const vwords bump = (vwords)blocks_of(PHILOX_W32_0, PHILOX_W32_1);
    vwords secret = (vwords)blocks_of((uint32_t)seed, (seed >> 32) ^ (uint64_t)purpose << 24);
    const vpairs start = blocks_of(0, key) + (vpairs){EACH_BLOCK(NUMBERED)};
    for (size_t d = 0; d < DRAWS; d++)
        words[d] = (vwords)(start + blocks_of(index[d], 0));
    for (int round = 0; round < PHILOX4x32_DEFAULT_ROUNDS; round++, secret += bump) {
        for (size_t d = 0; d < DRAWS; d++) {
            const vwords products = (vwords)multiply_low((vpairs)words[d], multipliers);
            words[d] = __builtin_shufflevector(products, products, EACH_BLOCK(REVERSED)) ^
                       (vwords)((vpairs)words[d] >> 32) ^ secret;
        }
    }
}

#endif
