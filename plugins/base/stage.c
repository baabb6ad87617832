/* A stage's life: opening and closing with the pipeline's state, and its counters. */
#include "plugins/base/private.h"
#include "plugins/base/record.h"

GST_DEBUG_CATEGORY_STATIC(stage_debug);
#define GST_CAT_DEFAULT stage_debug

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE(PtStage, pt_stage, GST_TYPE_ELEMENT)

PtStagePrivate *pt_stage_private(gpointer self) {
  return pt_stage_get_instance_private(self);
}

const char *pt_element_factory_name(gpointer element) {
  GstElementFactory *factory = gst_element_get_factory(element);
  return factory ? GST_OBJECT_NAME(factory) : G_OBJECT_TYPE_NAME(element);
}

gboolean pt_stage_use_model(gpointer self, gpointer model, GError **error) {
  PtStagePrivate *stage = pt_stage_private(self);
  if (!model || model == stage->model)
    return TRUE;
  pt_model_unref(stage->model);
  stage->model = pt_model_ref(model);
  return pt_stage_bind(self, pt_element_factory_name(self), stage->given, model, error);
}

void pt_stage_count(gpointer self, const char *name, double more) {
  double count = 0;
  GST_OBJECT_LOCK(self);
  gst_structure_get_double(pt_stage_private(self)->stats, name, &count);
  gst_structure_set(pt_stage_private(self)->stats, name, G_TYPE_DOUBLE, count + more, NULL);
  GST_OBJECT_UNLOCK(self);
}

void pt_stage_gauge(gpointer self, const char *name, double value) {
  GST_OBJECT_LOCK(self);
  gst_structure_set(pt_stage_private(self)->stats, name, G_TYPE_DOUBLE, value, NULL);
  GST_OBJECT_UNLOCK(self);
}

static void get_stats(GObject *object, G_GNUC_UNUSED guint id, GValue *value,
                      G_GNUC_UNUSED GParamSpec *spec) {
  GST_OBJECT_LOCK(object);
  g_value_set_boxed(value, pt_stage_private(object)->stats);
  GST_OBJECT_UNLOCK(object);
}

void pt_stage_tear_down(PtStage *self, void (*step)(gpointer self)) {
  g_rw_lock_writer_lock(&pt_stage_private(self)->teardown);
  if (step)
    step(self);
  g_rw_lock_writer_unlock(&pt_stage_private(self)->teardown);
}

static void close_stage(PtStage *self) {
  pt_stage_tear_down(self, pt_stage_info(self)->close);
  pt_stage_private(self)->opened = FALSE;
  g_clear_pointer(&pt_stage_private(self)->model, pt_model_unref);
}

static gboolean open_stage(PtStage *self) {
  const PtStageInfo *info = pt_stage_info(self);
  PtStagePrivate *stage = pt_stage_private(self);
  if (stage->opened && !stage->changed)
    return TRUE;
  close_stage(self);
  g_autoptr(GError) error = NULL;
  for (const PtProperty *property = info->properties; property && property->name && !error;
       property++)
    pt_property_check(property, self, &error);
  stage->opened = !error && (!info->open || info->open(self, &error));
  stage->changed = FALSE;
  if (!stage->opened) {
    close_stage(self);
    pt_post_error(self, error);
  }
  return stage->opened;
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
  PtStage *self = PT_STAGE(element);
  if ((transition == GST_STATE_CHANGE_NULL_TO_READY ||
       transition == GST_STATE_CHANGE_READY_TO_PAUSED) &&
      !open_stage(self))
    return GST_STATE_CHANGE_FAILURE;
  GstStateChangeReturn result =
      GST_ELEMENT_CLASS(pt_stage_parent_class)->change_state(element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    pt_stage_reset(self);
  if (transition == GST_STATE_CHANGE_READY_TO_NULL)
    close_stage(self);
  return result;
}

/* An application ends a live source by sending it EOS. */
static gboolean send_event(GstElement *element, GstEvent *event) {
  if (GST_EVENT_TYPE(event) != GST_EVENT_EOS || !pt_stage_info(element)->run)
    return GST_ELEMENT_CLASS(pt_stage_parent_class)->send_event(element, event);
  g_cancellable_cancel(pt_stage_private(element)->stop);
  gst_event_unref(event);
  return TRUE;
}

static GstPad *request_new_pad(GstElement *element, G_GNUC_UNUSED GstPadTemplate *template,
                               G_GNUC_UNUSED const char *name, G_GNUC_UNUSED const GstCaps *caps) {
  g_autoptr(GstPad) taken = gst_element_get_static_pad(element, pt_stage_info(element)->side_pad);
  return taken ? NULL : pt_stage_add_side_pad(PT_STAGE(element));
}

static void constructed(GObject *object) {
  G_OBJECT_CLASS(pt_stage_parent_class)->constructed(object);
  pt_stage_add_pads(PT_STAGE(object));
}

static void finalize(GObject *object) {
  for (const PtProperty *property = pt_stage_info(object)->properties; property && property->name;
       property++)
    if (property->type == PT_STRING)
      g_free(G_STRUCT_MEMBER(char *, object, property->offset));
  g_object_unref(pt_stage_private(object)->stop);
  gst_structure_free(pt_stage_private(object)->stats);
  g_rw_lock_clear(&pt_stage_private(object)->teardown);
  G_OBJECT_CLASS(pt_stage_parent_class)->finalize(object);
}

static void pt_stage_init(PtStage *self) {
  pt_stage_private(self)->stop = g_cancellable_new();
  pt_stage_private(self)->stats = gst_structure_new_empty("stats");
  g_rw_lock_init(&pt_stage_private(self)->teardown);
}

static void pt_stage_class_init(PtStageClass *class) {
  GST_DEBUG_CATEGORY_INIT(stage_debug, "pythia", 0, "gst-pythia's stages");
  G_OBJECT_CLASS(class)->constructed = constructed;
  G_OBJECT_CLASS(class)->finalize = finalize;
  G_OBJECT_CLASS(class)->get_property = get_stats;
  GST_ELEMENT_CLASS(class)->change_state = change_state;
  GST_ELEMENT_CLASS(class)->send_event = send_event;
  GST_ELEMENT_CLASS(class)->request_new_pad = request_new_pad;
  g_object_class_install_property(G_OBJECT_CLASS(class), 1,
                                  g_param_spec_boxed("stats", NULL,
                                                     "What it has counted and measured",
                                                     GST_TYPE_STRUCTURE, G_PARAM_READABLE));
}
