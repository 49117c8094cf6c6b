/* A register of doubles, for kernel sources that work in double whatever `real` is. */
#ifndef GDN_KERNEL_WIDE_H
#define GDN_KERNEL_WIDE_H

#include "kernel/real.h"

enum { WIDE = VECTOR_BYTES / sizeof(double) };

typedef double vwide __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t vwide_bits __attribute__((vector_size(VECTOR_BYTES)));

/* As many of `real`. */
typedef real vnarrow __attribute__((vector_size(WIDE * sizeof(real))));

GDN_INLINE vwide widen(vnarrow x) {
#if GDN_BITS == 32 && defined(__AVX512F__) /* gcc 12 would convert each half apart */
    return _mm512_cvtps_pd(x);
#elif GDN_BITS == 32 && defined(__AVX2__)
    return _mm256_cvtps_pd(x);
#else
    return __builtin_convertvector(x, vwide);
#endif
}

GDN_INLINE vwide wide_of(double x) {
    return x - (vwide){0};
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
