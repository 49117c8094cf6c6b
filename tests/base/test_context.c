/* Contexts, and the handles and memory that come from them. */
#include "base/handle.h"
#include "support/support.h"

typedef struct {
    int live, allowed, released, finished;
} ledger;

static void *allocate_dirty(void *user, size_t size) {
    ledger *book = user;
    if (book->allowed-- <= 0)
        return nullptr;
    book->live++;
    void *block = malloc(size);
    HOLDS(block);
    return memset(block, 0xff, size);
}

static void deallocate(void *user, void *block) {
    ((ledger *)user)->live--;
    free(block);
}

static void note_release(void *user) {
    HOLDS(((ledger *)user)->live == 0);
    ((ledger *)user)->released++;
}

static gdn_context *counting_context(ledger *book) {
    gdn_context *context;
    OK(gdn_context_create(nullptr, &context));
    OK(gdn_context_set_allocator(context, allocate_dirty, deallocate, book, note_release));
    return context;
}

static gdn_status reduce_alone(void *, gdn_dtype, size_t, void *) {
    return GDN_OK;
}

TEST(no_context_means_one_thread_and_one_rank) {
    HOLDS(GET(context, nullptr, "threads") == 1 && GET(context, nullptr, "ranks") == 1);
    HOLDS(GET(context, new_context(""), "isa") == GET(context, nullptr, "isa"));
    HOLDS(GET(context, new_context("isa=baseline"), "isa") == 1);
    HOLDS(GET(context, new_context("threads=3"), "threads") == 3);
    HOLDS(GET(context, new_context("threads=auto"), "threads") >= 1);
    gdn_context_destroy(nullptr);
}

TEST(a_refused_context_is_null) {
    gdn_context *context = new_context(nullptr);
    FAILS(gdn_context_create("threads=0", &context), GDN_E_ARGUMENT, "threads=0");
    HOLDS(!context);
    FAILS(gdn_context_create(nullptr, nullptr), GDN_E_ARGUMENT, "out is NULL");
}

TEST(a_setter_works_once_and_before_any_handle) {
    ledger book = {.allowed = 9};
    gdn_context *context = counting_context(&book);
    FAILS(gdn_context_set_allocator(context, allocate_dirty, deallocate, &book, note_release),
          GDN_E_STATE, "already");
    FAILS(gdn_context_set_all_reduce(context, 2, 2, reduce_alone, &book, note_release),
          GDN_E_ARGUMENT, "rank 2");
    gdn_handle *handle = gdn_scratch_create(context);
    FAILS(gdn_context_set_all_reduce(context, 1, 2, reduce_alone, &book, note_release), GDN_E_STATE,
          "before making handles");
    gdn_release(handle);
    OK(gdn_context_set_all_reduce(context, 1, 2, reduce_alone, &book, note_release));
    HOLDS(GET(context, context, "rank") == 1 && GET(context, context, "ranks") == 2);
    HOLDS(book.released == 0);
    gdn_context_destroy(context);
    HOLDS(book.released == 2);
}

static void note_finish(void *handle) {
    ((ledger *)((gdn_handle *)handle)->context->allocator.user)->finished++;
}

TEST(the_last_reference_frees_a_handle_and_then_its_context) {
    ledger book = {.allowed = 9};
    gdn_context *context = counting_context(&book);
    gdn_handle *handle = gdn_handle_create(context, sizeof *handle, note_finish);
    gdn_context_destroy(context);
    HOLDS(gdn_own(handle, 10, 8) && gdn_retain(handle) == handle);
    gdn_release(handle);
    HOLDS(book.live == 2 && book.finished == 0 && book.released == 0);
    gdn_release(handle);
    HOLDS(book.live == 0 && book.finished == 1 && book.released == 1);
}

LOOP_TEST(owned_memory_is_zeroed_aligned_and_freed_in_any_order, 2) {
    static const size_t sizes[] = {0, 1, 63, 4096, 70000, 3 << 20}, order[] = {2, 5, 0, 3};
    ledger book = {.allowed = 9};
    gdn_context *context = _i ? counting_context(&book) : nullptr;
    gdn_handle *handle = gdn_scratch_create(context);
    char *blocks[COUNT(sizes)];
    for (size_t b = 0; b < COUNT(sizes); b++) {
        blocks[b] = gdn_own(handle, sizes[b], 1);
        HOLDS(blocks[b] && (uintptr_t)blocks[b] % 64 == 0);
        HOLDS(memcmp(blocks[b], new_bytes(sizes[b]), sizes[b]) == 0);
    }
    for (size_t b = 0; b < COUNT(order); b++)
        gdn_disown(handle, blocks[order[b]]);
    HOLDS(book.live == 3 * _i);
    gdn_release(handle);
    gdn_context_destroy(context);
    HOLDS(book.live == 0);
}

TEST(a_failed_allocation_keeps_what_was_there) {
    ledger book = {.allowed = 3};
    gdn_context *context = counting_context(&book);
    gdn_handle *handle = gdn_scratch_create(context);
    HOLDS(!gdn_own(handle, SIZE_MAX / 4 + 2, 4) && strstr(gdn_last_error(), "cannot exist"));
    char *text = gdn_own_resize(handle, gdn_own_copy(handle, "abc", 3, 1), 2, 9, 1);
    HOLDS(!gdn_own_resize(handle, text, 9, 99, 1) && strstr(gdn_last_error(), "99 bytes"));
    ck_assert_str_eq(text, "ab");
    HOLDS(!gdn_scratch_create(context));
    gdn_release(handle);
    gdn_context_destroy(context);
    HOLDS(book.released == 1);
}
