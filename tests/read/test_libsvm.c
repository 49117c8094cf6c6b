#include "read/reading.h"

#define FILE_OF(text) write_text("data.txt", text)

static const char *const same_rows[] = {
    "1 1:2 3:1\n-1\n-1 2:0.5\n",
    "1 3:1 1:2\n-1\n-1 2:0.5\n",
    "+1 qid:7 1:2 3:1 # 9:9\n-1 qid:7\n-1 2:.5#\n",
    "1.0 0:2 2:1\n-1.0\n-1e0 1:5e-1\n",
    "1 1:2 3:1 \r\n-1 \r\n-1 2:0.5",
    "1 1:2 3:1\r-1\r-1 2:0.5\r",
    "\xEF\xBB\xBF# made by hand\n\n 1\t1:2  3:1\n-1\n-1 2:0.5\n\n"};

LOOP_TEST(libsvm_spellings_give_the_same_rows, COUNT(same_rows)) {
    expect_file(FILE_OF(same_rows[_i]), DEFAULTS, "1 0:2 2:1 | -1 | -1 1:0.5", nullptr);
}

static const char *const refused[][2] = {
    {"1 1:1\n1 3:1 1:2 3:4\n", "line 2, column 11: the index 3 is repeated"},
    {"1 2:1 2:1\n", "the index 2 is repeated"},
    {"1 2000000000:1", "the index in '2000000000:1' is above the limit"},
    {"1 99999999999999999999999:1", "above the limit"},
    {"1 1:1\n0 2:\n", "line 2, column 3: the value in '2:' is not a number"},
    {"1 1:0,5\n", "is not a number"},
    {"1 1:nan\n", "is not a number"},
    {"1 1:1e999\n", "is infinite"},
    {"1 -1:1\n", "is not index:value"},
    {"1 0.5 2\n", "--format csv"},
    {"1,0.5,2\n", "--format csv"},
    {"1\n0\n", "no row has an index:value pair"},
    {"1:1 2:1\n", "the row has no label"},
    {"1 1:1\nx 1:1\n", "line 2, column 1: 'x' is not a number"},
    {"nan 1:1\n", "is a missing value"},
    {"1 1:1\n1 2:1\n", "every row has the label '1'"},
    {"# nothing\n", "it has no rows"},
    {"", "it is empty"}};

LOOP_TEST(a_bad_libsvm_file_is_refused_with_its_cause, COUNT(refused)) {
    must_refuse(FILE_OF(refused[_i][0]), DEFAULTS, refused[_i][1]);
}

TEST(two_classes_are_numbered_in_order_however_they_are_spelled) {
    const char *const pairs[][2] = {
        {"+1", "-1"}, {"1", "0"}, {"2", "1"}, {"10", "9"}, {"yes", "no"}};
    for (size_t i = 0; i < COUNT(pairs); i++) {
        data_file data =
            must_read(FILE_OF(new_text("%s 1:1\n%s 2:1\n", pairs[i][0], pairs[i][1])), DEFAULTS);
        HOLDS(data.classes == 2 && data.labels[0] == 1 && data.labels[1] == 0);
        HOLDS(data.x == nullptr); /* ones are not stored */
        data_free(&data);
    }
}

TEST(an_index_means_the_same_column_in_every_file) {
    data_file from_0 = must_read(FILE_OF("1 0:1 2:1\n0 1:1\n"), DEFAULTS);
    data_file from_1 = must_read(FILE_OF("1 1:1 2:1\n0 1:1\n"), DEFAULTS);
    expect_file(FILE_OF("1.0 1:5 2:6\n"), OPTIONS(.schema = from_0.schema), "1 1:5 2:6", nullptr);
    expect_file(FILE_OF("+1 0:4 1:5 2:6 9:7\n0 3:1\n"), OPTIONS(.schema = from_1.schema),
                "1 0:5 1:6 | 0", "left out 3 values");
    expect_file(FILE_OF("2:6\n0 1:5\n"), OPTIONS(.schema = from_1.schema, .task = TASK_NONE),
                " 1:6 |  0:5", nullptr);
    data_free(&from_0);
    data_free(&from_1);
}

TEST(labels_that_training_lacks_get_one_note) {
    data_file train = must_read(FILE_OF("1 1:1\n2 1:1\n"), DEFAULTS);
    expect_file(FILE_OF("3 1:1\n2 1:1\n4 1:1\n"), OPTIONS(.schema = train.schema),
                "? 0:1 | 2 0:1 | ? 0:1",
                "2 rows with a label that training did not have, such as '3'");
    data_free(&train);
}

static data_task task_for(size_t rows, double first, double step, size_t period) {
    char *text = "";
    for (size_t row = 0; row < rows; row++)
        text = new_text("%s%g 1:1\n", text, first + step * (double)(row % period));
    data_file data = must_read(FILE_OF(text), DEFAULTS);
    const data_task task = data.task;
    data_free(&data);
    return task;
}

TEST(labels_are_classes_when_they_are_a_few_whole_numbers) {
    HOLDS(task_for(3, 0, 1, 3) == TASK_CLASSES && task_for(30, 3, 2, 7) == TASK_CLASSES);
    HOLDS(task_for(90, 1, 1, 26) == TASK_CLASSES);
    HOLDS(task_for(90, 1950, 1, 26) == TASK_TARGETS && task_for(30, 0, 1, 30) == TASK_TARGETS);
    HOLDS(task_for(30, 0, 0.5, 3) == TASK_TARGETS);
    expect_file(FILE_OF("1 1:1\n0 1:1\n"), (read_options){.task = TASK_TARGETS}, "=1 0:1 | =0 0:1",
                nullptr);
}

TEST(a_value_too_large_for_float32_is_refused) {
    must_refuse(FILE_OF("1 1:1e39\n0\n"), (read_options){}, "too large for this --dtype");
}

TEST(options_for_tables_are_refused_on_libsvm) {
    must_refuse(FILE_OF("1 1:1\n"), OPTIONS(.ignore = "1"), "--ignore does not apply");
}

TEST(random_sparse_rows_come_back_exactly) {
    enum { ROWS = 3000, COLUMNS = 40 };
    double *expected = new_zeros(GDN_F64, ROWS * COLUMNS);
    const char *path = new_path("random.svm");
    FILE *file = fopen(path, "w");
    uint64_t seed = 3;
    for (size_t row = 0; row < ROWS; row++) {
        fprintf(file, "%zu", row % 2);
        for (size_t step = 0; step < COLUMNS; step++) {
            const size_t column = row % 3 ? step : step * 7 % COLUMNS;
            if (next_uniform(&seed) < 0.7)
                continue;
            expected[row * COLUMNS + column] = row < 1000 ? 1 : next_normal(&seed);
            fprintf(file, " %zu:%.17g", column + 1, expected[row * COLUMNS + column]);
        }
        fputs("\r\n", file);
    }
    fclose(file);
    data_file data = must_read(path, DEFAULTS);
    HOLDS(data_make_dense(&data) && data.rows == ROWS && data.inputs == COLUMNS);
    HOLDS(same_bits(GDN_F64, ROWS * COLUMNS, data.x, expected));
    data_free(&data);
}
