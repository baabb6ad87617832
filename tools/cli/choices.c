#include "tools/cli/choices.h"

#include "plugins/base/property.h"

static gboolean check_word(GstElement *element, const char *word, GError **error) {
  g_auto(GStrv) pair = g_strsplit(word, "=", 2);
  GParamSpec *spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), pair[0]);
  g_auto(GValue) value = G_VALUE_INIT;
  return !spec || !G_IS_PARAM_SPEC_ENUM(spec) || pt_property_parse(spec, pair[1], &value, error);
}

gboolean pt_check_choices(char *const *words, GError **error) {
  g_autoptr(GstElement) element = NULL;
  for (; *words; words++) {
    if (!strchr(*words, '=')) {
      gst_clear_object(&element);
      element = gst_element_factory_make(*words, NULL);
      element = element ? gst_object_ref_sink(element) : NULL;
    } else if (element && !check_word(element, *words, error)) {
      return FALSE;
    }
  }
  return TRUE;
}
