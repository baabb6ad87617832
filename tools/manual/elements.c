#include "plugins/base/stage.h"
#include "tools/manual/manual.h"

#define MARKDOWN "\\|*<>[]"

static void append_choices(GString *text, const GEnumClass *choices) {
  for (guint i = 0; i < choices->n_values; i++)
    g_string_append_printf(text, "%s`%s`", i > 0 ? ", " : "", choices->values[i].value_nick);
}

/* A number's range is checked when its stage starts, so only the stage's table knows it. */
static void append_range(GString *text, gpointer class, const char *name) {
  const PtProperty *property =
      PT_IS_STAGE_CLASS(class) ? PT_STAGE_CLASS(class)->info->properties : NULL;
  while (property && property->name && !g_str_equal(property->name, name))
    property++;
  if (!property || !property->name)
    g_string_append(text, "a number");
  else if (property->most >= G_MAXINT)
    g_string_append_printf(text, "from %g", property->least);
  else
    g_string_append_printf(text, "%.10g to %.10g", property->least, property->most);
}

static char *spell(const GValue *value) {
  if (G_VALUE_HOLDS_STRING(value))
    return g_value_dup_string(value);
  return G_VALUE_HOLDS_DOUBLE(value) ? g_strdup_printf("%g", g_value_get_double(value))
                                     : gst_value_serialize(value);
}

static void write_property(GString *text, gpointer class, GParamSpec *spec) {
  g_autofree char *initial = spell(g_param_spec_get_default_value(spec));
  g_string_append_printf(text, "| `%s` | ", spec->name);
  if (G_IS_PARAM_SPEC_ENUM(spec))
    append_choices(text, G_PARAM_SPEC_ENUM(spec)->enum_class);
  else if (G_IS_PARAM_SPEC_INT(spec) || G_IS_PARAM_SPEC_DOUBLE(spec))
    append_range(text, class, spec->name);
  else
    g_string_append(text, G_IS_PARAM_SPEC_BOOLEAN(spec) ? "`true`, `false`" : "text");
  g_string_append_printf(text, initial && *initial ? " | `%s` | " : " | | ", initial);
  pt_append_escaped(text, g_param_spec_get_blurb(spec), MARKDOWN);
  g_string_append(text, " |\n");
}

static void write_element(GString *text, GstElementFactory *factory) {
  GType type = gst_element_factory_get_element_type(factory);
  g_autoptr(GTypeClass) class = g_type_class_ref(type);
  guint count;
  g_autofree GParamSpec **specs = g_object_class_list_properties(G_OBJECT_CLASS(class), &count);
  const char *head = "\n| property | takes | default | meaning |\n|---|---|---|---|\n";
  g_string_append_printf(text, "\n## %s\n\n", GST_OBJECT_NAME(factory));
  pt_append_escaped(
      text, gst_element_factory_get_metadata(factory, GST_ELEMENT_METADATA_DESCRIPTION), MARKDOWN);
  g_string_append(text, ".\n");
  for (guint i = 0; i < count; i++)
    if (specs[i]->owner_type == type) {
      g_string_append(text, head);
      write_property(text, class, specs[i]);
      head = "";
    }
}

static int by_plugin_and_name(gconstpointer a, gconstpointer b) {
  int order = g_strcmp0(gst_plugin_feature_get_plugin_name((gpointer)a),
                        gst_plugin_feature_get_plugin_name((gpointer)b));
  return order ? order : strcmp(GST_OBJECT_NAME(a), GST_OBJECT_NAME(b));
}

void pt_write_elements(GString *text) {
  GList *factories =
      g_list_sort(gst_registry_get_feature_list(gst_registry_get(), GST_TYPE_ELEMENT_FACTORY),
                  by_plugin_and_name);
  g_autoptr(GString) sections = g_string_new(NULL);
  g_string_append(text, "| plugin | element | what it is |\n|---|---|---|\n");
  for (GList *link = factories; link; link = link->next) {
    g_autoptr(GstPlugin) plugin = gst_plugin_feature_get_plugin(link->data);
    if (!g_str_equal(gst_plugin_get_source(plugin), PACKAGE))
      continue;
    const char *name = GST_OBJECT_NAME(link->data);
    g_string_append_printf(
        text, "| %s | [`%s`](#%s) | %s |\n", gst_plugin_get_name(plugin), name, name,
        gst_element_factory_get_metadata(link->data, GST_ELEMENT_METADATA_LONGNAME));
    write_element(sections, link->data);
  }
  g_string_append(text, sections->str);
  gst_plugin_feature_list_free(factories);
}
