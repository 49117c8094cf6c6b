/* The one file that includes BLIS. */
#include "kernel/large_product.h"

#include "kernel/vector.h"

#include <blis.h>

/* BLIS picks its kernels by the CPU's model, and gives one that it does not know the generic ones.
 * Feature bits are the better guide. NULL leaves the choice to it. */
static cntx_t *context_for(gdn_isa isa) {
    bli_init();
    if (isa == GDN_ISA_BASELINE)
        return nullptr;
    const arch_t family = isa == GDN_ISA_AVX512 ? BLIS_ARCH_SKX : BLIS_ARCH_HASWELL;
#if defined(BLIS_VERSION_MAJOR) && BLIS_VERSION_MAJOR >= 2
    return (cntx_t *)bli_gks_lookup_id(family);
#else
    return bli_gks_lookup_id(family) ? bli_gks_lookup_nat_cntx(family) : nullptr;
#endif
}

static obj_t object_for(num_t type, size_t rows, size_t columns, gdn_matrix m) {
    const inc_t stride = (inc_t)m.stride;
    obj_t object;
    bli_obj_create_with_attached_buffer(type, (dim_t)rows, (dim_t)columns, (void *)m.data,
                                        m.transposed ? 1 : stride, m.transposed ? stride : 1,
                                        &object);
    return object;
}

void gdn_blis_multiply(gdn_isa isa, gdn_dtype dtype, const gdn_product *product) {
    const gdn_product p = *product;
    for (size_t i = 0; p.start && p.start != p.c && i < p.rows; i++)
        memcpy(gdn_at(dtype, p.c, i * p.stride), gdn_at(dtype, p.start, i * p.start_stride),
               p.columns * gdn_dtype_size(dtype));

    cntx_t *context = context_for(isa);
    const num_t type = dtype == GDN_F32 ? BLIS_FLOAT : BLIS_DOUBLE;
    obj_t a = object_for(type, p.rows, p.depth, p.a), b = object_for(type, p.depth, p.columns, p.b);
    obj_t c = object_for(type, p.rows, p.columns, (gdn_matrix){p.c, p.stride, false});

    /* One thread, whatever the environment says. Before 2.0, the path for small matrices can read
     * past the end of an array. */
    rntm_t runtime = BLIS_RNTM_INITIALIZER;
    bli_rntm_disable_l3_sup(&runtime);
    bli_gemm_ex(&BLIS_ONE, &a, &b, p.start ? &BLIS_ONE : &BLIS_ZERO, &c, context, &runtime);
}

void gdn_blis_warm(gdn_isa isa, gdn_dtype dtype) {
    const double zeros[4] = {};
    double result[4];
    const gdn_matrix square = {zeros, 2, false};
    gdn_blis_multiply(isa, dtype, &(gdn_product){2, 2, 2, square, square, result, 2});
}
