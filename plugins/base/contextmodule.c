#include "plugins/base/contextmodule.h"

#define SWITCH(name, text)                                                     \
  {                                                                            \
#name, PT_BOOLEAN, offsetof(PtContextModule, evidence.name), "true", text, \
        .record = PT_RECORD_DEFAULT                                            \
  }

const PtProperty pt_context_module_properties[] = {
    SWITCH(entity, "Use the description of the entity"),
    SWITCH(events, "Use events"),
    SWITCH(covariates, "Use the names and summaries of covariates"),
    SWITCH(paired, "Add a text and its numbers into one token"),
    {0},
};

gboolean pt_context_module_process(PtContextModule *self, GstBuffer *batch, const char *prefix,
                                   PtContextEncoder encode, GError **error) {
  const PtModel *model = pt_batch_get(batch, "model");
  const PtQueries *queries = pt_batch_get(batch, "queries");
  PtScope scope = pt_scope(model->store, "context", prefix);
  g_autoptr(PtContext) evidence =
      pt_context_gather(scope, queries, pt_batch_get(batch, "texts"), self->evidence);
  g_autoptr(PtContext) context =
      evidence->tokens ? encode(scope, queries, evidence) : pt_context_ref(evidence);
  pt_batch_set(batch, "context", pt_context_get_type(), context);
  return !context->tokens || pt_buffer_check(context->tokens->buffer, error);
}
