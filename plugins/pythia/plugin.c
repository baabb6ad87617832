#include <gst/gst.h>

GType pt_null_context_get_type(void);
GType pt_pool_context_get_type(void);
GType pt_transformer_context_get_type(void);
GType pt_correct_get_type(void);
GType pt_decode_get_type(void);
GType pt_embed_get_type(void);
GType pt_encode_get_type(void);
GType pt_forecast_bin_get_type(void);
GType pt_loss_get_type(void);
GType pt_patch_get_type(void);
GType pt_predict_get_type(void);
GType pt_text_embed_get_type(void);

static gboolean register_elements(GstPlugin *plugin) {
  return gst_element_register(plugin, "nullcontext", GST_RANK_NONE, pt_null_context_get_type()) &&
         gst_element_register(plugin, "poolcontext", GST_RANK_NONE, pt_pool_context_get_type()) &&
         gst_element_register(plugin, "pythiacontext", GST_RANK_NONE,
                              pt_transformer_context_get_type()) &&
         gst_element_register(plugin, "pythiacorrect", GST_RANK_NONE, pt_correct_get_type()) &&
         gst_element_register(plugin, "pythiadecode", GST_RANK_NONE, pt_decode_get_type()) &&
         gst_element_register(plugin, "pythiaembed", GST_RANK_NONE, pt_embed_get_type()) &&
         gst_element_register(plugin, "pythiaencode", GST_RANK_NONE, pt_encode_get_type()) &&
         gst_element_register(plugin, "pythiaforecast", GST_RANK_NONE,
                              pt_forecast_bin_get_type()) &&
         gst_element_register(plugin, "pythialoss", GST_RANK_NONE, pt_loss_get_type()) &&
         gst_element_register(plugin, "pythiapatch", GST_RANK_NONE, pt_patch_get_type()) &&
         gst_element_register(plugin, "pythiapredict", GST_RANK_NONE, pt_predict_get_type()) &&
         gst_element_register(plugin, "textembed", GST_RANK_NONE, pt_text_embed_get_type());
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, pythia,
                  "The stages of Pythia and its backbones", register_elements, PT_VERSION,
                  "MIT/X11", PACKAGE, PACKAGE)
