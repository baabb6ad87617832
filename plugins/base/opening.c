#include "plugins/base/opening.h"

PtModel *pt_shared_model(gpointer element) {
  g_autoptr(GstContext) context = gst_element_get_context(element, PT_MODEL_QUESTION);
  PtModel *model = NULL;
  if (context)
    gst_structure_get(gst_context_get_structure(context), "model", pt_model_get_type(), &model,
                      NULL);
  return model;
}

PtOpening pt_opening_ask(gpointer stage) {
  GstStructure *question = gst_structure_new_empty(PT_TRAINING_QUESTION);
  gboolean learns = pt_stage_ask(stage, &question);
  PtTraining training = {gst_structure_get_string(question, "learn"), 0,
                         gst_structure_get_string(question, "resume"),
                         gst_structure_has_field(question, "averaging")};
  gst_structure_get_int(question, "seed", &training.seed);
  return (PtOpening){pt_shared_model(stage), learns, training, question};
}

void pt_opening_clear(PtOpening *opening) {
  pt_model_unref(opening->shared);
  gst_structure_free(opening->answer);
}

gboolean pt_answer_for_model(GstStructure *question, const PtModel *model, const char *chain) {
  if (model && gst_structure_has_name(question, PT_CHAIN_QUESTION))
    gst_structure_set(question, "chain", G_TYPE_STRING, chain, NULL);
  if (model && gst_structure_has_name(question, PT_MODEL_QUESTION))
    gst_structure_set(question, "model", pt_model_get_type(), model, NULL);
  return gst_structure_has_field(question, "chain") || gst_structure_has_field(question, "model");
}
