/* The vocabulary of a kernel source: `real` is its precision, and `vreal` one register of them.
 *
 * The compiler never fuses a multiply and an add on its own here (-ffp-contract=off). Kernels say
 * multiply_add, so an element's result does not depend on where in a loop it falls. */
#ifndef GDN_KERNEL_REAL_H
#define GDN_KERNEL_REAL_H

#include "kernel/dispatch.h"

#include <float.h>
#include <math.h>
#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* The Makefile sets these. The defaults serve editors and linters. */
#ifndef GDN_BITS
#define GDN_BITS 32
#define GDN_SUFFIX f32_baseline
#endif

#define GDN_JOIN_EXPANDED(a, b) a##_##b
#define GDN_JOIN(a, b) GDN_JOIN_EXPANDED(a, b)
#define GDN_VARIANT(name) GDN_JOIN(name, GDN_SUFFIX)

#define GDN_INLINE [[gnu::always_inline]] static inline

/* Before a loop whose iterations do not depend on each other. */
#ifdef __clang__
#define GDN_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define GDN_INDEPENDENT _Pragma("GCC ivdep")
#endif

#if GDN_BITS == 32
typedef float real;
typedef int32_t real_bits;
#define REAL_DTYPE GDN_F32
#define REAL_MAX FLT_MAX
#define REAL_MIN FLT_MIN
#define REAL_EPSILON FLT_EPSILON
#define REAL_FUNCTION(name) name##f
#define REAL_INTRINSIC(name) name##_ps
#else
typedef double real;
typedef int64_t real_bits;
#define REAL_DTYPE GDN_F64
#define REAL_MAX DBL_MAX
#define REAL_MIN DBL_MIN
#define REAL_EPSILON DBL_EPSILON
#define REAL_FUNCTION(name) name
#define REAL_INTRINSIC(name) name##_pd
#endif

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif
#define LANES (VECTOR_BYTES * 8 / GDN_BITS)

typedef real vreal [[gnu::vector_size(VECTOR_BYTES)]];
typedef real_bits vbits [[gnu::vector_size(VECTOR_BYTES)]];

GDN_INLINE real real_abs(real x) {
    return REAL_FUNCTION(fabs)(x);
}

GDN_INLINE real real_sqrt(real x) {
    return REAL_FUNCTION(sqrt)(x);
}

GDN_INLINE real real_copysign(real size, real sign) {
    return REAL_FUNCTION(copysign)(size, sign);
}

/* Unlike fmin and fmax these are one instruction. They give b if either is NaN. */
GDN_INLINE real real_min(real a, real b) {
    return a < b ? a : b;
}

GDN_INLINE real real_max(real a, real b) {
    return a > b ? a : b;
}

/* Moves x towards 0 by `amount`, stopping there. An amount of 0 keeps even the sign of −0. */
GDN_INLINE real soft_threshold(real x, real amount) {
    return x - real_min(real_max(-amount, x), amount);
}

/* a·b + c, in one rounding where the instruction set has that. */
GDN_INLINE real multiply_add(real a, real b, real c) {
#if defined(__FMA__) || defined(__aarch64__)
    return REAL_FUNCTION(fma)(a, b, c);
#else
    return a * b + c;
#endif
}

GDN_INLINE vreal vector_multiply_add(vreal a, vreal b, vreal c) {
#if defined(__AVX512F__)
    return REAL_INTRINSIC(_mm512_fmadd)(a, b, c);
#elif defined(__FMA__)
    return REAL_INTRINSIC(_mm256_fmadd)(a, b, c);
#else
    return a * b + c;
#endif
}

GDN_INLINE vreal vector_of(real x) {
    return x - (vreal){};
}

GDN_INLINE vreal vector_load(const real *from) {
    vreal v;
    memcpy(&v, from, sizeof v);
    return v;
}

GDN_INLINE void vector_store(real *to, vreal v) {
    memcpy(to, &v, sizeof v);
}

#if defined(__AVX2__) && !defined(__AVX512F__)
GDN_INLINE __m256i first_lanes(size_t count) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32((int)count * (GDN_BITS / 32)),
                              _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}
#endif

/* The first `count` lanes, up to LANES, with the rest 0. Memory past them is not touched. */
GDN_INLINE vreal vector_load_part(const real *from, size_t count) {
#if defined(__AVX512F__)
    return REAL_INTRINSIC(_mm512_maskz_loadu)((1U << count) - 1, from);
#elif defined(__AVX2__)
    return REAL_INTRINSIC(_mm256_maskload)(from, first_lanes(count));
#else
    vreal v = {};
    for (size_t lane = 0; lane < LANES; lane++)
        if (lane < count)
            v[lane] = from[lane];
    return v;
#endif
}

GDN_INLINE void vector_store_part(real *to, vreal v, size_t count) {
#if defined(__AVX512F__)
    REAL_INTRINSIC(_mm512_mask_storeu)(to, (1U << count) - 1, v);
#elif defined(__AVX2__)
    REAL_INTRINSIC(_mm256_maskstore)(to, first_lanes(count), v);
#else
    for (size_t lane = 0; lane < LANES; lane++)
        if (lane < count)
            to[lane] = v[lane];
#endif
}

/* Lanes of a where `mask`, the result of a comparison, holds, and of b elsewhere. */
GDN_INLINE vreal vector_select(vbits mask, vreal a, vreal b) {
    return (vreal)((mask & (vbits)a) | (~mask & (vbits)b));
}

GDN_INLINE real vector_sum(vreal v) {
#if defined(__AVX512F__)
    return REAL_INTRINSIC(_mm512_reduce_add)(v);
#else
    real sum = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        sum += v[lane];
    return sum;
#endif
}

#endif
