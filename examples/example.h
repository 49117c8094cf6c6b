/* What the examples share: stopping on a failure, and a small seeded generator for made-up data. */
#ifndef GDN_EXAMPLE_H
#define GDN_EXAMPLE_H

#include <gdn/gdn.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Ends the program if a call to gdn fails. */
#define CHECK(call) ((call) == GDN_OK ? (void)0 : give_up(#call, gdn_last_error()))

/* Ends the program if what it set out to show is not so. */
#define EXPECT(claim) ((claim) ? (void)0 : give_up(#claim, "does not hold"))

[[noreturn]] static inline void give_up(const char *what, const char *why) {
    fprintf(stderr, "%s: %s\n", what, why);
    exit(EXIT_FAILURE);
}

/* In (0, 1), from the top bits of a linear congruential generator with Knuth's constants. */
static inline double uniform(uint64_t *state) {
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return ((double)(*state >> 12) + 0.5) * 0x1p-52;
}

static inline double normal(uint64_t *state) {
    const double radius = sqrt(-2 * log(uniform(state)));
    return radius * cos(6.283185307179586 * uniform(state));
}

#endif
