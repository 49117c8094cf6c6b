/* ξ: the noise along a run's path, which is the polyline through its iterates, of length S. A step
 * keeps the direction chosen at its start w_t while the true gradient turns under it, so
 *
 *   xi_sampling = (1/S) ∫ ζ(w(s)) ds
 *   xi_drift    = (1/S) ∫ ‖g_ref(w_t) − g_ref(w(s))‖² ds
 *   xi          = xi_sampling + xi_drift
 *
 * ζ and g_ref are taken as linear between the points added. A path holds three arrays of n values,
 * however many points it sees. A call that is refused changes nothing, and none allocates. */
#ifndef GDN_PATH_H
#define GDN_PATH_H

#include "context.h"

typedef struct gdn_path gdn_path;

/* A path has no options: the spec is NULL or empty. */
GDN_API gdn_status gdn_path_create(gdn_context *context, const char *spec, gdn_dtype dtype,
                                   size_t n, gdn_path **out);
GDN_API void gdn_path_destroy(gdn_path *path);

/* Adds an iterate, with the reference gradient and ζ there. It ends a step and starts the next. */
GDN_API gdn_status gdn_path_add(gdn_path *path, gdn_dtype dtype, size_t n, const void *w,
                                const void *g_ref, double zeta);

/* Adds a point within the step under way. Add them in the order in which the step passes them. */
GDN_API gdn_status gdn_path_add_inside(gdn_path *path, gdn_dtype dtype, size_t n, const void *w,
                                       const void *g_ref, double zeta);

/* The same two for weights in `arrays` separate arrays, which laid end to end are the n weights. A
 * NULL array counts as zeros. */
GDN_API gdn_status gdn_path_add_arrays(gdn_path *path, gdn_dtype dtype, size_t arrays,
                                       const size_t *lengths, const void *const *w,
                                       const void *const *g_ref, double zeta);
GDN_API gdn_status gdn_path_add_inside_arrays(gdn_path *path, gdn_dtype dtype, size_t arrays,
                                              const size_t *lengths, const void *const *w,
                                              const void *const *g_ref, double zeta);

/* The gap from here to the next iterate counts for nothing. To measure one step in m, add its two
 * ends and break. */
GDN_API gdn_status gdn_path_break(gdn_path *path);

/* Keys: xi, xi_sampling, xi_drift (GDN_E_UNDEFINED at length 0), length, steps, n, dtype. */
GDN_API gdn_status gdn_path_get(const gdn_path *path, const char *key, double *value);

#endif
