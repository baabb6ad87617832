/* serieswindow: samples to batches of windows on a time grid.
 *
 *   ... ! seriesparse ! serieswindow target=load known=temperature horizon=2d ! ...
 *   fdsrc ! seriesparse ! serieswindow mode=live outcomes=true ! ...
 *
 * The model downstream says how much history it reads and how much work makes a good batch. */
#include "core/series/live.h"
#include "plugins/series/filemodes.h"

enum { MODE_LAST, MODE_GAPS, MODE_LIVE };

typedef struct {
  PtStage parent;
  PtSeriesSettings settings;
  PtFileSettings file;
  char *stride;
  int mode, batch_size;

  PtFrameOptions options;
  PtBatcher batcher;
  PtHeader *header; /* NULL before the first samples */
  PtFileCutter *cutter;
  PtLive *live;
} PtSeriesWindow;

#define FIELD(name) offsetof(PtSeriesWindow, name)

static const PtProperty properties[] = {
    PT_SERIES_PROPERTIES(PtSeriesWindow, NULL),
    {"mode", PT_CHOICE, FIELD(mode),
     .blurb = "Cut at the end of each series, before each of its gaps, or as samples arrive",
     .choices = "last,gaps,live"},
    PT_FILE_PROPERTIES(PtSeriesWindow),
    {"stride", PT_STRING, FIELD(stride),
     .blurb = "The distance between origins, in steps or as a duration; by default, the horizon"},
    {"outcomes", PT_BOOLEAN, FIELD(file.rolling.outcomes),
     .blurb = "Stop a horizon before the data does, and give each window what followed it"},
    {"batch-size", PT_INTEGER, FIELD(batch_size), "0",
     "Windows join a batch until it has this many rows; 0 lets the model decide", 0, G_MAXINT,
     NULL},
    {0},
};

static gboolean open_window(gpointer stage, GError **error) {
  PtSeriesWindow *self = stage;
  if (self->mode == MODE_GAPS && self->file.rolling.outcomes)
    return pt_fail(error, PT_ERROR_SETTING, "gaps have no outcomes; drop outcomes or mode=gaps");
  if (self->mode == MODE_LIVE && self->file.future)
    return pt_fail(error, PT_ERROR_SETTING,
                   "mode=live takes no future file; put known covariates in the stream");
  self->file.gaps = self->mode == MODE_GAPS;
  return pt_series_settings_parse(&self->settings, &self->options, error) &&
         pt_span_parse(self->stride, "stride", &self->file.rolling.stride, error);
}

static void reset(gpointer stage) {
  PtSeriesWindow *self = stage;
  g_clear_pointer(&self->header, pt_header_unref);
  g_clear_pointer(&self->cutter, pt_file_cutter_free);
  g_clear_pointer(&self->live, pt_live_free);
  pt_batcher_clear(&self->batcher);
}

static void start(PtSeriesWindow *self, const PtHeader *header) {
  self->header = pt_header_ref(header);
  self->batcher = (PtBatcher){self, .limits = pt_ask_limits(self, &self->options)};
  if (self->batch_size) {
    self->batcher.limits.rows = self->batch_size;
    self->batcher.limits.tokens = G_MAXINT;
  }
  if (self->mode == MODE_LIVE)
    self->live =
        pt_live_new(&(PtLiveOptions){self->options, self->settings.annotations,
                                     self->file.rolling.stride, self->file.rolling.outcomes});
  else
    self->cutter =
        pt_file_cutter_new(header, &self->file, &self->settings, &self->options, &self->batcher);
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
  if (!self->header)
    start(self, samples->header);
  if (!g_strv_equal((const char *const *)samples->header->columns,
                    (const char *const *)self->header->columns))
    return pt_fail(error, PT_ERROR_INPUT, "%s and %s have different columns", self->header->source,
                   samples->header->source);
  return self->live ? stream(self, samples, error)
                    : pt_file_cutter_add(self->cutter, samples, error);
}

static gboolean finish(gpointer stage, GError **error) {
  PtSeriesWindow *self = stage;
  if (!self->header)
    return pt_fail(error, PT_ERROR_INPUT, "the input ended before any samples");
  return self->live ? stream(self, NULL, error) && pt_batcher_flush(&self->batcher)
                    : pt_file_cutter_finish(self->cutter, error);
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
