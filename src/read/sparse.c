/* The compressed rows that LIBSVM and CRFsuite files are read into. */
#include "read/reader.h"

#include <stdlib.h>

static bool add_offset(reader *self) {
    const int64_t offset = (int64_t)sparse_entries(self);
    return allocated(self, buffer_add(&self->offsets, &offset, sizeof offset));
}

/* Keeps room for a value beside every index that there is room for. */
static bool match_room(reader *self) {
    const size_t entries = self->indices.capacity / sizeof(int32_t);
    const size_t size = entries * value_size(self->data->dtype);
    return allocated(self, buffer_room(&self->values, size - self->values.size) != nullptr);
}

bool sparse_begin_row(reader *self, size_t most_entries) {
    if (self->data->rows == MOST_ROWS || sparse_entries(self) > MOST_VALUES)
        return FAIL(self, "it is over the limit of %d rows or %zu values", MOST_ROWS, MOST_VALUES);
    return (self->offsets.size || add_offset(self)) &&
           allocated(self,
                     buffer_room(&self->indices, most_entries * sizeof(int32_t)) != nullptr) &&
           (!self->values.bytes || match_room(self));
}

bool sparse_keep_values(reader *self) {
    if (!match_room(self))
        return false;
    for (size_t entry = 0; entry < sparse_entries(self); entry++)
        set_value(self->data->dtype, self->values.bytes, entry, 1);
    self->values.size = sparse_entries(self) * value_size(self->data->dtype);
    return true;
}

bool sparse_end_row(reader *self) {
    self->data->rows++;
    return add_offset(self);
}

bool finish_sparse(reader *self) {
    data_file *data = self->data;
    const gdn_schema *schema = self->options->schema;
    const size_t entries = sparse_entries(self);
    const bool centred = schema && schema_size(schema, "centre");
    const bool scaled = schema && !centred && schema_size(schema, "scale");
    if (scaled && !self->values.bytes && !sparse_keep_values(self))
        return false;
    data->offsets = buffer_take(&self->offsets);
    data->indices = buffer_take(&self->indices);
    data->x = self->values.bytes ? buffer_take(&self->values) : nullptr;
    if (self->starts.size) {
        data->sequences = self->starts.size / sizeof *data->starts - 1;
        data->starts = buffer_take(&self->starts);
    }
    if (centred)
        return spread_rows(self) && called(self, gdn_schema_scale(schema, data->dtype, data->rows,
                                                                  data->inputs, data->x));
    return !scaled || called(self, gdn_schema_scale_sparse(schema, data->dtype, entries,
                                                           data->indices, data->x));
}

bool spread_rows(reader *self) {
    data_file *data = self->data;
    if (data->rows * data->inputs > MOST_VALUES)
        return FAIL(self,
                    "%zu rows of %zu columns, stored in full, are over the limit of %zu values",
                    data->rows, data->inputs, MOST_VALUES);
    void *x = calloc(data->rows * data->inputs, value_size(data->dtype));
    if (!allocated(self, x != nullptr))
        return false;
    for (size_t row = 0; row < data->rows; row++) {
        for (int64_t entry = data->offsets[row]; entry < data->offsets[row + 1]; entry++) {
            const size_t cell = row * data->inputs + (size_t)data->indices[entry];
            const double value = data->x ? value_at(data->dtype, data->x, (size_t)entry) : 1;
            set_value(data->dtype, x, cell, value_at(data->dtype, x, cell) + value);
        }
    }
    free(data->x);
    free(data->offsets);
    free(data->indices);
    data->x = x;
    data->offsets = nullptr;
    data->indices = nullptr;
    return true;
}
