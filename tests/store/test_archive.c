#include "store/saved.h"
#include "store/tiny.h"
#include "support/rationed.h"

#include "base/state.h"

static gdn_early_stop *new_early_stop() {
    gdn_early_stop *early_stop;
    gdn_stop stop;
    OK(gdn_early_stop_create(nullptr, "patience=7", GDN_F32, 1, &early_stop));
    OK(gdn_early_stop_update(early_stop, 0.25, GDN_F32, 1, &(float){3}, &stop));
    return early_stop;
}

static void add_early_stop(gdn_archive *archive, const char *name) {
    gdn_early_stop *early_stop = new_early_stop();
    OK(gdn_archive_add_early_stop(archive, name, early_stop));
    gdn_early_stop_destroy(early_stop);
}

static void check_early_stop(const gdn_archive *archive, const char *name) {
    gdn_early_stop *early_stop;
    OK(gdn_archive_read_early_stop(archive, name, &early_stop));
    NEAR(GET(early_stop, early_stop, "patience"), 7, 0);
    NEAR(GET(early_stop, early_stop, "best_loss"), 0.25, 0);
    gdn_early_stop_destroy(early_stop);
}

LOOP_TEST(arrays_of_every_type_and_length_come_back_bit_for_bit, 8) {
    enum { ARRAYS = 40 };
    uint64_t state = (uint64_t)_i;
    struct {
        gdn_dtype dtype;
        size_t n, size;
        unsigned char *bytes;
    } arrays[ARRAYS];
    gdn_archive *archive = new_archive();
    for (size_t a = 0; a < ARRAYS; a++) {
        arrays[a].dtype = GDN_F32 + (int)(next_uniform(&state) * GDN_U64);
        arrays[a].n = (size_t)(next_uniform(&state) * 20);
        arrays[a].size = arrays[a].n * gdn_element_size(arrays[a].dtype);
        arrays[a].bytes = new_bytes(arrays[a].size);
        for (size_t i = 0; i < arrays[a].size; i++)
            arrays[a].bytes[i] = (unsigned char)(256 * next_uniform(&state));
        OK(gdn_archive_add_array(archive, new_text("layer%zu.%zu", a % 3, a), arrays[a].dtype,
                                 arrays[a].n, arrays[a].bytes));
    }
    archive = reloaded(archive);
    for (size_t a = 0; a < ARRAYS; a++) {
        void *bytes = new_bytes(arrays[a].size);
        OK(gdn_archive_read_array(archive, new_text("layer%zu.%zu", a % 3, a), arrays[a].dtype,
                                  arrays[a].n, bytes));
        HOLDS(memcmp(bytes, arrays[a].bytes, arrays[a].size) == 0);
    }
    gdn_archive_destroy(archive);
}

TEST(any_text_and_any_name_stay_as_they_were) {
    char *long_text = memset(new_bytes(100001), 'x', 100000);
    long_text[100000] = '\0';
    const char *texts[] = {"", "12", "\"},\"a\":{\\u0000\n\x01", "ζ ξ", "Latin-1: \xe9", long_text};
    const char *names[] = {"1e5", "\"", "a\\b\n", "größe", ".", "dtype"};
    gdn_archive *archive = new_archive();
    for (size_t i = 0; i < COUNT(texts); i++)
        OK(gdn_archive_add_text(archive, names[i], texts[i]));
    archive = reloaded(archive);
    for (size_t i = 0; i < COUNT(texts); i++) {
        const char *text;
        OK(gdn_archive_read_text(archive, names[i], &text));
        HOLDS(strcmp(text, texts[i]) == 0);
    }
    gdn_archive_destroy(archive);
}

TEST(a_loaded_archive_lists_its_items_and_not_a_handles_insides) {
    const double values[6] = {};
    gdn_archive *archive = new_archive();
    OK(gdn_archive_add_matrix(archive, "w.first", GDN_F64, 2, 3, values));
    add_early_stop(archive, "stop");
    OK(gdn_archive_add_text(archive, "stop-note", "hello"));
    OK(gdn_archive_add_array(archive, "w", GDN_I32, 5, values));
    archive = reloaded(archive);
    const char *listing = "", *name, *kind;
    for (size_t i = 0; (name = gdn_archive_name(archive, i)); i++) {
        gdn_dtype dtype;
        size_t n, columns;
        OK(gdn_archive_describe(archive, name, &kind, &dtype, &n, &columns));
        listing = new_text("%s%s %s %d %zu %zu; ", listing, name, kind, dtype, n, columns);
    }
    ck_assert_str_eq(listing, "stop-note text 0 0 0; stop early_stop 0 0 0; w array 4 5 0; "
                              "w.first array 2 6 3; ");
    OK(gdn_archive_describe(archive, "w", nullptr, nullptr, nullptr, nullptr));
    gdn_archive_destroy(archive);
}

TEST(each_save_writes_what_the_items_hold_then) {
    float w = 1, read;
    gdn_stop stop;
    gdn_early_stop *early_stop = new_early_stop();
    gdn_archive *archive = new_archive();
    OK(gdn_archive_add_array(archive, "w", GDN_F32, 1, &w));
    OK(gdn_archive_add_early_stop(archive, "stop", early_stop));
    const saved first = bytes_of(archive);
    HOLDS(same_bytes(first, bytes_of(archive)));
    w = 2;
    OK(gdn_early_stop_update(early_stop, 0.125, GDN_F32, 1, &w, &stop));
    gdn_early_stop_destroy(early_stop);
    archive = reloaded(archive);
    OK(gdn_archive_read_array(archive, "w", GDN_F32, 1, &read));
    OK(gdn_archive_read_early_stop(archive, "stop", &early_stop));
    gdn_archive_destroy(archive);
    NEAR(read, 2, 0);
    NEAR(GET(early_stop, early_stop, "best_loss"), 0.125, 0);
    gdn_early_stop_destroy(early_stop);
}

TEST(an_archive_can_be_read_before_a_save_and_added_to_after_a_load) {
    gdn_archive *archive = reloaded(new_archive());
    HOLDS(!gdn_archive_name(archive, 0));
    add_early_stop(archive, "first");
    check_early_stop(archive, "first");
    archive = reloaded(archive);
    add_early_stop(archive, "second");
    archive = reloaded(archive);
    check_early_stop(archive, "first");
    check_early_stop(archive, "second");
    gdn_archive_destroy(archive);
}

TEST(names_that_would_clash_are_refused) {
    gdn_archive *archive = new_archive();
    gdn_early_stop *early_stop = new_early_stop();
    add_early_stop(archive, "stop");
    OK(gdn_archive_add_text(archive, "w.first", ""));
    const char *const refused[][2] = {{"", "1 to 128"},
                                      {new_text("%129d", 1), "has 129"},
                                      {"\xe9", "UTF-8"},
                                      {"gdn_format", "reserved"},
                                      {"__metadata__", "reserved"},
                                      {"a.gdn_handle", "reserved"},
                                      {"w.first", "taken by the text"},
                                      {"stop.more", "taken by the early_stop"}};
    for (size_t i = 0; i < COUNT(refused); i++)
        FAILS(gdn_archive_add_text(archive, refused[i][0], ""), GDN_E_ARGUMENT, refused[i][1]);
    FAILS(gdn_archive_add_early_stop(archive, "w", early_stop), GDN_E_ARGUMENT, "'w.first'");
    FAILS(gdn_archive_add_early_stop(archive, "a.b", early_stop), GDN_E_ARGUMENT, "no dot");
    FAILS(gdn_archive_add_early_stop(archive, "a", nullptr), GDN_E_ARGUMENT, "early_stop is NULL");
    HOLDS(!gdn_archive_name(archive, 2));
    gdn_early_stop_destroy(early_stop);
    gdn_archive_destroy(archive);
}

TEST(a_wrong_request_is_told_what_is_there) {
    float w[4] = {};
    size_t size;
    gdn_solver *solver;
    gdn_archive *archive = new_archive();
    FAILS(gdn_archive_add_array(archive, "w", GDN_TEXT, 1, w), GDN_E_ARGUMENT, "no element type");
    FAILS(gdn_archive_add_array(archive, "w", GDN_F32, 1, nullptr), GDN_E_ARGUMENT, "NULL");
    FAILS(gdn_archive_add_matrix(archive, "w", GDN_F32, SIZE_MAX, 2, w), GDN_E_ARGUMENT, "x 2");
    OK(gdn_archive_add_array(archive, "w", GDN_F32, 2, w));
    add_early_stop(archive, "stop");
    FAILS(gdn_archive_read_array(archive, "v", GDN_F32, 2, w), GDN_E_FORMAT, "it has: w, stop");
    FAILS(gdn_archive_read_array(archive, "w", GDN_F64, 2, w), GDN_E_ARGUMENT,
          "2 values of GDN_F32, not 2 of GDN_F64");
    FAILS(gdn_archive_read_solver(archive, "stop", &solver), GDN_E_FORMAT, "early_stop");
    HOLDS(!solver);
    FAILS(gdn_archive_read_solver(nullptr, "stop", &solver), GDN_E_ARGUMENT, "archive is NULL");
    FAILS(gdn_archive_save_memory(archive, sizeof w, w, &size), GDN_E_ARGUMENT, "buffer has 16");
    HOLDS(size == bytes_of(archive).size);
    gdn_archive_destroy(archive);
}

TEST(an_archive_that_could_not_be_loaded_is_not_saved) {
    const char *text = new_text("%60000d", 1);
    gdn_archive *archive = new_archive();
    for (int i = 0; i < 280; i++)
        OK(gdn_archive_add_text(archive, new_text("%d", i), text));
    size_t size;
    FAILS(gdn_archive_save_memory(archive, 0, nullptr, &size), GDN_E_ARGUMENT, "over 16 MiB");
    gdn_archive_destroy(archive);
}

static gdn_status add_a_run_to_a_model(gdn_context *context) {
    static const float w = 1;
    gdn_objective *objective = tiny_objective(TINY_NOISY);
    gdn_archive *archive = nullptr;
    gdn_model *model = nullptr;
    gdn_trainer *trainer = nullptr;
    size_t size;
    gdn_status status = gdn_archive_load(context, FIXTURE("model"), &archive);
    THEN(status, gdn_archive_read_model(archive, "model", &model));
    THEN(status, gdn_trainer_load(context, FIXTURE("run"), objective, objective, &trainer));
    THEN(status, gdn_archive_add_trainer(archive, "trainer", trainer));
    THEN(status, gdn_archive_add_text(archive, "note", "hello"));
    THEN(status, gdn_archive_add_array(archive, "w", GDN_F32, 1, &w));
    THEN(status, gdn_archive_save_memory(archive, 0, nullptr, &size));
    gdn_trainer_destroy(trainer);
    gdn_model_destroy(model);
    gdn_archive_destroy(archive);
    gdn_objective_destroy(objective);
    return status;
}

TEST(any_allocation_of_a_load_or_a_save_may_fail) {
    fail_each_allocation(add_a_run_to_a_model);
}

static void *allocate_a_page_at_most(void *, size_t size) {
    return size <= 4096 ? malloc(size) : nullptr;
}

static void deallocate(void *, void *block) {
    free(block);
}

TEST(a_save_makes_no_copy_of_large_arrays) {
    enum { N = 100000 };
    gdn_context *context = new_context(nullptr);
    OK(gdn_context_set_allocator(context, allocate_a_page_at_most, deallocate, nullptr, nullptr));
    gdn_archive *archive;
    gdn_optimizer *optimizer;
    OK(gdn_optimizer_create(nullptr, "adam", GDN_F32, N, &optimizer));
    OK(gdn_archive_create(context, &archive));
    OK(gdn_archive_add_array(archive, "w", GDN_F32, N, new_zeros(GDN_F32, N)));
    OK(gdn_archive_add_optimizer(archive, "optimizer", optimizer));
    OK(gdn_archive_save(archive, new_path("large.gdn")));
    gdn_archive_destroy(archive);
    gdn_optimizer_destroy(optimizer);
}
