#include <gst/gst.h>

GType pt_train_sink_get_type(void);

static gboolean register_elements(GstPlugin *plugin) {
  return gst_element_register(plugin, "trainsink", GST_RANK_NONE, pt_train_sink_get_type());
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, train, "Training", register_elements,
                  PT_VERSION, "MIT/X11", PACKAGE, PACKAGE)
