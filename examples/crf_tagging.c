/* Finding noun phrases with a chain CRF. A token's only attribute is its word, and "man",
 * "fish" and "duck" may each be in a phrase or be a verb, so only the neighbouring labels can tell.
 * Logistic regression on the same attribute, which labels each token alone, does far worse. */
#include "example.h"

#include <gdn/chunks.h>

enum { THE, OLD, SMALL, MAN, FISH, DUCK, BOATS, SEE, WORDS };
enum { BEGIN, INSIDE, OUTSIDE, LABELS };
enum { SENTENCES = 500, MOST_TOKENS = 7 * SENTENCES };

static const char *const spellings[] = {"the",  "old",  "small", "man",
                                        "fish", "duck", "boats", "see"};
static const char *const label_names[] = {"B-NP", "I-NP", "O"};

typedef struct {
    size_t tokens;
    int32_t words[MOST_TOKENS], labels[MOST_TOKENS];
    int64_t offsets[MOST_TOKENS + 1], starts[SENTENCES + 1];
} corpus;

static void add(corpus *text, int32_t word, int32_t label) {
    text->words[text->tokens] = word;
    text->labels[text->tokens++] = label;
    text->offsets[text->tokens] = (int64_t)text->tokens;
}

static void add_phrase(corpus *text, uint64_t *state) {
    static const int32_t nouns[] = {OLD, MAN, FISH, DUCK, BOATS};
    add(text, THE, BEGIN);
    if (uniform(state) < 0.5)
        add(text, uniform(state) < 0.5 ? OLD : SMALL, INSIDE);
    add(text, nouns[(int)(uniform(state) * 5)], INSIDE);
}

static void write_sentences(corpus *text, uint64_t seed) {
    static const int32_t verbs[] = {MAN, FISH, DUCK, SEE};
    for (int s = 0; s < SENTENCES; s++) {
        add_phrase(text, &seed);
        add(text, verbs[(int)(uniform(&seed) * 4)], OUTSIDE);
        add_phrase(text, &seed);
        text->starts[s + 1] = (int64_t)text->tokens;
    }
}

static gdn_dataset *view(const corpus *text, int as_sentences) {
    gdn_dataset *data;
    CHECK(gdn_dataset_create_csr(nullptr, GDN_F32, text->tokens, WORDS, text->offsets, text->words,
                                 nullptr, &data));
    CHECK(gdn_dataset_set_labels(data, LABELS, text->tokens, text->labels));
    if (as_sentences)
        CHECK(gdn_dataset_set_sequences(data, SENTENCES, text->starts));
    return data;
}

static gdn_model *train(const char *spec, gdn_dataset *data) {
    gdn_model *model;
    gdn_objective *objective;
    gdn_trainer *trainer;
    CHECK(gdn_model_create(nullptr, spec, data, &model));
    CHECK(gdn_model_objective(model, data, &objective));
    CHECK(gdn_trainer_create(nullptr, "epochs=5 batch=1", "sgd lr=0.1", objective, &trainer));
    CHECK(gdn_trainer_run(trainer, nullptr, nullptr, nullptr));
    CHECK(gdn_trainer_update_model(trainer, model));
    gdn_trainer_destroy(trainer);
    gdn_objective_destroy(objective);
    gdn_dataset_destroy(data);
    return model;
}

/* Prints the model's chunk F1, and its reading of the first sentence. */
static double report(const char *title, gdn_model *model, const corpus *text) {
    static int32_t labels[MOST_TOKENS];
    gdn_dataset *data = view(text, 1);
    double f1;
    CHECK(gdn_model_score_chunks(model, data, LABELS, label_names, nullptr, nullptr, &f1));
    CHECK(gdn_model_classify(model, data, text->tokens, labels));
    printf("%-8s F1 %.3f ", title, f1);
    for (int64_t t = 0; t < text->starts[1]; t++)
        printf(" %s/%s", spellings[text->words[t]], label_names[labels[t]]);
    printf("\n");
    gdn_dataset_destroy(data);
    gdn_model_destroy(model);
    return f1;
}

int main() {
    static corpus training, test;
    write_sentences(&training, 1);
    write_sentences(&test, 2);
    const double alone = report("logistic", train("logistic", view(&training, 0)), &test);
    const double chained = report("crf", train("crf", view(&training, 1)), &test);
    EXPECT(chained > 0.99 && alone < 0.8);
    return 0;
}
