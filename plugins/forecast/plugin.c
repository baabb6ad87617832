#include <gst/gst.h>

GType pt_forecast_alert_get_type(void);
GType pt_forecast_blend_get_type(void);
GType pt_forecast_calibrate_get_type(void);
GType pt_forecast_format_get_type(void);
GType pt_forecast_metrics_get_type(void);
GType pt_forecast_naive_get_type(void);
GType pt_forecast_plot_get_type(void);
GType pt_series_views_get_type(void);

static gboolean register_elements(GstPlugin *plugin) {
  return gst_element_register(plugin, "forecastalert", GST_RANK_NONE,
                              pt_forecast_alert_get_type()) &&
         gst_element_register(plugin, "forecastblend", GST_RANK_NONE,
                              pt_forecast_blend_get_type()) &&
         gst_element_register(plugin, "forecastcalibrate", GST_RANK_NONE,
                              pt_forecast_calibrate_get_type()) &&
         gst_element_register(plugin, "forecastformat", GST_RANK_NONE,
                              pt_forecast_format_get_type()) &&
         gst_element_register(plugin, "forecastmetrics", GST_RANK_NONE,
                              pt_forecast_metrics_get_type()) &&
         gst_element_register(plugin, "forecastnaive", GST_RANK_NONE,
                              pt_forecast_naive_get_type()) &&
         gst_element_register(plugin, "forecastplot", GST_RANK_NONE, pt_forecast_plot_get_type()) &&
         gst_element_register(plugin, "seriesviews", GST_RANK_NONE, pt_series_views_get_type());
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, forecast,
                  "Baselines, scores and output of forecasts", register_elements, PT_VERSION,
                  "MIT/X11", PACKAGE, PACKAGE)
