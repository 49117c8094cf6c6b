#include "read/array.h"

#include <float.h>
#include <math.h>
#include <stdckdint.h>
#include <stdlib.h>

enum { BLOCK = 2048 };

static double from_half(uint16_t bits) {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double magnitude = exponent == 31 ? (fraction ? NAN : INFINITY)
                             : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                            : ldexp(fraction, -24);
    return bits >> 15 ? -magnitude : magnitude;
}

typedef union {
    uint8_t u1[BLOCK * 8];
    int8_t i1[BLOCK];
    uint16_t u2[BLOCK];
    int16_t i2[BLOCK];
    uint32_t u4[BLOCK];
    int32_t i4[BLOCK];
    uint64_t u8[BLOCK];
    int64_t i8[BLOCK];
    float f4[BLOCK];
    double f8[BLOCK];
} block;

static void swap_bytes(block *raw, size_t size, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (size == 2)
            raw->u2[i] = __builtin_bswap16(raw->u2[i]);
        else if (size == 4)
            raw->u4[i] = __builtin_bswap32(raw->u4[i]);
        else
            raw->u8[i] = __builtin_bswap64(raw->u8[i]);
    }
}

static void decode(const array_header *header, const char *bytes, size_t count, double *values) {
    const size_t size = header->element_size;
    block raw;
    memcpy(&raw, bytes, count * size);
    if (size > 1 && header->big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
        swap_bytes(&raw, size, count);
#define CASE(type_kind, type_size, element)                                                        \
    if (header->kind == (type_kind) && size == (type_size))                                        \
        for (size_t i = 0; i < count; i++)                                                         \
            values[i] = (double)(element);
    CASE('u', 1, raw.u1[i])
    CASE('i', 1, raw.i1[i])
    CASE('u', 2, raw.u2[i])
    CASE('i', 2, raw.i2[i])
    CASE('f', 2, from_half(raw.u2[i]))
    CASE('u', 4, raw.u4[i])
    CASE('i', 4, raw.i4[i])
    CASE('f', 4, raw.f4[i])
    CASE('u', 8, raw.u8[i])
    CASE('i', 8, raw.i8[i])
    CASE('f', 8, raw.f8[i])
#undef CASE
}

/* Converts `count` elements, and tells whether all are finite. */
static bool convert(const reader *self, const array_header *header, const char *bytes, size_t count,
                    gdn_dtype dtype, void *out) {
    if (self->bytes_scaled) {
        for (size_t i = 0; dtype == GDN_F32 && i < count; i++)
            ((float *)out)[i] = (float)(uint8_t)bytes[i] / 255;
        for (size_t i = 0; dtype == GDN_F64 && i < count; i++)
            ((double *)out)[i] = (double)(uint8_t)bytes[i] / 255;
        return true;
    }
    double values[BLOCK];
    decode(header, bytes, count, dtype == GDN_F64 ? out : values);
    int odd = 0;
    for (size_t i = 0; dtype == GDN_F32 && i < count; i++) {
        ((float *)out)[i] = (float)values[i];
        odd |= !(fabsf(((float *)out)[i]) <= FLT_MAX);
    }
    for (size_t i = 0; dtype == GDN_F64 && i < count; i++)
        odd |= !fits(dtype, ((double *)out)[i]);
    return !odd;
}

/* Memory grows with what has arrived, and never on the header's word alone. */
static bool read_values(reader *self, const array_header *header, size_t total, gdn_dtype dtype,
                        buffer *values, bool *finite) {
    size_t done = 0;
    do {
        const size_t count = total - done < BLOCK ? total - done : BLOCK;
        const char *bytes = source_take(&self->source, count * header->element_size);
        if (!bytes)
            return source_sound(self) &&
                   FAIL(self, "it is cut off: its header promises %zu values", total);
        void *out = buffer_room(values, count * value_size(dtype));
        if (!allocated(self, out != nullptr))
            return false;
        *finite &= convert(self, header, bytes, count, dtype, out);
        values->size += count * value_size(dtype);
        done += count;
    } while (done < total);
    if (source_take(&self->source, 1))
        return FAIL(self, "it goes on after the %zu values that its header promises", total);
    return source_sound(self);
}

static size_t row_major_place(const array_header *header, size_t place) {
    size_t result = 0;
    for (size_t axis = 0; axis + 1 < header->axes; axis++) {
        result = (result + place % header->shape[axis]) * header->shape[axis + 1];
        place /= header->shape[axis];
    }
    return result + place;
}

/* Follows the cycles of the permutation, at the cost of a bit for each value and no second copy. */
static bool make_row_major(reader *self, const array_header *header, size_t total, gdn_dtype dtype,
                           void *values) {
    uint8_t *moved = calloc(total / 8 + 1, 1);
    if (!allocated(self, moved != nullptr))
        return false;
    for (size_t start = 0; start < total; start++) {
        double carried = value_at(dtype, values, start);
        for (size_t from = start; !(moved[from / 8] >> from % 8 & 1);) {
            moved[from / 8] |= (uint8_t)(1 << from % 8);
            from = row_major_place(header, from);
            const double displaced = value_at(dtype, values, from);
            set_value(dtype, values, from, carried);
            carried = displaced;
        }
    }
    free(moved);
    return true;
}

bool check_code(reader *self, double code) {
    const bool rounded =
        is_binary(self->format) && !self->labels_only && self->data->dtype == GDN_F32;
    return !rounded || fabs(code) < 0x1p24 ||
           FAIL(self, "a class or category as large as %g needs --dtype f64", code);
}

static bool put_row(reader *self, size_t width, const double *row) {
    for (table_role role = INPUTS; role < ROLES; role++)
        if (self->tables[role].width && !table_add_row(self, &self->tables[role]))
            return false;
    for (size_t field = 0; field < width; field++) {
        const destination to = self->destinations[field];
        if (to.role == UNUSED)
            continue;
        table *cells = &self->tables[to.role];
        if (cells->columns[to.index].kind == WORDS && !check_code(self, row[field]))
            return false;
        if (!table_put_number(self, cells, to.index, row[field]))
            return false;
    }
    return true;
}

/* Deals the columns out to the tables. The largest of those takes over the array's memory, in which
 * its rows are written behind the ones being read. */
static bool deal_rows(reader *self, size_t rows, size_t width, buffer *values, bool finite) {
    table *largest = &self->tables[self->labels_only ? LABELS : INPUTS];
    bool as_it_is = finite && largest->width == width;
    for (size_t i = 0; i < largest->width; i++)
        as_it_is &= largest->columns[i].kind != WORDS && largest->columns[i].field == i;
    largest->cells = *values;
    *values = (buffer){};
    if (as_it_is) {
        largest->rows = rows;
        return true;
    }
    largest->cells.size = 0;
    double *row = malloc(width * sizeof *row);
    bool sound = allocated(self, row != nullptr);
    for (self->line = 1; sound && self->line <= rows; self->line++) {
        for (size_t i = 0; i < width; i++)
            row[i] = value_at(largest->dtype, largest->cells.bytes, (self->line - 1) * width + i);
        sound = put_row(self, width, row);
    }
    free(row);
    return sound;
}

static bool measure(reader *self, const array_header *header, size_t *width) {
    *width = 1;
    for (size_t axis = 1; axis < header->axes; axis++)
        if (ckd_mul(width, *width, header->shape[axis]) || *width > MOST_COLUMNS)
            return FAIL(self, "its rows are over the limit of %d values", MOST_COLUMNS);
    const size_t rows = header->shape[0];
    if (rows > MOST_ROWS || rows * *width > MOST_VALUES)
        return FAIL(self, "%zu rows of %zu values are over the limit of %d rows or %zu values",
                    rows, *width, MOST_ROWS, MOST_VALUES);
    return rows * *width > 0 || FAIL(self, "it has no rows");
}

/* Rows of height × width, or height × width × channels. With channels first, as PyTorch has them,
 * the sizes would mislead whatever moves pixels about, so those rows are only values. */
static void note_image_shape(data_file *data, const array_header *header) {
    const size_t *shape = header->shape;
    if (header->axes == 3 || (header->axes == 4 && shape[3] <= 4)) {
        data->height = shape[1];
        data->width = shape[2];
        data->channels = header->axes == 4 ? shape[3] : 1;
    } else if (header->axes == 4 && shape[1] == 1) {
        data->height = shape[2];
        data->width = shape[3];
        data->channels = 1;
    }
}

bool read_array(reader *self, const array_header *header) {
    size_t width;
    if (!measure(self, header, &width))
        return false;
    const size_t rows = header->shape[0];
    if (!self->labels_only) {
        note_image_shape(self->data, header);
        self->has_no_label_column = self->format == FORMAT_IDX || header->axes > 2;
    } else if (header->axes > 2) {
        return FAIL(self, "it holds images or the like, and not labels");
    }
    const gdn_dtype dtype = self->labels_only ? GDN_F64 : self->data->dtype;
    buffer values = {};
    bool finite = true;
    const bool sound = read_values(self, header, rows * width, dtype, &values, &finite) &&
                       (!header->fortran_order ||
                        make_row_major(self, header, rows * width, dtype, values.bytes)) &&
                       lay_out(self, width, nullptr) &&
                       deal_rows(self, rows, width, &values, finite);
    free(values.bytes);
    return sound;
}
