/* The gdn command: finds the subcommand, and hands it its arguments. */
#include "commands.h"
#include "console.h"

#include <stdio.h>
#include <string.h>

static const command commands[] = {
    {"train", TRAIN, "DATA", "Fit a model. With no options, gdn chooses one and says which.",
     "  gdn train table.csv --label price --out model.gdn\n"
     "  gdn train a9a --test a9a.t --model logistic --regularizer \"l1 alpha=1e-3\"\n"
     "  gdn train images.gz --labels labels.gz --model \"mlp hidden=256,128 dropout=0.2\" \\\n"
     "      --optimizer adam --holdout 0.1 --patience 3 --plot run.svg\n",
     train_command},
    {"noise", NOISE, "DATA", "Measure gradient noise, and say what it means for the batch size.",
     "  gdn noise a9a --model logistic --batch 1,32,1024\n"
     "  gdn noise table.csv --load model.gdn --test held-out.csv --plot noise.svg\n",
     noise_command},
    {"predict", PREDICT, "MODEL DATA", "Print a saved model's prediction for each row.",
     "  gdn predict model.gdn new.csv --probabilities >predictions.csv\n", predict_command},
    {"show", SHOW, "MODEL", "Print a saved model's settings and its largest weights.",
     "  gdn show model.gdn --top 10\n", show_command},
};

static const command *find_command(const char *name) {
    for (size_t i = 0; i < COUNT(commands); i++)
        if (strcmp(name, commands[i].name) == 0)
            return &commands[i];
    return nullptr;
}

static void help(int count, char **topics) {
    if (count > 2)
        die_usage("help takes a topic and a kind, so '%s' is one word too many", topics[2]);
    if (count == 0)
        help_overview(COUNT(commands), commands);
    else if (find_command(topics[0]))
        help_command(find_command(topics[0]));
    else
        help_specs(topics[0], count == 2 ? topics[1] : nullptr);
}

static int dispatch(const char *name, int count, char **words) {
    const command *which = find_command(name);
    arguments given = {};
    if (which && arguments_parse(which, count, words, &given))
        return which->run(&given);
    if (which)
        help_command(which);
    else if (strcmp(name, "--version") == 0)
        printf("gdn %s\n", gdn_version());
    else if (strcmp(name, "help") == 0 || strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0)
        help(count, words);
    else
        die_usage("there is no command '%s'; there are: train, noise, predict, show, help", name);
    return 0;
}

int main(int argc, char **argv) {
    if (argc < 2)
        die_usage("give a command: train, noise, predict, show or help");
    const int status = dispatch(argv[1], argc - 2, argv + 2);
    flush_output();
    return status;
}
