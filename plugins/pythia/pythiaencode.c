/* pythiaencode: the backbone's embedding and the first two thirds of its blocks.
 *
 *   ... ! pythiapatch ! pythiaencode ! pythiadecode ! ... */
#include "core/model/model.h"
#include "plugins/base/stage.h"

typedef struct {
  PtStage parent;
} PtEncode;

static gboolean process(G_GNUC_UNUSED gpointer stage, GstBuffer *batch, GError **error) {
  const PtModel *model = pt_batch_get(batch, "model");
  const PtTokens *tokens = pt_batch_get(batch, "tokens");
  const PtBackbone *backbone = model->backbone;
  g_autoptr(PtTensor) embedded = backbone->class->embed(backbone, tokens);
  g_autoptr(PtTensor) states =
      backbone->class->run(backbone, embedded, tokens, 0, pt_backbone_split(backbone));
  pt_batch_set(batch, "states", pt_tensor_get_type(), states);
  return pt_buffer_check(states->buffer, error);
}

static const PtStageInfo info = {
    .title = "Pythia encoder",
    .description = "Runs the first two thirds of the backbone",
    .flow = PT_FLOW_FILTER,
    .reads = {{"tokens", "pythiapatch"}, {"model", "pythiapatch"}},
    .writes = "states",
    .process = process,
};

PT_DEFINE_STAGE(PtEncode, pt_encode, info)
