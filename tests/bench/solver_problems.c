/* Serves the Moré-Garbow-Hillstrom problems of the tests to bench_solvers.py, so that gdn and SciPy
 * see the same values. It first prints how many there are, then a line for each with its name, the
 * loss that solves it, and its start. After that it answers each line of a problem's index and a
 * point with the loss and the gradient. */
#include "../solve/problems.h"

#include <stdio.h>
#include <stdlib.h>

static void print_line(double first, int n, const double *rest) {
    printf("%.17g", first);
    for (int i = 0; i < n; i++)
        printf(" %.17g", rest[i]);
    printf("\n");
    fflush(stdout);
}

int main() {
    const size_t count = sizeof problems / sizeof *problems;
    double x[MOST_UNKNOWNS] = {}, gradient[MOST_UNKNOWNS] = {};
    printf("%zu\n", count);
    for (size_t i = 0; i < count; i++) {
        problem_start(&problems[i], x);
        printf("%s ", problems[i].name);
        print_line(problem_goal(&problems[i]), problems[i].n, x);
    }
    for (char line[1024], *next; fgets(line, sizeof line, stdin);) {
        const problem *p = &problems[strtoul(line, &next, 10) % count];
        for (int i = 0; i < p->n; i++)
            x[i] = strtod(next, &next);
        print_line(problem_evaluate(p, x, gradient), p->n, gradient);
    }
    return EXIT_SUCCESS;
}
