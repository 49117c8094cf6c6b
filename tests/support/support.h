/* What the suites share. A test registers itself: write TEST(what_must_hold) { ... } in any
 * tests/⋯/test_name.c. Each runs in a process of its own, from the project's root. */
#ifndef GDN_TESTS_SUPPORT_H
#define GDN_TESTS_SUPPORT_H

#include <gdn/gdn.h>

#include <check.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

void register_test(const char *file, const TTest *const *test, int repeats);

/* A test that runs `repeats` times, with _i counting from 0. */
#define LOOP_TEST(name, repeats)                                                                   \
    static const TTest *name; /* NOLINT(bugprone-macro-parentheses) */                             \
    [[gnu::constructor]] static void register_##name() {                                           \
        register_test(__FILE__, &(name), (int)(repeats));                                          \
    }                                                                                              \
    START_TEST(name)

#define TEST(name) LOOP_TEST(name, 1)

/* Unlike Check's own assertions, these cost nothing when they hold, so they suit loops. */
#define REQUIRE(condition, ...) ((condition) ? (void)0 : (ck_abort_msg(__VA_ARGS__), abort()))
#define HOLDS(condition) REQUIRE(condition, "%s does not hold", #condition)
#define OK(call) REQUIRE((call) == GDN_OK, "%s: %s", #call, gdn_last_error())

/* The call fails with this status, and its message holds these words. */
#define FAILS(call, status, words)                                                                 \
    do {                                                                                           \
        const gdn_status got = (call);                                                             \
        REQUIRE(got == (status), "%s gave %s (%s)", #call, gdn_status_name(got),                   \
                gdn_last_error());                                                                 \
        REQUIRE(strstr(gdn_last_error(), words), "'%s' lacks '%s'", gdn_last_error(), words);      \
    } while (0)

#define NEAR(actual, expected, tolerance)                                                          \
    do {                                                                                           \
        const double near_a = (actual), near_e = (expected);                                       \
        REQUIRE(fabs(near_a - near_e) <= (tolerance), "%s is %.17g, not %.17g", #actual, near_a,   \
                near_e);                                                                           \
    } while (0)

/* GET(optimizer, handle, "lr") is the value that gdn_optimizer_get gives. */
#define GET(noun, handle, key) checked_value(gdn_##noun##_get(handle, key, &got_value), key)
extern thread_local double got_value;
double checked_value(gdn_status status, const char *key);

/* LOOP_TEST(name, variant_count()) with variant_at(_i) covers each precision under each instruction
 * set that this CPU has. */
typedef struct {
    gdn_dtype dtype;
    const char *isa;
    gdn_context *context;
    double epsilon;
} variant;

int variant_count();
variant variant_at(int index);

/* What these return lasts until the test ends. Arrays have no slack, so that a sanitizer catches a
 * read past their end. */
gdn_context *new_context(const char *spec);
void *new_bytes(size_t size);
void *new_zeros(gdn_dtype dtype, size_t n);
void *new_array(gdn_dtype dtype, size_t n, const double *values);
void *new_copy(gdn_dtype dtype, size_t n, const void *array);
void *new_normal(gdn_dtype dtype, size_t n, uint64_t seed);
[[gnu::format(printf, 1, 2)]] char *new_text(const char *format, ...);

/* A path in a folder of the test's own, which is removed afterwards. */
char *new_path(const char *name);

double at(gdn_dtype dtype, const void *array, size_t i);
void put(gdn_dtype dtype, void *array, size_t i, double value);
bool same_bits(gdn_dtype dtype, size_t n, const void *a, const void *b);
double largest_gap(gdn_dtype dtype, size_t n, const void *a, const void *b);

/* A seeded generator, apart from the library's. */
double next_uniform(uint64_t *state);
double next_normal(uint64_t *state);

void free_test_resources();

#endif
