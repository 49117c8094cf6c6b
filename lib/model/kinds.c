/* Every kind of built-in model. */
#include "model/csr_fit.h"
#include "model/network.h"

static const gdn_model_kind *const kinds[] = {
    &gdn_linear_kind, &gdn_logistic_kind, &gdn_mlp_kind, &gdn_autoencoder_kind, &gdn_crf_kind,
};

const gdn_model_kind *gdn_model_kind_at(size_t index) {
    return index < GDN_COUNT(kinds) ? kinds[index] : nullptr;
}

static const gdn_kind *kind_at(size_t index) {
    return index < GDN_COUNT(kinds) ? &kinds[index]->kind : nullptr;
}

const gdn_family gdn_model_family = {"model", "A built-in model.", nullptr, kind_at};
