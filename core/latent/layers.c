#include "core/latent/layers.h"

#include "core/tensor/affine.h"

#include <math.h>

void pt_affine_clear(PtAffine *layer) {
  pt_tensor_unref(layer->weight);
  pt_tensor_unref(layer->bias);
}

PtAffine pt_affine_claim(PtScope scope, const char *name, int inputs, int outputs,
                         double constant) {
  scope = pt_scope_enter(scope, name);
  double bound = 1 / sqrt(inputs);
  return (PtAffine){
      pt_scope_claim(scope, (PtClaim){"weight", .rows = outputs, .columns = inputs,
                                      .start = constant > 0 ? PT_START_ONE : PT_START_RANDOM,
                                      .size = constant > 0 ? constant : bound}),
      pt_scope_claim(scope, (PtClaim){"bias", .columns = outputs, .size = bound}),
  };
}

static PtTensor *apply(PtScope scope, const char *name, const PtTensor *x, int outputs,
                       gboolean relu) {
  g_auto(PtAffine) layer = pt_affine_claim(scope, name, x->columns, outputs, 0);
  return pt_affine(x, layer.weight, layer.bias, relu);
}

PtTensor *pt_affine_apply(PtScope scope, const char *name, const PtTensor *x, int outputs) {
  return apply(scope, name, x, outputs, FALSE);
}

PtTensor *pt_latent_encode(PtStore *store, const PtTensor *x, int hidden, int width,
                           gboolean rectify) {
  PtScope scope = pt_scope(store, "encoder", "latentencode");
  g_autoptr(PtTensor) inner = apply(scope, "hidden", x, hidden ? hidden : 2 * width, TRUE);
  return apply(scope, "output", inner, width, rectify);
}

PtTensor *pt_latent_decode(PtStore *store, const PtTensor *z, int hidden, int channels) {
  PtScope scope = pt_scope(store, "decoder", "latentdecode");
  g_autoptr(PtTensor) inner = apply(scope, "hidden", z, hidden ? hidden : 2 * z->columns, TRUE);
  return apply(scope, "output", inner, channels, FALSE);
}
