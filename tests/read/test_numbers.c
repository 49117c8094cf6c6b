#include "read/reading.h"

#include "read/number.h"

static void expect_as_strtod(const char *text) {
    char *expected_end;
    const double expected = strtod(text, &expected_end);
    double value;
    const char *end = scan_number(text, '.', &value);
    REQUIRE(end == expected_end && same_bits(GDN_F64, 1, &value, &expected), "%s gave %a, not %a",
            text, value, expected);
}

TEST(hard_numbers_have_the_bits_of_strtod) {
    const char *const texts[] = {"0",
                                 "-0",
                                 "-0.0e-30",
                                 "+1.",
                                 ".5",
                                 "1e",
                                 "1e+",
                                 "1e23",
                                 "8.5e22",
                                 "1e-27",
                                 "1e-28",
                                 "9007199254740992",
                                 "9007199254740993",
                                 "9007199254740993.0",
                                 "9007199254740995.000",
                                 "4503599627370496.5",
                                 "4503599627370497.5",
                                 "4503599627370496.501",
                                 "9999999999999999999",
                                 "18446744073709551616",
                                 "0.00000000000000000000000000001234567890123456789",
                                 "0.0012345678901234567891",
                                 "1.7976931348623157e308",
                                 "1e309",
                                 "4.9e-324",
                                 "1e-400",
                                 "1e00000000001",
                                 "1e-99999999999999999999",
                                 "000000000000000000000000.5"};
    for (size_t i = 0; i < COUNT(texts); i++)
        expect_as_strtod(texts[i]);
}

TEST(random_numbers_have_the_bits_of_strtod) {
    uint64_t seed = 1;
    char text[80];
    for (int i = 0; i < 60000; i++) {
        const double value = next_normal(&seed) * pow(10, 6 * next_normal(&seed));
        snprintf(text, sizeof text,
                 i % 3 == 0   ? "%.*g"
                 : i % 3 == 1 ? "%.*e"
                              : "%.*f",
                 i % 23, value);
        expect_as_strtod(text);
        /* Halfway between two doubles, to as many digits as the quick path takes. */
        snprintf(text, sizeof text, "%.18Le", ((long double)value + nextafter(value, 0)) / 2);
        expect_as_strtod(text);
    }
}

TEST(numbers_are_read_as_spreadsheets_show_them) {
    const struct {
        const char *text;
        char mark;
        double value;
    } cases[] = {
        {"1,234,567.5", '.', 1234567.5}, {"1.234,5", ',', 1234.5}, {"1\u00A0234,5", ',', 1234.5},
        {"1'234.5", '.', 1234.5},        {"-$1,200", '.', -1200},  {"$-3", '.', -3},
        {"12,50 €", ',', 12.5},          {"(7.5)", '.', -7.5},     {"\u22122", '.', -2},
        {"12.3%", '.', 0.123},           {"1,5e-40", ',', 1.5e-40}};
    double value;
    for (size_t i = 0; i < COUNT(cases); i++)
        REQUIRE(read_shown_number(cases[i].text, cases[i].mark, &value) && value == cases[i].value,
                "%s", cases[i].text);
    const char *const others[] = {"",      "-",    "$",   "1,23", "0,123", "1234,567",
                                  "1.2.3", "0x10", "nan", "(1",   "1 2",   "12 kg"};
    for (size_t i = 0; i < COUNT(others); i++)
        REQUIRE(!read_shown_number(others[i], '.', &value), "%s", others[i]);
}

TEST(dates_and_quantities_are_told_from_categories) {
    const char *const quantities[] = {"2024-01-31", "31/01/2024", "2024-01", "12:30",
                                      "12 kg",      "1.5kg",      "-inf",    "2024-01-31T08:00Z"};
    const char *const categories[] = {"10-19", "4WD", "3+", ">50K", "A1", "1st", "-", "infant"};
    for (size_t i = 0; i < COUNT(quantities); i++)
        REQUIRE(resembles_number(quantities[i]), "%s", quantities[i]);
    for (size_t i = 0; i < COUNT(categories); i++)
        REQUIRE(!resembles_number(categories[i]), "%s", categories[i]);
}
