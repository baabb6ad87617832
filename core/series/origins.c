#include "core/series/origins.h"

#include <math.h>

#define STEPS_AFTER_GAP 128

void pt_plan_rolling(GArray *cuts, const PtSeries *series, const PtRolling *rolling) {
  gint64 stride = pt_span_steps(rolling->stride, series->grid.step, series->horizon);
  gint64 last = pt_series_last(series) - (rolling->outcomes ? series->horizon : 0);
  gint64 room = pt_floor_divide(last - pt_series_first(series), stride);
  for (gint64 back = MIN(rolling->windows - 1, room); back >= 0; back--) {
    PtCut cut = {
        series,          last - back * stride,         series->context,
        series->horizon, .outcome = rolling->outcomes, .present = back == 0 && !rolling->outcomes};
    g_array_append_val(cuts, cut);
  }
}

/* Whether the samples from `first` to before `end` have every target that has begun, and one has.
 */
static gboolean is_complete(const PtFrame *frame, const PtSeries *series, guint first, guint end,
                            gboolean *begun) {
  gboolean any = FALSE, all = TRUE;
  for (int target = 0; target < frame->n_targets; target++) {
    gboolean seen = FALSE;
    for (guint i = first; i < end && !seen; i++)
      seen = !isnan(pt_sample_value(frame, series->history, i, pt_frame_column(frame, target)));
    begun[target] = begun[target] || seen;
    any = any || seen;
    all = all && seen == begun[target];
  }
  return any && all;
}

static gboolean add_gap(GArray *cuts, const PtSeries *series, gint64 origin, gint64 gap, int reach,
                        GError **error) {
  if (gap > PT_MAX_HORIZON) {
    g_autofree char *time = pt_time_to_string(pt_grid_time(&series->grid, origin));
    return pt_fail(error, PT_ERROR_INPUT,
                   "the gap after %s is longer than %d steps; give a coarser --freq", time,
                   PT_MAX_HORIZON);
  }
  gint64 after = MIN(MIN(STEPS_AFTER_GAP, reach - gap), pt_series_last(series) - origin - gap);
  PtCut cut = {series, origin, series->context, (int)(gap + MAX(after, 0)), .gap = (int)gap};
  if (gap > 0)
    g_array_append_val(cuts, cut);
  return TRUE;
}

gboolean pt_plan_gaps(GArray *cuts, const PtFrame *frame, const PtSeries *series, int reach,
                      GError **error) {
  const PtSample *samples = (const PtSample *)series->history->data;
  g_autofree gboolean *begun = g_new0(gboolean, frame->n_targets);
  gboolean started = FALSE;
  gint64 origin = 0;
  for (guint first = 0, end = 0; first < series->history->len; first = end) {
    gint64 cell = samples[first].cell;
    while (end < series->history->len && samples[end].cell == cell)
      end++;
    if (!is_complete(frame, series, first, end, begun))
      continue;
    if (started && !add_gap(cuts, series, origin, cell - origin - 1, reach, error))
      return FALSE;
    started = TRUE;
    origin = cell;
  }
  return !started || add_gap(cuts, series, origin, pt_series_last(series) - origin, reach, error);
}
