/* The race: many starts, pruned in rounds. Runs begin with small batches and long steps, whose
 * noise carries them between basins. After each round the better part is kept, judged on one common
 * sample; batches then grow and steps shrink, which raises the signal-to-noise ratio of the runs
 * that are left. The last one has a round to itself.
 *
 * If the objective is thread-safe, the runs share the threads of its context. The result is the
 * same at any thread count. */
#ifndef GDN_RACE_H
#define GDN_RACE_H

#include "trainer.h"

typedef struct gdn_race gdn_race;

/* Every run has the objective, method, regularizers, and first batch size and rate of `like`, which
 * is not changed or kept; its epochs and validation do not apply. Under a solver, a step is an
 * iteration. Spec: "starts=64 steps=20 keep=0.5 grow=2 shrink=0.7 sample=256 seed=1".
 *
 * A network's runs start from fresh draws of its weights. Other objectives have no such draws, so
 * theirs start from the weights of `like` plus Gaussian noise of deviation `spread`. */
GDN_API gdn_status gdn_race_create(const gdn_trainer *like, const char *spec, gdn_race **out);
GDN_API void gdn_race_destroy(gdn_race *race);

/* Before the first round: gives run `index` a start of the caller's. */
GDN_API gdn_status gdn_race_set_start(gdn_race *race, size_t index, gdn_dtype dtype, size_t n,
                                      const void *w);

/* Runs one round, and sets *stop to GDN_RUNNING or GDN_STOP_LIMIT. A run that diverges drops out,
 * and if all do, the call gives GDN_E_NONFINITE. After any failure the race cannot go on. */
GDN_API gdn_status gdn_race_round(gdn_race *race, gdn_stop *stop);

/* Runs the rounds that are left. */
GDN_API gdn_status gdn_race_run(gdn_race *race);

/* Keys: the spec's, n, dtype, and
 *   round      rounds done, of `rounds`
 *   alive      runs left
 *   leader     the index of the best run so far
 *   loss       its loss, with penalties, on the latest sample
 *   examples   example gradients, over all runs
 *   judged     example losses evaluated to compare the runs */
GDN_API gdn_status gdn_race_get(const gdn_race *race, const char *key, double *value);

/* The leader's weights, once a round has been run. */
GDN_API gdn_status gdn_race_result(const gdn_race *race, gdn_dtype dtype, size_t n, void *w);

#endif
