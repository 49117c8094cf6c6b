/* What the fuzz targets of the readers share. An input's first byte picks the options, and the rest
 * is the file. A file that is read must give the same rows when it is read again as a test file. */
#ifndef GDN_TESTS_FUZZ_READERS_H
#define GDN_TESTS_FUZZ_READERS_H

#include "read/buffer.h"
#include "read/read.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds, const data_file *data) {
    if (!holds) {
        fprintf(stderr, "a property is broken; the latest error is '%s'\n", data->report.error);
        abort();
    }
}

static bool same_array(const void *a, const void *b, size_t size) {
    return a && b ? memcmp(a, b, size) == 0 : a == b;
}

static void compare(const data_file *first, const data_file *again) {
    require(again->rows == first->rows && again->inputs == first->inputs, again);
    const size_t values =
        first->offsets ? (size_t)first->offsets[first->rows] : first->rows * first->inputs;
    require(same_array(first->labels, again->labels, first->rows * sizeof(int32_t)) &&
                same_array(first->indices, again->indices, values * sizeof(int32_t)) &&
                same_array(first->x, again->x, values * value_size(first->dtype)),
            again);
}

static read_options options_from(uint8_t bits, const char *format, bool has_columns) {
    read_options options = {.format = format,
                            .dtype = bits & 1 ? GDN_F64 : GDN_F32,
                            .task = (data_task)(bits >> 1 & 3),
                            .missing =
                                (const char *[]){nullptr, "drop", "mean", nullptr}[bits >> 3 & 3]};
    if (has_columns) {
        options.label = bits & 32 ? "1" : nullptr;
        options.categories = bits & 64 ? "2" : nullptr;
        /* A later file's weights go by name alone, so rows that lack one would be dropped just
         * once. */
        options.weight = bits & 128 && !options.missing ? "3" : nullptr;
    }
    return options;
}

static int fuzz_reader(const char *format, bool has_columns, const uint8_t *bytes, size_t size) {
    if (size == 0)
        return 0;
    const int file = memfd_create("input", 0);
    if (file < 0 || write(file, bytes + 1, size - 1) != (ssize_t)(size - 1))
        abort();
    char path[40];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);

    read_options options = options_from(bytes[0], format, has_columns);
    options.labels_path = (bytes[0] >> 3 & 3) == 3 ? path : nullptr;
    data_file first, again;
    if (data_read(path, &options, &first)) {
        options.schema = first.schema;
        require(data_read(path, &options, &again), &again);
        compare(&first, &again);
        data_free(&again);
        if (first.inputs < 1 << 16 && data_looks_unscaled(&first) && data_standardize(&first))
            data_standardize_targets(&first);
    } else {
        require(first.report.error[0] && !strchr(first.report.error, '\n'), &first);
    }
    data_free(&first);
    close(file);
    return 0;
}

#endif
