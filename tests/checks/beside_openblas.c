/* Prints the bits of a network's loss and gradient. Given a BLAS library, it loads that too, and
 * checks that the process's dgemm_ is that library's and multiplies right, before and after. */
#include "example.h"

#include <dlfcn.h>
#include <string.h>

enum { ROWS = 64, COLUMNS = 48 };

static void check_blas(void *library) {
    void *symbol = dlsym(RTLD_DEFAULT, "dgemm_");
    EXPECT(library && symbol && symbol == dlsym(library, "dgemm_"));
    void (*dgemm)(const char *, const char *, const int *, const int *, const int *, const double *,
                  const double *, const int *, const double *, const int *, const double *,
                  double *, const int *);
    memcpy(&dgemm, &symbol, sizeof dgemm);
    const int two = 2;
    const double one = 1, zero = 0, a[] = {1, 2, 3, 4};
    double square[4];
    dgemm("N", "N", &two, &two, &two, &one, a, &two, a, &two, &zero, square, &two);
    EXPECT(square[0] == 7 && square[1] == 10 && square[2] == 15 && square[3] == 22);
}

static void print_gradient() {
    static double x[ROWS * COLUMNS], gradient[1 << 16];
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT(x); i++)
        x[i] = normal(&seed);
    gdn_dataset *data;
    gdn_model *model;
    gdn_objective *objective;
    CHECK(gdn_dataset_create_dense(nullptr, GDN_F64, ROWS, COLUMNS, x, &data));
    CHECK(gdn_dataset_set_targets(data, GDN_F64, ROWS, COLUMNS, x));
    CHECK(gdn_model_create(nullptr, "mlp hidden=128", data, &model));
    CHECK(gdn_model_objective(model, data, &objective));
    double count, loss, sum = 0;
    CHECK(gdn_model_get(model, "n", &count));
    const size_t n = (size_t)count;
    EXPECT(n <= COUNT(gradient));
    void *w;
    CHECK(gdn_model_weights(model, GDN_F64, n, &w));
    CHECK(gdn_objective_evaluate(objective, 0, nullptr, 0, GDN_F64, n, w, &loss, gradient));
    for (size_t i = 0; i < n; i++)
        sum += gradient[i] * normal(&seed);
    printf("%a %a\n", loss, sum);
    gdn_objective_destroy(objective);
    gdn_model_destroy(model);
    gdn_dataset_destroy(data);
}

int main(int argc, char **argv) {
    void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL) : nullptr;
    if (argc > 1)
        check_blas(library);
    print_gradient();
    if (argc > 1)
        check_blas(library);
    return 0;
}
