/* The losses of built-in models, on a row's outputs z. model/row_loss.h computes them for
 * one row, and model/batch_loss.h for many.
 *
 *     squared         Σ (z − y)² / 2
 *     huber           the same where |z − y| ≤ δ, and δ (|z − y| − δ/2) beyond
 *     hinge           Σ max(0, 1 − y z)
 *     squared_hinge   Σ max(0, 1 − y z)²
 *     logistic        Σ log(1 + eᶻ) − y z
 *     softmax         log Σ eᶻ − z_label
 *
 * A label stands for y = 1 at its own output and y = −1 (under logistic, 0) at the rest. Two
 * classes have one output between them, which is class 1's. */
#ifndef GDN_MODEL_LOSS_H
#define GDN_MODEL_LOSS_H

#include <stddef.h>

typedef enum {
    GDN_LOSS_SQUARED,
    GDN_LOSS_HUBER,
    GDN_LOSS_HINGE,
    GDN_LOSS_SQUARED_HINGE,
    GDN_LOSS_LOGISTIC,
    GDN_LOSS_SOFTMAX
} gdn_loss_kind;

typedef struct {
    gdn_loss_kind kind;
    size_t units; /* the length of z */
    double delta; /* Huber's */
} gdn_loss;

#endif
