#include "tests/synthetic/run.h"

#include "plugins/base/batch.h"

static void collect(G_GNUC_UNUSED GstElement *sink, GstBuffer *batch, G_GNUC_UNUSED GstPad *pad,
                    GPtrArray *all) {
  const GPtrArray *windows = pt_batch_get(batch, "windows");
  for (guint i = 0; i < windows->len; i++)
    g_ptr_array_add(all, pt_window_ref(windows->pdata[i]));
}

/* Returns the error's message, or NULL. */
static char *run(const char *description, GPtrArray *windows) {
  g_autofree char *line =
      g_strconcat(description, " ! fakesink name=end signal-handoffs=true", NULL);
  g_autoptr(GError) error = NULL;
  g_autoptr(GstElement) pipeline = gst_object_ref_sink(gst_parse_launch(line, &error));
  g_assert_no_error(error);
  g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "end");
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  g_signal_connect(sink, "handoff", G_CALLBACK(collect), windows);
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  g_autoptr(GstMessage) message =
      gst_bus_timed_pop_filtered(bus, 60 * GST_SECOND, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  gst_element_set_state(pipeline, GST_STATE_NULL);
  gst_bus_set_flushing(bus, TRUE);
  g_assert_nonnull(message);
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
    gst_message_parse_error(message, &error, NULL);
  return error ? g_strdup(error->message) : NULL;
}

GPtrArray *run_windows(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *description = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  GPtrArray *windows = pt_windows_new();
  g_autofree char *failure = run(description, windows);
  g_assert_cmpstr(failure, ==, NULL);
  g_assert_cmpuint(windows->len, >, 0);
  return windows;
}

void assert_refused(const char *description, const char *words) {
  g_autoptr(GPtrArray) windows = pt_windows_new();
  g_autofree char *failure = run(description, windows);
  if (!failure || !strstr(failure, words))
    g_test_fail_printf("%s gave \"%s\", not \"%s\"", description, failure ? failure : "", words);
}

gboolean same_values(const double *a, const double *b, int count) {
  return memcmp(a, b, sizeof(double) * count) == 0;
}

static gboolean same_window(const PtWindow *a, const PtWindow *b) {
  return g_str_equal(a->id, b->id) && a->n_rows == b->n_rows && a->origin == b->origin &&
         a->events->len == b->events->len &&
         same_values(a->history, b->history, a->n_rows * a->length) &&
         same_values(a->future, b->future, a->n_rows * a->horizon) &&
         (!a->outcome || same_values(a->outcome, b->outcome, a->n_targets * a->horizon));
}

gboolean same_windows(const GPtrArray *a, const GPtrArray *b) {
  gboolean same = a->len == b->len;
  for (guint i = 0; same && i < a->len; i++)
    same = same_window(a->pdata[i], b->pdata[i]);
  return same;
}
