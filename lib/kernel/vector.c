#include "kernel/vector.h"

#include "base/float_mode.h"

gdn_status gdn_check_finite(const gdn_context *context, const char *name, gdn_dtype dtype, size_t n,
                            const void *x) {
    GDN_FLOAT_SCOPE;
    if (isfinite(gdn_vector_select(context, dtype)->largest(n, x)))
        return GDN_OK;
    size_t i = 0;
    while (i + 1 < n && isfinite(gdn_element(dtype, x, i)))
        i++;
    return GDN_FAIL(GDN_E_NONFINITE, "%s[%zu] is %s", name, i,
                    isnan(gdn_element(dtype, x, i)) ? "NaN" : "infinite");
}
