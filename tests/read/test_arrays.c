#include "read/reading.h"

/* Appends a value as an element of a NumPy type such as ">i2". Halves must be small integers. */
static void add_element(buffer *out, const char *type, double value) {
    const size_t size = (size_t)(type[2] - '0');
    const float single = (float)value;
    uint64_t bits = (uint64_t)(int64_t)(isfinite(value) ? value : 0);
    if (type[1] == 'f' && size == 2) {
        const int power = ilogb(value);
        bits = value == 0 ? 0
                          : (uint64_t)(value < 0) << 15 | (uint64_t)(power + 15) << 10 |
                                (uint64_t)(ldexp(fabs(value), 10 - power) - 1024);
    } else if (type[1] == 'f') {
        memcpy(&bits, size == 4 ? (const void *)&single : &value, size);
    }
    for (size_t i = 0; i < size; i++)
        HOLDS(buffer_add(out, &(uint8_t){bits >> 8 * (type[0] == '>' ? size - 1 - i : i)}, 1));
}

static char *write_array(const char *name, buffer header, const char *type, size_t count,
                         const double *values) {
    for (size_t i = 0; i < count; i++)
        add_element(&header, type, values[i]);
    char *path = write_bytes(name, header.bytes, header.size);
    free(header.bytes);
    return path;
}

static char *write_npy(const char *name, const char *type, bool fortran, const char *shape,
                       size_t count, const double *values) {
    const char *text = new_text("{'descr': '%s', 'fortran_order': %s, 'shape': %s, }  \n", type,
                                fortran ? "True" : "False", shape);
    buffer header = {};
    HOLDS(buffer_add(&header, fortran ? "\x93NUMPY\2" : "\x93NUMPY\1", 8));
    add_element(&header, fortran ? "<u4" : "<u2", (double)strlen(text));
    HOLDS(buffer_add(&header, text, strlen(text)));
    return write_array(name, header, type, count, values);
}

/* `shape` ends with 0. */
static char *write_idx(const char *name, uint8_t code, const char *type, const double *shape,
                       size_t count, const double *values) {
    buffer header = {};
    HOLDS(buffer_add(&header, (uint8_t[]){0, 0, code, 0}, 4));
    for (; *shape; shape++, ((uint8_t *)header.bytes)[3]++)
        add_element(&header, ">u4", *shape);
    return write_array(name, header, type, count, values);
}

static char *two_labels() {
    return write_idx("labels", 8, ">u1", (double[]){2, 0}, 2, (double[]){7, 3});
}

static const char *const npy_types[] = {"|u1", "|i1", "<u2", ">i2", "<i4", ">u4", "<i8",
                                        ">u8", "<f2", ">f2", "<f4", ">f4", "<f8", ">f8"};

LOOP_TEST(npy_arrays_of_any_type_and_order_give_the_same_rows, COUNT(npy_types)) {
    const char *type = npy_types[_i];
    const double odd = type[1] == 'u' ? 200 : -100;
    const char *rows = new_text("1 5 %g | 0 0 9", odd);
    for (gdn_dtype dtype = GDN_F32; dtype <= GDN_F64; dtype++) {
        expect_file(write_npy("c.npy", type, false, "(2, 3)", 6, (double[]){5, odd, 1, 0, 9, 0}),
                    (read_options){.dtype = dtype}, rows, nullptr);
        expect_file(write_npy("f", type, true, "(2L, 3L)", 6, (double[]){5, 0, odd, 9, 1, 0}),
                    (read_options){.dtype = dtype}, rows, nullptr);
    }
}

TEST(a_fortran_array_of_images_is_put_in_row_order) {
    enum { ROWS = 70, HEIGHT = 5, WIDTH = 4, CHANNELS = 3, SIZE = HEIGHT * WIDTH * CHANNELS };
    const double *expected = new_normal(GDN_F64, ROWS * SIZE, 1);
    double *stored = new_zeros(GDN_F64, ROWS * SIZE);
    size_t next = 0;
    for (size_t c = 0; c < CHANNELS; c++)
        for (size_t x = 0; x < WIDTH; x++)
            for (size_t y = 0; y < HEIGHT; y++)
                for (size_t row = 0; row < ROWS; row++)
                    stored[next++] = expected[row * SIZE + (y * WIDTH + x) * CHANNELS + c];
    const char *path = write_npy("x.npy", "<f8", true, "(70, 5, 4, 3)", next, stored);
    data_file data = must_read(path, OPTIONS(.task = TASK_NONE));
    HOLDS(data.height == HEIGHT && data.width == WIDTH && data.channels == CHANNELS);
    HOLDS(same_bits(GDN_F64, ROWS * SIZE, data.x, expected));
    data_free(&data);
    must_refuse(path, DEFAULTS, "give their file with --labels");
}

TEST(npy_labels_and_targets_may_come_from_a_second_file) {
    const char *x = write_npy("x.npy", "<f4", false, "(2,)", 2, (double[]){5, 6});
    const char *y = write_npy("y.npy", "|b1", false, "(2,)", 2, (double[]){1, 0});
    expect_file(x, OPTIONS(.labels_path = y), "1 5 | 0 6", nullptr);
    y = write_npy("y.npy", "<f8", true, "(2, 2)", 4, (double[]){1, 2, 3, 4});
    expect_file(x, OPTIONS(.labels_path = y), "=1=3 5 | =2=4 6", nullptr);
}

TEST(npy_columns_take_the_options_of_a_table) {
    const char *path =
        write_npy("x.npy", "<f8", false, "(3, 3)", 9, (double[]){0, 4, 1, 1, 5, NAN, 1, 4, 3});
    must_refuse(path, OPTIONS(.label = "1"), "row 2, column 3: 'NaN' is a missing value");
    expect_file(path, OPTIONS(.label = "1", .categories = "2", .missing = "mean"),
                "0 1 0 1 | 1 0 1 2 | 1 1 0 3", nullptr);
    expect_file(path, OPTIONS(.label = "1", .ignore = "3"), "0 4 | 1 5 | 1 4", nullptr);
    path = write_npy("x.npy", "<i8", false, "(1, 2)", 2, (double[]){1, 16777217});
    must_refuse(path, (read_options){.task = TASK_CLASSES}, "needs --dtype f64");
}

TEST(a_bad_npy_file_is_refused_at_once) {
    const char *const cases[][3] = {{"|O", "(1, 2)", "its elements are '|O'"},
                                    {"<c16", "(1, 2)", "its elements are '<c16'"},
                                    {"<f8", "()", "its shape"},
                                    {"<f8", "(0, 2)", "no rows"},
                                    {"<f8", "(1000000000, 60)", "cut off"},
                                    {"<f8", "(1000000000, 1000)", "over the limit"},
                                    {"<f8", "(1, 4294967296, 4294967296)", "over the limit"}};
    for (size_t i = 0; i < COUNT(cases); i++)
        must_refuse(write_npy("x.npy", cases[i][0], false, cases[i][1], 0, nullptr), DEFAULTS,
                    cases[i][2]);
    must_refuse(write_text("x.npy", "1,2\n3,4\n5,6\n"), DEFAULTS, "does not begin as a .npy");
    must_refuse(write_text("x.npy", "\x93NUMPY\1"), DEFAULTS, "cut off");
}

TEST(idx_bytes_are_scaled_and_other_types_are_not) {
    const double shape[] = {2, 1, 2, 0};
    const char *path = write_idx("images", 8, ">u1", shape, 4, (double[]){0, 255, 51, 102});
    data_file train = must_read(path, OPTIONS(.labels_path = two_labels()));
    expect_rows(&train, nullptr, "7 0 1 | 3 0.2 0.4");
    HOLDS(train.height == 1 && train.width == 2 && !data_looks_unscaled(&train));
    const read_options later = OPTIONS(.schema = train.schema, .task = TASK_NONE);
    expect_file(path, later, " 0 1 |  0.2 0.4", nullptr);
    expect_file(write_text("pixels.csv", "51,255\n"), later, " 0.2 1", nullptr);
    must_refuse(write_text("pixels.csv", "0.2,1\n"), later, "multiply them by 255");
    data_free(&train);

    const char *const types[] = {[9] = ">i1", [11] = ">i2", ">i4", ">f4", ">f8"};
    for (uint8_t code = 9; code <= 14; code += code == 9 ? 2 : 1)
        expect_file(write_idx("images", code, types[code], shape, 4, (double[]){-3, 100, 0, 1}),
                    OPTIONS(.labels_path = two_labels()), "7 -3 100 | 3 0 1", nullptr);
}

TEST(idx_bytes_have_the_same_bits_in_training_and_later) {
    double bytes[256];
    for (size_t i = 0; i < 256; i++)
        bytes[i] = (double)i;
    const char *path = write_idx("images", 8, ">u1", (double[]){1, 16, 16, 0}, 256, bytes);
    data_file train = must_read(path, (read_options){.task = TASK_NONE});
    data_file later = must_read(path, (read_options){.schema = train.schema});
    HOLDS(same_bits(GDN_F32, 256, train.x, later.x));
    data_free(&later);
    data_free(&train);
}

TEST(a_bad_idx_file_is_refused_at_once) {
    const double values[5] = {}, shape[] = {2, 1, 2, 0};
    const read_options labelled = OPTIONS(.labels_path = two_labels());
    must_refuse(write_idx("x", 8, ">u1", shape, 3, values), labelled, "cut off");
    must_refuse(write_idx("x", 8, ">u1", shape, 5, values), labelled, "goes on after the 4 values");
    must_refuse(write_idx("x", 8, ">u1", (double[]){4e9, 28, 0}, 0, values), labelled, "the limit");
    must_refuse(write_idx("x", 7, ">u1", shape, 4, values), labelled, "does not begin as an IDX");
    must_refuse(write_bytes("x", "\0\0\10\3\0", 5), labelled, "cut off within its IDX header");
    const char *images = write_idx("x", 8, ">u1", shape, 4, values);
    must_refuse(images, DEFAULTS, "--labels");
    must_refuse(two_labels(), OPTIONS(.labels_path = images), "not labels");
}
