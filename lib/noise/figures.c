/* The figures of a ζ handle, for the whole, a range, or each weight.
 *
 * From B independent batches of K examples in all, the scatter S = Σ k_b ‖g_b − m‖² gives
 * variance = S/K. The mean m is itself noisy, and that noise shows up in `bias`; on average it is
 * variance/(B − 1), which the unbiased forms move back. */
#include "noise/zeta.h"

#include "base/float_mode.h"

#include <string.h>

/* Sums over a range of weights. */
typedef struct {
    double bias, scatter, reference_norm2;
} range_sums;

/* The figures that those sums give, and after them the ones that need a tally. */
typedef enum {
    ZETA,
    VARIANCE,
    BIAS,
    SNR,
    VARIANCE_UNBIASED,
    BIAS_UNBIASED,
    SIGMA2,
    NOISE_SCALE,
    REFERENCE_NORM2,
    SIGNAL,
    CONE,
    ZETA_ERROR,
    FIGURES
} figure;

static const struct {
    const char *key;
    size_t batches; /* the fewest that define it */
} figures[FIGURES] = {[ZETA] = {"zeta", 1},
                      [VARIANCE] = {"variance", 1},
                      [BIAS] = {"bias", 1},
                      [SNR] = {"snr", 1},
                      [VARIANCE_UNBIASED] = {"variance_unbiased", 2},
                      [BIAS_UNBIASED] = {"bias_unbiased", 2},
                      [SIGMA2] = {"sigma2", 2},
                      [NOISE_SCALE] = {"noise_scale", 2},
                      [REFERENCE_NORM2] = {"reference_norm2", 0},
                      [SIGNAL] = {"signal", 1},
                      [CONE] = {"cone", 1},
                      [ZETA_ERROR] = {"zeta_error", 2}};

static figure find_figure(const char *key) {
    figure which = ZETA;
    while (which < FIGURES && strcmp(key, figures[which].key) != 0)
        which++;
    return which;
}

static gdn_status check_defined(const gdn_noise *noise, figure which) {
    if (noise->has_reference && noise->batches >= figures[which].batches)
        return GDN_OK;
    return GDN_FAIL(GDN_E_UNDEFINED, "%s is undefined: %s", figures[which].key,
                    !noise->has_reference ? "there is no reference yet"
                    : noise->batches == 0 ? "no batch has been added"
                                          : "it needs two batches");
}

/* E S = σ² (B − 1) with replacement, and σ² (B − 1 − (K − Σk²/K)/N) N/(N − 1) where each batch is
 * drawn from N without. */
static double sigma2_of(const gdn_noise *noise, double scatter) {
    const double examples = noise->settings.shared[GDN_NOISE_EXAMPLES];
    const double freedom = (double)(noise->batches - 1);
    if (examples == 0)
        return scatter / freedom;
    const double overlap = (noise->size - noise->size2 / noise->size) / examples;
    return freedom > overlap ? scatter / (freedom - overlap) * (examples - 1) / examples
                             : (double)NAN;
}

static double from_sums(const gdn_noise *noise, figure which, range_sums sums) {
    const double variance = sums.scatter / fmax(noise->size, 1);
    const double freedom = (double)noise->batches - 1;
    switch (which) {
    case ZETA:
        return sums.bias + variance;
    case VARIANCE:
        return variance;
    case BIAS:
        return sums.bias;
    case SNR:
        return gdn_ratio(sums.reference_norm2, sums.bias + variance);
    case VARIANCE_UNBIASED:
        return variance + variance / freedom;
    case BIAS_UNBIASED:
        return sums.bias - variance / freedom;
    case SIGMA2:
        return sigma2_of(noise, sums.scatter);
    case NOISE_SCALE:
        return gdn_ratio(sigma2_of(noise, sums.scatter), sums.reference_norm2);
    default:
        return sums.reference_norm2;
    }
}

static double from_tally(const gdn_noise *noise, figure which, const gdn_tally *tally) {
    if (which == ZETA_ERROR) {
        const double batches = (double)noise->batches;
        const double offset = tally->z_mean - tally->zeta / noise->size;
        const double scatter = tally->z_scatter + noise->size2 * offset * offset;
        return sqrt(scatter * batches / (batches - 1)) / noise->size;
    }
    if (tally->reference_norm2 == 0)
        return NAN;
    if (which == CONE)
        return atan2(sqrt(tally->across2 / noise->size), sqrt(tally->reference_norm2));
    return tally->norm2 > 0 ? fmin(1, tally->along2 / tally->norm2) : (double)NAN;
}

static range_sums sum_range(const gdn_noise *noise, size_t first, size_t count) {
    const void *reference = gdn_at(noise->dtype, noise->reference, first);
    const double *mean = noise->mean + first;
    range_sums sums = {gdn_vector_select(noise->handle.context, GDN_F64)->dot(count, mean, mean), 0,
                       noise->vector->dot(count, reference, reference)};
    for (size_t i = 0; i < count; i++)
        sums.scatter += noise->scatter[first + i];
    return sums;
}

static const gdn_tally *find_tally(const gdn_noise *noise, size_t first, size_t count) {
    if (count == noise->n)
        return &noise->whole;
    for (size_t p = 0, start = 0; p < noise->part_count; start = noise->ends[p++])
        if (start == first && noise->ends[p] == first + count)
            return &noise->parts[p].tally;
    return nullptr;
}

/* Answers a key that is no figure, or fails with a list of all the keys. */
static gdn_status get_other(const gdn_noise *noise, const char *key, double *value) {
    gdn_reading readings[FIGURES + 4] = {[FIGURES] = {"batches", (double)noise->batches},
                                         {"n", (double)noise->n},
                                         {"dtype", noise->dtype}};
    for (figure which = ZETA; which < FIGURES; which++)
        readings[which].key = figures[which].key;
    return gdn_settings_get(&noise->settings, readings, key, value);
}

gdn_status gdn_noise_get_range(const gdn_noise *noise, const char *key, size_t first, size_t count,
                               double *value) {
    GDN_NEED(noise);
    GDN_NEED(key);
    GDN_NEED(value);
    GDN_TRY(gdn_check_range(first, count, noise->n));
    GDN_FLOAT_SCOPE;
    const figure which = find_figure(key);
    if (which == FIGURES)
        return get_other(noise, key, value);
    const gdn_tally *tally = find_tally(noise, first, count);
    if (which >= SIGNAL && !tally)
        return GDN_FAIL(GDN_E_ARGUMENT,
                        "%s is kept only for the whole and for the parts of gdn_noise_split, and "
                        "%zu weights from %zu are neither",
                        key, count, first);
    GDN_TRY(check_defined(noise, which));
    const double found = which >= SIGNAL ? from_tally(noise, which, tally)
                                         : from_sums(noise, which, sum_range(noise, first, count));
    const char *unless = which == SIGMA2 || which == NOISE_SCALE
                             ? "the batches are full, or there is neither signal nor noise"
                             : "the reference or every batch's gradient is zero";
    return gdn_settings_get(nullptr, (gdn_reading[]){{key, found, unless}, {}}, key, value);
}

gdn_status gdn_noise_get(const gdn_noise *noise, const char *key, double *value) {
    GDN_NEED(noise);
    return gdn_noise_get_range(noise, key, 0, noise->n, value);
}

gdn_status gdn_noise_read(const gdn_noise *noise, const char *key, size_t first, gdn_dtype dtype,
                          size_t count, void *values) {
    GDN_NEED(noise);
    GDN_NEED(key);
    GDN_NEED(values);
    GDN_TRY(gdn_check_dtype(dtype));
    GDN_TRY(gdn_check_range(first, count, noise->n));
    GDN_FLOAT_SCOPE;
    const figure which = find_figure(key);
    if (which >= SIGNAL) {
        char keys[GDN_MESSAGE_SIZE];
        gdn_text known = gdn_text_on(keys, sizeof keys);
        for (figure each = ZETA; each < SIGNAL; each++)
            gdn_text_add_item(&known, figures[each].key);
        return GDN_FAIL(GDN_E_ARGUMENT, "a weight has no '%.64s'; it has: %s", key, keys);
    }
    GDN_TRY(check_defined(noise, which));
    if ((which == SIGMA2 || which == NOISE_SCALE) && isnan(sigma2_of(noise, 0)))
        return GDN_FAIL(GDN_E_UNDEFINED, "%s is undefined: the batches are full", key);
    for (size_t i = first; i < first + count; i++) {
        const double r = gdn_element(noise->dtype, noise->reference, i);
        const range_sums sums = {noise->mean[i] * noise->mean[i], noise->scatter[i], r * r};
        const double value = from_sums(noise, which, sums);
        gdn_set_element(dtype, values, i - first, isnan(value) ? 0 : value);
    }
    return GDN_OK;
}
