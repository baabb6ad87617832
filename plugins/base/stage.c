#include "plugins/base/record.h"
#include "plugins/base/source.h"

GST_DEBUG_CATEGORY_STATIC(stage_debug);
#define GST_CAT_DEFAULT stage_debug

/* A field of the EOS event that follows an error. */
#define FAILED "pythia-failed"

#define REMINDER_MILLISECONDS 200

typedef struct {
  GstPad *sink, *source;
  gboolean opened, changed;
  guint64 given;       /* a bit for each property that the user set */
  GCancellable *stop;  /* of a live source */
  GstStructure *stats; /* doubles; the object lock guards it */
  /* The stream lock guards these. */
  gboolean started; /* caps and a segment have gone downstream */
  gboolean failed;
  GstFlowReturn flow;
  PtModel *model; /* the last that it took properties from */
} PtStagePrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE(PtStage, pt_stage, GST_TYPE_ELEMENT)

static const PtStageInfo *info_of(gpointer self) {
  return PT_STAGE_GET_CLASS(self)->info;
}

static PtStagePrivate *private_of(gpointer self) {
  return pt_stage_get_instance_private(self);
}

static const char *factory_name(gpointer element) {
  GstElementFactory *factory = gst_element_get_factory(element);
  return factory ? GST_OBJECT_NAME(factory) : G_OBJECT_TYPE_NAME(element);
}

gboolean pt_stage_use_model(gpointer self, gpointer model, GError **error) {
  PtStagePrivate *stage = private_of(self);
  if (!model || model == stage->model)
    return TRUE;
  pt_model_unref(stage->model);
  stage->model = pt_model_ref(model);
  return pt_stage_bind(self, factory_name(self), stage->given, model, error);
}

gboolean pt_stage_push(gpointer self, GstBuffer *buffer) {
  PtStagePrivate *stage = private_of(self);
  stage->flow = gst_pad_push(stage->source, buffer);
  return stage->flow == GST_FLOW_OK;
}

gboolean pt_stage_refuse(gpointer self, GstFlowReturn flow) {
  private_of(self)->flow = flow;
  return FALSE;
}

gboolean pt_stage_ask(gpointer self, GstStructure **question) {
  const PtStagePrivate *stage = private_of(self);
  g_autoptr(GstQuery) query = gst_query_new_custom(GST_QUERY_CUSTOM, *question);
  gboolean answered = gst_pad_peer_query(stage->source ? stage->source : stage->sink, query);
  *question = gst_structure_copy(gst_query_get_structure(query));
  return answered;
}

void pt_stage_count(gpointer self, const char *name, double more) {
  double count = 0;
  GST_OBJECT_LOCK(self);
  gst_structure_get_double(private_of(self)->stats, name, &count);
  gst_structure_set(private_of(self)->stats, name, G_TYPE_DOUBLE, count + more, NULL);
  GST_OBJECT_UNLOCK(self);
}

void pt_stage_gauge(gpointer self, const char *name, double value) {
  GST_OBJECT_LOCK(self);
  gst_structure_set(private_of(self)->stats, name, G_TYPE_DOUBLE, value, NULL);
  GST_OBJECT_UNLOCK(self);
}

static void end_stream(PtStage *self, GstEvent *eos) {
  if (private_of(self)->source) {
    gst_pad_push_event(private_of(self)->source, eos);
    return;
  }
  GstMessage *message = gst_message_new_eos(GST_OBJECT(self));
  gst_message_set_seqnum(message, gst_event_get_seqnum(eos));
  gst_element_post_message(GST_ELEMENT(self), message);
  gst_event_unref(eos);
}

static void remind(gpointer self) {
  GstObject *top = self;
  while (GST_OBJECT_PARENT(top))
    top = GST_OBJECT_PARENT(top);
  gst_bus_post(GST_ELEMENT_BUS(top), gst_message_new_eos(top));
}

/* gst-launch-1.0 answers an error by quitting its main loop. If the loop had not yet started, it
 * starts afterwards and would run for ever, so it is told from inside that the stream has ended. */
static void remind_launcher(PtStage *self) {
  if (g_strcmp0(g_get_prgname(), "gst-launch-1.0") == 0)
    g_timeout_add_once(REMINDER_MILLISECONDS, remind, self);
}

/* The stream is ended here, since GST_FLOW_ERROR would make the source add an error of its own. */
static GstFlowReturn fail(PtStage *self, const GError *error) {
  private_of(self)->failed = TRUE;
  remind_launcher(self);
  pt_post_error(self, error);
  GstEvent *eos = gst_event_new_eos();
  gst_structure_set(gst_event_writable_structure(eos), FAILED, G_TYPE_BOOLEAN, TRUE, NULL);
  end_stream(self, eos);
  return GST_FLOW_EOS;
}

static gboolean fail_to_find(PtStage *self, const PtNeed *need, GError **error) {
  return pt_fail(error, PT_ERROR_PIPELINE, "%s needs `%s`; add %s before it", factory_name(self),
                 need->name, need->maker);
}

/* A batch has no bytes, so these would write nothing and succeed. */
static gboolean feeds_byte_sink(PtStage *self) {
  g_autoptr(GstPad) peer = gst_pad_get_peer(private_of(self)->source);
  while (peer && GST_IS_PROXY_PAD(peer) && !GST_IS_GHOST_PAD(peer)) {
    g_autoptr(GstPad) inside = peer;
    g_autoptr(GstPad) ghost = GST_PAD(gst_proxy_pad_get_internal(GST_PROXY_PAD(inside)));
    peer = gst_pad_get_peer(ghost);
  }
  g_autoptr(GstElement) next = peer ? gst_pad_get_parent_element(peer) : NULL;
  return next &&
         (g_str_equal(factory_name(next), "fdsink") || g_str_equal(factory_name(next), "filesink"));
}

static GstCaps *output_caps(PtStage *self, const GstCaps *input) {
  const PtStageInfo *info = info_of(self);
  if (info->flow == PT_FLOW_FORMAT)
    return gst_caps_new_empty_simple(info->media_type(self));
  GstCaps *caps = info->flow == PT_FLOW_FILTER ? gst_caps_copy(input)
                                               : gst_caps_new_empty_simple(PT_BATCH_MEDIA_TYPE);
  g_auto(GStrv) names = pt_split_list(info->writes);
  for (char **name = names; *name; name++)
    gst_caps_set_simple(caps, *name, G_TYPE_BOOLEAN, TRUE, NULL);
  return caps;
}

/* Checks the input, which is NULL if upstream sent no caps, and announces the output. */
static gboolean start_stream(PtStage *self, const GstCaps *input, GError **error) {
  const PtStageInfo *info = info_of(self);
  PtStagePrivate *stage = private_of(self);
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
                   factory_name(self));
  g_autoptr(GstCaps) caps = output_caps(self, input);
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  gst_pad_push_event(stage->source, gst_event_new_caps(caps));
  if (first)
    gst_pad_push_event(stage->source, gst_event_new_segment(&segment));
  return !first || !info->begin || info->begin(self, error) || !*error;
}

static gboolean ensure_started(PtStage *self, GError **error) {
  GstPad *sink = private_of(self)->sink;
  g_autoptr(GstCaps) caps = sink ? gst_pad_get_current_caps(sink) : NULL;
  return private_of(self)->started || start_stream(self, caps, error);
}

/* A live stream's batch without windows is only for the stages that read forecasts. */
static gboolean is_not_for(const PtStageInfo *info, GstBuffer *batch) {
  const GPtrArray *windows = info->flow == PT_FLOW_FILTER ? pt_batch_get(batch, "windows") : NULL;
  for (const PtNeed *need = info->reads; need->name; need++)
    if (g_str_equal(need->name, "forecasts"))
      return FALSE;
  return windows && windows->len == 0;
}

static gboolean process(PtStage *self, GstBuffer **buffer, GError **error) {
  const PtStageInfo *info = info_of(self);
  if (!ensure_started(self, error))
    return FALSE;
  if (is_not_for(info, *buffer))
    return pt_stage_push(self, g_steal_pointer(buffer));
  for (const PtNeed *need = info->reads; need->name; need++)
    if (!pt_batch_get(*buffer, need->name))
      return fail_to_find(self, need, error);
  if (!pt_stage_use_model(self, pt_batch_get(*buffer, "model"), error))
    return FALSE;
  if (info->flow != PT_FLOW_FILTER)
    return info->process(self, *buffer, error);
  *buffer = gst_buffer_make_writable(*buffer);
  return info->process(self, *buffer, error) && pt_stage_push(self, g_steal_pointer(buffer));
}

static GstFlowReturn chain(G_GNUC_UNUSED GstPad *pad, GstObject *parent, GstBuffer *input) {
  PtStage *self = PT_STAGE(parent);
  PtStagePrivate *stage = private_of(self);
  g_autoptr(GstBuffer) buffer = input;
  g_autoptr(GError) error = NULL;
  if (stage->failed)
    return GST_FLOW_EOS;
  stage->flow = GST_FLOW_OK;
  if (!process(self, &buffer, &error) && !error && info_of(self)->flow == PT_FLOW_SINK)
    return GST_FLOW_EOS;
  return error ? fail(self, error) : stage->flow;
}

static gboolean finish(PtStage *self, GError **error) {
  const PtStageInfo *info = info_of(self);
  PtStagePrivate *stage = private_of(self);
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
                   factory_name(self), gst_flow_get_name(stage->flow));
  return !*error;
}

/* A source's whole run is one turn of its pad's task. */
static void run_source(gpointer self) {
  GstPad *pad = private_of(self)->source;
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
  (active ? g_cancellable_reset : g_cancellable_cancel)(private_of(parent)->stop);
  return mode == GST_PAD_MODE_PUSH &&
         (active ? gst_pad_start_task(pad, run_source, parent, NULL) : gst_pad_stop_task(pad));
}

/* An application ends a live source by sending it EOS. */
static gboolean send_event(GstElement *element, GstEvent *event) {
  if (GST_EVENT_TYPE(event) != GST_EVENT_EOS || !info_of(element)->run)
    return GST_ELEMENT_CLASS(pt_stage_parent_class)->send_event(element, event);
  g_cancellable_cancel(private_of(element)->stop);
  gst_event_unref(event);
  return TRUE;
}

static void reset(PtStage *self) {
  private_of(self)->started = private_of(self)->failed = FALSE;
  private_of(self)->flow = GST_FLOW_OK;
  if (info_of(self)->reset)
    info_of(self)->reset(self);
}

static gboolean sink_event(GstPad *pad, GstObject *parent, GstEvent *taken) {
  PtStage *self = PT_STAGE(parent);
  g_autoptr(GstEvent) event = taken;
  g_autoptr(GError) error = NULL;

  GstCaps *caps;
  switch (GST_EVENT_TYPE(event)) {
  case GST_EVENT_CAPS:
    gst_event_parse_caps(event, &caps);
    if (!private_of(self)->failed && !start_stream(self, caps, &error))
      fail(self, error);
    return TRUE;
  case GST_EVENT_SEGMENT:
    return TRUE;
  case GST_EVENT_EOS:
    if (private_of(self)->failed)
      return TRUE;
    const GstStructure *fields = gst_event_get_structure(event);
    if ((fields && gst_structure_has_field(fields, FAILED)) || finish(self, &error))
      end_stream(self, g_steal_pointer(&event));
    else
      fail(self, error);
    return TRUE;
  case GST_EVENT_FLUSH_STOP:
    reset(self);
    break;
  default:
    break;
  }
  return gst_pad_event_default(pad, parent, g_steal_pointer(&event));
}

static gboolean answer_query(GstPad *pad, GstObject *parent, GstQuery *query) {
  const PtStageInfo *info = info_of(parent);
  if (GST_QUERY_TYPE(query) == GST_QUERY_CUSTOM && info->answer &&
      info->answer(parent, gst_query_writable_structure(query)))
    return TRUE;
  return gst_pad_query_default(pad, parent, query);
}

static void close_stage(PtStage *self) {
  if (info_of(self)->close)
    info_of(self)->close(self);
  private_of(self)->opened = FALSE;
  g_clear_pointer(&private_of(self)->model, pt_model_unref);
}

static gboolean open_stage(PtStage *self) {
  const PtStageInfo *info = info_of(self);
  PtStagePrivate *stage = private_of(self);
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
    reset(self);
  if (transition == GST_STATE_CHANGE_READY_TO_NULL)
    close_stage(self);
  return result;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec) {
  GST_OBJECT_LOCK(object);
  gboolean idle = GST_STATE(object) <= GST_STATE_READY && GST_STATE_NEXT(object) <= GST_STATE_READY;
  if (idle) {
    pt_property_set(info_of(object)->properties + id - 1, object, value);
    private_of(object)->changed = TRUE;
    private_of(object)->given |= id <= 64 ? (guint64)1 << (id - 1) : 0;
  }
  GST_OBJECT_UNLOCK(object);
  if (!idle)
    GST_ELEMENT_WARNING(object, LIBRARY, SETTINGS,
                        ("%s cannot change while the pipeline runs", spec->name), (NULL));
}

static void get_property(GObject *object, guint id, GValue *value, G_GNUC_UNUSED GParamSpec *spec) {
  GST_OBJECT_LOCK(object);
  pt_property_get(info_of(object)->properties + id - 1, object, value);
  GST_OBJECT_UNLOCK(object);
}

static void get_stats(GObject *object, G_GNUC_UNUSED guint id, GValue *value,
                      G_GNUC_UNUSED GParamSpec *spec) {
  GST_OBJECT_LOCK(object);
  g_value_set_boxed(value, private_of(object)->stats);
  GST_OBJECT_UNLOCK(object);
}

static GstPad *add_pad(GObject *object, const char *name) {
  GstPadTemplate *template = gst_element_get_pad_template(GST_ELEMENT(object), name);
  GstPad *pad = template ? gst_pad_new_from_template(template, name) : NULL;
  if (pad)
    gst_element_add_pad(GST_ELEMENT(object), pad);
  return pad;
}

static GstFlowReturn side_chain(G_GNUC_UNUSED GstPad *pad, GstObject *parent, GstBuffer *input) {
  g_autoptr(GstBuffer) batch = input;
  g_autoptr(GError) error = NULL;
  if (info_of(parent)->process_side(parent, batch, &error))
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

static GstPad *request_new_pad(GstElement *element, GstPadTemplate *template,
                               G_GNUC_UNUSED const char *name, G_GNUC_UNUSED const GstCaps *caps) {
  g_autoptr(GstPad) taken = gst_element_get_static_pad(element, info_of(element)->side_pad);
  if (taken)
    return NULL;
  GstPad *pad = gst_pad_new_from_template(template, info_of(element)->side_pad);
  gst_pad_set_chain_function(pad, side_chain);
  gst_pad_set_event_function(pad, side_event);
  gst_element_add_pad(element, pad);
  return pad;
}

static void constructed(GObject *object) {
  PtStagePrivate *stage = private_of(object);
  G_OBJECT_CLASS(pt_stage_parent_class)->constructed(object);

  stage->sink = add_pad(object, "sink");
  stage->source = add_pad(object, "src");
  if (stage->source)
    gst_pad_set_query_function(stage->source, answer_query);
  if (!stage->sink) {
    GST_OBJECT_FLAG_SET(object, GST_ELEMENT_FLAG_SOURCE);
    gst_pad_set_activatemode_function(stage->source, activate_source);
    return;
  }
  gst_pad_set_chain_function(stage->sink, chain);
  gst_pad_set_event_function(stage->sink, sink_event);
  gst_pad_set_query_function(stage->sink, answer_query);
  if (!stage->source)
    GST_OBJECT_FLAG_SET(object, GST_ELEMENT_FLAG_SINK);
}

static void finalize(GObject *object) {
  for (const PtProperty *property = info_of(object)->properties; property && property->name;
       property++)
    if (property->type == PT_STRING)
      g_free(G_STRUCT_MEMBER(char *, object, property->offset));
  g_object_unref(private_of(object)->stop);
  gst_structure_free(private_of(object)->stats);
  G_OBJECT_CLASS(pt_stage_parent_class)->finalize(object);
}

static void pt_stage_init(PtStage *self) {
  private_of(self)->stop = g_cancellable_new();
  private_of(self)->stats = gst_structure_new_empty("stats");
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
  static const char *const kinds[] = {"Filter",    "Codec/Parser", "Filter/Converter",
                                      "Formatter", "Sink",         "Source"};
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
