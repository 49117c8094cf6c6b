/* link: -lmpi */
/* usage: mpirun -n RANKS ranks_cost BATCH
 *
 * The seconds that a step of Adam takes on a 784-256-128-10 network whose examples are sharded over
 * the ranks, and the loss that the run reaches. */
#include "../../examples/example.h"

#include <gdn/mpi.h>

enum { ROWS = 8192, COLUMNS = 784, CLASSES = 10, EPOCHS = 6 };

static float x[ROWS][COLUMNS];
static int32_t labels[ROWS];

static gdn_objective *join_rows(gdn_context *context, size_t first, size_t rows) {
    gdn_dataset *data;
    gdn_model *model;
    gdn_objective *shard, *all;
    CHECK(gdn_dataset_create_dense(context, GDN_F32, rows, COLUMNS, x[first], &data));
    CHECK(gdn_dataset_set_labels(data, CLASSES, rows, labels + first));
    CHECK(gdn_model_create(context, "mlp hidden=256,128", data, &model));
    CHECK(gdn_model_objective(model, data, &shard));
    CHECK(gdn_objective_join(context, shard, &all));
    return all;
}

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    EXPECT(count == 2);
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    uint64_t state = 1;
    for (size_t row = 0; row < ROWS; row++) {
        labels[row] = (int32_t)(row % CLASSES);
        for (size_t j = 0; j < COLUMNS; j++)
            x[row][j] = (float)(uniform(&state) - 0.5 + 0.02 * (j % CLASSES == row % CLASSES));
    }
    gdn_context *context;
    CHECK(gdn_context_create(nullptr, &context));
    CHECK(gdn_mpi_bind(context, MPI_COMM_WORLD));
    const size_t rows = ROWS / (size_t)ranks;
    gdn_objective *all = join_rows(context, (size_t)rank * rows, rows);
    gdn_trainer *trainer;
    CHECK(gdn_trainer_create(context, nullptr, "adam lr=1e-4", all, &trainer));
    const double batch = strtod(arguments[1], nullptr);
    CHECK(gdn_trainer_set(trainer, "batch", batch));

    double best = HUGE_VAL, loss;
    for (int epoch = 1; epoch <= EPOCHS; epoch++) {
        CHECK(gdn_trainer_set(trainer, "epochs", epoch));
        const double began = MPI_Wtime();
        CHECK(gdn_trainer_run(trainer, nullptr, nullptr, nullptr));
        best = fmin(best, (MPI_Wtime() - began) * batch / ROWS);
    }
    CHECK(gdn_trainer_get(trainer, "loss", &loss));
    if (rank == 0)
        printf("seconds %.9g\nloss %.9g\n", best, loss);
    MPI_Finalize();
}
