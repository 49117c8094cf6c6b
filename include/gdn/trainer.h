/* The training loop: it draws batches from an objective and steps an optimizer, or iterates a
 * solver on the full batch. It owns the weights. A step that fails leaves the last good one. */
#ifndef GDN_TRAINER_H
#define GDN_TRAINER_H

#include "model.h"
#include "optimizer.h"

typedef struct gdn_trainer gdn_trainer;

/* spec: "epochs=10 batch=128 order=shuffle seed=1", where batch may be a number, full or auto.
 * method: the spec of an optimizer ("adam lr=1e-3") or of a solver ("lbfgs"), for which an epoch is
 * an iteration. The run starts from a model's weights, or from zero on a callback objective.
 *
 * A schedule with no period spans the whole run, and schedule=plateau watches each epoch's
 * validation loss, or else its training loss. On sparse data a step costs its non-zeros wherever
 * that is exact (sgd) or the method says sparse=lazy; otherwise it is a dense step. */
GDN_API gdn_status gdn_trainer_create(gdn_context *context, const char *spec, const char *method,
                                      gdn_objective *objective, gdn_trainer **out);
GDN_API void gdn_trainer_destroy(gdn_trainer *trainer);

/* Before the first step: where to start. */
GDN_API gdn_status gdn_trainer_set_start(gdn_trainer *trainer, gdn_dtype dtype, size_t n,
                                         const void *w);

/* Before the first step: attaches a regularizer to the objective's weights, leaving biases alone
 * unless its spec says "biases=1". Biases part a network's layers, so without them a ball holds
 * each layer by itself. A box with a bound for each weight covers all n. */
GDN_API gdn_status gdn_trainer_regularize(gdn_trainer *trainer, const gdn_regularizer *regularizer);

/* Checks this objective's loss after each epoch. With "patience=5" in the trainer's spec, the run
 * stops after that many checks without gain, and its result is the best weights checked. */
GDN_API gdn_status gdn_trainer_set_validation(gdn_trainer *trainer, gdn_objective *validation);

/* The trainer's optimizer, to set lr, add groups or read state; NULL under a solver. It belongs to
 * the trainer: do not step or destroy it. */
GDN_API gdn_optimizer *gdn_trainer_optimizer(gdn_trainer *trainer);

/* Takes one step, and sets *stop to GDN_RUNNING or to why the run is over. */
GDN_API gdn_status gdn_trainer_step(gdn_trainer *trainer, gdn_stop *stop);

/* Steps until the run is over; `stop` may be NULL. `progress`, unless NULL, is called after each
 * epoch and every `report` steps of the spec. It may read, set and save the trainer, and set
 * *cancel. */
typedef gdn_status (*gdn_progress_fn)(void *user, gdn_trainer *trainer, int32_t *cancel);
GDN_API gdn_status gdn_trainer_run(gdn_trainer *trainer, gdn_progress_fn progress, void *user,
                                   gdn_stop *stop);

/* Keys: the spec's; the method's ("lr", "l2.alpha", "lr_effective") where those differ; and
 *   n, dtype, step, stop
 *   sparse_steps           1 if a step costs only its non-zeros
 *   epoch                  whole epochs done
 *   position               examples done in the epoch under way: 0 right after one ends
 *   examples               examples done in all
 *   batch_size, batch_loss of the latest step
 *   loss                   the mean over the epoch under way, or just ended, without penalties
 *   validation_loss, best_loss, best_epoch
 *   noise_scale, sigma2, gradient_norm2    with "noise=1" or "batch=auto", under an optimizer; of
 *                          the gradients that it steps on, so with any dropout
 *   xi, xi_sampling, xi_drift, length    with "xi_every=m" */
GDN_API gdn_status gdn_trainer_get(const gdn_trainer *trainer, const char *key, double *value);
GDN_API gdn_status gdn_trainer_set(gdn_trainer *trainer, const char *key, double value);

/* The run's result so far: the best weights checked under early stopping, else the average if the
 * optimizer keeps one, else the latest. Reading never changes the run. */
GDN_API gdn_status gdn_trainer_result(const gdn_trainer *trainer, gdn_dtype dtype, size_t n,
                                      void *w);

/* The latest iterate, whatever the result is. */
GDN_API gdn_status gdn_trainer_weights(const gdn_trainer *trainer, gdn_dtype dtype, size_t n,
                                       void *w);

/* Copies the result into a model's weights. */
GDN_API gdn_status gdn_trainer_update_model(const gdn_trainer *trainer, gdn_model *model);

/* The mean loss plus penalties over all the training data, at the result. It costs a pass. */
GDN_API gdn_status gdn_trainer_objective_value(gdn_trainer *trainer, double *value);

/* The same at w. Given a model's updated weights, it spares a sparse run a copy of its result. */
GDN_API gdn_status gdn_trainer_objective_at(gdn_trainer *trainer, gdn_dtype dtype, size_t n,
                                            const void *w, double *value);

/* Saves the whole run, even in mid-epoch. Loaded on the same objectives (`validation` is NULL if
 * the run had none), it goes on with the same bits as if it had not stopped. */
GDN_API gdn_status gdn_trainer_save(const gdn_trainer *trainer, const char *path);
GDN_API gdn_status gdn_trainer_load(gdn_context *context, const char *path,
                                    gdn_objective *objective, gdn_objective *validation,
                                    gdn_trainer **out);

#endif
