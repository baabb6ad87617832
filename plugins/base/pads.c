/* What happens on a stage's pads: buffers, events and queries, and how an error ends the stream. */
#include "plugins/base/private.h"
#include "plugins/base/source.h"

/* A field of the EOS event that follows an error. */
#define FAILED "pythia-failed"

#define REMINDER_MILLISECONDS 200

gboolean pt_stage_push(gpointer self, GstBuffer *buffer) {
  PtStagePrivate *stage = pt_stage_private(self);
  stage->flow = gst_pad_push(stage->source, buffer);
  return stage->flow == GST_FLOW_OK;
}

gboolean pt_stage_refuse(gpointer self, GstFlowReturn flow) {
  pt_stage_private(self)->flow = flow;
  return FALSE;
}

gboolean pt_stage_ask(gpointer self, GstStructure **question) {
  const PtStagePrivate *stage = pt_stage_private(self);
  g_autoptr(GstQuery) query = gst_query_new_custom(GST_QUERY_CUSTOM, *question);
  gboolean answered = gst_pad_peer_query(stage->source ? stage->source : stage->sink, query);
  *question = gst_structure_copy(gst_query_get_structure(query));
  return answered;
}

static void end_stream(PtStage *self, GstEvent *eos) {
  if (pt_stage_private(self)->source) {
    gst_pad_push_event(pt_stage_private(self)->source, eos);
    return;
  }
  GstMessage *message = gst_message_new_eos(GST_OBJECT(self));
  gst_message_set_seqnum(message, gst_event_get_seqnum(eos));
  gst_element_post_message(GST_ELEMENT(self), message);
  gst_event_unref(eos);
}

/* A stage of a web request has left its pipeline by now, and has no bus. */
static void remind(gpointer stage) {
  g_autoptr(GstObject) self = stage;
  GstObject *top = self;
  while (GST_OBJECT_PARENT(top))
    top = GST_OBJECT_PARENT(top);
  if (GST_ELEMENT_BUS(top))
    gst_bus_post(GST_ELEMENT_BUS(top), gst_message_new_eos(top));
}

/* gst-launch-1.0 answers an error by quitting its main loop. If the loop had not yet started, it
 * starts afterwards and would run for ever, so it is told from inside that the stream has ended. */
static void remind_launcher(PtStage *self) {
  if (g_strcmp0(g_get_prgname(), "gst-launch-1.0") == 0)
    g_timeout_add_once(REMINDER_MILLISECONDS, remind, gst_object_ref(self));
}

/* The stream is ended here, since GST_FLOW_ERROR would make the source add an error of its own. */
static GstFlowReturn fail(PtStage *self, const GError *error) {
  pt_stage_private(self)->failed = TRUE;
  remind_launcher(self);
  pt_post_error(self, error);
  GstEvent *eos = gst_event_new_eos();
  gst_structure_set(gst_event_writable_structure(eos), FAILED, G_TYPE_BOOLEAN, TRUE, NULL);
  end_stream(self, eos);
  return GST_FLOW_EOS;
}

static gboolean ensure_started(PtStage *self, GError **error) {
  GstPad *sink = pt_stage_private(self)->sink;
  g_autoptr(GstCaps) caps = sink ? gst_pad_get_current_caps(sink) : NULL;
  return pt_stage_private(self)->started || pt_stage_start_stream(self, caps, error);
}

static gboolean reads_forecasts(const PtStageInfo *info) {
  for (const PtNeed *need = info->reads; need->name; need++)
    if (g_str_equal(need->name, "forecasts"))
      return TRUE;
  return FALSE;
}

/* A live stream's batch without windows is only for the stages that read forecasts. */
static gboolean is_not_for(const PtStageInfo *info, GstBuffer *batch) {
  const GPtrArray *windows = info->flow == PT_FLOW_FILTER ? pt_batch_get(batch, "windows") : NULL;
  return windows && windows->len == 0 && !reads_forecasts(info);
}

static gboolean process(PtStage *self, GstBuffer **buffer, GError **error) {
  const PtStageInfo *info = pt_stage_info(self);
  if (!ensure_started(self, error))
    return FALSE;
  if (is_not_for(info, *buffer))
    return pt_stage_push(self, g_steal_pointer(buffer));
  if (!pt_stage_check_needs(self, *buffer, error) ||
      !pt_stage_use_model(self, pt_batch_get(*buffer, "model"), error))
    return FALSE;
  if (info->flow != PT_FLOW_FILTER)
    return info->process(self, *buffer, error);
  *buffer = gst_buffer_make_writable(*buffer);
  return info->process(self, *buffer, error) && pt_stage_push(self, g_steal_pointer(buffer));
}

static GstFlowReturn chain(G_GNUC_UNUSED GstPad *pad, GstObject *parent, GstBuffer *input) {
  PtStage *self = PT_STAGE(parent);
  PtStagePrivate *stage = pt_stage_private(self);
  g_autoptr(GstBuffer) buffer = input;
  g_autoptr(GError) error = NULL;
  if (stage->failed)
    return GST_FLOW_EOS;
  stage->flow = GST_FLOW_OK;
  if (!process(self, &buffer, &error) && !error && pt_stage_info(self)->flow == PT_FLOW_SINK)
    return GST_FLOW_EOS;
  return error ? fail(self, error) : stage->flow;
}

static gboolean finish(PtStage *self, GError **error) {
  const PtStageInfo *info = pt_stage_info(self);
  PtStagePrivate *stage = pt_stage_private(self);
  /* If downstream ended the stream, the input was cut short, and there is nobody to finish for. */
  if (stage->flow == GST_FLOW_EOS)
    return TRUE;
  stage->flow = GST_FLOW_OK;
  if (ensure_started(self, error) && info->create)
    pt_source_run((PtSource *)self, error);
  else if (!*error && info->run)
    info->run(self, stage->stop, error);
  else if (!*error && info->finish)
    info->finish(self, error);
  /* There is no chain call left to carry this upstream. */
  if (!*error && stage->flow != GST_FLOW_OK && stage->flow != GST_FLOW_EOS &&
      stage->flow != GST_FLOW_FLUSHING && stage->flow != GST_FLOW_ERROR)
    return pt_fail(error, PT_ERROR_PIPELINE, "the pipeline after %s is incomplete (%s)",
                   pt_element_factory_name(self), gst_flow_get_name(stage->flow));
  return !*error;
}

/* A source's whole run is one turn of its pad's task. */
static void run_source(gpointer self) {
  GstPad *pad = pt_stage_private(self)->source;
  g_autofree char *id = gst_pad_create_stream_id(pad, self, NULL);
  g_autoptr(GError) error = NULL;
  gst_pad_push_event(pad, gst_event_new_stream_start(id));
  if (finish(self, &error))
    end_stream(self, gst_event_new_eos());
  else
    fail(self, error);
  gst_pad_pause_task(pad);
}

static gboolean activate_source(GstPad *pad, GstObject *parent, GstPadMode mode, gboolean active) {
  (active ? g_cancellable_reset : g_cancellable_cancel)(pt_stage_private(parent)->stop);
  return mode == GST_PAD_MODE_PUSH &&
         (active ? gst_pad_start_task(pad, run_source, parent, NULL) : gst_pad_stop_task(pad));
}

void pt_stage_reset(PtStage *self) {
  pt_stage_private(self)->started = pt_stage_private(self)->failed = FALSE;
  pt_stage_private(self)->flow = GST_FLOW_OK;
  pt_stage_tear_down(self, pt_stage_info(self)->reset);
}

static gboolean sink_event(GstPad *pad, GstObject *parent, GstEvent *taken) {
  PtStage *self = PT_STAGE(parent);
  g_autoptr(GstEvent) event = taken;
  g_autoptr(GError) error = NULL;

  GstCaps *caps;
  switch (GST_EVENT_TYPE(event)) {
  case GST_EVENT_CAPS:
    gst_event_parse_caps(event, &caps);
    if (!pt_stage_private(self)->failed && !pt_stage_start_stream(self, caps, &error))
      fail(self, error);
    return TRUE;
  case GST_EVENT_SEGMENT:
    return TRUE;
  case GST_EVENT_EOS:
    if (pt_stage_private(self)->failed)
      return TRUE;
    const GstStructure *fields = gst_event_get_structure(event);
    if ((fields && gst_structure_has_field(fields, FAILED)) || finish(self, &error))
      end_stream(self, g_steal_pointer(&event));
    else
      fail(self, error);
    return TRUE;
  case GST_EVENT_FLUSH_STOP:
    pt_stage_reset(self);
    break;
  default:
    break;
  }
  return gst_pad_event_default(pad, parent, g_steal_pointer(&event));
}

/* Waiting for the lock could deadlock with a close() that joins the thread that asks. */
static gboolean answer(gpointer self, GstStructure *question) {
  GRWLock *teardown = &pt_stage_private(self)->teardown;
  if (!g_rw_lock_reader_trylock(teardown))
    return FALSE;
  gboolean answered = pt_stage_info(self)->answer(self, question);
  g_rw_lock_reader_unlock(teardown);
  return answered;
}

static gboolean answer_query(GstPad *pad, GstObject *parent, GstQuery *query) {
  const PtStageInfo *info = pt_stage_info(parent);
  gboolean custom = GST_QUERY_TYPE(query) == GST_QUERY_CUSTOM;
  if (custom && reads_forecasts(info) &&
      gst_structure_has_name(gst_query_get_structure(query), PT_FORECASTS_QUESTION))
    return TRUE;
  if (custom && info->answer && answer(parent, gst_query_writable_structure(query)))
    return TRUE;
  return gst_pad_query_default(pad, parent, query);
}

static GstFlowReturn side_chain(G_GNUC_UNUSED GstPad *pad, GstObject *parent, GstBuffer *input) {
  g_autoptr(GstBuffer) batch = input;
  g_autoptr(GError) error = NULL;
  if (pt_stage_info(parent)->process_side(parent, batch, &error))
    return GST_FLOW_OK;
  remind_launcher(PT_STAGE(parent));
  pt_post_error(parent, error);
  return GST_FLOW_EOS;
}

static gboolean side_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_EOS)
    side_chain(pad, parent, NULL);
  gst_event_unref(event);
  return TRUE;
}

/* NULL if the class has no such template. */
static GstPad *new_pad(PtStage *self, const char *name) {
  GstPadTemplate *template = gst_element_get_pad_template(GST_ELEMENT(self), name);
  return template ? gst_pad_new_from_template(template, name) : NULL;
}

GstPad *pt_stage_add_side_pad(PtStage *self) {
  GstPad *pad = new_pad(self, pt_stage_info(self)->side_pad);
  gst_pad_set_chain_function(pad, side_chain);
  gst_pad_set_event_function(pad, side_event);
  gst_element_add_pad(GST_ELEMENT(self), pad);
  return pad;
}

void pt_stage_add_pads(PtStage *self) {
  GstPad *sink = pt_stage_private(self)->sink = new_pad(self, "sink");
  GstPad *source = pt_stage_private(self)->source = new_pad(self, "src");
  if (sink) {
    gst_pad_set_chain_function(sink, chain);
    gst_pad_set_event_function(sink, sink_event);
    gst_pad_set_query_function(sink, answer_query);
    gst_element_add_pad(GST_ELEMENT(self), sink);
  } else {
    GST_OBJECT_FLAG_SET(self, GST_ELEMENT_FLAG_SOURCE);
    gst_pad_set_activatemode_function(source, activate_source);
  }
  if (source) {
    gst_pad_set_query_function(source, answer_query);
    gst_element_add_pad(GST_ELEMENT(self), source);
  } else {
    GST_OBJECT_FLAG_SET(self, GST_ELEMENT_FLAG_SINK);
  }
}
