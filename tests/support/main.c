/* Runs the registered tests: all, or those whose file or name holds one of the arguments. An
 * argument such as -fork leaves out those that hold the word.
 *
 * With TEST_SHARE=k and TEST_SHARES=n it runs every nth from the kth, so n copies share the work.
 */
#include "support/support.h"

enum { MAX_TESTS = 4096, TIMEOUT_SECONDS = 120 };

static struct {
    const char *file;
    const TTest *const *test;
    int repeats;
} tests[MAX_TESTS];
static size_t test_count;

void register_test(const char *file, const TTest *const *test, int repeats) {
    if (test_count == MAX_TESTS)
        abort();
    tests[test_count].file = file;
    tests[test_count].test = test;
    tests[test_count++].repeats = repeats;
}

static bool chosen(size_t index, int argc, char **argv) {
    bool narrowed = false, wanted = false;
    for (int i = 1; i < argc; i++) {
        const bool excludes = argv[i][0] == '-';
        const char *word = argv[i] + excludes;
        const bool holds =
            strstr(tests[index].file, word) || strstr((*tests[index].test)->name, word);
        if (holds && excludes)
            return false;
        narrowed |= !excludes;
        wanted |= holds;
    }
    return wanted || !narrowed;
}

static size_t count_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? strtoul(text, nullptr, 10) : 1;
}

int main(int argc, char **argv) {
    const size_t share = count_in("TEST_SHARE"), shares = count_in("TEST_SHARES");
    if (share < 1 || share > shares)
        abort();
    size_t found = 0;
    Suite *suite = suite_create("gdn");
    TCase *group = nullptr;
    const char *file = "";
    for (size_t i = 0; i < test_count; i++) {
        if (!chosen(i, argc, argv) || found++ % shares != share - 1)
            continue;
        if (strcmp(file, tests[i].file) != 0) {
            file = tests[i].file;
            group = tcase_create(file);
            tcase_set_timeout(group, TIMEOUT_SECONDS);
            tcase_add_checked_fixture(group, nullptr, free_test_resources);
            suite_add_tcase(suite, group);
        }
        tcase_add_loop_test(group, *tests[i].test, 0, tests[i].repeats);
    }
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    const bool passed = found > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
