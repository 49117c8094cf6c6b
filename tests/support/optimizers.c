#include "support/optimizers.h"

gdn_status attach(gdn_optimizer *optimizer, const char *regularizer, size_t first, size_t count) {
    gdn_regularizer *made;
    OK(gdn_regularizer_create(nullptr, regularizer, &made));
    const gdn_status status = gdn_optimizer_regularize(optimizer, made, first, count);
    gdn_regularizer_destroy(made);
    return status;
}

gdn_optimizer *make_optimizer(gdn_context *context, const char *spec, const char *regularizers,
                              gdn_dtype dtype, size_t n) {
    gdn_optimizer *optimizer;
    OK(gdn_optimizer_create(context, spec, dtype, n, &optimizer));
    char *rest = new_text("%s", regularizers ? regularizers : "");
    for (const char *one; (one = strsep(&rest, ";")) && *one;)
        OK(attach(optimizer, one, 0, n));
    return optimizer;
}

void *state_of(const gdn_optimizer *optimizer, const char *name) {
    const gdn_dtype dtype = (gdn_dtype)GET(optimizer, optimizer, "dtype");
    const size_t n = (size_t)GET(optimizer, optimizer, "n");
    void *values = new_zeros(dtype, n);
    OK(gdn_optimizer_read_state(optimizer, name, 0, dtype, n, values));
    return values;
}

gdn_status step_on(gdn_optimizer *optimizer, void *w, const void *g) {
    const gdn_dtype dtype = (gdn_dtype)GET(optimizer, optimizer, "dtype");
    const size_t n = (size_t)GET(optimizer, optimizer, "n");
    void *v = malloc(n * (dtype == GDN_F32 ? sizeof(float) : sizeof(double)));
    const bool wants_hv = gdn_optimizer_direction(optimizer, dtype, n, v) == GDN_OK;
    const gdn_status status =
        gdn_optimizer_step_hv(optimizer, dtype, n, w, g, wants_hv ? v : nullptr);
    free(v);
    return status;
}
