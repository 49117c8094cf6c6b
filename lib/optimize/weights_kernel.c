#include "kernel/real.h"
#include "optimize/weights.h"

static void average(size_t n, double share, const void *weights, void *averages) {
    const real *w = weights;
    real *mean = averages;
    GDN_INDEPENDENT
    for (size_t i = 0; i < n; i++) {
        const real next = multiply_add((real)share, w[i] - mean[i], mean[i]);
        mean[i] = share == 1 || isnan(next) ? w[i] : next;
    }
}

GDN_INLINE size_t row_at(const gdn_rows *rows, size_t r) {
    return rows->listed ? rows->listed[r] : rows->first + r;
}

/* to ← factor·from, with the table on either side. */
GDN_INLINE void move_rows(const gdn_rows *rows, real factor, const real *from, real *to,
                          bool to_table) {
    const size_t count = rows->count, width = rows->width;
    if (width == 1) {
        for (size_t r = 0; r < count; r++)
            to[to_table ? row_at(rows, r) : r] = factor * from[to_table ? r : row_at(rows, r)];
        return;
    }
    for (size_t r = 0; r < count; r++) {
        const real *source = from + (to_table ? r : row_at(rows, r)) * width;
        real *target = to + (to_table ? row_at(rows, r) : r) * width;
        for (size_t i = 0; i < width; i += LANES) {
            const size_t lanes = gdn_min_size(LANES, width - i);
            vector_store_part(target + i, factor * vector_load_part(source + i, lanes), lanes);
        }
    }
}

static void gather(const gdn_rows *rows, const void *table, void *values) {
    move_rows(rows, 1, table, values, false);
}

static void scatter(const gdn_rows *rows, const void *values, void *table) {
    move_rows(rows, 1, values, table, true);
}

static real group_factor(size_t width, const real *u, double shrinkage) {
    double squares = 0;
    for (size_t i = 0; i < width; i++)
        squares += (double)u[i] * (double)u[i];
    return squares > shrinkage * shrinkage ? (real)(1 - shrinkage / sqrt(squares)) : 0;
}

static void read_weights(const gdn_rows *rows, const gdn_table *table, void *weights) {
    const real scale = (real)table->clock.scale;
    if (!table->marks) {
        move_rows(rows, scale, table->stored, weights, false);
        return;
    }
    const size_t width = rows->width;
    for (size_t r = 0; r < rows->count; r++) {
        const size_t row = row_at(rows, r);
        const real *u = (const real *)table->stored + row * width;
        real *w = (real *)weights + r * width;
        const double owed = table->clock.shrinkage - table->marks[row];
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
                (real)(table->clock.fade * (double)base[at] + table->clock.carry * (double)u[at]);
}

static void write_weights(const gdn_rows *rows, const void *weights, double average_share,
                          const gdn_table *table) {
    const gdn_clock *clock = &table->clock;
    const real unscale = (real)(1 / clock->scale), *w = weights;
    if (table->average && clock->fade > 0) {
        /* The earlier steps' part of the average must not change with u. */
        const real earlier = (real)((clock->carry - average_share * clock->scale) / clock->fade);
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
    for (size_t r = 0; table->marks && r < rows->count; r++)
        table->marks[row_at(rows, r)] = clock->shrinkage;
}

/* The proximal step of k steps' penalties at once, which is stable however large k is. */
static void charge(const gdn_rows *rows, const gdn_arrears *arrears, const void *metric,
                   double *marks, void *weights) {
    const size_t width = rows->width;
    for (size_t r = 0; r < rows->count; r++) {
        double *mark = &marks[row_at(rows, r)];
        const double missed = arrears->steps - *mark;
        *mark = arrears->steps + 1;
        if (!(missed > 0))
            continue;
        const real l1 = (real)(missed * arrears->l1), l2 = (real)(missed * arrears->l2);
        const real limit = (real)(missed * arrears->limit);
        const real *rate = (const real *)metric + r * width;
        real *w = (real *)weights + r * width;
        GDN_INDEPENDENT
        for (size_t i = 0; i < width; i++) {
            const real charged = soft_threshold(w[i], l1 * rate[i]) / multiply_add(l2, rate[i], 1);
            w[i] = real_abs(w[i] - charged) > limit ? soft_threshold(w[i], limit) : charged;
        }
    }
}

const gdn_weight_kernels GDN_VARIANT(gdn_weights) = {
    average, gather, scatter, read_weights, read_average, write_weights, charge};
