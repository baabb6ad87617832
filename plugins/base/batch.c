#include "plugins/base/batch.h"

#define META_NAME "PtBatchMeta"

/* With no tags and no transform function, the meta follows every copy of its buffer. */
static gpointer register_meta(G_GNUC_UNUSED gpointer unused) {
  static const char *no_tags[] = {NULL};
  return (gpointer)gst_meta_register_custom(META_NAME, no_tags, NULL, NULL, NULL);
}

static GstStructure *contents(GstBuffer *batch) {
  static GOnce once = G_ONCE_INIT;
  g_once(&once, register_meta, NULL);
  GstCustomMeta *meta = gst_buffer_get_custom_meta(batch, META_NAME);
  return meta ? gst_custom_meta_get_structure(meta) : NULL;
}

GstBuffer *pt_batch_new(void) {
  GstBuffer *batch = gst_buffer_new();
  if (!contents(batch))
    gst_buffer_add_custom_meta(batch, META_NAME);
  return batch;
}

gpointer pt_batch_get(GstBuffer *batch, const char *name) {
  const GstStructure *values = contents(batch);
  const GValue *value = values ? gst_structure_get_value(values, name) : NULL;
  return value ? g_value_get_boxed(value) : NULL;
}

void pt_batch_set(GstBuffer *batch, const char *name, GType type, gconstpointer value) {
  gst_structure_set(contents(batch), name, type, value, NULL);
}

GStrv pt_batch_list(GstBuffer *batch, GType type) {
  const GstStructure *values = contents(batch);
  g_autoptr(GStrvBuilder) names = g_strv_builder_new();
  for (int i = 0; values && i < gst_structure_n_fields(values); i++) {
    const char *name = gst_structure_nth_field_name(values, i);
    if (gst_structure_has_field_typed(values, name, type) && pt_batch_get(batch, name))
      g_strv_builder_add(names, name);
  }
  return g_strv_builder_end(names);
}
