/* A pool of threads that survives fork. */
#ifndef GDN_BASE_POOL_H
#define GDN_BASE_POOL_H

#include <gdn/context.h>

typedef struct gdn_pool gdn_pool;

/* `threads` counts the caller's, so one fewer are started. */
gdn_status gdn_pool_create(size_t threads, gdn_pool **out);
void gdn_pool_destroy(gdn_pool *pool);

/* Runs task(job, i) for each i below `count`, one on each thread, and 0 on the caller's. If the
 * pool is in use, it does nothing and returns false. */
bool gdn_pool_try_run(gdn_pool *pool, size_t count, gdn_task_fn task, void *job);

#endif
