#include "support/command.h"

#include "arguments.h"
#include "spec.h"

#include <unistd.h>

TEST(version_is_the_librarys) {
    IS(gdn("--version").out, new_text("gdn %s\n", gdn_version()));
}

static const char *project_file(const char *path) {
    HOLDS(symlink(realpath(path, new_bytes(4096)), new_path(strrchr(path, '/') + 1)) == 0);
    return read_file(strrchr(path, '/') + 1, nullptr);
}

TEST(help_and_the_manual_have_every_option) {
    static const struct {
        const char *name;
        unsigned bit;
    } commands[] = {{"train", TRAIN}, {"noise", NOISE}, {"predict", PREDICT}, {"show", SHOW}};
    char *manual = new_text("%s", project_file("docs/gdn.1")), *next = manual;
    for (const char *from = manual; *from; from++)
        if (*from != '\\')
            *next++ = *from;
    *next = '\0';
    for (size_t c = 0; c < COUNT(commands); c++) {
        const outcome help = gdn("%s --help", commands[c].name);
        HOLDS(help.status == 0);
        IS(gdn("help %s", commands[c].name).out, help.out);
        SAYS(gdn("--help").out, commands[c].name);
        const option *each;
        for (size_t i = 0; (each = option_at(i)); i++)
            if (each->name && each->commands & commands[c].bit) {
                SAYS(help.out, new_text("  --%s", each->name));
                SAYS(manual, new_text("--%s", each->name));
            }
    }
}

TEST(help_lists_the_librarys_tables) {
    const char *adam = gdn("help optimizer adam").out;
    SAYS(adam, "beta2=0.999");
    SAYS(adam, "clip=");
    HOLDS(!strstr(adam, "nesterov") && !strstr(adam, "lbfgs"));
    SAYS(gdn("help optimizer lbfgs").out, "memory=");
    SAYS(gdn("help optimizer").out, "nesterov");
    SAYS(gdn("help model").out, "hidden=");
    refuses(2, "lbfgs", "help optimizer adma");
    refuses(2, "'weather'", "help weather");
}

static const char *const mistakes[][2] = {
    {"", "give a command"},
    {"trian", "no command 'trian'; there are: train"},
    {"train", "needs DATA"},
    {"predict model", "needs MODEL DATA"},
    {"show a b", "'b' is one word too many"},
    {"train t.csv --optimizer adam lr=1", "put quotes around a spec"},
    {"train t.csv --epoch 3", "no option '--epoch'; it has: --model"},
    {"predict m t.csv --epochs 3", "no option '--epochs'"},
    {"train t.csv --epochs", "--epochs needs a value"},
    {"train t.csv --out --json", "--out needs a value"},
    {"train t.csv --epochs 1.5", "whole number from 0 up, not '1.5'"},
    {"train t.csv --epochs 99999999999999999999", "whole number"},
    {"train t.csv --epochs=1 --epochs=2", "given twice"},
    {"train t.csv --batch 0", "from 1 up or full|auto, not '0'"},
    {"train t.csv --dtype f16", "f32|f64, not 'f16'"},
    {"train t.csv --holdout 10", "between 0 and 1"},
    {"train t.csv --holdout 0.001 --model logistic", "leaves none to validate on"},
    {"train t.csv --json=1", "takes no value"},
    {"train t.csv --optimizer adma", "adma"},
    {"train t.csv --optimizer \"adam learning_rate=1\"", "learning_rate"},
    {"train t.csv --optimizer lbfgs --batch 4", "noise breaks line searches"},
    {"train t.csv --trainer epochs=3", "an option of its own"},
    {"train t.csv --bag 3 --patience 2", "--bag cannot go with --patience"},
    {"train t.csv --folds 99", "needs as many examples"},
    {"train t.csv --test-labels l", "needs --test"},
    {"train - --test -", "only one file"},
    {"train t.csv --plot p.jpg", ".svg or .png"},
    {"noise t.csv", "either --load FILE or --model"},
    {"noise t.csv --model logistic --batch 1,,2", "with commas between"},
};

LOOP_TEST(a_usage_error_names_the_word_and_what_is_allowed, COUNT(mistakes)) {
    write_table("t.csv", WALL, 12, 1);
    refuses(2, mistakes[_i][1], mistakes[_i][0]);
}

TEST(no_output_overwrites_an_input_or_another_output) {
    write_table("t.csv", WALL, 12, 1);
    write_table("copy.csv", WALL, 12, 1);
    HOLDS(symlink("t.csv", new_path("link.svg")) == 0);
    refuses(2, "overwrite the data", "train t.csv --out ./t.csv");
    refuses(2, "overwrite the data", "train - --format csv --checkpoint t.csv <t.csv");
    refuses(2, "overwrite the data", "noise t.csv --model logistic --plot link.svg");
    refuses(2, "--test names too", "train copy.csv --test t.csv --out link.svg");
    refuses(2, "--checkpoint names too", "train t.csv --out new --checkpoint ./new");
    HOLDS(same_files("t.csv", "copy.csv"));
}

TEST(an_output_that_cannot_be_made_is_found_before_the_data_is_read) {
    refuses(1, "cannot write --out nowhere/m", "train absent.csv --out nowhere/m");
    refuses(1, "Is a directory", "train absent.csv --checkpoint .");
    setenv("PATH", new_path("."), 1);
    refuses(1, "needs gnuplot", "train absent.csv --plot p.svg");
}

TEST(a_failed_write_to_standard_output_is_an_error) {
    write_table("t.csv", WALL, 12, 1);
    refuses(1, "standard output", "--help >/dev/full");
    refuses(1, "standard output", "train t.csv --out m --quiet >/dev/full");
    refuses(1, "standard output", "predict m t.csv >/dev/full");
}

TEST(alternatives_are_expanded_in_order) {
    const char *spec = "sgd|adam lr=1|2 | mlp hidden=8,8|4";
    const char *const expected[] = {"sgd lr=1",  "adam lr=1",      "sgd lr=2",
                                    "adam lr=2", "mlp hidden=8,8", "mlp hidden=4"};
    for (size_t i = 0; i < COUNT(expected); i++)
        IS(spec_alternative(spec, i), expected[i]);
    HOLDS(!spec_alternative(spec, COUNT(expected)));
}
