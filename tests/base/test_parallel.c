/* The pool, and the caller's own parallel-for. */
#include "base/context.h"
#include "support/support.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST = 50 };

typedef struct {
    int runs[MOST];
    size_t worker[MOST];
    pthread_t thread[MOST];
} record;

static gdn_status note(void *argument, size_t index, size_t worker) {
    record *seen = argument;
    seen->runs[index]++;
    seen->worker[index] = worker;
    seen->thread[index] = pthread_self();
    return GDN_OK;
}

/* Checks that each index runs once, and gives the number of threads that took part. */
static size_t threads_used(gdn_context *context, size_t count) {
    record seen = {};
    OK(gdn_parallel(context, count, note, &seen));
    size_t threads = count > 0;
    for (size_t i = 0; i < MOST; i++)
        HOLDS(seen.runs[i] == (i < count) && seen.worker[i] < gdn_context_threads(context));
    for (size_t i = 1; i < count; i++) {
        HOLDS(seen.worker[i] >= seen.worker[i - 1]);
        threads += !pthread_equal(seen.thread[i], seen.thread[i - 1]);
    }
    return threads;
}

TEST(each_index_runs_once_and_every_thread_takes_a_share) {
    gdn_context *context = new_context("threads=3");
    for (size_t count = 0; count <= 10; count++) {
        HOLDS(threads_used(context, count) == (count < 3 ? count : 3));
        HOLDS(threads_used(nullptr, count) == (count > 0));
    }
    usleep(50000); /* the workers go to sleep */
    HOLDS(threads_used(context, MOST) == 3);
}

static gdn_status nest(void *context, size_t, size_t) {
    return threads_used(context, MOST) == 1 ? GDN_OK : GDN_FAIL(GDN_E_STATE, "it was not inline");
}

TEST(a_nested_call_runs_inline) {
    gdn_context *context = new_context("threads=3");
    OK(gdn_parallel(context, 3, nest, context));
}

static void *contend(void *context) {
    for (int round = 0; round < 20; round++)
        threads_used(context, MOST);
    return nullptr;
}

TEST(threads_that_share_a_pool_all_finish) {
    gdn_context *context = new_context("threads=2");
    pthread_t threads[3];
    for (size_t i = 0; i < COUNT(threads); i++)
        HOLDS(pthread_create(&threads[i], nullptr, contend, context) == 0);
    for (size_t i = 0; i < COUNT(threads); i++)
        pthread_join(threads[i], nullptr);
}

static gdn_status fail_from_five(void *, size_t index, size_t) {
    return index < 5 ? GDN_OK : GDN_FAIL(index == 5 ? GDN_E_IO : GDN_E_STATE, "index %zu", index);
}

LOOP_TEST(the_lowest_failure_reaches_the_caller, 4) {
    gdn_context *context = new_context(new_text("threads=%d", _i + 1));
    FAILS(gdn_parallel(context, 10, fail_from_five, nullptr), GDN_E_IO, "index 5");
    HOLDS(threads_used(context, MOST) == (size_t)_i + 1);
}

static void *fail_elsewhere(void *unused) {
    ck_assert_str_eq(gdn_last_error(), "");
    gdn_set_message("theirs");
    return unused;
}

TEST(each_thread_has_its_own_message) {
    gdn_set_message("ours");
    pthread_t thread;
    HOLDS(pthread_create(&thread, nullptr, fail_elsewhere, nullptr) == 0);
    pthread_join(thread, nullptr);
    ck_assert_str_eq(gdn_last_error(), "ours");
}

LOOP_TEST(a_pool_can_be_used_or_just_destroyed_after_fork, 2) {
    gdn_context *context = new_context("threads=3");
    HOLDS(threads_used(context, MOST) == 3);
    const pid_t child = fork();
    if (child == 0) {
        const bool right = _i == 0 || threads_used(context, MOST) == 3;
        gdn_context_destroy(context);
        _exit(!right);
    }
    int status;
    HOLDS(waitpid(child, &status, 0) == child && status == 0);
    HOLDS(threads_used(context, MOST) == 3);
}

typedef struct {
    int calls;
    gdn_status answer;
} scheduler;

static gdn_status run_backwards(void *user, size_t count, gdn_task_fn task, void *job) {
    scheduler *self = user;
    self->calls++;
    HOLDS(count <= 4);
    while (self->answer == GDN_OK && count-- > 0)
        task(job, count);
    return self->answer;
}

TEST(the_callers_parallel_for_runs_the_work_and_is_never_nested) {
    scheduler own = {};
    gdn_context *context = new_context(nullptr);
    FAILS(gdn_context_set_parallel_for(context, 0, run_backwards, &own, nullptr), GDN_E_ARGUMENT,
          "workers is 0");
    FAILS(gdn_context_set_parallel_for(new_context("threads=2"), 4, run_backwards, &own, nullptr),
          GDN_E_STATE, "already has its threads");
    OK(gdn_context_set_parallel_for(context, 4, run_backwards, &own, nullptr));
    HOLDS(GET(context, context, "threads") == 4);
    OK(gdn_parallel(context, 9, nest, context));
    HOLDS(own.calls == 1);
    own.answer = 7;
    FAILS(gdn_parallel(context, 9, nest, context), GDN_E_CALLBACK, "returned 7");
    own.answer = GDN_OK;
    FAILS(gdn_parallel(context, 10, fail_from_five, nullptr), GDN_E_IO, "index 5");
    HOLDS(own.calls == 3);
}
