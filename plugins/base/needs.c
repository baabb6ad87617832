/* What a stage reads and writes, as caps, and the errors for stages that do not fit together. */
#include "plugins/base/private.h"

static gboolean fail_to_find(PtStage *self, const PtNeed *need, GError **error) {
  return pt_fail(error, PT_ERROR_PIPELINE, "%s needs `%s`; add %s before it",
                 pt_element_factory_name(self), need->name, need->maker);
}

gboolean pt_stage_check_needs(PtStage *self, GstBuffer *batch, GError **error) {
  for (const PtNeed *need = pt_stage_info(self)->reads; need->name; need++)
    if (!pt_batch_get(batch, need->name))
      return fail_to_find(self, need, error);
  return TRUE;
}

/* A batch has no bytes, so these would write nothing and succeed. */
static gboolean feeds_byte_sink(PtStage *self) {
  g_autoptr(GstPad) peer = gst_pad_get_peer(pt_stage_private(self)->source);
  while (peer && GST_IS_PROXY_PAD(peer) && !GST_IS_GHOST_PAD(peer)) {
    g_autoptr(GstPad) inside = peer;
    g_autoptr(GstPad) ghost = GST_PAD(gst_proxy_pad_get_internal(GST_PROXY_PAD(inside)));
    peer = gst_pad_get_peer(ghost);
  }
  g_autoptr(GstElement) next = peer ? gst_pad_get_parent_element(peer) : NULL;
  return next && (g_str_equal(pt_element_factory_name(next), "fdsink") ||
                  g_str_equal(pt_element_factory_name(next), "filesink"));
}

static GstCaps *output_caps(PtStage *self, const GstCaps *input) {
  const PtStageInfo *info = pt_stage_info(self);
  if (info->flow == PT_FLOW_FORMAT)
    return gst_caps_new_empty_simple(info->media_type(self));
  GstCaps *caps = info->flow == PT_FLOW_FILTER || info->flow == PT_FLOW_REGROUP
                      ? gst_caps_copy(input)
                      : gst_caps_new_empty_simple(PT_BATCH_MEDIA_TYPE);
  g_auto(GStrv) names = pt_split_list(info->writes);
  for (char **name = names; *name; name++)
    gst_caps_set_simple(caps, *name, G_TYPE_BOOLEAN, TRUE, NULL);
  return caps;
}

gboolean pt_stage_start_stream(PtStage *self, const GstCaps *input, GError **error) {
  const PtStageInfo *info = pt_stage_info(self);
  PtStagePrivate *stage = pt_stage_private(self);
  for (const PtNeed *need = info->reads; need->name; need++)
    if (!input || !gst_structure_has_field(gst_caps_get_structure(input, 0), need->name))
      return fail_to_find(self, need, error);
  gboolean first = !stage->started;
  stage->started = TRUE;
  if (!stage->source)
    return TRUE;
  if (info->flow != PT_FLOW_FORMAT && feeds_byte_sink(self))
    return pt_fail(error, PT_ERROR_PIPELINE,
                   "%s gives batches, which a file cannot take; add forecastformat before the sink",
                   pt_element_factory_name(self));
  g_autoptr(GstCaps) caps = output_caps(self, input);
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  gst_pad_push_event(stage->source, gst_event_new_caps(caps));
  if (first)
    gst_pad_push_event(stage->source, gst_event_new_segment(&segment));
  return !first || !info->begin || info->begin(self, error) || !*error;
}
