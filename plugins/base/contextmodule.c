#include "plugins/base/contextmodule.h"

#include "core/model/manifest.h"

#define SWITCH(name, text)                                                     \
  {                                                                            \
#name, PT_BOOLEAN, offsetof(PtContextModule, evidence.name), "true", text, \
        .record = PT_RECORD_DEFAULT                                            \
  }

const PtProperty pt_context_module_properties[] = {
    SWITCH(entity, "Use the description of the entity"),
    SWITCH(events, "Use events"),
    SWITCH(scheduled, "Among the events, use those with a start"),
    SWITCH(covariates, "Use the names and summaries of covariates"),
    SWITCH(paired, "Add a text and its numbers into one token"),
    {0},
};

static PtEvidenceOptions find_kinds(const GPtrArray *windows, PtEvidenceOptions use) {
  PtEvidenceOptions present = {0};
  for (guint i = 0; i < windows->len; i++) {
    PtEvidenceOptions own = pt_evidence_in(windows->pdata[i], use);
    present.entity |= own.entity;
    present.events |= own.events;
    present.covariates |= own.covariates;
  }
  return present;
}

/* Whether to use one kind of context. The weights for a kind that training never met are still
 * random, so a model records the kinds that it has met, and leaves out the others. */
static gboolean has_met(const PtModel *model, const char *prefix, const char *kind, gboolean wanted,
                        gboolean present) {
  G_GNUC_UNUSED g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&model->store->lock);
  gboolean learning = pt_store_rate(model->store, "context") > 0;
  if (learning && present)
    pt_manifest_set_property(model->manifest, prefix, kind, "true");
  return wanted && (learning || pt_manifest_property(model->manifest, prefix, kind));
}

/* An error, except in real time, where one message must not end the stream. */
static gboolean do_without_events(PtContextModule *self, GstBuffer *batch, const char *prefix,
                                  GError **error) {
  const PtModel *model = pt_batch_get(batch, "model");
  g_autofree char *why = g_strdup_printf(
      "%s cannot read events, since its %s weights were trained without any; `pythia "
      "train finetune --events` teaches it",
      model->name, prefix);
  if (!pt_batch_get(batch, "tick"))
    return pt_fail(error, PT_ERROR_MODEL, "%s", why);
  if (!self->noted_events)
    pt_post_note(self, "%s", why);
  self->noted_events = TRUE;
  return TRUE;
}

gboolean pt_context_module_process(PtContextModule *self, GstBuffer *batch, const char *prefix,
                                   PtContextEncoder encode, GError **error) {
  const PtModel *model = pt_batch_get(batch, "model");
  const PtQueries *queries = pt_batch_get(batch, "queries");
  PtScope scope = pt_scope(model->store, "context", prefix);
  PtEvidenceOptions options = self->evidence, present = find_kinds(queries->windows, options);
  options.entity = has_met(model, prefix, "met-entities", options.entity, present.entity);
  options.events = has_met(model, prefix, "met-events", options.events, present.events);
  options.covariates =
      has_met(model, prefix, "met-covariates", options.covariates, present.covariates);
  if (present.events && !options.events && !model->store->rules &&
      !do_without_events(self, batch, prefix, error))
    return FALSE;
  g_autoptr(PtContext) evidence =
      pt_context_gather(scope, queries, pt_batch_get(batch, "texts"), options);
  g_autoptr(PtContext) context =
      evidence->tokens ? encode(scope, queries, evidence) : pt_context_ref(evidence);
  context->heeds_events = self->evidence.events;
  pt_batch_set(batch, "context", pt_context_get_type(), context);
  return !context->tokens || pt_buffer_check(context->tokens->buffer, error);
}
