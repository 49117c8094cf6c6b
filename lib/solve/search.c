/* Finds a step t that meets the strong Wolfe conditions:
 *
 *     φ(t) ≤ φ(0) + c₁ t φ′(0)          |φ′(t)| ≤ c₂ |φ′(0)|
 *
 * It lengthens the step until a minimum is bracketed, then narrows the bracket by interpolation
 * (Nocedal and Wright 2006, with the safeguards of Moré and Thuente 1994). Where
 * rounding hides the change in φ, the slopes stand in for it (Hager and Zhang 2005). */
#include "solve/search.h"

#include <float.h>
#include <math.h>

static constexpr double DECREASE = 1e-4; /* c₁ */
enum { MAX_TRIALS = 40 }; /* enough for the longest strides to span the range of double */

void gdn_search_begin(gdn_search *search, double value, double slope, double step, double curvature,
                      double epsilon) {
    *search = (gdn_search){.step = step,
                           .curvature = curvature,
                           .rounding = 4 * epsilon * fabs(value),
                           .origin = {0, value, slope},
                           .low = {0, 0, slope},
                           .high = {HUGE_VAL, HUGE_VAL, HUGE_VAL},
                           .widths = {HUGE_VAL, HUGE_VAL},
                           .turn = HUGE_VAL};
}

/* Where the minimum lies between two samples, as a share of the way from the lower one. */
static double interpolate(gdn_sample low, gdn_sample high) {
    /* In units where the bracket is [0, 1], φ(0) = 0 and φ′(0) = −1. */
    const double width = high.step - low.step, unit = -low.slope * width;
    const double excess = (high.value - low.value) / unit + 1; /* φ(1) over the tangent at 0 */
    const double bend = high.slope * width / unit + 1;         /* φ′(1) − φ′(0) */

    /* A cubic follows a steep wall badly, so there the model is −t + excess·t^power. */
    const double power = bend / excess;
    if (power > 3 && bend > 100)
        return pow(bend, -1 / (power - 1));

    const double square = 3 * excess - bend, cube = bend - 2 * excess;
    const double cubic = 1 / (square + sqrt(square * square + 3 * cube));
    const double quadratic = 0.5 / excess;
    return excess > 1 && cubic > quadratic ? (cubic + quadratic) / 2 : cubic;
}

static double narrow(gdn_search *search) {
    const gdn_sample low = search->low, high = search->high;
    const double width = fabs(high.step - low.step);
    double share;
    if (!isfinite(high.value))
        share = low.step > 0 ? 0.5 : exp2(-search->trials);
    else if (width > 0.66 * search->widths[1])
        share = 0.5;
    else
        share = interpolate(low, high);
    search->widths[1] = search->widths[0];
    search->widths[0] = width;
    share = share > 0 && share < 1 ? share : 0.5;
    return low.step + fmax(share, low.step > 0 ? 0.01 : 1e-6) * (high.step - low.step);
}

/* Aims at where the slope would reach 0, in strides that grow with each trial. */
static double lengthen(const gdn_search *search, gdn_sample before) {
    const gdn_sample low = search->low;
    const double longest = exp2(2 * search->trials);
    const double secant =
        low.slope > before.slope ? low.slope / (before.slope - low.slope) : longest;
    return fmin(low.step + fmin(fmax(secant, 0.1), longest) * (low.step - before.step), DBL_MAX);
}

/* No step meets both conditions, as at a kink or at the edge of the domain. */
static gdn_verdict settle(gdn_search *search, bool at_low) {
    if (search->low.value >= -search->rounding || search->last_resort != 0)
        return GDN_GIVE_UP;
    search->step = search->low.step;
    search->last_resort = 1;
    return at_low ? GDN_ACCEPT : GDN_TRY_AGAIN;
}

/* Samples other than the origin hold their value less the origin's. */
gdn_verdict gdn_search_judge(gdn_search *search, double value, double slope, double forecast,
                             bool bent) {
    const gdn_sample origin = search->origin, before = search->low;
    gdn_sample trial = {search->step, value - origin.value, slope};
    search->trials++;
    if (!isfinite(trial.value) || !isfinite(slope))
        trial.value = trial.slope = HUGE_VAL;
    else if (slope >= 0)
        search->turn = fmin(search->turn, trial.step);
    if (search->last_resort != 0)
        return trial.value < 0 ? GDN_ACCEPT : GDN_GIVE_UP;
    if (fabs(trial.value) <= search->rounding)
        trial.value = trial.step * (origin.slope + slope) / 2;

    const bool lower = trial.value <= DECREASE * forecast && trial.value < before.value;
    if (lower) {
        /* A bent path may have its minimum at the bend, where no slope is small. */
        const double flat = -search->curvature * origin.slope;
        if (slope >= -flat && (slope <= flat || bent))
            return GDN_ACCEPT;
        if ((slope > 0) == (search->high.step > trial.step))
            search->high = before;
        search->low = trial;
    } else {
        search->high = trial;
    }

    if (search->trials >= MAX_TRIALS ||
        fabs(search->high.step - search->low.step) <= 1e-3 * search->low.step)
        return settle(search, lower);
    search->step = isinf(search->high.step) ? lengthen(search, before) : narrow(search);
    return GDN_TRY_AGAIN;
}

gdn_verdict gdn_search_judge_unmoved(gdn_search *search) {
    if (isfinite(search->high.step) || ++search->trials >= MAX_TRIALS)
        return settle(search, false);
    search->step = fmin(search->step * exp2(2 * search->trials), DBL_MAX);
    return GDN_TRY_AGAIN;
}
