/* Seeded data and models, for the tests of whatever takes a built-in model. */
#ifndef GDN_TESTS_MODELS_H
#define GDN_TESTS_MODELS_H

#include "support/support.h"

typedef struct {
    const char *spec;
    size_t rows, inputs;
    size_t classes, outputs; /* labels if there are classes, else targets if there are outputs */
    bool weighted;
    double zeros; /* the share of the inputs that are 0 */
} model_shape;

/* The arrays last until the test ends. */
typedef struct {
    gdn_dtype dtype;
    void *x, *targets, *example_weights;
    int32_t *labels;
    gdn_dataset *data;
    gdn_model *model;
    gdn_objective *objective;
    size_t n;
    void *w; /* the model's own, moved off their initial values so that no bias is 0 */
} model_case;

/* The same shape gives the same values, and both precisions hold them exactly. */
model_case open_model_case(gdn_context *context, gdn_dtype dtype, model_shape shape);
void close_model_case(model_case *opened);

#endif
