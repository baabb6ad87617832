/* Forecasts a sensor from inside a C program: readings go into an appsrc, and forecasts come out
 * of an appsink.
 *
 *   cc forecast.c -o forecast $(pkg-config --cflags --libs gstreamer-1.0)
 *   ./forecast [MODEL] */
#include <gst/gst.h>

#define PIPELINE                                                                     \
  "appsrc name=readings ! seriesparse"                                               \
  " ! serieswindow mode=live horizon=3h stride=1d"                                   \
  " ! pythiaforecast name=model quantiles=0.1,0.5,0.9 ! forecastformat format=jsonl" \
  " ! appsink name=forecasts emit-signals=true sync=false async=false"

#define MIDNIGHT 1767225600 /* seconds since 1970 */
#define HOUR 3600

/* Runs on the pipeline's thread. A buffer holds whole lines. */
static GstFlowReturn on_forecasts(GstElement *sink, G_GNUC_UNUSED gpointer unused) {
  g_autoptr(GstSample) sample = NULL;
  GstMapInfo lines;
  g_signal_emit_by_name(sink, "pull-sample", &sample);
  if (!sample || !gst_buffer_map(gst_sample_get_buffer(sample), &lines, GST_MAP_READ))
    return GST_FLOW_ERROR;
  g_print("%.*s", (int)lines.size, (const char *)lines.data);
  gst_buffer_unmap(gst_sample_get_buffer(sample), &lines);
  return GST_FLOW_OK;
}

static void send_reading(GstElement *source, gint64 time, double value) {
  char number[G_ASCII_DTOSTR_BUF_SIZE]; /* with a point, whatever the locale */
  char *line = g_strdup_printf("{\"time\": %" G_GINT64_FORMAT ", \"power\": %s}\n", time,
                               g_ascii_dtostr(number, sizeof number, value));
  g_autoptr(GstBuffer) buffer = gst_buffer_new_wrapped(line, strlen(line));
  GstFlowReturn flow;
  g_signal_emit_by_name(source, "push-buffer", buffer, &flow);
}

static void send_week(GstElement *source) {
  GstFlowReturn flow;
  for (int hour = 0; hour < 7 * 24; hour++)
    send_reading(source, MIDNIGHT + hour * HOUR, 100 + 2.5 * ABS(hour % 24 - 12));
  g_signal_emit_by_name(source, "end-of-stream", &flow);
}

static gboolean run(const char *model_name, GError **error) {
  g_autoptr(GstElement) pipeline =
      gst_parse_launch_full(PIPELINE, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);
  if (!pipeline)
    return FALSE;
  g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(pipeline), "readings");
  g_autoptr(GstElement) model = gst_bin_get_by_name(GST_BIN(pipeline), "model");
  g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "forecasts");
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  g_object_set(model, "model", model_name, NULL);
  g_signal_connect(sink, "new-sample", G_CALLBACK(on_forecasts), NULL);

  /* The model loads here. Whatever fails, now or later, says why on the bus. */
  if (gst_element_set_state(pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE)
    send_week(source);
  g_autoptr(GstMessage) end =
      gst_bus_timed_pop_filtered(bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  gst_element_set_state(pipeline, GST_STATE_NULL);
  if (GST_MESSAGE_TYPE(end) == GST_MESSAGE_ERROR)
    gst_message_parse_error(end, error, NULL);
  return GST_MESSAGE_TYPE(end) == GST_MESSAGE_EOS;
}

int main(int argc, char **argv) {
  gst_init(&argc, &argv);
  g_autoptr(GError) error = NULL;
  if (run(argc > 1 ? argv[1] : "builtin:pythia", &error))
    return EXIT_SUCCESS;
  g_printerr("%s\n", error->message);
  return EXIT_FAILURE;
}
