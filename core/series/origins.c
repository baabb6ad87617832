#include "core/series/origins.h"

#include "core/series/cells.h"

#include <math.h>

#define MAX_WINDOWS 10000000
#define STEPS_AFTER_GAP 128
#define NO_ORIGIN G_MININT64

gboolean pt_plan_rolling(GArray *cuts, const PtSeries *series, const PtRolling *rolling,
                         GError **error) {
  gint64 stride = pt_span_steps(rolling->stride, series->grid.step, series->horizon);
  gint64 last = pt_series_last(series) - (rolling->outcomes ? series->horizon : 0);
  gint64 room = pt_floor_divide(last - pt_series_first(series), stride);
  if (cuts->len + MIN(rolling->windows - 1, room) >= MAX_WINDOWS)
    return pt_fail(error, PT_ERROR_SETTING,
                   "%d windows of each series are past the limit of %d in all; ask for fewer",
                   rolling->windows, MAX_WINDOWS);
  for (gint64 back = MIN(rolling->windows - 1, room); back >= 0; back--) {
    PtCut cut = {
        series,          last - back * stride,         series->context,
        series->horizon, .outcome = rolling->outcomes, .present = back == 0 && !rolling->outcomes};
    g_array_append_val(cuts, cut);
  }
  return TRUE;
}

typedef struct {
  PtFold fold;
  gboolean begun;
} Target;

/* Whether the cell of the samples from `first` to before `end` has every target that has begun, and
 * one has. With no samples, it is about the empty cells before sample `first`. */
static gboolean is_complete(const PtFrame *frame, const PtSeries *series, guint first, guint end,
                            Target *targets) {
  gboolean any = FALSE, all = TRUE;
  gint64 start =
      pt_grid_time(&series->grid, g_array_index(series->history, PtSample, first).cell).time;
  for (int t = 0; t < frame->n_targets; t++) {
    pt_fold_open(&targets[t].fold, start);
    for (guint i = first; i < end; i++)
      pt_fold_add(&targets[t].fold,
                  pt_grid_instant(&series->grid, pt_sample_stamp(frame, series->history, i)->time),
                  pt_sample_value(frame, series->history, i, pt_frame_column(frame, t)));
    gboolean seen = !isnan(pt_fold_close(&targets[t].fold, start));
    targets[t].begun = targets[t].begun || seen;
    any = any || seen;
    all = all && seen == targets[t].begun;
  }
  return any && all;
}

/* The cells after `origin`, up to `last`, if there are any. */
static gboolean add_gap(GArray *cuts, const PtSeries *series, gint64 origin, gint64 last, int reach,
                        GError **error) {
  gint64 gap = origin == NO_ORIGIN ? 0 : last - origin;
  if (gap == 0)
    return TRUE;
  if (gap > PT_MAX_HORIZON) {
    g_autofree char *time = pt_time_to_string(pt_grid_time(&series->grid, origin));
    return pt_fail(error, PT_ERROR_INPUT,
                   "the gap after %s is longer than %d steps; give a coarser --freq", time,
                   PT_MAX_HORIZON);
  }
  gint64 after = MIN(MIN(STEPS_AFTER_GAP, reach - gap), pt_series_last(series) - origin - gap);
  PtCut cut = {series, origin, series->context, (int)(gap + MAX(after, 0)), .gap = (int)gap};
  g_array_append_val(cuts, cut);
  return TRUE;
}

gboolean pt_plan_gaps(GArray *cuts, const PtFrame *frame, const PtSeries *series, int reach,
                      GError **error) {
  const PtSample *samples = (const PtSample *)series->history->data;
  g_autofree Target *targets = g_new0(Target, frame->n_targets);
  for (int t = 0; t < frame->n_targets; t++)
    targets[t].fold = pt_fold_new(pt_column_track(frame, series, t, FALSE).rule);
  gint64 origin = NO_ORIGIN; /* the last complete cell */
  for (guint first = 0, end = 0; first < series->history->len; first = end) {
    gint64 cell = samples[first].cell;
    while (end < series->history->len && samples[end].cell == cell)
      end++;
    if (first > 0 && samples[first - 1].cell < cell - 1 &&
        is_complete(frame, series, first, first, targets)) {
      if (!add_gap(cuts, series, origin, samples[first - 1].cell, reach, error))
        return FALSE;
      origin = cell - 1;
    }
    if (!is_complete(frame, series, first, end, targets))
      continue;
    if (!add_gap(cuts, series, origin, cell - 1, reach, error))
      return FALSE;
    origin = cell;
  }
  return add_gap(cuts, series, origin, pt_series_last(series), reach, error);
}
