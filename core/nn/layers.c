#include "core/nn/layers.h"

PtTensor *pt_feed_forward(const PtFeedForward *layer, const PtTensor *x, const PtTensor *residual) {
  if (layer->activation == PT_ACTIVATION_RELU)
    return pt_linear_rectified(x, layer->hidden, layer->output, residual);
  g_autoptr(PtTensor) hidden = pt_linear_activated(x, layer->hidden, layer->activation);
  return pt_linear(hidden, layer->output, residual);
}

void pt_feed_forward_clear(PtFeedForward *layer) {
  pt_weight_unref(layer->hidden);
  pt_weight_unref(layer->output);
}

PtTensor *pt_residual_block(const PtResidualBlock *layer, const PtTensor *x) {
  g_autoptr(PtTensor) shortcut = pt_linear(x, layer->shortcut, NULL);
  return pt_feed_forward(&layer->main, x, shortcut);
}

void pt_residual_block_clear(PtResidualBlock *layer) {
  pt_feed_forward_clear(&layer->main);
  pt_weight_unref(layer->shortcut);
}

static PtTensor *project(const PtTensor *x, const PtWeight *weight, PtHeads heads,
                         const PtTurning *turning) {
  g_autoptr(PtTensor) y = pt_linear(x, weight, NULL);
  return turning ? pt_turn_heads(y, heads, turning) : g_steal_pointer(&y);
}

static PtTensor *multi_head(const PtMultiHead *layer, const PtTensor *x, const PtTensor *memory,
                            const PtAttentionPlan *plan, const PtTensor *rotary,
                            const PtTurning *turning, const PtTensor *residual) {
  g_autoptr(PtTensor) answers = project(memory, layer->memory, layer->heads, turning);
  g_autoptr(PtTensor) queries =
      layer->query ? project(x, layer->query, layer->heads, turning) : pt_tensor_ref(answers);
  g_autoptr(PtTensor) mixed = pt_attention_at(layer->memory->matrix.precision, queries, answers,
                                              layer->heads, plan, rotary);
  return pt_linear(mixed, layer->output, residual);
}

PtTensor *pt_multi_head(const PtMultiHead *layer, const PtTensor *x, const PtTensor *memory,
                        const PtAttentionPlan *plan, const PtTensor *rotary,
                        const PtTensor *residual) {
  return multi_head(layer, x, memory, plan, rotary, NULL, residual);
}

PtTensor *pt_multi_head_turned(const PtMultiHead *layer, const PtTensor *x, const PtTensor *memory,
                               const PtAttentionPlan *plan, const PtTurning *turning,
                               const PtTensor *residual) {
  return multi_head(layer, x, memory, plan, NULL, turning, residual);
}

void pt_multi_head_clear(PtMultiHead *layer) {
  pt_weight_unref(layer->query);
  pt_weight_unref(layer->memory);
  pt_weight_unref(layer->output);
}
