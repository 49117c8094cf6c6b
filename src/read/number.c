/* A decimal number is digits × 10^exponent. strtod rounds that correctly but slowly, so two cases
 * that cover nearly all data are done here with a single rounding, and so give the same bits:
 *  - digits ≤ 2⁵³ and |exponent| ≤ 22: both factors are doubles, and one operation joins them
 *    (Clinger 1990);
 *  - digits < 2⁶⁴ and −27 ≤ exponent < 0: 5^−exponent fits 63 bits, and one integer division gives
 *    more bits of the quotient than a double keeps. */
#include "read/number.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_DIGITS = 19, MOST_TENS = 22, MOST_FIVES = 27, LONGEST_SHOWN = 128 };

static const double tens[MOST_TENS + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                           1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                           1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static double power_of_two(int exponent) {
    const uint64_t bits = (uint64_t)(1023 + exponent) << 52;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* digits / 10^places, for digits > 0. */
static double divide_exactly(uint64_t digits, int places) {
    __extension__ typedef unsigned __int128 wide;
    const int half = places / 2;
    const uint64_t fives =
        ((uint64_t)tens[half] >> half) * ((uint64_t)tens[places - half] >> (places - half));
    /* The shift makes the quotient 62 or 63 bits long. Its lowest bit records any remainder. */
    const int shift = 62 + __builtin_clzll(digits) - __builtin_clzll(fives);
    const wide numerator = (wide)digits << shift;
    const uint64_t quotient = (uint64_t)(numerator / fives);
    const bool inexact = quotient * fives != (uint64_t)numerator;
    return (double)(int64_t)(quotient | inexact) * power_of_two(-shift - places);
}

static const char *scan_slowly(const char *text, const char *end, char mark, double *value) {
    char copy[LONGEST_SHOWN];
    if (mark != '.') {
        if (end - text >= LONGEST_SHOWN)
            return nullptr;
        *(char *)mempcpy(copy, text, (size_t)(end - text)) = '\0';
        char *found = strchr(copy, mark);
        if (found)
            *found = '.';
    }
    *value = strtod(mark == '.' ? text : copy, nullptr);
    return end;
}

static const char *scan_digits(const char *at, uint64_t *digits) {
    uint64_t sum = *digits;
    for (; is_digit(*at); at++)
        sum = 10 * sum + (uint64_t)(*at - '0');
    *digits = sum;
    return at;
}

const char *scan_number(const char *text, char mark, double *value) {
    const bool negative = *text == '-';
    const char *const first = text + (negative | (*text == '+'));
    uint64_t digits = 0;
    const char *at = scan_digits(first, &digits);
    ptrdiff_t count = at - first, exponent = 0;
    if (*at == mark) {
        const char *fraction = at + 1;
        at = scan_digits(fraction, &digits);
        exponent = fraction - at;
        count -= exponent;
    }
    if (count == 0)
        return nullptr;
    for (const char *zero = first; count > MOST_DIGITS && (*zero == '0' || *zero == mark); zero++)
        count -= *zero == '0';
    if ((*at == 'e' || *at == 'E') && is_digit(at[1 + (at[1] == '-' || at[1] == '+')])) {
        const char *power = at + 1 + !is_digit(at[1]);
        uint64_t size = 0;
        const char *end = scan_digits(power, &size);
        if (end - power > 9)
            return scan_slowly(text, end, mark, value);
        exponent += at[1] == '-' ? -(ptrdiff_t)size : (ptrdiff_t)size;
        at = end;
    }
    if (count > MOST_DIGITS)
        return scan_slowly(text, at, mark, value);
    double magnitude;
    if (digits <= 1ULL << 53 && exponent >= -MOST_TENS && exponent <= MOST_TENS)
        magnitude =
            exponent < 0 ? (double)digits / tens[-exponent] : (double)digits * tens[exponent];
    else if (digits && exponent < 0 && exponent >= -MOST_FIVES)
        magnitude = divide_exactly(digits, (int)-exponent);
    else
        return scan_slowly(text, at, mark, value);
    *value = copysign(magnitude, (double)-(int)negative);
    return at;
}

/* Steps over the first of a list, which ends with NULL, that the text begins with. */
static bool skip_any(const char **text, const char *const *list) {
    for (; *list; list++) {
        if (strncmp(*text, *list, strlen(*list)) == 0) {
            *text += strlen(*list);
            return true;
        }
    }
    return false;
}

#define SPACES " ", "\u00A0", "\u202F", "\u2009"
static const char *const spaces[] = {SPACES, nullptr};
static const char *const separators[] = {",", ".", "'", "\u2019", SPACES, nullptr};
static const char *const minuses[] = {"-", "\u2212", nullptr};
static const char *const currencies[] = {"$", "€", "£", "¥", "₹", nullptr};

static void skip_spaces(const char **text) {
    while (skip_any(text, spaces)) {
    }
}

/* Copies the digits before the mark. Separators count only between groups of three. */
static char *copy_whole_part(const char **text, char mark, char *out) {
    const size_t lead = strspn(*text, "0123456789");
    const bool may_group = lead >= 1 && lead <= 3 && **text != '0';
    out = mempcpy(out, *text, lead);
    *text += lead;
    for (const char *group = *text; may_group && *group != mark && skip_any(&group, separators) &&
                                    strspn(group, "0123456789") == 3;
         *text = group += 3)
        out = mempcpy(out, group, 3);
    return out;
}

bool read_shown_number(const char *text, char mark, double *value) {
    const char *end = scan_number(text, mark, value);
    if (end && !*end)
        return true;
    char plain[LONGEST_SHOWN + sizeof "e-2"] = "";
    if (strlen(text) >= LONGEST_SHOWN)
        return false;
    skip_spaces(&text);
    const bool bracketed = skip_any(&text, (const char *const[]){"(", nullptr});
    bool negative = bracketed || skip_any(&text, minuses);
    const bool priced = skip_any(&text, currencies);
    skip_spaces(&text);
    negative = negative || skip_any(&text, minuses);
    char *out = copy_whole_part(&text, mark, plain);
    if (*text == mark)
        for (*out++ = *text++; is_digit(*text);)
            *out++ = *text++;
    skip_spaces(&text);
    if (*text == '%') {
        memcpy(out, "e-2", sizeof "e-2");
        text++;
    } else if (!priced) {
        skip_any(&text, currencies);
    }
    if (bracketed && *text++ != ')')
        return false;
    skip_spaces(&text);
    if (*text || !scan_number(plain, mark, value))
        return false;
    *value = negative ? -*value : *value;
    return true;
}

bool means_missing(const char *text) {
    static const char *const words[] = {"",        "?",       "-",     ".",     "NA",     "N/A",
                                        "#N/A",    "<NA>",    "NaN",   "-NaN",  "null",   "\\N",
                                        "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "\u2013", "\u2014"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (strcasecmp(text, words[i]) == 0)
            return true;
    return false;
}

bool resembles_number(const char *text) {
    const char *at = text + strspn(text, "+-(='\".,");
    skip_any(&at, minuses);
    skip_any(&at, currencies);
    if (!is_digit(*at))
        return strcasecmp(at, "inf") == 0 || strcasecmp(at, "infinity") == 0;
    /* A range such as 10-19 is a category, and so is a code such as 4WD or 3+. */
    const char *after = at + strspn(at, "0123456789");
    if (*after == '-' && !after[1 + strspn(after + 1, "0123456789")] && after - at != 4)
        return false;
    const char *rest = at + strspn(at, "0123456789.,-/:'\")%");
    return !*rest || *rest == ' ' || rest - after > 1;
}

cell_kind kind_of_cell(const char *text) {
    double value;
    if (read_shown_number(text, '.', &value) || read_shown_number(text, ',', &value) ||
        resembles_number(text))
        return CELL_NUMBER;
    return means_missing(text) ? CELL_MISSING : CELL_WORD;
}

void name_number(double value, char name[NUMBER_NAME_SIZE]) {
    value += 0.0; /* −0 becomes 0 */
    snprintf(name, NUMBER_NAME_SIZE, "%.15g", value);
    if (strtod(name, nullptr) != value)
        snprintf(name, NUMBER_NAME_SIZE, "%.17g", value);
}
