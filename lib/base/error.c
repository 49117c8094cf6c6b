#include "base/error.h"

#include "base/text.h"

#include <string.h>

static thread_local char message[GDN_MESSAGE_SIZE];

void gdn_set_message(const char *format, ...) {
    char draft[GDN_MESSAGE_SIZE];
    gdn_text text = gdn_text_on(draft, sizeof draft);
    va_list arguments;
    va_start(arguments, format);
    gdn_text_add_list(&text, format, arguments);
    va_end(arguments);
    memcpy(message, draft, text.length + 1);
}

const char *gdn_last_error() {
    return message;
}

const char *gdn_status_name(gdn_status status) {
    static const char *const names[] = {"GDN_OK",       "GDN_E_ARGUMENT",  "GDN_E_NONFINITE",
                                        "GDN_E_MEMORY", "GDN_E_IO",        "GDN_E_FORMAT",
                                        "GDN_E_STATE",  "GDN_E_UNDEFINED", "GDN_E_CALLBACK"};
    return status <= 0 && status > -(int)GDN_COUNT(names) ? names[-status] : "unknown";
}

const char *gdn_stop_name(gdn_stop stop) {
    static const char *const names[] = {"running", "early", "converged",
                                        "stalled", "limit", "cancelled"};
    return stop >= 0 && stop < (int)GDN_COUNT(names) ? names[stop] : "unknown";
}

const char *gdn_version() {
    return GDN_VERSION;
}

const char *gdn_dtype_name(gdn_dtype dtype) {
    return dtype == GDN_F32 ? "float32" : dtype == GDN_F64 ? "float64" : "an unknown type";
}

gdn_status gdn_check_dtype(gdn_dtype dtype) {
    if (dtype != GDN_F32 && dtype != GDN_F64)
        return GDN_FAIL(GDN_E_ARGUMENT, "dtype %d is neither GDN_F32 (1) nor GDN_F64 (2)", dtype);
    return GDN_OK;
}

gdn_status gdn_check_shape(gdn_dtype dtype, size_t n) {
    if (n == 0 || (uint64_t)n > UINT64_C(1) << 40)
        return GDN_FAIL(GDN_E_ARGUMENT, "n is %zu, but must be from 1 to 2^40", n);
    return gdn_check_dtype(dtype);
}

gdn_status gdn_check_match(const char *noun, gdn_dtype own_dtype, size_t own_n, gdn_dtype dtype,
                           size_t n) {
    if (dtype == own_dtype && n == own_n)
        return GDN_OK;
    return GDN_FAIL(GDN_E_ARGUMENT, "the %s takes %zu values of %s, but was given %zu of %s", noun,
                    own_n, gdn_dtype_name(own_dtype), n, gdn_dtype_name(dtype));
}

gdn_status gdn_check_range(size_t first, size_t count, size_t n) {
    if (first > n || count > n - first)
        return GDN_FAIL(GDN_E_ARGUMENT, "a range of %zu from %zu runs past the %zu weights", count,
                        first, n);
    return GDN_OK;
}

/* Bindings find their own exception again by the number that ends this message. */
gdn_status gdn_check_callback(const char *role, gdn_status returned) {
    if (returned != GDN_OK)
        return GDN_FAIL(GDN_E_CALLBACK, "the %s callback returned %d", role, returned);
    return GDN_OK;
}
