#include "objective/sampler.h"
#include "support/support.h"

enum { EXAMPLES = 1000, BATCH = 64 };

/* The rows of an epoch, taken batch by batch from a sampler that first served epoch `before`. */
static size_t *epoch_rows(gdn_order order, uint64_t seed, size_t before, size_t epoch) {
    gdn_handle *owner = gdn_scratch_create(nullptr);
    gdn_sampler sampler;
    gdn_request request;
    OK(gdn_sampler_open(&sampler, owner, EXAMPLES, order, seed));
    gdn_sampler_take(&sampler, before, 0, 1, &request);
    size_t *rows = new_bytes(EXAMPLES * sizeof *rows);
    for (size_t position = 0; position < EXAMPLES; position += request.count) {
        gdn_sampler_take(&sampler, epoch, position, gdn_min_size(BATCH, EXAMPLES - position),
                         &request);
        HOLDS(position + request.count + request.upcoming == EXAMPLES);
        for (size_t i = 0; i < request.count; i++)
            rows[position + i] = gdn_row_of(&request, i);
    }
    gdn_release(owner);
    return rows;
}

static double distinct(const size_t *rows) {
    bool seen[EXAMPLES] = {};
    size_t count = 0;
    for (size_t i = 0; i < EXAMPLES; i++) {
        HOLDS(rows[i] < EXAMPLES);
        count += !seen[rows[i]];
        seen[rows[i]] = true;
    }
    return (double)count;
}

TEST(an_epoch_sees_each_example_once_unless_drawn_with_replacement) {
    const size_t *in_order = epoch_rows(GDN_IN_ORDER, 1, 0, 1);
    for (size_t i = 0; i < EXAMPLES; i++)
        HOLDS(in_order[i] == i);
    HOLDS(distinct(epoch_rows(GDN_SHUFFLED, 1, 0, 1)) == EXAMPLES);
    NEAR(distinct(epoch_rows(GDN_WITH_REPLACEMENT, 1, 0, 1)), EXAMPLES * (1 - exp(-1)), 40);
}

LOOP_TEST(the_order_depends_on_the_seed_and_the_epoch_alone, 2) {
    const gdn_order order = _i ? GDN_WITH_REPLACEMENT : GDN_SHUFFLED;
    const size_t *rows = epoch_rows(order, 1, 3, 3), size = EXAMPLES * sizeof *rows;
    HOLDS(memcmp(rows, epoch_rows(order, 1, 8, 3), size) == 0);
    HOLDS(memcmp(rows, epoch_rows(order, 1, 3, 4), size) != 0);
    HOLDS(memcmp(rows, epoch_rows(order, 2, 3, 3), size) != 0);
}
