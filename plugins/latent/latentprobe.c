/* latentprobe: measures how a tensor's states move through time, beside the observed series or a
 * second tensor, and reports when the stream ends.
 *
 *   ... ! serieswindow ! pythiaforecast ! latentprobe plot=states.png ! fdsink
 *   ... ! pythiapredict ! latentprobe tensor=prediction against=targets format=json ! fdsink
 *
 * "series" stands for the windows' own values wherever a tensor is named. */
#include "core/model/model.h"
#include "core/probe/report.h"
#include "plugins/base/stage.h"
#include "plugins/chart/chart.h"
#include "plugins/latent/probeplot.h"

#define SERIES "series"

enum { PART_AUTO, PART_HISTORY, PART_HORIZON };
enum { FORMAT_TABLE, FORMAT_JSON };

typedef struct {
  PtStage parent;
  char *tensor, *against, *plot;
  int part, format, projection, points;
  gboolean raw;

  /* The first batch settles these. */
  PtProbe *probe;
  const char *names[2]; /* the second may be NULL */
  gboolean horizon;

  PtWindow *latest;
} PtLatentProbe;

#define FIELD(name) offsetof(PtLatentProbe, name)

static const PtProperty properties[] = {
    {"tensor", PT_STRING, FIELD(tensor), "auto",
     .blurb = "The tensor to measure, or series; auto is latents, else states, else the series"},
    {"against", PT_STRING, FIELD(against), "auto",
     .blurb = "The tensor to compare it with, series, or none; auto is what was observed"},
    {"part", PT_CHOICE, FIELD(part),
     .blurb = "The states to take; auto is the history, unless a tensor has only the horizon",
     .choices = "auto,history,horizon"},
    {"raw", PT_BOOLEAN, FIELD(raw),
     .blurb = "Take the steps of the series in their own units, instead of standardised"},
    {"format", PT_CHOICE, FIELD(format),
     .blurb = "A table, or JSON that has the spectra and trajectories too",
     .choices = "table,json"},
    {"plot", PT_STRING, FIELD(plot), .blurb = "A .png or .svg file to draw those in"},
    {"projection", PT_CHOICE, FIELD(projection), .blurb = "How a trajectory is laid in the plane",
     .choices = "tsne,pca"},
    {"points", PT_INTEGER, FIELD(points), "720", "How many of the first states a trajectory has", 1,
     2000},
    {0},
};

static const char *media_type(G_GNUC_UNUSED gpointer stage) {
  return "text/plain";
}

static gboolean open_probe(gpointer stage, GError **error) {
  const PtLatentProbe *self = stage;
  return !self->plot || pt_picture_check_path(self->plot, error);
}

static void reset(gpointer stage) {
  PtLatentProbe *self = stage;
  g_clear_pointer(&self->probe, pt_probe_free);
  g_clear_pointer(&self->latest, pt_window_unref);
}

static gboolean is_auto(const char *name) {
  return !name || g_str_equal(name, "auto");
}

/* Finds NULL for the series. */
static gboolean find_tensor(GstBuffer *batch, const char *name, const PtTensor **tensor,
                            GError **error) {
  g_auto(GStrv) names = pt_batch_list(batch, pt_tensor_get_type());
  *tensor = g_strv_contains((const char *const *)names, name) ? pt_batch_get(batch, name) : NULL;
  if (*tensor || g_str_equal(name, SERIES))
    return TRUE;
  g_autofree char *list = g_strjoinv(", ", names);
  return pt_fail(error, PT_ERROR_SETTING, "there is no tensor `%s` to probe; choose %s%s" SERIES,
                 name, list, *list ? " or " : "");
}

/* The only part that a tensor has, or PART_AUTO. LatentTSF's can be told apart by name alone. */
static int part_of(GstBuffer *batch, const char *name, const PtTensor *tensor) {
  static const char *const of_history[] = {"observations", "latents", NULL};
  static const char *const of_horizon[] = {"predicted", "expected", "estimates", NULL};
  const PtTokens *tokens = pt_batch_get(batch, "tokens");
  if (tokens)
    return tensor && tensor->rows != (int)tokens->positions->len ? PART_HORIZON : PART_AUTO;
  return pt_is_any_of(name, of_history)   ? PART_HISTORY
         : pt_is_any_of(name, of_horizon) ? PART_HORIZON
                                          : PART_AUTO;
}

static PtTimeline *find_timeline(const PtLatentProbe *self, GstBuffer *batch,
                                 const PtTensor *const *tensors) {
  GPtrArray *windows = pt_batch_get(batch, "windows");
  const PtTokens *tokens = pt_batch_get(batch, "tokens");
  const PtModel *model = pt_batch_get(batch, "model");
  const PtTensor *any = tensors[0] ? tensors[0] : tensors[1];
  return tokens && any
             ? pt_timeline_of_patches(windows, tokens, model->backbone->patching.stride,
                                      self->horizon)
             : pt_timeline_of_steps(windows, any ? any->rows : 0, self->latest, self->horizon);
}

static const char *choose_tensor(GstBuffer *batch) {
  static const char *const usual[] = {"latents", "states", "observations", NULL};
  for (const char *const *name = usual; *name; name++)
    if (pt_batch_get(batch, *name))
      return *name;
  return SERIES;
}

/* What was observed at the times of the first tensor's states, if that is known and not itself. */
static const char *choose_against(const PtLatentProbe *self, GstBuffer *batch) {
  const char *name =
      !self->horizon && pt_batch_get(batch, "observations") ? "observations" : SERIES;
  if (g_str_equal(self->names[0], name) || g_str_equal(self->names[0], SERIES))
    return NULL;
  return !g_str_equal(name, SERIES) ||
                 pt_are_observed(pt_batch_get(batch, "windows"), self->horizon)
             ? name
             : NULL;
}

static gboolean start(PtLatentProbe *self, GstBuffer *batch, GError **error) {
  self->names[0] = is_auto(self->tensor) ? choose_tensor(batch) : self->tensor;
  self->names[1] =
      is_auto(self->against) || g_str_equal(self->against, "none") ? NULL : self->against;
  int part = self->part;
  for (int i = 0; i < 2 && self->names[i]; i++) {
    const PtTensor *tensor;
    if (!find_tensor(batch, self->names[i], &tensor, error))
      return FALSE;
    int own = part_of(batch, self->names[i], tensor);
    if (own != PART_AUTO && part != PART_AUTO && own != part)
      return pt_fail(error, PT_ERROR_SETTING,
                     "`%s` has no states in the %s; choose another tensor or part", self->names[i],
                     part == PART_HORIZON ? "horizon" : "history");
    part = own == PART_AUTO ? part : own;
  }
  self->horizon = part == PART_HORIZON;
  if (is_auto(self->against))
    self->names[1] = choose_against(self, batch);
  self->probe = pt_probe_new(self->names, self->names[1] ? 2 : 1,
                             self->plot || self->format == FORMAT_JSON ? self->points : 0);
  return TRUE;
}

static gboolean process(gpointer stage, GstBuffer *batch, GError **error) {
  PtLatentProbe *self = stage;
  const GPtrArray *windows = pt_batch_get(batch, "windows");
  if (windows->len == 0)
    return TRUE;
  if (!self->probe && !start(self, batch, error))
    return FALSE;
  const PtTensor *tensors[2] = {NULL, NULL};
  for (int i = 0; i < 2 && self->names[i]; i++)
    if (!find_tensor(batch, self->names[i], tensors + i, error))
      return FALSE;
  g_autoptr(PtTimeline) timeline = find_timeline(self, batch, tensors);
  g_autoptr(GPtrArray) states = g_ptr_array_new_with_free_func(g_free);
  for (int i = 0; i < 2 && self->names[i]; i++) {
    g_ptr_array_add(states, tensors[i]
                                ? pt_timeline_read(timeline, tensors[i], self->names[i], error)
                                : pt_timeline_series(timeline, self->raw, error));
    if (!states->pdata[i])
      return FALSE;
  }
  pt_window_unref(self->latest);
  self->latest = pt_window_ref(windows->pdata[windows->len - 1]);
  return pt_probe_add(self->probe, timeline, (PtDoubles *const *)states->pdata, error);
}

static gboolean finish(gpointer stage, GError **error) {
  PtLatentProbe *self = stage;
  g_autoptr(PtFindings) findings =
      self->probe ? pt_probe_findings(self->probe, self->projection) : NULL;
  if (!findings)
    return pt_fail(error, PT_ERROR_INPUT, "the input ended before latentprobe had any states");
  if (self->plot && !pt_plot_findings(findings, self->plot, error))
    return FALSE;
  GString *text = g_string_new(NULL);
  (self->format == FORMAT_JSON ? pt_findings_write_json : pt_findings_write_table)(text, findings);
  g_autoptr(GBytes) bytes = g_string_free_to_bytes(text);
  return pt_stage_push(self, gst_buffer_new_wrapped_bytes(bytes));
}

static const PtStageInfo info = {
    .title = "Latent diagnostics",
    .description = "Measures how the states of any tensor move through time",
    .flow = PT_FLOW_FORMAT,
    .reads = {{"windows", "serieswindow"}},
    .properties = properties,
    .open = open_probe,
    .reset = reset,
    .process = process,
    .finish = finish,
    .media_type = media_type,
};

PT_DEFINE_STAGE(PtLatentProbe, pt_latent_probe, info)
