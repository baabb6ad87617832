/* pythiapatch: names the model for the stages after it, and cuts windows into its tokens.
 *
 *   ... ! serieswindow ! pythiapatch model=amazon/chronos-2 ! pythiaencode ! pythiadecode ! ... */
#include "core/model/manifest.h"
#include "core/pythia/hiding.h"
#include "core/series/counter.h"
#include "plugins/base/opening.h"
#include "plugins/base/views.h"

/* Enough tokens to run products near their peak; on a CPU, few enough to stay in its caches. */
#define TOKENS_PER_CPU_CORE 1024
#define TOKENS_ON_GPU 32768

typedef struct {
  PtStage parent;
  char *model_name, *device;
  int precision;
  gboolean cross_learning, group_covariates;
  int tasks, mask_patches, suffix_patches;

  PtModel *model;
  char *chain;
  int batches; /* so far without a ticket */
} PtPatch;

enum { FORECAST, MASKED, BOTH };

static const PtProperty properties[] = {
    {"model", PT_STRING, offsetof(PtPatch, model_name), PT_DEFAULT_MODEL,
     .blurb = "A model folder, or a Hugging Face name"},
    {"device", PT_STRING, offsetof(PtPatch, device), "auto",
     .blurb =
         "The OpenCL device: auto, cpu, gpu, a number from `pythia devices` or part of a name"},
    {"precision", PT_CHOICE, offsetof(PtPatch, precision), "auto",
     .blurb = "The precision of the blocks' matrix products; auto is the fastest that keeps the "
              "accuracy",
     .choices = "f32,bf16,int8,auto"},
    {"cross-learning", PT_BOOLEAN, offsetof(PtPatch, cross_learning),
     .blurb = "Let the series of a batch inform each other's forecasts"},
    {"group-covariates", PT_BOOLEAN, offsetof(PtPatch, group_covariates), "true",
     "Let the backbone's group attention see covariates; otherwise only context modules do",
     .record = PT_RECORD_DEFAULT},
    {"tasks", PT_CHOICE, offsetof(PtPatch, tasks),
     .blurb =
         "Forecast each window, reconstruct a masked block of its history, or either at random",
     .choices = "forecast,masked,both"},
    {"mask-patches", PT_INTEGER, offsetof(PtPatch, mask_patches), "6",
     "The longest masked block, in patches", 1, 1024},
    {"suffix-patches", PT_INTEGER, offsetof(PtPatch, suffix_patches), "8",
     "The most patches that stay visible after the block", 1, 1024},
    {0},
};

static gboolean open_patch(gpointer stage, GError **error) {
  PtPatch *self = stage;
  g_auto(PtOpening) opening = pt_opening_ask(self);
  self->model = pt_model_ref(opening.shared);
  PtDevice *device = self->model ? NULL : pt_device_open(self->device, NULL, error);
  if (device)
    self->model = pt_model_load_to_train(
        self->model_name ? self->model_name : PT_DEFAULT_MODEL, device, self->precision,
        opening.learns ? &opening.training : NULL, pt_bus_progress(self), error);
  if (!self->model)
    return FALSE;
  self->chain = pt_manifest_chain(self->model->manifest);
  self->batches = 0;
  if (opening.learns) {
    pt_manifest_clear_chain(self->model->manifest);
    pt_manifest_set_property(self->model->manifest, "pythiapatch", "fills-gaps",
                             self->tasks == FORECAST ? "false" : "true");
  }
  return pt_stage_use_model(self, self->model, error);
}

static void close_patch(gpointer stage) {
  PtPatch *self = stage;
  g_clear_pointer(&self->model, pt_model_unref);
  g_clear_pointer(&self->chain, g_free);
}

/* A Pythia's own stages were trained and validated on one pass, so that is its default. */
static void offer_views(const PtPatch *self, PtViewOffer *offer) {
  const PtCustoms *customs = &self->model->backbone->class->customs;
  gboolean by_default = customs->views_by_default && !*self->chain;
  *offer = (PtViewOffer){PT_VIEW_ALL, customs->views, by_default ? customs->views : 0,
                         self->cross_learning};
}

static gboolean answer(gpointer stage, GstStructure *question) {
  const PtPatch *self = stage;
  if (self->model && pt_view_offer(question))
    offer_views(self, pt_view_offer(question));
  if (!self->model || !gst_structure_has_name(question, PT_LIMITS_QUESTION))
    return pt_answer_for_model(question, self->model, self->chain);
  const PtBackbone *backbone = self->model->backbone;
  const PtCustoms *customs = &backbone->class->customs;
  const PtDeviceInfo *device = backbone->device->info;
  gst_structure_set(question, "context", G_TYPE_INT, backbone->patching.max_context, "reach",
                    G_TYPE_INT, pt_backbone_reach(backbone), "patch", G_TYPE_INT,
                    backbone->patching.size, "rows", G_TYPE_INT, customs->batch_rows, NULL);

  const char *tasks = pt_manifest_property(self->model->manifest, "pythiapatch", "fills-gaps");
  gst_structure_set(question, "fills-gaps", G_TYPE_BOOLEAN, g_strcmp0(tasks, "true") == 0, NULL);
  int tokens = device->cpu ? TOKENS_PER_CPU_CORE * (int)device->compute_units : TOKENS_ON_GPU;
  if (!self->cross_learning)
    gst_structure_set(question, "tokens", G_TYPE_INT, tokens, NULL);
  return TRUE;
}

/* A history too short or too empty to mask is forecast instead. */
static PtWindow *pose_task(const PtPatch *self, const PtWindow *window, GRand *random) {
  const PtPatching *patching = &self->model->backbone->patching;
  int room = MIN(window->length / patching->size / 2, patching->max_future);
  if (self->tasks == FORECAST || (self->tasks == BOTH && g_rand_boolean(random)) || room < 2)
    return pt_window_ref(window);
  int block = g_rand_int_range(random, 0, MIN(self->mask_patches, room - 1)) + 1;
  int suffix = g_rand_int_range(random, 0, MIN(self->suffix_patches, room - block)) + 1;
  PtWindow *masked = pt_window_mask(window, block * patching->size, suffix * patching->size);
  return masked ? masked : pt_window_ref(window);
}

static GPtrArray *choose_views(PtPatch *self, GstBuffer *batch) {
  const GPtrArray *windows = pt_batch_get(batch, "windows");
  g_autoptr(PtTicket) ticket = pt_ticket_ref(pt_batch_get(batch, "ticket"));
  if (!ticket && self->tasks != FORECAST)
    ticket = pt_ticket_new(0, FALSE, 0, self->batches++);
  GPtrArray *views = pt_windows_new();
  for (guint i = 0; i < windows->len; i++) {
    g_autoptr(GRand) random =
        self->tasks == FORECAST ? NULL : pt_ticket_random(ticket, "tasks", (int)i);
    g_autoptr(PtWindow) read = pt_counters_difference(windows->pdata[i]);
    g_autoptr(PtWindow) posed = pose_task(self, read, random);
    g_ptr_array_add(views,
                    self->group_covariates ? pt_window_ref(posed) : pt_window_targets_only(posed));
  }
  return views;
}

static gboolean process(gpointer stage, GstBuffer *batch, GError **error) {
  PtPatch *self = stage;
  const PtBackbone *backbone = self->model->backbone;
  g_autoptr(GPtrArray) windows = choose_views(self, batch);
  g_autoptr(PtTokens) tokens =
      pt_tokens_new(backbone->device, &backbone->patching, windows,
                    (PtTokenOptions){.cross_learning = self->cross_learning});
  pt_batch_set(batch, "windows", G_TYPE_PTR_ARRAY, windows);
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
