#include "plugins/series/filemodes.h"

#include "core/series/bridge.h"
#include "core/series/counter.h"
#include "core/series/doubts.h"
#include "core/series/reader.h"
#include "core/series/summary.h"

struct PtFileCutter {
  const PtFileSettings *file;
  const PtSeriesSettings *settings;
  const PtFrameOptions *options;
  PtBatcher *batcher;
  PtTable *table;
};

PtFileCutter *pt_file_cutter_new(const PtHeader *header, const PtFileSettings *file,
                                 const PtSeriesSettings *settings, const PtFrameOptions *options,
                                 PtBatcher *batcher) {
  PtFileCutter *cutter = g_new(PtFileCutter, 1);
  *cutter = (PtFileCutter){file, settings, options, batcher, pt_table_new(header)};
  return cutter;
}

void pt_file_cutter_free(PtFileCutter *cutter) {
  pt_table_unref(cutter->table);
  g_free(cutter);
}

gboolean pt_file_cutter_add(PtFileCutter *cutter, const PtTable *samples, GError **error) {
  if (!pt_table_check_room(cutter->table, samples->stamps->len, error))
    return FALSE;
  pt_table_append(cutter->table, samples);
  return TRUE;
}

static PtFrame *understand(PtFileCutter *cutter, GError **error) {
  g_autoptr(PtTable) future =
      cutter->file->future ? pt_read_future(cutter->file->future, cutter->table->header, error)
                           : NULL;
  if (cutter->file->future && !future)
    return NULL;
  g_autoptr(PtFrame) frame =
      pt_frame_new(g_steal_pointer(&cutter->table), future, cutter->options, error);
  return frame && pt_frame_check_doubts(frame, cutter->options, error) ? g_steal_pointer(&frame)
                                                                       : NULL;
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

static gboolean plan_cuts(PtFileCutter *cutter, const PtFrame *frame, GArray *cuts,
                          GError **error) {
  for (guint s = 0; s < frame->series->len; s++)
    if (!cutter->file->gaps)
      pt_plan_rolling(cuts, pt_frame_series(frame, s), &cutter->file->rolling);
    else if (!pt_plan_gaps(cuts, frame, pt_frame_series(frame, s), cutter->options->reach, error))
      return FALSE;
  return cutter->file->gaps || check_cuts(cutter, frame, cuts, error);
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
