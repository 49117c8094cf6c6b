/* The scenarios of tests/mpi/, with threads for ranks, so that the sanitizers see them. */
#include "mpi/scenarios.h"
#include "support/support.h"

#include <pthread.h>

enum { MOST_RANKS = 4 };

typedef struct {
    size_t rank, n;
    gdn_dtype dtype;
    const void *values;
} seat;

static seat seats[MOST_RANKS];
static size_t ranks;
static pthread_barrier_t barrier;
static void (*scenario)(binder);
static thread_local seat *own_seat;

static gdn_status add_up(void *user, gdn_dtype dtype, size_t n, void *values) {
    seat *own = user;
    *own = (seat){own->rank, n, dtype, values};
    pthread_barrier_wait(&barrier);
    double sums[1024] = {};
    for (size_t rank = 0; rank < ranks; rank++) {
        MUST(seats[rank].n == n && seats[rank].dtype == dtype && n <= COUNT(sums));
        for (size_t i = 0; i < n; i++)
            sums[i] += at(dtype, seats[rank].values, i);
    }
    pthread_barrier_wait(&barrier);
    for (size_t i = 0; i < n; i++)
        put(dtype, values, i, sums[i]);
    return GDN_OK;
}

static void bind(gdn_context *context) {
    DO(gdn_context_set_all_reduce(context, own_seat->rank, ranks, add_up, own_seat, nullptr));
}

static void *play(void *given) {
    own_seat = given;
    scenario(bind);
    return nullptr;
}

LOOP_TEST(ranks_on_threads_stay_in_step, 2 * COUNT(scenarios)) {
    scenario = scenarios[_i / 2];
    ranks = _i % 2 ? 3 : 1;
    pthread_barrier_init(&barrier, nullptr, (unsigned)ranks);
    pthread_t threads[MOST_RANKS];
    for (size_t rank = 0; rank < ranks; rank++) {
        seats[rank].rank = rank;
        HOLDS(pthread_create(&threads[rank], nullptr, play, &seats[rank]) == 0);
    }
    for (size_t rank = 0; rank < ranks; rank++)
        pthread_join(threads[rank], nullptr);
}

static gdn_status broken(void *user, gdn_dtype dtype, size_t n, void *values) {
    *(int *)user += dtype && n && values;
    return 9;
}

TEST(a_transport_that_fails_is_not_used_to_say_so) {
    int calls = 0;
    gdn_context *context = new_context(nullptr);
    OK(gdn_context_set_all_reduce(context, 0, 2, broken, &calls, nullptr));
    problem data;
    draw_problem(&data, context);
    gdn_objective *joined;
    FAILS(join_rows(context, &data, "logistic", &joined), GDN_E_CALLBACK, "all-reduce");
    HOLDS(!joined && calls == 1);
}

TEST(a_join_needs_a_context) {
    int unset;
    gdn_objective *joined = (void *)&unset;
    FAILS(gdn_objective_join(nullptr, nullptr, &joined), GDN_E_ARGUMENT, "context is NULL");
    HOLDS(!joined);
}
