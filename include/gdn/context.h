/* A context holds the allocator, the threads and the all-reduce of the handles made from it.
 * Wherever one is taken, NULL means malloc and one thread. */
#ifndef GDN_CONTEXT_H
#define GDN_CONTEXT_H

#include "status.h"

typedef struct gdn_context gdn_context;

/* Spec: "threads=4" or "threads=auto". The threads start here, and again on first use in a forked
 * child. Handles on separate threads may share a context: one that finds the threads busy does its
 * work alone. */
GDN_API gdn_status gdn_context_create(const char *spec, gdn_context **out);
GDN_API void gdn_context_destroy(gdn_context *context);

/* Keys: threads, isa (1 baseline, 2 AVX2, 3 AVX-512), rank, ranks. `context` may be NULL. */
GDN_API gdn_status gdn_context_get(const gdn_context *context, const char *key, double *value);

/* Each setter below works once, and only while no handle uses the context. */

/* `allocate` returns memory aligned as malloc's is, or NULL. Both functions are called from any
 * thread that uses the context. */
typedef void *(*gdn_allocate_fn)(void *user, size_t size);
typedef void (*gdn_deallocate_fn)(void *user, void *block);
GDN_API gdn_status gdn_context_set_allocator(gdn_context *context, gdn_allocate_fn allocate,
                                             gdn_deallocate_fn deallocate, void *user,
                                             gdn_release_fn release);

/* Runs the library's work on the caller's threads. `parallel_for` calls task(job, i) once for each
 * i < count, in any order and on any threads, and returns when all have. count <= workers. */
typedef void (*gdn_task_fn)(void *job, size_t index);
typedef gdn_status (*gdn_parallel_for_fn)(void *user, size_t count, gdn_task_fn task, void *job);
GDN_API gdn_status gdn_context_set_parallel_for(gdn_context *context, size_t workers,
                                                gdn_parallel_for_fn parallel_for, void *user,
                                                gdn_release_fn release);

/* Joins processes. `all_reduce` replaces `values` with their sum over all ranks, the same bits on
 * each. gdn/mpi.h supplies one. */
typedef gdn_status (*gdn_all_reduce_fn)(void *user, gdn_dtype dtype, size_t n, void *values);
GDN_API gdn_status gdn_context_set_all_reduce(gdn_context *context, size_t rank, size_t ranks,
                                              gdn_all_reduce_fn all_reduce, void *user,
                                              gdn_release_fn release);

/* Every rank brings the status of work that it did alone, such as reading its shard. If any failed,
 * all get the lowest such rank's status, with its `message`, or if that is NULL its
 * gdn_last_error(). A rank that has failed need not wait its turn: its call ends whichever
 * collective call the others make next, and their own gdn_context_agree then just passes that
 * failure on. */
GDN_API gdn_status gdn_context_agree(gdn_context *context, gdn_status status, const char *message);

#endif
