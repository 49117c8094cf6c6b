/* What can be known about the files on the command line before any work is done. */
#ifndef GDN_COMMAND_FILES_H
#define GDN_COMMAND_FILES_H

#include "arguments.h"

/* Dies unless every output can be written, and is neither an input nor another output. Only a
 * checkpoint may replace the one that it resumes. */
void check_files(const arguments *given);

#endif
