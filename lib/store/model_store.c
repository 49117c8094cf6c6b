/* Saving and loading models. */
#include "store/archive.h"

#include "model/model.h"

static gdn_status visit(gdn_state *state, void *handle, void *out) {
    gdn_model *model = handle;
    return gdn_model_visit(state, state->reading ? out : &model);
}

static const gdn_noun noun = {"model", visit};

gdn_status gdn_archive_add_model(gdn_archive *archive, const char *name, const gdn_model *model) {
    return gdn_archive_add(archive, name, &noun, model);
}

gdn_status gdn_archive_read_model(const gdn_archive *archive, const char *name, gdn_model **out) {
    GDN_NEED_OUT(out);
    return gdn_archive_read(archive, name, &noun, (void *)out);
}

gdn_status gdn_model_save(const gdn_model *model, const char *path) {
    GDN_NEED(model);
    return gdn_save(&noun, model, path);
}

gdn_status gdn_model_load(gdn_context *context, const char *path, gdn_model **out) {
    GDN_NEED_OUT(out);
    return gdn_load(context, &noun, path, (void *)out);
}
