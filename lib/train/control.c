/* batch=auto. A step on k examples takes lr·k/K, so that the run is as noisy as one with the given
 * lr and batches of K. The two sizes answer two questions.
 *
 * k: which batch is cheapest? Under a noise scale B, a run needs steps in proportion to 1 + B/k
 * (McCandlish, Kaplan, Amodei et al. 2018), and a step costs as much as k + c examples. The product
 * is least at
 *
 *     k = √(c·B)
 *
 * K: how much noise is worth having? B cannot say, for at a steady lr it settles in proportion to
 * k/lr. But near a minimum, noise holds the loss above it by a floor that needs no Hessian:
 *
 *     E = ¼ Σ rateᵢ·ζᵢ
 *
 * Doubling K halves both E and the speed of descent. So K rises while E is large beside the
 * progress D = −dL/d ln t, t being the examples seen, and falls while it is small:
 *
 *     d ln K / d ln t = 3·clamp((2E − D + e/2) / (2E + 2e), −1, 1)
 *
 * where e is the standard error of D. It keeps K from wandering with the luck of the batches, and
 * lets it rise slowly where no progress can be seen. */
#include "train/control.h"

#include <math.h>

enum {
    FIRST_BATCH = 16,
    FIRST_EQUIVALENT = 32,
    WARM_UP = 20, /* steps, in which lr doubles five times, so that the brake can act in time */
    EARLY = 64,   /* steps that are all weighed */
    WEIGH_EVERY = 16,
    STEADY_EPOCHS = 3, /* from which progress is judged by whole epochs */
    GAIN = 3,          /* K changes at most as this power of t */
    SPIKE = 32         /* times the usual ‖g‖² */
};

static constexpr double LARGEST_EQUIVALENT = 1e15;

static double clamp(double value, double least, double most) {
    return fmin(fmax(value, least), most);
}

bool gdn_control_open(gdn_control *control, const gdn_control_limits *limits) {
    if (control->steps == 0)
        *control =
            (gdn_control){.efficient = FIRST_BATCH,
                          .equivalent = clamp(FIRST_EQUIVALENT, limits->least, limits->most) *
                                        exp2(WARM_UP / 4.0),
                          .allowed = 1,
                          .ceiling = limits->most_boost};
    return control->equivalent > 0 && control->equivalent <= LARGEST_EQUIVALENT &&
           control->allowed >= 1 && control->allowed <= control->ceiling &&
           control->ceiling <= limits->most_boost;
}

/* Sizes are rounded to suit the matrix kernels. */
size_t gdn_control_batch(const gdn_control *control, const gdn_control_limits *limits) {
    const double usable = limits->holds_lr ? limits->most : control->allowed * control->equivalent;
    const double wanted = fmin(control->efficient, usable);
    const double unit = wanted < 4 ? 1 : wanted < 16 ? 4 : 8;
    return (size_t)clamp(unit * round(wanted / unit), limits->least, limits->most);
}

double gdn_control_boost(const gdn_control *control, const gdn_control_limits *limits,
                         size_t count) {
    return limits->holds_lr ? 1 : fmin((double)count / control->equivalent, control->allowed);
}

bool gdn_control_weighs(const gdn_control *control) {
    return control->steps < EARLY || (size_t)fmin(control->steps, 0x1p53) % WEIGH_EVERY == 0;
}

/* An unstable run's gradients grow from step to step, where an odd example swells only one. So the
 * lesser of two in a row is held against their running upper quartile. A spike halves lr, and so
 * does each doubling after it. */
static void brake(gdn_control *control, const gdn_control_step *step, double elapsed) {
    const double norm2 = fmin(step->norm2, control->last_norm2);
    control->last_norm2 = step->norm2;
    if (!(control->usual_norm2 > 0)) {
        control->usual_norm2 = norm2;
    } else if (norm2 <= SPIKE * control->usual_norm2) {
        control->usual_norm2 *= 1 + fmin(elapsed, 0.1) * (norm2 > control->usual_norm2 ? 3 : -1);
    } else {
        control->usual_norm2 = 2 * norm2 / SPIKE;
        control->equivalent = 2 * step->count / step->boost;
        if (step->boost > 1)
            control->ceiling = fmax(step->boost / 2, 1);
    }
}

/* A larger batch makes room for a longer step only by removing noise, and not curvature. So lr
 * exceeds the given one by no more than noise exceeds signal. */
static void follow_noise_scale(gdn_control *control, const gdn_control_limits *limits,
                               const gdn_control_step *step) {
    const double aim = sqrt(limits->step_cost * step->noise_scale) / control->efficient;
    control->efficient =
        clamp(control->efficient * pow(clamp(aim, 0.5, 2), 0.1), limits->least, limits->most);
    control->allowed = fmax(step->noise_ratio, 1);
    const double noise_share = 1 - 1 / (1 + step->noise_ratio);
    control->noise_floor += (step->fall * noise_share / 4 - control->noise_floor) / 4;
}

/* `share` is the new loss's share of all the time so far. The two means weigh the past by t⁸ and
 * t². A trend's first loss has a share of 1. */
static void extend(gdn_trend *trend, double loss, double time, double share) {
    const double recent = fmin(9 * share, 1), older = share < 1 ? fmin(3 * share, 0.75) : 1;
    trend->recent_loss += recent * (loss - trend->recent_loss);
    trend->recent_time += recent * (time - trend->recent_time);
    trend->older_loss += older * (loss - trend->older_loss);
    trend->older_time += older * (time - trend->older_time);
}

/* Late progress is lost in the scatter of batch losses, but not in whole epochs, which all hold the
 * same examples. The first epoch is left out, since its mean is mostly that of its start. So is
 * the floor, or cutting it would pass for progress. */
static void follow_loss(gdn_control *control, const gdn_control_step *step, double elapsed) {
    if (control->epochs < STEADY_EPOCHS) {
        extend(&control->by_step, step->loss, log(control->examples), elapsed);
        const double off = step->loss - control->by_step.recent_loss;
        control->scatter += fmin(9 * elapsed, 1) * (step->count * off * off - control->scatter);
    }
    control->floor_sum += control->noise_floor * step->count;
    if (isnan(step->epoch_loss))
        return;
    const double mean_floor = control->floor_sum / (control->examples - control->epoch_start);
    control->floor_sum = 0;
    control->epoch_start = control->examples;
    control->epochs++;
    if (control->epochs == 1)
        return;
    gdn_trend *trend = &control->by_epoch;
    extend(trend, step->epoch_loss - mean_floor, log(control->epochs - 0.5),
           control->epochs > 2 ? 1 / control->epochs : 1);

    /* A slope beyond 4E moves K no faster, and a far steeper one would be remembered too long. */
    const double widest = 8 * mean_floor * (trend->recent_time - trend->older_time);
    trend->older_loss =
        clamp(trend->older_loss, trend->recent_loss - widest, trend->recent_loss + widest);
}

/* Progress counts for no more than the loss itself: where that falls to 0, SGD is fastest with a
 * floor of half the loss, and unstable with all of it. A loss that never changes says nothing. The
 * slope by steps has a standard error of about 6·√(scatter/t). */
static void balance(gdn_control *control, double elapsed) {
    const bool steady = control->epochs >= STEADY_EPOCHS;
    const gdn_trend *trend = steady ? &control->by_epoch : &control->by_step;
    const double slope =
        (trend->older_loss - trend->recent_loss) / (trend->recent_time - trend->older_time);
    const double progress =
        fmin(slope, fabs(trend->recent_loss + (steady ? control->noise_floor : 0)));
    const double error = steady ? 0 : 6 * sqrt(control->scatter / control->examples);
    const double excess =
        (2 * control->noise_floor - progress + error / 2) / (2 * control->noise_floor + 2 * error);
    if (control->scatter > 0 && !isnan(excess))
        control->equivalent *= exp(GAIN * elapsed * clamp(excess, -1, 1));
}

void gdn_control_observe(gdn_control *control, const gdn_control_limits *limits,
                         const gdn_control_step *step) {
    const bool weighed = gdn_control_weighs(control);
    control->steps++;
    control->examples += step->count;
    const double elapsed = step->count / control->examples; /* in ln t */
    follow_loss(control, step, elapsed);
    if (weighed)
        follow_noise_scale(control, limits, step);
    if (control->steps <= WARM_UP)
        control->equivalent /= exp2(0.25);
    else if (weighed)
        balance(control, control->steps <= EARLY ? elapsed : WEIGH_EVERY * elapsed);
    brake(control, step, elapsed);
    control->allowed = fmin(control->allowed, control->ceiling);
    control->equivalent =
        clamp(control->equivalent, limits->least / control->allowed, LARGEST_EQUIVALENT);
}
