#include "core/series/counter.h"

#include "core/order.h"

#include <math.h>
#include <stdlib.h>

/* Fewer rises may be chance, and more frequent resets are a cycle. */
#define LEAST_RISES 12
#define RISES_PER_RESET 4
#define READINGS_PER_RESET 16

#define LONGEST_DROPOUT 3 /* steps */

/* Of the errors of any two increments in a forecast. With this, 80% bands hold 79% of the running
 * totals of the training series. */
#define CORRELATION 0.7

static gboolean is_reset(double before, double after) {
  return after < before / 2;
}

void pt_tally_add(PtTally *tally, double reading) {
  if (isnan(reading))
    return;
  if (reading < 0 || (reading < tally->latest && !is_reset(tally->latest, reading)))
    tally->fell = TRUE;
  tally->resets += reading < tally->latest;
  tally->rises += tally->readings++ > 0 && reading > tally->latest;
  tally->latest = reading;
}

gboolean pt_tally_seldom_falls(const PtTally *tally) {
  return !tally->fell && tally->readings >= READINGS_PER_RESET * tally->resets;
}

gboolean pt_tally_is_counter(const PtTally *tally) {
  return pt_tally_seldom_falls(tally) &&
         tally->rises >= LEAST_RISES + RISES_PER_RESET * tally->resets;
}

gboolean pt_is_slow(PtTime from, PtTime to, guint count, gboolean by_rows) {
  return from.notation == PT_NOTATION_NUMBER
             ? !by_rows && from.time >= 1500 * PT_SECOND && to.time <= 2200 * PT_SECOND
             : count > 0 && (to.time - from.time) / count > 5 * PT_DAY;
}

gboolean pt_tally_shows_counter(const PtTally *tally, gboolean slow, const char *name) {
  PT_STATIC_REGEX(meter, "meter|reading|counter|cumul|mileage|zähler|compteur|kwh|_total$");
  return pt_tally_is_counter(tally) &&
         (tally->resets || !slow || g_regex_match(meter, name, 0, NULL));
}

/* A reading that drops and is followed by the old level again was a fault, not a reset. */
static gboolean is_dropout(const double *readings, int count, int i, double before) {
  int next = i + 1;
  while (next < MIN(count, i + LONGEST_DROPOUT) && !(readings[next] > readings[i]))
    next++;
  return readings[i] < before && next < count && readings[next] >= before;
}

void pt_counter_unwind(double *readings, int count, double latest) {
  double lost = 0;
  for (int i = 0; i < count; i++) {
    if (is_dropout(readings, count, i, latest))
      readings[i] = NAN;
    if (isnan(readings[i]))
      continue;
    lost += is_reset(latest, readings[i]) ? latest : 0;
    latest = is_reset(latest, readings[i]) ? readings[i] : fmax(latest, readings[i]);
    readings[i] = latest + lost;
  }
}

static int last_step(const PtWindow *window, int row) {
  int step = window->length - 1;
  while (step > 0 && isnan(pt_window_history(window, row)[step]))
    step--;
  return step;
}

double pt_counter_latest(const PtWindow *window, int row) {
  return pt_window_history(window, row)[last_step(window, row)];
}

/* A rise across missing steps is shared among them. `before` was read `lag` steps before the first.
 */
static void difference(double *values, int count, double before, int lag) {
  for (int i = 0, previous = -lag; i < count; i++) {
    double total = values[i];
    if (isnan(total))
      continue;
    for (int step = MAX(previous + 1, 0); step <= i; step++)
      values[step] = (total - before) / (i - previous);
    before = total;
    previous = i;
  }
}

gboolean pt_window_has_counter(const PtWindow *window) {
  for (int row = 0; row < window->n_targets; row++)
    if (window->counter[row])
      return TRUE;
  return FALSE;
}

PtWindow *pt_counters_difference(const PtWindow *window) {
  if (!pt_window_has_counter(window))
    return pt_window_ref(window);
  PtWindow *increments = pt_window_copy(window);
  increments->readings = pt_window_ref(window);
  for (int row = 0; row < window->n_targets; row++) {
    if (!window->counter[row])
      continue;
    pt_counter_unwind(pt_window_history(increments, row), window->length, NAN);
    difference(pt_window_history(increments, row), window->length, NAN, 1);
    if (window->outcome)
      difference(pt_window_outcome(increments, row), window->horizon,
                 pt_counter_latest(window, row), window->length - last_step(window, row));
    for (int step = 0; step < window->horizon; step++)
      pt_window_future(increments, row)[step] = NAN;
    increments->counter[row] = FALSE;
    increments->never_negative[row] = TRUE;
  }
  return increments;
}

/* Means add up. Quantiles would too if the steps' errors moved as one; they partly cancel, so the
 * sums of the quantiles are drawn towards the sum of the means. */
static void accumulate(PtForecast *forecast, int row) {
  const PtWindow *window = forecast->window;
  int count = forecast->n_levels;
  g_autofree double *sums = g_new0(double, count);
  double latest = pt_counter_latest(window, row), mean = 0, widths = 0, squares = 0;
  for (int step = 0; step < window->horizon; step++) {
    double *values = pt_forecast_at(forecast, row, step);
    int steps = step > 0 ? 1 : window->length - last_step(window, row); /* since the last reading */
    qsort(values, count, sizeof *values, pt_compare_doubles);
    for (int i = 0; i < count; i++) {
      values[i] = MAX(values[i], 0);
      sums[i] += steps * values[i];
    }
    double width = values[count - 1] - values[0];
    mean += steps * pt_quantiles_mean(forecast->levels, values, count);
    widths += steps * width;
    squares = hypot(squares, sqrt(steps) * width);
    double kept = widths > 0 ? sqrt(CORRELATION + (1 - CORRELATION) * pow(squares / widths, 2)) : 1;
    for (int i = 0; i < count; i++)
      values[i] = latest + mean + kept * (sums[i] - mean);
  }
}

PtForecast *pt_counters_restore(const PtForecast *forecast) {
  const PtWindow *readings = pt_window_whole(forecast->window)->readings;
  if (!readings)
    return pt_forecast_ref(forecast);
  PtForecast *restored = pt_forecast_copy(forecast);
  pt_window_unref(restored->window);
  restored->window = pt_window_ref(readings);
  for (int row = 0; row < readings->n_targets; row++) {
    if (readings->counter[row])
      accumulate(restored, row);
    pt_counter_confine(restored, row);
  }
  return restored;
}

void pt_counter_confine(PtForecast *forecast, int row) {
  const PtWindow *window = forecast->window;
  const double *seen = pt_window_later(window, row);
  for (int i = 0; window->counter[row] && i < forecast->n_levels; i++) {
    double least = pt_counter_latest(window, row), most = INFINITY;
    for (int step = 0; step < window->horizon; step++) {
      double *value = pt_forecast_at(forecast, row, step) + i;
      least = *value = isnan(seen[step]) ? MAX(*value, least) : seen[step];
    }
    for (int step = window->horizon - 1; step >= 0; step--) {
      double *value = pt_forecast_at(forecast, row, step) + i;
      most = *value = MIN(*value, most);
    }
  }
}
