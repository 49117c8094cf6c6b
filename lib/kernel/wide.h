/* A register of doubles, for kernel sources that work in double whatever `real` is. */
#ifndef GDN_KERNEL_WIDE_H
#define GDN_KERNEL_WIDE_H

#include "kernel/real.h"

enum { WIDE = VECTOR_BYTES / sizeof(double) };

typedef double vwide [[gnu::vector_size(VECTOR_BYTES)]];
typedef int64_t vwide_bits [[gnu::vector_size(VECTOR_BYTES)]];

/* As many of `real`. */
typedef real vnarrow [[gnu::vector_size(WIDE * sizeof(real))]];

GDN_INLINE vwide widen(vnarrow x) {
    return __builtin_convertvector(x, vwide);
}

GDN_INLINE vwide wide_of(double x) {
    return x - (vwide){};
}

GDN_INLINE vwide wide_if(vwide_bits holds, vwide a, vwide b) {
    return (vwide)((holds & (vwide_bits)a) | (~holds & (vwide_bits)b));
}

GDN_INLINE vwide wide_min(vwide a, vwide b) {
    return wide_if(a < b, a, b);
}

GDN_INLINE vwide wide_max(vwide a, vwide b) {
    return wide_if(a > b, a, b);
}

GDN_INLINE vwide wide_abs(vwide x) {
    return (vwide)((vwide_bits)x & INT64_MAX);
}

GDN_INLINE double wide_sum(vwide v) {
#ifdef __AVX512F__
    return _mm512_reduce_add_pd(v);
#else
    double sum = v[0];
    for (size_t lane = 1; lane < WIDE; lane++)
        sum += v[lane];
    return sum;
#endif
}

#endif
