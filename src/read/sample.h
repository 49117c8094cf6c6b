/* The first records of a table, and what they show about how it was written. */
#ifndef GDN_READ_SAMPLE_H
#define GDN_READ_SAMPLE_H

#include "read/reader.h"

typedef struct {
    size_t line;
    size_t first, count; /* its cells among the sample's */
    size_t filled;       /* how many are not empty */
    size_t reach;        /* one past the last of those */
} sample_row;

typedef struct {
    char delimiter;
    buffer text, starts, row_list;
    const sample_row *rows; /* empty rows are left out */
    size_t row_count;
    size_t width;   /* the usual number of cells, less columns at the end that are always empty */
    bool trimmed;   /* there are such columns */
    size_t regular; /* how many rows have the usual number */

    const sample_row *header; /* NULL if there is none */
    bool row_names;           /* the header lacks a cell for the first column, as R writes it */
    size_t first_data;        /* the row where the data begins */
} sample;

/* sample.c. Settles the delimiter and the decimal mark. Free the sample even if it fails. */
bool sample_take(reader *self, sample *out);
void sample_free(sample *self);

/* "" past the end of the row. */
const char *sample_cell(const sample *self, const sample_row *row, size_t field);

/* Whether a row has the table's width, leaving aside empty cells at its end. */
static inline bool sample_fits(const sample *self, const sample_row *row) {
    return row->count >= self->width && row->reach <= self->width;
}

/* What most of a column's cells are, from the row `first` on. */
column_kind sample_vote(const sample *self, size_t first, size_t field);

/* header.c. Sets the header and where the data begins. */
bool find_header(reader *self, sample *in);

#endif
