/* The scenarios on MPI's ranks. `make test-mpi` runs this on 1, 2 and 4. */
#include "mpi/scenarios.h"

#include <gdn/mpi.h>

static void bind(gdn_context *context) {
    DO(gdn_mpi_bind(context, MPI_COMM_WORLD));
}

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
        scenarios[i](bind);

    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    gdn_context *context;
    DO(gdn_context_create(nullptr, &context));
    MUST(gdn_mpi_bind(rank == 0 ? nullptr : context, MPI_COMM_WORLD) == GDN_E_ARGUMENT);
    MPI_Finalize();
    gdn_context_destroy(context); /* after MPI has ended, as a garbage collector might */
}
