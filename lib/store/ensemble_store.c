/* Saving and loading ensembles. */
#include "store/archive.h"

#include "train/ensemble.h"

static gdn_status visit(gdn_state *state, void *handle, void *out) {
    gdn_ensemble *ensemble = handle;
    return gdn_ensemble_visit(state, state->reading ? out : &ensemble);
}

static const gdn_noun noun = {"ensemble", visit};

gdn_status gdn_archive_add_ensemble(gdn_archive *archive, const char *name,
                                    const gdn_ensemble *ensemble) {
    return gdn_archive_add(archive, name, &noun, ensemble);
}

gdn_status gdn_archive_read_ensemble(const gdn_archive *archive, const char *name,
                                     gdn_ensemble **out) {
    GDN_NEED_OUT(out);
    return gdn_archive_read(archive, name, &noun, (void *)out);
}
