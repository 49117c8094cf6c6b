/* gdn noise: σ² and ‖ḡ‖² in one pass, ζ for each batch size from them, and ζ by layer from random
 * batches. */
#include "commands.h"
#include "console.h"
#include "figures.h"
#include "files.h"
#include "gnuplot.h"
#include "noise_advice.h"
#include "saved.h"
#include "spec.h"

#include <stdlib.h>

enum { MOST_SIZES = 256, LAYER_BATCH = 32, PLOT_POINTS = 120, PAGE_WIDTH = 80 };

/* Each random batch costs a few passes over the weights, so a large model gets fewer. */
static constexpr double MOST_BATCHES = 64;
static constexpr double FEWEST_BATCHES = 8;
static constexpr double BATCH_WORK = 2e7;

typedef struct {
    arguments *given;
    gdn_context *context;
    data_file data, test;
    training_run run;
    gdn_survey *survey;
    size_t sizes[MOST_SIZES], size_count; /* 0 stands for the full batch until the data is read */
} measurement;

static void check_arguments(measurement *job) {
    const arguments *given = job->given;
    if (!given->load == !given->model)
        die_usage("noise needs either --load FILE or --model SPEC");
    if (given->load && (given->standardize || given->standardize_targets || given->dense))
        die_usage("with --load, the data is scaled as it was in training; leave out --standardize, "
                  "--standardize-targets and --dense");
    const char *word;
    for (size_t i = 0; (word = spec_part(given->batches, ",", i)); i++) {
        if (strcmp(word, "full") != 0 && !(is_whole(word) && whole_or(word, 0) > 0))
            die_usage(
                "--batch takes whole numbers from 1 up, or full, with commas between, not '%s'",
                word);
        if (i == MOST_SIZES)
            die_usage("--batch takes at most %d sizes", MOST_SIZES);
        job->sizes[job->size_count++] = whole_or(word, 0);
    }
    check_files(given);
    if (given->plot)
        gnuplot_check(given->plot);
}

/* The same weights and schema in the data's precision. */
static gdn_model *converted(gdn_model *saved, const data_file *data) {
    gdn_model *model;
    require(gdn_model_create(data->context, gdn_model_spec(saved), data->dataset, &model));
    require(gdn_model_set_schema(model, gdn_model_schema(saved)));
    const gdn_dtype from = (gdn_dtype)model_figure(saved, "dtype");
    const void *old = run_weights(saved);
    void *w = run_weights(model);
    for (size_t i = (size_t)model_figure(model, "n"); i-- > 0;)
        set_value(data->dtype, w, i, value_at(from, old, i));
    gdn_model_destroy(saved);
    return model;
}

static void open_model(measurement *job) {
    const arguments *given = job->given;
    if (given->model) {
        input_read(job->given, job->context, &job->data);
        input_scale(given, &job->data);
        job->run = run_open(given, &job->data);
    } else {
        const predictor saved = load_predictor(given->load, job->context, nullptr);
        if (saved.bag)
            die("%s is a bag of models, and noise is measured on one", given->load);
        input_read_like(given, given->data, given->labels, true, saved.model, job->context,
                        &job->data);
        const bool fits = model_figure(saved.model, "dtype") == job->data.dtype;
        job->run.model = fits ? saved.model : converted(saved.model, &job->data);
        job->run.objective = run_objective_on(job->run.model, &job->data);
    }
    if (given->test)
        input_read_like(given, given->test, given->test_labels, true, job->run.model, job->context,
                        &job->test);
}

static void settle_sizes(measurement *job) {
    const size_t examples = (size_t)objective_figure(job->run.objective, "examples");
    if (!job->given->batches) {
        job->sizes[job->size_count++] = 1;
        for (size_t size = 8; size < examples; size *= 4)
            job->sizes[job->size_count++] = size;
        job->size_count += examples > 1;
    }
    for (size_t i = 0; i < job->size_count; i++)
        job->sizes[i] = job->sizes[i] ? job->sizes[i] : examples;
}

static void survey(measurement *job, json_t *result) {
    const arguments *given = job->given;
    const char *spec = formatted("replacement=%d training=%d sample=%s seed=%s",
                                 given->replacement != nullptr, given->training != nullptr,
                                 given->sample ? given->sample : "all", seed_of(given));
    const double start = seconds_now();
    require(gdn_survey_create(job->run.objective, spec, job->data.dtype,
                              (size_t)model_figure(job->run.model, "n"),
                              run_weights(job->run.model), &job->survey));
    const double seconds = seconds_now() - start;
    record_count(result, "examples", survey_figure(job->survey, "examples"));
    record_count(result, "weights", survey_figure(job->survey, "n"));
    record_number(result, "loss", survey_figure(job->survey, "loss"));
    static const char *const keys[] = {"sigma2", "gradient_norm2", "noise_scale"};
    for (size_t i = 0; i < COUNT(keys); i++) {
        record_set(result, keys[i], record_real(survey_figure(job->survey, keys[i])));
        const char *error = formatted("%s_error", keys[i]);
        if (given->sample)
            record_set(result, error, record_real(survey_figure(job->survey, error)));
    }
    record_number(result, "seconds", seconds);
}

static double expected(const measurement *job, const char *key, size_t size) {
    double value;
    return gdn_survey_expect(job->survey, key, size, &value) == GDN_OK ? value : NAN;
}

/* Adds an object of the survey's `key` for each batch size. */
static void add_by_size(const measurement *job, const char *key, json_t *result, const char *name) {
    json_t *by_size = record_create();
    for (size_t i = 0; i < job->size_count; i++)
        record_set(by_size, formatted("%zu", job->sizes[i]),
                   record_real(expected(job, key, job->sizes[i])));
    record_set(result, name, by_size);
}

static json_t *range_figure(const gdn_noise *noise, const char *key, size_t first, size_t count,
                            double unit) {
    double value;
    const bool known = gdn_noise_get_range(noise, key, first, count, &value) == GDN_OK;
    return record_real(known ? value / unit : NAN);
}

static void add_layer(const gdn_noise *noise, const char *name, size_t first, size_t count,
                      json_t *result) {
    json_t *layer = record_create();
    record_count(layer, "weights", (double)count);
    static const char *const keys[] = {"zeta", "snr", "signal"};
    for (size_t k = 0; k < COUNT(keys); k++)
        record_set(layer, keys[k], range_figure(noise, keys[k], first, count, 1));
    record_set(layer, "cone_degrees", range_figure(noise, "cone", first, count, M_PI / 180));
    record_text(layer, "layer", name);
    record_append(result, "layers", layer);
}

static void add_layers(const measurement *job, json_t *result) {
    const double n = model_figure(job->run.model, "n");
    const size_t size = (size_t)fmin(LAYER_BATCH, ceil(survey_figure(job->survey, "examples") / 2));
    const double batches = floor(fmax(FEWEST_BATCHES, fmin(MOST_BATCHES, BATCH_WORK / n)));
    gdn_noise *noise;
    require(gdn_survey_measure(job->survey, size, (size_t)batches, &noise));
    record_count(result, "layer_batch_size", (double)size);
    record_count(result, "layer_batches", batches);
    const char *name;
    size_t first, rows, columns;
    for (size_t s = 0;
         gdn_model_segment(job->run.model, s, &name, &first, &rows, &columns, nullptr) == GDN_OK;
         s++)
        add_layer(noise, name, first, rows * columns, result);
    add_layer(noise, "all", 0, (size_t)n, result);
    gdn_noise_destroy(noise);
}

static void add_gap(measurement *job, json_t *result) {
    gdn_objective *population = run_objective_on(job->run.model, &job->test);
    require(gdn_survey_set_population(job->survey, population));
    gdn_objective_destroy(population);
    record_number(result, "gap", survey_figure(job->survey, "gap"));
    record_number(result, "gap_unbiased", survey_figure(job->survey, "gap_unbiased"));
    add_by_size(job, "zeta", result, "test_zeta");
}

static void print_paragraph(const char *text) {
    const char *word;
    for (size_t i = 0, column = 0; (word = spec_part(text, " ", i)); i++) {
        const bool fits = column + 1 + strlen(word) <= PAGE_WIDTH;
        printf("%s%s", i == 0 ? "" : fits ? " " : "\n", word);
        column = strlen(word) + (i && fits ? column + 1 : 0);
    }
    putchar('\n');
}

static void print_for_people(const measurement *job, json_t *result) {
    const char *layers_title =
        formatted("\nBy layer, from %lld random batches of %lld:",
                  json_integer_value(json_object_get(result, "layer_batches")),
                  json_integer_value(json_object_get(result, "layer_batch_size")));
    json_object_del(result, "layer_batches");
    json_object_del(result, "layer_batch_size");
    record_print_list(result);
    putchar('\n');
    for (size_t i = 0; i < job->size_count; i++) {
        static const char *const keys[] = {"zeta", "snr", "test_zeta"};
        json_t *row = record_create(), *by_size;
        record_count(row, "batch_size", (double)job->sizes[i]);
        for (size_t k = 0; k < COUNT(keys) && (by_size = json_object_get(result, keys[k])); k++)
            json_object_set(row, keys[k],
                            json_object_get(by_size, formatted("%zu", job->sizes[i])));
        record_print_row(row, i == 0);
        json_decref(row);
    }
    puts(layers_title);
    const json_t *layers = json_object_get(result, "layers");
    for (size_t i = 0; i < json_array_size(layers); i++)
        record_print_row(json_array_get(layers, i), i == 0);
    putchar('\n');
}

static void plot_noise(const measurement *job) {
    enum { SIZE, ZETA, SNR, SIGNAL, GAP, TEST_ZETA, EVEN, COLUMNS };
    const double signal = survey_figure(job->survey, "gradient_norm2");
    const double gap = job->given->test ? survey_figure(job->survey, "gap") : NAN;
    /* ζ falls to 0 at the full batch, which a logarithmic axis cannot show. */
    const double largest = fmax(1, 0.9 * survey_figure(job->survey, "examples"));
    double table[PLOT_POINTS][COLUMNS];
    for (size_t i = 0; i < PLOT_POINTS; i++) {
        const double size = floor(pow(largest, (double)i / (PLOT_POINTS - 1)));
        const double zeta = expected(job, "variance", (size_t)size);
        memcpy(table[i], (double[]){size, zeta, signal / zeta, signal, gap, zeta + gap, 1},
               sizeof table[i]);
    }
    const double scale = survey_figure(job->survey, "noise_scale");
    const char *mark =
        formatted("noise scale %s", scale < 10 ? formatted("%.2g", scale) : with_separators(scale));
    const panel panels[] = {{"ζ, the noise in a batch’s gradient",
                             {{"ζ", ZETA, BLUE},
                              {"signal", SIGNAL, GREY, true},
                              {"ζ + gap", TEST_ZETA, ORANGE, true},
                              {"gap", GAP, GREEN, true}},
                             true,
                             mark,
                             scale},
                            {"Signal-to-noise ratio",
                             {{"SNR", SNR, BLUE}, {"signal = noise", EVEN, GREY, true}},
                             true,
                             mark,
                             scale}};
    gnuplot_draw(job->given->plot, &(chart){table[0], PLOT_POINTS, COLUMNS, "batch size", true,
                                            panels, COUNT(panels)});
}

int noise_command(arguments *given) {
    measurement job = {given};
    check_arguments(&job);
    job.context = input_context(given);
    open_model(&job);
    settle_sizes(&job);

    json_t *result = record_create();
    survey(&job, result);
    add_by_size(&job, "zeta", result, "zeta");
    add_by_size(&job, "snr", result, "snr");
    add_layers(&job, result);
    const char *advice = noise_advice(job.survey, given->load);
    if (given->test) {
        add_gap(&job, result);
        advice = formatted("%s %s", advice, gap_advice(job.survey));
    }
    if (given->json) {
        record_text(result, "advice", advice);
        record_print(result);
    } else {
        print_for_people(&job, result);
        print_paragraph(advice);
    }
    if (given->plot)
        plot_noise(&job);

    json_decref(result);
    gdn_survey_destroy(job.survey);
    run_close(&job.run);
    data_free(&job.test);
    data_free(&job.data);
    gdn_context_destroy(job.context);
    return 0;
}
