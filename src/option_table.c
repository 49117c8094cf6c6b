/* Every option of the command, in the order of --help. */
#include "arguments.h"

#include "console.h"

#define AT(field) offsetof(arguments, field)
#define HEADING(text, for_commands) {.commands = (for_commands), .help = (text)}

enum { LEARNERS = TRAIN | NOISE, READERS = LEARNERS | PREDICT, ALL = READERS | SHOW };

static const option options[] = {
    HEADING("Model", LEARNERS),
    {"model", AT(model), TAKES_SPEC, "SPEC", LEARNERS, true,
     "linear, logistic, \"mlp hidden=256,128\", \"autoencoder hidden=32\" or crf. With it, "
     "nothing is scaled or penalised unless asked"},
    {"load", AT(load), TAKES_INPUT, "FILE", NOISE, false, "a model that gdn train saved"},

    HEADING("Training", TRAIN),
    {"optimizer", AT(optimizer), TAKES_SPEC, "SPEC", TRAIN, true,
     "such as \"adam lr=3e-4\", \"sgd lr=0.1\", smd, lbfgs or cg"},
    {"regularizer", AT(regularizer), TAKES_SPEC, "SPEC", TRAIN, true,
     "such as \"l2 alpha=1e-4\" or \"max_norm radius=3\", or none. It may be repeated"},
    {"augment", AT(augment), TAKES_SPEC, "SPEC", TRAIN, true,
     "such as \"noise=0.1\", or for images \"shift=2 flip=horizontal\""},
    {"epochs", AT(epochs), TAKES_WHOLE, "N", TRAIN, true,
     "passes over the data; for lbfgs and cg, the most iterations"},
    {"batch", AT(batch), TAKES_WHOLE, "K|full|auto", TRAIN, true,
     "examples in a step; auto follows the noise scale", 1},
    {"order", AT(order), TAKES_WORD, "shuffle|sequential|replacement", TRAIN, true,
     "how batches are drawn (shuffle)"},
    {"trainer", AT(trainer), TAKES_SPEC, "SPEC", TRAIN, true,
     "the loop's finer settings, such as \"batch_max=4096\" or \"min_delta=1e-3\""},

    HEADING("Measuring", NOISE),
    {"batch", AT(batches), TAKES_TEXT, "K,K,...", NOISE, false,
     "the batch sizes to report, which may include full"},
    {"sample", AT(sample), TAKES_WHOLE, "N", NOISE, false,
     "estimate from this many examples, with standard errors", 4},
    {"replacement", AT(replacement), TAKES_NOTHING, nullptr, NOISE, false,
     "batches are drawn with replacement"},
    {"training", AT(training), TAKES_NOTHING, nullptr, NOISE, false, "measure with dropout on"},

    HEADING("Held-out data", LEARNERS),
    {"test", AT(test), TAKES_INPUT, "FILE", LEARNERS, false,
     "data for the test score, or for the generalisation gap"},
    {"test-labels", AT(test_labels), TAKES_INPUT, "FILE", LEARNERS, false, "its labels"},
    {"validation", AT(validation), TAKES_INPUT, "FILE", TRAIN, false,
     "data whose loss is checked after each epoch"},
    {"validation-labels", AT(validation_labels), TAKES_INPUT, "FILE", TRAIN, false, "its labels"},
    {"holdout", AT(holdout), TAKES_FRACTION, "SHARE", TRAIN, true,
     "validate on this share of DATA, such as 0.1, and train on the rest"},
    {"patience", AT(patience), TAKES_WHOLE, "N", TRAIN, true,
     "stop after N checks without gain, and keep the best weights", 1},
    {"folds", AT(folds), TAKES_WHOLE, "K", TRAIN, false,
     "cross-validate, and then train the best of the alternatives that | marks in specs, as in "
     "\"l2 alpha=1e-3|1e-2\" or \"logistic | mlp\"",
     2},
    {"bag", AT(bag), TAKES_WHOLE, "N", TRAIN, true,
     "average N models trained on resampled data, and give the out-of-bag error", 2},

    HEADING("Reading data", READERS),
    {"format", AT(format), TAKES_WORD, "idx|libsvm|csv|tsv|npy|crf", READERS, false,
     "overrides what the file's name suggests"},
    {"labels", AT(labels), TAKES_INPUT, "FILE", LEARNERS, false,
     "DATA's labels, as IDX, .npy, or text with a row on each line"},
    {"label", AT(label), TAKES_TEXT, "COLUMNS", LEARNERS, true,
     "what to predict, by name or by position from 1 (the last)"},
    {"task", AT(task), TAKES_WORD, "classes|numbers", LEARNERS, true,
     "what the labels are, if not what the model and their values suggest"},
    {"weight", AT(weight), TAKES_TEXT, "COLUMN", LEARNERS, true, "each example's weight"},
    {"ignore", AT(ignore), TAKES_TEXT, "COLUMNS", LEARNERS, true,
     "columns to leave out, such as id,name or 2-5"},
    {"categories", AT(categories), TAKES_TEXT, "COLUMNS", LEARNERS, true,
     "columns to one-hot encode, whatever they look like"},
    {"missing", AT(missing), TAKES_WORD, "drop|mean", READERS, true,
     "leave out rows that have an empty cell, or fill it in"},
    {"header", AT(header), TAKES_WORD, "yes|no", READERS, true,
     "whether a table's first row names its columns"},
    {"delimiter", AT(delimiter), TAKES_TEXT, "CHARACTER", READERS, true,
     "what parts a table's cells: a character, tab or space"},
    {"decimal", AT(decimal), TAKES_WORD, "point|comma", READERS, true, "a table's decimal mark"},
    {"skip", AT(skip), TAKES_WHOLE, "N", READERS, true, "lines to pass over above a table"},

    HEADING("Scaling", LEARNERS),
    {"dense", AT(dense), TAKES_NOTHING, nullptr, LEARNERS, true,
     "store sparse rows in full, so that they can be centred or augmented"},
    {"standardize", AT(standardize), TAKES_NOTHING, nullptr, LEARNERS, true,
     "give columns mean 0 and variance 1; sparse ones are only divided by their largest value"},
    {"standardize-targets", AT(standardize_targets), TAKES_NOTHING, nullptr, LEARNERS, true,
     "the same for a regression's targets; predictions and mse keep the file's units"},
    {"no-standardize", AT(no_standardize), TAKES_NOTHING, nullptr, TRAIN, true,
     "scale nothing, even with no --model"},

    HEADING("Running", READERS),
    {"dtype", AT(dtype), TAKES_WORD, "f32|f64", LEARNERS, true,
     "the precision (f32, or f64 if a column needs its digits)"},
    {"threads", AT(threads), TAKES_WHOLE, "T|auto", READERS, false, "threads to work on (1)", 1},
    {"seed", AT(seed), TAKES_WHOLE, "S", LEARNERS, true, "decides every random draw (1)"},

    HEADING("Output", ALL),
    {"out", AT(out), TAKES_OUTPUT, "FILE", TRAIN, false, "save the model"},
    {"checkpoint", AT(checkpoint), TAKES_OUTPUT, "FILE", TRAIN, false,
     "save the whole run as it goes, at its end, and on Ctrl-C"},
    {"resume", AT(resume), TAKES_INPUT, "FILE", TRAIN, false,
     "go on from a checkpoint, with its settings; --epochs may extend it"},
    {"noise", AT(noise), TAKES_NOTHING, nullptr, TRAIN, false, "report the running noise scale"},
    {"xi-every", AT(xi_every), TAKES_WHOLE, "M", TRAIN, false,
     "report ξ from one step in M, at two passes over the data each", 1},
    {"plot", AT(plot), TAKES_OUTPUT, "FILE", LEARNERS, false, "draw a .svg or .png, by gnuplot"},
    {"probabilities", AT(probabilities), TAKES_NOTHING, nullptr, PREDICT, false,
     "add a column for each class"},
    {"top", AT(top), TAKES_WHOLE, "N", SHOW, false, "how many weights to list (20)"},
    {"json", AT(json), TAKES_NOTHING, nullptr, ALL, false, "print one JSON object a line"},
    {"quiet", AT(quiet), TAKES_NOTHING, nullptr, TRAIN, false,
     "print only the result, with no epochs or progress bar"},
};

const option *option_at(size_t index) {
    return index < COUNT(options) ? &options[index] : nullptr;
}
