/* forecastnaive: baseline forecasts, in the place of a model.
 *
 *   ... ! serieswindow ! forecastnaive method=average ! forecastformat ! fdsink */
#include "core/scores/naive.h"
#include "plugins/base/stage.h"

typedef struct {
  PtStage parent;
  PtNaive naive;
  char *quantiles;

  GArray *levels;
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

static gboolean open_naive(gpointer stage, GError **error) {
  PtForecastNaive *self = stage;
  self->levels = pt_levels_parse(self->quantiles, error);
  return self->levels != NULL;
}

static void close_naive(gpointer stage) {
  g_clear_pointer(&((PtForecastNaive *)stage)->levels, g_array_unref);
}

static gboolean process(gpointer stage, GstBuffer *batch, G_GNUC_UNUSED GError **error) {
  const PtForecastNaive *self = stage;
  const GPtrArray *windows = pt_batch_get(batch, "windows");
  g_autoptr(GPtrArray) forecasts = pt_forecasts_new();
  for (guint i = 0; i < windows->len; i++)
    g_ptr_array_add(forecasts, pt_naive_forecast(&self->naive, windows->pdata[i], self->levels));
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
};

PT_DEFINE_STAGE(PtForecastNaive, pt_forecast_naive, info)
