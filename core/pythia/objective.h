/* The objectives of the two stages. Every result is 1 x 1. */
#pragma once

#include "core/model/backbone.h"
#include "core/pythia/correction.h"
#include "core/series/ticket.h"

typedef enum {
  PT_REFERENCE_ADAPTIVE,
  PT_REFERENCE_NONE,
  PT_REFERENCE_FIXED,
  PT_REFERENCE_MINIMUM
} PtReference;

typedef struct {
  const PtQueries *queries;
  const PtTensor *prediction, *world; /* n and w */
  const PtTensor *targets;            /* the states of every token of the complete view */
  const PtContext *context;           /* these two are NULL without a correction */
  const PtCorrection *correction;
  PtReference reference;
  int most_patches; /* that a subject is supervised on; a longer horizon gets a random run of them
                     */
  const PtTicket *ticket;
} PtLatentProblem;

typedef struct {
  PtTensor *jepa, *scale, *reference; /* equations 2, 3 and 4; the last may be NULL */
  int subjects;                       /* that they are means over */
} PtLatentLoss;

/* Leaves the terms NULL if no query has an outcome. */
void pt_latent_loss(const PtLatentProblem *problem, PtLatentLoss *loss);
void pt_latent_loss_clear(PtLatentLoss *loss);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PtLatentLoss, pt_latent_loss_clear)

/* The mean over the backbone's levels and the outcomes' steps, in scaled units; NULL if the
 * `count` of such steps is 0. `scaled` is as read_out() gives it. With `relative`, each target's is
 * divided by the naive error in its history, as scores are. */
PtTensor *pt_pinball_loss(const PtBackbone *backbone, const PtQueries *queries,
                          const PtTensor *scaled, gboolean relative, int *count);
