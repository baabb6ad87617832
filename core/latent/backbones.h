/* The six backbones of LatentTSF. With B windows of N channels, each maps `series` [B N, L] to
 * their next steps, [B N, T]. */
#pragma once

#include "core/latent/layers.h"
#include "core/tensor/dropout.h"

typedef struct {
  int width, hidden, layers, heads, patch; /* of the transformers */
  int period;                              /* of CMoS and TimeBase */
} PtLatentShape;

typedef struct {
  PtScope scope;
  PtLatentShape shape;
  const PtTensor *series;
  const PtTensor *calendar; /* [B 4, L], for those that read it */
  int windows, horizon;
  PtDropout dropout;
  gboolean learning;
} PtLatentPass;

PtTensor *pt_dlinear(PtLatentPass *pass);

/* The period is at most L, and for CMoS L is at least 4. */
PtTensor *pt_cmos(PtLatentPass *pass);
PtTensor *pt_timebase(PtLatentPass *pass);

/* The patch is at most L, and the heads divide the width. */
PtTensor *pt_patchtst(PtLatentPass *pass);
PtTensor *pt_itransformer(PtLatentPass *pass);
PtTensor *pt_timexer(PtLatentPass *pass);
