/* forecastplot: draws the first forecasts of a stream as fan charts, when it ends.
 *
 *   ... ! pythiaforecast ! forecastplot location=forecast.png
 *   ... ! pythiaforecast ! tee name=t ! forecastformat ! fdsink  t. ! forecastplot location=f.svg
 */
#include "plugins/base/stage.h"
#include "plugins/forecast/fanchart.h"

typedef struct {
  PtStage parent;
  char *location;
  int width, panel_height, panels;

  GPtrArray *forecasts;
  int seen; /* targets */
} PtForecastPlot;

#define FIELD(name) offsetof(PtForecastPlot, name)

static const PtProperty properties[] = {
    {"location", PT_STRING, FIELD(location), "forecast.png",
     .blurb = "The .png or .svg file to write"},
    {"width", PT_INTEGER, FIELD(width), "1100", "The picture's width, in pixels", 300, 8000, NULL},
    {"panel-height", PT_INTEGER, FIELD(panel_height), "320", "Each chart's height, in pixels", 120,
     1000, NULL},
    {"panels", PT_INTEGER, FIELD(panels), "8", "The most charts to draw, one for each target", 1,
     32, NULL},
    {0},
};

static gboolean open_plot(gpointer stage, GError **error) {
  const PtForecastPlot *self = stage;
  return pt_picture_check_path(self->location, error);
}

static void reset(gpointer stage) {
  PtForecastPlot *self = stage;
  g_clear_pointer(&self->forecasts, g_ptr_array_unref);
  self->seen = 0;
}

static gboolean process(gpointer stage, GstBuffer *batch, G_GNUC_UNUSED GError **error) {
  PtForecastPlot *self = stage;
  const GPtrArray *forecasts = pt_batch_get(batch, "forecasts");
  if (!self->forecasts)
    self->forecasts = g_ptr_array_new_with_free_func((GDestroyNotify)pt_forecast_unref);
  for (guint i = 0; i < forecasts->len; i++) {
    const PtForecast *forecast = forecasts->pdata[i];
    if (self->seen < self->panels)
      g_ptr_array_add(self->forecasts, pt_forecast_ref(forecast));
    for (int row = 0; row < forecast->n_rows; row++)
      self->seen += pt_window_asks_for(forecast->window, row);
  }
  return TRUE;
}

static gboolean finish(gpointer stage, GError **error) {
  PtForecastPlot *self = stage;
  int panels = MIN(self->seen, self->panels);
  if (panels == 0) {
    pt_post_note(self, "there is nothing to draw, so %s is not written", self->location);
    return TRUE;
  }
  if (panels < self->seen)
    pt_post_note(self, "%s shows the first %d of %d forecasts", self->location, panels, self->seen);
  g_autoptr(PtPicture) picture =
      pt_picture_new(self->location, self->width, panels * self->panel_height);
  for (int i = 0, panel = 0; panel < panels; i++) {
    const PtForecast *forecast = self->forecasts->pdata[i];
    for (int row = 0; row < forecast->n_rows && panel < panels; row++)
      if (pt_window_asks_for(forecast->window, row))
        pt_draw_fan_chart(pt_chart_new(picture, panel++, panels), forecast, row);
  }
  return pt_picture_save(picture, error);
}

static const PtStageInfo info = {
    .title = "Forecast plot",
    .description = "Draws forecasts as fan charts, in PNG or SVG",
    .flow = PT_FLOW_SINK,
    .reads = {{"forecasts", "pythiadecode or pythiaforecast"}},
    .properties = properties,
    .open = open_plot,
    .reset = reset,
    .process = process,
    .finish = finish,
};

PT_DEFINE_STAGE(PtForecastPlot, pt_forecast_plot, info)
