/* LatentTSF's layers. They start as PyTorch's do, and find their weights by name (scope.h). */
#pragma once

#include "core/model/scope.h"

typedef struct {
  PtTensor *weight, *bias;
} PtAffine;

void pt_affine_clear(PtAffine *layer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PtAffine, pt_affine_clear)

/* NAME.weight [outputs, inputs] and NAME.bias, uniform within the inverse root of `inputs`; but the
 * weights start as `constant` unless that is 0. */
PtAffine pt_affine_claim(PtScope scope, const char *name, int inputs, int outputs, double constant);

PtTensor *pt_affine_apply(PtScope scope, const char *name, const PtTensor *x, int outputs);

/* Half of the autoencoder: two layers around a ReLU, with another at the end if `rectify`. A
 * `hidden` width of 0 is twice that of the latents. */
PtTensor *pt_latent_encode(PtStore *store, const PtTensor *x, int hidden, int width,
                           gboolean rectify);
PtTensor *pt_latent_decode(PtStore *store, const PtTensor *z, int hidden, int channels);
