/* The noise-free path: the gradient flow dw/dt = −∇L(w), whose ξ is 0. Gradient descent follows it
 * more closely as its batches grow and its steps shrink; a step with rate lr stands for time lr.
 *
 * A flow is a point that moves forward along that path, on the full batch of any objective. The
 * integrator chooses its own steps, of six gradients each, and interpolates between them, so asking
 * for many points costs no more gradients. It allocates nothing once made. */
#ifndef GDN_FLOW_H
#define GDN_FLOW_H

#include "objective.h"

typedef struct gdn_flow gdn_flow;

/* Starts from w at time 0. Spec: "tolerance=1e-6 evaluations=100000". Each step's estimated error
 * is at most `tolerance` × (1 + |wᵢ|) in every weight. A tolerance finer than the precision can
 * hold is refused. */
GDN_API gdn_status gdn_flow_create(gdn_objective *objective, const char *spec, gdn_dtype dtype,
                                   size_t n, const void *w, gdn_flow **out);
GDN_API void gdn_flow_destroy(gdn_flow *flow);

/* Moves on to `time`, which is not before the flow's own. If the evaluations run out (GDN_E_STATE),
 * or the path runs to infinity or out of the loss's domain (GDN_E_NONFINITE), the flow stays at the
 * last point that it reached. */
GDN_API gdn_status gdn_flow_advance(gdn_flow *flow, double time);

/* Moves on for as long as that brings it nearer to w. This suits a run whose steps stand for no
 * time, such as Adam's. It fails as gdn_flow_advance does. */
GDN_API gdn_status gdn_flow_approach(gdn_flow *flow, gdn_dtype dtype, size_t n, const void *w);

/* The flow's point, and the distance from it to a run's weights. */
GDN_API gdn_status gdn_flow_weights(const gdn_flow *flow, gdn_dtype dtype, size_t n, void *w);
GDN_API gdn_status gdn_flow_distance(const gdn_flow *flow, gdn_dtype dtype, size_t n, const void *w,
                                     double *distance);

/* Keys: the spec's. Read-only: n, dtype, time, steps, gradients (evaluated so far). */
GDN_API gdn_status gdn_flow_get(const gdn_flow *flow, const char *key, double *value);
GDN_API gdn_status gdn_flow_set(gdn_flow *flow, const char *key, double value);

#endif
