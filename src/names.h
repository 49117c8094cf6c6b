/* What a model's inputs and outputs are called. */
#ifndef GDN_COMMAND_NAMES_H
#define GDN_COMMAND_NAMES_H

#include <gdn/model.h>

/* A column's name or number, "column=category", or "pixel row,column". */
const char *input_name(const gdn_model *model, size_t input);

/* A class's label or a target's name. An autoencoder's outputs are named as its inputs are. */
const char *output_name(const gdn_model *model, size_t output);

#endif
