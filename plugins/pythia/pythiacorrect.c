/* pythiacorrect: the world state w, which is the prediction corrected by the context (equation 1).
 *
 *   ... ! pythiapredict ! textembed ! pythiacontext ! pythiacorrect ! pythiadecode ! ... */
#include "core/model/model.h"
#include "core/pythia/correction.h"
#include "plugins/base/stage.h"

typedef PtStage PtCorrect;

static gboolean answer(G_GNUC_UNUSED gpointer self, GstStructure *question) {
  return gst_structure_has_name(question, PT_EVENTS_QUESTION);
}

static gboolean process(G_GNUC_UNUSED gpointer self, GstBuffer *batch, GError **error) {
  const PtModel *model = pt_batch_get(batch, "model");
  g_autoptr(PtCorrection) correction = pt_correction_new(
      model->store, pt_batch_get(batch, "queries"), pt_batch_get(batch, "context"));
  g_autoptr(PtTensor) world = pt_correct(correction, pt_batch_get(batch, "prediction"));
  pt_batch_set(batch, "correction", pt_correction_get_type(), correction);
  pt_batch_set(batch, "world", pt_tensor_get_type(), world);
  return pt_buffer_check(world->buffer, error);
}

static const PtStageInfo info = {
    .title = "Pythia correction",
    .description = "Corrects the prediction by the context",
    .flow = PT_FLOW_FILTER,
    .reads = {{"prediction", "pythiapredict"},
              {"context", "pythiacontext, poolcontext or nullcontext"},
              {"model", "pythiapatch"}},
    .writes = "correction,world",
    .in_chain = TRUE,
    .process = process,
    .answer = answer,
};

PT_DEFINE_STAGE(PtCorrect, pt_correct, info)
