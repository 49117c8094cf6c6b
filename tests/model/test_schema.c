#include "support/rationed.h"

#include "model/schema.h"

#include <stdio.h>

/* age, job {cook, nurse, pilot}, income, town {Ayr, cook}, height: 8 inputs. */
static gdn_schema *people() {
    gdn_schema *schema;
    OK(gdn_schema_create(nullptr, "format=csv", &schema));
    const char *const words[] = {"age",    "job",  " cook", " nurse", " pilot", " cook",
                                 "income", "town", " Ayr",  " cook",  "height"};
    for (size_t i = 0; i < COUNT(words); i++)
        OK(words[i][0] == ' ' ? gdn_schema_add_category(schema, words[i] + 1)
                              : gdn_schema_add(schema, GDN_NAMES_COLUMNS, words[i], nullptr));
    OK(gdn_schema_add(schema, GDN_NAMES_TARGETS, "rent", nullptr));
    return schema;
}

static gdn_schema *scaled_people() {
    gdn_schema *schema = people();
    OK(gdn_schema_write(schema, "centre", 8, (double[]){40, 0, 0, 0, 1000, 0, 0, 2}));
    OK(gdn_schema_write(schema, "scale", 8, (double[]){10, 1, 1, 1, 500, 1, 1, 4}));
    OK(gdn_schema_write(schema, "fill", 8, (double[]){45, 0.5, 0.25, 0.25, 0, 1, 0, 0}));
    OK(gdn_schema_write(schema, "target_centre", 1, (double[]){700}));
    OK(gdn_schema_write(schema, "target_scale", 1, (double[]){100}));
    return schema;
}

static void expect_inputs(const gdn_schema *schema, const double *numbers, const char **texts,
                          const double *expected) {
    for (gdn_dtype dtype = GDN_F32; dtype <= GDN_F64; dtype++) {
        void *x = new_normal(dtype, 8, 1);
        OK(gdn_schema_encode(schema, 5, numbers, texts, dtype, 8, x));
        HOLDS(same_bits(dtype, 8, x, new_array(dtype, 8, expected)));
    }
}

static void expect_scaled_people(const gdn_schema *schema) {
    expect_inputs(schema, (double[]){60, 0, 500, 0, 3}, (const char *[]){0, "nurse", 0, "cook", 0},
                  (double[]){2, 0, 1, 0, -1, 0, 1, 0.25});
    expect_inputs(schema, (double[]){NAN, 0, 1000, 0, 2},
                  (const char *[]){0, nullptr, 0, "Oban", 0},
                  (double[]){0.5, 0.5, 0.25, 0.25, 0, 0, 0, 0});
}

TEST(a_raw_row_is_one_hot_encoded_filled_and_scaled) {
    gdn_schema *schema = scaled_people();
    expect_scaled_people(schema);
    gdn_schema_destroy(schema);
}

TEST(inputs_and_columns_map_to_each_other) {
    gdn_schema *schema = people();
    HOLDS(GET(schema, schema, "columns") == 5 && GET(schema, schema, "inputs") == 8);
    const size_t columns[] = {0, 1, 1, 1, 2, 3, 3, 4};
    for (size_t input = 0; input < 8; input++) {
        size_t column;
        const char *category;
        OK(gdn_schema_input(schema, input, &column, &category));
        HOLDS(column == columns[input] && (category != nullptr) == (column % 2 == 1));
        HOLDS(gdn_schema_find_input(schema, column, category) == (int32_t)input);
    }
    HOLDS(gdn_schema_find_input(schema, 1, nullptr) == -1);
    HOLDS(gdn_schema_find_input(schema, 0, "cook") == -1);
    HOLDS(gdn_schema_find_input(schema, 5, nullptr) == -1);
    FAILS(gdn_schema_input(schema, 8, nullptr, nullptr), GDN_E_ARGUMENT, "no input 8");
    gdn_schema_destroy(schema);
}

TEST(many_names_keep_their_numbers) {
    gdn_schema *schema;
    OK(gdn_schema_create(nullptr, nullptr, &schema));
    for (int32_t i = 0, index; i < 40000; i++) {
        char name[32];
        snprintf(name, sizeof name, "word=%d", i % 20000);
        HOLDS(gdn_schema_find(schema, GDN_NAMES_COLUMNS, name) == (i < 20000 ? -1 : i - 20000));
        OK(gdn_schema_add(schema, GDN_NAMES_COLUMNS, name, &index));
        HOLDS(index == i % 20000);
        HOLDS(strcmp(gdn_schema_name(schema, GDN_NAMES_COLUMNS, (size_t)index), name) == 0);
    }
    HOLDS(!gdn_schema_name(schema, GDN_NAMES_COLUMNS, 20000) && !gdn_schema_name(schema, 9, 0));
    HOLDS(gdn_schema_find(schema, GDN_NAMES_LABELS, "word=1") == -1);
    gdn_schema_destroy(schema);
}

TEST(arrays_are_scaled_in_place) {
    gdn_schema *schema;
    OK(gdn_schema_create(nullptr, "columns=2 unit=4", &schema));
    OK(gdn_schema_write(schema, "scale", 2, (double[]){1, 0.5}));
    float values[] = {8, 2};
    FAILS(gdn_schema_scale_sparse(schema, GDN_F32, 2, (int32_t[]){1, 2}, values), GDN_E_ARGUMENT,
          "index 2");
    OK(gdn_schema_scale_sparse(schema, GDN_F32, 2, (int32_t[]){1, 0}, values));
    HOLDS(values[0] == 4 && values[1] == 0.5);

    OK(gdn_schema_write(schema, "centre", 2, (double[]){1, 2}));
    FAILS(gdn_schema_scale_sparse(schema, GDN_F32, 1, (int32_t[]){0}, values), GDN_E_STATE,
          "dense");
    double x[] = {4, 4, 8, 16};
    OK(gdn_schema_scale(schema, GDN_F64, 2, 2, x));
    HOLDS(same_bits(GDN_F64, 4, x, (double[]){0, -2, 1, 4}));
    gdn_schema_destroy(schema);
}

TEST(targets_are_scaled_and_unscaled) {
    gdn_schema *schema = scaled_people();
    double y[] = {900, 650};
    OK(gdn_schema_scale_targets(schema, GDN_F64, 2, 1, y));
    HOLDS(y[0] == 2 && y[1] == -0.5);
    OK(gdn_schema_unscale_targets(schema, GDN_F64, 2, 1, y));
    HOLDS(y[0] == 900 && y[1] == 650);
    FAILS(gdn_schema_unscale_targets(schema, GDN_F64, 1, 2, y), GDN_E_ARGUMENT, "1 targets, not 2");
    gdn_schema_destroy(schema);
}

TEST(a_bad_row_is_refused_by_its_column_and_writes_nothing) {
    gdn_schema *schema = people();
    double numbers[5] = {1, 0, NAN, 0, 1}, x[8] = {7};
    const char *texts[5] = {nullptr, "cook", nullptr, "Ayr"};
    FAILS(gdn_schema_encode(schema, 5, numbers, texts, GDN_F64, 8, x), GDN_E_NONFINITE,
          "'income') is missing");
    numbers[2] = INFINITY;
    FAILS(gdn_schema_encode(schema, 5, numbers, texts, GDN_F64, 8, x), GDN_E_NONFINITE, "infinite");
    FAILS(gdn_schema_encode(schema, 5, numbers, nullptr, GDN_F64, 8, x), GDN_E_ARGUMENT, "'job'");
    FAILS(gdn_schema_encode(schema, 4, numbers, texts, GDN_F64, 8, x), GDN_E_ARGUMENT, "5 columns");
    HOLDS(x[0] == 7);
    gdn_schema_destroy(schema);
}

TEST(a_schema_is_built_in_order_from_sound_values) {
    gdn_schema *schema;
    OK(gdn_schema_create(nullptr, nullptr, &schema));
    double value = 0;
    FAILS(gdn_schema_add_category(schema, "red"), GDN_E_STATE, "add a column");
    FAILS(gdn_schema_add(schema, 4, "a", nullptr), GDN_E_ARGUMENT, "GDN_NAMES_");
    OK(gdn_schema_add(schema, GDN_NAMES_COLUMNS, "a", nullptr));
    FAILS(gdn_schema_read(schema, "centre", 1, &value), GDN_E_UNDEFINED, "centre");
    FAILS(gdn_schema_write(schema, "scale", 1, &value), GDN_E_ARGUMENT, "positive");
    FAILS(gdn_schema_write(schema, "center", 1, &value), GDN_E_ARGUMENT, "it has centre");
    FAILS(gdn_schema_write(schema, "centre", 2, &value), GDN_E_ARGUMENT, "1 values, not 2");
    OK(gdn_schema_write(schema, "centre", 1, (double[]){3}));
    OK(gdn_schema_read(schema, "centre", 1, &value));
    HOLDS(value == 3 && GET(schema, schema, "centre") == 1 && GET(schema, schema, "scale") == 0);
    FAILS(gdn_schema_add(schema, GDN_NAMES_COLUMNS, "b", nullptr), GDN_E_STATE, "before writing");
    gdn_schema_destroy(schema);

    OK(gdn_schema_create(nullptr, "columns=3", &schema));
    FAILS(gdn_schema_add(schema, GDN_NAMES_COLUMNS, "a", nullptr), GDN_E_STATE, "no names");
    gdn_schema_destroy(schema);
}

static gdn_state *saved_people() {
    gdn_schema *schema = scaled_people();
    gdn_state *state;
    OK(gdn_state_create(nullptr, false, &state));
    OK(gdn_schema_visit(state, &schema));
    gdn_schema_destroy(schema);
    state->reading = true;
    return state;
}

TEST(a_saved_schema_encodes_as_before) {
    gdn_state *state = saved_people();
    gdn_schema *schema;
    OK(gdn_schema_visit(state, &schema));
    gdn_release(state);
    expect_scaled_people(schema);
    HOLDS(GET(schema, schema, "format") == 3);
    HOLDS(gdn_schema_find(schema, GDN_NAMES_TARGETS, "rent") == 0);
    gdn_schema_destroy(schema);
}

TEST(a_saved_schema_with_any_array_cut_short_is_refused) {
    gdn_state *state = saved_people();
    for (size_t i = 1; i < state->count; i++) {
        gdn_schema *schema;
        state->entries[i].length--;
        FAILS(gdn_schema_visit(state, &schema), GDN_E_FORMAT, "the saved schema is wrong");
        HOLDS(!schema);
        state->entries[i].length++;
    }
    gdn_release(state);
}

/* A linear model of the 8 inputs whose weights are all 1, and the data that gave it its shape. */
static gdn_model *summing_model(gdn_dtype dtype, gdn_dataset **data) {
    OK(gdn_dataset_create_dense(nullptr, dtype, 1, 8, new_zeros(dtype, 8), data));
    OK(gdn_dataset_set_targets(*data, dtype, 1, 1, new_zeros(dtype, 1)));
    gdn_model *model;
    void *w;
    OK(gdn_model_create(nullptr, "linear", *data, &model));
    OK(gdn_model_weights(model, dtype, 9, &w));
    for (size_t i = 0; i < 8; i++)
        put(dtype, w, i, 1);
    return model;
}

LOOP_TEST(a_standardized_model_takes_raw_values_only_through_its_schema, 2) {
    const gdn_dtype dtype = _i ? GDN_F64 : GDN_F32;
    gdn_dataset *data;
    gdn_model *model = summing_model(dtype, &data);
    gdn_schema *schema = scaled_people();
    OK(gdn_model_set_schema(model, schema));
    FAILS(gdn_schema_add(schema, GDN_NAMES_FIELDS, "a", nullptr), GDN_E_STATE, "a model holds it");
    gdn_schema_destroy(schema);

    double y;
    const char *texts[] = {nullptr, "nurse", nullptr, "cook", nullptr};
    OK(gdn_model_predict_raw(model, 5, (double[]){60, 0, 500, 0, 3}, texts, 1, &y));
    HOLDS(y == 700 + 100 * (2 + 1 - 1 + 1 + 0.25));
    void *x = new_zeros(dtype, 8), *out = new_zeros(dtype, 1);
    FAILS(gdn_model_predict_row(model, dtype, 8, x, 1, out), GDN_E_STATE, "gdn_model_predict_raw");
    FAILS(gdn_model_predict(model, data, dtype, 1, out), GDN_E_STATE, "standardized");
    OK(gdn_dataset_mark_encoded(data));
    OK(gdn_model_predict(model, data, dtype, 1, out));

    OK(gdn_model_set_schema(model, nullptr));
    HOLDS(!gdn_model_schema(model));
    OK(gdn_model_predict_raw(model, 8, (double[8]){1, 2, 3}, nullptr, 1, &y));
    HOLDS(y == 6);
    gdn_model_destroy(model);
    gdn_dataset_destroy(data);
}

TEST(a_schema_must_fit_its_model) {
    gdn_dataset *data;
    gdn_model *model = summing_model(GDN_F64, &data);
    gdn_schema *narrow, *schema = people();
    OK(gdn_schema_create(nullptr, "columns=7", &narrow));
    FAILS(gdn_model_set_schema(model, narrow), GDN_E_ARGUMENT, "7 inputs, but the model has 8");
    OK(gdn_schema_add(schema, GDN_NAMES_TARGETS, "tax", nullptr));
    FAILS(gdn_model_set_schema(model, schema), GDN_E_ARGUMENT, "2 targets");
    OK(gdn_schema_add(schema, GDN_NAMES_LABELS, "yes", nullptr));
    FAILS(gdn_model_set_schema(model, schema), GDN_E_ARGUMENT, "1 labels");
    HOLDS(!gdn_model_schema(model));
    gdn_schema_destroy(narrow);
    gdn_schema_destroy(schema);
    gdn_model_destroy(model);
    gdn_dataset_destroy(data);
}

TEST(a_category_that_finds_no_memory_can_be_added_again) {
    ration book = {};
    gdn_context *context = rationed_context(&book);
    for (size_t due = 1; book.failing <= book.requests; due++) {
        gdn_schema *schema;
        OK(gdn_schema_create(context, nullptr, &schema));
        book.failing = book.requests + due;
        for (int32_t i = 0; i < 30; i++) {
            const char *column = new_text("c%d", i / 10), *category = new_text("%d", i % 10);
            if (gdn_schema_add(schema, GDN_NAMES_COLUMNS, column, nullptr) == GDN_E_MEMORY)
                OK(gdn_schema_add(schema, GDN_NAMES_COLUMNS, column, nullptr));
            if (gdn_schema_add_category(schema, category) == GDN_E_MEMORY)
                OK(gdn_schema_add_category(schema, category));
            HOLDS(gdn_schema_find_input(schema, (size_t)i / 10, category) == i);
        }
        HOLDS(GET(schema, schema, "inputs") == 30);
        gdn_schema_destroy(schema);
    }
    gdn_context_destroy(context);
    HOLDS(book.live == 0);
}
