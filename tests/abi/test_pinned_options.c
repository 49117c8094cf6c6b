/* Callers' specs rely on the names and defaults in options.txt, so the list only ever grows. */
#include "abi/pin.h"
#include "support/support.h"

TEST(every_pinned_option_keeps_its_name_and_default) {
    char *listing;
    size_t size;
    FILE *stream = open_memstream(&listing, &size);
    HOLDS(stream && fputc('\n', stream) != EOF);
    OK(gdn_options_list(nullptr, print_pin, stream));
    fclose(stream);

    FILE *pins = fopen("tests/abi/options.txt", "r");
    HOLDS(pins);
    size_t count = 0;
    for (char line[256] = "\n"; fgets(line + 1, sizeof line - 1, pins); count++)
        REQUIRE(strstr(listing, line), "this option is gone, or its default has changed: %s", line);
    HOLDS(count > 0);
    fclose(pins);
    free(listing);
}
