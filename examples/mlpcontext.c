/* mlpcontext: a context module that passes each token through a perceptron of its own.
 *
 *   pythia train stage1 corpus -o run context-module=mlpcontext */
#include <plugins/base/contextmodule.h>

#define PACKAGE "mlpcontext"

typedef PtContextModule MlpContext;

/* evidence->tokens is [tokens, width]. The weights are mlp.norm.* and mlp.layers.*. */
static PtContext *encode(PtScope scope, const PtQueries *queries, const PtContext *evidence) {
  g_autoptr(PtTensor) normed = pt_normed(scope, "norm", evidence->tokens);
  g_autoptr(PtTensor) tokens =
      pt_perceptron(scope, "layers", normed, 2 * queries->width, queries->width, evidence->tokens);
  return pt_context_new(tokens, evidence->addresses);
}

static gboolean process(gpointer self, GstBuffer *batch, GError **error) {
  return pt_context_module_process(self, batch, "mlp", encode, error);
}

static const PtStageInfo info = {
    .title = "Perceptron context",
    .description = "Encodes each description, event and covariate on its own",
    .flow = PT_FLOW_FILTER,
    .reads = PT_CONTEXT_MODULE_NEEDS,
    .writes = "context",
    .in_chain = TRUE,
    .properties = pt_context_module_properties,
    .process = process,
};

PT_DEFINE_STAGE(MlpContext, mlp_context, info)

static gboolean register_elements(GstPlugin *plugin) {
  return gst_element_register(plugin, "mlpcontext", GST_RANK_NONE, mlp_context_get_type());
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, mlpcontext, "A context module",
                  register_elements, "1.0", "MIT/X11", PACKAGE, PACKAGE)
