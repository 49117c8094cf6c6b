#include "support/support.h"

#include "model/model.h"

#include <gdn/chunks.h>
#include <gdn/schema.h>

/* Tokens are written one letter each, with ? for an unknown label and | between sequences. */
static const char letters[] = "oNnVvES";
static const char *const names[] = {"O", "B-NP", "I-NP", "B-VP", "I-VP", "E-NP", "S-NP"};
enum { LABELS = COUNT(names), MOST = 16 };

typedef struct {
    int64_t offsets[MOST], starts[MOST];
    int32_t predicted[MOST], truth[MOST];
    gdn_dataset *data;
    gdn_model *model;
} tagging;

/* A token's one attribute is its predicted label, and the model repeats it. */
static tagging *new_tagging(const char *truth, const char *predicted) {
    tagging *t = memset(new_bytes(sizeof *t), 0, sizeof *t);
    size_t rows = 0, sequences = 1;
    for (size_t i = 0; truth[i]; i++) {
        if (truth[i] == '|') {
            t->starts[sequences++] = (int64_t)rows;
            continue;
        }
        t->truth[rows] = truth[i] == '?' ? -1 : (int32_t)(strchr(letters, truth[i]) - letters);
        t->predicted[rows++] = (int32_t)(strchr(letters, predicted[i]) - letters);
        t->offsets[rows] = t->starts[sequences] = (int64_t)rows;
    }
    OK(gdn_dataset_create_csr(nullptr, GDN_F64, rows, LABELS, t->offsets, t->predicted, nullptr,
                              &t->data));
    OK(gdn_dataset_set_labels(t->data, LABELS, rows, t->truth));
    OK(gdn_dataset_set_sequences(t->data, sequences, t->starts));
    OK(gdn_model_create(nullptr, "crf", t->data, &t->model));
    void *w;
    OK(gdn_model_weights(t->model, GDN_F64, 2 * LABELS * LABELS, &w));
    for (size_t j = 0; j < LABELS; j++)
        put(GDN_F64, w, j * LABELS + j, 1);
    return t;
}

static void free_tagging(const tagging *t) {
    gdn_model_destroy(t->model);
    gdn_dataset_destroy(t->data);
}

static const struct {
    const char *truth, *predicted;
    double precision, recall;
} cases[] = {
    {"NnoVv", "NnoVv", 1, 1},
    {"NnnV", "NnoV", 0.5, 0.5},       /* ends early */
    {"NnoV", "NnnV", 0.5, 0.5},       /* ends late */
    {"oNn", "Nnn", 0, 0},             /* begins early */
    {"NnV", "VvV", 0.5, 0.5},         /* the wrong type */
    {"NnNnV", "NnnnV", 0.5, 1.0 / 3}, /* two run together */
    {"oNnVv", "onnvv", 1, 1},         /* an I- begins a chunk after O, or after another type */
    {"Nn|Nn", "Nn|nn", 1, 1},         /* and at the start of a sequence */
    {"NnNNn", "NESnE", 1, 1},
    {"N??V", "NooV", 1, 2.0 / 3},
    {"N??V", "NVvV", 2.0 / 3, 2.0 / 3},
    {"ooo", "ooo", 0, 0},
};

LOOP_TEST(a_chunk_is_right_if_its_type_and_both_ends_are, COUNT(cases)) {
    const tagging *t = new_tagging(cases[_i].truth, cases[_i].predicted);
    double precision, recall, f1;
    OK(gdn_model_score_chunks(t->model, t->data, LABELS, names, &precision, &recall, &f1));
    NEAR(precision, cases[_i].precision, 1e-15);
    NEAR(recall, cases[_i].recall, 1e-15);
    NEAR(f1, precision > 0 ? 2 / (1 / precision + 1 / recall) : 0, 1e-15);
    free_tagging(t);
}

TEST(an_unknown_label_is_scored_as_wrong) {
    const tagging *t = new_tagging("N?|oV", "Nn|oV");
    double accuracy;
    OK(gdn_model_score(t->model, t->data, "accuracy", &accuracy));
    NEAR(accuracy, 0.75, 0);
    free_tagging(t);
}

TEST(chunk_labels_may_be_named_by_the_schema) {
    const tagging *t = new_tagging("NnnV", "NnoV");
    double f1;
    FAILS(gdn_model_score_chunks(t->model, t->data, 0, nullptr, nullptr, nullptr, &f1),
          GDN_E_UNDEFINED, "no names");
    gdn_schema *schema;
    OK(gdn_schema_create(nullptr, new_text("columns=%d", LABELS), &schema));
    for (size_t j = 0; j < LABELS; j++)
        OK(gdn_schema_add(schema, GDN_NAMES_LABELS, names[j], nullptr));
    t->model->schema = gdn_retain(schema);
    OK(gdn_model_score_chunks(t->model, t->data, 0, nullptr, nullptr, nullptr, &f1));
    NEAR(f1, 0.5, 0);
    gdn_schema_destroy(schema);
    free_tagging(t);
}

TEST(names_that_mark_no_chunks_are_refused) {
    const tagging *t = new_tagging("Nn", "Nn");
    const char *other[LABELS];
    memcpy(other, names, sizeof names);
    static const char *const wrong[] = {"NOUN", "", "IN", "O-NP"};
    double f1;
    for (size_t i = 0; i < COUNT(wrong); i++) {
        other[3] = wrong[i];
        FAILS(gdn_model_score_chunks(t->model, t->data, LABELS, other, nullptr, nullptr, &f1),
              GDN_E_UNDEFINED, new_text("'%s' marks no chunk", wrong[i]));
    }
    other[3] = nullptr;
    FAILS(gdn_model_score_chunks(t->model, t->data, LABELS, other, nullptr, nullptr, &f1),
          GDN_E_ARGUMENT, "names[3]");
    FAILS(gdn_model_score_chunks(t->model, t->data, 2, names, nullptr, nullptr, &f1),
          GDN_E_ARGUMENT, "2 names");

    gdn_dataset *rows;
    OK(gdn_dataset_create_csr(nullptr, GDN_F64, 2, LABELS, t->offsets, t->predicted, nullptr,
                              &rows));
    FAILS(gdn_model_score_chunks(t->model, rows, LABELS, names, nullptr, nullptr, &f1),
          GDN_E_ARGUMENT, "sequences");
    gdn_dataset_destroy(rows);
    free_tagging(t);
}
