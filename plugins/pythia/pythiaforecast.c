/* pythiaforecast: a bin of the stages that a model needs, with the properties of the first and the
 * last.
 *
 *   ... ! serieswindow ! pythiaforecast model=amazon/chronos-2 ! forecastformat ! fdsink */
#include "plugins/base/stage.h"

GType pt_patch_get_type(void);
GType pt_decode_get_type(void);

G_DECLARE_FINAL_TYPE(PtForecastBin, pt_forecast_bin, PT, FORECAST_BIN, GstBin)

struct _PtForecastBin {
  GstBin parent;
  GstElement *patch, *decode;
};

G_DEFINE_FINAL_TYPE(PtForecastBin, pt_forecast_bin, GST_TYPE_BIN)

static GObject *owner_of(GObject *object, const GParamSpec *spec) {
  PtForecastBin *self = PT_FORECAST_BIN(object);
  gboolean first =
      g_object_class_find_property(G_OBJECT_GET_CLASS(self->patch), spec->name) != NULL;
  return G_OBJECT(first ? self->patch : self->decode);
}

static void set_property(GObject *object, G_GNUC_UNUSED guint id, const GValue *value,
                         GParamSpec *spec) {
  g_object_set_property(owner_of(object, spec), spec->name, value);
}

static void get_property(GObject *object, G_GNUC_UNUSED guint id, GValue *value, GParamSpec *spec) {
  g_object_get_property(owner_of(object, spec), spec->name, value);
}

static void expose_pad(PtForecastBin *self, GstElement *child, const char *name) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(child, name);
  GstPadTemplate *template = gst_element_get_pad_template(GST_ELEMENT(self), name);
  gst_element_add_pad(GST_ELEMENT(self), gst_ghost_pad_new_from_template(name, pad, template));
}

static void pt_forecast_bin_init(PtForecastBin *self) {
  GstElement *encode = gst_element_factory_make("pythiaencode", NULL);
  self->patch = gst_element_factory_make("pythiapatch", NULL);
  self->decode = gst_element_factory_make("pythiadecode", NULL);
  gst_bin_add_many(GST_BIN(self), self->patch, encode, self->decode, NULL);
  gst_element_link_many(self->patch, encode, self->decode, NULL);
  expose_pad(self, self->patch, "sink");
  expose_pad(self, self->decode, "src");
}

static void inherit(PtForecastBinClass *class, GType stage, const char *pad, guint *id) {
  PtStageClass *child = g_type_class_ref(stage);
  for (const PtProperty *property = child->info->properties; property->name; property++)
    g_object_class_install_property(G_OBJECT_CLASS(class), ++*id,
                                    pt_property_spec(property, stage));
  gst_element_class_add_pad_template(
      GST_ELEMENT_CLASS(class), gst_element_class_get_pad_template(GST_ELEMENT_CLASS(child), pad));
  g_type_class_unref(child);
}

static void pt_forecast_bin_class_init(PtForecastBinClass *class) {
  guint id = 0;
  G_OBJECT_CLASS(class)->set_property = set_property;
  G_OBJECT_CLASS(class)->get_property = get_property;
  inherit(class, pt_patch_get_type(), "sink", &id);
  inherit(class, pt_decode_get_type(), "src", &id);
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(class), "Pythia forecaster", "Filter/Bin",
      "Runs all the stages of a model. Reads windows. Writes forecasts", "The gst-pythia authors");
}
