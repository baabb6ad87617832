/* serieswindow: samples to batches of windows on a time grid.
 *
 *   ... ! seriesparse ! serieswindow target=load known=temperature horizon=2d ! ...
 *   fdsrc ! seriesparse ! serieswindow mode=live outcomes=true ! ...
 *
 * The model downstream says how much history it reads and how much work makes a good batch. */
#include "core/series/bridge.h"
#include "core/series/live.h"
#include "core/series/origins.h"
#include "core/series/reader.h"
#include "plugins/series/batcher.h"

enum { MODE_LAST, MODE_GAPS, MODE_LIVE };

typedef struct {
  PtStage parent;
  PtSeriesSettings settings;
  char *future, *stride;
  int mode, batch_size;
  PtRolling rolling;
  gboolean bridge, skip_empty;

  PtFrameOptions options;
  PtBatcher batcher;
  PtTable *table; /* the rows so far; in live mode, only their header */
  PtLive *live;
} PtSeriesWindow;

#define FIELD(name) offsetof(PtSeriesWindow, name)

static const PtProperty properties[] = {
    PT_SERIES_PROPERTIES(PtSeriesWindow, NULL),
    {"mode", PT_CHOICE, FIELD(mode),
     .blurb = "Cut at the end of each series, before each of its gaps, or as samples arrive",
     .choices = "last,gaps,live"},
    {"future", PT_STRING, FIELD(future), .blurb = "A CSV file with the future of known covariates"},
    {"windows", PT_INTEGER, FIELD(rolling.windows), "1",
     "How many origins each series is forecast from, ending with its last step", 1, G_MAXINT, NULL},
    {"stride", PT_STRING, FIELD(stride),
     .blurb = "The distance between origins, in steps or as a duration; by default, the horizon"},
    {"outcomes", PT_BOOLEAN, FIELD(rolling.outcomes),
     .blurb = "Stop a horizon before the data does, and give each window what followed it"},
    {"bridge", PT_BOOLEAN, FIELD(bridge),
     .blurb = "Bend a gap's forecast to the values after it, instead of showing the model those"},
    {"batch-size", PT_INTEGER, FIELD(batch_size), "0",
     "Windows join a batch until it has this many rows; 0 lets the model decide", 0, G_MAXINT,
     NULL},
    {"skip-empty", PT_BOOLEAN, FIELD(skip_empty),
     .blurb = "Leave out a series that has a target without values, instead of failing"},
    {0},
};

static gboolean open_window(gpointer stage, GError **error) {
  PtSeriesWindow *self = stage;
  if (self->mode == MODE_GAPS && self->rolling.outcomes)
    return pt_fail(error, PT_ERROR_SETTING, "gaps have no outcomes; drop outcomes or mode=gaps");
  if (self->mode == MODE_LIVE && self->future)
    return pt_fail(error, PT_ERROR_SETTING,
                   "mode=live takes no future file; put known covariates in the stream");
  return pt_series_settings_parse(&self->settings, &self->options, error) &&
         pt_span_parse(self->stride, "stride", &self->rolling.stride, error);
}

static void reset(gpointer stage) {
  PtSeriesWindow *self = stage;
  g_clear_pointer(&self->table, pt_table_unref);
  g_clear_pointer(&self->live, pt_live_free);
  pt_batcher_clear(&self->batcher);
}

static void start(PtSeriesWindow *self, const PtHeader *header) {
  self->table = pt_table_new(header);
  self->batcher = (PtBatcher){self, .limits = pt_ask_limits(self, &self->options)};
  if (self->batch_size) {
    self->batcher.limits.rows = self->batch_size;
    self->batcher.limits.tokens = G_MAXINT;
  }
  if (self->mode == MODE_LIVE)
    self->live = pt_live_new(&(PtLiveOptions){self->options, self->settings.annotations,
                                              self->rolling.stride, self->rolling.outcomes});
}

/* `samples` is NULL at the end. */
static gboolean stream(PtSeriesWindow *self, const PtTable *samples, GError **error) {
  g_autoptr(GPtrArray) windows = pt_windows_new();
  gboolean checked = pt_live_annotations(self->live) != NULL;
  if (!(samples ? pt_live_feed(self->live, samples, windows, error)
                : pt_live_finish(self->live, windows, error)) ||
      (!checked && !pt_check_events_are_read(self, pt_live_annotations(self->live), error)))
    return FALSE;
  for (guint i = 0; i < windows->len; i++)
    if (!pt_batcher_add(&self->batcher, pt_window_ref(windows->pdata[i])))
      return FALSE;
  return TRUE;
}

static gboolean process(gpointer stage, GstBuffer *batch, GError **error) {
  PtSeriesWindow *self = stage;
  const PtTable *samples = pt_batch_get(batch, "samples");
  if (!self->table)
    start(self, samples->header);
  if (!g_strv_equal((const char *const *)samples->header->columns,
                    (const char *const *)self->table->header->columns))
    return pt_fail(error, PT_ERROR_INPUT, "%s and %s have different columns",
                   self->table->header->source, samples->header->source);
  if (self->live)
    return stream(self, samples, error);
  if (!pt_table_check_room(self->table, samples->stamps->len, error))
    return FALSE;
  pt_table_append(self->table, samples);
  return TRUE;
}

static PtFrame *understand(PtSeriesWindow *self, GError **error) {
  g_autoptr(PtTable) future =
      self->future ? pt_read_future(self->future, self->table->header, error) : NULL;
  if (self->future && !future)
    return NULL;
  return pt_frame_new(g_steal_pointer(&self->table), future, &self->options, error);
}

/* Every window is checked before the first is forecast, so that a failure comes early. */
static gboolean check_cuts(PtSeriesWindow *self, const PtFrame *frame, GArray *cuts,
                           GError **error) {
  guint kept = 0;
  if (cuts->len == 0)
    return pt_fail(
        error, PT_ERROR_INPUT,
        "no series is longer than the horizon, so none has an outcome; give a shorter one");
  for (guint i = 0; i < cuts->len; i++) {
    g_autoptr(GError) empty = NULL;
    if (pt_frame_check_cut(frame, &g_array_index(cuts, PtCut, i), &empty))
      g_array_index(cuts, PtCut, kept++) = g_array_index(cuts, PtCut, i);
    else if (self->skip_empty)
      pt_post_note(self, "%s; it is left out", empty->message);
    else
      return pt_fail(error, PT_ERROR_INPUT, "%s%s", empty->message,
                     frame->series->len > 1 ? "; --skip-empty forecasts the others" : "");
  }
  g_array_set_size(cuts, kept);
  return kept > 0 || pt_fail(error, PT_ERROR_INPUT, "no series has values to forecast from");
}

static gboolean plan_cuts(PtSeriesWindow *self, const PtFrame *frame, GArray *cuts,
                          GError **error) {
  for (guint s = 0; s < frame->series->len; s++)
    if (self->mode == MODE_LAST)
      pt_plan_rolling(cuts, pt_frame_series(frame, s), &self->rolling);
    else if (!pt_plan_gaps(cuts, frame, pt_frame_series(frame, s), self->options.reach, error))
      return FALSE;
  return self->mode == MODE_GAPS || check_cuts(self, frame, cuts, error);
}

static void note_unknown_futures(PtSeriesWindow *self, const PtFrame *frame) {
  guint short_ones = 0;
  if (pt_frame_column(frame, frame->columns->len - 1)->role != PT_ROLE_KNOWN)
    return;
  for (guint s = 0; s < frame->series->len; s++)
    short_ones +=
        pt_series_steps_known(pt_frame_series(frame, s)) < pt_frame_series(frame, s)->horizon;
  if (short_ones)
    pt_post_note(self, "the known covariates of %u series end before the horizon does", short_ones);
}

static void summarise(PtSeriesWindow *self, const PtFrame *frame, const PtAnnotations *annotations,
                      const GArray *cuts) {
  g_autofree char *task =
      self->mode == MODE_LAST
          ? g_strdup_printf("forecasting %d step%s of", pt_frame_series(frame, 0)->horizon,
                            pt_frame_series(frame, 0)->horizon > 1 ? "s" : "")
      : cuts->len == 0
          ? g_strdup("there are no gaps in")
          : g_strdup_printf("filling %u gap%s in", cuts->len, cuts->len == 1 ? "" : "s");
  g_autofree char *description = pt_frame_describe(frame, task);
  if (annotations->events)
    pt_post_note(self, "%s; using %u of %u events", description,
                 pt_annotations_count_used(annotations, frame, cuts), annotations->events->count);
  else
    pt_post_note(self, "%s", description);
  if (self->mode == MODE_LAST && !self->rolling.outcomes)
    note_unknown_futures(self, frame);
}

static gboolean cut_all(PtSeriesWindow *self, GError **error) {
  g_autoptr(PtFrame) frame = understand(self, error);
  g_autoptr(PtAnnotations) annotations =
      frame ? pt_annotations_load(&self->settings.annotations, frame, error) : NULL;
  g_autoptr(GArray) cuts = g_array_new(FALSE, FALSE, sizeof(PtCut));
  if (!annotations || !pt_check_events_are_read(self, annotations, error) ||
      !pt_annotations_check_ids(annotations, frame, error) || !plan_cuts(self, frame, cuts, error))
    return FALSE;
  summarise(self, frame, annotations, cuts);
  for (guint i = 0; i < cuts->len; i++) {
    PtWindow *window = pt_annotations_cut(annotations, frame, &g_array_index(cuts, PtCut, i));
    if (self->bridge && window->gap && !self->batcher.limits.fills_gaps)
      pt_bridge_withhold(window);
    if (!pt_batcher_add(&self->batcher, window) ||
        (i + 1 == cuts->len && !pt_batcher_flush(&self->batcher)))
      return FALSE;
    if (!self->batcher.windows)
      pt_progress_report(pt_bus_progress(self), "Forecasting", i + 1, cuts->len);
  }
  return TRUE;
}

static gboolean finish(gpointer stage, GError **error) {
  PtSeriesWindow *self = stage;
  if (!self->table)
    return pt_fail(error, PT_ERROR_INPUT, "the input ended before any samples");
  return self->live ? stream(self, NULL, error) && pt_batcher_flush(&self->batcher)
                    : cut_all(self, error);
}

static const PtStageInfo info = {
    .title = "Time series windows",
    .description = "Puts samples on a time grid and cuts the windows to forecast from",
    .flow = PT_FLOW_GATHER,
    .reads = {{"samples", "seriesparse"}},
    .writes = "windows",
    .properties = properties,
    .open = open_window,
    .reset = reset,
    .process = process,
    .finish = finish,
};

PT_DEFINE_STAGE(PtSeriesWindow, pt_series_window, info)
