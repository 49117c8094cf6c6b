/* Saving and loading early stopping. */
#include "store/archive.h"

#include "regularize/early_stop.h"

static gdn_status visit(gdn_state *state, void *handle, void *out) {
    gdn_early_stop *early_stop = handle;
    return gdn_early_stop_visit(state, state->reading ? out : &early_stop);
}

static const gdn_noun noun = {"early_stop", visit};

gdn_status gdn_archive_add_early_stop(gdn_archive *archive, const char *name,
                                      const gdn_early_stop *early_stop) {
    return gdn_archive_add(archive, name, &noun, early_stop);
}

gdn_status gdn_archive_read_early_stop(const gdn_archive *archive, const char *name,
                                       gdn_early_stop **out) {
    GDN_NEED_OUT(out);
    return gdn_archive_read(archive, name, &noun, (void *)out);
}
