/* A stack of dense layers, which is what linear models, MLPs and autoencoders all are. */
#ifndef GDN_MODEL_NETWORK_H
#define GDN_MODEL_NETWORK_H

#include "model/model.h"

typedef enum { GDN_RELU, GDN_TANH, GDN_SIGMOID, GDN_IDENTITY } gdn_activation;

/* z = a W + b. W is inputs × units from weight `first`, and b follows it if it is biased. */
typedef struct {
    size_t inputs, units, first;
    bool biased;
} gdn_layer;

typedef struct gdn_network {
    gdn_layer layers[GDN_MAX_LAYERS];
    gdn_activation activation; /* of every layer but the last */
    double dropout;            /* of the hidden units */
    double input_dropout, input_noise;
    uint64_t seed;
    gdn_isa isa;
} gdn_network;

extern const gdn_model_kind gdn_linear_kind, gdn_logistic_kind, gdn_mlp_kind, gdn_autoencoder_kind;

/* Serves CSR data too, by making each chunk of rows dense. */
extern const gdn_engine gdn_dense_engine;

gdn_status gdn_network_predict(const gdn_model *model, const gdn_dataset *data, size_t first,
                               size_t count, void *y);

#endif
