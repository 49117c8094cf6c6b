/* Plain SGD on one example after another, in place.
 *
 * One example's gradient in a layer is x δᵀ. Writing that out, scanning it and reading it again
 * would be most of the step, but its norm is known from x and δ, which can go straight into W. */
#include "base/float_mode.h"
#include "model/pass.h"
#include "optimize/online.h"

#include <math.h>

/* Finds each segment's rate and shrinkage, and the largest of each. Returns false if a step does
 * more than those can say. */
static bool plan_descent(const gdn_model *model, const gdn_optimizer *optimizer, gdn_descent *step,
                         gdn_descent_part *most) {
    if (optimizer->width || optimizer->weighs || optimizer->arrays->state[GDN_AVERAGE_STATE] ||
        !gdn_online_is_plain(optimizer))
        return false;
    const gdn_zone *zone = optimizer->zones.at;
    for (size_t s = 0; s < model->segment_count; s++) {
        const gdn_segment *segment = &model->segments[s];
        zone += zone->end == segment->first;
        if (zone->end < segment->first + segment->rows * segment->columns || zone->frozen ||
            zone->terms[GDN_L1])
            return false;
        const double alpha = gdn_zone_alpha(zone, &optimizer->terms, GDN_L2) +
                             gdn_zone_alpha(zone, &optimizer->terms, GDN_WEIGHT_DECAY);
        step->parts[s] = (gdn_descent_part){zone->lr_scale, zone->lr_scale * alpha};
        const gdn_descent_part part = step->parts[s];
        most->lr_scale = part.lr_scale > most->lr_scale ? part.lr_scale : most->lr_scale;
        most->shrinkage = part.shrinkage > most->shrinkage ? part.shrinkage : most->shrinkage;
    }
    return true;
}

size_t gdn_network_descend(const gdn_workspace *space, const gdn_request *request,
                           gdn_optimizer *optimizer, double *losses) {
    gdn_descent step;
    gdn_descent_part most = {};
    if (!plan_descent(space->model, optimizer, &step, &most))
        return 0;
    const gdn_pass_kernels *kernels = gdn_pass_select(space->model);
    const gdn_float_mode caller = gdn_float_enter();
    gdn_request one = {.w = request->w, .count = 1};
    size_t taken = 0;
    for (; taken < request->count; taken++) {
        one.rows = request->rows ? request->rows + taken : nullptr;
        one.first = request->first + taken;
        one.upcoming = request->upcoming + request->count - taken - 1;
        step.lr = gdn_optimizer_lr(optimizer);
        const double largest = GDN_ONLINE_SAFE / (1 + step.lr * most.lr_scale);
        step.largest_norm2 = largest * largest;
        const bool overshoots = step.lr * most.shrinkage > 1; /* the full step checks those */
        if (overshoots || !kernels->descend(space, &one, &step))
            break;
        losses[taken] = step.loss;
        optimizer->steps++;
    }
    if (taken > 0)
        optimizer->grad_norm = sqrt(step.norm2);
    gdn_float_leave(caller);
    return taken;
}
