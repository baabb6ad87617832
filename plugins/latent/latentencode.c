/* latentencode: maps the channels of each step to a wider latent state.
 *
 *   epochsrc reconstruct=true ! latentscale ! latentencode width=64 ! latentdecode ! latentloss
 *     ! trainsink */
#include "core/latent/layers.h"
#include "core/latent/layout.h"
#include "core/tensor/gradient.h"
#include "plugins/base/stage.h"

typedef struct {
  PtStage parent;
  int width, hidden;
  gboolean rectify;

  /* What a frozen encoder made of each part of the file that is trained on. */
  PtTensor *observations[PT_N_PARTS], *latents[PT_N_PARTS];
} PtLatentEncode;

#define FIELD(name) offsetof(PtLatentEncode, name)

static const PtProperty properties[] = {
    {"width", PT_INTEGER, FIELD(width), "0",
     "The size of a latent state; 0 is 32 to 512, by the number of channels", 0,
     PT_MAX_LATENT_WIDTH, .record = PT_RECORD_SHAPE},
    {"hidden", PT_INTEGER, FIELD(hidden), "0", "The size of the hidden layer; 0 is twice the width",
     0, PT_MAX_LATENT_WIDTH, .record = PT_RECORD_SHAPE},
    {"rectify", PT_BOOLEAN, FIELD(rectify), "true",
     "End with a ReLU, so that no latent is negative", .record = PT_RECORD_SHAPE},
    {0},
};

static void reset(gpointer stage) {
  PtLatentEncode *self = stage;
  for (int part = 0; part < PT_N_PARTS; part++) {
    g_clear_pointer(self->observations + part, pt_tensor_unref);
    g_clear_pointer(self->latents + part, pt_tensor_unref);
  }
}

static gboolean process(gpointer stage, GstBuffer *batch, GError **error) {
  PtLatentEncode *self = stage;
  const PtModel *model = pt_batch_get(batch, "model");
  const PtSlices *slices = pt_batch_get(batch, "slices");
  const PtTensor *x = pt_batch_get(batch, "observations");
  int width = self->width ? self->width : pt_usual_latent_width(x->columns);
  g_autoptr(PtTensor) latents =
      slices && self->observations[slices->part] == x
          ? pt_tensor_ref(self->latents[slices->part])
          : pt_latent_encode(model->store, x, self->hidden, width, self->rectify);
  if (slices && !pt_needs_gradient(latents)) {
    pt_tensor_replace(self->observations + slices->part, pt_tensor_ref(x));
    pt_tensor_replace(self->latents + slices->part, pt_tensor_ref(latents));
  }
  pt_batch_set(batch, "latents", pt_tensor_get_type(), latents);
  return pt_buffer_check(latents->buffer, error);
}

static const PtStageInfo info = {
    .title = "LatentTSF encoder",
    .description = "Maps the channels of each step to a latent state",
    .flow = PT_FLOW_FILTER,
    .reads = {{"observations", "latentscale"}, {"model", "latentscale"}},
    .writes = "latents",
    .in_chain = TRUE,
    .properties = properties,
    .reset = reset,
    .process = process,
};

PT_DEFINE_STAGE(PtLatentEncode, pt_latent_encode, info)
