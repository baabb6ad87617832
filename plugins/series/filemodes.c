#include "plugins/series/filemodes.h"

#include "core/series/backlog.h"
#include "core/series/bridge.h"
#include "core/series/counter.h"
#include "core/series/doubts.h"
#include "core/series/reader.h"
#include "core/series/summary.h"

#include <math.h>

/* Of one window, and of all the gaps. */
#define MAX_CELLS 10000000

/* Of a series, at a stated step. */
#define MAX_SPAN G_GINT64_CONSTANT(10000000000)

struct PtFileCutter {
  const PtFileSettings *file;
  const PtSeriesSettings *settings;
  const PtFrameOptions *options;
  PtBatcher *batcher;
  PtBacklog *backlog;
  GPtrArray *choices; /* GArray: the columns of the cuts that lack a target */
  gboolean warned;    /* of a covariate that only changes in the horizon */
};

PtFileCutter *pt_file_cutter_new(const PtHeader *header, const PtFileSettings *file,
                                 const PtSeriesSettings *settings, const PtFrameOptions *options,
                                 PtBatcher *batcher) {
  PtFileCutter *cutter = g_new(PtFileCutter, 1);
  *cutter =
      (PtFileCutter){file,
                     settings,
                     options,
                     batcher,
                     .backlog = pt_backlog_new(header, options, file->gaps ? NULL : &file->rolling),
                     .choices = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
  return cutter;
}

void pt_file_cutter_free(PtFileCutter *cutter) {
  pt_backlog_free(cutter->backlog);
  g_ptr_array_unref(cutter->choices);
  g_free(cutter);
}

gboolean pt_file_cutter_add(PtFileCutter *cutter, const PtTable *samples, GError **error) {
  return pt_backlog_add(cutter->backlog, samples, error);
}

static PtFrame *understand(PtFileCutter *cutter, GError **error) {
  g_autoptr(PtTable) future =
      cutter->file->future
          ? pt_read_future(cutter->file->future, pt_backlog_header(cutter->backlog), error)
          : NULL;
  if (cutter->file->future && !future)
    return NULL;
  g_autoptr(PtFrame) frame = pt_backlog_finish(cutter->backlog, future, error);
  return frame && pt_frame_check_doubts(frame, cutter->options, error) ? g_steal_pointer(&frame)
                                                                       : NULL;
}

/* Of the targets that the user did not name, a series may have only some. */
static void choose_targets(PtFileCutter *cutter, const PtFrame *frame, PtCut *cut) {
  if (cutter->options->columns.targets || frame->n_targets == 1)
    return;
  g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(guint));
  for (guint i = 0; i < frame->columns->len; i++)
    if (i >= (guint)frame->n_targets || pt_cut_has_history(frame, cut, i))
      g_array_append_val(columns, i);
  guint absent = frame->columns->len - columns->len;
  if (absent == 0 || absent == (guint)frame->n_targets)
    return;
  cut->columns = columns;
  g_ptr_array_add(cutter->choices, g_steal_pointer(&columns));
}

/* Every window is checked before the first is forecast, so that a failure comes early. */
static gboolean check_cuts(PtFileCutter *cutter, const PtFrame *frame, GArray *cuts,
                           GError **error) {
  guint kept = 0;
  if (cuts->len == 0)
    return pt_fail(
        error, PT_ERROR_INPUT,
        "no series is longer than the horizon, so none has an outcome; give a shorter one");
  for (guint i = 0; i < cuts->len; i++) {
    g_autoptr(GError) empty = NULL;
    choose_targets(cutter, frame, &g_array_index(cuts, PtCut, i));
    if (pt_frame_check_cut(frame, &g_array_index(cuts, PtCut, i), &empty))
      g_array_index(cuts, PtCut, kept++) = g_array_index(cuts, PtCut, i);
    else if (cutter->file->skip_empty)
      pt_post_note(cutter->batcher->stage, "%s; it is left out", empty->message);
    else
      return pt_fail(error, PT_ERROR_INPUT, "%s%s", empty->message,
                     frame->series->len > 1 ? "; --skip-empty forecasts the others" : "");
  }
  g_array_set_size(cuts, kept);
  return kept > 0 || pt_fail(error, PT_ERROR_INPUT, "no series has values to forecast from");
}

static gboolean check_sizes(const PtFrame *frame, const GArray *cuts, GError **error) {
  gint64 missing = 0;
  for (guint i = 0; i < cuts->len; i++) {
    const PtCut *cut = &g_array_index(cuts, PtCut, i);
    int steps = pt_cut_length(cut) + cut->horizon;
    if ((gint64)frame->columns->len * steps > MAX_CELLS)
      return pt_fail(
          error, PT_ERROR_INPUT,
          "%u columns of %d steps are past the limit of %d cells in a window; give fewer "
          "with --target and --covariates, or a shorter --context or --horizon",
          frame->columns->len, steps, MAX_CELLS);
    missing += (gint64)frame->n_targets * cut->gap;
  }
  return missing <= MAX_CELLS || pt_fail(error, PT_ERROR_INPUT,
                                         "the gaps of %s have %" G_GINT64_FORMAT
                                         " cells, past the limit of %d; give a coarser --freq",
                                         frame->table->header->source, missing, MAX_CELLS);
}

static gboolean plan_cuts(PtFileCutter *cutter, const PtFrame *frame, GArray *cuts,
                          GError **error) {
  for (guint s = 0; s < frame->series->len; s++) {
    const PtSeries *series = pt_frame_series(frame, s);
    if (cutter->options->step.count && pt_series_last(series) - pt_series_first(series) >= MAX_SPAN)
      return pt_fail(
          error, PT_ERROR_INPUT,
          "at that step, %s spans more than the limit of 10 billion cells; give a coarser --freq",
          frame->table->header->source);
    if (!(cutter->file->gaps ? pt_plan_gaps(cuts, frame, series, cutter->options->reach, error)
                             : pt_plan_rolling(cuts, series, &cutter->file->rolling, error)))
      return FALSE;
  }
  return check_sizes(frame, cuts, error) &&
         (cutter->file->gaps || check_cuts(cutter, frame, cuts, error));
}

/* The range of a row's values; it is empty, with `least` above `most`, if there are none. */
static void find_range(const double *values, int count, double *least, double *most) {
  *least = INFINITY;
  *most = -INFINITY;
  for (int i = 0; i < count; i++) {
    *least = fmin(*least, values[i]);
    *most = fmax(*most, values[i]);
  }
}

/* A model scales each row by its history, so it takes any change in a constant one as huge. */
static void note_new_covariates(PtFileCutter *cutter, const PtWindow *window) {
  for (int row = window->n_targets; row < window->n_rows && !window->gap && !cutter->warned;
       row++) {
    double least, most, least_ahead, most_ahead;
    find_range(pt_window_history(window, row), window->length, &least, &most);
    find_range(pt_window_future(window, row), window->horizon, &least_ahead, &most_ahead);
    cutter->warned = least == most && (least_ahead < least || most_ahead > most);
    if (cutter->warned)
      pt_post_note(cutter->batcher->stage,
                   "\"%s\" changes in the horizon but never in the history, so the model cannot "
                   "know its effect and may be misled; leave it out, or give a longer history",
                   window->names[row]);
  }
}

static void note_unknown_futures(PtFileCutter *cutter, const PtFrame *frame) {
  guint short_ones = 0;
  if (pt_frame_column(frame, frame->columns->len - 1)->role != PT_ROLE_KNOWN)
    return;
  for (guint s = 0; s < frame->series->len; s++)
    short_ones +=
        pt_series_steps_known(pt_frame_series(frame, s)) < pt_frame_series(frame, s)->horizon;
  if (short_ones)
    pt_post_note(cutter->batcher->stage,
                 "the known covariates of %u series end before the horizon does", short_ones);
}

static void summarise(PtFileCutter *cutter, const PtFrame *frame, const PtAnnotations *annotations,
                      const GArray *cuts) {
  g_autofree char *task =
      !cutter->file->gaps
          ? g_strdup_printf("forecasting %d step%s of", pt_frame_series(frame, 0)->horizon,
                            pt_frame_series(frame, 0)->horizon > 1 ? "s" : "")
      : cuts->len == 0
          ? g_strdup("there are no gaps in")
          : g_strdup_printf("filling %u gap%s in", cuts->len, cuts->len == 1 ? "" : "s");
  g_autofree char *description = pt_frame_describe(frame, task);
  if (annotations->events)
    pt_post_note(cutter->batcher->stage, "%s; using %u of %u events", description,
                 pt_annotations_count_used(annotations, frame, cuts), annotations->events->count);
  else
    pt_post_note(cutter->batcher->stage, "%s", description);
  if (cutter->choices->len)
    pt_post_note(cutter->batcher->stage,
                 "%u window%s no recent values of some targets, which are left out there",
                 cutter->choices->len, cutter->choices->len == 1 ? " has" : "s have");
  if (!cutter->file->gaps && !cutter->file->rolling.outcomes)
    note_unknown_futures(cutter, frame);
}

gboolean pt_file_cutter_finish(PtFileCutter *cutter, GError **error) {
  g_autoptr(PtFrame) frame = understand(cutter, error);
  g_autoptr(PtAnnotations) annotations =
      frame ? pt_annotations_load(&cutter->settings->annotations, frame, error) : NULL;
  g_autoptr(GArray) cuts = g_array_new(FALSE, FALSE, sizeof(PtCut));
  if (!annotations || !pt_check_events_are_read(cutter->batcher->stage, annotations, error) ||
      !pt_annotations_check_ids(annotations, frame, error) ||
      !plan_cuts(cutter, frame, cuts, error))
    return FALSE;
  summarise(cutter, frame, annotations, cuts);
  for (guint i = 0; i < cuts->len; i++) {
    PtWindow *window = pt_annotations_cut(annotations, frame, &g_array_index(cuts, PtCut, i));
    note_new_covariates(cutter, window);
    if (cutter->file->bridge && window->gap &&
        (!cutter->batcher->limits.fills_gaps || pt_window_has_counter(window)))
      pt_bridge_withhold(window);
    if (!pt_batcher_add(cutter->batcher, window) ||
        (i + 1 == cuts->len && !pt_batcher_flush(cutter->batcher)))
      return FALSE;
    if (!cutter->batcher->windows)
      pt_progress_report(pt_bus_progress(cutter->batcher->stage), "Forecasting", i + 1, cuts->len);
  }
  return TRUE;
}
