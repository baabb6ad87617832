/* forecastnaive: baseline forecasts, in the place of a model.
 *
 *   ... ! serieswindow ! forecastnaive method=average ! forecastformat ! fdsink */
#include "core/order.h"
#include "core/scores/naive.h"
#include "plugins/base/stage.h"
#include "plugins/base/views.h"

#include <math.h>

typedef struct {
  PtStage parent;
  PtNaive naive;
  char *quantiles;

  GArray *levels, *view_levels;
} PtForecastNaive;

#define FIELD(name) offsetof(PtForecastNaive, name)

static const PtProperty properties[] = {
    {"method", PT_CHOICE, FIELD(naive.method),
     .blurb = "Repeat the last season, the last value, the average season or the mean",
     .choices = "seasonal,last,average,mean"},
    {"season", PT_INTEGER, FIELD(naive.season), "0",
     "The steps in a season; 0 for the window's own", 0, G_MAXINT, NULL},
    {"seasons", PT_INTEGER, FIELD(naive.seasons), "4", "How many of the last seasons to average", 1,
     1000, NULL},
    {"quantiles", PT_STRING, FIELD(quantiles), "0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9",
     .blurb = "The levels to forecast, and mean if wanted"},
    {"bands", PT_BOOLEAN, FIELD(naive.bands), "true",
     .blurb = "Spread the quantiles by the method's errors over the history"},
    {0},
};

/* Blending takes the whole distribution, and the complement of each level that is wanted. */
static GArray *choose_view_levels(const GArray *wanted) {
  GArray *levels = g_array_new(FALSE, FALSE, sizeof(double));
  for (int percent = 1; percent < 100; percent++)
    g_array_append_vals(levels, &(double){percent / 100.0}, 1);
  for (guint i = 0; i < wanted->len; i++) {
    double level = g_array_index(wanted, double, i);
    g_array_append_vals(levels, (double[]){level, 1 - level}, level == PT_LEVEL_MEAN ? 0 : 2);
  }
  g_array_sort(levels, pt_compare_doubles);
  return levels;
}

static gboolean open_naive(gpointer stage, GError **error) {
  PtForecastNaive *self = stage;
  self->levels = pt_levels_parse(self->quantiles, error);
  self->view_levels = self->levels ? choose_view_levels(self->levels) : NULL;
  return self->levels != NULL;
}

static void close_naive(gpointer stage) {
  PtForecastNaive *self = stage;
  g_clear_pointer(&self->levels, g_array_unref);
  g_clear_pointer(&self->view_levels, g_array_unref);
}

/* A season given in steps would be wrong for a stretched window. */
static gboolean answer(gpointer stage, GstStructure *question) {
  const PtForecastNaive *self = stage;
  PtViewOffer *offer = pt_view_offer(question);
  if (offer)
    offer->possible = self->naive.season ? PT_VIEW_ALL & ~PT_VIEW_STRETCH : PT_VIEW_ALL;
  return FALSE;
}

static gboolean process(gpointer stage, GstBuffer *batch, G_GNUC_UNUSED GError **error) {
  const PtForecastNaive *self = stage;
  const GPtrArray *windows = pt_batch_get(batch, "windows");
  gboolean views = pt_batch_get(batch, "views") != NULL;
  g_autoptr(GPtrArray) forecasts = pt_forecasts_new();
  for (guint i = 0; i < windows->len; i++)
    g_ptr_array_add(forecasts, pt_naive_forecast(&self->naive, windows->pdata[i],
                                                 views ? self->view_levels : self->levels));
  if (views)
    pt_batch_set_forecasts(batch, forecasts, &(PtFinish){self->levels, .floor = NAN});
  else
    pt_batch_set(batch, "forecasts", G_TYPE_PTR_ARRAY, forecasts);
  return TRUE;
}

static const PtStageInfo info = {
    .title = "Naive forecaster",
    .description = "Forecasts by a rule of thumb, with no model",
    .flow = PT_FLOW_FILTER,
    .reads = {{"windows", "serieswindow"}},
    .writes = "forecasts",
    .properties = properties,
    .open = open_naive,
    .close = close_naive,
    .process = process,
    .answer = answer,
};

PT_DEFINE_STAGE(PtForecastNaive, pt_forecast_naive, info)
