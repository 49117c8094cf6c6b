#include "model/chain.h"

gdn_status gdn_chain_open(gdn_chain *chain, void *owner, gdn_dtype dtype, size_t labels,
                          size_t longest, bool with_tangents) {
    const gdn_isa isa = gdn_context_isa(((gdn_handle *)owner)->context);
    const gdn_chain_kernels *kernels = GDN_SELECT(gdn_chain, isa, dtype);
    const size_t stride = (labels + kernels->lanes - 1) / kernels->lanes * kernels->lanes;
    *chain = (gdn_chain){.kernels = kernels, .labels = labels, .stride = stride};

    const size_t pairs_dot = with_tangents ? labels : 0, tokens_dot = with_tangents ? longest : 0;
    const struct {
        void **array;
        size_t rows;
    } parts[] = {
        {&chain->padding, 1},
        {&chain->top, 1},
        {&chain->work, 1},
        {&chain->pair_gradient, labels},
        {&chain->pair_hv, pairs_dot},
        {&chain->transitions, labels},
        {&chain->direction, pairs_dot},
        {&chain->link, labels},
        {&chain->link_dot, pairs_dot},
        {&chain->back, labels},
        {&chain->back_dot, pairs_dot},
        {&chain->pairs, labels},
        {&chain->pairs_dot, pairs_dot},
        {&chain->filter, longest},
        {&chain->filter_dot, tokens_dot},
        {&chain->ratio, longest},
        {&chain->ratio_dot, tokens_dot},
    };
    for (size_t i = 0; i < GDN_COUNT(parts); i++)
        if (parts[i].rows > 0)
            GDN_OWN(owner, *parts[i].array, parts[i].rows, stride * gdn_dtype_size(dtype));
    for (size_t j = labels; j < stride; j++)
        gdn_set_element(dtype, chain->padding, j, -HUGE_VAL);
    return GDN_OK;
}
