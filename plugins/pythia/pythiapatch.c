/* pythiapatch: names the model for the stages after it, and cuts windows into its tokens.
 *
 *   ... ! serieswindow ! pythiapatch model=amazon/chronos-2 ! pythiaencode ! pythiadecode ! ... */
#include "core/model/model.h"
#include "plugins/base/stage.h"

/* Enough tokens to run products near their peak; on a CPU, few enough to stay in its caches. */
#define TOKENS_PER_CPU_CORE 512
#define TOKENS_ON_GPU 32768

/* The batch size of Chronos-2's own library, which decides who learns from whom. */
#define CROSS_LEARNING_ROWS 256

typedef struct {
  PtStage parent;
  char *model_name, *device;
  int precision;
  gboolean cross_learning;
  PtModel *model;
} PtPatch;

static const PtProperty properties[] = {
    {"model", PT_STRING, offsetof(PtPatch, model_name), PT_DEFAULT_MODEL,
     .blurb = "A model folder, or a Hugging Face name"},
    {"device", PT_STRING, offsetof(PtPatch, device), "auto",
     .blurb =
         "The OpenCL device: auto, cpu, gpu, a number from `pythia devices` or part of a name"},
    {"precision", PT_CHOICE, offsetof(PtPatch, precision),
     .blurb = "The precision of the blocks' matrix products", .choices = "f32,bf16,int8"},
    {"cross-learning", PT_BOOLEAN, offsetof(PtPatch, cross_learning),
     .blurb = "Let the series of a batch inform each other's forecasts"},
    {0},
};

static gboolean open_patch(gpointer stage, GError **error) {
  PtPatch *self = stage;
  PtDevice *device = pt_device_open(self->device, NULL, error);
  if (device)
    self->model = pt_model_load(self->model_name ? self->model_name : PT_DEFAULT_MODEL, device,
                                self->precision, pt_bus_progress(self), error);
  return self->model != NULL;
}

static void close_patch(gpointer stage) {
  PtPatch *self = stage;
  g_clear_pointer(&self->model, pt_model_unref);
}

static gboolean answer(gpointer stage, GstStructure *question) {
  const PtPatch *self = stage;
  const PtBackbone *backbone = self->model->backbone;
  const PtDeviceInfo *device = backbone->device->info;
  if (!gst_structure_has_name(question, PT_LIMITS_QUESTION))
    return FALSE;
  gst_structure_set(question, "context", G_TYPE_INT, backbone->patching.max_context, "reach",
                    G_TYPE_INT, pt_backbone_reach(backbone), "patch", G_TYPE_INT,
                    backbone->patching.size, "rows", G_TYPE_INT, CROSS_LEARNING_ROWS, NULL);
  int tokens = device->cpu ? TOKENS_PER_CPU_CORE * (int)device->compute_units : TOKENS_ON_GPU;
  if (!self->cross_learning)
    gst_structure_set(question, "tokens", G_TYPE_INT, tokens, NULL);
  return TRUE;
}

static gboolean process(gpointer stage, GstBuffer *batch, GError **error) {
  const PtPatch *self = stage;
  const PtBackbone *backbone = self->model->backbone;
  g_autoptr(PtTokens) tokens = pt_tokens_new(backbone->device, &backbone->patching,
                                             pt_batch_get(batch, "windows"), self->cross_learning);
  pt_batch_set(batch, "model", pt_model_get_type(), self->model);
  pt_batch_set(batch, "tokens", pt_tokens_get_type(), tokens);
  return pt_buffer_check(tokens->patches->buffer, error);
}

static const PtStageInfo info = {
    .title = "Pythia patching",
    .description = "Loads the model, then normalises windows and cuts them into patches",
    .flow = PT_FLOW_FILTER,
    .reads = {{"windows", "serieswindow"}},
    .writes = "model,tokens",
    .properties = properties,
    .open = open_patch,
    .close = close_patch,
    .process = process,
    .answer = answer,
};

PT_DEFINE_STAGE(PtPatch, pt_patch, info)
