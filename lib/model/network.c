/* The kinds that are stacks of dense layers: their options, shapes and initial weights. */
#include "model/network.h"

#include "base/random.h"
#include "model/csr_fit.h"

/* Options that several kinds take. The words of a choice are in the order of its enum. */
#define BIAS_OPTION {"bias", 1, 0, 1, GDN_WHOLE, "add a bias to each output"}
#define DELTA_OPTION                                                                               \
    {"delta", 1,         0,                                                                        \
     DBL_MAX, GDN_ABOVE, "the error at which the Huber loss turns from a square to a line"}
#define ACTIVATION_OPTION                                                                          \
    {"activation",                                                                                 \
     GDN_RELU,                                                                                     \
     0,                                                                                            \
     0,                                                                                            \
     GDN_CHOICE,                                                                                   \
     "what each hidden unit applies to its sum",                                                   \
     "relu|tanh|sigmoid|identity"}
#define DROPOUT_OPTION                                                                             \
    {"dropout", 0, 0, 1, GDN_BELOW, "the share of hidden units that training drops"}
#define INPUT_DROPOUT_OPTION                                                                       \
    {"input_dropout", 0, 0, 1, GDN_BELOW, "the share of inputs that training drops"}
#define INPUT_NOISE_OPTION                                                                         \
    {                                                                                              \
        "input_noise",                                                                             \
        0,                                                                                         \
        0,                                                                                         \
        1e30,                                                                                      \
        0,                                                                                         \
        "the standard deviation of the Gaussian noise that training adds to inputs"}
#define SEED_OPTION                                                                                \
    {"seed",        1,         0,                                                                  \
     GDN_WHOLE_MAX, GDN_WHOLE, "draws the initial weights, the dropout masks and the noise"}

enum { LINEAR_BIAS, LINEAR_LOSS, LINEAR_DELTA };
enum { HIDDEN, ACTIVATION, LOSS, DELTA, DROPOUT, INPUT_DROPOUT, INPUT_NOISE, SEED };
enum { AUTOMATIC_LOSS = GDN_LOSS_LOGISTIC + 1, WIDEST = 1 << 24 };

static const gdn_option linear_options[] = {
    [LINEAR_BIAS] = BIAS_OPTION,
    [LINEAR_LOSS] = {"loss", GDN_LOSS_SQUARED, 0, 0, GDN_CHOICE,
                     "with labels, each class is fitted against the rest",
                     "squared|huber|hinge|squared_hinge"},
    [LINEAR_DELTA] = DELTA_OPTION,
    {}};

static const gdn_option logistic_options[] = {[LINEAR_BIAS] = BIAS_OPTION, {}};

static const gdn_option mlp_options[] = {
    [HIDDEN] = {"hidden", 64, 1, WIDEST, GDN_WHOLE | GDN_LIST, "the width of each hidden layer"},
    [ACTIVATION] = ACTIVATION_OPTION,
    [LOSS] =
        {"loss", AUTOMATIC_LOSS, 0, 0, GDN_CHOICE,
         "auto is logistic (softmax for over two classes) with labels, and squared with targets",
         "squared|huber|hinge|squared_hinge|logistic|auto"},
    [DELTA] = DELTA_OPTION,
    [DROPOUT] = DROPOUT_OPTION,
    [INPUT_DROPOUT] = INPUT_DROPOUT_OPTION,
    [INPUT_NOISE] = INPUT_NOISE_OPTION,
    [SEED] = SEED_OPTION,
    {}};

static const gdn_option autoencoder_options[] = {
    [HIDDEN] =
        {"hidden", 32, 1, WIDEST, GDN_WHOLE | GDN_LIST,
         "the widths of the encoder's layers, ending with the code; the decoder mirrors them"},
    [ACTIVATION] = ACTIVATION_OPTION,
    [LOSS] = {"loss", 0, 0, 0, GDN_CHOICE, "logistic suits inputs from 0 to 1",
              "squared|huber|logistic"},
    [DELTA] = DELTA_OPTION,
    [DROPOUT] = DROPOUT_OPTION,
    [INPUT_DROPOUT] = INPUT_DROPOUT_OPTION,
    [INPUT_NOISE] = INPUT_NOISE_OPTION,
    [SEED] = SEED_OPTION,
    {}};

static gdn_status set_loss(gdn_model *model, gdn_loss_kind kind, double delta) {
    if (!model->classes && (kind == GDN_LOSS_HINGE || kind == GDN_LOSS_SQUARED_HINGE))
        return GDN_FAIL(GDN_E_ARGUMENT,
                        "%s: a hinge loss needs labels, but the dataset has targets",
                        model->kind->kind.name);
    if (kind == GDN_LOSS_LOGISTIC && model->classes > 2)
        kind = GDN_LOSS_SOFTMAX;
    model->loss = (gdn_loss){kind, model->classes == 2 ? 1 : model->outputs, delta};
    return GDN_OK;
}

static gdn_status add_part(gdn_model *model, size_t layer, size_t rows, size_t columns, bool bias) {
    char name[sizeof model->segments->name];
    gdn_text text = gdn_text_on(name, sizeof name);
    if (model->layers > 1)
        gdn_text_add(&text, "layer%zu.", layer + 1);
    gdn_text_add(&text, bias ? "bias" : "weights");
    return gdn_model_add_segment(model, name, rows, columns, bias);
}

/* Lays out the hidden layers of these widths, and the layer that the loss reads. */
static gdn_status stack_layers(gdn_model *model, size_t hidden, const double *widths) {
    GDN_OWN(model, model->network, 1, sizeof *model->network);
    model->network->isa = gdn_context_isa(model->handle.context);
    model->layers = hidden + 1;
    for (size_t l = 0, inputs = model->inputs; l < model->layers; l++) {
        const size_t units = l < hidden ? (size_t)widths[l] : model->loss.units;
        model->network->layers[l] = (gdn_layer){inputs, units, model->n, model->biased};
        GDN_TRY(add_part(model, l, inputs, units, false));
        if (model->biased)
            GDN_TRY(add_part(model, l, 1, units, true));
        inputs = units;
    }
    return GDN_OK;
}

static gdn_status shape_linear(gdn_model *model) {
    const double *option = model->settings.own;
    model->biased = option[LINEAR_BIAS];
    GDN_TRY(set_loss(model, (gdn_loss_kind)option[LINEAR_LOSS], option[LINEAR_DELTA]));
    return stack_layers(model, 0, nullptr);
}

static gdn_status shape_logistic(gdn_model *model) {
    if (!model->classes)
        return GDN_FAIL(GDN_E_ARGUMENT, "logistic needs labels, but the dataset has targets");
    model->biased = model->settings.own[LINEAR_BIAS];
    GDN_TRY(set_loss(model, GDN_LOSS_LOGISTIC, 0));
    return stack_layers(model, 0, nullptr);
}

static gdn_status shape_hidden(gdn_model *model, gdn_loss_kind loss, size_t hidden,
                               const double *widths) {
    const double *option = model->settings.own;
    model->biased = true;
    GDN_TRY(set_loss(model, loss, option[DELTA]));
    GDN_TRY(stack_layers(model, hidden, widths));
    gdn_network *network = model->network;
    network->activation = (gdn_activation)option[ACTIVATION];
    network->dropout = option[DROPOUT];
    network->input_dropout = option[INPUT_DROPOUT];
    network->input_noise = option[INPUT_NOISE];
    network->seed = (uint64_t)option[SEED];
    return GDN_OK;
}

static gdn_status shape_mlp(gdn_model *model) {
    const gdn_settings *settings = &model->settings;
    const gdn_loss_kind usual = model->classes ? GDN_LOSS_LOGISTIC : GDN_LOSS_SQUARED;
    const double loss = settings->own[LOSS];
    return shape_hidden(model, loss == AUTOMATIC_LOSS ? usual : (gdn_loss_kind)loss,
                        settings->list_length, settings->list);
}

static gdn_status shape_autoencoder(gdn_model *model) {
    static const gdn_loss_kind losses[] = {GDN_LOSS_SQUARED, GDN_LOSS_HUBER, GDN_LOSS_LOGISTIC};
    const gdn_settings *settings = &model->settings;
    const size_t hidden = 2 * settings->list_length - 1;
    double widths[GDN_MAX_LAYERS] = {};
    for (size_t l = 0; l < settings->list_length; l++)
        widths[l] = widths[hidden - 1 - l] = settings->list[l];
    return shape_hidden(model, losses[(size_t)settings->own[LOSS]], hidden, widths);
}

/* Uniform weights and zero biases. The variance is 2 / inputs before a ReLU (He, Zhang, Ren and Sun
 * 2015), and otherwise 2 / (inputs + units) (Glorot and Bengio 2010). */
static void draw_weights(const gdn_model *model, uint64_t draw, void *w) {
    const gdn_network *network = model->network;
    gdn_random random = gdn_random_start(network->seed, GDN_DRAW_WEIGHTS, draw);
    for (size_t l = 0; l < model->layers; l++) {
        const gdn_layer *layer = &network->layers[l];
        const bool rectified = network->activation == GDN_RELU && l + 1 < model->layers;
        const double reach = sqrt(6 / (double)(layer->inputs + (rectified ? 0 : layer->units)));
        const size_t count = layer->inputs * layer->units;
        for (size_t i = 0; i < count + layer->units; i++)
            gdn_set_element(model->dtype, w, layer->first + i,
                            i < count ? reach * (2 * gdn_random_uniform(&random) - 1) : 0);
    }
}

const gdn_model_kind gdn_linear_kind = {
    .kind = {"linear", "Least squares, robust regression, or a support vector machine.",
             linear_options},
    .shape = shape_linear,
    .dense = &gdn_dense_engine,
    .csr = &gdn_csr_linear_engine,
};

const gdn_model_kind gdn_logistic_kind = {
    .kind = {"logistic", "Logistic regression for two classes, and softmax regression for more.",
             logistic_options},
    .shape = shape_logistic,
    .dense = &gdn_dense_engine,
    .csr = &gdn_csr_linear_engine,
};

const gdn_model_kind gdn_mlp_kind = {
    .kind = {"mlp", "A multilayer perceptron, for classification or regression.", mlp_options},
    .shape = shape_mlp,
    .draw = draw_weights,
    .dense = &gdn_dense_engine,
    .csr = &gdn_dense_engine,
};

const gdn_model_kind gdn_autoencoder_kind = {
    .kind =
        {"autoencoder",
         "A network that reproduces its input; with input_dropout or input_noise, a denoising one.",
         autoencoder_options},
    .unsupervised = true,
    .shape = shape_autoencoder,
    .draw = draw_weights,
    .dense = &gdn_dense_engine,
    .csr = &gdn_dense_engine,
};
