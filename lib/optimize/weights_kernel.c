/* The kernels of weights.h. */
#include "kernel/lanes.h"
#include "optimize/weights.h"

enum { NARROW = 4 };

static void average(size_t n, double share, const void *weights, void *averages) {
    const real *w = weights;
    real *mean = averages;
    GDN_INDEPENDENT
    for (size_t i = 0; i < n; i++) {
        const real next = multiply_add((real)share, w[i] - mean[i], mean[i]);
        mean[i] = share == 1 || isnan(next) ? w[i] : next;
    }
}

static double weigh(size_t n, const void *rates, const void *gradient) {
    const real *metric = rates, *g = gradient;
    vreal sum = {};
    for (size_t i = 0; i < n; i += LANES) {
        const size_t count = gdn_min_size(LANES, n - i);
        const vreal part = vector_load_part(g + i, count);
        sum = vector_multiply_add(vector_load_part(metric + i, count) * part, part, sum);
    }
    return (double)vector_sum(sum);
}

GDN_INLINE size_t row_at(const gdn_rows *rows, size_t r) {
    return rows->listed ? rows->listed[r] : rows->first + r;
}

static size_t count_within(size_t count, const uint32_t *rows, uint32_t first, uint32_t length) {
    enum { GROUP = VECTOR_BYTES / sizeof *rows };
    size_t r = 0;
    for (; r + GROUP <= count; r += GROUP) {
        uint32_t farthest = 0;
#pragma GCC unroll 1
        for (size_t i = 0; i < GROUP; i++)
            farthest = rows[r + i] - first > farthest ? rows[r + i] - first : farthest;
        if (farthest >= length)
            break;
    }
    while (r < count && rows[r] - first < length)
        r++;
    return r;
}

GDN_INLINE vreal vector_gather(const real *table, const uint32_t *rows) {
    vreal v = {};
    GDN_UNROLL
    for (int lane = 0; lane < LANES; lane++)
        v[lane] = table[rows[lane]];
    return v;
}

GDN_INLINE void vector_scatter(real *table, const uint32_t *rows, vreal v) {
    GDN_UNROLL
    for (int lane = 0; lane < LANES; lane++)
        table[rows[lane]] = v[lane];
}

/* A part of a register would reach into the next cache line, and wait for stores there. */
GDN_INLINE void move_narrow_rows(const gdn_rows *rows, size_t width, real factor, const real *from,
                                 real *to, bool to_table) {
    const uint32_t *listed = rows->listed;
    for (size_t r = 0, count = rows->count; r < count; r++) {
        const real *source = from + (to_table ? r : listed[r]) * width;
        real *target = to + (to_table ? listed[r] : r) * width;
        GDN_UNROLL
        for (size_t i = 0; i < NARROW; i++)
            if (i < width)
                target[i] = factor * source[i];
    }
}

/* to ← factor·from, with the table on either side. */
GDN_INLINE void move_rows(const gdn_rows *rows, real factor, const real *from, real *to,
                          bool to_table) {
    const size_t count = rows->count, width = rows->width;
    const uint32_t *listed = rows->listed;
    if (!listed) {
        const size_t first = rows->first * width;
        GDN_INDEPENDENT
        for (size_t i = 0; i < count * width; i++)
            to[to_table ? first + i : i] = factor * from[to_table ? i : first + i];
        return;
    }
    if (width == 1) {
        size_t r = 0;
        for (; r + LANES <= count; r += LANES)
            if (to_table)
                vector_scatter(to, listed + r, factor * vector_load(from + r));
            else
                vector_store(to + r, factor * vector_gather(from, listed + r));
        for (; r < count; r++)
            to[to_table ? listed[r] : r] = factor * from[to_table ? r : listed[r]];
        return;
    }
    if (width <= NARROW) {
        move_narrow_rows(rows, width, factor, from, to, to_table);
        return;
    }
    for (size_t r = 0; r < count; r++) {
        const real *source = from + (to_table ? r : listed[r]) * width;
        real *target = to + (to_table ? listed[r] : r) * width;
        for (size_t i = 0; i < width; i += LANES)
            vector_store_up_to(target + i, factor * vector_load_up_to(source + i, width - i),
                               width - i);
    }
}

static void gather(const gdn_rows *rows, const void *table, void *values) {
    move_rows(rows, 1, table, values, false);
}

static void scatter(const gdn_rows *rows, const void *values, void *table) {
    move_rows(rows, 1, values, table, true);
}

GDN_INLINE vreal vector_soft_threshold(vreal x, vreal amount) {
    return x - vector_select(x > amount, amount, vector_select(x < -amount, -amount, x));
}

static real group_factor(size_t width, const real *u, double shrinkage) {
    double squares = 0;
    for (size_t i = 0; i < width; i++)
        squares += (double)u[i] * (double)u[i];
    return squares > shrinkage * shrinkage ? (real)(1 - shrinkage / sqrt(squares)) : 0;
}

static void read_weights(const gdn_rows *rows, const gdn_table *table, void *weights) {
    const real scale = (real)table->clock->scale;
    if (!table->marks) {
        move_rows(rows, scale, table->stored, weights, false);
        return;
    }
    const size_t width = rows->width;
    size_t r = 0;
    for (; width == 1 && rows->listed && !table->grouped && r + LANES <= rows->count; r += LANES) {
        typedef double vwide [[gnu::vector_size(LANES * sizeof(double))]];
        vwide marks = {};
        GDN_UNROLL
        for (int lane = 0; lane < LANES; lane++)
            marks[lane] = table->marks[rows->listed[r + lane]];
        const vreal owed = __builtin_convertvector(table->clock->shrinkage - marks, vreal);
        const vreal u = vector_gather(table->stored, rows->listed + r);
        vector_store((real *)weights + r, scale * vector_soft_threshold(u, owed));
    }
    for (; r < rows->count; r++) {
        const size_t row = row_at(rows, r);
        const real *u = (const real *)table->stored + row * width;
        real *w = (real *)weights + r * width;
        const double owed = table->clock->shrinkage - table->marks[row];
        const real factor = table->grouped ? scale * group_factor(width, u, owed) : scale;
        for (size_t i = 0; i < width; i++)
            w[i] = factor * soft_threshold(u[i], table->grouped ? 0 : (real)owed);
    }
}

static void read_average(const gdn_rows *rows, const gdn_table *table, void *averages) {
    const real *u = table->stored, *base = table->average;
    real *mean = averages;
    for (size_t r = 0; r < rows->count; r++)
        for (size_t i = 0, at = row_at(rows, r) * rows->width; i < rows->width; i++, at++)
            *mean++ =
                (real)(table->clock->fade * (double)base[at] + table->clock->carry * (double)u[at]);
}

GDN_INLINE void pay_rows(const gdn_rows *rows, const gdn_table *table, size_t width) {
    const double shrinkage = table->clock->shrinkage;
    const uint32_t *listed = rows->listed;
    double *marks = table->marks;
    real *stored = table->stored;
    for (size_t r = 0, count = rows->count; r < count; r++) {
        const real owed = (real)(shrinkage - marks[listed[r]]);
        marks[listed[r]] = shrinkage;
        real *u = stored + listed[r] * width;
        for (size_t i = 0; i < width; i++)
            u[i] = soft_threshold(u[i], owed);
    }
}

static void pay(const gdn_rows *rows, const gdn_table *table) {
    if (rows->width == 1)
        pay_rows(rows, table, 1);
    else
        pay_rows(rows, table, rows->width);
}

static void write_weights(const gdn_rows *rows, const void *weights, double average_share,
                          const gdn_table *table) {
    const gdn_clock *clock = table->clock;
    const real unscale = (real)(1 / clock->scale), *w = weights;
    if (table->average && clock->fade > 0) {
        const real earlier = (real)gdn_clock_earlier(clock, average_share);
        for (size_t r = 0; r < rows->count; r++) {
            const size_t width = rows->width, at = row_at(rows, r) * width;
            const real *u = (const real *)table->stored + at;
            real *base = (real *)table->average + at;
            GDN_INDEPENDENT
            for (size_t i = 0; i < width; i++)
                base[i] = multiply_add(earlier, u[i] - unscale * w[r * width + i], base[i]);
        }
    }
    move_rows(rows, unscale, w, table->stored, true);
    const double shrinkage = clock->shrinkage;
    if (table->marks)
#pragma GCC unroll 4
        for (size_t r = 0; r < rows->count; r++)
            table->marks[rows->listed[r]] = shrinkage;
}

/* The proximal step of k steps' penalties at once, which is stable however large k is. It acts on a
 * register of weights, or the `count` that are left. */
GDN_INLINE void charge_register(gdn_arrears arrears, vreal k, size_t count, const real *rates,
                                real *weights) {
    const vreal w = vector_load_up_to(weights, count), rate = vector_load_up_to(rates, count);
    const vreal charged = vector_soft_threshold(w, k * (real)arrears.l1 * rate) /
                          vector_multiply_add(k * (real)arrears.l2, rate, vector_of(1));
    const vreal limit = k * (real)arrears.limit;
    vector_store_up_to(weights,
                       vector_select((w - charged > limit) | (charged - w > limit),
                                     vector_soft_threshold(w, limit), charged),
                       count);
}

/* How many steps a row has missed. It is marked as having missed none. */
GDN_INLINE real take_arrears(double steps, double *mark) {
    const real missed = (real)(steps - *mark);
    *mark = steps + 1;
    return real_max(missed, 0);
}

/* Rows shorter than a register share them. */
static void charge_short_rows(const gdn_rows *rows, gdn_arrears arrears, const real *rates,
                              double *marks, real *w) {
    enum { AT_ONCE = 64 };
    const size_t width = rows->width;
    for (size_t first = 0; first < rows->count; first += AT_ONCE) {
        const size_t count = gdn_min_size(AT_ONCE, rows->count - first), n = count * width;
        real missed[AT_ONCE * LANES];
        for (size_t r = 0; r < count; r++)
            vector_store(missed + r * width,
                         vector_of(take_arrears(arrears.steps, &marks[row_at(rows, first + r)])));
        for (size_t i = 0, at = first * width; i < n; i += LANES)
            charge_register(arrears, vector_load_up_to(missed + i, n - i), n - i, rates + at + i,
                            w + at + i);
    }
}

static void charge(const gdn_rows *rows, const gdn_arrears *owed, const void *metric, double *marks,
                   void *weights) {
    const gdn_arrears arrears = *owed;
    const size_t width = rows->width;
    const real *rates = metric;
    real *w = weights;
    if (width < LANES) {
        charge_short_rows(rows, arrears, rates, marks, w);
        return;
    }
    for (size_t r = 0; r < rows->count; r++, rates += width, w += width) {
        const real missed = take_arrears(arrears.steps, &marks[row_at(rows, r)]);
        for (size_t i = 0; missed > 0 && i < width; i += LANES)
            charge_register(arrears, vector_of(missed), width - i, rates + i, w + i);
    }
}

const gdn_weight_kernels GDN_VARIANT(gdn_weights) = {
    average,      weigh,        count_within, gather,        scatter,
    read_weights, read_average, pay,          write_weights, charge};
