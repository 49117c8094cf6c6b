/* The small problem that kept files of training runs were made on. Changing it invalidates them. */
#ifndef GDN_TESTS_TINY_H
#define GDN_TESTS_TINY_H

#include <gdn/gdn.h>

#include <stdlib.h>

enum { TINY_ROWS = 10, TINY_INPUTS = 2, TINY_WEIGHTS = 15 };

static inline gdn_dataset *tiny_data() {
    static const double x[TINY_ROWS][TINY_INPUTS] = {{1, 0},   {0, 1},   {-1, 0.5}, {2, -1},
                                                     {0.5, 2}, {-2, -1}, {1, -2},   {-0.5, 0},
                                                     {3, 1},   {0, -3}};
    static const int32_t labels[TINY_ROWS] = {0, 1, 2, 0, 1, 2, 0, 1, 0, 2};
    gdn_dataset *data;
    if (gdn_dataset_create_dense(nullptr, GDN_F64, TINY_ROWS, TINY_INPUTS, x, &data) != GDN_OK ||
        gdn_dataset_set_labels(data, 3, TINY_ROWS, labels) != GDN_OK)
        abort();
    return data;
}

static inline gdn_objective *tiny_objective(const char *model_spec) {
    gdn_dataset *data = tiny_data();
    gdn_model *model;
    gdn_objective *objective;
    if (gdn_model_create(nullptr, model_spec, data, &model) != GDN_OK ||
        gdn_model_objective(model, data, &objective) != GDN_OK)
        abort();
    gdn_model_destroy(model);
    gdn_dataset_destroy(data);
    return objective;
}

/* Both have TINY_WEIGHTS weights. */
#define TINY_SMOOTH "mlp hidden=2 activation=tanh seed=1"
#define TINY_NOISY TINY_SMOOTH " dropout=0.25"

#endif
