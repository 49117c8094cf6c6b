/* Reading data as the arguments say. */
#ifndef GDN_COMMAND_INPUT_H
#define GDN_COMMAND_INPUT_H

#include "arguments.h"
#include "read/read.h"

gdn_context *input_context(const arguments *given);

/* Reads DATA for a new model. With no --dtype, it sets f64 if the values need that. */
void input_read(arguments *given, gdn_context *context, data_file *data);

/* Applies --dense, --standardize and --standardize-targets to it. */
void input_scale(const arguments *given, data_file *data);

/* Reads a file as the model's training data was read. Without `labelled`, it needs no labels. */
void input_read_like(const arguments *given, const char *path, const char *labels_path,
                     bool labelled, const gdn_model *model, gdn_context *context, data_file *data);

/* Examples are rows, or for a CRF sequences. */
size_t input_examples(const data_file *data);

/* The values stored: all of a dense matrix, or the entries of a sparse one. */
size_t input_values(const data_file *data);

/* Such as "569 rows, 30 inputs, 2 classes in 'diagnosis'". */
const char *input_describe(const data_file *data);

/* A hash of all that training sees. */
uint64_t input_fingerprint(const data_file *data);

#endif
