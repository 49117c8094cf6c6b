/* The parallel-for: deals indices out to workers, and brings a worker's error home. */
#include "base/context.h"

#include <pthread.h>
#include <string.h>

typedef struct {
    size_t count, workers;
    gdn_work_fn work;
    void *argument;

    pthread_mutex_t lock; /* guards what follows */
    size_t failed_worker;
    gdn_status status;
    char message[GDN_MESSAGE_SIZE];
} parallel_job;

static void run_share(void *opaque, size_t worker) {
    parallel_job *job = opaque;
    const size_t end = job->count * (worker + 1) / job->workers;
    gdn_status status = GDN_OK;
    for (size_t i = job->count * worker / job->workers; i < end && status == GDN_OK; i++)
        status = job->work(job->argument, i, worker);
    if (status == GDN_OK)
        return;
    pthread_mutex_lock(&job->lock);
    if (job->status == GDN_OK || worker < job->failed_worker) {
        job->failed_worker = worker;
        job->status = status;
        memcpy(job->message, gdn_last_error(), GDN_MESSAGE_SIZE);
    }
    pthread_mutex_unlock(&job->lock);
}

gdn_status gdn_parallel(gdn_context *context, size_t count, gdn_work_fn work, void *argument) {
    const size_t threads = gdn_context_threads(context);
    const size_t workers = count < threads ? count : threads;
    if (workers > 1) {
        parallel_job job = {count, workers, work, argument, .lock = PTHREAD_MUTEX_INITIALIZER};
        bool ran = context->pool && gdn_pool_try_run(context->pool, workers, run_share, &job);
        if (context->parallel_for && !atomic_flag_test_and_set(&context->scheduler_busy)) {
            const gdn_status returned =
                context->parallel_for(context->scheduler.user, workers, run_share, &job);
            atomic_flag_clear(&context->scheduler_busy);
            GDN_TRY(gdn_check_callback("parallel-for", returned));
            ran = true;
        }
        if (ran)
            return job.status == GDN_OK ? GDN_OK : GDN_FAIL(job.status, "%s", job.message);
    }
    for (size_t i = 0; i < count; i++)
        GDN_TRY(work(argument, i, 0));
    return GDN_OK;
}
