/* With t the steps since the warm-up ended and x = t/period, lr is multiplied by:
 *
 *     step               factor^⌊x⌋
 *     exponential        factor^x
 *     inverse_time       (1 + x)^−power
 *     linear             floor + (1 − floor)·(1 − x)              until x = 1
 *     cosine             floor + (1 − floor)·(1 + cos πx)/2       until x = 1
 *     cosine_restarts    the same, afresh in each period (Loshchilov and Hutter 2017)
 *     plateau            factor^cuts
 *
 * and never by less than the floor. */
#include "optimize/schedule.h"

bool gdn_schedule_needs_period(const double *option) {
    return option[GDN_SCHEDULE] != GDN_CONSTANT && option[GDN_SCHEDULE] != GDN_PLATEAU;
}

gdn_status gdn_schedule_check(const double *option) {
    if (gdn_schedule_needs_period(option) && option[GDN_PERIOD] == 0)
        return GDN_FAIL(GDN_E_ARGUMENT, "this schedule needs its length in steps, as period=1000");
    return GDN_OK;
}

static double share_of_period(double t, double period, double growth) {
    while (growth > 1 && t >= period) {
        t -= period;
        period *= growth;
    }
    return fmod(t, period) / period;
}

static double half_cosine(double x) {
    return (1 + cos(M_PI * x)) / 2;
}

double gdn_schedule_share(const double *option, const gdn_plateau *plateau, size_t done) {
    const double t = (double)done - option[GDN_WARMUP];
    if (t < 0)
        return option[GDN_WARMUP_FROM] +
               (1 - option[GDN_WARMUP_FROM]) * (double)done / option[GDN_WARMUP];
    const double period = option[GDN_PERIOD], least = option[GDN_FLOOR];
    switch ((gdn_schedule)option[GDN_SCHEDULE]) {
    case GDN_STEPWISE:
        return fmax(least, pow(option[GDN_FACTOR], floor(t / period)));
    case GDN_EXPONENTIAL:
        return fmax(least, pow(option[GDN_FACTOR], t / period));
    case GDN_INVERSE_TIME:
        return fmax(least, option[GDN_POWER] == 1 ? period / (period + t)
                                                  : pow(1 + t / period, -option[GDN_POWER]));
    case GDN_LINEAR:
        return least + (1 - least) * (1 - fmin(t / period, 1));
    case GDN_COSINE:
        return least + (1 - least) * half_cosine(fmin(t / period, 1));
    case GDN_RESTARTS:
        return least + (1 - least) * half_cosine(share_of_period(t, period, option[GDN_GROWTH]));
    case GDN_PLATEAU:
        return fmax(least, plateau->share);
    default:
        return 1;
    }
}

void gdn_plateau_observe(const double *option, gdn_plateau *plateau, double loss) {
    if (isinf(plateau->best) ? isfinite(loss)
                             : loss < plateau->best - option[GDN_THRESHOLD] * fabs(plateau->best)) {
        plateau->best = loss;
        plateau->waited = 0;
    } else if ((double)++plateau->waited > option[GDN_PATIENCE]) {
        plateau->share *= option[GDN_FACTOR];
        plateau->waited = 0;
    }
}

double gdn_average_share(const double *option, size_t done) {
    const double counted = (double)done - option[GDN_AVERAGE_START];
    if (counted <= 0)
        return 1;
    return option[GDN_AVERAGE] == GDN_EMA ? 1 - option[GDN_AVERAGE_DECAY] : 1 / (counted + 1);
}
