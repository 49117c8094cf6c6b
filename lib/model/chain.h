/* Inference on one sequence of a linear-chain CRF, given each token's score for each label.
 *
 * Arrays over tokens have rows of `stride` values: the labels, then zeros up to whole registers.
 * Arrays over pairs of labels are labels × labels, from the earlier label to the later. */
#ifndef GDN_MODEL_CHAIN_H
#define GDN_MODEL_CHAIN_H

#include "base/handle.h"
#include "kernel/vector.h"

typedef struct gdn_chain gdn_chain;

typedef struct {
    size_t tokens;         /* at least 1 */
    const int32_t *labels; /* NULL for marginals alone */
    void *scores;
    void *tangents; /* the scores' derivatives along a direction, or NULL */
} gdn_sequence;

typedef struct {
    size_t lanes;

    /* Copies in the transitions, and their part of the direction unless that is NULL. */
    void (*load)(gdn_chain *chain, const void *transitions, const void *direction);

    /* Returns −log p(labels), or log Z without labels. It uses up the scores. */
    double (*forward)(gdn_chain *chain, const gdn_sequence *sequence);

    /* After `forward`. Without labels, leaves the marginals in the scores. With them, leaves the
     * gradient of weight × loss there and in chain->pair_gradient, and its derivative along the
     * direction in the tangents and in chain->pair_hv. */
    void (*backward)(gdn_chain *chain, const gdn_sequence *sequence, double weight);

    /* Writes the likeliest labels, the lowest where they tie. It uses up the scores. */
    void (*viterbi)(gdn_chain *chain, const gdn_sequence *sequence, int32_t *labels);
} gdn_chain_kernels;

GDN_DECLARE_VARIANTS(gdn_chain_kernels, gdn_chain);

/* Scratch memory. The letters are those of chain_kernel.c, and a dot is a tangent. */
struct gdn_chain {
    const gdn_chain_kernels *kernels;
    size_t labels, stride;
    void *pair_gradient, *pair_hv;

    bool steep, directed;
    void *transitions, *direction;           /* T and V: labels × stride, as the next six are */
    void *link, *link_dot, *back, *back_dot; /* E and Eᵀ */
    void *pairs, *pairs_dot;                 /* Σ ξ */
    void *padding, *top, *work;              /* rows; `padding` is 0 at labels and −∞ beyond */
    void *filter, *filter_dot, *ratio, *ratio_dot; /* a and r: a row for each token */
};

/* Readies `chain` for sequences of up to `longest` tokens, in memory that `owner` owns. */
gdn_status gdn_chain_open(gdn_chain *chain, void *owner, gdn_dtype dtype, size_t labels,
                          size_t longest, bool with_tangents);

#endif
