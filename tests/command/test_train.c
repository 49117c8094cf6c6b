#include "support/command.h"

#include <fcntl.h>
#include <unistd.h>

/* At x = ±1 with y = ±2 + 1, ridge gives w = 2/(1 + α) and bias 1, and the objective is
 * (2 − w)²/2 + αw²/2. The lasso gives w = 2 − α. */
static const char *const points = "x,unused,y\n1,0,3\n-1,0,-1\n1,0,3\n-1,0,-1\n";

static const char *const methods[] = {"", "--optimizer cg", "--optimizer smd --batch full",
                                      "--optimizer \"sgd lr=0.3\" --batch full"};

LOOP_TEST(every_method_finds_the_ridge_solution, 2 * COUNT(methods)) {
    write_file("t.csv", points);
    const json_t *result = result_of(
        "train t.csv --test t.csv --model linear --regularizer \"l2 alpha=1\" --dtype %s %s",
        _i % 2 ? "f64" : "f32", methods[_i / 2]);
    NEAR(number_in(result, "objective"), 1, 1e-5);
    NEAR(number_in(result, "test_mse"), 1, 1e-2);
    HOLDS(number_in(result, "nonzero_weights") == 1);
    HOLDS(number_in(result, "train_seconds") >= 0);
}

TEST(regularizers_add_up_and_none_comes_unasked) {
    write_file("t.csv", points);
    NEAR(number_in(result_of("train t.csv --model linear"), "objective"), 0, 1e-9);
    const char *both = "--regularizer \"l1 alpha=1\" --regularizer \"l2 alpha=1\"";
    NEAR(number_in(result_of("train t.csv --model linear %s", both), "objective"), 1.75, 1e-6);
    const json_t *none = result_of("train t.csv --model linear --regularizer \"l1 alpha=3\"");
    HOLDS(number_in(none, "nonzero_weights") == 0);
}

TEST(defaults_fit_an_unscaled_regression_and_score_in_its_units) {
    write_table("t.csv", LINE, 100, 1);
    write_table("u.csv", LINE, 300, 2);
    const json_t *result = result_of("train t.csv --test u.csv");
    IS(text_in(result, "model"), "linear");
    NEAR(number_in(result, "test_mse"), 1, 0.25);
    NEAR(number_in(result, "cv_mse"), 1, 0.4);
}

TEST(defaults_take_a_network_where_a_line_will_not_do_and_say_how_to_repeat_it) {
    write_table("t.csv", RING, 200, 1);
    write_table("u.csv", RING, 200, 2);
    const outcome chosen = gdn("train t.csv --test u.csv --out chosen --json --quiet");
    HOLDS(number_in(json_array_get(json_lines(chosen.out), 0), "test_accuracy") > 0.9);
    SAYS(chosen.err, "chose --model \"mlp");
    const char *options = strstr(chosen.err, "--model");
    const outcome again =
        gdn("train t.csv --quiet --out again %.*s", (int)strcspn(options, "\n"), options);
    IS(again.err, "");
    HOLDS(same_files("chosen", "again"));
}

TEST(defaults_fit_sparse_text) {
    write_words("t", 300, 1);
    write_words("u", 200, 2);
    const json_t *result = result_of("train t --test u");
    IS(text_in(result, "model"), "logistic");
    HOLDS(number_in(result, "test_accuracy") > 0.95);
}

TEST(defaults_centre_a_table_that_comes_in_a_sparse_format) {
    write_file("t", "1 1:1000 2:0.5\n2 1:1001 2:0.1\n1 1:999 2:0.4\n2 1:1002\n");
    const json_t *result = result_of("train t --test t");
    SAYS(text_in(result, "options"), "--dense --standardize");
    HOLDS(number_in(result, "test_accuracy") == 1);
    HOLDS(!strstr(text_in(result_of("train t --no-standardize"), "options"), " --standardize"));
}

TEST(defaults_fit_sequences_and_score_chunks) {
    write_sentences("t.crf", 20, 1);
    write_file("u.crf", "B-NP\tw=the\nI-NP\tw=dog\nO\tw=runs\n\nB-NP\tw=the\nB-NEW\tw=dog\n");
    const json_t *result = result_of("train t.crf --test u.crf --validation u.crf");
    IS(text_in(result, "model"), "crf");
    NEAR(number_in(result, "test_accuracy"), 0.8, 1e-12);
    NEAR(number_in(result, "test_f1"), 2.0 * 1 / (2 + 3), 1e-12);
}

TEST(defaults_fit_images_whose_shape_augmentation_takes) {
    write_images("t.idx", "t-labels.idx", 200, 1);
    write_images("u.idx", "u-labels.idx", 100, 2);
    const char *run =
        "train t.idx --labels t-labels.idx --test u.idx --test-labels u-labels.idx --epochs 20";
    const json_t *plain = result_of("%s", run), *flipped = result_of("%s --augment flip=both", run);
    HOLDS(number_in(plain, "test_accuracy") > 0.95 && number_in(flipped, "test_accuracy") > 0.95);
    HOLDS(number_in(plain, "objective") != number_in(flipped, "objective"));
}

TEST(an_autoencoder_needs_no_labels) {
    write_file("t.csv", "a,b,c\n1,2,3\n2,4,6\n-1,-2,-3\n0,0,0\n");
    const json_t *result = result_of("train t.csv --test t.csv --optimizer lbfgs --model "
                                     "\"autoencoder hidden=1 activation=identity\"");
    NEAR(number_in(result, "test_mse"), 0, 1e-6);
}

TEST(the_seed_and_the_order_decide_the_run) {
    write_table("t.csv", WALL, 40, 1);
    const char *const variants[] = {"", "--seed 1", "--seed 2", "--order sequential",
                                    "--order replacement"};
    double objectives[COUNT(variants)];
    for (size_t i = 0; i < COUNT(variants); i++) {
        objectives[i] = number_in(
            result_of(
                "train - --format csv --standardize --model mlp --epochs 2 --batch 8 %s <t.csv",
                variants[i]),
            "objective");
        HOLDS((objectives[i] == objectives[0]) == (i < 2));
    }
}

TEST(early_stopping_keeps_the_weights_of_the_best_epoch) {
    write_file("t.csv", "x,y\n1,4\n-1,-4\n");
    write_file("v.csv", "x,y\n1,3\n-1,-3\n");
    /* w goes 2, 3, 3.5, 3.75. */
    const json_t *result = result_of("train t.csv --validation v.csv --test v.csv --patience 2 "
                                     "--model linear --optimizer \"sgd lr=0.5\" --epochs 50");
    IS(text_in(result, "stop"), gdn_stop_name(GDN_STOP_EARLY));
    HOLDS(number_in(result, "epochs") == 4 && number_in(result, "best_epoch") == 2);
    HOLDS(number_in(result, "test_mse") == 0);
}

TEST(a_holdout_takes_its_share_of_each_class) {
    write_file("t", "0\n0\n0\n0\n0\n0\n0\n0\n0\n0\n0\n0\n1\n1\n1\n1 1:0\n");
    const double entropy = -0.75 * log(0.75) - 0.25 * log(0.25);
    for (int seed = 1; seed < 4; seed++) {
        const json_t *lines =
            json_lines(gdn("train t --model logistic --holdout 0.25 --seed %d --json", seed).out);
        NEAR(number_in(json_array_get(lines, json_array_size(lines) - 2), "validation_loss"),
             entropy, 1e-5);
    }
}

TEST(xi_of_one_full_step_is_its_drift) {
    write_file("t.csv", "x,y\n1,1\n-1,-1\n");
    const json_t *result = result_of("train t.csv --model linear --optimizer \"sgd lr=0.1\" "
                                     "--batch full --epochs 1 --xi-every 1 --dtype f64");
    NEAR(number_in(result, "xi"), 0.01 / 3, 1e-12);
    HOLDS(number_in(result, "xi_sampling") == 0);
}

TEST(an_automatic_batch_grows_as_the_signal_fades) {
    write_table("t.csv", LINE, 600, 1);
    const json_t *lines =
        json_lines(gdn("train t.csv --model linear --standardize --standardize-targets --optimizer "
                       "\"sgd lr=0.1\" --batch auto --epochs 60 --json")
                       .out);
    HOLDS(number_in(json_array_get(lines, 59), "batch_size") >
          number_in(json_array_get(lines, 0), "batch_size"));
}

TEST(on_sparse_data_smd_is_lazy_and_adam_is_told_of_it) {
    write_words("t", 100, 1);
    const char *run = "train t --model logistic --batch 1 --epochs 1 --optimizer";
    SAYS(gdn("%s smd", run).err, "smd sparse=lazy");
    HOLDS(!strstr(gdn("%s \"smd sparse=dense\"", run).err, "lazy"));
    SAYS(gdn("%s adam", run).err, "sparse=lazy in --optimizer is the fast choice");
    HOLDS(!strstr(gdn("%s sgd", run).err, "lazy"));
}

static const char *const divergent[] = {"--epochs 500", "--epochs 3", "--epochs 3 --bag 2"};

LOOP_TEST(a_run_that_diverges_says_what_to_change_and_saves_nothing, COUNT(divergent)) {
    write_file("t.csv", points);
    refuses(3, "lower lr",
            new_text("train t.csv --model linear --optimizer \"sgd lr=5\" --out m --json %s",
                     divergent[_i]));
    SAYS(read_file("stderr", nullptr), "diverged");
    json_lines(read_file("stdout", nullptr));
    HOLDS(!file_exists("m"));
}

TEST(divergence_on_unscaled_columns_points_to_them) {
    write_table("t.csv", LINE, 50, 1);
    refuses(3, "add --standardize", "train t.csv --model linear --optimizer \"sgd lr=0.01\"");
}

TEST(cross_validation_reports_each_setting_and_trains_the_best) {
    /* Left out in turn, each of 0, 0, 3 is predicted by the mean of the others. */
    write_file("t.csv", "x,y\n0,0\n0,0\n0,3\n");
    NEAR(number_in(result_of("train t.csv --model linear --folds 3"), "cv_mse"), 13.5 / 3, 1e-4);

    write_table("t.csv", LINE, 60, 1);
    const char *run = "train t.csv --model linear --standardize --folds 4 --regularizer "
                      "\"l2 alpha=10|1e-6\" --optimizer \"sgd lr=99 | lbfgs\"";
    const json_t *lines = json_lines(gdn("%s --json", run).out);
    HOLDS(json_is_null(json_object_get(json_array_get(lines, 0), "cv_loss")));
    HOLDS(number_in(json_array_get(lines, 2), "cv_mse") > 100);
    NEAR(number_in(json_array_get(lines, 3), "cv_mse"), 1, 0.5);
    SAYS(gdn("%s", run).err, "chose --optimizer lbfgs --regularizer \"l2 alpha=1e-6\"");
    refuses(3, "every candidate diverged",
            "train t.csv --model linear --optimizer \"sgd lr=99\" --folds 2");
}

TEST(models_with_different_losses_are_compared_by_their_error) {
    /* The median has the lower Huber loss by far, and the mean the lower squared error. */
    write_file("t.csv", "x,y\n0,0\n0,0\n0,0\n0,0\n0,0\n0,0\n0,90\n0,90\n0,90\n0,0\n0,0\n");
    const char *run = "train t.csv --folds 11 --model \"linear loss=huber|squared\"";
    IS(text_in(result_of("%s", run), "model"), "linear loss=squared");
    SAYS(read_file("stderr", nullptr), "compared by mse");
}

TEST(a_column_that_float32_would_blur_is_read_as_float64) {
    write_file("t.csv", "time,y\n1700000001,0.5\n1700000002,1\n1700000005,2.5\n");
    const char *options = "--model linear --standardize";
    NEAR(number_in(result_of("train t.csv --test t.csv %s", options), "test_mse"), 0, 1e-9);
    SAYS(read_file("stderr", nullptr), "--dtype f64");
    HOLDS(number_in(result_of("train t.csv %s --dtype f32", options), "objective") > 0.1);
    refuses(1, "give --dtype f64", "train - --format csv <t.csv");
    write_file("t.csv", "year,y\n2021,0.5\n2022,1\n");
    HOLDS(!strstr(gdn("train t.csv").err, "f64"));
}

TEST(a_likelier_label_and_a_column_of_row_numbers_are_pointed_out) {
    write_file("t.csv", "Id,Label,size\n1,a,0.5\n2,a,1.5\n3,b,9.5\n");
    const char *notes = gdn("train t.csv").err;
    SAYS(notes, "1 target in 'size'");
    SAYS(notes, "--label Label predicts");
    SAYS(notes, "--ignore Id leaves");
    notes = gdn("train t.csv --label Label --ignore Id").err;
    HOLDS(!strstr(notes, "predicts") && !strstr(notes, "leaves"));
}

TEST(a_few_values_in_very_many_columns_are_not_given_to_a_solver) {
    write_file("t", "1 10000000:1\n0 1:1\n");
    SAYS(gdn("train t --model logistic --epochs 50").err, "sparse=lazy");
}

TEST(a_bag_gives_its_out_of_bag_error_and_predicts_from_its_file) {
    write_table("t.csv", LINE, 100, 1);
    write_file("u.csv", "small,large,noise,y\n0,5000,0,0\n");
    const json_t *result = result_of("train t.csv --test u.csv --model linear --standardize "
                                     "--standardize-targets --bag 12 --out m");
    NEAR(number_in(result, "out_of_bag_mse"), 1, 0.4);
    const double predicted = number_in(result_of("predict m u.csv"), "prediction");
    NEAR(predicted, 350, 0.5);
    NEAR(predicted, sqrt(number_in(result, "test_mse")), 1e-3);
    gdn_model *one_member;
    HOLDS(gdn_model_load(nullptr, new_path("m"), &one_member) != GDN_OK);
}

TEST(only_a_terminal_gets_a_progress_bar) {
    write_table("t.csv", WALL, 40, 1);
    const char *run = "train t.csv --model logistic --standardize --batch 8 --epochs 2";
    setenv("TERM", "xterm", 1);
    HOLDS(!strchr(gdn("%s", run).err, '\r'));
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    HOLDS(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    HOLDS(gdn("%s 2>%s", run, ptsname(terminal)).status == 0);
    char seen[4096] = "";
    for (ssize_t count, used = 0;
         (count = read(terminal, seen + used, sizeof seen - 1 - (size_t)used)) > 0;)
        used += count;
    SAYS(seen, "\r[#");
    close(terminal);
}

TEST(a_plot_has_the_losses_the_noise_scale_and_xi_whatever_its_name) {
    write_table("t.csv", WALL, 60, 1);
    const outcome ended = gdn("train t.csv --test t.csv --model logistic --standardize --batch 8 "
                              "--epochs 3 --patience 5 --plot \"it's `a` plot.svg\"");
    HOLDS(ended.status == 0 && !strstr(ended.err, "line "));
    const char *const labels[] = {">training<", ">validation<", ">test<", ">noise scale<",
                                  ">drift<"};
    const char *picture = read_file("it's `a` plot.svg", nullptr);
    for (size_t i = 0; i < COUNT(labels); i++)
        SAYS(picture, labels[i]);
    HOLDS(gdn("train t.csv --model logistic --optimizer lbfgs --epochs 1 --plot p.png").status ==
          0);
    HOLDS(memcmp(read_file("p.png", nullptr), "\x89PNG", 4) == 0);
}
