/* The subcommands. Each returns the exit status. */
#ifndef GDN_COMMAND_COMMANDS_H
#define GDN_COMMAND_COMMANDS_H

#include "arguments.h"

int train_command(arguments *given);
int noise_command(arguments *given);
int predict_command(arguments *given);
int show_command(arguments *given);

void help_overview(size_t count, const command *commands);
void help_command(const command *which);

/* What the specs of a noun may say: for one kind, or with `kind` NULL for all. */
void help_specs(const char *noun, const char *kind);

#endif
