#include "core/scores/naive.h"

#include "core/series/counter.h"
#include "core/series/season.h"

#include <math.h>

/* The last value and the mean are the seasonal methods with a season of one step. */
typedef struct {
  const double *values;
  int length, season;
  int seasons; /* to average; 0 takes the latest value */
} History;

/* The latest value at a phase of the horizon; else the latest of all. */
static double latest_at(const History *history, int phase) {
  for (int i = history->length - history->season + phase; i >= 0; i -= history->season)
    if (!isnan(history->values[i]))
      return history->values[i];
  int last = history->length - 1;
  while (last >= 0 && isnan(history->values[last]))
    last--;
  return last >= 0 ? history->values[last] : NAN;
}

/* The mean of the values at the phase of `at` that lie in the last seasons before the `end`. */
static double average(const History *history, int end, int at, int *count) {
  int latest = end - history->season + (at - end) % history->season;
  double mean = NAN;
  *count = 0;
  for (int i = latest, k = 0; i >= 0 && k < history->seasons; i -= history->season, k++) {
    double value = history->values[i];
    if (!isnan(value))
      mean = ++*count == 1 ? value : mean + (value - mean) / *count;
  }
  return mean;
}

/* The deviation of the noise: that of the values about the mean, or else of the errors one season
 * ahead. */
static double noise_of(const History *history, gboolean about_mean) {
  int count = 0, errors = 0;
  double mean = about_mean ? average(history, history->length, history->length, &count) : 0;
  double length = 0; /* of the errors as a vector, since their squares may overflow */
  for (int i = about_mean ? 0 : history->season; i < history->length; i++) {
    double expected = about_mean         ? mean
                      : history->seasons ? average(history, i, i, &count)
                                         : history->values[i - history->season];
    double miss = history->values[i] - expected;
    if (!isnan(miss))
      length = hypot(length, miss / sqrt(history->seasons && !about_mean ? 1 + 1.0 / count : 1));
    errors += !isnan(miss);
  }
  return errors > about_mean ? length / sqrt(errors - about_mean) : 0;
}

static void forecast_row(const PtNaive *naive, PtForecast *forecast, int row,
                         const double *scores) {
  const PtWindow *window = forecast->window;
  gboolean seasonal = naive->method == PT_NAIVE_SEASONAL || naive->method == PT_NAIVE_AVERAGE;
  History history = {pt_window_history(window, row), window->length,
                     seasonal ? pt_window_season(window, naive->season) : 1,
                     naive->method == PT_NAIVE_MEAN      ? window->length
                     : naive->method == PT_NAIVE_AVERAGE ? naive->seasons
                                                         : 0};
  double noise = naive->bands ? noise_of(&history, naive->method == PT_NAIVE_MEAN) : 0;
  forecast->deviations[row] = noise;
  forecast->floors[row] = window->never_negative[row] ? 0 : -INFINITY;
  for (int phase = 0; phase < MIN(history.season, window->horizon); phase++) {
    int count;
    double point = average(&history, history.length, history.length + phase, &count);
    if (count == 0)
      point = latest_at(&history, phase);
    for (gint64 step = phase, ahead = 1; step < window->horizon; step += history.season, ahead++) {
      double spread = noise * sqrt(count ? 1 + 1.0 / count : (double)ahead);
      for (int i = 0; i < forecast->n_levels; i++)
        pt_forecast_at(forecast, row, (int)step)[i] =
            MAX(forecast->floors[row], point + scores[i] * spread);
    }
  }
}

static PtForecast *forecast_at(const PtNaive *naive, const PtWindow *window, const double *levels,
                               int count) {
  PtForecast *forecast = pt_forecast_new(window, window->n_targets, levels, count);
  g_autofree double *scores = g_new0(double, count);
  for (int i = 0; i < forecast->n_levels; i++)
    scores[i] = forecast->levels[i] == PT_LEVEL_MEAN ? 0 : pt_normal_quantile(forecast->levels[i]);
  for (int row = 0; row < forecast->n_rows; row++)
    forecast_row(naive, forecast, row, scores);
  return forecast;
}

/* A counter's increments can only be added up from their whole distribution. */
PtForecast *pt_naive_forecast(const PtNaive *naive, const PtWindow *window, const GArray *levels) {
  static const double all[] = {0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99};
  if (!pt_window_has_counter(window))
    return forecast_at(naive, window, (const double *)levels->data, (int)levels->len);
  g_autoptr(PtWindow) increments = pt_counters_difference(window);
  g_autoptr(PtForecast) steps = forecast_at(naive, increments, all, G_N_ELEMENTS(all));
  return pt_forecast_finish(steps, &(PtFinish){.levels = levels, .floor = NAN});
}

PtForecast *pt_naive_yardstick(const PtWindow *window, int season) {
  g_autoptr(GArray) median = g_array_new(FALSE, FALSE, sizeof(double));
  g_array_append_vals(median, &(double){0.5}, 1);
  return pt_naive_forecast(&(PtNaive){PT_NAIVE_SEASONAL, .season = season}, window, median);
}
