#include "read/reading.h"

#define FILE_OF(text) write_text("data.csv", text)

static const char clean_rows[] = "yes 1.5 0 1 1200 | no -2 1 0 30.25 | yes 0.125 0 1 7";

/* Each is the first one, as some program or person saves it. */
static const char *const saved_forms[] = {
    "size,colour,price,sold\n1.5,red,1200,yes\n-2,blue,30.25,no\n0.125,red,7,yes\n",
    "1.5,red,1200,yes\n-2,blue,30.25,no\n0.125,red,7,yes",
    "\xEF\xBB\xBF\"size\",\"colour\",\"price\",\"sold\"\r\n\"1.5\",\"red\",\"1200\",\"yes\"\r\n"
    "\"-2\",\"blue\",\"30.25\",\"no\"\r\n\"0.125\",\"red\",\"7\",\"yes\"\r\n",
    "size,colour,price,sold\r1.5,red,1200,yes\r-2,blue,30.25,no\r0.125,red,7,yes\r",
    "size;colour;price;sold\n1,5;red;1.200;yes\n-2;blue;30,25;no\n0,125;red;7;yes\n",
    "1,5;red;1200,0;yes\n-2,0;blue;30,25;no\n0,125;red;7,0;yes\n",
    "sep=;\nsize;colour;price;sold\n1.5;red;1200;yes\n-2;blue;30.25;no\n0.125;red;7;yes\n",
    "size,colour,price,sold\n\"1,5\",red,1200,yes\n-2,blue,\"30,25\",no\n\"0,125\",red,7,yes\n",
    "size\tcolour\tprice\tsold\n1.5\tred\t1200\tyes\n-2\tblue\t30.25\tno\n0.125\tred\t7\tyes\n",
    "size | colour | price | sold\n1.5 | red | 1200 | yes\n-2|blue|30.25|no\n0.125|red|7|yes\n",
    "Sales, by size\n\nsize,colour,price,sold\n\n1.5,red,1200,yes\n,,,\n-2,blue,30.25,no\n"
    "0.125,red,7,yes\n\n\n",
    "Sales,,,\nExported,2024-01-31,,\n,,,\nsize,colour,price,sold\n1.5,red,1200,yes\n"
    "-2,blue,30.25,no\n0.125,red,7,yes\n",
    "# made, with, some, care\nsize,colour,price,sold\n1.5,red,1200,yes\n# a remark\n"
    "-2,blue,30.25,no\n0.125,red,7,yes\n",
    "size,colour,price,sold\n1.5,red,1200,yes,\n-2,blue,30.25,no,\n0.125,red,7,yes,\n",
    ",size,colour,,price,sold,,\n,1.5,red,,1200,yes,,\n,-2,blue,,30.25,no,,\n,0.125,red,,7,yes,,\n",
    ",size,colour,price,sold\n0,1.5,red,1200,yes\n1,-2,blue,30.25,no\n2,0.125,red,7,yes\n",
    ",0,1,2,3\n0,1.5,red,1200,yes\n1,-2,blue,30.25,no\n2,0.125,red,7,yes\n",
    "size,colour,price,sold\n\"1\",1.5,red,1200,yes\n\"2\",-2,blue,30.25,no\n\"3\",0.125,red,7,"
    "yes\n",
    "size,colour,price,sold\n150%,red,\"$1,200.00\",yes\n(2),blue,$30.25,no\n12.5%,red,$7,yes\n",
    "size,colour,price,sold\n1.5,red,1200,yes\n\xEF\xBB\xBFsize,colour,price,sold\n"
    "-2,blue,30.25,no\n0.125,red,7,yes\n",
    "\"size\n(cm)\",x,x,sold\n1.5,\"red, \"\"dark\"\"\",1200,yes\n-2,5\" blue,30.25,no\n"
    "0.125, \"red, \"\"dark\"\"\" ,7,yes\n"};

LOOP_TEST(a_table_as_people_save_it_gives_the_clean_result, COUNT(saved_forms)) {
    expect_file(FILE_OF(saved_forms[_i]), DEFAULTS, clean_rows, "one-hot encoded");
}

static const char *const refused[][2] = {
    {"a,b,y\n1,2,0\n3,,1\n", "line 3, column 2 ('b'): the cell is empty; --missing drop"},
    {"a,b,y\n1,NA,0\n3,4,1\n", "line 2, column 2 ('b'): 'NA' is a missing value; --missing drop"},
    {"a,b,y\n1,2,0\n3,oops,1\n5,6,1\n",
     "line 3, column 2 ('b'): 'oops' is not a number; --missing"},
    {"a,b,y\n1,oops,0\n3,4,1\n5,6,1\n", "line 2, column 2 ('b'): 'oops' is not a number"},
    {"a,b,y\n1,2,0\n3,4,?\n", "line 3, column 3 ('y'): '?' is a missing value"},
    {"a,b,y\n1,2,0\n3,4,1\n5,6,l\n", "line 4, column 3 ('y'): 'l' is not a number"},
    {"a,day,y\n1,2024-01-31,0\n3,2024-02-01,1\n", "--ignore 2"},
    {"a,b,y\n1,2,0\n3,1e999,1\n", "is infinite"},
    {"a,b,y\n\"1,234\",2,0\n3,4,1\n", "'1,234' may be 1234 or 1.234; --decimal"},
    {"a;b;y\n1.234;2;0\n3;4;1\n", "line 2, column 1 ('a'): '1.234' may be"},
    {"a;b;y\n1,5;2,5;0\n3.5;4;1\n", "'3.5' has a decimal point"},
    {"a,b,y\n1,2,0\n3,4\n5,6,1\n", "line 3, column 3: the row has 2 cells, where the table has 3"},
    {"a,b,y\n1,2,0\n3,4,5,1\n5,6,1\n", "line 3, column 4: the row has 4 cells"},
    {"a,b,y\n1,5,2,0\n3,5,4,1\n5,5,6,1\n", "line 1, column 4: the row has 3 cells"},
    {"a,b,y\n1,2,0\n3,\"4,1\n5,6,1\n", "line 3, column 2: a quote is never closed"},
    {"a,b,y\n1,2,0\n3,\"x\"y,1\n", "line 3, column 2: a quote is out of place"},
    {"0,1,2\n0.5,0.25,1\n0.75,2,0\n", "--header no or --header yes"},
    {"2019,2020,y\n1,2,0\n3,4,1\n", "give --header yes"},
    {"2019,kind\n1,a\n1,a\n1,a\n1,a\n1,a\n1,a\n1,a\n1,a\n1,a\n1,b\n1,b\n1,b\n1,b\n1,b\n1,b\n",
     "--header no or --header yes"},
    {"k,a,y\np,1,2.5\nq,3,4\nTotal,4,6.5\n", "line 4, column 1: the last row seems to be a total"},
    {"a,b,y\n", "it has no rows"},
    {"1\n2\n", "no column to learn from"}};

LOOP_TEST(an_unclear_table_is_refused_with_its_cause, COUNT(refused)) {
    must_refuse(FILE_OF(refused[_i][0]), DEFAULTS, refused[_i][1]);
}

TEST(the_options_that_messages_name_settle_the_matter) {
    expect_file(FILE_OF("0,1,2\n5,6,1\n7,8,0\n"), OPTIONS(.header = "yes"), "1 5 6 | 0 7 8",
                nullptr);
    expect_file(FILE_OF("0,1,2\n5,6,1\n"), OPTIONS(.header = "no"), "2 0 1 | 1 5 6", nullptr);
    expect_file(FILE_OF("1.234;0\n3;1\n"), OPTIONS(.decimal = "comma"), "0 1234 | 1 3", nullptr);
    expect_file(FILE_OF("1.234;0\n3;1\n"), OPTIONS(.decimal = "point"), "0 1.234 | 1 3", nullptr);
    expect_file(FILE_OF("2,0\n4,1\n5more,0\n"), OPTIONS(.categories = "1"),
                "0 1 0 0 | 1 0 1 0 | 0 0 0 1", nullptr);
    expect_file(FILE_OF("7,7\n1:0\n3:1\n"), OPTIONS(.skip = 1, .delimiter = ":"), "0 1 | 1 3",
                nullptr);
    expect_file(FILE_OF("1 \"a b\"\n 3  c\n"), OPTIONS(.delimiter = "space", .header = "no"),
                "a b 1 | c 3", nullptr);
    must_refuse(FILE_OF("1,0\n"), OPTIONS(.missing = "zero"), "takes drop or mean, not 'zero'");
    must_refuse(FILE_OF("1,0\n"), OPTIONS(.delimiter = "\""), "--delimiter takes");
}

TEST(a_regression_on_words_names_the_task) {
    must_refuse(FILE_OF("a,y\n1,yes\n2,no\n"), OPTIONS(.task = TASK_TARGETS), "--task classes");
}

TEST(a_table_from_numpy_savetxt_is_read) {
    data_file data = must_read(FILE_OF("# a b y\n1.5e+00  2.0e+00 1.0e+00\n 3 4 0\n"), DEFAULTS);
    expect_rows(&data, nullptr, "1 1.5 2 | 0 3 4");
    data_free(&data);
    data = must_read(FILE_OF("# a,b,y\n1.5,2,1\n3,4,0\n"), DEFAULTS);
    HOLDS(gdn_schema_find(data.schema, GDN_NAMES_COLUMNS, "a") == 0);
    data_free(&data);
}

TEST(a_table_of_words_has_a_header_if_its_first_row_never_recurs) {
    expect_file(FILE_OF("cap,safe\nx,+\nb,-\nx,-\n"), DEFAULTS, "+ 0 1 | - 1 0 | - 0 1", nullptr);
    expect_file(FILE_OF("x,+\nb,-\nx,-\n"), DEFAULTS, "+ 0 1 | - 1 0 | - 0 1", nullptr);
}

TEST(a_column_may_share_its_name_with_one_of_its_words) {
    expect_file(FILE_OF("a,b,y\n1,2,n\n3,4,y\n"), DEFAULTS, "n 1 2 | y 3 4", nullptr);
    must_refuse(FILE_OF("none,none,y\n1,2,n\n3,4,y\n"), DEFAULTS, "--header no with --missing");
}

TEST(a_tsv_file_may_have_commas_in_its_cells) {
    expect_file(write_text("data.tsv", "1,5\t2,5\ta,b\n3,5\t4,5\tc,d\n"), DEFAULTS,
                "a,b 1.5 2.5 | c,d 3.5 4.5", nullptr);
}

TEST(columns_are_chosen_by_name_or_position) {
    const char *path = FILE_OF("y,id,\"a, b\",c,w\n0,7,1,2,0.5\n1,8,3,4,2\n");
    expect_file(path, OPTIONS(.label = "y", .ignore = "id, w"), "0 1 2 | 1 3 4", nullptr);
    expect_file(path, OPTIONS(.label = "1", .ignore = "a, b"), "0 7 2 0.5 | 1 8 4 2", nullptr);
    expect_file(path, OPTIONS(.label = "c,2", .ignore = "5"), "=2=7 0 1 | =4=8 1 3", nullptr);
    expect_file(path, OPTIONS(.task = TASK_NONE, .ignore = "2-4"), " 0 0.5 |  1 2", nullptr);
    data_file data = must_read(path, OPTIONS(.weight = "w"));
    expect_rows(&data, nullptr, "2 0 7 1 | 4 1 8 3");
    HOLDS(same_bits(GDN_F64, 2, data.weights, (double[]){0.5, 2}));
    data_free(&data);
    must_refuse(path, OPTIONS(.label = "Y"), "a column 'Y', but the 5 here are y, id, a, b, c, w");
    must_refuse(path, OPTIONS(.ignore = "6"), "a column '6'");
    must_refuse(path, OPTIONS(.label = "y", .ignore = "1"), "has another use");
    must_refuse(path, OPTIONS(.label = "y,c", .task = TASK_CLASSES), "in one column");
    must_refuse(FILE_OF("1,-1,0\n"), OPTIONS(.weight = "2"), "the weight -1 is negative");
}

TEST(missing_cells_are_dropped_or_filled) {
    const char *path = FILE_OF("a,k,y\n1,p,0\n,q,1\n3,,1\n100,r,\n8,p,1\noops,p,0\n");
    data_file data = must_read(path, OPTIONS(.missing = "drop"));
    expect_rows(&data, nullptr, "0 1 1 | 1 8 1");
    HOLDS(data.dropped_count == 4 &&
          !memcmp(data.dropped, (size_t[]){1, 2, 3, 5}, 4 * sizeof(size_t)));
    HOLDS(count_notes(&data, "left out 4 of 6 rows") && count_notes(&data, "'oops' on line 7"));
    data_free(&data);
    expect_file(path, OPTIONS(.missing = "mean"),
                "0 1 1 0 | 1 4 0 1 | 1 3 0.75 0.25 | 1 8 1 0 | 0 4 1 0", "filled 3 cells");
    expect_file(FILE_OF("1,2,0\n3,4,1\n5,6"), OPTIONS(.missing = "drop"), "0 1 2 | 1 3 4", nullptr);
    must_refuse(FILE_OF("1,0\n2,1\n3kg,1\n"), OPTIONS(.missing = "drop"), "'3kg' is not a number");
    must_refuse(FILE_OF("a,b,y\n1,,0\n2,,1\n"), OPTIONS(.missing = "mean"), "--ignore 2");
    must_refuse(FILE_OF("a,b,y\n1,,0\n2,,1\n"), OPTIONS(.missing = "drop"), "every row");
}

/* A table whose first column is `early` with the row's number in it, and from row `turn` `late`. */
static const char *long_table(size_t rows, const char *early, size_t turn, const char *late) {
    const char *path = new_path("long.csv");
    FILE *file = fopen(path, "w");
    fputs("a,y\n", file);
    for (size_t row = 0; row < rows; row++) {
        const char *cell = row < turn ? early : late;
        fprintf(file, "%s%.0zu,%zu\n", cell, strchr(cell, '_') ? row + 1 : 0, row % 2);
    }
    fclose(file);
    return path;
}

TEST(a_column_of_names_is_refused_unless_it_is_asked_for) {
    must_refuse(long_table(1500, "name_", 1500, ""), DEFAULTS,
                "too many for categories; --ignore 1");
    const char *path = long_table(30, "name_", 30, "");
    must_refuse(path, DEFAULTS, "30 different texts in 30 rows");
    data_file data = must_read(path, OPTIONS(.categories = "a"));
    HOLDS(data.inputs == 30);
    data_free(&data);
}

TEST(what_the_first_rows_suggest_is_checked_against_the_rest) {
    must_refuse(long_table(3000, "1.5", 2500, "oops"), DEFAULTS, "line 2502, column 1");
    must_refuse(long_table(3000, "unknown", 1100, "1.5"), DEFAULTS,
                "line 2, column 1 ('a'): 'unknown' is a word in a column of numbers");
    must_refuse(long_table(3000, "999", 2500, "\"1,000\""), DEFAULTS, "may be 1000 or 1");
}

TEST(categories_that_are_nearly_the_same_get_a_note) {
    expect_file(FILE_OF("a,y\n1,Yes\n2,yes.\n"), DEFAULTS, "Yes 1 | yes. 2", "nearly the same");
}

TEST(a_message_carries_no_control_characters) {
    must_refuse(FILE_OF("a,y\n1,0\n2,1\n\x1B[2J,1\n"), DEFAULTS, "' [2J' is not a number");
}

TEST(labels_may_come_from_a_text_file) {
    const char *path = FILE_OF("a,b\n1,2\n3,4\n5,6\n");
    const char *const files[] = {"big cat\ndog\ndog\n", "kind\nbig cat\ndog\ndog\n",
                                 ",kind\n0,big cat\n1,dog\n2,dog\n"};
    for (size_t i = 0; i < COUNT(files); i++)
        expect_file(path, OPTIONS(.labels_path = write_text("y.txt", files[i])),
                    "big cat 1 2 | dog 3 4 | dog 5 6", nullptr);
    const char *labels = write_text("y.csv", "id,y\n1,0\n2,NA\n3,1\n");
    expect_file(path, OPTIONS(.labels_path = labels, .label = "y", .missing = "drop"),
                "0 1 2 | 1 5 6", nullptr);
    must_refuse(path, OPTIONS(.labels_path = write_text("y.csv", "id,y\n1,p\n2,q\n3,p\n")),
                "--label picks one column");
    must_refuse(path, OPTIONS(.labels_path = write_text("y.txt", "0\n1\n")),
                "it has 2 labels, but");
}
