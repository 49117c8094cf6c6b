/* Finding a table's header, and the titles above it.
 *
 * A header has words over columns of numbers. Where no column has numbers, it is a first row whose
 * words do not come again. Rows above a header are titles. Without a header, only comments and lone
 * words are, so that no row of data is passed over. */
#include "read/sample.h"

#include "read/number.h"

#include <stdlib.h>

enum { MOST_TITLES = 50, ROWS_COMPARED = 8 };

typedef struct {
    reader *reader;
    sample *sample;
    const column_kind *kinds; /* by the later half of the sample, which is past any titles */
    size_t numeric;           /* how many are NUMBERS */
} search;

static const char *cell(const search *self, size_t row, size_t field) {
    return sample_cell(self->sample, &self->sample->rows[row], field);
}

/* How many of a row's cells over columns of numbers are of this kind. */
static size_t count_over_numbers(const search *self, size_t row, cell_kind kind) {
    size_t count = 0;
    for (size_t field = 0; field < self->sample->width; field++)
        count += self->kinds[field] == NUMBERS && kind_of_cell(cell(self, row, field)) == kind;
    return count;
}

static bool is_data(const search *self, size_t row) {
    const sample_row *at = &self->sample->rows[row];
    return sample_fits(self->sample, at) && count_over_numbers(self, row, CELL_NUMBER) > 0 &&
           2 * at->filled > self->sample->width;
}

static bool is_comment(const search *self, size_t row) {
    const char *first = cell(self, row, 0);
    return *first == '#' && (!self->numeric ? first[1] == ' ' : !is_data(self, row));
}

static bool is_title(const search *self, size_t row) {
    const sample_row *at = &self->sample->rows[row];
    return is_comment(self, row) || (at->filled == 1 && self->sample->width > 1 &&
                                     (self->sample->width > 2 || at->reach == 1) &&
                                     kind_of_cell(cell(self, row, at->reach - 1)) == CELL_WORD);
}

static bool same_rows(const search *self, size_t a, size_t b) {
    for (size_t field = 0; field < self->sample->width; field++)
        if (strcmp(cell(self, a, field), cell(self, b, field)) != 0)
            return false;
    return true;
}

/* With `in_copies` false, later copies of the whole row do not count: files that were joined end
 * to end have their header several times. */
static bool recurs(const search *self, size_t row, size_t field, bool in_copies) {
    const char *text = cell(self, row, field);
    for (size_t other = row + 1; *text && other < self->sample->row_count; other++)
        if (strcmp(text, cell(self, other, field)) == 0 &&
            (in_copies || !same_rows(self, row, other)))
            return true;
    return false;
}

static bool any_word_recurs(const search *self, size_t row) {
    for (size_t field = 0; field < self->sample->width; field++)
        if (self->kinds[field] == WORDS && recurs(self, row, field, !self->numeric))
            return true;
    return false;
}

/* Different words over every one of several columns of numbers. No row of data looks so, even if it
 * shares a word with others, as a column called y does with labels y and n. */
static bool names_all_numbers(const search *self, size_t row) {
    const char *earlier = "";
    for (size_t field = 0; field < self->sample->width; field++) {
        if (self->kinds[field] != NUMBERS)
            continue;
        if (strcmp(cell(self, row, field), earlier) == 0)
            return false;
        earlier = cell(self, row, field);
    }
    return self->numeric > 1 && count_over_numbers(self, row, CELL_WORD) == self->numeric;
}

/* How many of the schema's columns a row names, in any order. */
static size_t count_known_names(const search *self, size_t row) {
    const gdn_schema *schema = self->reader->options->schema;
    size_t count = 0;
    for (size_t field = 0; field < self->sample->rows[row].reach; field++)
        count += gdn_schema_find(schema, GDN_NAMES_COLUMNS, cell(self, row, field)) >= 0;
    return count;
}

static bool has_known_category(const search *self, size_t row) {
    const gdn_schema *schema = self->reader->options->schema;
    const size_t columns = schema_size(schema, "columns");
    for (size_t field = 0; field < self->sample->rows[row].reach; field++)
        for (size_t known = 0; known < columns; known++)
            if (gdn_schema_find_input(schema, known, cell(self, row, field)) >= 0)
                return true;
    return false;
}

/* A count of rows, as pandas and R write before the first column. */
static bool counts_rows(const search *self, size_t first) {
    const size_t start = first < self->sample->row_count && *cell(self, first, 0) == '1';
    for (size_t row = first; row < self->sample->row_count; row++)
        if (!is_digit(*cell(self, row, 0)) ||
            strtoul(cell(self, row, 0), nullptr, 10) != start + row - first)
            return false;
    return true;
}

static bool lacks_only_row_names(const search *self, size_t row) {
    const sample_row *at = &self->sample->rows[row];
    for (size_t field = 0; field < at->count; field++)
        if (kind_of_cell(cell(self, row, field)) != CELL_WORD)
            return false;
    return at->count + 1 == self->sample->width && at->count > 1 &&
           row + 1 < self->sample->row_count && is_data(self, row + 1) &&
           (counts_rows(self, row + 1) ||
            (self->kinds[0] == WORDS && !recurs(self, row + 1, 0, true)));
}

/* The row before the first of data that has the most words over numbers. NumPy writes its header
 * as a comment, so one may serve, but only if nothing else does. */
static size_t best_header(const search *self, size_t first) {
    const sample *in = self->sample;
    size_t best = in->row_count, best_score = 0;
    for (size_t row = 0; row < in->row_count && row < first + MOST_TITLES && !is_data(self, row);
         row++) {
        const bool comment = is_comment(self, row);
        if (!sample_fits(in, &in->rows[row]) || (is_title(self, row) && in->rows[row].filled == 1))
            continue;
        const size_t words =
            self->numeric ? count_over_numbers(self, row, CELL_WORD) : in->rows[row].filled;
        if (words && 2 * words + !comment > best_score) {
            best = row;
            best_score = 2 * words + !comment;
        }
        if (!self->numeric && !comment && 2 * in->rows[row].filled > in->width)
            break;
    }
    return best;
}

/* How many cells from `first` on are 0, 1, 2, ...: what pandas calls columns that have no names. */
static size_t count_numbered(const search *self, size_t row, size_t first) {
    size_t count = 0;
    for (char name[NUMBER_NAME_SIZE];; count++) {
        name_number((double)count, name);
        if (strcmp(cell(self, row, first + count), name) != 0)
            return count;
    }
}

/* An empty corner, beside numbered columns or above the only numbers, which count the rows. */
static bool heads_an_index(const search *self, size_t row) {
    const size_t width = self->sample->width;
    return !*cell(self, row, 0) && width > 1 &&
           (count_numbered(self, row, 1) + 1 >= width ||
            (self->numeric == 1 && self->kinds[0] == NUMBERS && counts_rows(self, row + 1)));
}

/* A first row of numbers may still be a header: 0, 1, 2, or years beside a name that is none of its
 * column's few categories. */
static bool may_be_header(const search *self, size_t row) {
    const size_t numbered = count_numbered(self, row, 0);
    if (numbered >= 3 && numbered == count_over_numbers(self, row, CELL_NUMBER) &&
        !self->reader->options->schema)
        return true;
    if (row + 2 * ROWS_COMPARED > self->sample->row_count || any_word_recurs(self, row))
        return false;
    for (size_t field = 0; field < self->sample->width; field++) {
        size_t common = 0;
        while (self->kinds[field] == WORDS && common < ROWS_COMPARED &&
               recurs(self, row + 1 + common, field, true))
            common++;
        if (common == ROWS_COMPARED && kind_of_cell(cell(self, row, field)) == CELL_WORD)
            return true;
    }
    return false;
}

/* The header's row, or the count of rows if there is none. Titles end at the row `first`. */
static size_t guess_header(search *self, size_t first) {
    sample *in = self->sample;
    if (heads_an_index(self, first))
        return first;
    in->row_names = lacks_only_row_names(self, first);
    if (in->row_names)
        return first;
    const size_t none = in->row_count, best = best_header(self, first);
    const bool found =
        best < none && (names_all_numbers(self, best) || !any_word_recurs(self, best));
    const gdn_schema *schema = self->reader->options->schema;
    /* Among words alone there are better signs: the count of labels, or training's names. */
    if (self->reader->labels_only)
        return found && (self->numeric || in->width > 1) ? best : none;
    if (!schema || (found && self->numeric))
        return found ? best : none;
    if (!gdn_schema_name(schema, GDN_NAMES_COLUMNS, 0) || !schema_size(schema, "header"))
        return none;
    if (found && (count_known_names(self, best) || !has_known_category(self, best)))
        return best;
    return count_known_names(self, first) == schema_size(schema, "columns") ? first : none;
}

static bool search_rows(search *self) {
    reader *file = self->reader;
    sample *in = self->sample;
    /* The number of rows shows whether a file of labels was read rightly, so it needs no option. */
    const char *given = file->labels_only ? nullptr : file->options->header;
    size_t first = 0;
    while (first + 1 < in->row_count && is_title(self, first))
        first++;
    size_t header = given && *given == 'n' ? in->row_count : guess_header(self, first);
    if (given && *given == 'y' && header == in->row_count)
        header = first;
    if (header < in->row_count) {
        in->header = &in->rows[header];
        first = header;
    } else if (!given) {
        file->line = file->first_row_line = in->rows[first].line;
        if (!file->labels_only && may_be_header(self, first))
            return FAIL_AT(file, 1,
                           "this line may be data or the columns' names; give --header no "
                           "or --header yes");
    }
    if (first > 0)
        reader_note(file, "passed over %zu line%s above the table, from '%.40s'", first,
                    plural(first),
                    cell(self, 0, in->rows[0].filled == 1 ? in->rows[0].reach - 1 : 0));
    in->first_data = first + (in->header != nullptr);
    return true;
}

bool find_header(reader *self, sample *in) {
    if (in->row_count == 0)
        return true;
    column_kind *kinds = calloc(in->width, sizeof *kinds);
    if (!allocated(self, kinds != nullptr))
        return false;
    search state = {self, in, kinds};
    for (size_t field = 0; field < in->width; field++) {
        kinds[field] = sample_vote(in, in->row_count / 2, field);
        state.numeric += kinds[field] == NUMBERS;
    }
    const bool sound = search_rows(&state);
    free(kinds);
    return sound;
}
