/* Specs. An input is tried as the spec of every noun, and whatever it makes is put to work. A
 * second line, if there is one, is the spec of a regularizer and of a group to attach, and of a
 * trainer. */
#include "fuzz/workout.h"
#include "model/model.h"
#include "model/schema.h"
#include "noise/noise.h"
#include "objective/objective.h"
#include "optimize/options.h"
#include "regularize/augment.h"
#include "regularize/dropout.h"
#include "regularize/early_stop.h"
#include "solve/solver.h"
#include "solve/spectrum.h"
#include "train/many.h"
#include "train/trainer.h"

enum { N = 12 };

static const gdn_family *const families[] = {
    &gdn_augment_family,    &gdn_check_family,       &gdn_context_family,   &gdn_dropout_family,
    &gdn_early_stop_family, &gdn_flow_family,        &gdn_group_family,     &gdn_model_family,
    &gdn_noise_family,      &gdn_noise_scale_family, &gdn_objective_family, &gdn_optimizer_family,
    &gdn_path_family,       &gdn_regularizer_family, &gdn_schema_family,    &gdn_solver_family,
    &gdn_spectrum_family,   &gdn_survey_family,      &gdn_trainer_family,   &gdn_race_family,
    &gdn_ensemble_family};

static bool same_values(size_t count, const double *a, const double *b) {
    for (size_t i = 0; i < count; i++)
        if (a[i] != b[i])
            return false;
    return true;
}

/* Saved files rely on this: settings that are written out read back the same. */
static void check_round_trip(const gdn_family *family, const char *spec) {
    gdn_settings first, second;
    if (gdn_settings_parse(&first, family, spec) != GDN_OK)
        return;
    char written[GDN_SPEC_SIZE];
    gdn_settings_format(&first, written);
    if (gdn_settings_parse(&second, family, written) != GDN_OK || first.kind != second.kind ||
        !same_values(GDN_MAX_OPTIONS, first.shared, second.shared) ||
        !same_values(GDN_MAX_OPTIONS, first.own, second.own) ||
        first.list_length != second.list_length ||
        !same_values(first.list_length, first.list, second.list))
        abort();
}

static void try_methods(gdn_context *context, gdn_dtype dtype, const char *spec,
                        const char *extra) {
    gdn_regularizer *regularizer;
    if (gdn_regularizer_create(context, extra, &regularizer) == GDN_OK) {
        buffers *a = fresh_buffers();
        gdn_regularizer_value(regularizer, dtype, N, a->w, a->out);
        gdn_regularizer_add_gradient(regularizer, dtype, N, a->w, a->g);
        gdn_regularizer_prox(regularizer, 0.5, dtype, N, a->w);
    }
    for (size_t width = 0; width <= 3; width += 3) {
        gdn_optimizer *optimizer;
        if (gdn_optimizer_create(context, spec, dtype, N, &optimizer) != GDN_OK)
            break;
        gdn_optimizer_regularize(optimizer, regularizer, 0, N);
        gdn_optimizer_group(optimizer, extra, 3, 6);
        gdn_optimizer_hold(optimizer, width, dtype, N, fresh_buffers()->w);
        work_optimizer(optimizer);
    }
    gdn_solver *solver;
    if (gdn_solver_create(context, spec, dtype, N, &solver) == GDN_OK) {
        gdn_solver_regularize(solver, regularizer, 0, N);
        work_solver(solver);
    }
    gdn_regularizer_destroy(regularizer);
}

static void try_array_handles(gdn_context *context, gdn_dtype dtype, const char *spec) {
    buffers *a = fresh_buffers();
    gdn_dropout *dropout;
    if (gdn_dropout_create(context, spec, &dropout) == GDN_OK)
        gdn_dropout_apply(dropout, 1, dtype, N, a->w, a->out);
    gdn_dropout_destroy(dropout);

    gdn_augment *augment;
    if (gdn_augment_create(context, spec, &augment) == GDN_OK) {
        const size_t columns = SIZE(augment, augment, "height") * SIZE(augment, augment, "width") *
                               SIZE(augment, augment, "channels");
        const size_t size = (columns ? columns : N) * gdn_dtype_size(dtype);
        void *x = columns <= ROOM ? calloc(1, size) : nullptr, *y = x ? malloc(size) : nullptr;
        for (uint64_t key = 0; key < ROUNDS; key++)
            gdn_augment_apply(augment, key, dtype, 1, columns ? columns : N, x, y);
        free(x);
        free(y);
    }
    gdn_augment_destroy(augment);

    gdn_early_stop *early_stop;
    if (gdn_early_stop_create(context, spec, dtype, N, &early_stop) == GDN_OK)
        work_early_stop(early_stop);
    gdn_noise_scale *scale;
    if (gdn_noise_scale_create(context, spec, dtype, TINY_WEIGHTS, &scale) == GDN_OK)
        work_noise_scale(scale);
}

static void try_models(gdn_context *context, const char *spec) {
    gdn_schema *schema;
    if (gdn_schema_create(context, spec, &schema) == GDN_OK)
        work_schema(schema);
    gdn_schema_destroy(schema);
    gdn_dataset *data = tiny_data();
    gdn_model *model;
    if (gdn_model_create(context, spec, data, &model) == GDN_OK)
        work_model(model);
    gdn_dataset_destroy(data);
}

/* A race's or an ensemble's spec may rightly ask for hours of work, so those are only parsed. */
static void try_trainer(gdn_context *context, const char *spec, const char *method) {
    gdn_objective *objective = tiny_objective(TINY_SMOOTH);
    gdn_trainer *trainer;
    if (gdn_trainer_create(context, spec, method, objective, &trainer) == GDN_OK) {
        gdn_trainer_set_validation(trainer, objective);
        work_trainer(trainer);
    }
    gdn_objective_destroy(objective);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *spec = strndup((const char *)data, size);
    if (!spec)
        abort();
    char *extra = strchrnul(spec, '\n');
    if (*extra)
        *extra++ = '\0';
    for (size_t i = 0; i < GDN_COUNT(families); i++) {
        check_round_trip(families[i], spec);
        check_round_trip(families[i], extra);
    }
    gdn_context *context = frugal_context();
    const gdn_dtype dtype = size % 2 ? GDN_F32 : GDN_F64;
    try_methods(context, dtype, spec, extra);
    try_array_handles(context, dtype, spec);
    try_models(context, spec);
    try_trainer(context, extra, spec);
    gdn_context_destroy(context);
    free(spec);
    return 0;
}
