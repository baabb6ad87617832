/* latentscale: names a LatentTSF for the stages after it, and z-scores its channels.
 *
 *   ... ! serieswindow ! latentscale model=DIR ! latentencode ! latentpredict ! latentdecode
 *     ! latentbands ! forecastformat ! fdsink */
#include "core/latent/layout.h"
#include "core/model/manifest.h"
#include "plugins/base/opening.h"
#include "plugins/base/schedule.h"

#include <math.h>

/* Of the latents of a batch. */
#define BATCH_VALUES 1000000

typedef struct {
  PtStage parent;
  char *model_name, *device;
  int fill;

  PtModel *model;
  char *chain;
  PtChannels *channels;        /* of a new model, from the first batch on */
  PtLayout *parts[PT_N_PARTS]; /* of the file that is trained on */
  gboolean fitted;             /* some window has had the channels */
  gboolean noted_short, noted_unfit;
} PtLatentScale;

#define FIELD(name) offsetof(PtLatentScale, name)

static const PtProperty properties[] = {
    {"model", PT_STRING, FIELD(model_name),
     .blurb = "A LatentTSF's folder; training may start without one"},
    {"device", PT_STRING, FIELD(device), "auto",
     .blurb =
         "The OpenCL device: auto, cpu, gpu, a number from `pythia devices` or part of a name"},
    {"fill", PT_CHOICE, FIELD(fill),
     .blurb = "What stands in for a missing value: the one before it, or the training mean",
     .choices = "last,mean", .record = PT_RECORD_DEFAULT},
    {0},
};

static gboolean open_scale(gpointer stage, GError **error) {
  PtLatentScale *self = stage;
  g_auto(PtOpening) opening = pt_opening_ask(self);
  if (!self->model_name && !opening.shared && !opening.learns)
    return pt_fail(error, PT_ERROR_SETTING,
                   "latentscale needs a model, or a trainsink to make one");
  PtDevice *device = opening.shared ? NULL : pt_device_open(self->device, NULL, error);
  self->model = device ? pt_model_load_latent(self->model_name, device,
                                              opening.learns ? &opening.training : NULL,
                                              pt_bus_progress(self), error)
                       : pt_model_ref(opening.shared);
  if (!self->model)
    return FALSE;
  self->chain = pt_manifest_chain(self->model->manifest);
  if (opening.learns)
    pt_manifest_clear_chain(self->model->manifest);
  if (self->model_name || opening.shared)
    self->channels = pt_channels_load(self->model, error);
  return !*error && pt_stage_use_model(self, self->model, error);
}

static void reset(gpointer stage) {
  PtLatentScale *self = stage;
  for (int part = 0; part < PT_N_PARTS; part++)
    g_clear_pointer(self->parts + part, pt_layout_unref);
  self->fitted = self->noted_short = self->noted_unfit = FALSE;
}

static void close_scale(gpointer stage) {
  PtLatentScale *self = stage;
  g_clear_pointer(&self->model, pt_model_unref);
  g_clear_pointer(&self->chain, g_free);
  g_clear_pointer(&self->channels, pt_channels_unref);
}

static gboolean answer(gpointer stage, GstStructure *question) {
  const PtLatentScale *self = stage;
  const PtChannels *channels = self->channels;
  if (channels && *channels->split && gst_structure_has_name(question, PT_SPLIT_QUESTION)) {
    gst_structure_set(question, "split", G_TYPE_STRING, channels->split, NULL);
    return TRUE;
  }
  if (!channels || !channels->context || !gst_structure_has_name(question, PT_LIMITS_QUESTION))
    return pt_answer_for_model(question, self->model, self->chain);
  int count = (int)channels->names->len;
  int windows = MAX(BATCH_VALUES / channels->context / MAX(count, pt_usual_latent_width(count)), 1);
  gst_structure_set(question, "context", G_TYPE_INT, channels->context, "reach", G_TYPE_INT,
                    channels->horizon, "rows", G_TYPE_INT, windows * count, "fixed-lengths",
                    G_TYPE_BOOLEAN, TRUE, NULL);
  return TRUE;
}

/* A frozen encoder's work on the whole part is kept. One that learns is shown no idle rows. */
static PtLayout *lay_out_slices(PtLatentScale *self, const PtSlices *slices, const PtTicket *ticket,
                                GError **error) {
  const PtEpochs *epochs = slices->epochs;
  PtStore *store = self->model->store;
  if (!self->parts[PT_PART_TRAINING] && !self->parts[PT_PART_VALIDATION]) {
    g_clear_pointer(&self->channels, pt_channels_unref);
    if (pt_channels_record(self->model, epochs, error))
      self->channels = pt_channels_load(self->model, error);
  }
  PtLayout **whole = self->parts + slices->part;
  if (!*whole && self->channels)
    *whole = pt_layout_new(store->device, self->channels, epochs->parts[slices->part].stretches, 0,
                           self->fill, error);
  if (!*whole)
    return NULL;
  /* An autoencoder learns from every row that is kept, so all ranks go by the whole batch. */
  double windows = ticket && ticket->weight > 0 ? round(slices->starts->len / ticket->weight) : 1;
  double used = windows * (epochs->context + epochs->horizon);
  return pt_layout_slice(
      *whole, slices, pt_store_rate(store, "encoder") > 0 && used < (*whole)->observations->rows);
}

static gboolean is_live(PtLatentScale *self) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(GST_ELEMENT(self), "sink");
  g_autoptr(GstQuery) query =
      gst_query_new_custom(GST_QUERY_CUSTOM, gst_structure_new_empty(PT_PROMPT_QUESTION));
  return gst_pad_peer_query(pad, query);
}

/* In a live stream, a window that is too short is only left out. */
static gboolean check_window(PtLatentScale *self, const PtWindow *window, GError **error) {
  const PtChannels *channels = self->channels;
  if (window->gap)
    return pt_fail(error, PT_ERROR_MODEL, "%s cannot fill gaps; use another model",
                   self->model->name);
  if (channels->horizon && window->horizon > channels->horizon)
    return pt_fail(error, PT_ERROR_INPUT,
                   "%s forecasts at most %d steps, not %d; give a shorter --horizon, or train a "
                   "model for this one",
                   self->model->name, channels->horizon, window->horizon);
  if (window->length >= channels->context || self->noted_short)
    return TRUE;
  g_autofree char *whose = *window->id ? g_strdup_printf(" of \"%s\"", window->id) : g_strdup("");
  if (!is_live(self))
    return pt_fail(error, PT_ERROR_INPUT,
                   "%s needs %d steps of history, but a window%s has %d; give %s, or train a model "
                   "with a shorter --context",
                   self->model->name, channels->context, whose, window->length,
                   window->outcome ? "fewer --windows" : "more");
  pt_post_note(self, "%s needs %d steps of history; a series is not forecast until it has them",
               self->model->name, channels->context);
  self->noted_short = TRUE;
  return TRUE;
}

/* A live stream that the model fits goes on without a series whose sensor has failed. */
static gboolean is_unfit(PtLatentScale *self, const PtWindow *window) {
  g_autoptr(GError) error = NULL;
  g_autofree int *rows = pt_channels_find(self->channels, window, &error);
  self->fitted = self->fitted || rows;
  if (rows || !self->fitted || !is_live(self))
    return FALSE;
  if (!self->noted_unfit)
    pt_post_note(self, "series such as \"%s\" are left out: %s", window->id, error->message);
  self->noted_unfit = TRUE;
  return TRUE;
}

/* NULL without an error if no window is long enough yet. */
static PtLayout *lay_out_windows(PtLatentScale *self, GstBuffer *batch, GError **error) {
  const GPtrArray *windows = pt_batch_get(batch, "windows");
  if (!windows || self->model->store->rules)
    return pt_fail_null(error, PT_ERROR_PIPELINE, "latentscale needs %s before it",
                        self->model->store->rules ? "epochsrc" : "serieswindow or epochsrc");
  g_autoptr(GPtrArray) ready = pt_windows_new();
  for (guint i = 0; i < windows->len; i++) {
    const PtWindow *window = windows->pdata[i];
    if (!check_window(self, window, error))
      return NULL;
    if (window->length >= self->channels->context && !is_unfit(self, window))
      g_ptr_array_add(ready, pt_window_ref(window));
  }
  pt_batch_set(batch, "windows", G_TYPE_PTR_ARRAY, ready);
  if (ready->len > 0)
    return pt_layout_new(self->model->store->device, self->channels, ready, self->channels->context,
                         self->fill, error);
  pt_batch_set(batch, "forecasts", G_TYPE_PTR_ARRAY, ready);
  return NULL;
}

static gboolean process(gpointer stage, GstBuffer *batch, GError **error) {
  PtLatentScale *self = stage;
  if (pt_batch_get(batch, "tokens"))
    return pt_fail(error, PT_ERROR_PIPELINE,
                   "pythiapatch and latentscale each name a model; remove one of them");
  const PtSlices *slices = pt_batch_get(batch, "slices");
  g_autoptr(PtLayout) layout =
      slices ? lay_out_slices(self, slices, pt_batch_get(batch, "ticket"), error)
             : lay_out_windows(self, batch, error);
  if (!layout)
    return !*error;
  pt_batch_set(batch, "model", pt_model_get_type(), self->model);
  pt_batch_set(batch, "layout", pt_layout_get_type(), layout);
  pt_batch_set(batch, "observations", pt_tensor_get_type(), layout->observations);
  return pt_buffer_check(layout->observations->buffer, error);
}

static const PtStageInfo info = {
    .title = "LatentTSF scaling",
    .description = "Loads a LatentTSF, and z-scores the channels of windows or slices",
    .flow = PT_FLOW_FILTER,
    .writes = "model,layout,observations",
    .properties = properties,
    .open = open_scale,
    .close = close_scale,
    .reset = reset,
    .process = process,
    .answer = answer,
};

PT_DEFINE_STAGE(PtLatentScale, pt_latent_scale, info)
