#include "plan.h"

#include "console.h"
#include "figures.h"
#include "run.h"
#include "spec.h"

#include <stdlib.h>
#include <string.h>

enum {
    LARGE = 10000,       /* examples from which a network takes large batches */
    WIDE = 256,          /* inputs from which it takes wide layers */
    LEAST_STEPS = 2000,  /* a small file gets more epochs, so as to take this many steps */
    FEW_ITERATIONS = 50, /* under this many --epochs, small batches get further than a solver */
    FEWEST_TO_SEARCH = 20,
    MOST_TO_SEARCH = 200000, /* rows of a table */
    FEWEST_FOR_WIDE = 1000,  /* rows from which a search tries a wide network */
    HUGE_MODEL = 10000000    /* inputs from which a solver's memory is a burden */
};

/* Limits of linear_work: for a search with five folds or three, and for a solver's full run or a
 * table's short search. */
static constexpr double FIVE_FOLD_WORK = 3e5;
static constexpr double THREE_FOLD_WORK = 4e6;
static constexpr double LONG_PASS_WORK = 1e8;

/* Roughly the multiplications in a linear model's pass. */
static double linear_work(const data_file *data) {
    const size_t outputs = data->classes == 2 ? 1 : data->classes + data->outputs;
    return (double)(input_values(data) + 8 * data->rows + 8 * data->inputs) * (double)outputs;
}

void plan_scaling(arguments *settings, const data_file *data) {
    if (settings->model || settings->no_standardize || data->starts)
        return;
    if (data->task == TASK_TARGETS)
        settings->standardize_targets = FLAG_SET;
    const bool is_table = !data->offsets && !data->height;
    if (!is_table && !data_looks_unscaled(data))
        return;
    settings->standardize = FLAG_SET;
    /* A table in a sparse format: full rows take little more room, and can be centred. */
    if (data->offsets && input_values(data) > data->rows * data->inputs / 4)
        settings->dense = FLAG_SET;
}

static bool is_linear(const arguments *settings) {
    return spec_is(settings->model, "linear|logistic");
}

/* Convex, smooth but for l1, and without noise. */
static bool suits_solver(const arguments *settings) {
    if (!run_regularizes_only(settings, "l1|l2|box"))
        return false;
    if (settings->batch ? !spec_is(settings->batch, "full")
                        : whole_or(settings->epochs, FEW_ITERATIONS) < FEW_ITERATIONS)
        return false;
    if (settings->augment || settings->order)
        return false;
    if (spec_is(settings->model, "crf"))
        return settings->batch || (settings->regularizer && strstr(settings->regularizer, "l1"));
    return is_linear(settings) && !spec_is(spec_value(settings->model, "loss"), "hinge");
}

static const char *default_batch(const arguments *settings, const data_file *data) {
    if (data->starts)
        return spec_is(settings->optimizer, "sgd") ? "1" : "8";
    return input_examples(data) >= LARGE && !data->offsets ? "128" : "32";
}

static double steps_per_epoch(arguments settings, const data_file *data) {
    if (!settings.batch || spec_is(settings.batch, "auto"))
        settings.batch = default_batch(&settings, data);
    const size_t examples = input_examples(data);
    return ceil((double)examples / (double)run_batch_size(&settings, examples));
}

/* None has a schedule, which would tie the steps to --epochs: averaging settles the noise instead,
 * so a run can be extended. */
static const char *default_optimizer(const arguments *settings, const data_file *data) {
    const bool mostly_unused = data->inputs >= HUGE_MODEL && data->inputs > input_values(data);
    if (suits_solver(settings) && !(mostly_unused && run_can_be_lazy(settings, data)))
        return "lbfgs";
    if (data->starts)
        return "sgd lr=0.1 average=polyak";
    if (run_can_be_lazy(settings, data))
        return "adagrad lr=0.1 sparse=lazy";
    const bool large = input_examples(data) >= LARGE && data->inputs >= WIDE;
    const char *rate = large ? "0.001" : is_linear(settings) ? "0.01" : "0.003";
    /* The average looks back over well under an epoch, or a short run would end where it began. */
    const double steps = steps_per_epoch(*settings, data);
    return steps == 1 ? formatted("adam lr=%s", rate)
                      : formatted("adam lr=%s average=ema average_decay=%s", rate,
                                  steps < 300 ? "0.9" : "0.99");
}

static size_t default_epochs(const arguments *settings, const data_file *data) {
    if (run_uses_solver(settings))
        return !is_linear(settings) ? 200 : linear_work(data) > LONG_PASS_WORK ? 300 : 2000;
    const double steps = steps_per_epoch(*settings, data);
    return (size_t)fmax(data->height ? 15 : 10, fmin(500, ceil(LEAST_STEPS / steps)));
}

/* Fills in how to train the model. */
static void complete(arguments *settings, const data_file *data) {
    if (!settings->optimizer)
        settings->optimizer = default_optimizer(settings, data);
    if (spec_is(settings->optimizer, "smd") && run_can_be_lazy(settings, data))
        settings->optimizer = spec_with(settings->optimizer, "sparse", "lazy");
    if (!settings->batch && !run_uses_solver(settings))
        settings->batch = default_batch(settings, data);
    if (!settings->epochs)
        settings->epochs = formatted("%zu", default_epochs(settings, data));
    if (settings->patience && !settings->validation && !settings->holdout)
        settings->holdout = "0.1";
}

/* α = mean ‖x‖² / 16N. It weighs as much as a fixed number of examples, whatever their scale. */
static double usual_alpha(const data_file *data) {
    const size_t count = input_values(data), stride = count / 100003 + 1;
    double sum = 0, seen = 0;
    for (size_t i = 0; data->x && i < count; i += stride, seen++)
        sum += pow(value_at(data->dtype, data->x, i), 2);
    const double rows = (double)data->rows;
    const double norm2 = (sum > 0 ? sum / seen : 1) * fmax(1, (double)count) / rows;
    return norm2 / (16 * rows);
}

static const char *l2_spec(double alpha) {
    return formatted("l2 alpha=%g", strtod(formatted("%.0e", alpha), nullptr));
}

static void add(candidates *list, const arguments *given, const char *model, const char *penalty) {
    if (list->count == MOST_CANDIDATES)
        die_usage("the alternatives make more than %d combinations", MOST_CANDIDATES);
    arguments *settings = &list->settings[list->count++];
    *settings = *given;
    settings->model = model;
    if (!settings->regularizer)
        settings->regularizer = penalty;
}

static const char *linear_model(const data_file *data) {
    return data->classes ? "logistic" : "linear";
}

static const char *network_model(const arguments *given, const data_file *data) {
    if (data->inputs < WIDE)
        return "mlp hidden=64,64";
    return run_uses_solver(given) ? "mlp hidden=256,128" : "mlp hidden=256,128 dropout=0.1";
}

/* The model for this kind of data, when there is no time or no call for a search. */
static void add_usual(candidates *list, const arguments *given, const data_file *data) {
    const bool plentiful = data->rows >= LARGE && data->rows >= 20 * data->inputs;
    if (data->starts)
        add(list, given, "crf", formatted("l2 alpha=%.4g", 1 / (double)data->sequences));
    else if (data->height || (plentiful && !data->offsets && !run_uses_solver(given)))
        add(list, given, network_model(given, data), "l2 alpha=1e-5");
    else
        add(list, given, linear_model(data), l2_spec(usual_alpha(data)));
}

static size_t affordable_folds(const arguments *given, const data_file *data) {
    const bool left_open = !given->model && !given->optimizer && !given->regularizer &&
                           !given->epochs && !given->batch && !given->order && !given->augment;
    if (!left_open || data->starts || data->height || data->rows < FEWEST_TO_SEARCH)
        return 0;
    const double work = linear_work(data);
    const bool is_table = !data->offsets && data->rows <= MOST_TO_SEARCH;
    const double most = is_table ? LONG_PASS_WORK : THREE_FOLD_WORK;
    return whole_or(given->folds, work <= FIVE_FOLD_WORK ? 5 : work <= most ? 3 : 0);
}

/* A linear model under penalties from strong to weak, and then a network. A large file needs
 * fewer of the first, and weaker ones for the second. */
static void add_searched(candidates *list, const arguments *given, const data_file *data) {
    static const double linear_scales[] = {100, 10, 1, 0.1, 0.01},
                        network_scales[] = {100, 10, 1, 0.1};
    const double alpha = usual_alpha(data);
    const size_t large = linear_work(data) > THREE_FOLD_WORK;
    arguments solved = *given;
    solved.optimizer = "lbfgs tolerance=1e-5";
    for (size_t i = large; i < COUNT(linear_scales) - 2 * large; i++)
        add(list, &solved, linear_model(data), l2_spec(alpha * linear_scales[i]));
    if (data->inputs >= WIDE && (data->offsets || data->rows < FEWEST_FOR_WIDE))
        return;
    for (size_t i = large; i < COUNT(network_scales) - 1 + large; i++)
        add(list, given, network_model(given, data), l2_spec(alpha * network_scales[i]));
}

static size_t count_alternatives(const char *spec) {
    size_t count = 1;
    while (count <= MOST_CANDIDATES && spec_alternative(spec, count))
        count++;
    return count;
}

/* Picks an alternative by the last digit of *index, and leaves the other digits there. */
static const char *pick(const char *spec, size_t *index) {
    const size_t count = count_alternatives(spec), digit = *index % count;
    *index /= count;
    return spec_alternative(spec, digit);
}

/* Returns false past the last combination. */
static bool pick_combination(const arguments *given, size_t index, arguments *picked) {
    *picked = *given;
    const char *spec;
    for (size_t i = 0; (spec = spec_part(given->regularizer, REGULARIZER_SEPARATOR, i)); i++)
        picked->regularizer =
            i ? formatted("%s" REGULARIZER_SEPARATOR "%s", picked->regularizer, pick(spec, &index))
              : pick(spec, &index);
    picked->optimizer = pick(given->optimizer, &index);
    picked->model = pick(given->model, &index);
    return index == 0;
}

candidates plan_candidates(const arguments *given, const data_file *data) {
    candidates list = {allocate(MOST_CANDIDATES, sizeof *list.settings)};
    list.folds = affordable_folds(given, data);
    if (list.folds) {
        list.automatic = !given->folds;
        add_searched(&list, given, data);
    } else {
        arguments picked;
        for (size_t i = 0; pick_combination(given, i, &picked); i++)
            if (picked.model)
                add(&list, &picked, picked.model, nullptr);
            else
                add_usual(&list, &picked, data);
        list.folds = whole_or(given->folds, list.count > 1 ? 5 : 0);
    }
    for (size_t i = 0; i < list.count; i++)
        complete(&list.settings[i], data);
    return list;
}
