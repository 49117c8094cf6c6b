#include "support/sparse_data.h"

enum { LONGEST = 4 };

/* Every path through one sequence, weighed by its probability. */
typedef struct {
    const sparse_problem *p;
    size_t labels, first, tokens, paths;
    double *probability;
    double log_z;
} enumeration;

static void path_at(const enumeration *e, size_t index, int32_t *path) {
    for (size_t t = 0; t < e->tokens; t++, index /= e->labels)
        path[t] = (int32_t)(index % e->labels);
}

static size_t transition_at(const enumeration *e, const int32_t *path, size_t t) {
    return (e->p->plan.columns + (size_t)path[t - 1]) * e->labels + (size_t)path[t];
}

static double path_score(const enumeration *e, const void *w, const int32_t *path) {
    double score = 0;
    for (size_t t = 0; t < e->tokens; t++)
        score += sparse_score(e->p, w, e->labels, e->first + t, (size_t)path[t]) +
                 (t ? at(e->p->variant.dtype, w, transition_at(e, path, t)) : 0);
    return score;
}

/* Adds `amount` times the path's feature counts. */
static void add_features(const enumeration *e, const int32_t *path, double amount, double *sum) {
    const sparse_problem *p = e->p;
    for (size_t t = 0; t < e->tokens; t++) {
        for (int64_t k = p->offsets[e->first + t]; k < p->offsets[e->first + t + 1]; k++)
            sum[(size_t)p->indices[k] * e->labels + (size_t)path[t]] +=
                amount * (p->values ? at(p->variant.dtype, p->values, (size_t)k) : 1);
        if (t)
            sum[transition_at(e, path, t)] += amount;
    }
}

static enumeration enumerate(const sparse_problem *p, size_t sequence) {
    enumeration e = {p, p->plan.classes, (size_t)p->starts[sequence],
                     (size_t)(p->starts[sequence + 1] - p->starts[sequence])};
    e.paths = (size_t)pow((double)e.labels, (double)e.tokens);
    e.probability = new_zeros(GDN_F64, e.paths);
    double top = -INFINITY, sum = 0;
    for (size_t i = 0; i < e.paths; i++) {
        int32_t path[LONGEST] = {};
        path_at(&e, i, path);
        top = fmax(top, e.probability[i] = path_score(&e, p->w, path));
    }
    for (size_t i = 0; i < e.paths; i++)
        sum += exp(e.probability[i] - top);
    e.log_z = top + log(sum);
    for (size_t i = 0; i < e.paths; i++)
        e.probability[i] = exp(e.probability[i] - e.log_z);
    return e;
}

/* The gradient is the features' mean less the labels' own, and H is their covariance. */
static double add_enumerated(const enumeration *e, double weight, const void *v, double *gradient,
                             double *hv) {
    int32_t path[LONGEST] = {};
    double mean_along = 0;
    for (size_t i = 0; i < e->paths; i++) {
        path_at(e, i, path);
        mean_along += e->probability[i] * path_score(e, v, path);
    }
    for (size_t i = 0; i < e->paths; i++) {
        path_at(e, i, path);
        add_features(e, path, weight * e->probability[i], gradient);
        add_features(e, path, weight * e->probability[i] * (path_score(e, v, path) - mean_along),
                     hv);
    }
    add_features(e, e->p->labels + e->first, -weight, gradient);
    return weight * (e->log_z - path_score(e, e->p->w, e->p->labels + e->first));
}

static void check_derivatives(const sparse_problem *p, double tolerance) {
    const gdn_dtype dtype = p->variant.dtype;
    void *v = new_normal(dtype, p->n, 2);
    void *gradient = new_normal(dtype, p->n, 3), *hv = new_normal(dtype, p->n, 4);
    double loss, loss_alone, true_loss = 0;
    OK(gdn_objective_hv(p->objective, 0, nullptr, 0, GDN_CURVATURE_DEFAULT, dtype, p->n, p->w, v,
                        &loss, gradient, hv));
    OK(gdn_objective_evaluate(p->objective, 0, nullptr, 0, dtype, p->n, p->w, &loss_alone,
                              nullptr));

    double *true_gradient = new_zeros(GDN_F64, p->n), *true_hv = new_zeros(GDN_F64, p->n);
    for (size_t s = 0; s < p->examples; s++) {
        const enumeration e = enumerate(p, s);
        true_loss += add_enumerated(&e, sparse_example_weight(p, s) / (double)p->examples, v,
                                    true_gradient, true_hv);
    }
    NEAR(loss, true_loss, tolerance);
    NEAR(loss_alone, loss, 0);
    for (size_t i = 0; i < p->n; i++) {
        NEAR(at(dtype, gradient, i), true_gradient[i], tolerance);
        NEAR(at(dtype, hv, i), true_hv[i], tolerance);
    }
}

static void check_decoding(const sparse_problem *p, double tolerance) {
    const gdn_dtype dtype = p->variant.dtype;
    const size_t rows = p->plan.rows, labels = p->plan.classes;
    void *marginals = new_zeros(dtype, rows * labels);
    int32_t *best = new_bytes(rows * sizeof *best), path[LONGEST] = {};
    OK(gdn_model_predict(p->model, p->data, dtype, rows * labels, marginals));
    OK(gdn_model_classify(p->model, p->data, rows, best));

    double *true_marginals = new_zeros(GDN_F64, rows * labels);
    for (size_t s = 0; s < p->examples; s++) {
        const enumeration e = enumerate(p, s);
        const double best_score = path_score(&e, p->w, best + e.first);
        for (size_t i = 0; i < e.paths; i++) {
            path_at(&e, i, path);
            HOLDS(path_score(&e, p->w, path) <= best_score + tolerance);
            for (size_t t = 0; t < e.tokens; t++)
                true_marginals[(e.first + t) * labels + (size_t)path[t]] += e.probability[i];
        }
    }
    for (size_t i = 0; i < rows * labels; i++)
        NEAR(at(dtype, marginals, i), true_marginals[i], tolerance);
}

static const sparse_plan small_plans[] = {
    {.rows = 14, .columns = 9, .longest = 4, .classes = 2, .sequence = LONGEST, .seed = 1},
    {.rows = 14,
     .columns = 4,
     .longest = 6,
     .classes = 3,
     .sequence = LONGEST,
     .jumbled = true,
     .weighted = true,
     .seed = 2},
    {.rows = 9, .columns = 7, .longest = 3, .classes = 8, .sequence = 3, .ones = true, .seed = 3},
    {.rows = 6,
     .columns = 5,
     .longest = 3,
     .classes = 22,
     .sequence = 2,
     .jumbled = true,
     .seed = 4},
    {.rows = 4, .columns = 5, .longest = 2, .classes = 35, .sequence = 2, .seed = 5},
    {.rows = 7, .columns = 1, .longest = 0, .classes = 3, .sequence = LONGEST, .seed = 6},
};

/* The larger spreads make transitions too steep to take as plain exponentials. */
LOOP_TEST(a_crf_agrees_with_a_sum_over_all_paths, variant_count()) {
    const variant v = variant_at(_i);
    static const double spreads[] = {0, 1, 7, 80, 1000};
    for (size_t k = 0; k < COUNT(small_plans); k++)
        for (size_t s = 0; s < COUNT(spreads); s++) {
            const sparse_problem p = new_sparse_problem(v, "crf", small_plans[k], spreads[s]);
            check_derivatives(&p, 100 * v.epsilon * (1 + spreads[s]));
            check_decoding(&p, 100 * v.epsilon * (1 + spreads[s]));
            free_sparse_problem(&p);
        }
}

/* Changing label costs `barrier`. The first token favours label 0 by nearly that, and the second
 * favours label 1 by more: the likely path starts on a label that the first token alone rules out.
 */
LOOP_TEST(a_label_that_underflows_at_first_can_still_win, variant_count()) {
    const variant v = variant_at(_i);
    static const double barriers[] = {20, 34, 36, 120, 330, 340, 900};
    const sparse_plan plan = {
        .rows = 2, .columns = 2, .longest = 2, .classes = 2, .sequence = 2, .ones = true};
    sparse_problem p = new_sparse_problem(v, "crf", plan, 0);
    free_sparse_problem(&p);
    p.offsets = (int64_t[]){0, 1, 2};
    p.indices = (int32_t[]){0, 1};
    OK(gdn_dataset_create_csr(v.context, v.dtype, 2, 2, p.offsets, p.indices, nullptr, &p.data));
    OK(gdn_dataset_set_labels(p.data, 2, 2, p.labels));
    OK(gdn_dataset_set_sequences(p.data, 1, p.starts));
    OK(gdn_model_create(v.context, "crf", p.data, &p.model));
    OK(gdn_model_weights(p.model, v.dtype, p.n, &p.w));
    OK(gdn_model_objective(p.model, p.data, &p.objective));
    for (size_t b = 0; b < COUNT(barriers); b++) {
        const double barrier = barriers[b];
        const double w[] = {barrier - 1, 0, 0, barrier + 1, 0, -barrier, -barrier, 0};
        for (size_t i = 0; i < p.n; i++)
            put(v.dtype, p.w, i, w[i]);
        check_derivatives(&p, 10 * v.epsilon * barrier);
        check_decoding(&p, 10 * v.epsilon * barrier);
    }
    free_sparse_problem(&p);
}

static const sparse_plan long_plan = {.rows = 10000,
                                      .columns = 30,
                                      .longest = 3,
                                      .classes = 5,
                                      .sequence = 10000,
                                      .jumbled = true,
                                      .seed = 7};

/* log Z by the textbook recursion in logarithms. */
static double log_partition(const sparse_problem *p) {
    enum { LABELS = 5 };
    double before[LABELS], after[LABELS], log_z = 0;
    for (size_t t = 0; t < p->plan.rows; t++) {
        for (size_t j = 0; j < LABELS; j++) {
            double arriving = t ? -INFINITY : 0;
            for (size_t i = 0; t && i < LABELS; i++) {
                const double via =
                    before[i] + at(p->variant.dtype, p->w, (p->plan.columns + i) * LABELS + j);
                arriving = fmax(arriving, via) + log1p(exp(-fabs(arriving - via)));
            }
            after[j] = arriving + sparse_score(p, p->w, LABELS, t, j);
        }
        double total = -INFINITY;
        for (size_t j = 0; j < LABELS; j++)
            total = fmax(total, after[j]) + log1p(exp(-fabs(total - after[j])));
        for (size_t j = 0; j < LABELS; j++)
            before[j] = after[j] - total;
        log_z += total;
    }
    return log_z;
}

LOOP_TEST(ten_thousand_tokens_lose_no_accuracy, variant_count()) {
    const variant v = variant_at(_i), exact = {.dtype = GDN_F64};
    static const double spreads[] = {1, 150};
    for (size_t s = 0; s < COUNT(spreads); s++) {
        const sparse_problem p = new_sparse_problem(v, "crf", long_plan, spreads[s]);
        const enumeration whole = {&p, long_plan.classes, 0, long_plan.rows};
        double loss;
        OK(gdn_objective_evaluate(p.objective, 0, nullptr, 0, v.dtype, p.n, p.w, &loss, nullptr));
        NEAR(loss / (log_partition(&p) - path_score(&whole, p.w, p.labels)), 1,
             v.dtype == GDN_F32 ? 1e-6 : 1e-12);

        const size_t n = long_plan.rows * long_plan.classes;
        void *marginals = new_zeros(v.dtype, n);
        OK(gdn_model_predict(p.model, p.data, v.dtype, n, marginals));
        for (size_t i = 0; i < n; i += long_plan.classes) {
            double sum = 0;
            for (size_t j = 0; j < long_plan.classes; j++)
                sum += at(v.dtype, marginals, i + j);
            NEAR(sum, 1, 8 * v.epsilon);
        }
        if (v.dtype == GDN_F32) {
            const sparse_problem twin = new_sparse_problem(exact, "crf", long_plan, spreads[s]);
            check_sparse_twins(&p, &twin, 1e-4);
            free_sparse_problem(&twin);
        }
        free_sparse_problem(&p);
    }
}

TEST(a_crf_agrees_with_finite_differences) {
    const sparse_plan plan = {.rows = 400,
                              .columns = 20,
                              .longest = 5,
                              .classes = 7,
                              .sequence = 150,
                              .weighted = true,
                              .seed = 8};
    const sparse_problem p = new_sparse_problem((variant){.dtype = GDN_F64}, "crf", plan, 1);
    double error;
    OK(gdn_objective_check_gradient(p.objective, nullptr, GDN_F64, p.n, p.w, &error, nullptr));
    NEAR(error, 0, 1e-6);
    OK(gdn_objective_check_hv(p.objective, nullptr, GDN_F64, p.n, p.w, &error, nullptr));
    NEAR(error, 0, 1e-6);
    free_sparse_problem(&p);
}

LOOP_TEST(a_crf_answers_sparse_requests_and_gives_norms, variant_count()) {
    for (size_t k = 0; k < COUNT(small_plans); k++) {
        sparse_plan plan = small_plans[k];
        plan.rows = 30;
        plan.columns *= 5;
        const sparse_problem p = new_sparse_problem(variant_at(_i), "crf", plan, 1);
        check_sparse_requests(&p);
        check_sparse_norms(&p);
        free_sparse_problem(&p);
    }
}

TEST(a_crf_gives_the_same_answer_on_threads) {
    const sparse_plan plan = {
        .rows = 20000, .columns = 50, .longest = 6, .classes = 3, .sequence = 20, .seed = 9};
    const variant alone = {.dtype = GDN_F64};
    const variant shared = {.dtype = GDN_F64, .context = new_context("threads=3")};
    const sparse_problem p = new_sparse_problem(shared, "crf", plan, 1);
    const sparse_problem twin = new_sparse_problem(alone, "crf", plan, 1);
    check_sparse_twins(&p, &twin, 1e-13);
    free_sparse_problem(&p);
    free_sparse_problem(&twin);
}

LOOP_TEST(a_weight_that_is_not_a_number_shows_in_the_loss, variant_count()) {
    const variant v = variant_at(_i);
    const sparse_problem p = new_sparse_problem(v, "crf", small_plans[1], 1);
    int32_t *labels = new_bytes(p.plan.rows * sizeof *labels);
    for (size_t i = 0; i < p.n; i++) {
        double loss;
        put(v.dtype, p.w, i, NAN);
        OK(gdn_objective_evaluate(p.objective, 0, nullptr, 0, v.dtype, p.n, p.w, &loss, nullptr));
        HOLDS(isnan(loss));
        OK(gdn_model_classify(p.model, p.data, p.plan.rows, labels));
        for (size_t t = 0; t < p.plan.rows; t++)
            HOLDS(labels[t] >= 0 && labels[t] < 3);
        put(v.dtype, p.w, i, 0);
    }
    free_sparse_problem(&p);
}

TEST(a_crf_refuses_data_that_it_cannot_model) {
    gdn_dataset *data;
    gdn_model *model;
    gdn_objective *objective;
    const int64_t offsets[] = {0, 0, 0};
    OK(gdn_dataset_create_csr(nullptr, GDN_F64, 2, 1, offsets, nullptr, nullptr, &data));
    const double targets[] = {1, 2};
    OK(gdn_dataset_set_targets(data, GDN_F64, 2, 1, targets));
    FAILS(gdn_model_create(nullptr, "crf", data, &model), GDN_E_ARGUMENT, "needs labels");
    gdn_dataset_destroy(data);

    const int32_t labels[] = {0, 1};
    OK(gdn_dataset_create_csr(nullptr, GDN_F64, 2, 1, offsets, nullptr, nullptr, &data));
    OK(gdn_dataset_set_labels(data, 5000, 2, labels));
    FAILS(gdn_model_create(nullptr, "crf", data, &model), GDN_E_ARGUMENT, "up to 4096 labels");
    OK(gdn_dataset_set_labels(data, 2, 2, labels));
    OK(gdn_model_create(nullptr, "crf", data, &model));
    FAILS(gdn_model_objective(model, data, &objective), GDN_E_ARGUMENT, "sequences");
    gdn_model_destroy(model);
    gdn_dataset_destroy(data);
}
