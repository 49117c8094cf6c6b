#include "base/random.h"

#include <math.h>

uint64_t gdn_random_bits(gdn_random *random) {
    if (random->left == 0) {
        random->block =
            gdn_random_block(random->seed, random->purpose, random->key, random->index++);
        random->left = 4;
    }
    random->left -= 2;
    return (uint64_t)random->block.v[random->left] << 32 | random->block.v[random->left + 1];
}

double gdn_random_uniform(gdn_random *random) {
    return (double)(gdn_random_bits(random) >> 11) * 0x1p-53;
}

/* Box and Muller's transform. */
double gdn_random_normal(gdn_random *random) {
    const double radius = sqrt(-2 * log(1 - gdn_random_uniform(random)));
    return radius * cos(2 * M_PI * gdn_random_uniform(random));
}

/* The bias is below bound/2⁶⁴. */
size_t gdn_random_below(gdn_random *random, size_t bound) {
    return (size_t)((__uint128_t)gdn_random_bits(random) * bound >> 64);
}

void gdn_random_permutation(gdn_random *random, size_t count, size_t *order) {
    for (size_t i = 0; i < count; i++) {
        const size_t other = gdn_random_below(random, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
}
