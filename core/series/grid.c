#include "core/series/grid.h"

#include <math.h>
#include <stdlib.h>

#define FIRST_MONDAY 4 /* days after the start of 1970 */

/* How far from its cell a jittered time may lie, in steps. */
#define JITTER 0.3

/* A weekend counts as its Friday. */
static gint64 to_business_day(gint64 days) {
  days -= FIRST_MONDAY;
  return pt_floor_divide(days, 7) * 5 + MIN(pt_floor_remainder(days, 7), 4);
}

static gint64 from_business_day(gint64 number) {
  return FIRST_MONDAY + pt_floor_divide(number, 5) * 7 + pt_floor_remainder(number, 5);
}

static gint64 day_of(PtTime time) {
  return pt_floor_divide(pt_time_wall(time), PT_DAY);
}

static gint64 month_of(PtTime time) {
  PtDate date = pt_date_from_days(day_of(time));
  return date.year * 12 + date.month - 1;
}

PtGrid pt_grid_through(PtStep step, PtTime anchor) {
  if (anchor.notation == PT_NOTATION_DATE && step.unit == PT_UNIT_MICROSECONDS &&
      step.count % PT_DAY)
    anchor.notation = PT_NOTATION_LOCAL;
  return (PtGrid){step, anchor, .month_end = pt_date_from_days(day_of(anchor) + 1).day == 1,
                  .by_clock = pt_step_length(step) >= PT_DAY};
}

PtGrid pt_grid_bins(PtStep step, PtTime like) {
  gboolean weeks = step.unit == PT_UNIT_MICROSECONDS && step.count % (7 * PT_DAY) == 0;
  like.time = (weeks ? FIRST_MONDAY * PT_DAY : 0) - like.offset * PT_SECOND;
  PtGrid grid = pt_grid_through(step, like);
  grid.binned = TRUE;
  grid.by_clock = pt_step_length(step) > PT_HOUR;
  return grid;
}

/* How much later `time` is than `earlier`. */
static gint64 distance(const PtGrid *grid, PtTime time, PtTime earlier) {
  return grid->by_clock ? pt_time_wall(time) - pt_time_wall(earlier) : time.time - earlier.time;
}

gint64 pt_grid_cell(const PtGrid *grid, PtTime time) {
  gint64 count = grid->step.count;
  if (grid->zone && grid->by_clock)
    time = pt_zone_show(grid->zone, time);
  if (grid->step.unit == PT_UNIT_MONTHS)
    return pt_floor_divide(month_of(time) - month_of(grid->anchor), count);
  if (grid->step.unit == PT_UNIT_BUSINESS_DAYS)
    return pt_floor_divide(to_business_day(day_of(time)) - to_business_day(day_of(grid->anchor)),
                           count);
  return pt_floor_divide(distance(grid, time, grid->anchor) + (grid->binned ? 0 : count / 2),
                         count);
}

PtTime pt_grid_time(const PtGrid *grid, gint64 cell) {
  PtTime time = grid->anchor;
  gint64 day = day_of(time), moved = cell * grid->step.count;
  if (grid->step.unit == PT_UNIT_MONTHS) {
    gint64 month = month_of(time) + moved;
    PtDate date = {pt_floor_divide(month, 12), (int)pt_floor_remainder(month, 12) + 1, 0};
    int wanted = grid->month_end ? 31 : pt_date_from_days(day).day;
    date.day = MIN(wanted, pt_days_in_month(date.year, date.month));
    moved = (pt_date_to_days(date) - day) * PT_DAY;
  } else if (grid->step.unit == PT_UNIT_BUSINESS_DAYS) {
    moved = (from_business_day(to_business_day(day) + moved) - day) * PT_DAY;
  }
  time.time += moved;
  if (!grid->zone)
    return time;
  if (!grid->by_clock)
    return pt_zone_show(grid->zone, time);
  PtTime local = {pt_time_wall(time), 0, MIN(time.notation, PT_NOTATION_LOCAL)};
  local = pt_zone_localise(grid->zone, local, G_MININT64);
  local.notation = time.notation;
  return local;
}

PtGrid pt_grid_with_offset(PtGrid grid, int offset) {
  grid.anchor.time += grid.by_clock ? (grid.anchor.offset - offset) * PT_SECOND : 0;
  grid.anchor.offset = offset;
  return grid;
}

gint64 pt_grid_instant(const PtGrid *grid, PtTime time) {
  return grid->by_clock && !grid->zone ? pt_time_wall(time) - grid->anchor.offset * PT_SECOND
                                       : time.time;
}

double pt_step_fraction(PtStep step, gint64 from, gint64 to, gint64 time) {
  double width = (double)(to - from);
  if (step.unit == PT_UNIT_MICROSECONDS)
    width = MIN(width, (double)step.count);
  else if (step.unit == PT_UNIT_BUSINESS_DAYS && step.count == 1)
    width = MIN(width, PT_DAY);
  return MIN((double)(time - from) / width, 1);
}

/* A step that is named by the last day of a month began after the step before it. */
static gint64 start_of(const PtGrid *grid, gint64 cell) {
  return grid->step.unit == PT_UNIT_MONTHS && grid->month_end
             ? pt_grid_time(grid, cell - 1).time + PT_DAY
             : pt_grid_time(grid, cell).time;
}

double pt_grid_position(const PtGrid *grid, gint64 time) {
  gint64 cell = pt_grid_cell(grid, (PtTime){time, grid->anchor.offset, grid->anchor.notation});
  cell -= time < start_of(grid, cell);
  cell += time >= start_of(grid, cell + 1);
  return (double)cell +
         pt_step_fraction(grid->step, start_of(grid, cell), start_of(grid, cell + 1), time);
}

static gboolean fits(const PtGrid *grid, const PtTime *times, guint count, double jitter) {
  double allowed = jitter * pt_step_length(grid->step);
  gint64 previous = G_MININT64;
  for (guint i = 0; i < count; i++) {
    gint64 cell = pt_grid_cell(grid, times[i]);
    gint64 off = distance(grid, times[i], pt_grid_time(grid, cell));
    if (cell <= previous || fabs((double)off) > allowed)
      return FALSE;
    previous = cell;
  }
  return TRUE;
}

/* The 28th of February may be the 28th of every month, or the end of each. */
static gboolean fit_through_last(PtGrid *grid, PtStep step, const PtTime *times, guint count,
                                 double jitter) {
  *grid = pt_grid_through(step, times[count - 1]);
  if (fits(grid, times, count, jitter))
    return TRUE;
  grid->month_end = FALSE;
  return step.unit == PT_UNIT_MONTHS && fits(grid, times, count, jitter);
}

/* Jittered times are put on round ones, if they lie around those; the last workdays of months are
 * put on their ends. */
static gboolean fit_loosely(PtGrid *grid, PtStep step, const PtTime *times, guint count) {
  *grid = pt_grid_bins(step, times[count - 1]);
  grid->binned = FALSE;
  if (fits(grid, times, count, JITTER / 2))
    return TRUE;
  *grid = pt_grid_through(step, times[count - 1]);
  grid->month_end = TRUE;
  return (step.unit == PT_UNIT_MONTHS &&
          fits(grid, times, count, 4 * PT_DAY / pt_step_length(step))) ||
         fit_through_last(grid, step, times, count, JITTER);
}

/* Steps of hours may follow the local clock, as shifts do, and days may ignore it. Times that were
 * read from that clock likelier follow it, and midnights of UTC do not. */
static gboolean fit_exactly(PtGrid *grid, PtStep step, const PtTime *times, guint count) {
  if (step.unit != PT_UNIT_MICROSECONDS || step.count <= PT_HOUR)
    return fit_through_last(grid, step, times, count, 0);
  *grid = pt_grid_through(step, times[count - 1]);
  grid->by_clock = grid->anchor.notation <= PT_NOTATION_LOCAL ||
                   (grid->by_clock && (grid->anchor.time % PT_DAY || !grid->anchor.offset));
  if (fits(grid, times, count, 0))
    return TRUE;
  grid->by_clock = !grid->by_clock;
  return fits(grid, times, count, 0);
}

gboolean pt_grid_fit(PtGrid *grid, PtStep step, const PtTime *times, guint count) {
  return fit_exactly(grid, step, times, count) || fit_loosely(grid, step, times, count);
}

/* The smallest and the median of the distances between different times; FALSE if there are none. */
static gboolean measure(const PtTime *times, guint count, gint64 *smallest, gint64 *median) {
  g_autofree gint64 *gaps = g_new(gint64, count);
  guint n = 0;
  for (guint i = 1; i < count; i++) {
    gint64 gap = times[i].time - times[i - 1].time;
    gint64 by_clock = pt_time_wall(times[i]) - pt_time_wall(times[i - 1]);
    if (gap > 0)
      gaps[n++] = by_clock > 0 && by_clock % PT_DAY == 0 ? by_clock : gap;
  }
  if (n == 0)
    return FALSE;
  guint least = 0; /* how many are the smallest; if most are, there is no need to sort */
  *smallest = G_MAXINT64;
  for (guint i = 0; i < n; i++) {
    least = gaps[i] < *smallest ? 1 : least + (gaps[i] == *smallest);
    *smallest = MIN(*smallest, gaps[i]);
  }
  if (2 * least <= n)
    qsort(gaps, n, sizeof *gaps, pt_compare_times);
  *median = 2 * least <= n ? gaps[(n - 1) / 2] : *smallest;
  return TRUE;
}

/* The steps that a distance may stand for, the calendar's first. */
static gboolean fit_distance(PtGrid *grid, gint64 gap, const PtTime *times, guint count) {
  gboolean dated = times[0].notation != PT_NOTATION_NUMBER;
  gboolean spans_weekend = day_of(times[count - 1]) - day_of(times[0]) >= 7;
  PtStep months = {PT_UNIT_MONTHS,
                   llround((double)gap / pt_step_length((PtStep){PT_UNIT_MONTHS, 1}))};
  PtStep business = {PT_UNIT_BUSINESS_DAYS, 1};
  return (dated && gap >= 28 * PT_DAY && fit_through_last(grid, months, times, count, 0)) ||
         (dated && gap == PT_DAY && spans_weekend &&
          fit_through_last(grid, business, times, count, 0)) ||
         fit_exactly(grid, (PtStep){PT_UNIT_MICROSECONDS, gap}, times, count);
}

gboolean pt_grid_infer(PtGrid *grid, const PtTime *times, guint count) {
  gint64 smallest, median;
  *grid = (PtGrid){0};
  if (!measure(times, count, &smallest, &median))
    return FALSE;
  double span = (double)(times[count - 1].time - times[0].time);
  PtStep rounded = pt_step_nearest((double)median);
  gboolean near = fabs(log(pt_step_length(rounded) / (double)median)) < 0.15;
  if (fit_distance(grid, median, times, count) ||
      (near && fit_loosely(grid, rounded, times, count)) ||
      ((double)smallest * count >= PT_LEAST_FILL * span &&
       fit_distance(grid, smallest, times, count)))
    return TRUE;
  grid->step = near ? rounded : (PtStep){PT_UNIT_MICROSECONDS, median};
  return FALSE;
}
