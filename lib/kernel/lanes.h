/* Work across the lanes of registers: transposing them, and finding their zeros. */
#ifndef GDN_KERNEL_LANES_H
#define GDN_KERNEL_LANES_H

#include "kernel/real.h"
#include "kernel/vector.h"

/* Before a short loop over registers, so that they stay registers. A sanitizer keeps them in memory
 * anyway, and checking each unrolled copy would take the compiler minutes. */
#ifdef GDN_SANITIZED
#define GDN_UNROLL
#else
#define GDN_UNROLL _Pragma("GCC unroll 16")
#endif

/* The lanes i, i + 1, ... of two registers, taken in turn. */
#define ZIP_2(i) (i), (i) + LANES
#define ZIP_4(i) ZIP_2(i), ZIP_2((i) + 1)
#define ZIP_8(i) ZIP_4(i), ZIP_4((i) + 2)
#define ZIP_16(i) ZIP_8(i), ZIP_8((i) + 4)
#if LANES == 16
#define ZIP ZIP_16
#elif LANES == 8
#define ZIP ZIP_8
#elif LANES == 4
#define ZIP ZIP_4
#else
#define ZIP ZIP_2
#endif

/* A perfect shuffle rotates the bits of an element's position by one, so log₂ LANES of them swap
 * its row and column. */
GDN_INLINE void vector_transpose(vreal square[LANES]) {
    GDN_UNROLL
    for (int round = 0; round < __builtin_ctz(LANES); round++) {
        vreal next[LANES];
        GDN_UNROLL
        for (int i = 0; i < LANES / 2; i++) {
            const vreal upper = square[i], lower = square[i + LANES / 2];
            next[2 * i] = __builtin_shufflevector(upper, lower, ZIP(0));
            next[2 * i + 1] = __builtin_shufflevector(upper, lower, ZIP(LANES / 2));
        }
        GDN_UNROLL
        for (int i = 0; i < LANES; i++)
            square[i] = next[i];
    }
}

/* Lane i gets the sum of square[i]: the same shuffles, adding the two halves of each. */
GDN_INLINE vreal vector_sums(vreal square[LANES]) {
    GDN_UNROLL
    for (int round = 1; round <= __builtin_ctz(LANES); round++) {
        GDN_UNROLL
        for (int i = 0; i < LANES >> round; i++) {
            const vreal upper = square[i], lower = square[i + (LANES >> round)];
            square[i] = __builtin_shufflevector(upper, lower, ZIP(0)) +
                        __builtin_shufflevector(upper, lower, ZIP(LANES / 2));
        }
    }
    return square[0];
}

/* These give b where either is NaN. The compiler does not find the one instruction by itself. */
GDN_INLINE vreal vector_larger(vreal a, vreal b) {
#if defined(__AVX512F__)
    return REAL_INTRINSIC(_mm512_max)(a, b);
#elif defined(__AVX2__)
    return REAL_INTRINSIC(_mm256_max)(a, b);
#else
    return vector_select(a > b, a, b);
#endif
}

GDN_INLINE vreal vector_smaller(vreal a, vreal b) {
#if defined(__AVX512F__)
    return REAL_INTRINSIC(_mm512_min)(a, b);
#elif defined(__AVX2__)
    return REAL_INTRINSIC(_mm256_min)(a, b);
#else
    return vector_select(a < b, a, b);
#endif
}

GDN_INLINE real vector_largest(vreal v) {
    GDN_UNROLL
    for (int round = 0; round < __builtin_ctz(LANES); round++)
        v = vector_larger(__builtin_shufflevector(v, v, ZIP(0)),
                          __builtin_shufflevector(v, v, ZIP(LANES / 2)));
    return v[0];
}

/* A bit for each lane that is not 0. */
GDN_INLINE uint64_t vector_nonzeros(vreal v) {
#if defined(__AVX512F__) && GDN_BITS == 32
    return _mm512_cmp_ps_mask(v, (vreal){}, _CMP_NEQ_UQ);
#elif defined(__AVX512F__)
    return _mm512_cmp_pd_mask(v, (vreal){}, _CMP_NEQ_UQ);
#elif defined(__AVX2__)
    return (uint64_t)REAL_INTRINSIC(_mm256_movemask)((vreal)(v != 0));
#else
    uint64_t bits = 0;
    for (int lane = 0; lane < LANES; lane++)
        bits |= (uint64_t)(v[lane] != 0) << lane;
    return bits;
#endif
}

/* Like vector_load_part and vector_store_part, but as fast as the whole forms when count is LANES
 * or more. */
GDN_INLINE vreal vector_load_up_to(const real *from, size_t count) {
    return count >= LANES ? vector_load(from) : vector_load_part(from, count);
}

GDN_INLINE void vector_store_up_to(real *to, vreal v, size_t count) {
    if (count >= LANES)
        vector_store(to, v);
    else
        vector_store_part(to, v, count);
}

/* The same for the end of a row, of 1 to LANES values, in a loop that is too hot for a branch. */
GDN_INLINE vreal vector_load_end(const real *from, size_t count) {
    const bool masks_are_free = VECTOR_BYTES == 64 && !__builtin_constant_p(count);
    return masks_are_free ? vector_load_part(from, count) : vector_load_up_to(from, count);
}

enum { MASK_BITS = 64, CACHE_LINE = 64 };

/* A bit for each of up to MASK_BITS values that is not 0. */
GDN_INLINE uint64_t nonzeros_along(const real *a, size_t depth) {
    uint64_t bits = 0;
    size_t k = 0;
    for (; k + LANES <= depth; k += LANES)
        bits |= vector_nonzeros(vector_load(a + k)) << k;
    return k < depth ? bits | vector_nonzeros(vector_load_part(a + k, depth - k)) << k : bits;
}

/* Asks for n > 0 values to be brought into the second-level cache. */
GDN_INLINE void prefetch_values(const real *x, size_t n) {
    for (size_t i = 0; i < n; i += CACHE_LINE / sizeof *x)
        __builtin_prefetch(x + i, 0, 2);
    __builtin_prefetch(x + n - 1, 0, 2);
}

#endif
