/* The inside of a context, and the parallel-for that runs on its threads. */
#ifndef GDN_BASE_CONTEXT_H
#define GDN_BASE_CONTEXT_H

#include "base/options.h"
#include "base/pool.h"

#include <gdn/context.h>

#include <stdatomic.h>

typedef enum { GDN_ISA_BASELINE = 1, GDN_ISA_AVX2, GDN_ISA_AVX512 } gdn_isa;

enum { GDN_MAX_THREADS = 256 };

/* What comes with a caller's callback. */
typedef struct {
    void *user;
    gdn_release_fn release;
} gdn_closure;

static inline void gdn_closure_release(gdn_closure closure) {
    if (closure.release)
        closure.release(closure.user);
}

struct gdn_context {
    atomic_size_t references;
    gdn_isa isa;

    gdn_allocate_fn allocate;
    gdn_deallocate_fn deallocate;
    gdn_closure allocator;

    size_t threads;
    gdn_pool *pool;
    gdn_parallel_for_fn parallel_for;
    gdn_closure scheduler;
    atomic_flag scheduler_busy;

    size_t rank, ranks;
    gdn_all_reduce_fn all_reduce;
    gdn_closure communicator;
    gdn_status shared_status; /* how their latest meeting ended; see ranks.h */
    char shared_message[GDN_MESSAGE_SIZE];
};

extern const gdn_family gdn_context_family;

/* These take a NULL context too. */
gdn_context *gdn_context_retain(gdn_context *context);
gdn_isa gdn_context_isa(const gdn_context *context);

static inline size_t gdn_context_threads(const gdn_context *context) {
    return context ? context->threads : 1;
}

/* Calls work(argument, index, worker) for each index below `count`. Each worker takes one run of
 * indices, the same from call to call, so that its data stays in its cache; no two calls with the
 * same `worker` overlap. Nested or contended, it all runs on the calling thread. If any fail, the
 * lowest index's status and message are the calling thread's. Never call it between
 * gdn_float_enter and gdn_float_leave: the caller's scheduler may run. */
typedef gdn_status (*gdn_work_fn)(void *argument, size_t index, size_t worker);
gdn_status gdn_parallel(gdn_context *context, size_t count, gdn_work_fn work, void *argument);

#endif
