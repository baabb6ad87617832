/* The batches that a trainer, and its model, need from a source. */
#pragma once

#include "plugins/base/stage.h"

/* A question that a trainer answers with the int fields "seed", "first" and "steps" (the updates
 * made already and in all), "accumulate", "validate-every" and "validation-batches". A source that
 * works in epochs first sets "epoch-batches" and, for a validation, "held-batches". */
#define PT_SCHEDULE_QUESTION "pythia-schedule"

/* A question that is answered, with nothing, by a backbone that has several tokens for each
 * channel, and so needs many times the memory for a window. */
#define PT_PATCHES_QUESTION "pythia-latent-patches"

/* A question that a trained model answers with the string "split": the one that it learnt by. */
#define PT_SPLIT_QUESTION "pythia-latent-split"

typedef struct {
  int seed, first, steps, accumulate, validate_every, validation_batches;
} PtBatchPlan;

/* FALSE if no trainer follows. Both counts are 0 for a source without epochs. */
gboolean pt_schedule_ask(gpointer stage, int epoch_batches, int held_batches, PtBatchPlan *plan);

/* Makes and pushes one batch. FALSE with no error means that downstream wants no more. */
typedef gboolean (*PtPushBatch)(gpointer data, PtTicket *ticket, GError **error);

gboolean pt_schedule_follow(const PtBatchPlan *plan, PtPushBatch push, gpointer data,
                            GError **error);
