/* Cuts delimited text into records of cells. */
#ifndef GDN_READ_RECORDS_H
#define GDN_READ_RECORDS_H

#include "read/source.h"

#include <csv.h>

typedef struct {
    source *source;
    char delimiter; /* a space stands for any run of spaces and tabs */

    /* The latest record. Its cells have no quotes or blanks round them. */
    char **cells;
    size_t count, line;
    const char *fault; /* what is wrong with it, or NULL */

    struct csv_parser parser;
    buffer pointers, unquoted;
    bool complete;
} records;

void records_open(records *self, source *from, char delimiter);
void records_close(records *self);

/* False at the end of the text, or if this or the source has a fault. */
bool records_next(records *self);

#endif
