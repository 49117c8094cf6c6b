#include "support/sparse_data.h"

#include "model/support.h"

typedef double (*loss_fn)(const sparse_problem *p, size_t row, size_t units, const double *z);

static double sign_of(const sparse_problem *p, size_t row, size_t units, size_t j) {
    return (size_t)p->labels[row] == (units == 1 ? 1 : j) ? 1 : -1;
}

static double squared(const sparse_problem *p, size_t row, size_t units, const double *z) {
    double sum = 0;
    for (size_t j = 0; j < units; j++)
        sum += pow(z[j] - at(p->variant.dtype, p->targets, row * units + j), 2) / 2;
    return sum;
}

static double huber(const sparse_problem *p, size_t row, size_t units, const double *z) {
    double sum = 0;
    for (size_t j = 0; j < units; j++) {
        const double error = fabs(z[j] - at(p->variant.dtype, p->targets, row * units + j));
        sum += error < 1 ? error * error / 2 : error - 0.5;
    }
    return sum;
}

static double hinge(const sparse_problem *p, size_t row, size_t units, const double *z) {
    double sum = 0;
    for (size_t j = 0; j < units; j++)
        sum += fmax(0, 1 - sign_of(p, row, units, j) * z[j]);
    return sum;
}

static double squared_hinge(const sparse_problem *p, size_t row, size_t units, const double *z) {
    double sum = 0;
    for (size_t j = 0; j < units; j++)
        sum += pow(fmax(0, 1 - sign_of(p, row, units, j) * z[j]), 2);
    return sum;
}

static double logistic(const sparse_problem *p, size_t row, size_t units, const double *z) {
    if (units == 1)
        return log1p(exp(-sign_of(p, row, 1, 0) * z[0]));
    double sum = 0;
    for (size_t j = 0; j < units; j++)
        sum += exp(z[j]);
    return log(sum) - z[p->labels[row]];
}

enum { MOST_UNITS = 37 };

static const struct {
    const char *spec;
    loss_fn loss;
    size_t classes, outputs;
} models[] = {
    {"logistic", logistic, 2},
    {"logistic bias=0", logistic, 2},
    {"logistic", logistic, 3},
    {"logistic", logistic, MOST_UNITS},
    {"linear", squared, 0, 1},
    {"linear bias=0", squared, 0, 16},
    {"linear loss=huber", huber, 0, 2},
    {"linear loss=hinge", hinge, 2},
    {"linear loss=squared_hinge", squared_hinge, 2},
    {"linear loss=squared_hinge", squared_hinge, 19},
};

/* Each model meets each of these layouts. */
enum { LAYOUTS = 4, CASES = COUNT(models) * LAYOUTS };

static sparse_problem new_case(variant v, size_t index) {
    const size_t m = index / LAYOUTS;
    const sparse_plan plan = {.rows = 37,
                              .columns = 40,
                              .longest = models[m].classes == 2 ? 35 : 9,
                              .classes = models[m].classes,
                              .outputs = models[m].outputs,
                              .jumbled = index & 1,
                              .ones = index & 2,
                              .weighted = index % 3 == 0,
                              .seed = index};
    return new_sparse_problem(v, models[m].spec, plan, 0.3);
}

static size_t outputs_of(const sparse_problem *p, size_t row, double *z) {
    const size_t units = p->plan.classes == 2 ? 1 : p->plan.classes + p->plan.outputs;
    const size_t bias = p->plan.columns * units;
    for (size_t j = 0; j < units; j++)
        z[j] = sparse_score(p, p->w, units, row, j) +
               (bias < p->n ? at(p->variant.dtype, p->w, bias + j) : 0);
    return units;
}

LOOP_TEST(csr_losses_agree_with_their_formulas, variant_count()) {
    const variant v = variant_at(_i);
    for (size_t c = 0; c < CASES; c++) {
        const sparse_problem p = new_case(v, c);
        double loss, expected = 0, z[MOST_UNITS] = {};
        for (size_t row = 0; row < p.examples; row++)
            expected += sparse_example_weight(&p, row) *
                        models[c / LAYOUTS].loss(&p, row, outputs_of(&p, row, z), z);
        OK(gdn_objective_evaluate(p.objective, 0, nullptr, 0, v.dtype, p.n, p.w, &loss, nullptr));
        NEAR(loss * (double)p.examples / expected, 1, 20 * v.epsilon);
        free_sparse_problem(&p);
    }
}

TEST(csr_derivatives_agree_with_finite_differences) {
    for (size_t c = 0; c < CASES; c++) {
        const sparse_problem p = new_case((variant){.dtype = GDN_F64}, c);
        double error;
        OK(gdn_objective_check_gradient(p.objective, nullptr, GDN_F64, p.n, p.w, &error, nullptr));
        NEAR(error, 0, 1e-6);
        OK(gdn_objective_check_hv(p.objective, nullptr, GDN_F64, p.n, p.w, &error, nullptr));
        NEAR(error, 0, 1e-6);
        free_sparse_problem(&p);
    }
}

LOOP_TEST(every_csr_variant_agrees_on_dense_and_sparse_requests, variant_count()) {
    const variant v = variant_at(_i);
    for (size_t c = 0; c < CASES; c++) {
        const sparse_problem p = new_case(v, c), twin = new_case((variant){.dtype = GDN_F64}, c);
        check_sparse_twins(&p, &twin, 50 * v.epsilon);
        check_sparse_requests(&p);
        check_sparse_norms(&p);
        free_sparse_problem(&p);
        free_sparse_problem(&twin);
    }
}

/* A class's probability is e^−loss with that class as the label. */
static double expected_prediction(const sparse_problem *p, loss_fn loss, size_t row, size_t j) {
    double z[MOST_UNITS] = {};
    const size_t units = outputs_of(p, row, z);
    if (loss != logistic)
        return p->plan.classes == 2 ? (j ? z[0] : -z[0]) : z[j];
    sparse_problem relabelled = *p;
    relabelled.labels = (int32_t[]){(int32_t)j};
    return exp(-logistic(&relabelled, 0, units, z));
}

LOOP_TEST(csr_predictions_agree_with_their_formulas, variant_count()) {
    const variant v = variant_at(_i);
    for (size_t c = 0; c < CASES; c++) {
        const sparse_problem p = new_case(v, c);
        const size_t outputs = p.plan.classes + p.plan.outputs, n = p.plan.rows * outputs;
        void *y = new_zeros(v.dtype, n);
        OK(gdn_model_predict(p.model, p.data, v.dtype, n, y));
        for (size_t i = 0; i < n; i++)
            NEAR(at(v.dtype, y, i),
                 expected_prediction(&p, models[c / LAYOUTS].loss, i / outputs, i % outputs),
                 50 * v.epsilon);
        free_sparse_problem(&p);
    }
}

/* So few different rows that each term recurs, and so does its rounding error. */
LOOP_TEST(a_long_float32_sum_keeps_its_accuracy_on_any_threads, 2) {
    const sparse_plan plan = {
        .rows = 150000, .columns = 3, .longest = 3, .classes = 3, .ones = true, .seed = 1};
    const variant v = {.dtype = GDN_F32, .context = new_context(_i ? "threads=2" : nullptr)};
    const sparse_problem p = new_sparse_problem(v, "logistic", plan, 0.5);
    const sparse_problem twin = new_sparse_problem((variant){GDN_F64}, "logistic", plan, 0.5);
    check_sparse_twins(&p, &twin, 3e-6);
    free_sparse_problem(&p);
    free_sparse_problem(&twin);
}

TEST(norms_from_threads_land_on_their_own_examples) {
    const sparse_plan plan = {
        .rows = 3000, .columns = 30, .longest = 30, .classes = 2, .jumbled = true, .seed = 2};
    const variant v = {GDN_F64, .context = new_context("threads=2"), .epsilon = 1e-15};
    const sparse_problem p = new_sparse_problem(v, "logistic", plan, 0.3);
    check_sparse_norms(&p);
    free_sparse_problem(&p);
}

TEST(rows_with_no_entries_at_all_are_a_batch_too) {
    const sparse_plan plan = {.rows = 5, .columns = 2, .longest = 0, .classes = 2};
    const variant v = {GDN_F64, .epsilon = 1e-15};
    for (int bias = 0; bias <= 1; bias++) {
        const sparse_problem p = new_sparse_problem(v, new_text("logistic bias=%d", bias), plan, 1);
        check_sparse_requests(&p);
        free_sparse_problem(&p);
    }
}

TEST(a_support_forgets_its_marks_before_they_wrap) {
    gdn_handle *scratch = gdn_scratch_create(nullptr);
    gdn_support support;
    OK(gdn_support_open(&support, scratch, 4, 4));
    support.base = UINT32_MAX - 10;
    for (int round = 0; round < 8; round++) {
        gdn_support_clear(&support);
        gdn_support_add(&support, 5, (int32_t[]){3, 1, 3, 0, 1});
        HOLDS(support.count == 3 && !memcmp(support.list, (uint32_t[]){3, 1, 0}, 12));
    }
    gdn_release(scratch);
}
