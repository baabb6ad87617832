#include "plugins/base/source.h"

static gboolean push_batch(gpointer self, PtTicket *ticket, GError **error) {
  g_autoptr(GPtrArray) windows = PT_STAGE_GET_CLASS(self)->info->create(self, ticket, error);
  if (!windows)
    return FALSE;
  pt_ticket_take(ticket, windows);
  GstBuffer *batch = pt_batch_new();
  pt_batch_set(batch, "ticket", pt_ticket_get_type(), ticket);
  pt_batch_set(batch, "windows", G_TYPE_PTR_ARRAY, windows);
  return pt_stage_push(self, batch);
}

gboolean pt_source_run(PtSource *self, GError **error) {
  PtBatchPlan plan;
  if (pt_schedule_ask(self, 0, 0, &plan))
    return pt_schedule_follow(&plan, push_batch, self, error);
  for (int index = 0; index < self->batches; index++) {
    g_autoptr(PtTicket) ticket = pt_ticket_new(self->seed, self->held_out, 0, index);
    if (!push_batch(self, ticket, error))
      return FALSE;
  }
  return TRUE;
}
