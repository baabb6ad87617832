#include "core/series/index.h"

#include <math.h>

static gint64 *wind_clock(const PtFrame *frame, const PtSeries *series) {
  gint64 *clock = g_new(gint64, series->history->len), latest = G_MININT64;
  for (guint i = 0; i < series->history->len; i++)
    clock[i] = latest = MAX(latest, pt_sample_time(frame, series, i));
  return clock;
}

static gint64 find_negative(const PtFrame *frame, const PtSeries *series, const PtColumn *column,
                            const GByteArray *earlier) {
  if (earlier && (guint)column->index < earlier->len && earlier->data[column->index])
    return G_MININT64;
  for (guint i = 0; i < series->history->len; i++)
    if (pt_sample_value(frame, series->history, i, column) < 0)
      return g_array_index(series->history, PtSample, i).cell;
  return G_MAXINT64;
}

static gint64 *find_debuts(const PtFrame *frame, const PtColumn *column) {
  gint64 *debuts = g_new0(gint64, column->categories + 1);
  for (int i = 0; i <= column->categories; i++)
    debuts[i] = G_MAXINT64;
  for (guint s = 0; s < frame->series->len; s++) {
    const PtSeries *series = pt_frame_series(frame, s);
    for (guint i = 0; i < series->history->len; i++) {
      double category = pt_sample_value(frame, series->history, i, column);
      if (!isnan(category))
        debuts[(int)category] = MIN(debuts[(int)category], pt_sample_time(frame, series, i));
    }
  }
  return debuts;
}

void pt_index_frame(PtFrame *frame, const PtFrameOptions *options) {
  for (guint s = 0; s < frame->series->len; s++) {
    PtSeries *series = pt_frame_series(frame, s);
    series->clock = frame->by_rows ? wind_clock(frame, series) : NULL;
    series->first_negative = g_new(gint64, frame->n_targets);
    for (int i = 0; i < frame->n_targets; i++)
      series->first_negative[i] = find_negative(frame, series, pt_frame_column(frame, i),
                                                pt_find_forgotten(options, series->id)->negative);
  }
  frame->debuts = g_ptr_array_new_with_free_func(g_free);
  for (guint i = 0; i < frame->columns->len; i++) {
    const PtColumn *column = pt_frame_column(frame, i);
    g_ptr_array_add(frame->debuts, column->categories ? find_debuts(frame, column) : NULL);
  }
}
