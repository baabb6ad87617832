/* nullcontext: the context module that gives none, so that the world state is the prediction.
 *
 *   ... ! pythiapredict ! nullcontext ! pythiacorrect ! ... */
#include "core/pythia/context.h"
#include "plugins/base/stage.h"

typedef PtStage PtNullContext;

static gboolean process(G_GNUC_UNUSED gpointer self, GstBuffer *batch,
                        G_GNUC_UNUSED GError **error) {
  g_autoptr(PtContext) context = pt_context_new(NULL, NULL);
  pt_batch_set(batch, "context", pt_context_get_type(), context);
  return TRUE;
}

static const PtStageInfo info = {
    .title = "No context",
    .description = "Ignores descriptions, events and covariates",
    .flow = PT_FLOW_FILTER,
    .reads = {{"model", "pythiapatch"}},
    .writes = "context",
    .in_chain = TRUE,
    .process = process,
};

PT_DEFINE_STAGE(PtNullContext, pt_null_context, info)
