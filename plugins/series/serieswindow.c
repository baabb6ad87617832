/* serieswindow: samples to batches of windows on a time grid.
 *
 *   ... ! seriesparse ! serieswindow target=load known=temperature horizon=2d ! ...
 *   fdsrc ! seriesparse ! serieswindow mode=live outcomes=true ! ...
 *   seriesmqttsrc ! serieswindow mode=live realtime=true stride=1 state=DIR ! ...
 *
 * The model downstream says how much history it reads and how much work makes a good batch. */
#include "plugins/series/filemodes.h"
#include "plugins/series/livemode.h"

enum { MODE_LAST, MODE_GAPS, MODE_LIVE };

typedef struct {
  PtStage parent;
  PtSeriesSettings settings;
  PtFileSettings file;
  PtLiveSettings live;
  char *stride;
  int mode, batch_size;

  PtFrameOptions options;
  PtBatcher batcher;
  PtHeader *header; /* NULL before the first samples */
  PtFileCutter *cutter;
  PtLiveMode *streaming; /* in live mode, instead of the three above */
} PtSeriesWindow;

#define FIELD(name) offsetof(PtSeriesWindow, name)

static const PtProperty properties[] = {
    PT_SERIES_PROPERTIES(PtSeriesWindow, NULL),
    {"mode", PT_CHOICE, FIELD(mode),
     .blurb = "Cut at the end of each series, before each of its gaps, or as samples arrive",
     .choices = "last,gaps,live"},
    PT_FILE_PROPERTIES(PtSeriesWindow),
    PT_LIVE_PROPERTIES(PtSeriesWindow),
    {"stride", PT_STRING, FIELD(stride),
     .blurb = "The distance between origins, in steps or as a duration; by default, the horizon"},
    {"outcomes", PT_BOOLEAN, FIELD(file.rolling.outcomes),
     .blurb = "Stop a horizon before the data does, and give each window what followed it"},
    {"batch-size", PT_INTEGER, FIELD(batch_size), "0",
     "Windows join a batch until it has this many rows; 0 lets the model decide", 0, G_MAXINT,
     NULL},
    {0},
};

static gboolean check_mode(const PtSeriesWindow *self, GError **error) {
  const PtLiveSettings *live = &self->live;
  if (self->mode == MODE_GAPS && self->file.rolling.outcomes)
    return pt_fail(error, PT_ERROR_SETTING, "gaps have no outcomes; drop outcomes or mode=gaps");
  if (self->mode == MODE_LIVE && self->file.future)
    return pt_fail(error, PT_ERROR_SETTING,
                   "mode=live takes no future file; put known covariates in the stream");
  if (self->mode != MODE_LIVE && (live->realtime || live->history || live->state || live->shard))
    return pt_fail(error, PT_ERROR_SETTING, "realtime, history, state and shard need mode=live");
  return TRUE;
}

static gboolean open_window(gpointer stage, GError **error) {
  PtSeriesWindow *self = stage;
  self->file.gaps = self->mode == MODE_GAPS;
  if (!check_mode(self, error) ||
      !pt_series_settings_parse(&self->settings, &self->options, error) ||
      !pt_span_parse(self->stride, "stride", &self->file.rolling.stride, error))
    return FALSE;
  if (self->mode != MODE_LIVE)
    return TRUE;
  PtLiveOptions options = {self->options,
                           self->settings.annotations,
                           self->file.rolling.stride,
                           self->file.rolling.outcomes,
                           self->live.realtime,
                           .max_series = self->live.max_series,
                           .memory = (gsize)self->live.memory << 20};
  if (pt_shard_parse(self->live.shard, &options.shard, error))
    self->streaming = pt_live_mode_new(self, &self->live, &options, self->batch_size, error);
  return self->streaming != NULL;
}

static void close_window(gpointer stage) {
  g_clear_pointer(&((PtSeriesWindow *)stage)->streaming, pt_live_mode_free);
}

static void reset(gpointer stage) {
  PtSeriesWindow *self = stage;
  g_clear_pointer(&self->header, pt_header_unref);
  g_clear_pointer(&self->cutter, pt_file_cutter_free);
  pt_batcher_clear(&self->batcher);
  if (self->streaming)
    pt_live_mode_reset(self->streaming);
}

static gboolean begin(gpointer stage, GError **error) {
  const PtSeriesWindow *self = stage;
  return !self->streaming || pt_live_mode_begin(self->streaming, error);
}

/* Later tables of one input may have further columns. */
static gboolean take_header(PtSeriesWindow *self, const PtHeader *header, GError **error) {
  for (int i = 0; self->header && i < self->header->n_columns; i++)
    if (i >= header->n_columns || !g_str_equal(header->columns[i], self->header->columns[i]))
      return pt_fail(error, PT_ERROR_INPUT, "%s and %s have different columns",
                     self->header->source, header->source);
  pt_header_unref(self->header);
  self->header = pt_header_ref(header);
  return TRUE;
}

static gboolean process(gpointer stage, GstBuffer *batch, GError **error) {
  PtSeriesWindow *self = stage;
  const PtTable *samples = pt_batch_get(batch, "samples");
  if (self->streaming)
    return pt_live_mode_process(self->streaming, batch, error);
  if (!self->cutter) {
    self->batcher =
        (PtBatcher){self, .limits = pt_ask_batch_limits(self, &self->options, self->batch_size)};
    self->cutter = pt_file_cutter_new(samples->header, &self->file, &self->settings, &self->options,
                                      &self->batcher);
  }
  return take_header(self, samples->header, error) &&
         pt_file_cutter_add(self->cutter, samples, error);
}

static gboolean process_events(gpointer stage, GstBuffer *batch, GError **error) {
  const PtSeriesWindow *self = stage;
  return self->streaming ? pt_live_mode_process_events(self->streaming, batch, error)
                         : pt_fail(error, PT_ERROR_PIPELINE,
                                   "the events pad needs mode=live; give a file as events=FILE");
}

static gboolean finish(gpointer stage, GError **error) {
  PtSeriesWindow *self = stage;
  if (self->streaming)
    return pt_live_mode_finish(self->streaming, error);
  return self->cutter ? pt_file_cutter_finish(self->cutter, error)
                      : pt_fail(error, PT_ERROR_INPUT, "the input ended before any samples");
}

static gboolean answer(gpointer stage, GstStructure *question) {
  const PtSeriesWindow *self = stage;
  if (gst_structure_has_name(question, PT_PROMPT_QUESTION))
    return self->mode == MODE_LIVE;
  return self->streaming && pt_live_mode_answer(self->streaming, question);
}

static const PtStageInfo info = {
    .title = "Time series windows",
    .description = "Puts samples on a time grid and cuts the windows to forecast from",
    .flow = PT_FLOW_GATHER,
    .reads = {{"samples", "seriesparse"}},
    .writes = "windows",
    .properties = properties,
    .open = open_window,
    .close = close_window,
    .reset = reset,
    .begin = begin,
    .process = process,
    .finish = finish,
    .answer = answer,
    .side_pad = "events",
    .process_side = process_events,
};

PT_DEFINE_STAGE(PtSeriesWindow, pt_series_window, info)
