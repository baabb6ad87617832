#include <gst/gst.h>

GType pt_patch_get_type(void);
GType pt_encode_get_type(void);
GType pt_text_embed_get_type(void);
GType pt_decode_get_type(void);
GType pt_forecast_bin_get_type(void);

static gboolean register_elements(GstPlugin *plugin) {
  return gst_element_register(plugin, "pythiapatch", GST_RANK_NONE, pt_patch_get_type()) &&
         gst_element_register(plugin, "pythiaencode", GST_RANK_NONE, pt_encode_get_type()) &&
         gst_element_register(plugin, "textembed", GST_RANK_NONE, pt_text_embed_get_type()) &&
         gst_element_register(plugin, "pythiadecode", GST_RANK_NONE, pt_decode_get_type()) &&
         gst_element_register(plugin, "pythiaforecast", GST_RANK_NONE, pt_forecast_bin_get_type());
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, pythia,
                  "The stages of Pythia and its backbones", register_elements, PT_VERSION,
                  "MIT/X11", PACKAGE, PACKAGE)
