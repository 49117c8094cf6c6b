/* An archive keeps the caller's named arrays and texts in one file with gdn's handles, so that
 * weights and their state cannot part. The file has the safetensors layout, a format version and a
 * checksum.
 *
 * Adding takes no snapshot: a save writes arrays and handles as they are at that moment, straight
 * from their memory. So fill an archive once, and save it at every checkpoint. Nothing in it may
 * change while it is being saved.
 *
 * A name is 1 to 128 bytes of UTF-8, and is used once. Those that start with "gdn_" or "__", or
 * contain ".gdn_", are reserved. A handle's name has no dot, and reserves all names that start with
 * it and a dot. */
#ifndef GDN_ARCHIVE_H
#define GDN_ARCHIVE_H

#include "early_stop.h"
#include "ensemble.h"
#include "noise_scale.h"
#include "path.h"
#include "solver.h"
#include "trainer.h"

typedef struct gdn_archive gdn_archive;

GDN_API gdn_status gdn_archive_create(gdn_context *context, gdn_archive **out);
GDN_API void gdn_archive_destroy(gdn_archive *archive);

/* Writes a temporary file beside `path`, syncs it and renames it, so a crash or a full disk leaves
 * the old file or the new one, whole. A symbolic link is followed, an old file's permissions are
 * kept, and a device such as /dev/null is written to, not replaced. */
GDN_API gdn_status gdn_archive_save(const gdn_archive *archive, const char *path);

/* Reads and checks a whole file. One that is cut, altered, or of a newer format fails with
 * GDN_E_FORMAT. Handles read from the archive are made in `context`. */
GDN_API gdn_status gdn_archive_load(gdn_context *context, const char *path, gdn_archive **out);

/* The same bytes in memory. Saving sets *size to their number, and writes them unless `buffer` is
 * NULL; it fails if they exceed `capacity`. */
GDN_API gdn_status gdn_archive_save_memory(const gdn_archive *archive, size_t capacity,
                                           void *buffer, size_t *size);
GDN_API gdn_status gdn_archive_load_memory(gdn_context *context, size_t size, const void *bytes,
                                           gdn_archive **out);

/* The name of item `index`, or NULL past the last. A loaded archive lists them sorted. */
GDN_API const char *gdn_archive_name(const gdn_archive *archive, size_t index);

/* What an item is: "array", "text", or a handle's noun, such as "optimizer". For an array also its
 * type, its number of values, and its columns if it is a matrix; otherwise these are 0. Any of the
 * four may be NULL. Strings from an archive last as long as it does. */
GDN_API gdn_status gdn_archive_describe(const gdn_archive *archive, const char *name,
                                        const char **kind, gdn_dtype *dtype, size_t *n,
                                        size_t *columns);

/* Arrays may also be of GDN_U8, GDN_I32, GDN_I64 or GDN_U64. They are borrowed until the archive is
 * destroyed. A matrix is row-major, and is read back as an array of rows × columns values. */
GDN_API gdn_status gdn_archive_add_array(gdn_archive *archive, const char *name, gdn_dtype dtype,
                                         size_t n, const void *values);
GDN_API gdn_status gdn_archive_add_matrix(gdn_archive *archive, const char *name, gdn_dtype dtype,
                                          size_t rows, size_t columns, const void *values);
GDN_API gdn_status gdn_archive_read_array(const gdn_archive *archive, const char *name,
                                          gdn_dtype dtype, size_t n, void *values);

/* A text is copied, and may be in any encoding. */
GDN_API gdn_status gdn_archive_add_text(gdn_archive *archive, const char *name, const char *text);
GDN_API gdn_status gdn_archive_read_text(const gdn_archive *archive, const char *name,
                                         const char **text);

/* The archive keeps an added handle alive. Each read makes a new handle, for the caller to destroy,
 * which goes on with the same bits as the saved one would have. */
GDN_API gdn_status gdn_archive_add_optimizer(gdn_archive *archive, const char *name,
                                             const gdn_optimizer *optimizer);
GDN_API gdn_status gdn_archive_read_optimizer(const gdn_archive *archive, const char *name,
                                              gdn_optimizer **out);

GDN_API gdn_status gdn_archive_add_solver(gdn_archive *archive, const char *name,
                                          const gdn_solver *solver);
GDN_API gdn_status gdn_archive_read_solver(const gdn_archive *archive, const char *name,
                                           gdn_solver **out);

GDN_API gdn_status gdn_archive_add_model(gdn_archive *archive, const char *name,
                                         const gdn_model *model);
GDN_API gdn_status gdn_archive_read_model(const gdn_archive *archive, const char *name,
                                          gdn_model **out);

GDN_API gdn_status gdn_archive_add_early_stop(gdn_archive *archive, const char *name,
                                              const gdn_early_stop *early_stop);
GDN_API gdn_status gdn_archive_read_early_stop(const gdn_archive *archive, const char *name,
                                               gdn_early_stop **out);

GDN_API gdn_status gdn_archive_add_path(gdn_archive *archive, const char *name,
                                        const gdn_path *path);
GDN_API gdn_status gdn_archive_read_path(const gdn_archive *archive, const char *name,
                                         gdn_path **out);

GDN_API gdn_status gdn_archive_add_noise_scale(gdn_archive *archive, const char *name,
                                               const gdn_noise_scale *noise_scale);
GDN_API gdn_status gdn_archive_read_noise_scale(const gdn_archive *archive, const char *name,
                                                gdn_noise_scale **out);

GDN_API gdn_status gdn_archive_add_ensemble(gdn_archive *archive, const char *name,
                                            const gdn_ensemble *ensemble);
GDN_API gdn_status gdn_archive_read_ensemble(const gdn_archive *archive, const char *name,
                                             gdn_ensemble **out);

/* A run is read onto the objectives that it ran on, as in gdn_trainer_load. */
GDN_API gdn_status gdn_archive_add_trainer(gdn_archive *archive, const char *name,
                                           const gdn_trainer *trainer);
GDN_API gdn_status gdn_archive_read_trainer(const gdn_archive *archive, const char *name,
                                            gdn_objective *objective, gdn_objective *validation,
                                            gdn_trainer **out);

#endif
