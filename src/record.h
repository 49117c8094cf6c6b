/* A record is one result, as a JSON object. It is printed as such, or laid out for people. */
#ifndef GDN_COMMAND_RECORD_H
#define GDN_COMMAND_RECORD_H

#include <jansson.h>

json_t *record_create();

/* Each takes over `value`. Keys and texts may be any bytes: those that are not UTF-8 are read as
 * Latin-1. A number that is not finite, and a NULL text, become null. */
void record_set(json_t *record, const char *key, json_t *value);
void record_append(json_t *record, const char *key, json_t *value);
json_t *record_real(double value);
json_t *record_string(const char *text);

/* These leave the key out if the value is NaN or NULL, which stands for "does not apply". */
void record_number(json_t *record, const char *key, double value);
void record_count(json_t *record, const char *key, double value);
void record_text(json_t *record, const char *key, const char *text);

/* One line of ASCII. */
void record_print(const json_t *record);

/* A line for each key: its words, and its value. */
void record_print_list(json_t *record);

/* A row of a table. The first has the keys above it. */
void record_print_row(json_t *record, bool first);

#endif
