/* The reader of CSV and TSV files. */
#include "fuzz/readers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return fuzz_reader("csv", true, data, size);
}
