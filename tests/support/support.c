#include "support/support.h"

#include <float.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>

thread_local double got_value;

double checked_value(gdn_status status, const char *key) {
    REQUIRE(status == GDN_OK, "getting %s: %s", key, gdn_last_error());
    return got_value;
}

typedef struct resource {
    struct resource *next;
    void *pointer;
    void (*release)(void *);
} resource;

static resource *resources;
static char *folder;

static void *keep(void *pointer, void (*release)(void *)) {
    resource *entry = malloc(sizeof *entry);
    HOLDS(pointer && entry);
    *entry = (resource){resources, pointer, release};
    resources = entry;
    return pointer;
}

void free_test_resources() {
    while (resources) {
        resource *entry = resources;
        resources = entry->next;
        entry->release(entry->pointer);
        free(entry);
    }
    folder = nullptr;
}

static void release_context(void *context) {
    gdn_context_destroy(context);
}

gdn_context *new_context(const char *spec) {
    gdn_context *context;
    OK(gdn_context_create(spec, &context));
    return keep(context, release_context);
}

int variant_count() {
    double widest = 1;
    gdn_context_get(nullptr, "isa", &widest);
    return 2 * (int)widest;
}

variant variant_at(int index) {
    static const char *const isas[] = {"baseline", "avx2", "avx512"};
    const char *isa = isas[index / 2];
    return (variant){index % 2 ? GDN_F64 : GDN_F32, isa, new_context(new_text("isa=%s", isa)),
                     index % 2 ? DBL_EPSILON : FLT_EPSILON};
}

static size_t size_of(gdn_dtype dtype) {
    return dtype == GDN_F32 ? sizeof(float) : sizeof(double);
}

void *new_bytes(size_t size) {
    return keep(calloc(size ? size : 1, 1), free);
}

void *new_zeros(gdn_dtype dtype, size_t n) {
    return new_bytes(n * size_of(dtype));
}

void *new_array(gdn_dtype dtype, size_t n, const double *values) {
    void *array = new_zeros(dtype, n);
    for (size_t i = 0; i < n; i++)
        put(dtype, array, i, values[i]);
    return array;
}

void *new_copy(gdn_dtype dtype, size_t n, const void *array) {
    return memcpy(new_zeros(dtype, n), array, n * size_of(dtype));
}

void *new_normal(gdn_dtype dtype, size_t n, uint64_t seed) {
    void *array = new_zeros(dtype, n);
    for (size_t i = 0; i < n; i++)
        put(dtype, array, i, next_normal(&seed));
    return array;
}

char *new_text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text;
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    HOLDS(length >= 0);
    return keep(text, free);
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    return remove(path);
}

static void remove_folder(void *path) {
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

char *new_path(const char *name) {
    if (!folder)
        folder = keep(mkdtemp(new_text("%s/test-XXXXXX", BUILD_DIRECTORY)), remove_folder);
    return new_text("%s/%s", folder, name);
}

double at(gdn_dtype dtype, const void *array, size_t i) {
    return dtype == GDN_F32 ? ((const float *)array)[i] : ((const double *)array)[i];
}

void put(gdn_dtype dtype, void *array, size_t i, double value) {
    if (dtype == GDN_F32)
        ((float *)array)[i] = (float)value;
    else
        ((double *)array)[i] = value;
}

bool same_bits(gdn_dtype dtype, size_t n, const void *a, const void *b) {
    return memcmp(a, b, n * size_of(dtype)) == 0;
}

double largest_gap(gdn_dtype dtype, size_t n, const void *a, const void *b) {
    double largest = 0;
    for (size_t i = 0; i < n; i++) {
        const double gap = fabs(at(dtype, a, i) - at(dtype, b, i));
        largest = isnan(gap) ? INFINITY : fmax(largest, gap);
    }
    return largest;
}

/* Steele, Lea and Flood's SplitMix64. */
double next_uniform(uint64_t *state) {
    uint64_t z = *state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return (double)((z ^ z >> 31) >> 11) * 0x1p-53;
}

double next_normal(uint64_t *state) {
    const double radius = sqrt(-2 * log(1 - next_uniform(state)));
    return radius * cos(2 * M_PI * next_uniform(state));
}
