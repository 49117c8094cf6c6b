/* A kernel source (lib/⋯/name_kernel.c, or an update rule) is compiled once for each precision and
 * instruction set, and exports one table under the name GDN_VARIANT(name). These macros declare the
 * variants of a table, and pick one. */
#ifndef GDN_KERNEL_DISPATCH_H
#define GDN_KERNEL_DISPATCH_H

#include "base/context.h"

#define GDN_DECLARE_VARIANTS(type, name)                                                           \
    extern const type name##_f32_baseline, name##_f32_avx2, name##_f32_avx512,                     \
        name##_f64_baseline, name##_f64_avx2, name##_f64_avx512

/* The Makefile says how many of the instruction sets it builds, from the baseline up. */
#if GDN_ISAS_BUILT == 3
#define GDN_SELECT_ISA(name, isa)                                                                  \
    ((isa) == GDN_ISA_AVX512 ? &name##_avx512                                                      \
                             : ((isa) == GDN_ISA_AVX2 ? &name##_avx2 : &name##_baseline))
#elif GDN_ISAS_BUILT == 2
#define GDN_SELECT_ISA(name, isa) ((isa) == GDN_ISA_AVX2 ? &name##_avx2 : &name##_baseline)
#else
#define GDN_SELECT_ISA(name, isa) ((void)(isa), &name##_baseline)
#endif

#define GDN_SELECT(name, isa, dtype)                                                               \
    ((dtype) == GDN_F32 ? GDN_SELECT_ISA(name##_f32, isa) : GDN_SELECT_ISA(name##_f64, isa))

#endif
