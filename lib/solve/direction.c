/* Directions, from the gradient g and the pairs s = Δw, y = Δg, numbered from the newest.
 *
 * L-BFGS (Nocedal 1980) is d = −Hg by the two-loop recursion, from the diagonal estimate B:
 *
 *     αᵢ = (sᵢ·g − Σ_{j<i} αⱼ yⱼ·sᵢ) / yᵢ·sᵢ            r = B⁻¹(Σ αᵢ yᵢ − g)
 *     cᵢ = −αᵢ − (yᵢ·r + Σ_{j>i} cⱼ yᵢ·sⱼ) / yᵢ·sᵢ       d = r + Σ cᵢ sᵢ
 *
 * Written on the products yᵢ·sⱼ, which are kept, it takes three passes and not one for each pair.
 *
 * CG is d = −g + β s with β = y·g / y·s (Hestenes and Stiefel 1952), or 0 when successive gradients
 * are far from orthogonal (Powell 1977). Steepest descent always has β = 0. Both are scaled by
 * y·s / y·y (Barzilai and Borwein 1988). */
#include "solve/solver.h"

#include <string.h>

typedef struct {
    gdn_solver *solver;
    gdn_pass_fn pass;
    size_t count;
} pass_job;

static void pass_block(const pass_job *job, size_t index) {
    const gdn_solver *solver = job->solver;
    double *sums = solver->sums + index * GDN_MAX_SUMS;
    memset(sums, 0, gdn_max_size(job->count, 8) * sizeof *sums); /* less is slower to read back */
    job->pass(&solver->arrays, gdn_block_start(solver->blocks, index),
              gdn_block_start(solver->blocks, index + 1), sums);
}

static gdn_status pass_on_worker(void *argument, size_t index, size_t) {
    const pass_job *job = argument;
    const gdn_float_mode mode = gdn_float_enter();
    pass_block(job, index);
    gdn_float_leave(mode);
    job->solver->passed[index] = true;
    return GDN_OK;
}

/* A tell cannot be taken back half-way, so if the caller's parallel-for fails, the blocks that it
 * left are done here. */
static void pass_blocks(pass_job *job) {
    gdn_solver *solver = job->solver;
    memset(solver->passed, 0, sizeof solver->passed);
    gdn_float_leave(solver->caller);
    (void)gdn_parallel(solver->handle.context, solver->blocks.count, pass_on_worker, job);
    solver->caller = gdn_float_enter();
    double *totals = solver->sums;
    for (size_t index = 0; index < solver->blocks.count; index++) {
        if (!solver->passed[index])
            pass_block(job, index);
        const double *sums = totals + index * GDN_MAX_SUMS;
        totals[0] = fmax(totals[0], sums[0]);
        for (size_t i = 1; index > 0 && i < job->count; i++)
            totals[i] += sums[i];
    }
}

void gdn_solver_pass(gdn_solver *solver, gdn_pass_fn pass, size_t count) {
    pass_job job = {solver, pass, count};
    if (solver->blocks.count > 1)
        pass_blocks(&job);
    else
        pass_block(&job, 0);
}

void gdn_solver_forget(gdn_solver *solver) {
    solver->arrays.pairs = 0;
    if (solver->arrays.diagonal)
        gdn_vector_select(solver->handle.context, solver->dtype)
            ->fill(solver->padded, 1, solver->arrays.diagonal);
}

/* Puts *array first in the list, and takes the list's last in exchange. */
static void push(void **list, size_t count, void **array) {
    for (size_t i = 0; i < count; i++)
        gdn_swap_arrays(&list[i], array);
}

static void move_first_to_last(void **list, size_t count) {
    for (size_t i = 1; i < count; i++)
        gdn_swap_arrays(&list[i - 1], &list[i]);
}

void gdn_solver_survey(gdn_solver *solver, bool learn) {
    gdn_solver_arrays *a = &solver->arrays;
    if (learn) {
        a->pairs = gdn_min_size(a->pairs + 1, solver->memory);
        push(a->s, a->pairs, &a->trial);
        push(a->y, a->pairs, &a->trial_g);
    }
    gdn_solver_pass(solver, solver->passes->accept, GDN_PAIR_SUMS + 2 * a->pairs);
    const double largest = solver->sums[GDN_LARGEST], square = solver->sums[GDN_GG];
    solver->figures.grad_largest = largest;
    solver->figures.grad_length = isnormal(square) ? sqrt(square) : largest;
}

/* Enters the newest pair in the table of products, or drops it if it shows no upward curvature.
 * Returns sᵢ·g for the pairs that remain, as every second value. */
static const double *file_newest_pair(gdn_solver *solver) {
    gdn_solver_arrays *a = &solver->arrays;
    const double *sums = solver->sums, *products = sums + GDN_PAIR_SUMS;
    const double sy = products[1], scale = sy / sums[GDN_YY];
    const double noise = gdn_dtype_epsilon(solver->dtype) * fabs(solver->figures.forecast);
    if (!(sy > noise && isnormal(sy) && isnormal(scale))) {
        move_first_to_last(a->s, a->pairs);
        move_first_to_last(a->y, a->pairs);
        a->pairs--;
        a->sy = 0;
        return products + 2;
    }
    const size_t memory = solver->memory;
    if (memory > 1)
        memmove(solver->gram + memory + 1, solver->gram,
                (memory * memory - memory - 1) * sizeof(double));
    solver->gram[0] = 1 / sy;
    for (size_t j = 1; j < a->pairs; j++)
        solver->gram[j] = products[2 * j + 1];
    a->scale = scale;
    a->sy = sy;
    a->sBs = sums[GDN_SBS];
    return products;
}

static void precondition(gdn_solver *solver) {
    gdn_solver_pass(solver, solver->passes->precondition, 1 + solver->arrays.pairs);
}

/* With few weights, an iteration's time is that of these two chains of sums. So the share found
 * last stays in a register, and `volatile` stops vector loads that would wait on the others'
 * stores. */
static void two_loops(gdn_solver *solver, const double *sg) {
    const size_t pairs = solver->arrays.pairs, memory = solver->memory;
    const double *gram = solver->gram, *yr = solver->sums + 1;
    volatile double *alpha = solver->arrays.y_share, *c = solver->arrays.s_share;
    double last = 0;
    for (size_t i = 0; i < pairs; i++) {
        double sum = sg[2 * i];
        for (size_t j = 0; j + 1 < i; j++)
            sum -= alpha[j] * gram[j * memory + i];
        if (i > 0)
            sum -= last * gram[(i - 1) * memory + i];
        alpha[i] = last = sum * gram[i * memory + i];
    }
    precondition(solver);
    for (size_t i = pairs; i-- > 0;) {
        double sum = yr[i];
        for (size_t j = pairs - 1; j > i + 1; j--)
            sum += c[j] * gram[i * memory + j];
        if (i + 1 < pairs)
            sum += last * gram[i * memory + i + 1];
        c[i] = last = -alpha[i] - sum * gram[i * memory + i];
    }
}

static double conjugate_share(const gdn_solver *solver) {
    const double gg = solver->sums[GDN_GG], yg = solver->sums[GDN_YG];
    return fabs(gg - yg) > 0.2 * gg ? 0 : yg / solver->arrays.sy;
}

/* CG's direction has no natural length, so it hopes to gain what the step before was to gain. */
static double first_trial(const gdn_solver *solver, double slope) {
    const double step = solver->figures.forecast / slope;
    const bool hopes = gdn_solver_kind_of(solver) == GDN_CG && solver->arrays.pairs > 0;
    return hopes && step > 0 && isfinite(step) ? step : 1;
}

bool gdn_solver_aim(gdn_solver *solver) {
    gdn_solver_arrays *a = &solver->arrays;
    const gdn_solver_kind kind = gdn_solver_kind_of(solver);
    const double *sg = a->pairs > 0 ? file_newest_pair(solver) : nullptr;
    if (a->pairs == 0) {
        a->scale = solver->settings.shared[GDN_SOLVER_FIRST_STEP] / solver->figures.grad_length;
        precondition(solver);
    } else if (kind == GDN_LBFGS) {
        two_loops(solver, sg);
    } else {
        a->s_share[0] = kind == GDN_CG ? a->scale * conjugate_share(solver) : 0;
        precondition(solver);
    }
    gdn_solver_pass(solver, solver->passes->aim, GDN_SLOPE + 1);
    const double slope = solver->sums[GDN_SLOPE];
    solver->figures.reach = solver->sums[GDN_LARGEST];
    gdn_search_begin(&solver->search, solver->figures.objective, slope, first_trial(solver, slope),
                     solver->settings.own[GDN_SOLVER_WOLFE], gdn_dtype_epsilon(solver->dtype));
    return slope < 0 && isfinite(slope);
}
