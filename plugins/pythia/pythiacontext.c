/* pythiacontext: the paper's context encoder, a transformer over each series' context tokens.
 *
 *   ... ! pythiapredict ! textembed ! pythiacontext ! pythiacorrect ! ... */
#include "plugins/base/contextmodule.h"

typedef PtContextModule PtTransformerContext;

static PtContext *encode(PtScope scope, const PtQueries *queries, const PtContext *evidence) {
  g_autoptr(PtAttentionPlan) plan = pt_attention_plan_new();
  for (int first = 0, end; first < evidence->tokens->rows; first = end) {
    end = pt_context_run_end(evidence, first, FALSE);
    pt_attention_plan_add_runs(plan, first, end - first, first, end - first);
  }
  pt_attention_plan_finish(plan, scope.store->device);
  g_autoptr(PtTensor) x = pt_tensor_ref(evidence->tokens);
  for (int i = 0; i < queries->context_layers; i++)
    pt_tensor_replace(&x, pt_transformer_layer(pt_scope_enter(scope, pt_name("layer.%d", i).text),
                                               x, plan, NULL, NULL));
  return pt_context_new(x, evidence->addresses);
}

static gboolean process(gpointer self, GstBuffer *batch, GError **error) {
  return pt_context_module_process(self, batch, "context", encode, error);
}

static const PtStageInfo info = {
    .title = "Pythia context encoder",
    .description = "Encodes descriptions, events and covariates with a transformer",
    .flow = PT_FLOW_FILTER,
    .reads = PT_CONTEXT_MODULE_NEEDS,
    .writes = "context",
    .in_chain = TRUE,
    .properties = pt_context_module_properties,
    .process = process,
};

PT_DEFINE_STAGE(PtTransformerContext, pt_transformer_context, info)
