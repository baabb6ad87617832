#include "core/series/bridge.h"

#include "core/series/counter.h"

#include <math.h>

void pt_bridge_withhold(PtWindow *window) {
  double *withheld =
      g_memdup2(window->future, sizeof(double) * window->n_targets * window->horizon);
  window->withheld = withheld;
  for (int row = 0; row < window->n_targets; row++) {
    gboolean asked = pt_window_asks_for(window, row);
    for (int step = 0; asked && step < window->horizon; step++)
      pt_window_future(window, row)[step] = NAN;
  }
}

/* Steps count from 1 here, and 0 is the origin. */
static double quantile(const PtForecast *forecast, int row, int step, double level) {
  return pt_interpolate(forecast->levels, pt_forecast_at(forecast, row, step - 1),
                        forecast->n_levels, level);
}

static double spread(const PtForecast *forecast, int row, int step) {
  return quantile(forecast, row, step, 0.9) - quantile(forecast, row, step, 0.1);
}

/* How much of the error at a step has built up on the way, as the growth of the variance tells: 1
 * for a random walk, and 0 for noise, which says nothing about its neighbours. */
static double persistence(const PtForecast *forecast, int row, int step) {
  int far = MAX(step, 2);
  if (far > forecast->window->horizon)
    return 1;
  double ratio = spread(forecast, row, 1) / spread(forecast, row, far);
  return isfinite(ratio) ? CLAMP((1 - ratio * ratio) * far / (far - 1), 0, 1) : 1;
}

typedef struct {
  int step;
  double error, persistence; /* `error` is only the part that persists */
} Pier;

static Pier pier_at(const PtForecast *forecast, int row, int step, double value) {
  double share = persistence(forecast, row, step);
  return (Pier){step, share * (value - quantile(forecast, row, step, 0.5)), share};
}

/* `to` has a step of 0 if no value follows. */
static void bend_step(PtForecast *forecast, int row, int step, Pier from, Pier to) {
  double along = to.step ? (double)(step - from.step) / (to.step - from.step) : 0;
  double kept = (1 - from.persistence * from.persistence * from.step / step) *
                (1 - to.persistence * to.persistence * along);
  double median = quantile(forecast, row, step, 0.5);
  double *values = pt_forecast_at(forecast, row, step - 1);
  for (int i = 0; i < forecast->n_levels; i++)
    values[i] =
        median + from.error + along * (to.error - from.error) + (values[i] - median) * sqrt(kept);
}

void pt_bridge_bend(PtForecast *forecast, int row) {
  const PtWindow *window = forecast->window;
  const double *seen = pt_window_later(window, row);
  g_autofree Pier *piers = g_new0(Pier, window->horizon + 2); /* between the origin and none */
  for (int step = 1, count = 1; step <= window->horizon; step++)
    if (!isnan(seen[step - 1]))
      piers[count++] = pier_at(forecast, row, step, seen[step - 1]);
  const Pier *from = piers;
  for (int step = 1; step <= window->gap; step++)
    if (step == from[1].step)
      from++;
    else
      bend_step(forecast, row, step, from[0], from[1]);
  pt_counter_confine(forecast, row);
}
