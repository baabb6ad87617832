#include "core/pythia/predictor.h"

#include "core/tensor/rows.h"

#define EPSILON 1e-10F

PtTensor *pt_predict(PtScope scope, const PtQueries *queries, const PtTensor *states, int layers,
                     gboolean task_id, int outputs) {
  g_autoptr(PtAttentionPlan) own = pt_attention_plan_new();
  g_autoptr(PtAttentionPlan) across = pt_attention_plan_new();
  g_autoptr(GArray) seen = pt_indices_new();
  for (guint s = 0; s < queries->subjects->len; s++) {
    const PtSubject *subject = pt_queries_subject(queries, s);
    int length = subject->tokens->n_context + 1 + subject->count;
    pt_attention_plan_add_runs(own, subject->first, subject->count, subject->first, subject->count);
    pt_attention_plan_add_runs(across, subject->first, subject->count, (int)seen->len, length);
    for (int i = 0; i < length; i++)
      pt_indices_add(seen, subject->tokens->first + i);
  }
  pt_attention_plan_finish(own, scope.store->device);
  pt_attention_plan_finish(across, scope.store->device);

  /* The states have had no final norm, and may be of any size. */
  g_autoptr(PtTensor) memory = pt_gather(states, NULL, seen);
  pt_tensor_replace(&memory, pt_layer_norm(memory, NULL, NULL, EPSILON));
  /* The bias is the paper's mask embedding. */
  g_autoptr(PtTensor) features = pt_queries_describe(queries, task_id);
  g_autoptr(PtTensor) x = pt_dense(scope, "query", features, queries->width);
  for (int i = 0; i < layers; i++)
    pt_tensor_replace(&x, pt_transformer_layer(pt_scope_enter(scope, pt_name("layer.%d", i).text),
                                               x, own, memory, across));
  return outputs == queries->width ? g_steal_pointer(&x) : pt_dense(scope, "output", x, outputs);
}
