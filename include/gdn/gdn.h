/* gdn: gradient descent, and how noisy it is. This includes every header but the opt-in mpi.h. */
#ifndef GDN_H
#define GDN_H

#include "context.h"
#include "dataset.h"
#include "model.h"
#include "objective.h"
#include "optimizer.h"
#include "options.h"
#include "regularizer.h"
#include "status.h"
#include "trainer.h"

#endif
