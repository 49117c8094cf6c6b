/* CSV and TSV. The first records are looked at once to learn how the file was written (sample.c,
 * header.c), and then the whole file streams into the tables. */
#include "read/records.h"
#include "read/sample.h"

#include <stdlib.h>
#include <strings.h>

static const char *header_cell(const sample *in, size_t field) {
    if (!in->header || (in->row_names && field == 0))
        return "";
    const char *name = sample_cell(in, in->header, field - in->row_names);
    return field == 0 && strncmp(name, "# ", 2) == 0 ? name + 2 : name;
}

static bool is_empty_column(const sample *in, size_t field) {
    for (size_t row = in->first_data; row < in->row_count; row++)
        if (*sample_cell(in, &in->rows[row], field))
            return false;
    return true;
}

/* Columns without a name are left out if they are empty, or if one is the first of several with
 * names: pandas and R put the row's number there, which would give away sorted labels. */
static bool lay_out_sample(reader *self, const sample *in, const char **names) {
    for (size_t field = 0; field < in->width; field++) {
        names[field] = header_cell(in, field);
        const bool index = field == 0 && in->header && in->width > 1 &&
                           (!*names[0] || strcmp(names[0], "Unnamed: 0") == 0);
        if (index || (in->header && !*names[field] && is_empty_column(in, field)))
            names[field] = nullptr;
    }
    if (in->trimmed && !in->header)
        reader_note(self, "its rows end in an empty cell, so column %zu is taken as the last",
                    in->width);
    self->header = in->header != nullptr;
    if (!lay_out(self, in->width, names))
        return false;
    if (self->destinations[0].blank && !is_empty_column(in, 0) && !self->options->schema)
        reader_note(self, "left out column 1, which has no name and so is taken for row numbers");
    for (table_role role = INPUTS; role < ROLES; role++) {
        for (size_t i = 0; i < self->tables[role].width; i++) {
            column *of = &self->tables[role].columns[i];
            if (!of->declared)
                of->kind = sample_vote(in, in->first_data, of->field);
        }
    }
    return true;
}

static size_t reach_of(const records *row) {
    size_t reach = row->count;
    while (reach && !*row->cells[reach - 1])
        reach--;
    return reach;
}

static bool repeats_header(const sample *in, const records *row, size_t reach) {
    if (!in->header || reach != in->header->reach)
        return false;
    for (size_t field = 0; field < reach; field++)
        if (strcmp(row->cells[field], sample_cell(in, in->header, field)) != 0)
            return false;
    return true;
}

static bool is_total(const char *cell) {
    return strcasecmp(cell, "total") == 0 || strcasecmp(cell, "totals") == 0 ||
           strcasecmp(cell, "grand total") == 0;
}

static bool put_record(reader *self, const sample *in, const records *row, size_t reach) {
    /* A short row's cells may be out of place, so all of them count as missing. */
    const bool is_short = row->count < in->width;
    const bool is_first = self->line == self->first_row_line;
    if (reach > in->width || (is_short && (is_first || self->missing != MISSING_DROP)))
        return FAIL_AT(self, (is_short ? row->count : in->width) + 1,
                       "the row has %zu cell%s, where the table has %zu; %s", row->count,
                       plural(row->count), in->width,
                       is_first   ? "--skip passes over lines above a table, and --delimiter names "
                                    "what stands between cells"
                       : is_short ? "--missing drop leaves such rows out"
                                  : "a cell with the delimiter in it needs quotes");
    for (table_role role = INPUTS; role < ROLES; role++) {
        table *cells = &self->tables[role];
        if (cells->width && !table_add_row(self, cells))
            return false;
        for (size_t i = 0; i < cells->width; i++)
            if (!table_put_text(self, cells, i,
                                is_short ? "" : row->cells[cells->columns[i].field]))
                return false;
    }
    return true;
}

static bool read_records(reader *self, const sample *in, records *rows) {
    const size_t first_line = in->first_data < in->row_count ? in->rows[in->first_data].line
                              : in->header                   ? in->header->line + 1
                                                             : 0;
    size_t repeats = 0, totals = 0;
    bool last_is_total = false;
    while (records_next(rows)) {
        const size_t reach = reach_of(rows);
        const bool comment = reach == 1 && rows->count < in->width && *rows->cells[0] == '#';
        if (rows->line < first_line || reach == 0 || comment)
            continue;
        self->line = rows->line;
        if (repeats_header(in, rows, reach)) {
            repeats++;
            continue;
        }
        if (!in->row_count)
            return FAIL(self, "its first lines are all empty; pass over them with --skip");
        if (!put_record(self, in, rows, reach))
            return false;
        last_is_total = is_total(rows->cells[0]);
        totals += last_is_total;
    }
    if (!source_sound(self))
        return false;
    if (rows->fault) {
        self->line = rows->line;
        return FAIL_AT(self, rows->count + 1, "%s", rows->fault);
    }
    if (last_is_total && totals == 1 && self->tables[INPUTS].rows > 2)
        return FAIL_AT(self, 1, "the last row seems to be a total of the others; remove it");
    if (repeats)
        reader_note(self, "passed over %zu more cop%s of the header", repeats,
                    repeats == 1 ? "y" : "ies");
    return true;
}

static bool read_sampled(reader *self, const sample *in) {
    if (in->width > MOST_COLUMNS)
        return FAIL(self, "it is over the limit of %d columns", MOST_COLUMNS);
    const char **names = calloc(in->width, sizeof *names);
    /* With no data in the sample there are no columns to name, but there may be a fault to find. */
    bool sound = allocated(self, names != nullptr) &&
                 (in->row_count == 0 || lay_out_sample(self, in, names));
    free(names);
    records rows;
    records_open(&rows, &self->source, in->delimiter);
    sound = sound && read_records(self, in, &rows);
    records_close(&rows);
    return sound;
}

bool read_csv(reader *self) {
    size_t length;
    for (size_t skipped = 0; !self->labels_only && skipped < self->options->skip; skipped++)
        if (!source_line(&self->source, &length))
            return source_sound(self);
    sample start;
    const bool sound =
        sample_take(self, &start) && find_header(self, &start) && read_sampled(self, &start);
    sample_free(&start);
    return sound;
}
