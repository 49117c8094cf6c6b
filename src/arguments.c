#include "arguments.h"

#include "console.h"
#include "spec.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

const char *option_get(const arguments *values, const option *which) {
    return which->name ? *(const char *const *)((const char *)values + which->offset) : nullptr;
}

const char *seed_of(const arguments *values) {
    return values->seed ? values->seed : "1";
}

bool is_whole(const char *text) {
    return *text && !text[strspn(text, "0123456789")] && strtod(text, nullptr) < 0x1p53;
}

size_t whole_or(const char *text, size_t otherwise) {
    return text ? (size_t)strtoull(text, nullptr, 10) : otherwise;
}

/* With single spaces between words, so that specs can be searched and compared. */
static const char *tidy_spec(const char *spec) {
    char *tidy = formatted("%s", spec), *next = tidy;
    for (; *spec; spec++)
        if (!isspace((unsigned char)*spec))
            *next++ = *spec;
        else if (next > tidy && next[-1] != ' ')
            *next++ = ' ';
    next[next > tidy && next[-1] == ' ' ? -1 : 0] = '\0';
    return tidy;
}

static const char *checked_whole(const option *which, const char *text) {
    const char *words = strchr(which->placeholder, '|');
    if (is_whole(text) && whole_or(text, 0) >= which->least)
        return formatted("%zu", whole_or(text, 0));
    if (!words || strchr(text, ' ') || !spec_is(text, words + 1))
        die_usage("--%s takes a whole number from %zu up%s%s, not '%s'", which->name, which->least,
                  words ? " or " : "", words ? words + 1 : "", text);
    return text;
}

static const char *checked(const option *which, const char *text) {
    if (which->type == TAKES_SPEC)
        text = tidy_spec(text);
    if (!*text)
        die_usage("--%s needs a value: %s", which->name, which->placeholder);
    if (which->type == TAKES_WHOLE)
        return checked_whole(which, text);
    if (which->type == TAKES_WORD && (strchr(text, ' ') || !spec_is(text, which->placeholder)))
        die_usage("--%s takes %s, not '%s'", which->name, which->placeholder, text);
    if (which->type == TAKES_FRACTION) {
        char *end;
        const double share = strtod(text, &end);
        if (*end || !(share > 0 && share < 1))
            die_usage("--%s takes a share between 0 and 1, not '%s'", which->name, text);
    }
    return text;
}

void option_set(arguments *values, const option *which, const char *text) {
    *(const char **)((char *)values + which->offset) = checked(which, text);
}

static bool is_repeatable(const option *which) {
    return which->offset == offsetof(arguments, regularizer);
}

static const option *find_option(const command *user, const char *word) {
    const char *known = "";
    const option *next;
    for (size_t i = 0; (next = option_at(i)); i++)
        if (next->name && next->commands & user->bit && strncmp(word, "--", 2) == 0 &&
            strcmp(word + 2, next->name) == 0)
            return next;
    for (size_t i = 0; (next = option_at(i)); i++)
        if (next->name && next->commands & user->bit)
            known = formatted("%s --%s", known, next->name);
    die_usage("%s has no option '%s'; it has:%s --help", user->name, word, known);
}

/* Returns how many words after this one it used. */
static int take_option(const command *user, const char *word, const char *following,
                       arguments *values) {
    const option *which = find_option(user, spec_part(word, "=", 0));
    const char *attached = strchr(word, '='), *earlier = option_get(values, which);
    if (which->type == TAKES_NOTHING) {
        if (attached)
            die_usage("--%s takes no value, but has '%s'", which->name, attached + 1);
        option_set(values, which, FLAG_SET);
        return 0;
    }
    if (earlier && !is_repeatable(which))
        die_usage("--%s is given twice", which->name);
    const bool missing = !following || strncmp(following, "--", 2) == 0;
    option_set(values, which, attached ? attached + 1 : missing ? "" : following);
    if (earlier)
        values->regularizer =
            formatted("%s" REGULARIZER_SEPARATOR "%s", earlier, values->regularizer);
    return !attached;
}

static void take_operand(const command *user, const char *word, arguments *values) {
    if (user->bit & (PREDICT | SHOW) && !values->load)
        values->load = word;
    else if (user->bit != SHOW && !values->data)
        values->data = word;
    else
        die_usage("%s takes %s, so '%s' is one word too many%s", user->name, user->operands, word,
                  strchr(word, '=') ? "; put quotes around a spec, as in \"adam lr=0.01\"" : "");
}

bool arguments_parse(const command *which, int count, char **words, arguments *values) {
    bool options_ended = false;
    for (int i = 0; i < count; i++) {
        const char *word = words[i];
        if (options_ended || word[0] != '-' || !word[1])
            take_operand(which, word, values);
        else if (strcmp(word, "--") == 0)
            options_ended = true;
        else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
            return false;
        else
            i += take_option(which, word, i + 1 < count ? words[i + 1] : nullptr, values);
    }
    if (!(which->bit == SHOW ? values->load : values->data))
        die_usage("%s needs %s; see 'gdn %s --help'", which->name, which->operands, which->name);
    return true;
}

static const char *for_shell(const char *text) {
    if (!text[strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,=")])
        return text;
    if (!strpbrk(text, "\"$`\\!"))
        return formatted("\"%s\"", text);
    const char *quoted = "", *part;
    for (size_t i = 0; (part = spec_part(text, "'", i)); i++)
        quoted = formatted("%s%s'%s'", quoted, i ? "\\'" : "", part);
    return quoted;
}

const char *arguments_spell(const arguments *values, const arguments *known) {
    const char *line = "", *part;
    const option *next;
    for (size_t i = 0; (next = option_at(i)); i++) {
        const char *value = option_get(values, next),
                   *old = known ? option_get(known, next) : nullptr;
        if (!value || !next->shapes_run || (old && strcmp(old, value) == 0))
            continue;
        if (next->type == TAKES_NOTHING)
            line = formatted("%s --%s", line, next->name);
        else if (!is_repeatable(next))
            line = formatted("%s --%s %s", line, next->name, for_shell(value));
        else
            for (size_t r = 0; (part = spec_part(value, REGULARIZER_SEPARATOR, r)); r++)
                line = formatted("%s --%s %s", line, next->name, for_shell(part));
    }
    return *line ? line + 1 : line;
}
