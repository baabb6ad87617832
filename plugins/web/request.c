#include "plugins/web/request.h"

#include "core/series/forecast.h"
#include "plugins/base/stage.h"

/* Of a reply: rows times levels. */
#define MAX_NUMBERS 4000000
#define MAX_REPLY_BYTES (128 << 20)
#define MAX_SECONDS 120

/* Of one series, since the stream waits while the model works on it. */
#define MAX_COLUMNS 256
#define MAX_VALUES 300000

enum { PARSE, WINDOW, VIEWS, MODEL, BLEND, FORMAT, SINK, N_ELEMENTS };

/* Only these properties can be set. None of them names a file, a model or an element. */
static const struct {
  const char *factory, *options;
} chain[N_ELEMENTS] = {
    {"seriesparse", "time,id,date-order,decimal,time-unit"},
    {"serieswindow",
     "target,covariates,known,horizon,context,freq,aggregate,gaps,counters,skip-empty"},
    {"seriesviews", "quality"},
    {"pythiaforecast", "quantiles,floor,raw"},
    {"forecastblend", ""},
    {"forecastformat", "format"},
    {"fakesink", ""},
};

typedef struct {
  GCancellable *stop;
  gint64 deadline;
  int levels;
  double numbers;
  GString *reply;
  GError *error;
} Run;

static gboolean set_option(GstElement **elements, const char *name, const char *text,
                           GError **error) {
  g_autoptr(GString) all = g_string_new(NULL);
  if (!g_utf8_validate(name, -1, NULL) || !g_utf8_validate(text, -1, NULL))
    return pt_fail(error, PT_ERROR_SETTING, "the options are not UTF-8");
  for (int i = 0; i < SINK; i++) {
    g_auto(GStrv) options = pt_split_list(chain[i].options);
    g_string_append_printf(all, "%s%s", i && options[0] ? "," : "", chain[i].options);
    if (!g_strv_contains((const char *const *)options, name))
      continue;
    g_auto(GValue) value = G_VALUE_INIT;
    GParamSpec *spec = g_object_class_find_property(G_OBJECT_GET_CLASS(elements[i]), name);
    if (!pt_property_parse(spec, text, &value, error))
      return FALSE;
    g_object_set_property(G_OBJECT(elements[i]), name, &value);
    return TRUE;
  }
  return pt_fail(error, PT_ERROR_SETTING, "there is no option \"%s\"; the options are %s", name,
                 all->str);
}

static GstElement *build(const PtRequest *request, GstElement **elements, GError **error) {
  g_autoptr(GstElement) pipeline = gst_object_ref_sink(gst_pipeline_new(NULL));
  for (int i = 0; i < N_ELEMENTS; i++) {
    elements[i] = gst_element_factory_make(chain[i].factory, NULL);
    if (!elements[i])
      return pt_fail_null(error, PT_ERROR_PIPELINE, "%s is not installed", chain[i].factory);
    gst_bin_add(GST_BIN(pipeline), elements[i]);
    if (i > 0)
      gst_element_link(elements[i - 1], elements[i]);
  }
  g_object_set(elements[SINK], "async", FALSE, NULL);
  g_autoptr(GstContext) shared = gst_context_new(PT_MODEL_QUESTION, TRUE);
  gst_structure_set_value(gst_context_writable_structure(shared), "model",
                          gst_structure_get_value(request->model, "model"));
  g_object_set(elements[MODEL], "context-module",
               gst_structure_get_string(request->model, "context-module"), NULL);
  gst_element_set_context(pipeline, shared);
  g_autoptr(GList) names = request->options ? g_hash_table_get_keys(request->options) : NULL;
  for (GList *name = names; name; name = name->next)
    if (!set_option(elements, name->data, g_hash_table_lookup(request->options, name->data), error))
      return NULL;
  return g_steal_pointer(&pipeline);
}

static GstPadProbeReturn give_up(Run *run, GstPadProbeInfo *probe, const char *limit) {
  if (!run->error)
    g_set_error(&run->error, PT_ERROR, PT_ERROR_INPUT,
                "the request passes the limit of %s; ask for less at a time", limit);
  gst_buffer_unref(GST_PAD_PROBE_INFO_BUFFER(probe));
  GST_PAD_PROBE_INFO_FLOW_RETURN(probe) = GST_FLOW_FLUSHING;
  return GST_PAD_PROBE_HANDLED;
}

static GstPadProbeReturn weigh_windows(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *probe,
                                       gpointer data) {
  Run *run = data;
  const GPtrArray *windows = pt_batch_get(GST_PAD_PROBE_INFO_BUFFER(probe), "windows");
  for (guint i = 0; i < windows->len; i++) {
    const PtWindow *window = windows->pdata[i];
    run->numbers += (double)window->n_targets * window->horizon * run->levels;
    if (window->n_rows > MAX_COLUMNS ||
        (double)window->n_rows * (window->length + window->horizon) > MAX_VALUES)
      return give_up(
          run, probe,
          G_STRINGIFY(MAX_COLUMNS) " columns or " G_STRINGIFY(MAX_VALUES) " values in a series");
  }
  if (run->numbers > MAX_NUMBERS)
    return give_up(run, probe, G_STRINGIFY(MAX_NUMBERS) " numbers");
  if (g_get_monotonic_time() > run->deadline || g_cancellable_is_cancelled(run->stop))
    return give_up(run, probe, G_STRINGIFY(MAX_SECONDS) " seconds");
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn collect(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *probe, gpointer data) {
  Run *run = data;
  GstBuffer *buffer = GST_PAD_PROBE_INFO_BUFFER(probe);
  gsize at = run->reply->len, size = gst_buffer_get_size(buffer);
  if (at + size > MAX_REPLY_BYTES)
    return give_up(run, probe, "a reply's size");
  gst_buffer_extract(buffer, 0, g_string_set_size(run->reply, at + size)->str + at, size);
  return GST_PAD_PROBE_OK;
}

static void watch(GstElement *element, GstPadProbeCallback callback, Run *run) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(element, "src");
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, callback, run, NULL);
}

/* The pipeline has no thread of its own, so it is done when this returns. */
static void feed(GstElement *parser, GBytes *body) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(parser, "sink");
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_BYTES);
  gst_pad_send_event(pad, gst_event_new_stream_start("request"));
  gst_pad_send_event(pad, gst_event_new_segment(&segment));
  if (g_bytes_get_size(body))
    gst_pad_chain(pad, gst_buffer_new_wrapped_bytes(body));
  gst_pad_send_event(pad, gst_event_new_eos());
}

static void take_error(GstBus *bus, GError **error) {
  g_autoptr(GstMessage) message = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR);
  g_autoptr(GError) cause = NULL;
  if (!message || *error)
    return;
  gst_message_parse_error(message, &cause, NULL);
  gboolean theirs = cause->domain == GST_LIBRARY_ERROR || cause->domain == GST_STREAM_ERROR;
  g_set_error_literal(error, PT_ERROR, theirs ? PT_ERROR_INPUT : PT_ERROR_PIPELINE, cause->message);
}

static int count_levels(GstElement *model) {
  g_autofree char *quantiles = NULL;
  g_object_get(model, "quantiles", &quantiles, NULL);
  g_autoptr(GArray) levels = pt_levels_parse(quantiles, NULL);
  return levels ? (int)levels->len : 0;
}

GString *pt_request_run(const PtRequest *request, GCancellable *stop, const char **type,
                        GError **error) {
  gsize size;
  const char *bytes = g_bytes_get_data(request->body, &size);
  /* seriesparse would unpack it to any size. */
  if (size >= 2 && memcmp(bytes, "\x1f\x8b", 2) == 0)
    return pt_fail_null(error, PT_ERROR_INPUT, "the body is gzipped; send it unpacked");
  GstElement *elements[N_ELEMENTS];
  g_autoptr(GstElement) pipeline = build(request, elements, error);
  if (!pipeline)
    return NULL;
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  g_autoptr(GString) reply = g_string_new(NULL);
  Run run = {stop, g_get_monotonic_time() + MAX_SECONDS * PT_SECOND, count_levels(elements[MODEL]),
             .reply = reply};
  watch(elements[WINDOW], weigh_windows, &run);
  watch(elements[FORMAT], collect, &run);
  if (gst_element_set_state(pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE)
    feed(elements[PARSE], request->body);
  take_error(bus, &run.error);
  *type = PT_STAGE_GET_CLASS(elements[FORMAT])->info->media_type(elements[FORMAT]);
  gst_element_set_state(pipeline, GST_STATE_NULL);
  if (!run.error)
    return g_steal_pointer(&reply);
  g_propagate_error(error, run.error);
  return NULL;
}
