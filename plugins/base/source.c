#include "plugins/base/source.h"

#include "core/train/cluster.h"
#include "core/train/trainer.h"

typedef struct {
  int seed, first, steps, accumulate, validate_every, validation_batches;
} Schedule;

static gboolean push_batches(PtSource *self, int seed, gboolean validation, int step, int count,
                             GError **error) {
  for (int index = 0; index < count; index++) {
    g_autoptr(PtTicket) ticket = pt_ticket_new(seed, validation, step, index);
    ticket->ranks = pt_cluster_size();
    ticket->rank = ticket->ranks > 1 ? pt_cluster_rank() : 0;
    g_autoptr(GPtrArray) windows = PT_STAGE_GET_CLASS(self)->info->create(self, ticket, error);
    if (!windows)
      return FALSE;
    pt_ticket_take(ticket, windows);
    GstBuffer *batch = pt_batch_new();
    pt_batch_set(batch, "ticket", pt_ticket_get_type(), ticket);
    pt_batch_set(batch, "windows", G_TYPE_PTR_ARRAY, windows);
    if (!pt_stage_push(self, batch))
      return FALSE;
  }
  return TRUE;
}

/* A resumed run has been validated at its first step, if it was to be. */
gboolean pt_source_run(PtSource *self, GError **error) {
  g_autoptr(GstStructure) question = gst_structure_new_empty(PT_SCHEDULE_QUESTION);
  Schedule s;
  if (!pt_stage_ask(self, &question) ||
      !gst_structure_get(question, "seed", G_TYPE_INT, &s.seed, "first", G_TYPE_INT, &s.first,
                         "steps", G_TYPE_INT, &s.steps, "accumulate", G_TYPE_INT, &s.accumulate,
                         "validate-every", G_TYPE_INT, &s.validate_every, "validation-batches",
                         G_TYPE_INT, &s.validation_batches, NULL))
    return push_batches(self, self->seed, self->held_out, 0, self->batches, error);
  for (int step = s.first; step <= s.steps; step++) {
    gboolean due =
        pt_validates_at(step, s.steps, s.validate_every) && (step == 0 || step > s.first);
    if (!push_batches(self, s.seed, TRUE, step, due ? s.validation_batches : 0, error) ||
        !push_batches(self, s.seed, FALSE, step, step < s.steps ? s.accumulate : 0, error))
      return FALSE;
  }
  return TRUE;
}
