/* poolcontext: a context module without attention. Each token passes a perceptron; then those of a
 * series, and those of each of its future patches, are averaged.
 *
 *   ... ! pythiapredict ! textembed ! poolcontext ! pythiacorrect ! ... */
#include "core/tensor/mix.h"
#include "plugins/base/contextmodule.h"

typedef PtContextModule PtPoolContext;

static PtContext *encode(PtScope scope, const PtQueries *queries, const PtContext *evidence) {
  g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(PtAddress));
  g_autoptr(GArray) terms = pt_terms_new();
  for (int first = 0, end; first < evidence->tokens->rows; first = end) {
    end = pt_context_run_end(evidence, first, TRUE);
    for (int token = first; token < end; token++)
      pt_terms_add(terms, (int)addresses->len, token, 1.F / (float)(end - first));
    g_array_append_val(addresses, g_array_index(evidence->addresses, PtAddress, first));
  }
  g_autoptr(PtTensor) x = pt_normed(scope, "norm", evidence->tokens);
  pt_tensor_replace(
      &x, pt_perceptron(scope, "mlp", x, 4 * queries->width, queries->width, evidence->tokens));
  pt_tensor_replace(&x, pt_mix(x, terms, (int)addresses->len, NULL));
  return pt_context_new(x, addresses);
}

static gboolean process(gpointer self, GstBuffer *batch, GError **error) {
  return pt_context_module_process(self, batch, "pool", encode, error);
}

static const PtStageInfo info = {
    .title = "Pooled context",
    .description = "Averages descriptions, events and covariates",
    .flow = PT_FLOW_FILTER,
    .reads = PT_CONTEXT_MODULE_NEEDS,
    .writes = "context",
    .in_chain = TRUE,
    .properties = pt_context_module_properties,
    .process = process,
};

PT_DEFINE_STAGE(PtPoolContext, pt_pool_context, info)
