/* Saving and loading the path along which ξ is measured. */
#include "store/archive.h"

#include "noise/noise.h"

static gdn_status visit(gdn_state *state, void *handle, void *out) {
    gdn_path *path = handle;
    return gdn_path_visit(state, state->reading ? out : &path);
}

static const gdn_noun noun = {"path", visit};

gdn_status gdn_archive_add_path(gdn_archive *archive, const char *name, const gdn_path *path) {
    return gdn_archive_add(archive, name, &noun, path);
}

gdn_status gdn_archive_read_path(const gdn_archive *archive, const char *name, gdn_path **out) {
    GDN_NEED_OUT(out);
    return gdn_archive_read(archive, name, &noun, (void *)out);
}
