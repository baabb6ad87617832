#include <gst/gst.h>

GType pt_latent_probe_get_type(void);

static gboolean register_elements(GstPlugin *plugin) {
  return gst_element_register(plugin, "latentprobe", GST_RANK_NONE, pt_latent_probe_get_type());
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, latent,
                  "The stages of LatentTSF, and latent diagnostics", register_elements, PT_VERSION,
                  "MIT/X11", PACKAGE, PACKAGE)
