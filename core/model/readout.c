/* A horizon beyond the backbone's reach is forecast a chunk at a time. Nine paths each extend the
 * history by one decile of the chunk before; their forecasts, weighted by the probability that each
 * path and level stands for, are merged into the next chunk. */
#include "core/model/readout.h"

#include "core/series/mixture.h"

#include <math.h>

#define PATHS 9

/* `scaled` holds `patches` of `size` steps. */
static gboolean unscale_row(PtForecast *forecast, int index, PtScale scale, const float *scaled,
                            int patches, int size) {
  int n_levels = forecast->n_levels;
  gboolean finite = TRUE;
  forecast->deviations[index] = scale.deviation;
  for (int step = 0; step < MIN(forecast->window->horizon, patches * size); step++) {
    double *values = pt_forecast_at(forecast, index, step);
    for (int q = 0; q < n_levels; q++) {
      values[q] = pt_scale_undo(scale, scaled[(step / size * n_levels + q) * size + step % size]);
      finite = finite && isfinite(values[q]);
    }
  }
  return finite;
}

/* The forecasts of one pass, with a row for each row that was read out. A total is one patch of one
 * step, and a sum comes as a mean. */
static GPtrArray *unscale(const PtBackbone *backbone, const GPtrArray *windows,
                          const PtTokens *tokens, const PtTensor *scaled, PtTotal total,
                          GError **error) {
  g_autoptr(GBytes) bytes = pt_tensor_read(scaled, error);
  if (!bytes)
    return NULL;
  const float *next = g_bytes_get_data(bytes, NULL);
  const PtTokenRow *rows = pt_tokens_row(tokens, 0);
  g_autoptr(GPtrArray) forecasts = pt_forecasts_new();
  for (guint w = 0; w < windows->len; w++) {
    const PtWindow *window = windows->pdata[w];
    int n_rows = rows[window->n_rows - 1].forecast ? window->n_rows : window->n_targets;
    int patches = total ? 1 : rows->n_future, times = total == PT_TOTAL_SUM ? rows->horizon : 1;
    PtForecast *forecast = pt_forecast_new(window, n_rows, backbone->levels, backbone->n_levels);
    g_ptr_array_add(forecasts, forecast);
    for (int r = 0; r < n_rows; r++, next += (gsize)patches * scaled->columns) {
      PtScale scale = rows[r].scale;
      scale.mean *= times;
      scale.deviation *= times;
      if (!unscale_row(forecast, r, scale, next, patches, scaled->columns / backbone->n_levels))
        return pt_fail_null(error, PT_ERROR_MODEL,
                            "the forecast of \"%s\" is not finite: its values are near the limit "
                            "of a double, or the model's weights are damaged",
                            window->names[r]);
    }
    rows += window->n_rows;
  }
  return g_steal_pointer(&forecasts);
}

/* The window of one path, whose history has grown by the first `done` steps of the forecast. */
static PtWindow *extend(const PtBackbone *backbone, const PtForecast *forecast, int path,
                        int done) {
  const PtWindow *window = forecast->window;
  int length = MIN(window->length + done, backbone->patching.max_context);
  int horizon = MIN(window->horizon - done, pt_backbone_reach(backbone));
  PtWindow *longer = pt_window_new(window->names, window->n_rows, length, horizon);
  for (int row = 0; row < window->n_rows; row++) {
    const double *known = pt_window_future(window, row);
    double *history = pt_window_history(longer, row);
    for (int i = 0, step = done - length; i < length; i++, step++) {
      history[i] = step < 0 ? pt_window_history(window, row)[window->length + step] : known[step];
      if (step >= 0 && isnan(history[i]))
        history[i] = pt_interpolate(forecast->levels, pt_forecast_at(forecast, row, step),
                                    forecast->n_levels, (path + 1) / 10.0);
    }
    memcpy(pt_window_future(longer, row), known + done, horizon * sizeof(double));
  }
  return longer;
}

static GPtrArray *follow_path(const PtBackbone *backbone, const GPtrArray *forecasts, int path,
                              int done, gboolean cross_learning, GError **error) {
  g_autoptr(GPtrArray) windows = pt_windows_new();
  for (guint i = 0; i < forecasts->len; i++)
    g_ptr_array_add(windows, extend(backbone, forecasts->pdata[i], path, done));
  g_autoptr(PtTokens) tokens = pt_tokens_new(backbone->device, &backbone->patching, windows,
                                             (PtTokenOptions){.cross_learning = cross_learning});
  g_autoptr(PtTensor) states = backbone->class->embed(backbone, tokens);
  g_autoptr(PtTensor) scaled = backbone->class->read_out(backbone, states, tokens, 0);
  return unscale(backbone, windows, tokens, scaled, PT_TOTAL_NONE, error);
}

static void merge_step(double *merged, const PtForecast *const *paths, int row, int step) {
  const double *curves[PATHS];
  for (int path = 0; path < PATHS; path++)
    curves[path] = pt_forecast_at(paths[path], row, step);
  pt_merge_quantiles(merged, curves, PATHS, paths[0]->levels, paths[0]->n_levels);
}

static gboolean add_chunk(const PtBackbone *backbone, const GPtrArray *forecasts, int done,
                          gboolean cross_learning, GError **error) {
  g_autoptr(GPtrArray) passes = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
  for (int path = 0; path < PATHS; path++) {
    GPtrArray *pass = follow_path(backbone, forecasts, path, done, cross_learning, error);
    if (!pass)
      return FALSE;
    g_ptr_array_add(passes, pass);
  }
  for (guint i = 0; i < forecasts->len; i++) {
    const PtForecast *paths[PATHS];
    for (int path = 0; path < PATHS; path++)
      paths[path] = g_ptr_array_index((GPtrArray *)passes->pdata[path], i);
    for (int row = 0; row < paths[0]->n_rows; row++)
      for (int step = 0; step < paths[0]->window->horizon; step++)
        merge_step(pt_forecast_at(forecasts->pdata[i], row, done + step), paths, row, step);
  }
  return TRUE;
}

GPtrArray *pt_read_forecasts(const PtBackbone *backbone, const GPtrArray *windows,
                             const PtTokens *tokens, const PtTensor *scaled, GError **error) {
  g_autoptr(GPtrArray) forecasts = unscale(backbone, windows, tokens, scaled, PT_TOTAL_NONE, error);

  for (int done = pt_backbone_reach(backbone); forecasts; done += pt_backbone_reach(backbone)) {
    g_autoptr(GPtrArray) unfinished = g_ptr_array_new();
    for (guint i = 0; i < windows->len; i++)
      if (((const PtWindow *)windows->pdata[i])->horizon > done)
        g_ptr_array_add(unfinished, forecasts->pdata[i]);
    if (unfinished->len == 0)
      break;
    if (!add_chunk(backbone, unfinished, done, tokens->options.cross_learning, error))
      return NULL;
  }
  return g_steal_pointer(&forecasts);
}

static gboolean states_a_level(const PtWindow *window) {
  for (guint i = 0; i < window->events->len; i++) {
    const PtEvent *event = &g_array_index(window->events, PtEvent, i);
    if (!isnan(event->value) && event->end > 1 && event->start < window->horizon + 1)
      return TRUE;
  }
  return FALSE;
}

gboolean pt_check_totals(const PtBackbone *backbone, const GPtrArray *windows, GError **error) {
  if (!backbone->has_totals)
    return pt_fail(error, PT_ERROR_MODEL,
                   "this %s model has no aggregation head, so it cannot forecast a total; choose a "
                   "model that has one, or coarsen the step with --freq and --aggregate",
                   backbone->class->name);
  for (guint w = 0; w < windows->len; w++) {
    const PtWindow *window = windows->pdata[w];
    if (window->horizon > pt_backbone_reach(backbone))
      return pt_fail(error, PT_ERROR_INPUT,
                     "this model's totals cover at most %d steps, not %d; shorten the horizon or "
                     "coarsen the step",
                     pt_backbone_reach(backbone), window->horizon);
    if (window->gap || states_a_level(window))
      return pt_fail(error, PT_ERROR_INPUT,
                     "a total needs a horizon that is all unknown, but an event's value or a later "
                     "sample gives part of it for \"%s\"; forecast its steps instead",
                     window->names[0]);
  }
  return TRUE;
}

/* NaN if any step is. */
static double total_of(const double *values, int count, PtTotal total) {
  double result = values[0];
  for (int i = 1; i < count && !isnan(result); i++)
    result = total == PT_TOTAL_SUM   ? result + values[i]
             : total == PT_TOTAL_MAX ? MAX(result, values[i])
                                     : MIN(result, values[i]);
  return result;
}

static PtWindow *as_one_step(const PtWindow *window, PtTotal total) {
  PtWindow *step = pt_window_reshape(window, window->length, 1);
  memcpy(step->history, window->history, sizeof(double) * window->n_rows * window->length);
  if (window->outcome)
    pt_window_add_outcome(step);
  for (int row = 0; window->outcome && row < window->n_targets; row++)
    *pt_window_outcome(step, row) =
        total_of(pt_window_outcome(window, row), window->horizon, total);
  return step;
}

GPtrArray *pt_read_totals(const PtBackbone *backbone, const GPtrArray *windows,
                          const PtTokens *tokens, const PtTensor *scaled, PtTotal total,
                          GError **error) {
  g_autoptr(GPtrArray) steps = pt_windows_new();
  for (guint w = 0; w < windows->len; w++)
    g_ptr_array_add(steps, as_one_step(windows->pdata[w], total));
  return unscale(backbone, steps, tokens, scaled, total, error);
}
