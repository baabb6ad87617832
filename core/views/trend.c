#include "core/views/trend.h"

#include <math.h>

#define LEAST_DIFFERENCES 8
#define LEAST_R_SQUARED 0.7

static gboolean keeps_to_a_line(const double *values, int count) {
  double mean_time = 0, mean = 0, times = 0, squares = 0, products = 0;
  for (int i = 0, observed = 0; i < count; i++) {
    if (isnan(values[i]))
      continue;
    double time = i - mean_time, distance = values[i] - mean;
    mean_time += time / ++observed;
    mean += distance / observed;
    times += time * (i - mean_time);
    squares += distance * (values[i] - mean);
    products += time * (values[i] - mean);
  }
  return squares > 0 && products / times * (products / squares) >= LEAST_R_SQUARED;
}

/* As a running total does: one way only, in at least half of its steps. */
static gboolean never_turns(const double *values, int count) {
  int rises = 0, falls = 0, rests = 0;
  double before = NAN;
  for (int i = 0; i < count; i++) {
    rises += values[i] > before;
    falls += values[i] < before;
    rests += values[i] == before;
    before = isnan(values[i]) ? before : values[i];
  }
  return (rises == 0 || falls == 0) && rises + falls >= rests;
}

gboolean pt_trends(const double *values, int count) {
  int differences = 0;
  for (int i = 1; i < count; i++)
    differences += !isnan(values[i] - values[i - 1]);
  return differences >= LEAST_DIFFERENCES && !isnan(values[count - 1]) &&
         (keeps_to_a_line(values, count) || never_turns(values, count));
}

void pt_trend_rebuild(PtForecast *forecast, int row, double last) {
  int horizon = forecast->window->horizon;
  g_autofree double *medians = g_new(double, horizon);
  for (int step = 0; step < horizon; step++)
    medians[step] = pt_interpolate(forecast->levels, pt_forecast_at(forecast, row, step),
                                   forecast->n_levels, 0.5);
  for (int i = 0; i < forecast->n_levels; i++) {
    double lean = 0, path = last, distance = 0;
    for (int step = 0; step < horizon; step++)
      lean += pt_forecast_at(forecast, row, step)[i] - medians[step];
    for (int step = 0; step < horizon; step++) {
      double *value = pt_forecast_at(forecast, row, step) + i;
      path += medians[step];
      distance = hypot(distance, *value - medians[step]);
      *value = path + ((lean > 0) - (lean < 0)) * distance;
    }
  }
}
