#include "support/command.h"

#include "console.h"

static void train_on(const char *table, const char *options) {
    write_file("t.csv", table);
    result_of("train t.csv --out m %s", options);
}

/* y = 1 + 2a − 3b, and z = a. */
static const char *const plane = "a,b,z,y\n0,0,0,1\n1,0,1,3\n0,1,0,-2\n1,1,1,0\n";

TEST(columns_are_matched_by_name) {
    train_on(plane, "--model linear --ignore z --standardize --standardize-targets");
    write_file("u.csv", "extra,b,a\nword,10,100\n");
    NEAR(strtod(gdn("predict m u.csv").out, nullptr), 171, 0.01);
    write_file("u.csv", "b,c\n1,2\n");
    refuses(1, "'a'", "predict m u.csv");
    refuses(2, "predicts numbers", "predict m t.csv --probabilities");
}

TEST(several_targets_get_a_named_column_each) {
    train_on(plane, "--model linear --label z,y");
    write_file("u.csv", "a,b\n2,1\n");
    HOLDS(strncmp(gdn("predict m u.csv").out, "z,y\n", 4) == 0);
    const json_t *values = json_object_get(result_of("predict m u.csv"), "prediction");
    NEAR(number_in(values, "z"), 2, 1e-3);
    NEAR(number_in(values, "y"), 2, 1e-3);
}

TEST(probabilities_are_the_frequencies_and_what_c_gets) {
    train_on("job,y\nnurse,no\nnurse,yes\nnurse,yes\nnurse,yes\ncook,no\ncook,yes\n",
             "--model logistic --dtype f64");
    write_file("u.csv", "job\nnurse\n");
    const char *start = "prediction,no,yes\nyes,0.2";
    HOLDS(strncmp(gdn("predict m u.csv --probabilities").out, start, strlen(start)) == 0);
    const json_t *chances =
        json_object_get(result_of("predict m u.csv --probabilities"), "probabilities");
    NEAR(number_in(chances, "yes"), 0.75, 1e-6);
    gdn_model *model;
    double y[2];
    OK(gdn_model_load(nullptr, new_path("m"), &model));
    OK(gdn_model_predict_raw(model, 1, nullptr, (const char *[]){"nurse"}, 2, y));
    NEAR(y[1], number_in(chances, "yes"), 1e-12);
    gdn_model_destroy(model);
}

TEST(margins_are_not_passed_off_as_probabilities) {
    train_on("x,y\n1,a\n-1,b\n", "--model \"linear loss=hinge\"");
    IS(gdn("predict m t.csv").out, "a\nb\n");
    refuses(2, "loss=hinge", "predict m t.csv --probabilities");
}

LOOP_TEST(rows_that_are_left_out_keep_their_place, 2) {
    train_on("x,w,y\n1,0,a\n2,0,a\n3,0,a\n-1,0,b\n-2,0,b\n-3,0,b\n", _i ? "--bag 9" : "");
    write_file("u.csv", "x,w\n,0\n3,0\n,0\n-3,0\n,0\n");
    IS(gdn("predict m u.csv --missing drop").out, "\"\"\na\n\"\"\nb\n\"\"\n");
    SAYS(gdn("predict m u.csv --missing drop --probabilities").out, "a,b\n,,\na,");
    const json_t *lines = json_lines(gdn("predict m u.csv --missing drop --json").out);
    HOLDS(json_array_size(lines) == 5);
    HOLDS(json_is_null(json_object_get(json_array_get(lines, 2), "prediction")));
    IS(text_in(json_array_get(lines, 3), "prediction"), "b");
}

TEST(sequences_keep_their_breaks) {
    write_sentences("t.crf", 10, 1);
    write_file("u.crf", "?\tw=the\n?\tw=dog\n\n?\tw=runs\n");
    result_of("train t.crf --out m");
    IS(gdn("predict m u.crf").out, "B-NP\nI-NP\n\nO\n\n");
    HOLDS(number_in(result_of("predict m u.crf"), "sequence") == 2);
    SAYS(gdn("show m").out, "I-NP        (after B-NP)");
}

TEST(a_users_text_stays_text) {
    train_on("x,y\na,=1+2\nb,\"say \"\"hi\"\", you\"\nc,-1\nd,@cmd\ne,caf\xe9\nf,\033[2J\n",
             "--model logistic");
    IS(gdn("predict m t.csv").out, "'=1+2\n\"say \"\"hi\"\", you\"\n-1\n'@cmd\ncaf\xe9\n\033[2J\n");
    const json_t *lines = json_lines(gdn("predict m t.csv --json --probabilities").out);
    IS(text_in(json_array_get(lines, 0), "prediction"), "=1+2");
    IS(text_in(json_array_get(lines, 2), "prediction"), "-1");
    IS(text_in(json_array_get(lines, 4), "prediction"), "café");
    const char *shown = gdn("show m --top 100").out;
    SAYS(shown, "\\x1b[2J");
    HOLDS(!strchr(shown, '\033'));
}

TEST(only_what_a_terminal_would_obey_is_escaped) {
    IS(printable("ζ € 𝄞"), "ζ € 𝄞");
    IS(printable("a\tb\xc2\x9b\x7f"), "a\\x09b\\xc2\\x9b\\x7f");
    IS(printable("\xc0\xaf\xed\xa0\x80\xe2\x82"), "\\xc0\\xaf\\xed\\xa0\\x80\\xe2\\x82");
}

TEST(a_model_that_c_saved_without_names_predicts) {
    gdn_dataset *data;
    gdn_model *model;
    void *w;
    OK(gdn_dataset_create_dense(nullptr, GDN_F64, 1, 2, (double[]){0, 0}, &data));
    OK(gdn_dataset_set_labels(data, 2, 1, (int32_t[]){0}));
    OK(gdn_model_create(nullptr, "logistic", data, &model));
    OK(gdn_model_weights(model, GDN_F64, 3, &w));
    memcpy(w, (double[]){1, -1, 0}, 3 * sizeof(double));
    OK(gdn_model_save(model, new_path("m")));
    gdn_model_destroy(model);
    gdn_dataset_destroy(data);
    write_file("u.csv", "2,1\n1,2\n");
    IS(gdn("predict m u.csv").out, "1\n0\n");
    SAYS(gdn("show m").out, "logistic");
}

TEST(a_file_that_is_not_a_model_is_refused) {
    write_file("t.csv", plane);
    refuses(1, "t.csv", "predict t.csv t.csv");
    refuses(1, "absent", "show absent");
}

TEST(show_lists_the_settings_and_the_largest_weights_by_name) {
    train_on(plane, "--model linear --ignore z");
    const json_t *shown = result_of("show m --top 2");
    SAYS(text_in(shown, "options"), "--ignore z");
    const json_t *largest = json_object_get(shown, "largest_weights");
    HOLDS(json_array_size(largest) == 2);
    IS(text_in(json_array_get(largest, 0), "input"), "b");
    IS(text_in(json_array_get(largest, 0), "output"), "y");
    NEAR(number_in(json_array_get(largest, 0), "weight"), -3, 1e-3);
    NEAR(number_in(json_array_get(largest, 1), "weight"), 2, 1e-3);
}

TEST(show_names_a_sparse_column_as_its_file_did_and_the_class_that_it_speaks_for) {
    write_file("t", "+1 7:1\n-1 7:-1 2:0\n");
    result_of("train t --model logistic --regularizer l2 --out m");
    const json_t *first =
        json_array_get(json_object_get(result_of("show m"), "largest_weights"), 0);
    IS(text_in(first, "input"), "7");
    HOLDS(strtod(text_in(first, "output"), nullptr) * number_in(first, "weight") > 0);
}

TEST(show_ranks_a_networks_inputs) {
    write_table("t.csv", WALL, 100, 1);
    result_of("train t.csv --model \"mlp hidden=8\" --standardize --regularizer \"l2 alpha=0.01\" "
              "--out m");
    const json_t *largest = json_object_get(result_of("show m"), "largest_weights");
    IS(text_in(json_array_get(largest, 0), "input"), "small");
    IS(text_in(json_array_get(largest, 2), "input"), "noise");
}
