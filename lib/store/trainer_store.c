/* Saving and loading a training run. Its objectives are not saved, so a read is given them. */
#include "store/archive.h"

#include "train/trainer.h"

typedef struct {
    gdn_objective *objective, *validation;
    gdn_trainer **out;
} resumption;

static gdn_status visit(gdn_state *state, void *handle, void *out) {
    gdn_trainer *trainer = handle;
    const resumption *onto = out;
    return state->reading ? gdn_trainer_visit(state, onto->objective, onto->validation, onto->out)
                          : gdn_trainer_visit(state, nullptr, nullptr, &trainer);
}

static const gdn_noun noun = {"trainer", visit};

gdn_status gdn_archive_add_trainer(gdn_archive *archive, const char *name,
                                   const gdn_trainer *trainer) {
    return gdn_archive_add(archive, name, &noun, trainer);
}

gdn_status gdn_archive_read_trainer(const gdn_archive *archive, const char *name,
                                    gdn_objective *objective, gdn_objective *validation,
                                    gdn_trainer **out) {
    GDN_NEED_OUT(out);
    GDN_NEED(objective);
    return gdn_archive_read(archive, name, &noun, &(resumption){objective, validation, out});
}

gdn_status gdn_trainer_save(const gdn_trainer *trainer, const char *path) {
    GDN_NEED(trainer);
    return gdn_save(&noun, trainer, path);
}

gdn_status gdn_trainer_load(gdn_context *context, const char *path, gdn_objective *objective,
                            gdn_objective *validation, gdn_trainer **out) {
    GDN_NEED_OUT(out);
    GDN_NEED(objective);
    resumption onto = {objective, validation, out};
    GDN_CREATE_ON_RANKS(objective->ranks, gdn_load(context, &noun, path, &onto), out);
}
