/* serieswindow: samples to batches of windows on a time grid, once the input has ended.
 *
 *   ... ! seriesparse ! serieswindow target=load known=temperature horizon=2d ! pythiaforecast !
 * ...
 *
 * The model downstream says how much history it reads and how much work makes a good batch. */
#include "core/series/frame.h"
#include "core/series/reader.h"
#include "plugins/base/stage.h"

typedef struct {
  PtStage parent;
  char *target, *covariates, *known, *future, *horizon, *context, *frequency, *stride;
  int windows, batch_size;
  gboolean skip_empty;

  PtFrameOptions options;
  PtSpan stride_span;
  PtTable *table;
} PtSeriesWindow;

#define FIELD(name) offsetof(PtSeriesWindow, name)

static const PtProperty properties[] = {
    {"target", PT_STRING, FIELD(target),
     .blurb = "The columns to forecast, as a,b; by default, every measured column"},
    {"covariates", PT_STRING, FIELD(covariates),
     .blurb = "The columns whose past informs the forecast, or none; by default, the rest"},
    {"known", PT_STRING, FIELD(known),
     .blurb =
         "The covariates that are known ahead; trailing rows without targets are their future"},
    {"future", PT_STRING, FIELD(future), .blurb = "A CSV file with the future of known covariates"},
    {"horizon", PT_STRING, FIELD(horizon),
     .blurb = "How far to forecast, in steps or as a duration such as 2d; by default, one season"},
    {"context", PT_STRING, FIELD(context),
     .blurb = "How much history to use, in steps or as a duration; by default, up to 2880 steps"},
    {"freq", PT_STRING, FIELD(frequency),
     .blurb = "The step, such as 15min, 1d or 1mo, or rows to ignore times; by default, inferred"},
    {"windows", PT_INTEGER, FIELD(windows), "1",
     "How many origins each series is forecast from, ending with its last step", 1, G_MAXINT, NULL},
    {"stride", PT_STRING, FIELD(stride),
     .blurb = "The distance between origins, in steps or as a duration; by default, the horizon"},
    {"batch-size", PT_INTEGER, FIELD(batch_size), "0",
     "Windows join a batch until it has this many rows; 0 lets the model decide", 0, G_MAXINT,
     NULL},
    {"skip-empty", PT_BOOLEAN, FIELD(skip_empty),
     .blurb = "Leave out a series that has a target without values, instead of failing"},
    {0},
};

typedef struct {
  int context, reach, patch, tokens, rows;
} Limits;

typedef struct {
  const PtSeries *series;
  gint64 origin;
} Cut;

static gboolean open_window(gpointer stage, GError **error) {
  PtSeriesWindow *self = stage;
  self->options.columns = (PtColumnOptions){self->target, self->covariates, self->known};
  return pt_frame_options_set_frequency(&self->options, self->frequency, error) &&
         pt_span_parse(self->horizon, "horizon", &self->options.horizon, error) &&
         pt_span_parse(self->context, "context", &self->options.context, error) &&
         pt_span_parse(self->stride, "stride", &self->stride_span, error);
}

static void reset(gpointer stage) {
  PtSeriesWindow *self = stage;
  g_clear_pointer(&self->table, pt_table_unref);
}

static gboolean process(gpointer stage, GstBuffer *batch, GError **error) {
  PtSeriesWindow *self = stage;
  const PtTable *samples = pt_batch_get(batch, "samples");
  if (!self->table)
    self->table = pt_table_new(samples->header);
  if (!g_strv_equal((const char *const *)samples->header->columns,
                    (const char *const *)self->table->header->columns))
    return pt_fail(error, PT_ERROR_INPUT, "%s and %s have different columns",
                   self->table->header->source, samples->header->source);
  pt_table_append(self->table, samples);
  return TRUE;
}

static Limits ask_limits(PtSeriesWindow *self) {
  Limits limits = {.context = 32768, .reach = 1024, .patch = 1, .tokens = G_MAXINT, .rows = 256};
  g_autoptr(GstStructure) question = gst_structure_new_empty(PT_LIMITS_QUESTION);
  pt_stage_ask(self, &question);
  gst_structure_get_int(question, "context", &limits.context);
  gst_structure_get_int(question, "reach", &limits.reach);
  gst_structure_get_int(question, "patch", &limits.patch);
  gst_structure_get_int(question, "rows", &limits.rows);
  if (self->batch_size)
    limits.rows = self->batch_size;
  else if (gst_structure_get_int(question, "tokens", &limits.tokens))
    limits.rows = G_MAXINT;
  return limits;
}

static PtFrame *understand(PtSeriesWindow *self, Limits limits, GError **error) {
  if (!self->table)
    return pt_fail_null(error, PT_ERROR_INPUT, "the input ended before any samples");
  const PtHeader *header = self->table->header;
  g_autofree char *ids = g_strjoinv(",", header->id_columns);
  PtLayoutOptions layout = {self->future, header->time_column, *ids ? ids : "none", TRUE};
  g_autoptr(PtTable) future = self->future ? pt_read_table(&layout, error) : NULL;
  if (self->future && !future)
    return NULL;
  self->options.max_context = limits.context;
  self->options.reach = limits.reach;
  return pt_frame_new(g_steal_pointer(&self->table), future, &self->options, error);
}

/* Every window is checked before the first is forecast, so that a failure comes early. */
static GArray *plan_cuts(PtSeriesWindow *self, const PtFrame *frame, GError **error) {
  g_autoptr(GArray) cuts = g_array_new(FALSE, FALSE, sizeof(Cut));
  g_autoptr(GError) empty = NULL;
  for (guint s = 0; s < frame->series->len; s++) {
    const PtSeries *series = pt_frame_series(frame, s);
    gint64 stride = pt_span_steps(self->stride_span, series->grid.step, series->horizon);
    gint64 room = (pt_series_last(series) - pt_series_first(series)) / stride;
    for (gint64 back = MIN(self->windows - 1, room); back >= 0; back--) {
      Cut cut = {series, pt_series_last(series) - back * stride};
      g_clear_error(&empty);
      if (pt_frame_check_cut(frame, series, cut.origin, series->context, &empty))
        g_array_append_val(cuts, cut);
      else if (self->skip_empty)
        pt_post_note(self, "%s; it is left out", empty->message);
      else
        return pt_fail_null(error, PT_ERROR_INPUT, "%s%s", empty->message,
                            frame->series->len > 1 ? "; --skip-empty forecasts the others" : "");
    }
  }
  if (cuts->len == 0)
    return pt_fail_null(error, PT_ERROR_INPUT, "no series has values to forecast from");
  return g_steal_pointer(&cuts);
}

static void note_unknown_futures(PtSeriesWindow *self, const PtFrame *frame) {
  guint short_ones = 0;
  if (g_array_index(frame->columns, PtColumn, frame->columns->len - 1).role != PT_ROLE_KNOWN)
    return;
  for (guint s = 0; s < frame->series->len; s++)
    short_ones +=
        pt_series_steps_known(pt_frame_series(frame, s)) < pt_frame_series(frame, s)->horizon;
  if (short_ones)
    pt_post_note(self, "the known covariates of %u series end before the horizon does", short_ones);
}

static gboolean push_windows(PtSeriesWindow *self, const PtFrame *frame, const GArray *cuts,
                             Limits limits) {
  for (guint next = 0; next < cuts->len;) {
    g_autoptr(GPtrArray) windows = pt_windows_new();
    for (gint64 rows = 0, tokens = 0;
         next < cuts->len && rows < limits.rows && tokens < limits.tokens;) {
      Cut cut = g_array_index(cuts, Cut, next++);
      PtWindow *window =
          pt_frame_cut(frame, cut.series, cut.origin, cut.series->context, cut.series->horizon);
      g_ptr_array_add(windows, window);
      rows += window->n_rows;
      tokens += (gint64)window->n_rows * ((window->length + window->horizon) / limits.patch + 1);
    }
    GstBuffer *batch = pt_batch_new();
    pt_batch_set(batch, "windows", G_TYPE_PTR_ARRAY, windows);
    if (!pt_stage_push(self, batch))
      return FALSE;
    pt_progress_report(pt_bus_progress(self), "Forecasting", next, cuts->len);
  }
  return TRUE;
}

static gboolean finish(gpointer self, GError **error) {
  Limits limits = ask_limits(self);
  g_autoptr(PtFrame) frame = understand(self, limits, error);
  g_autoptr(GArray) cuts = frame ? plan_cuts(self, frame, error) : NULL;
  if (!cuts)
    return FALSE;
  g_autofree char *description = pt_frame_describe(frame);
  pt_post_note(self, "%s", description);
  note_unknown_futures(self, frame);
  return push_windows(self, frame, cuts, limits);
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
