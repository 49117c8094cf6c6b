/* Chunk scores (Tjong Kim Sang and Buchholz 2000):
 *
 *     precision = right / predicted
 *     recall    = right / actual
 *     F1        = 2 right / (predicted + actual)
 */
#include "model/model.h"
#include "model/schema.h"

#include <gdn/chunks.h>

#include <string.h>

typedef struct {
    const char *type; /* NULL outside chunks */
    bool joins_previous, admits_next;
} tag;

typedef struct {
    size_t right, predicted, actual;
} chunk_counts;

static gdn_status parse_tag(const char *name, tag *out) {
    if (strcmp(name, "O") == 0) {
        *out = (tag){};
        return GDN_OK;
    }
    const char mark = name[0];
    if (mark == '\0' || !strchr("BIES", mark) || (name[1] != '\0' && name[1] != '-'))
        return GDN_FAIL(GDN_E_UNDEFINED,
                        "the label '%.64s' marks no chunk: it is not O, B-type, I-type, E-type or "
                        "S-type",
                        name);
    *out = (tag){name + 1, mark == 'I' || mark == 'E', mark == 'B' || mark == 'I'};
    return GDN_OK;
}

/* Fills tags[−1] too, with a type that no name has, since those are empty or begin with a dash. */
static gdn_status parse_tags(const gdn_model *model, const char *const *names, tag *tags) {
    const gdn_names *known = model->schema ? &model->schema->lists[GDN_NAMES_LABELS] : nullptr;
    if (!names && (!known || known->count != model->classes))
        return GDN_FAIL(GDN_E_UNDEFINED,
                        "the model's labels have no names, so they mark no chunks");
    tags[-1] = (tag){"unknown", true, true};
    for (size_t c = 0; c < model->classes; c++) {
        if (names && !names[c])
            return GDN_FAIL(GDN_E_ARGUMENT, "names[%zu] is NULL", c);
        GDN_TRY(parse_tag(names ? names[c] : gdn_names_at(known, c), &tags[c]));
    }
    return GDN_OK;
}

static bool same_type(tag a, tag b) {
    return a.type && b.type && strcmp(a.type, b.type) == 0;
}

static bool continues(const tag *tags, const int32_t *labels, size_t t) {
    return t > 0 && tags[labels[t - 1]].admits_next && tags[labels[t]].joins_previous &&
           same_type(tags[labels[t - 1]], tags[labels[t]]);
}

static void count_chunks(const tag *tags, size_t tokens, const int32_t *truth,
                         const int32_t *predicted, chunk_counts *counts) {
    bool agreeing = false; /* both are in a chunk of the same type and beginning */
    for (size_t t = 0; t < tokens; t++) {
        const bool truth_continues = continues(tags, truth, t);
        const bool predicted_continues = continues(tags, predicted, t);
        counts->actual += !truth_continues && tags[truth[t]].type;
        counts->predicted += !predicted_continues && tags[predicted[t]].type;
        if (!truth_continues && !predicted_continues) {
            counts->right += agreeing;
            agreeing = same_type(tags[truth[t]], tags[predicted[t]]);
        } else {
            agreeing = agreeing && truth_continues && predicted_continues;
        }
    }
    counts->right += agreeing;
}

static gdn_status count_all(gdn_handle *scratch, const gdn_model *model, const gdn_dataset *data,
                            const char *const *names, chunk_counts *counts) {
    tag *tags;
    int32_t *predicted;
    GDN_OWN(scratch, tags, model->classes + 1, sizeof *tags);
    GDN_OWN(scratch, predicted, data->rows, sizeof *predicted);
    GDN_TRY(parse_tags(model, names, tags + 1));
    GDN_TRY(gdn_model_classify(model, data, data->rows, predicted));
    for (size_t s = 0; s < data->examples; s++) {
        const size_t first = (size_t)data->starts[s];
        count_chunks(tags + 1, (size_t)data->starts[s + 1] - first, data->labels + first,
                     predicted + first, counts);
    }
    return GDN_OK;
}

static void write_share(size_t part, size_t whole, double *out) {
    if (out)
        *out = part ? (double)part / (double)whole : 0;
}

gdn_status gdn_model_score_chunks(const gdn_model *model, const gdn_dataset *data, size_t classes,
                                  const char *const *names, double *precision, double *recall,
                                  double *f1) {
    GDN_NEED(model);
    GDN_NEED(data);
    if (!model->classes || !data->starts)
        return GDN_FAIL(GDN_E_ARGUMENT, "chunks need a classifier and a dataset of sequences");
    if (names && classes != model->classes)
        return GDN_FAIL(GDN_E_ARGUMENT, "the model has %zu classes, but there are %zu names",
                        model->classes, classes);
    GDN_TRY(gdn_model_check_outputs(model, data));
    gdn_handle *scratch = gdn_scratch_create(model->handle.context);
    chunk_counts counts = {};
    const gdn_status status =
        scratch ? count_all(scratch, model, data, names, &counts) : GDN_E_MEMORY;
    gdn_release(scratch);
    GDN_TRY(status);
    write_share(counts.right, counts.predicted, precision);
    write_share(counts.right, counts.actual, recall);
    write_share(2 * counts.right, counts.predicted + counts.actual, f1);
    return GDN_OK;
}
