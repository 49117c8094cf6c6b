/* State that follows its rows when a table of weights grows or is pruned. */
#include "optimize/sparse.h"

#include <string.h>

/* A table's place and its change, counted in the elements of some array. */
typedef struct {
    size_t first, width, old_rows, new_rows;
    const int64_t *source;
} remapping;

static size_t old_end(const remapping *map) {
    return map->first + map->old_rows * map->width;
}

/* Where an edge that is not inside the table moves to. */
static size_t moved(const remapping *map, size_t edge) {
    return edge <= map->first ? edge
                              : edge - old_end(map) + map->first + map->new_rows * map->width;
}

/* Fresh rows keep what `to` came with. */
static void copy_rows(const remapping *map, size_t n, size_t size, const char *from, char *to) {
    const size_t row = map->width * size, start = map->first * size;
    memcpy(to, from, start);
    for (size_t r = 0; r < map->new_rows; r++)
        if (map->source[r] >= 0)
            memcpy(to + start + r * row, from + start + (size_t)map->source[r] * row, row);
    memcpy(to + start + map->new_rows * row, from + old_end(map) * size, (n - old_end(map)) * size);
}

static gdn_term moved_term(const remapping *map, gdn_term term) {
    const size_t end = moved(map, gdn_term_end(&term));
    term.first = moved(map, term.first);
    term.count = end - term.first;
    return term;
}

static gdn_status check_remapping(const gdn_optimizer *optimizer, const remapping *map) {
    const size_t most = (UINT64_C(1) << 40) / gdn_max_size(map->width, 1);
    if (!map->width || !map->old_rows || !map->new_rows || map->old_rows > most ||
        map->new_rows > most)
        return GDN_FAIL(GDN_E_ARGUMENT, "a table needs from 1 to 2^40 weights, before and after");
    GDN_TRY(gdn_check_range(map->first, map->old_rows * map->width, optimizer->n));
    GDN_TRY(gdn_sparse_check_range(optimizer->width, map->first, map->width));
    const size_t n = moved(map, optimizer->n);
    GDN_TRY(gdn_check_shape(optimizer->dtype, n));
    if (optimizer->width && n / optimizer->width > UINT32_MAX)
        return GDN_FAIL(GDN_E_ARGUMENT, "an optimizer holds under 2^32 rows");
    for (size_t r = 0; r < map->new_rows; r++)
        if (map->source[r] < -1 || map->source[r] >= (int64_t)map->old_rows)
            return GDN_FAIL(GDN_E_ARGUMENT, "source[%zu] is neither -1 nor one of %zu rows", r,
                            map->old_rows);
    if (optimizer->accumulated > 0)
        return GDN_FAIL(GDN_E_STATE, "micro-batches are waiting for a step");
    const gdn_zone *zone = &optimizer->zones.at[gdn_zones_find(&optimizer->zones, map->first)];
    if (zone->end < old_end(map))
        return GDN_FAIL(GDN_E_STATE,
                        "a group or regularizer starts or ends inside the table, at "
                        "weight %zu",
                        zone->end);
    for (size_t i = 0; i < optimizer->terms.count; i++) {
        const gdn_term term = moved_term(map, optimizer->terms.items[i]);
        if (term.bounds && zone->terms[GDN_BOX] == i + 1)
            return GDN_FAIL(GDN_E_STATE, "a box with a bound for each weight covers the table");
        GDN_TRY(gdn_term_check(&term, n));
    }
    return GDN_OK;
}

static void move_marks(const gdn_optimizer *optimizer, const remapping *map, size_t n,
                       double *marks) {
    const size_t width = optimizer->width;
    const remapping by_row = {map->first / width, map->width / width, map->old_rows, map->new_rows,
                              map->source};
    for (size_t row = 0; row < n / width; row++)
        marks[row] = (double)optimizer->steps;
    copy_rows(&by_row, optimizer->n / width, sizeof *marks, (const char *)optimizer->arrays->marks,
              (char *)marks);
}

gdn_status gdn_optimizer_remap(gdn_optimizer *optimizer, size_t first, size_t width,
                               size_t old_rows, size_t new_rows, const int64_t *source) {
    GDN_NEED(optimizer);
    GDN_NEED(source);
    const remapping map = {first, width, old_rows, new_rows, source};
    GDN_TRY(check_remapping(optimizer, &map));
    const size_t n = moved(&map, optimizer->n);
    gdn_arrays *arrays = gdn_handle_create(optimizer->handle.context, sizeof *arrays, nullptr);
    if (!arrays || gdn_optimizer_provide(optimizer, n, arrays) != GDN_OK) {
        gdn_release(arrays);
        return GDN_E_MEMORY;
    }

    gdn_sparse_restart(optimizer, 0, 0);
    for (size_t i = 0; i <= GDN_HELD_STATE; i++)
        if (gdn_state_name(optimizer, i))
            copy_rows(&map, optimizer->n, gdn_dtype_size(optimizer->dtype),
                      gdn_state_at(optimizer->arrays, i), gdn_state_at(arrays, i));
    if (optimizer->width && gdn_sparse_mode_of(optimizer) == GDN_SPARSE_LAZY)
        move_marks(optimizer, &map, n, arrays->marks);
    for (size_t i = 0; i < optimizer->terms.count; i++)
        optimizer->terms.items[i] = moved_term(&map, optimizer->terms.items[i]);
    for (size_t i = 0; i < optimizer->zones.count; i++) {
        gdn_zone *zone = &optimizer->zones.at[i];
        zone->first = moved(&map, zone->first);
        zone->end = moved(&map, zone->end);
    }
    gdn_release(optimizer->arrays);
    optimizer->arrays = arrays;
    optimizer->n = n;
    return GDN_OK;
}
