#include "core/series/cells.h"

#include <math.h>

#define CELL(i) g_array_index(samples, PtSample, i).cell

PtFoldRule pt_column_rule(const PtColumn *column, PtFoldRule asked, gboolean irregular,
                          gboolean binned, gboolean counter) {
  if (column->role != PT_ROLE_TARGET) {
    asked.aggregate = column->categories                    ? PT_AGGREGATE_LAST
                      : asked.aggregate == PT_AGGREGATE_SUM ? PT_AGGREGATE_MEAN
                                                            : asked.aggregate;
    asked.gaps = asked.gaps == PT_GAPS_ZERO ? PT_GAPS_MISSING : asked.gaps;
  }
  return pt_fold_rule(asked, irregular, binned, counter);
}

PtColumnTrack pt_column_track(const PtFrame *frame, const PtSeries *series, guint column,
                              gboolean counter) {
  const PtColumn *chosen = pt_frame_column(frame, column);
  return (PtColumnTrack){
      frame, series, chosen,
      pt_column_rule(chosen, frame->fold, series->irregular, series->grid.binned, counter)};
}

/* Unless the last one holds, a row without a category has the category "missing". */
static double reading(const PtColumnTrack *track, const GArray *samples, guint i) {
  double value = pt_sample_value(track->frame, samples, i, track->column);
  return isnan(value) && track->column->categories && track->rule.gaps != PT_GAPS_HOLD
             ? track->column->categories - 1
             : value;
}

static gint64 instant(const PtColumnTrack *track, const GArray *samples, guint i) {
  return pt_grid_instant(&track->series->grid, pt_sample_stamp(track->frame, samples, i)->time);
}

/* The reading that still holds when sample `i` comes, or NaN. */
static double held_before(const PtColumnTrack *track, const GArray *samples, guint i) {
  while (track->rule.gaps == PT_GAPS_HOLD && i-- > 0) {
    double value = reading(track, samples, i);
    if (!isnan(value) || pt_cell_is_unavailable(value))
      return isnan(value) ? NAN : value;
  }
  return NAN;
}

void pt_column_track_fill(const PtColumnTrack *track, const GArray *samples, gint64 first,
                          int count, double *values) {
  if (samples->len == 0)
    return;
  const PtGrid *grid = &track->series->grid;
  gboolean timed = track->rule.over_time;
  gint64 cell = MAX(first, CELL(0)), start = timed ? pt_grid_time(grid, cell).time : 0;
  guint i = pt_samples_through(samples, cell - 1);
  PtFold fold = pt_fold_new(track->rule);
  fold.held = held_before(track, samples, i);
  for (; cell < first + count && i < samples->len; cell++) {
    pt_fold_open(&fold, start);
    for (; i < samples->len && CELL(i) == cell; i++)
      pt_fold_add(&fold, timed ? instant(track, samples, i) : 0, reading(track, samples, i));
    if (timed)
      start = i < samples->len ? pt_grid_time(grid, cell + 1).time : instant(track, samples, i - 1);
    double value = pt_fold_close(&fold, start);
    if (!isnan(value))
      values[cell - first] = value;
  }
}

gboolean pt_frame_has_values(const PtFrame *frame, const PtSeries *series, guint column,
                             gint64 first, gint64 last) {
  const GArray *samples = series->history;
  PtColumnTrack track = pt_column_track(frame, series, column, FALSE);
  guint start = pt_samples_through(samples, first - 1), end = pt_samples_through(samples, last);
  for (guint i = start; i < end; i++)
    if (!isnan(pt_sample_value(frame, samples, i, track.column)))
      return TRUE;
  double filled = NAN;
  if (track.rule.gaps != PT_GAPS_MISSING && first <= last)
    pt_column_track_fill(&track, samples, first, 1, &filled);
  return !isnan(filled);
}
