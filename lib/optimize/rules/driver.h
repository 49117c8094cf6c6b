/* The one loop that updates weights. A rule includes it, defines `element`, and calls `drive`:
 *
 *     g ← scale·g + l2·w
 *     w ← clamp(soft_threshold((1 − lr·decay)·w − move, l1·rate), lower, upper)
 *
 * `rate` is the step that the rule really takes per unit of a steady gradient. Thresholding by it
 * gives every rule the same minimiser. */
#ifndef GDN_OPTIMIZE_RULES_DRIVER_H
#define GDN_OPTIMIZE_RULES_DRIVER_H

#include "kernel/real.h"
#include "optimize/rule.h"

/* A span and its step, in the kernel's precision. */
typedef struct {
    real *w, *state[GDN_MAX_STATES];
    const real *g, *hv;
    real lr, scale, l2, k[GDN_MAX_SCALARS];
    bool opposed;
} frame;

GDN_INLINE frame frame_of(const gdn_step *step, const gdn_span *span) {
    frame f = {.w = span->w,
               .g = span->g,
               .hv = span->hv,
               .lr = (real)span->lr,
               .scale = (real)step->scale,
               .l2 = (real)span->l2,
               .opposed = span->opposed};
    for (size_t i = 0; i < GDN_MAX_STATES; i++)
        f.state[i] = span->state[i];
    for (size_t i = 0; i < GDN_MAX_SCALARS; i++)
        f.k[i] = (real)step->k[i];
    return f;
}

/* Weight i's gradient, clipped and with L2, if the weight is w. */
GDN_INLINE real gradient_at(const frame *f, size_t i, real w) {
    return multiply_add(f->scale, f->g[i], f->l2 * w);
}

typedef struct {
    real move, rate;
} update;

/* Advances weight i's state by its gradient g. `form` is a constant that the rule gave `drive`, so
 * that each variant of the rule gets a loop of its own. */
GDN_INLINE update element(int form, const frame *f, size_t i, real g);

GDN_INLINE void drive_loop(const gdn_step *step, const gdn_span *span, int form, bool thresholds,
                           bool records) {
    const frame f = frame_of(step, span);
    const size_t count = span->count;
    const real keep = (real)(1 - span->lr * span->decay), l1 = (real)span->l1;
    const real limit = step->reach ? (real)(step->reach * span->lr) : REAL_MAX;
    const real lower = (real)span->lower, upper = (real)span->upper;
    const real most_rate = (real)fmin(REAL_MAX, 1e100); /* projections multiply it by w² */
    real *metric = span->metric;
    GDN_INDEPENDENT
    for (size_t i = 0; i < count; i++) {
        const update u = element(form, &f, i, gradient_at(&f, i, f.w[i]));
        const real z = multiply_add(keep, f.w[i], -u.move), rate = real_min(u.rate, most_rate);

        /* Where an adaptive rule has seen next to no gradient its rate is huge, and the limit keeps
         * one step from wiping out a large weight. */
        const real shrunk = soft_threshold(z, real_min(l1 * rate, real_abs(u.move) + limit));
        f.w[i] = thresholds ? real_min(upper, real_max(lower, shrunk)) : z;
        if (records) /* never 0, which would exempt the weight from constraints */
            metric[i] = real_max(rate, real_max(REAL_MIN, (real)1e-150));
    }
}

/* Clipping, L2 and decay cost nothing at their neutral values. The threshold and the box do. */
GDN_INLINE void drive(const gdn_step *step, const gdn_span *span, int form) {
    if (span->metric)
        drive_loop(step, span, form, true, true);
    else if (span->l1 > 0 || isfinite(span->lower) || isfinite(span->upper))
        drive_loop(step, span, form, true, false);
    else
        drive_loop(step, span, form, false, false);
}

#endif
