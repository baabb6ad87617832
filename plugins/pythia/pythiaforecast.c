/* pythiaforecast: a bin of the stages that a model needs, with the properties of pythiapatch,
 * pythiaencode and pythiadecode.
 *
 *   ... ! serieswindow ! pythiaforecast model=amazon/chronos-2 ! forecastformat ! fdsink */

#include "plugins/base/stage.h"

GType pt_patch_get_type(void);
GType pt_encode_get_type(void);
GType pt_decode_get_type(void);

G_DECLARE_FINAL_TYPE(PtForecastBin, pt_forecast_bin, PT, FORECAST_BIN, GstBin)

struct _PtForecastBin {
  GstBin parent;
  GstElement *patch, *encode, *decode;
  char *context_module;
  GList *chain; /* the model's own stages, last first */
};

G_DEFINE_FINAL_TYPE(PtForecastBin, pt_forecast_bin, GST_TYPE_BIN)

enum { CONTEXT_MODULE = 1 };

static GObject *owner_of(GObject *object, const GParamSpec *spec) {
  PtForecastBin *self = PT_FORECAST_BIN(object);
  GstElement *children[] = {self->patch, self->encode, self->decode}, **child = children;
  while (*child != self->decode &&
         !g_object_class_find_property(G_OBJECT_GET_CLASS(*child), spec->name))
    child++;
  return G_OBJECT(*child);
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec) {
  PtForecastBin *self = PT_FORECAST_BIN(object);
  if (id != CONTEXT_MODULE) {
    g_object_set_property(owner_of(object, spec), spec->name, value);
    return;
  }
  g_free(self->context_module);
  self->context_module = g_value_dup_string(value);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec) {
  if (id == CONTEXT_MODULE)
    g_value_set_string(value, PT_FORECAST_BIN(object)->context_module);
  else
    g_object_get_property(owner_of(object, spec), spec->name, value);
}

static void finalize(GObject *object) {
  g_free(PT_FORECAST_BIN(object)->context_module);
  G_OBJECT_CLASS(pt_forecast_bin_parent_class)->finalize(object);
}

static void expose_pad(PtForecastBin *self, GstElement *child, const char *name) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(child, name);
  GstPadTemplate *template = gst_element_get_pad_template(GST_ELEMENT(self), name);
  gst_element_add_pad(GST_ELEMENT(self), gst_ghost_pad_new_from_template(name, pad, template));
}

static void pt_forecast_bin_init(PtForecastBin *self) {
  self->encode = gst_element_factory_make("pythiaencode", NULL);
  self->patch = gst_element_factory_make("pythiapatch", NULL);
  self->decode = gst_element_factory_make("pythiadecode", NULL);
  gst_bin_add_many(GST_BIN(self), self->patch, self->encode, self->decode, NULL);
  gst_element_link_many(self->patch, self->encode, self->decode, NULL);
  expose_pad(self, self->patch, "sink");
  expose_pad(self, self->decode, "src");
}

static void remove_chain(PtForecastBin *self) {
  for (GList *link = self->chain; link; link = link->next) {
    gst_element_set_state(link->data, GST_STATE_NULL);
    gst_bin_remove(GST_BIN(self), link->data);
  }
  if (self->chain)
    gst_element_link(self->encode, self->decode);
  g_clear_pointer(&self->chain, g_list_free);
}

/* NULL unless it was made to stand in a chain: a downloaded config may name no other element. */
static GstElement *make_stage(const char *name) {
  g_autoptr(GstElement) stage = gst_element_factory_make(name, NULL);
  if (stage)
    gst_object_ref_sink(stage);
  return PT_IS_STAGE(stage) && PT_STAGE_GET_CLASS(stage)->info->in_chain ? g_steal_pointer(&stage)
                                                                         : NULL;
}

static gboolean is_context_module(const char *name) {
  g_autoptr(GstElement) stage = make_stage(name);
  g_auto(GStrv) writes = pt_split_list(stage ? PT_STAGE_GET_CLASS(stage)->info->writes : NULL);
  return g_strv_contains((const char *const *)writes, "context");
}

static gboolean swap_context_module(const char *module, char **chain, GError **error) {
  if (!is_context_module(module))
    return pt_fail(error, PT_ERROR_SETTING,
                   "\"%s\" is not an installed context module, such as pythiacontext, poolcontext "
                   "or nullcontext",
                   module);
  while (*chain && !is_context_module(*chain))
    chain++;
  if (!*chain)
    return pt_fail(error, PT_ERROR_SETTING, "the model has no context module for %s to replace",
                   module);
  g_free(*chain);
  *chain = g_strdup(module);
  return TRUE;
}

static gboolean add_stage(PtForecastBin *self, const char *name, GError **error) {
  g_autoptr(GstElement) stage = make_stage(name);
  if (!stage)
    return pt_fail(error, PT_ERROR_MODEL,
                   "the model needs the stage \"%s\", which is not installed", name);
  GstElement *before = self->chain ? self->chain->data : self->encode;
  gst_bin_add(GST_BIN(self), stage);
  gst_element_unlink(before, self->decode);
  gst_element_link_many(before, stage, self->decode, NULL);
  self->chain = g_list_prepend(self->chain, stage);
  return TRUE;
}

/* Loads the model, and puts the stages that it names between the encoder and the decoder. */
static gboolean build_chain(PtForecastBin *self) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(self->patch, "sink");
  g_autoptr(GstQuery) query =
      gst_query_new_custom(GST_QUERY_CUSTOM, gst_structure_new_empty(PT_CHAIN_QUESTION));
  g_autoptr(GError) error = NULL;
  remove_chain(self);
  if (gst_element_set_state(self->patch, GST_STATE_PAUSED) == GST_STATE_CHANGE_FAILURE ||
      gst_element_set_state(self->patch, GST_STATE_READY) == GST_STATE_CHANGE_FAILURE ||
      !gst_pad_query(pad, query))
    return FALSE;
  g_auto(GStrv) names =
      pt_split_list(gst_structure_get_string(gst_query_get_structure(query), "chain"));
  if (self->context_module)
    swap_context_module(self->context_module, names, &error);
  for (char **name = names; *name && !error; name++)
    add_stage(self, *name, &error);
  if (error) {
    pt_post_error(self, error);
    gst_element_set_state(self->patch, GST_STATE_NULL);
  }
  return !error;
}

/* The model may have been changed in READY, which is why the chain is built twice. */
static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
  PtForecastBin *self = PT_FORECAST_BIN(element);
  if ((transition == GST_STATE_CHANGE_NULL_TO_READY ||
       transition == GST_STATE_CHANGE_READY_TO_PAUSED) &&
      !build_chain(self))
    return GST_STATE_CHANGE_FAILURE;
  GstStateChangeReturn result =
      GST_ELEMENT_CLASS(pt_forecast_bin_parent_class)->change_state(element, transition);
  if (transition == GST_STATE_CHANGE_READY_TO_NULL)
    remove_chain(self);
  return result;
}

static void inherit(PtForecastBinClass *class, GType stage, const char *pad, guint *id) {
  PtStageClass *child = g_type_class_ref(stage);
  for (const PtProperty *property = child->info->properties; property->name; property++)
    g_object_class_install_property(G_OBJECT_CLASS(class), ++*id,
                                    pt_property_spec(property, stage));
  if (pad)
    gst_element_class_add_pad_template(
        GST_ELEMENT_CLASS(class),
        gst_element_class_get_pad_template(GST_ELEMENT_CLASS(child), pad));
  g_type_class_unref(child);
}

static void pt_forecast_bin_class_init(PtForecastBinClass *class) {
  guint id = CONTEXT_MODULE;
  G_OBJECT_CLASS(class)->finalize = finalize;
  G_OBJECT_CLASS(class)->set_property = set_property;
  G_OBJECT_CLASS(class)->get_property = get_property;
  GST_ELEMENT_CLASS(class)->change_state = change_state;
  g_object_class_install_property(
      G_OBJECT_CLASS(class), CONTEXT_MODULE,
      g_param_spec_string(
          "context-module", NULL,
          "An element to take the place of the model's context module, such as poolcontext", NULL,
          G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY));
  inherit(class, pt_patch_get_type(), "sink", &id);
  inherit(class, pt_encode_get_type(), NULL, &id);
  inherit(class, pt_decode_get_type(), "src", &id);
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(class), "Pythia forecaster", "Filter/Bin",
      "Runs all the stages of a model. Reads windows. Writes forecasts", "The gst-pythia authors");
}
