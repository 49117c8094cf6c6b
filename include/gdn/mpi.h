/* Binds an MPI communicator to a context, for gdn_objective_join. MPI_Comm has no stable ABI, so
 * this adapter is compiled into your program, against your MPI; libgdn itself does not link one. */
#ifndef GDN_MPI_H
#define GDN_MPI_H

#include "context.h"

#include <limits.h>
#include <mpi.h>
#include <stdlib.h>

#ifdef __cplusplus
#define GDN_MPI_AS(type, value) static_cast<type>(value)
#else
#define GDN_MPI_AS(type, value) ((type)(value))
#endif

static inline gdn_status gdn_mpi_all_reduce(void *user, gdn_dtype dtype, size_t n, void *values) {
    const size_t most = INT_MAX / sizeof(double); /* MPI counts in int */
    const size_t size = dtype == GDN_F32 ? sizeof(float) : sizeof(double);
    for (size_t done = 0; done < n; done += most)
        if (MPI_Allreduce(MPI_IN_PLACE, GDN_MPI_AS(char *, values) + done * size,
                          GDN_MPI_AS(int, n - done < most ? n - done : most),
                          dtype == GDN_F32 ? MPI_FLOAT : MPI_DOUBLE, MPI_SUM,
                          *GDN_MPI_AS(MPI_Comm *, user)) != MPI_SUCCESS)
            return GDN_E_IO;
    return GDN_OK;
}

static inline void gdn_mpi_release(void *user) {
    int finalized = 1;
    MPI_Finalized(&finalized);
    if (!finalized)
        MPI_Comm_free(GDN_MPI_AS(MPI_Comm *, user));
    free(user);
}

/* Every rank of the communicator calls this, before it makes any handle from the context. gdn talks
 * on a duplicate, so its messages never meet yours, and only from the thread that calls it. If the
 * call fails on one rank it fails on all, and the context is then fit only to be destroyed. */
static inline gdn_status gdn_mpi_bind(gdn_context *context, MPI_Comm communicator) {
    MPI_Comm duplicate;
    int rank, ranks;
    if (MPI_Comm_dup(communicator, &duplicate) != MPI_SUCCESS)
        return gdn_context_agree(NULL, GDN_E_IO, "MPI could not duplicate the communicator");
    MPI_Comm_rank(duplicate, &rank);
    MPI_Comm_size(duplicate, &ranks);
    MPI_Comm *kept = GDN_MPI_AS(MPI_Comm *, malloc(sizeof(MPI_Comm)));
    gdn_status status = kept ? GDN_OK : gdn_context_agree(NULL, GDN_E_MEMORY, "out of memory");
    if (kept) {
        *kept = duplicate;
        status =
            gdn_context_set_all_reduce(context, GDN_MPI_AS(size_t, rank), GDN_MPI_AS(size_t, ranks),
                                       gdn_mpi_all_reduce, kept, gdn_mpi_release);
    }
    gdn_status worst = status;
    MPI_Allreduce(MPI_IN_PLACE, &worst, 1, MPI_INT32_T, MPI_MIN, duplicate);
    if (status == GDN_OK)
        return gdn_context_agree(NULL, worst, "another rank could not bind its context");
    MPI_Comm_free(&duplicate);
    free(kept);
    return status;
}

#undef GDN_MPI_AS

#endif
