#include "files.h"

#include "console.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *folder_of(const char *path) {
    return dirname(formatted("%s", path));
}

static const char *name_of(const char *path) {
    return basename(formatted("%s", path));
}

static bool is_standard(const char *path) {
    return strcmp(path, "-") == 0;
}

static bool look_up(const char *path, struct stat *status) {
    return (is_standard(path) ? fstat(STDIN_FILENO, status) : stat(path, status)) == 0;
}

/* Through any links, and also for files that do not exist yet. Devices are not overwritten. */
static bool same_file(const char *one, const char *other) {
    struct stat a, b;
    if (look_up(one, &a) && look_up(other, &b))
        return S_ISREG(a.st_mode) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
    return strcmp(name_of(one), name_of(other)) == 0 && stat(folder_of(one), &a) == 0 &&
           stat(folder_of(other), &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* An errno value. A save makes a new file beside the old one, so the folder must allow that. */
static int why_unwritable(const char *path) {
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (!exists && errno != ENOENT)
        return errno;
    if ((exists && S_ISDIR(status.st_mode)) || path[strlen(path) - 1] == '/')
        return EISDIR;
    if (exists && access(path, W_OK) != 0)
        return errno;
    if (exists && !S_ISREG(status.st_mode))
        return 0;
    char *target = realpath(path, nullptr);
    char *trial = formatted("%s/.gdn-XXXXXX", folder_of(target ? target : path));
    free(target);
    const int file = mkstemp(trial);
    if (file < 0)
        return errno;
    close(file);
    unlink(trial);
    return 0;
}

static void check_output(const arguments *given, const option *output) {
    const char *path = option_get(given, output);
    if (is_standard(path))
        die_usage("--%s takes the name of a file, not '-'", output->name);
    if (same_file(path, given->data))
        die_usage("--%s would overwrite the data, %s", output->name, given->data);
    const option *other;
    for (size_t i = 0; (other = option_at(i)); i++) {
        const bool is_file = other->type == TAKES_INPUT || other->type == TAKES_OUTPUT;
        const bool goes_on = output->offset == offsetof(arguments, checkpoint) &&
                             other->offset == offsetof(arguments, resume);
        if (other != output && is_file && !goes_on && option_get(given, other) &&
            same_file(path, option_get(given, other)))
            die_usage("--%s would overwrite %s, which --%s names too", output->name, path,
                      other->name);
    }
    const int reason = why_unwritable(path);
    if (reason)
        die("cannot write --%s %s: %s", output->name, path, strerror(reason));
}

void check_files(const arguments *given) {
    size_t standard_inputs = is_standard(given->data);
    const option *next;
    for (size_t i = 0; (next = option_at(i)); i++) {
        if (next->type == TAKES_INPUT && option_get(given, next))
            standard_inputs += is_standard(option_get(given, next));
        if (next->type == TAKES_OUTPUT && option_get(given, next))
            check_output(given, next);
    }
    if (standard_inputs > 1)
        die_usage("only one file can be '-', for standard input");
    if (given->test_labels && !given->test)
        die_usage("--test-labels needs --test");
    if (given->validation_labels && !given->validation)
        die_usage("--validation-labels needs --validation");
}
