#include "core/scores/sums.h"

#include "core/scores/naive.h"
#include "core/series/season.h"
#include "opencl/launch.h"

#include <math.h>

/* The kernel makes the sums before this one, from this many values a point. */
#define KERNEL_SUMS PT_SUM_SCALED
#define POINT (PT_DECILES + 1)

const char *const pt_sum_names[PT_N_SUMS] = {
    "absolute",         "pinball",          "naive_absolute", "bias",     "span",     "squared",
    "covered",          "crossed",          "below0.1",       "below0.2", "below0.3", "below0.4",
    "below0.5",         "below0.6",         "below0.7",       "below0.8", "below0.9", "scaled",
    "naive_scaled",     "magnitude",        "points",         "windows",  "unscaled", "latent",
    "latent_corrected", "latent_numerical", "latent_weight",
};

void pt_sums_add(PtSums *total, const PtSums *more) {
  for (int i = 0; i < PT_N_SUMS; i++)
    total->of[i] += more->of[i];
}

char *pt_target_name(const char *id, const char *target) {
  return id && *id ? g_strconcat(id, "/", target, NULL) : g_strdup(target);
}

char *pt_scored_group(const PtScored *scored) {
  const PtWindow *window = scored->window;
  return window->group ? g_strdup(window->group)
                       : pt_target_name(window->id, window->names[scored->row]);
}

typedef struct {
  double unit;  /* of a target's misses */
  double scale; /* its seasonal one */
} Units;

/* What the kernel reads, and what turns its results back. */
typedef struct {
  GArray *scored, *units; /* for each target */
  GArray *misses;         /* float [points, POINT] */
  GArray *starts;         /* int [targets + 1] */
} Work;

static gboolean find_deciles(const PtForecast *forecast, int *places, GError **error) {
  for (int i = 0; i < PT_DECILES; i++) {
    places[i] = pt_forecast_find_level(forecast, (i + 1) / 10.0);
    if (places[i] < 0)
      return pt_fail(error, PT_ERROR_SETTING,
                     "scores need all nine deciles, and the quantiles lack 0.%d; add it", i + 1);
  }
  return TRUE;
}

/* Misses are taken in double and divided by the largest, so that f32 loses nothing to the level or
 * the size of a series. */
static void add_target(Work *work, const PtForecast *forecast, const PtForecast *naive, int row,
                       const int *deciles, int season) {
  const PtWindow *window = forecast->window;
  const double *history = pt_window_history(window, row), *outcome = pt_window_outcome(window, row);
  Units units = {DBL_MIN, pt_seasonal_scale(history, window->length, season)};
  PtScored scored = {window, row, {{[PT_SUM_WINDOWS] = 1, [PT_SUM_UNSCALED] = units.scale == 0}}};
  g_autofree double *misses = g_new(double, (gsize)window->horizon *POINT);
  int count = 0;
  for (int step = 0; units.scale > 0 && step < window->horizon; step++) {
    if (isnan(outcome[step]))
      continue;
    for (int i = 0; i < PT_DECILES; i++)
      misses[count++] = pt_forecast_at(forecast, row, step)[deciles[i]] - outcome[step];
    misses[count++] = *pt_forecast_at(naive, row, step) - outcome[step];
    scored.sums.of[PT_SUM_MAGNITUDE] += fabs(outcome[step]);
    scored.sums.of[PT_SUM_POINTS]++;
  }
  for (int i = 0; i < count; i++)
    units.unit = fmax(units.unit, fabs(misses[i]));
  for (int i = 0; i < count; i++)
    g_array_append_vals(work->misses, &(float){(float)(misses[i] / units.unit)}, 1);
  g_array_append_vals(work->starts, &(int){(int)(work->misses->len / POINT)}, 1);
  g_array_append_val(work->scored, scored);
  g_array_append_val(work->units, units);
}

static void restore_units(double *sums, const float *found, Units units) {
  for (int i = 0; i < KERNEL_SUMS; i++)
    sums[i] = found[i] * (i <= PT_SUM_SQUARED ? units.unit : 1);
  sums[PT_SUM_SQUARED] *= units.unit;
  sums[PT_SUM_SPAN] /= units.scale;
  sums[PT_SUM_SCALED] = sums[PT_SUM_ABSOLUTE] / units.scale;
  sums[PT_SUM_NAIVE_SCALED] = sums[PT_SUM_NAIVE_ABSOLUTE] / units.scale;
}

static gboolean add_up(PtDevice *device, const Work *work, GError **error) {
  guint count = work->scored->len;
  g_autoptr(PtBuffer) misses =
      pt_buffer_upload(device, work->misses->data, work->misses->len * sizeof(float));
  g_autoptr(PtBuffer) starts =
      pt_buffer_upload(device, work->starts->data, work->starts->len * sizeof(int));
  g_autoptr(PtBuffer) sums = pt_buffer_new(device, sizeof(float) * count * KERNEL_SUMS);
  PT_LAUNCH(((PtKernel){.file = "scores.cl", .name = "score_sums"}), count, 1, sums, PT_IN(misses),
            PT_IN(starts));
  g_autoptr(GBytes) bytes = pt_buffer_read(sums, error);
  for (guint i = 0; bytes && i < count; i++) {
    double *of = g_array_index(work->scored, PtScored, i).sums.of;
    if (of[PT_SUM_POINTS] > 0)
      restore_units(of, (const float *)g_bytes_get_data(bytes, NULL) + (gsize)i * KERNEL_SUMS,
                    g_array_index(work->units, Units, i));
  }
  return bytes != NULL;
}

GArray *pt_score_forecasts(PtDevice *device, const GPtrArray *forecasts, int season,
                           GError **error) {
  g_autoptr(GArray) scored = g_array_new(FALSE, FALSE, sizeof(PtScored));
  g_autoptr(GArray) units = g_array_new(FALSE, FALSE, sizeof(Units));
  g_autoptr(GArray) misses = g_array_new(FALSE, FALSE, sizeof(float));
  g_autoptr(GArray) starts = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(int)), 1);
  Work work = {scored, units, misses, starts};
  for (guint i = 0; i < forecasts->len; i++) {
    const PtForecast *forecast = forecasts->pdata[i];
    int deciles[PT_DECILES];
    if (!find_deciles(forecast, deciles, error))
      return NULL;
    if (!forecast->window->outcome)
      continue;
    int period = pt_window_season(forecast->window, season);
    g_autoptr(PtForecast) naive = pt_naive_yardstick(forecast->window, period);
    for (int row = 0; row < forecast->window->n_targets; row++)
      add_target(&work, forecast, naive, row, deciles, period);
  }
  return misses->len == 0 || add_up(device, &work, error) ? g_steal_pointer(&scored) : NULL;
}
