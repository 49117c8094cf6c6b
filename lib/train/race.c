/* The race. Round r gives each run that is left `steps` steps at
 *
 *     batch = batch₀ · growʳ        lr = lr₀ · shrinkʳ
 *
 * and then keeps the best ⌈keep · alive⌉. It is successive halving (Jamieson and Talwalkar 2016) in
 * which a survivor's larger budget goes into its batch. One sample judges all the runs of a round,
 * so most of that sample's noise cancels between them. */
#include "noise/sample.h"
#include "train/many.h"

#include <gdn/race.h>

enum { STARTS, STEPS, KEEP, GROW, SHRINK, ROUNDS, SAMPLE, SPREAD, SEED };

static const gdn_option options[] = {
    [STARTS] = {"starts", 16, 1, GDN_MAX_RUNS, GDN_WHOLE, "how many runs begin"},
    [STEPS] = {"steps", 100, 1, GDN_WHOLE_MAX, GDN_WHOLE, "each run's steps in a round"},
    [KEEP] = {"keep", 0.5, 0, 1, GDN_ABOVE, "the share of runs that a round keeps"},
    [GROW] = {"grow", 2, 1, 1e6, 0, "multiplies the batch size after each round"},
    [SHRINK] = {"shrink", 0.7, 0, 1, GDN_ABOVE, "multiplies lr after each round"},
    [ROUNDS] = {"rounds", -1, 1, 1e6, GDN_WHOLE,
                "how many rounds; auto goes on until one run has had a round alone", "auto"},
    [SAMPLE] = {"sample", 1024, 1, GDN_WHOLE_MAX, GDN_WHOLE,
                "the most examples on which a round compares its runs"},
    [SPREAD] = {"spread", 1, 0, 1e30, 0,
                "the deviation of the starts, where the objective draws none of its own"},
    [SEED] = {"seed", 0, 0, GDN_WHOLE_MAX, GDN_WHOLE, "chooses the starts, batches and samples"},
    {}};

const gdn_family gdn_race_family = {"race", "Many starts, pruned in rounds.", options, nullptr};

typedef struct {
    gdn_trainer *trainer;
    size_t index;
    double loss; /* ∞ once it has diverged */
} runner;

/* What a worker needs to judge a run. */
typedef struct {
    gdn_evaluator *evaluator;
    void *w;
} judge;

struct gdn_race {
    gdn_handle handle;
    gdn_settings settings;
    gdn_objective *objective;
    runner *runners; /* the first `alive`, best first */
    size_t alive;
    judge *judges;
    size_t workers;
    gdn_urn urn;
    const size_t *sample; /* this round's rows, or NULL for all */

    size_t round, rounds;
    double batch; /* this round's, before rounding; not above 0 if the trainer chooses it */
    double pruned_examples, judged;
    bool failed;
};

static void finish(void *handle) {
    gdn_race *race = handle;
    for (size_t r = 0; r < race->alive; r++)
        gdn_release(race->runners[r].trainer);
    for (size_t j = 0; j < race->workers; j++)
        gdn_release(race->judges[j].evaluator);
    gdn_release(race->objective);
}

/* Unless all are kept, at least one run goes and at least one stays. */
static size_t survivors(size_t alive, double keep) {
    const size_t kept = (size_t)ceil((double)alive * keep);
    return keep < 1 && kept == alive && alive > 1 ? alive - 1 : kept;
}

static size_t count_rounds(const double *option) {
    if (option[ROUNDS] > 0)
        return (size_t)option[ROUNDS];
    size_t rounds = 1;
    for (size_t alive = (size_t)option[STARTS]; alive > 1; alive = survivors(alive, option[KEEP]))
        rounds++;
    return rounds;
}

static gdn_status open_judges(gdn_race *race) {
    gdn_objective *objective = race->objective;
    const double *option = race->settings.shared;
    const size_t sample = gdn_min_size((size_t)option[SAMPLE], objective->examples);
    const size_t workers = gdn_context_threads(gdn_threads_for(objective));
    GDN_OWN(race, race->judges, workers, sizeof *race->judges);
    for (; race->workers < workers; race->workers++) {
        judge *next = &race->judges[race->workers];
        GDN_OWN(race, next->w, objective->n, gdn_dtype_size(objective->dtype));
        GDN_TRY(gdn_evaluator_create(objective, 0, sample, &next->evaluator));
    }
    if (sample == objective->examples)
        return GDN_OK;
    return gdn_urn_open(&race->urn, race, objective->examples, sample, false,
                        gdn_random_start((uint64_t)option[SEED], GDN_DRAW_SAMPLE, 0));
}

static void scatter_start(const gdn_race *race, uint64_t seed, const void *centre, void *w) {
    const gdn_dtype dtype = race->objective->dtype;
    gdn_random random = gdn_random_start(seed, GDN_DRAW_WEIGHTS, 0);
    for (size_t i = 0; i < race->objective->n; i++)
        gdn_set_element(dtype, w, i,
                        gdn_element(dtype, centre, i) +
                            race->settings.shared[SPREAD] * gdn_random_normal(&random));
}

static gdn_status line_up(gdn_race *race, const gdn_trainer *like) {
    gdn_objective *objective = race->objective;
    const double *option = race->settings.shared;
    GDN_TRY(open_judges(race));
    race->batch = gdn_train_option(like, GDN_TRAIN_BATCH);
    GDN_OWN(race, race->runners, (size_t)option[STARTS], sizeof *race->runners);
    void *w = race->judges[0].w, *centre;
    GDN_OWN(race, centre, objective->n, gdn_dtype_size(objective->dtype));
    const double length = fmin((double)race->rounds * option[STEPS], GDN_WHOLE_MAX);
    const bool drawn = gdn_draws_starts(objective, w, centre);
    GDN_TRY(gdn_trainer_weights(like, objective->dtype, objective->n, centre));
    for (size_t r = 0; r < (size_t)option[STARTS]; r++) {
        const uint64_t seed = gdn_run_seed((uint64_t)option[SEED], r);
        gdn_trainer *trainer;
        GDN_TRY(gdn_trainer_create_like(like, objective, seed, &trainer));
        race->runners[race->alive++] = (runner){trainer, r};
        if (drawn)
            gdn_objective_start(objective, seed, w);
        else
            scatter_start(race, seed, centre, w);
        GDN_TRY(gdn_trainer_set_start(trainer, objective->dtype, objective->n, w));
        GDN_TRY(gdn_trainer_set(trainer, "epochs", GDN_WHOLE_MAX));
        GDN_TRY(gdn_trainer_set(trainer, "steps", length)); /* which a schedule then spans */
    }
    gdn_disown(race, centre);
    return GDN_OK;
}

gdn_status gdn_race_create(const gdn_trainer *like, const char *spec, gdn_race **out) {
    GDN_NEED_OUT(out);
    GDN_NEED(like);
    gdn_settings settings;
    GDN_TRY(gdn_settings_parse(&settings, &gdn_race_family, spec));
    if (settings.shared[KEEP] == 1 && settings.shared[ROUNDS] < 0)
        return GDN_FAIL(GDN_E_ARGUMENT, "with keep=1 no run drops out, so give a number of rounds");
    gdn_race *race = gdn_handle_create(like->handle.context, sizeof *race, finish);
    if (!race)
        return GDN_E_MEMORY;
    race->settings = settings;
    race->objective = gdn_retain(like->objective);
    race->rounds = count_rounds(settings.shared);
    GDN_HAND_OVER(line_up(race, like), race, out);
}

void gdn_race_destroy(gdn_race *race) {
    gdn_release(race);
}

gdn_status gdn_race_set_start(gdn_race *race, size_t index, gdn_dtype dtype, size_t n,
                              const void *w) {
    GDN_NEED(race);
    if (race->round > 0 || race->failed)
        return GDN_FAIL(GDN_E_STATE, "the race has begun");
    if (index >= race->alive)
        return GDN_FAIL(GDN_E_ARGUMENT, "there is no run %zu among %zu", index, race->alive);
    return gdn_trainer_set_start(race->runners[index].trainer, dtype, n, w);
}

static gdn_status lower_noise(const gdn_race *race, gdn_trainer *trainer) {
    gdn_optimizer *optimizer = gdn_trainer_optimizer(trainer);
    if (!optimizer)
        return GDN_OK;
    double lr;
    GDN_TRY(gdn_optimizer_get(optimizer, "lr", &lr));
    GDN_TRY(gdn_optimizer_set(optimizer, "lr", lr * race->settings.shared[SHRINK]));
    return race->batch > 0 ? gdn_trainer_set(trainer, "batch", round(race->batch)) : GDN_OK;
}

static gdn_status run_leg(const gdn_race *race, runner *self, size_t worker) {
    if (race->round > 0)
        GDN_TRY(lower_noise(race, self->trainer));
    self->trainer->worker = worker;
    gdn_stop stop = GDN_RUNNING;
    for (size_t step = 0; step < (size_t)race->settings.shared[STEPS] && stop == GDN_RUNNING;
         step++)
        GDN_TRY(gdn_trainer_step(self->trainer, &stop));

    const judge *by = &race->judges[worker];
    const void *w = gdn_trainer_view(self->trainer, true, by->w);
    gdn_request request = {
        .w = w, .rows = race->sample, .count = by->evaluator->capacity, .worker = worker};
    GDN_TRY(gdn_evaluate(by->evaluator, &request));
    self->loss = request.loss + gdn_trainer_penalty(self->trainer, w);
    return GDN_OK;
}

static gdn_status run_one(void *argument, size_t index, size_t worker) {
    const gdn_race *race = argument;
    runner *self = &race->runners[index];
    const gdn_status status = run_leg(race, self, worker);
    if (status == GDN_E_NONFINITE || !isfinite(self->loss))
        self->loss = INFINITY;
    return status == GDN_E_NONFINITE ? GDN_OK : status;
}

/* By insertion, which keeps ties in order and, unlike qsort, allocates nothing. */
static void rank(gdn_race *race) {
    for (size_t next = 1; next < race->alive; next++) {
        const runner moved = race->runners[next];
        size_t place = next;
        for (; place > 0 && race->runners[place - 1].loss > moved.loss; place--)
            race->runners[place] = race->runners[place - 1];
        race->runners[place] = moved;
    }
}

static void prune(gdn_race *race) {
    const size_t kept = survivors(race->alive, race->settings.shared[KEEP]);
    while (race->alive > kept || isinf(race->runners[race->alive - 1].loss)) {
        const runner *last = &race->runners[--race->alive];
        race->pruned_examples += last->trainer->figures.examples;
        gdn_release(last->trainer);
    }
}

static gdn_status run_round(gdn_race *race) {
    race->sample = race->urn.rows ? gdn_urn_draw(&race->urn) : nullptr;
    GDN_TRY(gdn_parallel(gdn_threads_for(race->objective), race->alive, run_one, race));
    race->judged += (double)(race->alive * race->judges[0].evaluator->capacity);
    rank(race);
    if (isinf(race->runners[0].loss))
        return GDN_FAIL(GDN_E_NONFINITE,
                        "every run left in the race diverged in round %zu; lower lr",
                        race->round + 1);
    prune(race);
    race->batch =
        fmin(race->batch * race->settings.shared[GROW], (double)race->objective->examples);
    race->round++;
    return GDN_OK;
}

static gdn_status check_sound(const gdn_race *race) {
    return race->failed ? GDN_FAIL(GDN_E_STATE, "a round of the race failed") : GDN_OK;
}

gdn_status gdn_race_round(gdn_race *race, gdn_stop *stop) {
    GDN_NEED(race);
    GDN_NEED(stop);
    GDN_TRY(check_sound(race));
    const gdn_status status = race->round < race->rounds ? run_round(race) : GDN_OK;
    race->failed = status != GDN_OK;
    *stop = race->round < race->rounds ? GDN_RUNNING : GDN_STOP_LIMIT;
    return status;
}

gdn_status gdn_race_run(gdn_race *race) {
    for (gdn_stop stop = GDN_RUNNING; stop == GDN_RUNNING;)
        GDN_TRY(gdn_race_round(race, &stop));
    return GDN_OK;
}

gdn_status gdn_race_get(const gdn_race *race, const char *key, double *value) {
    GDN_NEED(race);
    double examples = race->pruned_examples;
    for (size_t r = 0; r < race->alive; r++)
        examples += race->runners[r].trainer->figures.examples;
    const bool ranked = race->round > 0 && !race->failed;
    const char *unless = race->failed ? "a round failed" : "no round has been run";
    const gdn_reading readings[] = {
        {"round", (double)race->round},
        {"rounds", (double)race->rounds},
        {"alive", (double)race->alive},
        {"leader", ranked ? (double)race->runners[0].index : (double)NAN, unless},
        {"loss", ranked ? race->runners[0].loss : (double)NAN, unless},
        {"examples", examples},
        {"judged", race->judged},
        {"n", (double)race->objective->n},
        {"dtype", race->objective->dtype},
        {}};
    return gdn_settings_get(&race->settings, readings, key, value);
}

gdn_status gdn_race_result(const gdn_race *race, gdn_dtype dtype, size_t n, void *w) {
    GDN_NEED(race);
    GDN_TRY(check_sound(race));
    if (race->round == 0)
        return GDN_FAIL(GDN_E_STATE, "the race has no leader before its first round");
    return gdn_trainer_result(race->runners[0].trainer, dtype, n, w);
}
