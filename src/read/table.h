/* Cells on their way from a file to a dataset. A cell is a number, the number of a word in its
 * column's list, or NaN if it is missing. A file's inputs, labels and weights are a table each. */
#ifndef GDN_READ_TABLE_H
#define GDN_READ_TABLE_H

#include "read/buffer.h"

#include <gdn/schema.h>

typedef struct reader reader;

typedef enum { UNDECIDED, NUMBERS, WORDS } column_kind;

typedef struct {
    size_t field;     /* its place in the file, from 0 */
    const char *name; /* NULL if the file has no header */
    column_kind kind;
    bool declared; /* the kind comes from an option, the format or the schema, and is no guess */

    gdn_schema *words; /* only its labels are used, as a set of names */
    size_t word_count;
    size_t numeric_cells, other_cells; /* among those that were read as words */
    size_t first_other_line;
    int32_t first_other;
} column;

typedef enum { INPUTS, LABELS, WEIGHTS, ROLES, UNUSED = ROLES } table_role;

typedef struct {
    table_role role;
    gdn_dtype dtype;
    column *columns;
    size_t width, rows;
    buffer cells;
    size_t missing; /* how many cells are */
} table;

bool table_open(reader *self, table_role role, size_t width);
void table_close(table *cells);

/* Starts a row, whose cells the next two calls set. */
bool table_add_row(reader *self, table *cells);
bool table_put_text(reader *self, table *cells, size_t index, const char *text);
bool table_put_number(reader *self, table *cells, size_t index, double value);

/* Once all rows are in: refuses a guess at a column's kind that the file does not bear out. */
bool table_check(reader *self, const table *cells);

/* Removes the listed rows, which rise. */
void table_drop_rows(table *cells, size_t count, const size_t *rows);

static inline double table_at(const table *cells, size_t row, size_t index) {
    return value_at(cells->dtype, cells->cells.bytes, row * cells->width + index);
}

static inline const char *column_word(const column *of, double cell) {
    return gdn_schema_name(of->words, GDN_NAMES_LABELS, (size_t)cell);
}

#endif
