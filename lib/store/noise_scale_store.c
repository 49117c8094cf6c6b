/* Saving and loading the running noise scale. */
#include "store/archive.h"

#include "noise/noise.h"

static gdn_status visit(gdn_state *state, void *handle, void *out) {
    gdn_noise_scale *noise_scale = handle;
    return gdn_noise_scale_visit(state, state->reading ? out : &noise_scale);
}

static const gdn_noun noun = {"noise_scale", visit};

gdn_status gdn_archive_add_noise_scale(gdn_archive *archive, const char *name,
                                       const gdn_noise_scale *noise_scale) {
    return gdn_archive_add(archive, name, &noun, noise_scale);
}

gdn_status gdn_archive_read_noise_scale(const gdn_archive *archive, const char *name,
                                        gdn_noise_scale **out) {
    GDN_NEED_OUT(out);
    return gdn_archive_read(archive, name, &noun, (void *)out);
}
