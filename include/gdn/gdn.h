/* gdn: gradient descent, and how noisy it is. This includes every header but the opt-in mpi.h. */
#ifndef GDN_H
#define GDN_H

#include "archive.h"
#include "augment.h"
#include "chunks.h"
#include "context.h"
#include "dataset.h"
#include "dropout.h"
#include "early_stop.h"
#include "ensemble.h"
#include "flow.h"
#include "model.h"
#include "noise.h"
#include "noise_scale.h"
#include "objective.h"
#include "optimizer.h"
#include "options.h"
#include "path.h"
#include "race.h"
#include "regularizer.h"
#include "schema.h"
#include "solver.h"
#include "spectrum.h"
#include "status.h"
#include "survey.h"
#include "trainer.h"

#endif
