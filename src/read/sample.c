#include "read/sample.h"

#include "read/number.h"
#include "read/records.h"

#include <stdlib.h>

enum { SAMPLE_BYTES = 64 << 10, FEWEST_LINES = 16, MOST_LINES = 1000 };

void sample_free(sample *self) {
    free(self->text.bytes);
    free(self->starts.bytes);
    free(self->row_list.bytes);
    *self = (sample){};
}

const char *sample_cell(const sample *self, const sample_row *row, size_t field) {
    if (field >= row->reach)
        return "";
    return (const char *)self->text.bytes +
           ((const size_t *)self->starts.bytes)[row->first + field];
}

column_kind sample_vote(const sample *self, size_t first, size_t field) {
    size_t votes[3] = {};
    for (size_t row = first; row < self->row_count; row++)
        if (sample_fits(self, &self->rows[row]))
            votes[kind_of_cell(sample_cell(self, &self->rows[row], field))]++;
    return votes[CELL_WORD] > votes[CELL_NUMBER] ? WORDS : votes[CELL_NUMBER] ? NUMBERS : UNDECIDED;
}

static bool add_row(sample *self, const records *from) {
    sample_row row = {from->line, self->starts.size / sizeof(size_t), from->count};
    for (size_t i = 0; i < from->count; i++) {
        row.filled += *from->cells[i] != '\0';
        row.reach = *from->cells[i] ? i + 1 : row.reach;
    }
    for (size_t i = 0; i < row.reach; i++)
        if (!buffer_add(&self->starts, &self->text.size, sizeof(size_t)) ||
            !buffer_add(&self->text, from->cells[i], strlen(from->cells[i]) + 1))
            return false;
    self->row_count += row.filled > 0;
    return row.filled == 0 || buffer_add(&self->row_list, &row, sizeof row);
}

/* The commonest count of cells above 1. On a tie the later wins, since titles come first. */
static void find_width(sample *self) {
    self->width = 1;
    for (size_t i = 0; i < self->row_count; i++) {
        const size_t count = self->rows[i].count;
        if (count == 1 || count == self->width)
            continue;
        size_t alike = 0;
        for (size_t j = 0; j < self->row_count; j++)
            alike += self->rows[j].count == count;
        if (alike >= self->regular) {
            self->regular = alike;
            self->width = count;
        }
    }
    size_t reach = 1;
    for (size_t i = 0; i < self->row_count; i++)
        if (self->rows[i].reach > reach && self->rows[i].reach <= self->width)
            reach = self->rows[i].reach;
    self->trimmed = self->width > reach;
    self->width = reach;
}

/* A fault in the text only ends the sample: reading the file meets it again, and reports it. */
static bool cut_with(reader *self, char delimiter, sample *out) {
    *out = (sample){.delimiter = delimiter};
    source text;
    if (!source_open_sample(&self->source, SAMPLE_BYTES, FEWEST_LINES, &text))
        return source_sound(self);
    records rows;
    records_open(&rows, &text, delimiter);
    bool sound = true;
    while (sound && out->row_count < MOST_LINES && records_next(&rows))
        sound = allocated(self, add_row(out, &rows));
    records_close(&rows);
    source_close(&text);
    out->rows = out->row_list.bytes;
    find_width(out);
    return sound;
}

/* Spaces also stand within names, and a file of labels often has just one column. */
static bool is_plausible(const reader *self, const sample *cut) {
    if (cut->delimiter != ' ')
        return !self->labels_only || 2 * cut->regular > cut->row_count;
    size_t numeric = 0;
    for (size_t field = 0; field < cut->width; field++)
        numeric += sample_vote(cut, 0, field) == NUMBERS;
    return 2 * cut->regular > cut->row_count && 2 * numeric > cut->width;
}

/* The delimiter that gives the most rows of one width. On a tie the rarer character wins, since a
 * table with semicolons may have a decimal comma in every cell. */
static bool choose_delimiter(reader *self, sample *out) {
    if (!cut_with(self, '\t', out))
        return false;
    if (self->format == FORMAT_TSV && out->regular)
        return true;
    for (const char *delimiter = ";|, "; *delimiter; delimiter++) {
        if (*delimiter == ' ' && out->regular)
            break;
        sample other;
        const bool sound = cut_with(self, *delimiter, &other);
        /* With nothing to go by, the comma at least takes the quotes off as CSV has them. */
        if (sound && ((other.regular > out->regular && is_plausible(self, &other)) ||
                      (*delimiter == ',' && !other.regular && !out->regular))) {
            const sample beaten = *out;
            *out = other;
            other = beaten;
        }
        sample_free(&other);
        if (!sound)
            return false;
    }
    return true;
}

/* A cell that is a number under one mark only is evidence for it. */
static void choose_decimal(reader *self, const sample *from) {
    size_t points = 0, commas = 0;
    for (size_t row = 0; row < from->row_count; row++) {
        for (size_t field = 0; field < from->rows[row].reach; field++) {
            const char *text = sample_cell(from, &from->rows[row], field);
            double value;
            if (!strpbrk(text, ".,"))
                continue;
            const bool point = read_shown_number(text, '.', &value);
            const bool comma = read_shown_number(text, ',', &value);
            points += point && !comma;
            commas += comma && !point && (from->delimiter == ';' || strchr(text, ','));
        }
    }
    self->decimal_guessed = points == 0 && commas == 0;
    self->decimal =
        commas > points || (self->decimal_guessed && from->delimiter == ';') ? ',' : '.';
}

static bool given_delimiter(reader *self, const char *word, char *delimiter) {
    const bool tab = strcmp(word, "tab") == 0 || strcmp(word, "\\t") == 0;
    *delimiter = tab ? '\t' : strcmp(word, "space") == 0 ? ' ' : strlen(word) == 1 ? *word : '\0';
    return !strchr("\"\r\n", *delimiter) ||
           FAIL(self, "--delimiter takes one character, tab or space, not '%.20s'", word);
}

bool sample_take(reader *self, sample *out) {
    *out = (sample){};
    char delimiter;
    if (self->options->delimiter && !self->labels_only
            ? !given_delimiter(self, self->options->delimiter, &delimiter) ||
                  !cut_with(self, delimiter, out)
            : !choose_delimiter(self, out))
        return false;
    if (!self->options->decimal)
        choose_decimal(self, out);
    return true;
}
