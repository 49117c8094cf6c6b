/* A small problem that each rank builds whole, and also as its shard of a joined objective. */
#ifndef GDN_TESTS_MPI_PROBLEM_H
#define GDN_TESTS_MPI_PROBLEM_H

#include <gdn/gdn.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Ranks are processes or threads, so a failed test ends them all. */
#define MUST(claim) ((claim) ? (void)0 : lose(__LINE__, #claim))
#define DO(call) MUST((call) == GDN_OK)

[[noreturn]] static inline void lose(int line, const char *claim) {
    fprintf(stderr, "line %d: %s does not hold; last error: %s\n", line, claim, gdn_last_error());
    _Exit(EXIT_FAILURE);
}

enum { ROWS = 101, COLUMNS = 6, CLASSES = 3, MOST_WEIGHTS = 128 };

typedef struct {
    size_t rank, ranks;
    double x[ROWS][COLUMNS], weights[ROWS];
    int32_t labels[ROWS];
} problem;

static inline void draw_problem(problem *data, const gdn_context *context) {
    double rank, ranks;
    DO(gdn_context_get(context, "rank", &rank));
    DO(gdn_context_get(context, "ranks", &ranks));
    *data = (problem){(size_t)rank, (size_t)ranks};
    for (size_t row = 0; row < ROWS; row++) {
        data->labels[row] = (int32_t)(row * 7 % 11 % CLASSES);
        data->weights[row] = 1 + (double)row / 20; /* so shards differ in their mean weight */
        for (size_t j = 0; j < COLUMNS; j++)
            data->x[row][j] =
                2 * sin((double)(row * row + 31 * j)) + (j % CLASSES == (size_t)data->labels[row]);
    }
}

/* Shards grow with the rank, and the first of several has a single row. */
static inline size_t shard_start(const problem *data, size_t rank) {
    if (rank == 0 || rank == data->ranks)
        return rank ? ROWS : 0;
    return 1 + (ROWS - 1) * (rank - 1) * (rank - 1) / ((data->ranks - 1) * (data->ranks - 1));
}

/* Makes the call unless an earlier one has failed. */
#define THEN(status, call) ((status) = (status) == GDN_OK ? (call) : (status))

/* NULL if it fails. */
static inline gdn_objective *fit_rows(gdn_context *context, const problem *data, const char *spec,
                                      size_t first, size_t end) {
    gdn_dataset *rows;
    gdn_model *model = nullptr;
    gdn_objective *objective = nullptr;
    const size_t count = end - first;
    gdn_status status =
        gdn_dataset_create_dense(context, GDN_F64, count, COLUMNS, data->x[first], &rows);
    THEN(status, gdn_dataset_set_labels(rows, CLASSES, count, data->labels + first));
    THEN(status, gdn_dataset_set_example_weights(rows, GDN_F64, count, data->weights + first));
    THEN(status, gdn_model_create(context, spec, rows, &model));
    THEN(status, gdn_model_objective(model, rows, &objective));
    gdn_model_destroy(model);
    gdn_dataset_destroy(rows);
    return status == GDN_OK ? objective : nullptr;
}

static inline gdn_status join_rows(gdn_context *context, const problem *data, const char *spec,
                                   gdn_objective **out) {
    gdn_objective *shard = fit_rows(context, data, spec, shard_start(data, data->rank),
                                    shard_start(data, data->rank + 1));
    const gdn_status status = gdn_objective_join(context, shard, out);
    gdn_objective_destroy(shard);
    return status;
}

static inline size_t weights_of(const gdn_objective *objective) {
    double n;
    DO(gdn_objective_get(objective, "n", &n));
    MUST(n <= MOST_WEIGHTS);
    return (size_t)n;
}

#endif
