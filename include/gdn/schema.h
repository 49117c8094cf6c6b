/* A schema says how raw data becomes a model's input, and what the model's outputs are called. It
 * is saved with the model, so prediction sees data as training did.
 *
 * Raw data has columns: a table's columns, a sparse file's indices, or a CRF's attributes. A column
 * of numbers is one input of the model. A column of categories is one input for each category, 1
 * for the row's own and 0 for the rest. Input i is then (value / unit − centre[i]) / scale[i].
 *
 *     const gdn_schema *schema = gdn_model_schema(model);
 *     double numbers[3] = {39, 0, 52000}, y[2];
 *     const char *texts[3] = {NULL, "nurse", NULL};
 *     gdn_model_predict_raw(model, 3, numbers, texts, 2, y);
 *     puts(gdn_schema_name(schema, GDN_NAMES_LABELS, y[1] > y[0]));
 *
 * A model whose schema has a centre or a scale refuses gdn_model_predict_row, and any dataset that
 * is not marked as encoded, since raw values would give wrong answers that look right.
 *
 * A schema cannot change while a model holds it. Calls on a const schema may run at once. */
#ifndef GDN_SCHEMA_H
#define GDN_SCHEMA_H

#include "model.h"

typedef struct gdn_schema gdn_schema;

/* Spec: "columns=784" for columns of numbers that have no names; "unit=255"; and notes on the
 * training file for whoever reads the next one, such as "index_base=1" or "height=28 width=28". */
GDN_API gdn_status gdn_schema_create(gdn_context *context, const char *spec, gdn_schema **out);
GDN_API void gdn_schema_destroy(gdn_schema *schema);

/* Keys: the spec's; columns, labels, targets, fields (the lengths of the lists); inputs; and
 * centre, scale, fill, target_centre, target_scale (1 if that array has been written). */
GDN_API gdn_status gdn_schema_get(const gdn_schema *schema, const char *key, double *value);

/* Lists of distinct names, each numbered from 0 in the order added. */
enum {
    GDN_NAMES_COLUMNS = 0,
    GDN_NAMES_LABELS = 1,  /* the classes */
    GDN_NAMES_TARGETS = 2, /* what a regression predicts, or the column that held the classes */
    GDN_NAMES_FIELDS = 3   /* all that the training table had, ignored columns too, in its order */
};

/* Adds a copy of `name` unless the list has it. *index, unless NULL, is its number either way. */
GDN_API gdn_status gdn_schema_add(gdn_schema *schema, int32_t list, const char *name,
                                  int32_t *index);

/* Makes the latest column one of categories, and adds one to it unless it has it. */
GDN_API gdn_status gdn_schema_add_category(gdn_schema *schema, const char *name);

/* A name's number, or −1. For a CRF, an attribute's number in GDN_NAMES_COLUMNS is its index in a
 * CSR dataset; leave out attributes that have none. */
GDN_API int32_t gdn_schema_find(const gdn_schema *schema, int32_t list, const char *name);

/* The name with that number, or NULL. Names last until the schema is changed or destroyed. */
GDN_API const char *gdn_schema_name(const gdn_schema *schema, int32_t list, size_t index);

/* The input for a column's category, or with `category` NULL for a column of numbers; else −1. */
GDN_API int32_t gdn_schema_find_input(const gdn_schema *schema, size_t column,
                                      const char *category);

/* The column that an input comes from, and its category or NULL. Either output may be NULL. */
GDN_API gdn_status gdn_schema_input(const gdn_schema *schema, size_t input, size_t *column,
                                    const char **category);

/* Arrays by name, copied. With a value for each input: "centre", "scale", and "fill", which stands
 * in for a missing value before scaling. With one for each target: "target_centre" and
 * "target_scale". Values are finite and scales positive. Add the columns or targets first. Reading
 * an array that was never written is GDN_E_UNDEFINED. */
GDN_API gdn_status gdn_schema_write(gdn_schema *schema, const char *name, size_t n,
                                    const double *values);
GDN_API gdn_status gdn_schema_read(const gdn_schema *schema, const char *name, size_t n,
                                   double *values);

/* Turns one raw row into inputs. Column c is numbers[c], or texts[c] if it has categories; an array
 * that no column needs may be NULL. An unknown category sets none of its column's inputs. NaN and
 * NULL are missing values, which take their fill, or fail if there is none. */
GDN_API gdn_status gdn_schema_encode(const gdn_schema *schema, size_t columns,
                                     const double *numbers, const char *const *texts,
                                     gdn_dtype dtype, size_t inputs, void *x);

/* Only scales, in place: rows × inputs values, or the n values of a CSR matrix with their indices.
 * Sparse values cannot be centred, so that fails if the schema has a centre. */
GDN_API gdn_status gdn_schema_scale(const gdn_schema *schema, gdn_dtype dtype, size_t rows,
                                    size_t inputs, void *x);
GDN_API gdn_status gdn_schema_scale_sparse(const gdn_schema *schema, gdn_dtype dtype, size_t n,
                                           const int32_t *indices, void *values);

/* In place, y ← (y − target_centre) / target_scale for training, and back for predictions. */
GDN_API gdn_status gdn_schema_scale_targets(const gdn_schema *schema, gdn_dtype dtype, size_t rows,
                                            size_t targets, void *y);
GDN_API gdn_status gdn_schema_unscale_targets(const gdn_schema *schema, gdn_dtype dtype,
                                              size_t rows, size_t targets, void *y);

/* States that a dataset's values have been through the schema of the model that will see them. */
GDN_API gdn_status gdn_dataset_mark_encoded(gdn_dataset *dataset);

/* Attaches a schema, which must have the model's inputs, and its classes or targets if it names
 * any. The model keeps it alive. NULL detaches. */
GDN_API gdn_status gdn_model_set_schema(gdn_model *model, const gdn_schema *schema);

/* The model's schema, or NULL. It lasts while the model holds it. */
GDN_API const gdn_schema *gdn_model_schema(const gdn_model *model);

/* Encodes one raw row, predicts, and unscales any targets, with no allocation after the first call.
 * Without a schema, the numbers are the inputs. */
GDN_API gdn_status gdn_model_predict_raw(gdn_model *model, size_t columns, const double *numbers,
                                         const char *const *texts, size_t outputs, double *y);

#endif
