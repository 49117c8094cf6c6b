#include "read/reading.h"

#define FILE_OF(text) write_text("data.crf", text)

static const char training[] = "B-NP\tw=He\tlength:0.5\n"
                               "B-VP\tt=12\\:30\tpath=a\\\\:2\tw=a b\\c\n"
                               "\n\n"
                               "O\tw=He\t\n"
                               "B-NP";

TEST(crfsuite_files_give_sequences_of_named_attributes) {
    data_file data = must_read(FILE_OF(training), DEFAULTS);
    expect_rows(&data, nullptr, "B-NP 0:1 1:0.5 | B-VP 2:1 3:2 4:1 | O 0:1 | B-NP");
    HOLDS(data.sequences == 2 && data.starts[1] == 2 && data.starts[2] == 4 && !data.weights);
    const char *const names[] = {"w=He", "length", "t=12:30", "path=a\\", "w=a b\\c"};
    for (size_t i = 0; i < COUNT(names); i++)
        HOLDS(gdn_schema_find(data.schema, GDN_NAMES_COLUMNS, names[i]) == (int32_t)i);
    data_free(&data);
}

TEST(a_test_file_keeps_the_attributes_and_labels_of_training) {
    data_file train = must_read(FILE_OF(training), DEFAULTS);
    expect_file(write_text("no-ending", "I-LST\tw=new\tlength\r\nO\tw=He\r\n \r\nI-LST\r\n"),
                OPTIONS(.schema = train.schema), "? 1:1 | O 0:1 | ?", "'I-LST'");
    expect_file(FILE_OF("\tw=He\n"), OPTIONS(.schema = train.schema, .task = TASK_NONE), " 0:1",
                nullptr);
    must_refuse(write_text("a.csv", "1,2\n"), OPTIONS(.schema = train.schema), "trained on crf");
    data_free(&train);
}

TEST(a_sequence_may_have_a_weight) {
    data_file data = must_read(FILE_OF("A\tx\n\n@weight:2.5\nB\ty\nA\tx\n\nB\tx\n"), DEFAULTS);
    HOLDS(data.sequences == 3 && same_bits(GDN_F64, 3, data.weights, (double[]){1, 2.5, 1}));
    data_free(&data);
}

static const char *const refused[][2] = {
    {"A\tx\nB\ty\turl=http://a\n", "line 2, column 3: in 'url=http://a', what follows the colon"},
    {"A\tx:1e999\n", "the weight is infinite"},
    {"He PRP B-NP\n", "spaces but no tabs"},
    {"A\tx\n\ty\n", "line 2, column 1: the cell is empty"},
    {"x:2\ty\n", "has a colon"},
    {"A\tx\nB\ty\rA\tx\n", "carriage return"},
    {"@weight:-1\nA\tx\n", "negative"},
    {"A\nB\n", "no token has an attribute"}};

LOOP_TEST(a_bad_crfsuite_file_is_refused_with_its_cause, COUNT(refused)) {
    must_refuse(FILE_OF(refused[_i][0]), DEFAULTS, refused[_i][1]);
}
