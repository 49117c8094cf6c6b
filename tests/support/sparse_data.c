#include "support/sparse_data.h"

#include "objective/objective.h"

static size_t below(size_t limit, uint64_t *state) {
    return (size_t)(next_uniform(state) * (double)limit);
}

/* Values that float32 holds exactly, so that twins in the two precisions are the same problem. */
static void *new_draws(gdn_dtype dtype, size_t n, double spread, uint64_t *state) {
    void *x = new_zeros(dtype, n);
    for (size_t i = 0; i < n; i++)
        put(dtype, x, i, (float)(spread * next_normal(state)));
    return x;
}

static void draw_rows(sparse_problem *p, uint64_t *state) {
    const sparse_plan plan = p->plan;
    p->offsets = new_bytes((plan.rows + 1) * sizeof *p->offsets);
    p->offsets[0] = 0;
    for (size_t r = 0; r < plan.rows; r++)
        p->offsets[r + 1] = p->offsets[r] + (int64_t)below(plan.longest + 1, state);
    const size_t entries = (size_t)p->offsets[plan.rows];
    p->indices = entries ? new_bytes(entries * sizeof *p->indices) : nullptr;
    for (size_t r = 0; p->indices && r < plan.rows; r++) {
        const size_t count = (size_t)(p->offsets[r + 1] - p->offsets[r]);
        for (size_t k = 0; k < count; k++) {
            const size_t band = plan.columns / count;
            p->indices[p->offsets[r] + (int64_t)k] =
                (int32_t)(plan.jumbled ? below(plan.columns, state)
                                       : k * band + below(band, state));
        }
    }
    p->values = plan.ones || !entries ? nullptr : new_draws(p->variant.dtype, entries, 1, state);
    OK(gdn_dataset_create_csr(p->variant.context, p->variant.dtype, plan.rows, plan.columns,
                              p->offsets, p->indices, p->values, &p->data));
}

static void draw_sequences(sparse_problem *p, uint64_t *state) {
    const sparse_plan plan = p->plan;
    p->starts = new_bytes((plan.rows + 1) * sizeof *p->starts);
    p->starts[0] = 0;
    p->examples = 0;
    for (size_t end = 0; end < plan.rows;) {
        end += plan.sequence == plan.rows ? plan.rows : 1 + below(plan.sequence, state);
        p->starts[++p->examples] = (int64_t)gdn_min_size(end, plan.rows);
    }
    OK(gdn_dataset_set_sequences(p->data, p->examples, p->starts));
}

static void draw_outputs(sparse_problem *p, uint64_t *state) {
    const sparse_plan plan = p->plan;
    const gdn_dtype dtype = p->variant.dtype;
    if (plan.classes) {
        p->labels = new_bytes(plan.rows * sizeof *p->labels);
        for (size_t r = 0; r < plan.rows; r++)
            p->labels[r] = (int32_t)below(plan.classes, state);
        OK(gdn_dataset_set_labels(p->data, plan.classes, plan.rows, p->labels));
    } else {
        p->targets = new_draws(dtype, plan.rows * plan.outputs, 1, state);
        OK(gdn_dataset_set_targets(p->data, dtype, plan.rows, plan.outputs, p->targets));
    }
    if (plan.weighted) {
        p->weights = new_zeros(dtype, p->examples);
        for (size_t i = 0; i < p->examples; i++)
            put(dtype, p->weights, i, (double)((i + 1) % 4));
        OK(gdn_dataset_set_example_weights(p->data, dtype, p->examples, p->weights));
    }
}

sparse_problem new_sparse_problem(variant v, const char *spec, sparse_plan plan, double spread) {
    sparse_problem p = {.plan = plan, .variant = v, .examples = plan.rows};
    uint64_t state = plan.seed;
    draw_rows(&p, &state);
    if (plan.sequence)
        draw_sequences(&p, &state);
    draw_outputs(&p, &state);
    OK(gdn_model_create(v.context, spec, p.data, &p.model));
    p.n = (size_t)GET(model, p.model, "n");
    OK(gdn_model_weights(p.model, v.dtype, p.n, &p.w));
    memcpy(p.w, new_draws(v.dtype, p.n, spread, &state), p.n * gdn_dtype_size(v.dtype));
    OK(gdn_model_objective(p.model, p.data, &p.objective));
    return p;
}

void free_sparse_problem(const sparse_problem *problem) {
    gdn_objective_destroy(problem->objective);
    gdn_model_destroy(problem->model);
    gdn_dataset_destroy(problem->data);
}

double sparse_score(const sparse_problem *problem, const void *w, size_t width, size_t row,
                    size_t unit) {
    const gdn_dtype dtype = problem->variant.dtype;
    double score = 0;
    for (size_t k = (size_t)problem->offsets[row]; k < (size_t)problem->offsets[row + 1]; k++)
        score += (problem->values ? at(dtype, problem->values, k) : 1) *
                 at(dtype, w, (size_t)problem->indices[k] * width + unit);
    return score;
}

double sparse_example_weight(const sparse_problem *problem, size_t example) {
    if (!problem->weights)
        return 1;
    double sum = 0;
    for (size_t i = 0; i < problem->examples; i++)
        sum += at(problem->variant.dtype, problem->weights, i);
    return at(problem->variant.dtype, problem->weights, example) * (double)problem->examples / sum;
}

static void check_support(const sparse_problem *p, const gdn_request *request) {
    const size_t rows = p->n / p->objective->width;
    char *wanted = new_bytes(rows);
    for (size_t row = 0; row < rows; row++)
        wanted[row] = (char)(row >= p->plan.columns);
    for (size_t i = 0; i < request->count; i++) {
        const size_t e = gdn_row_of(request, i);
        const int64_t end = p->offsets[p->starts ? (size_t)p->starts[e + 1] : e + 1];
        for (int64_t k = p->offsets[p->starts ? (size_t)p->starts[e] : e]; k < end; k++)
            wanted[p->indices[k]] = 1;
    }
    for (size_t s = 0; s < request->support_count; s++)
        HOLDS(wanted[request->support[s]]-- == 1);
    HOLDS(!memchr(wanted, 1, rows));
}

/* The rows of `dense` that the request's support lists. */
static void *gather(const sparse_problem *p, const gdn_request *request, const void *dense) {
    const size_t bytes = p->objective->width * gdn_dtype_size(p->variant.dtype);
    char *compact = new_bytes(gdn_max_size(1, request->support_count * bytes));
    for (size_t s = 0; s < request->support_count; s++)
        memcpy(compact + s * bytes, (const char *)dense + request->support[s] * bytes, bytes);
    return compact;
}

static void check_batch(const sparse_problem *p, gdn_evaluator *evaluator, gdn_request batch) {
    const gdn_dtype dtype = p->variant.dtype;
    gdn_request dense = batch, sparse = batch;
    dense.w = p->w;
    dense.v = new_normal(dtype, p->n, 5);
    dense.gradient = new_normal(dtype, p->n, 6);
    dense.hv = new_normal(dtype, p->n, 7);
    dense.norms = new_zeros(GDN_F64, batch.count);

    gdn_find_support(evaluator, &sparse);
    check_support(p, &sparse);
    sparse.w = gather(p, &sparse, dense.w);
    sparse.v = gather(p, &sparse, dense.v);
    sparse.gradient = gather(p, &sparse, dense.gradient);
    sparse.hv = gather(p, &sparse, dense.hv);
    sparse.norms = new_zeros(GDN_F64, batch.count);
    OK(gdn_evaluate(evaluator, &sparse));
    OK(gdn_evaluate(evaluator, &dense));

    const size_t n = sparse.support_count * p->objective->width;
    const double tolerance = 1000 * p->variant.epsilon;
    NEAR(sparse.loss, dense.loss, tolerance);
    NEAR(largest_gap(dtype, n, sparse.gradient, gather(p, &sparse, dense.gradient)), 0, tolerance);
    NEAR(largest_gap(dtype, n, sparse.hv, gather(p, &sparse, dense.hv)), 0, tolerance);
    for (size_t i = 0; i < batch.count; i++)
        NEAR(sparse.norms[i], dense.norms[i], tolerance * (1 + dense.norms[i]));
}

void check_sparse_requests(const sparse_problem *problem) {
    enum { MOST = 19, UPCOMING = 10 };
    gdn_evaluator *evaluator;
    OK(gdn_evaluator_create(problem->objective, GDN_HV | GDN_NORMS | GDN_SPARSE, MOST, &evaluator));
    uint64_t state = 3;
    static const size_t counts[] = {1, 2, 1, MOST, 1};
    for (size_t c = 0; c < COUNT(counts); c++) {
        size_t *rows = new_bytes((counts[c] + UPCOMING) * sizeof *rows);
        for (size_t i = 0; i < counts[c] + UPCOMING; i++)
            rows[i] = below(problem->examples, &state);
        check_batch(problem, evaluator,
                    (gdn_request){.rows = rows, .count = counts[c], .upcoming = UPCOMING});
    }
    check_batch(problem, evaluator, (gdn_request){.first = problem->examples - 2, .count = 2});
    gdn_release(evaluator);
}

void check_sparse_norms(const sparse_problem *problem) {
    const gdn_dtype dtype = problem->variant.dtype;
    gdn_evaluator *evaluator;
    OK(gdn_evaluator_create(problem->objective, GDN_NORMS, problem->examples, &evaluator));
    void *gradient = new_zeros(dtype, problem->n);
    gdn_request request = gdn_full_request(problem->objective, problem->w, gradient);
    request.norms = new_zeros(GDN_F64, problem->examples);
    OK(gdn_evaluate(evaluator, &request));
    for (size_t i = 0; i < problem->examples; i++) {
        double loss, norm2 = 0;
        OK(gdn_objective_evaluate(problem->objective, 1, &i, 0, dtype, problem->n, problem->w,
                                  &loss, gradient));
        for (size_t k = 0; k < problem->n; k++)
            norm2 += pow(at(dtype, gradient, k), 2);
        NEAR(request.norms[i], norm2, 100 * problem->variant.epsilon * (1 + norm2));
    }
    gdn_release(evaluator);
}

typedef struct {
    double loss;
    void *gradient, *hv;
} answer;

static answer answer_of(const sparse_problem *p) {
    const gdn_dtype dtype = p->variant.dtype;
    uint64_t state = 11;
    answer a = {0, new_zeros(dtype, p->n), new_zeros(dtype, p->n)};
    OK(gdn_objective_hv(p->objective, 0, nullptr, 0, GDN_CURVATURE_DEFAULT, dtype, p->n, p->w,
                        new_draws(dtype, p->n, 1, &state), &a.loss, a.gradient, a.hv));
    return a;
}

static void check_close(const sparse_problem *p, const void *x, const sparse_problem *other,
                        const void *y, double tolerance) {
    double size = 1;
    for (size_t i = 0; i < p->n; i++)
        size = fmax(size, fabs(at(other->variant.dtype, y, i)));
    for (size_t i = 0; i < p->n; i++)
        NEAR(at(p->variant.dtype, x, i), at(other->variant.dtype, y, i), tolerance * size);
}

void check_sparse_twins(const sparse_problem *problem, const sparse_problem *other,
                        double tolerance) {
    const answer a = answer_of(problem), b = answer_of(other);
    NEAR(a.loss, b.loss, tolerance * (1 + b.loss));
    check_close(problem, a.gradient, other, b.gradient, tolerance);
    check_close(problem, a.hv, other, b.hv, tolerance);
}
