#include "diverge.h"

#include "console.h"
#include "figures.h"
#include "spec.h"

enum { SAMPLE_ROWS = 1024 };

/* As multiples of the first loss. A network that blows up can kill all its units, and so come back
 * to about where it began: that takes the second and third. */
static constexpr double FAR_ABOVE = 3;
static constexpr double BLOWN_UP = 10;
static constexpr double NO_BETTER = 0.8;

double sample_loss(const training_run *run) {
    const size_t examples = (size_t)objective_figure(run->objective, "examples");
    const size_t rows_each = run->data->rows / input_examples(run->data);
    const size_t count = (size_t)fmin((double)examples, ceil(SAMPLE_ROWS / (double)rows_each));
    size_t rows[SAMPLE_ROWS];
    for (size_t i = 0; i < count; i++)
        rows[i] = i * examples / count;
    double loss;
    const gdn_status status = gdn_objective_evaluate(
        run->objective, count, rows, 0, run->data->dtype, (size_t)model_figure(run->model, "n"),
        run_weights(run->model), &loss, nullptr);
    if (status == GDN_E_NONFINITE)
        return NAN;
    require(status);
    return loss;
}

const char *why_diverged(const training_run *run, const run_history *history) {
    const double first = history->losses[FIRST_LOSS], highest = history->losses[HIGHEST_LOSS];
    const double last = sample_loss(run);
    if (!isfinite(last))
        return "the loss is not finite";
    /* A box can shut out the first weights, and everything as good. */
    if (first == 0 || (run->settings->regularizer && strstr(run->settings->regularizer, "box")))
        return nullptr;
    if (last > FAR_ABOVE * first)
        return formatted("the loss rose from %.4g to %.4g", first, last);
    if (highest > BLOWN_UP * first && last > NO_BETTER * first)
        return formatted("the loss rose from %.4g to %.4g, and ended at %.4g", first, highest,
                         last);
    if (last > first)
        note("the loss ended at %.4g, above the %.4g where it began; %s", last, first,
             advice_on_diverging(run));
    return nullptr;
}

const char *advice_on_diverging(const training_run *run) {
    const arguments *settings = run->settings;
    const gdn_optimizer *optimizer = gdn_trainer_optimizer(run->trainer);
    const bool unscaled = !settings->standardize && data_looks_unscaled(run->data);
    const char *scaling =
        unscaled ? "add --standardize, since the columns are not scaled; or " : "";
    double rate;
    if (!optimizer || gdn_optimizer_get(optimizer, "lr", &rate) != GDN_OK)
        return formatted("%sscale any targets with --standardize-targets, or use --dtype f64",
                         scaling);
    return formatted("%slower lr, as in --optimizer \"%s lr=%.3g\", or add clip=1 there", scaling,
                     spec_kind(settings->optimizer), fmin(rate / 10, 0.1));
}
