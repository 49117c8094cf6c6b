/* link: -pthread */
/* usage: step_cost flat|arrays|sparse|stream SPEC REGULARIZER BITS N THREADS
 *
 * The seconds that a step takes, called from C on arrays as NumPy gives them to the peers:
 * from malloc, and from 4 MiB on huge pages.
 *   flat     one array
 *   arrays   200 arrays of mixed sizes
 *   sparse   100 rows of one weight, other ones each time
 *   stream   no optimizer: Adam's reads and writes with next to no arithmetic, which is the limit
 */
#include <gdn/gdn.h>

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { ARRAYS = 200, LISTED = 100 };

typedef struct {
    gdn_optimizer *optimizer;
    gdn_dtype dtype;
    size_t n, arrays, lengths[ARRAYS];
    void *w[ARRAYS];
    const void *g[ARRAYS];
    float *m, *v;
    uint64_t seed;
    double seconds;
} job;

static void check(gdn_status status) {
    if (status != GDN_OK) {
        fprintf(stderr, "%s\n", gdn_last_error());
        exit(EXIT_FAILURE);
    }
}

static double now() {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double best_time(void (*work)(job *), job *j) {
    work(j);
    const double start = now();
    work(j);
    const int repeats = 1 + (int)(0.002 / (now() - start + 1e-7));
    double best = HUGE_VAL;
    for (int round = 0; round < 5 || now() < start + 0.3; round++) {
        const double began = now();
        for (int i = 0; i < repeats; i++)
            work(j);
        best = fmin(best, (now() - began) / repeats);
    }
    return best;
}

static size_t below(job *j, size_t bound) {
    j->seed = j->seed * UINT64_C(6364136223846793005) + 1;
    return (j->seed >> 24) % bound;
}

static void *filled(job *j, size_t n) {
    const size_t bytes = n * (j->dtype == GDN_F32 ? sizeof(float) : sizeof(double));
    char *values = malloc(bytes);
    if (bytes >= 4 << 20)
        madvise(values + (4096 - (uintptr_t)values % 4096), bytes - 4096, MADV_HUGEPAGE);
    for (size_t i = 0; i < n; i++) {
        const double value = (double)below(j, 2000) / 1000 - 0.9995;
        if (j->dtype == GDN_F32)
            ((float *)values)[i] = (float)value;
        else
            ((double *)values)[i] = value;
    }
    return values;
}

static void dense_step(job *j) {
    check(j->arrays == 1 ? gdn_optimizer_step(j->optimizer, j->dtype, j->n, j->w[0], j->g[0])
                         : gdn_optimizer_step_arrays(j->optimizer, j->dtype, j->arrays, j->lengths,
                                                     j->w, j->g, nullptr));
}

static void sparse_step(job *j) {
    size_t rows[LISTED];
    for (size_t i = 0; i < LISTED; i++)
        rows[i] = below(j, j->n);
    check(
        gdn_optimizer_step_sparse(j->optimizer, LISTED, rows, j->dtype, LISTED, j->g[0], nullptr));
}

#ifdef __x86_64__
[[gnu::target_clones("avx512f", "avx2", "default")]]
#endif
static void stream(job *j) {
    const size_t n = j->n;
    const uint32_t *bits = j->g[0];
    uint32_t any = 0;
    for (size_t i = 0; i < n; i++)
        any |= bits[i];
    const float *restrict g = j->g[0], share = any ? 1e-6F : 0;
    float *restrict w = j->w[0], *restrict m = j->m, *restrict v = j->v;
    for (size_t i = 0; i < n; i++) {
        m[i] += g[i];
        v[i] += g[i];
        w[i] += share;
    }
}

/* State lies on huge pages, as an optimizer's does. */
static void *time_stream(void *opaque) {
    job *j = opaque;
    const size_t bytes = 2 * j->n * sizeof(float) + 8192;
    j->m = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(j->m, bytes, MADV_HUGEPAGE);
    j->v = j->m + (j->n + 1023) / 1024 * 1024 + 144; /* off m's place in its page */
    j->w[0] = filled(j, j->n);
    j->g[0] = filled(j, j->n);
    j->seconds = best_time(stream, j);
    return nullptr;
}

/* Two threads each stream their half at the same time. */
static double stream_limit(job *j, size_t threads) {
    j->n = j->n / threads * (j->dtype == GDN_F32 ? 1 : 2);
    j->dtype = GDN_F32;
    job twin = *j;
    pthread_t other;
    const int alone = threads < 2 || pthread_create(&other, nullptr, time_stream, &twin);
    time_stream(j);
    if (!alone)
        pthread_join(other, nullptr);
    return fmax(j->seconds, twin.seconds);
}

/* Like a network's: a few large matrices, more small ones, and as many short vectors. */
static void make_arrays(job *j) {
    size_t left = j->n;
    for (size_t i = 0; i < j->arrays; left -= j->lengths[i++]) {
        const size_t most = 1 + j->n / (i % 2 ? 2000 : i % 10 ? 400 : 25);
        j->lengths[i] = i + 1 == j->arrays ? left : 1 + below(j, most);
        j->w[i] = filled(j, j->lengths[i]);
        j->g[i] = filled(j, j->lengths[i]);
    }
}

static double step_time(job *j, const char *mode, const char *spec, const char *regularizer_spec,
                        size_t threads) {
    char context_spec[32];
    snprintf(context_spec, sizeof context_spec, "threads=%zu", threads);
    gdn_context *context;
    check(gdn_context_create(context_spec, &context));
    check(gdn_optimizer_create(context, spec, j->dtype, j->n, &j->optimizer));
    if (*regularizer_spec) {
        gdn_regularizer *regularizer;
        check(gdn_regularizer_create(nullptr, regularizer_spec, &regularizer));
        check(gdn_optimizer_regularize(j->optimizer, regularizer, 0, j->n));
    }
    j->arrays = strcmp(mode, "arrays") == 0 ? ARRAYS : 1;
    make_arrays(j);
    if (strcmp(mode, "sparse") != 0)
        return best_time(dense_step, j);
    check(gdn_optimizer_hold(j->optimizer, 1, j->dtype, j->n, j->w[0]));
    return best_time(sparse_step, j);
}

int main(int argc, char **argv) {
    if (argc != 7)
        return EXIT_FAILURE;
    static job j;
    j.dtype = strcmp(argv[4], "32") == 0 ? GDN_F32 : GDN_F64;
    j.n = strtoul(argv[5], nullptr, 10);
    const size_t threads = strtoul(argv[6], nullptr, 10);
    printf("seconds %.9g\n", strcmp(argv[1], "stream") == 0
                                 ? stream_limit(&j, threads)
                                 : step_time(&j, argv[1], argv[2], argv[3], threads));
    return EXIT_SUCCESS;
}
