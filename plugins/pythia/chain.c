#include "plugins/pythia/chain.h"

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
  gst_object_unref(chain->bin);
  g_list_free(chain->middle);
  g_free(chain);
}

GObject *pt_chain_owner(const PtChain *chain, const char *property) {
  GstElement *stages[] = {chain->patch, chain->encode, chain->decode}, **stage = stages;
  while (*stage != chain->decode &&
         !g_object_class_find_property(G_OBJECT_GET_CLASS(*stage), property))
    stage++;
  return G_OBJECT(*stage);
}

void pt_chain_unload(PtChain *chain) {
  for (GList *link = chain->middle; link; link = link->next) {
    gst_element_set_state(link->data, GST_STATE_NULL);
    gst_bin_remove(GST_BIN(chain->bin), link->data);
  }
  if (chain->middle)
    gst_element_link(chain->encode, chain->decode);
  g_clear_pointer(&chain->middle, g_list_free);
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
  GstElement *before = chain->middle ? chain->middle->data : chain->encode;
  gst_bin_add(GST_BIN(chain->bin), stage);
  gst_element_unlink(before, chain->decode);
  gst_element_link_many(before, stage, chain->decode, NULL);
  chain->middle = g_list_prepend(chain->middle, stage);
  return TRUE;
}

gboolean pt_chain_load(PtChain *chain, const char *context_module) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(chain->patch, "sink");
  g_autoptr(GstQuery) query =
      gst_query_new_custom(GST_QUERY_CUSTOM, gst_structure_new_empty(PT_CHAIN_QUESTION));
  g_autoptr(GError) error = NULL;
  pt_chain_unload(chain);
  if (gst_element_set_state(chain->patch, GST_STATE_PAUSED) == GST_STATE_CHANGE_FAILURE ||
      gst_element_set_state(chain->patch, GST_STATE_READY) == GST_STATE_CHANGE_FAILURE ||
      !gst_pad_query(pad, query))
    return FALSE;
  g_auto(GStrv) names =
      pt_split_list(gst_structure_get_string(gst_query_get_structure(query), "chain"));
  if (context_module)
    swap_context_module(context_module, names, &error);
  for (char **name = names; *name && !error; name++)
    add_stage(chain, *name, &error);
  if (error) {
    pt_post_error(chain->patch, error);
    gst_element_set_state(chain->patch, GST_STATE_NULL);
  }
  return !error;
}
