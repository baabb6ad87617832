#include "plugins/base/limits.h"

#include "plugins/base/stage.h"

PtLimits pt_limits_ask(gpointer stage) {
  PtLimits limits = {.context = 32768, .reach = 1024, .patch = 1, .tokens = G_MAXINT, .rows = 256};
  g_autoptr(GstStructure) question = gst_structure_new_empty(PT_LIMITS_QUESTION);
  pt_stage_ask(stage, &question);
  gst_structure_get_int(question, "context", &limits.context);
  gst_structure_get_int(question, "reach", &limits.reach);
  gst_structure_get_int(question, "patch", &limits.patch);
  gst_structure_get_boolean(question, "fills-gaps", &limits.fills_gaps);
  gst_structure_get_boolean(question, "fixed-lengths", &limits.fixed_lengths);
  gst_structure_get_int(question, "rows", &limits.rows);
  if (gst_structure_get_int(question, "tokens", &limits.tokens))
    limits.rows = G_MAXINT;
  return limits;
}
