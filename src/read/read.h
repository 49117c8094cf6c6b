/* Reads a data file into a dataset and a schema. Nothing here prints: errors and notes come back as
 * text, in which the options are spelled as the command spells them. */
#ifndef GDN_READ_H
#define GDN_READ_H

#include <gdn/schema.h>

/* In the order of the schema's "format" option. */
typedef enum {
    FORMAT_NONE,
    FORMAT_IDX,
    FORMAT_LIBSVM,
    FORMAT_CSV,
    FORMAT_TSV,
    FORMAT_NPY,
    FORMAT_CRF
} data_format;

typedef enum {
    TASK_INFER,   /* classes or targets, as the schema or else the labels suggest */
    TASK_CLASSES, /* labels are classes */
    TASK_TARGETS, /* labels are numbers to predict */
    TASK_NONE     /* none are needed, and a table has none unless `label` or the schema says */
} data_task;

/* All zero gives the defaults. Texts are as the user typed them, and are checked here. A list of
 * columns has commas between names, positions from 1, or ranges such as 2-5. */
typedef struct {
    const char *format;      /* --format idx|libsvm|csv|tsv|npy|crf */
    const char *labels_path; /* --labels FILE: IDX, .npy, or text with a row on each line */
    const char *label;       /* --label COLUMNS: several are a regression's targets */
    const char *weight;      /* --weight COLUMN: each example's weight */
    const char *ignore;      /* --ignore COLUMNS */
    const char *categories;  /* --categories COLUMNS: categories, whatever they look like */
    const char *missing;     /* --missing drop|mean */
    const char *header;      /* --header yes|no */
    const char *delimiter;   /* --delimiter CHARACTER|tab|space */
    const char *decimal;     /* --decimal point|comma */
    size_t skip;             /* --skip N: lines above a table */
    data_task task;
    gdn_dtype dtype; /* 0 is GDN_F32 */
    gdn_context *context;

    /* For a test file or prediction: the training data's. Columns are matched to it by name, and
     * labels, categories and scaling follow it. It must outlive the data. */
    const gdn_schema *schema;
} read_options;

enum { MESSAGE_SIZE = 640, MOST_NOTES = 12 };

/* Each message is one line that begins with the file's name. Text from the file is cut short and
 * has no control characters, but need not be valid UTF-8; nor need the names in a schema. */
typedef struct {
    char error[MESSAGE_SIZE];
    char notes[MOST_NOTES][MESSAGE_SIZE];
    size_t note_count;
} read_report;

typedef struct {
    gdn_dataset *dataset; /* a view of the arrays below, marked as encoded */
    gdn_schema *schema;   /* for gdn_model_set_schema; NULL if the options gave one */
    read_report report;

    const char *name; /* the path as it was given, or "standard input" */
    data_format format;
    data_task task; /* never TASK_INFER */
    gdn_context *context;
    gdn_dtype dtype;
    size_t rows, inputs;
    size_t classes, outputs;        /* one or both are 0 */
    size_t height, width, channels; /* 0 unless rows are images */

    void *x;          /* rows × inputs; if sparse, the entries' values, or NULL if all are 1 */
    int64_t *offsets; /* NULL unless sparse */
    int32_t *indices;
    int32_t *labels; /* −1 for one that training did not have */
    void *targets;
    void *weights;
    int64_t *starts; /* NULL unless rows are the tokens of sequences */
    size_t sequences;

    size_t *dropped; /* the file's rows, from 0 and rising, that --missing left out */
    size_t dropped_count;
} data_file;

/* Each call that returns false has set data->report.error. Call data_free either way. */

/* `path` may be "-" for standard input. */
bool data_read(const char *path, const read_options *options, data_file *data);
void data_free(data_file *data);

/* Whether columns differ so in size, or lie so far from 0, that descent would be slow on them. */
bool data_looks_unscaled(const data_file *data);

/* Whether float32 has rounded away much of what sets a column's values apart, as in timestamps. */
bool data_needs_doubles(const data_file *data);

/* These replace data->dataset, so call them before using it. The first two are for training data,
 * once each, before its schema goes to a model or is used to read another file.
 *
 * Columns of numbers get mean 0 and variance 1, and categories stay 0 or 1. Sparse columns are only
 * divided by their largest magnitude, so that they stay sparse. */
bool data_standardize(data_file *data);

/* The same for a regression's targets; otherwise it does nothing. Predictions then need
 * gdn_schema_unscale_targets, and a file read with this schema has its targets scaled too. */
bool data_standardize_targets(data_file *data);

/* Stores sparse rows in full. Dense data is left as it is. */
bool data_make_dense(data_file *data);

/* A word for the format, as --format takes it. */
const char *format_name(data_format format);

#endif
