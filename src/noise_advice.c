/* With noise scale B, a step on a batch of k gains the share k / (k + B) of what a step without
 * noise would (McCandlish, Kaplan, Amodei et al. 2018). So against the fewest that could do, a run
 * takes 1 + B/k times the steps, and 1 + k/B times the examples. */
#include "noise_advice.h"

#include "console.h"
#include "figures.h"

/* To two significant digits, which is all that the advice can claim. */
static const char *about(double count) {
    const double unit = pow(10, fmax(0, floor(log10(count)) - 1));
    return with_separators(fmax(1, unit * round(count / unit)));
}

static const char *on_batch_size(const gdn_survey *survey) {
    const double scale = survey_figure(survey, "noise_scale");
    const double examples = survey_figure(survey, "examples");
    if (survey_figure(survey, "sigma2") <= 0)
        return "Every example has the same gradient here, so there is no noise, and a batch of 1 "
               "does as well as any.";
    if (survey_figure(survey, "gradient_norm2") < 2 * survey_figure(survey, "gradient_norm2_error"))
        return "This sample is too small to tell the gradient from its noise, so the noise scale "
               "is large. Raise --sample, or leave it out, to learn how large.";
    if (!(scale < examples))
        return formatted(
            "Noise outweighs signal in any small batch: the noise scale is above the %s examples "
            "that there are, as it is near a minimum. To lower the training loss further, use the "
            "full batch, lower lr, or average the weights.",
            with_separators(examples));
    if (scale < 2)
        return "The signal is about as strong as the noise even in one example, so noise does not "
               "limit training here. Small batches lose nothing; take a larger one only for the "
               "machine's speed.";
    return formatted(
        "Noise equals signal at a batch size of about %s. Below that, noise limits each step, and "
        "doubling the batch (with a higher lr) nearly halves the steps needed. Above it, larger "
        "batches mostly cost time. Batches of %s to %s are a fair trade.",
        about(scale), about(scale / 2), about(fmin(examples, 2 * scale)));
}

/* Of N examples drawn afresh, the mean gradient is off by σ²/N, on average. */
const char *gap_advice(const gdn_survey *survey) {
    const double gap = survey_figure(survey, "gap_unbiased"),
                 sigma2 = survey_figure(survey, "sigma2");
    if (!(gap > 0))
        return "The test data's gradient differs from the training data's by no more than its own "
               "noise, so no generalisation gap shows.";
    if (!(sigma2 / gap < survey_figure(survey, "examples") / 4))
        return "The gap to the test data's gradient is about what chance gives with this many "
               "examples, so it sets no limit on the batch size.";
    return formatted("The gap to the test data's gradient equals the sampling noise of a batch of "
                     "about %s. No batch size removes it: beyond that size only more data, or a "
                     "stronger regularizer, gives a truer gradient.",
                     about(sigma2 / gap));
}

const char *noise_advice(const gdn_survey *survey, bool trained) {
    return formatted("%s%s", on_batch_size(survey),
                     trained ? " Earlier in training, the noise scale is mostly smaller."
                             : " These figures are for untrained weights. The noise scale mostly "
                               "grows as the loss falls, so measure again with --load, or train "
                               "with --batch auto.");
}
