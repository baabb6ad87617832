/* pythiapredict: the numerical prediction n, a latent state for each future patch of each target.
 *
 *   ... ! pythiaencode ! pythiapredict size=small width=256 ! ... */
#include "core/model/model.h"
#include "core/pythia/predictor.h"
#include "plugins/base/stage.h"

typedef struct {
  PtStage parent;
  int size, width;
  gboolean task_id;
} PtPredict;

static const struct {
  int context_layers, predictor_layers;
} sizes[] = {{1, 1}, {1, 2}, {1, 3}, {2, 4}, {3, 5}};

static const PtProperty properties[] = {
    {"size", PT_CHOICE, offsetof(PtPredict, size),
     .blurb = "The depth of a new predictor and context encoder",
     .choices = "tiny,small,medium,large,xlarge", .record = PT_RECORD_SHAPE},
    {"width", PT_INTEGER, offsetof(PtPredict, width), "0",
     "The width of a new model's own layers; 0 is the backbone's", 0, 16384,
     .record = PT_RECORD_SHAPE},
    {"task-id", PT_BOOLEAN, offsetof(PtPredict, task_id), "true",
     "Tell queries whether they forecast or fill a gap", .record = PT_RECORD_DEFAULT},
    {0},
};

static gboolean process(gpointer stage, GstBuffer *batch, GError **error) {
  const PtPredict *self = stage;
  const PtModel *model = pt_batch_get(batch, "model");
  const PtTensor *states = pt_batch_get(batch, "states");
  g_autoptr(PtQueries) queries =
      pt_queries_new(pt_batch_get(batch, "windows"), pt_batch_get(batch, "tokens"));
  queries->width = self->width ? self->width : states->columns;
  queries->context_layers = sizes[self->size].context_layers;
  g_autoptr(PtTensor) prediction =
      pt_predict(pt_scope(model->store, "predictor", "predictor"), queries, states,
                 sizes[self->size].predictor_layers, self->task_id, states->columns);
  pt_batch_set(batch, "queries", pt_queries_get_type(), queries);
  pt_batch_set(batch, "prediction", pt_tensor_get_type(), prediction);
  return pt_buffer_check(prediction->buffer, error);
}

static const PtStageInfo info = {
    .title = "Pythia predictor",
    .description = "Predicts the latent states of the future from the numbers alone",
    .flow = PT_FLOW_FILTER,
    .reads = {{"states", "pythiaencode"}, {"model", "pythiapatch"}},
    .writes = "queries,prediction",
    .in_chain = TRUE,
    .properties = properties,
    .process = process,
};

PT_DEFINE_STAGE(PtPredict, pt_predict, info)
