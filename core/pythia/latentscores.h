/* The latent errors of Pythia's appendix F.4. */
#pragma once

#include "core/pythia/queries.h"
#include "core/scores/sums.h"

typedef struct {
  const PtQueries *queries;
  const PtTensor *prediction, *world; /* n and w */
  const PtTensor *targets;            /* the states of every token of the complete view */
} PtLatentStates;

/* Fills in the latent sums of `scored`, which pt_score_forecasts() gave for the same windows. */
gboolean pt_score_latents(GArray *scored, const PtLatentStates *states, GError **error);
