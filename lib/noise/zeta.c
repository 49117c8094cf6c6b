/* Gathering batch gradients for ζ.
 *
 * A batch takes two passes. The first checks g and projects it on the reference r. The second
 * updates each weight's mean and scatter of d = g − r, and sums d's component across r directly, as
 * ‖d − (d·r/‖r‖²) r‖². So no figure is the difference of two large sums. */
#include "noise/zeta.h"

#include "base/float_mode.h"
#include "noise/pieces.h"

#include <string.h>

static const gdn_option options[] = {
    [GDN_NOISE_EXAMPLES] = {"examples", 0, 0, GDN_WHOLE_MAX, GDN_WHOLE,
                            "how many examples a batch is drawn from without replacement; 0 for "
                            "with"},
    {}};

const gdn_family gdn_noise_family = {"noise", "The noise at a point, zeta.", options, nullptr};

static size_t slot_count(size_t n, size_t parts) {
    return gdn_blocks_of(n).count + parts - 1;
}

gdn_status gdn_noise_split(gdn_noise *noise, size_t parts, const size_t *lengths) {
    GDN_NEED(noise);
    GDN_NEED(lengths);
    const gdn_layout layout = {noise->dtype, parts, lengths};
    GDN_TRY(gdn_layout_check(&layout, "noise", noise->dtype, noise->n));
    void *fresh[] = {gdn_own(noise, parts, sizeof *noise->ends),
                     gdn_own(noise, parts, sizeof *noise->parts),
                     gdn_own(noise, slot_count(noise->n, parts), sizeof *noise->slots)};
    void *old[] = {noise->ends, noise->parts, noise->slots};
    const bool allocated = fresh[0] && fresh[1] && fresh[2];
    for (size_t i = 0; i < GDN_COUNT(old); i++)
        gdn_disown(noise, allocated ? old[i] : fresh[i]);
    if (!allocated)
        return GDN_E_MEMORY;

    noise->ends = fresh[0];
    noise->parts = fresh[1];
    noise->slots = fresh[2];
    noise->part_count = parts;
    for (size_t p = 0, end = 0; p < parts; p++)
        noise->ends[p] = end += lengths[p];
    noise->has_reference = false;
    noise->batches = 0;
    return GDN_OK;
}

static gdn_status own_arrays(gdn_noise *noise) {
    GDN_OWN(noise, noise->reference, noise->n, gdn_dtype_size(noise->dtype));
    GDN_OWN(noise, noise->mean, noise->n, sizeof *noise->mean);
    GDN_OWN(noise, noise->scatter, noise->n, sizeof *noise->scatter);
    return gdn_noise_split(noise, 1, &noise->n);
}

gdn_status gdn_noise_create(gdn_context *context, const char *spec, gdn_dtype dtype, size_t n,
                            gdn_noise **out) {
    GDN_NEED_OUT(out);
    GDN_TRY(gdn_check_shape(dtype, n));
    gdn_settings settings;
    GDN_TRY(gdn_settings_parse(&settings, &gdn_noise_family, spec));
    gdn_noise *noise = gdn_handle_create(context, sizeof *noise, nullptr);
    if (!noise)
        return GDN_E_MEMORY;
    noise->settings = settings;
    noise->dtype = dtype;
    noise->n = n;
    noise->kernels = gdn_moments_select(context, dtype);
    noise->vector = gdn_vector_select(context, dtype);
    GDN_HAND_OVER(own_arrays(noise), noise, out);
}

void gdn_noise_destroy(gdn_noise *noise) {
    gdn_release(noise);
}

typedef struct {
    gdn_noise *noise;
    double size; /* of the batch */
} batch_job;

static struct gdn_slot *slot_of(const gdn_noise *noise, const gdn_layout_piece *piece) {
    noise->slots[piece->slot].part = piece->part;
    return &noise->slots[piece->slot];
}

static void *reference_of(const gdn_noise *noise, const gdn_layout_piece *piece) {
    return gdn_at(noise->dtype, noise->reference, piece->first);
}

/* The multiple of the reference that is nearest to d. */
static double slope(const gdn_projection *projection, const gdn_tally *tally) {
    return tally->reference_norm2 > 0 ? projection->excess / tally->reference_norm2 : 0;
}

static void project_piece(void *job, const gdn_layout_piece *piece) {
    const gdn_noise *noise = ((batch_job *)job)->noise;
    noise->kernels->project(piece->count, piece->g, reference_of(noise, piece),
                            &slot_of(noise, piece)->projection);
}

static void restart_piece(void *job, const gdn_layout_piece *piece) {
    const gdn_noise *noise = ((batch_job *)job)->noise;
    memcpy(reference_of(noise, piece), piece->g, piece->count * gdn_dtype_size(noise->dtype));
    memset(noise->mean + piece->first, 0, piece->count * sizeof *noise->mean);
    memset(noise->scatter + piece->first, 0, piece->count * sizeof *noise->scatter);
}

static void accumulate_piece(void *argument, const gdn_layout_piece *piece) {
    const batch_job *job = argument;
    const gdn_noise *noise = job->noise;
    const struct gdn_part *part = &noise->parts[piece->part];
    const double share = job->size / (noise->size + job->size);
    const gdn_batch_terms terms = {.share = share,
                                   .weight = noise->size * share,
                                   .slope = slope(&part->projection, &part->tally)};
    noise->kernels->accumulate(piece->count, piece->g, reference_of(noise, piece), terms,
                               noise->mean + piece->first, noise->scatter + piece->first,
                               &slot_of(noise, piece)->residual);
}

static gdn_status walk(batch_job *job, const gdn_layout *g, gdn_layout_piece_fn visit) {
    const gdn_noise *noise = job->noise;
    return gdn_layout_walk(noise->handle.context, g, (gdn_parts){noise->part_count, noise->ends},
                           visit, job);
}

static void add_projection(gdn_projection *sum, const gdn_projection *term) {
    sum->norm2 += term->norm2;
    sum->along += term->along;
    sum->excess += term->excess;
}

/* The first pass: fills each part's projection and the whole's, or refuses g. */
static gdn_status project(gdn_noise *noise, const gdn_layout *g, const char *name,
                          gdn_projection *whole) {
    const size_t slots = slot_count(noise->n, noise->part_count);
    memset(noise->slots, 0, slots * sizeof *noise->slots);
    GDN_TRY(walk(&(batch_job){noise}, g, project_piece));
    GDN_FLOAT_SCOPE;
    for (size_t p = 0; p < noise->part_count; p++)
        noise->parts[p] = (struct gdn_part){.tally = noise->parts[p].tally};
    *whole = (gdn_projection){};
    for (const struct gdn_slot *slot = noise->slots; slot < noise->slots + slots; slot++) {
        add_projection(&noise->parts[slot->part].projection, &slot->projection);
        add_projection(whole, &slot->projection);
    }
    return whole->norm2 <= GDN_LARGEST_NORM2 ? GDN_OK : gdn_layout_refuse(g, g->g, name);
}

gdn_status gdn_noise_set_reference_arrays(gdn_noise *noise, gdn_dtype dtype, size_t arrays,
                                          const size_t *lengths, const void *const *g_ref) {
    GDN_NEED(noise);
    GDN_NEED(lengths);
    GDN_NEED(g_ref);
    const gdn_layout reference = {dtype, arrays, lengths, .g = g_ref};
    GDN_TRY(gdn_layout_check(&reference, "noise", noise->dtype, noise->n));
    gdn_projection whole;
    GDN_TRY(project(noise, &reference, "g_ref", &whole));
    GDN_TRY(walk(&(batch_job){noise}, &reference, restart_piece));
    noise->whole = (gdn_tally){.reference_norm2 = whole.norm2};
    for (struct gdn_part *part = noise->parts; part < noise->parts + noise->part_count; part++)
        part->tally = (gdn_tally){.reference_norm2 = part->projection.norm2};
    noise->has_reference = true;
    noise->batches = 0;
    noise->size = noise->size2 = 0;
    return GDN_OK;
}

/* Counts a batch of k, after batches whose squared sizes add up to `size2`. */
static void count(gdn_tally *tally, const gdn_projection *projection, const gdn_residual *residual,
                  double k, double size2) {
    tally->zeta += k * residual->distance2;
    tally->norm2 += k * projection->norm2;
    if (tally->reference_norm2 > 0)
        tally->along2 += k * projection->along * (projection->along / tally->reference_norm2);
    tally->across2 += k * residual->across2;
    const double share = k * k / (size2 + k * k), deviation = residual->distance2 - tally->z_mean;
    tally->z_mean += share * deviation;
    tally->z_scatter += size2 * share * deviation * deviation;
}

static void count_batch(gdn_noise *noise, const gdn_projection *projection, double k) {
    GDN_FLOAT_SCOPE;
    for (size_t s = 0; s < slot_count(noise->n, noise->part_count); s++) {
        const struct gdn_slot *slot = &noise->slots[s];
        noise->parts[slot->part].residual.distance2 += slot->residual.distance2;
        noise->parts[slot->part].residual.across2 += slot->residual.across2;
    }
    /* Each part's residual is across its own share of the reference, so by Pythagoras the whole's
     * also holds the difference between the part's slope and its own. */
    gdn_residual whole = {};
    for (struct gdn_part *part = noise->parts; part < noise->parts + noise->part_count; part++) {
        const double tilt =
            slope(&part->projection, &part->tally) - slope(projection, &noise->whole);
        whole.distance2 += part->residual.distance2;
        whole.across2 += part->residual.across2 + tilt * (tilt * part->tally.reference_norm2);
        count(&part->tally, &part->projection, &part->residual, k, noise->size2);
    }
    count(&noise->whole, projection, &whole, k, noise->size2);
    noise->batches++;
    noise->size += k;
    noise->size2 += k * k;
}

gdn_status gdn_noise_add_arrays(gdn_noise *noise, gdn_dtype dtype, size_t arrays,
                                const size_t *lengths, const void *const *g, size_t batch_size) {
    GDN_NEED(noise);
    GDN_NEED(lengths);
    GDN_NEED(g);
    const gdn_layout batch = {dtype, arrays, lengths, .g = g};
    GDN_TRY(gdn_layout_check(&batch, "noise", noise->dtype, noise->n));
    GDN_TRY(gdn_check_batch(batch_size, 0, noise->settings.shared[GDN_NOISE_EXAMPLES]));
    if (!noise->has_reference)
        return GDN_FAIL(GDN_E_STATE, "there is no reference yet: set one before adding batches");
    gdn_projection projection;
    GDN_TRY(project(noise, &batch, "g", &projection));
    batch_job job = {noise, (double)batch_size};
    GDN_TRY(walk(&job, &batch, accumulate_piece));
    count_batch(noise, &projection, job.size);
    return GDN_OK;
}

gdn_status gdn_noise_set_reference(gdn_noise *noise, gdn_dtype dtype, size_t n, const void *g_ref) {
    GDN_NEED(noise);
    GDN_NEED(g_ref);
    return gdn_noise_set_reference_arrays(noise, dtype, 1, &n, &g_ref);
}

gdn_status gdn_noise_add(gdn_noise *noise, gdn_dtype dtype, size_t n, const void *g,
                         size_t batch_size) {
    GDN_NEED(noise);
    GDN_NEED(g);
    return gdn_noise_add_arrays(noise, dtype, 1, &n, &g, batch_size);
}
