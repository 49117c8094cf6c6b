#include "support/support.h"

#include "base/random.h"
#include "regularize/augment.h"

static void *augmented(variant v, const char *spec, uint64_t key, size_t rows, size_t columns,
                       const void *x) {
    gdn_augment *augment;
    OK(gdn_augment_create(v.context, spec, &augment));
    void *y = new_normal(v.dtype, rows * columns, 99);
    OK(gdn_augment_apply(augment, key, v.dtype, rows, columns, x, y));
    gdn_augment_destroy(augment);
    return y;
}

LOOP_TEST(noise_is_box_and_mullers_transform_of_the_philox_words, variant_count()) {
    const variant v = variant_at(_i);
    enum { ROWS = 20, COLUMNS = 203, BLOCKS = 52 };
    const void *x = new_normal(v.dtype, (size_t)ROWS * COLUMNS, 1);
    const void *y = augmented(v, "noise=0.5 seed=3", 8, ROWS, COLUMNS, x);
    for (size_t i = 0; i < (size_t)ROWS * COLUMNS; i++) {
        const size_t j = i % COLUMNS;
        const philox4x32_ctr_t block =
            gdn_random_block(3, GDN_DRAW_AUGMENT, 8, i / COLUMNS * BLOCKS + 1 + j / 4);
        const uint32_t first = block.v[j & 2], second = block.v[(j & 2) + 1];
        const double radius = sqrt(-2 * log(((first & INT32_MAX) + 0.5) * 0x1p-31));
        const double angle = M_PI * ((int32_t)second * 0x1p-32 + (first >> 31));
        NEAR(at(v.dtype, y, i), at(v.dtype, x, i) + 0.5 * radius * (j % 2 ? sin : cos)(angle),
             3e-6);
    }
}

TEST(noise_has_a_normal_distributions_moments_and_is_apart_from_corruption) {
    enum { N = 100000 };
    const variant v = {GDN_F64};
    double *other = new_zeros(GDN_F64, N), sums[5] = {}, neighbours = 0, crossed = 0;
    const double *z = augmented(v, "noise=1", 0, 1, N, other);
    gdn_corrupt_row(nullptr, 1, 1, 0, 0, GDN_F64, N, other, other);
    for (size_t i = 0; i < N; i++) {
        for (int power = 1; power <= 4; power++)
            sums[power] += pow(z[i], power) / N;
        neighbours += z[i] * z[(i + 1) % N] / N;
        crossed += z[i] * (other[i] + other[(i + 4) % N]) / N;
    }
    const double error = 4 / sqrt(N);
    NEAR(sums[1], 0, error);
    NEAR(sums[2], 1, error * sqrt(2));
    NEAR(sums[3], 0, error * sqrt(15));
    NEAR(sums[4], 3, error * sqrt(96));
    NEAR(neighbours, 0, error);
    NEAR(crossed, 0, error * sqrt(2));
}

typedef struct {
    size_t height, width, channels;
    bool interleaved;
} shape;

static const shape shapes[] = {
    {5, 7, 1}, {9, 20, 3}, {9, 20, 3, true}, {1, 70, 2}, {6, 1, 2, true}};

static size_t values_in(shape s) {
    return s.height * s.width * s.channels;
}

static size_t place(shape s, size_t row, size_t column, size_t channel) {
    const size_t pixel = row * s.width + column;
    return s.interleaved ? pixel * s.channels + channel : channel * s.height * s.width + pixel;
}

static double pixel_or_fill(variant v, shape s, const void *x, double row, double column,
                            size_t channel) {
    if (row < 0 || column < 0 || row >= (double)s.height || column >= (double)s.width)
        return -3;
    return at(v.dtype, x, place(s, (size_t)row, (size_t)column, channel));
}

/* The largest gap between y and x seen through the view by textbook bilinear interpolation. */
static double gap_from_view(variant v, shape s, gdn_view view, const void *x, const void *y) {
    double gap = 0;
    for (size_t i = 0; i < values_in(s); i++) {
        const size_t channel = i % s.channels, column = i / s.channels % s.width;
        const size_t row = i / s.channels / s.width;
        double from[2], expected = 0;
        for (size_t axis = 0; axis < 2; axis++)
            from[axis] = view.origin[axis] + (double)row * view.down[axis] +
                         (double)column * view.across[axis];
        for (int corner = 0; corner < 4; corner++) {
            const double r = floor(from[0]) + (corner >> 1), c = floor(from[1]) + (corner & 1);
            expected += (1 - fabs(from[0] - r)) * (1 - fabs(from[1] - c)) *
                        pixel_or_fill(v, s, x, r, c, channel);
        }
        gap = fmax(gap, fabs(at(v.dtype, y, place(s, row, column, channel)) - expected));
    }
    return gap;
}

LOOP_TEST(any_view_agrees_with_textbook_interpolation, variant_count()) {
    const variant v = variant_at(_i);
    const gdn_augment_kernels *kernels =
        GDN_SELECT(gdn_augment, gdn_context_isa(v.context), v.dtype);
    uint64_t state = 1;
    for (size_t trial = 0; trial < 20 * COUNT(shapes); trial++) {
        const shape s = shapes[trial % COUNT(shapes)];
        const size_t depth = s.interleaved ? s.channels : 1;
        const gdn_image image = {s.channels / depth, s.height, s.width, depth, -3};
        const void *x = new_normal(v.dtype, values_in(s), trial);
        void *y = new_zeros(v.dtype, values_in(s));
        double z[6];
        for (size_t i = 0; i < COUNT(z); i++)
            z[i] = next_normal(&state);
        const gdn_view any = {{z[0], z[1]}, {1 + z[2] / 4, z[3] / 4}, {z[4] / 16, 1 + z[5] / 4}};
        kernels->resample(&image, &any, x, y);
        NEAR(gap_from_view(v, s, any, x, y), 0, 1000 * v.epsilon);
        const gdn_view whole = {
            {round(5 * z[0]), round(9 * z[1])}, {copysign(1, z[2]), 0}, {0, copysign(1, z[3])}};
        kernels->move(&image, &whole, x, y);
        NEAR(gap_from_view(v, s, whole, x, y), 0, 0);
    }
}

static void *repeated(size_t rows, size_t columns, const double *row) {
    double *x = new_zeros(GDN_F64, rows * columns);
    for (size_t i = 0; i < rows * columns; i++)
        x[i] = row[i % columns];
    return x;
}

TEST(every_shift_and_flip_is_equally_likely) {
    enum { ROWS = 3600, SIDE = 9, PIXELS = SIDE * SIDE };
    const double dot[PIXELS] = {[1 * SIDE + 2] = 1};
    const double *y = augmented((variant){GDN_F64}, "height=9 width=9 shift=1 flip=both", 0, ROWS,
                                PIXELS, repeated(ROWS, PIXELS, dot));
    for (int pixel = 0; pixel < PIXELS; pixel++) {
        double seen = 0;
        for (size_t row = 0; row < ROWS; row++)
            seen += y[row * PIXELS + (size_t)pixel];
        const int down = abs(pixel / SIDE - 4), across = abs(pixel % SIDE - 4);
        const bool reached = down >= 2 && across >= 1 && across <= 3;
        NEAR(seen, reached ? 100 : 0, reached ? 40 : 0);
    }
}

TEST(a_horizontal_flip_keeps_lines_and_channels_in_order) {
    const double image[] = {1, 2, 3, 4, 5, 6, 7, 8}, mirrored[] = {3, 4, 1, 2, 7, 8, 5, 6};
    const double *y =
        augmented((variant){GDN_F64}, "height=2 width=2 channels=2 layout=hwc flip=horizontal", 0,
                  100, 8, repeated(100, 8, image));
    double flipped = 0;
    for (size_t row = 0; row < 100; row++) {
        flipped += y[8 * row] == 3;
        HOLDS(same_bits(GDN_F64, 8, y + 8 * row, y[8 * row] == 3 ? mirrored : image));
    }
    NEAR(flipped, 50, 20);
}

/* Interpolation is exact on a ramp, so the slope at the centre gives the angle and the zoom. */
TEST(rotation_and_scaling_fill_their_ranges_about_the_centre) {
    enum { ROWS = 500, HEIGHT = 7, WIDTH = 9, PIXELS = HEIGHT * WIDTH, CENTRE = PIXELS / 2 };
    double ramp[PIXELS], angles[2] = {0, 0}, zooms[2] = {1, 1};
    for (int i = 0; i < PIXELS; i++)
        ramp[i] = i % WIDTH - 4;
    const double *y = augmented((variant){GDN_F64}, "height=7 width=9 rotate=30 scale=0.25", 0,
                                ROWS, PIXELS, repeated(ROWS, PIXELS, ramp));
    for (size_t row = 0; row < ROWS; row++, y += PIXELS) {
        NEAR(y[CENTRE], 0, 1e-12);
        const double angle = atan2(y[CENTRE + WIDTH], y[CENTRE + 1]) * 180 / M_PI;
        const double zoom = 1 / hypot(y[CENTRE + WIDTH], y[CENTRE + 1]);
        angles[0] = fmin(angles[0], angle);
        angles[1] = fmax(angles[1], angle);
        zooms[0] = fmin(zooms[0], zoom);
        zooms[1] = fmax(zooms[1], zoom);
    }
    NEAR(angles[0], -29.5, 0.5);
    NEAR(angles[1], 29.5, 0.5);
    NEAR(zooms[0], 0.755, 0.005);
    NEAR(zooms[1], 1.245, 0.005);
}

LOOP_TEST(a_key_gives_the_same_bits_on_any_cpu_and_thread_count, variant_count()) {
    const variant v = variant_at(_i), threaded = {v.dtype, nullptr, new_context("threads=3")};
    enum { ROWS = 50, COLUMNS = 784, N = ROWS * COLUMNS };
    const char *spec = "height=28 width=28 shift=2 flip=horizontal rotate=10 scale=0.1 noise=0.1";
    const void *x = new_normal(v.dtype, N, 1), *y = augmented(v, spec, 1, ROWS, COLUMNS, x);
    HOLDS(same_bits(v.dtype, N, y, augmented(threaded, spec, 1, ROWS, COLUMNS, x)));
    HOLDS(!same_bits(v.dtype, N, y, augmented(v, spec, 2, ROWS, COLUMNS, x)));
    HOLDS(same_bits(v.dtype, N, x, augmented(v, nullptr, 1, ROWS, COLUMNS, x)));
}

TEST(augmentation_refuses_a_wrong_shape_and_overlap) {
    gdn_augment *augment;
    FAILS(gdn_augment_create(nullptr, "shift=2", &augment), GDN_E_ARGUMENT, "height=28 width=28");
    FAILS(gdn_augment_create(nullptr, "width=2", &augment), GDN_E_ARGUMENT, "height");
    OK(gdn_augment_create(nullptr, "height=2 width=2 shift=1", &augment));
    NEAR(GET(augment, augment, "shift"), 1, 0);
    float x[8] = {};
    FAILS(gdn_augment_apply(augment, 0, GDN_F32, 1, 3, x, x + 4), GDN_E_ARGUMENT, "a row has 3");
    FAILS(gdn_augment_apply(augment, 0, GDN_F32, 1, 4, x, x), GDN_E_ARGUMENT, "overlaps");
    FAILS(gdn_augment_apply(augment, 0, GDN_F32, SIZE_MAX, 4, x, x), GDN_E_ARGUMENT, "cannot");
    OK(gdn_augment_apply(augment, 0, GDN_F32, 1, 4, x, x + 4));
    OK(gdn_augment_apply(augment, 0, GDN_F32, 0, 4, nullptr, nullptr));
    gdn_augment_destroy(augment);
    OK(gdn_augment_create(nullptr, "noise=1", &augment));
    OK(gdn_augment_apply(augment, 0, GDN_F32, 1, 4, x, x));
    FAILS(gdn_augment_apply(augment, 0, GDN_F32, 1, 4, x + 1, x), GDN_E_ARGUMENT, "overlaps");
    gdn_augment_destroy(augment);
}
