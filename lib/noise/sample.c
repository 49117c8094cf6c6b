/* Estimates from a sample of M examples of N, with standard errors by the grouped jackknife: with
 * θ_j the estimate without group j of G,
 *
 *     error² = (1 − M/N) (G − 1)/G Σ (θ_j − mean θ)²
 *
 * A second pass takes one group at a time, so that no group's gradient has to be kept. */
#include "noise/sample.h"

#include "noise/noise.h"
#include "noise/spread.h"

#include <string.h>

gdn_status gdn_urn_open(gdn_urn *urn, void *owner, size_t examples, size_t size, bool replacement,
                        gdn_random random) {
    *urn = (gdn_urn){examples, size, replacement, random};
    GDN_OWN(owner, urn->rows, replacement ? size : examples, sizeof *urn->rows);
    for (size_t i = 0; !replacement && i < examples; i++)
        urn->rows[i] = i;
    return GDN_OK;
}

/* Without replacement, the first steps of a shuffle give a fair draw whatever the order was. */
const size_t *gdn_urn_draw(gdn_urn *urn) {
    for (size_t i = 0; i < urn->size; i++) {
        if (urn->replacement) {
            urn->rows[i] = gdn_random_below(&urn->random, urn->examples);
            continue;
        }
        const size_t other = i + gdn_random_below(&urn->random, urn->examples - i);
        const size_t row = urn->rows[other];
        urn->rows[other] = urn->rows[i];
        urn->rows[i] = row;
    }
    return urn->rows;
}

enum { GROUPS = 32 };

/* Some examples: how many, Σ ‖gᵢ − m‖², and ‖m‖². */
typedef struct {
    double count, scatter, norm2;
} summary;

static gdn_estimate estimate_from(summary sample, size_t examples) {
    return gdn_estimate_from(sample.scatter / (sample.count - 1), sample.count, sample.norm2,
                             (double)examples);
}

static summary summarise(const gdn_spread *spread, size_t count) {
    return (summary){(double)count, (double)count * spread->sigma2, spread->norm2};
}

/* The sample whose mean is `mean`, less the group that the spread has just measured. */
static summary leave_out(summary all, const void *mean, const gdn_spread *spread, size_t count) {
    const gdn_vector_kernels *vector = spread->evaluator->vector;
    const size_t n = spread->evaluator->objective->n;
    const summary group = summarise(spread, count);
    const double shift = group.count / (all.count - group.count);
    const double offset2 = vector->distance2(n, spread->gradient, mean);
    const double along = vector->dot(n, spread->gradient, mean) - all.norm2;
    return (summary){all.count - group.count,
                     all.scatter - group.scatter - shift * all.count * offset2,
                     all.norm2 - 2 * shift * along + shift * shift * offset2};
}

static double jackknife_error(size_t groups, const double *estimates, double unsampled) {
    double mean = 0, scatter = 0;
    for (size_t j = 0; j < groups; j++)
        mean += estimates[j] / (double)groups;
    for (size_t j = 0; j < groups; j++)
        scatter += (estimates[j] - mean) * (estimates[j] - mean);
    return isfinite(mean) ? sqrt(unsampled * scatter * (1 - 1 / (double)groups)) : (double)INFINITY;
}

static gdn_status find_errors(gdn_spread *spread, gdn_request sample, summary all, const void *mean,
                              gdn_census *census) {
    const size_t examples = spread->evaluator->objective->examples;
    const size_t groups = gdn_min_size(GROUPS, sample.count);
    double sigma2[GROUPS], norm2[GROUPS], noise_scale[GROUPS];
    for (size_t j = 0; j < groups; j++) {
        gdn_request group = sample;
        const size_t first = sample.count * j / groups;
        group.rows += first;
        group.count = sample.count * (j + 1) / groups - first;
        GDN_TRY(gdn_spread_measure(spread, group));
        const gdn_estimate rest =
            estimate_from(leave_out(all, mean, spread, group.count), examples);
        sigma2[j] = rest.sigma2;
        norm2[j] = rest.norm2;
        noise_scale[j] = gdn_ratio(rest.sigma2, rest.norm2);
    }
    const double unsampled = 1 - all.count / (double)examples;
    census->sigma2_error = jackknife_error(groups, sigma2, unsampled);
    census->norm2_error = jackknife_error(groups, norm2, unsampled);
    census->noise_scale_error = jackknife_error(groups, noise_scale, unsampled);
    return GDN_OK;
}

static gdn_status measure(gdn_evaluator *evaluator, gdn_request request, gdn_random random,
                          void *gradient, gdn_census *census) {
    const gdn_objective *objective = evaluator->objective;
    if (request.count < objective->examples) {
        gdn_urn urn;
        GDN_TRY(gdn_urn_open(&urn, evaluator, objective->examples, request.count, false, random));
        request.rows = gdn_urn_draw(&urn);
    }
    gdn_spread spread;
    GDN_TRY(gdn_spread_open(&spread, evaluator));
    GDN_TRY(gdn_spread_measure(&spread, request));
    memcpy(gradient, spread.gradient, objective->n * gdn_dtype_size(objective->dtype));
    *census = (gdn_census){spread.loss, spread.sigma2};
    if (!request.rows)
        return GDN_OK;

    const summary all = summarise(&spread, request.count);
    census->sigma2 = estimate_from(all, objective->examples).sigma2;
    census->mean_noise = census->sigma2 * gdn_batch_share(all.count, (double)objective->examples);
    return find_errors(&spread, request, all, gradient, census);
}

gdn_status gdn_take_census(gdn_objective *objective, gdn_request request, size_t count,
                           gdn_random random, void *gradient, gdn_census *census) {
    gdn_evaluator *evaluator;
    GDN_TRY(gdn_evaluator_create(objective, GDN_NORMS, count, &evaluator));
    request.count = count;
    const gdn_status status = measure(evaluator, request, random, gradient, census);
    gdn_release(evaluator);
    return status;
}
