/* A handle's figure as a plain value: NaN if it has none. */
#ifndef GDN_COMMAND_FIGURES_H
#define GDN_COMMAND_FIGURES_H

#include "read/values.h"

#include <gdn/ensemble.h>
#include <gdn/schema.h>
#include <gdn/survey.h>

#include <math.h>
#include <string.h>

static inline double model_figure(const gdn_model *model, const char *key) {
    double value;
    return gdn_model_get(model, key, &value) == GDN_OK ? value : NAN;
}

static inline double schema_figure(const gdn_schema *schema, const char *key) {
    double value;
    return gdn_schema_get(schema, key, &value) == GDN_OK ? value : NAN;
}

static inline double objective_figure(const gdn_objective *objective, const char *key) {
    double value;
    return gdn_objective_get(objective, key, &value) == GDN_OK ? value : NAN;
}

static inline double trainer_figure(const gdn_trainer *trainer, const char *key) {
    double value;
    return gdn_trainer_get(trainer, key, &value) == GDN_OK ? value : NAN;
}

static inline double ensemble_figure(const gdn_ensemble *ensemble, const char *key) {
    double value;
    return gdn_ensemble_get(ensemble, key, &value) == GDN_OK ? value : NAN;
}

static inline double survey_figure(const gdn_survey *survey, const char *key) {
    double value;
    return gdn_survey_get(survey, key, &value) == GDN_OK ? value : NAN;
}

#endif
