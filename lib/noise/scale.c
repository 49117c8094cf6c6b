/* The running noise scale. The mean gradient of a batch of k has
 *
 *     E‖g‖² = ‖ḡ‖² + s² (1/k − 1/N)        where s² = σ² N/(N − 1)
 *
 * so two batch sizes give both unknowns (McCandlish, Kaplan, Amodei et al. 2018, appendix A). The
 * ratio of two noisy estimates is biased, so each is smoothed before they are divided. */
#include "base/float_mode.h"
#include "noise/noise.h"
#include "noise/pieces.h"

enum { DECAY, EXAMPLES };

static const gdn_option options[] = {
    [DECAY] = {"decay", 0.99, 0, 1, GDN_LIVE,
               "the share of the past that each batch keeps; 1 gives the plain mean"},
    [EXAMPLES] = {"examples", 0, 0, GDN_WHOLE_MAX, GDN_WHOLE,
                  "how many examples batches are drawn from without replacement; 0 for with"},
    {}};

const gdn_family gdn_noise_scale_family = {
    "noise_scale", "The noise scale during training, with no reference pass.", options, nullptr};

struct gdn_noise_scale {
    gdn_handle handle;
    gdn_settings settings;
    gdn_dtype dtype;
    size_t n;
    const gdn_vector_kernels *vector;

    gdn_estimate smooth;
    double weight; /* the decayed sum of the batch sizes */
    size_t batches;

    /* The micro-batches of the batch under way. */
    void *mean;
    double scatter, size; /* Σ k_b ‖g_b − mean‖², and Σ k_b */
    size_t parts;
};

static gdn_status create(gdn_context *context, const gdn_settings *settings, gdn_dtype dtype,
                         size_t n, gdn_noise_scale **out) {
    gdn_noise_scale *scale = gdn_handle_create(context, sizeof *scale, nullptr);
    if (!scale)
        return GDN_E_MEMORY;
    scale->settings = *settings;
    scale->dtype = dtype;
    scale->n = n;
    scale->vector = gdn_vector_select(context, dtype);
    scale->mean = gdn_own(scale, n, gdn_dtype_size(dtype));
    GDN_HAND_OVER(scale->mean ? GDN_OK : GDN_E_MEMORY, scale, out);
}

gdn_status gdn_noise_scale_create(gdn_context *context, const char *spec, gdn_dtype dtype, size_t n,
                                  gdn_noise_scale **out) {
    GDN_NEED_OUT(out);
    GDN_TRY(n ? gdn_check_shape(dtype, n) : gdn_check_dtype(dtype));
    gdn_settings settings;
    GDN_TRY(gdn_settings_parse(&settings, &gdn_noise_scale_family, spec));
    return create(context, &settings, dtype, n, out);
}

void gdn_noise_scale_destroy(gdn_noise_scale *scale) {
    gdn_release(scale);
}

/* A batch counts for its size, so that the short last one of an epoch does not swamp the rest. */
static void smooth_in(gdn_noise_scale *scale, double s2, double size, double mean_norm2) {
    const double *option = scale->settings.shared;
    const gdn_estimate batch = gdn_estimate_from(s2, size, mean_norm2, option[EXAMPLES]);
    scale->weight = option[DECAY] * scale->weight + size;
    const double share = size / scale->weight;
    scale->smooth.sigma2 = (1 - share) * scale->smooth.sigma2 + share * batch.sigma2;
    scale->smooth.norm2 = (1 - share) * scale->smooth.norm2 + share * batch.norm2;
    scale->batches++;
}

gdn_status gdn_noise_scale_add_norms(gdn_noise_scale *scale, size_t small_size, double small_norm2,
                                     size_t large_size, double large_norm2) {
    GDN_NEED(scale);
    GDN_TRY(gdn_check_batch(small_size, 0, scale->settings.shared[EXAMPLES]));
    if (large_size <= small_size)
        return GDN_FAIL(GDN_E_ARGUMENT, "the large batch has %zu examples, and the small one %zu",
                        large_size, small_size);
    GDN_TRY(gdn_check_batch(large_size, 0, scale->settings.shared[EXAMPLES]));
    GDN_TRY(gdn_check_norm2("the small batch's squared norm", small_norm2));
    GDN_TRY(gdn_check_norm2("the large batch's squared norm", large_norm2));
    GDN_FLOAT_SCOPE;
    const double small = (double)small_size, large = (double)large_size;
    const double s2 =
        (small_norm2 - large_norm2) * small * large / (double)(large_size - small_size);
    smooth_in(scale, s2, large, large_norm2);
    return GDN_OK;
}

gdn_status gdn_noise_scale_add_examples(gdn_noise_scale *scale, size_t count, const double *norms2,
                                        double mean_norm2) {
    GDN_NEED(scale);
    GDN_NEED(norms2);
    GDN_TRY(gdn_check_batch(count, 0, scale->settings.shared[EXAMPLES]));
    GDN_TRY(gdn_check_norm2("the mean's squared norm", mean_norm2));
    GDN_FLOAT_SCOPE;
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        GDN_TRY(gdn_check_norm2("an example's squared norm", norms2[i]));
        sum += norms2[i];
    }
    if (count == 1)
        return GDN_OK;
    return gdn_noise_scale_add_norms(scale, 1, sum / (double)count, count, mean_norm2);
}

typedef struct {
    const gdn_noise_scale *scale;
    double size; /* of the micro-batch */
    double sums[GDN_MAX_BLOCKS];
} part_job;

static double share_of(const part_job *job) {
    return job->size / (job->scale->size + job->size);
}

static void distance_piece(void *argument, const gdn_layout_piece *piece) {
    part_job *job = argument;
    const gdn_noise_scale *scale = job->scale;
    job->sums[piece->slot] += scale->vector->distance2(
        piece->count, piece->g, gdn_at(scale->dtype, scale->mean, piece->first));
}

/* Leaves the total in sums[0], and returns whether it is small enough to use. */
static bool sum_blocks(part_job *job) {
    GDN_FLOAT_SCOPE;
    for (size_t block = 1; block < GDN_MAX_BLOCKS; block++)
        job->sums[0] += job->sums[block];
    return job->sums[0] <= GDN_LARGEST_NORM2;
}

static void blend_piece(void *argument, const gdn_layout_piece *piece) {
    const part_job *job = argument;
    void *mean = gdn_at(job->scale->dtype, job->scale->mean, piece->first);
    job->scale->vector->combine(piece->count, share_of(job), piece->g, 1 - share_of(job), mean,
                                mean);
}

gdn_status gdn_noise_scale_add_arrays(gdn_noise_scale *scale, gdn_dtype dtype, size_t arrays,
                                      const size_t *lengths, const void *const *g,
                                      size_t batch_size) {
    GDN_NEED(scale);
    GDN_NEED(lengths);
    GDN_NEED(g);
    if (scale->n == 0)
        return GDN_FAIL(GDN_E_STATE, "this noise scale was made with n = 0, for norms alone");
    const gdn_layout part = {dtype, arrays, lengths, .g = g};
    GDN_TRY(gdn_layout_check(&part, "noise scale", scale->dtype, scale->n));
    GDN_TRY(gdn_check_batch(batch_size, scale->size, scale->settings.shared[EXAMPLES]));

    part_job job = {scale, (double)batch_size};
    const gdn_parts whole = {1, &scale->n};
    GDN_TRY(gdn_layout_walk(scale->handle.context, &part, whole, distance_piece, &job));
    if (!sum_blocks(&job))
        return gdn_layout_refuse(&part, g, "g");
    GDN_TRY(gdn_layout_walk(scale->handle.context, &part, whole, blend_piece, &job));
    GDN_FLOAT_SCOPE;
    scale->scatter += scale->size * share_of(&job) * job.sums[0];
    scale->size += job.size;
    scale->parts++;
    return GDN_OK;
}

gdn_status gdn_noise_scale_add(gdn_noise_scale *scale, gdn_dtype dtype, size_t n, const void *g,
                               size_t batch_size) {
    GDN_NEED(scale);
    GDN_NEED(g);
    return gdn_noise_scale_add_arrays(scale, dtype, 1, &n, &g, batch_size);
}

gdn_status gdn_noise_scale_end_batch(gdn_noise_scale *scale) {
    GDN_NEED(scale);
    if (scale->parts == 0)
        return GDN_FAIL(GDN_E_STATE, "the batch is empty: add its micro-batches first");
    GDN_FLOAT_SCOPE;
    if (scale->parts > 1)
        smooth_in(scale, scale->scatter / (double)(scale->parts - 1), scale->size,
                  scale->vector->dot(scale->n, scale->mean, scale->mean));
    scale->scatter = scale->size = 0;
    scale->parts = 0;
    return GDN_OK;
}

gdn_status gdn_noise_scale_get(const gdn_noise_scale *scale, const char *key, double *value) {
    GDN_NEED(scale);
    GDN_FLOAT_SCOPE;
    const gdn_estimate smooth = scale->batches ? scale->smooth : (gdn_estimate){NAN, NAN};
    const char *unless = scale->batches ? "there is neither signal nor noise"
                                        : "no batch of two parts or more has been added";
    const gdn_reading readings[] = {{"noise_scale", gdn_ratio(smooth.sigma2, smooth.norm2), unless},
                                    {"sigma2", smooth.sigma2, unless},
                                    {"gradient_norm2", smooth.norm2, unless},
                                    {"batches", (double)scale->batches},
                                    {"n", (double)scale->n},
                                    {"dtype", scale->dtype},
                                    {}};
    return gdn_settings_get(&scale->settings, readings, key, value);
}

gdn_status gdn_noise_scale_set(gdn_noise_scale *scale, const char *key, double value) {
    GDN_NEED(scale);
    return gdn_settings_set(&scale->settings, key, value);
}

static gdn_status visit_contents(gdn_state *state, gdn_noise_scale *scale) {
    GDN_TRY(gdn_visit_double(state, "sigma2", &scale->smooth.sigma2));
    GDN_TRY(gdn_visit_double(state, "gradient_norm2", &scale->smooth.norm2));
    GDN_TRY(gdn_visit_double(state, "weight", &scale->weight));
    GDN_TRY(gdn_visit_size(state, "batches", SIZE_MAX, &scale->batches));
    GDN_TRY(gdn_visit_double(state, "scatter", &scale->scatter));
    GDN_TRY(gdn_visit_double(state, "size", &scale->size));
    GDN_TRY(gdn_visit_size(state, "parts", SIZE_MAX, &scale->parts));
    return scale->n ? gdn_visit_array(state, "mean", scale->dtype, scale->n, scale->mean) : GDN_OK;
}

/* The precision of a handle for norms alone means nothing, and its n of 0 is no shape. */
static gdn_status visit_form(gdn_state *state, gdn_settings *settings, gdn_dtype *dtype,
                             size_t *n) {
    GDN_TRY(gdn_visit_settings(state, &gdn_noise_scale_family, settings));
    bool has_mean = *n > 0;
    GDN_TRY(gdn_visit_flag(state, "has_mean", &has_mean));
    if (!has_mean)
        return GDN_OK;
    GDN_TRY(gdn_visit_shape(state, dtype, n));
    return gdn_state_expect(state, "mean", *dtype, *n);
}

gdn_status gdn_noise_scale_visit(gdn_state *state, gdn_noise_scale **scale) {
    if (!state->reading) {
        GDN_TRY(visit_form(state, &(*scale)->settings, &(*scale)->dtype, &(*scale)->n));
        return visit_contents(state, *scale);
    }
    *scale = nullptr;
    gdn_settings settings;
    gdn_dtype dtype = GDN_F64;
    size_t n = 0;
    GDN_TRY(visit_form(state, &settings, &dtype, &n));
    gdn_noise_scale *made;
    GDN_TRY(create(state->handle.context, &settings, dtype, n, &made));
    GDN_HAND_OVER(visit_contents(state, made), made, scale);
}
