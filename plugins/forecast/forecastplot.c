/* forecastplot: draws the first forecasts of a stream as fan charts, when it ends.
 *
 *   ... ! pythiaforecast ! forecastplot location=forecast.png
 *   ... ! pythiaforecast ! tee name=t ! forecastformat ! fdsink  t. ! forecastplot location=f.svg
 *
 * Forecasts of one series that have outcomes, as in a backtest, share a chart. */
#include "core/series/place.h"
#include "plugins/base/stage.h"
#include "plugins/forecast/fanchart.h"

#define MOST_FANS 30

typedef struct {
  PtStage parent;
  char *location;
  int width, panel_height, panels, season;
  gboolean naive;

  GArray *charts;   /* PtFanChart */
  guint64 left_out; /* forecasts of a target */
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
    {"naive", PT_BOOLEAN, FIELD(naive), .blurb = "Also draw the seasonal naive forecast"},
    {"season", PT_INTEGER, FIELD(season), "0", "Its period, in steps; 0 for the window's own", 0,
     G_MAXINT, NULL},
    {0},
};

static gboolean open_plot(gpointer stage, GError **error) {
  const PtForecastPlot *self = stage;
  return pt_picture_check_path(self->location, error);
}

static void reset(gpointer stage) {
  PtForecastPlot *self = stage;
  g_clear_pointer(&self->charts, g_array_unref);
  self->left_out = 0;
}

static void chart_clear(gpointer chart) {
  g_ptr_array_unref(((PtFanChart *)chart)->forecasts);
}

static gboolean continues(const PtFanChart *chart, const PtWindow *window, int row) {
  const PtForecast *last = chart->forecasts->pdata[chart->forecasts->len - 1];
  const PtWindow *before = last->window;
  return window->outcome && before->outcome && !window->gap && row == chart->row &&
         window->group == before->group && g_str_equal(window->id, before->id) &&
         g_str_equal(window->names[row], before->names[row]) &&
         pt_steps_since(pt_window_place(before), window) > 0;
}

static void add_target(PtForecastPlot *self, const PtForecast *forecast, int row) {
  guint place = 0;
  while (place < self->charts->len &&
         !continues(&g_array_index(self->charts, PtFanChart, place), forecast->window, row))
    place++;
  if (place == (guint)self->panels) {
    self->left_out++;
    return;
  }
  if (place == self->charts->len)
    g_array_append_vals(self->charts,
                        &(PtFanChart){pt_forecasts_new(), row, self->naive, self->season}, 1);
  GPtrArray *fans = g_array_index(self->charts, PtFanChart, place).forecasts;
  g_ptr_array_add(fans, pt_forecast_ref(forecast));
  if (fans->len > MOST_FANS) {
    g_ptr_array_remove_index(fans, 0);
    self->left_out++;
  }
}

static gboolean process(gpointer stage, GstBuffer *batch, G_GNUC_UNUSED GError **error) {
  PtForecastPlot *self = stage;
  const GPtrArray *forecasts = pt_batch_get(batch, "forecasts");
  if (!self->charts) {
    self->charts = g_array_new(FALSE, FALSE, sizeof(PtFanChart));
    g_array_set_clear_func(self->charts, chart_clear);
  }
  for (guint i = 0; i < forecasts->len; i++) {
    const PtForecast *forecast = forecasts->pdata[i];
    for (int row = 0; row < forecast->n_rows; row++)
      if (pt_window_asks_for(forecast->window, row))
        add_target(self, forecast, row);
  }
  return TRUE;
}

static gboolean finish(gpointer stage, GError **error) {
  PtForecastPlot *self = stage;
  int panels = self->charts ? (int)self->charts->len : 0;
  if (panels == 0) {
    pt_post_note(self, "there is nothing to draw, so %s is not written", self->location);
    return TRUE;
  }
  g_autoptr(PtPicture) picture =
      pt_picture_new(self->location, self->width, panels * self->panel_height);
  guint drawn = 0;
  for (int panel = 0; panel < panels; panel++) {
    const PtFanChart *chart = &g_array_index(self->charts, PtFanChart, panel);
    pt_draw_fan_chart(pt_chart_new(picture, panel, panels), chart);
    drawn += chart->forecasts->len;
  }
  if (self->left_out)
    pt_post_note(self, "%s shows %s%u of %" G_GUINT64_FORMAT " forecasts", self->location,
                 drawn == (guint)panels ? "the first " : "", drawn, drawn + self->left_out);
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
