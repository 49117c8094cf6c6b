/* Saving and loading optimizers. */
#include "store/archive.h"

#include "optimize/optimizer.h"

static gdn_status visit(gdn_state *state, void *handle, void *out) {
    gdn_optimizer *optimizer = handle;
    return gdn_optimizer_visit(state, state->reading ? out : &optimizer);
}

static const gdn_noun noun = {"optimizer", visit};

gdn_status gdn_archive_add_optimizer(gdn_archive *archive, const char *name,
                                     const gdn_optimizer *optimizer) {
    return gdn_archive_add(archive, name, &noun, optimizer);
}

gdn_status gdn_archive_read_optimizer(const gdn_archive *archive, const char *name,
                                      gdn_optimizer **out) {
    GDN_NEED_OUT(out);
    return gdn_archive_read(archive, name, &noun, (void *)out);
}

gdn_status gdn_optimizer_save(const gdn_optimizer *optimizer, const char *path) {
    GDN_NEED(optimizer);
    return gdn_save(&noun, optimizer, path);
}

gdn_status gdn_optimizer_load(gdn_context *context, const char *path, gdn_optimizer **out) {
    GDN_NEED_OUT(out);
    return gdn_load(context, &noun, path, (void *)out);
}
