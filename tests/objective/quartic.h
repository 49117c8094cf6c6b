/* A callback objective with closed forms: example r has the loss (r + 1) Σ wᵢ⁴/4. */
#ifndef GDN_TESTS_QUARTIC_H
#define GDN_TESTS_QUARTIC_H

#include "objective/objective.h"
#include "support/support.h"

enum { WEIGHTS = 5 };

static const double quartic_point[WEIGHTS] = {1, -2, 0.5, 1.5, -1}; /* Σ wᵢ⁴/4 = 5.78125 */

typedef struct {
    gdn_dtype dtype;
    double fault; /* added to entry 3 of the gradient and of Hv */
    gdn_status answer;
    int calls, releases;
    uint64_t key; /* the sum of the keys seen while training */
} quartic;

static inline gdn_status evaluate_quartic(void *user, gdn_request *request) {
    quartic *self = user;
    const gdn_dtype dtype = self->dtype;
    self->calls++;
    self->key += gdn_request_training(request) ? gdn_request_key(request) : 0;
    HOLDS(gdn_request_worker(request) == 0 && !gdn_request_norms(request));
    const size_t count = gdn_request_count(request);
    size_t *rows = new_bytes(count * sizeof *rows);
    gdn_request_rows(request, rows);
    HOLDS(rows[count - 1] == gdn_request_row(request, count - 1));
    double scale = 0, loss = 0;
    for (size_t i = 0; i < count; i++)
        scale += (double)(rows[i] + 1) / (double)count;
    void *gradient = gdn_request_gradient(request), *hv = gdn_request_hv(request);
    for (size_t i = 0; i < WEIGHTS; i++) {
        const double w = at(dtype, gdn_request_weights(request), i);
        const double fault = i == 3 ? self->fault : 0;
        loss += scale * w * w * w * w / 4;
        if (gradient)
            put(dtype, gradient, i, at(dtype, gradient, i) + scale * w * w * w + fault);
        if (hv)
            put(dtype, hv, i,
                at(dtype, hv, i) + fault +
                    3 * scale * w * w * at(dtype, gdn_request_direction(request), i));
    }
    gdn_request_set_loss(request, loss);
    return self->answer;
}

static inline void release_quartic(void *user) {
    ((quartic *)user)->releases++;
}

static inline gdn_objective *create_quartic(quartic *self, const char *spec) {
    gdn_objective *objective;
    OK(gdn_objective_create(nullptr, spec, self->dtype, WEIGHTS, evaluate_quartic, self,
                            release_quartic, &objective));
    return objective;
}

#endif
