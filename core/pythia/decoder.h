/* How world states reach the quantile head. */
#pragma once

#include "core/model/model.h"
#include "core/pythia/queries.h"

typedef enum {
  PT_READOUT_RESIDUAL, /* the backbone's own future states, plus a map of w that starts as zero */
  PT_READOUT_REPLACE,  /* w in their place, as in the paper */
  PT_READOUT_QUERY,    /* the same, read by a new two-layer decoder instead of the backbone's */
} PtReadout;

typedef struct {
  int readout;           /* PtReadout */
  gboolean history, reg; /* whether the decoder sees those tokens */
  double strength;       /* of the residual map */
  int total;             /* PtTotal */
} PtDecoding;

/* What read_out() gives, or read_total(), from the encoder's `states` and `latent` [queries,
 * width]. Without `latent` the future states stay the encoder's; without `queries` too, this is the
 * backbone. */
PtTensor *pt_decode(const PtModel *model, const PtTokens *tokens, const PtTensor *states,
                    const PtQueries *queries, const PtTensor *latent, PtDecoding decoding);
