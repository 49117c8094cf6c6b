/* Running the built command as a user would, in a folder of the test's own. */
#ifndef GDN_TESTS_COMMAND_H
#define GDN_TESTS_COMMAND_H

#include "support/support.h"

#include <jansson.h>
#include <stdio.h>
#include <sys/types.h>

typedef struct {
    int status; /* the exit status, or minus the signal that killed it */
    const char *out, *err;
} outcome;

/* The words are split at spaces, except within "quotes". <FILE and >FILE redirect. */
[[gnu::format(printf, 1, 2)]] outcome gdn(const char *format, ...);
pid_t start_gdn(const char *words);
outcome wait_for_gdn(pid_t child);

/* Runs it with --json, which must succeed, and returns the last line. */
[[gnu::format(printf, 1, 2)]] json_t *result_of(const char *format, ...);

/* An array of the objects that a text's lines must be. It lasts until the test ends. */
json_t *json_lines(const char *text);
double number_in(const json_t *object, const char *key);
const char *text_in(const json_t *object, const char *key);

#define SAYS(text, words) REQUIRE(strstr(text, words), "'%.900s' lacks '%s'", text, words)
#define IS(text, expected) REQUIRE(!strcmp(text, expected), "'%.900s' is not '%s'", text, expected)

/* The command exits with this status, and its messages hold the text. */
void refuses(int status, const char *text, const char *words);

void write_file(const char *name, const char *text);
const char *read_file(const char *name, size_t *size);
bool file_exists(const char *name);
bool same_files(const char *one, const char *other);

/* Tables with the columns small (about 0.01), large (about 5000), noise, and y. For y, a line gives
 * 300 + 2000 small + 0.01 large, with errors of variance 1; a wall gives "left" or "right" of a
 * plane; a ring gives "in" or "out" of a circle. */
typedef enum { LINE, WALL, RING } table_shape;
void write_table(const char *name, table_shape shape, size_t rows, uint64_t seed);

/* LIBSVM rows of 10 words in 500, labelled by whether most of them are odd. */
void write_words(const char *name, size_t rows, uint64_t seed);

/* CRFsuite sequences of "the [big] dog runs", chunked. */
void write_sentences(const char *name, size_t count, uint64_t seed);

/* 6×6 IDX images of a bright row or column, and their labels. */
void write_images(const char *name, const char *labels_name, size_t count, uint64_t seed);

#endif
