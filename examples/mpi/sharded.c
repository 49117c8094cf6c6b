/* Logistic regression on data that no one process holds. Each rank makes up a shard of its own
 * size, and together they train and measure the noise as one process would.
 *
 *     mpicc sharded.c $(pkg-config --cflags --libs gdn) -lm && mpirun -n 4 ./a.out */
#include "../example.h"

#include <gdn/mpi.h>

enum { COLUMNS = 20, N = COLUMNS + 1, MOST_ROWS = 2000 };

static float x[MOST_ROWS][COLUMNS];
static int32_t labels[MOST_ROWS];

static gdn_objective *make_shard(gdn_context *context, int rank) {
    const size_t rows = MOST_ROWS / (size_t)(rank % 4 + 1);
    uint64_t state = (uint64_t)rank + 1;
    for (size_t row = 0; row < rows; row++) {
        for (size_t j = 0; j < COLUMNS; j++)
            x[row][j] = (float)normal(&state);
        labels[row] = uniform(&state) < 1 / (1 + expf(x[row][1] - 2 * x[row][0]));
    }
    gdn_dataset *data;
    gdn_model *model;
    gdn_objective *shard;
    CHECK(gdn_dataset_create_dense(context, GDN_F32, rows, COLUMNS, x, &data));
    CHECK(gdn_dataset_set_labels(data, 2, rows, labels));
    CHECK(gdn_model_create(context, "logistic", data, &model));
    CHECK(gdn_model_objective(model, data, &shard));
    gdn_model_destroy(model);
    gdn_dataset_destroy(data);
    return shard;
}

int main(int count, char **arguments) {
    int rank;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    gdn_context *context;
    CHECK(gdn_context_create(nullptr, &context));
    CHECK(gdn_mpi_bind(context, MPI_COMM_WORLD));
    gdn_objective *shard = make_shard(context, rank), *all;
    CHECK(gdn_objective_join(context, shard, &all));

    gdn_trainer *trainer;
    gdn_survey *survey;
    float w[N];
    double examples, sigma2;
    CHECK(gdn_trainer_create(context, nullptr, "lbfgs", all, &trainer));
    CHECK(gdn_trainer_run(trainer, nullptr, nullptr, nullptr));
    CHECK(gdn_trainer_result(trainer, GDN_F32, N, w));
    CHECK(gdn_survey_create(all, nullptr, GDN_F32, N, w, &survey));
    CHECK(gdn_survey_get(survey, "examples", &examples));
    CHECK(gdn_survey_get(survey, "sigma2", &sigma2));
    if (rank == 0)
        printf("%.0f examples: w = (%.2f, %.2f, ...), sigma2 = %.2f\n", examples, w[0], w[1],
               sigma2);
    EXPECT(fabsf(w[0] - 2) < 0.3F && fabsf(w[1] + 1) < 0.3F);

    gdn_survey_destroy(survey);
    gdn_trainer_destroy(trainer);
    gdn_objective_destroy(all);
    gdn_objective_destroy(shard);
    gdn_context_destroy(context);
    MPI_Finalize();
}
