/* pythiaencode: the backbone's embedding and the first two thirds of its blocks.
 *
 *   ... ! pythiapatch ! pythiaencode ! pythiadecode ! ...
 *
 * With targets=true a second pass sees the outcomes too. Only pythialoss reads what it writes. */
#include "core/pythia/statecache.h"
#include "core/tensor/gradient.h"
#include "plugins/base/stage.h"

typedef struct {
  PtStage parent;
  gboolean targets;
  int cache_size;
  PtStateCache *cache;
} PtEncode;

static const PtProperty properties[] = {
    {"targets", PT_BOOLEAN, offsetof(PtEncode, targets),
     .blurb = "Also encode the complete view, for the latent objective"},
    {"cache", PT_INTEGER, offsetof(PtEncode, cache_size), "0",
     "MiB of disk for a frozen encoder's states, which repeated windows then reuse", 0, G_MAXINT},
    {0},
};

static gboolean open_encode(gpointer stage, G_GNUC_UNUSED GError **error) {
  PtEncode *self = stage;
  self->cache = self->cache_size ? pt_state_cache_open((guint64)self->cache_size << 20) : NULL;
  return TRUE;
}

static void close_encode(gpointer stage) {
  PtEncode *self = stage;
  g_clear_pointer(&self->cache, pt_state_cache_free);
}

/* Whether a learning encoder needs a moving average is settled as the model loads. */
static gboolean answer(gpointer stage, GstStructure *question) {
  if (gst_structure_has_name(question, PT_TRAINING_QUESTION) && ((PtEncode *)stage)->targets)
    gst_structure_set(question, "averaging", G_TYPE_BOOLEAN, TRUE, NULL);
  return FALSE;
}

static PtTensor *encode_targets(const PtEncode *self, const PtModel *model,
                                const GPtrArray *windows, const PtTokens *visible) {
  PtTokenOptions options = visible->options;
  options.complete = TRUE;
  g_autoptr(PtTokens) tokens =
      pt_tokens_new(model->backbone->device, &model->backbone->patching, windows, options);
  g_autoptr(PtTensor) states = model->teacher
                                   ? pt_encode(model->teacher, tokens)
                                   : pt_encode_cached(self->cache, model, windows, tokens);
  return pt_detach(states);
}

static gboolean process(gpointer stage, GstBuffer *batch, GError **error) {
  const PtEncode *self = stage;
  const PtModel *model = pt_batch_get(batch, "model");
  const GPtrArray *windows = pt_batch_get(batch, "windows");
  const PtTokens *tokens = pt_batch_get(batch, "tokens");
  g_autoptr(PtTensor) states = pt_encode_cached(self->cache, model, windows, tokens);
  g_autoptr(PtTensor) targets = self->targets ? encode_targets(self, model, windows, tokens) : NULL;
  pt_batch_set(batch, "states", pt_tensor_get_type(), states);
  pt_batch_set(batch, "targets", pt_tensor_get_type(), targets);
  return pt_buffer_check(states->buffer, error);
}

static const PtStageInfo info = {
    .title = "Pythia encoder",
    .description = "Runs the first two thirds of the backbone",
    .flow = PT_FLOW_FILTER,
    .reads = {{"tokens", "pythiapatch"}, {"model", "pythiapatch"}},
    .writes = "states,targets",
    .properties = properties,
    .open = open_encode,
    .close = close_encode,
    .process = process,
    .answer = answer,
};

PT_DEFINE_STAGE(PtEncode, pt_encode, info)
