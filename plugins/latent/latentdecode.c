/* latentdecode: maps latent states back to z-scored channels.
 *
 *   ... ! latentencode ! latentpredict ! latentdecode ! latentbands ! ...
 *
 * `estimates` come from the predicted states. `reconstruction` comes from the true ones: those of
 * the horizon or, without latentpredict, all. In training it skips what the loss does not read. */
#include "core/latent/layers.h"
#include "core/latent/layout.h"
#include "plugins/latent/needs.h"

typedef struct {
  PtStage parent;
  int hidden;
} PtLatentDecode;

static const PtProperty properties[] = {
    {"hidden", PT_INTEGER, offsetof(PtLatentDecode, hidden), "0",
     "The size of the hidden layer; 0 is twice that of a latent state", 0, PT_MAX_LATENT_WIDTH,
     .record = PT_RECORD_SHAPE},
    {0},
};

static gboolean decode(const PtLatentDecode *self, GstBuffer *batch, const char *from,
                       const char *to, GError **error) {
  const PtModel *model = pt_batch_get(batch, "model");
  const PtTensor *observations = pt_batch_get(batch, "observations");
  g_autoptr(PtTensor) y = pt_latent_decode(model->store, pt_batch_get(batch, from), self->hidden,
                                           observations->columns);
  pt_batch_set(batch, to, pt_tensor_get_type(), y);
  return pt_buffer_check(y->buffer, error);
}

static gboolean process(gpointer stage, GstBuffer *batch, GError **error) {
  if (!pt_batch_get(batch, "predicted"))
    return decode(stage, batch, "latents", "reconstruction", error);
  g_autoptr(GstStructure) question = gst_structure_new_empty(PT_DECODING_QUESTION);
  gboolean estimates = TRUE, reconstruction = FALSE;
  if (pt_batch_teaches(batch) && pt_stage_ask(stage, &question))
    gst_structure_get(question, "estimates", G_TYPE_BOOLEAN, &estimates, "reconstruction",
                      G_TYPE_BOOLEAN, &reconstruction, NULL);
  return (!estimates || decode(stage, batch, "predicted", "estimates", error)) &&
         (!reconstruction || decode(stage, batch, "expected", "reconstruction", error));
}

static const PtStageInfo info = {
    .title = "LatentTSF decoder",
    .description = "Maps latent states back to channels",
    .flow = PT_FLOW_FILTER,
    .reads = {{"latents", "latentencode"},
              {"observations", "latentscale"},
              {"model", "latentscale"}},
    .writes = "estimates,reconstruction",
    .in_chain = TRUE,
    .properties = properties,
    .process = process,
};

PT_DEFINE_STAGE(PtLatentDecode, pt_latent_decode, info)
