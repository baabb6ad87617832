#include "plugins/base/record.h"

#include "core/model/manifest.h"

static char *to_text(const GValue *value) {
  return G_VALUE_HOLDS_STRING(value) ? g_value_dup_string(value) : gst_value_serialize(value);
}

static gboolean bind_property(PtStage *stage, const char *element, const PtProperty *property,
                              gboolean given, const PtModel *model, GError **error) {
  GParamSpec *spec = g_object_class_find_property(G_OBJECT_GET_CLASS(stage), property->name);
  g_auto(GValue) value = G_VALUE_INIT;
  g_value_init(&value, spec->value_type);
  pt_property_get(property, stage, &value);
  g_autofree char *own = to_text(&value);
  const char *recorded = pt_manifest_property(model->manifest, element, property->name);
  if (!recorded || (given && property->record != PT_RECORD_SHAPE)) {
    if (own && model->store->rules)
      pt_manifest_set_property(model->manifest, element, property->name, own);
    return TRUE;
  }
  g_value_unset(&value);
  if (!pt_property_parse(spec, recorded, &value, NULL))
    return pt_fail(error, PT_ERROR_MODEL, "%s records %s %s=%s, which makes no sense", model->name,
                   element, property->name, recorded);
  if (given && g_strcmp0(own, recorded) != 0)
    pt_post_note(stage, "%s keeps the %s that it has, %s", model->name, property->name, recorded);
  GST_OBJECT_LOCK(stage);
  pt_property_set(property, stage, &value);
  GST_OBJECT_UNLOCK(stage);
  return pt_property_check(property, stage, error);
}

gboolean pt_stage_bind(PtStage *stage, const char *element, guint64 given, const PtModel *model,
                       GError **error) {
  const PtStageInfo *info = PT_STAGE_GET_CLASS(stage)->info;
  G_GNUC_UNUSED g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&model->store->lock);
  if (info->in_chain && model->store->rules)
    pt_manifest_extend_chain(model->manifest, element);
  for (int i = 0; info->properties && info->properties[i].name; i++)
    if (info->properties[i].record &&
        !bind_property(stage, element, info->properties + i, (given >> i & 1) != 0, model, error))
      return FALSE;
  return TRUE;
}
