/* Turns a stream of losses into updates, validations and checkpoints. */
#pragma once

#include "core/model/model.h"
#include "core/series/ticket.h"
#include "core/train/optimiser.h"
#include "core/train/run.h"

/* Of a run that is given neither steps nor epochs. */
#define PT_USUAL_STEPS 10000

typedef struct {
  PtOptimiserSettings optimiser;
  int accumulate; /* batches to an update */
  int validate_every, validation_batches;
  int patience;      /* validations without a gain before stopping; 0 never stops */
  double save_every; /* seconds; a validation saves too */
} PtTrainerSettings;

typedef struct PtTrainer PtTrainer;

/* Borrows `run`. With `validating`, validation batches come whenever they are due. */
PtTrainer *pt_trainer_new(PtRun *run, PtModel *model, const PtTrainerSettings *settings,
                          gboolean validating);
void pt_trainer_free(PtTrainer *self);

/* Whether a validation comes once `step` updates are made. */
static inline gboolean pt_validates_at(int step, int steps, int every) {
  return step % every == 0 || step == steps;
}

/* Whether the run has made all its updates, or has run out of patience. */
gboolean pt_run_is_over(const PtRun *run, const PtTrainerSettings *settings);

/* Takes one batch's `loss`, whose parts `terms` names (name -> PtTensor) for the log. In a
 * cluster it is the loss of the share that `ticket` describes; otherwise that may be NULL. */
gboolean pt_trainer_take(PtTrainer *self, const PtTensor *loss, GHashTable *terms,
                         const PtTicket *ticket, GError **error);

/* Whether it wants no more batches. */
gboolean pt_trainer_is_done(const PtTrainer *self);

/* A running mean of the training loss. */
double pt_trainer_loss(const PtTrainer *self);

/* Saves the state, unless it is saved or a validation is owed; without validation, the model too.
 */
gboolean pt_trainer_save(PtTrainer *self, GError **error);
