#include "core/series/placement.h"

#include <math.h>

/* How far from its cell a row without values may lie, in steps. */
#define STRAY 0.02

#define SAMPLE(samples, i) g_array_index(samples, PtSample, i)

static PtTime time_of(const PtFrame *frame, const GArray *samples, guint i) {
  return pt_sample_stamp(frame, samples, i)->time;
}

/* Gives the samples their cells on `grid`, or their times if that is NULL, and sorts by those. */
static void sort_samples(const PtFrame *frame, GArray *samples, const PtGrid *grid) {
  gboolean sorted = TRUE;
  for (guint i = 0; i < samples->len; i++) {
    PtTime time = time_of(frame, samples, i);
    SAMPLE(samples, i).cell = grid ? pt_grid_cell(grid, time) : time.time;
    sorted = sorted && (i == 0 || SAMPLE(samples, i - 1).cell <= SAMPLE(samples, i).cell);
  }
  if (!sorted)
    g_array_sort(samples, pt_compare_times);
}

static gboolean has_number(const PtFrame *frame, const GArray *samples, guint i) {
  for (guint c = 0; c < frame->columns->len; c++)
    if (!pt_frame_column(frame, c)->categories &&
        !isnan(pt_sample_value(frame, samples, i, pt_frame_column(frame, c))))
      return TRUE;
  return FALSE;
}

static GArray *list_times(const PtFrame *frame, const GArray *samples, gboolean with_numbers) {
  GArray *times = g_array_sized_new(FALSE, FALSE, sizeof(PtTime), samples->len);
  for (guint i = 0; i < samples->len; i++)
    if (!with_numbers || has_number(frame, samples, i))
      g_array_append_val(times, pt_sample_stamp(frame, samples, i)->time);
  return times;
}

static GArray *distinct_times(const PtFrame *frame, const GArray *samples, gboolean with_numbers) {
  GArray *times = list_times(frame, samples, with_numbers);
  pt_times_make_distinct(times);
  return times;
}

static gboolean is_gappy(const PtFrameOptions *options) {
  return options->fold.gaps == PT_GAPS_MISSING || options->fold.gaps == PT_GAPS_ZERO;
}

static gboolean is_too_fine(PtStep step, const PtFrameOptions *options) {
  return (options->horizon.duration.count &&
          pt_span_steps(options->horizon, step, 0) > options->reach) ||
         (options->context.duration.count &&
          pt_span_steps(options->context, step, 0) > options->max_context);
}

PtGrid pt_choose_grid(const GArray *times, const PtPace *usual, const PtFrameOptions *options,
                      PtPace *own) {
  PtStep stated = options->step;
  PtGrid grid;
  gboolean fits = stated.count && pt_grid_fit(&grid, stated, (PtTime *)times->data, times->len);
  if (fits && (is_gappy(options) || times->len < PT_TELLING_ROWS))
    *own = (PtPace){grid, FALSE};
  else
    *own = pt_pace_find(times, usual, is_gappy(options));
  if (!stated.count || (!fits && pt_step_equal(stated, own->grid.step)))
    grid = own->grid;
  else if (!fits || own->irregular)
    grid = pt_grid_bins(stated, pt_times_last(times));
  for (PtStep next; !stated.count && grid.step.count && is_too_fine(grid.step, options) &&
                    (next = pt_step_coarser(grid.step)).count;)
    grid = pt_grid_bins(next, pt_times_last(times));
  grid.zone = grid.anchor.notation == PT_NOTATION_NUMBER ? NULL : options->zone;
  return grid;
}

/* A logger notes such things as a download in rows of their own, between its regular readings. */
static void drop_strays(const PtFrame *frame, GArray *samples) {
  g_autoptr(GArray) all = distinct_times(frame, samples, FALSE);
  g_autoptr(GArray) readings = distinct_times(frame, samples, TRUE);
  if (readings->len == all->len || readings->len < PT_TELLING_ROWS)
    return;
  PtPace with = pt_pace_find(all, NULL, FALSE);
  PtPace without = pt_pace_find(readings, NULL, FALSE);
  double step = pt_step_length(without.grid.step);
  if (without.irregular || (!with.irregular && pt_step_length(with.grid.step) < 0.9 * step))
    return;
  guint kept = 0;
  for (guint i = 0; i < samples->len; i++) {
    PtTime time = time_of(frame, samples, i);
    gint64 off = time.time - pt_grid_time(&without.grid, pt_grid_cell(&without.grid, time)).time;
    if (fabs((double)off) <= STRAY * step || has_number(frame, samples, i))
      SAMPLE(samples, kept++) = SAMPLE(samples, i);
  }
  g_array_set_size(samples, kept);
}

/* Whether the row that `own` expects beside sample `i` would have been in the same cell. */
static gboolean is_cut_short(const PtFrame *frame, const PtSeries *series, const PtGrid *own,
                             guint i, int side) {
  PtTime beside = pt_grid_time(own, pt_grid_cell(own, time_of(frame, series->history, i)) + side);
  return pt_grid_cell(&series->grid, beside) == SAMPLE(series->history, i).cell;
}

/* The sum of part of a step would look like a fall. */
static void drop_partial_sums(const PtFrame *frame, PtSeries *series, const PtGrid *own) {
  GArray *history = series->history;
  if (pt_series_first(series) < pt_series_last(series) &&
      is_cut_short(frame, series, own, history->len - 1, 1)) {
    g_array_set_size(history, pt_samples_through(history, pt_series_last(series) - 1));
    series->unfinished = TRUE;
  }
  if (pt_series_first(series) < pt_series_last(series) && is_cut_short(frame, series, own, 0, -1))
    g_array_remove_range(history, 0, pt_samples_through(history, pt_series_first(series)));
}

static gboolean place_by_time(const PtFrame *frame, PtSeries *series, const PtPace *usual,
                              const PtFrameOptions *options, GError **error) {
  const PtHeader *header = frame->table->header;
  const PtForgotten *forgotten = pt_find_forgotten(options, series->id);
  PtPace own = {options->grid, FALSE};
  series->grid = options->grid;
  sort_samples(frame, series->history, NULL);
  sort_samples(frame, series->ahead, NULL);
  if (forgotten->bins.step.count) {
    own = forgotten->pace;
    series->grid = pt_grid_bins(forgotten->bins.step,
                                time_of(frame, series->history, series->history->len - 1));
    series->grid.zone = forgotten->bins.zone;
  } else if (!options->grid.step.count) {
    if (!pt_lists_changes(header))
      drop_strays(frame, series->history);
    g_autoptr(GArray) times = distinct_times(frame, series->history, FALSE);
    series->grid = pt_choose_grid(times, usual, options, &own);
  }
  series->irregular = own.irregular || (!options->grid.step.count && pt_lists_changes(header));
  if (!series->grid.step.count)
    return pt_fail(error, PT_ERROR_INPUT,
                   "%s has rows at only one time, which shows no step; give --freq",
                   header->source);
  sort_samples(frame, series->history, &series->grid);
  sort_samples(frame, series->ahead, &series->grid);
  if (options->fold.aggregate == PT_AGGREGATE_SUM && series->grid.binned && !series->irregular)
    drop_partial_sums(frame, series, &own.grid);
  return TRUE;
}

static GArray *sorted_times(const PtFrame *frame, const GArray *samples) {
  g_autoptr(GArray) sorted = g_array_copy((GArray *)samples);
  sort_samples(frame, sorted, NULL);
  return list_times(frame, sorted, FALSE);
}

/* The times only label the output here, so the likeliest step will do. */
static void place_by_rows(const PtFrame *frame, PtSeries *series, PtStep usual, GTimeZone *zone) {
  guint count = series->history->len;
  g_autoptr(GArray) times = sorted_times(frame, series->history);
  pt_pace_fit(&series->grid, times, usual);
  if (!series->grid.step.count)
    series->grid.step = usual.count ? usual : (PtStep){PT_UNIT_MICROSECONDS, PT_SECOND};
  series->grid.anchor = pt_times_last(times);
  series->grid.zone = series->grid.anchor.notation == PT_NOTATION_NUMBER ? NULL : zone;

  /* A future file may cover the history too. */
  guint covered = 0;
  gint64 last = time_of(frame, series->history, count - 1).time;
  if (series->ahead->len && time_of(frame, series->ahead, 0).time < last)
    while (covered < series->ahead->len && time_of(frame, series->ahead, covered).time <= last)
      covered++;
  for (guint i = 0; i < count; i++)
    SAMPLE(series->history, i).cell = i;
  for (guint i = 0; i < series->ahead->len; i++)
    SAMPLE(series->ahead, i).cell = (gint64)count + i - covered;
}

/* The pace of the longest series, which others may share. */
static PtPace usual_pace(const PtFrame *frame, const PtFrameOptions *options) {
  const PtSeries *longest = pt_frame_series(frame, 0);
  for (guint i = 1; i < frame->series->len; i++)
    if (pt_frame_series(frame, i)->history->len > longest->history->len)
      longest = pt_frame_series(frame, i);
  g_autoptr(GArray) times = sorted_times(frame, longest->history);
  PtPace pace = {0};
  if (frame->by_rows) {
    pt_pace_fit(&pace.grid, times, (PtStep){0});
    return pace;
  }
  pt_times_make_distinct(times);
  return pt_pace_find(times, NULL, is_gappy(options));
}

gboolean pt_place_series(PtFrame *frame, const PtFrameOptions *options, GError **error) {
  PtPace usual = {0};
  if (frame->by_rows && options->step.count)
    usual.grid.step = options->step;
  else if (frame->by_rows || (frame->series->len > 1 && !options->grid.step.count))
    usual = usual_pace(frame, options);
  for (guint i = 0; i < frame->series->len; i++) {
    PtSeries *series = pt_frame_series(frame, i);
    if (frame->by_rows)
      place_by_rows(frame, series, usual.grid.step, options->zone);
    else if (!place_by_time(frame, series, &usual, options, error))
      return FALSE;
  }
  return TRUE;
}
