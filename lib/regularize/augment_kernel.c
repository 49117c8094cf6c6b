/* Gaussian noise, and images seen through a view.
 *
 * Noise is Box and Muller's: from uniform u and θ,  √(−2 ln u)·(cos θ, sin θ)  are two independent
 * normal draws. They are made in float whatever the precision, by series that vectorise, and so are
 * the same bits on every CPU. Their tails end at 6.7 standard deviations. */
#include "kernel/vector.h"
#include "regularize/augment.h"
#include "regularize/random_vector.h"

/* With u = 2ᵉm and √½ ≤ m < √2:  ln u = e ln 2 + 2 atanh((m − 1)/(m + 1)). */
GDN_INLINE float logarithm(float u) {
    enum { ROOT_HALF = 0x3f3504f3, EXPONENT_ONE = 1 << 23 };
    int32_t bits;
    memcpy(&bits, &u, sizeof bits);
    const int32_t exponent = (bits - ROOT_HALF) >> 23;
    bits -= exponent * EXPONENT_ONE;
    float m;
    memcpy(&m, &bits, sizeof m);
    const float s = (m - 1) / (m + 1), q = s * s;
    return (float)exponent * (float)M_LN2 + s * (2 + q * (2.F / 3 + q * (2.F / 5 + q * (2.F / 7))));
}

/* Taylor's series, in q = θ², for |θ| ≤ π/2. */
GDN_INLINE float sine_over_angle(float q) {
    const float tail = 1.F / 5040 - q * (1.F / 362880 - q * (1.F / 39916800));
    return 1 - q * (1.F / 6 - q * (1.F / 120 - q * tail));
}

GDN_INLINE float cosine(float q) {
    const float tail = 1.F / 720 - q * (1.F / 40320 - q * (1.F / 3628800));
    return 1 - q * (1.F / 2 - q * (1.F / 24 - q * tail));
}

/* The angle covers half of the circle, and a spare bit picks the half. */
GDN_INLINE void normal_pair(const int32_t *words, float *pair) {
    const float u = ((float)(words[0] & INT32_MAX) + 0.5F) * 0x1p-31F;
    const float radius = sqrtf(-2 * logarithm(u)) * (words[0] < 0 ? -1.F : 1.F);
    const float angle = (float)words[1] * (float)(M_PI * 0x1p-32);
    pair[0] = radius * cosine(angle * angle);
    pair[1] = radius * angle * sine_over_angle(angle * angle);
}

static void add_noise(double deviation, uint64_t seed, uint64_t key, uint64_t block, size_t n,
                      const void *in, void *out) {
    enum { RUN = DRAWS * WORDS };
    const real *x = in;
    real *y = out;
    for (size_t start = 0; start < n; start += RUN) {
        uint64_t index[DRAWS];
        for (size_t d = 0; d < DRAWS; d++)
            index[d] = block + (start + d * WORDS) / BLOCK_WORDS;
        vwords drawn[DRAWS];
        draw_words(seed, GDN_DRAW_AUGMENT, key, index, drawn);
        int32_t words[RUN];
        memcpy(words, drawn, sizeof words);
        float normal[RUN];
        for (size_t i = 0; i < RUN; i += 2)
            normal_pair(words + i, normal + i);
        const size_t count = gdn_min_size(RUN, n - start);
        GDN_INDEPENDENT
        for (size_t i = 0; i < count; i++)
            y[start + i] = x[start + i] + (real)deviation * (real)normal[i];
    }
}

/* The outputs, from `begin` up to `end`, whose input origin + step·i lies within a side. */
typedef struct {
    ptrdiff_t origin, step, begin, end;
} overlap;

static overlap overlap_of(double origin, double step, size_t side) {
    const ptrdiff_t from = (ptrdiff_t)origin, size = (ptrdiff_t)side;
    const ptrdiff_t begin = step > 0 ? -from : from - size + 1;
    return (overlap){from, (ptrdiff_t)step, begin > 0 ? begin : 0, begin > 0 ? size : begin + size};
}

GDN_INLINE void copy_pixels(size_t count, size_t depth, ptrdiff_t step, const real *restrict from,
                            real *restrict to) {
    if (step > 0)
        memcpy(to, from, count * depth * sizeof *to);
    else if (depth == 1)
        for (size_t i = 0; i < count; i++)
            to[i] = *(from - i);
    else
        for (size_t i = 0; i < count; i++)
            for (size_t channel = 0; channel < depth; channel++)
                to[i * depth + channel] = (from - i * depth)[channel];
}

static void move(const gdn_image *image, const gdn_view *view, const void *in, void *out) {
    const size_t line = image->width * image->depth, area = image->height * line;
    const real *x = in, fill = (real)image->fill;
    real *y = out;
    for (size_t i = 0; i < image->planes * area; i++)
        y[i] = fill;
    const overlap rows = overlap_of(view->origin[0], view->down[0], image->height);
    const overlap columns = overlap_of(view->origin[1], view->across[1], image->width);
    if (columns.begin >= columns.end)
        return;
    x += (size_t)(columns.origin + columns.step * columns.begin) * image->depth;
    y += (size_t)columns.begin * image->depth;
    for (size_t plane = 0; plane < image->planes; plane++)
        for (ptrdiff_t row = rows.begin; row < rows.end; row++)
            copy_pixels((size_t)(columns.end - columns.begin), image->depth, columns.step,
                        x + plane * area + (size_t)(rows.origin + rows.step * row) * line,
                        y + plane * area + (size_t)row * line);
}

enum { TILE = 64 };

/* Along one axis, for each pixel of a tile: the first of two neighbours in the input, and their
 * weights. The pair is kept inside the image, and a weight falls to 0 one pixel away from its
 * neighbour, so the border needs no case of its own. */
typedef struct {
    int32_t first[TILE];
    real near[TILE], far[TILE];
} taps;

GDN_INLINE void find_taps(const gdn_view *view, size_t axis, size_t side, const real *rows,
                          const real *columns, taps *restrict out) {
    const real origin = (real)view->origin[axis], down = (real)view->down[axis];
    const real across = (real)view->across[axis];
    const real last = side > 1 ? (real)(side - 2) : 0, has_far = side > 1 ? 1 : 0;
    for (size_t i = 0; i < TILE; i++) {
        const real position = origin + rows[i] * down + columns[i] * across;
        out->first[i] = (int32_t)real_min(real_max(position, 0), last);
        const real past = position - (real)out->first[i];
        out->near[i] = real_max(1 - real_abs(past), 0);
        out->far[i] = real_max(has_far - real_abs(past - 1), 0);
    }
}

/* One channel of `count` pixels, whose values lie `depth` apart. */
GDN_INLINE void blend(const gdn_image *image, size_t depth, const taps *down, const taps *across,
                      size_t count, const real *x, real *y) {
    const size_t right = image->width > 1 ? depth : 0;
    const size_t below = image->height > 1 ? image->width * depth : 0;
    const int32_t width = (int32_t)image->width;
    const real fill = (real)image->fill;
    real upper[TILE][2], lower[TILE][2];
    for (size_t i = 0; i < count; i++) {
        const real *corner = x + (size_t)(down->first[i] * width + across->first[i]) * depth;
        if (right == 1) {
            memcpy(upper[i], corner, sizeof upper[i]);
            memcpy(lower[i], corner + below, sizeof lower[i]);
        } else {
            memcpy(upper[i], (real[]){corner[0], corner[right]}, sizeof upper[i]);
            memcpy(lower[i], (real[]){corner[below], corner[below + right]}, sizeof lower[i]);
        }
    }
    GDN_INDEPENDENT
    for (size_t i = 0; i < count; i++) {
        const real near = across->near[i], far = across->far[i];
        y[i * depth] = fill +
                       down->near[i] * (near * (upper[i][0] - fill) + far * (upper[i][1] - fill)) +
                       down->far[i] * (near * (lower[i][0] - fill) + far * (lower[i][1] - fill));
    }
}

/* Tiles run on from one line into the next, so that small images fill their registers. */
static void resample(const gdn_image *image, const gdn_view *view, const void *in, void *out) {
    const size_t pixels = image->height * image->width, depth = image->depth;
    const real *x = in, width = (real)image->width;
    real *y = out;
    for (size_t start = 0; start < pixels; start += TILE) {
        const size_t first_row = start / image->width, first_column = start % image->width;
        real rows[TILE], columns[TILE];
        for (int32_t i = 0; i < TILE; i++) {
            const real column = (real)first_column + (real)i;
            const real lines = (real)(int32_t)(column / width);
            rows[i] = (real)first_row + lines;
            columns[i] = column - lines * width;
        }
        taps down, across;
        find_taps(view, 0, image->height, rows, columns, &down);
        find_taps(view, 1, image->width, rows, columns, &across);
        const size_t count = gdn_min_size(TILE, pixels - start);
        if (depth == 1)
            for (size_t plane = 0; plane < image->planes; plane++)
                blend(image, 1, &down, &across, count, x + plane * pixels,
                      y + plane * pixels + start);
        else
            for (size_t channel = 0; channel < depth; channel++)
                blend(image, depth, &down, &across, count, x + channel,
                      y + start * depth + channel);
    }
}

const gdn_augment_kernels GDN_VARIANT(gdn_augment) = {add_noise, move, resample};
