/* A training step forks and joins several times in well under a millisecond, so a waiting thread
 * spins briefly before it sleeps.
 *
 * A forked child has the pool's memory but not its threads. The pool notices by the process ID and
 * starts new ones, which needs no process-wide pthread_atfork handler. */
#include "base/pool.h"

#include "base/error.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { SPINS = 16384, SPINS_PER_YIELD = 512 };

typedef struct {
    gdn_pool *pool;
    pthread_t thread;
    size_t index;
    atomic_size_t assigned; /* 1 from when a task is handed over until it is done */
    char apart[128];        /* keeps each flag on a cache line of its own */
} worker;

struct gdn_pool {
    size_t threads, started; /* both count the caller's */
    pid_t process;           /* where the threads run */
    atomic_int user;         /* the process that is using the pool, or 0 */

    gdn_task_fn task; /* NULL tells a worker to end */
    void *job;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    atomic_size_t sleepers;
    worker workers[]; /* entry 0 stands for the caller */
};

static void relax() {
#ifdef __x86_64__
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static void await(gdn_pool *pool, const atomic_size_t *flag, size_t wanted) {
    for (int spin = 1; spin <= SPINS; spin++) {
        if (atomic_load(flag) == wanted)
            return;
        if (spin % SPINS_PER_YIELD)
            relax();
        else
            sched_yield(); /* the thread that we wait for may need this CPU */
    }
    pthread_mutex_lock(&pool->lock);
    atomic_fetch_add(&pool->sleepers, 1);
    while (atomic_load(flag) != wanted)
        pthread_cond_wait(&pool->changed, &pool->lock);
    atomic_fetch_sub(&pool->sleepers, 1);
    pthread_mutex_unlock(&pool->lock);
}

static void wake_sleepers(gdn_pool *pool) {
    if (atomic_load(&pool->sleepers) == 0)
        return;
    pthread_mutex_lock(&pool->lock);
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
}

static void *serve(void *opaque) {
    worker *self = opaque;
    gdn_pool *pool = self->pool;
    for (;;) {
        await(pool, &self->assigned, 1);
        if (!pool->task)
            return nullptr;
        pool->task(pool->job, self->index);
        atomic_store(&self->assigned, 0);
        wake_sleepers(pool);
    }
}

/* Starts as many workers as it can. They block all signals, which are the host's business. */
static void start(gdn_pool *pool) {
    pool->process = getpid();
    pool->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    pool->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    atomic_store(&pool->sleepers, 0);
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    for (pool->started = 1; pool->started < pool->threads; pool->started++) {
        worker *next = &pool->workers[pool->started];
        *next = (worker){.pool = pool, .index = pool->started};
        if (pthread_create(&next->thread, nullptr, serve, next) != 0)
            break;
    }
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

static void assign(gdn_pool *pool, size_t count, gdn_task_fn task, void *job) {
    pool->task = task;
    pool->job = job;
    for (size_t i = 1; i < count; i++)
        atomic_store(&pool->workers[i].assigned, 1);
    wake_sleepers(pool);
}

gdn_status gdn_pool_create(size_t threads, gdn_pool **out) {
    gdn_pool *pool = calloc(1, sizeof *pool + threads * sizeof(worker));
    if (!pool)
        return GDN_FAIL(GDN_E_MEMORY, "out of memory for a pool of %zu threads", threads);
    pool->threads = threads;
    start(pool);
    if (pool->started < threads) {
        gdn_pool_destroy(pool);
        return GDN_FAIL(GDN_E_MEMORY, "the system would not start %zu threads", threads);
    }
    *out = pool;
    return GDN_OK;
}

void gdn_pool_destroy(gdn_pool *pool) {
    if (pool && pool->process == getpid()) {
        assign(pool, pool->started, nullptr, nullptr);
        for (size_t i = 1; i < pool->started; i++)
            pthread_join(pool->workers[i].thread, nullptr);
    }
    free(pool);
}

bool gdn_pool_try_run(gdn_pool *pool, size_t count, gdn_task_fn task, void *job) {
    /* A mark left by another process is from before a fork, and counts for nothing. */
    const pid_t process = getpid();
    if (atomic_exchange(&pool->user, process) == process)
        return false;
    if (pool->process != process)
        start(pool);
    const bool enough = count <= pool->started;
    if (enough) {
        assign(pool, count, task, job);
        task(job, 0);
        for (size_t i = 1; i < count; i++)
            await(pool, &pool->workers[i].assigned, 0);
    }
    atomic_store(&pool->user, 0);
    return enough;
}
