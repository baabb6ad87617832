#include "core/series/pace.h"

#include "core/order.h"

#include <math.h>

/* A series this full has a step of its own. */
#define CONVINCING_FILL 0.8

/* The share of rows that follow the last by one step: in a series that fits a grid and has long
 * outages, and in one that fits none because of a restart, a drift or a stray row. */
#define MOSTLY_STEADY 0.75
#define STEADY 0.9

/* The rows at each end of a series that show whether its rate has changed. */
#define ERA_ROWS 64

#define AT(i) g_array_index(times, PtTime, i)

void pt_times_make_distinct(GArray *times) {
  guint kept = 0, sorted = 1;
  while (sorted < times->len && AT(sorted - 1).time <= AT(sorted).time)
    sorted++;
  if (sorted < times->len)
    g_array_sort(times, pt_compare_times);
  for (guint i = 0; i < times->len; i++)
    if (kept == 0 || AT(i).time != AT(kept - 1).time)
      AT(kept++) = AT(i);
  g_array_set_size(times, kept);
}

static double fill(const PtGrid *grid, const GArray *times) {
  gint64 span = pt_grid_cell(grid, pt_times_last(times)) - pt_grid_cell(grid, AT(0));
  return times->len / (double)MAX(span, 1);
}

static gboolean follows_by(const GArray *times, guint i, PtStep step) {
  double length = step.unit == PT_UNIT_BUSINESS_DAYS ? PT_DAY : pt_step_length(step);
  return fabs((double)(AT(i).time - AT(i - 1).time) - length) <= 0.1 * length;
}

static double steadiness(const GArray *times, PtStep step) {
  guint steady = 0;
  for (guint i = 1; i < times->len; i++)
    steady += follows_by(times, i, step);
  return (double)steady / (times->len - 1);
}

gboolean pt_pace_fit(PtGrid *grid, const GArray *times, PtStep usual) {
  gboolean found = pt_grid_infer(grid, &AT(0), times->len);
  PtGrid shared;
  if ((found && times->len >= PT_TELLING_ROWS && fill(grid, times) > CONVINCING_FILL) ||
      !usual.count || !pt_grid_fit(&shared, usual, &AT(0), times->len))
    return found;
  *grid = shared;
  return TRUE;
}

static GArray *sorted_distances(const GArray *times) {
  GArray *distances = g_array_sized_new(FALSE, FALSE, sizeof(double), times->len);
  for (guint i = 1; i < times->len; i++)
    g_array_append_vals(distances, &(double){(double)(AT(i).time - AT(i - 1).time)}, 1);
  g_array_sort(distances, pt_compare_doubles);
  return distances;
}

/* The mean of the distances near the median, to four digits, or to whole seconds if it is that near
 * them. */
static PtStep measured_step(const GArray *distances, double median) {
  double mean = 0;
  for (guint i = 0, count = 0; i < distances->len; i++)
    if (fabs(g_array_index(distances, double, i) - median) <= 0.1 * median)
      mean += (g_array_index(distances, double, i) - mean) / ++count;
  gboolean whole = fabs(remainder(mean, PT_SECOND)) < 0.002 * mean;
  double unit = whole ? PT_SECOND : pow(10, MAX(floor(log10(mean)) - 3, 0));
  return (PtStep){PT_UNIT_MICROSECONDS, llround(round(mean / unit) * unit)};
}

/* The grid goes through the last row that kept the pace. */
static gboolean fit_steady(PtGrid *grid, const GArray *times, const GArray *distances) {
  double median = g_array_index(distances, double, (distances->len - 1) / 2);
  PtStep step = pt_step_nearest(median);
  if (step.unit != PT_UNIT_MONTHS && fabs(median / pt_step_length(step) - 1) > 0.02)
    step = measured_step(distances, median);
  if (steadiness(times, step) < STEADY)
    return FALSE;
  guint last = times->len - 1;
  while (!follows_by(times, last, step))
    last--;
  return pt_grid_fit(grid, step, &AT(last - 1), 2);
}

/* A rare outage counts for no more than a few of the usual pauses. */
static PtStep average_step(const GArray *distances, PtNotation notation) {
  double most = 10 * g_array_index(distances, double, (distances->len - 1) * 9 / 10), mean = 0;
  for (guint i = 0; i < distances->len; i++)
    mean += MIN(g_array_index(distances, double, i), most) / distances->len;
  return notation == PT_NOTATION_NUMBER
             ? (PtStep){PT_UNIT_MICROSECONDS, llround(pow(10, round(log10(mean))))}
             : pt_step_nearest(mean);
}

/* Whether the cells without a row are few enough, or usual enough, to be gaps in a regular series.
 */
static gboolean is_believable(const PtGrid *grid, const GArray *times, PtStep usual) {
  gboolean shared = pt_step_equal(grid->step, usual) &&
                    (times->len < PT_TELLING_ROWS || pt_step_length(usual) >= PT_DAY);
  return shared || fill(grid, times) >= PT_LEAST_FILL ||
         steadiness(times, grid->step) >= MOSTLY_STEADY;
}

/* Whether the times from `first` on, ERA_ROWS of them, nearly fill a grid. */
static gboolean fit_era(PtGrid *grid, const GArray *times, guint first) {
  return pt_grid_infer(grid, &AT(first), ERA_ROWS) &&
         ERA_ROWS > CONVINCING_FILL * (double)(pt_grid_cell(grid, AT(first + ERA_ROWS - 1)) -
                                               pt_grid_cell(grid, AT(first)));
}

/* A logger that was set to another rate goes on at that one. */
static gboolean fit_new_rate(PtGrid *grid, const GArray *times) {
  PtGrid old;
  return times->len >= 2 * ERA_ROWS && fit_era(&old, times, 0) &&
         fit_era(grid, times, times->len - ERA_ROWS) &&
         fabs(log(pt_step_length(old.step) / pt_step_length(grid->step))) > 0.4;
}

/* Dates may never be a day apart and still be daily, as those of a market on two days a week are.
 */
static gboolean fit_days(PtGrid *grid, const GArray *times, gboolean gappy) {
  return AT(0).notation == PT_NOTATION_DATE &&
         pt_grid_fit(grid, (PtStep){PT_UNIT_MICROSECONDS, PT_DAY}, &AT(0), times->len) &&
         (gappy || fill(grid, times) >= PT_LEAST_FILL);
}

PtPace pt_pace_find(const GArray *times, const PtPace *usual, gboolean gappy) {
  if (usual && usual->irregular && times->len < PT_TELLING_ROWS)
    return (PtPace){pt_grid_bins(usual->grid.step, pt_times_last(times)), TRUE};
  PtStep shared = usual && !usual->irregular ? usual->grid.step : (PtStep){0};
  PtGrid grid;
  if (fit_new_rate(&grid, times) ||
      (pt_pace_fit(&grid, times, shared) && (gappy || is_believable(&grid, times, shared))))
    return (PtPace){grid, FALSE};
  if (times->len == 1)
    return (PtPace){0};
  g_autoptr(GArray) distances = sorted_distances(times);
  if (fit_steady(&grid, times, distances) || fit_days(&grid, times, gappy))
    return (PtPace){grid, FALSE};
  return (PtPace){pt_grid_bins(average_step(distances, AT(0).notation), pt_times_last(times)),
                  TRUE};
}
