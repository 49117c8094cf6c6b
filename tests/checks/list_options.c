/* Prints the library's options: "reference" as docs/options.md, "pins" as tests/abi/options.txt. */
#include "abi/pin.h"

#include <gdn/gdn.h>

#include <stdio.h>
#include <string.h>

static void print_cell(const char *text) {
    for (; *text; text++) {
        if (strchr("|*", *text))
            putchar('\\');
        putchar(*text);
    }
    fputs(" |", stdout);
}

static gdn_status print_reference(void *user, const char *noun, const char *kind, const char *key,
                                  const char *default_value, const char *allowed, int32_t live,
                                  const char *help) {
    bool *in_table = user;
    if (!*key) {
        printf(*kind ? "\n### %s `%s`\n" : "\n## %s%s\n", noun, kind);
        printf("\n%s\n", help);
        *in_table = false;
        return GDN_OK;
    }
    if (!*in_table)
        puts("\n| Key | Default | Allowed | Live | Meaning |\n|---|---|---|---|---|");
    *in_table = true;
    printf("| `%s` | %s | ", key, default_value);
    print_cell(allowed);
    printf(" %s | ", live ? "yes" : "no");
    print_cell(help);
    putchar('\n');
    return GDN_OK;
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "pins") == 0)
        return gdn_options_list(nullptr, print_pin, stdout) != GDN_OK;
    if (argc != 2 || strcmp(argv[1], "reference") != 0) {
        fputs("usage: list_options reference|pins\n", stderr);
        return 2;
    }
    puts("# Options\n\n"
         "<!-- `make docs` writes this page from the library's option tables. -->\n\n"
         "A handle is made from a spec: a kind, then `key=value` words, as in\n"
         "`\"adam lr=3e-4 clip=1\"`. A noun without kinds takes only the words. The table under a\n"
         "noun holds for all its kinds. A live option may also be set after the handle is made.");
    bool in_table = false;
    return gdn_options_list(nullptr, print_reference, &in_table) != GDN_OK;
}
