/* --help, from the command's table of options, and `gdn help TOPIC`, from the library's. */
#include "commands.h"
#include "console.h"
#include "spec.h"

#include <gdn/options.h>

#include <stdio.h>
#include <string.h>

#define TOPICS "model|optimizer|regularizer|augment|trainer"

enum { MARGIN = 26, PAGE_WIDTH = 80 };

static size_t columns_of(const char *text) {
    size_t columns = 0;
    for (; *text; text++)
        columns += (*text & 0xc0) != 0x80;
    return columns;
}

/* A term, and its meaning in a column beside it. */
static void print_entry(const char *term, const char *meaning) {
    size_t column = 2 + columns_of(term);
    const char *word;
    printf("  %s", term);
    for (size_t i = 0; (word = spec_part(meaning, " ", i)); i++) {
        if (column + 1 + (i ? columns_of(word) : 1) > (i ? PAGE_WIDTH : MARGIN)) {
            putchar('\n');
            column = 0;
        }
        const size_t gap = column < MARGIN ? MARGIN - column : 1;
        printf("%*s%s", (int)gap, "", word);
        column += gap + columns_of(word);
    }
    putchar('\n');
}

void help_overview(size_t count, const command *commands) {
    puts("gdn trains models by gradient descent, and measures how noisy the descent is.\n\n"
         "Usage: gdn COMMAND [OPTION]...\n");
    for (size_t i = 0; i < count; i++)
        print_entry(formatted("%s %s", commands[i].name, commands[i].operands),
                    commands[i].summary);
    print_entry("help COMMAND", "List a command's options.");
    print_entry("help TOPIC [KIND]",
                "List what a spec may say, as in 'gdn help optimizer adam'. The topics are model, "
                "optimizer, regularizer, augment and trainer.");
    print_entry("--version", "Print the version.");
    puts("\nDATA is CSV, TSV, LIBSVM, IDX, .npy or CRFsuite's format, gzipped or not.\n"
         "Its name may be - for standard input.");
}

void help_command(const command *which) {
    printf("Usage: gdn %s %s [OPTION]...\n\n%s\n", which->name, which->operands, which->summary);
    const option *next;
    for (size_t i = 0; (next = option_at(i)); i++) {
        if (!(next->commands & which->bit))
            continue;
        if (!next->name)
            printf("\n%s:\n", next->help);
        else if (next->placeholder)
            print_entry(formatted("--%s %s", next->name, next->placeholder), next->help);
        else
            print_entry(formatted("--%s", next->name), next->help);
    }
    printf("\nExamples:\n%s", which->examples);
    if (which->bit & (TRAIN | NOISE))
        puts("\nFor what a SPEC may say, see 'gdn help optimizer', 'gdn help model' and so on.");
}

typedef struct {
    const char *kind;  /* NULL for all */
    const char *kinds; /* those seen so far */
    bool silent;
} listing;

static gdn_status print_line(void *user, const char *noun, const char *kind, const char *key,
                             const char *default_value, const char *allowed, int32_t,
                             const char *help) {
    listing *list = user;
    if (*kind && !*key)
        list->kinds = formatted("%s %s", list->kinds, kind);
    if (list->silent || (*kind && list->kind && strcmp(kind, list->kind) != 0))
        return GDN_OK;
    if (*key)
        print_entry(formatted("%s=%s", key, default_value), formatted("%s (%s)", help, allowed));
    else
        printf("%s%s: %s\n", *kind ? "\n" : "", *kind ? kind : noun, help);
    return GDN_OK;
}

void help_specs(const char *noun, const char *kind) {
    if (!spec_is(noun, TOPICS "|solver"))
        die_usage("there is no help on '%s'; there is on: train|noise|predict|show|" TOPICS, noun);
    /* --optimizer takes solvers too. */
    const char *nouns[] = {noun, strcmp(noun, "optimizer") == 0 ? "solver" : nullptr};
    listing list = {kind, ""};
    bool found = false;
    for (size_t i = 0; i < COUNT(nouns) && nouns[i]; i++) {
        list.silent = kind && !spec_is_of(kind, nouns[i]);
        if (found && !list.silent)
            putchar('\n');
        require(gdn_options_list(nouns[i], print_line, &list));
        found |= !list.silent;
    }
    if (!found)
        die_usage("there is no %s '%s'%s%s", noun, kind, *list.kinds ? "; there are:" : "",
                  list.kinds);
}
