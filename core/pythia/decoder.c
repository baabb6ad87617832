#include "core/pythia/decoder.h"

#include "core/pythia/predictor.h"
#include "core/tensor/mix.h"
#include "core/tensor/rows.h"

#define QUERY_LAYERS 2

static PtTensor *add_to_futures(PtScope scope, const PtTensor *states, const PtQueries *queries,
                                const PtTensor *latent, float strength) {
  g_autoptr(GArray) terms = pt_terms_new();
  for (int i = 0; i < latent->rows; i++)
    pt_terms_add(terms, g_array_index(queries->tokens, int, i), i, strength);
  g_autoptr(PtTensor) change = pt_dense_zero(scope, "map", latent, states->columns);
  return pt_mix(change, terms, states->rows, states);
}

static PtTensor *replace_futures(const PtTensor *states, const PtQueries *queries,
                                 const PtTensor *latent) {
  g_autoptr(GArray) indices = pt_indices_new();
  for (int token = 0; token < states->rows; token++)
    pt_indices_add(indices, token);
  for (int i = 0; i < latent->rows; i++)
    g_array_index(indices, int, g_array_index(queries->tokens, int, i)) = PT_OTHER_ROW(i);
  return pt_gather(states, latent, indices);
}

static PtTensor *read_by_queries(PtScope scope, const PtBackbone *backbone,
                                 const PtQueries *queries, const PtTensor *states) {
  int outputs = backbone->n_levels * backbone->patching.size,
      rows = (int)queries->layout->forecasts->len;
  if (rows != (int)queries->tokens->len)
    return pt_tensor_failed(
        backbone->device, rows, outputs,
        g_error_new(PT_ERROR, PT_ERROR_SETTING,
                    "readout=query cannot forecast beyond %d steps with covariates",
                    pt_backbone_reach(backbone)));
  g_autoptr(PtTensor) x = pt_predict(scope, queries, states, QUERY_LAYERS, TRUE, queries->width);
  pt_tensor_replace(&x, pt_normed(scope, "norm", x));
  return pt_dense(scope, "head", x, outputs);
}

PtTensor *pt_decode(const PtModel *model, const PtTokens *tokens, const PtTensor *states,
                    const PtQueries *queries, const PtTensor *latent, PtDecoding decoding) {
  const PtBackbone *backbone = model->backbone;
  PtScope scope = pt_scope(model->store, "readout", "readout");
  g_autoptr(PtTensor) x = pt_tensor_ref(states);
  if (latent)
    pt_tensor_replace(&x,
                      decoding.readout == PT_READOUT_RESIDUAL
                          ? add_to_futures(scope, states, queries, latent, (float)decoding.strength)
                          : replace_futures(states, queries, latent));
  if (queries && decoding.readout == PT_READOUT_QUERY)
    return read_by_queries(scope, backbone, queries, x);
  g_autoptr(PtTokens) seen = decoding.history && decoding.reg
                                 ? pt_tokens_ref(tokens)
                                 : pt_tokens_hide(tokens, !decoding.history, !decoding.reg);
  int first = pt_backbone_split(backbone);
  return decoding.total ? backbone->class->read_total(backbone, x, seen, first, decoding.total)
                        : backbone->class->read_out(backbone, x, seen, first);
}
