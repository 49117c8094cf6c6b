#include "support/command.h"

#include <signal.h>
#include <unistd.h>

static const char *const runs[] = {
    "t.csv --standardize --model \"mlp hidden=4 dropout=0.2\" --augment noise=0.1 --batch 7",
    "t.csv --standardize --model logistic --optimizer lbfgs --regularizer l1 --dtype f64",
    "t.csv --optimizer smd --ignore noise --holdout 0.2 --patience 9 --seed 5",
    "t.csv --standardize --model mlp --batch auto --validation t.csv",
    "words --model logistic --optimizer \"sgd lr=0.5\" --regularizer l1 --batch 1",
    "words --model logistic --optimizer smd",
    "t.crf"};

LOOP_TEST(a_resumed_and_extended_run_gives_the_same_file, COUNT(runs)) {
    write_table("t.csv", RING, 80, 1);
    write_words("words", 40, 1);
    write_sentences("t.crf", 10, 1);
    const char *run = runs[_i];
    result_of("train %s --epochs 5 --out whole", run);
    result_of("train %s --epochs 2 --checkpoint c --out half", run);
    result_of("train %s --epochs 5 --resume c --out repeated", run);
    result_of("train %.*s %s --epochs 5 --resume c --checkpoint c --out bare",
              (int)strcspn(run, " "), run, strstr(run, "--validation") ? "--validation t.csv" : "");
    HOLDS(same_files("whole", "repeated") && same_files("whole", "bare"));
    HOLDS(!same_files("whole", "half"));
}

TEST(resuming_refuses_other_data_and_other_settings) {
    write_table("t.csv", WALL, 30, 1);
    write_table("u.csv", WALL, 30, 2);
    result_of("train t.csv --model logistic --optimizer adam --epochs 3 --checkpoint c --out m");
    refuses(1, "u.csv is not the data", "train u.csv --resume c");
    refuses(1, "with no --validation", "train t.csv --resume c --validation u.csv");
    refuses(2, "whose run had 'adam'", "train t.csv --resume c --optimizer sgd");
    refuses(2, "--regularizer conflicts", "train t.csv --resume c --regularizer l2");
    refuses(2, "has done 3 already", "train t.csv --resume c --epochs 2");
    refuses(2, "would overwrite c", "train t.csv --resume c --out c");
    refuses(1, "not a checkpoint", "train t.csv --resume m");
    result_of("train t.csv --resume c --seed 1 --dtype f32");
    const char *from_model = gdn("predict m u.csv --probabilities").out;
    IS(gdn("predict c u.csv --probabilities").out, from_model);
}

static const int signals[] = {SIGINT, SIGTERM};

LOOP_TEST(an_interrupted_run_saves_and_goes_on_with_the_same_bits, COUNT(signals)) {
    write_table("t.csv", RING, 400, 1);
    const char *run = "train t.csv --standardize --model \"mlp dropout=0.1\" --batch 1";
    const pid_t child =
        start_gdn(new_text("%s --epochs 1000000 --checkpoint c --out m --json", run));
    while (!file_exists("c"))
        usleep(200);
    kill(child, signals[_i]);
    const outcome ended = wait_for_gdn(child);
    HOLDS(ended.status == 128 + signals[_i] && file_exists("m"));
    SAYS(ended.err, "--resume c");
    const json_t *lines = json_lines(ended.out);
    const double epochs =
        number_in(json_array_get(lines, json_array_size(lines) - 1), "epochs") + 2;
    result_of("train t.csv --resume c --epochs %.0f --out resumed", epochs);
    result_of("%s --epochs %.0f --out whole", run, epochs);
    HOLDS(same_files("resumed", "whole"));
}

TEST(a_resumed_plot_shows_the_whole_run) {
    write_table("t.csv", WALL, 30, 1);
    const char *run = "train t.csv --standardize --model logistic --batch 8 --xi-every 1";
    result_of("%s --epochs 4 --plot whole.svg", run);
    result_of("%s --epochs 2 --plot half.svg --checkpoint c", run);
    result_of("train t.csv --resume c --epochs 4 --plot resumed.svg");
    HOLDS(same_files("whole.svg", "resumed.svg") && !same_files("whole.svg", "half.svg"));
}
