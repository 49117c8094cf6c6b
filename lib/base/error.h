/* Failing with a message, and the argument checks that entry points share. */
#ifndef GDN_BASE_ERROR_H
#define GDN_BASE_ERROR_H

#include <gdn/status.h>

enum { GDN_MESSAGE_SIZE = 512 };

#define GDN_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Sets this thread's message. The arguments may include gdn_last_error(), to add context to it. */
[[gnu::format(printf, 1, 2), gnu::cold]] void gdn_set_message(const char *format, ...);

/* Sets the message and yields the status: return GDN_FAIL(GDN_E_STATE, "no reference yet"). */
#define GDN_FAIL(status, ...) (gdn_set_message(__VA_ARGS__), (gdn_status)(status))

/* Returns from the calling function if `call` fails. */
#define GDN_TRY(call)                                                                              \
    do {                                                                                           \
        const gdn_status tried = (call);                                                           \
        if (tried != GDN_OK)                                                                       \
            return tried;                                                                          \
    } while (0)

/* Returns from the calling function if an argument is NULL, naming it. */
#define GDN_NEED(pointer)                                                                          \
    do {                                                                                           \
        if (!(pointer))                                                                            \
            return GDN_FAIL(GDN_E_ARGUMENT, "%s: %s is NULL", __func__, #pointer);                 \
    } while (0)

/* Opens a constructor: `out` must be there, and stays NULL unless the call succeeds. */
#define GDN_NEED_OUT(out)                                                                          \
    do {                                                                                           \
        GDN_NEED(out);                                                                             \
        *(out) = nullptr;                                                                          \
    } while (0)

static inline size_t gdn_dtype_size(gdn_dtype dtype) {
    return dtype == GDN_F32 ? sizeof(float) : sizeof(double);
}

const char *gdn_dtype_name(gdn_dtype dtype);

gdn_status gdn_check_dtype(gdn_dtype dtype);

/* A known type, and a number of weights from 1 to 2⁴⁰. */
gdn_status gdn_check_shape(gdn_dtype dtype, size_t n);

/* The caller's array has the type and length that the handle, a `noun`, was made for. */
gdn_status gdn_check_match(const char *noun, gdn_dtype own_dtype, size_t own_n, gdn_dtype dtype,
                           size_t n);

/* `count` weights from `first` lie within n. */
gdn_status gdn_check_range(size_t first, size_t count, size_t n);

/* Turns what the caller's callback returned into our status. */
gdn_status gdn_check_callback(const char *role, gdn_status returned);

#endif
