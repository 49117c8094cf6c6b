/* What a cell's text means. Every format's labels and every table's cells come through here. */
#include "read/number.h"
#include "read/reader.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Past these, a column of words is more likely names or free text than categories. */
enum { MANY_CATEGORIES = 1000, FEW_CATEGORIES = 20 };

bool table_open(reader *self, table_role role, size_t width) {
    table *cells = &self->tables[role];
    cells->role = role;
    cells->dtype = role == LABELS ? GDN_F64 : self->data->dtype;
    cells->columns = calloc(width + 1, sizeof *cells->columns);
    cells->width = cells->columns ? width : 0;
    return allocated(self, cells->columns != nullptr);
}

void table_close(table *cells) {
    for (size_t i = 0; i < cells->width; i++)
        gdn_schema_destroy(cells->columns[i].words);
    free(cells->columns);
    free(cells->cells.bytes);
    *cells = (table){};
}

bool table_add_row(reader *self, table *cells) {
    if (cells->rows == MOST_ROWS || (cells->rows + 1) * cells->width > MOST_VALUES)
        return FAIL(self, "it is over the limit of %d rows or %zu values", MOST_ROWS, MOST_VALUES);
    const size_t size = cells->width * value_size(cells->dtype);
    if (!allocated(self, buffer_room(&cells->cells, size) != nullptr))
        return false;
    cells->cells.size += size;
    cells->rows++;
    return true;
}

static bool put(table *cells, size_t index, double value) {
    set_value(cells->dtype, cells->cells.bytes, (cells->rows - 1) * cells->width + index, value);
    return true;
}

static bool put_missing(reader *self, table *cells, size_t index, const char *text) {
    if (self->missing != MISSING_REFUSED) {
        cells->missing++;
        return put(cells, index, NAN);
    }
    const column *of = &cells->columns[index];
    char fault[80] = "the cell is empty";
    if (*text)
        snprintf(fault, sizeof fault, "'%.40s' is a missing value", text);
    if (cells->role == INPUTS)
        return FAIL_IN(self, of,
                       "%s; --missing drop leaves such rows out, --missing mean fills them in, and "
                       "--ignore %zu leaves the column out",
                       fault, of->field + 1);
    return FAIL_IN(self, of, "%s%s", fault,
                   is_sparse(self->format) ? "" : "; --missing drop leaves such rows out");
}

static bool refuse_as_names(reader *self, const table *cells, const column *of) {
    return FAIL_IN(self, of,
                   "%zu different texts in %zu rows are too many for %s; --ignore %zu leaves the "
                   "column out, and --categories %zu keeps it",
                   of->word_count, cells->rows, cells->role == LABELS ? "classes" : "categories",
                   of->field + 1, of->field + 1);
}

static bool check_words(reader *self, const table *cells, const column *of) {
    if (of->numeric_cells >= of->other_cells && of->other_cells) {
        self->line = of->first_other_line;
        if (is_sparse(self->format))
            return FAIL_IN(self, of, "'%.40s' is not a number, as most labels are",
                           column_word(of, of->first_other));
        return FAIL_IN(self, of,
                       "'%.40s' is a word in a column of numbers; --categories %zu takes them all "
                       "as categories",
                       column_word(of, of->first_other), of->field + 1);
    }
    if (of->word_count > (cells->role == INPUTS ? MANY_CATEGORIES : MOST_WORDS) ||
        (of->word_count > FEW_CATEGORIES && 2 * of->word_count > cells->rows &&
         !is_sparse(self->format)))
        return refuse_as_names(self, cells, of);
    return true;
}

static bool put_word(reader *self, table *cells, size_t index, const char *text) {
    column *of = &cells->columns[index];
    int32_t word;
    if ((!of->words && !called(self, gdn_schema_create(nullptr, nullptr, &of->words))) ||
        !called(self, gdn_schema_add(of->words, GDN_NAMES_LABELS, text, &word)))
        return false;
    of->word_count += (size_t)word == of->word_count;
    if (of->word_count > MOST_WORDS)
        return FAIL_IN(self, of, "the column is over the limit of %d different texts", MOST_WORDS);
    if (!of->declared) {
        double value;
        const char *end = scan_number(text, self->decimal, &value);
        if (end && !*end) {
            of->numeric_cells++;
        } else if (of->other_cells++ == 0) {
            of->first_other = word;
            of->first_other_line = self->line;
        }
        if (cells->role == INPUTS && of->word_count > MANY_CATEGORIES)
            return check_words(self, cells, of);
    }
    return put(cells, index, word);
}

bool table_put_number(reader *self, table *cells, size_t index, double value) {
    column *of = &cells->columns[index];
    if (isnan(value))
        return put_missing(self, cells, index, "NaN");
    if (of->kind == WORDS) {
        char name[NUMBER_NAME_SIZE];
        name_number(value, name);
        return put_word(self, cells, index, name);
    }
    of->kind = NUMBERS;
    if (!fits(self->data->dtype, value))
        return FAIL_IN(self, of, "the value " TOO_LARGE);
    if (cells->role == WEIGHTS && value < 0)
        return FAIL_IN(self, of, "the weight %g is negative", value);
    return put(cells, index, value);
}

static bool put_stray_word(reader *self, table *cells, size_t index, const char *text) {
    const column *of = &cells->columns[index];
    const size_t place = of->field + 1;
    double value;
    if (cells->role == LABELS && of->declared && cells->rows == 1 && !self->options->schema &&
        cells->width == 1 && kind_of_cell(text) == CELL_WORD)
        return FAIL_IN(self, of,
                       "the label '%.40s' is not a number to predict; words need --task classes "
                       "and a model such as logistic",
                       text);
    if (self->labels_only && cells->width > 1 && cells->rows == 1 && !self->options->label)
        return FAIL_IN(
            self, of,
            "'%.40s' is not a number, as several targets must be; --label picks one column", text);
    if (is_sparse(self->format))
        return FAIL_IN(self, of, "'%.40s' is not a number, as the other labels are", text);
    if (read_shown_number(text, self->decimal == '.' ? ',' : '.', &value))
        return FAIL_IN(self, of,
                       "'%.40s' has a decimal %s, unlike what was assumed; --decimal point or "
                       "--decimal comma says which the file uses",
                       text, self->decimal == '.' ? "comma" : "point");
    if (self->line == self->first_row_line && !resembles_number(text))
        return FAIL_IN(self, of,
                       "'%.40s' is not a number; give --header yes if this line names the columns, "
                       "--skip %zu if it is a title, or --header no with --missing if it is data",
                       text, self->line);
    /* A text with digits in it holds something, which must not be thrown away as missing. */
    const bool has_digits = strpbrk(text, "0123456789") != nullptr;
    if (self->missing != MISSING_REFUSED && !has_digits) {
        if (self->stray_words++ == 0)
            reader_note(self, "words among numbers are taken as missing, first '%.40s' on line %zu",
                        text, self->line);
        return put_missing(self, cells, index, text);
    }
    const char *as_missing = has_digits ? "" : "; --missing drop or mean takes it as missing";
    if (of->declared)
        return FAIL_IN(self, of, "'%.40s' is not a number, which this column must hold%s", text,
                       as_missing);
    return FAIL_IN(self, of,
                   "'%.40s' is not a number%s; --categories %zu takes the column as categories, "
                   "and --ignore %zu leaves it out",
                   text, as_missing, place, place);
}

/* Among categories, NA may be a name like any other, but a model must not learn it as a class. */
static bool is_missing(const reader *self, const table *cells, const column *of, const char *text) {
    const gdn_schema *schema = self->options->schema;
    if (of->kind == WORDS &&
        (cells->role == INPUTS || self->format == FORMAT_CRF ||
         (schema ? gdn_schema_find(schema, GDN_NAMES_LABELS, text) >= 0 : of->declared)))
        return !*text;
    /* A lone minus is the other class wherever a plus is one. */
    return means_missing(text) && !(cells->role == LABELS && of->kind != NUMBERS && *text == '-');
}

static bool put_other_text(reader *self, table *cells, size_t index, const char *text) {
    column *of = &cells->columns[index];
    if (is_missing(self, cells, of, text))
        return put_missing(self, cells, index, text);
    double value, other;
    if (of->kind != WORDS && read_shown_number(text, self->decimal, &value)) {
        if (self->decimal_guessed &&
            read_shown_number(text, self->decimal == '.' ? ',' : '.', &other) && other != value)
            return FAIL_IN(self, of,
                           "'%.40s' may be %.15g or %.15g; --decimal point or --decimal comma says "
                           "which mark the file uses",
                           text, value, other);
        return table_put_number(self, cells, index, value);
    }
    if (of->kind == UNDECIDED)
        of->kind = resembles_number(text) ? NUMBERS : WORDS;
    return of->kind == WORDS ? put_word(self, cells, index, text)
                             : put_stray_word(self, cells, index, text);
}

bool table_put_text(reader *self, table *cells, size_t index, const char *text) {
    if (cells->columns[index].kind != WORDS) {
        double value;
        const char *end = scan_number(text, self->decimal, &value);
        if (end && !*end)
            return table_put_number(self, cells, index, value);
    }
    return put_other_text(self, cells, index, text);
}

bool table_check(reader *self, const table *cells) {
    for (size_t i = 0; i < cells->width; i++) {
        const column *of = &cells->columns[i];
        if (of->kind == WORDS && !of->declared && !check_words(self, cells, of))
            return false;
    }
    return true;
}

void table_drop_rows(table *cells, size_t count, const size_t *rows) {
    if (cells->width == 0 || count == 0)
        return;
    const size_t size = cells->width * value_size(cells->dtype);
    char *bytes = cells->cells.bytes;
    for (size_t i = 0; i < count; i++) {
        const size_t first = rows[i] + 1, end = i + 1 < count ? rows[i + 1] : cells->rows;
        memmove(bytes + (first - i - 1) * size, bytes + first * size, (end - first) * size);
    }
    cells->rows -= count;
    cells->cells.size -= count * size;
}
