/* Elements of arrays whose precision is known only at run time. */
#ifndef GDN_READ_VALUES_H
#define GDN_READ_VALUES_H

#include <gdn/status.h>

static inline size_t value_size(gdn_dtype dtype) {
    return dtype == GDN_F32 ? sizeof(float) : sizeof(double);
}

static inline double value_at(gdn_dtype dtype, const void *array, size_t i) {
    return dtype == GDN_F32 ? ((const float *)array)[i] : ((const double *)array)[i];
}

static inline void set_value(gdn_dtype dtype, void *array, size_t i, double value) {
    if (dtype == GDN_F32)
        ((float *)array)[i] = (float)value;
    else
        ((double *)array)[i] = value;
}

#endif
