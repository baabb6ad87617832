#include <gst/gst.h>

GType pt_web_sink_get_type(void);

static gboolean register_elements(GstPlugin *plugin) {
  return gst_element_register(plugin, "forecastwebsink", GST_RANK_NONE, pt_web_sink_get_type());
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, web,
                  "A live page and an HTTP interface for forecasts", register_elements, PT_VERSION,
                  "MIT/X11", PACKAGE, PACKAGE)
