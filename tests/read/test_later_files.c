/* Test files and prediction, which must see data as training did. */
#include "read/reading.h"

#define FILE_OF(text) write_text("data.csv", text)

static data_file shop() {
    return must_read(FILE_OF("id,sold,size,colour,note\n7,no,1,red,0\n8,yes,5,blue,0\n"),
                     OPTIONS(.label = "sold", .ignore = "id,note"));
}

static const char *const later_forms[] = {"id,sold,size,colour,note\n9,yes,3,red,x\n",
                                          "colour;extra;sold;size\nred;;yes;3,0\n",
                                          "9,yes,3,red,0\n",
                                          "yes,3,red\n",
                                          "SIZE,Colour,Sold\n3,red,yes\n",
                                          "A title\ncolour,size,sold\nred,3,yes\n"};

LOOP_TEST(a_later_file_is_matched_by_name_or_else_by_position, COUNT(later_forms)) {
    data_file train = shop();
    expect_file(write_text("no-ending", later_forms[_i]), OPTIONS(.schema = train.schema),
                "yes 3 0 1", nullptr);
    data_free(&train);
}

TEST(prediction_needs_no_labels) {
    data_file train = shop();
    const char *const forms[] = {"colour,size\nred,3\n", "3,red\n", "9,3,red,0\n",
                                 "sold,size,colour\n,3,red\n"};
    for (size_t i = 0; i < COUNT(forms); i++)
        expect_file(FILE_OF(forms[i]), OPTIONS(.schema = train.schema, .task = TASK_NONE), " 3 0 1",
                    nullptr);
    data_free(&train);
}

TEST(a_later_file_that_does_not_match_says_how) {
    data_file train = shop();
    read_options later = OPTIONS(.schema = train.schema);
    expect_file(FILE_OF("sold,size,colour\nmaybe,3,green\n"), later, "? 3 0 0",
                "such as 'green' in column 'colour'");
    must_refuse(FILE_OF("sold,size,color\nno,3,red\n"), later, "training had a column 'colour'");
    must_refuse(FILE_OF("size,colour\n3,red\n"), later, "labels were in a column 'sold'");
    must_refuse(FILE_OF("sold,size,colour\nno,big,red\n"), later, "'big' is not a number");
    must_refuse(FILE_OF("1,2,3,4,5,6\n"), later, "it has 6 columns");
    must_refuse(write_text("a.svm", "1 1:1\n"), later, "trained on csv");
    must_refuse(FILE_OF("sold,size,colour\nNA,3,red\n"), later, "'NA' is a missing value");
    later.missing = "mean";
    must_refuse(FILE_OF("sold,size,colour\nno,,red\n"), later, "no means to fill");
    data_free(&train);
}

TEST(a_later_file_may_have_a_header_where_training_had_none) {
    data_file train = must_read(FILE_OF("1,2,0\n3,4,1\n"), DEFAULTS);
    expect_file(FILE_OF("a,b,y\n5,6,1\n"), OPTIONS(.schema = train.schema), "1 5 6", nullptr);
    data_free(&train);

    train = must_read(FILE_OF("1,2\n3,4\n"), OPTIONS(.labels_path = write_text("y", "0\n1\n")));
    expect_file(FILE_OF("a,b,y\n5,6,1\n"), OPTIONS(.schema = train.schema), "1 5 6", nullptr);
    must_refuse(FILE_OF("5,6\n"), OPTIONS(.schema = train.schema), "--test-labels");
    must_refuse(FILE_OF("5,6,7,8\n"), OPTIONS(.schema = train.schema), "training had 2 inputs");
    data_free(&train);
}

TEST(rows_cut_from_a_file_with_row_numbers_are_not_shifted) {
    data_file train = must_read(FILE_OF(",a,b,y\n0,1,2,0\n1,3,4,1\n"), DEFAULTS);
    expect_file(FILE_OF("7,5,6,1\n"), OPTIONS(.schema = train.schema), "1 5 6", nullptr);
    expect_file(FILE_OF("5,6,1\n"), OPTIONS(.schema = train.schema), "1 5 6", nullptr);
    must_refuse(FILE_OF("7,5,6\n"), OPTIONS(.schema = train.schema, .task = TASK_NONE),
                "either the inputs and the labels");
    data_free(&train);
    expect_file(FILE_OF(",a,b\nno,1,2\nyes,3,4\n"), OPTIONS(.label = "1"), "no 1 2 | yes 3 4",
                nullptr);
}

TEST(one_row_of_words_to_predict_from_is_no_header) {
    data_file train = must_read(FILE_OF("cap,smell,safe\nx,p,yes\nb,q,no\n"), DEFAULTS);
    const read_options later = OPTIONS(.schema = train.schema, .task = TASK_NONE);
    expect_file(FILE_OF("b,p\n"), later, " 1 0 1 0", nullptr);
    expect_file(FILE_OF("SMELL,CAP\np,b\n"), later, " 1 0 1 0", nullptr);
    data_free(&train);
}

static const char rents[] = "size,town,floors,rent\n10,Ayr,2,400\n30,Oban,2,800\n";

TEST(standardizing_reaches_later_files_and_leaves_categories_alone) {
    data_file train = must_read(FILE_OF(rents), OPTIONS(.task = TASK_TARGETS, .missing = "mean"));
    HOLDS(data_looks_unscaled(&train) && data_standardize(&train) && !data_looks_unscaled(&train));
    HOLDS(data_standardize_targets(&train));
    expect_rows(&train, nullptr, "=-1 -1 1 0 0 | =1 1 0 1 0");
    expect_file(FILE_OF("rent,floors,town,size\n1000,3,Oban,50\n600,2,,\n"),
                OPTIONS(.schema = train.schema), "=2 3 0 1 1 | =0 0 0.5 0.5 0", nullptr);
    HOLDS(!data_standardize(&train) && strstr(train.report.error, "only once"));
    data_free(&train);
}

TEST(sparse_columns_are_scaled_without_centring_unless_made_dense) {
    const char *path = write_text("a.svm", "0 1:-40 3:2\n1 1:20\n");
    data_file train = must_read(path, DEFAULTS);
    HOLDS(data_looks_unscaled(&train) && data_standardize(&train) && !data_looks_unscaled(&train));
    expect_rows(&train, nullptr, "0 0:-1 2:1 | 1 0:0.5");
    const char *ones = write_text("b.svm", "1 1:1 2:1\n");
    expect_file(ones, OPTIONS(.schema = train.schema), "1 0:0.025 1:1", nullptr);
    data_free(&train);

    train = must_read(path, DEFAULTS);
    HOLDS(data_make_dense(&train) && data_standardize(&train));
    expect_file(path, OPTIONS(.schema = train.schema), "0 -1 0 1 | 1 1 0 -1", nullptr);
    data_free(&train);
}

TEST(a_saved_model_gives_a_c_caller_what_training_got) {
    data_file train = must_read(FILE_OF(rents), OPTIONS(.task = TASK_TARGETS));
    HOLDS(data_standardize(&train) && data_standardize_targets(&train));
    gdn_model *model;
    void *w;
    OK(gdn_model_create(nullptr, "linear", train.dataset, &model));
    OK(gdn_model_set_schema(model, train.schema));
    OK(gdn_model_weights(model, GDN_F64, 5, &w));
    memcpy(w, (double[]){0.5, -0.5, 0.5, 0, 0}, 5 * sizeof(double));
    double error, rent;
    OK(gdn_model_score(model, train.dataset, "mse", &error));
    HOLDS(error == 0);
    OK(gdn_model_save(model, new_path("model")));
    gdn_model_destroy(model);
    data_free(&train);

    OK(gdn_model_load(nullptr, new_path("model"), &model));
    OK(gdn_model_predict_raw(model, 3, (double[]){30, 0, 2}, (const char *[]){0, "Oban", 0}, 1,
                             &rent));
    HOLDS(rent == 800);
    gdn_model_destroy(model);
}
