#include "base/sample_options.h"
#include "support/support.h"

#include <locale.h>
#include <stdio.h>

static gdn_settings parsed(const char *spec) {
    gdn_settings settings;
    OK(gdn_settings_parse(&settings, &sample_family, spec));
    return settings;
}

static double value_of(const gdn_settings *settings, const char *key) {
    return checked_value(gdn_settings_get(settings, nullptr, key, &got_value), key);
}

TEST(a_spec_sets_what_it_names_and_leaves_the_defaults) {
    const gdn_settings settings =
        parsed(" adam\tlr=3e-4\n batch=auto order=sequential hidden=7,5 ");
    ck_assert_str_eq(gdn_settings_name(&settings), "adam");
    HOLDS(value_of(&settings, "lr") == 3e-4 && value_of(&settings, "beta") == 0.9);
    HOLDS(value_of(&settings, "batch") == -2 && value_of(&settings, "order") == 1);
    HOLDS(settings.list_length == 2 && settings.list[0] == 7 && settings.list[1] == 5);
    HOLDS(parsed("adam").list_length == 1 && parsed("adam").list[0] == 16);
    HOLDS(gdn_family_has_kind(&sample_family, " sgd lr=1"));
    HOLDS(!gdn_family_has_kind(&sample_family, "sg") &&
          !gdn_family_has_kind(&sample_family, nullptr));
}

static const struct {
    const char *spec, *named, *allowed;
} refusals[] = {{"adam lr=-1", "lr=-1", ">= 0"},
                {"adam learning_rate=1", "'learning_rate'", "lr, batch, order"},
                {"adma", "'adma'", "sgd, adam"},
                {nullptr, "spec is empty", "sgd, adam"},
                {"sgd beta=0.5", "'beta'", "it has: lr"},
                {"adam beta=1", "beta=1", "< 1"},
                {"adam eps=0", "eps=0", "> 0"},
                {"adam amsgrad=2", "amsgrad=2", "0 or 1"},
                {"adam shift=nan", "shift=nan", "a number"},
                {"sgd lr=inf", "lr=inf", "a number"},
                {"sgd lr=0,5", "lr=0,5", "a number"},
                {"sgd lr=1x", "lr=1x", "a number"},
                {"sgd lr= 1", "lr=", "a number"},
                {"sgd lr = 1", "lr=VALUE", "without spaces"},
                {"sgd lr=1 lr=1", "lr", "twice"},
                {"sgd batch=1.5", "batch=1.5", "whole number"},
                {"sgd batch=-1", "batch=-1", "full or auto"},
                {"sgd batch=9007199254740993", "batch=9007", "< 2^53"},
                {"sgd order=1", "order=1", "shuffle, sequential or replacement"},
                {"adam hidden=3,", "hidden=3,", "a list of whole numbers"},
                {"adam hidden=3,0", "hidden=3,0", ">= 1"},
                {"adam hidden=1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1",
                 "hidden", "at most 32"}};

LOOP_TEST(a_bad_spec_names_the_word_and_what_is_allowed, COUNT(refusals)) {
    gdn_settings settings;
    FAILS(gdn_settings_parse(&settings, &sample_family, refusals[_i].spec), GDN_E_ARGUMENT,
          refusals[_i].named);
    REQUIRE(strstr(gdn_last_error(), refusals[_i].allowed), "%s", gdn_last_error());
}

TEST(only_live_options_can_be_set_and_a_refusal_changes_nothing) {
    gdn_settings settings = parsed("adam");
    OK(gdn_settings_set(&settings, "beta", 0.5));
    OK(gdn_settings_set(&settings, "batch", -1));
    OK(gdn_settings_set(&settings, "order", 2));
    FAILS(gdn_settings_set(&settings, "eps", 1), GDN_E_STATE, "only in the spec");
    FAILS(gdn_settings_set(&settings, "beta", 1.5), GDN_E_ARGUMENT, "beta=1.5");
    FAILS(gdn_settings_set(&settings, "lr", NAN), GDN_E_ARGUMENT, "lr=");
    FAILS(gdn_settings_set(&settings, "order", 3), GDN_E_ARGUMENT, "order=3");
    FAILS(gdn_settings_set(&settings, "rate", 1), GDN_E_ARGUMENT, "'rate'");
    FAILS(gdn_settings_set(&settings, nullptr, 1), GDN_E_ARGUMENT, "key is NULL");
    const gdn_settings expected = parsed("adam beta=0.5 batch=full order=replacement");
    HOLDS(same_settings(&settings, &expected));
}

TEST(readings_come_before_options_and_nan_is_undefined) {
    const gdn_settings settings = parsed("adam");
    const gdn_reading readings[] = {{"lr", 7}, {"zeta", NAN, "no batch yet"}, {}};
    double value;
    OK(gdn_settings_get(&settings, readings, "lr", &value));
    FAILS(gdn_settings_get(&settings, readings, "zeta", &value), GDN_E_UNDEFINED, "no batch yet");
    FAILS(gdn_settings_get(&settings, readings, "hidden", &value), GDN_E_ARGUMENT, "a list");
    FAILS(gdn_settings_get(&settings, readings, "xi", &value), GDN_E_ARGUMENT, "zeta, beta");
    HOLDS(value == 7);
}

TEST(written_settings_parse_back_exactly) {
    uint64_t seed = 1;
    for (int trial = 0; trial < 1000; trial++) {
        gdn_settings settings = parsed(trial % 2 ? "adam hidden=9,1000,1" : "adam");
        const int exponent = (int)(next_uniform(&seed) * 2090) - 1074;
        OK(gdn_settings_set(&settings, "shift", ldexp(next_normal(&seed), exponent)));
        OK(gdn_settings_set(&settings, "beta", next_uniform(&seed)));
        OK(gdn_settings_set(&settings, "batch", ceil(next_uniform(&seed) * GDN_WHOLE_MAX)));
        OK(gdn_settings_set(&settings, "order", trial % 3));
        char spec[GDN_SPEC_SIZE];
        gdn_settings_format(&settings, spec);
        const gdn_settings again = parsed(spec);
        REQUIRE(same_settings(&settings, &again), "%s", spec);
    }
}

TEST(a_decimal_comma_locale_changes_nothing) {
    const char *source = new_path("source");
    FILE *file = fopen(source, "w");
    HOLDS(file);
    fputs("LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n",
          file);
    fclose(file);
    /* localedef's status tells of the categories that are left out, so setlocale is the judge. */
    /* NOLINTNEXTLINE(bugprone-command-processor): the paths are the test's own */
    HOLDS(system(new_text("localedef --quiet -c -i %s %s", source, new_path("comma"))) != -1);
    setenv("LOCPATH", new_path(""), 1);
    REQUIRE(setlocale(LC_NUMERIC, "comma"),
            "localedef made no locale; it needs the locales package");

    const gdn_settings settings = parsed("sgd lr=0.5");
    HOLDS(value_of(&settings, "lr") == 0.5);
    char spec[GDN_SPEC_SIZE];
    gdn_settings_format(&settings, spec);
    ck_assert_str_eq(spec, "sgd lr=0.5 batch=32 order=shuffle");
    ck_assert_str_eq(new_text("%.1f", 0.5), "0,5");
    setlocale(LC_NUMERIC, "C");
}

static gdn_status count_until_negative(void *user, const char *noun, const char *kind,
                                       const char *key, const char *default_value,
                                       const char *allowed, int32_t live, const char *help) {
    REQUIRE(*noun && help && *help, "%s %s %s has no help", noun, kind, key);
    HOLDS(*key ? *default_value && *allowed : !live);
    return ++*(int *)user < 0 ? GDN_E_IO : GDN_OK;
}

TEST(the_listing_describes_every_option_and_can_be_stopped) {
    int all = 0, context = 0, stopped = -9;
    OK(gdn_options_list(nullptr, count_until_negative, &all));
    OK(gdn_options_list("context", count_until_negative, &context));
    HOLDS(context >= 3 && all > context);
    FAILS(gdn_options_list(nullptr, count_until_negative, &stopped), GDN_E_CALLBACK, "returned -4");
    HOLDS(stopped == -8);
    FAILS(gdn_options_list("contxt", count_until_negative, &all), GDN_E_ARGUMENT, "context");
}
