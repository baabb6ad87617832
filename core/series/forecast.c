#include "core/series/forecast.h"

#include "core/series/bridge.h"
#include "core/series/counter.h"

#include <math.h>

#define MAX_LEVELS 1000
#define NEWTON_STEPS 5

static void forecast_clear(PtForecast *forecast) {
  pt_window_unref(forecast->window);
  g_free(forecast->levels);
  g_free(forecast->values);
  g_free(forecast->deviations);
  g_free(forecast->floors);
  g_free(forecast->records);
}

PT_DEFINE_SHARED(PtForecast, pt_forecast, forecast_clear)

PtForecast *pt_forecast_new(const PtWindow *window, int n_rows, const double *levels,
                            int n_levels) {
  PtForecast *forecast = g_atomic_rc_box_new0(PtForecast);
  *forecast = (PtForecast){
      .window = pt_window_ref(window),
      .n_rows = n_rows,
      .n_levels = n_levels,
      .levels = g_memdup2(levels, n_levels * sizeof(double)),
      .values = g_new0(double, (gsize)n_rows * window->horizon * n_levels),
      .deviations = g_new0(double, n_rows),
      .floors = g_new(double, n_rows),
  };
  for (int row = 0; row < n_rows; row++)
    forecast->floors[row] = -INFINITY;
  return forecast;
}

PtForecast *pt_forecast_copy(const PtForecast *forecast) {
  gsize rows = forecast->n_rows;
  PtForecast *copy =
      pt_forecast_new(forecast->window, forecast->n_rows, forecast->levels, forecast->n_levels);
  memcpy(copy->values, forecast->values,
         sizeof(double) * rows * forecast->window->horizon * forecast->n_levels);
  memcpy(copy->deviations, forecast->deviations, sizeof(double) * rows);
  memcpy(copy->floors, forecast->floors, sizeof(double) * rows);
  return copy;
}

GPtrArray *pt_forecasts_new(void) {
  return g_ptr_array_new_with_free_func((GDestroyNotify)pt_forecast_unref);
}

int pt_forecast_find_level(const PtForecast *forecast, double level) {
  int place = forecast->n_levels - 1;
  while (place >= 0 && forecast->levels[place] != level)
    place--;
  return place;
}

GArray *pt_levels_parse(const char *list, GError **error) {
  g_auto(GStrv) items = pt_split_list(list);
  g_autoptr(GArray) levels = g_array_new(FALSE, FALSE, sizeof(double));
  if (!items[0] || g_strv_length(items) > MAX_LEVELS)
    return pt_fail_null(error, PT_ERROR_SETTING, "ask for 1 to %d quantiles", MAX_LEVELS);
  for (char **item = items; *item; item++) {
    double level = PT_LEVEL_MEAN;
    if (!g_str_equal(*item, "mean") && !(pt_parse_number(*item, &level) && level > 0 && level < 1))
      return pt_fail_null(error, PT_ERROR_SETTING,
                          "the quantile \"%s\" is neither a level between 0 and 1 nor \"mean\"",
                          *item);
    for (guint i = 0; i < levels->len; i++)
      if (g_array_index(levels, double, i) == level)
        return pt_fail_null(error, PT_ERROR_SETTING, "the quantile %s is listed twice", *item);
    g_array_append_val(levels, level);
  }
  return g_steal_pointer(&levels);
}

void pt_level_append_name(GString *text, double level) {
  char number[G_ASCII_DTOSTR_BUF_SIZE];
  if (level == PT_LEVEL_MEAN)
    g_string_append(text, "mean");
  else
    g_string_append_printf(text, "q%s", g_ascii_formatd(number, sizeof number, "%.15g", level));
}

/* Newton's method on the logarithm of the tail, which is concave, so that it cannot diverge. */
double pt_normal_quantile(double level) {
  double wanted = log(MAX(MIN(level, 1 - level), 1e-100)), z = sqrt(-2 * (wanted + G_LN2));
  for (int i = 0; i < NEWTON_STEPS; i++) {
    double tail = erfc(z / G_SQRT2) / 2;
    z += (log(tail) - wanted) * tail * sqrt(2 * G_PI) * exp(z * z / 2);
  }
  return level < 0.5 ? -z : z;
}

double pt_interpolate(const double *x, const double *y, int count, double at) {
  int above = 0;
  while (above < count && x[above] <= at)
    above++;
  if (above == 0 || above == count)
    return y[MAX(above - 1, 0)];
  double share = (at - x[above - 1]) / (x[above] - x[above - 1]);
  return y[above - 1] + share * (y[above] - y[above - 1]);
}

/* The area under the polyline, measured from y[0] so that a constant stays exact. */
double pt_quantiles_mean(const double *x, const double *y, int count) {
  double area = (1 - x[count - 1]) * (y[count - 1] - y[0]);
  for (int i = 1; i < count; i++)
    area += (x[i] - x[i - 1]) * ((y[i] - y[0]) + (y[i - 1] - y[0])) / 2;
  return y[0] + area;
}

/* An insertion sort, since levels rarely cross. */
static void copy_step(double *to, const double *from, int count, double floor, gboolean sort) {
  for (int i = 0; i < count; i++) {
    double value = MAX(from[i], floor);
    int place = i;
    for (; sort && place > 0 && to[place - 1] > value; place--)
      to[place] = to[place - 1];
    to[place] = value;
  }
}

static void snap_row(PtForecast *forecast, int row) {
  const PtWindow *window = forecast->window;
  const double *history = pt_window_history(window, row);
  gboolean observed = FALSE;
  for (int i = 0; i < window->length; i++) {
    if (!isnan(history[i]) && history[i] != rint(history[i]))
      return;
    observed = observed || !isnan(history[i]);
  }
  double *values = pt_forecast_at(forecast, row, 0);
  for (gsize i = 0; i < (gsize)window->horizon * forecast->n_levels; i++)
    values[i] = observed ? rint(values[i]) + 0.0 : 0; /* never -0 */
}

/* Replaces `*forecast` by a copy in which `change` has been made to each target. */
static void change_targets(PtForecast **forecast, void (*change)(PtForecast *forecast, int row)) {
  g_autoptr(PtForecast) before = *forecast;
  *forecast = pt_forecast_copy(before);
  for (int row = 0; row < before->window->n_targets; row++)
    change(*forecast, row);
}

static void pin_known_levels(PtForecast *forecast) {
  const PtWindow *window = forecast->window;
  for (guint e = 0; e < window->events->len; e++) {
    const PtEvent *event = &g_array_index(window->events, PtEvent, e);
    for (int step = 0; !isnan(event->value) && step < window->horizon; step++)
      for (int i = 0; pt_event_covers(event, step + 1) && i < forecast->n_rows * forecast->n_levels;
           i++)
        pt_forecast_at(forecast, i / forecast->n_levels, step)[i % forecast->n_levels] =
            event->value;
  }
}

PtForecast *pt_forecast_finish(const PtForecast *model, const PtFinish *finish) {
  g_autoptr(PtForecast) forecast = pt_counters_restore(model);
  const PtWindow *window = forecast->window;
  if (window->withheld)
    change_targets(&forecast, pt_bridge_bend);
  if (finish->snap)
    change_targets(&forecast, snap_row);
  const double *levels = (const double *)finish->levels->data;
  int count = forecast->n_levels;
  PtForecast *finished =
      pt_forecast_new(window, window->n_targets, levels, (int)finish->levels->len);
  g_autofree double *native = g_new0(double, count);
  for (int row = 0; row < window->n_targets; row++) {
    double floor = !isnan(finish->floor)         ? finish->floor
                   : window->never_negative[row] ? 0
                                                 : -INFINITY;
    finished->floors[row] =
        window->counter[row] ? MAX(floor, pt_counter_latest(window, row)) : floor;
    finished->deviations[row] = forecast->deviations[row];
    for (int step = 0; step < window->horizon; step++) {
      copy_step(native, pt_forecast_at(forecast, row, step), count, floor, finish->sort);
      for (int i = 0; i < finished->n_levels; i++)
        pt_forecast_at(finished, row, step)[i] =
            levels[i] == PT_LEVEL_MEAN ? pt_quantiles_mean(forecast->levels, native, count)
                                       : pt_interpolate(forecast->levels, native, count, levels[i]);
    }
  }
  if (finish->pin)
    pin_known_levels(finished);
  return finished;
}
