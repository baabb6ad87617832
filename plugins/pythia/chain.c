#include "plugins/pythia/chain.h"

#include "plugins/base/opening.h"

static void expose_pad(GstElement *bin, GstElement *stage, const char *name) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(stage, name);
  gst_element_add_pad(bin, gst_ghost_pad_new(name, pad));
}

PtChain *pt_chain_new(void) {
  PtChain *chain = g_new(PtChain, 1);
  *chain = (PtChain){
      .bin = gst_object_ref_sink(gst_bin_new(NULL)),
      .patch = gst_element_factory_make("pythiapatch", NULL),
      .encode = gst_element_factory_make("pythiaencode", NULL),
      .decode = gst_element_factory_make("pythiadecode", NULL),
  };
  gst_bin_add_many(GST_BIN(chain->bin), chain->patch, chain->encode, chain->decode, NULL);
  gst_element_link_many(chain->patch, chain->encode, chain->decode, NULL);
  expose_pad(chain->bin, chain->patch, "sink");
  expose_pad(chain->bin, chain->decode, "src");
  return chain;
}

void pt_chain_free(PtChain *chain) {
  gst_element_set_state(chain->bin, GST_STATE_NULL);
  gst_element_set_state(chain->patch, GST_STATE_NULL);
  pt_chain_unload(chain);
  gst_object_unref(chain->bin);
  g_free(chain);
}

GObject *pt_chain_owner(const PtChain *chain, const char *property) {
  GstElement *stages[] = {chain->patch, chain->encode, chain->decode}, **stage = stages;
  while (*stage != chain->decode &&
         !g_object_class_find_property(G_OBJECT_GET_CLASS(*stage), property))
    stage++;
  return G_OBJECT(*stage);
}

static void aim_pad(PtChain *chain, GstElement *stage, const char *name) {
  g_autoptr(GstPad) ghost = gst_element_get_static_pad(chain->bin, name);
  g_autoptr(GstPad) pad = gst_element_get_static_pad(stage, name);
  gst_ghost_pad_set_target(GST_GHOST_PAD(ghost), pad);
}

static void remove_stage(gpointer stage, gpointer bin) {
  gst_element_set_state(stage, GST_STATE_NULL);
  gst_bin_remove(bin, stage);
}

void pt_chain_unload(PtChain *chain) {
  g_list_foreach(chain->middle, remove_stage, chain->bin);
  if (chain->middle && !chain->scale)
    gst_element_link(chain->encode, chain->decode);
  g_clear_pointer(&chain->middle, g_list_free);
  if (!chain->scale)
    return;
  aim_pad(chain, chain->patch, "sink");
  aim_pad(chain, chain->decode, "src");
  remove_stage(g_steal_pointer(&chain->scale), chain->bin);
  remove_stage(g_steal_pointer(&chain->bands), chain->bin);
  gst_element_set_locked_state(chain->patch, FALSE);
}

static gboolean is_latent(const PtChain *chain) {
  g_autoptr(PtModel) shared = pt_shared_model(chain->patch);
  g_autofree char *name = NULL;
  g_object_get(chain->patch, "model", &name, NULL);
  return shared ? !shared->backbone : pt_model_is_latent(name);
}

/* Those that change no forecast may be asked for in vain. */
static gboolean pass_on_properties(GstElement *from, GstElement *to, GError **error) {
  for (const PtProperty *property = PT_STAGE_GET_CLASS(from)->info->properties; property->name;
       property++) {
    g_auto(GValue) value = G_VALUE_INIT;
    g_object_get_property(G_OBJECT(from), property->name, &value);
    if (g_param_value_defaults(
            g_object_class_find_property(G_OBJECT_GET_CLASS(from), property->name), &value) ||
        pt_is_any_of(property->name, (const char *[]){"precision", "cache", "targets", NULL}))
      continue;
    if (!g_object_class_find_property(G_OBJECT_GET_CLASS(to), property->name))
      return pt_fail(error, PT_ERROR_SETTING, "%s does not apply to a LatentTSF; leave it out",
                     property->name);
    g_object_set_property(G_OBJECT(to), property->name, &value);
  }
  return TRUE;
}

static gboolean use_latent_ends(PtChain *chain, GError **error) {
  chain->scale = gst_element_factory_make("latentscale", NULL);
  if (!chain->scale)
    return pt_fail(error, PT_ERROR_MODEL,
                   "the model needs the plugin \"latent\", which is not installed");
  chain->bands = gst_element_factory_make("latentbands", NULL);
  gst_element_set_locked_state(chain->patch, TRUE);
  gst_element_set_state(chain->patch, GST_STATE_NULL);
  gst_bin_add_many(GST_BIN(chain->bin), chain->scale, chain->bands, NULL);
  gst_element_link(chain->scale, chain->bands);
  aim_pad(chain, chain->scale, "sink");
  aim_pad(chain, chain->bands, "src");
  return pass_on_properties(chain->patch, chain->scale, error) &&
         pass_on_properties(chain->encode, chain->scale, error) &&
         pass_on_properties(chain->decode, chain->bands, error);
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

static gboolean swap_context_module(const char *module, char **names, GError **error) {
  if (!is_context_module(module))
    return pt_fail(error, PT_ERROR_SETTING,
                   "\"%s\" is not an installed context module, such as pythiacontext, poolcontext "
                   "or nullcontext",
                   module);
  while (*names && !is_context_module(*names))
    names++;
  if (!*names)
    return pt_fail(error, PT_ERROR_SETTING, "the model has no context module for %s to replace",
                   module);
  g_free(*names);
  *names = g_strdup(module);
  return TRUE;
}

static gboolean add_stage(PtChain *chain, const char *name, GError **error) {
  g_autoptr(GstElement) stage = make_stage(name);
  if (!stage)
    return pt_fail(error, PT_ERROR_MODEL,
                   "the model needs the stage \"%s\", which is not installed", name);
  GstElement *before = chain->middle  ? chain->middle->data
                       : chain->scale ? chain->scale
                                      : chain->encode;
  GstElement *last = chain->bands ? chain->bands : chain->decode;
  gst_bin_add(GST_BIN(chain->bin), stage);
  gst_element_unlink(before, last);
  gst_element_link_many(before, stage, last, NULL);
  chain->middle = g_list_prepend(chain->middle, stage);
  return TRUE;
}

/* The names of the model's own stages, or NULL once `first` has posted why it has no model. */
static GStrv load_model(GstElement *first) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(first, "sink");
  g_autoptr(GstQuery) query =
      gst_query_new_custom(GST_QUERY_CUSTOM, gst_structure_new_empty(PT_CHAIN_QUESTION));
  if (gst_element_set_state(first, GST_STATE_PAUSED) == GST_STATE_CHANGE_FAILURE ||
      gst_element_set_state(first, GST_STATE_READY) == GST_STATE_CHANGE_FAILURE ||
      !gst_pad_query(pad, query))
    return NULL;
  return pt_split_list(gst_structure_get_string(gst_query_get_structure(query), "chain"));
}

gboolean pt_chain_load(PtChain *chain, const char *context_module) {
  g_autoptr(GError) error = NULL;
  pt_chain_unload(chain);
  gboolean ready = !is_latent(chain) || use_latent_ends(chain, &error);
  g_auto(GStrv) names = ready ? load_model(chain->scale ? chain->scale : chain->patch) : NULL;
  if (names && chain->scale && !g_strv_contains((const char *const *)names, "latentpredict"))
    g_set_error(&error, PT_ERROR, PT_ERROR_MODEL,
                "the model is only an autoencoder; `pythia train latenttsf` adds a forecaster");
  else if (names && context_module)
    swap_context_module(context_module, names, &error);
  for (char **name = names; name && *name && !error; name++)
    add_stage(chain, *name, &error);
  if (error) {
    pt_post_error(chain->patch, error);
    gst_element_set_state(chain->patch, GST_STATE_NULL);
    pt_chain_unload(chain);
  }
  return names && !error;
}
