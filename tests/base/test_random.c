#include "base/random.h"
#include "support/support.h"

/* Counter, key and answer, from Random123's known-answer vectors for Philox4x32-10. */
static const uint32_t known[][10] = {
    {0, 0, 0, 0, 0, 0, 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8},
    {~0U, ~0U, ~0U, ~0U, ~0U, ~0U, 0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd},
    {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344, 0xa4093822, 0x299f31d0, 0xd16cfe09, 0x94fdcceb,
     0x5001e420, 0x24126ea1}};

static uint64_t joined(const uint32_t *words) {
    return (uint64_t)words[1] << 32 | words[0];
}

LOOP_TEST(blocks_are_the_published_philox, COUNT(known)) {
    const uint32_t *row = known[_i];
    const uint64_t seed = joined(row + 4) & ((UINT64_C(1) << 56) - 1);
    const philox4x32_ctr_t block =
        gdn_random_block(seed, (gdn_purpose)(row[5] >> 24), joined(row + 2), joined(row));
    HOLDS(memcmp(block.v, row + 6, sizeof block.v) == 0);
}

TEST(draws_have_the_moments_of_their_distributions) {
    enum { DRAWS = 40000 };
    gdn_random random = gdn_random_start(1, GDN_DRAW_PROBE, 2);
    double uniform = 0, mean = 0, square = 0, fourth = 0;
    for (int i = 0; i < DRAWS; i++) {
        const double u = gdn_random_uniform(&random), z = gdn_random_normal(&random);
        HOLDS(u >= 0 && u < 1);
        uniform += u, mean += z, square += z * z, fourth += z * z * z * z;
    }
    const double errors = 4 / sqrt(DRAWS);
    NEAR(uniform / DRAWS, 0.5, errors * sqrt(1.0 / 12));
    NEAR(mean / DRAWS, 0, errors);
    NEAR(square / DRAWS, 1, errors * sqrt(2));
    NEAR(fourth / DRAWS, 3, errors * sqrt(96));
}

TEST(every_permutation_of_three_is_as_likely) {
    enum { DRAWS = 12000 };
    int counts[3][3] = {};
    for (uint64_t key = 0; key < DRAWS; key++) {
        gdn_random random = gdn_random_start(1, GDN_DRAW_ORDER, key);
        size_t order[3] = {};
        gdn_random_permutation(&random, 3, order);
        HOLDS((1 << order[0] | 1 << order[1] | 1 << order[2]) == 7);
        counts[order[0]][order[1]]++;
    }
    for (int first = 0; first < 3; first++)
        for (int step = 1; step < 3; step++)
            NEAR(counts[first][(first + step) % 3], DRAWS / 6.0, 4 * sqrt(DRAWS * 5.0 / 36));
}
