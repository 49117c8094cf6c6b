/* A model that `gdn train` saved predicts from raw values, since the file holds its scaling, its
 * categories and its labels. predict_from_c.sh trains one, and runs this. */
#include "example.h"

int main(int argc, char **argv) {
    if (argc != 4)
        give_up("usage", "predict_from_c MODEL GRAMS COLOUR");
    gdn_model *model;
    CHECK(gdn_model_load(nullptr, argv[1], &model));

    /* One entry for each column of the training table: a number, or else a category. */
    const double numbers[2] = {strtod(argv[2], nullptr), 0};
    const char *const texts[2] = {nullptr, argv[3]};
    double chances[2];
    CHECK(gdn_model_predict_raw(model, 2, numbers, texts, 2, chances));

    const size_t best = chances[1] > chances[0];
    printf("%s %.3f\n", gdn_schema_name(gdn_model_schema(model), GDN_NAMES_LABELS, best),
           chances[best]);
    gdn_model_destroy(model);
    return 0;
}
