/* Times the command's readers: reading FILE [LABELS]. It prints the best of several rounds, and
 * sums by which to compare what was read. */
#include "read/buffer.h"
#include "read/read.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

static double now() {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void print_sums(const data_file *data) {
    const size_t count =
        data->offsets ? (size_t)data->offsets[data->rows] : data->rows * data->inputs;
    double squares = 0, labels = 0;
    for (size_t i = 0; i < count; i++)
        squares += data->x ? pow(value_at(data->dtype, data->x, i), 2) : 1;
    for (size_t row = 0; row < data->rows; row++)
        labels += data->labels[row];
    printf("rows %zu\nsquares %.17g\nlabels %.17g\n", data->rows, squares, labels);
}

int main(int count, char **arguments) {
    if (count < 2)
        return 2;
    const read_options options = {.labels_path = arguments[2], .task = TASK_CLASSES};
    double best = INFINITY;
    const double deadline = now() + 0.5;
    for (int round = 0; round < 3 || now() < deadline; round++) {
        data_file data;
        const double start = now();
        if (!data_read(arguments[1], &options, &data)) {
            fprintf(stderr, "%s\n", data.report.error);
            return 1;
        }
        best = fmin(best, now() - start);
        if (round == 0)
            print_sums(&data);
        data_free(&data);
    }
    printf("seconds %.9f\n", best);
    return 0;
}
