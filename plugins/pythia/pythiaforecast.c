/* pythiaforecast: a bin of the stages that a model needs, with the properties of pythiapatch,
 * pythiaencode and pythiadecode.
 *
 *   ... ! serieswindow ! pythiaforecast model=amazon/chronos-2 ! forecastformat ! fdsink
 *
 * When model, precision or context-module is set while it plays, another thread loads and tries a
 * whole new chain of stages, which takes over between two batches. If that fails, a warning says
 * why and nothing changes. */
#include "plugins/base/views.h"
#include "plugins/pythia/trial.h"

#define CONTEXT_MODULE "context-module"

G_DECLARE_FINAL_TYPE(PtForecastBin, pt_forecast_bin, PT, FORECAST_BIN, GstBin)

struct _PtForecastBin {
  GstBin parent;
  GstPad *sink, *source;
  gint64 entered;      /* when the batch inside came in */
  GThreadPool *loader; /* from PAUSED on */

  GRecMutex lock; /* guards the rest; taken after the stream lock */
  PtChain *chain, *successor;
  GstStructure *given, *successors; /* the properties that the user set, for each of the two */
  GstStructure *changes;            /* those that the loader has yet to see */
  GPtrArray *windows;               /* the latest, to try a model on */
};

G_DEFINE_FINAL_TYPE(PtForecastBin, pt_forecast_bin, GST_TYPE_BIN)

#define LOCK(self) \
  G_GNUC_UNUSED g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&(self)->lock)

static gboolean apply(GQuark key, const GValue *value, gpointer chain) {
  const char *name = g_quark_to_string(key);
  if (!g_str_equal(name, CONTEXT_MODULE))
    g_object_set_property(pt_chain_owner(chain, name), name, value);
  return TRUE;
}

static void set_property(GObject *object, G_GNUC_UNUSED guint id, const GValue *value,
                         GParamSpec *spec) {
  PtForecastBin *self = PT_FORECAST_BIN(object);
  LOCK(self);
  if (self->loader && (spec->flags & GST_PARAM_MUTABLE_PLAYING)) {
    gst_structure_set_value(self->changes, spec->name, value);
    return;
  }
  if (!self->loader)
    gst_structure_set_value(self->given, spec->name, value);
  apply(g_param_spec_get_name_quark(spec), value, self->chain);
}

/* This follows a whole g_object_set(), so a model and its context module change together. */
static void dispatch_properties_changed(GObject *object, guint count, GParamSpec **specs) {
  PtForecastBin *self = PT_FORECAST_BIN(object);
  G_OBJECT_CLASS(pt_forecast_bin_parent_class)->dispatch_properties_changed(object, count, specs);
  LOCK(self);
  if (self->loader && gst_structure_n_fields(self->changes))
    g_thread_pool_push(self->loader, self, NULL);
}

static void get_property(GObject *object, G_GNUC_UNUSED guint id, GValue *value, GParamSpec *spec) {
  PtForecastBin *self = PT_FORECAST_BIN(object);
  LOCK(self);
  if (g_str_equal(spec->name, CONTEXT_MODULE))
    g_value_set_string(value, gst_structure_get_string(self->given, CONTEXT_MODULE));
  else
    g_object_get_property(pt_chain_owner(self->chain, spec->name), spec->name, value);
}

/* Linking tells upstream to ask for the model's limits again. */
static void link_chain(PtForecastBin *self) {
  g_autoptr(GstPad) sink = gst_element_get_static_pad(self->chain->bin, "sink");
  g_autoptr(GstPad) source = gst_element_get_static_pad(self->chain->bin, "src");
  gst_bin_add(GST_BIN(self), self->chain->bin);
  gst_ghost_pad_set_target(GST_GHOST_PAD(self->source), source);
  gst_ghost_pad_set_target(GST_GHOST_PAD(self->sink), sink);
}

/* With the stream lock. No stage holds a batch back, so none is inside the old chain. */
static void hand_over(PtForecastBin *self) {
  LOCK(self);
  if (!self->successor)
    return;
  g_autoptr(PtChain) old = self->chain;
  gst_bin_remove(GST_BIN(self), old->bin);
  self->chain = g_steal_pointer(&self->successor);
  gst_structure_free(self->given);
  self->given = g_steal_pointer(&self->successors);
  link_chain(self);
  gst_element_sync_state_with_parent(self->chain->bin);
}

/* Under load the loader might never get the stream lock, so each batch looks for a successor too.
 * Views were chosen for the present model, so for them that is done when seriesviews asks. */
static GstPadProbeReturn before_batch(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *probe,
                                      gpointer data) {
  PtForecastBin *self = data;
  GstBuffer *batch = GST_PAD_PROBE_INFO_BUFFER(probe);
  const PtPass *pass = pt_batch_get(batch, "views");
  GPtrArray *windows = pt_batch_get(pass ? pass->origin : batch, "windows");
  LOCK(self);
  if (!pass)
    hand_over(self);
  self->entered = g_get_monotonic_time();
  if (windows && windows->len) {
    g_clear_pointer(&self->windows, g_ptr_array_unref);
    self->windows = g_ptr_array_ref(windows);
  }
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn after_batch(G_GNUC_UNUSED GstPad *pad,
                                     G_GNUC_UNUSED GstPadProbeInfo *probe, gpointer data) {
  PtForecastBin *self = data;
  pt_stage_count(self->chain->decode, "model_seconds_total",
                 (double)(g_get_monotonic_time() - self->entered) / G_USEC_PER_SEC);
  return GST_PAD_PROBE_OK;
}

static gboolean copy_field(GQuark key, const GValue *value, gpointer to) {
  gst_structure_id_set_value(to, key, value);
  return TRUE;
}

/* The properties of the next chain, or NULL if an earlier call has taken the changes. */
static GstStructure *take_changes(PtForecastBin *self, GPtrArray **windows) {
  LOCK(self);
  if (!gst_structure_n_fields(self->changes))
    return NULL;
  GstStructure *properties = gst_structure_copy(self->given);
  gst_structure_foreach(self->changes, copy_field, properties);
  gst_structure_remove_all_fields(self->changes);
  *windows = self->windows ? g_ptr_array_ref(self->windows) : NULL;
  return properties;
}

static void replace_model(gpointer data, G_GNUC_UNUSED gpointer unused) {
  PtForecastBin *self = data;
  g_autoptr(GPtrArray) windows = NULL;
  g_autoptr(GstStructure) properties = take_changes(self, &windows);
  g_autoptr(GError) error = NULL;
  if (!properties)
    return;
  g_autoptr(PtChain) chain = pt_chain_new();
  gst_structure_foreach(properties, apply, chain);
  if (!pt_chain_try(chain, self->chain, gst_structure_get_string(properties, CONTEXT_MODULE),
                    windows, &error)) {
    GST_ELEMENT_WARNING(self, RESOURCE, FAILED, ("%s; the old model carries on", error->message),
                        (NULL));
    return;
  }
  g_autofree char *name = NULL;
  g_object_get(chain->patch, "model", &name, NULL);
  g_rec_mutex_lock(&self->lock);
  self->successor = g_steal_pointer(&chain);
  self->successors = g_steal_pointer(&properties);
  g_rec_mutex_unlock(&self->lock);
  GST_PAD_STREAM_LOCK(self->sink);
  hand_over(self);
  GST_PAD_STREAM_UNLOCK(self->sink);
  pt_post_note(self, "switched to the model %s", name);
}

/* Questions come from other threads, and must not meet a chain that is being replaced. */
static gboolean answer_query(GstPad *pad, GstObject *parent, GstQuery *query) {
  PtForecastBin *self = PT_FORECAST_BIN(parent);
  if (GST_QUERY_TYPE(query) != GST_QUERY_CUSTOM)
    return gst_pad_query_default(pad, parent, query);
  GstStructure *question = gst_query_writable_structure(query);
  if (pt_view_offer(question) && GST_PAD_STREAM_TRYLOCK(self->sink)) {
    hand_over(self);
    GST_PAD_STREAM_UNLOCK(self->sink);
  }
  LOCK(self);
  const char *module = gst_structure_get_string(self->given, CONTEXT_MODULE);
  if (module && gst_structure_has_name(question, PT_MODEL_QUESTION))
    gst_structure_set(question, CONTEXT_MODULE, G_TYPE_STRING, module, NULL);
  return gst_pad_query_default(pad, parent, query);
}

static GstPad *add_pad(PtForecastBin *self, const char *name) {
  GstPadTemplate *template = gst_element_get_pad_template(GST_ELEMENT(self), name);
  GstPad *pad = gst_ghost_pad_new_no_target_from_template(name, template);
  gst_pad_set_query_function(pad, answer_query);
  gst_element_add_pad(GST_ELEMENT(self), pad);
  return pad;
}

static void pt_forecast_bin_init(PtForecastBin *self) {
  g_rec_mutex_init(&self->lock);
  self->given = gst_structure_new_empty("properties");
  self->changes = gst_structure_new_empty("properties");
  self->chain = pt_chain_new();
  self->sink = add_pad(self, "sink");
  self->source = add_pad(self, "src");
  gst_pad_add_probe(self->sink, GST_PAD_PROBE_TYPE_BUFFER, before_batch, self, NULL);
  gst_pad_add_probe(self->source, GST_PAD_PROBE_TYPE_BUFFER, after_batch, self, NULL);
  link_chain(self);
}

static void finalize(GObject *object) {
  PtForecastBin *self = PT_FORECAST_BIN(object);
  pt_chain_free(self->chain);
  gst_structure_free(self->given);
  gst_structure_free(self->changes);
  g_rec_mutex_clear(&self->lock);
  G_OBJECT_CLASS(pt_forecast_bin_parent_class)->finalize(object);
}

static void start_loader(PtForecastBin *self) {
  LOCK(self);
  self->loader = g_thread_pool_new(replace_model, NULL, 1, FALSE, NULL);
}

/* A replacement that has been asked for is waited for. */
static void stop_loader(PtForecastBin *self) {
  g_rec_mutex_lock(&self->lock);
  GThreadPool *loader = g_steal_pointer(&self->loader);
  g_rec_mutex_unlock(&self->lock);
  if (loader)
    g_thread_pool_free(loader, FALSE, TRUE);
}

/* The model may have been changed in READY, which is why the chain is loaded twice. */
static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
  PtForecastBin *self = PT_FORECAST_BIN(element);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    stop_loader(self);
  if ((transition == GST_STATE_CHANGE_NULL_TO_READY ||
       transition == GST_STATE_CHANGE_READY_TO_PAUSED) &&
      !pt_chain_load(self->chain, gst_structure_get_string(self->given, CONTEXT_MODULE)))
    return GST_STATE_CHANGE_FAILURE;
  GstStateChangeReturn result =
      GST_ELEMENT_CLASS(pt_forecast_bin_parent_class)->change_state(element, transition);
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED && result != GST_STATE_CHANGE_FAILURE)
    start_loader(self);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    g_clear_pointer(&self->windows, g_ptr_array_unref);
  if (transition == GST_STATE_CHANGE_READY_TO_NULL)
    pt_chain_unload(self->chain);
  return result;
}

static void inherit(PtForecastBinClass *class, GType stage, const char *pad, guint *id) {
  PtStageClass *child = g_type_class_ref(stage);
  for (const PtProperty *property = child->info->properties; property->name; property++) {
    GParamSpec *spec = pt_property_spec(property, stage);
    if (g_str_equal(property->name, "model") || g_str_equal(property->name, "precision"))
      spec->flags |= GST_PARAM_MUTABLE_PLAYING;
    g_object_class_install_property(G_OBJECT_CLASS(class), ++*id, spec);
  }
  if (pad)
    gst_element_class_add_pad_template(
        GST_ELEMENT_CLASS(class),
        gst_element_class_get_pad_template(GST_ELEMENT_CLASS(child), pad));
  g_type_class_unref(child);
}

static void pt_forecast_bin_class_init(PtForecastBinClass *class) {
  guint id = 1;
  G_OBJECT_CLASS(class)->finalize = finalize;
  G_OBJECT_CLASS(class)->set_property = set_property;
  G_OBJECT_CLASS(class)->get_property = get_property;
  G_OBJECT_CLASS(class)->dispatch_properties_changed = dispatch_properties_changed;
  GST_ELEMENT_CLASS(class)->change_state = change_state;
  g_object_class_install_property(
      G_OBJECT_CLASS(class), id,
      g_param_spec_string(
          CONTEXT_MODULE, NULL,
          "An element to take the place of the model's context module, such as poolcontext", NULL,
          G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING));
  inherit(class, pt_patch_get_type(), "sink", &id);
  inherit(class, pt_encode_get_type(), NULL, &id);
  inherit(class, pt_decode_get_type(), "src", &id);
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(class), "Pythia forecaster", "Filter/Bin",
      "Runs all the stages of a model. Reads windows. Writes forecasts", "The gst-pythia authors");
}
