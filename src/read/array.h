/* The body of an IDX or .npy file: numbers of one type, with the rows along the first axis. */
#ifndef GDN_READ_ARRAY_H
#define GDN_READ_ARRAY_H

#include "read/reader.h"

enum { MOST_AXES = 8 };

typedef struct {
    char kind; /* as NumPy has it: 'u', 'i' or 'f' */
    size_t element_size;
    bool big_endian;
    bool fortran_order; /* the first axis changes fastest */
    size_t axes, shape[MOST_AXES];
} array_header;

bool read_array(reader *self, const array_header *header);

/* Fails for a class or category that may have been rounded into another as its array was read. */
bool check_code(reader *self, double code);

#endif
