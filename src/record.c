#include "record.h"

#include "console.h"

#include <math.h>
#include <string.h>

enum { NARROWEST_COLUMN = 10, CELL_SIZE = 32 };

static void check(bool succeeded) {
    if (!succeeded)
        die("out of memory");
}

json_t *record_create() {
    json_t *record = json_object();
    check(record);
    return record;
}

json_t *record_string(const char *text) {
    if (!text)
        return json_null();
    char *valid = allocate(2 * strlen(text) + 1, 1), *next = valid;
    while (*text) {
        uint32_t code;
        const size_t length = decode_character(text, &code);
        if (length) {
            next = mempcpy(next, text, length);
        } else {
            *next++ = (char)(0xc0 | (unsigned char)*text >> 6);
            *next++ = (char)(0x80 | (*text & 0x3f));
        }
        text += length ? length : 1;
    }
    json_t *string = json_string(valid);
    free(valid);
    check(string);
    return string;
}

json_t *record_real(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

void record_set(json_t *record, const char *key, json_t *value) {
    json_t *name = record_string(key);
    check(json_object_set_new(record, json_string_value(name), value) == 0);
    json_decref(name);
}

void record_append(json_t *record, const char *key, json_t *value) {
    if (!json_object_get(record, key))
        record_set(record, key, json_array());
    check(json_array_append_new(json_object_get(record, key), value) == 0);
}

void record_number(json_t *record, const char *key, double value) {
    if (!isnan(value))
        record_set(record, key, record_real(value));
}

void record_count(json_t *record, const char *key, double value) {
    if (!isnan(value))
        record_set(record, key, json_integer((json_int_t)value));
}

void record_text(json_t *record, const char *key, const char *text) {
    if (text)
        record_set(record, key, record_string(text));
}

void record_print(const json_t *record) {
    clear_status_line();
    if (json_dumpf(record, stdout, JSON_ENSURE_ASCII) != 0) {
        flush_output();
        check(false);
    }
    putchar('\n');
}

static const char *in_words(const char *key) {
    char *words = formatted("%s", key);
    for (char *next = words; (next = strchr(next, '_'));)
        *next = ' ';
    return words;
}

static const char *cell_text(const char *key, const json_t *value, int digits,
                             char buffer[CELL_SIZE]) {
    if (json_is_string(value))
        return printable(json_string_value(value));
    if (json_is_boolean(value))
        return json_is_true(value) ? "yes" : "no";
    if (!json_is_number(value))
        return "-";
    const double number = json_number_value(value);
    if (json_is_integer(value))
        snprintf(buffer, CELL_SIZE, "%.0f", number);
    else if (strstr(key, "seconds"))
        snprintf(buffer, CELL_SIZE, "%.3f", number);
    else if (strstr(key, "accuracy") || strstr(key, "_f1"))
        snprintf(buffer, CELL_SIZE, "%.4f", number);
    else
        snprintf(buffer, CELL_SIZE, "%#.*g", digits, number);
    const size_t length = strlen(buffer);
    if (buffer[length - 1] == '.')
        buffer[length - 1] = '\0';
    return buffer;
}

void record_print_list(json_t *record) {
    const char *key;
    json_t *value;
    char buffer[CELL_SIZE];
    clear_status_line();
    json_object_foreach(record, key, value) {
        if (!json_is_object(value) && !json_is_array(value))
            printf("%-20s %s\n", in_words(key), cell_text(key, value, 8, buffer));
    }
}

/* Numbers stand to the right of their columns, and text to the left. */
static void print_cells(json_t *record, bool heading) {
    const char *key;
    json_t *value;
    char buffer[CELL_SIZE];
    size_t left = json_object_size(record);
    json_object_foreach(record, key, value) {
        const int width = (int)fmax((double)strlen(key), NARROWEST_COLUMN);
        left--;
        const int text_width = left ? -width : 0; /* the last cell needs no padding */
        printf("%*s%s", json_is_string(value) ? text_width : width,
               heading ? in_words(key) : cell_text(key, value, 5, buffer), left ? "  " : "\n");
    }
}

void record_print_row(json_t *record, bool first) {
    clear_status_line();
    if (first)
        print_cells(record, true);
    print_cells(record, false);
}
