/* The command line. One table of options drives parsing, --help, and what saved files record. */
#ifndef GDN_COMMAND_ARGUMENTS_H
#define GDN_COMMAND_ARGUMENTS_H

#include <stddef.h>

/* Each value is checked text, or NULL if it was not given. */
typedef struct {
    const char *data, *load;
    const char *labels, *test, *test_labels, *validation, *validation_labels;
    const char *format, *task, *label, *weight, *ignore, *categories, *missing;
    const char *header, *delimiter, *decimal, *skip;
    const char *dense, *standardize, *standardize_targets, *no_standardize;
    const char *model, *optimizer, *augment, *trainer;
    const char *regularizer; /* all of them, with REGULARIZER_SEPARATOR between */
    const char *epochs, *batch, *order, *holdout, *patience, *folds, *bag;
    const char *noise, *xi_every, *batches, *sample, *replacement, *training;
    const char *dtype, *threads, *seed;
    const char *out, *checkpoint, *resume, *plot, *json, *quiet, *probabilities, *top;
} arguments;

#define REGULARIZER_SEPARATOR "; "
#define FLAG_SET "yes"

enum { TRAIN = 1, NOISE = 2, PREDICT = 4, SHOW = 8 };

typedef struct {
    const char *name;
    unsigned bit;
    const char *operands, *summary, *examples;
    int (*run)(arguments *given);
} command;

typedef enum {
    TAKES_NOTHING,
    TAKES_TEXT,
    TAKES_SPEC,
    TAKES_INPUT,    /* the name of a file to read */
    TAKES_OUTPUT,   /* the name of a file to write */
    TAKES_WORD,     /* one of those that the placeholder lists */
    TAKES_WHOLE,    /* a whole number from `least` up, or a word that the placeholder lists */
    TAKES_FRACTION, /* between 0 and 1 */
} option_type;

typedef struct {
    const char *name; /* NULL makes this a heading in --help */
    size_t offset;
    option_type type;
    const char *placeholder;
    unsigned commands;
    bool shapes_run; /* it decides the trained weights, and so is saved with them */
    const char *help;
    size_t least;
} option;

/* NULL past the last. */
const option *option_at(size_t index);
const char *option_get(const arguments *values, const option *which);

/* Checks the text, and sets the option to it. */
void option_set(arguments *values, const option *which, const char *text);

/* Returns false if the words ask for help. */
bool arguments_parse(const command *which, int count, char **words, arguments *values);

/* The options that shape a run, as a shell would take them, leaving out those that `known`, unless
 * NULL, has the same. */
const char *arguments_spell(const arguments *values, const arguments *known);

/* --seed, or its default. */
const char *seed_of(const arguments *values);

/* Whether the text is all digits, and a number that a double holds exactly. */
bool is_whole(const char *text);

/* The number in a checked value, or `otherwise` if it is NULL. */
size_t whole_or(const char *text, size_t otherwise);

#endif
