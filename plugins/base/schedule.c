#include "plugins/base/schedule.h"

#include "core/train/cluster.h"
#include "core/train/trainer.h"

gboolean pt_schedule_ask(gpointer stage, int epoch_batches, int held_batches, PtBatchPlan *plan) {
  g_autoptr(GstStructure) question =
      gst_structure_new(PT_SCHEDULE_QUESTION, "epoch-batches", G_TYPE_INT, epoch_batches,
                        "held-batches", G_TYPE_INT, held_batches, NULL);
  return pt_stage_ask(stage, &question) &&
         gst_structure_get(question, "seed", G_TYPE_INT, &plan->seed, "first", G_TYPE_INT,
                           &plan->first, "steps", G_TYPE_INT, &plan->steps, "accumulate",
                           G_TYPE_INT, &plan->accumulate, "validate-every", G_TYPE_INT,
                           &plan->validate_every, "validation-batches", G_TYPE_INT,
                           &plan->validation_batches, NULL);
}

/* A resumed run has been validated at its first step, if it was to be. */
gboolean pt_schedule_follow(const PtBatchPlan *plan, PtPushBatch push, gpointer data,
                            GError **error) {
  for (int step = plan->first; step <= plan->steps; step++) {
    gboolean due = pt_validates_at(step, plan->steps, plan->validate_every) &&
                   (step == 0 || step > plan->first);
    gint64 held = due ? plan->validation_batches : 0;
    for (gint64 i = 0; i < held + (step < plan->steps ? plan->accumulate : 0); i++) {
      g_autoptr(PtTicket) ticket =
          pt_ticket_new(plan->seed, i < held, step, (int)(i < held ? i : i - held));
      ticket->ranks = pt_cluster_size();
      ticket->rank = ticket->ranks > 1 ? pt_cluster_rank() : 0;
      if (!push(data, ticket, error))
        return FALSE;
    }
  }
  return TRUE;
}
