#include "core/views/blend.h"

#include "core/views/trend.h"

#include <math.h>

/* A config's levels may have been through single precision. */
#define SAME_LEVEL 1e-6

/* For one original, the sums over its views so far, or NULL. */
typedef struct {
  PtForecast *values, *differences;
} Sums;

struct PtBlend {
  PtViews *views;
  Sums *sums;
};

PtBlend *pt_blend_new(const PtViews *views) {
  PtBlend *self = g_new(PtBlend, 1);
  *self = (PtBlend){pt_views_ref(views), g_new0(Sums, views->originals->len)};
  return self;
}

void pt_blend_free(PtBlend *self) {
  for (guint i = 0; i < self->views->originals->len; i++) {
    pt_forecast_unref(self->sums[i].values);
    pt_forecast_unref(self->sums[i].differences);
  }
  g_free(self->sums);
  pt_views_unref(self->views);
  g_free(self);
}

/* A view's forecast at the levels that stand for those of `sum`, in their order: a mirror image
 * gives a level as its complement. Only uneven levels, or a change of model, need interpolating. */
static void read_levels(double *to, const PtForecast *sum, const PtForecast *forecast,
                        const double *from, gboolean mirrored) {
  for (int i = 0; i < sum->n_levels; i++) {
    double level = mirrored ? 1 - sum->levels[i] : sum->levels[i];
    int place = CLAMP(mirrored ? forecast->n_levels - 1 - i : i, 0, forecast->n_levels - 1);
    to[i] = fabs(forecast->levels[place] - level) < SAME_LEVEL
                ? from[place]
                : pt_interpolate(forecast->levels, from, forecast->n_levels, level);
  }
}

static void fold(PtForecast *sum, const PtView *view, const PtForecast *forecast) {
  gboolean mirrored = (view->kinds & PT_VIEW_MIRROR) != 0;
  int repeats = view->kinds & PT_VIEW_STRETCH ? PT_STRETCH : 1;
  g_autofree double *values = g_new(double, sum->n_levels);
  for (int row = 0; row < sum->n_rows; row++) {
    double weight = (mirrored ? -view->weights[row] : view->weights[row]) / repeats;
    sum->deviations[row] = forecast->deviations[row];
    for (int step = 0; step < view->window->horizon; step++) {
      read_levels(values, sum, forecast, pt_forecast_at(forecast, row, step), mirrored);
      for (int i = 0; i < sum->n_levels; i++)
        pt_forecast_at(sum, row, step / repeats)[i] += weight * values[i];
    }
  }
}

void pt_blend_add(PtBlend *self, guint index, const PtForecast *forecast) {
  const PtView *view = pt_views_at(self->views, index);
  const PtOriginal *original = pt_views_original(self->views, view->original);
  Sums *sums = self->sums + view->original;
  if (original->plain) {
    sums->values = pt_forecast_ref(forecast);
    return;
  }
  PtForecast **sum = view->kinds & PT_VIEW_DIFFERENCE ? &sums->differences : &sums->values;
  const PtForecast *first = sums->values ? sums->values : forecast;
  if (!*sum)
    *sum = pt_forecast_new(original->window, original->window->n_targets, first->levels,
                           first->n_levels);
  fold(*sum, view, forecast);
}

static void average_trend(const Sums *sums, int row) {
  const PtWindow *window = sums->values->window;
  pt_trend_rebuild(sums->differences, row, pt_window_history(window, row)[window->length - 1]);
  double *values = pt_forecast_at(sums->values, row, 0);
  const double *rebuilt = pt_forecast_at(sums->differences, row, 0);
  for (gsize i = 0; i < (gsize)window->horizon * sums->values->n_levels; i++)
    values[i] = values[i] / 2 + rebuilt[i] / 2;
}

GPtrArray *pt_blend_end(PtBlend *self) {
  GPtrArray *forecasts = pt_forecasts_new();
  for (guint i = 0; i < self->views->originals->len; i++) {
    const PtOriginal *original = pt_views_original(self->views, i);
    for (int row = 0; row < original->window->n_targets; row++)
      if (original->trending[row])
        average_trend(self->sums + i, row);
    g_ptr_array_add(forecasts, g_steal_pointer(&self->sums[i].values));
  }
  return forecasts;
}
