// Each C++ test is a program that passes its cases to run(). Check cannot serve here, since its
// assertions jump over destructors.
#ifndef GDN_TESTS_TESTING_HPP
#define GDN_TESTS_TESTING_HPP

#include <gdn/gdn.hpp>

#include <cmath>
#include <cstdio>
#include <filesystem>
#include <unistd.h>

#define EXPECT(...) testing::expect((__VA_ARGS__), __LINE__, #__VA_ARGS__)
#define EXPECT_FAILS(code, words, ...) EXPECT(testing::fails(code, words, [&] { __VA_ARGS__; }))
#define CASE(function) {#function, function}

using doubles = std::vector<double>;
using floats = std::vector<float>;

namespace testing {

inline void expect(bool holds, int line, const char *claim) {
    if (!holds)
        throw std::logic_error("line " + std::to_string(line) + ": " + claim);
}

template <typename Call>
bool fails(gdn_status status, const char *words, Call call) {
    try {
        call();
    } catch (const gdn::error &failure) {
        if (failure.status() == status && std::strstr(failure.what(), words))
            return true;
        throw;
    }
    return false;
}

inline bool near(double found, double expected, double tolerance = 1e-9) {
    return std::abs(found - expected) <= tolerance;
}

inline bool near(const doubles &found, const doubles &expected, double tolerance = 1e-9) {
    return std::equal(found.begin(), found.end(), expected.begin(), expected.end(),
                      [&](double a, double b) { return near(a, b, tolerance); });
}

struct scratch_file {
    ~scratch_file() { std::remove(name.c_str()); }
    const std::string name =
        std::filesystem::temp_directory_path() / ("gdn-cpp-test-" + std::to_string(getpid()));
};

inline int run(std::initializer_list<std::pair<const char *, void (*)()>> cases) {
    size_t failed = 0;
    for (const auto &[name, body] : cases) {
        try {
            body();
        } catch (const std::exception &failure) {
            std::printf("%s: %s\n", name, failure.what());
            failed++;
        }
    }
    std::printf("%zu of %zu cases passed\n", cases.size() - failed, cases.size());
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

} // namespace testing

using testing::near;

#endif
