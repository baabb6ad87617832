#include <gst/gst.h>

GType pt_latent_bands_get_type(void);
GType pt_latent_decode_get_type(void);
GType pt_latent_encode_get_type(void);
GType pt_latent_loss_get_type(void);
GType pt_latent_predict_get_type(void);
GType pt_latent_probe_get_type(void);
GType pt_latent_scale_get_type(void);
GType pt_latent_score_get_type(void);

static gboolean register_elements(GstPlugin *plugin) {
  return gst_element_register(plugin, "latentbands", GST_RANK_NONE, pt_latent_bands_get_type()) &&
         gst_element_register(plugin, "latentdecode", GST_RANK_NONE, pt_latent_decode_get_type()) &&
         gst_element_register(plugin, "latentencode", GST_RANK_NONE, pt_latent_encode_get_type()) &&
         gst_element_register(plugin, "latentloss", GST_RANK_NONE, pt_latent_loss_get_type()) &&
         gst_element_register(plugin, "latentpredict", GST_RANK_NONE,
                              pt_latent_predict_get_type()) &&
         gst_element_register(plugin, "latentprobe", GST_RANK_NONE, pt_latent_probe_get_type()) &&
         gst_element_register(plugin, "latentscale", GST_RANK_NONE, pt_latent_scale_get_type()) &&
         gst_element_register(plugin, "latentscore", GST_RANK_NONE, pt_latent_score_get_type());
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, latent,
                  "The stages of LatentTSF, and latent diagnostics", register_elements, PT_VERSION,
                  "MIT/X11", PACKAGE, PACKAGE)
