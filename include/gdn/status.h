/* Statuses, messages and element types: what every other header builds on.
 *
 * Rules that hold for every call:
 *  - A call that can fail returns a gdn_status. On failure `*out` is NULL and gdn_last_error()
 *    names the cause.
 *  - Arrays come with their type and length, need only their element's alignment, and are not kept
 *    unless the call says "borrowed".
 *  - A handle serves one thread at a time, except through `const` pointers. Separate handles run at
 *    once. Handles keep what they depend on alive, so they may be destroyed in any order, and
 *    every destroy accepts NULL. */
#ifndef GDN_STATUS_H
#define GDN_STATUS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define GDN_API extern "C" __attribute__((visibility("default")))
#else
#define GDN_API __attribute__((visibility("default")))
#endif

typedef int32_t gdn_status;
enum {
    GDN_OK = 0,
    GDN_E_ARGUMENT = -1,  /* a bad pointer, type, length, key or value */
    GDN_E_NONFINITE = -2, /* a NaN, an infinity, or a value too large to use */
    GDN_E_MEMORY = -3,    /* an allocation failed */
    GDN_E_IO = -4,        /* a file could not be read or written */
    GDN_E_FORMAT = -5,    /* a saved file is cut, altered, or holds something else */
    GDN_E_STATE = -6,     /* the handle cannot do this now */
    GDN_E_UNDEFINED = -7, /* the figure asked for has no value yet */
    GDN_E_CALLBACK = -8   /* the caller's callback returned a status other than GDN_OK */
};

/* Why a run stopped: a result, not an error. */
typedef int32_t gdn_stop;
enum {
    GDN_RUNNING = 0,
    GDN_STOP_EARLY = 1,     /* the validation loss ran out of patience */
    GDN_STOP_CONVERGED = 2, /* a solver met its tolerance */
    GDN_STOP_STALLED = 3,   /* a solver can find no lower point at this precision */
    GDN_STOP_LIMIT = 4,     /* it has done its epochs, steps, iterations or evaluations */
    GDN_STOP_CANCELLED = 5  /* the progress callback asked; the run can go on */
};

typedef int32_t gdn_dtype;
enum { GDN_F32 = 1, GDN_F64 = 2 };
enum { GDN_U8 = 3, GDN_I32 = 4, GDN_I64 = 5, GDN_U64 = 6 }; /* only archives take these */

/* Goes with every callback, and may be NULL. It is called once, when the library is done with
 * `user`. If the call that takes it fails, it is not called and `user` stays the caller's. */
typedef void (*gdn_release_fn)(void *user);

/* This thread's latest failure, kept until its next one. Never NULL. */
GDN_API const char *gdn_last_error(void);

/* The status's name, such as "GDN_E_ARGUMENT". Never NULL. */
GDN_API const char *gdn_status_name(gdn_status status);

/* A word for why a run stopped, such as "converged". Never NULL. */
GDN_API const char *gdn_stop_name(gdn_stop stop);

/* The library's version, as "major.minor.patch". */
GDN_API const char *gdn_version(void);

#endif
