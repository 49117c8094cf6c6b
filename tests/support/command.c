#include "support/command.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_WORDS = 64, LONGEST_LINE = 1024 };

/* Holds what json_lines has made. */
static json_t *parsed;

pid_t start_gdn(const char *words) {
    char *program = realpath(BUILD_DIRECTORY "/gdn", nullptr), *list[MOST_WORDS] = {program};
    HOLDS(program);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, new_path("."));
    const int create = O_WRONLY | O_CREAT | O_TRUNC;
    posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, 1, "stdout", create, 0600);
    posix_spawn_file_actions_addopen(&actions, 2, "stderr", create, 0600);
    for (size_t count = 1; *(words += strspn(words, " "));) {
        const bool quoted = *words == '"';
        const size_t length = strcspn(words + quoted, quoted ? "\"" : " ");
        char *word = new_text("%.*s", (int)length, words + quoted);
        words += length + (quoted ? 2 : 0);
        if (*word == '<')
            posix_spawn_file_actions_addopen(&actions, 0, word + 1, O_RDONLY, 0);
        else if (*word == '>')
            posix_spawn_file_actions_addopen(&actions, 1, word + 1, create, 0600);
        else if (strncmp(word, "2>", 2) == 0)
            posix_spawn_file_actions_addopen(&actions, 2, word + 2, O_WRONLY | O_NOCTTY, 0);
        else
            list[count++] = word;
        HOLDS(count < MOST_WORDS);
    }
    pid_t child;
    HOLDS(posix_spawn(&child, program, &actions, nullptr, list, environ) == 0);
    posix_spawn_file_actions_destroy(&actions);
    free(program);
    return child;
}

outcome wait_for_gdn(pid_t child) {
    int status;
    HOLDS(waitpid(child, &status, 0) == child);
    const outcome ended = {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status),
                           read_file("stdout", nullptr), read_file("stderr", nullptr)};
    REQUIRE(!strstr(ended.err, "Sanitizer") && !strstr(ended.err, "runtime error"), "%.3000s",
            ended.err);
    return ended;
}

outcome gdn(const char *format, ...) {
    char words[LONGEST_LINE];
    va_list values;
    va_start(values, format);
    vsnprintf(words, sizeof words, format, values);
    va_end(values);
    return wait_for_gdn(start_gdn(words));
}

json_t *result_of(const char *format, ...) {
    char words[LONGEST_LINE];
    va_list values;
    va_start(values, format);
    vsnprintf(words, sizeof words, format, values);
    va_end(values);
    const outcome ended = gdn("%s --json", words);
    REQUIRE(ended.status == 0, "gdn %s gave %d: %.900s", words, ended.status, ended.err);
    const json_t *lines = json_lines(ended.out);
    HOLDS(json_array_size(lines) > 0);
    return json_array_get(lines, json_array_size(lines) - 1);
}

json_t *json_lines(const char *text) {
    json_t *lines = json_array();
    parsed = parsed ? parsed : json_array();
    json_array_append_new(parsed, lines);
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        json_t *line = json_loadb(text, (size_t)(end - text), JSON_REJECT_DUPLICATES, nullptr);
        REQUIRE(json_is_object(line), "'%.*s' is not a JSON object", (int)(end - text), text);
        json_array_append_new(lines, line);
    }
    IS(text, "");
    return lines;
}

double number_in(const json_t *object, const char *key) {
    REQUIRE(json_is_number(json_object_get(object, key)), "there is no number '%s'", key);
    return json_number_value(json_object_get(object, key));
}

const char *text_in(const json_t *object, const char *key) {
    REQUIRE(json_is_string(json_object_get(object, key)), "there is no text '%s'", key);
    return json_string_value(json_object_get(object, key));
}

void refuses(int status, const char *text, const char *words) {
    const outcome ended = gdn("%s", words);
    REQUIRE(ended.status == status, "gdn %s gave %d: %.900s", words, ended.status, ended.err);
    SAYS(ended.err, text);
}

static FILE *create_file(const char *name) {
    FILE *file = fopen(new_path(name), "wb");
    HOLDS(file);
    return file;
}

void write_file(const char *name, const char *text) {
    FILE *file = create_file(name);
    fputs(text, file);
    fclose(file);
}

const char *read_file(const char *name, size_t *size) {
    FILE *file = fopen(new_path(name), "rb");
    REQUIRE(file, "there is no file %s", name);
    fseek(file, 0, SEEK_END);
    const size_t length = (size_t)ftell(file);
    char *text = new_bytes(length + 1);
    HOLDS(fseek(file, 0, SEEK_SET) == 0);
    text[fread(text, 1, length, file)] = '\0';
    fclose(file);
    if (size)
        *size = length;
    return text;
}

bool file_exists(const char *name) {
    return access(new_path(name), F_OK) == 0;
}

bool same_files(const char *one, const char *other) {
    size_t size, other_size;
    const char *bytes = read_file(one, &size), *other_bytes = read_file(other, &other_size);
    return size == other_size && memcmp(bytes, other_bytes, size) == 0;
}

void write_table(const char *name, table_shape shape, size_t rows, uint64_t seed) {
    FILE *file = create_file(name);
    fputs("small,large,noise,y\n", file);
    for (size_t i = 0; i < rows; i++) {
        const double a = next_normal(&seed), b = next_normal(&seed), c = next_normal(&seed);
        const double small = 0.01 * a, large = 5000 + 1000 * b;
        fprintf(file, "%.9g,%.9g,%.9g,", small, large, c);
        if (shape == LINE)
            fprintf(file, "%.9g\n", 300 + 2000 * small + 0.01 * large + next_normal(&seed));
        else if (shape == WALL)
            fputs(a + b / 2 > 0 ? "right\n" : "left\n", file);
        else
            fputs(a * a + b * b > 1.4 ? "out\n" : "in\n", file);
    }
    fclose(file);
}

void write_words(const char *name, size_t rows, uint64_t seed) {
    FILE *file = create_file(name);
    for (size_t i = 0; i < rows; i++) {
        const bool odd = next_uniform(&seed) < 0.5;
        fputs(odd ? "+1" : "-1", file);
        for (int band = 0; band < 10; band++) {
            const int pair = 25 * band + (int)(25 * next_uniform(&seed));
            fprintf(file, " %d:1", 2 * pair + 2 - (odd != (next_uniform(&seed) < 0.1)));
        }
        fputc('\n', file);
    }
    fclose(file);
}

void write_sentences(const char *name, size_t count, uint64_t seed) {
    FILE *file = create_file(name);
    for (size_t i = 0; i < count; i++)
        fprintf(file, "B-NP\tw=the\n%sI-NP\tw=dog\nO\tw=runs\n\n",
                next_uniform(&seed) < 0.5 ? "I-NP\tw=big\n" : "");
    fclose(file);
}

void write_images(const char *name, const char *labels_name, size_t count, uint64_t seed) {
    FILE *images = create_file(name), *labels = create_file(labels_name);
    const unsigned char high = count >> 8, low = count & 255;
    fwrite((unsigned char[]){0, 0, 8, 3, 0, 0, high, low, 0, 0, 0, 6, 0, 0, 0, 6}, 1, 16, images);
    fwrite((unsigned char[]){0, 0, 8, 1, 0, 0, high, low}, 1, 8, labels);
    for (size_t i = 0; i < count; i++) {
        const int upright = next_uniform(&seed) < 0.5, place = (int)(6 * next_uniform(&seed));
        fputc(upright, labels);
        for (int pixel = 0; pixel < 36; pixel++)
            fputc((upright ? pixel % 6 : pixel / 6) == place ? 255
                                                             : (int)(40 * next_uniform(&seed)),
                  images);
    }
    fclose(images);
    fclose(labels);
}
