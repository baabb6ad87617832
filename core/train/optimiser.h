/* AdamW over a store, with clipping, a schedule, an anchor and moving averages. */
#pragma once

#include "core/model/store.h"

typedef enum { PT_RATE_COSINE, PT_RATE_CONSTANT } PtRateSchedule;

typedef struct {
  double rate, decay, beta1, beta2, clip;
  int steps, warmup;
  int schedule;            /* a PtRateSchedule, after the warm-up */
  int epochs, epoch_steps; /* if not 0, the cosine spans these, and the rate is constant in each */
  double anchor;           /* the weight of the penalty on leaving the backbone's weights */
  double ema_from, ema_to; /* the averages' decay at the first and the last step */
} PtOptimiserSettings;

typedef struct PtOptimiser PtOptimiser;

/* It continues from the store's resumed run, if there is one. */
PtOptimiser *pt_optimiser_new(PtStore *store, const PtOptimiserSettings *settings);
void pt_optimiser_free(PtOptimiser *self);

/* Adds the gradient of `weight` times `loss` to those of the next update. */
void pt_optimiser_add(PtOptimiser *self, const PtTensor *loss, float weight);

/* Those gathered so far, as pt_backward() keeps them. Borrowed. */
GHashTable *pt_optimiser_gradients(const PtOptimiser *self);

typedef struct {
  double rate, gradient_norm, anchor_loss;
} PtUpdate;

/* Makes update number `step`, from 0. If the gradient is not finite, it fails and changes nothing.
 * A parameter of Pythia's own that got no gradient is left out, as in PyTorch. */
gboolean pt_optimiser_update(PtOptimiser *self, int step, PtUpdate *update, GError **error);

/* All that the store and the optimiser need to continue: for each parameter NAME, the arrays NAME,
 * moments:NAME and average:NAME, and the metadata updates:NAME. */
PtSafetensors *pt_optimiser_export(PtOptimiser *self, GError **error);
