#include "core/series/placement.h"

/* A series this long, and this full, has a step of its own; others try the longest one's first. */
#define CONVINCING_ROWS 8
#define CONVINCING_FILL 0.8

static PtStamp *stamp_of(const PtFrame *frame, const GArray *samples, guint i) {
  return pt_table_stamp(frame->table, g_array_index(samples, PtSample, i).row);
}

static int by_cell(gconstpointer a, gconstpointer b) {
  gint64 left = ((const PtSample *)a)->cell, right = ((const PtSample *)b)->cell;
  return (left > right) - (left < right);
}

static void sort_samples(GArray *samples) {
  const PtSample *all = (const PtSample *)samples->data;
  for (guint i = 1; i < samples->len; i++)
    if (all[i].cell < all[i - 1].cell) {
      g_array_sort(samples, by_cell);
      return;
    }
}

static GArray *sorted_by_time(const PtFrame *frame, const GArray *samples) {
  GArray *sorted = g_array_copy((GArray *)samples);
  for (guint i = 0; i < sorted->len; i++)
    g_array_index(sorted, PtSample, i).cell = stamp_of(frame, sorted, i)->time.time;
  sort_samples(sorted);
  return sorted;
}

static PtTime *times_of(const PtFrame *frame, const GArray *samples) {
  PtTime *times = g_new0(PtTime, samples->len);
  for (guint i = 0; i < samples->len; i++)
    times[i] = stamp_of(frame, samples, i)->time;
  return times;
}

static PtStep usual_step(const PtFrame *frame) {
  const PtSeries *longest = pt_frame_series(frame, 0);
  for (guint i = 1; i < frame->series->len; i++)
    if (pt_frame_series(frame, i)->history->len > longest->history->len)
      longest = pt_frame_series(frame, i);
  g_autoptr(GArray) sorted = sorted_by_time(frame, longest->history);
  g_autofree PtTime *times = times_of(frame, sorted);
  PtGrid grid;
  pt_grid_infer(&grid, times, sorted->len);
  return grid.step;
}

static gboolean infer_grid(PtGrid *grid, PtStep usual, const PtTime *times, guint count) {
  gboolean found = pt_grid_infer(grid, times, count);
  if (found && count >= CONVINCING_ROWS &&
      count > CONVINCING_FILL *
                  (double)(pt_grid_cell(grid, times[count - 1]) - pt_grid_cell(grid, times[0])))
    return TRUE;
  PtGrid shared;
  if (!usual.count || !pt_grid_fit(&shared, usual, times, count))
    return found;
  *grid = shared;
  return TRUE;
}

static gboolean explain_no_grid(const PtFrame *frame, const PtSeries *series, GError **error) {
  const char *source = frame->table->header->source;
  for (guint i = 1; i < series->history->len; i++) {
    const PtStamp *a = stamp_of(frame, series->history, i - 1),
                  *b = stamp_of(frame, series->history, i);
    if (a->time.time != b->time.time)
      continue;
    g_autofree char *time = pt_time_to_string(a->time);
    return pt_fail(error, PT_ERROR_INPUT,
                   "%s: lines %u and %u are both at %s; name the column that tells series apart "
                   "with --id, or give --freq to average such rows",
                   source, a->line, b->line, time);
  }
  g_autofree char *which =
      *series->id ? g_strdup_printf("\"%s\" in %s", series->id, source) : g_strdup(source);
  if (series->history->len == 1)
    return pt_fail(error, PT_ERROR_INPUT, "%s has one row, which shows no step; give --freq",
                   which);
  return pt_fail(error, PT_ERROR_INPUT,
                 "the times of %s are irregular; give --freq, such as 1h, to average the rows of "
                 "each step, or --freq rows",
                 which);
}

static gboolean is_too_fine(PtStep step, const PtFrameOptions *options) {
  return (options->horizon.duration.count &&
          pt_span_steps(options->horizon, step, 0) > options->reach) ||
         (options->context.duration.count &&
          pt_span_steps(options->context, step, 0) > options->max_context);
}

static void assign_cells(const PtFrame *frame, const PtGrid *grid, GArray *samples) {
  for (guint i = 0; i < samples->len; i++)
    g_array_index(samples, PtSample, i).cell =
        pt_grid_cell(grid, stamp_of(frame, samples, i)->time);
  sort_samples(samples);
}

static gboolean place_by_time(const PtFrame *frame, PtSeries *series, PtStep usual,
                              const PtFrameOptions *options, GError **error) {
  g_autoptr(GArray) unsorted = series->history;
  series->history = sorted_by_time(frame, unsorted);
  guint count = series->history->len;
  g_autofree PtTime *times = times_of(frame, series->history);
  if (options->grid.step.count) {
    series->grid = options->grid;
  } else if (options->step.count) {
    if (!pt_grid_fit(&series->grid, options->step, times, count))
      series->grid = pt_grid_bins(options->step, times[count - 1]);
  } else if (!infer_grid(&series->grid, usual, times, count)) {
    return explain_no_grid(frame, series, error);
  } else {
    for (PtStep next; is_too_fine(series->grid.step, options) &&
                      (next = pt_step_coarser(series->grid.step)).count;)
      series->grid = pt_grid_bins(next, times[count - 1]);
  }
  assign_cells(frame, &series->grid, series->history);
  assign_cells(frame, &series->grid, series->ahead);
  return TRUE;
}

/* The times only label the output here, so the likeliest step will do. */
static void place_by_rows(const PtFrame *frame, PtSeries *series, PtStep usual) {
  guint count = series->history->len;
  g_autoptr(GArray) sorted = sorted_by_time(frame, series->history);
  g_autofree PtTime *times = times_of(frame, sorted);
  infer_grid(&series->grid, usual, times, count);
  if (!series->grid.step.count)
    series->grid.step = usual.count ? usual : (PtStep){PT_UNIT_MICROSECONDS, PT_SECOND};
  series->grid.anchor = times[count - 1];

  /* A future file may cover the history too. */
  guint covered = 0;
  gint64 last = stamp_of(frame, series->history, count - 1)->time.time;
  if (series->ahead->len && stamp_of(frame, series->ahead, 0)->time.time < last)
    while (covered < series->ahead->len &&
           stamp_of(frame, series->ahead, covered)->time.time <= last)
      covered++;
  for (guint i = 0; i < count; i++)
    g_array_index(series->history, PtSample, i).cell = i;
  for (guint i = 0; i < series->ahead->len; i++)
    g_array_index(series->ahead, PtSample, i).cell = (gint64)count + i - covered;
}

gboolean pt_place_series(PtFrame *frame, const PtFrameOptions *options, GError **error) {
  PtStep usual = options->step.count ? options->step : usual_step(frame);
  for (guint i = 0; i < frame->series->len; i++) {
    if (frame->by_rows)
      place_by_rows(frame, pt_frame_series(frame, i), usual);
    else if (!place_by_time(frame, pt_frame_series(frame, i), usual, options, error))
      return FALSE;
  }
  return TRUE;
}
