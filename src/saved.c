#include "saved.h"

#include "console.h"
#include "figures.h"
#include "spec.h"

static const char *item_of(const option *which) {
    return formatted("option.%s", which->name);
}

static bool holds(const gdn_archive *archive, const char *name) {
    return gdn_archive_describe(archive, name, nullptr, nullptr, nullptr, nullptr) == GDN_OK;
}

/* So that a default and the same value spelled out are saved, and compared, alike. */
static arguments with_defaults(arguments settings) {
    settings.seed = seed_of(&settings);
    settings.dtype = settings.dtype ? settings.dtype : "f32";
    return settings;
}

static gdn_archive *archive_of(const arguments *settings) {
    gdn_archive *archive;
    require(gdn_archive_create(nullptr, &archive));
    const arguments all = with_defaults(*settings);
    const option *next;
    for (size_t i = 0; (next = option_at(i)); i++)
        if (next->shapes_run && option_get(&all, next))
            require(gdn_archive_add_text(archive, item_of(next), option_get(&all, next)));
    return archive;
}

static arguments settings_in(const gdn_archive *archive) {
    arguments settings = {};
    const option *next;
    const char *text;
    for (size_t i = 0; (next = option_at(i)); i++)
        if (next->shapes_run && gdn_archive_read_text(archive, item_of(next), &text) == GDN_OK)
            option_set(&settings, next, formatted("%s", text));
    return settings;
}

void save_predictor(const char *path, const predictor *source, const arguments *settings) {
    gdn_archive *archive = archive_of(settings);
    require(gdn_archive_add_model(archive, source->bag ? "bag_shape" : "model", source->model));
    if (source->bag)
        require(gdn_archive_add_ensemble(archive, "bag", source->bag));
    require(gdn_archive_save(archive, path));
    gdn_archive_destroy(archive);
}

/* A program may have saved the model without one. Its classes are then named by number. */
static void give_plain_schema(gdn_model *model, gdn_context *context) {
    gdn_schema *schema;
    const char *spec = formatted("columns=%.0f index_base=1", model_figure(model, "inputs"));
    require(gdn_schema_create(context, spec, &schema));
    for (size_t c = 0; c < (size_t)model_figure(model, "classes"); c++)
        require(gdn_schema_add(schema, GDN_NAMES_LABELS, formatted("%zu", c), nullptr));
    require(gdn_model_set_schema(model, schema));
    gdn_schema_destroy(schema);
}

predictor load_predictor(const char *path, gdn_context *context, arguments *settings) {
    gdn_archive *archive;
    require(gdn_archive_load(context, path, &archive));
    predictor source = {};
    if (holds(archive, "bag"))
        require(gdn_archive_read_ensemble(archive, "bag", &source.bag));
    const char *name = source.bag ? "bag_shape" : "model";
    if (!holds(archive, name))
        die("%s holds no model", path);
    require(gdn_archive_read_model(archive, name, &source.model));
    if (!gdn_model_schema(source.model))
        give_plain_schema(source.model, context);
    if (settings)
        *settings = settings_in(archive);
    gdn_archive_destroy(archive);
    return source;
}

void free_predictor(predictor *source) {
    gdn_ensemble_destroy(source->bag);
    gdn_model_destroy(source->model);
}

void save_checkpoint(const char *path, const training_run *run, const run_history *history,
                     fingerprints data) {
    require(gdn_trainer_update_model(run->trainer, run->model));
    gdn_archive *archive = archive_of(run->settings);
    const uint64_t hashes[] = {data.training, data.validation};
    require(gdn_archive_add_model(archive, "model", run->model));
    require(gdn_archive_add_trainer(archive, "trainer", run->trainer));
    require(gdn_archive_add_array(archive, "run.data", GDN_U64, COUNT(hashes), hashes));
    require(gdn_archive_add_array(archive, "run.losses", GDN_F64, COUNT(history->losses),
                                  history->losses));
    if (history->count)
        require(gdn_archive_add_matrix(archive, "run.points", GDN_F64, history->count,
                                       POINT_FIGURES, history->points));
    require(gdn_archive_save(archive, path));
    gdn_archive_destroy(archive);
}

/* The command may have added sparse=lazy to what the user gave. */
static bool agrees(const char *given, const char *saved) {
    return saved &&
           (strcmp(given, saved) == 0 || strcmp(spec_with(given, "sparse", "lazy"), saved) == 0);
}

gdn_archive *open_checkpoint(arguments *settings, gdn_context *context) {
    gdn_archive *archive;
    require(gdn_archive_load(context, settings->resume, &archive));
    arguments saved = settings_in(archive);
    if (!holds(archive, "trainer") || !saved.model || !saved.optimizer || !saved.epochs)
        die("%s is not a checkpoint; --resume takes a file that --checkpoint wrote",
            settings->resume);
    saved.epochs = settings->epochs ? settings->epochs : saved.epochs;
    const option *next;
    for (size_t i = 0; (next = option_at(i)); i++) {
        const char *given = option_get(settings, next), *old = option_get(&saved, next);
        if (next->shapes_run && given && !agrees(given, old))
            die_usage("--%s conflicts with %s, whose run had %s; leave it out", next->name,
                      settings->resume, old ? formatted("'%s'", old) : "none");
        if (old)
            option_set(settings, next, old);
    }
    return archive;
}

static void check_same_data(const gdn_archive *checkpoint, fingerprints data,
                            const arguments *settings) {
    uint64_t hashes[2];
    require(gdn_archive_read_array(checkpoint, "run.data", GDN_U64, COUNT(hashes), hashes));
    if (hashes[0] != data.training)
        die("%s is not the data that %s was trained on", settings->data, settings->resume);
    if (hashes[1] != data.validation)
        die("%s was trained with %s --validation file", settings->resume,
            !hashes[1]        ? "no"
            : data.validation ? "another"
                              : "a");
}

void resume_checkpoint(const gdn_archive *checkpoint, fingerprints data, training_run *run,
                       run_history *history) {
    const arguments *settings = run->settings;
    check_same_data(checkpoint, data, settings);
    require(gdn_archive_read_trainer(checkpoint, "trainer", run->objective, run->validation,
                                     &run->trainer));
    const double epochs = (double)whole_or(settings->epochs, 0);
    if (epochs < trainer_figure(run->trainer, "epoch"))
        die_usage("--epochs %s counts from the start, and %s has done %.0f already",
                  settings->epochs, settings->resume, trainer_figure(run->trainer, "epoch"));
    if (epochs != trainer_figure(run->trainer, "epochs"))
        require(gdn_trainer_set(run->trainer, "epochs", epochs));

    require(gdn_archive_read_array(checkpoint, "run.losses", GDN_F64, COUNT(history->losses),
                                   history->losses));
    size_t values;
    if (gdn_archive_describe(checkpoint, "run.points", nullptr, nullptr, &values, nullptr) !=
        GDN_OK)
        return;
    history->count = values / POINT_FIGURES;
    history->points = allocate(history->count, sizeof *history->points);
    require(gdn_archive_read_array(checkpoint, "run.points", GDN_F64,
                                   history->count * POINT_FIGURES, history->points));
}
