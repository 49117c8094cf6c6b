/* Online logistic regression on sparse rows, as in text classification. There are 200,000 words, a
 * document has 20 of them, and only the first 50 words say anything about its class. A step costs
 * those 20 weights, though the L1 penalty acts on all of them, and it leaves few others alive. */
#include "example.h"

enum { WORDS = 200000, TELLING = 50, LENGTH = 20, TRAIN = 40000, TEST = 5000 };

static int64_t offsets[TRAIN + 1];
static int32_t words[(TRAIN + TEST) * LENGTH], labels[TRAIN + TEST];

/* Five words of each document are telling ones: the even vote for class 1, and the odd against. */
static void make_documents() {
    uint64_t state = 1;
    for (int d = 0; d < TRAIN + TEST; d++) {
        int votes = 0;
        for (int k = 0; k < LENGTH; k++) {
            const int32_t word = k < 5 ? (int32_t)(uniform(&state) * TELLING)
                                       : TELLING + (int32_t)(uniform(&state) * (WORDS - TELLING));
            words[d * LENGTH + k] = word;
            votes += word >= TELLING ? 0 : word % 2 ? -1 : 1;
        }
        labels[d] = votes + 0.5 * normal(&state) > 0;
    }
    for (int d = 0; d <= TRAIN; d++)
        offsets[d] = (int64_t)d * LENGTH;
}

/* With no values every entry is 1, and a word that is there twice counts twice. */
static gdn_dataset *view(size_t first, size_t count) {
    gdn_dataset *data;
    CHECK(gdn_dataset_create_csr(nullptr, GDN_F32, count, WORDS, offsets, words + first * LENGTH,
                                 nullptr, &data));
    CHECK(gdn_dataset_set_labels(data, 2, count, labels + first));
    return data;
}

int main() {
    make_documents();
    gdn_dataset *train = view(0, TRAIN), *test = view(TRAIN, TEST);
    gdn_model *model;
    gdn_objective *objective;
    gdn_regularizer *l1;
    gdn_trainer *trainer;
    CHECK(gdn_model_create(nullptr, "logistic", train, &model));
    CHECK(gdn_model_objective(model, train, &objective));
    CHECK(gdn_regularizer_create(nullptr, "l1 alpha=2e-4", &l1));
    CHECK(gdn_trainer_create(nullptr, "epochs=3 batch=1", "sgd lr=0.1 schedule=linear", objective,
                             &trainer));
    CHECK(gdn_trainer_regularize(trainer, l1));
    CHECK(gdn_trainer_run(trainer, nullptr, nullptr, nullptr));
    CHECK(gdn_trainer_update_model(trainer, model));

    double accuracy, alive;
    CHECK(gdn_model_score(model, test, "accuracy", &accuracy));
    CHECK(gdn_model_get(model, "nonzero_weights", &alive));
    printf("test accuracy %.3f, with %.0f of %d weights not zero\n", accuracy, alive, WORDS);
    EXPECT(accuracy > 0.97);
    EXPECT(alive >= TELLING && alive < 0.1 * WORDS);

    gdn_trainer_destroy(trainer);
    gdn_regularizer_destroy(l1);
    gdn_objective_destroy(objective);
    gdn_model_destroy(model);
    gdn_dataset_destroy(test);
    gdn_dataset_destroy(train);
    return 0;
}
