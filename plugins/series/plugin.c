#include <gst/gst.h>

GType pt_corpus_source_get_type(void);
GType pt_epoch_source_get_type(void);
GType pt_demo_source_get_type(void);
GType pt_series_parse_get_type(void);
GType pt_series_perturb_get_type(void);
GType pt_series_test_source_get_type(void);
GType pt_series_window_get_type(void);
GType pt_suite_source_get_type(void);

static gboolean register_elements(GstPlugin *plugin) {
  return gst_element_register(plugin, "corpussrc", GST_RANK_NONE, pt_corpus_source_get_type()) &&
         gst_element_register(plugin, "epochsrc", GST_RANK_NONE, pt_epoch_source_get_type()) &&
         gst_element_register(plugin, "seriesdemosrc", GST_RANK_NONE, pt_demo_source_get_type()) &&
         gst_element_register(plugin, "seriesparse", GST_RANK_NONE, pt_series_parse_get_type()) &&
         gst_element_register(plugin, "seriesperturb", GST_RANK_NONE,
                              pt_series_perturb_get_type()) &&
         gst_element_register(plugin, "seriestestsrc", GST_RANK_NONE,
                              pt_series_test_source_get_type()) &&
         gst_element_register(plugin, "serieswindow", GST_RANK_NONE, pt_series_window_get_type()) &&
         gst_element_register(plugin, "suitesrc", GST_RANK_NONE, pt_suite_source_get_type());
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, series,
                  "Time series, from bytes to windows", register_elements, PT_VERSION, "MIT/X11",
                  PACKAGE, PACKAGE)
