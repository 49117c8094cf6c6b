/* Saved files. An input is loaded as it is, and again with its header's length and its checksum put
 * right, so that mutations reach the handles. Whatever loads is put to work, and saved again. */
#include "fuzz/workout.h"
#include "store/format.h"

static gdn_status work_run(const gdn_archive *archive, const char *name) {
    gdn_objective *objective = tiny_objective(TINY_SMOOTH);
    gdn_trainer *trainer;
    gdn_status status = gdn_archive_read_trainer(archive, name, objective, objective, &trainer);
    if (status == GDN_E_ARGUMENT)
        status = gdn_archive_read_trainer(archive, name, objective, nullptr, &trainer);
    if (status == GDN_OK)
        work_trainer(trainer);
    gdn_objective_destroy(objective);
    return status;
}

static gdn_status work_handle(const gdn_archive *archive, const char *name, const char *kind) {
#define WORK(noun)                                                                                 \
    if (strcmp(kind, #noun) == 0) {                                                                \
        gdn_##noun *handle;                                                                        \
        GDN_TRY(gdn_archive_read_##noun(archive, name, &handle));                                  \
        work_##noun(handle);                                                                       \
    }
    WORK(optimizer)
    WORK(solver)
    WORK(model)
    WORK(early_stop)
    WORK(path)
    WORK(noise_scale)
    WORK(ensemble)
    return strcmp(kind, "trainer") == 0 ? work_run(archive, name) : GDN_OK;
}

static void work_item(const gdn_archive *archive, const char *name) {
    const char *kind, *text;
    gdn_dtype dtype;
    size_t n;
    if (gdn_archive_describe(archive, name, &kind, &dtype, &n, nullptr) != GDN_OK)
        abort();
    if (n <= ROOM)
        gdn_archive_read_array(archive, name, dtype, n, fresh_buffers()->out);
    gdn_archive_read_text(archive, name, &text);

    /* No input is long enough to hold what the context refuses, so asking for that much would be
     * allocating on the file's word. */
    if (work_handle(archive, name, kind) == GDN_E_MEMORY)
        abort();
}

static void save_and_load_again(const gdn_archive *archive) {
    size_t size;
    if (gdn_archive_save_memory(archive, 0, nullptr, &size) != GDN_OK)
        abort();
    char *bytes = malloc(size);
    gdn_archive *again;
    if (!bytes || gdn_archive_save_memory(archive, size, bytes, &size) != GDN_OK ||
        gdn_archive_load_memory(nullptr, size, bytes, &again) != GDN_OK)
        abort();
    gdn_archive_destroy(again);
    free(bytes);
}

static void load(const void *bytes, size_t size) {
    gdn_context *context = frugal_context();
    gdn_archive *archive;
    if (gdn_archive_load_memory(context, size, bytes, &archive) == GDN_OK) {
        const char *name;
        for (size_t i = 0; (name = gdn_archive_name(archive, i)); i++)
            work_item(archive, name);
        save_and_load_again(archive);
    }
    gdn_archive_destroy(archive);
    gdn_context_destroy(context);
}

/* The header is taken to end at the first "}}", and the data to start after its padding. */
static void mend_and_load(const char *input, size_t size) {
    const char *end = memmem(input + GDN_OPENING_SIZE, size - GDN_OPENING_SIZE, "}}", 2);
    if (!end)
        return;
    const size_t text_size = (size_t)(end + 2 - input), data_at = (text_size + 7) / 8 * 8;
    size_t skipped = text_size;
    while (skipped < size && input[skipped] == ' ')
        skipped++;
    const gdn_file_piece file = {malloc(data_at + size - skipped), data_at + size - skipped};
    char *bytes = (char *)file.data;
    if (!bytes)
        abort();
    memset(bytes, ' ', data_at);
    memcpy(bytes, input, text_size);
    memcpy(bytes, &(uint64_t){data_at - GDN_HEADER_AT}, GDN_HEADER_AT);
    memcpy(bytes + data_at, input + skipped, size - skipped);
    gdn_format_checksum(1, &file, bytes + GDN_CHECKSUM_AT);
    if (file.size != size || memcmp(bytes, input, size) != 0)
        load(bytes, file.size);
    free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    load(data, size);
    if (size >= GDN_OPENING_SIZE)
        mend_and_load((const char *)data, size);
    return 0;
}
