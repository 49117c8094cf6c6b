#include "read/reading.h"

#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static char *write_gzip(const char *name, const char *text, int copies) {
    char *path = new_path(name);
    gzFile file = gzopen(path, "wb");
    for (int i = 0; i < copies; i++)
        HOLDS(gzputs(file, text) > 0);
    HOLDS(gzclose(file) == Z_OK);
    return path;
}

TEST(a_gzipped_file_is_read_by_the_rest_of_its_name) {
    expect_file(write_gzip("DATA.CSV.GZ", "1,0\n2,1\n", 1), DEFAULTS, "0 1 | 1 2", nullptr);
    expect_file(write_gzip("data.csv", "0 1:1\n1\n", 1), OPTIONS(.format = "libsvm"), "0 0:1 | 1",
                nullptr);
    must_refuse(write_text("data", "1"), OPTIONS(.format = "arff"), "csv, tsv, npy or crf");
}

TEST(standard_input_is_read_as_a_file_is) {
    HOLDS(freopen(write_gzip("piped", "1,0\n2,1\n", 1), "r", stdin));
    expect_file("-", OPTIONS(.format = "csv"), "0 1 | 1 2", nullptr);
    must_refuse("-", DEFAULTS, "standard input: it is empty");
}

TEST(a_gzip_stream_that_is_cut_anywhere_is_refused) {
    const char *path = write_gzip("data.gz", "1 1:1\n0 2:1\n", 3);
    struct stat about;
    HOLDS(stat(path, &about) == 0);
    for (off_t size = about.st_size - 1; size >= 2; size--) {
        HOLDS(truncate(path, size) == 0);
        must_refuse(path, DEFAULTS, "the gzip stream is cut off");
    }
}

TEST(a_wrong_checksum_at_the_end_of_a_long_gzip_stream_is_refused) {
    const char *path = write_gzip("data.csv.gz", "1.25,0\n2.75,1\n", 30000);
    FILE *file = fopen(path, "r+b");
    HOLDS(file && fseek(file, -8, SEEK_END) == 0 && fputs("xxxx", file) >= 0 && fclose(file) == 0);
    must_refuse(path, DEFAULTS, "the gzip stream is damaged");
}

TEST(a_line_may_be_longer_than_the_window) {
    enum { WIDTH = 40000 };
    const char *path = new_path("wide.csv");
    FILE *file = fopen(path, "w");
    for (size_t i = 0; i < 2 * WIDTH; i++)
        fprintf(file, "%zu%s", i + 1, (i + 1) % WIDTH ? "," : "\r\n");
    fclose(file);
    data_file data = must_read(path, OPTIONS(.task = TASK_NONE));
    HOLDS(data.rows == 2 && data.inputs == WIDTH);
    for (size_t i = 0; i < 2 * WIDTH; i++)
        HOLDS(at(GDN_F64, data.x, i) == (double)(i + 1));
    data_free(&data);
}

TEST(what_is_no_data_file_is_named) {
    must_refuse(new_path("absent.csv"), DEFAULTS, "absent.csv: No such file");
    must_refuse("tests", DEFAULTS, "tests: Is a directory");
    must_refuse(write_text("book.xlsx", "PK\3\4..."), DEFAULTS, "save the table as CSV");
    must_refuse(write_text("a9a.bz2", "BZh91AY&SY"), DEFAULTS, "bzcat");
    must_refuse(write_bytes("a.csv",
                            "\xFF\xFE"
                            "1\0,\0",
                            6),
                DEFAULTS, "UTF-16");
    must_refuse(write_bytes("a.csv", "1,0\n2\0,1\n", 9), DEFAULTS, "NUL bytes");
}
