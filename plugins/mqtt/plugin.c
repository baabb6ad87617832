#include <gst/gst.h>

GType pt_mqtt_sink_get_type(void);
GType pt_mqtt_source_get_type(void);

static gboolean register_elements(GstPlugin *plugin) {
  return gst_element_register(plugin, "forecastmqttsink", GST_RANK_NONE, pt_mqtt_sink_get_type()) &&
         gst_element_register(plugin, "seriesmqttsrc", GST_RANK_NONE, pt_mqtt_source_get_type());
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, mqtt,
                  "Samples from an MQTT broker, and forecasts to one", register_elements,
                  PT_VERSION, "MIT/X11", PACKAGE, PACKAGE)
