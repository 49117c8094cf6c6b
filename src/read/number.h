/* Numbers in text. The command never sets a locale, so strtod and printf use a point. */
#ifndef GDN_READ_NUMBER_H
#define GDN_READ_NUMBER_H

#include <stddef.h>

static inline bool is_digit(char c) {
    return (unsigned char)(c - '0') < 10;
}

static inline bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

/* Reads a decimal number whose mark is '.' or ',', and gives the bits that strtod would. Returns
 * where it ends, or NULL if there is none. Words such as "nan" are not numbers here. */
const char *scan_number(const char *text, char mark, double *value);

/* Reads all of a cell as a spreadsheet may show it: with thousands separators, a currency sign, a
 * per cent sign, a typographic minus, or parentheses for a negative amount. */
bool read_shown_number(const char *text, char mark, double *value);

/* The empty text, and the usual spellings of "no value", such as NA and ?. */
bool means_missing(const char *text);

/* Whether a text is a date, a time, or a quantity such as "12 kg", and so not a category's name. */
bool resembles_number(const char *text);

typedef enum { CELL_MISSING, CELL_NUMBER, CELL_WORD } cell_kind;

/* A date or a quantity counts as a number, so that it is refused and not made a category. */
cell_kind kind_of_cell(const char *text);

enum { NUMBER_NAME_SIZE = 32 };

/* One spelling for each value, so that the labels +1, 1 and 1.0 are one class. */
void name_number(double value, char name[NUMBER_NAME_SIZE]);

#endif
