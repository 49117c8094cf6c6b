/* Feeds a fuzz target the inputs kept for it. This file is compiled once for each target. */
#include "support/support.h"

#include <glob.h>
#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void replay(const char *path) {
    FILE *file = fopen(path, "rb");
    REQUIRE(file && fseek(file, 0, SEEK_END) == 0, "cannot read %s", path);
    const size_t size = (size_t)ftell(file);
    uint8_t *data = new_bytes(size);
    HOLDS(fseek(file, 0, SEEK_SET) == 0);
    HOLDS(fread(data, 1, size, file) == size);
    fclose(file);
    tcase_fn_start(path, path, 0); /* so that the report of a crash names the input */
    LLVMFuzzerTestOneInput(data, size);
}

START_TEST(kept_inputs_do_no_harm) {
    glob_t inputs;
    REQUIRE(glob("tests/fuzz/inputs/" FUZZ_NAME "/*", 0, nullptr, &inputs) == 0,
            "tests/fuzz/inputs/" FUZZ_NAME "/ holds no inputs");
    for (size_t i = 0; i < inputs.gl_pathc; i++)
        replay(inputs.gl_pathv[i]);
    globfree(&inputs);
}

[[gnu::constructor]] static void register_replay() {
    register_test("tests/fuzz/fuzz_" FUZZ_NAME ".c", &kept_inputs_do_no_harm, 1);
}
