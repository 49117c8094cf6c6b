/* Files on disk. A message gives the cause, and leaves naming the file to the caller. */
#ifndef GDN_STORE_FILE_H
#define GDN_STORE_FILE_H

#include "store/format.h"

/* Puts the bytes at `path`, so that whatever happens it holds all of them or what it held. */
gdn_status gdn_file_replace(const char *path, const gdn_encoding *encoding);

/* Reads a saved file into memory that `owner` owns. Another kind of file is refused by its first
 * bytes, before anything is allocated. */
gdn_status gdn_file_read(void *owner, const char *path, char **bytes, size_t *size);

#endif
