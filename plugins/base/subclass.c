/* Makes a class from a PtStageInfo: its properties, pad templates and description. */
#include "plugins/base/private.h"

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec) {
  GST_OBJECT_LOCK(object);
  gboolean idle = GST_STATE(object) <= GST_STATE_READY && GST_STATE_NEXT(object) <= GST_STATE_READY;
  if (idle) {
    pt_property_set(pt_stage_info(object)->properties + id - 1, object, value);
    pt_stage_private(object)->changed = TRUE;
    pt_stage_private(object)->given |= id <= 64 ? (guint64)1 << (id - 1) : 0;
  }
  GST_OBJECT_UNLOCK(object);
  if (!idle)
    GST_ELEMENT_WARNING(object, LIBRARY, SETTINGS,
                        ("%s cannot change while the pipeline runs", spec->name), (NULL));
}

static void get_property(GObject *object, guint id, GValue *value, G_GNUC_UNUSED GParamSpec *spec) {
  GST_OBJECT_LOCK(object);
  pt_property_get(pt_stage_info(object)->properties + id - 1, object, value);
  GST_OBJECT_UNLOCK(object);
}

static void add_template(GstElementClass *class, GstPadDirection direction, const char *media) {
  g_autoptr(GstCaps) caps = gst_caps_from_string(media);
  const char *name = direction == GST_PAD_SINK ? "sink" : "src";
  gst_element_class_add_pad_template(class,
                                     gst_pad_template_new(name, direction, GST_PAD_ALWAYS, caps));
}

static char *describe(const PtStageInfo *info) {
  GString *text = g_string_new(info->description);
  for (const PtNeed *need = info->reads; need->name; need++)
    g_string_append_printf(text, "%s%s", need == info->reads ? ". Reads " : ",", need->name);
  if (info->writes)
    g_string_append_printf(text, ". Writes %s", info->writes);
  return g_string_free(text, FALSE);
}

static void subclass_init(gpointer class, gpointer data) {
  static const char *const kinds[] = {
      "Filter", "Codec/Parser", "Filter/Converter", "Formatter", "Sink", "Source", "Filter"};
  const PtStageInfo *info = data;
  PT_STAGE_CLASS(class)->info = info;
  G_OBJECT_CLASS(class)->set_property = set_property;
  G_OBJECT_CLASS(class)->get_property = get_property;
  for (guint i = 0; info->properties && info->properties[i].name; i++)
    g_object_class_install_property(
        class, i + 1, pt_property_spec(info->properties + i, G_TYPE_FROM_CLASS(class)));
  g_autofree char *description = describe(info);
  gst_element_class_set_metadata(class, info->title, kinds[info->flow], description,
                                 "The gst-pythia authors");
  if (info->side_pad) {
    g_autoptr(GstCaps) caps = gst_caps_new_empty_simple(PT_BATCH_MEDIA_TYPE);
    gst_element_class_add_pad_template(
        class, gst_pad_template_new(info->side_pad, GST_PAD_SINK, GST_PAD_REQUEST, caps));
  }
  if (info->flow != PT_FLOW_SOURCE)
    add_template(class, GST_PAD_SINK, info->flow == PT_FLOW_PARSE ? "ANY" : PT_BATCH_MEDIA_TYPE);
  if (info->flow != PT_FLOW_SINK)
    add_template(class, GST_PAD_SRC,
                 info->flow == PT_FLOW_FORMAT ? "text/csv; application/jsonl; text/plain"
                                              : PT_BATCH_MEDIA_TYPE);
}

/* As G_PARAM_CONSTRUCT, this would be indistinguishable from what a launch line sets. */
static void set_initial_values(GTypeInstance *instance, gpointer class) {
  for (const PtProperty *property = PT_STAGE_CLASS(class)->info->properties;
       property && property->name; property++)
    pt_property_set(
        property, instance,
        g_param_spec_get_default_value(g_object_class_find_property(class, property->name)));
}

GType pt_stage_register(const char *name, gsize size, const PtStageInfo *info) {
  GTypeInfo type = {.class_size = sizeof(PtStageClass),
                    .class_init = subclass_init,
                    .class_data = info,
                    .instance_size = size,
                    .instance_init = set_initial_values};
  return g_type_register_static(PT_TYPE_STAGE, name, &type, 0);
}
