/* What context modules share. One is any stage that writes `context`, a PtContext; most start from
 * pt_context_gather() and so have these properties and needs. */
#pragma once

#include "core/model/model.h"
#include "core/pythia/context.h"
#include "plugins/base/stage.h"

typedef struct {
  PtStage parent;
  PtEvidenceOptions evidence;
  gboolean noted_events; /* it has said that it cannot read them */
} PtContextModule;

extern const PtProperty pt_context_module_properties[];

#define PT_CONTEXT_MODULE_NEEDS                             \
  {                                                         \
    {"queries", "pythiapredict"}, {"texts", "textembed"}, { \
      "model", "pythiapatch"                                \
    }                                                       \
  }

/* Turns tokens, of which there is at least one, into the context. */
typedef PtContext *(*PtContextEncoder)(PtScope scope, const PtQueries *queries,
                                       const PtContext *evidence);

/* All of a module's process(). Its parameters are named from `prefix`, in the group "context". */
gboolean pt_context_module_process(PtContextModule *self, GstBuffer *batch, const char *prefix,
                                   PtContextEncoder encode, GError **error);
