/* The passes that a solver makes over its arrays. Each works on a range of weights and adds to a
 * list of sums, so that blocks can run on separate threads. */
#ifndef GDN_SOLVE_PASSES_H
#define GDN_SOLVE_PASSES_H

#include "kernel/dispatch.h"

/* Arrays are padded with zeros to a multiple of this many weights, so no pass has a ragged end. */
enum { GDN_PASS_WIDTH = 8, GDN_MAX_PAIRS = 100 };

typedef struct {
    void *w, *g;           /* the iterate, and the gradient there with l2's share */
    void *trial, *trial_g; /* the same for the point being tried */
    void *direction;
    void *diagonal; /* of the Hessian, as estimated; NULL where one scalar stands for it */
    void *l2;       /* each weight's α; NULL if there is none */

    /* NULL unless l1 or a box is attached. `steepest` is then the pseudo-gradient at w. */
    void *l1, *lower, *upper, *steepest;

    /* Changes in w and in g, the newest first, and how much of each goes into the direction. */
    size_t pairs;
    void *s[GDN_MAX_PAIRS], *y[GDN_MAX_PAIRS];
    double s_share[GDN_MAX_PAIRS], y_share[GDN_MAX_PAIRS];

    double scale;   /* multiplies the direction before the shares of s are added */
    double sy, sBs; /* of the newest pair; sy is 0 if the diagonal has already learnt from it */
    double step;
} gdn_solver_arrays;

/* Each list of sums begins with one that is a maximum instead. */
enum { GDN_LARGEST };
enum { GDN_FORECAST = 1, GDN_BENDS, GDN_PLACE_SUMS };
enum { GDN_SLOPE = 1, GDN_PENALTY, GDN_SLOPE_SUMS };
enum { GDN_GG = 1, GDN_YY, GDN_YG, GDN_SBS, GDN_PAIR_SUMS };
enum { GDN_MAX_SUMS = GDN_PAIR_SUMS + 2 * GDN_MAX_PAIRS };

typedef void (*gdn_pass_fn)(const gdn_solver_arrays *arrays, size_t first, size_t end,
                            double *sums);

typedef struct {
    /* trial ← w + step·direction, stopped at bounds, and under l1 at 0. Gives the largest move, the
     * change that the gradient forecasts, and how many weights were stopped. */
    gdn_pass_fn place;

    /* Adds l2's gradient to trial_g. Gives the penalties at the trial and the slope of its path. */
    gdn_pass_fn measure;

    /* Sets `steepest` at a new iterate. It is the g of the sums here and below. If there are pairs,
     * turns s₀ and y₀ from the last iterate and its gradient into the changes since. The sums are
     * the largest |gᵢ|, g·g, y·B⁻¹y, y·g and s·Bs, and then sᵢ·g and sᵢ·y₀ for each pair. */
    gdn_pass_fn accept;

    /* Updates the diagonal B, and sets direction ← scale·B⁻¹(Σ y_shareᵢ yᵢ − g). Gives each
     * yᵢ·direction, from sums[1]. */
    gdn_pass_fn precondition;

    /* direction += Σ s_shareᵢ sᵢ, but for weights that must stay where they are. Gives its largest
     * element and its slope. */
    gdn_pass_fn aim;
} gdn_solver_passes;

GDN_DECLARE_VARIANTS(gdn_solver_passes, gdn_passes);

#endif
