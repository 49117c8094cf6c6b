/* Counter-based random numbers: Philox4x32-10 (Salmon, Moraes, Dror and Shaw 2011). Every draw is a
 * pure function of (seed, purpose, key, index), so there is no state to save or to share. */
#ifndef GDN_BASE_RANDOM_H
#define GDN_BASE_RANDOM_H

#include <Random123/philox.h>

#include <stddef.h>
#include <stdint.h>

/* Keeps apart the draws that one seed makes for different ends. Saved runs rely on the numbers. */
typedef enum {
    GDN_DRAW_ORDER = 1,
    GDN_DRAW_STEP_KEY = 2,
    GDN_DRAW_WEIGHTS = 3,
    GDN_DRAW_DROPOUT = 4,
    GDN_DRAW_AUGMENT = 5,
    GDN_DRAW_PROBE = 6,
    GDN_DRAW_SAMPLE = 7
} gdn_purpose;

/* 128 random bits. Seeds are options, so they are below 2⁵³ and the purpose fits above them. */
static inline philox4x32_ctr_t gdn_random_block(uint64_t seed, gdn_purpose purpose, uint64_t key,
                                                uint64_t index) {
    const philox4x32_key_t secret = {
        {(uint32_t)seed, (uint32_t)(seed >> 32) ^ (uint32_t)purpose << 24}};
    const philox4x32_ctr_t counter = {
        {(uint32_t)index, (uint32_t)(index >> 32), (uint32_t)key, (uint32_t)(key >> 32)}};
    return philox4x32(counter, secret);
}

/* Draws in sequence from one (seed, purpose, key), starting at block `index`. */
typedef struct {
    uint64_t seed;
    gdn_purpose purpose;
    uint64_t key, index;
    philox4x32_ctr_t block;
    unsigned left;
} gdn_random;

static inline gdn_random gdn_random_start(uint64_t seed, gdn_purpose purpose, uint64_t key) {
    return (gdn_random){.seed = seed, .purpose = purpose, .key = key};
}

uint64_t gdn_random_bits(gdn_random *random);
double gdn_random_uniform(gdn_random *random); /* in [0, 1) */
double gdn_random_normal(gdn_random *random);
size_t gdn_random_below(gdn_random *random, size_t bound);

/* Fills `order` with 0 to count − 1, shuffled. */
void gdn_random_permutation(gdn_random *random, size_t count, size_t *order);

#endif
