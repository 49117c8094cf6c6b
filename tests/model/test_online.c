/* SGD at batch 1 on a dense model, which steps in place. A clip that never binds sends the same run
 * the usual way, as the reference. */
#include "support/models.h"

static const struct {
    model_shape shape;
    const char *method, *penalty;
} cases[] = {
    {{"logistic", 40, 21, 2, 0, true}, "sgd lr=0.1", "l2 alpha=0.1"},
    {{"linear bias=0", 40, 5, 0, 3}, "sgd lr=0.02 schedule=cosine", "weight_decay alpha=0.3"},
    {{"mlp hidden=70,17,1,3 activation=tanh", 40, 11, 4, 0, false, 0.5}, "sgd lr=0.02", nullptr},
    {{"autoencoder hidden=67", 40, 9, 0, 0, false, 0.5}, "sgd lr=0.003", "l2 alpha=0.5 biases=1"},
    /* These are more than plain steps. */
    {{"logistic", 40, 6, 3}, "sgd lr=0.1", "l1 alpha=0.05"},
    {{"logistic", 40, 6, 3}, "sgd lr=0.1 average=polyak", nullptr},
    {{"mlp hidden=5 dropout=0.3", 40, 6, 3}, "sgd lr=0.1", nullptr},
};

static gdn_trainer *new_trainer(const model_case *c, size_t index, const char *more) {
    gdn_trainer *trainer;
    OK(gdn_trainer_create(nullptr, "batch=1 epochs=2", new_text("%s %s", cases[index].method, more),
                          c->objective, &trainer));
    if (cases[index].penalty) {
        gdn_regularizer *regularizer;
        OK(gdn_regularizer_create(nullptr, cases[index].penalty, &regularizer));
        OK(gdn_trainer_regularize(trainer, regularizer));
        gdn_regularizer_destroy(regularizer);
    }
    return trainer;
}

/* Destroys the trainer. */
static void *result_of(const model_case *c, gdn_trainer *trainer) {
    void *w = new_zeros(c->dtype, c->n);
    OK(gdn_trainer_result(trainer, c->dtype, c->n, w));
    gdn_trainer_destroy(trainer);
    return w;
}

LOOP_TEST(steps_in_place_give_the_usual_result_however_they_are_driven, variant_count()) {
    const variant under = variant_at(_i);
    const double tolerance = 300 * under.epsilon;
    for (size_t index = 0; index < COUNT(cases); index++) {
        model_case c = open_model_case(under.context, under.dtype, cases[index].shape);
        gdn_trainer *whole = new_trainer(&c, index, ""), *stepped = new_trainer(&c, index, "");
        gdn_trainer *usual = new_trainer(&c, index, "clip=1e9");
        OK(gdn_trainer_run(whole, nullptr, nullptr, nullptr));
        OK(gdn_trainer_run(usual, nullptr, nullptr, nullptr));
        for (gdn_stop stop = GDN_RUNNING; stop == GDN_RUNNING;)
            OK(gdn_trainer_step(stepped, &stop));
        NEAR(GET(trainer, whole, "loss") / GET(trainer, usual, "loss"), 1, tolerance);
        NEAR(GET(optimizer, gdn_trainer_optimizer(whole), "grad_norm") /
                 GET(optimizer, gdn_trainer_optimizer(usual), "grad_norm"),
             1, tolerance);
        const void *w = result_of(&c, whole);
        NEAR(largest_gap(c.dtype, c.n, w, result_of(&c, usual)), 0, tolerance);
        HOLDS(same_bits(c.dtype, c.n, w, result_of(&c, stepped)));
        close_model_case(&c);
    }
}

TEST(a_run_that_diverges_in_place_keeps_its_last_good_step) {
    model_case c = open_model_case(nullptr, GDN_F32, (model_shape){"linear", 200, 8, 0, 1});
    gdn_trainer *trainer;
    OK(gdn_trainer_create(nullptr, "batch=1", "sgd lr=10", c.objective, &trainer));
    HOLDS(gdn_trainer_run(trainer, nullptr, nullptr, nullptr) == GDN_E_NONFINITE);
    HOLDS(GET(trainer, trainer, "step") > 5);
    const void *w = result_of(&c, trainer);
    for (size_t i = 0; i < c.n; i++)
        HOLDS(isfinite(at(GDN_F32, w, i)));
    close_model_case(&c);
}
