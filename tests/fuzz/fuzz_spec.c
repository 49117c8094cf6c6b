/* Specs: any text is parsed or refused with a message, and what is parsed survives being written
 * out and parsed again. */
#include "base/sample_options.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *spec = strndup((const char *)data, size);
    gdn_settings first, second;
    if (spec && gdn_settings_parse(&first, &sample_family, spec) == GDN_OK) {
        char written[GDN_SPEC_SIZE];
        gdn_settings_format(&first, written);
        if (gdn_settings_parse(&second, &sample_family, written) != GDN_OK ||
            !same_settings(&first, &second))
            abort();
    } else if (spec && !*gdn_last_error()) {
        abort();
    }
    free(spec);
    return 0;
}
