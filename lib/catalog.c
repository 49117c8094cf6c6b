/* Every option table in the library, for listing. */
#include "base/context.h"
#include "model/model.h"
#include "model/schema.h"
#include "noise/noise.h"
#include "objective/objective.h"
#include "optimize/options.h"
#include "regularize/augment.h"
#include "regularize/dropout.h"
#include "regularize/early_stop.h"
#include "regularize/regularizer.h"
#include "solve/solver.h"
#include "solve/spectrum.h"
#include "train/many.h"
#include "train/trainer.h"

#include <gdn/options.h>

#include <string.h>

static const gdn_family *const families[] = {
    &gdn_context_family,     &gdn_optimizer_family, &gdn_group_family,      &gdn_regularizer_family,
    &gdn_dropout_family,     &gdn_augment_family,   &gdn_early_stop_family, &gdn_objective_family,
    &gdn_check_family,       &gdn_solver_family,    &gdn_spectrum_family,   &gdn_noise_family,
    &gdn_noise_scale_family, &gdn_survey_family,    &gdn_path_family,       &gdn_flow_family,
    &gdn_model_family,       &gdn_schema_family,    &gdn_trainer_family,    &gdn_race_family,
    &gdn_ensemble_family,
};

static gdn_status list_kind(const char *noun, const gdn_kind *kind, gdn_option_fn visit,
                            void *user) {
    GDN_TRY(visit(user, noun, kind->name, "", "", "", 0, kind->help));
    for (const gdn_option *option = kind->options; option && option->key; option++) {
        char initial[64], allowed[GDN_MESSAGE_SIZE];
        gdn_text text = gdn_text_on(initial, sizeof initial);
        gdn_option_add_value(&text, option, option->initial);
        text = gdn_text_on(allowed, sizeof allowed);
        gdn_option_add_allowed(&text, option);
        GDN_TRY(visit(user, noun, kind->name, option->key, initial, allowed,
                      (option->flags & GDN_LIVE) != 0, option->help));
    }
    return GDN_OK;
}

static gdn_status list_family(const gdn_family *family, gdn_option_fn visit, void *user) {
    GDN_TRY(list_kind(family->noun, &(gdn_kind){"", family->help, family->shared}, visit, user));
    for (size_t i = 0; family->kind && family->kind(i); i++)
        GDN_TRY(list_kind(family->noun, family->kind(i), visit, user));
    return GDN_OK;
}

gdn_status gdn_options_list(const char *noun, gdn_option_fn visit, void *user) {
    GDN_NEED(visit);
    char nouns[GDN_MESSAGE_SIZE];
    gdn_text known = gdn_text_on(nouns, sizeof nouns);
    bool found = false;
    for (size_t i = 0; i < GDN_COUNT(families); i++) {
        gdn_text_add_item(&known, families[i]->noun);
        if (noun && strcmp(noun, families[i]->noun) != 0)
            continue;
        found = true;
        GDN_TRY(gdn_check_callback("listing", list_family(families[i], visit, user)));
    }
    return found ? GDN_OK
                 : GDN_FAIL(GDN_E_ARGUMENT, "there is no noun '%.64s'; there are: %s", noun, nouns);
}
