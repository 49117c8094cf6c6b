/* ξ along a polyline. Between two points a distance d apart, with a and b the values of
 * g_ref − g_ref(w_t) at its ends,
 *
 *     ∫ ζ ds = d (ζ_a + ζ_b)/2        ∫ ‖g_ref − g_ref(w_t)‖² ds = d (‖a‖² + a·b + ‖b‖²)/3
 */
#include "noise/moments.h"
#include "noise/noise.h"
#include "noise/pieces.h"

#include "base/float_mode.h"

#include <string.h>

const gdn_family gdn_path_family = {"path", "The noise along a run's path, xi.", nullptr, nullptr};

typedef enum { NO_POINT, AT_ITERATE, INSIDE_STEP } position;

struct gdn_path {
    gdn_handle handle;
    gdn_dtype dtype;
    size_t n;
    const gdn_moment_kernels *kernels;

    position last; /* the last point added */
    void *w_last, *g_start, *g_inside;
    double zeta_last, aa;

    double length, sampling, drift; /* the integrals */
    size_t steps;
};

static gdn_status own_arrays(gdn_path *path) {
    GDN_OWN(path, path->w_last, path->n, gdn_dtype_size(path->dtype));
    GDN_OWN(path, path->g_start, path->n, gdn_dtype_size(path->dtype));
    GDN_OWN(path, path->g_inside, path->n, gdn_dtype_size(path->dtype));
    return GDN_OK;
}

gdn_status gdn_path_create(gdn_context *context, const char *spec, gdn_dtype dtype, size_t n,
                           gdn_path **out) {
    GDN_NEED_OUT(out);
    GDN_TRY(gdn_check_shape(dtype, n));
    gdn_settings settings;
    GDN_TRY(gdn_settings_parse(&settings, &gdn_path_family, spec));
    gdn_path *path = gdn_handle_create(context, sizeof *path, nullptr);
    if (!path)
        return GDN_E_MEMORY;
    path->dtype = dtype;
    path->n = n;
    path->kernels = gdn_moments_select(context, dtype);
    GDN_HAND_OVER(own_arrays(path), path, out);
}

void gdn_path_destroy(gdn_path *path) {
    gdn_release(path);
}

typedef struct {
    gdn_path *path;
    void *g_kept; /* where the new point's gradient goes */
    gdn_leg sums[GDN_MAX_BLOCKS];
} point_job;

static void measure_piece(void *argument, const gdn_layout_piece *piece) {
    point_job *job = argument;
    const gdn_path *path = job->path;
    const void *g_last = path->last == INSIDE_STEP ? path->g_inside : nullptr;
    path->kernels->leg(piece->count, piece->w, gdn_at(path->dtype, path->w_last, piece->first),
                       piece->g, gdn_at(path->dtype, g_last, piece->first),
                       gdn_at(path->dtype, path->g_start, piece->first), &job->sums[piece->slot]);
}

static void keep_piece(void *argument, const gdn_layout_piece *piece) {
    const point_job *job = argument;
    const gdn_dtype dtype = job->path->dtype;
    const size_t bytes = piece->count * gdn_dtype_size(dtype);
    memcpy(gdn_at(dtype, job->path->w_last, piece->first), piece->w, bytes);
    memcpy(gdn_at(dtype, job->g_kept, piece->first), piece->g, bytes);
}

/* Adds up the blocks, or refuses the point. */
static gdn_status sum_leg(const point_job *job, const gdn_layout *point, gdn_leg *leg) {
    GDN_FLOAT_SCOPE;
    for (size_t block = 0; block < gdn_blocks_of(job->path->n).count; block++) {
        leg->length2 += job->sums[block].length2;
        leg->ab += job->sums[block].ab;
        leg->bb += job->sums[block].bb;
    }
    if (!(leg->length2 <= GDN_LARGEST_NORM2))
        return gdn_layout_refuse(point, point->w, "w");
    if (!(leg->bb <= GDN_LARGEST_NORM2))
        return gdn_layout_refuse(point, point->g, "g_ref");
    return GDN_OK;
}

static gdn_status add_point(gdn_path *path, const gdn_layout *point, double zeta, position where) {
    GDN_TRY(gdn_layout_check(point, "path", path->dtype, path->n));
    GDN_TRY(gdn_check_norm2("zeta", zeta));
    if (where == INSIDE_STEP && path->last == NO_POINT)
        return GDN_FAIL(GDN_E_STATE, "no step is under way: add the iterate that it starts from");

    /* A first point is measured too, against whatever the arrays hold, to check its values. */
    point_job job = {path, where == INSIDE_STEP ? path->g_inside : path->g_start};
    const gdn_parts whole = {1, &path->n};
    GDN_TRY(gdn_layout_walk(path->handle.context, point, whole, measure_piece, &job));
    gdn_leg leg = {};
    GDN_TRY(sum_leg(&job, point, &leg));
    GDN_TRY(gdn_layout_walk(path->handle.context, point, whole, keep_piece, &job));

    GDN_FLOAT_SCOPE;
    if (path->last != NO_POINT) {
        const double d = sqrt(leg.length2);
        path->length += d;
        path->sampling += d * (path->zeta_last + zeta) / 2;
        path->drift += d * (path->aa + leg.ab + leg.bb) / 3;
        path->steps += where == AT_ITERATE;
    }
    path->last = where;
    path->zeta_last = zeta;
    path->aa = where == INSIDE_STEP ? leg.bb : 0;
    return GDN_OK;
}

gdn_status gdn_path_add_arrays(gdn_path *path, gdn_dtype dtype, size_t arrays,
                               const size_t *lengths, const void *const *w,
                               const void *const *g_ref, double zeta) {
    GDN_NEED(path);
    GDN_NEED(lengths);
    GDN_NEED(w);
    GDN_NEED(g_ref);
    return add_point(path, &(gdn_layout){dtype, arrays, lengths, w, g_ref}, zeta, AT_ITERATE);
}

gdn_status gdn_path_add_inside_arrays(gdn_path *path, gdn_dtype dtype, size_t arrays,
                                      const size_t *lengths, const void *const *w,
                                      const void *const *g_ref, double zeta) {
    GDN_NEED(path);
    GDN_NEED(lengths);
    GDN_NEED(w);
    GDN_NEED(g_ref);
    return add_point(path, &(gdn_layout){dtype, arrays, lengths, w, g_ref}, zeta, INSIDE_STEP);
}

gdn_status gdn_path_add(gdn_path *path, gdn_dtype dtype, size_t n, const void *w, const void *g_ref,
                        double zeta) {
    GDN_NEED(path);
    GDN_NEED(w);
    GDN_NEED(g_ref);
    return gdn_path_add_arrays(path, dtype, 1, &n, &w, &g_ref, zeta);
}

gdn_status gdn_path_add_inside(gdn_path *path, gdn_dtype dtype, size_t n, const void *w,
                               const void *g_ref, double zeta) {
    GDN_NEED(path);
    GDN_NEED(w);
    GDN_NEED(g_ref);
    return gdn_path_add_inside_arrays(path, dtype, 1, &n, &w, &g_ref, zeta);
}

gdn_status gdn_path_break(gdn_path *path) {
    GDN_NEED(path);
    path->last = NO_POINT;
    return GDN_OK;
}

gdn_status gdn_path_get(const gdn_path *path, const char *key, double *value) {
    GDN_NEED(path);
    GDN_FLOAT_SCOPE;
    const char *unless = "the path has no length yet";
    const double length = path->length > 0 ? path->length : (double)NAN;
    const gdn_reading readings[] = {{"xi", (path->sampling + path->drift) / length, unless},
                                    {"xi_sampling", path->sampling / length, unless},
                                    {"xi_drift", path->drift / length, unless},
                                    {"length", path->length},
                                    {"steps", (double)path->steps},
                                    {"n", (double)path->n},
                                    {"dtype", path->dtype},
                                    {}};
    return gdn_settings_get(nullptr, readings, key, value);
}

static gdn_status visit_contents(gdn_state *state, gdn_path *path) {
    size_t last = path->last;
    GDN_TRY(gdn_visit_size(state, "last", INSIDE_STEP, &last));
    if (state->reading)
        path->last = (position)last;
    GDN_TRY(gdn_visit_array(state, "w_last", path->dtype, path->n, path->w_last));
    GDN_TRY(gdn_visit_array(state, "g_start", path->dtype, path->n, path->g_start));
    if (last == INSIDE_STEP)
        GDN_TRY(gdn_visit_array(state, "g_inside", path->dtype, path->n, path->g_inside));
    GDN_TRY(gdn_visit_double(state, "zeta_last", &path->zeta_last));
    GDN_TRY(gdn_visit_double(state, "turn2", &path->aa));
    GDN_TRY(gdn_visit_double(state, "length", &path->length));
    GDN_TRY(gdn_visit_double(state, "sampling", &path->sampling));
    GDN_TRY(gdn_visit_double(state, "drift", &path->drift));
    return gdn_visit_size(state, "steps", SIZE_MAX, &path->steps);
}

gdn_status gdn_path_visit(gdn_state *state, gdn_path **path) {
    if (!state->reading) {
        GDN_TRY(gdn_visit_shape(state, &(*path)->dtype, &(*path)->n));
        return visit_contents(state, *path);
    }
    *path = nullptr;
    gdn_dtype dtype;
    size_t n;
    GDN_TRY(gdn_visit_shape(state, &dtype, &n));
    GDN_TRY(gdn_state_expect(state, "w_last", dtype, n));
    gdn_path *made;
    GDN_TRY(gdn_path_create(state->handle.context, nullptr, dtype, n, &made));
    GDN_HAND_OVER(visit_contents(state, made), made, path);
}
