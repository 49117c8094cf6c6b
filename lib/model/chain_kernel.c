/* Forward-backward and Viterbi for p(y) ∝ exp Σₜ (sₜ[yₜ] + T[yₜ₋₁][yₜ]) (Lafferty, McCallum and
 * Pereira 2001). With topⱼ = maxᵢ T[i][j] and E[i][j] = exp(T[i][j] − topⱼ):
 *
 *   forward    mₜ = aₜ₋₁ E      aₜ = mₜ exp(sₜ + top) / cₜ, which sums to 1      log Z = Σ log cₜ
 *   backward   rₜ = μₜ / mₜ     μₜ₋₁ = aₜ₋₁ (E rₜ)      ξₜ[i][j] = aₜ₋₁[i] E[i][j] rₜ[j]
 *
 * μ and ξ are the marginals of labels and of pairs, and so the gradient of log Z. Carrying every
 * quantity's tangent along a direction through both passes gives Hv (Pearlmutter 1994).
 *
 * What underflows in a is negligible as long as no column of E is steep. When one is, the passes
 * keep log aₜ₋₁ instead, make a new E from T[i][j] + log aₜ₋₁[i] at each token, and go on with
 * aₜ₋₁ = 1. That is as stable as working in logarithms, and the equations stay the same. */
#include "kernel/exp.h"
#include "model/chain.h"

/* A lost a[i] < REAL_MIN·e^range changes m by e^range times as much: keep that under epsilon. */
#define STEEP_RANGE (GDN_BITS == 32 ? 35 : 335)

#define FOR_REGISTERS(j, chain) for (size_t j = 0; (j) < (chain)->stride; (j) += LANES)

GDN_INLINE real *row_at(const gdn_chain *chain, const void *rows, size_t index) {
    return (real *)rows + index * chain->stride;
}

/* One register of Σₖ x[k·step] · rows[k]. */
GDN_INLINE vreal weighted_rows(const gdn_chain *chain, size_t count, const real *x, size_t step,
                               const real *rows) {
    enum { SUMS = 4 };
    vreal sums[SUMS] = {};
    size_t k = 0;
    for (; k + SUMS <= count; k += SUMS)
        for (size_t s = 0; s < SUMS; s++)
            sums[s] = vector_multiply_add(vector_of(x[(k + s) * step]),
                                          vector_load(row_at(chain, rows, k + s)), sums[s]);
    for (size_t s = 0; s < SUMS - 1; s++)
        if (k + s < count)
            sums[s] = vector_multiply_add(vector_of(x[(k + s) * step]),
                                          vector_load(row_at(chain, rows, k + s)), sums[s]);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* The register at column j of the row x times a matrix. */
GDN_INLINE vreal times(const gdn_chain *chain, const real *x, const void *matrix, size_t j) {
    return weighted_rows(chain, chain->labels, x, 1, (const real *)matrix + j);
}

/* The register at column j of T[i] + lead[i], where a NULL `lead` is zeros. */
GDN_INLINE vreal arrival(const gdn_chain *chain, const real *lead, size_t i, size_t j) {
    const vreal transition = vector_load(row_at(chain, chain->transitions, i) + j);
    return lead ? transition + lead[i] : transition;
}

GDN_INLINE vreal best_arrival(const gdn_chain *chain, const real *lead, size_t j) {
    vreal best = arrival(chain, lead, 0, j);
    for (size_t i = 1; i < chain->labels; i++)
        best = vector_larger(best, arrival(chain, lead, i, j));
    return best;
}

/* Sets top, E and its tangent. Returns the steepest column's range. */
static real make_link(gdn_chain *chain, const real *lead) {
    vreal range = {};
    FOR_REGISTERS(j, chain) {
        const vreal top = best_arrival(chain, lead, j);
        vector_store((real *)chain->top + j, top + vector_load((real *)chain->padding + j));
        for (size_t i = 0; i < chain->labels; i++) {
            const vreal drop = top - arrival(chain, lead, i, j), link = vector_exp(-drop);
            range = vector_larger(range, drop);
            vector_store(row_at(chain, chain->link, i) + j, link);
            if (chain->directed)
                vector_store(row_at(chain, chain->link_dot, i) + j,
                             link * vector_load(row_at(chain, chain->direction, i) + j));
        }
    }
    return vector_largest(range);
}

static void transpose(const gdn_chain *chain, const real *restrict from, real *restrict to) {
    const size_t labels = chain->labels, stride = chain->stride;
    for (size_t i = 0; i < labels; i++)
        for (size_t j = 0; j < labels; j++)
            to[i * stride + j] = from[j * stride + i];
}

static void make_back_link(gdn_chain *chain) {
    transpose(chain, chain->link, chain->back);
    if (chain->directed)
        transpose(chain, chain->link_dot, chain->back_dot);
}

static void widen(const gdn_chain *chain, const real *packed, real *padded) {
    for (size_t i = 0; i < chain->labels; i++)
        FOR_REGISTERS(j, chain) {
            const size_t count = gdn_min_size(LANES, chain->labels - j);
            vector_store(row_at(chain, padded, i) + j,
                         vector_load_part(packed + i * chain->labels + j, count));
        }
}

static void load(gdn_chain *chain, const void *transitions, const void *direction) {
    chain->directed = direction != nullptr;
    widen(chain, transitions, chain->transitions);
    if (direction)
        widen(chain, direction, chain->direction);
    chain->steep = make_link(chain, nullptr) > STEEP_RANGE;
    make_back_link(chain);
}

/* s ← s + offsets − peak, so that the largest is 0. Returns the peak. */
GDN_INLINE real level(const gdn_chain *chain, real *s, const real *offsets) {
    vreal peaks = vector_of(-REAL_MAX);
    FOR_REGISTERS(j, chain) {
        peaks = vector_larger(peaks, vector_load(s + j) + vector_load(offsets + j));
    }
    const real peak = vector_largest(peaks);
    FOR_REGISTERS(j, chain) {
        vector_store(s + j, vector_load(s + j) + vector_load(offsets + j) - peak);
    }
    return peak;
}

/* From levelled scores, sets aₜ, and leaves mₜ where rₜ will be. Returns cₜ. */
GDN_INLINE real filter_step(gdn_chain *chain, size_t t, const real *s) {
    real *a = row_at(chain, chain->filter, t), *m = row_at(chain, chain->ratio, t);
    vreal sums = {};
    FOR_REGISTERS(j, chain) {
        const vreal arriving = t ? times(chain, a - chain->stride, chain->link, j) : vector_of(1);
        const vreal joint = arriving * vector_exp(vector_load(s + j));
        vector_store(m + j, arriving);
        vector_store(a + j, joint);
        sums += joint;
    }
    const real c = vector_sum(sums), inverse = 1 / c;
    FOR_REGISTERS(j, chain) {
        vector_store(a + j, vector_load(a + j) * inverse);
    }
    return c;
}

/* Turns u from the tangent of sₜ into that of log aₜ. Sets ȧₜ, and leaves ṁₜ/mₜ in ṙₜ's place. */
GDN_INLINE void filter_tangent_step(gdn_chain *chain, size_t t, real *u) {
    const real *a = row_at(chain, chain->filter, t), *m = row_at(chain, chain->ratio, t);
    real *a_dot = row_at(chain, chain->filter_dot, t), *growth = row_at(chain, chain->ratio_dot, t);
    vreal means = {};
    FOR_REGISTERS(j, chain) {
        vreal rate = {};
        if (t)
            rate = (times(chain, a_dot - chain->stride, chain->link, j) +
                    times(chain, a - chain->stride, chain->link_dot, j)) /
                   vector_load(m + j);
        vector_store(growth + j, rate);
        vector_store(u + j, vector_load(u + j) + rate);
        means = vector_multiply_add(vector_load(a + j), vector_load(u + j), means);
    }
    const real mean = vector_sum(means);
    FOR_REGISTERS(j, chain) {
        vector_store(u + j, vector_load(u + j) - mean);
        vector_store(a_dot + j, vector_load(a + j) * vector_load(u + j));
    }
}

/* For a steep chain: leaves log aₜ, but for a constant, in place of the scores, and makes aₜ 1. */
static void move_to_logarithms(gdn_chain *chain, const gdn_sequence *sequence, size_t t) {
    real *s = row_at(chain, sequence->scores, t), *a = row_at(chain, chain->filter, t);
    const real *m = row_at(chain, chain->ratio, t);
    for (size_t j = 0; j < chain->labels; j++) {
        s[j] += REAL_FUNCTION(log)(m[j]);
        a[j] = 1;
    }
    if (sequence->tangents)
        memcpy(row_at(chain, chain->filter_dot, t), row_at(chain, sequence->tangents, t),
               chain->labels * sizeof(real));
}

/* What token t adds to the score of the sequence's own labels. */
GDN_INLINE double labelled_score(const gdn_chain *chain, const gdn_sequence *sequence, size_t t) {
    const int32_t *y = sequence->labels;
    if (!y)
        return 0;
    const real step = t ? row_at(chain, chain->transitions, (size_t)y[t - 1])[y[t]] : 0;
    return (double)row_at(chain, sequence->scores, t)[y[t]] + (double)step;
}

static double forward(gdn_chain *chain, const gdn_sequence *sequence) {
    double loss = 0, product = 1; /* of the c whose logarithm is yet to be taken */
    for (size_t t = 0; t < sequence->tokens; t++) {
        real *s = row_at(chain, sequence->scores, t);
        if (chain->steep && t > 0) {
            move_to_logarithms(chain, sequence, t - 1);
            make_link(chain, s - chain->stride);
            product = 1; /* the logarithms were not divided by c */
        }
        const double labelled = labelled_score(chain, sequence, t);
        loss += (double)level(chain, s, t ? chain->top : chain->padding) - labelled;
        product *= (double)filter_step(chain, t, s);
        if (product < 1e-150 || product > 1e150) {
            loss += log(product);
            product = 1;
        }
        if (sequence->tangents)
            filter_tangent_step(chain, t, row_at(chain, sequence->tangents, t));
    }
    return loss + log(product);
}

/* From μₜ in the scores, sets rₜ and μₜ₋₁. That is rescaled, so that rounding cannot pile up. */
GDN_INLINE void smooth_step(gdn_chain *chain, size_t t, real *mu) {
    real *r = row_at(chain, chain->ratio, t), *earlier = mu - chain->stride;
    const real *a = row_at(chain, chain->filter, t - 1);
    vreal sums = {};
    FOR_REGISTERS(j, chain) {
        vector_store((real *)chain->work + j, 1 / vector_load(r + j));
        vector_store(r + j, vector_load(mu + j) * vector_load((real *)chain->work + j));
    }
    FOR_REGISTERS(j, chain) {
        vector_store(earlier + j, vector_load(a + j) * times(chain, r, chain->back, j));
        sums += vector_load(earlier + j);
    }
    const real correction = 2 - vector_sum(sums);
    FOR_REGISTERS(j, chain) {
        vector_store(earlier + j, vector_load(earlier + j) * correction);
    }
}

/* Follows smooth_step, which left 1/mₜ in `work`: from the tangent of μₜ, those of rₜ and μₜ₋₁. */
GDN_INLINE void smooth_tangent_step(gdn_chain *chain, size_t t, const real *mu, real *mu_dot) {
    const real *r = row_at(chain, chain->ratio, t), *a = row_at(chain, chain->filter, t - 1);
    const real *a_dot = row_at(chain, chain->filter_dot, t - 1), *inverse = chain->work;
    real *r_dot = row_at(chain, chain->ratio_dot, t), *earlier = mu_dot - chain->stride;
    FOR_REGISTERS(j, chain) {
        vector_store(r_dot + j, vector_load(mu_dot + j) * vector_load(inverse + j) -
                                    vector_load(r + j) * vector_load(r_dot + j));
    }
    vreal sums = {};
    FOR_REGISTERS(j, chain) {
        const vreal ahead = times(chain, r, chain->back, j);
        const vreal ahead_dot =
            times(chain, r, chain->back_dot, j) + times(chain, r_dot, chain->back, j);
        vector_store(earlier + j, vector_load(a_dot + j) * ahead + vector_load(a + j) * ahead_dot);
        sums += vector_load(earlier + j);
    }
    const real excess = vector_sum(sums);
    FOR_REGISTERS(j, chain) {
        vector_store(earlier + j,
                     vector_load(earlier + j) - excess * vector_load(mu - chain->stride + j));
    }
}

/* The register at (i, j) of Σ aₜ₋₁[i] rₜ[j], over `count` tokens from t. */
GDN_INLINE vreal outer_sum(const gdn_chain *chain, const void *a, const void *r, size_t t,
                           size_t count, size_t i, size_t j) {
    return weighted_rows(chain, count, row_at(chain, a, t - 1) + i, chain->stride,
                         row_at(chain, r, t) + j);
}

/* Adds ξ of `count` tokens from t, which share one E. */
static void add_pairs(gdn_chain *chain, size_t t, size_t count) {
    for (size_t i = 0; i < chain->labels; i++)
        FOR_REGISTERS(j, chain) {
            const vreal link = vector_load(row_at(chain, chain->link, i) + j);
            const vreal outer = outer_sum(chain, chain->filter, chain->ratio, t, count, i, j);
            real *pairs = row_at(chain, chain->pairs, i) + j;
            vector_store(pairs, vector_multiply_add(link, outer, vector_load(pairs)));
            if (!chain->directed)
                continue;
            const vreal link_dot = vector_load(row_at(chain, chain->link_dot, i) + j);
            const vreal outer_dot =
                outer_sum(chain, chain->filter_dot, chain->ratio, t, count, i, j) +
                outer_sum(chain, chain->filter, chain->ratio_dot, t, count, i, j);
            real *pairs_dot = row_at(chain, chain->pairs_dot, i) + j;
            vector_store(pairs_dot, vector_load(pairs_dot) + link * outer_dot + link_dot * outer);
        }
}

/* Writes `count` rows, times `weight`, `step` values apart. */
static void weigh(const gdn_chain *chain, size_t count, const real *rows, real weight, real *out,
                  size_t step) {
    for (size_t i = 0; i < count; i++)
        FOR_REGISTERS(j, chain) {
            vector_store_part(out + i * step + j, weight * vector_load(row_at(chain, rows, i) + j),
                              gdn_min_size(LANES, step - j));
        }
}

/* The gradient is what the model expects, less what the labels hold. */
static void subtract_labels(gdn_chain *chain, const gdn_sequence *sequence, real weight) {
    const int32_t *y = sequence->labels;
    for (size_t t = 0; t < sequence->tokens; t++) {
        row_at(chain, sequence->scores, t)[y[t]] -= 1;
        if (t)
            row_at(chain, chain->pairs, (size_t)y[t - 1])[y[t]] -= 1;
    }
    weigh(chain, sequence->tokens, sequence->scores, weight, sequence->scores, chain->stride);
    weigh(chain, chain->labels, chain->pairs, weight, chain->pair_gradient, chain->labels);
    if (!sequence->tangents)
        return;
    weigh(chain, sequence->tokens, sequence->tangents, weight, sequence->tangents, chain->stride);
    weigh(chain, chain->labels, chain->pairs_dot, weight, chain->pair_hv, chain->labels);
}

static void backward(gdn_chain *chain, const gdn_sequence *sequence, double weight) {
    enum { SHARED_RUN = 64 }; /* tokens whose a and r stay in the nearest cache */
    const size_t last = sequence->tokens - 1, row = chain->stride * sizeof(real);
    memcpy(row_at(chain, sequence->scores, last), row_at(chain, chain->filter, last), row);
    memset(chain->pairs, 0, chain->labels * row);
    if (sequence->tangents) {
        memcpy(row_at(chain, sequence->tangents, last), row_at(chain, chain->filter_dot, last),
               row);
        memset(chain->pairs_dot, 0, chain->labels * row);
    }
    size_t run = 0;
    for (size_t t = last; t > 0; t--) {
        if (chain->steep) {
            make_link(chain, row_at(chain, sequence->scores, t - 1));
            make_back_link(chain);
        }
        smooth_step(chain, t, row_at(chain, sequence->scores, t));
        if (sequence->tangents)
            smooth_tangent_step(chain, t, row_at(chain, sequence->scores, t),
                                row_at(chain, sequence->tangents, t));
        if (sequence->labels && (++run == SHARED_RUN || chain->steep || t == 1)) {
            add_pairs(chain, t, run);
            run = 0;
        }
    }
    if (sequence->labels)
        subtract_labels(chain, sequence, (real)weight);
}

/* The i with the largest best[i] + column[i·stride], where a NULL column is zeros. */
static int32_t best_label(const gdn_chain *chain, const real *best, const real *column) {
    size_t chosen = 0;
    real highest = -REAL_MAX;
    for (size_t i = 0; i < chain->labels; i++) {
        const real score = best[i] + (column ? *row_at(chain, column, i) : 0);
        chosen = score > highest ? i : chosen;
        highest = real_max(score, highest);
    }
    return (int32_t)chosen;
}

/* Scores become those of the best path to each label. The way back finds each choice again. */
static void viterbi(gdn_chain *chain, const gdn_sequence *sequence, int32_t *labels) {
    real *offsets = chain->work;
    level(chain, sequence->scores, chain->padding);
    for (size_t t = 1; t < sequence->tokens; t++) {
        real *s = row_at(chain, sequence->scores, t);
        FOR_REGISTERS(j, chain) {
            vector_store(offsets + j, best_arrival(chain, s - chain->stride, j) +
                                          vector_load((real *)chain->padding + j));
        }
        level(chain, s, offsets);
    }
    const real *column = nullptr;
    for (size_t t = sequence->tokens; t-- > 0;) {
        labels[t] = best_label(chain, row_at(chain, sequence->scores, t), column);
        column = (const real *)chain->transitions + labels[t];
    }
}

const gdn_chain_kernels GDN_VARIANT(gdn_chain) = {LANES, load, forward, backward, viterbi};
