/* Optimizer state that decays towards 0 turns subnormal, and subnormals are slow. Kernels therefore
 * run with them flushed to zero, and the caller's floating-point mode and flags are put back before
 * the call returns or any callback runs. */
#ifndef GDN_BASE_FLOAT_MODE_H
#define GDN_BASE_FLOAT_MODE_H

#include <stdint.h>

typedef struct {
    uint64_t control, status;
} gdn_float_mode;

#ifdef __x86_64__

static inline void gdn_float_leave(gdn_float_mode caller) {
    const uint32_t mxcsr = (uint32_t)caller.control;
    __asm__ volatile("ldmxcsr %0" : : "m"(mxcsr) : "memory");
}

static inline gdn_float_mode gdn_float_enter() {
    enum { FLAGS = 0x3f, FLUSH_TO_NEAREST_WITHOUT_TRAPS = 0x9fc0 };
    uint32_t mxcsr;
    __asm__ volatile("stmxcsr %0" : "=m"(mxcsr) : : "memory");
    gdn_float_leave((gdn_float_mode){(mxcsr & FLAGS) | FLUSH_TO_NEAREST_WITHOUT_TRAPS, 0});
    return (gdn_float_mode){mxcsr, 0};
}

#elif defined(__aarch64__)

static inline void gdn_float_leave(gdn_float_mode caller) {
    __asm__ volatile("msr fpcr, %0; msr fpsr, %1"
                     :
                     : "r"(caller.control), "r"(caller.status)
                     : "memory");
}

static inline gdn_float_mode gdn_float_enter() {
    enum { FLUSH_TO_NEAREST_WITHOUT_TRAPS = 1 << 24 };
    gdn_float_mode caller;
    __asm__ volatile("mrs %0, fpcr; mrs %1, fpsr"
                     : "=r"(caller.control), "=r"(caller.status)
                     :
                     : "memory");
    gdn_float_leave((gdn_float_mode){FLUSH_TO_NEAREST_WITHOUT_TRAPS, caller.status});
    return caller;
}

#else
#error "gdn supports x86-64 and aarch64"
#endif

static inline void gdn_float_end_scope(const gdn_float_mode *caller) {
    gdn_float_leave(*caller);
}

/* The rest of the block runs in the kernels' mode, so it must call no callback or allocator. Its
 * results must be stored before it ends, or the compiler may compute them later. */
#define GDN_FLOAT_SCOPE                                                                            \
    [[gnu::cleanup(gdn_float_end_scope), maybe_unused]] const gdn_float_mode scope_caller =        \
        gdn_float_enter()

#endif
