#include "base/context.h"

#include <sched.h>
#include <stdlib.h>

enum { THREADS, ISA };

static const gdn_option options[] = {
    [THREADS] = {"threads", 1, 1, GDN_MAX_THREADS, GDN_WHOLE,
                 "threads to work on, the caller's included; auto is one for each usable CPU",
                 "auto"},
    [ISA] = {"isa", 0, 0, 0, GDN_CHOICE,
             "the kernels' instruction set; auto is the widest that the CPU has",
             "auto|baseline|avx2|avx512"},
    {}};

const gdn_family gdn_context_family = {"context", "Allocator, threads and all-reduce.", options,
                                       nullptr};

/* By feature bits, never by model name, so that a CPU newer than this code gets its best. */
static gdn_isa widest_isa() {
#if GDN_ISAS_BUILT > 1
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return GDN_ISA_BASELINE;
    if (GDN_ISAS_BUILT > 2 && __builtin_cpu_supports("avx512f") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512vl"))
        return GDN_ISA_AVX512;
    return GDN_ISA_AVX2;
#else
    return GDN_ISA_BASELINE;
#endif
}

static size_t usable_cpus() {
    cpu_set_t cpus;
    const size_t count = sched_getaffinity(0, sizeof cpus, &cpus) ? 1 : (size_t)CPU_COUNT(&cpus);
    return count < GDN_MAX_THREADS ? count : GDN_MAX_THREADS;
}

gdn_status gdn_context_create(const char *spec, gdn_context **out) {
    GDN_NEED_OUT(out);
    gdn_settings settings;
    GDN_TRY(gdn_settings_parse(&settings, &gdn_context_family, spec));
    const gdn_isa isa = settings.shared[ISA] ? (gdn_isa)settings.shared[ISA] : widest_isa();
    if (isa > widest_isa())
        return GDN_FAIL(GDN_E_ARGUMENT, "context: this CPU or build cannot run isa=%s",
                        isa == GDN_ISA_AVX2 ? "avx2" : "avx512");

    gdn_context *context = malloc(sizeof *context);
    if (!context)
        return GDN_FAIL(GDN_E_MEMORY, "out of memory for a context");
    const double threads = settings.shared[THREADS];
    *context = (gdn_context){.references = 1,
                             .isa = isa,
                             .threads = threads < 0 ? usable_cpus() : gdn_integer(threads),
                             .scheduler_busy = ATOMIC_FLAG_INIT,
                             .ranks = 1};
    if (context->threads > 1) {
        const gdn_status status = gdn_pool_create(context->threads, &context->pool);
        if (status != GDN_OK) {
            free(context);
            return status;
        }
    }
    *out = context;
    return GDN_OK;
}

gdn_context *gdn_context_retain(gdn_context *context) {
    if (context)
        atomic_fetch_add(&context->references, 1);
    return context;
}

void gdn_context_destroy(gdn_context *context) {
    if (!context || atomic_fetch_sub(&context->references, 1) > 1)
        return;
    gdn_pool_destroy(context->pool);
    gdn_closure_release(context->communicator);
    gdn_closure_release(context->scheduler);
    gdn_closure_release(context->allocator);
    free(context);
}

gdn_isa gdn_context_isa(const gdn_context *context) {
    return context ? context->isa : widest_isa();
}

gdn_status gdn_context_get(const gdn_context *context, const char *key, double *value) {
    const gdn_reading readings[] = {{"threads", (double)gdn_context_threads(context)},
                                    {"isa", gdn_context_isa(context)},
                                    {"rank", context ? (double)context->rank : 0},
                                    {"ranks", context ? (double)context->ranks : 1},
                                    {}};
    return gdn_settings_get(nullptr, readings, key, value);
}

static gdn_status check_settable(const gdn_context *context, const char *part, bool already_set) {
    if (already_set)
        return GDN_FAIL(GDN_E_STATE, "the context already has its %s", part);
    if (atomic_load(&context->references) > 1)
        return GDN_FAIL(GDN_E_STATE, "set the context's %s before making handles from it", part);
    return GDN_OK;
}

gdn_status gdn_context_set_allocator(gdn_context *context, gdn_allocate_fn allocate,
                                     gdn_deallocate_fn deallocate, void *user,
                                     gdn_release_fn release) {
    GDN_NEED(context);
    GDN_NEED(allocate);
    GDN_NEED(deallocate);
    GDN_TRY(check_settable(context, "allocator", context->allocate));
    context->allocate = allocate;
    context->deallocate = deallocate;
    context->allocator = (gdn_closure){user, release};
    return GDN_OK;
}

gdn_status gdn_context_set_parallel_for(gdn_context *context, size_t workers,
                                        gdn_parallel_for_fn parallel_for, void *user,
                                        gdn_release_fn release) {
    GDN_NEED(context);
    GDN_NEED(parallel_for);
    if (workers < 1 || workers > GDN_MAX_THREADS)
        return GDN_FAIL(GDN_E_ARGUMENT, "workers is %zu, but must be from 1 to %d", workers,
                        GDN_MAX_THREADS);
    GDN_TRY(check_settable(context, "threads", context->parallel_for || context->pool));
    context->threads = workers;
    context->parallel_for = parallel_for;
    context->scheduler = (gdn_closure){user, release};
    return GDN_OK;
}

gdn_status gdn_context_set_all_reduce(gdn_context *context, size_t rank, size_t ranks,
                                      gdn_all_reduce_fn all_reduce, void *user,
                                      gdn_release_fn release) {
    GDN_NEED(context);
    GDN_NEED(all_reduce);
    if (rank >= ranks)
        return GDN_FAIL(GDN_E_ARGUMENT, "rank %zu is not among %zu ranks", rank, ranks);
    GDN_TRY(check_settable(context, "all-reduce", context->all_reduce));
    context->rank = rank;
    context->ranks = ranks;
    context->all_reduce = all_reduce;
    context->communicator = (gdn_closure){user, release};
    return GDN_OK;
}
