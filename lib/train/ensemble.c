/* K-fold cross-validation (Stone 1974) and bagging (Breiman 1996). The two differ only in how often
 * each member trains on each example, and in where members start. */
#include "train/ensemble.h"

#include <string.h>

enum { FOLDS, BAG };
enum { SEED };
enum { MEMBERS, STRATIFY };

static const gdn_option shared_options[] = {
    [SEED] = {"seed", 0, 0, GDN_WHOLE_MAX, GDN_WHOLE, "chooses each member's examples and batches"},
    {}};

static const gdn_option fold_options[] = {
    [MEMBERS] = {"members", 5, 2, GDN_MAX_RUNS, GDN_WHOLE, "how many folds"},
    [STRATIFY] = {"stratify", 1, 0, 1, GDN_WHOLE, "spread each class evenly over the folds"},
    {}};

static const gdn_option bag_options[] = {
    [MEMBERS] = {"members", 25, 1, GDN_MAX_RUNS, GDN_WHOLE, "how many members"}, {}};

static const gdn_kind *kind_at(size_t index) {
    static const gdn_kind kinds[] = {
        [FOLDS] = {"folds", "K-fold cross-validation.", fold_options},
        [BAG] = {"bag", "Members that train on examples drawn with replacement.", bag_options}};
    return index < GDN_COUNT(kinds) ? &kinds[index] : nullptr;
}

const gdn_family gdn_ensemble_family = {"ensemble", "One run, repeated on resampled examples.",
                                        shared_options, kind_at};

static gdn_random random_for(const gdn_ensemble *ensemble, size_t member) {
    return gdn_random_start((uint64_t)ensemble->settings.shared[SEED], GDN_DRAW_SAMPLE, member);
}

void gdn_ensemble_counts(const gdn_ensemble *ensemble, size_t member, uint32_t *counts) {
    for (size_t i = 0; i < ensemble->examples; i++)
        counts[i] = ensemble->folds && ensemble->folds[i] != member;
    gdn_random random = random_for(ensemble, member);
    for (size_t i = 0; !ensemble->folds && i < ensemble->examples; i++)
        counts[gdn_random_below(&random, ensemble->examples)]++;
}

static size_t class_of(const gdn_ensemble *ensemble, const gdn_objective *objective,
                       size_t example) {
    const bool stratified = ensemble->settings.own[STRATIFY] && objective->methods->label;
    return stratified ? (size_t)objective->methods->label(objective, example) : 0;
}

/* Deals the shuffled examples round the folds like cards, one class after another. Then folds
 * differ by at most one example, in all and in each class. */
static gdn_status deal_folds(gdn_ensemble *ensemble, const gdn_objective *objective,
                             gdn_handle *scratch) {
    size_t *order, *next, classes = 0;
    GDN_OWN(ensemble, ensemble->folds, ensemble->examples, sizeof *ensemble->folds);
    GDN_OWN(scratch, order, ensemble->examples, sizeof *order);
    for (size_t i = 0; i < ensemble->examples; i++)
        classes = gdn_max_size(classes, class_of(ensemble, objective, i) + 1);
    GDN_OWN(scratch, next, classes + 1, sizeof *next);
    for (size_t i = 0; i < ensemble->examples; i++)
        next[class_of(ensemble, objective, i) + 1]++;
    for (size_t c = 1; c < classes; c++)
        next[c] += next[c - 1];
    gdn_random random = random_for(ensemble, 0);
    gdn_random_permutation(&random, ensemble->examples, order);
    for (size_t i = 0; i < ensemble->examples; i++)
        ensemble->folds[order[i]] =
            next[class_of(ensemble, objective, order[i])]++ % ensemble->members;
    return GDN_OK;
}

/* A member's test on the examples that it left out. */
typedef struct {
    size_t count;
    double loss;
} test_result;

typedef struct {
    const gdn_ensemble *ensemble;
    const gdn_trainer *like;
    bool fresh_starts;
    test_result *tests;
} training_job;

/* What one member needs while it trains. */
typedef struct {
    gdn_handle handle;
    uint32_t *counts;
    size_t *rows;
    gdn_objective *subset;
    gdn_trainer *trainer;
    gdn_evaluator *tester;
} member_run;

static void finish_run(void *handle) {
    member_run *run = handle;
    gdn_release(run->tester);
    gdn_release(run->trainer);
    gdn_release(run->subset);
}

static gdn_status fit_member(const training_job *job, member_run *run, size_t member,
                             size_t worker) {
    const gdn_ensemble *ensemble = job->ensemble;
    gdn_objective *objective = job->like->objective;
    size_t count = 0;
    for (size_t i = 0; i < ensemble->examples; i++)
        for (uint32_t repeat = 0; repeat < run->counts[i]; repeat++)
            run->rows[count++] = i;
    GDN_TRY(gdn_objective_subset(objective, count, run->rows, &run->subset));
    const uint64_t seed = gdn_run_seed((uint64_t)ensemble->settings.shared[SEED], member);
    GDN_TRY(gdn_trainer_create_like(job->like, run->subset, seed, &run->trainer));
    run->trainer->worker = worker;
    void *w = gdn_ensemble_member(ensemble, member);
    if (job->fresh_starts) {
        gdn_objective_start(objective, seed, w);
        GDN_TRY(gdn_trainer_set_start(run->trainer, ensemble->dtype, ensemble->n, w));
    }
    gdn_stop stop;
    GDN_TRY(gdn_trainer_run(run->trainer, nullptr, nullptr, &stop));
    return gdn_trainer_result(run->trainer, ensemble->dtype, ensemble->n, w);
}

static gdn_status test_member(const training_job *job, member_run *run, size_t member,
                              size_t worker) {
    gdn_request request = {
        .w = gdn_ensemble_member(job->ensemble, member), .rows = run->rows, .worker = worker};
    for (size_t i = 0; i < job->ensemble->examples; i++)
        if (run->counts[i] == 0)
            run->rows[request.count++] = i;
    if (request.count == 0)
        return GDN_OK;
    GDN_TRY(gdn_evaluator_create(job->like->objective, 0, request.count, &run->tester));
    GDN_TRY(gdn_evaluate(run->tester, &request));
    if (!isfinite(request.loss))
        return GDN_FAIL(GDN_E_NONFINITE, "its loss on the examples that it left out is not finite");
    job->tests[member] = (test_result){request.count, request.loss};
    return GDN_OK;
}

static gdn_status run_member(const training_job *job, member_run *run, size_t member,
                             size_t worker) {
    GDN_OWN(run, run->counts, job->ensemble->examples, sizeof *run->counts);
    GDN_OWN(run, run->rows, job->ensemble->examples, sizeof *run->rows);
    gdn_ensemble_counts(job->ensemble, member, run->counts);
    GDN_TRY(fit_member(job, run, member, worker));
    return test_member(job, run, member, worker);
}

static gdn_status train_one(void *argument, size_t member, size_t worker) {
    const training_job *job = argument;
    member_run *run = gdn_handle_create(job->ensemble->handle.context, sizeof *run, finish_run);
    const gdn_status status = run ? run_member(job, run, member, worker) : GDN_E_MEMORY;
    gdn_release(run);
    return status == GDN_OK ? GDN_OK : GDN_FAIL(status, "member %zu: %s", member, gdn_last_error());
}

static void summarise_tests(gdn_ensemble *ensemble, const test_result *tests) {
    double total = 0, sum = 0, scatter = 0, tested = 0;
    for (size_t m = 0; m < ensemble->members; m++) {
        total += (double)tests[m].count;
        sum += (double)tests[m].count * tests[m].loss;
        tested += tests[m].count > 0;
    }
    ensemble->held_out_loss = tested > 0 ? sum / total : (double)NAN;
    for (size_t m = 0; m < ensemble->members; m++)
        scatter += (double)tests[m].count * pow(tests[m].loss - ensemble->held_out_loss, 2);
    ensemble->held_out_error = tested > 1 ? sqrt(scatter / total / (tested - 1)) : (double)NAN;
}

static gdn_status find_held_out_share(gdn_ensemble *ensemble, gdn_handle *scratch) {
    uint32_t *counts;
    bool *left_out;
    GDN_OWN(scratch, counts, ensemble->examples, sizeof *counts);
    GDN_OWN(scratch, left_out, ensemble->examples, sizeof *left_out);
    size_t found = 0;
    for (size_t m = 0; m < ensemble->members && found < ensemble->examples; m++) {
        gdn_ensemble_counts(ensemble, m, counts);
        for (size_t i = 0; i < ensemble->examples; i++) {
            found += counts[i] == 0 && !left_out[i];
            left_out[i] |= counts[i] == 0;
        }
    }
    ensemble->held_out_share = (double)found / (double)ensemble->examples;
    return GDN_OK;
}

static gdn_status train(gdn_ensemble *ensemble, const gdn_trainer *like, gdn_handle *scratch) {
    const gdn_objective *objective = like->objective;
    const size_t bytes = ensemble->n * gdn_dtype_size(ensemble->dtype);
    training_job job = {ensemble, like};
    GDN_OWN(ensemble, ensemble->w, ensemble->members, bytes);
    GDN_OWN(scratch, job.tests, ensemble->members, sizeof *job.tests);
    if (ensemble->settings.kind == FOLDS) {
        GDN_TRY(deal_folds(ensemble, objective, scratch));
    } else {
        void *other;
        GDN_OWN(scratch, other, 1, bytes);
        job.fresh_starts = gdn_draws_starts(objective, ensemble->w, other);
    }
    GDN_TRY(gdn_parallel(gdn_threads_for(objective), ensemble->members, train_one, &job));
    summarise_tests(ensemble, job.tests);
    return find_held_out_share(ensemble, scratch);
}

gdn_status gdn_ensemble_create(const gdn_trainer *like, const char *spec, gdn_ensemble **out) {
    GDN_NEED_OUT(out);
    GDN_NEED(like);
    gdn_settings settings;
    GDN_TRY(gdn_settings_parse(&settings, &gdn_ensemble_family, spec));
    if (like->step > 0)
        return GDN_FAIL(GDN_E_STATE, "the trainer has already stepped, so its weights have seen "
                                     "the examples that members are to leave out");
    const gdn_objective *objective = like->objective;
    const size_t members = (size_t)settings.own[MEMBERS];
    const size_t fewest = settings.kind == FOLDS ? members : 2;
    if (objective->examples < fewest)
        return GDN_FAIL(GDN_E_ARGUMENT, "this ensemble needs %zu examples, but there are %zu",
                        fewest, objective->examples);
    gdn_ensemble *ensemble = gdn_handle_create(like->handle.context, sizeof *ensemble, nullptr);
    if (!ensemble)
        return GDN_E_MEMORY;
    ensemble->settings = settings;
    ensemble->dtype = objective->dtype;
    ensemble->n = objective->n;
    ensemble->examples = objective->examples;
    ensemble->members = members;
    gdn_handle *scratch = gdn_scratch_create(like->handle.context);
    const gdn_status status = scratch ? train(ensemble, like, scratch) : GDN_E_MEMORY;
    gdn_release(scratch);
    GDN_HAND_OVER(status, ensemble, out);
}

void gdn_ensemble_destroy(gdn_ensemble *ensemble) {
    gdn_release(ensemble);
}

gdn_status gdn_ensemble_get(const gdn_ensemble *ensemble, const char *key, double *value) {
    GDN_NEED(ensemble);
    const gdn_reading readings[] = {
        {"held_out_loss", ensemble->held_out_loss, "no member left an example out"},
        {"held_out_error", ensemble->held_out_error, "it needs two members that left examples out"},
        {"held_out_share", ensemble->held_out_share},
        {"n", (double)ensemble->n},
        {"dtype", ensemble->dtype},
        {}};
    return gdn_settings_get(&ensemble->settings, readings, key, value);
}

gdn_status gdn_ensemble_weights(const gdn_ensemble *ensemble, size_t member, gdn_dtype dtype,
                                size_t n, void *w) {
    GDN_NEED(ensemble);
    GDN_NEED(w);
    GDN_TRY(gdn_check_match("ensemble", ensemble->dtype, ensemble->n, dtype, n));
    if (member >= ensemble->members)
        return GDN_FAIL(GDN_E_ARGUMENT, "there is no member %zu among %zu", member,
                        ensemble->members);
    memcpy(w, gdn_ensemble_member(ensemble, member), n * gdn_dtype_size(dtype));
    return GDN_OK;
}

static gdn_status visit_form(gdn_state *state, gdn_ensemble *ensemble) {
    GDN_TRY(gdn_visit_settings(state, &gdn_ensemble_family, &ensemble->settings));
    GDN_TRY(gdn_visit_shape(state, &ensemble->dtype, &ensemble->n));
    GDN_TRY(gdn_visit_size(state, "examples", SIZE_MAX, &ensemble->examples));
    if (!state->reading)
        return GDN_OK;
    ensemble->members = (size_t)ensemble->settings.own[MEMBERS];
    GDN_TRY(gdn_state_expect(state, "weights", ensemble->dtype, ensemble->members * ensemble->n));
    GDN_OWN(ensemble, ensemble->w, ensemble->members * ensemble->n,
            gdn_dtype_size(ensemble->dtype));
    if (ensemble->settings.kind == FOLDS) {
        GDN_TRY(gdn_state_expect(state, "folds", GDN_I32, ensemble->examples));
        GDN_OWN(ensemble, ensemble->folds, ensemble->examples, sizeof *ensemble->folds);
    }
    return GDN_OK;
}

static gdn_status visit(gdn_state *state, gdn_ensemble *ensemble) {
    GDN_TRY(visit_form(state, ensemble));
    GDN_TRY(gdn_visit_matrix(state, "weights", ensemble->dtype, ensemble->members, ensemble->n,
                             ensemble->w));
    if (ensemble->folds)
        GDN_TRY(gdn_visit_array(state, "folds", GDN_I32, ensemble->examples, ensemble->folds));
    GDN_TRY(gdn_visit_double(state, "held_out_loss", &ensemble->held_out_loss));
    GDN_TRY(gdn_visit_double(state, "held_out_error", &ensemble->held_out_error));
    return gdn_visit_double(state, "held_out_share", &ensemble->held_out_share);
}

gdn_status gdn_ensemble_visit(gdn_state *state, gdn_ensemble **ensemble) {
    if (!state->reading)
        return visit(state, *ensemble);
    *ensemble = nullptr;
    gdn_ensemble *made = gdn_handle_create(state->handle.context, sizeof *made, nullptr);
    GDN_HAND_OVER(made ? visit(state, made) : GDN_E_MEMORY, made, ensemble);
}
