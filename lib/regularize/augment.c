/* The augment handle, and the random view that it takes of an image. With c the centre, s the
 * shift, z the zoom, R the rotation and F the flips, the output at q shows the input at
 *
 *     c + F R (q − s − c) / z
 *
 * An example has a run of Philox blocks to itself: one for its view, then those of its noise. */
#include "regularize/augment.h"

#include "base/float_mode.h"
#include "base/random.h"
#include "kernel/vector.h"

#include <string.h>

enum { NOISE, HEIGHT, WIDTH, CHANNELS, LAYOUT, SHIFT, FLIP, ROTATE, SCALE, FILL, SEED };
enum { CHANNELS_FIRST, CHANNELS_LAST };
enum { HORIZONTAL = 1, VERTICAL = 2 };
enum { LONGEST_SIDE = 1 << 15 }; /* so that a pixel's number fits 32 bits */

static const gdn_option options[] = {
    [NOISE] = {"noise", 0, 0, (double)FLT_MAX, 0, "the standard deviation of the noise added"},
    [HEIGHT] = {"height", 0, 0, LONGEST_SIDE, GDN_WHOLE, "of an image; 0 if rows are not images"},
    [WIDTH] = {"width", 0, 0, LONGEST_SIDE, GDN_WHOLE, "of an image; 0 if rows are not images"},
    [CHANNELS] = {"channels", 1, 1, LONGEST_SIDE, GDN_WHOLE, "values for each pixel"},
    [LAYOUT] = {"layout", CHANNELS_FIRST, 0, 0, GDN_CHOICE,
                "a plane for each channel, or a pixel's channels side by side", "chw|hwc"},
    [SHIFT] = {"shift", 0, 0, LONGEST_SIDE, GDN_WHOLE,
               "move by up to this many pixels along each axis"},
    [FLIP] = {"flip", 0, 0, 0, GDN_CHOICE, "mirror half of the images",
              "none|horizontal|vertical|both"},
    [ROTATE] = {"rotate", 0, 0, 180, 0, "turn by up to this many degrees either way"},
    [SCALE] = {"scale", 0, 0, 1, GDN_BELOW, "zoom by a factor from 1 - scale to 1 + scale"},
    [FILL] = {"fill", 0, -(double)FLT_MAX, (double)FLT_MAX, 0, "the value outside an image"},
    [SEED] = {"seed", 1, 0, GDN_WHOLE_MAX, GDN_WHOLE, "with the key, decides the draws"},
    {}};

const gdn_family gdn_augment_family = {
    "augment", "Gaussian input noise; shifts, flips, rotation and scaling of images.", options,
    nullptr};

struct gdn_augment {
    gdn_handle handle;
    gdn_settings settings;
    gdn_image image;
    bool moves, resamples; /* whether pixels move at all, and whether by fractions */
};

static gdn_status configure(gdn_augment *self, const char *spec) {
    GDN_TRY(gdn_settings_parse(&self->settings, &gdn_augment_family, spec));
    const double *option = self->settings.shared;
    self->resamples = option[ROTATE] > 0 || option[SCALE] > 0;
    self->moves = self->resamples || option[SHIFT] > 0 || option[FLIP] > 0;
    if ((self->moves || option[HEIGHT] > 0 || option[WIDTH] > 0) &&
        option[HEIGHT] * option[WIDTH] == 0)
        return GDN_FAIL(GDN_E_ARGUMENT, "augment: an image needs both its height and its width, as "
                                        "in \"height=28 width=28\"");
    const size_t channels = gdn_integer(option[CHANNELS]);
    const size_t depth = option[LAYOUT] == CHANNELS_LAST ? channels : 1;
    self->image = (gdn_image){channels / depth, gdn_integer(option[HEIGHT]),
                              gdn_integer(option[WIDTH]), depth, option[FILL]};
    return GDN_OK;
}

gdn_status gdn_augment_create(gdn_context *context, const char *spec, gdn_augment **out) {
    GDN_NEED_OUT(out);
    gdn_augment *self = gdn_handle_create(context, sizeof *self, nullptr);
    if (!self)
        return GDN_E_MEMORY;
    GDN_HAND_OVER(configure(self, spec), self, out);
}

void gdn_augment_destroy(gdn_augment *augment) {
    gdn_release(augment);
}

gdn_status gdn_augment_get(const gdn_augment *augment, const char *key, double *value) {
    GDN_NEED(augment);
    return gdn_settings_get(&augment->settings, nullptr, key, value);
}

gdn_status gdn_augment_check(const gdn_augment *augment, size_t columns) {
    const gdn_image *image = &augment->image;
    const size_t channels = image->planes * image->depth;
    const size_t values = image->height * image->width * channels;
    if (values != 0 && values != columns)
        return GDN_FAIL(GDN_E_ARGUMENT,
                        "augment: height=%zu width=%zu channels=%zu make %zu values, but a row has "
                        "%zu",
                        image->height, image->width, channels, values, columns);
    return GDN_OK;
}

/* Uniform in (−bound, bound). */
static double within(double bound, uint32_t word) {
    return bound * ((word + 0.5) * 0x1p-31 - 1);
}

static gdn_view draw_view(const gdn_augment *self, uint64_t key, uint64_t block) {
    const double *option = self->settings.shared;
    const philox4x32_ctr_t words =
        gdn_random_block(gdn_integer(option[SEED]), GDN_DRAW_AUGMENT, key, block);
    const double angle = within(option[ROTATE] * M_PI / 180, words.v[2]);
    const double zoom = 1 + within(option[SCALE], words.v[3]);
    const double cosine = cos(angle) / zoom, sine = sin(angle) / zoom;

    /* The lowest bits of a word have no say in its angle. */
    const uint32_t flips = (uint32_t)option[FLIP] & words.v[2];
    const double sign[2] = {flips & VERTICAL ? -1 : 1, flips & HORIZONTAL ? -1 : 1};
    gdn_view view = {.down = {sign[0] * cosine, sign[1] * -sine},
                     .across = {sign[0] * sine, sign[1] * cosine}};

    const double centre[2] = {(option[HEIGHT] - 1) / 2, (option[WIDTH] - 1) / 2};
    const double row = centre[0] + round(within(option[SHIFT] + 0.5, words.v[0]));
    const double column = centre[1] + round(within(option[SHIFT] + 0.5, words.v[1]));
    for (size_t axis = 0; axis < 2; axis++)
        view.origin[axis] = centre[axis] - row * view.down[axis] - column * view.across[axis];
    return view;
}

static const gdn_augment_kernels *kernels_for(const gdn_context *context, gdn_dtype dtype) {
    const gdn_isa isa = gdn_context_isa(context);
    return GDN_SELECT(gdn_augment, isa, dtype);
}

static uint64_t first_block(size_t example, size_t columns) {
    return example * (1 + (columns + 3) / 4);
}

void gdn_augment_row(const gdn_augment *augment, uint64_t key, size_t example, gdn_dtype dtype,
                     size_t columns, const void *x, void *y) {
    const gdn_augment_kernels *kernels = kernels_for(augment->handle.context, dtype);
    const double *option = augment->settings.shared;
    const uint64_t block = first_block(example, columns);
    if (augment->moves) {
        const gdn_view view = draw_view(augment, key, block);
        (augment->resamples ? kernels->resample : kernels->move)(&augment->image, &view, x, y);
        x = y;
    }
    if (option[NOISE] > 0)
        kernels->add_noise(option[NOISE], gdn_integer(option[SEED]), key, block + 1, columns, x, y);
    else if (x != y)
        memcpy(y, x, columns * gdn_dtype_size(dtype));
}

void gdn_corrupt_row(const gdn_context *context, double deviation, uint64_t seed, uint64_t key,
                     size_t example, gdn_dtype dtype, size_t columns, const void *x, void *y) {
    kernels_for(context, dtype)
        ->add_noise(deviation, seed, ~key, first_block(example, columns), columns, x, y);
}

typedef struct {
    const gdn_augment *augment;
    uint64_t key;
    gdn_dtype dtype;
    size_t rows, columns, parts;
    const void *x;
    void *y;
} augment_job;

static gdn_status augment_part(void *argument, size_t part, size_t) {
    const augment_job *job = argument;
    const gdn_float_mode caller = gdn_float_enter();
    for (size_t row = job->rows * part / job->parts; row < job->rows * (part + 1) / job->parts;
         row++)
        gdn_augment_row(job->augment, job->key, row, job->dtype, job->columns,
                        gdn_at(job->dtype, job->x, row * job->columns),
                        gdn_at(job->dtype, job->y, row * job->columns));
    gdn_float_leave(caller);
    return GDN_OK;
}

gdn_status gdn_augment_apply(const gdn_augment *augment, uint64_t key, gdn_dtype dtype, size_t rows,
                             size_t columns, const void *x, void *y) {
    GDN_NEED(augment);
    GDN_TRY(gdn_check_dtype(dtype));
    GDN_TRY(gdn_augment_check(augment, columns));
    if (rows == 0 || columns == 0)
        return GDN_OK;
    GDN_NEED(x);
    GDN_NEED(y);
    if (rows > PTRDIFF_MAX / sizeof(double) / columns)
        return GDN_FAIL(GDN_E_ARGUMENT, "augment: %zu rows of %zu cannot exist", rows, columns);
    const uintptr_t from = (uintptr_t)x, to = (uintptr_t)y;
    const size_t distance = from < to ? to - from : from - to;
    if (distance < rows * columns * gdn_dtype_size(dtype) && (augment->moves || distance > 0))
        return GDN_FAIL(GDN_E_ARGUMENT, "augment: y overlaps x; give it an array of its own");
    const size_t parts = gdn_min_size(rows, gdn_blocks_of(rows * columns).count);
    augment_job job = {augment, key, dtype, rows, columns, parts, x, y};
    return gdn_parallel(augment->handle.context, parts, augment_part, &job);
}
