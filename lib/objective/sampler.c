#include "objective/sampler.h"

#include "base/random.h"

gdn_status gdn_sampler_open(gdn_sampler *sampler, void *owner, size_t examples, gdn_order order,
                            uint64_t seed) {
    size_t *rows = nullptr;
    if (order != GDN_IN_ORDER)
        GDN_OWN(owner, rows, examples, sizeof *rows);
    *sampler = (gdn_sampler){.examples = examples, .order = order, .seed = seed, .rows = rows};
    return GDN_OK;
}

static void draw_epoch(gdn_sampler *sampler, size_t epoch) {
    gdn_random random = gdn_random_start(sampler->seed, GDN_DRAW_ORDER, epoch);
    if (sampler->order == GDN_SHUFFLED)
        gdn_random_permutation(&random, sampler->examples, sampler->rows);
    else
        for (size_t i = 0; i < sampler->examples; i++)
            sampler->rows[i] = gdn_random_below(&random, sampler->examples);
    sampler->drawn = epoch + 1;
}

void gdn_sampler_take(gdn_sampler *sampler, size_t epoch, size_t position, size_t count,
                      gdn_request *request) {
    if (sampler->rows && sampler->drawn != epoch + 1)
        draw_epoch(sampler, epoch);
    request->rows = sampler->rows ? sampler->rows + position : nullptr;
    request->first = position;
    request->count = count;
    request->upcoming = sampler->examples - position - count;
}
