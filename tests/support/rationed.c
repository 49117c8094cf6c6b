#include "support/rationed.h"

static void *allocate(void *user, size_t size) {
    ration *book = user;
    if (++book->requests == book->failing)
        return nullptr;
    void *block = malloc(size);
    HOLDS(block);
    book->live++;
    return memset(block, 0xff, size);
}

static void deallocate(void *user, void *block) {
    ((ration *)user)->live--;
    free(block);
}

gdn_context *rationed_context(ration *book) {
    gdn_context *context;
    OK(gdn_context_create(nullptr, &context));
    OK(gdn_context_set_allocator(context, allocate, deallocate, book, nullptr));
    return context;
}

void fail_each_allocation(gdn_status (*work)(gdn_context *context)) {
    for (size_t failing = 1;; failing++) {
        ration book = {.failing = failing};
        gdn_context *context = rationed_context(&book);
        const gdn_status status = work(context);
        gdn_context_destroy(context);
        const bool failed = book.requests >= failing;
        REQUIRE(status == (failed ? GDN_E_MEMORY : GDN_OK), "failing allocation %zu gave %s: %s",
                failing, gdn_status_name(status), gdn_last_error());
        REQUIRE(book.live == 0, "failing allocation %zu leaked %zu blocks", failing, book.live);
        if (!failed)
            return;
    }
}
